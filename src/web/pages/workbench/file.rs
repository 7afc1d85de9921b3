//! Opening a file. Nothing is kept between requests, so the browser sends the file again to open a kernel.

use askama::Template;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, FromRequest, Multipart, Request, State};
use axum::response::Response;
use isadex::amdgpu::Diagnostic;
use isadex::amdgpu::listing::steps;
use isadex::analysis::{Share, instruction_mix};
use isadex::wording::grouped;
use tokio::runtime::Handle;

use super::given;
use super::inspector::Inspector;
use super::listing::Listing;
use super::render;
use crate::explorer::Reference;
use crate::explorer::code::{self, Kernel, Quota};
use crate::explorer::opening::{Group, OpenCode, Opening};
use crate::explorer::{Error, Result};
use crate::web::server::Expected;
use crate::web::{App, Page};

#[derive(Default)]
struct Fields {
    gpu: String,
    wave: String,
    kernel: String,
    /// A function's position among all those of the file.
    pick: String,
    file_name: String,
    file: Bytes,
}

#[derive(Template)]
#[template(path = "workbench/file.html")]
struct FilePage {
    page: Page,
    tab: &'static str,
    form: Fields,
    errors: Vec<Diagnostic>,
    problem: Option<Error>,
    notes: Vec<String>,
    groups: Vec<Group>,
    open: Option<Open>,
}

struct Open {
    name: String,
    figures: Vec<(&'static str, String)>,
    mix: Vec<Share>,
    listing: Listing,
    inspector: Option<Inspector>,
}

impl FilePage {
    fn new(page: Page, form: Fields) -> Self {
        Self {
            page,
            tab: "/workbench/file",
            form,
            errors: vec![],
            problem: None,
            notes: vec![],
            groups: vec![],
            open: None,
        }
    }

    fn read(&mut self, reference: &Reference, quota: &Quota) -> Result<()> {
        let (file, form) = (std::mem::take(&mut self.form.file), &self.form);
        if let Some(gpu) = reference.find_optional_gpu(given(&form.gpu))? {
            self.page.choose(Some(gpu));
        }
        let (gpu, kernel, pick) = (given(&form.gpu), given(&form.kernel), form.pick.parse().ok());
        let opened = Opening { gpu, mode: super::mode(&form.wave, "")?, kernel, pick }.open(reference, quota, &file)?;
        self.open = opened.code.map(|code| Open::new(reference, code, &form.file_name));
        (self.notes, self.groups) = (opened.notes, opened.groups);
        Ok(())
    }
}

/// A function's row in the list.
fn columns(kernel: &Kernel) -> [String; 7] {
    let Kernel { size, wave, vgprs, agprs, sgprs, lds_bytes, scratch_bytes, .. } = *kernel;
    let figures = [Some(size as u64), wave.map(u64::from), vgprs, agprs, sgprs, lds_bytes, scratch_bytes];
    figures.map(|figure| figure.map(grouped).unwrap_or_default())
}

fn resources(kernel: &Kernel) -> [(&'static str, Option<u64>); 8] {
    let if_any = |figure: Option<u64>| figure.filter(|&figure| figure > 0);
    [
        ("VGPRs", kernel.vgprs),
        ("AGPRs", if_any(kernel.agprs)),
        ("SGPRs", kernel.sgprs),
        ("VGPR spills", if_any(kernel.vgpr_spills)),
        ("SGPR spills", if_any(kernel.sgpr_spills)),
        ("LDS bytes", kernel.lds_bytes),
        ("Scratch bytes a lane", kernel.scratch_bytes),
        ("Argument bytes", kernel.kernarg_bytes),
    ]
}

/// The same kind has the same colour in every kernel.
fn hue(share: &Share) -> usize {
    share.unit.map_or(5, |unit| [3, 6, 2, 4, 7, 0, 1, 5][unit as usize])
}

impl Open {
    fn new(reference: &Reference, code: OpenCode, file_name: &str) -> Self {
        let OpenCode { target, bytes, addresses, function, object_version } = code;
        let (mode, pc) = (code::mode(Some(target.wave()), ""), addresses.pcs.first().copied().unwrap_or(0));
        let chosen = steps(&target, &bytes).take_while(|step| step.offset <= pc).last();
        let mut listing =
            Listing::new(reference.urls, &target, &mode, steps(&target, &bytes).map(|step| (None, step)), addresses);
        listing.choose(chosen.as_ref().map_or(0, |step| step.offset));
        let mut figures = vec![
            ("GPU", target.gpu().to_owned()),
            ("Wave size", target.wave().to_string()),
            ("Instructions", grouped(listing.len())),
            ("Code bytes", grouped(bytes.len())),
        ];
        let used = function.iter().flat_map(resources).chain([("Code object version", object_version.map(u64::from))]);
        figures.extend(used.filter_map(|(title, figure)| Some((title, grouped(figure?)))));
        Self {
            name: function.map_or_else(|| file_name.to_owned(), |function| function.demangled),
            figures,
            mix: instruction_mix(&target, &bytes),
            listing,
            inspector: chosen.map(|step| Inspector::new(reference, &target, &step, false)),
        }
    }

    /// Each share of the mix as its hue, start and width, in percent. The rarest kind still shows.
    fn bars(&self) -> Vec<(usize, f64, f64)> {
        const LEAST: f64 = 0.3;
        const GAP: f64 = 0.2;
        let shared = 100.0 + GAP - (LEAST + GAP) * self.mix.len() as f64;
        let mut end = -GAP;
        let bar = |share: &Share| {
            let width = LEAST + shared * share.count as f64 / self.listing.len() as f64;
            end += GAP + width;
            (hue(share), end - width, width)
        };
        self.mix.iter().map(bar).collect()
    }
}

/// The form's own GPU starts blank, since the one that follows the reader would hide the rest of a file.
pub(super) async fn empty(page: Page) -> Result<Response> {
    render(&FilePage::new(page, Fields::default()))
}

pub(super) async fn open(State(app): State<App>, page: Page, mut request: Request) -> Result<Response> {
    DefaultBodyLimit::disable().apply(&mut request);
    let (head, body) = request.into_parts();
    let jobs = &app.shared.jobs;
    jobs.run(jobs.receive(body, Expected::FileInForm).await?, move |body, quota| {
        let form = Handle::current().block_on(Fields::read(Request::from_parts(head.clone(), body.into())))?;
        let mut answer = FilePage::new(page.clone(), form);
        answer.problem = answer.read(&page.explorer.reference, quota).err();
        answer.errors.extend(answer.problem.iter().flat_map(|problem| problem.errors.clone()));
        render(&answer)
    })
    .await
}

impl Fields {
    async fn read(request: Request) -> Result<Self> {
        /// Of a field that is no file. Pages show these again.
        const LONGEST_FIELD: usize = 16 << 10;
        let mut parts = Multipart::from_request(request, &()).await.map_err(Error::bad_request)?;
        let mut form = Self::default();
        while let Some(part) = parts.next_field().await.map_err(Error::bad_request)? {
            let (name, file_name) = (part.name().unwrap_or_default().to_owned(), part.file_name().map(str::to_owned));
            let contents = part.bytes().await.map_err(Error::bad_request)?;
            let text = |bytes: &[u8]| String::from_utf8_lossy(&bytes[..bytes.len().min(LONGEST_FIELD)]).into_owned();
            match name.as_str() {
                "file" => (form.file, form.file_name) = (contents, text(file_name.unwrap_or_default().as_bytes())),
                "gpu" => form.gpu = text(&contents),
                "wave" => form.wave = text(&contents),
                "kernel" => form.kernel = text(&contents),
                "pick" => form.pick = text(&contents),
                _ => {}
            }
        }
        Ok(form)
    }
}
