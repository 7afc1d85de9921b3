//! What search knows of the AMDGPU reference pages.

use super::urls;
use crate::atlas::Atlas;
use crate::search::Document;

pub(crate) fn documents(atlas: &Atlas) -> Vec<Document> {
    instructions(atlas).collect()
}

fn instructions(atlas: &Atlas) -> impl Iterator<Item = Document> {
    let isa = atlas.isa();
    atlas.instructions().map(move |id| {
        let aliases = atlas.aliases().filter(|(alias, _)| alias.to == id);
        let gpus = isa.gpus_with(id);
        Document {
            kind: "instruction",
            name: isa.name(id).to_owned(),
            url: urls::instruction(isa.name(id)),
            summary: atlas.summary(id, None),
            other_names: aliases.map(|(alias, _)| isa.name(alias.from).to_owned()).collect(),
            keywords: atlas.places(id).map(|(place, _)| place.format).collect::<Vec<_>>().join(" "),
            gpus: atlas.gpu_names(gpus),
            // What many GPUs have is a little likelier to be meant.
            weight: 0.97 + 0.03 * gpus.len() as f32 / isa.gpus.len() as f32,
        }
    })
}
