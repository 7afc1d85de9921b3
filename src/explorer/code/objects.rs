//! The kernels in a file.

use std::num::NonZeroUsize;
use std::sync::Arc;

use isadex::amdgpu::listing::{Step, steps};
use isadex::amdgpu::{Mode, Target};
use isadex::analysis::{Share, instruction_mix, source_of};
use isadex::object::{CodeObject, Function, Relocation, read_objects, read_objects_within};
use isadex::wording::counted;
use serde::Serialize;
use utoipa::ToSchema;

use super::quota::demangle;
use super::{Detail, Instruction, Instructions, Quota, Selection};
use crate::explorer::Reference;
use crate::explorer::{Error, Result, budget};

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
    /// In a static archive, the member that holds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub member: Option<String>,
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
    /// True for another name of the function at this address. Only one of them has `instructions`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schema(required = false)]
    pub alias: bool,
    /// Bytes of code.
    pub size: usize,
    pub wave: Option<u8>,
    /// Without the AGPRs. Where those follow them in one file, this is rounded up to a multiple of 4.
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
    /// When `kernel` is given, unless the GPU is unknown.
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
            alias: function.is_alias,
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

/// Those that lie in an instruction of the code that starts at `address`.
pub(super) fn relocations_in<'r>(all: &'r [Relocation], address: u64, step: &Step) -> &'r [Relocation] {
    let before = |offset: usize| all.partition_point(|it| it.address.wrapping_sub(address) < offset as u64);
    all.get(before(step.offset)..before(step.offset + step.bytes.len())).unwrap_or_default()
}

/// For an answer that has no room on its lines.
pub(super) fn relocation_notes<'f>(function: &'f Function) -> impl Iterator<Item = String> + 'f {
    function.relocations.iter().map(|relocation| {
        format!(
            "Not linked: the bytes at {:#x} in `{:.200}` stand for `{relocation}`.",
            relocation.address, function.name
        )
    })
}

/// The first of those notes, for a page.
pub(crate) fn relocation_summary(function: &Function) -> Vec<String> {
    const SHOWN: usize = 20;
    let more = function.relocations.len().saturating_sub(SHOWN);
    let rest = (more > 0).then(|| format!("Not linked: {}, which `isadex decode` marks.", counted(more, "more place")));
    relocation_notes(function).take(SHOWN).chain(rest).collect()
}

impl Objects {
    /// `decode` gives the instructions of a function, if they are wanted.
    pub fn read(
        file: &[u8],
        max_inflated: u64,
        selection: &Selection,
        mut decode: impl FnMut(&CodeObject, &Function) -> Result<Option<(Arc<Target>, Detail)>>,
    ) -> Result<Self> {
        let mut objects = Vec::new();
        read_objects_within(file, max_inflated, |object| {
            let (mut kernels, mut functions) = (Vec::new(), Vec::new());
            let mut decoded: Option<&Function> = None;
            for function in selection.functions(&object) {
                let mut kernel = Kernel::new(function);
                if !selection.passes_over(&object)
                    && !decoded.is_some_and(|last| last.shares_code_with(function))
                    && let Some((target, detail)) = decode(&object, function)?
                {
                    kernel.mix = Some(instruction_mix(&target, function.code));
                    kernel.instructions = Some(Instructions::of_function(target, function, detail));
                    decoded = Some(function);
                }
                if function.is_kernel { &mut kernels } else { &mut functions }.push(kernel);
            }
            if selection.has_object(&object) && (selection.kernel.is_none() || kernels.len() + functions.len() > 0) {
                let (gpu, notes) = (selection.gpu_of(&object).map(str::to_owned), selection.notes(&object));
                objects.push(ObjectSummary {
                    gpu,
                    target: object.target,
                    version: object.version,
                    member: object.member,
                    kernels,
                    functions,
                    notes,
                });
            }
            budget::check()
        })?;
        Ok(Self { objects })
    }
}

/// The server's answer for an upload.
pub(crate) fn objects(
    reference: &Reference,
    quota: &Quota,
    file: &[u8],
    gpu: Option<&str>,
    kernel: Option<&str>,
    mode: &Mode,
    detail: Detail,
) -> Result<Objects> {
    let selection = quota.select(&reference.targets, file, gpu, kernel)?;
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

/// One of the chosen code objects as assembly. `wanted` counts from 1, and is needed where there are several.
pub(crate) fn source(
    reference: &Reference,
    file: &[u8],
    selection: &Selection,
    wanted: Option<NonZeroUsize>,
) -> Result<String> {
    let (mut count, mut image) = (0, None);
    read_objects(file, |object| {
        if selection.has_object(&object) && (selection.kernel.is_none() || !selection.functions(&object).is_empty()) {
            count += 1;
            image = image.take().or_else(|| (count == wanted.map_or(1, usize::from)).then(|| object.image.to_vec()));
        }
        Ok::<_, Error>(())
    })?;
    let image = image.filter(|_| wanted.is_some() || count == 1).ok_or_else(|| {
        let all = counted(count, "such code object");
        Error::bad_request(format!("The file has {all}: choose one with --gpu, --kernel or --object."))
    })?;
    source_of(&reference.targets, &image)
        .map_err(|error| Error::unprocessable(format!("The code object has no source: {error}.")))
}
