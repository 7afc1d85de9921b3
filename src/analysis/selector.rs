//! Picks instructions out for the tables in `data/`. `data/classes.tsv` has the syntax.

use std::sync::LazyLock;

use crate::amdgpu::Instruction;
use crate::amdgpu::semantics::{MemoryPath, OperandValue, RegisterFile};
use crate::catalog::{Flag, Flags, data_rows, fits_pattern};

type Question = fn(&Instruction) -> bool;

const MODE: u32 = 1;
const TRAPSTS: u32 = 3;
const VSKIP: u32 = 1 << 28;

fn has_source(instruction: &Instruction, names: &[&str]) -> bool {
    instruction.operands().any(|it| matches!(it.value, OperandValue::Special(name) if names.contains(&name)))
}

fn is_wide_store(instruction: &Instruction) -> bool {
    instruction.flags().has(Flag::Stores) && instruction.registers_named("vdata").is_some_and(|it| it.count > 2)
}

fn has_offset_register(instruction: &Instruction) -> bool {
    instruction.registers_named("soffset").is_some_and(|it| matches!(it.file, RegisterFile::Sgpr | RegisterFile::M0))
}

/// Each with a selector for all of which it may be true.
const QUESTIONS: [(&str, &str, Question); 14] = [
    ("?gds", "Ds", |it| it.effects().memory.is_some_and(|access| access.path == MemoryPath::Gds)),
    ("?lds", "Mubuf|Flat *load*|*_lds_*", |it| it.moves_through_lds()),
    ("?lds-direct", "Valu !mfma", |it| has_source(it, &["src_lds_direct"])),
    ("?zero-flag", "Valu", |it| has_source(it, &["src_vccz", "src_execz"])),
    ("?wide-store", "Mubuf|Mtbuf|Flat *x3|*x4|*_xyz|*_xyzw|*cmpswap_x2", is_wide_store),
    ("?offset-register", "Mubuf|Mtbuf", has_offset_register),
    ("?moved-result", "Sdwa|Vop3OpSel|HalfResult|EightBitFloats", |it| it.moves_its_result()),
    ("?mode", "s_getreg_*|s_setreg_*", |it| it.hardware_register().0 == MODE),
    ("?trapsts", "s_getreg_*|s_setreg_*", |it| it.hardware_register().0 == TRAPSTS),
    ("?vskip", "s_getreg_*|s_setreg_*", |it| it.hardware_register().0 == MODE && it.hardware_register().2 & VSKIP != 0),
    ("?into-exec", "Valu", |it| it.effects().writes.iter().all(|it| it.file == RegisterFile::Exec)),
    ("?reads-its-mask", "Valu", |it| {
        let sources = ["src0", "src1"].into_iter().filter_map(|name| it.registers_named(name));
        sources
            .into_iter()
            .any(|source| it.effects().writes.iter().any(|it| it.file != RegisterFile::Exec && it.overlaps(source)))
    }),
    ("?wave64", "*", |it| it.chip.wave == 64),
    ("?rounding", "s_getreg_*|s_setreg_*", |it| it.hardware_register().0 == MODE && it.hardware_register().2 <= 0xff),
];

enum Atom {
    Flag(Flag),
    Pattern(&'static str),
    Word(&'static str),
    Operand(&'static str, &'static str),
    Class(Selector),
    Question(Selector, Question),
}

pub(super) struct Selector(Vec<Vec<(bool, Atom)>>);

impl Selector {
    pub fn parse(text: &'static str) -> Self {
        static CLASSES: LazyLock<Vec<[&str; 2]>> =
            LazyLock::new(|| data_rows(include_str!("../../data/classes.tsv")).collect());
        let atom = |name: &'static str| match (
            CLASSES.iter().find(|it| it[0] == name),
            QUESTIONS.iter().find(|it| it.0 == name),
        ) {
            (Some([_, class]), _) => Atom::Class(Self::parse(class)),
            (_, Some(&(_, possible, question))) => Atom::Question(Self::parse(possible), question),
            _ if name.starts_with('+') => Atom::Word(&name[1..]),
            _ if let Some((operand, text)) = name.split_once('=') => Atom::Operand(operand, text),
            _ if name.contains(['_', '*']) => Atom::Pattern(name),
            _ => Atom::Flag(Flag::by_variant(name).expect("a selector names a flag")),
        };
        let alternative = |text: &'static str| (!text.starts_with('!'), atom(text.trim_start_matches('!')));
        Self(text.split(' ').map(|term| term.split('|').map(alternative).collect()).collect())
    }

    /// `None` where the answer depends on operands that are not given.
    pub fn fits(&self, mnemonic: &str, flags: Flags, instruction: Option<&Instruction>) -> Option<bool> {
        let holds = |(wanted, atom): &(bool, Atom)| {
            let answer = match atom {
                Atom::Flag(flag) => flags.has(*flag),
                Atom::Pattern(pattern) => fits_pattern(pattern, mnemonic),
                Atom::Word(pattern) => instruction?.text().split([' ', ',']).any(|word| fits_pattern(pattern, word)),
                Atom::Operand(name, wanted) => {
                    let (text, places) = instruction?.text_with_places();
                    places.into_iter().any(|(operand, place)| operand.name == *name && text[place] == **wanted)
                }
                Atom::Class(class) => class.fits(mnemonic, flags, instruction)?,
                Atom::Question(possible, question) => {
                    possible.fits(mnemonic, flags, None) == Some(true) && question(instruction?)
                }
            };
            Some(answer == *wanted)
        };
        settled(self.0.iter().map(|term| settled(term.iter().map(holds), true)), false)
    }

    pub fn picks(&self, instruction: &Instruction) -> bool {
        self.fits(instruction.mnemonic(), instruction.flags(), Some(instruction)) == Some(true)
    }

    #[cfg(test)]
    pub fn patterns(&self) -> Vec<&'static str> {
        let own = |(_, atom): &(bool, Atom)| match atom {
            Atom::Flag(_) | Atom::Word(_) | Atom::Operand(..) => Vec::new(),
            Atom::Pattern(pattern) => vec![*pattern],
            Atom::Class(inner) | Atom::Question(inner, _) => inner.patterns(),
        };
        self.0.iter().flatten().flat_map(own).collect()
    }
}

/// One answer that is `decisive` settles it, and otherwise an open one leaves it open.
fn settled(answers: impl Iterator<Item = Option<bool>>, decisive: bool) -> Option<bool> {
    let mut outcome = Some(!decisive);
    for answer in answers {
        if answer == Some(decisive) {
            return answer;
        }
        outcome = outcome.filter(|_| answer.is_some());
    }
    outcome
}
