use std::collections::BTreeSet;

use isadex::catalog::{Catalog, data_rows};

use super::counterparts::{COUNTERPARTS, DIFFERENCES};
use super::notation::Condition;
use super::*;
use crate::explorer::Reference;

fn read(text: &str) -> Result<Opcode, Problem> {
    let words = Vec::from_iter(text.split('.'));
    Name::find(words[0]).unwrap().read(&words[1..])
}

/// ptxas 13.5 says the same.
#[test]
fn needs_follow_every_word() {
    for (opcode, needs) in [
        ("st.global.f32", "any target; any PTX version"),
        ("ld.global.L2::128B.f32", "sm_75 or later; PTX 7.4"),
        ("ld.global.L2::256B.f32", "sm_80 or later; PTX 7.4"),
        ("ld.global.v8.f32", "sm_100 or later; PTX 8.8"),
        ("atom.global.sys.exch.b128", "sm_90 or later; PTX 8.4"),
        ("cvt.rn.satfinite.e4m3x2.f32", "sm_89 or later; PTX 7.8 (8.1 on sm_89)"),
        ("cvt.rn.bf16.f32", "sm_80 or later; PTX 7.0"),
        ("cvt.f32.bf16", "sm_80 or later; PTX 7.1"),
        ("shf.l.wrap.b32", "sm_32 or later; PTX 3.1 (4.0 on sm_32)"),
        ("shfl.idx.b32", "sm_30 to sm_75; PTX 3.0; from sm_70 only up to PTX 6.3"),
        ("wgmma.mma_async.sync.aligned.m64n128k32.s32.s8.u8", "sm_90a; PTX 8.4"),
        ("redux.sync.min.f32", "the sm_100f family; PTX 8.6 (8.8 on f targets)"),
        ("tcgen05.mma.cta_group::1.kind::i8", "sm_100a, sm_101a, sm_110a; PTX 8.6"),
        ("setmaxnreg.inc.sync.aligned.u32", "sm_90a, and the sm_100f, sm_101f, sm_110f and sm_120f families; PTX 8.0"),
    ] {
        let found = read(opcode).unwrap();
        assert_eq!((found.is_whole, found.needs.text().as_str()), (true, needs), "{opcode}");
    }
    assert_eq!(read("cvt.rn.satfinite.e4m3x2.f32").unwrap().needs.least(), Some(("sm_89", 81)));
    assert_eq!(read("redux.sync.min.f32").unwrap().needs.least(), Some(("sm_100a", 86)));
}

#[test]
fn words_come_in_any_case_and_order_unless_order_has_a_meaning() {
    assert_eq!(read("LD.f32.l2::256b.Global").unwrap().text(), "ld.global.L2::256B.f32");
    assert_eq!(read("cvt.f16.f32.rn").unwrap().text(), "cvt.rn.f16.f32");
    for swapped in ["cvt.rn.f32.f16", "cp.async.ca.global.shared", "mma.sync.aligned.m16n8k16.col.row.f32.f16.f16.f32"]
    {
        assert!(read(swapped).is_err(), "{swapped}");
    }
}

#[test]
fn part_of_an_opcode_needs_the_least_of_its_ways_to_end() {
    for (part, needs) in [
        ("ld.L2::256B", "sm_80 or later; PTX 7.4"),
        ("ld.L2::evict_last", "sm_100 or later; PTX 8.8"),
        ("mbarrier.arrive.relaxed.b64", "sm_90 or later; PTX 8.6"),
        ("fma.f16x2", "sm_53 or later; PTX 4.2"),
        ("cp.async.bulk", "sm_90 or later; PTX 8.0"),
        ("mma.e4m3", "sm_89 or later; PTX 8.4"),
    ] {
        let found = read(part).unwrap();
        assert_eq!((found.is_whole, found.needs.text().as_str()), (false, needs), "{part}");
    }
    assert_eq!(read("cp.async").unwrap().operation(), Some("cp.async"));
}

#[test]
fn the_word_at_fault_is_named() {
    let problem = |text| read(text).err().unwrap();
    assert_eq!(problem("fma.banana.f32").cause, Cause::Unknown("banana".into()));
    assert_eq!(problem("ld.globl.f32").nearest[0], "ld.global.f32");
    assert_eq!(problem("ld.glob").cause, Cause::Unknown("glob".into()));
    assert_eq!(problem("ld.volatile.global.cg.f32").cause, Cause::Clash(vec!["volatile", "cg"]));
    assert_eq!(problem("ld.shared.L2::256B.u8").cause, Cause::Clash(vec!["shared", "L2::256B"]));
    assert!(matches!(problem(&format!("ld{}", ".f32".repeat(500))).cause, Cause::Clash(words) if words.len() == 2));
}

#[test]
fn the_opcode_is_found_in_a_line() {
    for line in ["st.b32", "\t@!%p1 st.b32 [%rd1], %r1;\r\n", "L1: @p st.b32 [a], b;", "\"{ @%p st.b32[%0], %1; }\""] {
        assert_eq!(opcode_in(line), "st.b32", "{line}");
    }
}

#[test]
fn every_operation_has_a_summary_and_every_added_word_can_be_read() {
    for name in names() {
        assert!(isadex::atlas::summary::ptx(name.name).is_some(), "{}", name.name);
        let longer = name.read(&[]).unwrap().longer(None);
        assert_eq!(longer.len(), name.words().len(), "a rule shuts a word of {} out", name.name);
        longer.iter().for_each(|(_, opcode)| assert!(read(opcode).is_ok(), "{opcode}"));
    }
}

#[test]
fn conditions_name_operations_and_words_that_exist() {
    let rules = Vec::from_iter(data_rows(include_str!("../../data/ptx/rules.tsv")).map(|[a, b]| Condition::new(a, b)));
    let counterparts = COUNTERPARTS.iter().map(|row| &row.condition).chain(DIFFERENCES.iter().map(|row| &row.0));
    for condition in rules.iter().chain(counterparts) {
        let about = names().iter().filter(|name| name.operations().iter().any(|it| condition.is_about(it)));
        let words = BTreeSet::from_iter(about.flat_map(|name| name.words().iter().chain([&name.name])));
        let exists = |word: &&str| words.contains(word) || word.trim_end_matches('B').parse::<u32>().is_ok();
        let terms = Vec::from_iter(condition.terms.iter().map(|term| &term.words));
        assert!(!words.is_empty() && terms.iter().all(|choice| choice.iter().any(exists)), "{terms:?}");
    }
}

#[test]
fn counterparts_are_instructions_that_exist() {
    let reference = Reference::new(Catalog::embedded());
    let patterns = COUNTERPARTS.iter().flat_map(|row| &row.instructions);
    assert_eq!(Vec::from_iter(patterns.filter(|it| reference.amd_instructions_like(it).is_empty())), [&""; 0]);
}

/// ptxas checks the table, and so through it the spellings of `data/ptx-modifiers.tsv`.
#[test]
fn the_table_has_each_word_that_llvm_prints() {
    let catalog = Catalog::embedded();
    let mut missing = BTreeSet::new();
    for own in &catalog.ptx().names {
        let words = BTreeSet::from_iter(own.forms.iter().flat_map(|form| catalog.ptx().words(form)));
        let name = Name::find(&own.name).unwrap_or_else(|| panic!("{} is not in the table", own.name));
        missing.extend(
            words.iter().filter(|it| !name.words().contains(&it.as_str())).map(|it| format!("{}.{it}", own.name)),
        );
    }
    // LLVM has a record for `lg2.approx.f64`, which ptxas refuses.
    assert_eq!(Vec::from_iter(missing), ["lg2.f64"]);
}
