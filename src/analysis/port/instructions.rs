//! Carries one instruction over. Its printed text decides what it becomes, since that spells out what each number
//! means; the same change is then tried on the text as it was written, to keep its symbols.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::PortStatus;
use super::conversions::{Conversion, CounterChange};
use super::edits::{Edit, Line, word_texts, words};
use super::verdict::Verdict;
use crate::amdgpu::asm::program::Statement;
use crate::amdgpu::semantics::{OperandValue, RegisterFile};
use crate::amdgpu::syntax::register::Half;
use crate::amdgpu::{Code, Instruction, Target};
use crate::catalog::{Flag, Gfx, MnemonicId, Suffix, fits_pattern};
use crate::nearest;

pub(super) struct Porter<'a> {
    pub from: &'a Target,
    pub to: &'a Target,
    pub gfx: [Gfx; 2],
    pub conversions: Vec<&'static Conversion>,
    pub counters: Vec<CounterChange>,
    /// The counters that the program's instructions raise on the other GPU, of those that few programs do.
    pub rare_counters: Vec<&'static str>,
    pub notes: Vec<&'static str>,
    lacking: FxHashMap<MnemonicId, Verdict>,
}

/// One new line before it is fitted to a text.
#[derive(Default)]
struct Plan {
    name: String,
    literal: Option<&'static str>,
    dropped: Vec<&'static str>,
    added: Vec<&'static str>,
    edits: Vec<Edit>,
    is_lenient: bool,
}

fn name_and_suffix(word: &str) -> (String, Suffix) {
    let word = word.to_ascii_lowercase();
    let (name, suffix) = Suffix::split(&word);
    (name.to_owned(), suffix)
}

/// Which word of its printed text an operand is.
pub(super) fn word_of(instruction: &Instruction, wanted: impl Fn(&str, OperandValue) -> bool) -> Option<usize> {
    let (text, places) = instruction.text_with_places();
    let (_, place) = places.into_iter().find(|(operand, _)| wanted(operand.name, operand.value))?;
    words(&text).iter().position(|word| word.contains(&place.start))
}

impl Plan {
    /// Takes one of a conversion's changes, as `data/conversions.tsv` writes them.
    fn take(&mut self, change: &'static str, instruction: &Instruction) -> Option<()> {
        let word = |name: &str| word_of(instruction, |own, _| own == name);
        match (change.split_at(1), change.split_once('=')) {
            (("-", pattern), _) => self.dropped.push(pattern),
            (("+", word), _) => self.added.extend((!self.added.contains(&word)).then_some(word)),
            (_, Some(("name", change))) => {
                let (old, new) = change.split_once('>')?;
                self.name = instruction.mnemonic().replacen(old, new, 1);
            }
            (_, Some(("swap", pair))) => {
                let (a, b) = pair.split_once(',')?;
                self.edits.push(Edit::Swap(word(a)?, word(b)?));
            }
            (_, Some(("first", ""))) => self.edits.push(Edit::Replace(1, String::new())),
            (_, Some(("first", new))) => self.edits.push(Edit::Insert(Some(0), format!("{new},"))),
            (_, Some((name, "signed"))) => {
                let OperandValue::Bits(bits) = instruction.operands().find(|it| it.name == name)?.value else {
                    return None;
                };
                self.edits.extend((bits >= 0x8000).then_some(Edit::Replace(word(name)?, (bits as i16).to_string())));
            }
            (_, Some((name, new))) => self.edits.push(Edit::Replace(word(name)?, new.to_owned())),
            _ => self.is_lenient = true,
        }
        Some(())
    }

    /// The edits that it may come to in a text, the likeliest first: modifiers have an order, which differs by GPU.
    fn fitted(&self, text: &str, name: &str) -> impl Iterator<Item = Vec<Edit>> {
        let own = Vec::from_iter(word_texts(text).into_iter().map(str::to_ascii_lowercase));
        let is_dropped = |at: &usize| self.dropped.iter().any(|it| fits_pattern(it, &own[*at].replace(' ', "")));
        let dropped = Vec::from_iter((1..own.len()).filter(is_dropped));
        let lacks = |new: &&str| !(1..own.len()).any(|at| own[at] == *new && !dropped.contains(&at));
        let added = Vec::from_iter(self.added.iter().copied().filter(lacks)).join(" ");
        let mut edits = self.edits.clone();
        edits.extend((own.first().map(String::as_str) != Some(name)).then(|| Edit::Replace(0, name.to_owned())));
        edits.extend(dropped.iter().map(|&at| Edit::Replace(at, String::new())));
        let places =
            dropped.first().map(|&at| Some(at)).into_iter().chain([None]).chain((1..own.len()).rev().map(Some));
        let places = Vec::from_iter(places.take(if added.is_empty() { 1 } else { 8 }));
        places.into_iter().map(move |place| {
            edits.iter().cloned().chain((!added.is_empty()).then(|| Edit::Insert(place, added.clone()))).collect()
        })
    }
}

impl<'a> Porter<'a> {
    pub fn new(from: &'a Target, to: &'a Target) -> Self {
        let gfx = [from, to].map(Target::gfx);
        let (conversions, counters) = (Conversion::between(gfx[0], gfx[1]), CounterChange::between(gfx[0], gfx[1]));
        let (rare_counters, notes, lacking) = Default::default();
        Self { from, to, gfx, conversions, counters, rare_counters, notes, lacking }
    }

    fn counterpart(&self, name: &str) -> Result<&'a str, MnemonicId> {
        let atlas = self.from.atlas();
        let own = atlas.isa().mnemonic_named(name).expect("an instruction's mnemonic is in the catalog");
        atlas.counterpart(own, self.from.gpu_id(), self.to.gpu_id()).map(|it| atlas.isa().name(it)).ok_or(own)
    }

    /// Without its statement, an instruction that was written as data.
    pub fn instruction(&mut self, instruction: &Instruction, statement: Option<&Statement>) -> Verdict {
        if let Some(verdict) = self.wait(instruction, statement) {
            return verdict;
        }
        let (counterpart, mut verdict) = (self.counterpart(instruction.mnemonic()), Verdict::default());
        let fresh = || Plan { name: counterpart.unwrap_or_default().to_owned(), ..Plan::default() };
        let mut plans = vec![fresh()];
        for row in self.conversions.iter().filter(|it| counterpart.is_err() || !it.is_stand_in()) {
            match row.status {
                _ if !row.selector.picks(instruction) => continue,
                None => self.notes.extend((!self.notes.contains(&row.reason)).then_some(row.reason)),
                Some(PortStatus::Unsupported) => return Verdict::refusal(row.reason),
                Some(status) => verdict.raise(status, row.reason),
            }
            if row.changes == "nothing" {
                return Verdict { lines: Some(Vec::new()), ..verdict };
            }
            for (at, line) in row.changes.split(" ; ").enumerate() {
                plans.resize_with(plans.len().max(at + 1), fresh);
                plans[at].literal = line.strip_prefix('`').and_then(|line| line.strip_suffix('`'));
                for change in line.split_whitespace().filter(|_| !line.starts_with('`')) {
                    if plans[at].take(change, instruction).is_none() {
                        return Verdict::refusal(format!("{}, and this form cannot be converted", row.reason));
                    }
                }
            }
        }
        if let Some(own) = counterpart.err().filter(|_| plans[0].name.is_empty() && plans[0].literal.is_none()) {
            return self.lack(own);
        }
        self.carried(instruction, statement, plans, verdict).unwrap_or_else(Verdict::refusal)
    }

    fn carried(
        &self,
        instruction: &Instruction,
        statement: Option<&Statement>,
        mut plans: Vec<Plan>,
        mut verdict: Verdict,
    ) -> Result<Verdict, String> {
        let printed = instruction.text();
        plans[0].edits.extend(self.scalar_offset(instruction)?);
        if let Some(second) = instruction.second_mnemonic() {
            let name = self.counterpart(second).map_err(|_| format!("{} has no `{second}`", self.to.gpu()))?;
            let at = word_texts(&printed).iter().position(|word| *word == "::").filter(|_| name != second);
            plans[0].edits.extend(at.map(|at| Edit::Replace(at + 1, name.to_owned())));
        }
        let (mut lines, mut bytes) = (Vec::new(), Vec::new());
        for plan in &plans {
            let (line, new) = match plan.literal {
                Some(line) => (Line::New(line.into()), self.to.parse(line).map_err(|it| it.to_string())?),
                None => self.line(plan, instruction, &printed, statement)?,
            };
            let written_half = |it: &Instruction| {
                it.effects().writes.iter().find(|it| it.file == RegisterFile::Vgpr).map(|it| it.half == Half::Whole)
            };
            if instruction.flags().has(Flag::HalfResult) && written_half(instruction) != written_half(&new) {
                let [old, new] =
                    if written_half(&new) == Some(true) { ["keeps", "zeroes"] } else { ["zeroes", "keeps"] };
                let (from, to) = (self.from.gpu(), self.to.gpu());
                verdict.raise(PortStatus::Review, &format!("{from} {old} the result's high half, and {to} {new} it"));
            }
            lines.push(line);
            bytes.extend(new.encode().bytes());
        }
        // A relocation or a distance between labels keeps its literal, which its printed value would not need.
        let is_same = || self.from.try_encode(&printed).unwrap_or_else(|| instruction.encode()).bytes() == bytes;
        match lines == [Line::kept()] {
            true if is_same() => {}
            true => verdict.raise(PortStatus::Reencoded, ""),
            false => {
                verdict.raise(PortStatus::Renamed, "");
                verdict.lines = Some(lines);
            }
        }
        verdict.bytes = statement.is_none_or(|it| !it.depends_on_labels()).then_some(bytes);
        Ok(verdict)
    }

    /// One line of a conversion, and the instruction that it is.
    fn line(
        &self,
        plan: &Plan,
        instruction: &Instruction,
        printed: &str,
        statement: Option<&Statement>,
    ) -> Result<(Line, Instruction<'a>), String> {
        let text = statement.map_or(printed, |it| &it.text);
        let (written_name, written_suffix) = name_and_suffix(word_texts(text)[0]);
        let made = |edits: &[Edit], text: &str| Line::Edited(edits.to_vec()).made_of(text, text);
        let drops_halves = self.from.has_feature("true16") && !self.to.has_feature("true16");
        let halves = |text: &str| {
            let own = word_texts(text);
            let keeps_choice = own.iter().any(|word| word.starts_with("op_sel:"));
            let has_half = |at: &usize| own[*at].contains(".l") || keeps_choice && own[*at].contains(".h");
            Vec::from_iter((1..own.len()).filter(|at| drops_halves && has_half(at)).map(|at| Edit::Half(at, "")))
        };
        // An encoding that the other GPU lacks need not stop the operation.
        let tries = [written_suffix, Suffix::None].into_iter().flat_map(|suffix| {
            let all = Vec::from_iter(plan.fitted(printed, &format!("{}{}", plan.name, suffix.text())));
            all.into_iter().filter_map(move |edits| Some((suffix, made(&[halves(printed), edits].concat(), printed)?)))
        });
        let Some((suffix, converted)) = tries.clone().find(|(_, line)| self.to.try_encode(line).is_some()) else {
            if let Some(new) = self.to.parse(text).ok().filter(|_| plan.is_lenient && statement.is_some()) {
                return Ok((Line::kept(), new));
            }
            let refusal =
                tries.take(1).find_map(|(_, line)| self.to.encode(&line).err()).ok_or("it does not convert")?;
            // The help for a missing encoding is to drop the suffix, which has just failed.
            let why =
                if refusal.kind() == Code::NoSuchVariant { refusal.message().into() } else { refusal.to_string() };
            return Err(if plan.name == instruction.mnemonic() { why } else { format!("as `{}`: {why}", plan.name) });
        };
        let new = self.to.parse(&converted).map_err(|refusal| refusal.to_string())?;
        let wanted = new.encode();
        // llvm-mc takes a 16-bit operand only as a half, where the GPU has halves.
        let respelt = (self.to.has_feature("true16") && !self.from.has_feature("true16"))
            .then(|| self.to.decode_all(wanted.bytes()).next().and_then(|it| it.instruction().map(Instruction::text)))
            .flatten()
            .filter(|text| text.contains(".l") || text.contains(".h"));
        let mut more = halves(text);
        for (at, word) in respelt.iter().flat_map(|text| word_texts(text)).enumerate() {
            more.extend([".l", ".h"].into_iter().filter(|half| word.contains(half)).map(|half| Edit::Half(at, half)));
        }
        let Some(statement) = statement else { return Ok((Line::New(respelt.unwrap_or(converted)), new)) };
        let fits = |edits: &Vec<Edit>| {
            let again = made(edits, text).and_then(|line| self.to.try_encode_in(&line, statement));
            again.is_some_and(|again| again.bytes() == wanted.bytes() || statement.depends_on_labels())
        };
        // Another name for the same instruction stays, where it means the same on both GPUs.
        let name = format!("{}{}", plan.name, suffix.text());
        let alias = (plan.name == instruction.mnemonic() && suffix == written_suffix && written_name != plan.name)
            .then(|| word_texts(text)[0].to_ascii_lowercase());
        let mut edits = alias.iter().chain([&name]).flat_map(|name| plan.fitted(text, name));
        match edits.find_map(|edits| Some([edits, more.clone()].concat()).filter(fits)) {
            Some(edits) => Ok((Line::Edited(edits), new)),
            None if statement.depends_on_labels() => Err(format!("it must become `{converted}`, with its own label")),
            None => Ok((Line::New(respelt.unwrap_or(converted)), new)),
        }
    }

    /// A scalar load's offset counts dwords up to gfx7, and then bytes.
    fn scalar_offset(&self, instruction: &Instruction) -> Result<Option<Edit>, String> {
        let [from_dwords, to_dwords] = self.gfx.map(|gfx| gfx.generation() <= 7);
        if from_dwords == to_dwords || !instruction.flags().has(Flag::ScalarMemory) {
            return Ok(None);
        }
        let printed = instruction.text();
        let number = |(at, word): (usize, &str)| Some((at, u64::from_str_radix(word.strip_prefix("0x")?, 16).ok()?));
        let (at, offset) = match word_texts(&printed).into_iter().enumerate().find_map(number) {
            None | Some((_, 0)) => return Ok(None),
            Some((at, dwords)) if from_dwords => (at, 4 * dwords),
            Some((at, bytes)) if bytes % 4 == 0 => (at, bytes / 4),
            Some((_, bytes)) => {
                let to = self.to.gpu();
                return Err(format!("{to} counts this offset in dwords, and {bytes} bytes are not whole dwords"));
            }
        };
        Ok(Some(Edit::Replace(at, format!("{offset:#x}"))))
    }

    fn lack(&mut self, mnemonic: MnemonicId) -> Verdict {
        let (atlas, from, to) = (self.from.atlas(), self.from, self.to);
        let verdict = self.lacking.entry(mnemonic).or_insert_with(|| {
            let name = atlas.isa().name(mnemonic);
            let elsewhere = atlas.gpus_where(|gpu| atlas.counterpart(mnemonic, from.gpu_id(), gpu).is_some());
            let reason = match atlas.has(to.gpu_id(), mnemonic) {
                true => format!("{} lacks this operation; its `{name}` does something else", to.gpu()),
                false => {
                    format!("{} has no `{name}`; the operation is on {}", to.gpu(), atlas.isa().gpu_ranges(elsewhere))
                }
            };
            let near = nearest_operations(name, to);
            Verdict { nearest: Some(Rc::from_iter(near.into_iter().map(str::to_owned))), ..Verdict::refusal(reason) }
        });
        verdict.clone()
    }
}

/// First those that lack one of its words, as `v_exp_f32` does of `v_exp_legacy_f32`, then those that are spelt alike.
fn nearest_operations<'t>(name: &str, to: &'t Target) -> Vec<&'t str> {
    const MOST: usize = 3;
    let words = Vec::from_iter(name.split('_'));
    let plainer = Vec::from_iter((2..words.len()).map(|at| [&words[..at], &words[at + 1..]].concat().join("_")));
    let mut near = Vec::from_iter(to.mnemonics().filter(|own| plainer.iter().any(|it| it == own)));
    let slips = to.nearest_mnemonics(name).into_iter();
    near.extend(slips.filter(|own| plainer.iter().all(|it| it != own)));
    near.truncate(MOST);
    if near.is_empty() { nearest::closest(name, to.mnemonics(), MOST) } else { near }
}
