//! The first LLVM release whose assembler takes an instruction on a GPU, from `data/first-releases.tsv`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

const TABLE: &str = include_str!("../../data/first-releases.tsv");

static FIRST: LazyLock<Table> = LazyLock::new(|| Table::parse(TABLE));

#[derive(Default)]
struct Table {
    /// Oldest first.
    releases: Vec<u32>,
    /// Each GPU's position in the order that ranges follow.
    gpus: FxHashMap<&'static str, usize>,
    /// For each row, each GPU's first release.
    rows: Vec<Vec<Option<u32>>>,
    row_of: FxHashMap<&'static str, usize>,
}

impl Table {
    fn parse(text: &'static str) -> Self {
        let mut lines = text.lines().filter(|line| !line.starts_with('#'));
        let mut table =
            Self { gpus: lines.next().unwrap_or_default().split(' ').zip(0..).collect(), ..Self::default() };
        table.releases = lines.next().unwrap_or_default().split('\t').map_while(|it| it.parse().ok()).collect();
        for line in lines {
            let (mut columns, mut row) = (line.split('\t'), vec![None; table.gpus.len()]);
            for (&release, ranges) in table.releases.iter().zip(&mut columns) {
                for range in ranges.split_whitespace() {
                    let (first, last) = range.split_once("..").unwrap_or((range, range));
                    row[table.gpus[first]..=table.gpus[last]].fill(Some(release));
                }
            }
            table.row_of.extend(columns.flat_map(str::split_whitespace).map(|name| (name, table.rows.len())));
            table.rows.push(row);
        }
        table
    }
}

/// `None` where the newest release that was tried does not have that name on that GPU.
pub fn first(mnemonic: &str, gpu: &str) -> Option<u32> {
    FIRST.rows[*FIRST.row_of.get(mnemonic)?][*FIRST.gpus.get(gpu)?]
}

/// `LLVM 21 (not 19)`: not every release was tried, so the one before is named too.
pub fn in_words(release: u32) -> String {
    match FIRST.releases.iter().rev().find(|&&tried| tried < release) {
        None => format!("LLVM {release} or earlier"),
        Some(before) if before + 1 == release => format!("LLVM {release}"),
        Some(before) => format!("LLVM {release} (not {before})"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_release_depends_on_the_gpu_and_the_name() {
        let on = |gpu| first("s_endpgm", gpu);
        assert_eq!(["gfx600", "gfx942", "gfx950", "gfx1251", "gfx1170"].map(on), [19, 19, 21, 22, 23].map(Some));
        assert_eq!(first("s_set_vgpr_msb", "gfx1250"), Some(22));
        assert_eq!(first("v_dual_add_nc_u32", "gfx1100"), Some(19));
    }

    #[test]
    fn what_no_release_has_gets_no_answer() {
        for (mnemonic, gpu) in
            [("buffer_atomic_rsub", "gfx600"), ("s_set_vgpr_msb", "gfx1200"), ("s_endpgm", "gfx9999")]
        {
            assert_eq!(first(mnemonic, gpu), None, "{mnemonic} on {gpu}");
        }
    }

    #[test]
    fn the_words_claim_no_more_than_was_tried() {
        assert_eq!([19, 21, 22].map(in_words), ["LLVM 19 or earlier", "LLVM 21 (not 19)", "LLVM 22"]);
    }
}
