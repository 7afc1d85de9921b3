//! The page of one AMDGPU instruction.

use askama::Template;
use axum::Router;
use axum::extract::Path;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;

use super::gpus::GpuGrid;
use super::{App, Page, render};
use crate::catalog::{GpuId, MnemonicId};
use crate::explorer::relatives::{Era, NameOnGpus};
use crate::explorer::{Error, Link, Result, urls};

const MOST_SIBLINGS: usize = 24;

/// Gives HTML that starts with an `<h2 id>`, or nothing when it has nothing to say.
type Section = fn(&Page, MnemonicId, GpuId) -> Result<String>;

/// What follows the encodings, in order.
const SECTIONS: &[Section] = &[
    // One line for each.
    super::meaning::sections,
    super::crossref::section,
];

pub(super) fn routes() -> Router<App> {
    Router::new().route("/amdgpu/{mnemonic}", get(instruction))
}

/// What the chosen GPU has in place of an instruction that it lacks.
enum Instead {
    Renamed(Link),
    /// The assembler takes the name, but for another operation.
    Alias(Link),
    True16,
    Nothing,
}

#[derive(Template)]
#[template(path = "instruction.html")]
struct InstructionPage<'a> {
    page: &'a Page,
    name: &'a str,
    summary: String,
    /// The GPU whose encodings are shown.
    shown: &'a str,
    instead: Option<Instead>,
    other_meaning: Option<NameOnGpus>,
    aliases: Vec<NameOnGpus>,
    formats: Vec<&'static str>,
    grid: GpuGrid<'a>,
    features: Vec<Link>,
    eras: Vec<Era>,
    stem: &'a str,
    siblings: Vec<Link>,
    more_siblings: bool,
    sections: Vec<String>,
}

async fn instruction(page: Page, Path(typed): Path<String>) -> Result<Response> {
    let (explorer, atlas) = (&page.explorer, &page.explorer.atlas);
    let isa = atlas.isa();
    let id = explorer.find_instruction(&typed, page.gpu_id)?;
    let name = isa.name(id);
    if name != typed {
        return Ok(Redirect::temporary(&page.link(urls::instruction(name))).into_response());
    }
    let gpu =
        atlas.nearest_gpu(isa.gpus_with(id), page.gpu_id).ok_or_else(|| Error::internal("a page without a GPU"))?;
    let link = |id| Link::to(isa.name(id), urls::instruction);
    let instead = page.gpu_id.filter(|&chosen| chosen != gpu).map(|chosen| {
        match (atlas.counterpart(id, gpu, chosen), atlas.alias_on(id, chosen)) {
            (Some(renamed), _) => Instead::Renamed(link(renamed)),
            (None, Some(alias)) => Instead::Alias(link(alias)),
            (None, None) if atlas.has_with_true16(chosen, id) => Instead::True16,
            (None, None) => Instead::Nothing,
        }
    });
    let features = atlas.needed_features(id).into_iter().filter(|(_, gpus)| gpus.contains(gpu));
    let (stem, siblings) = atlas.siblings(id, gpu);
    render(&InstructionPage {
        page: &page,
        name,
        summary: atlas.summary(id, Some(gpu)),
        shown: atlas.gpu_name(gpu),
        instead,
        other_meaning: atlas.other_meaning(id, gpu),
        aliases: atlas.aliases_of(id),
        formats: atlas.item(id, Some(gpu)).formats,
        grid: GpuGrid::new(&page, isa.gpus_with(id), Some(gpu)),
        features: features.map(|(feature, _)| atlas.feature_link(feature)).collect(),
        eras: atlas.eras(id, gpu),
        stem,
        more_siblings: siblings.len() > MOST_SIBLINGS,
        siblings: siblings.into_iter().take(MOST_SIBLINGS).map(link).collect(),
        sections: SECTIONS.iter().map(|section| section(&page, id, gpu)).collect::<Result<_>>()?,
    })
}
