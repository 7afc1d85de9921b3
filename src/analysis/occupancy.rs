//! How many waves of a kernel fit on one SIMD, and what would make room for another.

use serde::Serialize;

use crate::amdgpu::Target;
use crate::catalog::Gfx;

/// What a kernel holds on to while it runs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Demand {
    /// With the AGPRs where one file holds both, and otherwise the larger count.
    pub vgprs: u32,
    /// With VCC and its like.
    pub sgprs: u32,
    /// For each workgroup.
    pub lds_bytes: u32,
    /// In lanes. Without it the largest counts, which gives the most waves for some LDS.
    pub workgroup_size: Option<u32>,
    /// From gfx10 on, a workgroup may spread over two compute units.
    pub spans_two_units: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema))]
pub struct Occupancy {
    /// For each SIMD.
    pub waves: u32,
    /// What allows no more: `vgprs`, `sgprs`, `lds`, or `hardware` when all the GPU's slots are used.
    pub limit: &'static str,
    /// The slots of a SIMD.
    pub most: u32,
    /// What the kernel would have to give up, all of it, for one more wave.
    pub shed: Shed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema))]
pub struct Shed {
    pub vgprs: u32,
    pub sgprs: u32,
    pub lds_bytes: u32,
}

/// Something that a SIMD's waves share, and the unit in which it is handed out.
struct Pool {
    size: u32,
    unit: u32,
}

impl Pool {
    fn holders(&self, each: u32) -> u32 {
        self.size / each.max(1).checked_next_multiple_of(self.unit).unwrap_or(u32::MAX)
    }

    fn excess(&self, each: u32, holders: u32) -> u32 {
        each.saturating_sub(self.size / holders.max(1) / self.unit * self.unit)
    }
}

/// The sizes are those of the chapter on kernel state in each architecture's manual, and agree with llc's.
pub fn occupancy(target: &Target, demand: Demand) -> Occupancy {
    let (gfx, halves) = (target.gfx(), u32::from(target.wave() / 32));
    let (most, vgprs) = match gfx.generation() {
        _ if gfx.has_one_vector_file() => (8, Pool { size: 512, unit: 8 }),
        ..10 => (10, Pool { size: 256, unit: 4 }),
        _ if gfx < Gfx(0x1030) => (20, Pool { size: 1024 / halves, unit: 8 / halves }),
        _ if target.has_feature("1536-physical-vgprs") => (16, Pool { size: 1536 / halves, unit: 24 / halves }),
        _ => (16, Pool { size: 1024 / halves, unit: 16 / halves }),
    };
    let sgprs = match gfx.generation() {
        ..8 => Pool { size: 512, unit: 8 },
        8 | 9 => Pool { size: 800, unit: 16 },
        _ => Pool { size: u32::MAX, unit: 1 },
    };
    let (lds, simds) = match gfx {
        Gfx(..0x700) => (Pool { size: 64 << 10, unit: 256 }, 4),
        Gfx(0x950) => (Pool { size: 160 << 10, unit: 1280 }, 4),
        _ if gfx.is_cdna5() => (Pool { size: 320 << 10, unit: 2048 }, 4),
        Gfx(0x1000..) if demand.spans_two_units => (Pool { size: 128 << 10, unit: 512 }, 4),
        Gfx(0x1000..) => (Pool { size: 64 << 10, unit: 512 }, 2),
        _ => (Pool { size: 64 << 10, unit: 512 }, 4),
    };
    let group = demand.workgroup_size.unwrap_or(1024).clamp(1, 1024).div_ceil(target.wave().into());
    let by_lds = if demand.lds_bytes == 0 { most } else { (lds.holders(demand.lds_bytes) * group).div_ceil(simds) };
    let limits = [
        ("hardware", most),
        ("vgprs", vgprs.holders(demand.vgprs)),
        ("sgprs", sgprs.holders(demand.sgprs)),
        ("lds", by_lds),
    ];
    let (limit, waves) = limits.into_iter().min_by_key(|&(_, waves)| waves).unwrap_or(limits[0]);
    let shed = (waves < most).then(|| Shed {
        vgprs: vgprs.excess(demand.vgprs, waves + 1),
        sgprs: sgprs.excess(demand.sgprs, waves + 1),
        lds_bytes: lds.excess(demand.lds_bytes, waves * simds / group + 1),
    });
    Occupancy { waves, limit, most, shed: shed.unwrap_or_default() }
}

impl std::fmt::Display for Occupancy {
    /// `7 of 8 waves for each SIMD; 4 fewer VGPRs would give one more`
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} of {} waves for each SIMD", self.waves, self.most)?;
        let Shed { vgprs, sgprs, lds_bytes } = self.shed;
        let parts = [(vgprs, "VGPRs"), (sgprs, "SGPRs"), (lds_bytes, "bytes of LDS")].into_iter().filter(|it| it.0 > 0);
        let parts =
            Vec::from_iter(parts.map(|(count, what)| format!("{} fewer {what}", crate::wording::grouped(count))));
        if parts.is_empty() {
            Ok(())
        } else {
            write!(f, "; {} would give one more", crate::wording::listed(parts, "and"))
        }
    }
}
