//! The port check's page.

use askama::Template;
use axum::http::Method;
use axum::response::{IntoResponse, Redirect, Response};
use isadex::amdgpu::Diagnostic;
use isadex::analysis::{PortItem, Ported, port};
use serde::Deserialize;

use super::pane::Pane;
use super::{Submission, address, given};
use crate::explorer::Reference;
use crate::explorer::code::{self, Quota};
use crate::explorer::{Error, Result};
use crate::web::{Page, render};

const PATH: &str = "/workbench/port";
const MOST_ROWS: usize = 3000;
const EXAMPLE: &str = "\
s_load_dwordx2 s[0:1], s[4:5], 0x8
v_lshlrev_b32 v0, 2, v0
s_waitcnt lgkmcnt(0)
v_add_u32 v2, vcc, s0, v0
ds_read2_b32 v[4:5], v0 offset1:1
v_mac_f32 v1, v4, v5
s_nop 0
s_endpgm";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields {
    from: String,
    to: String,
    wave: String,
    source: String,
    live: String,
}

#[derive(Template)]
#[template(path = "workbench/port.html")]
struct PortPage<'a> {
    page: Page,
    tab: &'static str,
    form: &'a Fields,
    url: Option<String>,
    source: Pane,
    error_pane: &'static str,
    errors: Vec<Diagnostic>,
    problem: Option<Error>,
    report: Option<&'a Ported>,
    shown: Vec<&'a PortItem>,
    /// The source with its replacements.
    ported: String,
}

impl PortPage<'_> {
    fn example(&self) -> String {
        address(&self.page.urls.at(PATH), &[("from", "gfx803"), ("to", "gfx1100"), ("wave", "64"), ("source", EXAMPLE)])
            .unwrap_or_default()
    }
}

pub(super) async fn show(page: Page, method: Method, submission: Submission) -> Result<Response> {
    let answer = submission.answer(move |mut form: Fields, quota| {
        quota.check_text(&form.source)?;
        let (explorer, mut errors) = (page.explorer.clone(), Vec::new());
        form.source = form.source.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        form.from = given(&form.from).or(page.gpu.as_deref()).unwrap_or("gfx90a").to_owned();
        form.to = given(&form.to).unwrap_or(if form.from == "gfx942" { "gfx950" } else { "gfx942" }).to_owned();
        let url = address(
            &page.urls.at(PATH),
            &[("from", &form.from), ("to", &form.to), ("wave", &form.wave), ("source", &form.source)],
        );
        if let Some(url) = url.as_ref().filter(|_| method == Method::POST && form.live.is_empty()) {
            return Ok(Redirect::to(url).into_response());
        }
        let outcome = check(&explorer.reference, quota, &mut form, &mut errors);
        let report = outcome.as_ref().ok().filter(|report| report.total > 0);
        let items = report.iter().flat_map(|report| &report.items);
        let needs_change = |item: &&PortItem| item.replacement.is_some() || item.reason.is_some();
        let all_fit = report.is_none_or(|report| report.total <= MOST_ROWS);
        render(&PortPage {
            page: page.clone(),
            tab: PATH,
            url,
            source: Pane::new("source", "v_add_u32 v0, vcc, v1, v2", form.source.clone(), &errors),
            error_pane: "source",
            errors,
            problem: outcome.as_ref().err().cloned(),
            report,
            shown: items.filter(|item| all_fit || needs_change(item)).take(MOST_ROWS).collect(),
            ported: report.map(|report| report.applied_to(&form.source)).unwrap_or_default(),
            form: &form,
        })
    });
    answer.await
}

fn check(reference: &Reference, quota: &Quota, form: &mut Fields, errors: &mut Vec<Diagnostic>) -> Result<Ported> {
    let mode = super::mode(&form.wave, "")?;
    let (from, to) = (code::target(reference, &form.from, &mode)?, code::target(reference, &form.to, &mode)?);
    (form.from, form.to) = (from.gpu().to_owned(), to.gpu().to_owned());
    let program = quota.assemble_unlinked(&from, &form.source)?;
    errors.clone_from(&program.errors);
    // The good lines are still worth checking while the user types.
    Ok(port(&from, &to, &form.source, &program))
}
