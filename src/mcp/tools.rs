//! The list of tools, and the way of a call to one.

use std::sync::Arc;

use isadex::wording::{grouped, listed};
use rmcp::handler::server::common::schema_for_type;
use rmcp::model::{JsonObject, ToolAnnotations};
use rmcp::schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::runtime::Handle;

use super::code::{Decode, Encode};
use super::kernels::{Check, Port};
use super::lookups::{Diff, Instruction, Number, Search};
use crate::explorer::code::Quota;
use crate::explorer::limits::Limits;
use crate::explorer::{Error, Explorer, Reference, Result, quoted};

/// What tools may read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    /// Only their arguments, as over HTTP.
    Arguments,
    /// The files of the user who started the server too.
    Files,
}

/// What tools answer from.
pub(crate) struct Desk<'a> {
    pub reference: &'a Reference,
    /// Only a search needs a generation, which may first have to be compiled.
    pub explorer: &'a dyn Fn() -> Result<Arc<Explorer>>,
    pub runtime: &'a Handle,
    pub quota: &'a Quota,
    pub limits: Limits,
    pub reach: Reach,
}

/// A tool's arguments. Its doc comment and those of its fields are what a model reads.
pub(super) trait Tool: DeserializeOwned + JsonSchema + 'static {
    fn answer(self, desk: &Desk) -> Result<String>;
}

pub(super) struct Entry {
    pub name: &'static str,
    title: &'static str,
    schema: fn() -> Arc<JsonObject>,
    answer: fn(JsonObject, &Desk) -> serde_json::Result<Result<String>>,
}

const fn entry<T: Tool>(name: &'static str, title: &'static str) -> Entry {
    let answer = |arguments, desk: &Desk| serde_json::from_value(Value::Object(arguments)).map(|it: T| it.answer(desk));
    Entry { name, title, schema: schema_for_type::<T>, answer }
}

pub(super) static TOOLS: [Entry; 8] = [
    entry::<Search>("search", "Search GPU instructions"),
    entry::<Instruction>("instruction", "Look up an instruction"),
    entry::<Encode>("encode", "Assemble"),
    entry::<Decode>("decode", "Disassemble"),
    entry::<Diff>("diff", "Compare two GPUs"),
    entry::<Check>("check", "Check a kernel"),
    entry::<Port>("port", "Port a kernel to another GPU"),
    entry::<Number>("value", "Explain a register's value"),
];

/// The arguments that lead to files, and those that hold a user's code and so may be long.
const OF_FILES: [&str; 3] = ["path", "include_dirs", "defsyms"];
const OF_CODE: [&str; 2] = ["source", "input"];

impl Entry {
    pub fn described(&self, reach: Reach) -> rmcp::model::Tool {
        let mut schema = JsonObject::clone(&(self.schema)());
        let about = schema.remove("description").and_then(|it| Some(it.as_str()?.replace('\n', " ")));
        schema.remove("title");
        if let (Reach::Arguments, Some(Value::Object(properties))) = (reach, schema.get_mut("properties")) {
            properties.retain(|name, _| !OF_FILES.contains(&name.as_str()));
        }
        schema.insert("additionalProperties".into(), false.into());
        let hints = ToolAnnotations::new().read_only(true).destructive(false).idempotent(true).open_world(false);
        rmcp::model::Tool::new(self.name, about.unwrap_or_default(), schema).with_title(self.title).annotate(hints)
    }

    pub fn call(&self, mut arguments: JsonObject, desk: &Desk) -> Result<String> {
        // Models often fill in the arguments that they do not need.
        let blanks = [json!(null), json!(""), json!([]), json!({})];
        arguments.retain(|_, value| !blanks.contains(value));
        let schema = self.described(desk.reach).input_schema;
        let known = Vec::from_iter(schema["properties"].as_object().into_iter().flat_map(JsonObject::keys));
        for (name, value) in &arguments {
            if desk.reach == Reach::Arguments && OF_FILES.contains(&name.as_str()) {
                return Err(Error::bad_request(format!(
                    "Over HTTP no tool reads a file. Leave out `{name}`, and send the text itself."
                )));
            }
            if !known.contains(&name) {
                let (name, known) = (quoted(name), listed(&known, "and"));
                return Err(Error::bad_request(format!("`{}` has no argument {name}. It has {known}.", self.name)));
            }
            let is_long = value.as_str().is_some_and(|text| text.chars().nth(desk.limits.max_query).is_some());
            if is_long && !OF_CODE.contains(&name.as_str()) {
                let what = format!("`{name}` has more than {} characters", grouped(desk.limits.max_query));
                return Err(Error::past_limit(what, "max-query"));
            }
        }
        (self.answer)(arguments, desk).unwrap_or_else(|cause| {
            let advice = format!("The input schema of `{}` says what it takes", self.name);
            Err(Error::bad_request(format!("The arguments are wrong: {:.300}. {advice}.", cause.to_string())))
        })
    }
}
