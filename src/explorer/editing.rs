//! Assembly and hex side by side: one side is the user's, and the other is made from it.

use std::sync::Arc;

use isadex::amdgpu::listing::{Step, steps};
use isadex::amdgpu::syntax::hex::{as_bytes, as_dwords};
use isadex::amdgpu::{Code, Diagnostic, Mode, Program, Target};
use isadex::analysis::Candidate;
use isadex::input::{Addresses, ReadAs};

use super::code::{self, Detail, Quota};
use super::{Error, Reference, Result};

/// Tried in turn for assembly when no GPU is chosen.
const LIKELY_GPUS: [&str; 9] =
    ["gfx942", "gfx1100", "gfx1201", "gfx1030", "gfx950", "gfx900", "gfx803", "gfx700", "gfx1250"];
/// A longer program is only tried on the GPU that it names, or on the first.
const LONGEST_GUESSED: usize = 32 << 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Side {
    Asm,
    Hex,
}

impl Side {
    pub fn name(self) -> &'static str {
        if self == Self::Asm { "asm" } else { "hex" }
    }
}

/// What the user wrote, with lines that end in LF.
pub(crate) struct Draft {
    pub side: Side,
    pub text: String,
    /// Without one, it is worked out from the text.
    pub gpu: Option<String>,
    pub mode: Mode,
    /// How hex is read and written.
    pub read_as: Option<ReadAs>,
    pub kept: Kept,
}

/// What was worked out from an earlier text. It holds for a text that was made from that one, which shows less.
#[derive(Default)]
pub(crate) struct Kept {
    pub gpu: Option<String>,
    pub wave: Option<u8>,
}

/// A draft's code.
pub(crate) struct Translation {
    pub target: Arc<Target>,
    /// With its errors. Of hex, it has only the bytes.
    pub program: Program,
    /// What hex was read as. Assembly has none.
    pub read_as: Option<&'static str>,
    pub addresses: Addresses,
    pub notes: Vec<String>,
    /// When the GPU was worked out from hex: every reading, likeliest first.
    pub candidates: Vec<Candidate>,
}

impl Translation {
    /// Each instruction, with its line on the assembly's side.
    pub fn steps(&self) -> Box<dyn Iterator<Item = (u32, Step<'_>)> + '_> {
        match self.read_as {
            None => Box::new(self.program.steps(&self.target)),
            Some(_) => Box::new((1..).zip(steps(&self.target, &self.program.bytes))),
        }
    }

    /// The offset to show while the user has chosen none.
    pub fn first_look(&self) -> usize {
        self.addresses.pcs.first().copied().unwrap_or(0)
    }

    /// The first instruction that a line of assembly gave, or else the one that holds an offset.
    pub fn chosen(&self, line: Option<u32>, offset: usize) -> Option<Step<'_>> {
        let on_line = line.and_then(|line| self.program.pieces.iter().find(|piece| piece.line == line));
        let offset = on_line.map_or(offset, |piece| piece.offset as usize);
        let steps = || self.steps().map(|(_, step)| step);
        steps().take_while(|step| step.offset <= offset).last().or_else(|| steps().next())
    }
}

impl Draft {
    pub fn translate(&self, reference: &Reference, quota: &Quota) -> Result<Translation> {
        if self.side == Side::Asm {
            let (target, program) = self.assemble(reference, quota)?;
            let is_guessed = self.gpu.is_none() && self.kept.gpu.is_none() && !self.text.trim().is_empty();
            let guess = || format!("No GPU is chosen, so this is for {}. The bytes differ between GPUs.", target.gpu());
            let notes = is_guessed.then(guess).into_iter().chain(program.note_sentences()).collect();
            let addresses = Addresses::default();
            return Ok(Translation { target, program, read_as: None, addresses, notes, candidates: Vec::new() });
        }
        let mut pasted = quota.read_text(&self.text, self.read_as)?;
        let fits = |gpu: &&str| reference.find_gpu(gpu).is_ok_and(|gpu| code::may_be_for(reference, &pasted, gpu));
        let known = self.gpu.as_deref().or(self.kept.gpu.as_deref().filter(fits));
        let gpu = known.or(pasted.bytes.is_empty().then_some(LIKELY_GPUS[1]));
        let (target, guess) = code::target_for(reference, gpu, &self.mode_in_force(), &mut pasted)?;
        quota.check_code(&target, &pasted.bytes, Detail::default())?;
        Ok(Translation {
            target,
            program: Program::from(pasted.bytes),
            read_as: Some(pasted.read_as),
            addresses: pasted.addresses,
            notes: pasted.notes.into_iter().chain(guess.as_ref().map(|guess| guess.verdict())).collect(),
            candidates: guess.map(|guess| guess.items).unwrap_or_default(),
        })
    }

    /// Hex on the lines of its assembly, or assembly that encodes back to the very bytes.
    pub fn other_side(&self, translation: &Translation) -> String {
        if self.side == Side::Hex {
            return translation.steps().map(|(_, step)| exact_text(&step)).collect::<Vec<_>>().join("\n");
        }
        let (mut lines, mut last) = (vec![String::new(); self.text.split('\n').count()], 0);
        for piece in &translation.program.pieces {
            // The hex must stay in the order of the code, though a repetition goes back over its lines.
            last = last.max(piece.line as usize - 1);
            let line = &mut lines[last];
            *line += if line.is_empty() { "" } else { " " };
            *line += &self.spell(&translation.program.bytes[piece.range()]);
        }
        lines.join("\n").trim_end().to_owned()
    }

    /// What is true of `target` though the user did not ask for it.
    pub fn worked_out(&self, reference: &Reference, target: &Target) -> Kept {
        let is_detected = self.gpu.is_none() && (self.kept.gpu.is_some() || !self.text.trim().is_empty());
        let asked = code::target(reference, target.gpu(), &self.mode).map_or(target.wave(), |asked| asked.wave());
        Kept { gpu: is_detected.then(|| target.gpu().to_owned()), wave: Some(target.wave()).filter(|&it| it != asked) }
    }

    fn mode_in_force(&self) -> Mode {
        let kept = self.kept.wave.filter(|_| !self.mode.sets_wave());
        code::mode(self.mode.wave.or(kept), &self.mode.features)
    }

    pub(super) fn spell(&self, bytes: &[u8]) -> String {
        if self.read_as == Some(ReadAs::Bytes) { as_bytes(bytes) } else { as_dwords(bytes) }
    }

    fn assemble(&self, reference: &Reference, quota: &Quota) -> Result<(Arc<Target>, Program)> {
        let attempt = |gpu| {
            let target = code::target(reference, gpu, &self.mode_in_force())?;
            let program = quota.assemble(&target, &self.text, Detail::default())?;
            Ok::<_, Error>((target, program))
        };
        let named =
            || self.text.split(".amdgcn_target").nth(1)?.split('"').nth(1).filter(|id| reference.find_gpu(id).is_ok());
        let known = self.gpu.as_deref().or_else(named).or(self.kept.gpu.as_deref());
        let mut best = attempt(known.unwrap_or(LIKELY_GPUS[usize::from(self.mode.wave == Some(32))]))?;
        if known.is_none() && self.text.len() <= LONGEST_GUESSED {
            for gpu in &LIKELY_GPUS[1..] {
                if best.1.errors.iter().all(|error| error.kind() == Code::LimitExceeded) {
                    break;
                }
                best =
                    attempt(gpu).ok().filter(|(_, program)| program.errors.len() < best.1.errors.len()).unwrap_or(best);
            }
        }
        Ok(best)
    }

    /// Applies the fix that is offered for a line.
    pub fn fix(&mut self, reference: &Reference, quota: &Quota, line: usize) -> Result<()> {
        self.text = fixed(&self.text, &self.translate(reference, quota)?.program.errors, line);
        Ok(())
    }
}

/// A source with the fix that its diagnostics have for a line, if they have one.
pub(super) fn fixed(source: &str, diagnostics: &[Diagnostic], line: usize) -> String {
    let offered = diagnostics.iter().filter(|it| it.line == line).find_map(|it| Some((it, it.fix.as_ref()?)));
    let Some((place, fix)) = offered else { return source.to_owned() };
    with_line(source, line, |text| {
        let offset = |column: usize| text.char_indices().nth(column - 1).map_or(text.len(), |(offset, _)| offset);
        text.replace_range(offset(place.column)..offset(place.end_column), fix);
    })
}

pub(super) fn with_line(text: &str, number: usize, change: impl FnOnce(&mut String)) -> String {
    let mut lines: Vec<String> = text.split('\n').map(str::to_owned).collect();
    number.checked_sub(1).and_then(|index| lines.get_mut(index)).map(change);
    lines.join("\n")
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
