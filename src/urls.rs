//! Every address of the site, so that answers, pages and redirects agree on them and all have the base path.

use std::fmt::Display;
use std::str::FromStr;

use isadex::catalog::Isa;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use utoipa::ToSchema;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-').remove(b'.');

/// A name and the page that it leads to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
pub(crate) struct Link {
    pub name: String,
    pub url: String,
}

impl Link {
    pub fn new(name: impl Into<String>, url: impl Into<String>) -> Self {
        Self { name: name.into(), url: url.into() }
    }
}

/// Makes the addresses of a site.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub(crate) struct Urls {
    /// Empty, or such as `/tools/isadex`.
    base: &'static str,
}

/// One of the methods of [`Urls`] that take a name.
pub(crate) type PageOf = fn(Urls, &str) -> String;

impl FromStr for Urls {
    type Err = &'static str;

    fn from_str(base_path: &str) -> Result<Self, Self::Err> {
        let segments = || base_path.trim().split('/').filter(|segment| !segment.is_empty());
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._~".contains(c);
        if segments().any(|segment| !segment.chars().all(is_plain) || matches!(segment, "." | "..")) {
            return Err("give a path of letters, digits and -._~, such as /isadex, with no scheme or host");
        }
        // It is read once, from a flag, and lasts as long as the server.
        Ok(Self { base: segments().flat_map(|segment| ["/", segment]).collect::<String>().leak() })
    }
}

/// Makes any text safe as one path segment or query value.
pub(crate) fn escape(text: &str) -> impl Display + Iterator<Item = &str> {
    utf8_percent_encode(text, RESERVED)
}

/// Adds a parameter, before the fragment if there is one.
pub(crate) fn with(url: &str, key: &str, value: &str) -> String {
    let (address, fragment) = url.split_at(url.find('#').unwrap_or(url.len()));
    extended(String::with_capacity(url.len() + key.len() + value.len() + 2) + address, key, value) + fragment
}

fn extended(mut address: String, key: &str, value: &str) -> String {
    address.extend([if address.contains('?') { "&" } else { "?" }, key, "="]);
    address.extend(escape(value));
    address
}

/// Adds the parameters that are not empty to an address without a fragment.
pub(crate) fn with_all<'a>(url: String, parameters: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    parameters
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .fold(url, |url, (key, value)| extended(url, key, value))
}

/// The GPU of a page that names one in its path. `url` has no base path.
pub(crate) fn gpu_in_path(url: &str) -> Option<&str> {
    url.strip_prefix("/gpus/").or_else(|| url.strip_prefix("/opcodes/"))?.split(['/', '?', '#']).next()
}

/// A file of llvm-project at a release's tag.
pub(crate) fn upstream(release: &str, path: &str) -> String {
    below(format!("https://github.com/llvm/llvm-project/blob/llvmorg-{release}"), path)
}

/// A line of a source file, here or upstream.
pub(crate) fn at_line(file: &str, line: u32) -> String {
    format!("{file}#L{line}")
}

fn below(mut folder: String, path: &str) -> String {
    folder.extend(path.split('/').flat_map(|part| ["/"].into_iter().chain(escape(part))));
    folder
}

impl Urls {
    /// With no base path: the addresses that routes match, that the index holds and that commands print.
    pub const ROOT: Self = Self { base: "" };

    pub fn base_path(self) -> &'static str {
        self.base
    }

    /// The address of what is at `path` from the site's root.
    pub fn at(self, path: &str) -> String {
        [self.base, path].concat()
    }

    /// An address without the base path. One that lacks it stays as it is: some proxies take it off.
    pub fn without_base(self, url: &str) -> &str {
        url.strip_prefix(self.base).filter(|rest| rest.is_empty() || rest.starts_with(['/', '?'])).unwrap_or(url)
    }

    /// The addresses that the index may have the same page under. Some have a query there, but none has a GPU.
    pub fn as_indexed(self, url: &str) -> [&str; 2] {
        let url = self.without_base(url);
        ["&gpu=", "?"].map(|end| url.split(end).next().unwrap_or(url))
    }

    /// Carries a chosen GPU into an address, unless that names one already.
    pub fn on_gpu(self, url: &str, gpu: Option<&str>) -> String {
        let in_path = || gpu_in_path(self.without_base(url)).is_some();
        let in_query =
            || url.split_once('?').is_some_and(|(_, query)| query.split('&').any(|it| it.starts_with("gpu=")));
        gpu.filter(|_| !in_path() && !in_query()).map_or_else(|| url.to_owned(), |gpu| with(url, "gpu", gpu))
    }

    pub fn link(self, name: &str, page: PageOf) -> Link {
        Link::new(name, page(self, name))
    }

    fn named(self, folder: &str, name: &str) -> String {
        // With room for the GPU, which most addresses get.
        let mut url = String::with_capacity(self.base.len() + folder.len() + name.len() + "?gpu=gfx1201".len());
        url.extend([self.base, folder].into_iter().chain(escape(name)));
        url
    }

    pub fn api(self, route: &str) -> String {
        [self.base, "/api/v1", route].concat()
    }

    pub fn instruction(self, mnemonic: &str) -> String {
        self.named("/amdgpu/", mnemonic)
    }

    pub fn instruction_on(self, mnemonic: &str, gpu: Option<&str>) -> String {
        with_all(self.instruction(mnemonic), gpu.map(|gpu| ("gpu", gpu)))
    }

    pub fn instructions_where(self, key: &str, value: &str) -> String {
        with(&self.at("/instructions"), key, value)
    }

    pub fn gpu(self, name: &str) -> String {
        self.named("/gpus/", name)
    }

    pub fn format(self, name: &str) -> String {
        self.named("/formats/", name)
    }

    pub fn opcodes(self, gpu: &str, format: &str) -> String {
        below(self.named("/opcodes/", gpu), format)
    }

    /// An opcode's place in its map.
    pub fn opcode(self, gpu: &str, format: &str, opcode: Option<u16>) -> String {
        with_all(self.opcodes(gpu, format), opcode.map(|it| it.to_string()).as_deref().map(|it| ("opcode", it)))
    }

    pub fn operand(self, class: &str) -> String {
        self.named("/operands/", class)
    }

    pub fn feature(self, name: &str) -> String {
        self.named("/features/", name)
    }

    pub fn diff(self, from: &str, to: &str) -> String {
        with_all(self.at("/diff"), [("from", from), ("to", to)])
    }

    pub fn search(self, query: &str) -> String {
        with(&self.at("/search"), "q", query)
    }

    pub fn guide(self, topic: &str) -> String {
        self.named("/guide#", topic)
    }

    /// Opens one of the site's own examples. Proxies log a query, so a user's code goes in [`Urls::shared`].
    pub fn example(self, gpu: &str, line: &str, wave: Option<u8>) -> String {
        let wave = wave.map(|wave| wave.to_string()).unwrap_or_default();
        with_all(self.at("/workbench"), [("gpu", gpu), ("asm", line), ("wave", &wave)])
    }

    /// Opens a user's code in a tab of the workbench. It is in the fragment, which browsers never send.
    pub fn shared(self, tab: &str, settings: &[(&str, &str)], (key, code): (&str, &str)) -> String {
        let url = with_all(self.at(tab), settings.iter().copied());
        if code.is_empty() { url } else { format!("{url}#{key}={}", escape(code)) }
    }

    /// Opens `asm` or `hex` that was typed into the search box.
    pub fn typed_code(self, gpu: Option<&str>, side: &str, code: &str) -> String {
        self.shared("/workbench", &[("gpu", gpu.unwrap_or_default())], (side, code))
    }

    /// Explains a number as a register, an immediate or a descriptor.
    pub fn value(self, gpu: Option<&str>, name: &str, value: &str) -> String {
        with_all(self.at("/workbench/value"), [("gpu", gpu.unwrap_or_default()), ("name", name), ("value", value)])
    }

    pub fn references(self, identifier: &str) -> String {
        if identifier.is_empty() { self.at("/refs") } else { self.named("/refs/", identifier) }
    }

    /// An empty `file` or `role` is no filter.
    pub fn references_where(self, identifier: &str, file: &str, role: &str) -> String {
        with_all(self.references(identifier), [("file", file), ("role", role)])
    }

    pub fn source(self, path: &str) -> String {
        below(self.at("/source"), path)
    }

    pub fn record(self, isa: Isa, name: &str) -> String {
        self.named(if isa == Isa::Ptx { "/records/ptx/" } else { "/records/amdgpu/" }, name)
    }

    pub fn intrinsic(self, name: &str) -> String {
        self.named("/intrinsics/", name)
    }

    pub fn matcher(self, key: &str, value: &str) -> String {
        with(&self.at("/matcher"), key, value)
    }

    pub fn ptx(self, name: &str) -> String {
        self.named("/ptx/", name)
    }

    pub fn ptx_where(self, name: &str, key: &str, value: &str) -> String {
        with(&self.ptx(name), key, value)
    }

    /// An empty `target` or `pieces` is no filter.
    pub fn ptx_names(self, target: &str, pieces: &str) -> String {
        with_all(self.at("/ptx"), [("sm", target), ("q", pieces)])
    }

    pub fn ptx_target(self, target: &str) -> String {
        self.ptx_names(target, "")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gpu_goes_before_the_fragment_and_only_once() {
        let on = |url| Urls::from_str("tools/").unwrap().on_gpu(url, Some("gfx942"));
        assert_eq!(on("/tools/matcher?mnemonic=a#row"), "/tools/matcher?mnemonic=a&gpu=gfx942#row");
        assert_eq!(on("/tools/amdgpu/s_nop?gpu=gfx900"), "/tools/amdgpu/s_nop?gpu=gfx900");
        assert_eq!(on("/tools/gpus/gfx900"), "/tools/gpus/gfx900");
    }

    #[test]
    fn text_cannot_leave_its_parameter() {
        assert_eq!(Urls::ROOT.search("a&b=\"c\" #"), "/search?q=a%26b%3D%22c%22%20%23");
    }
}
