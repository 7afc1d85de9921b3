//! Crawls from each kind of page, and holds every link, form and redirect to the GPU that was chosen.

use std::collections::{BTreeMap, BTreeSet};

use super::links::attributes;
use crate::urls::{self, gpu_in_path};
use crate::web::testing::get;

/// Those that no link leads to, or that show something else than their kind's first few do.
const STARTS: &[&str] = &[
    "/",
    "/amdgpu/ds_read2_b32",
    "/amdgpu/v_add_u32",
    "/amdgpu/v_dual_mov_b32",
    "/amdgpu/v_mfma_f32_32x32x8_f16",
    "/amdgpu/V_ADD_F32_e64",
    "/amdgpu/v_ad_f32",
    "/amdgpu/v_add_f32?on=gfx803",
    "/search?q=square+root",
    "/search?q=atomic+add+rdna3",
    "/search?q=opcode+55",
    "/search?q=DS_READ2_B32_gfx10",
    "/search?q=v_dual_mov_b32+v0,+v1+::+v_dual_mov_b32+v1,+v2",
    "/search?q=zzzzzz",
    "/instructions?isa=ptx",
    "/instructions?on=gfx803",
    "/diff?from=gfx1030&to=gfx1100",
    "/opcodes/gfx1100/VOP2?opcode=3&on=gfx1100",
    "/gpus/MI300X?on=gfx942",
    "/refs?q=opName&file=BUFInstructions.td",
    "/source/VIInstrFormats.td",
    "/matcher?mnemonic=ds_read2_b32",
    "/intrinsics/__builtin_amdgcn_rcpf",
    "/ptx/fma",
    "/workbench?hex=7e000301",
    "/workbench/port?from=gfx803&to=gfx1100&source=v_mac_f32+v0,+v1,+v2",
];
const OF_EACH_KIND: usize = 3;

fn parameters(url: &str) -> BTreeMap<String, String> {
    let query = url.split('#').next().unwrap().split_once('?').unwrap_or_default().1;
    serde_urlencoded::from_str(query).unwrap()
}

/// The GPU that an address chooses, by the rule in `docs/explorer.md`.
fn chosen_by(url: &str) -> Option<String> {
    let mut parameters = parameters(url);
    let in_path = gpu_in_path(url).filter(|_| !parameters.contains_key("on")).map(str::to_owned);
    parameters.remove("gpu").or(in_path)
}

fn kind_of(url: &str) -> String {
    let path = url.split(['?', '#']).next().unwrap();
    let section = path.split('/').nth(1).unwrap_or_default();
    let page = if section == "workbench" { path.to_owned() } else { format!("{section}{}", path.matches('/').count()) };
    parameters(url).into_keys().fold(page, |kind, key| kind + " " + &key)
}

/// The addresses that a page's links and forms lead to, but for those that are there to change the choice.
fn targets(url: &str, html: &str) -> Vec<String> {
    let tag_of = |rest: &str| format!(" {}", rest.split('>').next().unwrap());
    let keeps = |rest: &&str| !tag_of(rest).contains("data-sets-gpu");
    let links = html.split("<a ").skip(1).filter(keeps).filter_map(|rest| attributes(&tag_of(rest), " href=\"").next());
    let forms = html.split("<form").skip(1).filter(keeps).filter_map(|rest| {
        let (tag, form) = (tag_of(rest), rest.split("</form>").next().unwrap());
        let action = attributes(&tag, " action=\"").next().unwrap_or(url.to_owned());
        // A browser drops the query of a form that it does not post.
        let action = if tag.contains("method=\"post\"") { &action } else { action.split('?').next().unwrap() };
        let field = |key| attributes(form, &format!("type=\"hidden\" name=\"{key}\" value=\"")).next();
        let fields = ["on", "gpu"].into_iter().filter_map(|key| Some((key, field(key)?)));
        let address = fields.fold(action.to_owned(), |url, (key, value)| urls::with(&url, key, &value));
        (!form.contains("<select name=\"gpu\"")).then_some(address)
    });
    links.chain(forms).filter(|link| link.starts_with(['/', '?']) && !link.starts_with("/api/v1/")).collect()
}

fn crawl(chosen: Option<&str>) {
    let mut pages = Vec::from_iter(STARTS.iter().map(|&url| urls::with_all(url.into(), chosen.map(|it| ("gpu", it)))));
    let (mut seen, mut kinds, mut checked) = (BTreeSet::new(), BTreeMap::<String, usize>::new(), 0);
    while let Some(url) = pages.pop() {
        let reply = get(&url);
        let next = reply.location().map_or_else(|| targets(&url, &reply.body), |location| vec![location.to_owned()]);
        if reply.location().is_none() {
            let shown = attributes(&reply.body, "<input name=\"gpu\" value=\"").next();
            assert_eq!(shown.as_deref(), Some(chosen.unwrap_or_default()), "the switch of {url}");
        }
        // With none chosen, picking a GPU's own page is how one is chosen.
        for link in next.into_iter().filter(|link| chosen.is_some() || !link.starts_with("/gpus/")) {
            assert_eq!(chosen_by(&link).as_deref(), chosen, "{url} leads to {link}");
            checked += 1;
            let count = kinds.entry(kind_of(&link)).or_default();
            let page = link.split('#').next().unwrap().to_owned();
            if (*count < OF_EACH_KIND || reply.location().is_some())
                && !page.ends_with("/instruction")
                && seen.insert(page.clone())
            {
                *count += 1;
                pages.push(page);
            }
        }
    }
    println!("{} pages of {} kinds, {checked} links and forms", seen.len(), kinds.len());
    assert!(kinds.len() > 40 && checked > 5000, "{} kinds, {checked} links", kinds.len());
}

#[test]
fn no_link_or_form_loses_the_chosen_gpu() {
    crawl(Some("gfx942"));
}

#[test]
fn no_link_or_form_invents_a_gpu() {
    crawl(None);
}

#[test]
fn a_page_that_is_not_for_the_chosen_gpu_says_so() {
    for (url, says) in [
        ("/amdgpu/v_add_f32?on=gfx803&gpu=gfx942", "for <b>gfx803</b>, not your <b>gfx942</b>"),
        ("/gpus/gfx1100?gpu=gfx942", "for <b>gfx1100</b>, not your <b>gfx942</b>"),
        ("/opcodes/gfx1100/VOPD?gpu=gfx942", "for <b>gfx1100</b>, not your <b>gfx942</b>"),
        ("/amdgpu/image_sample?gpu=gfx942", "gfx942 does not have this instruction. Nothing there is known to"),
        ("/formats/VOPD?gpu=gfx942", "gfx942 has no VOPD"),
        ("/features/gfx11-insts?gpu=gfx942", "gfx942 does not have it"),
        ("/operands/Dim?gpu=gfx942", "No instruction of gfx942 takes it"),
        ("/records/amdgpu/DS_READ2_B32_gfx10?gpu=gfx942", "gfx942 does not use this record"),
        ("/matcher?mnemonic=v_mac_f32&gpu=gfx942", "is not on gfx942"),
        ("/search?q=texture+sample&gpu=gfx942", "Not on gfx942."),
    ] {
        assert!(get(url).body.contains(says), "{url}");
    }
}

#[test]
fn a_visit_answers_for_the_visited_gpu() {
    let page = get("/instructions?format=vop2&opcode=1&on=gfx900&gpu=gfx1100").body;
    assert!(page.contains("href=\"/amdgpu/v_add_f32?on=gfx900&#38;gpu=gfx1100\""));
    assert!(page.contains("/api/v1/instructions?format=vop2&#38;opcode=1&#38;gpu=gfx900\""));
    assert!(get("/workbench?on=gfx900&asm=v_add_f32+v0,+v1,+v2&gpu=gfx1100").body.contains("01 05 00 02"));
}
