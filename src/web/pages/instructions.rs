//! The list of instructions, with its filters.

use std::sync::Arc;

use askama::Template;
use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::explorer::crossref::ptx::{PtxQuery, PtxRow};
use crate::explorer::instructions::{InstructionFilters, InstructionItem};
use crate::explorer::{Error, Explorer, List, Paging, Result, format_names, quoted};
use crate::urls::{self, Urls};
use crate::web::{App, Page, Pager, Query, render};

pub(in crate::web) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .route("/instructions", get(list_page))
        .route("/amdgpu", get(async |page: Page| Redirect::temporary(&page.to("/instructions"))))
        .routes(routes!(list))
}

/// A paged table of instructions, for any page that lists some. Write `{{ table|safe }}`.
#[derive(Template)]
#[template(path = "instruction_table.html")]
pub(in crate::web) struct InstructionTable {
    pub list: List<InstructionItem>,
    gpu: Option<String>,
    urls: Urls,
    pager: Pager,
}

impl InstructionTable {
    pub async fn new(page: &Page, filters: &InstructionFilters, paging: Paging) -> Result<Self> {
        let list = page.explorer.instructions(filters, paging).await?;
        Ok(Self { gpu: page.gpu.clone(), urls: page.urls, pager: page.pager(paging, list.total), list })
    }
}

#[derive(Template)]
#[template(path = "instructions.html")]
struct ListPage {
    page: Page,
    table: InstructionTable,
    formats: Vec<&'static str>,
    /// Those that some instruction needs.
    features: Vec<String>,
}

async fn list_page(
    page: Page,
    Query(filters): Query<InstructionFilters>,
    Query(paging): Query<Paging>,
) -> Result<Response> {
    if page.value("isa").eq_ignore_ascii_case("ptx") {
        let filters = page.parameters.iter().filter(|(key, _)| key != "isa");
        let url = filters.fold(page.urls.at("/ptx"), |url, (key, value)| urls::with(&url, key, value));
        return Ok(Redirect::temporary(&page.link(url)).into_response());
    }
    let table = InstructionTable::new(&page, &filters, paging).await?;
    // A filter that is set stays in its menu, even where this GPU has nothing for it.
    let is_set = |key, name: &str| page.value(key).eq_ignore_ascii_case(name);
    let mut formats = format_names();
    let gpus = |format| page.explorer.reference.gpus_with_format(format);
    formats.retain(|name| is_set("format", name) || page.gpu_id.is_none_or(|gpu| gpus(name).contains(gpu)));
    let features = page.explorer.features(None).await?.into_iter();
    let features = features.filter(|it| it.instructions > 0 || is_set("feature", &it.name)).map(|it| it.name).collect();
    render(&ListPage { page, table, formats, features })
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(in crate::web) struct Isa {
    /// `amdgpu` unless told, or `ptx`, which takes the filters of `/ptx`.
    isa: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
pub(in crate::web) enum ListedInstruction {
    Amdgpu(InstructionItem),
    Ptx(PtxRow),
}

/// Instructions in order of name, filtered.
#[utoipa::path(get, path = "/api/v1/instructions", params(Isa, InstructionFilters, Paging),
    responses((status = 200, description = "The instructions", body = List<ListedInstruction>)))]
async fn list(
    State(explorer): State<Arc<Explorer>>,
    Query(Isa { isa }): Query<Isa>,
    Query(filters): Query<InstructionFilters>,
    Query(paging): Query<Paging>,
    Query(ptx): Query<PtxQuery>,
) -> Result<Json<List<ListedInstruction>>> {
    match isa.map(|isa| isa.to_lowercase()).as_deref() {
        None | Some("amdgpu") => {
            Ok(Json(explorer.instructions(&filters, paging).await?.map(ListedInstruction::Amdgpu)))
        }
        Some("ptx") => Ok(Json(paging.of(explorer.ptx_names(&ptx).await?).map(ListedInstruction::Ptx))),
        Some(other) => {
            Err(Error::not_found(format!("There is no ISA named {}: use `amdgpu` or `ptx`.", quoted(other))))
        }
    }
}
