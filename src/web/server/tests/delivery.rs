use std::collections::BTreeSet;
use std::io::read_to_string;

use axum::body::Body;
use axum::http::Request;
use flate2::read::GzDecoder;
use serde_json::{Value, json};

use super::{submit, upload};
use crate::sample_objects::{END, Sample};
use crate::urls;
use crate::web::testing::{Reply, Site, file_form, get, send};

fn ask(site: &Site, url: &str, name: &str, value: &str) -> Reply {
    site.send(Request::get(url).header(name, value).body(Body::empty()).unwrap())
}

#[test]
fn an_answer_is_the_same_rendered_or_kept_and_compressed_or_not() {
    let site = Site::with("");
    for url in ["/amdgpu/v_add_f32?gpu=gfx942", "/api/v1/matcher?limit=5000", "/static/site.css"] {
        let plain = get(url).body;
        for coding in ["br, gzip;q=0.5", "gzip;q=0", "GZIP", "identity"] {
            let reply = ask(&site, url, "accept-encoding", coding);
            let is_compressed = reply.headers.get("content-encoding").is_some_and(|coding| coding == "gzip");
            assert_eq!(is_compressed, ["br, gzip;q=0.5", "GZIP"].contains(&coding), "{url} {coding}");
            let body =
                if is_compressed { read_to_string(GzDecoder::new(&reply.bytes[..])).unwrap() } else { reply.body };
            assert!(body == plain && reply.headers["vary"] == "accept-encoding", "{url} {coding}");
        }
    }
    let metrics = site.get("/metrics").body;
    assert!(metrics.contains("isadex_page_cache_hits_total 6"), "{metrics}");
    assert!(metrics.contains("isadex_http_requests_total{route=\"/amdgpu/{mnemonic}\",status=\"200\"} 4"));
}

#[test]
fn a_known_tag_gets_304_unless_the_answer_may_differ() {
    let site = Site::with("");
    let tag = site.get("/gpus").headers["etag"].to_str().unwrap().to_owned();
    for known in [tag.clone(), format!("\"other\", {}", &tag[2..])] {
        let reply = ask(&site, "/gpus", "if-none-match", &known);
        assert_eq!((reply.status, reply.body.as_str(), reply.headers["etag"].to_str().unwrap()), (304, "", &*tag));
    }
    assert_eq!(ask(&site, "/gpus", "if-none-match", "W/\"000001-0\"").status, 200);
    assert_eq!(ask(&Site::with("--base-path /x"), "/gpus", "if-none-match", &tag).status, 200);
    for (url, status) in [("/gpus/gfx1", 404), ("/healthz", 200), ("/metrics", 200)] {
        let reply = ask(&site, url, "if-none-match", &tag);
        assert!(reply.status == status && !reply.headers.contains_key("etag"), "{url}");
    }
}

#[test]
fn other_sites_may_call_the_api_only_if_they_are_named() {
    let allowed =
        |site: &Site, url, origin| ask(site, url, "origin", origin).headers.remove("access-control-allow-origin");
    let (closed, open) = (Site::with(""), Site::with("--cors-origin *"));
    let named = Site::with("--cors-origin HTTPS://a.example/,https://b.example");
    for url in ["/api/v1/gpus", "/api/v1/nothing"] {
        assert_eq!(allowed(&named, url, "https://a.example").unwrap(), "https://a.example");
        assert_eq!(
            [allowed(&named, url, "https://c.example"), allowed(&closed, url, "https://a.example")],
            [None, None]
        );
        assert_eq!(allowed(&open, url, "https://c.example").unwrap(), "*");
    }
    let preflight = Request::options("/api/v1/encode").header("origin", "https://b.example");
    let reply = named.send(preflight.header("access-control-request-method", "POST").body(Body::empty()).unwrap());
    assert!(reply.status == 200 && reply.headers["access-control-allow-methods"] == "GET,POST");
}

#[test]
fn every_error_of_the_api_is_problem_json_and_a_page_s_on_request() {
    let site = Site::with("");
    for (reply, status) in [
        (upload(&site, "/api/v1/encode", "{\"gpu\": "), 400),
        (upload(&site, "/api/v1/decode", vec![0xff; 500]), 400),
        (upload(&site, "/api/v1/objects?wave=x", ""), 400),
        (upload(&site, "/api/v2/encode", "{}"), 404),
        (site.get("/api/v1"), 404),
        (site.get("/api/v1/encode"), 405),
        (ask(&site, "/nothing", "accept", "application/json"), 404),
    ] {
        assert_eq!((reply.status, &reply.json()["status"]), (status, &json!(status)));
        assert_eq!(reply.headers["content-type"], "application/problem+json");
    }
}

fn addresses_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) if text.starts_with('/') => vec![text],
        Value::Array(items) => items.iter().flat_map(addresses_in).collect(),
        Value::Object(fields) => fields.values().flat_map(addresses_in).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn under_a_base_path_every_address_has_it_and_no_page_has_inline_code() {
    let site = Site::with("--base-path /tools/isadex");
    let specification = site.get("/tools/isadex/api/v1/openapi.json").json();
    assert_eq!(specification["servers"][0]["url"], "/tools/isadex");
    assert!(addresses_in(&specification).iter().all(|url| url.matches("/tools/isadex").count() == 1));

    // A few pages of each kind, found by following links.
    let mut pages = ["/tools/isadex", "/tools/isadex/amdgpu/v_mfma_f32_16x16x4_f32", "/tools/isadex/amdgpu/s_nope"]
        .map(String::from)
        .to_vec();
    let (mut kinds, mut seen) = (Vec::<String>::new(), BTreeSet::new());
    while let Some(url) = pages.pop() {
        let reply = site.get(&url);
        assert!(reply.status < 400 || url.ends_with("s_nope"), "{url}");
        let links: Vec<String> = match reply.headers.get("content-type").map(|kind| kind.to_str().unwrap()) {
            Some("application/json") => addresses_in(&reply.json()).into_iter().map(String::from).collect(),
            Some("text/html; charset=utf-8") => {
                assert!(
                    ![" style=\"", "<style", "<script>", " onclick=\""].iter().any(|it| reply.body.contains(it)),
                    "{url}"
                );
                let values = reply.body.split("=\"/").skip(1).filter_map(|rest| rest.split(['"', '#']).next());
                // What starts with two slashes is a comment in code to copy.
                values
                    .filter(|value| !value.starts_with('/'))
                    .map(|value| format!("/{value}").replace("&amp;", "&"))
                    .collect()
            }
            _ => reply.location().into_iter().map(String::from).collect(),
        };
        // The first page has no slash, and nor has the specification's server.
        for link in links.into_iter().filter(|link| link != "/tools/isadex") {
            let path = link.strip_prefix("/tools/isadex/").unwrap_or_else(|| panic!("{url} has {link}"));
            let kind = path.trim_start_matches("api/v1/").split(['/', '?']).next().unwrap().to_owned()
                + &path[..path.len().min(3)];
            let is_plain = !link.ends_with('&') && !link.contains("/workbench/instruction");
            if is_plain && kinds.iter().filter(|known| **known == kind).count() < 6 && seen.insert(link.clone()) {
                kinds.push(kind);
                pages.push(link);
            }
        }
    }
    assert!(seen.len() > 100, "{}", seen.len());

    let typed = site.get("/tools/isadex/search?q=href%3D%22/x").body;
    assert!(typed.contains("value=\"href=&#34;/x\""));
    let posted = |route: &str, json| site.post(&format!("/tools/isadex/api/v1/{route}"), json).json();
    for answer in [
        posted("encode", json!({ "gpu": "gfx942", "source": "s_endpgm" })),
        posted("decode", json!({ "input": "bf810000" })),
        posted("search", json!({ "q": "bf810000" })),
        upload(&site, "/api/v1/objects?kernel=k", Sample::new(0x4c).kernel("k", &END, 64).bytes()).json(),
        site.get("/api/v1/search?q=add").json(),
        site.get("/api/v1/gpus/gfx943").json(),
    ] {
        let addresses = addresses_in(&answer);
        assert!(!addresses.is_empty() && addresses.iter().all(|url| url.starts_with("/tools/isadex/")), "{answer}");
    }
    let page = submit(&site, "/tools/isadex/workbench", &[("hex", "bf810000")]).body;
    assert!(page.contains("\"/tools/isadex/workbench#hex=bf810000\""));
    assert!(site.get("/workbench?hex=bf810000").body.contains("/tools/isadex/api/v1/decode"));
    assert_eq!(site.get("/tools/isadexes").status, 404);
}

#[test]
fn text_stays_text_in_files_queries_and_redirects() {
    const TEXT: &str = "\"'><img src=x onerror=alert(1)>";
    let file = Sample::new(0x4c).kernel(TEXT, &END, 64).kernel("other", &END, 64).bytes();
    for fields in
        [&[("file", &file[..])][..], &[("file", &file), ("pick", b"0")], &[("file", &file), ("kernel", b"<img src=x>")]]
    {
        let page = send(file_form(fields)).body;
        assert!(page.contains("&#60;img src=x") && !page.contains("<img src=x"));
    }

    let escaped = |text: &str| urls::escape(text).to_string();
    for route in ["instructions?name=", "matcher?mnemonic=", "records?q=", "intrinsics?q=", "search?q="] {
        for text in ["zzqq' OR '1'='1", "zzqq\"; DROP TABLE record; --", "zzqq%", "zzqq:* OR (", "zzqq\0"] {
            let reply = get(&format!("/api/v1/{route}{}", escaped(text)));
            assert!(
                reply.status == 404 || reply.json()["total"] == 0 || route == "search?q=" && reply.status == 200,
                "{route}{text}"
            );
        }
    }

    for url in ["/refs?q=", "/search?q=refs:", "/ptx/fma.", "/instructions?isa=ptx&q=", "/api/v1/instructions/PTX/"] {
        let reply = get(&format!("{url}{}", escaped("//host.example/\r\nX: y")));
        let location = reply.location().unwrap_or("/");
        assert!(reply.status < 500 && location.starts_with('/') && !location.contains("//"), "{url}: {location}");
    }
}
