//! The page that takes a register, an immediate or a descriptor apart, and its JSON.

use std::sync::Arc;

use askama::Template;
use axum::Json;
use axum::extract::State;
use axum::response::Response;
use axum::routing::get;
use isadex::catalog::values::ValueKind;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::{Submission, given, render};
use crate::explorer::values::{Reading, Value};
use crate::explorer::{Error, Explorer, Link, Result};
use crate::urls;
use crate::web::components::bits::{self, Diagram};
use crate::web::query::check_length;
use crate::web::{App, Page, Query};

const PATH: &str = "/workbench/value";

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().route(PATH, get(show).post(show)).routes(routes!(explain))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    gpu: String,
    name: String,
    value: String,
    flip: Option<u8>,
}

#[derive(Template)]
#[template(path = "workbench/value.html")]
struct ValuePage {
    page: Page,
    tab: &'static str,
    form: Fields,
    problem: Option<Error>,
    explained: Option<(Value, Diagram<'static>)>,
    /// With no GPU chosen: each architecture, the page for one of its GPUs, and the value's text there.
    readings: Vec<(String, Link, String)>,
}

async fn show(page: Page, submission: Submission) -> Result<Response> {
    let answer = submission.answer(move |form: Fields, _| {
        [&form.gpu, &form.name, &form.value].into_iter().try_for_each(|text| check_length(text, &page.limits))?;
        let mut answer =
            ValuePage { page: page.clone(), tab: PATH, form, problem: None, explained: None, readings: vec![] };
        answer.problem = answer.explain().err();
        render(&answer)
    });
    answer.await
}

/// A field that is 0 is grey, so that what is set stands out. An immediate's 0 says as much as any other value.
fn hue(value: &Value, index: &usize) -> Option<usize> {
    let field = &value.bit_fields[*index];
    (!field.is_ignored && (field.value != 0 || value.is_immediate)).then_some(index % 8)
}

impl ValuePage {
    fn explain(&mut self) -> Result<()> {
        let explorer = self.page.explorer.clone();
        let (reference, form) = (&explorer.reference, &mut self.form);
        let gpu = reference.find_optional_gpu(given(&form.gpu))?;
        self.page.choose(gpu);
        let kind = reference.find_value_kind(given(&form.name).unwrap_or(ValueKind::all()[0].name), gpu)?;
        let is_named = !std::mem::replace(&mut form.name, kind.name.to_owned()).is_empty();
        if given(&form.value).is_none() && !(is_named && gpu.is_some()) {
            return Ok(());
        }
        // With no number yet, zeros show the layout and have bits to flip.
        let mut reading = given(&form.value).map_or(Ok(Reading::zero(kind)), |value| Reading::new(kind, value))?;
        if let Some(bit) = form.flip {
            reading = reading.flipped(bit)?;
            form.value = reading.spelt();
        }
        let Some(gpu) = gpu else {
            let link = |gpu: &str| Link::new(gpu, reference.urls.value(Some(gpu), kind.name, &form.value));
            let readings = reference.value_by_architecture(&reading).into_iter();
            self.readings =
                readings.map(|(architecture, gpu, text)| (architecture.to_owned(), link(gpu), text)).collect();
            return Ok(());
        };
        let value = reference.value(&reading, gpu)?;
        let drawn = value.fields.iter().enumerate().map(|(index, field)| bits::Field {
            name: field.name.clone().into(),
            bits: field.bits.clone(),
            hue: hue(&value, &index),
            meaning: field.meaning.clone().into(),
        });
        let diagram = Diagram::new(drawn.collect(), &reading.number.to_le_bytes()).flippable();
        self.explained = Some((value, diagram));
        Ok(())
    }

    fn groups(&self) -> impl Iterator<Item = &'static [ValueKind]> {
        ValueKind::all().chunk_by(|one, other| one.group == other.group)
    }

    fn url(&self, name: &str, value: &str) -> String {
        self.page.urls.value(self.page.gpu.as_deref(), name, value)
    }

    fn twin(&self, value: &Value) -> String {
        urls::with_all(
            self.page.urls.api("/value"),
            [("gpu", &*value.gpu), ("name", value.name), ("value", &value.value)],
        )
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Question {
    /// The GPU that the value is from.
    #[param(example = "gfx942")]
    gpu: String,
    /// A register (`status`, `mode`, `trapsts`, `hw_id` and more), an immediate (`waitcnt`, `depctr`, `delay_alu`,
    /// `sendmsg`, `hwreg`), `buffer`, `sampler`, or `rsrc1` to `rsrc3`, in any letter case.
    #[param(example = "trapsts")]
    name: String,
    /// `0x1f`, `31` or `0b11111`. A descriptor is four dwords, the lowest first, between spaces or commas.
    #[param(example = "0x100")]
    value: String,
}

/// A number as a hardware register, an immediate, a descriptor or a kernel's settings, field by field.
#[utoipa::path(get, path = "/api/v1/value", params(Question),
    responses((status = 200, description = "The value's fields", body = Value)))]
async fn explain(State(explorer): State<Arc<Explorer>>, Query(question): Query<Question>) -> Result<Json<Value>> {
    let reference = &explorer.reference;
    let gpu = reference.find_gpu(&question.gpu)?;
    let reading = Reading::new(reference.find_value_kind(&question.name, Some(gpu))?, &question.value)?;
    Ok(Json(reference.value(&reading, gpu)?))
}
