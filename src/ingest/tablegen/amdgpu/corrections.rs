//! Applies `data/corrections.tsv`: instructions that LLVM lacks, and bits that it fixes and the hardware ignores.

use anyhow::{Context, Result, bail};
use isadex::catalog::{BitRun, Flag, MatchTable, data_rows};
use regex::Regex;

use super::instruction::Instruction;
use super::matcher::Row;

const CORRECTIONS: &str = include_str!("../../../../data/corrections.tsv");
const BUFFER_TFE_BIT: u128 = 1 << 55;

/// The mask of `25:22,0`.
fn mask(ranges: &str) -> Result<u128> {
    let range = |range: &str| {
        let (high, low) = range.split_once(':').unwrap_or((range, range));
        anyhow::Ok((2u128 << high.parse::<u8>()?) - (1 << low.parse::<u8>()?))
    };
    ranges.split(',').map(range).sum()
}

/// A copy of a record, with the matcher rows that lead to it.
struct Addition {
    record: Instruction,
    rows: Vec<Row>,
}

impl Addition {
    fn widen_to_vop3(&mut self) {
        let record = &mut self.record;
        let places = [("vdst", 0, 8), ("src0", 32, 9), ("src1", 41, 9)];
        let run = |(name, at, width)| Some(BitRun { operand: record.position(name)?, from: 0, at, width });
        record.layout = places.into_iter().filter_map(run).collect();
        // All but the destination and the three sources.
        (record.size, record.bits, record.fixed) = (8, 0x34 << 26, 0xf800_0000_ffff_ff00);
        record.flags = record.flags.iter().filter(|flag| !matches!(flag, Flag::Vop1 | Flag::Vop2)).collect();
        record.flags |= Flag::Vop3;
        record.printed_name += "_e64";
        self.rows.iter_mut().for_each(|row| row.table = MatchTable::Vop3);
    }

    /// The data is a buffer instruction's first operand.
    fn add_status_register(&mut self, model: &Instruction, rows: &[Row]) -> Option<()> {
        let class = rows.iter().find(|row| row.record == model.name)?.classes.first()?;
        *self.record.operands.first_mut()? = model.operands.first()?.clone();
        self.record.syntax += " tfe";
        self.record.bits |= BUFFER_TFE_BIT;
        self.record.fixed |= BUFFER_TFE_BIT;
        for row in &mut self.rows {
            row.classes.first_mut()?.clone_from(class);
            row.classes.push("tfe".to_owned());
        }
        Some(())
    }

    /// `None` where this release lacks a record that the change needs.
    fn apply(mut self, changes: &str, records: &[Instruction], rows: &[Row]) -> Result<Option<Self>> {
        for change in changes.split(' ') {
            match change.split_once('=').unwrap_or((change, "")) {
                ("as", mnemonic) => {
                    self.record.printed_name = mnemonic.to_owned();
                    self.record.pseudo_key.clear();
                    self.rows.iter_mut().for_each(|row| row.mnemonic = mnemonic.to_owned());
                }
                ("op", field) => {
                    let (bits, opcode) = field.split_once("=0x").context("op needs bits and a value")?;
                    let (bits, opcode) = (mask(bits)?, u128::from_str_radix(opcode, 16)?);
                    self.record.bits = self.record.bits & !bits | opcode << bits.trailing_zeros();
                }
                ("on", predicate) => {
                    self.record.predicates = vec![predicate.to_owned()];
                    self.record.namespace = predicate.strip_prefix("is").map(str::to_owned);
                    self.rows.iter_mut().for_each(|row| row.predicates = vec![predicate.to_owned()]);
                }
                ("vop3", _) => self.widen_to_vop3(),
                ("tfe", name) => {
                    let model = records.iter().find(|record| record.name == name);
                    if model.and_then(|model| self.add_status_register(model, rows)).is_none() {
                        return Ok(None);
                    }
                }
                _ => bail!("`{change}` is not a change"),
            }
        }
        Ok(Some(self))
    }
}

pub(super) fn apply(records: &mut Vec<Instruction>, rows: &mut Vec<Row>) -> Result<()> {
    let mut additions = Vec::new();
    for [names, change, _source] in data_rows(CORRECTIONS) {
        let names = Regex::new(&format!("^{names}$"))?;
        if let Some(bits) = change.strip_prefix("ignore ") {
            let kept = !mask(bits)?;
            records.iter_mut().filter(|record| names.is_match(&record.name)).for_each(|record| record.fixed &= kept);
            continue;
        }
        for model in records.iter().filter(|record| names.is_match(&record.name)) {
            let change =
                names.replace(&model.name, change.strip_prefix("copy ").context("a change copies or ignores")?);
            let (name, changes) = change.split_once(' ').context("a copy must differ")?;
            // A later release may have gained it.
            if records.iter().any(|record| record.name == name) {
                continue;
            }
            let mut record = Instruction { name: name.to_owned(), locations: Vec::new(), ..model.clone() };
            record.flags |= Flag::NotInLlvm;
            let own_rows = rows.iter().filter(|row| row.record == model.name);
            let own_rows = own_rows.map(|row| Row { record: name.to_owned(), ..row.clone() }).collect();
            additions.extend(Addition { record, rows: own_rows }.apply(changes, records, rows)?);
        }
    }
    for addition in additions {
        records.push(addition.record);
        rows.extend(addition.rows);
    }
    Ok(())
}
