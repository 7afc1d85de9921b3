//! Source lines, from a code object's DWARF.

use addr2line::gimli::{self, EndianSlice, LittleEndian, SectionId};
use object::read::elf::{FileHeader, Rela, SectionHeader, Sym};
use object::{LittleEndian as LE, SymbolIndex, elf};
use serde::Serialize;

use super::elf::{Cause, Header, Sections, contents, is_code};
use super::module::relocation;
use super::{CodeObject, FileError, Function, demangle};

/// A place in the source. An inlined function has one of its own, before its caller's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Frame {
    pub function: Option<String>,
    pub file: Option<String>,
    /// Null for code that the compiler gave no line.
    pub line: Option<u32>,
    pub column: Option<u32>,
}

impl From<gimli::Error> for Cause {
    fn from(error: gimli::Error) -> Self {
        Self(error.to_string())
    }
}

/// In an object that is not linked every section starts at 0, so other code than `own` is moved out of its way.
fn debug_section(image: &[u8], sections: &Sections, name: &str, own: u64) -> Result<Vec<u8>, Cause> {
    const ELSEWHERE: u64 = 1 << 40;
    let Some((index, section)) = sections.section_by_name(LE, name.as_bytes()) else { return Ok(Vec::new()) };
    let (mut bytes, symbols) =
        (contents(section, image, name)?.to_vec(), sections.symbols(LE, image, elf::SHT_SYMTAB)?);
    for table in sections.iter().filter(|it| it.sh_info(LE) as usize == index.0) {
        for entry in table.rela(LE, image)?.iter().flat_map(|(entries, _)| *entries) {
            let number = SymbolIndex(entry.r_sym(LE, false) as usize);
            let symbol = symbols.symbol(number)?;
            let home = symbols.symbol_section(LE, symbol, number)?.map(|home| sections.section(home)).transpose()?;
            let is_other_code =
                home.is_some_and(|it| is_code(it) && own.wrapping_sub(it.sh_offset(LE)) >= it.sh_size(LE));
            let start = symbol.st_value(LE).wrapping_add(if is_other_code { ELSEWHERE } else { 0 });
            let size = relocation::size(entry.r_type(LE, false).0);
            let place = bytes.get_mut(entry.r_offset(LE) as usize..).and_then(|rest| rest.get_mut(..size));
            let place = place.ok_or_else(|| Cause("a relocation lies outside its section".into()))?;
            place.copy_from_slice(&start.wrapping_add_signed(entry.r_addend(LE)).to_le_bytes()[..size]);
        }
    }
    Ok(bytes)
}

fn read(image: &[u8], function: &Function, address: u64) -> Result<Vec<Frame>, Cause> {
    let sections = Header::parse(image)?.sections(LE, image)?;
    let own = function.code.first().and_then(|first| image.element_offset(first)).unwrap_or(0) as u64;
    let loaded = gimli::DwarfSections::load(|id: SectionId| debug_section(image, &sections, id.name(), own))?;
    let context = addr2line::Context::from_dwarf(loaded.borrow(|bytes| EndianSlice::new(bytes, LittleEndian)))?;
    let (mut found, mut frames) = (context.find_frames(address).skip_all_loads()?, Vec::new());
    while let Some(frame) = found.next()? {
        let name = frame.function.as_ref().map(|it| it.raw_name()).transpose()?;
        let location = frame.location.as_ref();
        frames.push(Frame {
            function: name.map(|name| demangle(&name).unwrap_or_else(|| name.into_owned())),
            file: location.and_then(|it| it.file).map(str::to_owned),
            line: location.and_then(|it| it.line),
            column: location.and_then(|it| it.column).filter(|&column| column > 0),
        });
    }
    Ok(frames)
}

impl CodeObject<'_> {
    /// The source of an address in one of its functions, innermost first. Empty without debug information.
    pub fn frames_at(&self, function: &Function, address: u64) -> Result<Vec<Frame>, FileError> {
        read(self.image, function, address).map_err(|cause| cause.at("debug information", 0))
    }
}
