use axum::body::Body;
use axum::http::Request;

use super::{api, each};
use crate::urls;
use crate::web::testing::{get, post, send};

#[test]
fn errors_are_problem_json_under_the_api_and_pages_elsewhere() {
    for (route, status, says) in [
        ("/gpus/gfx943", 404, "no GPU named `gfx943`"),
        ("/instructions?opcode=zz", 400, "`zz` is not an opcode"),
        ("/instructions?limit=-1", 400, "limit"),
        ("/instructions?operand_class=VReg_64&role=boss", 400, "`boss` is not a role"),
        ("/opcodes/gfx900/vopd", 404, "gfx900 has no VOPD"),
        ("/nothing/here", 404, "no "),
        ("/formats/%ff", 400, "UTF-8"),
    ] {
        let problem = get(&format!("/api/v1{route}"));
        assert_eq!(
            (problem.status, &problem.headers["content-type"]),
            (status, &"application/problem+json".parse().unwrap())
        );
        assert!(problem.json()["detail"].as_str().unwrap().contains(says), "{route}: {}", problem.body);
        let page = get(route);
        assert!(page.status == status && page.body.contains("role=\"search\""), "{route}: {}", page.status);
    }
    assert!(get("/api/v1/diff?from=gfx900").json()["detail"].as_str().unwrap().contains("`to`"));
    let wrong_method = post("/api/v1/gpus", serde_json::json!({}));
    assert_eq!(
        (wrong_method.json()["status"].as_u64(), &wrong_method.headers["allow"]),
        (Some(405), &"GET,HEAD".parse().unwrap())
    );
}

#[test]
fn unknown_names_get_suggestions() {
    for (url, wanted) in [
        ("/amdgpu/ds_raed2_b32", "/amdgpu/ds_read2_b32"),
        ("/amdgpu/bpermute", "/amdgpu/ds_bpermute_b32"),
        ("/gpus/gfx924", "/gpus/gfx942"),
        ("/formats/vop3q", "/formats/VOP3P"),
        ("/features/mai-inst", "/features/mai-insts"),
        ("/operands/vreg64", "/operands/VReg_64"),
        ("/v_add_f32", "/amdgpu/v_add_f32"),
    ] {
        let reply = get(url);
        assert!(reply.status == 404 && reply.body.contains(&format!("href=\"{wanted}\"")), "{url}: {}", reply.body);
    }
}

#[test]
fn typed_text_stays_text() {
    let text = urls::escape("\"><script>x</script>`'%").to_string();
    for url in [
        "/search?q=",
        "/amdgpu/",
        "/",
        "/instructions?name=",
        "/gpus?gpu=",
        "/gpus?other=",
        "/diff?from=",
        "/operands/",
    ] {
        let reply = get(&format!("{url}{text}"));
        assert!(reply.status < 500 && !reply.body.contains("<script>"), "{url}");
        assert!(reply.headers["content-security-policy"].to_str().unwrap().starts_with("default-src 'none'"));
    }
}

#[test]
fn lists_page_and_take_blank_filters() {
    let all = api("/instructions?gpu=gfx942&format=sopk&opcode=&limit=5000");
    let part = api("/instructions?gpu=%20MI300X&format=SOPK&offset=3&limit=2");
    assert_eq!(part["total"], all["total"]);
    assert_eq!(each(&part["items"], "mnemonic"), each(&all["items"], "mnemonic")[3..5]);
    for route in ["/gpus?limit=0", "/search?q=add&limit=0", "/search?q=add&offset=4000000000", "/features?offset=9999"]
    {
        let list = api(route);
        assert!(list["total"].as_u64() > Some(0) && each(&list["items"], "name").is_empty(), "{route}");
    }
}

#[test]
fn static_files_are_cached_by_content() {
    let url = crate::web::assets::url(urls::Urls::ROOT, "site.css");
    assert!(get("/").body.contains(&url));
    assert!(get(&url).headers["cache-control"].to_str().unwrap().contains("immutable"));
    let unversioned = get("/static/site.css?v=old");
    assert_eq!(unversioned.headers["cache-control"], "no-cache");
    let again = Request::get("/static/site.css").header("if-none-match", &unversioned.headers["etag"]);
    assert_eq!(send(again.body(Body::empty()).unwrap()).status, 304);
}

#[test]
fn health_and_metrics_report_by_route() {
    assert_eq!(get("/healthz").json()["llvm"], "23.1.1");
    get("/gpus/gfx942");
    assert!(get("/metrics").body.contains("isadex_http_requests_total{route=\"/gpus/{gpu}\",status=\"200\"}"));
}

#[test]
fn the_specification_describes_routes_that_exist_with_schemas_that_resolve() {
    let specification = api("/openapi.json");
    for (path, methods) in specification["paths"].as_object().unwrap() {
        // No route takes PUT, so one that exists answers 405.
        let request = Request::put(path.replace(['{', '}'], "")).body(Body::empty()).unwrap();
        assert_eq!(send(request).status, 405, "{path}");
        assert!(methods.as_object().unwrap().values().all(|operation| operation["summary"].is_string()), "{path}");
        let operation = methods.as_object().unwrap().values().next().unwrap();
        let has_example = operation["responses"]["200"]["content"]["application/json"]["example"].is_object();
        let has_none = ["/objects", "/build", "/locate", "/csv", "/openapi.json", "/descriptions/"]
            .iter()
            .any(|part| path.contains(part));
        assert!(has_example != has_none && operation["tags"][0].is_string(), "{path}");
    }
    for reference in specification.to_string().split("\"$ref\":\"#").skip(1) {
        let pointer = reference.split('"').next().unwrap();
        assert!(specification.pointer(pointer).is_some(), "{pointer}");
    }
}
