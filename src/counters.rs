//! Which wait counter tells that a memory instruction has finished.

use serde::Serialize;

use crate::gfx::Gfx;

/// A counter that an instruction raises when it issues, and lowers when it completes.
#[derive(Debug, Serialize, utoipa::ToSchema)]
pub(crate) struct Counter {
    #[schema(example = "vmcnt")]
    pub name: &'static str,
    /// The instruction that waits for the counter to reach zero.
    #[schema(example = "s_waitcnt vmcnt(0)")]
    pub wait: String,
    /// When the counter applies, or what to know about it.
    pub note: Option<&'static str>,
}

const SCALAR_MEMORY: &[&str] = &[
    "s_load_",
    "s_store_",
    "s_atomic_",
    "s_buffer_load_",
    "s_buffer_store_",
    "s_buffer_atomic_",
    "s_scratch_",
    "s_dcache_",
    "s_gl1_inv",
    "s_memtime",
    "s_memrealtime",
    "s_get_waveid_in_workgroup",
];
const MESSAGES: &[&str] = &["s_sendmsg", "s_barrier_signal_isfirst", "s_get_barrier_state"];
const EXPORTS: &[&str] = &["exp", "lds_", "ds_param_load", "ds_direct_load"];
const VECTOR_MEMORY: &[&str] = &["buffer_", "tbuffer_", "global_", "scratch_", "flat_", "image_"];
const SAMPLES: &[&str] = &["image_sample", "image_gather", "image_get_lod", "image_msaa_load"];

/// The counters of an instruction on a GPU: none for one that needs no wait.
pub(crate) fn counters(mnemonic: &str, gfx: Gfx) -> Vec<Counter> {
    let is = |prefixes: &[&str]| prefixes.iter().any(|prefix| mnemonic.starts_with(prefix));
    // gfx12 split the counters by the kind of operation.
    let named = |old, new| if gfx < Gfx::GFX12 { old } else { new };
    let (loads, lds, scalar) = (named("vmcnt", "loadcnt"), named("lgkmcnt", "dscnt"), named("lgkmcnt", "kmcnt"));
    let stores = if gfx < Gfx::GFX10 { loads } else { named("vscnt", "storecnt") };
    let (stores_data, atomic) = (mnemonic.contains("_store"), mnemonic.contains("_atomic"));

    let mut found = if is(SCALAR_MEMORY) {
        vec![(scalar, Some("Scalar memory operations complete out of order, so only a wait for zero is safe."))]
    } else if is(MESSAGES) {
        vec![(scalar, None)]
    } else if is(EXPORTS) {
        vec![("expcnt", None)]
    } else if is(&["ds_atomic_async_"]) {
        vec![("asynccnt", None)]
    } else if is(&["tensor_load", "tensor_store"]) {
        vec![("tensorcnt", None)]
    } else if is(&["ds_"]) {
        vec![(lds, None)]
    } else if !is(VECTOR_MEMORY) || is(&["buffer_gl"]) {
        Vec::new()
    } else if is(SAMPLES) {
        vec![(named("vmcnt", "samplecnt"), None)]
    } else if is(&["image_bvh"]) {
        vec![(named("vmcnt", "bvhcnt"), None)]
    } else if stores_data || is(&["global_wb"]) {
        vec![(stores, None)]
    } else if atomic && stores != loads {
        vec![(loads, Some("When it returns the old value.")), (stores, Some("When it returns nothing."))]
    } else {
        vec![(loads, None)]
    };
    if is(&["flat_"]) {
        found.push((lds, Some("As well, since a flat address may lie in LDS.")));
    }
    if gfx < Gfx::GFX7 && is(VECTOR_MEMORY) && (stores_data || atomic) {
        found.push(("expcnt", Some("Before the data registers are overwritten.")));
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
    use super::*;

    #[test]
    fn counters_follow_the_generation() {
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
        ] {
            let names: Vec<_> = counters(mnemonic, Gfx::of(gpu).unwrap()).iter().map(|counter| counter.name).collect();
            assert_eq!(names.join(" "), expected, "{mnemonic} on {gpu}");
        }
    }
}
