//! One line of assembly to bytes: the first matcher row that reads the line decides the form,
//! and the form's rules then accept or refuse it.

use std::borrow::Cow;
use std::ops::Range;

use smallvec::SmallVec;

use super::program::with_plain_signs;
use crate::amdgpu::isa::Target;
use crate::amdgpu::isa::draft::{Draft, Line, Parsed};
use crate::amdgpu::isa::instruction::{Bytes, Instruction, MOST_DWORDS};
use crate::amdgpu::isa::operand::{Kind, enable_sources, spread_selects, version_symbol};
use crate::amdgpu::isa::outline::Outline;
use crate::amdgpu::isa::pattern::{Pattern, Patterns, Spelling};
use crate::amdgpu::syntax::cursor::Cursor;
use crate::amdgpu::syntax::expr::{NoSymbols, Symbols, Value};
use crate::amdgpu::syntax::fixup_kind::FixupKind;
use crate::amdgpu::syntax::line::{ABS, Arg, ArgKind, Args, NEG, Splitter};
use crate::amdgpu::syntax::register::Half;
use crate::amdgpu::syntax::spellings;
use crate::catalog::{Gfx, MnemonicId, RecordId, Suffix};
use crate::diagnostic::{Code, Diagnostic};
use crate::limits::LINE_BYTES;

/// The machine code of one instruction.
#[derive(Debug, Clone, Copy)]
pub struct Encoded {
    bytes: Bytes,
    length: u8,
    record: RecordId,
}

impl Encoded {
    /// The bytes in memory order, any literal included.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..usize::from(self.length)]
    }

    pub fn record(&self) -> RecordId {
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

    fn relocate(&self, symbol: Range<usize>, kind: FixupKind) -> bool {
        self.0.relocate(symbol, kind)
    }

    fn gfx(&self) -> Option<Gfx> {
        self.0.gfx()
    }
}

/// A line whose mnemonic is known here and whose operands are split, ready to be matched.
pub(crate) struct Request<'a> {
    pub line: Line<'a>,
    pub patterns: &'a Patterns,
    pub suffix: Suffix,
    /// What follows `::`.
    pub second: Option<MnemonicId>,
}

/// A `/* */` comment becomes spaces, so that what follows keeps its place.
fn without_comments(line: &str) -> Cow<'_, str> {
    let bytes = line.as_bytes();
    let mut marks = memchr::memchr2_iter(b';', b'/', bytes);
    match marks.find(|&at| matches!(bytes[at..], [b';', ..] | [b'/', b'/' | b'*', ..])) {
        Some(start) if line.len() <= LINE_BYTES && line[start..].starts_with("/*") => {
            let Some(length) = line[start + 2..].find("*/").map(|inside| inside + 4) else { return line.into() };
            format!("{}{:length$}{}", &line[..start], "", without_comments(&line[start + length..])).into()
        }
        start => line[..start.unwrap_or(line.len())].into(),
    }
}

/// Drops `noFLAG` from a line that does not have the flag too.
fn drop_negation(flag: &str, line: &str, args: &mut Args) {
    let is_it = |arg: &Arg, prefix: &str| {
        let parts = line[arg.span()].split_at_checked(prefix.len()).filter(|_| matches!(arg.kind, ArgKind::Word));
        parts.is_some_and(|(start, rest)| rest.eq_ignore_ascii_case(flag) && start.eq_ignore_ascii_case(prefix))
    };
    if let Some(position) = args.iter().position(|arg| is_it(arg, "no"))
        && !args.iter().any(|arg| is_it(arg, ""))
    {
        args.remove(position);
    }
}

impl Target {
    /// Assembles one instruction. Letter case is free, and comments are passed over.
    pub fn encode(&self, line: &str) -> Result<Encoded, Diagnostic> {
        self.read_alone(line, packed)
    }

    /// The same as a typed instruction, which [`Instruction::encode`] turns into those bytes.
    ///
    /// ```
    /// # use isadex::amdgpu::{Mode, Target};
    /// let target = Target::new(&isadex::catalog::Catalog::embedded(), "gfx942", &Mode::default())?;
    /// let instruction = target.parse("s_cselect_b32 s0, s1, 0")?;
    /// assert_eq!(instruction.effects().reads[1].to_string(), "scc");
    /// assert_eq!(instruction.encode().bytes(), [0x01, 0x80, 0x00, 0x85]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn parse(&self, line: &str) -> Result<Instruction<'_>, Diagnostic> {
        self.read_alone(line, |read| {
            let mut own = Instruction { form: self.form(read.form.record), chip: &self.chip, ..*read };
            // As in a decoded instruction, a modifier does not hold what its record fixes.
            let modifiers = own.form.fields.iter().filter(|field| matches!(field.kind, Kind::Other(_)));
            modifiers.for_each(|field| own.set(field, read.value(field) & field.placed));
            own
        })
    }

    fn read_alone<T>(&self, line: &str, keep: impl FnMut(&mut Instruction) -> T) -> Result<T, Diagnostic> {
        let plain = with_plain_signs(line);
        let text = &*without_comments(&plain);
        self.read(text, None, &NoSymbols, true, keep).map_err(|refusal| {
            let refusal = self.reviewed(refusal, text, &NoSymbols);
            // A typeset sign has more bytes than its plain one.
            let unplain = |at| {
                line.char_indices().zip(plain.char_indices()).find(|it| it.1.0 >= at).map_or(line.len(), |it| it.0.0)
            };
            let span = unplain(refusal.span().start)..unplain(refusal.span().end);
            refusal.at(span).on_line(0, line)
        })
    }

    /// Appends one instruction of a program, without its comment, and gives where in it a literal would start.
    /// `known` is its mnemonic and where that ends, if the caller has already read it.
    #[inline]
    pub(crate) fn encode_in(
        &self,
        line: &str,
        known: Option<(Spelling, usize)>,
        symbols: &dyn Symbols,
        code: &mut Vec<u8>,
    ) -> Parsed<usize> {
        // Handing the bytes back through each call would stall on every copy.
        let append = |instruction: &mut Instruction| {
            let start = code.len();
            code.extend_from_slice(&Bytes::default());
            code.last_chunk_mut().into_iter().for_each(|bytes| instruction.pack(bytes));
            code.truncate(start + 4 * instruction.dwords());
            4 * usize::from(instruction.form.dwords)
        };
        self.read(line, known, symbols, true, append).map_err(|refusal| self.reviewed(refusal, line, symbols))
    }

    /// The bytes of a line that stands alone, without the cost of explaining a refusal.
    pub fn try_encode(&self, line: &str) -> Option<Encoded> {
        self.try_encode_in(&without_comments(&with_plain_signs(line)), &NoSymbols)
    }

    pub(crate) fn try_encode_in(&self, line: &str, symbols: &dyn Symbols) -> Option<Encoded> {
        self.read(line, None, symbols, false, packed).ok()
    }

    /// Reads a name, and gives the mnemonic that it spells and its end.
    fn read_mnemonic(&self, mut cursor: Cursor) -> Parsed<(Option<Spelling<'_>>, usize)> {
        if let Some((spelling, end)) = self.spelling_at(cursor.text, cursor.at) {
            return Ok((Some(spelling), end));
        }
        let name = cursor.name().ok_or_else(|| cursor.expected("a mnemonic"))?;
        Ok((spellings::search(self.isa(), name).map(|(id, suffix)| (&**self.patterns(id), suffix)), cursor.at))
    }

    /// Gives what `keep` makes of the instruction, which spares most callers a copy of it. A refusal has its full
    /// words only when `explains` is set.
    fn read<'t, T>(
        &'t self,
        text: &str,
        known: Option<(Spelling<'t>, usize)>,
        symbols: &dyn Symbols,
        explains: bool,
        mut keep: impl FnMut(&mut Instruction) -> T,
    ) -> Parsed<T> {
        let terse = || Diagnostic::new(Code::InvalidOperand, 0..0, "");
        if text.len() > LINE_BYTES {
            return Err(Diagnostic::new(
                Code::LimitExceeded,
                0..0,
                format!("the line is longer than {LINE_BYTES} bytes"),
            ));
        }
        let start = if known.is_some() { 0 } else { Cursor::new(text).start() };
        let (spelling, end) = match known {
            Some((spelling, end)) => (Some(spelling), end),
            None => self.read_mnemonic(Cursor { text, at: start })?,
        };
        let (mnemonic, cursor) = (start..end, Cursor { text, at: end });
        let Some((patterns, suffix)) = spelling.filter(|(patterns, _)| !patterns.list.is_empty()) else {
            return Err(if explains { self.refuse_mnemonic(&text[mnemonic.clone()], mnemonic) } else { terse() });
        };

        let (symbols, mut args) = (&WithBuiltins(symbols), Args::new());
        Splitter { cursor, symbols, chip: &self.chip }.split(patterns.has_address_list.then_some(1), &mut args)?;
        for flag in &patterns.flags {
            drop_negation(flag, text, &mut args);
        }
        let second = patterns.is_pair.then(|| {
            let name = args.iter().skip_while(|arg| !matches!(arg.kind, ArgKind::Mark)).nth(1)?;
            let (second, _) = self.read_mnemonic(Cursor::within(text, name.span())).ok()?.0?;
            matches!(name.kind, ArgKind::Word).then_some(second.mnemonic)
        });

        let request = |patterns: &'t Patterns| {
            let (mnemonic, float_modifiers) = (mnemonic.clone(), patterns.float_modifiers);
            let line = Line { text, mnemonic, args: &args, symbols, float_modifiers };
            Request { line, patterns, suffix, second: second.flatten() }
        };
        let (mut patterns, mut outcome) = (patterns, self.first_match(&request(patterns), &mut keep));
        if let Some(other) = patterns.other_spelling.as_deref().filter(|_| !matches!(outcome, Some(Ok(_)))) {
            let is_half = |arg: &Arg| matches!(arg.kind, ArgKind::Register(register) if register.half != Half::Whole);
            let second_outcome = self.first_match(&request(other), &mut keep);
            // A line that neither spelling takes is explained by the one that it is written in.
            if matches!(second_outcome, Some(Ok(_))) || args.iter().any(is_half) == other.has_halves {
                (patterns, outcome) = (other, second_outcome);
            }
        }
        outcome.unwrap_or_else(|| Err(if explains { self.refuse_operands(&request(patterns)) } else { terse() }))
    }

    #[inline]
    fn first_match<T>(&self, request: &Request, keep: &mut impl FnMut(&mut Instruction) -> T) -> Option<Parsed<T>> {
        if request.patterns.is_pair {
            return self.match_pair(request, keep);
        }
        let is_worth_it = request.patterns.list.len() > 4;
        let outline = if is_worth_it { Outline::of_line(request.line.args) } else { Outline::default() };
        for pattern in
            request.patterns.list.iter().filter(|it| it.allows(request.suffix) && it.outline.allows(&outline))
        {
            let mut draft = self.draft(request, pattern);
            if draft.instruction.form.unknown_part.is_none() && matches!(pattern.read(&mut draft), Ok(None)) {
                return Some(finish(&mut draft).map(|()| keep(&mut draft.instruction)));
            }
        }
        None
    }

    #[inline(always)]
    pub(crate) fn draft<'a>(&'a self, request: &'a Request, pattern: &'a Pattern) -> Draft<'a> {
        Draft::new(&request.line, Instruction::new(&pattern.form, &self.chip))
    }

    /// A pair has a short encoding and perhaps a long one, and what breaks a rule of the short may fit the long.
    #[inline(never)]
    fn match_pair<T>(&self, request: &Request, keep: &mut impl FnMut(&mut Instruction) -> T) -> Option<Parsed<T>> {
        let is_usable = |pattern: &&Pattern| {
            pattern.second == request.second && pattern.allows(request.suffix) && pattern.form.unknown_part.is_none()
        };
        let mut patterns: SmallVec<[_; 4]> = request.patterns.list.iter().filter(is_usable).collect();
        // The long one has bits for neg, and the short one folds it into a constant: the earlier row decides.
        if request.line.args.iter().any(|arg| arg.modifiers & (NEG | ABS) != 0) {
            patterns.sort_by_key(|pattern| pattern.row);
        }
        let mut refusal = None;
        for pattern in patterns {
            let mut draft = self.draft(request, pattern);
            let is_long = draft.instruction.form.dwords == 3;
            match pattern.read(&mut draft) {
                Ok(None) => {}
                Err(no_bit) if is_long && no_bit.kind() == Code::InvalidOperand => {
                    return Some(Err(refusal.unwrap_or(no_bit)));
                }
                _ => continue,
            }
            match finish(&mut draft) {
                Err(broken) if !is_long && draft.first_literal.is_none() => refusal = refusal.or(Some(broken)),
                Err(broken) => return Some(Err(refusal.unwrap_or(broken))),
                Ok(()) => return Some(Ok(keep(&mut draft.instruction))),
            }
        }
        refusal.map(Err)
    }
}

#[inline(always)]
fn finish(draft: &mut Draft) -> Parsed<()> {
    if let Some(refusal) = draft.refusal.take() {
        return Err(refusal);
    }
    let form = draft.instruction.form;
    if form.traits.has_selects {
        spread_selects(draft)?;
    }
    if form.traits.is_export {
        enable_sources(&mut draft.instruction);
    }
    form.rules
        .get_or_init(|| super::rules::for_form(form, draft.instruction.chip))
        .iter()
        .try_for_each(|rule| rule(draft))
}

#[inline(always)]
fn packed(instruction: &mut Instruction) -> Encoded {
    let mut bytes = Bytes::default();
    instruction.pack(&mut bytes);
    Encoded { bytes, length: instruction.dwords().min(MOST_DWORDS) as u8 * 4, record: instruction.form.record }
}

impl Instruction<'_> {
    /// Its machine code, with the assembler's own values in the bits that it does not use.
    pub fn encode(&self) -> Encoded {
        packed(&mut { *self })
    }
}
