//! Renders every reference page, and follows its links.

use std::collections::{BTreeMap, BTreeSet};

use super::{api, each};
use crate::urls;
use crate::web::testing::{explorer, get};

const LARGEST_INSTRUCTION_PAGE: usize = 150_000;

/// Pages about LLVM's sources and PTX opcodes are too many and have a crawl of their own, and each workbench link is
/// checked by encoding it. Of each of these families, this many links are followed.
const SAMPLED: [&str; 8] =
    ["/ptx/", "/records/", "/refs/", "/source/", "/matcher", "/intrinsics/", "/workbench", "/api/v1/"];
const SAMPLE_SIZE: usize = 60;

pub(super) fn attributes<'a>(html: &'a str, name: &'a str) -> impl Iterator<Item = String> {
    let values = html.match_indices(name).filter_map(move |(at, _)| html[at + name.len()..].split('"').next());
    values.map(|value| value.replace("&#38;", "&").replace("&amp;", "&"))
}

/// The page of every instruction, operand class, format, feature and GPU. Each instruction comes twice: with no GPU
/// chosen, and with the GPUs taking turns, whether they have it or not.
fn every_page() -> Vec<String> {
    let listed = |route: &str, field| -> Vec<String> {
        let list = api(&format!("{route}?limit=5000"));
        assert_eq!(list["total"], each(&list["items"], field).len());
        each(&list["items"], field).into_iter().map(str::to_owned).collect()
    };
    let (instructions, gpus) = (listed("/instructions", "url"), listed("/gpus", "name"));
    let on_gpus = instructions.iter().zip(gpus.iter().cycle()).map(|(url, gpu)| urls::with(url, "gpu", gpu));
    let others = ["/operands", "/formats", "/features", "/gpus"].into_iter().flat_map(|route| listed(route, "url"));
    on_gpus.chain(instructions.iter().cloned()).chain(others).chain(["/".to_owned()]).collect()
}

/// Links that differ only in their parameters' values lead to the same code, so one of them stands for all.
fn kind_of(url: &str) -> String {
    let (path, query) = url.split_once('?').unwrap_or((url, ""));
    let keys = query
        .split('&')
        .filter_map(|pair| pair.split('=').next())
        .filter(|key| !key.is_empty() && !["gpu", "on"].contains(key));
    keys.fold(path.to_owned(), |kind, key| kind + " " + key)
}

fn has_empty_heading(html: &str) -> bool {
    let after_headings = html.split("</h2>").skip(1).map(str::trim_start);
    after_headings.into_iter().any(|rest| ["<h2", "</div", "</aside", "</main"].iter().any(|end| rest.starts_with(end)))
        || html.contains("<h2></h2>")
}

/// Encodes each example that links to the workbench, and gives how many there are.
fn check_examples(url: &str, html: &str) -> usize {
    let explorer = explorer();
    let examples =
        html.split("class=\"open\" ").skip(1).filter_map(|rest| attributes(rest, "href=\"/workbench?").next());
    let encoded = examples.inspect(|query| {
        let parameters: BTreeMap<String, String> = serde_urlencoded::from_str(query).unwrap();
        let gpu = explorer.reference.find_gpu(parameters.get("on").unwrap_or_else(|| &parameters["gpu"])).unwrap();
        let wave = parameters.get("wave").map(|wave| wave.parse().unwrap());
        let outcome = explorer.reference.targets.usual(gpu, wave).encode(&parameters["asm"]);
        let bytes = outcome.unwrap_or_else(|refusal| panic!("{url}: {parameters:?}: {refusal:?}"));
        assert!(html.contains(&isadex::amdgpu::syntax::hex::as_bytes(bytes.bytes())), "{url}: {parameters:?}");
    });
    encoded.count()
}

/// Checks one page and gives its links.
fn visit(url: &str) -> Vec<String> {
    let reply = get(url);
    if let Some(target) = reply.location() {
        return vec![target.to_owned()];
    }
    assert_eq!(reply.status, 200, "{url}");
    if !reply.body.starts_with("<!doctype") || SAMPLED.iter().any(|family| url.starts_with(family)) {
        return Vec::new();
    }
    let html = &reply.body;
    assert!(!html.contains("anonymous_"), "{url} shows one of LLVM's anonymous names");
    assert!(!has_empty_heading(html), "{url} has a heading over nothing");
    if url.starts_with("/amdgpu/") {
        assert!(html.len() <= LARGEST_INSTRUCTION_PAGE, "{url} has {} bytes", html.len());
        assert!(check_examples(url, html) > 0, "{url} has no example");
    }
    let path = url.split('?').next().unwrap_or(url);
    let links =
        attributes(html, " href=\"").chain(attributes(html, " src=\"")).filter(|link| !link.starts_with("https://"));
    let absolute = links.map(|link| match link.chars().next() {
        Some('#') => format!("{url}{link}"),
        Some('?') => format!("{path}{link}"),
        _ => link,
    });
    absolute.collect()
}

#[test]
fn every_page_renders_with_examples_that_encode_and_no_broken_link() {
    let mut pages = every_page();
    let mut seen: BTreeSet<String> = pages.iter().map(|url| kind_of(url)).collect();
    let (mut sampled, mut anchors) = ([0; SAMPLED.len()], BTreeMap::new());
    while !pages.is_empty() {
        let share = pages.len().div_ceil(std::thread::available_parallelism().map_or(1, usize::from));
        let links: BTreeSet<String> = std::thread::scope(|scope| {
            let crawl = |pages: &[String]| pages.iter().flat_map(|url| visit(url)).collect::<BTreeSet<_>>();
            let threads: Vec<_> = pages.chunks(share).map(|pages| scope.spawn(move || crawl(pages))).collect();
            threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
        });
        pages.clear();
        for link in links {
            let (url, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let family = SAMPLED.iter().position(|family| url.starts_with(family));
            if !anchor.is_empty() && family.is_none() {
                let section = url.split(['/', '?']).nth(1).unwrap_or_default().to_owned();
                anchors.entry((section, anchor.to_owned())).or_insert(url.to_owned());
            }
            if family.is_none_or(|family| sampled[family] < SAMPLE_SIZE) && seen.insert(kind_of(url)) {
                family.inspect(|&family| sampled[family] += 1);
                pages.push(url.to_owned());
            }
        }
    }
    for ((_, anchor), url) in anchors {
        assert!(get(&url).body.contains(&format!(" id=\"{anchor}\"")), "{url} has no #{anchor}");
    }
}
