//! The `/api` page, generated from the specification.

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use isadex::wording::{grouped, readable};
use serde_json::Value;

use super::{ERRORS, TAGS, entries, examples, items, resolve, text};
use crate::explorer::{Error, Result};
use crate::web::pages::errors::Problem;
use crate::web::{App, Page, render};

const UPLOAD: &str = "-H 'Content-Type: application/octet-stream' --data-binary @kernels.hsaco";

/// A parameter, or a field of a body. Fields of nested objects follow their parent, one `depth` down.
struct Row<'a> {
    name: &'a str,
    depth: usize,
    kind: String,
    required: bool,
    description: &'a str,
}

struct Operation<'a> {
    anchor: &'a str,
    tag: &'a str,
    method: String,
    path: &'a str,
    summary: &'a str,
    description: &'a str,
    /// An address to try.
    address: Option<String>,
    /// What follows the address in a `curl` call that posts.
    posted: Option<String>,
    answer: Option<String>,
    takes: Vec<Row<'a>>,
    gives: Vec<Row<'a>>,
}

#[derive(Clone, Copy)]
struct Specification<'a>(&'a Value);

impl<'a> Specification<'a> {
    fn kind(self, schema: &'a Value) -> String {
        let schema = resolve(self.0, schema);
        if schema["enum"].is_array() {
            return items(&schema["enum"]).map(text).collect::<Vec<_>>().join(" | ");
        }
        let mut names = items(&schema["type"]).chain([&schema["type"]]).map(text);
        match names.find(|name| *name != "null").unwrap_or_default() {
            "array" if schema["items"].is_object() => format!("[{}]", self.kind(&schema["items"])),
            "array" => format!("[{}]", self.kind(&schema["prefixItems"][0])),
            "" => "object".to_owned(),
            name => name.to_owned(),
        }
    }

    fn fields(self, schema: &'a Value, depth: usize, seen: &mut Vec<&'a Value>) -> Vec<Row<'a>> {
        const DEEPEST: usize = 3;
        let schema = resolve(self.0, schema);
        if schema["items"].is_object() {
            return self.fields(&schema["items"], depth, seen);
        }
        // A shape that a body has twice is spelt out once.
        if depth > DEEPEST || seen.contains(&schema) {
            return Vec::new();
        }
        seen.push(schema);
        let mut rows: Vec<Row> = items(&schema["allOf"]).flat_map(|part| self.fields(part, depth, seen)).collect();
        for (name, field) in entries(&schema["properties"]) {
            let required = items(&schema["required"]).any(|required| required == name);
            let mut parts = [field].into_iter().chain(items(&field["oneOf"]));
            let description = parts.find_map(|part| part["description"].as_str()).unwrap_or_default();
            rows.push(Row { name, depth, kind: self.kind(field), required, description });
            rows.extend(self.fields(field, depth + 1, seen));
        }
        rows
    }

    fn describe(self, path: &'a str, method: &str, operation: &'a Value) -> Operation<'a> {
        let [request, response] =
            [&operation["requestBody"], &operation["responses"]["200"]].map(|it| &it["content"]["application/json"]);
        let parameters = items(&operation["parameters"]).map(|parameter| Row {
            name: text(&parameter["name"]),
            depth: 0,
            kind: self.kind(&parameter["schema"]),
            required: parameter["required"] == true,
            description: text(&parameter["description"]),
        });
        let posted = request.get("example").map_or(UPLOAD.into(), |it| format!("-d '{it}'"));
        let fields = self.fields(&request["schema"], 0, &mut Vec::new());
        // A request that may be an upload has some of its fields as parameters too.
        let mut takes = Vec::from_iter(parameters.filter(|own| fields.iter().all(|field| field.name != own.name)));
        // Fields come in order of name. No request has nested ones, so the required ones can go first.
        takes.extend(fields);
        takes.sort_by_key(|row| !row.required);
        Operation {
            anchor: text(&operation["operationId"]),
            tag: text(&operation["tags"][0]),
            method: method.to_uppercase(),
            path,
            summary: text(&operation["summary"]),
            description: text(&operation["description"]),
            address: examples::address(path, operation),
            posted: (method == "post").then_some(posted),
            answer: response.get("example").map(|answer| format!("{answer:#}")),
            takes,
            gives: self.fields(&response["schema"], 0, &mut Vec::new()),
        }
    }
}

#[derive(Template)]
#[template(path = "api.html")]
struct Reference<'a> {
    page: Page,
    problem: Vec<Row<'a>>,
    problem_example: String,
    groups: Vec<(&'static str, Vec<Operation<'a>>)>,
    limits: [(&'static str, String); 9],
}

pub(super) async fn show(State(app): State<App>, page: Page) -> Result<Response> {
    let specification = Specification(super::of(&app).await?);
    let paths = entries(&specification.0["paths"]);
    let mut operations: Vec<_> = paths
        .flat_map(|(path, methods)| entries(methods).map(move |(method, it)| specification.describe(path, method, it)))
        .collect();
    let groups = TAGS.into_iter().map(|(tag, firsts)| {
        let mut group: Vec<_> = operations.extract_if(.., |operation| operation.tag == tag).collect();
        group.sort_by_key(|it| firsts.iter().position(|first| it.anchor.split('_').nth(1) == Some(first)));
        (tag, group)
    });
    let limits = page.limits;
    let limits = [
        ("Assembly or hex in one request", readable(limits.max_text)),
        ("What its macros expand to", readable(limits.max_expansion)),
        ("An uploaded file", readable(limits.max_upload)),
        ("What its bundles inflate to", readable(limits.max_inflated)),
        ("Functions in one answer", grouped(limits.max_functions)),
        ("Instructions in one answer", grouped(limits.max_instructions)),
        ("The same with `explain`", grouped(limits.max_explained)),
        ("Characters in a query", grouped(limits.max_query)),
        ("Items in one page", grouped(limits.max_page_size)),
    ];
    let problem = specification.fields(&specification.0["components"]["schemas"]["Problem"], 0, &mut Vec::new());
    let refused = page.explorer.reference.find_feature("mai-inst").err().map(Problem::from);
    let problem_example = serde_json::to_string_pretty(&refused).map_err(Error::internal)?;
    render(&Reference { page, problem, problem_example, groups: groups.collect(), limits })
}
