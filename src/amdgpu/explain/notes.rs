//! What the text of a decoded instruction does not say: why bytes are no instruction, and which bits it loses.

use super::bits::BitField;
use crate::amdgpu::disasm::Decoded;
use crate::amdgpu::disasm::decode::{Fault, Reading};
use crate::amdgpu::isa::instruction::Instruction;
use crate::amdgpu::syntax::constant;
use crate::amdgpu::syntax::hex::as_bytes;
use crate::amdgpu::syntax::register::{Register, VECTOR};
use crate::amdgpu::syntax::text::ranges_text;
use crate::wording::{counted, listed};

pub(crate) const GUESSED_ADDRESS: &str = "The bits do not say how wide the address is.";

fn bit_of(bytes: &[u8], bit: u8) -> Option<bool> {
    bytes.get(usize::from(bit / 8)).map(|byte| byte >> (bit % 8) & 1 != 0)
}

impl Decoded<'_> {
    /// Remarks in plain words: why the bytes are no instruction, or how the text falls short of them.
    pub fn notes(&self) -> Vec<String> {
        let gpu = self.target.gpu();
        vec![match self.reading {
            Reading::Valid(ref instruction) => {
                let guess = self.guesses_address_width().then(|| GUESSED_ADDRESS.to_owned());
                return self.losses(instruction).into_iter().chain(guess).collect();
            }
            Reading::Invalid(Fault::Unknown) if self.bytes().len() < 4 => {
                format!("The input ends with {}, less than a dword.", counted(self.bytes().len() as u32, "byte"))
            }
            Reading::Invalid(Fault::Unknown) => self.target.describe_unknown(self.bits()),
            Reading::Invalid(Fault::Truncated(form, dwords)) => {
                format!("The input ends inside an instruction: {} here takes {} bytes.", form.mnemonic, dwords * 4)
            }
            Reading::Invalid(Fault::BrowseOnly(form)) => {
                format!("This is {}, which has a kind of operand that this isadex cannot decode.", form.mnemonic)
            }
            Reading::Invalid(Fault::BadOperand(form, field, value)) => {
                let register =
                    field.source().and_then(|source| Register::from_code(value, &source.registers, &self.target.chip));
                let is_literal =
                    field.source().is_some() && Instruction::new(form, &self.target.chip).is_literal(value);
                let held = match register {
                    _ if is_literal => "a literal that it cannot have".to_owned(),
                    Some(register) if field.source().is_some_and(|source| source.is_misaligned(value)) => {
                        format!("{register}, and on {gpu} a tuple starts at an even register")
                    }
                    Some(register) => format!("{register}, which is outside its class"),
                    None if field.source().is_some()
                        && value & VECTOR == 0
                        && constant::is_inline(value, &self.target.chip) =>
                    {
                        "a constant, which is outside its class".to_owned()
                    }
                    None => format!("{value:#x}, which it cannot be on {gpu}"),
                };
                format!("This would be {}, but its {} is {held}.", form.mnemonic, field.name)
            }
        }]
    }

    fn losses(&self, instruction: &Instruction) -> Vec<String> {
        let (text, own) = (instruction.text(), &self.with_usual_filler()[..]);
        let encoded = match self.target.encode(&text) {
            Ok(encoded) if encoded.bytes() == own => return Vec::new(),
            Ok(encoded) => encoded,
            Err(refusal) => {
                let ignored = self.fields().into_iter().filter(|field| field.is_ignored && field.value != 0);
                let ignored = ignored.map(|field| {
                    format!("The text does not show {} ({}).", ranges_text(&set_bits(&field, own)), field.name)
                });
                return [format!("The assembler refuses this text: {}.", refusal.message())]
                    .into_iter()
                    .chain(ignored)
                    .collect();
            }
        };
        let differs = |&bit: &u8| bit_of(own, bit) != Some(bit_of(encoded.bytes(), bit).unwrap_or(false));
        let changed = self.fields().into_iter().filter_map(|field| {
            let bits: Vec<u8> = field.each_bit().filter(differs).collect();
            (!bits.is_empty()).then(|| format!("{} ({})", ranges_text(&bits), field.name))
        });
        let changed = listed(changed, "and");
        let again = self.target.decode(encoded.bytes());
        let hex = as_bytes(encoded.bytes());
        let cause = match (instruction.literal_dwords, again.instruction().map_or(0, |again| again.literal_dwords)) {
            (1.., 0) => "The literal has an inline form",
            (0, 1..) => "The text shows an inline constant as a number that needs a literal",
            _ if changed.is_empty() => "The text has a shorter or longer encoding",
            _ => "The text does not keep every bit",
        };
        let bits = if changed.is_empty() { String::new() } else { format!(", which differs in {changed}") };
        vec![format!("{cause}: it encodes to {hex}{bits}.")]
    }
}

fn set_bits(field: &BitField, bytes: &[u8]) -> Vec<u8> {
    field.each_bit().filter(|&bit| bit_of(bytes, bit) == Some(true)).collect()
}
