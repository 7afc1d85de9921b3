//! Reads AMD's machine-readable ISA files for `ingest --amd-xml`.

mod xml;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use isadex::catalog::Catalog;
use isadex::limits;

use super::Attachment;
use crate::generation::descriptions::{self, ARCHITECTURES, Specification};
use crate::progress::warn;

/// Descriptions are looked up by name, so they suit any catalog.
pub(crate) const ATTACHMENT: Attachment =
    Attachment { name: descriptions::ATTACHMENT, version: 1, pack: |path, _| pack(path), join, fits };

fn fits(stored: &[u8], _: &Catalog) -> Result<()> {
    Specification::unpack(stored).map(drop)
}

/// A new file replaces only the one for the same architecture.
fn join(stored: &[u8], new: Vec<u8>) -> Result<Vec<u8>> {
    let both = Specification::unpack(stored)?.into_iter().chain(Specification::unpack(&new)?);
    let by_gpus = BTreeMap::from_iter(both.map(|specification| (specification.gpus(), specification)));
    Ok(postcard::to_stdvec(&Vec::from_iter(by_gpus.into_values()))?)
}

fn pack(path: &Path) -> Result<Vec<u8>> {
    let mut found = BTreeMap::new();
    for file in xml_files(path)? {
        let Some(specification) = read(&file).with_context(|| format!("cannot read {}", file.display()))? else {
            continue;
        };
        let name = specification.architecture.clone();
        let Some(gpus) = specification.gpus() else {
            warn(format!("{} is left out: it is for {name}, which is not known", file.display()));
            continue;
        };
        ensure!(!specification.entries.is_empty(), "{} describes no instruction", file.display());
        ensure!(found.insert(gpus, specification).is_none(), "two files describe {name}; keep one of them");
    }
    let known = ARCHITECTURES.iter().map(|(name, ..)| *name).collect::<Vec<_>>().join(", ");
    ensure!(!found.is_empty(), "found no AMD ISA specification, such as amdgpu_isa_rdna4.xml, for any of {known}");
    Ok(postcard::to_stdvec(&found.into_values().collect::<Vec<_>>())?)
}

fn xml_files(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.is_file() && file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("xml")));
    files.sort();
    Ok(files)
}

fn read(path: &Path) -> Result<Option<Specification>> {
    let file = File::open(path)?;
    let limit = limits::AMD_XML_BYTES;
    ensure!(file.metadata()?.len() <= limit, "it is larger than {} MiB", limit >> 20);
    xml::read(BufReader::new(std::io::Read::take(file, limit)))
}

#[cfg(test)]
pub(crate) mod tests {
    use isadex::catalog::Gfx;

    use super::*;

    /// AMD's schema, with words of our own.
    pub(crate) const SAMPLE: &str = "<?xml version=\"1.0\"?>
<Spec>
  <Document><Copyright>Copyright (c) Sample</Copyright><License>MIT</License><ReleaseDate>2025-01-02</ReleaseDate></Document>
  <ISA>
    <Architecture><ArchitectureName>AMD RDNA 3.5</ArchitectureName></Architecture>
    <Encodings><Encoding><Description>Not an instruction.</Description></Encoding></Encodings>
    <Instructions>
      <Instruction>
        <InstructionName>DS_LOAD_B32</InstructionName>
        <AliasedInstructionNames><InstructionName>DS_READ_B32</InstructionName></AliasedInstructionNames>
        <Description>Reads if a &lt;b&gt; &amp; c.
Second line.</Description>
        <InstructionEncodings><Operand><Description>Nested.</Description></Operand></InstructionEncodings>
      </Instruction>
    </Instructions>
  </ISA>
</Spec>";

    fn pack_folder(files: &[(&str, &str)]) -> Result<Vec<Specification>> {
        let folder = tempfile::tempdir()?;
        files.iter().try_for_each(|(name, text)| fs::write(folder.path().join(name), text))?;
        Specification::unpack(&pack(folder.path())?)
    }

    #[test]
    fn reads_descriptions_however_the_file_was_saved() {
        for text in [SAMPLE.to_owned(), format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"))] {
            let files = [("isa.XML", text.as_str()), ("patch.xml", "<IsaAdditions></IsaAdditions>"), ("notes.md", "<")];
            let [specification] = &pack_folder(&files).unwrap()[..] else { panic!("one file is a specification") };
            assert_eq!(specification.entry(&["ds_read_b32"]).unwrap().description, "Reads if a <b> & c.\nSecond line.");
            assert!(specification.covers(Gfx(0x1151)) && !specification.covers(Gfx(0x1100)));
        }
    }

    #[test]
    fn says_why_it_refuses() {
        let reason = |files: &[(&str, &str)]| format!("{:#}", pack_folder(files).unwrap_err());
        assert!(reason(&[("a.xml", SAMPLE.split("</ISA>").next().unwrap())]).contains("cut short"));
        assert!(reason(&[("a.xml", &SAMPLE.replace("</ISA>", "</Other>"))]).contains("damaged"));
        assert!(reason(&[("a.xml", SAMPLE), ("b.xml", SAMPLE)]).contains("two files describe AMD RDNA 3.5"));
        assert!(reason(&[("a.xml", &SAMPLE.replace("3.5", "9"))]).contains("found no AMD ISA specification"));
        assert!(reason(&[("a.xml", &"<Spec>".repeat(1000))]).contains("nested too deeply"));
    }
}
