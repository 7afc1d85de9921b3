//! The page with assembly and hex side by side.

use std::fmt::Display;
use std::str::FromStr;

use askama::Template;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::response::Response;
use headers::{HeaderMapExt, Host, Origin};
use isadex::amdgpu::Diagnostic;
use isadex::amdgpu::listing::Step;
use isadex::amdgpu::syntax::hex::{as_bytes, as_dwords};
use isadex::analysis::Candidate;
use isadex::wording::counted;
use serde::{Deserialize, Deserializer};

use super::inspector::Inspector;
use super::listing::Listing;
use super::pane::Pane;
use super::render;
use super::{Share, Submission, given, with_plain_lines};
use crate::explorer::code::Quota;
use crate::explorer::editing::{Draft, Kept, Side, Translation};
use crate::explorer::typed_code::TypedCode;
use crate::explorer::{Error, Reference, Result};
use crate::urls;
use crate::web::api::code::read_as;
use crate::web::{App, Page};

const PATH: &str = "/workbench";
/// The copy buttons carry their text in the page.
const LONGEST_COPIED: usize = 256 << 10;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    gpu: String,
    wave: String,
    features: String,
    #[serde(rename = "as")]
    read_as: String,
    asm: String,
    hex: String,
    /// `asm` or `hex`: the side that the user wrote.
    side: String,
    /// The offset of the instruction that the user chose.
    #[serde(deserialize_with = "optional")]
    at: Option<usize>,
    /// The GPU and wave size that were last worked out.
    kept: String,
    #[serde(deserialize_with = "optional")]
    kept_wave: Option<u8>,
    /// The side that they came from, while its text may still say otherwise. For any other text they hold.
    kept_from: String,
    /// The line of the caret, which chooses an instruction too.
    line: Option<u32>,
    // The buttons.
    go: Option<String>,
    look: Option<usize>,
    flip: Option<usize>,
    fix: Option<usize>,
    choose: Option<String>,
}

/// A form sends a field that has no value as a blank.
fn optional<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(field: D) -> std::result::Result<Option<T>, D::Error> {
    given(&String::deserialize(field)?).map(str::parse).transpose().map_err(serde::de::Error::custom)
}

fn shown(number: &Option<impl ToString>) -> String {
    number.as_ref().map(ToString::to_string).unwrap_or_default()
}

#[derive(Template)]
#[template(path = "workbench/editor.html")]
struct Editor {
    page: Page,
    tab: &'static str,
    form: Fields,
    share: Share,
    asm: Pane,
    hex: Pane,
    error_pane: &'static str,
    errors: Vec<Diagnostic>,
    answer: Answer,
    problem: Option<Error>,
}

#[derive(Default)]
struct Answer {
    asm_status: String,
    hex_status: String,
    errors: Vec<Diagnostic>,
    notes: Vec<String>,
    listing: Option<Listing>,
    inspector: Option<Inspector>,
    candidates: Vec<Candidate>,
    copies: Vec<(&'static str, String)>,
}

struct Example {
    title: &'static str,
    about: &'static str,
    parameters: &'static [(&'static str, &'static str)],
}

impl Example {
    fn url(&self, page: &Page) -> String {
        urls::with_all(page.urls.at(PATH), self.parameters.iter().copied())
    }
}

impl Editor {
    /// What the code is read for though neither the user nor its text says so.
    fn held(&self) -> Option<String> {
        let Kept { gpu, wave } = self.form.kept();
        let parts = Vec::from_iter(gpu.into_iter().chain(wave.map(|wave| format!("wave{wave}"))));
        (!parts.is_empty() && !self.share.is_blank).then(|| parts.join(", "))
    }

    fn examples(&self) -> [Example; 4] {
        [
            Example {
                title: "One instruction",
                about: "Point at an operand to see its bits, and click a bit to flip it.",
                parameters: &[("gpu", "gfx942"), ("asm", "v_fma_f32 v0, -v1, |s2|, 1.0 clamp")],
            },
            Example {
                title: "A loop with a macro",
                about: "Labels, symbols, macros and conditionals work as in llvm-mc.",
                parameters: &[("gpu", "gfx1100"), ("asm", include_str!("../../../../templates/workbench/loop.s"))],
            },
            Example {
                title: "A hang report",
                about: "Paste a dump as the tool printed it. The GPU is worked out, and the PC is marked.",
                parameters: &[("hex", include_str!("../../../../templates/workbench/hang.txt"))],
            },
            Example {
                title: "Lines that are refused",
                about: "Each fault is underlined, with the reason and what to do.",
                parameters: &[
                    ("gpu", "gfx900"),
                    (
                        "asm",
                        "v_add3_u32 v2, v2, s0, s1\ns_load_dwordx2 s[1:2], s[4:5], 0\nv_fmac_f32 v0, v1, v2\ns_endpgm",
                    ),
                ],
            },
        ]
    }
}

/// This server's origin as the browser knows it, for the `curl` call.
pub(in crate::web) struct OwnOrigin(String);

impl FromRequestParts<App> for OwnOrigin {
    type Rejection = Error;

    async fn from_request_parts(Parts { headers, .. }: &mut Parts, _: &App) -> Result<Self> {
        let scheme = if headers.get("x-forwarded-proto").is_some_and(|it| it == "https") { "https" } else { "http" };
        let origin = headers.typed_get::<Origin>().filter(|origin| !origin.is_null()).map(|origin| origin.to_string());
        let asked_for = || headers.typed_get::<Host>().map(|host| format!("{scheme}://{host}"));
        Ok(Self(origin.or_else(asked_for).unwrap_or_else(|| "http://localhost:8080".to_owned())))
    }
}

pub(super) async fn show(page: Page, origin: OwnOrigin, submission: Submission) -> Result<Response> {
    submission.answer(move |form, quota| answer(page.clone(), form, &origin, quota)).await
}

/// The page for code that was typed into the search box.
pub(in crate::web) fn open(page: Page, code: TypedCode, origin: &OwnOrigin, quota: &Quota) -> Result<Response> {
    let mut form = Fields { gpu: code.gpu.unwrap_or_default(), ..Fields::default() };
    *form.sides(code.side).0 = code.text;
    answer(Page { path: PATH.to_owned(), ..page }, form, origin, quota)
}

fn answer(mut page: Page, mut form: Fields, origin: &OwnOrigin, quota: &Quota) -> Result<Response> {
    let explorer = page.explorer.clone();
    let side = form.settle();
    let (own, other) = form.sides(side);
    // The other side was made from the user's, and will be again.
    if quota.check_text(other).is_err() {
        other.clear();
    }
    quota.check_text(own)?;
    let (mut answer, problem) = match form.apply(side, &explorer.reference, quota, origin) {
        Ok(answer) => (answer, None),
        Err(problem) => (Answer { errors: problem.errors.clone(), ..Answer::default() }, Some(problem)),
    };
    page.choose(explorer.reference.find_optional_gpu(given(&form.gpu)).unwrap_or_default());
    let (side, errors) = (form.side(), std::mem::take(&mut answer.errors));
    let marks = |own| if side == own { &errors[..] } else { &[] };
    let asm = Pane::new("asm", "v_mov_b32 v0, v1", std::mem::take(&mut form.asm), marks(Side::Asm));
    let hex =
        Pane::new("hex", "7e000301, 01 03 00 7e, or a whole dump", std::mem::take(&mut form.hex), marks(Side::Hex));
    let (at, kept) = (shown(&form.at), form.kept());
    let kept_wave = shown(&kept.wave);
    let settings = [
        ("gpu", &*form.gpu),
        ("wave", &form.wave),
        ("features", &form.features),
        ("as", &form.read_as),
        ("at", &at),
        ("kept", kept.gpu.as_deref().unwrap_or_default()),
        ("kept_wave", &kept_wave),
    ];
    let share =
        Share::new(&page, PATH, &settings, (side.name(), if side == Side::Asm { &asm.text } else { &hex.text }));
    render(&Editor { page, tab: PATH, share, asm, hex, error_pane: side.name(), errors, answer, problem, form })
}

impl Fields {
    fn side(&self) -> Side {
        match self.side.as_str() {
            "asm" => Side::Asm,
            "hex" => Side::Hex,
            _ if self.asm.is_empty() && !self.hex.is_empty() => Side::Hex,
            _ => Side::Asm,
        }
    }

    /// The text of one side, and of the other.
    fn sides(&mut self, side: Side) -> (&mut String, &mut String) {
        if side == Side::Asm { (&mut self.asm, &mut self.hex) } else { (&mut self.hex, &mut self.asm) }
    }

    /// Applies the buttons that only set a field, and gives the user's side.
    fn settle(&mut self) -> Side {
        (self.asm, self.hex) = (with_plain_lines(&self.asm), with_plain_lines(&self.hex));
        self.side = self.go.take().unwrap_or(std::mem::take(&mut self.side));
        self.side = self.side().name().to_owned();
        if let Some(gpu) = self.choose.take() {
            (self.gpu, self.kept, self.kept_wave) = (gpu, String::new(), None);
        }
        if self.kept_from != self.side {
            self.kept_from.clear();
        }
        self.at = self.look.or(self.at);
        self.line = self.line.filter(|_| self.look.is_none() && self.flip.is_none());
        self.side()
    }

    fn kept(&self) -> Kept {
        let kept = || Kept { gpu: given(&self.kept).map(str::to_owned), wave: self.kept_wave };
        if self.kept_from.is_empty() { kept() } else { Kept::default() }
    }

    /// Asks the form's question, and writes what changes back into it.
    fn apply(&mut self, side: Side, reference: &Reference, quota: &Quota, origin: &OwnOrigin) -> Result<Answer> {
        let mut draft = Draft {
            side,
            text: self.sides(side).0.clone(),
            gpu: given(&self.gpu).map(str::to_owned),
            mode: super::mode(&self.wave, &self.features)?,
            read_as: read_as(&self.read_as)?,
            kept: self.kept(),
        };
        if let Some(bit) = self.flip {
            // Its text may lose what chose the instruction, so the choice is written down.
            self.at = Some(draft.flip(reference, quota, self.at, bit)?);
        }
        self.fix.map(|line| draft.fix(reference, quota, line)).transpose()?;
        let translation = draft.translate(reference, quota)?;
        let Translation { target, program, .. } = &translation;
        let is_held = draft.kept.gpu.as_deref().map_or(draft.kept.wave.is_some(), |gpu| gpu == target.gpu());
        let worked_out = draft.worked_out(reference, target);
        self.kept_from = if is_held { String::new() } else { side.name().to_owned() };
        (self.kept, self.kept_wave) = (worked_out.gpu.unwrap_or_default(), worked_out.wave);
        draft.mode.wave = draft.mode.wave.or(worked_out.wave);

        let mut answer = Answer { copies: self.copies(&draft, &translation, reference, origin), ..Answer::default() };
        let first_look = translation.first_look();
        let chosen = translation.chosen(self.line, self.at.unwrap_or(first_look));
        let is_first_look = |step: &&Step| (step.offset..step.offset + step.bytes.len()).contains(&first_look);
        self.at = chosen.as_ref().filter(|step| !is_first_look(step)).map(|step| step.offset);
        if let Some(step) = chosen {
            let steps = translation.steps().map(|(line, step)| (Some(line), step));
            let mut listing = Listing::new(reference.urls, target, &draft.mode, steps, translation.addresses.clone());
            listing.choose(step.offset);
            listing.name_labels(program.labels());
            let instructions = counted(listing.len(), "instruction");
            answer.asm_status = format!("{}, wave{}, {instructions}", target.gpu(), target.wave());
            answer.hex_status = match translation.read_as {
                Some(unit) => format!("{}, read as {unit}", counted(program.bytes.len(), "byte")),
                None => {
                    let whole = if program.errors.is_empty() { "" } else { "incomplete: " };
                    format!("{whole}{}", counted(program.pieces.iter().map(|piece| piece.length).sum::<u32>(), "byte"))
                }
            };
            answer.listing = Some(listing);
            answer.inspector = Some(Inspector::new(reference, target, &step, true));
        }
        *self.sides(side).1 = draft.other_side(&translation);
        *self.sides(side).0 = draft.text;
        let Translation { program, notes, candidates, .. } = translation;
        Ok(Answer { errors: program.errors, notes, candidates, ..answer })
    }

    fn copies(
        &self,
        draft: &Draft,
        Translation { target, program, .. }: &Translation,
        reference: &Reference,
        OwnOrigin(origin): &OwnOrigin,
    ) -> Vec<(&'static str, String)> {
        if program.bytes.is_empty() || !program.errors.is_empty() || program.bytes.len() > LONGEST_COPIED {
            return Vec::new();
        }
        let (route, key) = if draft.side == Side::Asm { ("/encode", "source") } else { ("/decode", "input") };
        let mut body = serde_json::json!({ "gpu": target.gpu(), key: draft.text });
        for (key, value) in [
            ("wave", draft.mode.wave.map(Into::into)),
            ("features", given(&self.features).map(Into::into)),
            ("as", given(&self.read_as).filter(|_| draft.side == Side::Hex).map(Into::into)),
        ] {
            if let Some(value) = value {
                body[key] = value;
            }
        }
        let quoted = |text: String| format!("'{}'", text.replace('\'', "'\\''"));
        let (url, body) = (quoted(origin.clone() + &reference.urls.api(route)), quoted(body.to_string()));
        let curl = format!("curl {url} -H 'Content-Type: application/json' -d {body}");
        vec![("bytes", as_bytes(&program.bytes)), ("dwords", as_dwords(&program.bytes)), ("curl", curl)]
    }
}
