//! What search knows of PTX, intrinsics, builtins, classes and records.

use isadex::catalog::Isa;
use isadex::catalog::ptx::is_ptx_target;
use isadex::catalog::ptx_targets::TargetFacts;
use isadex::catalog::sources::{References, Sources};

use super::{Lineage, constructs, ptx_search, references, sorted};
use crate::explorer::finding::hit;
use crate::explorer::{Explorer, Reference};
use crate::search::{Document, Hit};
use crate::urls::Urls;

pub(crate) fn documents(reference: &Reference) -> Vec<Document> {
    let (catalog, lineage) = (&reference.catalog, Lineage::new(reference));
    let mut documents = Vec::from_iter(ptx_search::documents());
    let converters =
        sorted(reference.isa().rows.iter().map(|row| row.converter)).into_iter().map(|id| &reference.isa().words[id]);
    documents.extend(converters.filter(|name| name.starts_with("cvt")).map(|name| Document {
        kind: "converter",
        name: name.clone(),
        url: Urls::ROOT.matcher("converter", name),
        summary: "The matcher rows that use this converter.".to_owned(),
        weight: 0.2,
        ..Document::default()
    }));
    documents.extend(constructs::documents(reference, &lineage));
    if let Some(sources) = catalog.section::<Sources>() {
        let templates = sources.declarations.iter().filter(|declaration| declaration.kind.is_template());
        // A short name such as `FMA` would come before the instructions. Typed in its own case, it is still found.
        let templates = templates.filter(|it| it.name.contains('_') || it.name.len() > 8);
        let templates = templates.map(|it| (it, &sources.files[it.file as usize]));
        let firsts = templates.filter(|(it, file)| {
            let mut alike =
                lineage.declarations(file.isa, &it.name).iter().map(|&id| &sources.declarations[id as usize]);
            alike.find(|other| other.kind.is_template()) == Some(it)
        });
        documents.extend(firsts.map(|(declaration, file)| Document {
            kind: declaration.kind.keyword(),
            name: declaration.name.clone(),
            url: Urls::ROOT.record(file.isa, &declaration.name),
            summary: format!("Defined at {}:{}.", file.name(), declaration.line),
            weight: 0.2,
            ..Document::default()
        }));
        documents.extend(sources.files.iter().map(|file| Document {
            kind: "source",
            name: file.name().to_owned(),
            url: Urls::ROOT.source(&file.path),
            summary: format!("`{}`", file.path),
            weight: 0.2,
            ..Document::default()
        }));
    }
    documents
}

impl Explorer {
    /// The one page that a query's filters lead to: `refs:NAME`, `defs:NAME`, or `gpu:sm_90a` and `isa:ptx`.
    pub fn filtered_page(&self, typed: &str) -> Option<Hit> {
        if let Some(query) = references::read_query(typed) {
            return Some(hit("references", typed, query.url(self.urls), "The lines of LLVM's .td files that have it."));
        }
        let (mut sm, mut words, mut is_ptx) = (String::new(), Vec::new(), false);
        for word in typed.to_lowercase().split_whitespace() {
            match word.split_once([':', '=']).unwrap_or_default() {
                ("isa", isa) if Isa::named(isa) == Some(Isa::Ptx) => is_ptx = true,
                (key @ ("gpu" | "arch" | "sm"), target) if key == "sm" || is_ptx_target(target) => {
                    (sm, is_ptx) = (target.to_owned(), true);
                }
                _ => words.push(word.to_owned()),
            }
        }
        let words = is_ptx.then(|| words.join(" "))?;
        let list = || hit("ptx", typed, self.urls.ptx_names(&sm, &words), "The PTX instructions that match.");
        let target = if sm.is_empty() || is_ptx_target(&sm) { sm.clone() } else { format!("sm_{sm}") };
        Some(
            ptx_search::opcode_hit(self.urls, &format!("{words} {target}"))
                .filter(|hit| hit.name.contains('.'))
                .unwrap_or_else(list),
        )
    }

    /// The pages that a query names exactly and the index does not hold as such, best first: a PTX opcode, a record
    /// or an identifier.
    pub fn cross_references(&self, typed: &str) -> Vec<Hit> {
        let typed = typed.trim();
        let opcode = ptx_search::opcode_hit(self.urls, typed).or_else(|| self.nvidia_product(typed));
        opcode.into_iter().chain(self.records_named(typed)).collect()
    }

    /// `NVIDIA H100 80GB HBM3`, which has more words than the index knows.
    fn nvidia_product(&self, typed: &str) -> Option<Hit> {
        let target = TargetFacts::of_product(typed)?.name;
        self.index.named(target).ok()?.into_iter().next().map(|hit| self.linked(hit))
    }

    fn records_named(&self, typed: &str) -> Vec<Hit> {
        // In lower case, a name is far likelier to be meant as a word or a mnemonic.
        if !typed.contains(|c: char| c.is_ascii_uppercase()) {
            return Vec::new();
        }
        let isas = Isa::ALL.into_iter().filter(|&isa| self.has_record_page(isa, typed));
        let record =
            |isa: Isa| hit("record", typed, self.urls.record(isa, typed), format!("In LLVM's {} target.", isa.title()));
        let mut hits: Vec<Hit> = isas.map(record).collect();
        let is_camel_case =
            typed.as_bytes().windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
        let has_no_page = || hits.is_empty() && self.index.named(typed).is_ok_and(|pages| pages.is_empty());
        if is_camel_case && has_no_page() && self.catalog.section::<References>().is_some_and(|all| all.has(typed)) {
            hits.extend(self.filtered_page(&format!("refs:{typed}")));
        }
        hits
    }
}
