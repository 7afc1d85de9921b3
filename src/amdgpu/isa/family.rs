//! What records of one shape and behaviour share on a GPU: their operands' kinds, bits and text. There are far fewer
//! families than records, so a run of mixed instructions stays in the cache.

use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::instruction::{ALWAYS_ZERO, MOST_DWORDS, MOST_OPERANDS};
use super::operand::{self, Kind, SelectLayout, Source};
use super::packing::Packing;
use super::pattern::Step;
use super::pieces::{self, Phrase, Piece};
use super::slot::Slot;
use super::stencil_index::Parts;
use crate::amdgpu::chip::Chip;
use crate::amdgpu::syntax::constant::ZERO_CODE;
use crate::amdgpu::syntax::register::{EXEC_CODE, Register};
use crate::catalog::{Amdgpu, Behaviour, BitRun, ClassId, Flag, Flags, Id, Operand, Record, Shape, Signature, Variant};

/// Where VOP3 and VOP3P have their sources, and VOP3P its op_sel_hi, on every GPU.
const SOURCE_SHIFTS: [u32; 3] = [32, 41, 50];
const OP_SEL_HI_BITS: u64 = 1 << 14 | 3 << 59;

/// All that a family depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Kinship {
    shape: Id<Shape>,
    behaviour: Id<Behaviour>,
    variant: Variant,
    flags: Flags,
    second_flags: Option<Flags>,
    uses_wide_alu: bool,
    is_sized_image: bool,
}

impl Kinship {
    pub fn of(isa: &Amdgpu, record: &Record) -> Self {
        let predicates = &isa.requirements[record.requirement].0;
        Self {
            shape: record.shape,
            behaviour: record.behaviour,
            variant: record.variant,
            flags: isa.flags_of(record),
            second_flags: record.second.map(|(second, _)| isa.mnemonics[second].flags()),
            uses_wide_alu: predicates.iter().any(|&id| isa.predicates[id].name == "HasDPALU_DPP"),
            is_sized_image: record.image.is_some_and(|image| !isa.images[image.operation].bvh),
        }
    }
}

/// The fields are in order of use, so that most instructions need few cache lines of it.
#[repr(C)]
pub(crate) struct Family {
    /// Without any literal.
    pub dwords: u8,
    /// The dwords of a literal that is always there, as in `v_fmaak_f32`.
    pub mandatory_literal: u8,
    pub traits: Traits,
    pub variant: Variant,
    /// By dword: the register fields that it does not use, which compilers fill in their own ways.
    pub unused_fields: [u32; 2],
    /// What this program does not know of it, in words, which makes the record browse-only.
    pub unknown_part: Option<String>,
    pub pieces: Vec<Piece>,
    pub fields: Vec<Field>,
    pub packing: Packing,
    /// The bits that its records fix in their third and fourth dwords.
    pub later_fixed: [u32; 2],
    pub flags: Flags,
    /// By slot: a position in `fields`, or one past any.
    positions: [u8; Slot::COUNT],
    pub shape: Id<Shape>,
    /// Those of the second half of a pair.
    pub second_flags: Flags,
    /// What the assembler puts in bits that a record leaves open.
    pub filler: u64,
    pub runs: Vec<BitRun>,
    /// The positions of the operands in the order that the record's syntax names them.
    pub written: SmallVec<[u8; 16]>,
    /// The positions of the operands that an ALU reads: `src0`, `src1`, `src2`, or those of both halves of a pair.
    pub sources: SmallVec<[u8; 16]>,
    /// A scalar register that it reads through the constant bus without an operand.
    pub implicit_scalar: Option<Register>,
    pub selects: SelectLayout,
    pub behaviour: Behaviour,
    pub stencil_parts: OnceLock<Parts>,
    /// How each signature of a matcher row reads a line.
    pub steps: Mutex<FxHashMap<Id<Signature>, Arc<[Step]>>>,
}

pub(crate) struct Field {
    position: u8,
    pub name: String,
    pub slot: Slot,
    pub class: ClassId,
    pub kind: Kind,
    pub is_result: bool,
    /// Whether the text has a place for it.
    pub is_written: bool,
    /// It is a result and a source at once.
    pub is_tied: bool,
    pub is_mandatory_literal: bool,
    /// It holds all or part of an address.
    pub is_address: bool,
    /// The bits of its value that have a place in the instruction.
    pub placed: u32,
}

/// The flags that are tested for each instruction, not just once for a form.
#[derive(Default, Clone, Copy)]
pub(crate) struct Traits {
    pub is_vop3: bool,
    pub is_pair: bool,
    pub is_packed: bool,
    pub is_wmma: bool,
    pub is_scalar_memory: bool,
    pub is_buffer: bool,
    pub is_atomic: bool,
    pub returns_atomic: bool,
    pub is_flat: bool,
    pub has_signed_offset: bool,
    /// It has `op_sel`, `neg_lo` or the like, or 16-bit registers whose half is such a bit.
    pub has_selects: bool,
    pub is_export: bool,
    pub is_branch: bool,
    pub picks_widths: bool,
    /// It runs on the 64-bit ALU, because of its operands or whatever they are.
    pub uses_wide_alu: bool,
}

impl Field {
    #[inline]
    pub fn position(&self) -> usize {
        usize::from(self.position) % MOST_OPERANDS
    }

    #[inline]
    pub fn source(&self) -> Option<&Source> {
        if let Kind::Source(source) = &self.kind { Some(source) } else { None }
    }

    pub fn width(&self) -> u32 {
        32 - self.placed.leading_zeros()
    }
}

impl Family {
    pub fn new(isa: &Amdgpu, kinship: &Kinship, chip: &Chip) -> Self {
        let (shape, behaviour, flags) = (&isa.shapes[kinship.shape], &isa.behaviours[kinship.behaviour], kinship.flags);
        let operands: SmallVec<[&Operand; MOST_OPERANDS]> =
            shape.operands.iter().map(|&id| &isa.operands[id]).take(MOST_OPERANDS).collect();
        // Some records keep their pseudo's `$vdst_in` and not its constraint.
        let has_input_twin = |result: &Operand| {
            result.is_result && operands.iter().any(|it| it.name.strip_suffix("_in") == Some(&result.name))
        };
        let fields = operands.iter().zip(0..).map(|(operand, position)| Field {
            position,
            name: operand.name.clone(),
            slot: Slot::named(&operand.name),
            is_address: operand.name.starts_with("vaddr"),
            class: operand.class,
            kind: Kind::Hidden,
            is_result: operand.is_result,
            is_written: false,
            is_tied: shape.ties.iter().any(|&(a, b)| a == position || b == position) || has_input_twin(operand),
            is_mandatory_literal: isa.classes[operand.class].name.starts_with("KImm"),
            placed: 0,
        });
        let (fields, mut positions) = (Vec::from_iter(fields), [ALWAYS_ZERO; Slot::COUNT]);
        fields.iter().rev().for_each(|field| positions[field.slot as usize] = field.position);
        let mut family = Self {
            shape: kinship.shape,
            variant: kinship.variant,
            filler: 0,
            later_fixed: [64, 96].map(|shift| (shape.fixed >> shift) as u32),
            unused_fields: [0; 2],
            dwords: shape.size / 4,
            mandatory_literal: 0,
            fields,
            positions,
            flags,
            second_flags: kinship.second_flags.unwrap_or_default(),
            runs: shape.layout.iter().filter(|run| usize::from(run.operand) < MOST_OPERANDS).copied().collect(),
            packing: Packing::default(),
            pieces: Vec::new(),
            written: SmallVec::new(),
            sources: SmallVec::new(),
            implicit_scalar: behaviour
                .reads
                .iter()
                .filter(|name| !name.starts_with("exec"))
                .find_map(|name| Register::by_name(name, chip)),
            selects: SelectLayout::default(),
            traits: traits(kinship, chip),
            behaviour: behaviour.clone(),
            stencil_parts: OnceLock::new(),
            unknown_part: None,
            steps: Mutex::default(),
        };
        let syntax = family.full_syntax(&shape.syntax, chip);
        let phrases = family.read_syntax(&syntax, isa);
        family.place_operands(&shape.ties, chip);
        family.fill_open_bits(shape, chip);
        for (position, operand) in operands.iter().enumerate() {
            if family.fields[position].is_written {
                let kind = operand::kind_of(isa, operand, &family.fields[position], &family, chip);
                let in_words = || format!("an operand of the kind {}", isa.classes[operand.class].name);
                family.unknown_part = family.unknown_part.or_else(|| kind.is_none().then(in_words));
                family.fields[position].kind = kind.unwrap_or(Kind::Hidden);
            }
        }
        let is_oversized = shape.operands.len() >= MOST_OPERANDS || usize::from(family.dwords) > MOST_DWORDS;
        if is_oversized || flags.has(Flag::UnreadableLayout) {
            family.unknown_part = Some("a layout of bits".to_owned());
        }
        family.index_fields();
        family.packing = Packing::new(&family, chip);
        family.pieces = pieces::of(&family, &phrases);
        family
    }

    #[inline]
    pub fn field(&self, slot: Slot) -> Option<&Field> {
        self.fields.get(usize::from(self.positions[slot as usize]))
    }

    /// One that is always 0, where there is none in this slot.
    #[inline]
    pub fn position_of(&self, slot: Slot) -> u8 {
        self.positions[slot as usize]
    }

    /// For a name that comes from the catalog.
    pub fn field_named(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    #[inline]
    pub fn has(&self, flag: Flag) -> bool {
        self.flags.has(flag)
    }

    pub fn source_fields(&self) -> impl Iterator<Item = &Field> + Clone {
        self.sources.iter().map(|&position| &self.fields[usize::from(position)])
    }

    /// The syntax with what LLVM's printer adds: the condition register that gfx10's short forms
    /// leave out because it depends on the wave size, and a buffer's format after its `soffset`.
    fn full_syntax(&self, syntax: &str, chip: &Chip) -> String {
        let mut syntax = if self.has(Flag::Mtbuf) {
            syntax.replace("$format $soffset", " $soffset$format")
        } else {
            syntax.to_owned()
        };
        let is_short = !self.traits.is_vop3 && !self.traits.is_pair && self.has(Flag::Valu);
        let is_vcc = |name: &String| name == "vcc" || name == "vcc_lo";
        let uses_vcc = self.behaviour.reads.iter().chain(&self.behaviour.writes).any(is_vcc);
        if !is_short || !uses_vcc || syntax.contains("vcc") || syntax.contains("$sdst") {
            return syntax;
        }
        let mut insert_after = |operand: &str| {
            let found = [format!("{operand}_modifiers"), operand.to_owned()]
                .into_iter()
                .find_map(|name| Some(syntax.find(&name)? + name.len()));
            found.inspect(|&end| syntax.insert_str(end, &format!(", {}", chip.vcc()))).is_some()
        };
        if self.behaviour.reads.iter().any(is_vcc) {
            insert_after("$src1");
        }
        if self.behaviour.writes.iter().any(is_vcc) && !insert_after("$vdst") {
            syntax.insert_str(0, &format!(" {},", chip.vcc()));
        }
        syntax
    }

    fn read_syntax<'s>(&mut self, syntax: &'s str, isa: &Amdgpu) -> Vec<Phrase<'s>> {
        let (mut rest, mut phrases) = (syntax, Vec::with_capacity(self.fields.len() + 1));
        loop {
            let (text, operand) = rest.split_once('$').unwrap_or((rest, ""));
            if operand.is_empty() {
                phrases.push((text, None));
                return phrases;
            }
            let (name, after) = operand
                .split_at(operand.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(operand.len()));
            // `$src0_modifiers` prints src0 inside its modifiers.
            let wraps_source = |field: &Field| isa.classes[field.class].name.ends_with("Mods");
            let field = match (self.field_named(name), name.strip_suffix("_modifiers")) {
                (Some(field), Some(source)) if wraps_source(field) => self.field_named(source),
                (field, _) => field,
            };
            let position = field.map(|field| field.position);
            if let Some(position) = position {
                self.fields[usize::from(position)].is_written = true;
                self.written.push(position);
            }
            phrases.push((text, position));
            rest = after;
        }
    }

    /// Gives the bits of a tied pair to the one that is written, and takes a mandatory literal out of the layout.
    fn place_operands(&mut self, ties: &[(u8, u8)], chip: &Chip) {
        let is_written = |position: u8| self.fields.get(usize::from(position)).is_some_and(|field| field.is_written);
        for (written, silent) in
            ties.iter().flat_map(|&(a, b)| [(a, b), (b, a)]).filter(|&(a, b)| is_written(a) && !is_written(b))
        {
            self.runs.iter_mut().filter(|run| run.operand == silent).for_each(|run| run.operand = written);
        }
        let is_literal = |run: &BitRun| self.fields[usize::from(run.operand)].is_mandatory_literal;
        self.mandatory_literal = self.runs.iter().filter(|run| is_literal(run)).count() as u8;
        self.dwords -= self.mandatory_literal;
        // gfx12 shares records with gfx1250, which gave two of its reserved bits to the cache policy.
        let is_reserved = |run: &BitRun| {
            chip.generation == 12
                && !chip.gfx1250
                && run.from >= 5
                && self.fields[usize::from(run.operand)].slot == Slot::Cpol
        };
        self.runs.retain(|run| !is_literal(run) && !is_reserved(run) && run.from < 32);
        for run in &self.runs {
            self.fields[usize::from(run.operand)].placed |= (((1u64 << run.width) - 1) << run.from) as u32;
        }
    }

    /// Open bits are 0, but for three fields that LLVM fills in: op_sel_hi, the destination of a `v_cmpx`,
    /// and from gfx10 on an unused source, where the constant 0 spares the wait for `s0`.
    fn fill_open_bits(&mut self, shape: &Shape, chip: &Chip) {
        let runs = self.runs.iter().filter(|run| run.at < 64);
        let taken = runs.fold(shape.fixed, |taken, run| taken | ((1 << run.width) - 1) << run.at) as u64;
        let writes_exec =
            self.traits.is_vop3 && chip.generation >= 10 && self.behaviour.writes.iter().any(|name| name == "exec");
        let has_op_sel_hi = self.has(Flag::Vop3p) || self.has(Flag::AccumulatorMove);
        let mut filled = if has_op_sel_hi {
            OP_SEL_HI_BITS
        } else if writes_exec {
            EXEC_CODE.into()
        } else {
            0
        };
        if self.has(Flag::Vop1) && self.dwords == 1 && taken & 0x1ff == 0 {
            self.unused_fields[0] = 0x1ff;
        }
        if writes_exec {
            self.unused_fields[0] = 0xff & !taken as u32;
        }
        if self.traits.is_vop3 && (self.variant == Variant::Plain || writes_exec) {
            let unused = SOURCE_SHIFTS.into_iter().filter(|shift| taken >> shift & 0x1ff == 0);
            self.unused_fields[1] = unused.clone().map(|shift| 0x1ff << (shift - 32)).sum();
            filled |= unused.map(|shift| u64::from(ZERO_CODE) << shift).filter(|_| chip.generation >= 10).sum::<u64>();
        }
        self.filler = filled & !taken;
    }

    fn index_fields(&mut self) {
        let is_read =
            |field: &&Field| field.source().is_some() && field.name.trim_start_matches('v').starts_with("src");
        self.sources = self.fields.iter().filter(is_read).map(|field| field.position).collect();
        self.selects = SelectLayout::new(self);
        self.traits.is_branch =
            self.fields.iter().any(|field| matches!(field.kind, Kind::Other(kind) if kind.is_branch_target()));
        let is_wide = |source: &Source| source.registers.dwords == 2 && source.registers.vgprs > 0;
        self.traits.uses_wide_alu |= self.fields.iter().filter_map(Field::source).any(is_wide);
        self.traits.has_selects = self.fields.iter().any(operand::is_select);
        self.traits.picks_widths |=
            self.has(Flag::Mai) && self.has(Flag::ChosenFormats) || self.field(Slot::MatrixAFmt).is_some();
    }
}

fn traits(kinship: &Kinship, chip: &Chip) -> Traits {
    let flags = kinship.flags;
    Traits {
        is_vop3: flags.any([Flag::Vop3, Flag::Vop3p]),
        is_pair: kinship.second_flags.is_some(),
        is_packed: flags.has(Flag::Packed),
        is_wmma: flags.any([Flag::Wmma, Flag::Swmmac]),
        is_scalar_memory: flags.has(Flag::ScalarMemory),
        is_buffer: flags.any([Flag::Mubuf, Flag::Mtbuf, Flag::ScalarBuffer]),
        is_atomic: flags.any([Flag::ReturningAtomic, Flag::SilentAtomic]),
        returns_atomic: flags.has(Flag::ReturningAtomic),
        is_flat: flags.has(Flag::Flat),
        has_signed_offset: flags.any([Flag::Global, Flag::Scratch])
            || chip.generation >= 12 && flags.any([Flag::Flat, Flag::Mubuf, Flag::Mtbuf]),
        is_export: flags.has(Flag::Export),
        uses_wide_alu: kinship.uses_wide_alu,
        picks_widths: kinship.is_sized_image,
        ..Traits::default()
    }
}
