//! Operand classes and modifiers.

use std::sync::Arc;

use askama::Template;
use axum::Json;
use axum::extract::{Path, State};
use axum::response::Response;
use axum::routing::get;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::gpus::GpuGrid;
use super::instructions::InstructionTable;
use crate::explorer::instructions::InstructionFilters;
use crate::explorer::operands::{ClassDetail, ClassItem};
use crate::explorer::{Explorer, List, Paging, Result};
use crate::web::query::OnGpu;
use crate::web::{App, Page, Query, render};

/// Each kind of class, in the order of the page, with its heading and a gloss.
const KINDS: [(&str, &str, &str); 4] = [
    ("modifier", "Modifiers", "written by name after the operands"),
    ("immediate", "Immediates", "numbers and symbolic values in the instruction itself"),
    ("register", "Registers", "by width"),
    ("source", "Sources", "a register or a constant, by width"),
];

/// A longer table of values starts folded.
const VALUES_SHOWN_OPEN: usize = 40;

pub(in crate::web) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .route("/operands", get(list_page))
        .route("/operands/{class}", get(class_page))
        .routes(routes!(list))
        .routes(routes!(class))
}

#[derive(Template)]
#[template(path = "operands.html")]
struct ListPage {
    page: Page,
    classes: Vec<ClassItem>,
}

impl ListPage {
    fn of_kind(&self, kind: &str) -> Vec<&ClassItem> {
        self.classes.iter().filter(|class| class.kind == kind).collect()
    }
}

async fn list_page(page: Page) -> Result<Response> {
    render(&ListPage { classes: page.explorer.classes(page.gpu_id).await?, page })
}

#[derive(Template)]
#[template(path = "operand.html")]
struct ClassPage<'a> {
    page: &'a Page,
    grid: GpuGrid<'a>,
    detail: ClassDetail,
    table: InstructionTable,
}

impl ClassPage<'_> {
    /// The parts of the guide that bear on this class: anchor and title.
    fn reading(&self) -> &'static [(&'static str, &'static str)] {
        match (self.detail.class.kind, self.detail.class.name.to_lowercase()) {
            ("source", _) => &[("constants", "Constants and literals"), ("constant-bus", "The constant bus")],
            (_, name) if name.starts_with("dpp") || name == "swizzle" => &[("lanes", "Which lane reads which")],
            (_, name) if name.ends_with("waitcnt") => &[("counters", "Wait counters")],
            _ => &[],
        }
    }
}

async fn class_page(page: Page, Path(typed): Path<String>, Query(paging): Query<Paging>) -> Result<Response> {
    let detail = page.explorer.class(page.explorer.reference.find_class(&typed)?, page.gpu_id).await?;
    let role = page.parameter("role").map(str::to_owned);
    let filters = InstructionFilters { gpu: page.gpu.clone(), operand_class: Some(typed), role, ..Default::default() };
    let table = InstructionTable::new(&page, &filters, paging.or_limit(50)).await?;
    render(&ClassPage { page: &page, grid: GpuGrid::new(&page, detail.set, detail.shown), detail, table })
}

/// Operand classes and modifiers.
#[utoipa::path(get, path = "/api/v1/operands", params(OnGpu, Paging),
    responses((status = 200, description = "The classes", body = List<ClassItem>)))]
async fn list(
    State(explorer): State<Arc<Explorer>>,
    Query(on): Query<OnGpu>,
    Query(paging): Query<Paging>,
) -> Result<Json<List<ClassItem>>> {
    Ok(Json(paging.of(explorer.classes(on.resolve(&explorer)?).await?)))
}

/// One operand class or modifier, with its encoded values.
///
/// For the instructions that use it, ask `/instructions?operand_class=`.
#[utoipa::path(get, path = "/api/v1/operands/{class}",
    params(("class" = String, Path, description = "LLVM's name for it.", example = "VSrc_f32"), OnGpu),
    responses((status = 200, description = "The class", body = ClassDetail)))]
async fn class(
    State(explorer): State<Arc<Explorer>>,
    Path(name): Path<String>,
    Query(on): Query<OnGpu>,
) -> Result<Json<ClassDetail>> {
    Ok(Json(explorer.class(explorer.reference.find_class(&name)?, on.resolve(&explorer)?).await?))
}
