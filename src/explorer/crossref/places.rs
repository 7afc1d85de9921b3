//! Lines of LLVM's sources: where to read them, here or upstream.

use isadex::catalog::Isa;
use isadex::catalog::records::Place;
use isadex::catalog::sources::{SourceFile, Sources};
use serde::Serialize;
use utoipa::ToSchema;

use crate::explorer::{Error, Explorer, Link, Result, names, quoted};
use crate::generation::source_text;
use crate::urls;

/// Where the files that all targets share lie, by how their names begin.
const SHARED_FOLDERS: [(&str, &str); 5] = [
    ("Intrinsics", "llvm/include/llvm/IR"),
    ("Target", "llvm/include/llvm/Target"),
    ("GenericOpcodes", "llvm/include/llvm/Target"),
    ("ValueTypes", "llvm/include/llvm/CodeGen"),
    ("SDNodeProperties", "llvm/include/llvm/CodeGen"),
];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
pub(crate) struct Location {
    /// The file's name.
    pub file: String,
    pub line: u32,
    /// The line on this site if the source text is attached, and else upstream if the release has a tag.
    pub url: Option<String>,
}

impl Explorer {
    /// Absent for a catalog that was made from dumps alone.
    pub fn sources(&self) -> Option<&Sources> {
        self.catalog.section()
    }

    pub fn needed_sources(&self) -> Result<&Sources> {
        self.sources().ok_or_else(|| {
            Error::not_found(
                "This catalog was made from dumps alone, which hold no references. \
                 `isadex ingest --dumps DIR --source PATH` adds them.",
            )
        })
    }

    pub fn has_source_text(&self) -> bool {
        self.attachment(source_text::ATTACHMENT).is_some()
    }

    pub fn source_text(&self, file: &SourceFile) -> Option<&str> {
        source_text::text_of(self.attachment(source_text::ATTACHMENT)?, &file.path)
    }

    /// A file by its name or the end of its path, in any letter case, with or without `.td`.
    pub fn find_source_file(&self, typed: &str) -> Result<(u32, &SourceFile)> {
        let files = &self.needed_sources()?.files;
        let wanted = format!("/{}.td", typed.trim().trim_start_matches('/').to_lowercase().trim_end_matches(".td"));
        (0..).zip(files).find(|(_, file)| format!("/{}", file.path.to_lowercase()).ends_with(&wanted)).ok_or_else(
            || {
                let name = typed.rsplit('/').next().unwrap_or(typed);
                let near: Vec<Link> =
                    names::nearest(name, files.iter().map(SourceFile::name), |name| self.urls.source(name));
                Error::not_found(format!("Neither target has a file named {}.", quoted(typed))).suggesting(near)
            },
        )
    }

    /// A file at the release's tag. A snapshot between releases has none.
    pub fn upstream(&self, path: &str) -> Option<String> {
        let release = self.catalog.release().filter(|release| !release.ends_with("git"))?;
        Some(urls::upstream(release, path))
    }

    pub(super) fn location_in(&self, file: &SourceFile, line: u32) -> Location {
        let url = if self.has_source_text() { Some(self.urls.source(&file.path)) } else { self.upstream(&file.path) };
        Location { file: file.name().to_owned(), line, url: url.map(|url| urls::at_line(&url, line)) }
    }

    pub(super) fn location(&self, name: &str, line: u32) -> Location {
        if let Some(file) = self
            .sources()
            .and_then(|sources| sources.files.iter().find(|file| file.path.ends_with(name) && file.name() == name))
        {
            return self.location_in(file, line);
        }
        let folder = SHARED_FOLDERS.iter().find(|(start, _)| name.starts_with(start));
        let url = folder.and_then(|(_, folder)| self.upstream(&format!("{folder}/{name}")));
        Location { file: name.to_owned(), line, url: url.map(|url| urls::at_line(&url, line)) }
    }

    pub(super) fn location_of(&self, isa: Isa, place: Place) -> Location {
        self.location(&self.catalog.records(isa).files[place.file as usize], place.line)
    }
}
