//! The guide, and its picture of which lane reads which.

use std::sync::Arc;

use askama::Template;
use axum::Json;
use axum::extract::State;
use axum::response::Response;
use axum::routing::get;
use isadex::amdgpu::semantics::lanes::Source;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::explorer::lanes::Lanes;
use crate::explorer::{Explorer, Result};
use crate::web::{App, Page, Query, render};

/// Those that the chosen GPU takes are offered, and the first of them is drawn until the user types one.
const EXAMPLES: &[&str] = &[
    "row_shr:1 bound_ctrl:1",
    "row_ror:4",
    "quad_perm:[1,0,3,2]",
    "row_mirror",
    "row_bcast:15 row_mask:0xa",
    "wave_shr:1",
    "row_share:3",
    "row_xmask:8",
    "dpp8:[7,6,5,4,3,2,1,0]",
    "swizzle(SWAP,16)",
    "swizzle(BROADCAST,8,2)",
    "swizzle(BITMASK_PERM,\"pp0ip\")",
];

pub(in crate::web) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().route("/guide", get(guide)).routes(routes!(lanes))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(in crate::web) struct LanesQuery {
    /// A DPP control, a swizzle, or a whole instruction that has one.
    #[param(example = "row_shr:1")]
    pattern: String,
    /// The default is gfx942, or gfx1201 for a pattern that gfx942 lacks.
    gpu: Option<String>,
}

/// Which lane each lane reads under a DPP or swizzle pattern.
#[utoipa::path(get, path = "/api/v1/lanes", params(LanesQuery), responses((status = 200, description = "Each lane's source", body = Lanes)))]
async fn lanes(State(explorer): State<Arc<Explorer>>, Query(query): Query<LanesQuery>) -> Result<Json<Lanes>> {
    let gpu = explorer.reference.find_optional_gpu(query.gpu.as_deref())?;
    explorer.lanes(&query.pattern, gpu).map(Json)
}

#[derive(Template)]
#[template(path = "guide.html")]
struct Guide<'a> {
    page: &'a Page,
    pattern: &'a str,
    examples: Vec<&'static str>,
    picture: Result<Picture>,
}

struct Picture {
    gpu: String,
    text: String,
    width: u32,
    marks: Vec<Mark>,
}

/// One lane of the picture.
struct Mark {
    x: u32,
    /// The lane that it reads, and that lane's `x`.
    from: Option<(u32, u32)>,
    label: String,
    sentence: String,
}

async fn guide(page: Page) -> Result<Response> {
    let draw = |pattern: &str| page.explorer.lanes(pattern, page.gpu_id);
    let examples: Vec<_> = EXAMPLES.iter().copied().filter(|example| draw(example).is_ok()).collect();
    let pattern = page.parameter("pattern").or(examples.first().copied()).unwrap_or_default();
    render(&Guide { page: &page, pattern, picture: draw(pattern).map(Picture::new), examples })
}

/// Where a lane's box begins. Rows of 16 stand apart.
fn x_of(lane: u32) -> u32 {
    lane * 18 + lane / 16 * 8
}

impl Picture {
    fn new(Lanes { gpu, text, sources }: Lanes) -> Self {
        let marks: Vec<_> = (0..).zip(sources).map(|(lane, source)| Mark::new(lane, source)).collect();
        Self { gpu, text, width: x_of(marks.len() as u32) - 8, marks }
    }
}

impl Mark {
    fn new(lane: u32, source: Source) -> Self {
        let (from, label, fate) = match source {
            Source::Lane(from) => (Some((from, x_of(from))), from.to_string(), format!("reads lane {from}")),
            Source::Zero => (None, "z".into(), "reads zero".into()),
            Source::Unwritten => (None, "–".into(), "is not written".into()),
            Source::Undefined => (None, "?".into(), "has no defined source".into()),
        };
        Self { x: x_of(lane), from, label, sentence: format!("Lane {lane} {fate}") }
    }
}

#[cfg(test)]
mod tests {
    use super::EXAMPLES;
    use crate::urls;
    use crate::web::testing::{Reply, get};

    fn lanes(pattern: &str, gpu: &str) -> Reply {
        get(&format!("/api/v1/lanes?pattern={}&gpu={gpu}", urls::escape(pattern)))
    }

    #[test]
    fn patterns_are_read_bare_or_in_an_instruction() {
        for (pattern, lane_5_reads) in [
            ("row_shl:2", 7),
            ("quad_perm:[3,2,1,0]", 6),
            ("dpp8:[1,1,1,1,1,3,1,1]", 3),
            ("v_add_f32_e64_dpp v0, v1, v2 row_xmask:8", 13),
            ("swizzle(REVERSE,8)", 2),
            ("offset:swizzle(BROADCAST,4,3)", 7),
            ("0x401f", 21),
        ] {
            assert_eq!(lanes(pattern, "").json()["sources"][5]["lane"], lane_5_reads, "{pattern}");
        }
        assert_eq!(lanes("row_shr:1 bound_ctrl:1", "").json()["sources"][16]["gets"], "zero");
        assert_eq!(lanes("row_shr:1 bank_mask:0xe", "").json()["sources"][1]["gets"], "unwritten");
    }

    #[test]
    fn every_example_is_drawn_and_bad_patterns_are_explained() {
        EXAMPLES.iter().for_each(|example| assert_eq!(lanes(example, "").status, 200, "{example}"));
        assert_eq!(lanes("wave_shr:1", "gfx1100").status, 422);
        assert!(lanes("v_mov_b32 v0, v1", "").body.contains("has no DPP control"));
        let page = get("/guide?pattern=%3Cb%3E");
        assert!(page.status == 200 && page.body.contains("note bad") && !page.body.contains("<b>"));
    }
}
