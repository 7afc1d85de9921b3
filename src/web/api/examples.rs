//! An example for each route. The request comes from the examples of its parts, and the answer from making it.

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::{Request, StatusCode};
use serde_json::Value;
use tower::ServiceExt;

use super::{entries, items, resolve, text};
use crate::explorer::{Error, Result};
use crate::urls;

/// An address to try, when every required parameter has an example.
pub(super) fn address(path: &str, operation: &Value) -> Option<String> {
    items(&operation["parameters"]).try_fold(path.to_owned(), |url, parameter| {
        let name = text(&parameter["name"]);
        match parameter["example"].as_str() {
            Some(value) if parameter["in"] == "path" => Some(url.replace(&format!("{{{name}}}"), value)),
            Some(value) => Some(urls::with(&url, name, value)),
            None => (parameter["required"] != true).then_some(url),
        }
    })
}

/// Adds none to a route that takes a file, or that this generation has no answer for.
pub(super) async fn add(router: &Router, specification: &Value, path: &str, operation: &mut Value) -> Result<()> {
    let Some(address) = address(path, operation) else { return Ok(()) };
    let request = match operation.pointer_mut("/requestBody/content/application~1json") {
        Some(body) => {
            let fields = entries(&resolve(specification, &body["schema"])["properties"]);
            let example = Value::from_iter(fields.filter_map(|(name, it)| Some((name, it.get("example")?.clone()))));
            if entries(&example).next().is_none() {
                return Ok(());
            }
            body["example"] = example;
            Request::post(address).body(body["example"].to_string().into())
        }
        None => Request::get(address).body(Body::empty()),
    };
    let Ok(response) = router.clone().oneshot(request.map_err(Error::internal)?).await;
    let content = operation.pointer_mut("/responses/200/content/application~1json");
    if let Some(content) = content.filter(|_| response.status() == StatusCode::OK) {
        let body = to_bytes(response.into_body(), usize::MAX).await.map_err(Error::internal)?;

        content["example"] = serde_json::from_slice(&body).map_err(Error::internal)?;
        shorten(&mut content["example"]);
    }
    Ok(())
}

/// Keeps the first object of each list, and the first few of anything else.
fn shorten(value: &mut Value) {
    match value {
        Value::Array(items) => {
            items.truncate(if items.first().is_some_and(Value::is_object) { 1 } else { 4 });
            items.iter_mut().for_each(shorten);
        }
        Value::Object(fields) => fields.values_mut().for_each(shorten),
        _ => {}
    }
}
