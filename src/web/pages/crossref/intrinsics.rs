//! `/intrinsics`.

use std::sync::Arc;

use askama::Template;
use axum::Json;
use axum::extract::{Path, State};
use axum::response::Response;
use axum::routing::get;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::explorer::crossref::builtins::{CallOutcome, CompiledBuiltin, CompiledCall};
use crate::explorer::crossref::constructs::{Construct, ConstructQuery, ConstructRow};
use crate::explorer::crossref::selection::Selected;
use crate::explorer::{Explorer, List, Paging, Result};
use crate::web::pages::gpus::GpuGrid;
use crate::web::query::OnGpu;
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
    /// Whether the chosen GPU hides instructions that it becomes on others.
    has_more_elsewhere: bool,
}

impl Show {
    fn isas(&self) -> impl Iterator<Item = &[Selected]> {
        self.found.instructions.chunk_by(|a, b| a.isa == b.isa)
    }

    /// A search for the words of a name that the records link to nothing.
    fn search(&self) -> String {
        let name = self.found.operator.as_ref().map_or(&self.found.name, |operator| &operator.name);
        let is_prefix = |word: &&str| ["", "builtin", "llvm", "amdgcn", "nvvm", "raw", "struct", "ptr"].contains(word);
        self.page.urls.search(&name.split(['.', '_']).filter(|word| !is_prefix(word)).collect::<Vec<_>>().join(" "))
    }
}

#[derive(Template)]
#[template(path = "crossref/builtin.html")]
struct ShowCompiled<'a> {
    page: &'a Page,
    found: &'a Construct,
    /// For the chosen GPU.
    compiled: &'a CompiledBuiltin,
    /// The main call's, for all GPUs.
    outcomes: &'a [CallOutcome],
    grid: GpuGrid<'a>,
}

impl ShowCompiled<'_> {
    fn main(&self) -> &CompiledCall {
        &self.compiled.calls[0]
    }

    /// The main call's on the chosen GPU.
    fn outcome(&self, wave64: bool) -> Option<&CallOutcome> {
        self.main().outcomes.iter().find(|it| it.wave64 == wave64).filter(|_| self.page.gpu.is_some())
    }

    /// With a line for each parameter, where one line would be too long to read.
    fn declaration(&self) -> String {
        const LONGEST_LINE: usize = 100;
        let text = self.compiled.declaration;
        if text.len() <= LONGEST_LINE { text.into() } else { text.replacen('(', "(\n    ", 1).replace(", ", ",\n    ") }
    }
}

async fn show(page: Page, Path(name): Path<String>) -> Result<Response> {
    let found = page.explorer.construct(&name, page.gpu_id)?;
    if let Some((compiled, everywhere)) = found.compiled.as_ref().zip(page.explorer.compiled_builtin(&found.name, None))
    {
        let grid = GpuGrid::new(&page, compiled.gpus, page.gpu_id);
        return render(&ShowCompiled {
            page: &page,
            found: &found,
            compiled,
            outcomes: &everywhere.calls[0].outcomes,
            grid,
        });
    }
    let has_more_elsewhere =
        page.gpu.is_some() && page.explorer.construct(&name, None)?.instructions.len() > found.instructions.len();
    render(&Show { found, has_more_elsewhere, page })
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
    params(("name" = String, Path, description = "A builtin, intrinsic or node", example = "llvm.amdgcn.ds.bpermute"), OnGpu),
    responses((status = 200, description = "What it becomes", body = Construct)),
)]
async fn construct(
    State(explorer): State<Arc<Explorer>>,
    Path(name): Path<String>,
    Query(on): Query<OnGpu>,
) -> Result<Json<Construct>> {
    Ok(Json(explorer.construct(&name, on.resolve(&explorer)?)?))
}
