//! What search knows of PTX, intrinsics, builtins, classes and records.

use isadex::catalog::Isa;
use isadex::catalog::ptx::is_ptx_target;
use isadex::catalog::ptx_targets::TargetFacts;
use isadex::catalog::sources::{References, Sources};

use super::{Lineage, constructs, ptx_text, references, sorted};
use crate::explorer::Reference;
use crate::explorer::{Explorer, Link};
use crate::search::{Document, Hit};
use crate::urls::Urls;

pub(crate) fn documents(reference: &Reference) -> Vec<Document> {
    let (catalog, lineage) = (&reference.catalog, Lineage::new(reference));
    let ptx = catalog.ptx();
    let mut documents = Vec::new();
    documents.extend(ptx.names.iter().map(|name| Document {
        kind: "ptx",
        name: name.name.clone(),
        url: Urls::ROOT.ptx(&name.name),
        summary: ptx_text::summary(&name.name),
        other_names: vec![format!("ptx {}", name.name)],
        keywords: sorted(name.forms.iter().flat_map(|form| ptx.words(form))).join(" ") + " nvidia nvptx cuda",
        weight: 0.7,
        ..Document::default()
    }));
    let operations = ptx.names.iter().flat_map(|name| ptx_text::operations(&Vec::from_iter(&name.forms)));
    documents.extend(operations.map(|(name, summary)| Document {
        kind: "ptx",
        name: name.to_owned(),
        url: ptx_text::operation_url(Urls::ROOT, name),
        summary,
        keywords: "nvidia nvptx cuda".to_owned(),
        weight: 0.5,
        ..Document::default()
    }));
    documents.extend(ptx.targets.iter().map(|target| {
        let facts = TargetFacts::of(&target.name);
        let hardware = facts.as_ref().and_then(TargetFacts::hardware).map(|it| format!(" {it}.")).unwrap_or_default();
        let products = facts.iter().flat_map(TargetFacts::other_names).map(String::from);
        Document {
            kind: "ptx target",
            name: target.name.clone(),
            url: Urls::ROOT.ptx_target(&target.name),
            summary: format!("The PTX instructions that LLVM allows on `{}`.{hardware}", target.name),
            other_names: products.chain([target.name.replace('_', "")]).collect(),
            weight: 0.3,
            ..Document::default()
        }
    }));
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

fn hit(kind: &str, link: Link, summary: String) -> Hit {
    Hit { kind: kind.to_owned(), name: link.name, url: link.url, summary }
}

impl Explorer {
    /// The one page that a query's filters lead to: `refs:NAME`, `defs:NAME`, or `gpu:sm_90a` and `isa:ptx`.
    pub fn filtered_page(&self, typed: &str) -> Option<Hit> {
        if let Some(query) = references::read_query(typed) {
            return Some(hit(
                "references",
                Link::new(typed, query.url(self.urls)),
                "The lines of LLVM's .td files that have it.".into(),
            ));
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
        let url = self.urls.ptx_names(&sm, &words.join(" "));
        is_ptx.then(|| hit("ptx", Link::new(typed, url), "The PTX instructions that match.".into()))
    }

    /// The pages that a query names exactly and the index does not hold as such, best first: a PTX opcode, a record
    /// or an identifier.
    pub fn cross_references(&self, typed: &str) -> Vec<Hit> {
        let typed = typed.trim();
        let opcode = self.ptx_opcode(typed).or_else(|| self.nvidia_product(typed));
        opcode.into_iter().chain(self.records_named(typed)).collect()
    }

    /// `fma.rn.f32`, alone or as the start of a line of PTX.
    fn ptx_opcode(&self, typed: &str) -> Option<Hit> {
        let opcode = typed.split_whitespace().find(|word| !word.starts_with('@'))?.trim_end_matches(';');
        let (first, rest) = opcode.split_once('.')?;
        let (_, name) = super::ptx::find_name(self.urls, self.catalog.ptx(), first).ok()?;
        let lower = opcode.to_lowercase();
        let url = match ptx_text::operation(&lower) {
            Some((operation, _)) if operation == lower => ptx_text::operation_url(self.urls, operation),
            _ => self.urls.ptx_where(name, "q", rest),
        };
        Some(hit("ptx", Link::new(opcode, url), ptx_text::opcode_summary(&lower)))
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
        let record = |isa: Isa| {
            hit("record", Link::new(typed, self.urls.record(isa, typed)), format!("In LLVM's {} target.", isa.title()))
        };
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
