//! The REST routes that take a user's code.

use std::sync::{Arc, LazyLock};

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, post};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;
use utoipa::{IntoParams, ToSchema};

use super::{App, Query};
use crate::amdgpu::{Mode, Program, Target};
use crate::atlas::Atlas;
use crate::explorer::code::{self, Decoding, Detail, Encoding, Identified, Objects, Ported};
use crate::explorer::{Error, Explorer, Result};
use crate::input::{self, Pasted, ReadAs};
use crate::limits::{REQUEST_TEXT_BYTES, UPLOAD_BYTES};

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route("/api/v1/encode", limited(post(encode), REQUEST_TEXT_BYTES))
        .route("/api/v1/decode", limited(post(decode), REQUEST_TEXT_BYTES))
        .route("/api/v1/identify", limited(post(identify), REQUEST_TEXT_BYTES))
        .route("/api/v1/port", limited(post(port), REQUEST_TEXT_BYTES))
        .route("/api/v1/objects", limited(post(objects), UPLOAD_BYTES))
}

/// Caps a route's body, and refuses one that announces more before reading any of it.
pub(super) fn limited(route: MethodRouter<App>, limit: usize) -> MethodRouter<App> {
    let check = move |request: Request, next: Next| async move {
        let announced =
            request.headers().get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<usize>().ok());
        if announced.is_some_and(|length| length > limit) {
            let message = format!("The request is larger than {} MiB; the `isadex` command takes more.", limit >> 20);
            return Error::too_large(message).into_response();
        }
        next.run(request).await
    };
    route.layer::<_, std::convert::Infallible>(DefaultBodyLimit::max(limit)).layer(from_fn(check))
}

/// Runs work that may take a while off the server's threads, a few at a time so that memory stays bounded.
pub(super) async fn compute<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    static TURNS: LazyLock<Semaphore> =
        LazyLock::new(|| Semaphore::new(2 * std::thread::available_parallelism().map_or(1, usize::from)));
    let turn = TURNS.acquire().await.map_err(Error::internal)?;
    tokio::task::spawn_blocking(move || {
        let _turn = turn;
        work()
    })
    .await?
}

/// Reads JSON whatever the content type says, since `curl -d` calls everything a form.
async fn answer<Q: DeserializeOwned, A: Serialize>(
    explorer: Arc<Explorer>,
    body: Bytes,
    work: impl FnOnce(&Atlas, Q) -> Result<A> + Send + 'static,
) -> Result<Response> {
    compute(move || {
        let request =
            serde_json::from_slice(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body)).map_err(|cause| {
                Error::bad_request(format!(
                    "The body is not the JSON that this route takes: {:.300}.",
                    cause.to_string()
                ))
            })?;
        json(&work(&explorer.atlas, request)?)
    })
    .await
}

fn json(answer: &impl Serialize) -> Result<Response> {
    Ok(([(CONTENT_TYPE, "application/json")], serde_json::to_vec(answer).map_err(Error::internal)?).into_response())
}

/// Features as llvm-mc's `-mattr` takes them, or as a list.
#[derive(Deserialize)]
#[serde(untagged, expecting = "`features` is a string such as \"+real-true16\", or a list of them")]
enum Features {
    Joined(String),
    List(Vec<String>),
}

fn mode(wave: Option<u8>, features: Option<Features>) -> Mode {
    let features = match features {
        Some(Features::Joined(features)) => features,
        Some(Features::List(features)) => features.join(","),
        None => String::new(),
    };
    code::mode(wave, &features)
}

pub(super) fn read_as(name: &str) -> Result<Option<ReadAs>> {
    match name.trim().to_lowercase().as_str() {
        "" => Ok(None),
        "bytes" => Ok(Some(ReadAs::Bytes)),
        "dwords" => Ok(Some(ReadAs::Dwords)),
        _ => Err(Error::bad_request(
            "`as` is `bytes` or `dwords`. A binary file goes to /api/v1/objects or the workbench.",
        )),
    }
}

fn pasted(text: &str, unit: Option<&str>, detail: Detail) -> Result<Pasted> {
    let pasted = input::read_text(text, read_as(unit.unwrap_or_default())?)?;
    code::check_served_size(pasted.bytes.len(), detail)?;
    Ok(pasted)
}

fn assembled(target: &Target, source: &str) -> Result<Program> {
    let program = target.encode_program_within(source, code::SERVED);
    if program.errors.is_empty() { Ok(program) } else { Err(code::refusal(&program.errors)) }
}

#[derive(Deserialize, ToSchema)]
struct EncodeRequest {
    /// A name such as `gfx942`, a target id, a product or an architecture.
    #[schema(example = "gfx942")]
    gpu: String,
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
pub(super) async fn encode(State(explorer): State<Arc<Explorer>>, body: Bytes) -> Result<Response> {
    answer(explorer, body, |atlas, request: EncodeRequest| {
        let detail = Detail { explain: request.explain == Some(true), exact: false };
        let target = code::target(atlas, &request.gpu, &mode(request.wave, request.features))?;
        let program = assembled(&target, &request.source)?;
        code::check_served_size(program.bytes.len(), detail)?;
        Ok(Encoding::new(&target, &program, detail))
    })
    .await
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
pub(super) async fn decode(State(explorer): State<Arc<Explorer>>, body: Bytes) -> Result<Response> {
    answer(explorer, body, |atlas, request: DecodeRequest| {
        let detail = Detail { explain: request.explain == Some(true), exact: request.exact == Some(true) };
        let pasted = pasted(&request.input, request.r#as.as_deref(), detail)?;
        let gpu = request.gpu.as_deref().filter(|gpu| !gpu.trim().is_empty());
        let (target, guess) = code::target_for(atlas, gpu, &mode(request.wave, request.features), &pasted.bytes)?;
        Ok(Decoding::new(&target, pasted, guess, detail))
    })
    .await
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
pub(super) async fn identify(State(explorer): State<Arc<Explorer>>, body: Bytes) -> Result<Response> {
    answer(explorer, body, |atlas, request: IdentifyRequest| {
        let pasted = input::read_text(&request.input, read_as(request.r#as.as_deref().unwrap_or_default())?)?;
        let mut ranking = code::identify(atlas, &pasted.bytes, &Mode::default())?;
        ranking.notes.extend(pasted.notes);
        Ok(Identification { read_as: pasted.read_as, ranking })
    })
    .await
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
    /// 32 or 64, for both GPUs. By default each has llvm-mc's.
    wave: Option<u8>,
}

/// Say what becomes of each line of a kernel on another GPU.
///
/// It checks encodings, not hazards or behaviour. A source that does not assemble for `from` gets 422 and `errors`.
#[utoipa::path(post, path = "/api/v1/port", request_body = PortRequest, responses((status = 200, description = "The lines", body = Ported)))]
pub(super) async fn port(State(explorer): State<Arc<Explorer>>, body: Bytes) -> Result<Response> {
    answer(explorer, body, |atlas, request: PortRequest| {
        let mode = mode(request.wave, None);
        let (from, to) = (code::target(atlas, &request.from, &mode)?, code::target(atlas, &request.to, &mode)?);
        Ok(code::port(atlas, &from, &to, &request.source, &assembled(&from, &request.source)?))
    })
    .await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct ObjectsQuery {
    /// Only this GPU's code objects. It also names the GPU of one whose header is blank.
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

/// List the kernels in a file, or disassemble one.
///
/// The body is the file itself: a code object, a clang offload bundle, or a program or library with a .hip_fatbin section. It is not stored.
#[utoipa::path(
    post, path = "/api/v1/objects", params(ObjectsQuery),
    request_body(content = Vec<u8>, content_type = "application/octet-stream"),
    responses((status = 200, description = "The code objects", body = Objects)),
)]
pub(super) async fn objects(
    State(explorer): State<Arc<Explorer>>,
    Query(query): Query<ObjectsQuery>,
    file: Bytes,
) -> Result<Response> {
    compute(move || {
        let detail = Detail { explain: query.explain == Some(true), exact: query.exact == Some(true) };
        let (gpu, kernel) = (query.gpu.as_deref(), query.kernel.as_deref());
        json(&code::objects(&explorer.atlas, &file, gpu, kernel, &mode(query.wave, None), detail)?)
    })
    .await
}

#[cfg(test)]
mod tests;
