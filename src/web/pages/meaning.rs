//! The sections of an instruction's page that say what it does and costs, and their REST routes.

use std::sync::Arc;

use askama::Template;
use axum::Json;
use axum::extract::{Path, State};
use isadex::catalog::{GpuId, MnemonicId};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::explorer::descriptions::AmdDescription;
use crate::explorer::timing::Timing;
use crate::explorer::{Error, Explorer, Link, Result};
use crate::web::{App, Page};

pub(in crate::web) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(timing)).routes(routes!(description))
}

/// An instruction's latency and functional units in LLVM's scheduling model, and its wait counters.
#[utoipa::path(
    get,
    path = "/api/v1/timing/{gpu}/{mnemonic}",
    params(("gpu" = String, Path, description = "Any of its names.", example = "gfx942"),
        ("mnemonic" = String, Path, description = "Or an alias that the GPU's assembler takes.", example = "global_load_dword")),
    responses((status = 200, description = "The compiler's model, not a measurement", body = Timing))
)]
async fn timing(
    State(explorer): State<Arc<Explorer>>,
    Path((gpu, mnemonic)): Path<(String, String)>,
) -> Result<Json<Timing>> {
    let (mnemonic, gpu) = explorer.instruction_on(&mnemonic, &gpu)?;
    Ok(Json(explorer.timing(mnemonic, gpu)))
}

/// AMD's own description of an instruction, where `isadex ingest --amd-xml` attached it.
#[utoipa::path(
    get,
    path = "/api/v1/descriptions/{gpu}/{mnemonic}",
    params(("gpu" = String, Path, description = "Any of its names.", example = "gfx1201"),
        ("mnemonic" = String, Path, description = "Or an alias that the GPU's assembler takes.", example = "v_perm_b32")),
    responses((status = 200, description = "The description and its credit", body = AmdDescription))
)]
async fn description(
    State(explorer): State<Arc<Explorer>>,
    Path((gpu, mnemonic)): Path<(String, String)>,
) -> Result<Json<AmdDescription>> {
    let (id, gpu_id) = explorer.instruction_on(&mnemonic, &gpu)?;
    let missing = || {
        format!("No description of {mnemonic} on {gpu} is attached. `isadex ingest --amd-xml` attaches AMD's files.")
    };
    explorer.amd_description(id, gpu_id)?.map(Json).ok_or_else(|| Error::not_found(missing()))
}

#[derive(Template)]
#[template(path = "meaning.html")]
struct Sections<'a> {
    page: &'a Page,
    amd: Option<AmdDescription>,
    /// GPUs on which the name has another summary, and that summary.
    elsewhere: Vec<(String, String)>,
    matrix: String,
    timing: Timing,
    topics: Vec<Link>,
}

/// The HTML of these sections, for a GPU that has the instruction.
pub(in crate::web) fn sections(page: &Page, mnemonic: MnemonicId, gpu: GpuId) -> Result<String> {
    let explorer = &page.explorer;
    let others = explorer.reference.summaries(mnemonic).iter().filter(|(_, gpus)| !gpus.contains(gpu));
    let sections = Sections {
        page,
        amd: explorer.amd_description(mnemonic, gpu)?,
        elsewhere: others.map(|(text, gpus)| (explorer.catalog.amdgpu().gpu_ranges(*gpus), text.clone())).collect(),
        matrix: super::matrix::section(page, mnemonic, gpu)?,
        timing: explorer.timing(mnemonic, gpu),
        topics: explorer.guide_topics(mnemonic, gpu),
    };
    Ok(sections.render()?)
}

#[cfg(test)]
mod tests {
    use crate::generation::State;
    use crate::ingest::AMD_XML_SAMPLE as SAMPLE;
    use crate::ingest::{self, Input, Plan};
    use crate::web::testing::{Site, block_on, get};

    #[test]
    fn latency_and_unit_follow_the_gpu() {
        for (path, latency, unit) in [
            ("gfx900/v_fma_f64", 8, "HWVALU"),
            ("gfx942/v_fma_f64", 1, "HWVALU"),
            ("gfx1100/v_rcp_f32", 10, "HWTransVALU"),
            ("gfx942/v_mfma_f32_32x32x8_f16", 12, "HWXDL"),
        ] {
            let cost = &get(&format!("/api/v1/timing/{path}")).json()["costs"][0];
            assert!(cost["latency"] == latency && cost["units"][0]["name"] == unit, "{path}: {cost}");
        }
    }

    #[test]
    fn a_latency_that_depends_on_operands_says_so() {
        let costs = &get("/api/v1/timing/gfx950/v_mfma_f32_16x16x128_f8f6f4").json()["costs"];
        assert_eq!([&costs[0]["latency"], &costs[1]["latency"]], [12, 8]);
        assert!(costs[0]["when"].as_str().unwrap().contains("8-bit"));
        assert_eq!(costs[1]["when"], "Other operands");
    }

    #[test]
    fn amds_words_appear_for_their_architecture_once_attached() {
        let route = "/api/v1/descriptions/gfx1151/ds_load_b32";
        assert!(get(route).body.contains("--amd-xml"));

        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("isa.xml");
        std::fs::write(&file, SAMPLE).unwrap();
        let state = State::at(Some(folder.path().join("state"))).unwrap();
        block_on(ingest::run(&state, &Plan { amd_xml: Some(file), ..Plan::of(Input::Embedded) })).unwrap();
        let site = Site::open(&state, "");
        assert_eq!(site.get(route).json()["copyright"], "Copyright (c) Sample");
        assert_eq!(site.get("/api/v1/descriptions/gfx1100/ds_load_b32").status, 404);
    }
}
