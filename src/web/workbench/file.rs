//! Opening a file. Nothing is kept between requests, so the browser sends the file again to open a kernel.

use askama::Template;
use axum::body::Bytes;
use axum::extract::Multipart;
use axum::response::{IntoResponse, Response};

use super::given;
use super::inspector::Inspector;
use super::listing::Listing;
use crate::amdgpu::listing::steps;
use crate::amdgpu::{LineError, Mode, Target};
use crate::atlas::Atlas;
use crate::explorer::code::{self, Detail, Kernel, Selection, Share};
use crate::explorer::{Error, Result};
use crate::input::{self, CodeObject, Function};
use crate::limits::UPLOAD_INFLATED_BYTES;
use crate::web::code::compute;
use crate::web::text::grouped;
use crate::web::{Page, render};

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
    errors: Vec<LineError>,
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

    fn read(&mut self, atlas: &Atlas) -> Result<()> {
        let (file, mode) = (self.form.file.clone(), super::mode(&self.form.wave, "")?);
        self.page.choose(atlas.find_optional_gpu(given(&self.form.gpu))?);
        if !input::is_object_file(&file) {
            return self.read_plain_code(atlas, &file, &mode);
        }
        let kernel = given(&self.form.kernel).map(str::to_owned);
        let selection =
            Selection::new(&atlas.catalog, &file, UPLOAD_INFLATED_BYTES, given(&self.form.gpu), kernel.as_deref())?;
        let each_function = |visit: &mut dyn FnMut(usize, &CodeObject, &Function) -> Result<()>| {
            let mut positions = 0..;
            input::read_objects_within(&file, UPLOAD_INFLATED_BYTES, |object| {
                let functions = object.functions.iter().zip(positions.by_ref());
                let mut wanted =
                    functions.filter(|(function, _)| selection.has_object(&object) && selection.has_function(function));
                wanted.try_for_each(|(function, position)| visit(position, &object, function))
            })
        };
        let mut pick = self.form.pick.parse().ok();
        if pick.is_none() {
            each_function(&mut |position, object, function| self.list(position, object, function))?;
            pick = match &self.groups[..] {
                [] => return Err(Error::unprocessable("The file's code objects hold no code.")),
                [only] if only.total == 1 => Some(only.rows[0].pick),
                _ => return Ok(()),
            };
        }
        each_function(&mut |position, object, function| {
            if pick == Some(position) {
                let target = selection.target(object, function, &mode)?;
                self.notes.clone_from(&object.notes);
                self.open = Some(Open::of_function(atlas, &target, object, function)?);
            }
            Ok(())
        })
    }

    fn list(&mut self, pick: usize, object: &CodeObject, function: &Function) -> Result<()> {
        let target = object.target.as_deref().unwrap_or("No GPU named");
        let index = self.groups.iter().position(|group| group.target == target).unwrap_or(self.groups.len());
        if index == MOST_TARGETS {
            return Err(Error::too_large(format!("The file has more than {MOST_TARGETS} targets: choose a GPU.")));
        } else if index == self.groups.len() {
            self.groups.push(Group { target: target.to_owned(), total: 0, rows: Vec::new() });
            self.notes
                .extend(object.notes.iter().filter(|note| !self.notes.contains(note)).cloned().collect::<Vec<_>>());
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

    fn read_plain_code(&mut self, atlas: &Atlas, file: &[u8], mode: &Mode) -> Result<()> {
        let code = input::read_file(file, None)?;
        code::check_served_size(code.bytes.len(), Detail::default())?;
        let (target, guess) = code::target_for(atlas, given(&self.form.gpu), mode, &code.bytes)?;
        self.notes = [format!("The file was read as {}.", code.read_as)].into_iter().chain(code.notes).collect();
        self.notes.extend(guess.map(|guess| guess.verdict()));
        self.open = Some(Open::new(atlas, &target, self.form.file_name.clone(), &code.bytes, 0)?);
        Ok(())
    }
}

impl Open {
    fn new(atlas: &Atlas, target: &Target, name: String, code: &[u8], address: u64) -> Result<Self> {
        code::check_served_size(code.len(), Detail::default())?;
        let mode = code::mode(Some(target.wave()), "");
        let listing = Listing::new(target, &mode, steps(target, code).map(|step| (None, step)), address);
        let figures = vec![
            ("GPU", target.gpu().to_owned()),
            ("Wave size", target.wave().to_string()),
            ("Instructions", grouped(listing.len())),
            ("Code bytes", grouped(code.len())),
        ];
        let inspector = steps(target, code).next().map(|first| Inspector::new(atlas, target, &mode, &first, false));
        Ok(Self { name, figures, mix: code::instruction_mix(target, code), listing, inspector })
    }

    fn of_function(atlas: &Atlas, target: &Target, object: &CodeObject, function: &Function) -> Result<Self> {
        let kernel = Kernel::new(function);
        let mut open = Self::new(atlas, target, kernel.demangled, function.code, function.address)?;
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

pub(super) async fn open(page: Page, mut parts: Multipart) -> std::result::Result<Response, Response> {
    let mut form = Fields::default();
    while let Some(part) = parts.next_field().await.map_err(IntoResponse::into_response)? {
        let (name, file_name) = (part.name().unwrap_or_default().to_owned(), part.file_name().map(str::to_owned));
        let contents = part.bytes().await.map_err(IntoResponse::into_response)?;
        let text = || String::from_utf8_lossy(&contents).into_owned();
        match name.as_str() {
            "file" => (form.file, form.file_name) = (contents, file_name.unwrap_or_default()),
            "gpu" => form.gpu = text(),
            "wave" => form.wave = text(),
            "kernel" => form.kernel = text(),
            "pick" => form.pick = text(),
            _ => {}
        }
    }
    let answer = compute(move || {
        let explorer = page.explorer.clone();
        let mut page = FilePage::new(page, form);
        page.problem = page.read(&explorer.atlas).err();
        render(&page)
    });
    answer.await.map_err(IntoResponse::into_response)
}
