//! The table of hazards, `data/hazards.tsv`.

use std::sync::LazyLock;

use serde::Serialize;
use smallvec::SmallVec;

use crate::amdgpu::semantics::{RegisterFile, Registers};
use crate::amdgpu::{Instruction, Target};
use crate::analysis::selector::Selector;
use crate::analysis::uses::Uses;
use crate::catalog::{Flag, GfxRanges, RecordId, Schedule, data_rows};

/// The GPUs whose manuals' tables are all in ours.
const COVERED: &str = "gfx800-gfx1154,gfx1200-gfx1201";

pub(super) struct Side {
    pub selector: Selector,
    pub writes: bool,
    kinds: Vec<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Relation {
    Always,
    SameHardwareRegister,
    Overlap,
    Wholly,
    Partly,
    OtherOperation,
}

enum Count {
    Fixed(u32),
    PassesPlus(i32),
    ByPasses(Vec<(u32, u32)>),
}

pub(super) struct Rule {
    gpus: GfxRanges,
    pub sides: [Side; 2],
    pub relation: Relation,
    count: Count,
    pub counts_only_valu: bool,
    pub is_disputed: bool,
    pub after: &'static str,
    pub before: &'static str,
    source: &'static str,
    pub filler: &'static str,
}

impl Side {
    fn parse(selector: &'static str, registers: &'static str) -> Self {
        let (access, kinds) = registers.split(' ').next().and_then(|it| it.split_once(':')).unwrap_or_default();
        Self {
            selector: Selector::parse(selector),
            writes: access == "writes",
            kinds: kinds.split_terminator(',').collect(),
        }
    }

    pub fn names_registers(&self) -> bool {
        !self.kinds.is_empty()
    }

    pub fn registers(&self, instruction: &Instruction, uses: &Uses) -> SmallVec<[Registers; 4]> {
        use RegisterFile::*;
        let (all, mut found) = (if self.writes { &uses.writes[..] } else { &uses.reads[..] }, SmallVec::new());
        let is_sparse = instruction.flags().any([Flag::SparseMfma, Flag::Swmmac]);
        for &kind in &self.kinds {
            let (files, operands): (&[_], &[_]) = match kind {
                "vector" => (&[Vgpr, Agpr], &[]),
                "vgpr" => (&[Vgpr], &[]),
                "scalar" => (&[Sgpr, Vcc, Ttmp], &[]),
                "vcc" => (&[Vcc], &[]),
                "exec" => (&[Exec], &[]),
                "m0" => (&[M0], &[]),
                "named" => (&[], &["src0", "src1", "src2"]),
                "data" => (&[], &["vdata"]),
                "c" if is_sparse => (&[], &["vdst"]),
                "c" => (&[], &["src2"]),
                "ab" if is_sparse => (&[], &["src0", "src1", "src2", "idx"]),
                "ab" => (&[], &["src0", "src1", "scale_src0", "scale_src1"]),
                _ => (&[], std::slice::from_ref(&kind)),
            };
            found.extend(all.iter().copied().filter(|it| files.contains(&it.file)));
            found.extend(
                operands.iter().filter(|_| !uses.is_indexed).filter_map(|name| instruction.registers_named(name)),
            );
        }
        found
    }
}

impl Rule {
    pub fn all() -> &'static [Self] {
        static ALL: LazyLock<Vec<Rule>> =
            LazyLock::new(|| data_rows(include_str!("../../../data/hazards.tsv")).map(Rule::parse).collect());
        &ALL
    }

    fn parse(
        [gpus, first, of_first, second, of_second, count, after, before, source, filler]: [&'static str; 10],
    ) -> Self {
        let number = |text: &str| text.parse::<i32>().expect("a count is a number");
        let (count, is_disputed) = count.strip_suffix(" disputed").map_or((count, false), |count| (count, true));
        let (count, counts_only_valu) = count.strip_suffix(" valu").map_or((count, false), |count| (count, true));
        let pair =
            |text: &str| text.split_once('=').map(|(passes, count)| (number(passes) as u32, number(count) as u32));
        let count = match count.strip_prefix('P') {
            Some(more) => Count::PassesPlus(if more.is_empty() { 0 } else { number(more) }),
            None if count.contains('=') => Count::ByPasses(count.split(' ').filter_map(pair).collect()),
            None => Count::Fixed(number(count) as u32),
        };
        let relation = match of_second.rsplit(' ').next() {
            Some("-") => Relation::Always,
            Some("hwreg") => Relation::SameHardwareRegister,
            Some("wholly") => Relation::Wholly,
            Some("partly") => Relation::Partly,
            Some("other") => Relation::OtherOperation,
            _ => Relation::Overlap,
        };
        let sides = [Side::parse(first, of_first), Side::parse(second, of_second)];
        Self {
            gpus: GfxRanges::parse(gpus),
            sides,
            relation,
            count,
            counts_only_valu,
            is_disputed,
            after,
            before,
            source,
            filler,
        }
    }

    pub fn on(target: &Target) -> impl Iterator<Item = &'static Self> {
        Self::all().iter().filter(|rule| rule.gpus.contains(target.gpu()))
    }

    pub fn wait_states(&self, passes: u32) -> u32 {
        match &self.count {
            Count::Fixed(count) => *count,
            Count::PassesPlus(more) => passes.saturating_add_signed(*more),
            Count::ByPasses(counts) => counts.iter().find(|it| it.0 == passes).map_or(0, |it| it.1),
        }
    }

    /// `CDNA3 manual, section 4.5`, and what else it rests on.
    pub fn source(&self) -> String {
        self.source.replacen(' ', " manual, section ", 1)
    }
}

pub(super) fn has_table(target: &Target) -> bool {
    GfxRanges::parse(COVERED).contains(target.gpu())
}

/// Of an MFMA, with its narrowest types and with its widest. LLVM's schedule counts them as its latency.
pub(super) fn passes(target: &Target, record: RecordId) -> Option<[u32; 2]> {
    let costs = target.catalog().section::<Schedule>()?.costs(&target.catalog().amdgpu().gpus[target.gpu_id()], record);
    let all = costs.iter().map(|cost| u32::from(cost.latency));
    Some([all.clone().min()?, all.max()?])
}

/// A rule as an instruction's page shows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema))]
pub struct Hazard {
    /// `first` where the instruction starts the hazard, and `second` where it is the one that must wait.
    pub role: &'static str,
    /// What the first instruction does. Model-written.
    pub after: &'static str,
    /// What the second one does.
    pub before: &'static str,
    /// A number, or a range where that depends on the first instruction's passes.
    pub wait_states: String,
    /// Whether only vector ALU instructions count.
    pub vector_only: bool,
    pub source: String,
}

/// The rules that may touch any of these records; `None` for a GPU that has no table.
pub fn hazards_of(target: &Target, records: &[RecordId]) -> Option<Vec<Hazard>> {
    let mut hazards = Vec::new();
    for (position, role) in ["first", "second"].into_iter().enumerate() {
        for rule in Rule::on(target) {
            let side = &rule.sides[position];
            let may_be = |&&record: &&RecordId| {
                let form = target.form(record);
                side.selector.fits(&form.mnemonic, form.flags, None) != Some(false) && side.may_name(target, record)
            };
            let Some(&record) = records.iter().find(may_be) else { continue };
            let own = (position == 0 && target.form(record).has(Flag::Mai)).then(|| passes(target, record)).flatten();
            let counts =
                own.map_or_else(|| vec![2, 4, 8, 16], Vec::from).into_iter().map(|passes| rule.wait_states(passes));
            let counts = counts.filter(|&count| count > 0);
            let Some((fewest, most)) = counts.clone().min().zip(counts.max()) else { continue };
            let wait_states = if fewest == most { most.to_string() } else { format!("{fewest}–{most}") };
            let Rule { after, before, counts_only_valu: vector_only, .. } = *rule;
            hazards.push(Hazard { role, after, before, wait_states, vector_only, source: rule.source() });
        }
    }
    has_table(target).then_some(hazards)
}

impl Side {
    /// Whether a record can have such registers at all.
    fn may_name(&self, target: &Target, record: RecordId) -> bool {
        let form = target.form(record);
        let implicit = &target.implicit_registers(record)[usize::from(self.writes)];
        let sets = || {
            form.register_fields()
                .filter(|(field, _)| field.is_result == self.writes || field.is_tied)
                .map(|it| &it.1.registers)
        };
        let has = |kind: &&str| match *kind {
            "vector" | "vgpr" => sets().any(|it| it.vgprs > 0 || it.agprs && *kind == "vector"),
            "scalar" | "vcc" => sets().any(|it| it.sgprs) || implicit.iter().any(|name| name.starts_with("vcc")),
            "exec" => implicit.iter().any(|name| name.starts_with("exec")),
            "m0" => {
                implicit.iter().any(|name| name.starts_with("m0"))
                    || sets().any(|it| it.sgprs && it.dwords == 1)
                    || form.has(Flag::Valu)
            }
            _ => true,
        };
        self.kinds.is_empty() || self.kinds.iter().any(has)
    }
}
