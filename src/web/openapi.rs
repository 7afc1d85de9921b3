//! The OpenAPI specification, generated from the handlers, and the `/api` page, generated from that.

use std::sync::LazyLock;

use askama::Template;
use axum::response::Response;
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};
use utoipa::OpenApi;

use super::{App, Page, render};
use crate::explorer::Result;

#[derive(OpenApi)]
#[openapi(
    info(title = "isadex", description = "Look up, encode and decode GPU instructions."),
    components(schemas(super::errors::Problem)),
    paths(
        super::guide::lanes,
        super::matrix::layout,
        super::matrix::csv,
        super::meaning::timing,
        super::meaning::description,
        super::crossref::ptx::names,
        super::crossref::ptx::instruction,
        super::crossref::references::lines,
        super::crossref::records::records,
        super::crossref::records::record,
        super::crossref::matcher::rows,
        super::crossref::intrinsics::constructs,
        super::crossref::intrinsics::construct,
        super::features::feature,
        super::features::list,
        super::formats::format,
        super::formats::list,
        super::formats::map,
        super::gpus::diff,
        super::gpus::gpu,
        super::gpus::list,
        super::instruction::detail,
        super::instructions::list,
        super::operands::class,
        super::operands::list,
        super::search::search,
        super::code::encode,
        super::code::decode,
        super::code::identify,
        super::code::port,
        super::code::objects,
        specification,
    )
)]
struct Api;

static SPECIFICATION: LazyLock<Value> = LazyLock::new(|| {
    let mut specification = json!(Api::openapi());
    let problem = json!({
        "description": "An error",
        "content": { "application/problem+json": { "schema": { "$ref": "#/components/schemas/Problem" } } },
    });
    for (path, methods) in specification["paths"].as_object_mut().into_iter().flatten() {
        for (method, operation) in methods.as_object_mut().into_iter().flatten() {
            // Handlers are named within their modules, which tells a client nothing and need not be unique.
            operation["operationId"] = anchor(method, path).into();
            operation["tags"] = json!([]);
            operation["responses"]["default"] = problem.clone();
        }
    }
    specification
});

pub(super) fn routes() -> Router<App> {
    Router::new().route("/api", get(reference)).route("/api/v1/openapi.json", get(specification))
}

/// This API's OpenAPI specification.
#[utoipa::path(get, path = "/api/v1/openapi.json", responses((status = 200, description = "The specification", body = Object)))]
async fn specification() -> Json<&'static Value> {
    Json(&SPECIFICATION)
}

fn anchor(method: &str, path: &str) -> String {
    let words =
        path.trim_start_matches("/api/v1").split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.fold(method.to_owned(), |anchor, word| anchor + "_" + word)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// A parameter, or a field of a body. Fields of nested objects follow their parent, one `depth` down.
struct Row {
    name: String,
    depth: usize,
    kind: String,
    required: bool,
    description: &'static str,
}

struct Operation {
    anchor: String,
    method: String,
    path: &'static str,
    summary: &'static str,
    description: &'static str,
    /// An address to try, when every required parameter has an example.
    example: Option<String>,
    takes: Vec<Row>,
    gives: Vec<Row>,
}

/// Follows references, and takes the alternative that is not null.
fn resolve(schema: &'static Value) -> &'static Value {
    if let Some(pointer) = text(&schema["$ref"]).strip_prefix('#') {
        return SPECIFICATION.pointer(pointer).map_or(schema, resolve);
    }
    items(&schema["oneOf"]).find(|choice| choice["type"] != "null").map_or(schema, resolve)
}

fn kind(schema: &'static Value) -> String {
    let schema = resolve(schema);
    if schema["enum"].is_array() {
        return items(&schema["enum"]).map(text).collect::<Vec<_>>().join(" | ");
    }
    match items(&schema["type"]).chain([&schema["type"]]).map(text).find(|name| *name != "null").unwrap_or_default() {
        "array" => format!(
            "[{}]",
            kind(if schema["items"].is_object() { &schema["items"] } else { &schema["prefixItems"][0] })
        ),
        "" => "object".to_owned(),
        name => name.to_owned(),
    }
}

fn fields(schema: &'static Value, depth: usize, seen: &mut Vec<&'static Value>) -> Vec<Row> {
    const DEEPEST: usize = 3;
    let schema = resolve(schema);
    if schema["items"].is_object() {
        return fields(&schema["items"], depth, seen);
    }
    // A shape that a body has twice is spelt out once.
    if depth > DEEPEST || seen.contains(&schema) {
        return Vec::new();
    }
    seen.push(schema);
    let mut rows: Vec<Row> = items(&schema["allOf"]).flat_map(|part| fields(part, depth, seen)).collect();
    for (name, field) in entries(&schema["properties"]) {
        let required = items(&schema["required"]).any(|required| required == name);
        let described = [field].into_iter().chain(items(&field["oneOf"])).find_map(|part| part["description"].as_str());
        rows.push(Row {
            name: name.clone(),
            depth,
            kind: kind(field),
            required,
            description: described.unwrap_or_default(),
        });
        rows.extend(fields(field, depth + 1, seen));
    }
    rows
}

fn example(path: &str, operation: &Value) -> Option<String> {
    items(&operation["parameters"]).try_fold(path.to_owned(), |url, parameter| {
        let name = text(&parameter["name"]);
        match parameter["example"].as_str() {
            Some(value) if parameter["in"] == "path" => Some(url.replace(&format!("{{{name}}}"), value)),
            Some(value) => Some(crate::explorer::urls::with(&url, name, value)),
            None => (parameter["required"] != true).then_some(url),
        }
    })
}

fn describe(path: &'static str, method: &str, operation: &'static Value) -> Operation {
    let body = |message: &'static Value| fields(&message["content"]["application/json"]["schema"], 0, &mut Vec::new());
    let parameters = items(&operation["parameters"]).map(|parameter| Row {
        name: text(&parameter["name"]).to_owned(),
        depth: 0,
        kind: kind(&parameter["schema"]),
        required: parameter["required"] == true,
        description: text(&parameter["description"]),
    });
    Operation {
        anchor: anchor(method, path),
        method: method.to_uppercase(),
        path,
        summary: text(&operation["summary"]),
        description: text(&operation["description"]),
        example: example(path, operation).filter(|_| method == "get"),
        takes: parameters.chain(body(&operation["requestBody"])).collect(),
        gives: body(&operation["responses"]["200"]),
    }
}

#[derive(Template)]
#[template(path = "api.html")]
struct Reference {
    page: Page,
    operations: &'static [Operation],
}

async fn reference(page: Page) -> Result<Response> {
    static OPERATIONS: LazyLock<Vec<Operation>> = LazyLock::new(|| {
        let paths = entries(&SPECIFICATION["paths"]);
        paths.flat_map(|(path, methods)| entries(methods).map(|(method, it)| describe(path, method, it))).collect()
    });
    render(&Reference { page, operations: &OPERATIONS })
}
