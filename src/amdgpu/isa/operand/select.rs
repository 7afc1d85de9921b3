//! `op_sel`, `op_sel_hi`, `neg_lo` and `neg_hi`: lists with one element for each source. They have no
//! bits of their own; each element is a bit of that source's `_modifiers` operand.

use super::{Category, Description, Kind, OperandKind, Source};
use crate::amdgpu::chip::Chip;
use crate::amdgpu::isa::draft::{Draft, Parsed};
use crate::amdgpu::isa::family::{Family, Field};
use crate::amdgpu::isa::instruction::Instruction;
use crate::amdgpu::isa::slot::Slot;
use crate::amdgpu::syntax::register::{HIGH_HALF, VECTOR};
use crate::amdgpu::syntax::text::Text;
use crate::catalog::Flag;
use crate::diagnostic::{Code, Refusal};

pub(crate) const OP_SEL: u32 = 4;
/// In VOP3, which has no op_sel_hi, that bit of src0's modifiers is the destination's op_sel.
pub(crate) const DESTINATION_HIGH: u32 = 8;

const SOURCES: [(Slot, Slot); 3] =
    [(Slot::Src0, Slot::Src0Modifiers), (Slot::Src1, Slot::Src1Modifiers), (Slot::Src2, Slot::Src2Modifiers)];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Select {
    OpSel,
    OpSelHi,
    NegLo,
    NegHi,
}

/// Where each element of a list is kept: a `_modifiers` operand's position and a bit of it.
type Elements = smallvec::SmallVec<[Option<(usize, u32)>; 4]>;

pub(crate) fn is_select(field: &Field) -> bool {
    match &field.kind {
        Kind::Source(source) => source.half_select().is_some(),
        Kind::Other(kind) => kind.as_select().is_some(),
        Kind::Hidden => false,
    }
}

impl Select {
    pub fn slot(self) -> Slot {
        [Slot::OpSel, Slot::OpSelHi, Slot::NegLo, Slot::NegHi][self as usize]
    }

    pub fn name(self) -> &'static str {
        self.slot().name()
    }

    pub fn bit(self) -> u32 {
        [OP_SEL, 8, 1, 2][self as usize]
    }

    /// What the elements are when the list is left out.
    fn default_element(self, form: &Family) -> bool {
        self == Self::OpSelHi && form.traits.is_packed
    }

    pub fn elements(self, form: &Family) -> Elements {
        let selects = &form.selects;
        let mut elements: Elements = selects.modifiers[..selects.count]
            .iter()
            .map(|position| position.map(|position| (position, self.bit())))
            .collect();
        if self == Self::OpSel && selects.has_destination {
            elements.push(selects.modifiers[0].map(|position| (position, DESTINATION_HIGH)));
        }
        elements
    }

    fn about(self, form: &Family) -> &'static str {
        match self {
            Self::OpSel if form.has(Flag::PermlaneControls) => {
                "first, whether inactive lanes are read; second, whether a lane that may not be read gives 0"
            }
            Self::OpSel if form.flags.any([Flag::Scaled, Flag::EightBitFloats]) => {
                "which part of each register is used"
            }
            Self::OpSel if form.selects.has_destination => {
                "for each source and then the destination, 1 picks the high 16 bits"
            }
            Self::OpSel if form.traits.is_packed => {
                "for each source, 1 feeds its high half to the low half of the result"
            }
            Self::OpSel => "for each source, 1 picks the high half",
            Self::OpSelHi if form.has(Flag::MixedPrecision) => {
                "for each source, 1 reads it as a 16-bit float and 0 as a 32-bit one"
            }
            Self::OpSelHi if form.has(Flag::Scaled) => "with op_sel, which byte of each scale is used",
            Self::OpSelHi => {
                "for each source, 1 feeds its high half to the high half of the result, and 0 its low half"
            }
            Self::NegLo if form.has(Flag::ChosenSigns) => "for each of the first two sources, 1 makes it signed",
            Self::NegLo if form.traits.is_wmma => "1 negates the values in the low halves of A or B, or all of C",
            Self::NegHi if form.traits.is_wmma => {
                "1 negates the values in the high halves of A or B, or makes C absolute"
            }
            Self::NegLo => "for each source, 1 negates what it feeds to the low half of the result",
            Self::NegHi => "for each source, 1 negates what it feeds to the high half of the result",
        }
    }
}

/// How long a form's lists are, and where their elements go.
#[derive(Debug, Default)]
pub(crate) struct SelectLayout {
    modifiers: [Option<usize>; 3],
    count: usize,
    has_destination: bool,
}

impl SelectLayout {
    pub fn new(form: &Family) -> Self {
        let modifiers = SOURCES.map(|(_, modifiers)| form.field(modifiers).map(Field::position));
        if form.has(Flag::PermlaneControls) {
            return Self { modifiers, count: 2, has_destination: false };
        }
        let count = if form.traits.is_wmma {
            3
        } else {
            SOURCES.iter().rposition(|(source, _)| form.field(*source).is_some()).map_or(0, |last| last + 1)
        };
        Self {
            modifiers,
            count,
            has_destination: form.has(Flag::Vop3OpSel) && form.fields.iter().any(|field| field.is_result),
        }
    }
}

impl OperandKind for Select {
    fn as_select(&self) -> Option<Select> {
        Some(*self)
    }

    fn parse(&self, draft: &mut Draft, _: &Field) -> Parsed {
        let Some(list) = draft.take_named(self.name()) else { return Ok(false) };
        draft.selects[*self as usize] = Some(list.list(self.name(), 1..=4, 1)? as u8);
        Ok(true)
    }

    fn print(&self, instruction: &Instruction, _: &Field, out: &mut Text) {
        let modifiers = instruction
            .form
            .selects
            .modifiers
            .iter()
            .flatten()
            .fold(0, |bits, &position| bits | instruction.values[position]);
        let own_bits = if *self == Self::OpSel && instruction.form.selects.has_destination {
            OP_SEL | DESTINATION_HIGH
        } else {
            self.bit()
        };
        if modifiers & own_bits == 0 && !self.default_element(instruction.form) {
            return;
        }
        let elements = self.elements(instruction.form);
        let values = || {
            elements
                .iter()
                .map(|element| element.is_some_and(|(position, bit)| instruction.values[position] & bit != 0))
        };
        if values().any(|value| value != self.default_element(instruction.form)) {
            out.push_str(self.name());
            out.push(':');
            out.push_list(values().map(u32::from));
        }
    }

    fn meaning(&self, instruction: &Instruction, _: &Field) -> String {
        self.about(instruction.form).to_owned()
    }

    fn describe(&self, form: &Family, _: &Field, _: &Chip) -> Description {
        let syntax = format!("{}:[{}]", self.name(), vec!["b"; self.elements(form).len()].join(","));
        let default = u8::from(self.default_element(form));
        Description::new(Category::Modifier, syntax, format!("Bits, {default} by default: {}.", self.about(form)))
    }
}

fn half_conflict(draft: &Draft, op_sel: &Field, register: &Field) -> Refusal {
    let message = format!("op_sel picks the other half than `{}` does", draft.text(register));
    draft.refuse(Code::OperandSelect, op_sel, message).with_help("leave op_sel out: .l and .h already say it")
}

/// Moves the lists that were read, and the halves of 16-bit registers, into the `_modifiers` operands.
pub(crate) fn spread_selects(draft: &mut Draft) -> Parsed<()> {
    let form = draft.instruction.form;
    let mut op_sel = None;
    for field in &form.fields {
        let Kind::Other(kind) = field.kind else { continue };
        let Some(select) = kind.as_select() else { continue };
        let written = draft.selects[select as usize];
        op_sel = op_sel.or(written.filter(|&bits| select == Select::OpSel && bits != 0).map(|_| field));
        // A scaled MFMA prints op_sel_hi as packed instructions do, but leaves it 0 when it is not given.
        let bits = written.unwrap_or(if select.default_element(form) && form.dwords < 4 { u8::MAX } else { 0 });
        if bits == 0 {
            continue;
        }
        for (index, element) in select.elements(form).into_iter().enumerate() {
            if let Some((position, bit)) = element.filter(|_| bits >> index & 1 != 0) {
                draft.instruction.values[position] |= bit;
            }
        }
    }
    // A 16-bit accumulator is the destination, so an op_sel that is given must pick the same half for both.
    if let Some(op_sel) = op_sel
        && let Some(field) = form
            .field(Slot::Src2)
            .filter(|field| !field.is_written)
            .and(form.field(Slot::Vdst))
            .filter(|field| is_select(field))
        && (draft.instruction.value(field) & HIGH_HALF != 0)
            != (draft.instruction.get(Slot::Src2Modifiers) & OP_SEL != 0)
    {
        return Err(half_conflict(draft, op_sel, field));
    }
    for field in &form.fields {
        let code = draft.instruction.value(field);
        let Some((modifiers, bit)) = field.source().and_then(Source::half_select).filter(|_| code & VECTOR != 0) else {
            continue;
        };
        let (is_high, modifiers) = (code & HIGH_HALF != 0, usize::from(modifiers));
        if let Some(op_sel) = op_sel.filter(|_| is_high != (draft.instruction.values[modifiers] & bit != 0)) {
            return Err(half_conflict(draft, op_sel, field));
        }
        draft.instruction.values[modifiers] |= if is_high { bit } else { 0 };
    }
    Ok(())
}
