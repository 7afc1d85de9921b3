//! What the editor's form holds, and what its buttons do to that.

use std::sync::Arc;

use isadex::amdgpu::asm::program::{Content, statement_in};
use isadex::amdgpu::listing::{Step, steps};
use isadex::amdgpu::syntax::hex::{as_bytes, as_dwords};
use isadex::amdgpu::{Mode, Program, Target};
use serde::Deserialize;

use super::{address, given};
use crate::explorer::Reference;
use crate::explorer::code::{self, Detail, Quota};
use crate::explorer::{Error, Result};
use crate::urls::Urls;
use crate::web::api::code::read_as;

/// Tried in turn for assembly when no GPU is chosen.
pub(super) const LIKELY_GPUS: [&str; 9] =
    ["gfx942", "gfx1100", "gfx1201", "gfx1030", "gfx950", "gfx900", "gfx803", "gfx700", "gfx1250"];
/// A longer program is only tried on the GPU that it names, or on the first.
const LONGEST_GUESSED: usize = 32 << 10;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields {
    pub gpu: String,
    pub wave: String,
    pub features: String,
    #[serde(rename = "as")]
    pub read_as: String,
    pub asm: String,
    pub hex: String,
    /// `asm` or `hex`: the side that the user wrote.
    pub side: String,
    /// The offset of the chosen instruction.
    pub at: usize,
    /// The line of the caret, which chooses an instruction too.
    pub line: Option<u32>,
    /// Set by the script, which wants the page and not a redirect to it.
    pub live: String,
    // The buttons.
    go: Option<String>,
    look: Option<usize>,
    flip: Option<usize>,
    choose: Option<String>,
}

impl Fields {
    /// Applies the buttons, and decides which side is the user's.
    pub fn settle(&mut self) {
        for text in [&mut self.asm, &mut self.hex] {
            *text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        }
        let is_hex = match self.go.as_deref().unwrap_or(&self.side) {
            "asm" => false,
            "hex" => true,
            _ => self.asm.is_empty() && !self.hex.is_empty(),
        };
        self.side = if is_hex { "hex" } else { "asm" }.into();
        self.gpu = self.choose.take().unwrap_or(std::mem::take(&mut self.gpu));
        self.at = self.look.unwrap_or(self.at);
        self.line = self.line.filter(|_| self.look.is_none() && self.flip.is_none());
    }

    /// The other side was made from the user's, and will be again.
    pub fn check(&mut self, quota: &Quota) -> Result<()> {
        let (own, other) = if self.side == "hex" { (&self.hex, &mut self.asm) } else { (&self.asm, &mut self.hex) };
        if quota.check_text(other).is_err() {
            *other = String::new();
        }
        quota.check_text(own)
    }

    pub fn address(&self, urls: Urls) -> Option<String> {
        let (text, at) = (if self.side == "hex" { &self.hex } else { &self.asm }, self.at.to_string());
        let mode = [("gpu", &self.gpu[..]), ("wave", &self.wave), ("features", &self.features), ("as", &self.read_as)];
        address(
            &urls.at("/workbench"),
            &[&mode[..], &[(&self.side, text), ("at", if self.at == 0 { "" } else { &at })]].concat(),
        )
    }

    pub fn spell(&self, bytes: &[u8]) -> String {
        if self.read_as == "bytes" { as_bytes(bytes) } else { as_dwords(bytes) }
    }

    pub fn assemble(&self, reference: &Reference, quota: &Quota, mode: &Mode) -> Result<(Arc<Target>, Program)> {
        let attempt = |gpu| {
            let target = code::target(reference, gpu, mode)?;
            Ok::<_, Error>((quota.assemble(&target, &self.asm, Detail::default())?, target))
        };
        let named =
            || self.asm.split(".amdgcn_target").nth(1)?.split('"').nth(1).filter(|id| reference.find_gpu(id).is_ok());
        let mut best =
            attempt(given(&self.gpu).or_else(named).unwrap_or(LIKELY_GPUS[usize::from(mode.wave == Some(32))]))?;
        if given(&self.gpu).or_else(named).is_none() && self.asm.len() <= LONGEST_GUESSED {
            for gpu in &LIKELY_GPUS[1..] {
                if best.0.errors.iter().all(|error| error.code == "limit-exceeded") {
                    break;
                }
                best =
                    attempt(gpu).ok().filter(|(program, _)| program.errors.len() < best.0.errors.len()).unwrap_or(best);
            }
        }
        Ok((best.1, best.0))
    }

    /// Flips one bit of the chosen instruction. An instruction that stands on a line of assembly is rewritten
    /// there, so that comments and labels stay; otherwise the bytes become the user's side.
    pub fn flip(&mut self, reference: &Reference, quota: &Quota) -> Result<()> {
        let Some(bit) = self.flip else { return Ok(()) };
        let mode = super::mode(&self.wave, &self.features)?;
        let (target, mut program) = if self.side == "asm" {
            self.assemble(reference, quota, &mode)?
        } else {
            let bytes = quota.read_text(&self.hex, read_as(&self.read_as)?)?.bytes;
            let (target, _) = code::target_for(reference, given(&self.gpu), &mode, &bytes)?;
            quota.check_code(&target, &bytes, Detail::default())?;
            (target, Program::from(bytes))
        };
        let position = self.at.saturating_add(bit / 8);
        *program.bytes.get_mut(position).ok_or_else(|| Error::bad_request("There is no such bit."))? ^= 1 << (bit % 8);
        // Detecting it again could pick a GPU on which the flipped bits mean something else.
        self.gpu = target.gpu().to_owned();

        let piece = program.pieces.iter().find(|piece| piece.range().contains(&position));
        let alone = |line| program.pieces.iter().filter(|other| other.line == line).count() == 1;
        if let Some(piece) =
            piece.filter(|piece| !piece.is_expanded && piece.content != Content::Padding && alone(piece.line))
        {
            let mut lines: Vec<String> = self.asm.split('\n').map(str::to_owned).collect();
            let line = &mut lines[piece.line as usize - 1];
            let exact: Vec<String> =
                steps(&target, &program.bytes[piece.range()]).map(|step| exact_text(&step)).collect();
            let span = statement_in(line);
            // A comment after `.long` is the text that an earlier flip left there.
            let end = if line[span.clone()].starts_with(".long 0x") && line[span.end..].starts_with(" ; ") {
                line.len()
            } else {
                span.end
            };
            line.replace_range(span.start..end, &exact.join("\n"));
            self.asm = lines.join("\n");
        } else if program.errors.is_empty() {
            self.hex = steps(&target, &program.bytes).map(|step| self.spell(step.bytes)).collect::<Vec<_>>().join("\n");
            self.side = "hex".into();
        }
        Ok(())
    }
}

pub(super) fn exact_text(step: &Step) -> String {
    let mut text = String::new();
    if step.decoded.is_canonical() {
        step.decoded.write_text(&mut text)
    } else {
        step.decoded.write_exact_text(&mut text)
    }
    text
}
