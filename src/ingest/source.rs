//! The text of LLVM's `.td` files, as an attachment.

use std::path::Path;

use anyhow::{Context, Result, bail};
use isadex::catalog::Catalog;
use isadex::catalog::sources::Sources;

use super::Attachment;
use crate::generation::source_text::{ATTACHMENT, Stored, text_of};
use crate::ingest::tablegen::tree::{SourceTree, digest};

/// A catalog has one text, so a new one takes the place of the old.
pub(crate) const SOURCE: Attachment = Attachment { name: ATTACHMENT, version: 1, pack, join: |_, new| Ok(new), fits };

fn pack(path: &Path, catalog: &Catalog) -> Result<Vec<u8>> {
    let tree = SourceTree::open(path)?;
    if let Some(release) = catalog.release().filter(|&release| release != tree.release) {
        bail!(
            "it holds LLVM {}, and the catalog is from LLVM {release}; \
             give that release's sources, or make a catalog from these with --llvm",
            tree.release
        );
    }
    let files: Stored = tree.target_files().map(|(_, path, text)| (path, text.as_bytes())).collect();
    let stored = postcard::to_stdvec(&files)?;
    fits(&stored, catalog)?;
    Ok(stored)
}

fn fits(stored: &[u8], catalog: &Catalog) -> Result<()> {
    let sources: &Sources = catalog.section().context(
        "the catalog was made from dumps alone and has no lines to tie text to; give --dumps and --source together",
    )?;
    let faults: Vec<String> = (sources.files.iter())
        .filter_map(|file| match text_of(stored, &file.path) {
            None => Some(format!("{} is missing", file.name())),
            Some(text) => (digest(text) != file.digest).then(|| format!("{} differs", file.name())),
        })
        .collect();
    let more = if faults.len() > 3 { format!(", and {} more files", faults.len() - 3) } else { String::new() };
    if !faults.is_empty() {
        let release = catalog.release().unwrap_or("of an unknown release");
        bail!(
            "it is not the text that the catalog of LLVM {release} was made from: {}{more}",
            faults[..faults.len().min(3)].join(", ")
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(major: u32) -> String {
        let tree = tempfile::tempdir().unwrap();
        let version = format!("set(LLVM_VERSION_MAJOR {major}) set(LLVM_VERSION_MINOR 1) set(LLVM_VERSION_PATCH 1)");
        for (path, text) in [
            ("cmake/Modules/LLVMVersion.cmake", version.as_str()),
            ("llvm/lib/Target/AMDGPU/AMDGPU.td", "def Other;"),
            ("llvm/lib/Target/NVPTX/NVPTX.td", "def Other;"),
        ] {
            let path = tree.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        pack(tree.path(), &Catalog::embedded()).unwrap_err().to_string()
    }

    #[test]
    fn text_of_another_release_or_with_changes_is_refused() {
        assert!(refusal(21).starts_with("it holds LLVM 21.1.1, and the catalog is from LLVM 23.1.1"));
        assert!(refusal(23).contains("AMDGPU.td differs, AMDGPUCallingConv.td is missing"));
    }
}
