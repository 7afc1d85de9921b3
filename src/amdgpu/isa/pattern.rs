//! A mnemonic's matcher rows on one target, each as the steps that read a line.

use std::sync::{Arc, OnceLock, PoisonError};

use super::Target;
use super::draft::{Draft, Parsed};
use super::family::Family;
use super::form::Form;
use super::instruction::MOST_OPERANDS;
use super::operand::{Accepts, Category, InputModifiers, Kind};
use super::outline::Outline;
use super::slot::Slot;
use crate::amdgpu::chip::Chip;
use crate::amdgpu::syntax::line::ArgKind;
use crate::amdgpu::syntax::register::Register;
use crate::catalog::{AliasKind, Amdgpu, Flag, MatchTable, MatcherRow, MnemonicId, Record, Signature, Suffix};

/// What a mnemonic comes to, as it is written.
pub(crate) type Spelling<'t> = (&'t Patterns, Suffix);

pub(crate) struct Patterns {
    /// The mnemonic after any aliases.
    pub mnemonic: MnemonicId,
    /// In order of preference.
    pub list: Vec<Pattern>,
    /// See `Line`.
    pub float_modifiers: u64,

    /// Its second operand may be a list of scattered registers.
    pub has_address_list: bool,
    pub is_pair: bool,
    /// Some of its operands are halves of registers: `v1.l`.
    pub has_halves: bool,
    /// Words that choose between its rows, and whose absence may be spelt out: `nolds`.
    pub flags: Vec<&'static str>,
    /// The rows for the other spelling of 16-bit operands, where that has its own.
    pub other_spelling: Option<Box<Patterns>>,
}

pub(crate) struct Pattern {
    pub form: Arc<Form>,
    pub table: MatchTable,
    /// The second half of a VOPD pair.
    pub second: Option<MnemonicId>,
    pub steps: Arc<[Step]>,
    /// Its place among the mnemonic's rows, which for a pair is not its place in the list.
    pub row: usize,
    /// A bit for each `Suffix` that may be written.
    suffixes: u8,
    pub outline: Outline,
    pub wording: OnceLock<Box<Wording>>,
}

/// What refusals say of a pattern. It is kept, since a kernel that is tried on another GPU has many such lines.
pub(crate) struct Wording {
    pub syntax: String,
    pub steps: Vec<Wanted>,
}

#[derive(PartialEq)]
pub(crate) struct Wanted {
    pub name: String,
    /// For an operand: what it is, and what it takes.
    pub about: Option<(Category, String)>,
    /// For a modifier: the names that it may start with.
    pub modifier_names: Vec<String>,
}

// A tag of its own is quicker to test than a niche.
#[repr(u8)]
pub(crate) enum Step {
    Token(String),
    /// A register that the form uses without a field, such as `vcc`.
    Register(Register),
    Source {
        position: u8,
        accepts: Accepts,
    },
    Other {
        position: u8,
        is_optional: bool,
        /// Its value where it is left out.
        default: u32,
    },
}

fn usable_rows<'t>(
    target: &'t Target,
    met: &[bool],
    mnemonic: MnemonicId,
) -> impl Iterator<Item = (&'t MatcherRow, Record)> {
    let isa = target.isa();
    let rows = isa.rows_of(mnemonic).filter(|row| met[row.requirement.index()]);
    rows.map(|row| (row, isa.records.copy_of(row.record))).filter(|(_, record)| target.has_encoding(record))
}

/// Follows renames, of which the assembler applies at most two.
fn resolve(target: &Target, met: &[bool], mut mnemonic: MnemonicId) -> MnemonicId {
    let isa = target.isa();
    let has_rows = |mnemonic| usable_rows(target, met, mnemonic).next().is_some();
    for is_last in [false, true] {
        let renames = isa.aliases_from(mnemonic);
        let mut renames = renames.filter(|alias| alias.kind != AliasKind::Rows && met[alias.requirement.index()]);
        let direct = renames.clone().find(|alias| has_rows(alias.to));
        mnemonic = direct
            .or_else(|| renames.next().filter(|_| !is_last && !has_rows(mnemonic)))
            .map_or(mnemonic, |alias| alias.to);
    }
    mnemonic
}

impl Patterns {
    pub fn new(target: &Target, written: MnemonicId) -> Self {
        let rows = |met| Vec::from_iter(usable_rows(target, met, resolve(target, met, written)).map(|it| it.0.record));
        let other = target.met_in_other_spelling.as_ref().filter(|other| rows(other) != rows(&target.met));
        match (Self::with(target, &target.met, written), other.map(|met| Self::with(target, met, written))) {
            (own, Some(other)) if own.list.is_empty() => other,
            (own, other) => Self { other_spelling: other.filter(|other| !other.list.is_empty()).map(Box::new), ..own },
        }
    }

    fn with(target: &Target, met: &[bool], written: MnemonicId) -> Self {
        let mnemonic = resolve(target, met, written);
        let rows = usable_rows(target, met, mnemonic);
        let mut list: Vec<_> =
            rows.enumerate().map(|(place, (row, record))| Pattern::new(target, row, &record, place)).collect();
        let is_pair = list.iter().any(|pattern| pattern.second.is_some());
        if is_pair {
            // The longer encoding of a pair is only for what the shorter cannot hold.
            list.sort_by_key(|pattern| pattern.form.dwords == 3);
        }
        let steps = list.iter().flat_map(|pattern| pattern.steps.iter().take(64).enumerate());
        let is_token = |word: &&str| steps.clone().any(|(_, step)| matches!(step, Step::Token(text) if text == word));
        let wrapped = steps.clone().filter(
            |(_, step)| matches!(step, Step::Source { accepts, .. } if accepts.modifiers == InputModifiers::Float && (is_pair || accepts.constants.is_some())),
        );
        Self {
            mnemonic,
            float_modifiers: wrapped.fold(0, |positions, (position, _)| positions | 1 << position),

            has_address_list: target.chip.generation >= 10 && list.iter().any(|pattern| pattern.form.image.is_some()),
            is_pair,
            has_halves: list
                .iter()
                .flat_map(|pattern| pattern.steps.iter())
                .any(|step| matches!(step, Step::Source { accepts, .. } if accepts.registers.halves)),
            flags: ["lds", "done", "row_en"].into_iter().filter(is_token).collect(),
            other_spelling: None,
            list,
        }
    }
}

fn suffixes(table: MatchTable, form: &Form) -> u8 {
    let forced = match table {
        // LLVM lists these in every table.
        _ if form.traits.is_export => Suffix::E32,
        MatchTable::Default if form.has(Flag::Vop3) && !form.has(Flag::Vop2) => Suffix::None,
        MatchTable::Default => Suffix::E32,
        MatchTable::Vop3 => Suffix::E64,
        MatchTable::Sdwa | MatchTable::Sdwa9 => Suffix::Sdwa,
        MatchTable::Dpp => Suffix::Dpp,
        MatchTable::Vop3Dpp => Suffix::E64Dpp,
    };
    1 << Suffix::None as u8 | 1 << forced as u8
}

/// A row's classes, tokens aside, stand for the record's operands in the order that its syntax has them.
fn steps(isa: &Amdgpu, signature: &Signature, form: &Family, chip: &Chip) -> Arc<[Step]> {
    let position_of = |slot| form.field(slot).map(|field| field.position() as u8);
    let other = |position: u8, is_optional| {
        let default = if let Kind::Other(kind) = form.fields[usize::from(position)].kind { kind.default() } else { 0 };
        Step::Other { position, is_optional, default }
    };
    let mut positions = form.written.clone();
    // The row has a buffer's format where it may be written, which is before where it is printed.
    let format = positions.iter().position(|&position| Some(position) == position_of(Slot::Format));
    if let Some(index) = format.filter(|&index| index > 0) {
        positions.swap(index - 1, index);
    }
    let (mut positions, mut steps) = (positions.into_iter(), Vec::with_capacity(signature.0.len() + 1));
    for class in signature.0.iter().map(|&class| &isa.classes[class]) {
        if class.is_token || class.name == "M0_CLASS" {
            let register = Register::by_name(class.name.trim_end_matches("_CLASS"), chip);
            steps.push(register.map_or_else(|| Step::Token(class.name.clone()), Step::Register));
        } else if let Some(position) = positions.next() {
            steps.push(match form.fields[usize::from(position)].source() {
                Some(source) => Step::Source { position, accepts: Accepts::new(isa, class, source, chip) },
                None => other(position, class.is_optional || Some(position) == position_of(Slot::Format)),
            });
            if let Some(format) = position_of(Slot::Format).filter(|_| Some(position) == position_of(Slot::Soffset)) {
                steps.push(other(format, true));
            }
        }
    }
    steps.into()
}

impl Pattern {
    fn new(target: &Target, row: &MatcherRow, record: &Record, place: usize) -> Self {
        let (isa, form) = (target.isa(), target.form_of(row.record, || *record));
        let mut known = form.steps.lock().unwrap_or_else(PoisonError::into_inner);
        let steps = known
            .entry(row.signature)
            .or_insert_with(|| steps(isa, &isa.signatures[row.signature], form, &target.chip))
            .clone();
        let second = record.second.map(|(second, _)| second);
        let (suffixes, outline) = (suffixes(row.table, form), Outline::of_steps(&steps));
        Self {
            form: form.clone(),
            table: row.table,
            second,
            steps,
            row: place,
            suffixes,
            outline,
            wording: OnceLock::new(),
        }
    }

    #[inline]
    pub fn allows(&self, suffix: Suffix) -> bool {
        self.suffixes >> suffix as u8 & 1 != 0
    }

    /// Reads the line into the draft. On a mismatch, `draft.next` is the argument and the result is
    /// the step at fault, or the number of steps when arguments are left over.
    #[inline(always)]
    pub fn read<'a>(&self, draft: &mut Draft<'a>) -> Parsed<Option<usize>> {
        let (fields, args) = (&draft.instruction.form.fields, draft.line.args);
        let take_plain = |draft: &mut Draft, step: &Step, at: usize| {
            let Step::Source { position, ref accepts } = *step else { return false };
            let Some(code) = args.get(at).and_then(|arg| accepts.plain_code(arg)) else { return false };
            let position = usize::from(position) % MOST_OPERANDS;
            (draft.instruction.values[position], draft.arg_of[position]) = (code, at as u8 + 1);
            true
        };
        // Most lines start with several such operands, and this loop has no jump on the kind of step.
        let plain = self.steps.iter().zip(0..).take_while(|&(step, at)| take_plain(draft, step, at)).count();
        draft.next = plain;
        for (step, index) in self.steps[plain..].iter().zip(plain..) {
            let (first, arg) = (draft.next, args.get(draft.next));
            let position = match *step {
                Step::Source { .. } if take_plain(draft, step, first) => {
                    draft.next += 1;
                    continue;
                }
                Step::Source { position, ref accepts } => {
                    let position = usize::from(position) % MOST_OPERANDS;
                    if !fields[position]
                        .source()
                        .map_or(Ok(false), |source| source.parse(accepts, draft, &fields[position]))?
                    {
                        return Ok(Some(index));
                    }
                    position
                }
                Step::Other { position, is_optional, default } => {
                    let position = usize::from(position) % MOST_OPERANDS;
                    let was_read = (arg.is_some() || !is_optional)
                        && match fields[position].kind {
                            Kind::Other(kind) => kind.parse(draft, &fields[position])?,
                            _ => return Ok(Some(index)),
                        };
                    if !was_read && !is_optional {
                        return Ok(Some(index));
                    }
                    if !was_read {
                        if draft.arg_of[position] == 0 {
                            draft.instruction.values[position] = default;
                        }
                        continue;
                    }
                    position
                }
                Step::Token(ref text) if draft.take_word(text) => continue,
                Step::Register(wanted)
                    if arg.is_some_and(
                        |arg| matches!(arg.kind, ArgKind::Register(found) if found == wanted && arg.modifiers == 0),
                    ) =>
                {
                    draft.next += 1;
                    continue;
                }
                Step::Token(_) | Step::Register(_) => return Ok(Some(index)),
            };
            draft.arg_of[position] = first as u8 + 1;
        }
        Ok(draft.peek().map(|_| self.steps.len()))
    }
}
