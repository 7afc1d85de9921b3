//! The page that checks a kernel, draws it, and builds it.

use askama::Template;
use axum::response::Response;
use isadex::amdgpu::Diagnostic;
use isadex::amdgpu::asm::program::Product;
use serde::Deserialize;

use super::flow::{Drawing, Entry, entries};
use super::pane::Pane;
use super::{Share, Submission, given, render, with_plain_lines};
use crate::explorer::code::{self, Choice, Detail};
use crate::explorer::examining::Examined;
use crate::explorer::{Error, Result};
use crate::urls;
use crate::web::Page;

const PATH: &str = "/workbench/check";
const MOST_ROWS: usize = 3000;
const EXAMPLE: &str = include_str!("../../../../templates/workbench/sum.s");

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields {
    gpu: String,
    wave: String,
    advice: String,
    kernel: String,
    source: String,
    /// The line whose fix is to be applied.
    fix: Option<usize>,
    /// Of a download.
    format: String,
}

#[derive(Template)]
#[template(path = "workbench/check.html")]
struct CheckPage<'a> {
    page: Page,
    tab: &'static str,
    form: &'a Fields,
    share: Share,
    source: Pane,
    error_pane: &'static str,
    errors: Vec<Diagnostic>,
    problem: Option<Error>,
    examined: Option<&'a Examined>,
    drawing: Option<Drawing>,
    entries: Vec<Entry<'a>>,
}

impl CheckPage<'_> {
    fn example(&self) -> String {
        urls::with_all(self.page.to(PATH), [("source", EXAMPLE)])
    }
}

pub(super) async fn show(page: Page, submission: Submission) -> Result<Response> {
    let answer = submission.answer(move |form: Fields, quota| {
        quota.check_text(&form.source)?;
        let mut source = with_plain_lines(&form.source);
        let outcome = given(&source.clone()).map(|_| {
            let (reference, mode) = (&page.explorer.reference, &super::mode(&form.wave, "")?);
            let choice = Choice { reference, quota: Some(quota), gpu: given(&form.gpu), kernel: None, mode };
            Examined::new(choice, quota, &mut source, (&form.kernel, !form.advice.is_empty()), form.fix)
        });
        let (examined, problem) =
            outcome.map_or((None, None), |it| it.map_or_else(|e| (None, Some(e)), |it| (Some(it), None)));
        let errors = examined.as_ref().map(|it| &it.diagnostics).or(problem.as_ref().map(|it| &it.errors));
        let errors = errors.cloned().unwrap_or_default();
        let settings = [("gpu", &*form.gpu), ("wave", &form.wave), ("advice", &form.advice)];
        render(&CheckPage {
            page: page.clone(),
            tab: PATH,
            share: Share::new(&page, PATH, &settings, ("source", &source)),
            source: Pane::new("source", "global_load_dword v0, v[2:3], off", source, &errors),
            error_pane: "source",
            errors,
            problem,
            drawing: examined.as_ref().and_then(|it| Drawing::of(&it.report)),
            entries: examined.as_ref().filter(|it| it.texts.len() <= MOST_ROWS).map(entries).unwrap_or_default(),
            examined: examined.as_ref(),
            form: &form,
        })
    });
    answer.await
}

pub(super) async fn download(page: Page, submission: Submission) -> Result<Response> {
    let answer = submission.answer(move |form: Fields, quota| {
        quota.check_text(&form.source)?;
        let mode = super::mode(&form.wave, "")?;
        let target = code::target_of(&page.explorer.reference, given(&form.gpu), &mode, &form.source)?;
        let program = quota.assemble_for(&target, &form.source, Detail::default(), Product::Object)?;
        let is_loadable = form.format != "object";
        Ok(crate::web::components::download(code::object_file(&program, is_loadable)?, is_loadable))
    });
    answer.await
}
