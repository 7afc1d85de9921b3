//! The port check's page.

use askama::Template;
use axum::response::Response;
use isadex::amdgpu::Diagnostic;
use isadex::analysis::{PortItem, Ported};
use serde::Deserialize;

use super::pane::Pane;
use super::render;
use super::{Share, Submission, given, with_plain_lines};
use crate::explorer::porting::Porting;
use crate::explorer::{Error, Result};
use crate::urls;
use crate::web::Page;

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
    /// The line whose fix is to be applied.
    fix: Option<usize>,
}

#[derive(Template)]
#[template(path = "workbench/port.html")]
struct PortPage<'a> {
    page: Page,
    tab: &'static str,
    form: &'a Fields,
    porting: &'a Porting,
    share: Share,
    source: Pane,
    error_pane: &'static str,
    errors: Vec<Diagnostic>,
    problem: Option<Error>,
    report: Option<&'a Ported>,
    shown: Vec<&'a PortItem>,
    /// The source with its replacements.
    ported: &'a str,
}

impl PortPage<'_> {
    fn example(&self) -> String {
        let parameters = [("from", "gfx803"), ("to", "gfx1100"), ("wave", "64"), ("source", EXAMPLE)];
        urls::with_all(self.page.to(PATH), parameters)
    }
}

pub(super) async fn show(page: Page, submission: Submission) -> Result<Response> {
    let answer = submission.answer(move |form: Fields, quota| {
        quota.check_text(&form.source)?;
        let from = given(&form.from).or(page.gpu.as_deref());
        let mut porting = Porting::new(from, given(&form.to), with_plain_lines(&form.source));
        let outcome = super::mode(&form.wave, "")
            .and_then(|mode| porting.check(&page.explorer.reference, quota, &mode, form.fix));
        let errors = outcome.as_ref().map_or_else(|problem| &problem.errors, |(_, errors)| errors);
        let report = outcome.as_ref().ok().map(|(report, _)| report).filter(|report| report.total > 0);
        let items = report.iter().flat_map(|report| &report.items);
        let needs_change = |item: &&PortItem| item.replacement.is_some() || item.reason.is_some();
        let all_fit = report.is_none_or(|report| report.total <= MOST_ROWS);
        let gpu = page.gpu.as_deref().unwrap_or_default();
        let settings = [("gpu", gpu), ("from", &*porting.from), ("to", &porting.to), ("wave", &form.wave)];
        render(&PortPage {
            page: page.clone(),
            tab: PATH,
            share: Share::new(&page, PATH, &settings, ("source", &porting.source)),
            source: Pane::new("source", "v_add_u32 v0, vcc, v1, v2", porting.source.clone(), errors),
            error_pane: "source",
            errors: errors.clone(),
            problem: outcome.as_ref().err().cloned(),
            report,
            shown: items.filter(|item| all_fit || needs_change(item)).take(MOST_ROWS).collect(),
            ported: report.map_or("", |report| &report.rewritten),
            porting: &porting,
            form: &form,
        })
    });
    answer.await
}
