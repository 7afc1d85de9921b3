//! Choosing among a file's code objects and functions.

use std::collections::BTreeSet;
use std::sync::Arc;

use isadex::amdgpu::{Mode, Target, Targets, unknown_gpu};
use isadex::catalog::target_id;
use isadex::object::{CodeObject, Function, read_objects_within};

use super::quota::demangle;
use crate::explorer::{Error, Result, budget};

/// Which of a file's code objects and functions are wanted.
pub(crate) struct Selection<'a> {
    decoders: &'a Targets,
    /// The GPU that was asked for, by its own name.
    gpu: Option<&'a str>,
    /// The rest of its target id, such as `xnack-`.
    settings: Vec<String>,
    objects: Wanted,
    pub kernel: Option<&'a str>,
    /// Whether a part of a name will do, because no function has it as its whole name.
    by_part: bool,
    /// Of the code objects that are wanted and can be decoded.
    pub targets: BTreeSet<String>,
}

enum Wanted {
    All,
    /// Those that the file says are for this GPU.
    For(String),
    /// Those whose GPU is unknown or not named.
    Unknown,
}

/// What one pass over a file finds among the wanted code objects.
#[derive(Default)]
struct Survey {
    /// Of all code objects, wanted or not.
    every_target: BTreeSet<String>,
    has_objects: bool,
    has_whole_name: bool,
    has_part_of_name: bool,
}

impl<'a> Selection<'a> {
    /// Reads the file, to refuse a choice that finds nothing. `gpu` is as the user gave it: a GPU takes its own code
    /// objects, or else those of unknown GPUs, and `gfx1260=gfx1250` reads the first one's as the second's.
    pub fn new(
        decoders: &'a Targets,
        file: &[u8],
        max_inflated: u64,
        gpu: Option<&str>,
        kernel: Option<&'a str>,
    ) -> Result<Self> {
        let isa = decoders.atlas().isa();
        let (in_file, gpu) = gpu.and_then(|gpu| gpu.split_once('=')).map_or((None, gpu), |(a, b)| (Some(a), Some(b)));
        let own_name = |name: &str| {
            let id = isa.resolve_gpu(name).ok_or_else(|| Error::bad_request(unknown_gpu(isa, name)))?;
            Ok::<_, Error>(isa.gpus[id].name.as_str())
        };
        let chosen = in_file.or(gpu).unwrap_or_default().trim().to_lowercase();
        let gpu = gpu.map(own_name).transpose()?;
        let wanted = in_file.map(|name| own_name(name).unwrap_or(target_id::gpu(&chosen))).or(gpu);
        let mut this = Self {
            decoders,
            gpu,
            settings: chosen.split(':').skip(1).map(|part| part.trim().to_owned()).collect(),
            objects: wanted.map_or(Wanted::All, |name| Wanted::For(name.to_owned())),
            kernel,
            by_part: false,
            targets: BTreeSet::new(),
        };
        let mut found = this.survey(file, max_inflated)?;
        if let Some(wanted) = wanted.filter(|_| !found.has_objects) {
            if in_file.is_none() {
                this.objects = Wanted::Unknown;
                found = this.survey(file, max_inflated)?;
            }
            if !found.has_objects {
                let all = Vec::from_iter(found.every_target).join(", ");
                return Err(Error::not_found(format!("The file has no code for {wanted:.40}; it has {all}.")));
            }
        }
        if let Some(kernel) = kernel.filter(|_| !found.has_whole_name && !found.has_part_of_name) {
            return Err(Error::not_found(format!("The file has no kernel with `{kernel:.200}` in its name.")));
        }
        this.by_part = !found.has_whole_name;
        Ok(this)
    }

    fn survey(&mut self, file: &[u8], max_inflated: u64) -> Result<Survey> {
        let mut found = Survey::default();
        read_objects_within(file, max_inflated, |object| {
            let target = object.target.clone().unwrap_or_else(|| "no GPU named".into());
            if self.has_object(&object) {
                found.has_objects = true;
                if self.gpu.is_some() || self.is_known(&object) {
                    self.targets.insert(target.clone());
                }
                for function in &object.functions {
                    if self.kernel.is_some() && !found.has_whole_name {
                        let (whole, part) = has_name(&function.name, self.kernel);
                        (found.has_whole_name, found.has_part_of_name) = (whole, found.has_part_of_name || part);
                    }
                }
            }
            found.every_target.insert(target);
            budget::check()
        })?;
        Ok(found)
    }

    fn is_known(&self, object: &CodeObject) -> bool {
        let gpus = &self.decoders.atlas().isa().gpus;
        let is_named = |name: &String| gpus.iter().any(|gpu| gpu.name == *name || gpu.other_names.contains(name));
        object.gpu.as_ref().is_some_and(is_named)
    }

    pub fn has_object(&self, object: &CodeObject) -> bool {
        let contradicts = |setting: &String| {
            let (name, mut own) =
                (setting.trim_end_matches(['+', '-']), object.target.iter().flat_map(|id| id.split(':')));
            own.any(|own| own.trim_end_matches(['+', '-']) == name && own != setting)
        };
        let is_for_gpu = match &self.objects {
            Wanted::All => true,
            Wanted::For(gpu) => object.gpu.as_ref() == Some(gpu),
            Wanted::Unknown => !self.is_known(object),
        };
        is_for_gpu && !self.settings.iter().any(contradicts)
    }

    /// Whether the chosen GPU stands in for the unknown ones of the file.
    pub fn stands_in(&self) -> bool {
        matches!(self.objects, Wanted::Unknown)
    }

    /// Whether an object's code is left undecoded, so that its unknown GPU does not block the others.
    pub fn passes_over(&self, object: &CodeObject) -> bool {
        self.gpu.is_none() && !self.targets.is_empty() && !self.is_known(object)
    }

    /// The object's own notes, and what is done about its GPU.
    pub fn notes(&self, object: &CodeObject) -> Vec<String> {
        let about_gpu = match (&object.gpu, self.gpu) {
            (Some(own), Some(gpu)) if own != gpu => Some(format!("The code for {own} is read as {gpu}.")),
            (_, None) if !self.is_known(object) => Some(not_decoded(object)),
            _ => None,
        };
        object.notes.iter().cloned().chain(about_gpu).collect()
    }

    /// Those that are wanted, of an object that is.
    pub fn functions<'o, 'f>(&self, object: &'o CodeObject<'f>) -> Vec<&'o Function<'f>> {
        let all = if self.has_object(object) { &object.functions[..] } else { &[] };
        all.iter().filter(|function| self.has_function(function)).collect()
    }

    pub fn has_function(&self, function: &Function) -> bool {
        let (whole, part) = has_name(&function.name, self.kernel);
        whole || part && self.by_part
    }

    pub fn gpu_of<'o>(&'o self, object: &'o CodeObject) -> Option<&'o str> {
        self.gpu.or(object.gpu.as_deref())
    }

    /// The target for a function: the file's GPU and wave size, unless the mode sets a wave size.
    pub fn target(&self, object: &CodeObject, function: &Function, mode: &Mode) -> Result<Arc<Target>> {
        let gpu = self.gpu_of(object).filter(|_| self.gpu.is_some() || self.is_known(object));
        let gpu = gpu.ok_or_else(|| Error::bad_request(not_decoded(object)))?;
        let mut mode = mode.clone();
        if !mode.sets_wave() {
            // A GPU with one wave size ignores the descriptor's bit.
            let isa = self.decoders.atlas().isa();
            let has_size = |size: &u8| isa.resolve_gpu(gpu).is_some_and(|id| isa.gpus[id].wave_sizes.contains(size));
            mode.wave = function.wave.filter(has_size);
        }
        self.decoders.named(gpu, &mode).map_err(Error::unprocessable)
    }
}

fn not_decoded(object: &CodeObject) -> String {
    match &object.gpu {
        Some(gpu) => {
            format!("The file's {gpu} is not a known GPU: to decode its code, choose a GPU to read it as.")
        }
        None => "The file does not say which GPU a code object is for: choose one to decode it.".into(),
    }
}

/// Whether the wanted name is all of a function's, and whether it is part of it.
pub(super) fn has_name(name: &str, wanted: Option<&str>) -> (bool, bool) {
    let Some(wanted) = wanted.map(|name| name.trim_end_matches(".kd")) else { return (true, true) };
    let readable = if wanted.starts_with("_Z") { None } else { demangle(name) };
    let readable = readable.as_deref().unwrap_or(name);
    let bare = readable.trim_start_matches("void ").split('(').next();
    let whole = name == wanted || readable == wanted || bare == Some(wanted);
    (whole, name.contains(wanted) || readable.to_lowercase().contains(&wanted.to_lowercase()))
}
