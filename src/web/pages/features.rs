//! Features, and what each unlocks.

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
use crate::explorer::features::FeatureDetail;
use crate::explorer::gpus::FeatureItem;
use crate::explorer::instructions::InstructionFilters;
use crate::explorer::{Explorer, List, Paging, Result};
use crate::web::query::OnGpu;
use crate::web::{App, Page, Query, render};

pub(in crate::web) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .route("/features", get(list_page))
        .route("/features/{feature}", get(feature_page))
        .routes(routes!(list))
        .routes(routes!(feature))
}

#[derive(Template)]
#[template(path = "features.html")]
struct ListPage {
    page: Page,
    unlocking: Vec<FeatureItem>,
    others: Vec<FeatureItem>,
}

async fn list_page(page: Page) -> Result<Response> {
    let features = page.explorer.features(page.gpu_id).await?;
    let (unlocking, others) = features.into_iter().partition(|feature| feature.instructions > 0);
    render(&ListPage { page, unlocking, others })
}

#[derive(Template)]
#[template(path = "feature.html")]
struct FeaturePage<'a> {
    page: &'a Page,
    feature: FeatureDetail,
    availability: String,
    grid: GpuGrid<'a>,
    table: InstructionTable,
}

async fn feature_page(page: Page, Path(typed): Path<String>, Query(paging): Query<Paging>) -> Result<Response> {
    let reference = &page.explorer.reference;
    let id = reference.find_feature(&typed)?;
    let gpus = reference.gpus_with_feature(id);
    let filters = InstructionFilters { gpu: page.gpu.clone(), feature: Some(typed), ..Default::default() };
    let table = InstructionTable::new(&page, &filters, paging).await?;
    let (availability, grid) = (reference.isa().gpu_ranges(gpus), GpuGrid::new(&page, gpus, page.gpu_id));
    render(&FeaturePage { page: &page, feature: reference.feature(id), availability, grid, table })
}

/// LLVM's features, in order of name.
#[utoipa::path(get, path = "/api/v1/features", params(OnGpu, Paging),
    responses((status = 200, description = "The features", body = List<FeatureItem>)))]
async fn list(
    State(explorer): State<Arc<Explorer>>,
    Query(on): Query<OnGpu>,
    Query(paging): Query<Paging>,
) -> Result<Json<List<FeatureItem>>> {
    Ok(Json(paging.of(explorer.features(on.resolve(&explorer)?).await?)))
}

/// One feature.
///
/// For the instructions that it unlocks, ask `/instructions?feature=`.
#[utoipa::path(get, path = "/api/v1/features/{feature}",
    params(("feature" = String, Path, description = "As `-mattr` spells it, or LLVM's record.", example = "mai-insts")),
    responses((status = 200, description = "The feature", body = FeatureDetail)))]
async fn feature(State(explorer): State<Arc<Explorer>>, Path(name): Path<String>) -> Result<Json<FeatureDetail>> {
    Ok(Json(explorer.reference.feature(explorer.reference.find_feature(&name)?)))
}
