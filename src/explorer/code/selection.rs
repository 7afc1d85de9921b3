//! Choosing among a file's code objects and functions.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use crate::amdgpu::{Mode, Target};
use crate::catalog::Catalog;
use crate::explorer::{Error, Result};
use crate::input::{CodeObject, Function, demangle, read_objects_within};

/// Which of a file's code objects and functions are wanted.
pub(crate) struct Selection<'a> {
    catalog: &'a Catalog,
    /// The GPU's own name, and the rest of a target id, such as `xnack-`.
    gpu: Option<(&'a str, Vec<String>)>,
    pub kernel: Option<&'a str>,
    /// Whether a part of a name will do, because no function has it as its whole name.
    by_part: bool,
    /// Of the code objects that are wanted.
    pub targets: BTreeSet<String>,
    /// By GPU and mode, since a decoder gets faster with use.
    decoders: RefCell<HashMap<(String, Mode), Rc<Target>>>,
}

impl<'a> Selection<'a> {
    /// Reads the file once, to refuse a choice that finds nothing. `gpu` is as the user gave it.
    pub fn new(
        catalog: &'a Catalog,
        file: &[u8],
        max_inflated: u64,
        gpu: Option<&str>,
        kernel: Option<&'a str>,
    ) -> Result<Self> {
        let isa = catalog.amdgpu();
        let resolve = |name: &str| {
            let id = isa.resolve_gpu(&name.replace("gfx940", "gfx942").replace("gfx941", "gfx942"));
            let id = id.ok_or_else(|| Error::bad_request(format!("There is no GPU `{name:.40}`.")))?;
            Ok::<_, Error>((
                isa.gpus[id].name.as_str(),
                name.split(':').skip(1).map(|part| part.trim().to_lowercase()).collect(),
            ))
        };
        let mut this = Self {
            catalog,
            gpu: gpu.map(resolve).transpose()?,
            kernel,
            by_part: false,
            targets: BTreeSet::new(),
            decoders: RefCell::default(),
        };
        let (mut all, mut by_name, mut by_part) = (BTreeSet::new(), false, false);
        read_objects_within(file, max_inflated, |object| {
            let target = object.target.clone().unwrap_or_default();
            if this.has_object(&object) {
                this.targets.insert(target.clone());
                for function in object.functions.iter().filter(|_| kernel.is_some() && !by_name).collect::<Vec<_>>() {
                    let (whole, part) = this.matches(function);
                    (by_name, by_part) = (by_name || whole, by_part || part);
                }
            }
            all.insert(target);
            Ok::<_, Error>(())
        })?;
        if let Some((gpu, _)) = this.gpu.as_ref().filter(|_| this.targets.is_empty()) {
            let all = Vec::from_iter(all).join(", ");
            return Err(Error::not_found(format!("The file has no code for {gpu}; it has {all}.")));
        }
        if let Some(kernel) = kernel.filter(|_| !by_name && !by_part) {
            return Err(Error::not_found(format!("The file has no kernel with `{kernel:.200}` in its name.")));
        }
        this.by_part = !by_name;
        Ok(this)
    }

    /// A code object whose header is blank is for any GPU.
    pub fn has_object(&self, object: &CodeObject) -> bool {
        let (Some((gpu, features)), Some(own), Some(target)) = (&self.gpu, &object.gpu, &object.target) else {
            return true;
        };
        let contradicts = |feature: &String| {
            let name = feature.trim_end_matches(['+', '-']);
            target.split(':').any(|own| own.trim_end_matches(['+', '-']) == name && own != feature)
        };
        own == gpu && !features.iter().any(contradicts)
    }

    pub fn has_function(&self, function: &Function) -> bool {
        let (whole, part) = self.matches(function);
        whole || part && self.by_part
    }

    /// Whether the wanted name is all of a function's, and whether it is part of it.
    fn matches(&self, function: &Function) -> (bool, bool) {
        let Some(wanted) = self.kernel.map(|name| name.trim_end_matches(".kd")) else { return (true, true) };
        let readable = if wanted.starts_with("_Z") { None } else { demangle(&function.name) };
        let readable = readable.as_deref().unwrap_or(&function.name);
        let bare = readable.trim_start_matches("void ").split('(').next();
        let whole = function.name == wanted || readable == wanted || bare == Some(wanted);
        (whole, function.name.contains(wanted) || readable.to_lowercase().contains(&wanted.to_lowercase()))
    }

    pub fn gpu_of<'o>(&'o self, object: &'o CodeObject) -> Option<&'o str> {
        object.gpu.as_deref().or(self.gpu.as_ref().map(|(gpu, _)| *gpu))
    }

    /// The target for a function: the file's GPU and wave size, unless the mode sets a wave size.
    pub fn target(&self, object: &CodeObject, function: &Function, mode: &Mode) -> Result<Rc<Target>> {
        let gpu = self
            .gpu_of(object)
            .ok_or_else(|| Error::bad_request("The file does not say which GPU it is for: choose one."))?;
        let sets_wave = mode.wave.is_some() || mode.features.contains("wavefrontsize");
        let mut mode = mode.clone();
        mode.wave = if sets_wave { mode.wave } else { function.wave };
        let key = (gpu.to_owned(), mode);
        if let Some(target) = self.decoders.borrow().get(&key) {
            return Ok(target.clone());
        }
        let target = Rc::new(Target::new(self.catalog, gpu, &key.1).map_err(Error::unprocessable)?);
        self.decoders.borrow_mut().insert(key, target.clone());
        Ok(target)
    }
}
