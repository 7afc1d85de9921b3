//! Which wait counter tells that a memory instruction has finished.

use serde::Serialize;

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
pub(super) fn counters_raised(flags: Flags, gfx: Gfx, returns: bool) -> Vec<&'static str> {
    let other_case = Some(if returns { WHEN_SILENT } else { WHEN_RETURNING });
    counters(flags, gfx).into_iter().filter(|it| it.note != other_case).map(|it| it.name).collect()
}

/// The counters of an instruction on a GPU: none for one that needs no wait.
pub fn counters(flags: Flags, gfx: Gfx) -> Vec<Counter> {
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
    found.into_iter().map(|(name, note)| Counter { name, wait: wait_for(name, gfx), note }).collect()
}

fn wait_for(counter: &str, gfx: Gfx) -> String {
    match counter {
        _ if gfx >= Gfx::GFX12 => format!("s_wait_{counter} 0x0"),
        "vscnt" => "s_waitcnt_vscnt null, 0x0".into(),
        _ => format!("s_waitcnt {counter}(0)"),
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
            let names: Vec<_> = counters(flags, Gfx::of(gpu).unwrap()).iter().map(|counter| counter.name).collect();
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
            let counters = own.flat_map(|record| counters(isa.flags_of(record), Gfx::of(&gpu.name).unwrap()));
            for wait in counters.map(|counter| counter.wait).collect::<BTreeSet<_>>() {
                assert!(target.encode(&wait).is_ok(), "{wait} on {}", gpu.name);
            }
        }
    }
}
