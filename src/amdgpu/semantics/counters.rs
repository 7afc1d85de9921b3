//! Which wait counter tells that a memory instruction has finished.

use serde::Serialize;
use smallvec::SmallVec;

use crate::amdgpu::isa::instruction::Instruction;
use crate::amdgpu::isa::operand::Kind;
use crate::amdgpu::isa::slot::Slot;
use crate::catalog::{Flag, Flags, Gfx};

/// A counter that an instruction raises when it issues, and lowers when it completes.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema))]
pub struct Counter {
    #[cfg_attr(feature = "app", schema(example = "vmcnt"))]
    pub name: &'static str,
    /// The instruction that waits for the counter to reach zero.
    #[cfg_attr(feature = "app", schema(example = "s_waitcnt vmcnt(0)"))]
    pub wait: String,
    /// When the counter applies, or what to know about it.
    pub note: Option<&'static str>,
}

const WHEN_RETURNING: &str = "When it returns the old value.";
const WHEN_SILENT: &str = "When it returns nothing.";

/// The names of the counters that apply, where it is known whether an atomic returns.
pub(super) fn counters_raised(flags: Flags, gfx: Gfx, returns: bool, uses_gds: bool) -> Vec<&'static str> {
    let other_case = Some(if returns { WHEN_SILENT } else { WHEN_RETURNING });
    raised(flags, gfx, uses_gds).into_iter().filter(|it| it.1 != other_case).map(|it| it.0).collect()
}

/// The counters of an instruction on a GPU: none for one that needs no wait.
pub fn counters(flags: Flags, gfx: Gfx, may_use_gds: bool) -> Vec<Counter> {
    let counter = |(name, note)| Counter { name, wait: wait_line(&[(name, 0)], gfx), note };
    raised(flags, gfx, may_use_gds).into_iter().map(counter).collect()
}

fn raised(flags: Flags, gfx: Gfx, may_use_gds: bool) -> Vec<(&'static str, Option<&'static str>)> {
    let is = |flag| flags.has(flag);
    // gfx12 split the counters by the kind of operation.
    let named = |old, new| if gfx < Gfx::GFX12 { old } else { new };
    let (loads, lds, scalar) = (named("vmcnt", "loadcnt"), named("lgkmcnt", "dscnt"), named("lgkmcnt", "kmcnt"));
    let stores = if gfx < Gfx::GFX10 { loads } else { named("vscnt", "storecnt") };
    let atomic = flags.any([Flag::ReturningAtomic, Flag::SilentAtomic]);
    let always_returns = is(Flag::AlwaysReturns) || is(Flag::ReturnsBeforeGfx1250) && gfx < Gfx(0x1250);
    let is_vector_memory = flags.is_vector_memory() && !is(Flag::Tensor);

    if is(Flag::Uncounted) || is(Flag::Wait) {
        return Vec::new();
    }
    let mut found = if is(Flag::ScalarMemory) {
        vec![(scalar, Some("Scalar memory operations complete out of order, so only a wait for zero is safe."))]
    } else if is(Flag::Message) {
        vec![(scalar, None)]
    } else if is(Flag::Export) || is(Flag::LdsDirect) {
        vec![("expcnt", None)]
    } else if is(Flag::AsyncCount) {
        vec![("asynccnt", None)]
    } else if is(Flag::Tensor) {
        vec![("tensorcnt", None)]
    } else if is(Flag::AlwaysGds) {
        let alone = is(Flag::Gws).then_some("The very next instruction must be a wait for zero.");
        vec![(lds, alone), ("expcnt", Some("Until its VGPRs have been read."))]
    } else if may_use_gds {
        vec![(lds, None), ("expcnt", Some("With `gds`, until its VGPRs have been read."))]
    } else if is(Flag::Ds) {
        vec![(lds, None)]
    } else if !is_vector_memory {
        Vec::new()
    } else if is(Flag::Samples) {
        vec![(named("vmcnt", "samplecnt"), None)]
    } else if is(Flag::TracesRay) {
        vec![(named("vmcnt", "bvhcnt"), None)]
    } else if is(Flag::Store) || is(Flag::WriteBack) {
        vec![(stores, None)]
    } else if atomic && stores != loads && !always_returns {
        vec![(loads, Some(WHEN_RETURNING)), (stores, Some(WHEN_SILENT))]
    } else {
        vec![(loads, None)]
    };
    if is(Flag::Flat) && !flags.any([Flag::Global, Flag::Scratch, Flag::Tensor]) {
        found.push((lds, Some("As well, since a flat address may lie in LDS.")));
    }
    if gfx < Gfx::GFX7 && is_vector_memory && (is(Flag::Store) || atomic) {
        found.push(("expcnt", Some("Before the data registers are overwritten.")));
    }
    if gfx.is_cdna5() && (is(Flag::ScalarMemory) || is_vector_memory) && !is(Flag::CacheControl) {
        found.push(("xcnt", Some("Until its address is translated, before which a page fault can replay it.")));
    }
    found
}

const COUNTERS: [&str; 13] = [
    "vmcnt",
    "expcnt",
    "lgkmcnt",
    "vscnt",
    "loadcnt",
    "storecnt",
    "samplecnt",
    "bvhcnt",
    "dscnt",
    "kmcnt",
    "asynccnt",
    "tensorcnt",
    "xcnt",
];

/// The most that a counter can count, which as a wait's count means not to wait.
pub fn most_count(counter: &str, gfx: Gfx) -> u32 {
    match counter {
        "expcnt" | "bvhcnt" => 7,
        "vmcnt" if gfx < Gfx::GFX9 => 15,
        "lgkmcnt" if gfx < Gfx::GFX10 => 15,
        "kmcnt" => 31,
        _ => 63,
    }
}

/// The lines that wait until each counter is at most its count. Of two counts for one counter, the lower holds.
pub fn wait_line(counts: &[(&str, u32)], gfx: Gfx) -> String {
    let lowest = |counter: &'static str| counts.iter().filter(|it| it.0 == counter).map(|it| (counter, it.1)).min();
    let (mut packed, mut lines) = (String::new(), Vec::new());
    for (counter, count) in COUNTERS.into_iter().filter_map(lowest) {
        match counter {
            _ if gfx >= Gfx::GFX12 => lines.push(format!("s_wait_{counter} {count:#x}")),
            "vscnt" => lines.push(format!("s_waitcnt_vscnt null, {count:#x}")),
            _ => packed += &format!(" {counter}({count})"),
        }
    }
    lines.splice(..0, (!packed.is_empty()).then(|| format!("s_waitcnt{packed}")));
    lines.join("\n")
}

impl Instruction<'_> {
    /// Each counter that it waits for, with the most that it may then be; `None` where a register adds to that.
    pub fn waits(&self) -> SmallVec<[(&'static str, Option<u32>); 3]> {
        let form = self.form;
        if !form.has(Flag::Wait) {
            let count = form.has(Flag::Vinterp).then(|| form.field_named("waitexp")).flatten();
            return count.map(|field| ("expcnt", Some(self.value(field)))).into_iter().collect();
        }
        let packed = form
            .fields
            .iter()
            .find_map(|field| if let Kind::Other(kind) = field.kind { kind.counts(self, field) } else { None });
        let named = SmallVec::<[_; 2]>::from_iter(
            COUNTERS.into_iter().filter(|counter| form.mnemonic.split('_').any(|word| word == *counter)),
        );
        let (count, is_known) = (self.get(Slot::Simm16), self.registers_named("sdst").is_none());
        match (packed, &named[..]) {
            (Some(counts), _) => counts.into_iter().map(|(counter, count)| (counter, Some(count))).collect(),
            _ if form.has(Flag::WaitsForAll) => COUNTERS.into_iter().map(|counter| (counter, Some(0))).collect(),
            (_, &[vector, lds]) => [(vector, Some(count >> 8 & 63)), (lds, Some(count & 63))].into_iter().collect(),
            _ => named.into_iter().map(|counter| (counter, is_known.then_some(count))).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::amdgpu::Mode;
    use crate::amdgpu::isa::Target;
    use crate::atlas::Atlas;
    use crate::catalog::Catalog;

    #[test]
    fn counters_follow_the_generation() {
        let atlas = Atlas::new(Catalog::embedded());
        let isa = atlas.isa();
        for (gpu, mnemonic, expected) in [
            ("gfx942", "global_store_dword", "vmcnt"),
            ("gfx1030", "global_store_dword", "vscnt"),
            ("gfx1201", "global_store_b32", "storecnt"),
            ("gfx600", "buffer_store_dword", "vmcnt expcnt"),
            ("gfx942", "flat_atomic_add", "vmcnt lgkmcnt"),
            ("gfx1201", "flat_atomic_add_u32", "loadcnt storecnt dscnt"),
            ("gfx1100", "image_sample", "vmcnt"),
            ("gfx1201", "image_sample", "samplecnt"),
            ("gfx1201", "s_load_b32", "kmcnt"),
            ("gfx1201", "ds_param_load", "expcnt"),
            ("gfx1201", "s_buffer_prefetch_data", ""),
            ("gfx900", "v_exp_f32", ""),
            ("gfx942", "ds_gws_barrier", "lgkmcnt expcnt"),
            ("gfx1030", "ds_ordered_count", "lgkmcnt expcnt"),
            ("gfx1030", "global_atomic_csub", "vmcnt"),
            ("gfx1170", "global_store_b32", "vscnt"),
            ("gfx1250", "s_load_b32", "kmcnt xcnt"),
            ("gfx1250", "cluster_load_b32", "loadcnt xcnt"),
            ("gfx1250", "global_store_async_from_lds_b32", "asynccnt xcnt"),
            ("gfx1250", "tensor_load_to_lds", "tensorcnt"),
            ("gfx1250", "flat_prefetch_b8", ""),
            ("gfx1250", "global_wb", "storecnt"),
            ("gfx1250", "s_barrier_leave", "kmcnt"),
            ("gfx1310", "global_load_b32", "loadcnt"),
        ] {
            let flags = atlas.flags_on(isa.mnemonic_named(mnemonic).unwrap(), isa.resolve_gpu(gpu).unwrap());
            let names: Vec<_> =
                counters(flags, Gfx::of(gpu).unwrap(), false).iter().map(|counter| counter.name).collect();
            assert_eq!(names.join(" "), expected, "{mnemonic} on {gpu}");
        }
    }

    #[test]
    fn every_wait_assembles_on_its_gpu() {
        let catalog = Catalog::embedded();
        let isa = catalog.amdgpu();
        for (id, gpu) in isa.gpus.entries().filter(|(_, gpu)| gpu.represents_architecture()) {
            let target = Target::new(&catalog, &gpu.name, &Mode::default()).unwrap();
            let own = isa.records.iter().filter(|record| isa.gpus_of(record).contains(id));
            let counters = own.flat_map(|record| counters(isa.flags_of(record), Gfx::of(&gpu.name).unwrap(), false));
            for wait in counters.map(|counter| counter.wait).collect::<BTreeSet<_>>() {
                assert!(target.encode(&wait).is_ok(), "{wait} on {}", gpu.name);
            }
        }
    }
}
