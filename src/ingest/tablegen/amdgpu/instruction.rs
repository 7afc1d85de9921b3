//! One real instruction record: its text, operands and bits.

use isadex::catalog::{BitRun, Flag, Flags, Suffix, Variant};

use super::processors::owned;
use crate::ingest::tablegen::dump::{Bit, DagArg, Def};

#[derive(Clone)]
pub(super) struct Instruction {
    pub name: String,
    /// The mnemonic as `AsmString` has it, which for a few records includes a suffix.
    pub printed_name: String,
    pub syntax: String,
    /// Type, name, and whether it is a result.
    pub operands: Vec<(String, String, bool)>,
    pub size: u8,
    pub bits: u128,
    pub fixed: u128,
    pub layout: Vec<BitRun>,
    pub ties: Vec<(u8, u8)>,
    pub flags: Flags,
    /// `TSFlags`, which a record may copy whole from its pseudo without the fields that name its bits.
    pub packed_flags: i64,
    pub reads: Vec<String>,
    pub writes: Vec<String>,
    pub predicates: Vec<String>,
    pub namespace: Option<String>,
    pub is_single: bool,
    pub pseudo_key: String,
    /// Base opcode, data dwords, address dwords.
    pub image: Option<(String, u8, u8)>,
    pub locations: Vec<(String, u32)>,
}

/// Evaluates the one shape of expression that is left in `Inst`:
/// `!if(!and(FLAG, 1), { soffset{6}, … soffset{0} }, ?){3}`.
fn evaluate(def: &Def, expression: &str) -> Option<Bit> {
    let (condition, rest) = expression.strip_prefix("!if(!and(")?.split_once("), { ")?;
    let (bits, index) = rest.strip_suffix('}')?.split_once(" }, ?){")?;
    if !condition.split(", ").all(|term| term == "1" || def.flag(term)) {
        return Some(Bit::Unset);
    }
    let (variable, index) = bits.rsplit(", ").nth(index.parse().ok()?)?.strip_suffix('}')?.split_once('{')?;
    Some(Bit::Of { variable: variable.to_owned(), index: index.parse().ok()? })
}

fn set_flags(def: &Def) -> impl Iterator<Item = Flag> {
    Flag::IN_LLVM.iter().copied().filter(|flag| def.flag(flag.name()))
}

/// The flags that a record has set and that are bits of `TSFlags`.
pub(super) fn packed_flags(def: &Def) -> Flags {
    set_flags(def).filter(|flag| flag.name().starts_with(char::is_uppercase)).collect()
}

impl Instruction {
    pub fn read(def: &Def) -> Self {
        // `{_e32}` is text that is printed, but that the assembler does not require.
        let text = def.text("AsmString").replace(['{', '}'], "");
        let name_end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
        let mut operands = Vec::new();
        for (list, is_result) in [("OutOperandList", true), ("InOperandList", false)] {
            for (operand_type, name) in def.dag(list).unwrap_or_default().args {
                if let (DagArg::Def(operand_type), Some(name)) = (operand_type, name) {
                    operands.push((operand_type, name, is_result));
                }
            }
        }
        let count = |field| def.number(field).unwrap_or(0) as u8;
        let namespace =
            Some(def.text("DecoderNamespace")).filter(|name| !name.is_empty() && !def.flag("isAsmParserOnly"));
        let mut instruction = Self {
            name: def.name.to_owned(),
            printed_name: text[..name_end].to_owned(),
            syntax: text[name_end..].to_owned(),
            operands,
            size: count("Size"),
            bits: 0,
            fixed: 0,
            layout: Vec::new(),
            ties: Vec::new(),
            flags: set_flags(def).collect(),
            packed_flags: def.number("TSFlags").unwrap_or(0),
            reads: owned(def.defs("Uses")),
            writes: owned(def.defs("Defs")),
            predicates: owned(def.defs("Predicates")),
            namespace,
            is_single: def.flag("IsSingle"),
            pseudo_key: def.text("PseudoInstr"),
            image: def.def("BaseOpcode").map(|base| (base.to_owned(), count("VDataDwords"), count("VAddrDwords"))),
            locations: def.locations().into_iter().map(|(file, line)| (file.to_owned(), line)).collect(),
        };
        instruction.read_ties(&def.text("Constraints"));
        instruction.read_bits(def);
        instruction.place_extra_addresses();
        instruction
    }

    pub fn has(&self, flag: Flag) -> bool {
        self.flags.has(flag)
    }

    pub fn position(&self, operand: &str) -> Option<u8> {
        self.operands.iter().position(|(_, name, _)| name == operand).map(|position| position as u8)
    }

    fn read_ties(&mut self, constraints: &str) {
        let position = |name: &str| self.position(name.trim().strip_prefix('$')?);
        let tie = |text: &str| text.split_once('=').and_then(|(left, right)| position(left).zip(position(right)));
        self.ties = constraints.split(',').filter_map(tie).collect();
    }

    /// Follows a bit through the record's own fields until it is a constant or an operand's, or an unknown expression.
    fn resolve(&self, def: &Def, mut bit: Bit) -> Bit {
        for _ in 0..8 {
            bit = match &bit {
                Bit::Expression(text) => match evaluate(def, text) {
                    Some(value) => value,
                    None => return bit,
                },
                Bit::Of { variable, index } if self.position(variable).is_none() => {
                    def.bits(variable).into_iter().nth(usize::from(*index)).unwrap_or(Bit::Unset)
                }
                _ => return bit,
            };
        }
        Bit::Unset
    }

    /// A size or a bit that is not understood costs only this record: it is marked, and stays for browsing.
    fn read_bits(&mut self, def: &Def) {
        let mut is_readable = matches!(self.size, 4 | 8 | 12 | 16);
        if !is_readable {
            (self.size, self.namespace) = (self.size.clamp(4, 16).next_multiple_of(4), None);
        }
        for (at, bit) in (0..self.size * 8).zip(def.bits("Inst")) {
            match self.resolve(def, bit) {
                Bit::Constant(value) => {
                    self.fixed |= 1 << at;
                    self.bits |= u128::from(value) << at;
                }
                Bit::Of { variable, index } => {
                    let operand = self.position(&variable).expect("only an operand's bit is left unresolved");
                    let continues = |run: &&mut BitRun| {
                        (run.operand, run.from + run.width, run.at + run.width) == (operand, index, at) && at % 32 != 0
                    };
                    match self.layout.last_mut().filter(continues) {
                        Some(run) => run.width += 1,
                        None => self.layout.push(BitRun { operand, from: index, at, width: 1 }),
                    }
                }
                Bit::Unset => {}
                Bit::Expression(_) => is_readable = false,
            }
        }
        if !is_readable {
            self.flags |= Flag::UnreadableLayout;
        }
    }

    pub fn variant(&self) -> Variant {
        if self.position("dpp8").is_some() {
            Variant::Dpp8
        } else if self.position("dpp_ctrl").is_some() {
            Variant::Dpp
        } else if self.has(Flag::Sdwa) {
            Variant::Sdwa
        } else if self.has(Flag::Mimg) && self.position("vaddr1").is_some() {
            Variant::Nsa
        } else {
            Variant::Plain
        }
    }

    /// An NSA instruction's further addresses are one byte each after the bits that `Inst` describes.
    fn place_extra_addresses(&mut self) {
        if self.variant() != Variant::Nsa {
            return;
        }
        let extra: Vec<u8> = (1..).map_while(|number| self.position(&format!("vaddr{number}"))).collect();
        for (byte, &operand) in (self.size..).zip(&extra) {
            self.layout.push(BitRun { operand, from: 0, at: byte * 8, width: 8 });
        }
        self.size += extra.len().next_multiple_of(4) as u8;
    }

    /// The suffix and the space that LLVM's printer puts before a vector destination.
    pub fn destination_suffix(&self, print_method: &str, generation: u8) -> Option<Suffix> {
        let short = if self.is_single { Suffix::None } else { Suffix::E32 };
        match print_method {
            "printVINTRPDst" if generation < 8 => Some(Suffix::None),
            "printVINTRPDst" => Some(Suffix::E32),
            "printVOPDst" if self.has(Flag::Vop3) && self.has(Flag::Dpp) => Some(Suffix::E64Dpp),
            "printVOPDst" if self.has(Flag::Vop3) => Some(if self.is_single { Suffix::None } else { Suffix::E64 }),
            "printVOPDst" if self.has(Flag::Dpp) => Some(Suffix::Dpp),
            "printVOPDst" if self.has(Flag::Sdwa) => Some(Suffix::Sdwa),
            "printVOPDst" if self.has(Flag::Vop1) || self.has(Flag::Vop2) => Some(short),
            "printVOPDst" => Some(Suffix::None),
            _ => None,
        }
    }
}
