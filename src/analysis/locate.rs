//! From a PC to the instruction that is there, and to its source.

use serde::Serialize;

use super::nodes::nodes;
use crate::amdgpu::Target;
use crate::amdgpu::syntax::hex::as_dwords;
use crate::input::wave_dump::Stop;
use crate::object::{CodeObject, Frame, Function, demangle};

/// A code object is loaded at a multiple of this.
const PAGE: u64 = 0x1000;
/// The instructions that are shown before the PC, and after it.
const CONTEXT: (usize, usize) = (8, 4);

/// How a PC was tied to an address in the file, from the surest way down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    Exact,
    /// By its place within a page, and the function that the dump names.
    Named,
    /// By its place within a page, and whatever else the dump says.
    PageOffset,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Located {
    /// In hex, as it was given.
    pub pc: Option<String>,
    /// In the file's own terms.
    pub address: u64,
    pub gpu: String,
    /// The symbol of the kernel or function.
    pub kernel: String,
    pub demangled: String,
    /// From its start.
    pub offset: u64,
    pub instruction: String,
    pub context: Vec<ContextLine>,
    /// Innermost first. Empty for code without debug information.
    pub source: Vec<Frame>,
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct ContextLine {
    pub address: u64,
    pub dwords: String,
    pub text: String,
    pub at_pc: bool,
}

fn is_named(function: &Function, wanted: &str) -> bool {
    let bare = |name: &str| name.split('(').next().unwrap_or(name).trim_start_matches("void ").replace(' ', "");
    function.name == wanted
        || bare(&demangle(&function.name).unwrap_or_else(|| function.name.to_string())) == bare(wanted)
}

/// The offsets in a function that a stop may be at. Only an exact one need not be the start of an instruction.
pub fn candidates(stop: &Stop, function: &Function) -> Vec<(Evidence, u64)> {
    let size = function.code.len() as u64;
    let within = |address: u64| address.checked_sub(function.address).filter(|&offset| offset < size);
    let exact = |offset: Option<u64>| Vec::from_iter(offset.map(|offset| (Evidence::Exact, offset)));
    if let (Some(pc), Some(base)) = (stop.pc, stop.load_address) {
        return exact(pc.checked_sub(base).and_then(within));
    }
    let is_named = stop.function.as_ref().map(|name| is_named(function, name));
    match (stop.pc, stop.offset, is_named) {
        (_, Some(offset), Some(true)) => exact(Some(offset).filter(|&offset| offset < size)),
        (None, ..) | (_, _, Some(false)) => Vec::new(),
        (Some(pc), ..) if within(pc).is_some() => exact(within(pc)),
        // No loader puts code so low, so such a number is an address in some file.
        (Some(..0x100_0000), ..) => Vec::new(),
        (Some(pc), stated, _) => {
            let has_dword = |offset: u64| {
                stop.dword.is_none_or(|dword| function.code[offset as usize..].starts_with(&dword.to_le_bytes()))
            };
            let offsets = (pc.wrapping_sub(function.address) % PAGE..size).step_by(PAGE as usize);
            let evidence = if is_named.is_some() { Evidence::Named } else { Evidence::PageOffset };
            offsets
                .filter(|&offset| stated.is_none_or(|it| it == offset) && has_dword(offset))
                .map(|offset| (evidence, offset))
                .collect()
        }
    }
}

/// `None` where the evidence is only a page's offset, and no instruction starts there.
pub fn locate(
    target: &Target,
    object: &CodeObject,
    function: &Function,
    stop: &Stop,
    (evidence, offset): (Evidence, u64),
) -> Option<Located> {
    let (nodes, address) = (nodes(target, function.code, 0), function.address.wrapping_add(offset));
    let at = nodes.partition_point(|node| node.end() as u64 <= offset);
    let (node, mut notes) = (nodes.get(at)?, Vec::new());
    if node.offset as u64 != offset {
        (evidence == Evidence::Exact).then_some(())?;
        notes.push(format!(
            "The address is {} bytes into this instruction, where no wave stops.",
            offset - node.offset as u64
        ));
    }
    if stop.dword.is_some_and(|dword| !function.code[node.offset..].starts_with(&dword.to_le_bytes())) {
        notes.push("The dump has other code at its PC, so it may be from another build.".to_owned());
    }
    if let Some(pc) = stop.pc.filter(|_| evidence != Evidence::Exact) {
        let base = pc.wrapping_sub(address);
        notes.push(format!("No load address was given. Only {base:#x} fits, if the wave ran code of this file."));
    }
    let line = |(index, node): (usize, &super::nodes::Node)| ContextLine {
        address: function.address.wrapping_add(node.offset as u64),
        dwords: as_dwords(&function.code[node.offset..node.end()]),
        text: node.text(),
        at_pc: index == at,
    };
    let context =
        nodes.iter().enumerate().take(at + 1 + CONTEXT.1).skip(at.saturating_sub(CONTEXT.0)).map(line).collect();
    let source =
        object.frames_at(function, address).map_err(|error| notes.push(format!("There is no source line: {error}.")));
    Some(Located {
        pc: stop.pc.map(|pc| format!("{pc:#x}")),
        address,
        gpu: target.gpu().to_owned(),
        kernel: function.name.to_string(),
        demangled: demangle(&function.name).unwrap_or_else(|| function.name.to_string()),
        offset,
        instruction: node.text(),
        context,
        source: source.unwrap_or_default(),
        notes,
    })
}
