//! What an object holds, apart from how ELF lays it out: sections, symbols, and the references between them.

use object::elf;

use super::header::Platform;

/// The numbers of `R_AMDGPU_` types, from LLVM's "User Guide for AMDGPU Backend".
pub mod relocation {
    pub const ABS32_LO: u32 = 1;
    pub const ABS32_HI: u32 = 2;
    pub const ABS64: u32 = 3;
    pub const REL32: u32 = 4;
    pub const REL64: u32 = 5;
    pub const ABS32: u32 = 6;
    pub const GOTPCREL: u32 = 7;
    pub const GOTPCREL32_LO: u32 = 8;
    pub const GOTPCREL32_HI: u32 = 9;
    pub const REL32_LO: u32 = 10;
    pub const REL32_HI: u32 = 11;
    pub const RELATIVE64: u32 = 13;
    pub const REL16: u32 = 14;

    /// The bytes that one fills.
    pub fn size(kind: u32) -> usize {
        match kind {
            REL16 => 2,
            ABS64 | REL64 | RELATIVE64 => 8,
            _ => 4,
        }
    }

    /// What assembly writes after the symbol.
    pub fn specifier(kind: u32) -> &'static str {
        match kind {
            ABS32_LO => "@abs32@lo",
            ABS32_HI => "@abs32@hi",
            ABS64 => "@abs64",
            REL32 => "@rel32",
            REL64 => "@rel64",
            GOTPCREL => "@gotpcrel",
            GOTPCREL32_LO => "@gotpcrel32@lo",
            GOTPCREL32_HI => "@gotpcrel32@hi",
            REL32_LO => "@rel32@lo",
            REL32_HI => "@rel32@hi",
            _ => "",
        }
    }
}

/// One object for one GPU. [`Module::relocatable`] and [`Module::code_object`] write it, and [`Module::read`] reads it.
#[derive(Clone, Debug)]
pub struct Module {
    pub platform: Platform,
    pub sections: Vec<Section>,
    pub symbols: Vec<Symbol>,
}

#[derive(Clone, Debug, Default)]
pub struct Section {
    pub name: String,
    pub attributes: Attributes,
    pub alignment: u64,
    /// Where it lies in a linked object. A linker takes no notice of it in any other.
    pub address: u64,
    /// That of `contents`, unless it is only zeros and has none.
    pub size: u64,
    pub contents: Vec<u8>,
    /// In the order of their offsets.
    pub references: Vec<Reference>,
}

/// What `.section` says after the name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attributes {
    pub kind: elf::SectionType,
    pub flags: elf::SectionFlags,
    pub entry_size: u64,
    /// The symbol of its COMDAT group.
    pub group: Option<String>,
}

/// The letters of `.section name, "awx"`.
pub const SECTION_FLAGS: [(char, elf::SectionFlags); 7] = [
    ('a', elf::SHF_ALLOC),
    ('w', elf::SHF_WRITE),
    ('x', elf::SHF_EXECINSTR),
    ('M', elf::SHF_MERGE),
    ('S', elf::SHF_STRINGS),
    ('G', elf::SHF_GROUP),
    ('R', elf::SHF_GNU_RETAIN),
];
pub const SECTION_KINDS: [(&str, elf::SectionType); 5] = [
    ("progbits", elf::SHT_PROGBITS),
    ("nobits", elf::SHT_NOBITS),
    ("note", elf::SHT_NOTE),
    ("init_array", elf::SHT_INIT_ARRAY),
    ("fini_array", elf::SHT_FINI_ARRAY),
];

impl Attributes {
    pub fn has(&self, flag: elf::SectionFlags) -> bool {
        self.flags.0 & flag.0 != 0
    }

    pub fn is_code(&self) -> bool {
        self.has(elf::SHF_EXECINSTR)
    }

    pub fn is_loaded(&self) -> bool {
        self.has(elf::SHF_ALLOC)
    }

    pub fn is_zeros(&self) -> bool {
        self.kind == elf::SHT_NOBITS
    }
}

/// Whether a section's name is `family`, or that and more after a dot.
pub fn is_of_family(name: &str, family: &str) -> bool {
    name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

#[derive(Clone, Copy, Debug)]
pub struct Reference {
    pub offset: u64,
    /// One of [`relocation`].
    pub kind: u32,
    pub to: Referent,
    pub addend: i64,
}

/// By its position in the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Referent {
    Symbol(usize),
    Section(usize),
}

#[derive(Clone, Debug, Default)]
pub struct Symbol {
    pub name: String,
    pub binding: elf::SymbolBind,
    pub kind: elf::SymbolType,
    pub visibility: elf::SymbolVisibility,
    pub home: Home,
    /// An offset in its section, a constant, or the alignment of what is still to be placed.
    pub value: u64,
    pub size: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Home {
    #[default]
    Undefined,
    Absolute,
    /// Zeros that a linker places.
    Common,
    Lds,
    Section(usize),
}

impl Symbol {
    pub fn is_local(&self) -> bool {
        self.binding == elf::STB_LOCAL
    }

    /// The kernel whose descriptor it is.
    pub fn described_kernel(&self) -> Option<&str> {
        self.name.strip_suffix(".kd").filter(|_| matches!(self.home, Home::Section(_)))
    }
}

impl Module {
    /// Code alone, with no symbol.
    pub fn of_code(platform: Platform, contents: Vec<u8>) -> Self {
        let flags = elf::SectionFlags(elf::SHF_ALLOC.0 | elf::SHF_EXECINSTR.0);
        let (attributes, size) =
            (Attributes { kind: elf::SHT_PROGBITS, flags, ..<_>::default() }, contents.len() as u64);
        let text = Section { name: ".text".into(), attributes, alignment: 4, size, contents, ..Section::default() };
        Self { platform, sections: vec![text], symbols: Vec::new() }
    }

    /// The section and offset that a reference stands for, if that is in this module.
    pub fn place_of(&self, reference: &Reference) -> Option<(usize, u64)> {
        let (section, start) = match reference.to {
            Referent::Section(section) => (section, 0),
            Referent::Symbol(symbol) => match self.symbols[symbol] {
                Symbol { home: Home::Section(section), value, .. } => (section, value),
                _ => return None,
            },
        };
        Some((section, start.wrapping_add_signed(reference.addend)))
    }
}
