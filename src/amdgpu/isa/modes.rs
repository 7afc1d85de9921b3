//! The parts of the MODE register that change which VGPRs an instruction names, so that this depends on the
//! instructions before it: two more bits for each operand where a wave can have 1024, and indexing by M0.

use super::family::Family;
use super::form::{Field, Form};
use super::instruction::Instruction;
use super::slot::Slot;
use crate::amdgpu::syntax::register::{File, Register};
use crate::catalog::Flag;

const MODE_REGISTER: u32 = 1;
const MSBS_SHIFT: u32 = 12;
const INDEXING_BIT: u32 = 1 << 27;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Modes {
    /// Two bits each for src0, src1, src2 and the destination, as `s_set_vgpr_msb` takes them.
    msbs: u8,
    /// Those that come from a register, or differ from path to path. They are 0 in `msbs`.
    unknown: u8,
    may_index: bool,
}

impl Modes {
    /// What is known where either may hold.
    pub fn or(self, other: Self) -> Self {
        let unknown = self.unknown | other.unknown | self.msbs ^ other.msbs;
        Self { msbs: self.msbs & !unknown, unknown, may_index: self.may_index || other.may_index }
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct ModeChange {
    written: u8,
    /// `None` where a register holds them.
    msbs: Option<u8>,
    may_index: Option<bool>,
}

impl ModeChange {
    pub fn applied_to(self, before: Modes) -> Modes {
        Modes {
            msbs: before.msbs & !self.written | self.msbs.unwrap_or(0) & self.written,
            unknown: if self.msbs.is_some() { before.unknown & !self.written } else { before.unknown | self.written },
            may_index: self.may_index.unwrap_or(before.may_index),
        }
    }
}

impl Family {
    pub fn may_change_modes(&self) -> bool {
        self.flags.any([Flag::SetsVgprBanks, Flag::SetsHardwareRegister, Flag::StartsIndexing])
    }
}

/// Which pair of bits applies to an operand, as in the CDNA5 manual's "Waves with up to 1024 VGPRs".
fn pair_of_bits(form: &Form, field: &Field) -> Option<u8> {
    let is_literal = |position: u8| form.fields[usize::from(position)].is_mandatory_literal;
    let follows_literal =
        || form.written.windows(2).any(|pair| is_literal(pair[0]) && usize::from(pair[1]) == field.position());
    let loads_scales = form.field(Slot::MatrixAScale).is_some() && form.field(Slot::Vdst).is_none();
    Some(match field.slot {
        _ if loads_scales => return None,
        Slot::Src0 | Slot::Src0X | Slot::Src0Y | Slot::Addr | Slot::Vaddr | Slot::Vaddr0 => 0,
        Slot::Src1 | Slot::Vsrc1X | Slot::Vsrc1Y => 1 + u8::from(follows_literal()),
        Slot::Data0 | Slot::Vaddr1 => 1,
        Slot::Vdata if form.traits.is_flat => 1,
        Slot::Src2 | Slot::Src2X | Slot::Src2Y | Slot::Vsrc2X | Slot::Vsrc2Y | Slot::Data1 | Slot::Vaddr2 => 2,
        Slot::Vdst | Slot::VdstX | Slot::VdstY | Slot::Vdata => 3,
        _ => return None,
    })
}

impl Instruction<'_> {
    /// What is added to the number of an operand's VGPR, if that is known.
    pub(crate) fn vgpr_base(&self, field: &Field) -> Option<u16> {
        let Modes { msbs, unknown, .. } = self.modes;
        let Some(pair) = (msbs | unknown != 0).then(|| pair_of_bits(self.form, field)).flatten() else {
            return Some(0);
        };
        (unknown >> (2 * pair) & 3 == 0).then_some(u16::from(msbs >> (2 * pair) & 3) << 8)
    }

    /// The VGPRs that an operand names and what is added to their numbers, where that may not be 0.
    #[inline]
    pub(crate) fn high_vgprs(&self, field: &Field) -> Option<(Option<u16>, Register)> {
        let base = Some(self.vgpr_base(field)).filter(|&base| base != Some(0))?;
        Some((base, self.register(field).filter(|register| register.file == File::Vgpr)?))
    }

    /// Whether the registers that it uses may be others than its operands name.
    pub(crate) fn is_indexed(&self) -> bool {
        let may_index = self.modes.may_index && self.form.has(Flag::Valu);
        let is_open = |field: &Field| {
            (may_index || self.vgpr_base(field).is_none()) && self.register(field).is_some_and(|it| it.file.is_vector())
        };
        self.form.has(Flag::Indexed) || self.modes != Modes::default() && self.form.fields.iter().any(is_open)
    }

    /// The hardware register that an `s_getreg` or `s_setreg` names, the lowest of its bits, and a mask of them.
    pub(crate) fn hardware_register(&self) -> (u32, u32, u32) {
        let selected = self.get(Slot::Simm16);
        let (offset, size) = (selected >> 6 & 31, (selected >> 11 & 31) + 1);
        (selected & 63, offset, u32::MAX >> (32 - size) << offset)
    }

    pub(crate) fn mode_change(&self) -> ModeChange {
        let (form, chip, (register, offset, written)) = (self.form, self.chip, self.hardware_register());
        if form.has(Flag::SetsVgprBanks) {
            return ModeChange { written: u8::MAX, msbs: Some(self.get(Slot::Simm16) as u8), may_index: None };
        }
        if !form.has(Flag::SetsHardwareRegister) || register != MODE_REGISTER {
            let is_switch = form.flags.any([Flag::StartsIndexing, Flag::EndsIndexing]);
            return ModeChange { may_index: is_switch.then_some(form.has(Flag::StartsIndexing)), ..<_>::default() };
        }
        let constant = form.field(Slot::Imm).map(|field| self.value(field));
        // gfx1250 takes a constant's bits from their own place in it, whichever bits are asked for.
        let (offset, written) =
            if chip.setreg_writes_msbs && constant.is_some() { (0, u32::MAX) } else { (offset, written) };
        let value = constant.map(|constant| constant << offset);
        // MODE has the destination's bits first.
        let msbs = |bits: u32| ((bits >> MSBS_SHIFT) as u8).rotate_right(2);
        ModeChange {
            written: if chip.has_1024_vgprs { msbs(written) } else { 0 },
            msbs: value.map(msbs),
            may_index: (chip.has_index_mode && written & INDEXING_BIT != 0)
                .then(|| value.is_none_or(|value| value & INDEXING_BIT != 0)),
        }
    }
}
