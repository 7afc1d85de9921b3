//! The whole site, through the real router.

mod choice;
mod frame;
mod links;
mod queries;
mod reference;

use serde_json::Value;

use super::testing::get;

fn api(route: &str) -> Value {
    let reply = get(&format!("/api/v1{route}"));
    assert_eq!(reply.status, 200, "{route}: {}", reply.body);
    reply.json()
}

/// One field of each item of a list.
fn each<'a>(items: &'a Value, field: &str) -> Vec<&'a str> {
    items.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect()
}
