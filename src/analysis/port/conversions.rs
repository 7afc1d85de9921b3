//! The tables `data/conversions.tsv` and `data/counters.tsv`.

use std::sync::LazyLock;

use super::PortStatus;
use crate::analysis::selector::Selector;
use crate::catalog::{Gfx, GfxRanges, data_rows};

pub(super) struct Conversion {
    gpus: [&'static str; 2],
    pub selector: Selector,
    /// Those of each line that takes the statement's place.
    pub changes: &'static str,
    /// `None` for a point that holds for the whole program, which is said once.
    pub status: Option<PortStatus>,
    pub reason: &'static str,
}

/// What a wait for one counter becomes.
pub(super) struct CounterChange {
    gpus: [&'static str; 2],
    pub counter: &'static str,
    pub becomes: &'static str,
    pub status: PortStatus,
    pub reason: &'static str,
}

fn status(name: &str) -> Option<PortStatus> {
    let all = [PortStatus::Converted, PortStatus::Review, PortStatus::Unsupported];
    (name != "note").then(|| all.into_iter().find(|it| it.name() == name).expect("a conversion has a status"))
}

/// CDNA3 changed as much of the hardware around the instructions as a new generation does.
pub(super) fn era(gfx: Gfx) -> (u8, bool) {
    (gfx.generation(), matches!(gfx, Gfx(0x940..=0x950)) || gfx.is_cdna5())
}

fn holds(gpus: [&str; 2], from: Gfx, to: Gfx) -> bool {
    let has = |ranges, gfx| GfxRanges::parse(ranges).has(gfx);
    match gpus {
        [_, "lacking"] => true,
        [_, "unlike"] => era(from) != era(to),
        ["others", ranges] => has(ranges, to) && !has(ranges, from),
        [ranges, "others"] => has(ranges, from) && !has(ranges, to),
        [old, new] => has(old, from) && has(new, to),
    }
}

impl Conversion {
    pub fn all() -> &'static [Self] {
        static ALL: LazyLock<Vec<Conversion>> = LazyLock::new(|| {
            let row = |[from, to, selector, changes, name, reason]: [&'static str; 6]| Conversion {
                gpus: [from, to],
                selector: Selector::parse(selector),
                changes,
                status: status(name),
                reason,
            };
            data_rows(include_str!("../../../data/conversions.tsv")).map(row).collect()
        });
        &ALL
    }

    pub fn between(from: Gfx, to: Gfx) -> Vec<&'static Self> {
        Self::all().iter().filter(|row| holds(row.gpus, from, to)).collect()
    }

    /// Whether it is only for an operation that the other GPU lacks.
    pub fn is_stand_in(&self) -> bool {
        self.gpus[1] == "lacking"
    }
}

impl CounterChange {
    pub fn between(from: Gfx, to: Gfx) -> Vec<Self> {
        let row = |[from, to, counter, becomes, name, reason]: [&'static str; 6]| Self {
            gpus: [from, to],
            counter,
            becomes,
            status: status(name).unwrap_or_default(),
            reason,
        };
        data_rows(include_str!("../../../data/counters.tsv")).map(row).filter(|row| holds(row.gpus, from, to)).collect()
    }
}
