//! What every page is rendered with, and the pieces that `base.html` draws.

use std::sync::Arc;

use askama::Template;
use askama::filters::Safe;
use axum::extract::FromRequestParts;
use axum::http::Uri;
use axum::http::request::Parts;
use axum::response::{Html, IntoResponse, Response};
use isadex::catalog::GpuId;

use super::choice::Choice;
use super::query::{chosen_and_visited, parameters};
use super::{App, assets};
use crate::explorer::Reference;
use crate::explorer::limits::Limits;
use crate::explorer::{Error, Explorer, Link, Paging, Result};
use crate::urls::{self, Urls};

/// The header's links: title, address, and the start of the paths that belong to it.
const NAVIGATION: &[(&str, &str, &str)] = &[
    ("Instructions", "/instructions", "/amdgpu/"),
    ("Workbench", "/workbench", "/workbench"),
    ("GPUs", "/gpus", "/diff"),
    ("Formats", "/formats", "/opcodes"),
    ("Operands", "/operands", "/operands"),
    ("PTX", "/ptx", "/ptx"),
    ("LLVM", "/refs", "/source /records /matcher /intrinsics"),
];

/// The links of the footer and the home page: address, title, and what is there.
pub(super) const PLACES: &[(&str, &str, &str)] = &[
    ("/instructions", "Instructions", "All of them, filtered by format, opcode, operand or feature"),
    ("/workbench", "Workbench", "Encode, decode, check a port, or open a code object"),
    ("/workbench/value", "Values", "A register, an immediate or a descriptor, field by field"),
    ("/features", "Features", "What each of LLVM's features unlocks"),
    ("/diff", "Compare GPUs", "What is added, removed, renamed and re-encoded"),
    ("/ptx", "PTX", "NVIDIA's virtual instruction set: what each opcode needs"),
    ("/intrinsics", "Intrinsics", "From a builtin or an intrinsic to its instructions"),
    ("/matcher", "Matcher", "Every form of a line that LLVM's assembler takes"),
    ("/refs", "References", "Where a name occurs in LLVM's .td files"),
    ("/guide", "Guide", "Names, formats, constants, wait counters, and DPP patterns drawn"),
    ("/api", "API", "Everything here as JSON"),
];

const FOLLOW: &str = "follow";
/// The parameter in which `filters.js` keeps what hides a page's rows.
const ROW_FILTER: &str = "filter";

/// A request for a page. Every template has one as its field `page`.
#[derive(Clone)]
pub(super) struct Page {
    pub explorer: Arc<Explorer>,
    pub limits: Limits,
    pub urls: Urls,
    /// The GPU that the page is for, by its LLVM name: the chosen one, unless the page is a visit to another.
    pub gpu: Option<String>,
    pub gpu_id: Option<GpuId>,
    /// The GPU that the switch shows and that links carry.
    pub chosen_id: Option<GpuId>,
    pub visited_id: Option<GpuId>,
    /// Without the base path.
    pub path: String,
    /// The query's parameters, trimmed, without blank ones.
    pub parameters: Vec<(String, String)>,
}

impl FromRequestParts<App> for Page {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let mut page = Self::without_gpu(app, &parts.uri);
        page.choose(page.explorer.reference.find_optional_gpu(page.parameter("gpu"))?);
        Ok(page)
    }
}

impl Page {
    pub(super) fn without_gpu(app: &App, uri: &Uri) -> Self {
        let [chosen_id, visited_id] =
            chosen_and_visited(uri).map(|name| app.explorer.reference.isa().resolve_gpu(&name?));
        Self {
            explorer: app.explorer.clone(),
            limits: app.settings().limits,
            urls: app.settings().urls,
            gpu: None,
            gpu_id: None,
            chosen_id,
            visited_id,
            path: uri.path().to_owned(),
            parameters: parameters(uri),
        }
    }

    /// Sets the GPU that the page is for. That chooses it, unless the page is a visit to it.
    pub fn choose(&mut self, gpu: Option<GpuId>) {
        let is_visit = gpu.is_some() && gpu == self.visited_id;
        self.visit(gpu);
        if !is_visit {
            (self.chosen_id, self.visited_id) = (gpu, None);
        }
    }

    /// Makes the page one for `gpu` or for none, and leaves the choice as it is.
    pub fn visit(&mut self, gpu: Option<GpuId>) {
        self.gpu = gpu.map(|gpu| self.explorer.reference.gpu_name(gpu).to_owned());
        (self.gpu_id, self.visited_id) = (gpu, gpu);
    }

    /// For a page whose path names a GPU. An address that says no more than that chooses it.
    pub fn take_gpu_from_path(&mut self, gpu: GpuId) {
        self.parameters.retain(|(key, _)| key != "gpu");
        if self.gpu.is_some() { self.visit(Some(gpu)) } else { self.choose(Some(gpu)) }
    }

    /// Whether the switch led here, and wants this page for the newly chosen GPU in place of the one in its path.
    pub fn follows_switch(&self) -> bool {
        self.parameter(FOLLOW).is_some()
    }

    pub fn choice(&self) -> Choice<'_> {
        let name = |gpu| self.explorer.reference.gpu_name(gpu);
        let visited = self.visited_id.filter(|_| self.visited_id != self.chosen_id);
        Choice { base_path: self.urls.base_path(), chosen: self.chosen_id.map(name), visited: visited.map(name) }
    }

    /// A form without a `gpu` field gets these by itself.
    pub fn gpu_fields(&self) -> Safe<String> {
        let mut fields = String::new();
        let _ = self.choice().write_fields(&mut fields);
        Safe(fields)
    }

    /// What the switch sends besides the GPU.
    pub fn switch_parameters(&self) -> impl Iterator<Item = (&str, &str)> {
        let kept = self.parameters.iter().filter(|(key, _)| !["gpu", "offset", FOLLOW].contains(&key.as_str()));
        let follow = urls::gpu_in_path(&self.path).map(|_| (FOLLOW, "1"));
        kept.map(|(key, value)| (key.as_str(), value.as_str())).chain(follow)
    }

    /// This page with a GPU chosen, or none if `gpu` is empty. Its link needs `data-sets-gpu`.
    pub fn switched_to(&self, gpu: &str) -> String {
        urls::with_all(self.urls.at(&self.path), self.switch_parameters().chain([("gpu", gpu)]))
    }

    pub fn parameter(&self, key: &str) -> Option<&str> {
        self.parameters.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    /// A parameter as a form field shows it: empty when absent.
    pub fn value(&self, key: &str) -> &str {
        self.parameter(key).unwrap_or_default()
    }

    /// An address on this site, for this page's GPU unless it names its own.
    pub fn link(&self, url: impl AsRef<str>) -> String {
        let choice = self.choice();
        match choice.visited {
            Some(visited) => choice.carried(&self.urls.on_gpu(url.as_ref(), Some(visited))),
            None => choice.carried(url.as_ref()),
        }
    }

    /// A path from the site's root, for the chosen GPU.
    pub fn to(&self, path: &str) -> String {
        self.choice().carried(&self.urls.at(path))
    }

    /// This page's address with one parameter changed, or removed if `value` is empty. Paging starts over.
    pub fn with(&self, key: &str, value: impl ToString) -> String {
        let kept = self.parameters.iter().filter(|(name, _)| name != key && name != "offset");
        let url = kept.fold(self.urls.at(&self.path), |url, (name, value)| urls::with(&url, name, value));
        let value = value.to_string();
        if value.is_empty() { url } else { urls::with(&url, key, &value) }
    }

    /// The address of a REST route, with this page's parameters.
    pub fn twin(&self, route: impl AsRef<str>) -> String {
        let known = self.parameters.iter().filter(|(key, _)| key != ROW_FILTER);
        known.fold(self.urls.api(route.as_ref()), |url, (key, value)| urls::with(&url, key, value))
    }

    pub fn asset(&self, name: &str) -> String {
        assets::url(self.urls, name)
    }

    pub fn is_on(&self, gpu: impl AsRef<str>) -> bool {
        self.gpu.as_deref() == Some(gpu.as_ref())
    }

    pub fn is_among(&self, gpus: &[String]) -> bool {
        gpus.iter().any(|gpu| self.is_on(gpu))
    }

    /// The content of a `<select>` of GPUs.
    pub fn gpu_options<'a>(&'a self, chosen: Option<&'a str>) -> GpuOptions<'a> {
        GpuOptions { reference: &self.explorer.reference, chosen }
    }

    /// Each link of the header, and whether this page belongs to it.
    pub fn navigation(&self) -> impl Iterator<Item = (Link, bool)> {
        NAVIGATION.iter().map(|&(title, url, family)| {
            (
                Link::new(title, self.to(url)),
                self.path.starts_with(url) || family.split(' ').any(|it| self.path.starts_with(it)),
            )
        })
    }

    pub fn more(&self) -> impl Iterator<Item = Link> {
        PLACES.iter().map(|&(url, title, _)| Link::new(title, self.to(url)))
    }

    /// Write `{{ pager|safe }}` under a list.
    pub fn pager(&self, paging: Paging, total: usize) -> Pager {
        let (offset, limit) = (paging.offset() as usize, (paging.limit() as usize).max(1));
        let at = |offset: usize| self.with("offset", if offset == 0 { String::new() } else { offset.to_string() });
        Pager {
            first: offset + 1,
            last: total.min(offset + limit),
            total,
            previous: (offset > 0).then(|| at(offset.min(total).saturating_sub(limit))),
            next: (offset + limit < total).then(|| at(offset + limit)),
        }
    }
}

#[derive(Template)]
#[template(path = "pager.html")]
pub(super) struct Pager {
    first: usize,
    last: usize,
    total: usize,
    previous: Option<String>,
    next: Option<String>,
}

#[derive(Template)]
#[template(path = "gpu_options.html")]
pub(super) struct GpuOptions<'a> {
    reference: &'a Reference,
    chosen: Option<&'a str>,
}

pub(super) fn render(template: &impl Template) -> Result<Response> {
    // Room for most pages, which saves copying one as it grows.
    let mut html = String::with_capacity(64 << 10);
    template.render_into(&mut html)?;
    if let Some(choice) = Choice::of_page(&html) {
        let mut carrying = String::with_capacity(html.len() + html.len() / 4);
        choice.write_page(&mut carrying, &html).map_err(Error::internal)?;
        html = carrying;
    }
    html.shrink_to_fit();
    Ok(Html(html).into_response())
}
