//! The address of each page, so that answers and templates agree on them.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-').remove(b'.');

/// Makes any text safe as one path segment or query value.
pub(crate) fn escape(text: &str) -> impl std::fmt::Display + '_ {
    utf8_percent_encode(text, RESERVED)
}

/// Adds a parameter, before the fragment if there is one.
pub(crate) fn with(url: &str, key: &str, value: &str) -> String {
    let (address, fragment) = url.split_at(url.find('#').unwrap_or(url.len()));
    let joint = if address.contains('?') { '&' } else { '?' };
    format!("{address}{joint}{key}={}{fragment}", escape(value))
}

/// Carries a chosen GPU into an address, unless that names one already.
pub(crate) fn on_gpu(url: &str, gpu: Option<&str>) -> String {
    let names_one =
        url.contains("?gpu=") || url.contains("&gpu=") || ["/gpus/", "/opcodes/"].iter().any(|p| url.starts_with(p));
    match gpu {
        Some(gpu) if !names_one => with(url, "gpu", gpu),
        _ => url.to_owned(),
    }
}

pub(crate) fn instruction(mnemonic: &str) -> String {
    format!("/amdgpu/{}", escape(mnemonic))
}

pub(crate) fn gpu(name: &str) -> String {
    format!("/gpus/{}", escape(name))
}

pub(crate) fn format(name: &str) -> String {
    format!("/formats/{}", escape(name))
}

pub(crate) fn opcodes(gpu: &str, format: &str) -> String {
    format!("/opcodes/{}/{}", escape(gpu), escape(format))
}

pub(crate) fn operand(class: &str) -> String {
    format!("/operands/{}", escape(class))
}

pub(crate) fn feature(name: &str) -> String {
    format!("/features/{}", escape(name))
}

pub(crate) fn diff(from: &str, to: &str) -> String {
    format!("/diff?from={}&to={}", escape(from), escape(to))
}

pub(crate) fn search(query: &str) -> String {
    with("/search", "q", query)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gpu_goes_before_the_fragment_and_only_once() {
        assert_eq!(on_gpu("/matcher?mnemonic=a#row", Some("gfx942")), "/matcher?mnemonic=a&gpu=gfx942#row");
        assert_eq!(on_gpu("/amdgpu/s_nop?gpu=gfx900", Some("gfx942")), "/amdgpu/s_nop?gpu=gfx900");
        assert_eq!(on_gpu("/gpus/gfx900", Some("gfx942")), "/gpus/gfx900");
    }

    #[test]
    fn text_cannot_leave_its_parameter() {
        assert_eq!(search("a&b=\"c\" #"), "/search?q=a%26b%3D%22c%22%20%23");
    }
}
