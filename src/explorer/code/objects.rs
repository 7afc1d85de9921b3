//! The kernels in a file, and choosing among them.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use serde::Serialize;
use utoipa::ToSchema;

use super::{Detail, Instruction, Instructions, Quota};
use crate::amdgpu::listing::steps;
use crate::amdgpu::{Mode, Target};
use crate::atlas::Atlas;
use crate::catalog::Catalog;
use crate::explorer::{Error, Result};
use crate::input::{CodeObject, Function, demangle, read_objects_within};

/// Which of a file's code objects and functions are wanted.
pub(crate) struct Selection<'a> {
    catalog: &'a Catalog,
    /// The GPU's own name, and the rest of a target id, such as `xnack-`.
    gpu: Option<(&'a str, Vec<String>)>,
    kernel: Option<&'a str>,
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

/// The code objects in a file.
#[derive(Serialize, ToSchema)]
pub(crate) struct Objects {
    pub objects: Vec<ObjectSummary>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct ObjectSummary {
    /// Null when the header is blank and no GPU was given.
    pub gpu: Option<String>,
    /// The target id in the file: `gfx90a:xnack-`.
    pub target: Option<String>,
    /// The code object version, 2 to 6.
    pub version: Option<u8>,
    pub kernels: Vec<Kernel>,
    /// Code that is no kernel: functions that kernels call, and code without a symbol.
    pub functions: Vec<Kernel>,
    pub notes: Vec<String>,
}

/// A kernel or a function. A figure is null when the file does not give it.
#[derive(Serialize, ToSchema)]
pub(crate) struct Kernel {
    /// The symbol.
    pub name: String,
    /// The name as C++ spells it, or the symbol again.
    pub demangled: String,
    pub address: u64,
    /// Bytes of code.
    pub size: usize,
    pub wave: Option<u8>,
    pub vgprs: Option<u64>,
    pub agprs: Option<u64>,
    pub sgprs: Option<u64>,
    pub vgpr_spills: Option<u64>,
    pub sgpr_spills: Option<u64>,
    /// For each workgroup.
    pub lds_bytes: Option<u64>,
    /// For each lane.
    pub scratch_bytes: Option<u64>,
    pub kernarg_bytes: Option<u64>,
    /// When `kernel` is given: how many instructions it has of each kind, most first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mix: Option<Vec<Share>>,
    /// When `kernel` is given.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Vec<Instruction>>)]
    pub instructions: Option<Instructions<'static>>,
}

impl Kernel {
    pub fn new(function: &Function) -> Self {
        let used = function.resources;
        Self {
            name: function.name.to_string(),
            demangled: demangle(&function.name).unwrap_or_else(|| function.name.to_string()),
            address: function.address,
            size: function.code.len(),
            wave: function.wave,
            vgprs: used.vgprs,
            agprs: used.agprs,
            sgprs: used.sgprs,
            vgpr_spills: used.vgpr_spills,
            sgpr_spills: used.sgpr_spills,
            lds_bytes: used.lds_bytes,
            scratch_bytes: used.scratch_bytes,
            kernarg_bytes: used.kernarg_bytes,
            mix: None,
            instructions: None,
        }
    }
}

impl Objects {
    /// `decode` gives the instructions of a function, if they are wanted.
    pub fn read(
        file: &[u8],
        max_inflated: u64,
        selection: &Selection,
        mut decode: impl FnMut(&CodeObject, &Function) -> Result<Option<(Rc<Target>, Detail)>>,
    ) -> Result<Self> {
        let mut objects = Vec::new();
        read_objects_within(file, max_inflated, |object| {
            let (mut kernels, mut functions) = (Vec::new(), Vec::new());
            for function in object
                .functions
                .iter()
                .filter(|function| selection.has_object(&object) && selection.has_function(function))
            {
                let mut kernel = Kernel::new(function);
                if let Some((target, detail)) = decode(&object, function)? {
                    kernel.mix = Some(instruction_mix(&target, function.code));
                    kernel.instructions = Some(Instructions::of_code(target, function.code.to_vec(), detail));
                }
                if function.is_kernel { &mut kernels } else { &mut functions }.push(kernel);
            }
            if selection.has_object(&object) && (selection.kernel.is_none() || kernels.len() + functions.len() > 0) {
                let gpu = selection.gpu_of(&object).map(str::to_owned);
                objects.push(ObjectSummary {
                    gpu,
                    target: object.target,
                    version: object.version,
                    kernels,
                    functions,
                    notes: object.notes,
                });
            }
            Ok::<_, Error>(())
        })?;
        Ok(Self { objects })
    }
}

/// The server's answer for an upload.
pub(crate) fn objects(
    atlas: &Atlas,
    quota: &Quota,
    file: &[u8],
    gpu: Option<&str>,
    kernel: Option<&str>,
    mode: &Mode,
    detail: Detail,
) -> Result<Objects> {
    let selection = quota.select(&atlas.catalog, file, gpu, kernel)?;
    let (mut functions, mut instructions) = (0, 0);
    Objects::read(file, quota.max_inflated(), &selection, |object, function| {
        functions += 1;
        quota.check_functions(functions)?;
        if kernel.is_none() {
            return Ok(None);
        }
        let target = selection.target(object, function, mode)?;
        instructions += quota.count_instructions(instructions, steps(&target, function.code), detail)?;
        Ok(Some((target, detail)))
    })
}

/// The instructions of one kind.
#[derive(Serialize, ToSchema)]
pub(crate) struct Share {
    pub kind: &'static str,
    pub count: usize,
    /// The same kind has the same colour in every kernel.
    #[serde(skip)]
    pub hue: usize,
}

/// Each kind with the starts of its mnemonics. The first that fits counts.
const KINDS: [(&str, &[&str]); 8] = [
    ("matrix", &["v_mfma", "v_smfmac", "v_wmma", "v_swmmac"]),
    ("waits", &["s_wait", "s_nop", "s_delay_alu", "s_barrier", "s_sleep", "s_clause"]),
    (
        "control flow",
        &["s_branch", "s_cbranch", "s_endpgm", "s_setpc", "s_swappc", "s_set_pc", "s_swap_pc", "s_call", "s_trap"],
    ),
    ("LDS", &["ds_", "lds_"]),
    ("scalar memory", &["s_load", "s_store", "s_buffer", "s_atomic", "s_scratch", "s_dcache", "s_prefetch", "s_mem"]),
    ("vector ALU", &["v_"]),
    ("scalar ALU", &["s_"]),
    ("vector memory and export", &[""]),
];
const HUES: [usize; 9] = [3, 6, 2, 4, 7, 0, 1, 5, 5];

pub(crate) fn instruction_mix(target: &Target, code: &[u8]) -> Vec<Share> {
    let isa = target.catalog().amdgpu();
    let kinds = KINDS.iter().map(|(kind, _)| *kind).chain(["invalid"]);
    let mut mix: Vec<_> = kinds.zip(HUES).map(|(kind, hue)| Share { kind, count: 0, hue }).collect();
    for step in steps(target, code) {
        let name = step.decoded.record().map(|record| isa.name(isa.records[record].mnemonic));
        let kind = name
            .and_then(|name| KINDS.iter().position(|(_, starts)| starts.iter().any(|start| name.starts_with(start))));
        mix[kind.unwrap_or(KINDS.len())].count += 1;
    }
    mix.retain(|share| share.count > 0);
    mix.sort_by_key(|share| std::cmp::Reverse(share.count));
    mix
}
