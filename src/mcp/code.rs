//! The tools that assemble and disassemble.

use std::path::PathBuf;

use isadex::amdgpu::Mode;
use isadex::amdgpu::listing::{Step, Style, steps};
use isadex::amdgpu::syntax::hex::as_dwords;
use isadex::input::{Opened, Pasted, ReadAs};
use isadex::wording::counted;
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::answer::{notes, page};
use super::assembly::{Assembly, given, sound};
use super::tools::{Desk, Tool};
use crate::explorer::cards::{self, card};
use crate::explorer::code::{self, Detail};
use crate::explorer::{Error, Result};

fn row(step: &Step, explain: bool) -> String {
    let branch = step.branch_target().map(|target| format!("to {target:06x}"));
    let remarks = String::from_iter(branch.into_iter().chain(step.decoded.notes()).map(|note| format!("  ; {note}")));
    let line = format!("{:06x}: {}  {}{remarks}", step.offset, as_dwords(step.bytes), step.text());
    if explain {
        [line, cards::effects(&step.decoded), cards::field_list(&step.decoded.fields())].join("\n")
    } else {
        line
    }
}

/// Assemble AMD GPU assembly exactly as llvm-mc would. It gives each instruction's machine code as dwords, or each error
/// with its place and, where there is one, its fix. Use it to test any line that you are not sure of.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Encode {
    /// gfx942, MI300X, rdna4. The default is the one in the program's `.amdgcn_target`.
    gpu: Option<String>,
    #[serde(flatten)]
    assembly: Assembly,
    /// Adds each instruction's bit fields, and the registers that it reads and writes.
    #[serde(default)]
    explain: bool,
    /// Rows to pass over, when an earlier answer was cut short.
    #[serde(default)]
    offset: usize,
}

impl Tool for Encode {
    fn answer(mut self, desk: &Desk) -> Result<String> {
        let text = self.assembly.text(desk)?;
        let target = self.assembly.target(desk, self.gpu.as_deref(), &text)?;
        let program = sound(self.assembly.assemble(desk, &target, &text)?)?;
        let (size, columns) = (counted(program.bytes.len(), "byte"), "source line, offset, little-endian dwords, text");
        let heading = format!("{}, wave{}: {size}. Columns: {columns}.", target.gpu(), target.wave());
        let rows =
            page(program.steps(&target), self.offset, |(line, step)| format!("{line} {}", row(&step, self.explain)));
        let unlinked =
            program.fixups.iter().filter(|it| !it.is_filled).map(|it| format!("`{}` is left to a linker.", it.symbol));
        Ok(card([heading, rows, notes(program.note_sentences().into_iter().chain(unlinked))]))
    }
}

/// Disassemble AMD GPU machine code: hex bytes, dwords, or a dump as a debugger, objdump or a driver's log printed it.
/// Without `gpu`, it takes the GPU that the input names, or else the one that it fits best.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Decode {
    /// Such as `7e000301 bf810000` or `01 03 00 7e`.
    input: Option<String>,
    /// A file to read in place of `input`: a dump, raw code, a code object, or a library with code objects in it.
    path: Option<PathBuf>,
    /// Of a code object file, only the kernels whose name has this in it.
    kernel: Option<String>,
    /// gfx942, MI300X, rdna4.
    gpu: Option<String>,
    /// The wave size, 32 or 64.
    wave: Option<u8>,
    /// What groups of digits are, when the guess is wrong.
    read_as: Option<Groups>,
    /// Adds each instruction's bit fields, and the registers that it reads and writes. Not for code objects.
    #[serde(default)]
    explain: bool,
    /// Rows to pass over, when an earlier answer was cut short.
    #[serde(default)]
    offset: usize,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Groups {
    Bytes,
    Dwords,
}

impl Tool for Decode {
    fn answer(mut self, desk: &Desk) -> Result<String> {
        let read_as =
            self.read_as.map(|groups| if let Groups::Bytes = groups { ReadAs::Bytes } else { ReadAs::Dwords });
        let mode = code::mode(self.wave, "");
        let mut pasted = match given(desk, "input", self.input.take(), self.path.as_deref())? {
            Opened::Text(text) => desk.quota.read_text(&text, read_as)?,
            Opened::Code(code) => Pasted::binary(code),
            Opened::Objects(file) => return self.list_objects(desk, &file, &mode),
        };
        let (target, guess) = code::target_for(desk.reference, self.gpu.as_deref(), &mode, &mut pasted)?;
        desk.quota.check_code(&target, &pasted.bytes, Detail::default())?;
        let heading = format!("{}, wave{}; input read as {}.", target.gpu(), target.wave(), pasted.read_as);
        let rows = page(steps(&target, &pasted.bytes), self.offset, |step| {
            let pc = if pasted.addresses.pcs.contains(&step.offset) { "PC => " } else { "" };
            format!("{pc}{}", row(&step, self.explain))
        });
        Ok(card([heading, rows, notes(guess.map(|guess| guess.verdict()).into_iter().chain(pasted.notes))]))
    }
}

impl Decode {
    fn list_objects(&self, desk: &Desk, file: &[u8], mode: &Mode) -> Result<String> {
        let selection =
            desk.quota.select(&desk.reference.targets, file, self.gpu.as_deref(), self.kernel.as_deref())?;
        // A library's listing can take gigabytes, so writing fails once this is full.
        let (mut listing, remarks) = (vec![0; desk.limits.max_text], std::cell::RefCell::new(Vec::new()));
        let (mut free, note) = (&mut listing[..], |note: &str| remarks.borrow_mut().push(note.to_owned()));
        let written =
            code::text::write_objects::<anyhow::Error>(&mut free, file, &selection, mode, Style::Listing, &note);
        let length = desk.limits.max_text - free.len();
        match written {
            Err(cause) if cause.is::<std::io::Error>() => {
                note("The listing is cut short. Choose a `gpu` and a `kernel`.")
            }
            Err(cause) => return Err(Error::unprocessable(cause)),
            Ok(_) => {}
        }
        let listing = String::from_utf8_lossy(&listing[..length]);
        let rows = page(listing.trim().lines(), self.offset, |line| Vec::from_iter(line.split_whitespace()).join(" "));
        Ok(card([rows, notes(remarks.take())]))
    }
}
