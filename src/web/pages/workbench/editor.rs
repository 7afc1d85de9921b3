//! Assembly and hex side by side. One side is the user's, and the other is made from it.

use std::sync::Arc;

use askama::Template;
use axum::http::Method;
use axum::response::{IntoResponse, Redirect, Response};
use isadex::amdgpu::listing::{Step, steps};
use isadex::amdgpu::syntax::hex::{as_bytes, as_dwords};
use isadex::amdgpu::{Diagnostic, Mode, Target};
use isadex::analysis::Candidate;
use isadex::wording::counted;

use super::editor_form::{Fields, LIKELY_GPUS, exact_text};
use super::inspector::Inspector;
use super::listing::Listing;
use super::pane::Pane;
use super::{Submission, address, given};
use crate::explorer::Reference;
use crate::explorer::code::{self, Detail, Quota};
use crate::explorer::{Error, Result};
use crate::web::api::code::read_as;
use crate::web::{App, Page, render};

/// The copy buttons carry their text in the page.
const LONGEST_COPIED: usize = 256 << 10;

#[derive(Template)]
#[template(path = "workbench/editor.html")]
struct Editor {
    page: Page,
    tab: &'static str,
    form: Fields,
    url: Option<String>,
    asm: Pane,
    hex: Pane,
    error_pane: String,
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
        address(&page.urls.at("/workbench"), self.parameters).unwrap_or_default()
    }
}

impl Editor {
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
                about: "Paste a dump as the tool printed it. The GPU is worked out.",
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

pub(super) async fn show(page: Page, method: Method, host: Host, submission: Submission) -> Result<Response> {
    let answer = submission.answer(move |mut form: Fields, quota| {
        let (mut page, explorer) = (page.clone(), &page.explorer);
        form.settle();
        form.check(quota)?;
        let mut answer = Answer::default();
        let outcome = form
            .flip(&explorer.reference, quota)
            .and_then(|()| answer.fill(&explorer.reference, quota, &mut form, &host.0));
        let url = form.address(page.urls);
        if let Some(url) = url.as_ref().filter(|_| method == Method::POST && form.live.is_empty()) {
            return Ok(Redirect::to(url).into_response());
        }
        page.choose(explorer.reference.find_optional_gpu(given(&form.gpu)).unwrap_or_default());
        let marks = |side| if form.side == side { &answer.errors[..] } else { &[] };
        let asm = Pane::new("asm", "v_mov_b32 v0, v1", form.asm.clone(), marks("asm"));
        let hex = Pane::new("hex", "7e000301, 01 03 00 7e, or a whole dump", form.hex.clone(), marks("hex"));
        let error_pane = form.side.clone();
        render(&Editor { page, tab: "/workbench", url, asm, hex, error_pane, answer, problem: outcome.err(), form })
    });
    answer.await
}

/// This server as the browser knows it, for the `curl` call.
pub(super) struct Host(String);

impl axum::extract::FromRequestParts<App> for Host {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut axum::http::request::Parts, app: &App) -> Result<Self> {
        let header = |name| parts.headers.get(name).and_then(|value| value.to_str().ok());
        let scheme = if header("x-forwarded-proto") == Some("https") { "https" } else { "http" };
        let asked_for = || format!("{scheme}://{}", header("host").unwrap_or("localhost:8080"));
        Ok(Self(header("origin").map_or_else(asked_for, str::to_owned) + app.settings().urls.base_path()))
    }
}

impl Answer {
    fn fill(&mut self, reference: &Reference, quota: &Quota, form: &mut Fields, host: &str) -> Result<()> {
        let mode = super::mode(&form.wave, &form.features)?;
        let (target, bytes) = if form.side == "asm" {
            self.encode(reference, quota, form, &mode)?
        } else {
            self.decode(reference, quota, form, &mode)?
        };
        if bytes.is_empty() || !self.errors.is_empty() || bytes.len() > LONGEST_COPIED {
            return Ok(());
        }
        let (route, key, text) =
            if form.side == "asm" { ("encode", "source", &form.asm) } else { ("decode", "input", &form.hex) };
        let mut body = serde_json::json!({ "gpu": target.gpu(), key: text });
        let unit = given(&form.read_as).filter(|_| form.side == "hex");
        for (key, value) in [
            ("wave", mode.wave.map(Into::into)),
            ("features", given(&form.features).map(Into::into)),
            ("as", unit.map(Into::into)),
        ] {
            if let Some(value) = value {
                body[key] = value;
            }
        }
        let quoted = |text: String| format!("'{}'", text.replace('\'', "'\\''"));
        let curl = format!(
            "curl {} -H 'Content-Type: application/json' -d {}",
            quoted(format!("{host}/api/v1/{route}")),
            quoted(body.to_string())
        );
        self.copies = vec![("bytes", as_bytes(&bytes)), ("dwords", as_dwords(&bytes)), ("curl", curl)];
        Ok(())
    }

    fn encode(
        &mut self,
        reference: &Reference,
        quota: &Quota,
        form: &mut Fields,
        mode: &Mode,
    ) -> Result<(Arc<Target>, Vec<u8>)> {
        let (target, program) = form.assemble(reference, quota, mode)?;
        let mut lines = vec![String::new(); form.asm.split('\n').count()];
        let mut last = 0;
        for piece in &program.pieces {
            // The hex must stay in the order of the code, though a repetition goes back over its lines.
            last = last.max(piece.line as usize - 1);
            let line = &mut lines[last];
            *line += if line.is_empty() { "" } else { " " };
            *line += &form.spell(&program.bytes[piece.range()]);
        }
        form.hex = lines.join("\n").trim_end().to_owned();
        if let Some(piece) = form.line.and_then(|line| program.pieces.iter().find(|piece| piece.line == line)) {
            form.at = piece.offset as usize;
        }
        self.notes = program.note_sentences();
        self.errors = program.errors.clone();
        self.show(reference, &target, mode, form, || program.steps(&target));
        if let Some(listing) = &mut self.listing {
            listing.name_labels(program.labels());
            let whole = if program.errors.is_empty() { "" } else { "incomplete: " };
            self.hex_status =
                format!("{whole}{}", counted(program.pieces.iter().map(|piece| piece.length).sum::<u32>(), "byte"));
        }
        if given(&form.gpu).is_none() && !form.asm.trim().is_empty() {
            self.notes.insert(
                0,
                format!("No GPU is chosen, so this is for {}. The bytes differ between GPUs.", target.gpu()),
            );
        }
        Ok((target, program.bytes))
    }

    fn decode(
        &mut self,
        reference: &Reference,
        quota: &Quota,
        form: &mut Fields,
        mode: &Mode,
    ) -> Result<(Arc<Target>, Vec<u8>)> {
        let pasted = quota.read_text(&form.hex, read_as(&form.read_as)?);
        let pasted = pasted.inspect_err(|error| self.errors.clone_from(&error.errors))?;
        let gpu = given(&form.gpu).or(pasted.bytes.is_empty().then_some(LIKELY_GPUS[1]));
        let (target, guess) = code::target_for(reference, gpu, mode, &pasted.bytes)?;
        quota.check_code(&target, &pasted.bytes, Detail::default())?;
        form.asm = steps(&target, &pasted.bytes).map(|step| exact_text(&step)).collect::<Vec<_>>().join("\n");
        self.show(reference, &target, mode, form, || (1..).zip(steps(&target, &pasted.bytes)));
        if !pasted.bytes.is_empty() {
            self.hex_status = format!("{}, read as {}", counted(pasted.bytes.len(), "byte"), pasted.read_as);
        }
        self.notes = pasted.notes;
        if let Some(guess) = guess {
            self.notes.push(guess.verdict());
            self.candidates = guess.items;
        }
        Ok((target, pasted.bytes))
    }

    fn show<'a, I: Iterator<Item = (u32, Step<'a>)>>(
        &mut self,
        reference: &Reference,
        target: &Target,
        mode: &Mode,
        form: &mut Fields,
        steps: impl Fn() -> I,
    ) {
        let Some((_, chosen)) =
            steps().take_while(|(_, step)| step.offset <= form.at).last().or_else(|| steps().next())
        else {
            form.at = 0;
            return;
        };
        form.at = chosen.offset;
        let mut listing = Listing::new(reference.urls, target, mode, steps().map(|(line, step)| (Some(line), step)), 0);
        listing.choose(form.at);
        self.asm_status = format!("{}, wave{}, {}", target.gpu(), target.wave(), counted(listing.len(), "instruction"));
        self.listing = Some(listing);
        self.inspector = Some(Inspector::new(reference, target, mode, &chosen, true));
    }
}
