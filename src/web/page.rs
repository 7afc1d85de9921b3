//! What every page is rendered with, and the pieces that `base.html` draws.

use std::sync::Arc;

use askama::Template;
use axum::extract::FromRequestParts;
use axum::http::Uri;
use axum::http::request::Parts;
use axum::response::{Html, IntoResponse, Response};
use isadex::catalog::GpuId;

use super::query::parameters;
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
    ("/features", "Features", "What each of LLVM's features unlocks"),
    ("/diff", "Compare GPUs", "What is added, removed, renamed and re-encoded"),
    ("/ptx", "PTX", "NVIDIA's virtual instruction set: what each opcode needs"),
    ("/intrinsics", "Intrinsics", "From a builtin or an intrinsic to its instructions"),
    ("/matcher", "Matcher", "Every form of a line that LLVM's assembler takes"),
    ("/refs", "References", "Where a name occurs in LLVM's .td files"),
    ("/guide", "Guide", "Names, formats, constants, wait counters, and DPP patterns drawn"),
    ("/api", "API", "Everything here as JSON"),
];

/// A request for a page. Every template has one as its field `page`.
#[derive(Clone)]
pub(super) struct Page {
    pub explorer: Arc<Explorer>,
    pub limits: Limits,
    pub urls: Urls,
    /// The GPU that `?gpu=` chose, by its LLVM name.
    pub gpu: Option<String>,
    pub gpu_id: Option<GpuId>,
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
        Self {
            explorer: app.explorer.clone(),
            limits: app.settings().limits,
            urls: app.settings().urls,
            gpu: None,
            gpu_id: None,
            path: uri.path().to_owned(),
            parameters: parameters(uri),
        }
    }

    /// Sets the GPU that the switch shows and that links carry.
    pub fn choose(&mut self, gpu: Option<GpuId>) {
        self.gpu = gpu.map(|gpu| self.explorer.reference.gpu_name(gpu).to_owned());
        self.gpu_id = gpu;
    }

    pub fn parameter(&self, key: &str) -> Option<&str> {
        self.parameters.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    /// A parameter as a form field shows it: empty when absent.
    pub fn value(&self, key: &str) -> &str {
        self.parameter(key).unwrap_or_default()
    }

    /// An address on this site, with the chosen GPU carried along.
    pub fn link(&self, url: impl AsRef<str>) -> String {
        self.urls.on_gpu(url.as_ref(), self.gpu.as_deref())
    }

    /// The same for a path from the site's root.
    pub fn to(&self, path: &str) -> String {
        self.link(self.urls.at(path))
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
        self.parameters.iter().fold(self.urls.api(route.as_ref()), |url, (key, value)| urls::with(&url, key, value))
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
    html.shrink_to_fit();
    Ok(Html(html).into_response())
}
