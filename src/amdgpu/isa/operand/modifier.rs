//! The modifiers that are a flag, a small number or one of a few names.

use super::{Category, Description, OperandKind, Validity};
use crate::amdgpu::chip::Chip;
use crate::amdgpu::isa::draft::{Draft, Parsed, numbered};
use crate::amdgpu::isa::family::{Family, Field};
use crate::amdgpu::isa::form::Form;
use crate::amdgpu::isa::instruction::Instruction;
use crate::amdgpu::syntax::cursor::is_spelling_of;
use crate::amdgpu::syntax::text::Text;
use crate::catalog::Flag;
use crate::diagnostic::{Code, Diagnostic};

#[rustfmt::skip]
pub(super) fn kind_of(class: &str, form: &Family, chip: &Chip) -> Option<&'static dyn OperandKind> {
    use Shown::*;
    const fn everywhere(_: &Chip) -> bool { true }
    Some(match class {
        "GDS" => &Switch { name: "gds", on: |chip| chip.gds, about: "uses the global data share in place of LDS" },
        "Clamp" if chip.gfx1250 && form.has(Flag::ClampPicksFormat) => &Switch { name: "clamp", on: everywhere, about: "makes the 8-bit float the scale format E5M3, not E4M3" },
        "Clamp" => &Switch { name: "clamp", on: everywhere, about: "clamps the result: a float to 0…1, an integer to its type's range" },
        "High" => &Switch { name: "high", on: everywhere, about: "takes the attribute from the high 16 bits" },
        "TFE" => &Switch { name: "tfe", on: everywhere, about: "returns one more dword, which says whether the fetch failed" },
        "UNorm" => &Switch { name: "unorm", on: everywhere, about: "takes coordinates in texels, not from 0 to 1" },
        "DA" => &Switch { name: "da", on: everywhere, about: "says that the address has an array index" },
        "LWE" => &Switch { name: "lwe", on: everywhere, about: "asks for a warning when the level of detail is clamped" },
        "D16" => &Switch { name: "d16", on: |chip| chip.generation >= 8, about: "makes each component of the data 16 bits" },
        "A16" => &A16,
        "R128A16" if chip.a16_in_r128 => &A16,
        "R128A16" => &Switch { name: "r128", on: |chip| chip.r128, about: "says that the resource descriptor is 128 bits, not 256" },
        "ExpCompr" => &Switch { name: "compr", on: everywhere, about: "packs two 16-bit components in each register" },
        "ExpVM" => &Switch { name: "vm", on: everywhere, about: "says that EXEC is the mask of valid pixels" },
        "MatrixAReuse" => &Switch { name: "matrix_a_reuse", on: everywhere, about: "hints that matrix A is used again" },
        "MatrixBReuse" => &Switch { name: "matrix_b_reuse", on: everywhere, about: "hints that matrix B is used again" },
        "Offset0" => &Count { name: "offset0", shown: Decimal, about: "the first address's offset, in elements (in 64s of them for the st64 forms)" },
        "Offset1" => &Count { name: "offset1", shown: Decimal, about: "the second address's offset, in elements (in 64s of them for the st64 forms)" },
        "DMask" => &Count { name: "dmask", shown: Hex, about: "a bit for each of the components x, y, z and w that is read or written" },
        "DppRowMask" => &Count { name: "row_mask", shown: Mask, about: "a bit for each row of 16 lanes that writes its result" },
        "DppBankMask" => &Count { name: "bank_mask", shown: Mask, about: "a bit for each group of 4 lanes in a row that writes its result" },
        "CBSZ" if form.has(Flag::ChosenFormats) => &Count { name: "cbsz", shown: Decimal, about: "the type of matrix A: 0 fp8, 1 bf8, 2 fp6, 3 bf6, 4 fp4" },
        "BLGP" if form.has(Flag::ChosenFormats) => &Count { name: "blgp", shown: Decimal, about: "the type of matrix B: 0 fp8, 1 bf8, 2 fp6, 3 bf6, 4 fp4" },
        "CBSZ" if form.has(Flag::SparseMfma) => &Count { name: "cbsz", shown: Decimal, about: "when 0, lets abid pick the set of sparse indices" },
        "ABID" if form.has(Flag::SparseMfma) => &Count { name: "abid", shown: Decimal, about: "which set of sparse indices in the index register is used" },
        "CBSZ" => &Count { name: "cbsz", shown: Decimal, about: "log2 of the number of blocks that share one block of matrix A" },
        "ABID" => &Count { name: "abid", shown: Decimal, about: "which block of matrix A is broadcast" },
        "BLGP" if chip.gfx940 && form.has(Flag::DoubleMfma) => &MatrixNegation,
        "BLGP" => &Count { name: "blgp", shown: Decimal, about: "the pattern in which lanes of matrix B are broadcast or rotated" },
        "WaitEXP" => &Count { name: "wait_exp", shown: Always, about: "waits until the export counter is at most this" },
        "WaitVDST" => &Count { name: "wait_vdst", shown: Always, about: "waits until at most this many vector ALU results are pending" },
        "WaitVAVDst" => &Count { name: "wait_va_vdst", shown: Always, about: "waits until at most this many vector ALU results are pending" },
        "WaitVMVSrc" => &Count { name: "wait_vm_vsrc", shown: Always, about: "0 waits until earlier memory instructions have read their sources" },
        "ByteSel" => &Count { name: "byte_sel", shown: Decimal, about: "which byte of the register holds the 8-bit float" },
        "BitOp3" => &Count { name: "bitop3", shown: SmallOrHex, about: "the truth table of the operation, where src0 is 0xf0, src1 0xcc and src2 0xaa" },
        "IndexKey8bit" | "IndexKey16bit" | "IndexKey32bit" => &Count { name: "index_key", shown: Decimal, about: "which part of the index register holds the sparse indices" },
        "SDWADstSel" => &Choice { name: "dst_sel", choices: &PARTS, default: 6, about: "the part of the destination that is written" },
        "SDWASrc0Sel" => &Choice { name: "src0_sel", choices: &PARTS, default: 6, about: "the part of src0 that is read" },
        "SDWASrc1Sel" => &Choice { name: "src1_sel", choices: &PARTS, default: 6, about: "the part of src1 that is read" },
        "SDWADstUnused" => &Choice { name: "dst_unused", choices: &UNUSED, default: 2, about: "what becomes of the destination's other bits" },
        "ScaleSel" => &Count { name: "scale_sel", shown: Decimal, about: "which lanes and bytes of the scale operand hold the scales" },
        "MatrixAFMT" => &Choice { name: "matrix_a_fmt", choices: &MATRIX_TYPES, default: 0, about: "the type of matrix A" },
        "MatrixBFMT" => &Choice { name: "matrix_b_fmt", choices: &MATRIX_TYPES, default: 0, about: "the type of matrix B" },
        "MatrixAScale" => &Choice { name: "matrix_a_scale", choices: &SCALE_ROWS, default: 0, about: "the lanes that hold the scales of matrix A" },
        "MatrixBScale" => &Choice { name: "matrix_b_scale", choices: &SCALE_ROWS, default: 0, about: "the lanes that hold the scales of matrix B" },
        "MatrixAScaleFmt" => &Choice { name: "matrix_a_scale_fmt", choices: &SCALE_TYPES, default: 0, about: "the type of the scales of matrix A" },
        "MatrixBScaleFmt" => &Choice { name: "matrix_b_scale_fmt", choices: &SCALE_TYPES, default: 0, about: "the type of the scales of matrix B" },
        "OModSI" => &OutputScale,
        "Dim" => &Dim,
        _ => return None,
    })
}

fn sentence(phrase: &str) -> String {
    format!("{}{}.", phrase[..1].to_uppercase(), &phrase[1..])
}

struct Switch {
    name: &'static str,
    on: fn(&Chip) -> bool,
    about: &'static str,
}

static A16: Switch = Switch { name: "a16", on: |chip| chip.a16, about: "makes each component of the address 16 bits" };

impl OperandKind for Switch {
    fn parse(&self, draft: &mut Draft, field: &Field) -> Parsed {
        let Some(is_set) = draft.take_flag(self.name) else { return Ok(false) };
        let chip = draft.instruction.chip;
        if is_set && !(self.on)(chip) {
            return Err(Diagnostic::new(
                Code::ModifierNotOnGpu,
                draft.last_span(),
                format!("{} has no `{}` modifier", chip.name, self.name),
            ));
        }
        draft.fill(field, is_set.into())
    }

    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        // A ray's precision is fixed in its record, but is printed all the same.
        let is_implied =
            field.placed == 0 && self.name == "a16" && instruction.form.image.as_ref().is_some_and(|image| image.a16);
        // Where there is no GDS, LLVM does not show its bit.
        if instruction.value(field) != 0 && (self.name != "gds" || instruction.chip.gds) || is_implied {
            out.push_str(self.name);
        }
    }

    fn hides_zero(&self, _: &Family, field: &Field) -> bool {
        field.placed != 0
    }

    fn prints_from_own_bits(&self, field: &Field) -> bool {
        field.placed != 0 || self.name != "a16"
    }

    fn outlook(&self, _: &Form, _: &Chip) -> Option<[bool; 2]> {
        Some([false; 2])
    }

    fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        if instruction.value(field) != 0 { self.about.to_owned() } else { format!("off; when set, it {}", self.about) }
    }

    fn is_on_gpu(&self, _: &Family, _: &Field, chip: &Chip) -> bool {
        (self.on)(chip)
    }

    fn describe(&self, _: &Family, _: &Field, chip: &Chip) -> Description {
        if (self.on)(chip) {
            Description::new(Category::Modifier, self.name, sentence(self.about))
        } else {
            Description::not_on(chip, self.name)
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Shown {
    Decimal,
    Hex,
    SmallOrHex,
    /// In decimal, even when it is 0.
    Always,
    /// In hex, always; all four bits are set by default.
    Mask,
}

struct Count {
    name: &'static str,
    shown: Shown,
    about: &'static str,
}

impl OperandKind for Count {
    fn parse(&self, draft: &mut Draft, field: &Field) -> Parsed {
        let Some(value) = draft.take_named(self.name) else { return Ok(false) };
        draft.fill(field, value.only_number(self.name, 0..=(1 << field.width()) - 1)?)
    }

    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        let value = instruction.value(field);
        if value == 0 && self.hides_zero(instruction.form, field) {
            return;
        }
        out.push_str(self.name);
        out.push(':');
        match self.shown {
            Shown::Hex | Shown::Mask => out.push_hex(value),
            Shown::SmallOrHex if value > 10 => out.push_hex(value),
            _ => out.push_decimal(value),
        }
    }

    fn hides_zero(&self, _: &Family, _: &Field) -> bool {
        !matches!(self.shown, Shown::Always | Shown::Mask)
    }

    fn outlook(&self, _: &Form, _: &Chip) -> Option<[bool; 2]> {
        Some([false; 2])
    }

    fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        format!("{}: {}", instruction.value(field), self.about)
    }

    fn describe(&self, _: &Family, field: &Field, _: &Chip) -> Description {
        let about = format!(
            "{} From 0 to {}; {} by default.",
            sentence(self.about),
            (1u32 << field.width()) - 1,
            self.default()
        );
        Description::new(Category::Modifier, format!("{}:N", self.name), about)
    }

    fn default(&self) -> u32 {
        if self.shown == Shown::Mask { 0xf } else { 0 }
    }

    fn sample(&self, _: &Family, _: &Chip) -> u32 {
        if self.name == "offset1" { 1 } else { self.default() }
    }
}

struct Choice {
    name: &'static str,
    choices: &'static [(&'static str, &'static str)],
    default: u32,
    about: &'static str,
}

const PARTS: [(&str, &str); 7] = [
    ("BYTE_0", "bits 7:0"),
    ("BYTE_1", "bits 15:8"),
    ("BYTE_2", "bits 23:16"),
    ("BYTE_3", "bits 31:24"),
    ("WORD_0", "bits 15:0"),
    ("WORD_1", "bits 31:16"),
    ("DWORD", "all 32 bits"),
];

const UNUSED: [(&str, &str); 3] = [
    ("UNUSED_PAD", "they become 0"),
    ("UNUSED_SEXT", "those above get the sign, those below become 0"),
    ("UNUSED_PRESERVE", "they are kept"),
];

const MATRIX_TYPES: [(&str, &str); 5] = [
    ("MATRIX_FMT_FP8", "8-bit floats, E4M3"),
    ("MATRIX_FMT_BF8", "8-bit floats, E5M2"),
    ("MATRIX_FMT_FP6", "6-bit floats, E2M3"),
    ("MATRIX_FMT_BF6", "6-bit floats, E3M2"),
    ("MATRIX_FMT_FP4", "4-bit floats, E2M1"),
];

const SCALE_ROWS: [(&str, &str); 2] = [("MATRIX_SCALE_ROW0", "lanes 0 to 15"), ("MATRIX_SCALE_ROW1", "lanes 16 to 31")];

const SCALE_TYPES: [(&str, &str); 3] = [
    ("MATRIX_SCALE_FMT_E8", "a power of two, as an 8-bit exponent"),
    ("MATRIX_SCALE_FMT_E5M3", "an 8-bit float, E5M3"),
    ("MATRIX_SCALE_FMT_E4M3", "an 8-bit float, E4M3"),
];

impl OperandKind for Choice {
    fn parse(&self, draft: &mut Draft, field: &Field) -> Parsed {
        let Some(mut value) = draft.take_named(self.name) else { return Ok(false) };
        let names = self.choices.iter().map(|&(name, _)| name).zip(0..);
        // Most values are a name and nothing else, which needs no search for its end.
        let all = &value.cursor.text[value.cursor.at..];
        for (name, choice) in names.clone() {
            if is_spelling_of(all, name) {
                return draft.fill(field, choice);
            }
        }
        let choice = value.choice_or_number("a value of this modifier", names, 0..=self.choices.len() as i64 - 1)?;
        value.cursor.expect_end()?;
        draft.fill(field, choice)
    }

    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        out.extend([self.name, ":", self.choices[instruction.value(field) as usize].0]);
    }

    fn hides_zero(&self, _: &Family, _: &Field) -> bool {
        self.default == 0
    }

    fn outlook(&self, _: &Form, _: &Chip) -> Option<[bool; 2]> {
        Some([false; 2])
    }

    fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        format!("{}: {}", self.about, self.choices[instruction.value(field) as usize].1)
    }

    fn describe(&self, _: &Family, _: &Field, _: &Chip) -> Description {
        let about = format!("{} {} by default.", sentence(self.about), self.choices[self.default as usize].0);
        let rows = self.choices.iter().enumerate().map(|(code, (name, meaning))| (code, name, meaning));
        Description::new(Category::Modifier, format!("{}:NAME", self.name), about).with_values(rows)
    }

    fn default(&self) -> u32 {
        self.default
    }

    fn validity(&self, _: &Family, _: &Chip) -> Option<&dyn Validity> {
        Some(self)
    }
}

impl Validity for Choice {
    fn is_valid(&self, instruction: &Instruction, field: &Field) -> bool {
        (instruction.value(field) as usize) < self.choices.len()
    }
}

struct OutputScale;

const SCALES: [(&str, &str); 4] = [
    ("", "the result is not scaled"),
    ("mul:2", "doubles the result"),
    ("mul:4", "multiplies the result by 4"),
    ("div:2", "halves the result"),
];

impl OperandKind for OutputScale {
    fn parse(&self, draft: &mut Draft, field: &Field) -> Parsed {
        let multiplier = draft.take_named("mul");
        let multiplies = multiplier.is_some();
        let Some(value) = multiplier.or_else(|| draft.take_named("div")) else { return Ok(false) };
        match (multiplies, value.only_number("the factor", i64::MIN..=i64::MAX)?) {
            (_, 1) => draft.fill(field, 0),
            (true, 2) => draft.fill(field, 1),
            (true, 4) => draft.fill(field, 2),
            (false, 2) => draft.fill(field, 3),
            _ => Err(Diagnostic::new(Code::InvalidValue, draft.last_span(), "a result cannot be scaled by this")
                .with_help("use mul:2, mul:4 or div:2")),
        }
    }

    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        out.push_str(SCALES[instruction.value(field) as usize & 3].0);
    }

    fn hides_zero(&self, _: &Family, _: &Field) -> bool {
        true
    }

    fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        SCALES[instruction.value(field) as usize & 3].1.to_owned()
    }

    fn describe(&self, _: &Family, _: &Field, _: &Chip) -> Description {
        let rows = SCALES.iter().enumerate().skip(1).map(|(code, (text, meaning))| (code, text, meaning));
        Description::new(Category::Modifier, "mul:2|mul:4|div:2", "Scales a floating-point result, before any clamp.")
            .with_values(rows)
    }
}

/// What the blgp field is in the f64 matrix instructions from gfx940 on.
struct MatrixNegation;

impl OperandKind for MatrixNegation {
    fn parse(&self, draft: &mut Draft, field: &Field) -> Parsed {
        let Some(list) = draft.take_named("neg") else { return Ok(false) };
        draft.fill(field, list.list("neg", 1..=3, 1)?)
    }

    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        let value = instruction.value(field);
        if value != 0 {
            out.push_str("neg:");
            out.push_list((0..3).map(|matrix| value >> matrix & 1));
        }
    }

    fn meaning(&self, _: &Instruction, _: &Field) -> String {
        "a bit for each of the matrices A, B and C, from the lowest; 1 negates it".to_owned()
    }

    fn describe(&self, _: &Family, _: &Field, _: &Chip) -> Description {
        Description::new(Category::Modifier, "neg:[b,b,b]", "A bit for each of the matrices A, B and C; 1 negates it.")
    }
}

pub(crate) struct Dimension {
    pub name: &'static str,
    pub coordinates: u8,
    pub gradients: u8,
    about: &'static str,
}

/// In the order of their codes.
pub(crate) static DIMENSIONS: [Dimension; 8] = [
    Dimension { name: "1D", coordinates: 1, gradients: 2, about: "a one-dimensional image" },
    Dimension { name: "2D", coordinates: 2, gradients: 4, about: "a two-dimensional image" },
    Dimension { name: "3D", coordinates: 3, gradients: 6, about: "a three-dimensional image" },
    Dimension { name: "CUBE", coordinates: 3, gradients: 4, about: "a cube map" },
    Dimension { name: "1D_ARRAY", coordinates: 2, gradients: 2, about: "an array of one-dimensional images" },
    Dimension { name: "2D_ARRAY", coordinates: 3, gradients: 4, about: "an array of two-dimensional images" },
    Dimension { name: "2D_MSAA", coordinates: 3, gradients: 4, about: "a multisampled image" },
    Dimension { name: "2D_MSAA_ARRAY", coordinates: 4, gradients: 4, about: "an array of multisampled images" },
];

const DIMENSION_PREFIX: &str = "SQ_RSRC_IMG_";

struct Dim;

impl OperandKind for Dim {
    fn parse(&self, draft: &mut Draft, field: &Field) -> Parsed {
        let Some(mut value) = draft.take_named("dim") else { return Ok(false) };
        let rest = &value.cursor.text[value.cursor.at..];
        if rest.get(..DIMENSION_PREFIX.len()).is_some_and(|start| start.eq_ignore_ascii_case(DIMENSION_PREFIX)) {
            value.cursor.at += DIMENSION_PREFIX.len();
        }
        let dimension =
            value.choice("an image dimension", numbered(&DIMENSIONS.each_ref().map(|dimension| dimension.name)))?;
        value.cursor.expect_end()?;
        draft.fill(field, dimension)
    }

    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        out.extend(["dim:", DIMENSION_PREFIX, DIMENSIONS[instruction.value(field) as usize & 7].name]);
    }

    fn outlook(&self, _: &Form, _: &Chip) -> Option<[bool; 2]> {
        Some([false; 2])
    }

    fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        DIMENSIONS[instruction.value(field) as usize & 7].about.to_owned()
    }

    fn describe(&self, _: &Family, _: &Field, _: &Chip) -> Description {
        let rows = DIMENSIONS
            .iter()
            .enumerate()
            .map(|(code, dimension)| (code, format!("{DIMENSION_PREFIX}{}", dimension.name), dimension.about));
        let about = "The kind of image, which decides how many coordinates the address has. It must be given; SQ_RSRC_IMG_ may be left off.";
        Description::new(Category::Modifier, "dim:NAME", about).with_values(rows)
    }
}
