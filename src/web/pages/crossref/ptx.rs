//! `/ptx`.

use std::collections::BTreeMap;
use std::sync::Arc;

use askama::Template;
use askama::filters::Safe;
use axum::Json;
use axum::extract::{FromRequestParts, Path, State};
use axum::http::request::Parts;
use axum::response::Response;
use axum::routing::get;
use isadex::catalog::ptx::WordKind;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::explorer::crossref::ptx::{PtxInstruction, PtxQuery, PtxRow};
use crate::explorer::crossref::ptx_answer::find_target;
use crate::explorer::crossref::ptx_records::PtxForm;
use crate::explorer::{Error, Explorer, Link, List, Paging, Result};
use crate::ptx::TARGETS;
use crate::urls;
use crate::web::components::bits::Escaped;
use crate::web::{App, Page, Pager, Query, render};

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .route("/ptx", get(list))
        .route("/ptx/{name}", get(show))
        .routes(routes!(names))
        .routes(routes!(instruction))
}

/// A request for a PTX page, where `?gpu=` may name an SM target, or the AMD GPU that follows the reader about.
struct PtxPage(Page);

impl FromRequestParts<App> for PtxPage {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let mut page = Page::without_gpu(app, &parts.uri);
        let explorer = page.explorer.clone();
        page.choose(page.parameter("gpu").and_then(|name| explorer.reference.isa().resolve_gpu(name)));
        for (key, value) in &mut page.parameters {
            if key == "sm" || key == "gpu" && page.gpu.is_none() {
                (*key, *value) = ("sm".to_owned(), TARGETS[find_target(explorer.urls, value)?].name.to_owned());
            }
        }
        Ok(Self(page))
    }
}

#[derive(Template)]
#[template(path = "crossref/ptx_names.html")]
struct Names {
    page: Page,
    names: Vec<PtxRow>,
    fragments: Vec<PtxForm>,
}

/// An address with the filters of this page that PTX pages share.
fn with_filters(page: &Page, url: &str) -> String {
    let filters = ["sm", "type", "modifier", "q"].into_iter().filter_map(|key| Some((key, page.parameter(key)?)));
    page.link(filters.fold(url.to_owned(), |url, (key, value)| urls::with(&url, key, value)))
}

fn with_target(page: &Page, url: &str) -> String {
    page.link(page.parameter("sm").map_or_else(|| url.to_owned(), |sm| urls::with(url, "sm", sm)))
}

async fn list(PtxPage(page): PtxPage, Query(query): Query<PtxQuery>) -> Result<Response> {
    let names = page.explorer.ptx_names(&query).await?;
    render(&Names { names, fragments: page.explorer.ptx_fragments(), page })
}

#[derive(Template)]
#[template(path = "crossref/ptx.html")]
struct Show {
    page: Page,
    found: PtxInstruction,
    pager: Pager,
}

impl Show {
    /// The words that can be added, in rows with a title.
    fn further_words(&self) -> Vec<(&'static str, Vec<&Link>)> {
        let titles = [
            ("Modifiers", WordKind::Modifier),
            ("Vectors", WordKind::Vector),
            ("Types", WordKind::Type),
            ("Packed", WordKind::PackedType),
        ];
        let of_kind =
            |kind| Vec::from_iter(self.found.further_words.iter().filter(|it| WordKind::of(&it.name) == kind));
        titles.into_iter().map(|(title, kind)| (title, of_kind(kind))).filter(|row| !row.1.is_empty()).collect()
    }

    /// The targets by the first PTX version in which they have the opcode.
    fn targets_by_version(&self) -> BTreeMap<&str, Vec<&str>> {
        let mut rows: BTreeMap<_, Vec<_>> = BTreeMap::new();
        self.found.answer.needs.targets.iter().for_each(|it| rows.entry(&*it.least_ptx).or_default().push(it.name));
        rows
    }

    /// One operation's summary may be the page's own.
    fn lists_operations(&self) -> bool {
        self.found.operations.iter().any(|it| it.summary != self.found.answer.summary)
    }

    fn has_one_syntax(&self) -> bool {
        self.found.answer.is_whole && self.found.answer.syntax.len() == 1
    }
}

/// Lets a long syntax break before a part or a choice, and dims the parts that may be left out.
fn breakable(syntax: &str) -> Safe<String> {
    let text = Escaped(syntax).to_string().replace('.', "<wbr>.").replace('|', "|<wbr>");
    Safe(text.replace("{<wbr>", "<wbr><span class=\"optional\">{").replace('}', "}</span>"))
}

async fn show(
    PtxPage(page): PtxPage,
    Path(typed): Path<String>,
    Query(query): Query<PtxQuery>,
    Query(paging): Query<Paging>,
) -> Result<Response> {
    let paging = paging.or_limit(60);
    let found = page.explorer.ptx_instruction(&typed, &query, paging).await?;
    render(&Show { pager: page.pager(paging, found.llvm.forms.total), found, page })
}

/// PTX's instructions, by the first word of their opcodes.
#[utoipa::path(
    get,
    path = "/api/v1/ptx",
    params(PtxQuery, Paging),
    responses((status = 200, description = "The names that have an opcode which passes", body = List<PtxRow>)),
)]
async fn names(
    State(explorer): State<Arc<Explorer>>,
    Query(query): Query<PtxQuery>,
    Query(paging): Query<Paging>,
) -> Result<Json<List<PtxRow>>> {
    Ok(Json(paging.of(explorer.ptx_names(&query).await?)))
}

/// A PTX opcode: what it needs, its syntax, its counterparts on AMD's GPUs, and LLVM's forms of it.
///
/// A part that is not known gets a 404 which names it. All forms are given unless `limit` says otherwise. PTX has no binary encoding, so `encodings` is empty.
#[utoipa::path(
    get,
    path = "/api/v1/instructions/ptx/{name}",
    params(("name" = String, Path, description = "An opcode, or its first word and some others", example = "fma.rn.f32"), PtxQuery, Paging),
    responses((status = 200, description = "The instruction", body = PtxInstruction)),
)]
async fn instruction(
    State(explorer): State<Arc<Explorer>>,
    Path(name): Path<String>,
    Query(query): Query<PtxQuery>,
    Query(paging): Query<Paging>,
) -> Result<Json<PtxInstruction>> {
    Ok(Json(explorer.ptx_instruction(&name, &query, paging.or_limit(u32::MAX)).await?))
}
