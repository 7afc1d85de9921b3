//! One instruction taken apart: its tokens, its bits and its fields, which light each other.

use std::sync::Arc;

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use isadex::amdgpu::listing::{Step, steps};
use isadex::amdgpu::{BitField, Mode, Target, TokenKind};
use isadex::input;
use serde::Deserialize;

use crate::explorer::Reference;
use crate::explorer::code::{self, Detail, Instruction, InstructionEffects};
use crate::explorer::{Error, Explorer, Result};
use crate::urls::{self, Urls};
use crate::web::components::bits::{self, Diagram};
use crate::web::{Query, render};

#[derive(Template)]
#[template(path = "workbench/inspector.html")]
pub(super) struct Inspector {
    instruction: Instruction,
    effects: Option<InstructionEffects>,
    gpu: String,
    urls: Urls,
    summary: String,
    tokens: Vec<Token>,
    diagram: Diagram,
    rows: Vec<Row>,
    /// Where to edit an instruction whose bits cannot be flipped here.
    open_url: Option<String>,
}

struct Token {
    text: String,
    class: String,
    /// The names of its fields, between spaces.
    fields: String,
    url: Option<String>,
}

struct Row {
    name: String,
    class: String,
    bits: String,
    value: String,
    meaning: String,
}

/// The query that names a GPU and mode.
pub(super) fn query(target: &Target, mode: &Mode) -> String {
    let wave = mode.wave.map(|wave| wave.to_string()).unwrap_or_default();
    let url = super::address("", &[("gpu", target.gpu()), ("wave", &wave), ("features", &mode.features)]);
    url.unwrap_or_default().trim_start_matches('?').to_owned()
}

impl Inspector {
    pub fn new(reference: &Reference, target: &Target, mode: &Mode, step: &Step, is_flippable: bool) -> Self {
        let (isa, instruction) = (reference.isa(), Instruction::new(target, step, Detail::default()));
        let (fields, found) = (step.decoded.fields(), step.decoded.tokens());
        // Operands get their hues in the order of the text, so that a flip seldom changes one.
        let mut hued: Vec<&str> = Vec::new();
        for name in
            found.iter().filter(|token| token.kind != TokenKind::Mnemonic).filter_map(|token| token.fields.first())
        {
            hued.extend((!hued.contains(&name.as_str())).then_some(name.as_str()));
        }
        let hue = |name: &str| hued.iter().position(|other| *other == name).map(|index| index % 8);
        let class = |name: &str| hue(name).map(|hue| format!(" c{hue}")).unwrap_or_default();

        let (mut tokens, mut end) = (Vec::new(), 0);
        let plain = |text: &str| Token { text: text.into(), class: String::new(), fields: String::new(), url: None };
        for token in &found {
            let text = &instruction.text[token.span.clone()];
            let page =
                (token.kind == TokenKind::Mnemonic).then(|| reference.resolve(text, Some(target.gpu_id()))).flatten();
            tokens.push(plain(instruction.text.get(end..token.span.start).unwrap_or_default()));
            tokens.push(Token {
                text: text.into(),
                class: token.fields.first().map(|name| class(name)).unwrap_or_default(),
                fields: token.fields.join(" "),
                url: page.map(|mnemonic| reference.urls.instruction_on(isa.name(mnemonic), Some(target.gpu()))),
            });
            end = token.span.end;
        }
        tokens.push(plain(&instruction.text[end..]));

        let row = |field: &BitField| {
            let run = |&(high, low): &(u8, u8)| if high == low { high.to_string() } else { format!("{high}:{low}") };
            Row {
                name: field.name.clone(),
                class: class(&field.name),
                bits: field.bits.iter().map(run).collect::<Vec<_>>().join(", "),
                value: if field.value < 10 { field.value.to_string() } else { format!("{:#x}", field.value) },
                meaning: field.meaning.clone(),
            }
        };
        let drawn = fields.iter().map(|field| bits::Field {
            name: field.name.clone(),
            bits: field.bits.iter().map(|&(high, low)| (high.into(), low.into())).collect(),
            hue: hue(&field.name),
            meaning: field.meaning.replace('`', ""),
        });
        let diagram = Diagram::new(drawn.collect(), step.bytes);
        // The table reads as the text does: the opcode, the operands, then the rest.
        let mut listed: Vec<_> = fields.iter().filter(|field| !field.is_ignored || field.value != 0).collect();
        listed.sort_by_key(|field| {
            found.iter().flat_map(|token| &token.fields).position(|name| *name == field.name).unwrap_or(usize::MAX)
        });
        let mnemonic = step.decoded.record().map(|record| isa.records[record].mnemonic);
        Self {
            effects: InstructionEffects::of(&step.decoded),
            gpu: target.gpu().to_owned(),
            urls: reference.urls,
            summary: mnemonic.map(|mnemonic| reference.summary(mnemonic, Some(target.gpu_id()))).unwrap_or_default(),
            tokens,
            diagram: if is_flippable { diagram.flippable() } else { diagram },
            rows: listed.into_iter().map(row).collect(),
            open_url: (!is_flippable).then(|| {
                urls::with(
                    &reference.urls.at(&format!("/workbench?{}", query(target, mode))),
                    "hex",
                    &instruction.dwords,
                )
            }),
            instruction,
        }
    }

    fn on_gpu(&self, url: &str) -> String {
        self.urls.on_gpu(url, Some(&self.gpu))
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Wanted {
    gpu: String,
    wave: String,
    features: String,
    hex: String,
    flippable: String,
}

/// The inspector alone, for the script.
pub(super) async fn show(State(explorer): State<Arc<Explorer>>, Query(wanted): Query<Wanted>) -> Result<Response> {
    let mode = super::mode(&wanted.wave, &wanted.features)?;
    let target = code::target(&explorer.reference, &wanted.gpu, &mode)?;
    let mut bytes = Vec::new();
    input::read_line(&wanted.hex, None, &mut bytes)?;
    let step = steps(&target, &bytes).next().ok_or_else(|| Error::bad_request("`hex` is missing."))?;
    render(&Inspector::new(&explorer.reference, &target, &mode, &step, !wanted.flippable.is_empty()))
}
