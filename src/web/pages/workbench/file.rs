//! Opening a file. Nothing is kept between requests, so the browser sends the file again to open a kernel.

use askama::Template;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, FromRequest, Multipart, Request, State};
use axum::response::Response;
use isadex::amdgpu::listing::steps;
use isadex::amdgpu::{Diagnostic, Mode, Target};
use isadex::analysis::{Share, instruction_mix};
use isadex::input;
use isadex::object::{CodeObject, Function, read_objects_within};
use isadex::wording::grouped;
use tokio::runtime::Handle;

use super::given;
use super::inspector::Inspector;
use super::listing::Listing;
use crate::explorer::Reference;
use crate::explorer::code::{self, Detail, Kernel, Quota, Selection};
use crate::explorer::{Error, Result};
use crate::web::server::Expected;
use crate::web::{App, Page, render};

const ROWS_FOR_EACH_TARGET: usize = 500;
const MOST_TARGETS: usize = 100;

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

/// The functions for one target.
struct Group {
    target: String,
    total: usize,
    rows: Vec<Row>,
}

struct Row {
    pick: usize,
    name: String,
    is_kernel: bool,
    figures: [String; 6],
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
        let (file, mode) = (std::mem::take(&mut self.form.file), super::mode(&self.form.wave, "")?);
        self.page.choose(reference.find_optional_gpu(given(&self.form.gpu))?);
        if !input::is_object_file(&file) {
            return self.read_plain_code(reference, quota, &file, &mode);
        }
        let kernel = given(&self.form.kernel).map(str::to_owned);
        let selection = quota.select(&reference.targets, &file, given(&self.form.gpu), kernel.as_deref())?;
        let each_function = |visit: &mut dyn FnMut(usize, &CodeObject, &Function) -> Result<()>| {
            let mut positions = 0..;
            read_objects_within(&file, quota.max_inflated(), |object| {
                let functions = object.functions.iter().zip(positions.by_ref());
                let mut wanted =
                    functions.filter(|(function, _)| selection.has_object(&object) && selection.has_function(function));
                wanted.try_for_each(|(function, position)| visit(position, &object, function))
            })
        };
        let mut pick = self.form.pick.parse().ok();
        if pick.is_none() {
            each_function(&mut |position, object, function| self.list(&selection, position, object, function))?;
            pick = match &self.groups[..] {
                [] => return Err(Error::unprocessable("The file's code objects hold no code.")),
                [only] if only.total == 1 && !selection.targets.is_empty() => Some(only.rows[0].pick),
                _ => return Ok(()),
            };
        }
        each_function(&mut |position, object, function| {
            if pick == Some(position) {
                let target = selection.target(object, function, &mode)?;
                self.notes = selection.notes(object);
                self.open = Some(Open::of_function(reference, quota, &target, object, function)?);
            }
            Ok(())
        })
    }

    fn list(&mut self, selection: &Selection, pick: usize, object: &CodeObject, function: &Function) -> Result<()> {
        let target = object.target.as_deref().unwrap_or("No GPU named");
        let index = self.groups.iter().position(|group| group.target == target).unwrap_or(self.groups.len());
        if index == MOST_TARGETS {
            return Err(Error::too_large(format!("The file has more than {MOST_TARGETS} targets: choose a GPU.")));
        } else if index == self.groups.len() {
            self.groups.push(Group { target: target.to_owned(), total: 0, rows: Vec::new() });
            let mut notes = selection.notes(object);
            notes.retain(|note| !self.notes.contains(note));
            self.notes.extend(notes);
        }
        let group = &mut self.groups[index];
        group.total += 1;
        if group.total <= ROWS_FOR_EACH_TARGET {
            let kernel = Kernel::new(function);
            let figures = [
                Some(kernel.size as u64),
                kernel.wave.map(u64::from),
                kernel.vgprs,
                kernel.sgprs,
                kernel.lds_bytes,
                kernel.scratch_bytes,
            ];
            let figures = figures.map(|figure| figure.map(grouped).unwrap_or_default());
            group.rows.push(Row {
                pick,
                name: format!("{:.1000}", kernel.demangled),
                is_kernel: function.is_kernel,
                figures,
            });
        }
        Ok(())
    }

    fn read_plain_code(&mut self, reference: &Reference, quota: &Quota, file: &[u8], mode: &Mode) -> Result<()> {
        let code = quota.read_file(file)?;
        let (target, guess) = code::target_for(reference, given(&self.form.gpu), mode, &code.bytes)?;
        self.notes = [format!("The file was read as {}.", code.read_as)].into_iter().chain(code.notes).collect();
        self.notes.extend(guess.map(|guess| guess.verdict()));
        self.open = Some(Open::new(reference, quota, &target, self.form.file_name.clone(), &code.bytes, 0)?);
        Ok(())
    }
}

/// The same kind has the same colour in every kernel.
fn hue(share: &Share) -> usize {
    share.unit.map_or(5, |unit| [3, 6, 2, 4, 7, 0, 1, 5][unit as usize])
}

impl Open {
    fn new(
        reference: &Reference,
        quota: &Quota,
        target: &Target,
        name: String,
        code: &[u8],
        address: u64,
    ) -> Result<Self> {
        quota.check_code(target, code, Detail::default())?;
        let mode = code::mode(Some(target.wave()), "");
        let listing =
            Listing::new(reference.urls, target, &mode, steps(target, code).map(|step| (None, step)), address);
        let figures = vec![
            ("GPU", target.gpu().to_owned()),
            ("Wave size", target.wave().to_string()),
            ("Instructions", grouped(listing.len())),
            ("Code bytes", grouped(code.len())),
        ];
        let inspector = steps(target, code).next().map(|first| Inspector::new(reference, target, &mode, &first, false));
        Ok(Self { name, figures, mix: instruction_mix(target, code), listing, inspector })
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

    fn of_function(
        reference: &Reference,
        quota: &Quota,
        target: &Target,
        object: &CodeObject,
        function: &Function,
    ) -> Result<Self> {
        let kernel = Kernel::new(function);
        let mut open = Self::new(reference, quota, target, kernel.demangled, function.code, function.address)?;
        let if_any = |figure: Option<u64>| figure.filter(|&figure| figure > 0);
        let figures = [
            ("VGPRs", kernel.vgprs),
            ("AGPRs", if_any(kernel.agprs)),
            ("SGPRs", kernel.sgprs),
            ("VGPR spills", if_any(kernel.vgpr_spills)),
            ("SGPR spills", if_any(kernel.sgpr_spills)),
            ("LDS bytes", kernel.lds_bytes),
            ("Scratch bytes a lane", kernel.scratch_bytes),
            ("Argument bytes", kernel.kernarg_bytes),
            ("Code object version", object.version.map(u64::from)),
        ];
        open.figures.extend(figures.into_iter().filter_map(|(title, figure)| Some((title, grouped(figure?)))));
        Ok(open)
    }
}

pub(super) async fn empty(mut page: Page) -> Result<Response> {
    // The GPU that follows the reader would hide the rest of a file.
    page.choose(None);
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
