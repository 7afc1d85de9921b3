//! One instruction taken apart: its tokens, its bits and its fields, which light each other.

use askama::Template;
use axum::response::Response;
use isadex::amdgpu::listing::{Step, steps};
use isadex::amdgpu::{BitField, Target, TokenKind};
use isadex::input;
use serde::Deserialize;

use super::Submission;
use super::render_part;
use crate::explorer::Reference;
use crate::explorer::code::{self, Detail, Instruction, InstructionEffects};
use crate::explorer::{Error, Result};
use crate::urls::Urls;
use crate::web::Page;
use crate::web::components::bits::{self, Diagram};

#[derive(Template)]
#[template(path = "workbench/inspector.html")]
pub(super) struct Inspector {
    instruction: Instruction,
    effects: Option<InstructionEffects>,
    gpu: String,
    urls: Urls,
    summary: String,
    tokens: Vec<Token>,
    diagram: Diagram<'static>,
    rows: Vec<Row>,
    is_flippable: bool,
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

impl Inspector {
    pub fn new(reference: &Reference, target: &Target, step: &Step, is_flippable: bool) -> Self {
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

        let row = |field: &BitField| Row {
            name: field.name.clone(),
            class: class(&field.name),
            bits: field.bits_text(),
            value: field.value_text(),
            meaning: field.meaning.clone(),
        };
        let drawn = fields.iter().map(|field| bits::Field {
            name: field.name.clone().into(),
            bits: field.bits.iter().map(|&(high, low)| (high.into(), low.into())).collect(),
            hue: hue(&field.name),
            meaning: field.meaning.clone().into(),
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
            is_flippable,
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
pub(super) async fn show(page: Page, submission: Submission) -> Result<Response> {
    /// Several times what the longest instruction takes as bytes with spaces between.
    const LONGEST_HEX: usize = 256;
    let answer = submission.answer(move |wanted: Wanted, _| {
        if wanted.hex.len() > LONGEST_HEX {
            return Err(Error::too_large("`hex` is longer than one instruction."));
        }
        let reference = &page.explorer.reference;
        let target = code::target(reference, &wanted.gpu, &super::mode(&wanted.wave, &wanted.features)?)?;
        let mut bytes = Vec::new();
        input::read_line(&wanted.hex, None, &mut bytes)?;
        let step = steps(&target, &bytes).next().ok_or_else(|| Error::bad_request("`hex` is missing."))?;
        render_part(&Inspector::new(reference, &target, &step, !wanted.flippable.is_empty()), Some(page.choice()))
    });
    answer.await
}
