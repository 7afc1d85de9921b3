//! Hovers on what is not assembly: machine code in hex, PTX opcodes, and clang's builtins.

use std::ops::Range;

use isadex::amdgpu::listing::steps;
use isadex::limits::LINE_BYTES;

use super::Editor;
use super::source::{Language, Source};
use super::unit::Unit;
use crate::explorer::cards::{card, ptx_card};
use crate::explorer::crossref::ptx_answer::{find_opcode, find_target};
use crate::ptx::opcode_in;
use crate::urls::Urls;

/// The runs of some characters on the line that holds an offset.
fn runs(source: &Source, offset: usize, is_inside: impl Fn(char) -> bool) -> Vec<Range<usize>> {
    let line = Some(source.line_span(source.line_at(offset))).filter(|line| line.len() <= LINE_BYTES).unwrap_or(0..0);
    let mut start = line.start;
    let runs = source.text[line].split_inclusive(|c| !is_inside(c)).map(|piece| {
        let run = start..start + piece.trim_end_matches(|c| !is_inside(c)).len();
        start += piece.len();
        run
    });
    runs.filter(|run| !run.is_empty()).collect()
}

fn position_at(runs: &[Range<usize>], offset: usize) -> Option<usize> {
    runs.iter().position(|run| (run.start..=run.end).contains(&offset))
}

/// In memory order, of a dword or a qword, or of `0x7e`.
fn hex_bytes(word: &str) -> Option<Vec<u8>> {
    let digits = word.strip_prefix("0x").or(word.strip_prefix("0X")).filter(|digits| digits.len() == 2);
    let long = Some(word.trim_start_matches("0x").trim_start_matches("0X")).filter(|it| matches!(it.len(), 8 | 16));
    let digits = digits.or(long)?;
    Some(u64::from_str_radix(digits, 16).ok()?.to_le_bytes()[..digits.len() / 2].to_vec())
}

impl Editor {
    /// The instruction that a word of hex is part of, read from the first of the words that it stands among.
    pub(super) fn hex_hover(&self, unit: &Unit, source: &Source, offset: usize) -> Option<(Range<usize>, String)> {
        let target = unit.target.as_ref()?;
        let mut words = runs(source, offset, |c| c.is_ascii_alphanumeric() || "_.:".contains(c));
        words.retain(|word| hex_bytes(&source.text[word.clone()]).is_some());
        let hovered = words[position_at(&words, offset)?].clone();
        let are_neighbours =
            |a: &Range<usize>, b: &Range<usize>| source.text[a.end..b.start].trim_matches([' ', '\t', ',']).is_empty();
        let run = words.chunk_by(are_neighbours).find(|run| run.contains(&hovered))?;
        let bytes = |word: &Range<usize>| hex_bytes(&source.text[word.clone()]).unwrap_or_default();
        let (code, at) = (Vec::from_iter(run.iter().flat_map(bytes)), run.iter().take_while(|&it| *it != hovered));
        let at = at.flat_map(bytes).count();
        // An instruction may be spelt over several lines of data.
        let around = unit.data_around(source, source.line_at(offset));
        let (code, start) = around.filter(|(data, start)| data[*start..].starts_with(&code)).unwrap_or((&code, 0));
        let step =
            steps(target, code).find(|it| start + at < it.offset + it.bytes.len()).filter(|_| code.len() >= 4)?;
        let mnemonic = step.decoded.mnemonic().and_then(|name| self.reference.resolve(name, Some(target.gpu_id())));
        let summary = mnemonic.map(|id| self.reference.instruction_heading(id, Some(target.gpu_id())));
        Some((hovered, card([self.code_card(target, step.bytes), summary.unwrap_or_default()])))
    }

    pub(super) fn foreign_hover(&self, unit: &Unit, source: &Source, offset: usize) -> Option<(Range<usize>, String)> {
        let words = runs(source, offset, |c| c.is_ascii_alphanumeric() || "_.:".contains(c));
        let mut span = words[position_at(&words, offset)?].clone();
        let (gpu, line) = (unit.target.as_ref().map(|it| it.gpu_id()), source.line_span(source.line_at(offset)));
        if let Some(at) = source.text[span.clone()].find("__builtin_") {
            span.start += at;
            let card = self.reference.builtin_card(self.builtins(), &source.text[span.clone()], gpu)?;
            return Some((span, card));
        }
        let before = &source.text[line.start..span.start];
        let (is_in_string, is_escape) = (before.matches('"').count() % 2 == 1, before.ends_with('\\'));
        if source.language == Language::Kernel && !is_in_string
            || source.language == Language::Ptx && before.contains("//")
        {
            return None;
        }
        // The `t` of `\t` is no part of the opcode.
        span.start += usize::from(is_escape);
        let word = &source.text[span.clone()];
        let start = before.rfind(['"', ';', '{']).map_or(line.start, |at| line.start + at + 1);
        let statement = source.text[start..span.end].replace("\\t", " ").replace("\\n", " ");
        if let Some(mnemonic) = self.reference.resolve(word, gpu).filter(|_| is_in_string && word.contains('_')) {
            return Some((span, self.reference.instruction_heading(mnemonic, gpu)));
        }
        // In a string of C, a word without a type is likelier English.
        let is_opcode = opcode_in(&statement) == word && (!is_in_string || word.contains('.'));
        let opcode = find_opcode(Urls::ROOT, word).ok().filter(|_| is_opcode)?;
        let stated = source.text.lines().find_map(|line| line.trim_start().strip_prefix(".target"));
        let target = stated.and_then(|rest| find_target(Urls::ROOT, rest.split([',', '/']).next()?).ok());
        Some((span, ptx_card(&self.reference.ptx_answer(Urls::ROOT, &opcode, target, gpu))))
    }
}
