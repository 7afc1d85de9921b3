//! A number explained as a hardware register, an immediate, a descriptor or a kernel's settings.

mod numbers;
mod typed;

use isadex::amdgpu::{BitField, ExplainedValue};
use isadex::catalog::GpuId;
use isadex::catalog::values::ValueKind;
use serde::Serialize;
use utoipa::ToSchema;

use super::code::InstructionField;
use super::names::nearest;
use super::{Error, Link, Reference, Result, quoted};

/// A number, field by field.
#[derive(Serialize, ToSchema)]
pub(crate) struct Value {
    pub gpu: String,
    /// In lower case and without a prefix: `trapsts`.
    pub name: &'static str,
    /// What such a value is.
    pub about: &'static str,
    /// In hex. A descriptor is four dwords, the lowest first.
    pub value: String,
    /// An immediate as assembly writes it. Of anything else, the fields that are not 0.
    pub text: String,
    /// Every bit, once. Bits of no known field are `unused`.
    pub fields: Vec<InstructionField>,
    /// What is doubtful about the number, and where the sources disagree.
    pub notes: Vec<String>,
    /// Where the layout is from.
    pub sources: Vec<&'static str>,
    /// Its page.
    pub url: String,
    #[serde(skip)]
    pub bit_fields: Vec<BitField>,
    #[serde(skip)]
    pub is_immediate: bool,
}

/// A number with what to read it as, for any GPU.
pub(crate) struct Reading {
    pub kind: &'static ValueKind,
    pub number: u128,
    note: Option<String>,
}

impl Reading {
    pub fn new(kind: &'static ValueKind, numbers: &str) -> Result<Self> {
        let (number, note) = numbers::read(kind, numbers)?;
        Ok(Self { kind, number, note })
    }

    pub fn zero(kind: &'static ValueKind) -> Self {
        Self { kind, number: 0, note: None }
    }

    pub fn flipped(self, bit: u8) -> Result<Self> {
        let is_inside = bit < self.kind.width;
        let number =
            is_inside.then(|| self.number ^ 1 << bit).ok_or_else(|| Error::bad_request("There is no such bit."))?;
        Ok(Self { number, note: None, ..self })
    }

    pub fn spelt(&self) -> String {
        numbers::spelt(self.kind, self.number)
    }
}

impl Reference {
    pub fn find_value_kind(&self, name: &str, gpu: Option<GpuId>) -> Result<&'static ValueKind> {
        ValueKind::named(name).ok_or_else(|| {
            let names = || ValueKind::all().iter().map(|kind| kind.name);
            let near = nearest(name, names(), |name| self.urls.value(gpu.map(|gpu| self.gpu_name(gpu)), name, ""));
            let all = if near.is_empty() {
                format!(" There are {}.", isadex::wording::listed(names(), "and"))
            } else {
                String::new()
            };
            Error::not_found(format!("There is no register, immediate or descriptor named {}.{all}", quoted(name)))
                .suggesting(near)
        })
    }

    fn explained(&self, kind: &ValueKind, number: u128, gpu: GpuId) -> Option<ExplainedValue> {
        self.targets.usual(gpu, None).explain_value(kind, number)
    }

    pub fn value(&self, reading: &Reading, gpu: GpuId) -> Result<Value> {
        let (kind, name, value) = (reading.kind, self.gpu_name(gpu), reading.spelt());
        let Some(ExplainedValue { text, fields, notes, sources, .. }) = self.explained(kind, reading.number, gpu)
        else {
            let relatives = kind.relatives().filter(|other| self.explained(other, 0, gpu).is_some());
            let links = relatives.map(|other| Link::new(other.name, self.urls.value(Some(name), other.name, &value)));
            let having = self.architectures().iter().filter(|it| self.explained(kind, 0, it.representative).is_some());
            let having = self.isa().gpu_ranges(having.flat_map(|it| it.gpus.iter().copied()).collect());
            let message = format!("No layout of `{}` is known for {name}, only for {having}.", kind.name);
            return Err(Error::not_found(message).suggesting(links));
        };
        Ok(Value {
            gpu: name.to_owned(),
            name: kind.name,
            about: kind.about,
            url: self.urls.value(Some(name), kind.name, &value),
            value,
            text,
            fields: fields.iter().cloned().map(Into::into).collect(),
            notes: reading.note.iter().cloned().chain(notes).collect(),
            sources,
            bit_fields: fields,
            is_immediate: kind.is_immediate(),
        })
    }

    /// For one GPU of each architecture that has a layout, newest first: the GPU, and the value's text on it.
    pub fn value_by_architecture(&self, reading: &Reading) -> Vec<(&str, &str, String)> {
        let each = self.architectures().iter().rev().filter_map(|architecture| {
            let gpu = architecture.representative;
            Some((&*architecture.name, self.gpu_name(gpu), self.explained(reading.kind, reading.number, gpu)?.text))
        });
        each.collect()
    }
}
