//! Assembly and hex side by side: one side is the user's, and the other is made from it.

use std::sync::Arc;

use isadex::amdgpu::asm::program::{Content, statement_in};
use isadex::amdgpu::listing::{Step, steps};
use isadex::amdgpu::syntax::hex::{as_bytes, as_dwords};
use isadex::amdgpu::{Code, Diagnostic, Mode, Program, Target};
use isadex::analysis::Candidate;
use isadex::input::ReadAs;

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
}

/// A draft's code.
pub(crate) struct Translation {
    pub target: Arc<Target>,
    /// With its errors. Of hex, it has only the bytes.
    pub program: Program,
    /// What hex was read as. Assembly has none.
    pub read_as: Option<&'static str>,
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
            let is_guessed = self.gpu.is_none() && !self.text.trim().is_empty();
            let guess = || format!("No GPU is chosen, so this is for {}. The bytes differ between GPUs.", target.gpu());
            let notes = is_guessed.then(guess).into_iter().chain(program.note_sentences()).collect();
            return Ok(Translation { target, program, read_as: None, notes, candidates: Vec::new() });
        }
        let mut pasted = quota.read_text(&self.text, self.read_as)?;
        let gpu = self.gpu.as_deref().or(pasted.bytes.is_empty().then_some(LIKELY_GPUS[1]));
        let (target, guess) = code::target_for(reference, gpu, &self.mode, &mut pasted)?;
        quota.check_code(&target, &pasted.bytes, Detail::default())?;
        Ok(Translation {
            target,
            program: Program::from(pasted.bytes),
            read_as: Some(pasted.read_as),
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

    /// A wave size that only a paste stated must outlast that text.
    pub fn keep_wave(&mut self, reference: &Reference, target: &Target) {
        if code::target(reference, target.gpu(), &self.mode).is_ok_and(|asked| asked.wave() != target.wave()) {
            self.mode.wave = Some(target.wave());
        }
    }

    fn spell(&self, bytes: &[u8]) -> String {
        if self.read_as == Some(ReadAs::Bytes) { as_bytes(bytes) } else { as_dwords(bytes) }
    }

    fn assemble(&self, reference: &Reference, quota: &Quota) -> Result<(Arc<Target>, Program)> {
        let attempt = |gpu| {
            let target = code::target(reference, gpu, &self.mode)?;
            let program = quota.assemble(&target, &self.text, Detail::default())?;
            Ok::<_, Error>((target, program))
        };
        let named =
            || self.text.split(".amdgcn_target").nth(1)?.split('"').nth(1).filter(|id| reference.find_gpu(id).is_ok());
        let known = self.gpu.as_deref().or_else(named);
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

    /// Flips a bit of the instruction at `offset`. An instruction that stands on a line of assembly is rewritten
    /// there, so that comments and labels stay; otherwise the bytes become the user's side.
    pub fn flip(&mut self, reference: &Reference, quota: &Quota, offset: usize, bit: usize) -> Result<()> {
        let Translation { target, mut program, .. } = self.translate(reference, quota)?;
        let position = offset.saturating_add(bit / 8);
        *program.bytes.get_mut(position).ok_or_else(|| Error::bad_request("There is no such bit."))? ^= 1 << (bit % 8);
        // Detecting it again could pick a GPU on which the flipped bits mean something else.
        self.gpu = Some(target.gpu().to_owned());
        self.keep_wave(reference, &target);

        let piece = program.pieces.iter().find(|piece| piece.range().contains(&position));
        let alone = |line| program.pieces.iter().filter(|other| other.line == line).count() == 1;
        if let Some(piece) =
            piece.filter(|piece| !piece.is_expanded && piece.content != Content::Padding && alone(piece.line))
        {
            let exact = Vec::from_iter(steps(&target, &program.bytes[piece.range()]).map(|step| exact_text(&step)));
            self.text = with_line(&self.text, piece.line as usize, |line| {
                let span = statement_in(line);
                // A comment after `.long` is the text that an earlier flip left there.
                let was_flipped = line[span.clone()].starts_with(".long 0x") && line[span.end..].starts_with(" ; ");
                line.replace_range(span.start..if was_flipped { line.len() } else { span.end }, &exact.join("\n"));
            });
        } else if program.errors.is_empty() {
            let lines = Vec::from_iter(steps(&target, &program.bytes).map(|step| self.spell(step.bytes)));
            (self.side, self.text) = (Side::Hex, lines.join("\n"));
        }
        Ok(())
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

fn with_line(text: &str, number: usize, change: impl FnOnce(&mut String)) -> String {
    let mut lines: Vec<String> = text.split('\n').map(str::to_owned).collect();
    number.checked_sub(1).and_then(|index| lines.get_mut(index)).map(change);
    lines.join("\n")
}

fn exact_text(step: &Step) -> String {
    let mut text = String::new();
    if step.decoded.is_canonical() {
        step.decoded.write_text(&mut text)
    } else {
        step.decoded.write_exact_text(&mut text)
    }
    text
}
