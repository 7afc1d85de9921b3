//! Streams the output of `llvm-tblgen -dump-json`, one record in memory at a time.

use std::borrow::Cow;
use std::fmt;
use std::io::{BufReader, Read};

use anyhow::{Context, Result, anyhow, bail};
use rustc_hash::FxHashMap;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

/// One TableGen record. A field that is missing, unset or of another type reads as empty.
pub(super) struct Def<'a> {
    pub name: &'a str,
    pub superclasses: Vec<&'a str>,
    fields: FxHashMap<&'a str, &'a RawValue>,
}

/// One element of a `bits<n>` field.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Bit {
    Constant(bool),
    Unset,
    Of {
        variable: String,
        index: u8,
    },
    /// An expression that TableGen left unevaluated, as it prints it.
    Expression(String),
}

#[derive(Debug, Clone, Default)]
pub(super) struct Dag {
    pub operator: String,
    /// Each argument with its `$name`.
    pub args: Vec<(DagArg, Option<String>)>,
}

#[derive(Debug, Clone)]
pub(super) enum DagArg {
    Def(String),
    Dag(Dag),
    Int(i64),
    Text(String),
    Other,
}

#[derive(Deserialize)]
struct Reference<'a> {
    def: &'a str,
}

impl Dag {
    fn from_json(json: &Value) -> Option<Self> {
        let argument = |pair: &Value| (DagArg::from_json(&pair[0]), pair[1].as_str().map(str::to_owned));
        let args = json["args"].as_array()?.iter().map(argument).collect();
        Some(Self { operator: json["operator"]["def"].as_str()?.to_owned(), args })
    }
}

impl DagArg {
    fn from_json(json: &Value) -> Self {
        (json["def"].as_str().map(|def| Self::Def(def.to_owned())))
            .or_else(|| Dag::from_json(json).map(Self::Dag))
            .or_else(|| json.as_i64().map(Self::Int))
            .or_else(|| json.as_str().map(|text| Self::Text(text.to_owned())))
            .unwrap_or(Self::Other)
    }
}

impl Bit {
    fn from_json(json: &RawValue) -> Self {
        #[derive(Deserialize)]
        struct Symbolic<'a> {
            var: Option<&'a str>,
            index: Option<u8>,
            #[serde(borrow)]
            printable: Cow<'a, str>,
        }
        match json.get() {
            "0" => Self::Constant(false),
            "1" => Self::Constant(true),
            text => match serde_json::from_str(text) {
                Ok(Symbolic { var: Some(name), index, .. }) => {
                    Self::Of { variable: name.to_owned(), index: index.unwrap_or(0) }
                }
                Ok(Symbolic { printable, .. }) => Self::Expression(printable.into_owned()),
                Err(_) => Self::Unset,
            },
        }
    }
}

impl<'a> Def<'a> {
    pub fn is_a(&self, class: &str) -> bool {
        self.superclasses.contains(&class)
    }

    pub fn has(&self, field: &str) -> bool {
        self.fields.contains_key(field)
    }

    pub fn get<T: Deserialize<'a>>(&self, field: &str) -> Option<T> {
        serde_json::from_str(self.fields.get(field)?.get()).ok()
    }

    pub fn text(&self, field: &str) -> String {
        self.get(field).unwrap_or_default()
    }

    pub fn flag(&self, field: &str) -> bool {
        self.fields.get(field).is_some_and(|json| json.get() == "1")
    }

    /// An `int`, or a `bits<n>` whose bits are all constants.
    pub fn number(&self, field: &str) -> Option<i64> {
        self.get(field).or_else(|| Some(self.get::<Vec<i64>>(field)?.iter().rev().fold(0, |sum, bit| sum << 1 | bit)))
    }

    /// The name of the record that a field refers to.
    pub fn def(&self, field: &str) -> Option<&'a str> {
        self.get::<Reference>(field).map(|reference| reference.def)
    }

    pub fn defs(&self, field: &str) -> Vec<&'a str> {
        self.get::<Vec<Reference>>(field).unwrap_or_default().into_iter().map(|reference| reference.def).collect()
    }

    pub fn dag(&self, field: &str) -> Option<Dag> {
        Dag::from_json(&self.get(field)?)
    }

    pub fn dags(&self, field: &str) -> Vec<Dag> {
        self.get::<Vec<Value>>(field).unwrap_or_default().iter().filter_map(Dag::from_json).collect()
    }

    /// A `bits<n>` or `bit` field, lowest bit first.
    pub fn bits(&self, field: &str) -> Vec<Bit> {
        match self.get::<Vec<&RawValue>>(field) {
            Some(bits) => bits.into_iter().map(Bit::from_json).collect(),
            None => self.fields.get(field).map(|json| Bit::from_json(json)).into_iter().collect(),
        }
    }

    /// File name and line of the `def`, then of each `defm` around it.
    pub fn locations(&self) -> Vec<(&'a str, u32)> {
        let split =
            |location: &'a str| location.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?)));
        self.get::<Vec<&str>>("!locs").unwrap_or_default().into_iter().filter_map(split).collect()
    }
}

struct EachRecord<'a, F> {
    take: F,
    failure: &'a mut Option<anyhow::Error>,
}

impl<F: FnMut(&Def) -> Result<()>> EachRecord<'_, F> {
    fn parse_and_take(&mut self, name: &str, json: &RawValue) -> Result<()> {
        let fields = serde_json::from_str(json.get()).map_err(|_| anyhow!("it is no TableGen record"))?;
        let mut def = Def { name, superclasses: Vec::new(), fields };
        def.superclasses = def.get("!superclasses").context("it is no TableGen record")?;
        (self.take)(&def)
    }
}

impl<'de, F: FnMut(&Def) -> Result<()>> Visitor<'de> for EachRecord<'_, F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object of TableGen records")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut records: A) -> Result<(), A::Error> {
        while let Some(name) = records.next_key::<String>()? {
            if name.starts_with('!') {
                records.next_value::<IgnoredAny>()?;
            } else if let Err(error) = self.parse_and_take(&name, &records.next_value::<Box<RawValue>>()?) {
                *self.failure = Some(error.context(format!("in `{name}`")));
                return Err(serde::de::Error::custom("stopped"));
            }
        }
        Ok(())
    }
}

/// Hands each record of a dump to `take`, in the order of their names.
pub(super) fn read_records(json: impl Read, take: impl FnMut(&Def) -> Result<()>) -> Result<()> {
    let mut failure = None;
    let mut parser = serde_json::Deserializer::from_reader(BufReader::with_capacity(1 << 20, json));
    let outcome = parser.deserialize_map(EachRecord { take, failure: &mut failure }).and_then(|()| parser.end());
    match (failure, outcome) {
        (Some(failure), _) => Err(failure),
        (None, Ok(())) => Ok(()),
        (None, Err(error)) if error.is_eof() => bail!("the file is cut short: its JSON ends in the middle of a record"),
        (None, Err(error)) if error.is_io() => Err(error.into()),
        (None, Err(error)) => bail!("this is not the output of llvm-tblgen -dump-json: {error}"),
    }
}
