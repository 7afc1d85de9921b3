//! The port check: what becomes of each line of a kernel on another GPU.

use std::rc::Rc;

use crate::amdgpu::asm::program::{Content, statement_in};
use crate::amdgpu::listing::{Step, steps};
use crate::amdgpu::{Code, Program, Target};
use crate::catalog::{Flag, MnemonicId, Suffix};
use crate::input::with_plain_lines;
use crate::nearest;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::amdgpu::syntax::hex::as_dwords;
use crate::atlas::Atlas;

const SCOPE: &str = "This checks encodings, not hazards or behaviour: wait states, the order of memory operations \
                     and the registers that a kernel starts with can differ even where every line is the same.";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum PortStatus {
    Same,
    Reencoded,
    Renamed,
    Unsupported,
}

impl PortStatus {
    pub fn name(self) -> &'static str {
        ["same", "reencoded", "renamed", "unsupported"][self as usize]
    }

    pub fn title(self) -> &'static str {
        if self == Self::Reencoded { "re-encoded" } else { self.name() }
    }
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema))]
pub struct PortItem {
    /// A line that calls a macro has an item for each different instruction in it.
    pub line: u32,
    /// `same`: the same text and bytes. `reencoded`: the same text. `renamed`: the line must be rewritten.
    pub status: PortStatus,
    /// The instruction as it is written, or as a macro gave it.
    pub text: String,
    /// When renamed: the new line, which encodes on the other GPU.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replacement: Option<String>,
    /// When unsupported: why.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "shared_reason")]
    #[cfg_attr(feature = "app", schema(value_type = Option<String>))]
    pub reason: Option<Rc<str>>,
    /// When the other GPU lacks the operation: its instructions with the nearest names. They may do something else.
    #[serde(skip_serializing_if = "<[String]>::is_empty", serialize_with = "<[String]>::serialize")]
    #[cfg_attr(feature = "app", schema(value_type = Vec<String>, required = false))]
    pub nearest: Rc<[String]>,
    pub from_dwords: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to_dwords: Option<String>,
    /// Whether `text` stands on its line, so that a replacement can take its place.
    #[serde(skip)]
    pub is_written: bool,
}

fn shared_reason<S: serde::Serializer>(reason: &Option<Rc<str>>, serializer: S) -> Result<S::Ok, S::Error> {
    reason.as_deref().serialize(serializer)
}

/// How many items have each status.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema))]
pub struct PortSummary {
    same: usize,
    reencoded: usize,
    renamed: usize,
    pub unsupported: usize,
}

impl PortSummary {
    pub fn counts(&self) -> [(PortStatus, usize); 4] {
        use PortStatus::*;
        [(Same, self.same), (Reencoded, self.reencoded), (Renamed, self.renamed), (Unsupported, self.unsupported)]
    }
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema))]
pub struct Ported {
    pub from: String,
    pub to: String,
    pub summary: PortSummary,
    pub total: usize,
    /// In the order of the code.
    pub items: Vec<PortItem>,
    pub notes: Vec<String>,
}

impl Ported {
    /// The source with each replacement that can be put in place.
    pub fn applied_to(&self, source: &str) -> String {
        let renamed = self.items.iter().filter(|item| item.is_written);
        let changes: FxHashMap<u32, _> =
            renamed.filter_map(|item| Some((item.line, (&item.text, item.replacement.as_ref()?)))).collect();
        let apply = |(number, line): (u32, &str)| {
            changes.get(&number).map_or(line.to_owned(), |(old, new)| line.replacen(*old, new, 1))
        };
        (1..).zip(with_plain_lines(source).split_inclusive('\n')).map(apply).collect()
    }
}

/// `program` is `source`, assembled for `from` without errors.
pub fn port(from: &Target, to: &Target, source: &str, program: &Program) -> Ported {
    let Ok(ported) = port_unless(from, to, source, program, || Ok::<_, std::convert::Infallible>(()));
    ported
}

/// The same, but it ends with the error of `check`, which it asks every few lines.
pub fn port_unless<E>(
    from: &Target,
    to: &Target,
    source: &str,
    program: &Program,
    check: impl Fn() -> Result<(), E>,
) -> Result<Ported, E> {
    let mut porter = Porter { atlas: from.atlas(), from, to, lacking: FxHashMap::default() };
    let source = with_plain_lines(source);
    let lines: Vec<&str> = source.lines().collect();
    let mut seen = FxHashSet::default();
    let pieces: Vec<_> =
        program.pieces.iter().filter(|piece| seen.insert((piece.line, &program.bytes[piece.range()]))).collect();
    let mut per_line = FxHashMap::<u32, usize>::default();
    pieces.iter().for_each(|piece| *per_line.entry(piece.line).or_default() += 1);

    let mut items = Vec::new();
    for piece in pieces.iter().filter(|piece| piece.content == Content::Instruction) {
        if items.len() % 64 == 0 {
            check()?;
        }
        let line = lines
            .get(piece.line as usize - 1)
            .filter(|_| per_line[&piece.line] == 1 && !piece.is_expanded && piece.in_file.0 == 0);
        let written = line.map(|line| &line[statement_in(line)]);
        items.extend(
            steps(from, &program.bytes[piece.range()]).take(1).map(|step| porter.item(piece.line, written, &step)),
        );
    }
    let mut notes = vec![SCOPE.to_owned()];
    if from.wave() != to.wave() {
        notes.push(format!(
            "{} is read at wave size {} and {} at {}, which changes the width of `vcc` and `exec`. Set the wave size to check both at one.",
            from.gpu(), from.wave(), to.gpu(), to.wave()
        ));
    }
    if let Some(data) = pieces.iter().find(|piece| piece.content == Content::Data) {
        notes.push(format!("Data in the code, as on line {}, is not checked; it may hold instructions.", data.line));
    }
    notes.extend(program.note_sentences());
    let count = |status| items.iter().filter(|item| item.status == status).count();
    let summary = PortSummary {
        same: count(PortStatus::Same),
        reencoded: count(PortStatus::Reencoded),
        renamed: count(PortStatus::Renamed),
        unsupported: count(PortStatus::Unsupported),
    };
    Ok(Ported { from: from.gpu().to_owned(), to: to.gpu().to_owned(), summary, total: items.len(), items, notes })
}

struct Porter<'a> {
    atlas: &'a Atlas,
    from: &'a Target,
    to: &'a Target,
    lacking: FxHashMap<MnemonicId, Lack>,
}

/// The reason and the nearest names, which all lines with one mnemonic share.
type Lack = (Rc<str>, Rc<[String]>);

/// A line as its name without a suffix, the suffix, and its operands.
fn parts(line: &str) -> (String, Suffix, &str) {
    let (word, operands) = line.split_at(line.find(char::is_whitespace).unwrap_or(line.len()));
    let word = word.to_ascii_lowercase();
    let (name, suffix) = Suffix::split(&word);
    (name.to_owned(), suffix, operands)
}

impl Porter<'_> {
    fn item(&mut self, line: u32, written: Option<&str>, step: &Step) -> PortItem {
        let (isa, printed) = (self.atlas.isa(), step.text());
        let text = written.unwrap_or(&printed);
        let mut item = PortItem {
            line,
            status: PortStatus::Unsupported,
            text: text.to_owned(),
            replacement: None,
            reason: None,
            nearest: Rc::default(),
            from_dwords: as_dwords(step.bytes),
            to_dwords: None,
            is_written: written.is_some(),
        };
        let Some(mnemonic) = step.decoded.record().map(|record| isa.records[record].mnemonic) else {
            return PortItem { reason: Some("its bytes do not decode, so the operation is not known".into()), ..item };
        };
        let Some(counterpart) = self.atlas.counterpart(mnemonic, self.from.gpu_id(), self.to.gpu_id()) else {
            if !self.lacking.contains_key(&mnemonic) {
                self.lacking.insert(mnemonic, (self.lack(mnemonic).into(), self.nearest(mnemonic)));
            }
            let (reason, nearest) = self.lacking[&mnemonic].clone();
            return PortItem { reason: Some(reason), nearest, ..item };
        };
        let outcome = self.with_offset_converted(step, &printed).and_then(|converted| match converted {
            // The written operands would encode too, but to another address.
            Some(line) => self.translate(&line, &line, counterpart).map(|(bytes, new)| (bytes, new.or(Some(line)))),
            None => self.translate(text, &printed, counterpart),
        });
        match outcome {
            Ok((bytes, replacement)) => {
                // A relocation or a distance between labels keeps its literal, which its printed value would not need.
                let was = self.from.try_encode(&printed).map_or(step.bytes.to_vec(), |again| again.bytes().to_vec());
                item.status = match replacement {
                    Some(_) => PortStatus::Renamed,
                    None if bytes == was || bytes == step.bytes => PortStatus::Same,
                    None => PortStatus::Reencoded,
                };
                item.to_dwords = Some(as_dwords(if item.status == PortStatus::Same { step.bytes } else { &bytes }));
                item.replacement = replacement;
            }
            Err(reason) if counterpart == mnemonic => item.reason = Some(reason.into()),
            Err(reason) => item.reason = Some(format!("as `{}`: {reason}", isa.name(counterpart)).into()),
        }
        item
    }

    /// A scalar load's line with its offset in the other GPU's unit, if that differs: dwords up to gfx7, then bytes.
    fn with_offset_converted(&self, step: &Step, printed: &str) -> Result<Option<String>, String> {
        let isa = self.atlas.isa();
        let in_dwords = |target: &Target| isa.gpus[target.gpu_id()].generation <= 7;
        let is_scalar_memory = step.decoded.instruction().is_some_and(|it| it.flags().has(Flag::ScalarMemory));
        let Some((before, rest)) =
            printed.rsplit_once(", 0x").filter(|_| is_scalar_memory && in_dwords(self.from) != in_dwords(self.to))
        else {
            return Ok(None);
        };
        let (digits, modifiers) = rest.split_at(rest.find(' ').unwrap_or(rest.len()));
        let offset = match u64::from_str_radix(digits, 16).unwrap_or(0) {
            0 => return Ok(None),
            dwords if in_dwords(self.from) => 4 * dwords,
            bytes if bytes % 4 == 0 => bytes / 4,
            bytes => {
                return Err(format!(
                    "{} counts this offset in dwords, and {bytes} bytes are not whole dwords",
                    self.to.gpu()
                ));
            }
        };
        Ok(Some(format!("{before}, {offset:#x}{modifiers}")))
    }

    /// The bytes on the other GPU, and the new line if `text` will not do there.
    /// The printed operands decide, since they spell out what a number such as a wait count means.
    fn translate(&self, text: &str, printed: &str, mnemonic: MnemonicId) -> Result<(Vec<u8>, Option<String>), String> {
        let (name, flags) = (self.atlas.isa().name(mnemonic), self.atlas.isa().mnemonics[mnemonic].flags());
        let encode = |line: &str| self.to.encode(line).map(|encoded| encoded.bytes().to_vec());
        let ((written_name, written_suffix, written_operands), (_, _, operands)) = (parts(text), parts(printed));
        let with = |suffix: Suffix, operands: &str| format!("{name}{}{operands}", suffix.text());
        // An encoding that the other GPU lacks need not stop the operation.
        let (suffix, bytes) = match encode(&with(written_suffix, operands)) {
            Ok(bytes) => (written_suffix, bytes),
            Err(refusal) if written_suffix == Suffix::None => return Err(refusal.to_string()),
            Err(refusal) => {
                // The help for a missing encoding is to drop the suffix, which has just failed.
                let reason = |_| {
                    if refusal.kind() == Code::NoSuchVariant { refusal.message().into() } else { refusal.to_string() }
                };
                (Suffix::None, encode(&with(Suffix::None, operands)).map_err(reason)?)
            }
        };
        // Symbols have no values here, so operands that name any are taken to mean what they printed as.
        let stands_alone = self.from.try_encode(text).is_some();
        let keeps_operands = if stands_alone {
            encode(&with(suffix, written_operands)).is_ok_and(|again| again == bytes)
        } else {
            !flags.has(Flag::Wait) || written_operands.contains("cnt(")
        };
        let keeps_name = written_name == name && suffix == written_suffix
            || parts(printed).0 == name && stands_alone && encode(text).is_ok_and(|again| again == bytes);
        let replacement = with(suffix, if keeps_operands { written_operands } else { operands });
        Ok((bytes, (!keeps_name || !keeps_operands).then_some(replacement)))
    }

    fn lack(&self, mnemonic: MnemonicId) -> String {
        let (isa, to) = (self.atlas.isa(), self.to.gpu());
        let name = isa.name(mnemonic);
        if self.atlas.has(self.to.gpu_id(), mnemonic) {
            return format!("{to} lacks this operation; its `{name}` does something else");
        }
        let elsewhere =
            self.atlas.gpus_where(|gpu| self.atlas.counterpart(mnemonic, self.from.gpu_id(), gpu).is_some());
        format!("{to} has no `{name}`; the operation is on {}", isa.gpu_ranges(elsewhere))
    }

    fn nearest(&self, mnemonic: MnemonicId) -> Rc<[String]> {
        let name = self.atlas.isa().name(mnemonic);
        let mut near = self.to.nearest_mnemonics(name);
        if near.is_empty() {
            near = nearest::closest(name, self.to.mnemonics(), 3);
        }
        near.into_iter().map(str::to_owned).collect()
    }
}
