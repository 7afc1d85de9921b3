//! `/intrinsics`.

use std::sync::Arc;

use askama::Template;
use axum::Json;
use axum::extract::{Path, State};
use axum::response::Response;
use axum::routing::get;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::explorer::crossref::selection::{Construct, ConstructQuery, ConstructRow, Selected};
use crate::explorer::{Explorer, List, Paging, Result};
use crate::web::{App, Page, Pager, Query, render};

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .route("/intrinsics", get(list))
        .route("/intrinsics/{name}", get(show))
        .routes(routes!(constructs))
        .routes(routes!(construct))
}

#[derive(Template)]
#[template(path = "crossref/intrinsics.html")]
struct Constructs {
    page: Page,
    found: List<ConstructRow>,
    pager: Pager,
}

async fn list(page: Page, Query(query): Query<ConstructQuery>, Query(paging): Query<Paging>) -> Result<Response> {
    let found = page.explorer.constructs(&query, paging).await?;
    render(&Constructs { pager: page.pager(paging, found.total), found, page })
}

#[derive(Template)]
#[template(path = "crossref/intrinsic.html")]
struct Show {
    page: Page,
    found: Construct,
}

impl Show {
    fn isas(&self) -> impl Iterator<Item = &[Selected]> {
        self.found.instructions.chunk_by(|a, b| a.isa == b.isa)
    }

    fn is_on_chosen_gpu(&self, selected: &Selected) -> bool {
        selected.gpus.iter().any(|gpu| self.page.is_on(gpu))
    }

    /// A search for the words of a name that the records link to nothing.
    fn search(&self) -> String {
        let name = self.found.operator.as_ref().map_or(&self.found.name, |operator| &operator.name);
        let is_prefix = |word: &&str| ["", "builtin", "llvm", "amdgcn", "nvvm", "raw", "struct", "ptr"].contains(word);
        self.page.urls.search(&name.split(['.', '_']).filter(|word| !is_prefix(word)).collect::<Vec<_>>().join(" "))
    }
}

async fn show(page: Page, Path(name): Path<String>) -> Result<Response> {
    render(&Show { found: page.explorer.construct(&name)?, page })
}

/// Clang's builtins, LLVM's intrinsics, and the selection DAG nodes that patterns match.
#[utoipa::path(
    get,
    path = "/api/v1/intrinsics",
    params(ConstructQuery, Paging),
    responses((status = 200, description = "Builtins first, then by name", body = List<ConstructRow>)),
)]
async fn constructs(
    State(explorer): State<Arc<Explorer>>,
    Query(query): Query<ConstructQuery>,
    Query(paging): Query<Paging>,
) -> Result<Json<List<ConstructRow>>> {
    Ok(Json(explorer.constructs(&query, paging).await?))
}

/// The instructions that a builtin, intrinsic or node becomes, and the GPUs that have them.
#[utoipa::path(
    get,
    path = "/api/v1/intrinsics/{name}",
    params(("name" = String, Path, description = "A builtin, intrinsic or node", example = "llvm.amdgcn.ds.bpermute")),
    responses((status = 200, description = "What it becomes", body = Construct)),
)]
async fn construct(State(explorer): State<Arc<Explorer>>, Path(name): Path<String>) -> Result<Json<Construct>> {
    Ok(Json(explorer.construct(&name)?))
}
