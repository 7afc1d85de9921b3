//! Carries the chosen GPU through every link and form of a page, whoever made them.
//!
//! `gpu=` in an address is the user's choice. A link that names another GPU becomes a visit: `on=` says which GPU its
//! page shows, and `gpu=` stays. Only a link or form marked `data-sets-gpu` changes the choice.

use std::fmt::{self, Write};

use memchr::{memchr, memchr_iter, memmem, memrchr};

use crate::urls::gpu_in_path;

const HREF: &str = " href=\"";
const SETS_GPU: &str = " data-sets-gpu";
const ESCAPED_AMPERSAND: &str = "&#38;";

/// The GPUs are LLVM's names, which neither an address nor HTML needs escaped.
#[derive(Clone, Copy)]
pub(super) struct Choice<'a> {
    pub base_path: &'a str,
    pub chosen: Option<&'a str>,
    /// The GPU that the page shows, if that is not the chosen one.
    pub visited: Option<&'a str>,
}

/// Where an attribute's value starts in a tag, and the value.
fn attribute<'a>(tag: &'a str, start: &str) -> Option<(usize, &'a str)> {
    let at = tag.find(start)? + start.len();
    Some((at, quoted_from(tag, at)))
}

/// Escaping leaves no quote in any attribute's value.
fn quoted_from(html: &str, at: usize) -> &str {
    &html[at..at + memchr(b'"', &html.as_bytes()[at..]).unwrap_or(0)]
}

/// Where a parameter starts in a query, plain or escaped for HTML, and its value.
fn parameter<'a>(query: &'a str, key: &str) -> Option<(usize, &'a str)> {
    let mut starts = query.bytes().zip(1..).filter(|(byte, _)| matches!(byte, b'?' | b'&' | b';'));
    starts.find_map(|(_, at)| Some((at, query[at..].strip_prefix(key)?.split('&').next()?)))
}

impl<'a> Choice<'a> {
    /// As `base.html` states it in a page's first tag.
    pub fn of_page(html: &'a str) -> Option<Self> {
        let tag = html.strip_prefix("<!doctype html>")?.split('>').next()?;
        let value = |start| attribute(tag, start).map(|(_, value)| value).filter(|value| !value.is_empty());
        let base_path = value(" data-base=\"").unwrap_or_default();
        Some(Self { base_path, chosen: value(" data-gpu=\""), visited: value(" data-on=\"") })
    }

    /// An address of this site that leaves the choice as it is.
    pub fn carried(self, url: &str) -> String {
        let mut carried = String::with_capacity(url.len() + "&gpu=gfx1201".len());
        let _ = self.write_address(&mut carried, url, "&");
        carried
    }

    fn write_address(self, out: &mut impl Write, url: &str, ampersand: &str) -> fmt::Result {
        let from_root = url.strip_prefix(self.base_path).unwrap_or(url);
        let is_page = url.starts_with(['/', '?']) && !["//", "/api/v1/"].iter().any(|it| from_root.starts_with(it));
        if !is_page {
            return out.write_str(url);
        }
        let end = memchr_iter(b'#', url.as_bytes()).find(|&at| !url[..at].ends_with('&'));
        let (address, fragment) = url.split_at(end.unwrap_or(url.len()));
        let (path, query) = address.split_at(memchr(b'?', address.as_bytes()).unwrap_or(address.len()));
        let (mut written, chosen) = (0, self.chosen.map(|gpu| ("gpu=", gpu)));
        let added = match (parameter(query, "gpu="), parameter(query, "on="), gpu_in_path(from_root)) {
            (Some((at, gpu)), None, _) if Some(gpu) != self.chosen => {
                out.write_str(&address[..path.len() + at])?;
                out.write_str("on")?;
                written = path.len() + at + "gpu".len();
                chosen
            }
            (Some(_), ..) => None,
            (None, None, Some(gpu)) if Some(gpu) == self.chosen => None,
            // With none chosen, a link to a GPU's own page chooses it, and one to its opcodes does not.
            (None, None, Some(gpu)) if !from_root.starts_with("/gpus/") => chosen.or(Some(("on=", gpu))),
            (None, ..) => chosen,
        };
        out.write_str(&address[written..])?;
        if let Some((key, gpu)) = added {
            let separator = if query.is_empty() { "?" } else { ampersand };
            [separator, key, gpu].into_iter().try_for_each(|part| out.write_str(part))?;
        }
        out.write_str(fragment)
    }

    /// The hidden fields that keep both GPUs through a form.
    pub fn write_fields(self, out: &mut impl Write) -> fmt::Result {
        let mut fields = [("on", self.visited), ("gpu", self.chosen)].into_iter().filter_map(|it| Some((it.0, it.1?)));
        fields.try_for_each(|(name, gpu)| write!(out, "<input type=\"hidden\" name=\"{name}\" value=\"{gpu}\">"))
    }

    /// Writes a rendered page with the choice in each link and form.
    pub fn write_page(self, out: &mut impl Write, html: &str) -> fmt::Result {
        let mut rest = html;
        while let Some(start) = memmem::find(rest.as_bytes(), b"<form") {
            let length = memmem::find(&rest.as_bytes()[start..], b"</form>").unwrap_or(rest.len() - start);
            self.write_links(out, &rest[..start])?;
            self.write_form(out, &rest[start..start + length])?;
            rest = &rest[start + length..];
        }
        self.write_links(out, rest)
    }

    fn write_links(self, out: &mut impl Write, html: &str) -> fmt::Result {
        // Every page passes through here, some with thousands of links, so each search sets up once and scans once.
        let (bytes, mut written) = (html.as_bytes(), 0);
        let mut marks = memmem::find_iter(bytes, SETS_GPU).peekable();
        for at in memmem::find_iter(bytes, HREF).map(|at| at + HREF.len()) {
            let tag_start = memrchr(b'<', &bytes[..at]).unwrap_or(0);
            while marks.next_if(|&mark| mark < tag_start).is_some() {}
            let is_marked = marks.peek().is_some_and(|&mark| memchr(b'>', &bytes[tag_start..mark]).is_none());
            if at > written && bytes[tag_start..].starts_with(b"<a ") && !is_marked {
                let url = quoted_from(html, at);
                out.write_str(&html[written..at])?;
                self.write_address(out, url, ESCAPED_AMPERSAND)?;
                written = at + url.len();
            }
        }
        out.write_str(&html[written..])
    }

    /// `form` lacks its closing tag.
    fn write_form(self, out: &mut impl Write, form: &str) -> fmt::Result {
        let tag = form.split('>').next().unwrap_or(form);
        if tag.contains(SETS_GPU) {
            return self.write_links(out, form);
        }
        let Some((at, action)) = attribute(tag, " action=\"").filter(|_| tag.contains(" method=\"post\"")) else {
            self.write_links(out, form)?;
            return if form.contains(" name=\"gpu\"") { Ok(()) } else { self.write_fields(out) };
        };
        // A page takes the choice from its address, which a posted form's fields are no part of.
        let action_end = at + action.len();
        out.write_str(&form[..at])?;
        match self.visited {
            // The visit lasts until the form's own menu names another GPU.
            Some(gpu) if form.contains("<select name=\"gpu\"") => {
                self.write_address(out, &format!("{action}?on={gpu}"), ESCAPED_AMPERSAND)?;
            }
            _ if form.contains("type=\"hidden\" name=\"gpu\"") => out.write_str(action)?,
            _ => self.write_address(out, action, ESCAPED_AMPERSAND)?,
        }
        self.write_links(out, &form[action_end..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NONE: Choice = Choice { base_path: "/gpus", chosen: None, visited: None };
    const GFX942: Choice = Choice { chosen: Some("gfx942"), ..NONE };

    fn written(choice: Choice, html: &str) -> String {
        let mut out = String::new();
        choice.write_page(&mut out, html).unwrap();
        out
    }

    #[test]
    fn no_address_drops_switches_or_invents_a_gpu() {
        for (url, with_gfx942, with_none) in [
            ("/refs/X#L1", "/refs/X?gpu=gfx942#L1", "/refs/X#L1"),
            ("/a?x=1&gpu=gfx942", "/a?x=1&gpu=gfx942", "/a?x=1&on=gfx942"),
            ("/a?gpu=gfx900&x=1#y", "/a?on=gfx900&x=1&gpu=gfx942#y", "/a?on=gfx900&x=1#y"),
            ("/a?on=gfx900", "/a?on=gfx900&gpu=gfx942", "/a?on=gfx900"),
            ("/a?mygpu=1", "/a?mygpu=1&gpu=gfx942", "/a?mygpu=1"),
            ("/gpus/gfx942", "/gpus/gfx942", "/gpus/gfx942"),
            ("/gpus/gfx900", "/gpus/gfx900?gpu=gfx942", "/gpus/gfx900"),
            ("/opcodes/gfx942/DS", "/opcodes/gfx942/DS", "/opcodes/gfx942/DS?on=gfx942"),
            ("/api/v1/gpus?gpu=gfx900", "/api/v1/gpus?gpu=gfx900", "/api/v1/gpus?gpu=gfx900"),
        ] {
            for (choice, expected) in [(GFX942, with_gfx942), (NONE, with_none)] {
                let carried = choice.carried(&format!("/gpus{url}"));
                assert_eq!(carried, format!("/gpus{expected}"));
                assert_eq!(choice.carried(&carried), carried);
            }
        }
    }

    #[test]
    fn only_links_to_pages_change() {
        let kept =
            r##"<a href="#x"><a href="https://x/y"><link href="/y"><a data-sets-gpu href="/y">&#60;a href="/y""##;
        assert_eq!(written(GFX942, kept), kept);
        assert_eq!(
            written(GFX942, r#"<a class="b" href="/y?a=1&#38;gpu=gfx900#z">"#),
            r#"<a class="b" href="/y?a=1&#38;on=gfx900&#38;gpu=gfx942#z">"#
        );
    }

    #[test]
    fn forms_keep_the_choice_and_the_visit() {
        let visiting = Choice { visited: Some("gfx900"), ..GFX942 };
        let fields = r#"<input type="hidden" name="on" value="gfx900"><input type="hidden" name="gpu" value="gfx942">"#;
        assert_eq!(written(visiting, "<form></form>"), format!("<form>{fields}</form>"));
        for (inside, query) in [("", "?gpu=gfx942"), (r#"<select name="gpu">"#, "?on=gfx900&#38;gpu=gfx942")] {
            let form = |query| format!(r#"<form method="post" action="/y{query}">{inside}</form>"#);
            assert_eq!(written(visiting, &form("")), form(query));
        }
    }
}
