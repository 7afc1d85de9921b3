//! One line of assembly to bytes: the first matcher row that reads the line decides the form,
//! and the form's rules then accept or refuse it.

use super::cursor::Cursor;
use super::draft::{Draft, Line, Parsed};
use super::expr::{NoSymbols, Symbols, Value};
use super::instruction::{Instruction, MOST_DWORDS};
use super::line::{ArgKind, Args, NEG, Splitter};
use super::operand::{enable_sources, spread_selects, version_symbol};
use super::pattern::Patterns;
use super::{Code, Diagnostic, Target};
use crate::catalog::{MnemonicId, RecordId, Suffix};
use crate::limits::LINE_BYTES;

/// The machine code of one instruction.
#[derive(Debug, Clone, Copy)]
pub struct Encoded {
    bytes: [u8; MOST_DWORDS * 4],
    length: u8,
    record: RecordId,
    warning: Option<&'static str>,
}

impl Encoded {
    /// The bytes in memory order, any literal included.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..usize::from(self.length)]
    }

    /// What the bytes do not keep of the text, in the rare case that it is allowed to lose something.
    pub fn warning(&self) -> Option<&str> {
        self.warning
    }

    pub(crate) fn record(&self) -> RecordId {
        self.record
    }
}

/// A program's symbols, and those that the assembler itself defines.
struct WithBuiltins<'a>(&'a dyn Symbols);

impl Symbols for WithBuiltins<'_> {
    fn lookup(&self, name: &str) -> Option<Value> {
        let builtin = (name.len() > 10).then(|| version_symbol(name)).flatten();
        builtin.map(|value| Value::constant(value.into())).or_else(|| self.0.lookup(name))
    }
}

/// A line whose mnemonic is known here and whose operands are split, ready to be matched.
pub(super) struct Request<'a> {
    pub line: Line<'a>,
    pub patterns: &'a Patterns,
    pub suffix: Suffix,
    /// What follows `::`.
    pub second: Option<MnemonicId>,
}

fn without_comment(line: &str) -> &str {
    let bytes = line.as_bytes();
    let start =
        memchr::memchr2_iter(b';', b'/', bytes).find(|&at| bytes[at] == b';' || bytes.get(at + 1) == Some(&b'/'));
    &line[..start.unwrap_or(line.len())]
}

impl Target {
    /// Assembles one instruction. Letter case is free, and a `;` or `//` comment may follow.
    pub fn encode(&self, line: &str) -> Result<Encoded, Diagnostic> {
        self.encode_in(without_comment(line), &NoSymbols)
    }

    /// Assembles one instruction of a program, without its comment.
    pub(crate) fn encode_in(&self, line: &str, symbols: &dyn Symbols) -> Result<Encoded, Diagnostic> {
        self.assemble(line, symbols, true).map_err(|refusal| self.with_better_mode(refusal, line, symbols))
    }

    /// The bytes of a line that stands alone, without the cost of explaining a refusal.
    pub(crate) fn try_encode(&self, line: &str) -> Option<Encoded> {
        self.assemble(line, &NoSymbols, false).ok()
    }

    #[inline]
    fn find_mnemonic(&self, written: &str) -> Option<(MnemonicId, Suffix)> {
        let find = |name: &str| {
            let (stem, suffix) = Suffix::split(name);
            Some((self.mnemonic_named(stem)?, suffix))
        };
        find(written).or_else(|| find(&written.to_ascii_lowercase()))
    }

    /// A refusal has its full words only when `explains` is set.
    pub(super) fn assemble(&self, text: &str, symbols: &dyn Symbols, explains: bool) -> Result<Encoded, Diagnostic> {
        let terse = || Diagnostic::new(Code::InvalidOperand, 0..0, "");
        if text.len() > LINE_BYTES {
            return Err(Diagnostic::new(
                Code::LimitExceeded,
                0..0,
                format!("the line is longer than {LINE_BYTES} bytes"),
            ));
        }
        let mut cursor = Cursor::new(text);
        let start = cursor.start();
        let written = cursor.name().ok_or_else(|| cursor.expected("a mnemonic"))?;
        let mnemonic = start..cursor.at;
        let found = self.find_mnemonic(written).map(|(id, suffix)| (self.patterns(id), suffix));
        let Some((patterns, suffix)) = found.filter(|(patterns, _)| !patterns.list.is_empty()) else {
            return Err(if explains { self.refuse_mnemonic(written, mnemonic) } else { terse() });
        };

        let (symbols, mut args) = (&WithBuiltins(symbols), Args::new());
        Splitter { cursor, symbols, chip: &self.chip }.split(patterns.has_address_list.then_some(1), &mut args)?;
        let second = patterns.is_pair.then(|| {
            let name = args.iter().skip_while(|arg| !matches!(arg.kind, ArgKind::Mark)).nth(1)?;
            Some(self.patterns(self.find_mnemonic(&text[name.span()])?.0).mnemonic)
        });

        let line = Line { text, mnemonic, args: &args, symbols, float_modifiers: patterns.float_modifiers };
        let request = Request { line, patterns, suffix, second: second.flatten() };
        self.first_match(&request)
            .unwrap_or_else(|| Err(if explains { self.refuse_operands(&request) } else { terse() }))
    }

    fn first_match(&self, request: &Request) -> Option<Parsed<Encoded>> {
        let mut refusal = None;
        let patterns = request
            .patterns
            .list
            .iter()
            .filter(|pattern| pattern.allows(request.suffix) && pattern.second == request.second);
        // A pair's long encoding has bits for neg, which is better than folding it into a constant.
        let has_neg = request.patterns.is_pair && request.line.args.iter().any(|arg| arg.modifiers & NEG != 0);
        let preferred =
            has_neg.then(|| patterns.clone().find(|pattern| self.form(pattern.record).dwords == 3)).flatten();
        for pattern in preferred.into_iter().chain(patterns) {
            let mut draft = Draft::new(&request.line, Instruction::new(self.form(pattern.record), &self.chip));
            if draft.instruction.form.unknown_class.is_some() || !matches!(pattern.read(&mut draft), Ok(None)) {
                continue;
            }
            match finish(&mut draft) {
                // A pair that breaks a rule of one encoding may fit the other.
                Err(broken) if request.patterns.is_pair && draft.instruction.form.dwords < 3 => {
                    refusal = refusal.or(Some(broken))
                }
                Err(broken) => return Some(Err(refusal.unwrap_or(broken))),
                outcome => return Some(outcome),
            }
        }
        refusal.map(Err)
    }
}

fn finish(draft: &mut Draft) -> Parsed<Encoded> {
    let form = draft.instruction.form;
    if form.traits.has_selects {
        spread_selects(draft)?;
    }
    if form.traits.is_export {
        enable_sources(&mut draft.instruction);
    }
    form.rules.iter().try_for_each(|rule| rule(draft))?;
    if let Some((_, warning)) = form.caution.filter(|(rule, _)| rule(draft).is_err()) {
        draft.warning = Some(warning);
    }
    let mut bytes = [0; MOST_DWORDS * 4];
    for (place, word) in bytes.chunks_exact_mut(4).zip(draft.instruction.pack()) {
        place.copy_from_slice(&word.to_le_bytes());
    }
    let length = draft.instruction.dwords().min(MOST_DWORDS) as u8 * 4;
    Ok(Encoded { bytes, length, record: form.record, warning: draft.warning })
}
