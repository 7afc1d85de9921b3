//! The REST routes that take whole kernels: as assembly in JSON, or as a file.

use axum::body::Body;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use axum::response::Response;
use base64::Engine;
use isadex::amdgpu::asm::program::Product;
use isadex::analysis::check::Options;
use isadex::input::Opened;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::{Features, File, Question, ask, json, mode};
use crate::explorer::code::checking::{self, Checked, Compared, Locations};
use crate::explorer::code::{self, Build, Choice, Detail, Quota};
use crate::explorer::{Error, Reference, Result};
use crate::web::components::download;
use crate::web::server::Expected;
use crate::web::{App, Query};

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(build)).routes(routes!(check)).routes(routes!(locate)).routes(routes!(compare))
}

/// A request whose file may be the whole body, with its other fields in the query.
trait AboutFile: DeserializeOwned + Send + 'static {
    /// In base64.
    fn take_file(&mut self) -> Option<String>;

    fn answer_for(self, file: Option<&[u8]>, reference: &Reference, quota: &Quota) -> Result<Response>;
}

impl<Q: AboutFile> Question for Q {
    fn answer(mut self, reference: &Reference, quota: &Quota) -> Result<Response> {
        let file = unpacked(self.take_file(), "file")?;
        self.answer_for(file.as_deref(), reference, quota)
    }
}

async fn ask_or_upload<Q: AboutFile>(app: App, headers: &HeaderMap, in_query: Q, body: Body) -> Result<Response> {
    if !headers.get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().eq_ignore_ascii_case(b"application/octet-stream"))
    {
        return ask::<Q>(app, body).await;
    }
    let (explorer, jobs) = (app.explorer.clone(), &app.shared.jobs);
    jobs.run(jobs.receive(body, Expected::File).await?, move |file, quota| {
        in_query.answer_for(Some(&file), &explorer.reference, quota)
    })
    .await
}

fn unpacked(field: Option<String>, name: &str) -> Result<Option<Vec<u8>>> {
    let bytes = field.map(|text| base64::engine::general_purpose::STANDARD.decode(text.replace(['\n', '\r'], "")));
    bytes.transpose().map_err(|_| Error::bad_request(format!("`{name}` is not base64.")))
}

fn read<'f>(
    choice: Choice,
    quota: &Quota,
    text: Option<&'f str>,
    file: Option<&'f [u8]>,
    names: &str,
) -> Result<Build<'f>> {
    let opened = match (text, file) {
        (Some(text), None) => Opened::Text(text.into()),
        (None, Some(file)) => quota.open(file)?,
        _ => return Err(Error::bad_request(format!("Give one of {names}."))),
    };
    choice.read(opened, &|target, source| quota.assemble_unlinked(target, source))
}

#[derive(Deserialize, ToSchema)]
struct BuildRequest {
    /// A whole program, with its descriptors and metadata.
    #[schema(example = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\ns_endpgm")]
    source: String,
    /// The default is the program's `.amdgcn_target`.
    gpu: Option<String>,
    /// `code-object`, which a runtime can load and is the default, or `object`, for a linker.
    format: Option<String>,
    /// 32 or 64. The default is the descriptors', or else llvm-mc's.
    wave: Option<u8>,
    /// As llvm-mc's `-mattr`: `+cumode`.
    #[schema(value_type = Option<String>)]
    features: Option<Features>,
}

/// Assemble a program to an ELF file.
///
/// A source with faults gets 422 and `errors`, one for each bad line.
#[utoipa::path(
    post, path = "/api/v1/build", request_body = BuildRequest,
    responses((status = 200, description = "The file", body = inline(File), content_type = "application/octet-stream")),
)]
async fn build(State(app): State<App>, body: Body) -> Result<Response> {
    ask::<BuildRequest>(app, body).await
}

impl Question for BuildRequest {
    fn answer(self, reference: &Reference, quota: &Quota) -> Result<Response> {
        let is_loadable = match self.format.as_deref().map(str::to_ascii_lowercase).as_deref() {
            None | Some("code-object") => true,
            Some("object") => false,
            Some(_) => return Err(Error::bad_request("`format` is `code-object` or `object`.")),
        };
        quota.check_text(&self.source)?;
        let target = code::target_of(reference, self.gpu.as_deref(), &mode(self.wave, self.features), &self.source)?;
        let program = quota.assemble_for(&target, &self.source, Detail::default(), Product::Object)?;
        Ok(download(code::object_file(&program, is_loadable)?, is_loadable))
    }
}

#[derive(Deserialize, ToSchema, IntoParams)]
#[into_params(parameter_in = Query)]
struct CheckRequest {
    /// Assembly, or a dump of code.
    #[schema(example = "global_load_dword v0, v[2:3], off\nv_add_f32 v1, v0, v0\ns_endpgm")]
    #[param(ignore)]
    source: Option<String>,
    /// In the place of `source`, a file in base64.
    #[param(ignore)]
    file: Option<String>,
    /// The default is the one that the source or the file names.
    #[schema(example = "gfx942")]
    gpu: Option<String>,
    /// Only this kernel: a symbol, a demangled name, or else part of one.
    kernel: Option<String>,
    /// 32 or 64, to override the descriptors'.
    wave: Option<u8>,
    /// Also say which waits are stronger than they need be.
    advice: Option<bool>,
    /// Adds each kernel's `blocks` and `live_at`.
    details: Option<bool>,
}

/// Say what is wrong with each kernel, with its loops, live registers and occupancy.
///
/// Findings are no error of the request. A file may also be the whole body, as `application/octet-stream`; only then do the query's parameters count.
#[utoipa::path(
    post, path = "/api/v1/check", params(CheckRequest), request_body = CheckRequest,
    responses((status = 200, description = "The kernels", body = Checked)),
)]
async fn check(
    State(app): State<App>,
    Query(query): Query<CheckRequest>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response> {
    ask_or_upload(app, &headers, query, body).await
}

impl AboutFile for CheckRequest {
    fn take_file(&mut self) -> Option<String> {
        self.file.take()
    }

    fn answer_for(self, file: Option<&[u8]>, reference: &Reference, quota: &Quota) -> Result<Response> {
        let (gpu, kernel, mode) = (self.gpu.as_deref(), self.kernel.as_deref(), &mode(self.wave, None));
        let choice = Choice { reference, quota: Some(quota), gpu, kernel, mode };
        let build = read(choice, quota, self.source.as_deref(), file, "`source` and `file`")?;
        json(&checking::check(
            choice,
            &build,
            Options { advises: self.advice == Some(true), details: self.details == Some(true) },
        )?)
    }
}

#[derive(Deserialize, ToSchema, IntoParams)]
#[into_params(parameter_in = Query)]
struct LocateRequest {
    /// A code object, a bundle or a library, in base64.
    #[param(ignore)]
    file: Option<String>,
    /// An address in hex, or a name and an offset.
    #[param(example = "0x1908")]
    pc: Option<String>,
    /// In the place of `pc`, what rocgdb, the ROCr debug agent or umr printed.
    #[param(ignore)]
    dump: Option<String>,
    /// In hex. The default is the dump's, or the only one that fits.
    load_address: Option<String>,
    /// Only this GPU's code objects.
    gpu: Option<String>,
    /// Only this kernel.
    kernel: Option<String>,
}

/// Find the kernel, the instruction and the source line at a PC.
///
/// The file may also be the whole body, as `application/octet-stream`; only then do the query's parameters count.
#[utoipa::path(
    post, path = "/api/v1/locate", params(LocateRequest), request_body = LocateRequest,
    responses((status = 200, description = "The places", body = Locations)),
)]
async fn locate(
    State(app): State<App>,
    Query(query): Query<LocateRequest>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response> {
    ask_or_upload(app, &headers, query, body).await
}

impl AboutFile for LocateRequest {
    fn take_file(&mut self) -> Option<String> {
        self.file.take()
    }

    fn answer_for(self, file: Option<&[u8]>, reference: &Reference, quota: &Quota) -> Result<Response> {
        let file = file.ok_or_else(|| Error::bad_request("Give the code object, as `file` or as the whole body."))?;
        self.dump.as_deref().map_or(Ok(()), |dump| quota.admit_paste(dump))?;
        let stops = checking::stops(self.pc.as_deref(), self.dump.as_deref(), self.load_address.as_deref())?;
        let choice = Choice {
            reference,
            quota: Some(quota),
            gpu: self.gpu.as_deref(),
            kernel: self.kernel.as_deref(),
            mode: &mode(None, None),
        };
        json(&checking::locate(choice, file, &stops)?)
    }
}

#[derive(Deserialize, ToSchema)]
struct CompareRequest {
    /// Assembly, or a dump of code.
    #[schema(example = "v_add_f32 v0, v1, v2\ns_endpgm")]
    old: Option<String>,
    #[schema(example = "v_add_f32 v0, v1, v9\ns_endpgm")]
    new: Option<String>,
    /// In the place of `old`, a file in base64.
    old_file: Option<String>,
    /// The same for `new`.
    new_file: Option<String>,
    /// The default is the one that each names.
    #[schema(example = "gfx942")]
    gpu: Option<String>,
    /// Only this kernel: a symbol, a demangled name, or else part of one.
    kernel: Option<String>,
    /// 32 or 64, to override the descriptors'.
    wave: Option<u8>,
}

/// Compare two builds, kernel by kernel.
#[utoipa::path(post, path = "/api/v1/compare", request_body = CompareRequest, responses((status = 200, description = "The kernels", body = Compared)))]
async fn compare(State(app): State<App>, body: Body) -> Result<Response> {
    ask::<CompareRequest>(app, body).await
}

impl Question for CompareRequest {
    fn answer(self, reference: &Reference, quota: &Quota) -> Result<Response> {
        let (gpu, kernel, mode) = (self.gpu.as_deref(), self.kernel.as_deref(), &mode(self.wave, None));
        let choice = Choice { reference, quota: Some(quota), gpu, kernel, mode };
        let (old_file, new_file) = (unpacked(self.old_file, "old_file")?, unpacked(self.new_file, "new_file")?);
        let old = read(choice, quota, self.old.as_deref(), old_file.as_deref(), "`old` and `old_file`")?;
        let new = read(choice, quota, self.new.as_deref(), new_file.as_deref(), "`new` and `new_file`")?;
        json(&checking::compare(choice, [&old, &new])?)
    }
}
