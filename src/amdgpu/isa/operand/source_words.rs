//! Sources in plain words: what one holds, and what one can hold.

use super::source::{InputModifiers, Source, Storage};
use super::{Accepts, Category, Description, SourceType};
use crate::amdgpu::chip::Chip;
use crate::amdgpu::isa::form::{Field, Form};
use crate::amdgpu::isa::instruction::Instruction;
use crate::amdgpu::syntax::constant::{self, FIRST_FLOAT_CODE, LITERAL_CODE, WIDE_LITERAL_CODE};
use crate::amdgpu::syntax::register::{File, Half, LDS_DIRECT_CODE, Register, RegisterSet, scalar_alignment};
use crate::amdgpu::syntax::text::Text;
use crate::wording::listed;

impl Source {
    pub fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        let code = instruction.value(field);
        match (self.constants, instruction.register(field)) {
            (Some(_), _) if instruction.is_literal(code) => "the literal that follows the instruction".to_owned(),
            (Some(constants), None) => constant::inline_meaning(code, constants.value_type),
            (_, register) => match instruction.high_vgprs(field) {
                Some((None, named)) => {
                    named.meaning() + ", plus a multiple of 256 that depends on a register or the path"
                }
                Some((Some(base), named)) => {
                    Text::of(|meant| named.print_from(base, meant)) + ", with the high bits that s_set_vgpr_msb has set"
                }
                None => register.map_or_else(String::new, Register::meaning),
            },
        }
    }

    /// The first and the last register of a file that the operand can start at, and the step between them.
    fn extent(&self, set: &RegisterSet, file: File, chip: &Chip) -> Option<(Register, Register, u8)> {
        let half = if set.halves && file == File::Vgpr { Half::Low } else { Half::Whole };
        let first =
            Some(Register { half, ..Register::new(file, 0, set.dwords) }).filter(|&first| set.contains(first))?;
        let step = match file.is_vector() {
            true if self.is_aligned => 2,
            true => 1,
            false => scalar_alignment(set.dwords),
        };
        let count = if file == File::Vgpr { set.vgprs } else { file.size(chip) };
        let index = count.checked_sub(set.dwords.into())? as u8;
        let half = if half == Half::Low { Half::High } else { half };
        Some((first, Register { index: index - index % step, half, ..first }, step))
    }

    pub fn describe(&self, accepts: &Accepts, form: &Form, field: &Field, chip: &Chip) -> Description {
        let set = &accepts.registers;
        let has_agprs = chip.gfx90a || !matches!(self.storage, Storage::SharedAccumulator(_));
        let files = [(File::Vgpr, "VGPR"), (File::Agpr, "AGPR"), (File::Sgpr, "SGPR"), (File::Ttmp, "trap register")];
        let (mut choices, mut rows) = (Vec::new(), Vec::new());
        let stored = |code: u32| self.stored(code) & (field.placed | 0x7f) & 0x1ff;
        for (file, noun) in files.into_iter().filter(|&(file, _)| file != File::Agpr || has_agprs) {
            let Some((first, last, step)) = self.extent(set, file, chip) else { continue };
            let mut what = match set.dwords {
                1 if first.half == Half::Low => format!("a 16-bit half of a {noun}"),
                1 => format!("{} {noun}", if file == File::Vgpr || file == File::Ttmp { "a" } else { "an" }),
                dwords => format!("{dwords} consecutive {noun}s"),
            };
            if step > 1 {
                what += &format!(" from a multiple of {step}");
            }
            if file == File::Vgpr && set.vgprs < 256 {
                what += &format!(" below v{}", set.vgprs);
            }
            rows.push((
                format!("{}–{}", stored(first.code(chip)), stored(last.code(chip))),
                format!("{first} … {last}"),
                what.clone(),
            ));
            choices.extend((file != File::Ttmp).then_some(what));
        }
        let named: Vec<_> = set
            .named_registers(chip)
            .filter(|register| field.placed & 0x80 != 0 || register.code(chip) < 0x80)
            .filter(|register| register.code(chip) != LDS_DIRECT_CODE || !chip.gfx90a && chip.generation < 11)
            .collect();
        match &named[..] {
            [] => {}
            [only] => choices.push(only.to_string()),
            [first, ..] => choices.push(format!("a special register such as {first}")),
        }
        rows.extend(named.iter().filter_map(|&register| {
            Some((stored(register.code(chip)).to_string(), register.to_string(), register.named()?.about.to_owned()))
        }));

        let mut about = String::new();
        if let Some((taken, own)) = accepts.constants.zip(self.constants) {
            choices.push("an inline constant".to_owned());
            rows.push((format!("{}–{}", stored(128), stored(192)), "0 … 64".to_owned(), "inline integers".to_owned()));
            rows.push((
                format!("{}–{}", stored(193), stored(208)),
                "-1 … -16".to_owned(),
                "inline integers".to_owned(),
            ));
            for code in (FIRST_FLOAT_CODE..).take(constant::inline_float_count(chip)) {
                let text = Text::of(|text| constant::print(code, 0, crate::catalog::ValueType::F32, chip, text));
                rows.push((stored(code).to_string(), text, constant::inline_meaning(code, own.value_type)));
            }
            if taken.literal && (chip.vop3_literal || !form.traits.is_vop3) {
                choices.push("a literal".to_owned());
                rows.push((
                    LITERAL_CODE.to_string(),
                    "any other number".to_owned(),
                    "a 32-bit literal follows the instruction".to_owned(),
                ));
                if chip.literals_64 && constant::width(own.value_type) == 64 && form.dwords == 1 {
                    rows.push((
                        WIDE_LITERAL_CODE.to_string(),
                        "lit64(N)".to_owned(),
                        "a 64-bit literal follows the instruction".to_owned(),
                    ));
                }
            }
            about = format!(" It is read as {}.", SourceType::of(form, field, own.value_type).words);
        }
        let has_abs = self.modifiers.is_some_and(|position| form.fields[usize::from(position)].placed & 2 != 0);
        about += match accepts.modifiers {
            InputModifiers::Float if has_abs => " It may be negated (-x) and made absolute (|x|).",
            InputModifiers::Float => " It may be negated (-x).",
            InputModifiers::Integer if self.storage == Storage::Sdwa => {
                " Its selected part may be sign-extended (sext(x))."
            }
            _ => "",
        };
        let mut choices = listed(choices, "or");
        if let Some(first) = choices.get_mut(..1) {
            first.make_ascii_uppercase();
        }
        rows.sort_by_key(|(code, ..)| code.split('–').next().and_then(|first| first.parse::<u32>().ok()));
        let category = if accepts.constants.is_some() { Category::Source } else { Category::Register };
        Description::new(category, &field.name, format!("{choices}.{about}")).with_values(rows)
    }
}
