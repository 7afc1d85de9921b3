//! What search knows of the AMDGPU reference pages.

use std::borrow::Cow;
use std::collections::BTreeSet;

use isadex::catalog::Gpu;

use super::format_names;
use super::formats::describe_format;
use super::gpus::few_products;
use crate::explorer::Reference;
use crate::search::Document;
use crate::urls::Urls;

pub(crate) fn documents(reference: &Reference) -> Vec<Document> {
    instructions(reference)
        .chain(gpus(reference))
        .chain(formats(reference))
        .chain(operands(reference))
        .chain(features(reference))
        .collect()
}

/// `CDNA3: Instinct MI300A, Instinct MI300X`
pub(super) fn gpu_summary(gpu: &Gpu) -> String {
    match few_products(&gpu.products()) {
        _ if gpu.is_generic() => format!("A target for several {} GPUs", gpu.architecture()),
        products if products.is_empty() => gpu.architecture(),
        products => format!("{}: {products}", gpu.architecture()),
    }
}

fn gpus(reference: &Reference) -> impl Iterator<Item = Document> {
    reference.isa().gpus.iter().map(|gpu| Document {
        kind: "gpu",
        name: gpu.name.clone(),
        url: Urls::ROOT.gpu(&gpu.name),
        summary: gpu_summary(gpu),
        other_names: [gpu.other_names.clone(), gpu.products(), gpu.chips().into_iter().map(str::to_owned).collect()]
            .concat(),
        keywords: "GPU".to_owned(),
        weight: if gpu.represents_architecture() { 1.0 } else { 0.9 },
        ..Document::default()
    })
}

fn formats(reference: &Reference) -> impl Iterator<Item = Document> {
    format_names().into_iter().filter(|name| !reference.gpus_with_format(name).is_empty()).map(|name| Document {
        kind: "format",
        name: name.to_owned(),
        url: Urls::ROOT.format(name),
        summary: describe_format(name).1.to_owned(),
        keywords: "encoding format layout opcodes opcode map".to_owned(),
        gpus: reference.gpu_names(reference.gpus_with_format(name)),
        weight: 0.9,
        ..Document::default()
    })
}

fn operands(reference: &Reference) -> impl Iterator<Item = Document> {
    reference.isa().classes.entries().filter_map(|(id, class)| {
        // What is written differs between generations: `glc` is `sc0` on CDNA3.
        let gpus = reference.architectures().iter().map(|architecture| architecture.representative);
        let is_written_by_name = class.registers.is_none();
        let everywhere = gpus
            .filter(|_| is_written_by_name)
            .filter_map(|gpu| reference.describe_class(id, Some(gpu)))
            .map(Cow::into_owned);
        let spellings = everywhere.flat_map(|it| it.values.into_iter().map(|value| value.text).chain([it.syntax]));
        let spellings = spellings.collect::<Vec<_>>().join(" ");
        let words = spellings.split(|c: char| !c.is_alphanumeric() && c != '_');
        let names: BTreeSet<_> = words.filter(|word| word.len() > 2 && word.starts_with(char::is_alphabetic)).collect();
        Some(Document {
            kind: "operand",
            name: class.name.clone(),
            url: Urls::ROOT.operand(&class.name),
            summary: reference.describe_class(id, None)?.about.clone(),
            other_names: names
                .into_iter()
                .filter(|name| name.contains('_') || !name.contains(char::is_uppercase))
                .map(str::to_owned)
                .collect(),
            keywords: "operand class modifier".to_owned(),
            gpus: reference.gpu_names(reference.gpus_naming(id)),
            weight: 0.55,
        })
    })
}

fn features(reference: &Reference) -> impl Iterator<Item = Document> {
    reference.features().map(|(id, feature)| Document {
        kind: "feature",
        name: feature.name.clone(),
        url: Urls::ROOT.feature(&feature.name),
        summary: match reference.isa().gpu_ranges(reference.gpus_with_feature(id)) {
            gpus if gpus.is_empty() => "A feature that is off by default".to_owned(),
            gpus => format!("A feature of {gpus}"),
        },
        other_names: vec![feature.record.clone()],
        gpus: reference.gpu_names(reference.gpus_with_feature(id)),
        weight: 0.6,
        ..Document::default()
    })
}

fn instructions(reference: &Reference) -> impl Iterator<Item = Document> {
    let isa = reference.isa();
    reference.instructions().map(move |id| {
        let aliases = reference.aliases_to(id);
        let gpus = isa.gpus_with(id);
        Document {
            kind: "instruction",
            name: isa.name(id).to_owned(),
            url: Urls::ROOT.instruction(isa.name(id)),
            summary: reference.summary(id, None),
            other_names: aliases.map(|(alias, _)| isa.name(alias.from).to_owned()).collect(),
            keywords: reference.places(id).map(|(place, _)| place.format).collect::<Vec<_>>().join(" "),
            gpus: reference.gpu_names(gpus),
            // What many GPUs have is a little likelier to be meant.
            weight: 0.97 + 0.03 * gpus.len() as f32 / isa.gpus.len() as f32,
        }
    })
}
