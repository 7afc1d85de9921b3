//! A valid line of assembly for any record. Operands get plain values, and the assembler itself is
//! asked whether the result is that record; where it is not, other registers and modifiers are tried.

use crate::amdgpu::asm::encode::Encoded;
use crate::amdgpu::isa::Target;
use crate::amdgpu::isa::form::{Field, Form};
use crate::amdgpu::isa::instruction::Instruction;
use crate::amdgpu::isa::operand::{Kind, Select, Source, enable_sources};
use crate::amdgpu::isa::slot::Slot;
use crate::amdgpu::isa::widths::{dwords_of, matrix_dwords, typed_matrices};
use crate::amdgpu::syntax::register::{File, Half, Register, VECTOR};
use crate::catalog::{Flag, RecordId};

#[derive(Debug, Clone)]
pub struct Example {
    pub text: String,
    pub encoded: Encoded,
    /// The wave size that it needs, which is the target's unless the record has only the other.
    pub wave: u8,
}

/// Hands out registers so that no two operands share one.
struct Allocator {
    next_vector: u8,
    next_scalar: u8,
    /// Registers left free after each vector operand, which moves those of a VOPD pair to other banks.
    gaps: u32,
}

impl Allocator {
    fn pick(&mut self, source: &Source, field: &Field, instruction: &Instruction) -> u32 {
        let (set, chip) = (&source.registers, instruction.chip);
        let register = if set.vgprs > 0 || set.agprs {
            let index = self.next_vector.next_multiple_of(if set.dwords > 1 || instruction.form.has(Flag::Gws) {
                2
            } else {
                1
            });
            self.next_vector = index.saturating_add(set.dwords + (self.gaps & 1) as u8).min(220);
            self.gaps >>= 1;
            let half = if set.halves { Half::Low } else { Half::Whole };
            Register { half, ..Register::new(if set.vgprs > 0 { File::Vgpr } else { File::Agpr }, index, set.dwords) }
        } else if field.slot == Slot::Sdst && instruction.form.has(Flag::CounterWait) {
            return Register::by_name("null", chip).map_or(0, |null| null.code(chip));
        } else if set.sgprs
            && !(source.constants.is_some()
                && instruction.form.has(Flag::Valu)
                && self.next_scalar > 0
                && !field.is_result)
        {
            let index = self.next_scalar.next_multiple_of(set.dwords.next_power_of_two().min(4));
            self.next_scalar = index + set.dwords;
            Register::new(File::Sgpr, index, set.dwords)
        } else {
            // One scalar is all that the constant bus may allow, so a further one is the constant 1.
            return set
                .named_registers(chip)
                .next()
                .filter(|_| source.constants.is_none())
                .map_or(129, |register| register.code(chip));
        };
        register.code(chip)
    }
}

/// Values of image modifiers to try, the plainest first: `dmask`, `dim`, `a16`, `tfe`, `d16`.
fn image_modifiers() -> impl Iterator<Item = [(Slot, u32); 5]> {
    let flags = (0..8).map(|flags| (flags & 1, flags >> 1 & 1, flags >> 2));
    flags.flat_map(|(a16, tfe, d16)| {
        let shapes = [1, 0, 2, 3, 5, 4, 6, 7].into_iter().flat_map(|dim| [1, 3, 7, 15].map(|dmask| (dmask, dim)));
        shapes.map(move |(dmask, dim)| {
            [(Slot::Dmask, dmask), (Slot::Dim, dim), (Slot::A16, a16), (Slot::Tfe, tfe), (Slot::D16, d16)]
        })
    })
}

impl Target {
    fn plain_instruction<'t>(&'t self, form: &'t Form, gaps: u32) -> Instruction<'t> {
        let mut instruction = Instruction::new(form, &self.chip);
        let mut allocator = Allocator { next_vector: 0, next_scalar: 0, gaps };
        for field in form.written.iter().map(|&position| &form.fields[usize::from(position)]) {
            let value = match &field.kind {
                Kind::Source(source) => allocator.pick(source, field, &instruction),
                Kind::Other(_) if form.traits.is_export && field.name.starts_with("src") => {
                    VECTOR | field.position() as u32
                }
                Kind::Other(kind) => kind.sample(form, &self.chip),
                Kind::Hidden => 0,
            };
            instruction.set(field, value);
        }
        for (position, bit) in
            Select::OpSelHi.elements(form).into_iter().flatten().filter(|_| form.traits.is_packed && form.dwords < 4)
        {
            instruction.values[position] |= bit;
        }
        if form.traits.is_export {
            enable_sources(&mut instruction);
        }
        if form.traits.picks_widths && form.image.is_none() {
            for (matrix, modifier) in typed_matrices(form) {
                let matrix_type = (0..5).find(|&code| {
                    form.field(matrix).is_some_and(|field| dwords_of(field) == matrix_dwords(code, &self.chip))
                });
                form.field(modifier).inspect(|field| instruction.set(field, matrix_type.unwrap_or(0)));
            }
        }
        // 10.0 in the literal's own type.
        let is_half = form.fields.iter().any(|field| self.isa().classes[field.class].name == "KImmFP16");
        instruction.literal = if form.mandatory_literal == 2 {
            0x4024 << 48
        } else if is_half {
            0x4900
        } else {
            0x4120_0000
        };
        instruction
    }

    /// A line that assembles to this record, or to the same bits where another record spells them too.
    /// `None` where no line does: LLVM has records for sizes that no modifiers can ask for.
    pub fn example(&self, record: RecordId) -> Option<Example> {
        let target = self.in_mode_for(record)?;
        let form = target.form(record);
        let accepted = |instruction: Instruction| {
            let text = instruction.text();
            let encoded = target.try_encode(&text)?;
            let (own, found) = (&self.isa().records[record], &self.isa().records[encoded.record()]);
            (encoded.record() == record || own.image.is_none() && own.bits == found.bits).then_some(Example {
                text,
                encoded,
                wave: target.wave(),
            })
        };
        let plain = target.plain_instruction(form, 0);
        if form.image.is_some() {
            let with = |modifiers: [(Slot, u32); 5]| {
                let mut instruction = plain;
                for (name, value) in modifiers {
                    form.field(name).inspect(|field| instruction.set(field, value));
                }
                instruction
            };
            return image_modifiers().map(with).filter(crate::amdgpu::asm::rules::image_sizes_fit).find_map(accepted);
        }
        let tries = if form.traits.is_pair { 256 } else { 1 };
        (0..tries).map(|gaps| target.plain_instruction(form, gaps)).find_map(accepted).or_else(|| {
            // A pair only takes its longer encoding for what the shorter cannot hold: here, destinations of one parity.
            let mut instruction = plain;
            form.field(Slot::VdstY).inspect(|field| instruction.set(field, VECTOR | 32));
            accepted(instruction)
        })
    }
}
