//! What search knows of PTX, intrinsics, builtins, classes and records.

use super::selection::{KINDS, main_instructions};
use super::{Lineage, ptx_text, references, sorted, urls};
use crate::atlas::Atlas;
use crate::catalog::sources::Sources;
use crate::catalog::{GpuSet, Isa};
use crate::explorer::{self, Explorer, Link};
use crate::search::{Document, Hit};

const NAMED_INSTRUCTIONS: usize = 4;

pub(crate) fn documents(atlas: &Atlas) -> Vec<Document> {
    let (catalog, lineage) = (&atlas.catalog, Lineage::new(atlas));
    let (ptx, selection) = (catalog.ptx(), catalog.selection());
    let mut documents = Vec::new();
    documents.extend(ptx.names.iter().map(|name| Document {
        kind: "ptx",
        name: name.name.clone(),
        url: urls::ptx(&name.name),
        summary: ptx_text::summary(&name.name),
        other_names: vec![format!("ptx {}", name.name)],
        keywords: sorted(name.forms.iter().flat_map(|form| ptx.words(form))).join(" ") + " nvidia nvptx cuda",
        weight: 0.7,
        ..Document::default()
    }));
    documents.extend(ptx.targets.iter().map(|target| Document {
        kind: "ptx target",
        name: target.name.clone(),
        url: explorer::urls::with("/ptx", "sm", &target.name),
        summary: format!("The PTX instructions that LLVM allows on `{}`.", target.name),
        other_names: vec![target.name.replace('_', "")],
        weight: 0.3,
        ..Document::default()
    }));
    let construct = |kind, name: &String, operator: Option<u32>| Document {
        kind,
        name: name.clone(),
        url: urls::intrinsic(name),
        summary: becomes(atlas, &operator.map_or_else(Vec::new, |id| main_instructions(atlas, &lineage, id))),
        weight: 0.3,
        ..Document::default()
    };
    documents.extend((0..).zip(&selection.operators).map(|(id, operator)| Document {
        other_names: vec![operator.symbol.clone()],
        ..construct(operator.kind.label(), &operator.name, Some(id))
    }));
    documents.extend(selection.builtins.iter().map(|builtin| construct(KINDS[0], &builtin.name, builtin.intrinsic)));
    if let Some(sources) = catalog.section::<Sources>() {
        let templates = sources.declarations.iter().filter(|declaration| declaration.kind.is_template());
        let templates = templates.map(|it| (it, &sources.files[it.file as usize]));
        let firsts = templates.filter(|(it, file)| {
            let mut alike =
                lineage.declarations(file.isa, &it.name).iter().map(|&id| &sources.declarations[id as usize]);
            alike.find(|other| other.kind.is_template()) == Some(it)
        });
        documents.extend(firsts.map(|(declaration, file)| Document {
            kind: declaration.kind.keyword(),
            name: declaration.name.clone(),
            url: urls::record(file.isa, &declaration.name),
            summary: format!("Defined at {}:{}.", file.name(), declaration.line),
            weight: 0.2,
            ..Document::default()
        }));
        documents.extend(sources.files.iter().map(|file| Document {
            kind: "source",
            name: file.name().to_owned(),
            url: urls::source(&file.path),
            summary: format!("`{}`", file.path),
            weight: 0.2,
            ..Document::default()
        }));
    }
    documents
}

fn becomes(atlas: &Atlas, instructions: &[(Link, GpuSet)]) -> String {
    let described = instructions.iter().take(NAMED_INSTRUCTIONS).map(|(link, gpus)| match gpus.is_empty() {
        true => format!("`{}` in PTX", link.name),
        false => format!("`{}` on {}", link.name, atlas.isa().gpu_ranges(*gpus)),
    });
    let more = if instructions.len() > NAMED_INSTRUCTIONS { "; and more" } else { "" };
    match instructions {
        [] => "Lowered in C++: the records link it to no instruction.".to_owned(),
        _ => format!("Becomes {}{more}.", described.collect::<Vec<_>>().join("; ")),
    }
}

fn hit(kind: &str, link: Link, summary: String) -> Hit {
    Hit { kind: kind.to_owned(), name: link.name, url: link.url, summary }
}

impl Explorer {
    /// The pages that a query names exactly and the index does not hold as such, best first: `refs:NAME`, a PTX
    /// opcode, a record, or a builtin or intrinsic with its instructions.
    pub fn cross_references(&self, typed: &str) -> Vec<Hit> {
        let typed = typed.trim();
        if let Some(url) = references::query_url(typed) {
            return vec![hit(
                "references",
                Link::new(typed, url),
                "The lines of LLVM's .td files that have it.".into(),
            )];
        }
        let is_construct =
            ["__", "llvm.", "@llvm.", "int_"].iter().any(|start| typed.to_lowercase().starts_with(start));
        match is_construct.then(|| self.construct(typed).ok()).flatten() {
            Some(construct) => {
                let operator = self.construct_named(typed).and_then(|found| found.1);
                let main = operator.map_or_else(Vec::new, |id| main_instructions(&self.atlas, self.lineage(), id));
                let own = hit(construct.kind, Link::to(&construct.name, urls::intrinsic), becomes(&self.atlas, &main));
                let instructions = construct.instructions.into_iter().map(|it| {
                    let kind = if it.isa == Isa::Ptx.name() { "ptx" } else { "instruction" };
                    hit(kind, Link::new(it.mnemonic, it.url), it.summary)
                });
                [own].into_iter().chain(instructions).collect()
            }
            None => self.ptx_opcode(typed).into_iter().chain(self.records_named(typed)).collect(),
        }
    }

    /// `fma.rn.f32`, alone or as the start of a line of PTX.
    fn ptx_opcode(&self, typed: &str) -> Option<Hit> {
        let opcode = typed.split_whitespace().find(|word| !word.starts_with('@'))?.trim_end_matches(';');
        let (first, rest) = opcode.split_once('.')?;
        let (_, name) = self.find_ptx_name(first).ok()?;
        let url = explorer::urls::with(&urls::ptx(name), "q", rest);
        Some(hit("ptx", Link::new(opcode, url), ptx_text::summary(name)))
    }

    /// In lower case, a record's name is far likelier to be meant as a word or a mnemonic.
    fn records_named(&self, typed: &str) -> impl Iterator<Item = Hit> {
        let isas = Isa::ALL.into_iter().filter(move |_| typed.contains(|c: char| c.is_ascii_uppercase()));
        isas.filter(move |&isa| self.has_record_page(isa, typed)).map(move |isa| {
            hit("record", Link::new(typed, urls::record(isa, typed)), format!("In LLVM's {} target.", isa.title()))
        })
    }
}
