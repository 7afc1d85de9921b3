//! What the box knows of PTX.

use isadex::catalog::ptx::is_ptx_target;

use super::ptx_answer::{find_name, find_opcode, find_target, verdict};
use super::ptx_text;
use crate::ptx::{self, TARGETS};
use crate::search::{Document, Hit};
use crate::urls::{self, Urls};

pub(super) fn documents() -> impl Iterator<Item = Document> {
    let names = ptx::names().iter().map(|name| Document {
        kind: "ptx",
        name: name.name.to_owned(),
        url: Urls::ROOT.ptx(name.name),
        summary: ptx_text::opcode_summary(name.name),
        other_names: vec![format!("ptx {}", name.name)],
        keywords: name.words().join(" ") + " nvidia nvptx cuda",
        weight: 0.7,
        ..Document::default()
    });
    let operations = ptx::names().iter().flat_map(|name| name.operations()).filter(|it| it.contains('.'));
    let operations = operations.map(|operation| Document {
        kind: "ptx",
        name: operation.to_owned(),
        url: Urls::ROOT.ptx(operation),
        summary: ptx_text::opcode_summary(operation),
        keywords: "nvidia nvptx cuda".to_owned(),
        weight: 0.5,
        ..Document::default()
    });
    let targets = TARGETS.iter().map(|target| {
        let hardware = target.hardware().map(|it| format!(" {it}.")).unwrap_or_default();
        Document {
            kind: "ptx target",
            name: target.name.to_owned(),
            url: Urls::ROOT.ptx_target(target.name),
            summary: format!("The PTX instructions of `{}`.{hardware}", target.name),
            other_names: target.other_names().map(String::from).chain([target.name.replace('_', "")]).collect(),
            weight: 0.3,
            ..Document::default()
        }
    });
    names.chain(operations).chain(targets)
}

/// For `fma.rn.f32`, alone, in a line of PTX, or beside a target. What cannot be read leads to its name, and says why.
pub(super) fn opcode_hit(urls: Urls, typed: &str) -> Option<Hit> {
    let (targets, words): (Vec<_>, Vec<_>) = typed.split_whitespace().partition(|word| is_ptx_target(word));
    let line = words.join(" ");
    let (name, _) = find_name(urls, &line).ok().filter(|(_, words)| !words.is_empty())?;
    let target = targets.iter().find_map(|typed| find_target(urls, typed).ok());
    let (name, summary) = match find_opcode(urls, &line) {
        Ok(opcode) => {
            let verdict = target.map(|target| verdict(&opcode.needs, target).text + " ").unwrap_or_default();
            let label = if opcode.is_whole { "Needs" } else { "Needs at least" };
            (opcode.text(), format!("{verdict}{label}: {}. {}", opcode.needs.text(), ptx_text::summary_of(&opcode)))
        }
        Err(error) => (name.name.to_owned(), error.with_hint()),
    };
    let url = urls::with_all(urls.ptx(&name), target.map(|target| ("sm", TARGETS[target].name)));
    Some(Hit { kind: "ptx".to_owned(), name, url, summary })
}
