//! The home page, and what the box finds.

use std::sync::Arc;

use askama::Template;
use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use isadex::catalog::GpuId;
use serde::Deserialize;
use tokio::runtime::Handle;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::workbench::Submission;
use super::workbench::editor::{self, OwnOrigin};
use crate::explorer::finding::Found;
use crate::explorer::formats::FormatItem;
use crate::explorer::gpus::GpuItem;
use crate::explorer::limits::Limits;
use crate::explorer::typed_code::may_be_code;
use crate::explorer::{Explorer, Paging, Result};
use crate::urls;
use crate::web::query::{check_length, read_json};
use crate::web::server::Expected;
use crate::web::{App, Page, Pager, Query, render};

const RESULTS_ON_A_PAGE: u32 = 40;

/// What the box takes, each with a query to try.
const EXAMPLES: &[(&str, &str)] = &[
    ("A name", "ds_read2_b32"),
    ("Parts of a name", "mfma 16x16 bf16"),
    ("A phrase", "atomic add float"),
    ("On one GPU", "atomic add MI300X"),
    ("An opcode", "vop3p opcode 0x4d gfx942"),
    ("Hex", "7e000301"),
    ("Assembly", "v_fma_f32 v0, v1, s2, 1.0"),
    ("A GPU", "RX 7900 XTX"),
];

pub(in crate::web) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .route("/", get(home))
        .route("/search", get(search_page).post(submitted))
        .routes(routes!(search, search_privately))
}

#[derive(Template)]
#[template(path = "home.html")]
struct Home {
    page: Page,
    instructions: usize,
    /// The GPU that stands for each architecture, newest first.
    gpus: Vec<GpuItem>,
    formats: Vec<FormatItem>,
}

async fn home(page: Page) -> Result<Response> {
    let reference = &page.explorer.reference;
    render(&Home {
        instructions: reference.instructions().count(),
        gpus: reference
            .architectures()
            .iter()
            .rev()
            .map(|architecture| reference.gpu_item(architecture.representative))
            .collect(),
        formats: page.explorer.formats(page.gpu_id).await?,
        page,
    })
}

#[derive(Template)]
#[template(path = "search.html")]
struct SearchPage {
    page: Page,
    query: String,
    found: Found,
    pager: Pager,
}

async fn search_page(page: Page, Query(paging): Query<Paging>) -> Result<Response> {
    let Some(query) = page.parameter("q") else { return home(page).await };
    let paging = paging.or_limit(RESULTS_ON_A_PAGE);
    let found = page.explorer.find(query, page.gpu_id, paging).await?;
    let url = match &found.code {
        // This code has been in an address already, and from a query it opens without a script.
        Some(code) => Some(urls::with_all(
            page.urls.at("/workbench"),
            [("gpu", code.gpu.as_deref().unwrap_or_default()), (code.side.name(), &code.text)],
        )),
        None => found.direct.clone(),
    };
    match url {
        Some(url) => Ok(Redirect::to(&page.link(url)).into_response()),
        None => {
            render(&SearchPage { pager: page.pager(paging, found.hits.total), query: query.to_owned(), found, page })
        }
    }
}

/// The box posts, since it takes code and proxies log addresses. Names and phrases go on to an address of their own.
async fn submitted(page: Page, origin: OwnOrigin, submission: Submission) -> Result<Response> {
    let answer = submission.answer(move |question: PrivateQuestion, quota| {
        let (mut page, query, paging) = (page.clone(), question.q.trim(), Paging::first(RESULTS_ON_A_PAGE));
        page.choose(question.gpu(&page.explorer)?);
        let mut found = question.answer(&page.explorer, &page.limits, paging)?;
        if let Some(code) = found.code.take() {
            page.visit(page.explorer.reference.find_optional_gpu(code.gpu.as_deref())?);
            return editor::open(page, code, &origin, quota);
        } else if found.direct.is_some() || !may_be_code(query) {
            return Ok(
                Redirect::to(&page.link(found.direct.unwrap_or_else(|| page.urls.search(query)))).into_response()
            );
        }
        let mut paged = page.clone();
        paged.parameters.push(("q".to_owned(), query.to_owned()));
        paged.parameters.extend(page.gpu.clone().map(|gpu| ("gpu".to_owned(), gpu)));
        render(&SearchPage { pager: paged.pager(paging, found.hits.total), query: query.to_owned(), found, page })
    });
    answer.await
}

#[derive(Deserialize, ToSchema)]
struct PrivateQuestion {
    /// Anything that the box takes.
    #[schema(example = "v_mov_b32 v0, v1")]
    q: String,
    /// Ranks this GPU's instructions first, and applies filters to it.
    gpu: Option<String>,
    /// How many pages to give, up to 100.
    limit: Option<u32>,
}

impl PrivateQuestion {
    fn gpu(&self, explorer: &Explorer) -> Result<Option<GpuId>> {
        explorer.reference.find_optional_gpu(self.gpu.as_deref().filter(|gpu| !gpu.trim().is_empty()))
    }

    /// For a job's thread.
    fn answer(&self, explorer: &Explorer, limits: &Limits, paging: Paging) -> Result<Found> {
        [Some(&self.q), self.gpu.as_ref()].into_iter().flatten().try_for_each(|text| check_length(text, limits))?;
        Handle::current().block_on(explorer.find(&self.q, self.gpu(explorer)?, paging))
    }
}

/// The same search with its query in the body, which keeps code out of the logs of proxies.
#[utoipa::path(post, path = "/api/v1/search", request_body = PrivateQuestion,
    responses((status = 200, description = "The pages", body = Found)))]
async fn search_privately(State(app): State<App>, body: Body) -> Result<Response> {
    const MOST: u32 = 100;
    let (explorer, limits, jobs) = (app.explorer.clone(), app.settings().limits, &app.shared.jobs);
    jobs.run(jobs.receive(body, Expected::Json).await?, move |body, _| {
        let question: PrivateQuestion = read_json(&body)?;
        let paging = Paging::first(question.limit.unwrap_or(MOST).min(MOST));
        Ok(Json(question.answer(&explorer, &limits, paging)?).into_response())
    })
    .await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(in crate::web) struct Question {
    /// Anything that the box takes: a name, a phrase, a GPU or an opcode among the words, filters such as `format:vop3p`, hex or assembly.
    #[param(example = "atomic add float")]
    #[serde(default)]
    q: String,
    /// Ranks this GPU's instructions first, and applies filters to it.
    gpu: Option<String>,
}

/// The pages that match a query, best first.
#[utoipa::path(get, path = "/api/v1/search", params(Question, Paging),
    responses((status = 200, description = "The pages", body = Found)))]
async fn search(
    State(explorer): State<Arc<Explorer>>,
    Query(question): Query<Question>,
    Query(paging): Query<Paging>,
) -> Result<Json<Found>> {
    let gpu = explorer.reference.find_optional_gpu(question.gpu.as_deref())?;
    Ok(Json(explorer.find(&question.q, gpu, paging).await?))
}
