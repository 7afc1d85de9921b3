//! An instruction names 256 VGPRs. Where a wave can have 1024, the MODE register supplies two more bits for the
//! destination and for each source, so which registers are meant depends on the instructions before.

use super::form::{Field, Form};
use super::instruction::Instruction;
use super::slot::Slot;
use crate::amdgpu::syntax::register::{File, Register};
use crate::catalog::Flag;

const MODE_REGISTER: u32 = 1;
const MODE_SHIFT: u32 = 12;

/// Two bits each for src0, src1, src2 and the destination, as `s_set_vgpr_msb` takes them.
pub(crate) type Msbs = u8;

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
    /// What is added to the number of an operand's VGPR.
    pub(crate) fn vgpr_base(&self, field: &Field) -> u16 {
        let pair = (self.vgpr_msbs != 0).then(|| pair_of_bits(self.form, field)).flatten();
        pair.map_or(0, |pair| u16::from(self.vgpr_msbs >> (2 * pair) & 3) << 8)
    }

    /// The VGPRs that an operand names and what is added to their numbers, where that is not 0.
    #[inline]
    pub(crate) fn high_vgprs(&self, field: &Field) -> Option<(u16, Register)> {
        let base = Some(self.vgpr_base(field)).filter(|&base| base > 0)?;
        Some((base, self.register(field).filter(|register| register.file == File::Vgpr)?))
    }

    pub(crate) fn msbs_after(&self) -> Msbs {
        let (form, selected) = (self.form, self.get(Slot::Simm16));
        if form.has(Flag::SetsVgprBanks) {
            return selected as Msbs;
        }
        if !form.has(Flag::SetsHardwareRegister) || selected & 63 != MODE_REGISTER {
            return self.vgpr_msbs;
        }
        let (offset, size) = (selected >> 6 & 31, (selected >> 11) + 1);
        // gfx1250 takes these bits from their own place in the value, whichever bits are asked for.
        let (offset, written) =
            if self.chip.setreg_writes_msbs { (0, u32::MAX) } else { (offset, u32::MAX >> (32 - size) << offset) };
        // A value from a register is not known, and reads as 0 here. MODE has the destination's bits first.
        let in_mode = |bits: u32| ((bits >> MODE_SHIFT) as Msbs).rotate_right(2);
        self.vgpr_msbs & !in_mode(written) | in_mode(self.get(Slot::Imm) << offset & written)
    }
}
