//! The OpenAPI specification, generated from the handlers.

pub(super) mod code;
mod examples;
mod reference;

use axum::extract::State;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};
use utoipa::OpenApi;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::App;
use crate::explorer::Result;
use crate::web::{self, pages};

#[derive(OpenApi)]
#[openapi(
    info(title = "isadex", description = "Look up, encode and decode GPU instructions."),
    components(schemas(pages::errors::Problem))
)]
struct Api;

/// Each group of routes, with the first word of their paths.
const TAGS: [(&str, &[&str]); 4] = [
    ("Your code", &["encode", "decode", "identify", "build", "check", "locate", "compare", "port", "objects", "value"]),
    ("Instructions", &["instructions", "search", "matrix", "lanes", "timing", "descriptions", "ptx"]),
    ("GPUs and formats", &["gpus", "diff", "formats", "opcodes", "operands", "features"]),
    ("LLVM and this API", &["refs", "records", "matcher", "intrinsics", "openapi"]),
];

/// The errors of any route, and whether only those that take a body have it.
const ERRORS: [(&str, &str, bool); 7] = [
    ("400", "A parameter or the body is malformed.", false),
    ("404", "A name is unknown. `suggestions` has near ones.", false),
    ("408", "The body came too slowly.", true),
    ("413", "The input, or the answer to it, is past a limit, which `detail` names.", true),
    ("422", "The code or the file is wrong, or a parameter is past a limit. `errors` has each bad line.", false),
    ("503", "The server is busy. Try again after the seconds in `Retry-After`.", false),
    ("default", "Any other error.", false),
];

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().route("/api", get(reference::show)).routes(routes!(specification))
}

/// This API's OpenAPI specification.
#[utoipa::path(get, path = "/api/v1/openapi.json", responses((status = 200, description = "The specification", body = Object)))]
async fn specification(State(app): State<App>) -> Result<Response> {
    Ok(Json(of(&app).await?).into_response())
}

async fn of(app: &App) -> Result<&Value> {
    app.specification.get_or_try_init(|| build(app)).await
}

async fn build(app: &App) -> Result<Value> {
    let (router, routes): (Router<App>, _) = web::routes().split_for_parts();
    let mut specification = json!(Api::openapi().merge_from(routes));
    let (router, schemas) = (router.with_state(app.clone()), specification.clone());
    let base_path = app.settings().urls.base_path();
    specification["servers"] = json!([{ "url": if base_path.is_empty() { "/" } else { base_path } }]);
    specification["tags"] = TAGS.iter().map(|(name, _)| json!({ "name": name })).collect();
    let problem = json!({ "application/problem+json": { "schema": { "$ref": "#/components/schemas/Problem" } } });
    for (path, methods) in specification["paths"].as_object_mut().into_iter().flatten() {
        let words = || path.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).skip(2);
        let tags = TAGS.iter().filter(|(_, firsts)| words().next().is_some_and(|first| firsts.contains(&first)));
        for (method, operation) in methods.as_object_mut().into_iter().flatten() {
            // Handlers are named within their modules, which tells a client nothing and need not be unique.
            operation["operationId"] = words().fold(method.to_owned(), |id, word| id + "_" + word).into();
            operation["tags"] = tags.clone().map(|(name, _)| *name).collect();
            for (status, description, _) in ERRORS.iter().filter(|(.., needs_body)| method == "post" || !needs_body) {
                operation["responses"][status] = json!({ "description": description, "content": problem });
            }
            operation["responses"]["503"]["headers"] = json!({ "Retry-After": { "schema": { "type": "integer" } } });
            if !path.ends_with("openapi.json") {
                examples::add(&router, &schemas, path, operation).await?;
            }
        }
    }
    Ok(specification)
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

/// Follows references, and takes the alternative that is not null.
fn resolve<'a>(specification: &'a Value, schema: &'a Value) -> &'a Value {
    let next = match text(&schema["$ref"]).strip_prefix('#') {
        Some(pointer) => specification.pointer(pointer),
        None => items(&schema["oneOf"]).find(|choice| choice["type"] != "null"),
    };
    next.map_or(schema, |next| resolve(specification, next))
}
