//! The REST routes that take a user's code.

pub(in crate::web) mod builds;

use axum::body::Body;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use isadex::amdgpu::{Mode, Program};
use isadex::analysis::{Identified, Ported};
use isadex::input::ReadAs;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::explorer::Reference;
use crate::explorer::budget::Output;
use crate::explorer::code::{self, Decoding, Detail, Encoding, Objects, Quota};
use crate::explorer::limits::Limits;
use crate::explorer::{Error, Result};
use crate::web::query::read_json;
use crate::web::server::Expected;
use crate::web::{App, Query};

pub(in crate::web) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(encode))
        .routes(routes!(decode))
        .routes(routes!(identify))
        .routes(routes!(port))
        .routes(routes!(objects))
        .merge(builds::routes())
}

/// A route's JSON.
trait Question: DeserializeOwned {
    fn answer(self, reference: &Reference, quota: &Quota) -> Result<Response>;

    /// Whether a short one is sure to take less time than handing it to another thread.
    fn is_instant(&self, _: &Reference) -> bool {
        false
    }
}

async fn ask<Q: Question>(app: App, body: Body) -> Result<Response> {
    const SHORT: usize = 400;
    let (explorer, jobs) = (app.explorer.clone(), &app.shared.jobs);
    let body = jobs.receive(body, Expected::Json).await?;
    if body.bytes.len() <= SHORT
        && let Some(question) =
            Some(read_json::<Q>(&body.bytes)?).filter(|question| question.is_instant(&explorer.reference))
    {
        return question.answer(&explorer.reference, &Quota::new(app.settings().limits));
    }
    jobs.run(body, move |body, quota| read_json::<Q>(&body)?.answer(&explorer.reference, quota)).await
}

fn json(answer: &impl Serialize) -> Result<Response> {
    let mut output = Output::default();
    serde_json::to_writer(&mut output, answer).map_err(Error::internal)?;
    Ok(([(CONTENT_TYPE, "application/json")], output.bytes).into_response())
}

/// Features as llvm-mc's `-mattr` takes them, or as a list.
#[derive(Deserialize)]
#[serde(try_from = "Box<RawValue>")]
struct Features(String);

impl TryFrom<Box<RawValue>> for Features {
    type Error = &'static str;

    fn try_from(json: Box<RawValue>) -> std::result::Result<Self, Self::Error> {
        // A list of short strings takes many times its text's memory.
        if json.get().len() > Limits::SMALL_BODY_BYTES {
            return Err("`features` is longer than all features together");
        }
        let listed = |_| serde_json::from_str(json.get()).map(|list: Vec<String>| list.join(","));
        let features = serde_json::from_str(json.get()).or_else(listed);
        features.map(Self).map_err(|_| "`features` is a string such as \"+real-true16\", or a list of them")
    }
}

fn mode(wave: Option<u8>, features: Option<Features>) -> Mode {
    code::mode(wave, features.as_ref().map_or("", |features| &features.0))
}

pub(in crate::web) fn read_as(name: &str) -> Result<Option<ReadAs>> {
    match name.trim().to_lowercase().as_str() {
        "" => Ok(None),
        "bytes" => Ok(Some(ReadAs::Bytes)),
        "dwords" => Ok(Some(ReadAs::Dwords)),
        _ => Err(Error::bad_request(
            "`as` is `bytes` or `dwords`. A binary file goes to /api/v1/objects or the workbench.",
        )),
    }
}

fn sound(program: Program) -> Result<Program> {
    if program.errors.is_empty() { Ok(program) } else { Err(code::refusal(&program.errors)) }
}

#[derive(Deserialize, ToSchema)]
struct EncodeRequest {
    /// A name such as `gfx942`, a target id, a product or an architecture. The default is the program's `.amdgcn_target`.
    #[schema(example = "gfx942")]
    gpu: Option<String>,
    /// One instruction or a whole program, with labels, symbols and macros.
    #[schema(example = "v_mov_b32 v0, v1")]
    source: String,
    /// 32 or 64. The default is llvm-mc's.
    wave: Option<u8>,
    /// As llvm-mc's `-mattr`: `+real-true16`.
    #[schema(value_type = Option<String>)]
    features: Option<Features>,
    /// Adds each instruction's `fields`.
    explain: Option<bool>,
}

/// Assemble instructions or a whole program.
///
/// A source with faults gets 422 and `errors`, one for each bad line.
#[utoipa::path(post, path = "/api/v1/encode", request_body = EncodeRequest, responses((status = 200, description = "The code", body = Encoding)))]
async fn encode(State(app): State<App>, body: Body) -> Result<Response> {
    ask::<EncodeRequest>(app, body).await
}

impl Question for EncodeRequest {
    fn answer(self, reference: &Reference, quota: &Quota) -> Result<Response> {
        let detail = Detail { explain: self.explain == Some(true), exact: false, urls: reference.urls };
        let target = code::target_of(reference, self.gpu.as_deref(), &mode(self.wave, self.features), &self.source)?;
        json(&Encoding::new(&target, &sound(quota.assemble(&target, &self.source, detail)?)?, detail))
    }

    /// One good line. A refusal looks through every GPU for its help.
    fn is_instant(&self, reference: &Reference) -> bool {
        let (line, gpu) = (
            self.source.trim(),
            self.gpu.as_ref().and_then(|gpu| reference.isa().resolve_gpu(gpu)).filter(|_| self.features.is_none()),
        );
        !line.contains(['\n', '\r'])
            && gpu.is_some_and(|gpu| reference.targets.usual(gpu, self.wave).try_encode(line).is_some())
    }
}

#[derive(Deserialize, ToSchema)]
struct DecodeRequest {
    /// Without it, the GPU that the code fits best.
    #[schema(example = "gfx942")]
    gpu: Option<String>,
    /// Bytes, dwords, or a dump as a tool printed it.
    #[schema(example = "7e000301")]
    input: String,
    /// `bytes` or `dwords`, to override the guess.
    r#as: Option<String>,
    /// 32 or 64. The default is llvm-mc's.
    wave: Option<u8>,
    /// As llvm-mc's `-mattr`: `+real-true16`.
    #[schema(value_type = Option<String>)]
    features: Option<Features>,
    /// Adds each instruction's `fields`.
    explain: Option<bool>,
    /// Makes each `text` encode back to its very bytes.
    exact: Option<bool>,
}

/// Disassemble hex or a pasted dump.
///
/// Bytes that are no instruction are not an error: they have `valid: false`. Input that cannot be read gets 422 and `errors`.
#[utoipa::path(post, path = "/api/v1/decode", request_body = DecodeRequest, responses((status = 200, description = "The instructions", body = Decoding)))]
async fn decode(State(app): State<App>, body: Body) -> Result<Response> {
    ask::<DecodeRequest>(app, body).await
}

impl Question for DecodeRequest {
    fn answer(self, reference: &Reference, quota: &Quota) -> Result<Response> {
        let detail =
            Detail { explain: self.explain == Some(true), exact: self.exact == Some(true), urls: reference.urls };
        let mut pasted = quota.read_text(&self.input, read_as(self.r#as.as_deref().unwrap_or_default())?)?;
        let gpu = self.gpu.as_deref().filter(|gpu| !gpu.trim().is_empty());
        let (target, guess) = code::target_for(reference, gpu, &mode(self.wave, self.features), &mut pasted)?;
        quota.check_code(&target, &pasted.bytes, detail)?;
        json(&Decoding::new(&target, pasted, guess, detail))
    }

    /// One line for a known GPU. Only a second line can repeat the first.
    fn is_instant(&self, reference: &Reference) -> bool {
        let gpu = self.gpu.as_ref().and_then(|gpu| reference.isa().resolve_gpu(gpu));
        gpu.is_some() && self.features.is_none() && !self.input.trim().contains(['\n', '\r'])
    }
}

#[derive(Deserialize, ToSchema)]
struct IdentifyRequest {
    /// Bytes, dwords, or a dump as a tool printed it.
    #[schema(example = "f4040002 fa000008 bf810000")]
    input: String,
    /// `bytes` or `dwords`, to override the guess.
    r#as: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct Identification {
    /// What the input's groups of digits were taken for.
    read_as: &'static str,
    #[serde(flatten)]
    ranking: Identified,
}

/// Rank the GPUs by how well some code decodes on each.
#[utoipa::path(post, path = "/api/v1/identify", request_body = IdentifyRequest, responses((status = 200, description = "The readings", body = Identification)))]
async fn identify(State(app): State<App>, body: Body) -> Result<Response> {
    ask::<IdentifyRequest>(app, body).await
}

impl Question for IdentifyRequest {
    fn answer(self, reference: &Reference, quota: &Quota) -> Result<Response> {
        let pasted = quota.read_text(&self.input, read_as(self.r#as.as_deref().unwrap_or_default())?)?;
        let mut ranking = code::identify(reference, &pasted.bytes, &Mode::default())?;
        ranking.notes.extend(pasted.notes);
        json(&Identification { read_as: pasted.read_as, ranking })
    }
}

#[derive(Deserialize, ToSchema)]
struct PortRequest {
    #[schema(example = "gfx803")]
    from: String,
    #[schema(example = "gfx900")]
    to: String,
    /// A program that assembles for `from`.
    #[schema(example = "v_add_u32 v0, vcc, v1, v2")]
    source: String,
    /// 32 or 64, for both GPUs. By default the program's own, where both have it.
    wave: Option<u8>,
}

/// Carry a kernel over to another GPU, and say what becomes of each line.
///
/// A source that does not assemble for `from` gets 422 and `errors`.
#[utoipa::path(post, path = "/api/v1/port", request_body = PortRequest, responses((status = 200, description = "The lines", body = Ported)))]
async fn port(State(app): State<App>, body: Body) -> Result<Response> {
    ask::<PortRequest>(app, body).await
}

impl Question for PortRequest {
    fn answer(self, reference: &Reference, quota: &Quota) -> Result<Response> {
        let mode = mode(self.wave, None);
        let (from, to) = code::port_targets(reference, &self.from, &self.to, &mode, &self.source)?;
        let ported = quota.port(&from, &to, &self.source)?;
        if ported.errors.is_empty() { json(&ported) } else { Err(code::refusal(&ported.errors)) }
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(in crate::web) struct ObjectsQuery {
    /// Only this GPU's code objects, or else those of unknown GPUs, read as its own. `A=B` reads the code for A as B's.
    gpu: Option<String>,
    /// Only this kernel, with its instructions: a symbol, a demangled name, or else part of one.
    kernel: Option<String>,
    /// 32 or 64, to override the file's.
    wave: Option<u8>,
    /// Adds each instruction's `fields`.
    explain: Option<bool>,
    /// Makes each `text` encode back to its very bytes.
    exact: Option<bool>,
}

#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
#[expect(dead_code, reason = "only its schema is used")]
struct File(Vec<u8>);

/// List the kernels in a file, or disassemble one.
///
/// The body is the file itself: a code object, a clang offload bundle, or a program or library with a .hip_fatbin section. It is not stored.
#[utoipa::path(
    post, path = "/api/v1/objects", params(ObjectsQuery),
    request_body(content = inline(File), content_type = "application/octet-stream"),
    responses((status = 200, description = "The code objects", body = Objects)),
)]
async fn objects(State(app): State<App>, Query(query): Query<ObjectsQuery>, body: Body) -> Result<Response> {
    let (explorer, jobs) = (app.explorer.clone(), &app.shared.jobs);
    let file = jobs.receive(body, Expected::File).await?;
    jobs.run(file, move |file, quota| {
        let detail =
            Detail { explain: query.explain == Some(true), exact: query.exact == Some(true), urls: explorer.urls };
        let (gpu, kernel) = (query.gpu.as_deref(), query.kernel.as_deref());
        let objects = code::objects(&explorer.reference, quota, &file, gpu, kernel, &mode(query.wave, None), detail)?;
        drop(file);
        json(&objects)
    })
    .await
}

#[cfg(test)]
mod tests;
