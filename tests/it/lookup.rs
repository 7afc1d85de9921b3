//! `show` and `diff`.

use std::process::Command;

/// The exit status, and all that was printed.
fn run(line: &str) -> (i32, String) {
    let output =
        Command::new(env!("CARGO_BIN_EXE_isadex")).args(line.split(' ')).env_remove("ISADEX_STATE").output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn diff_has_a_line_for_each_change() {
    let (status, text) = run("diff MI300X cdna4");
    let removed: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("removed  ")?.split(' ').next()).collect();
    assert_eq!((status, removed), (0, vec!["v_mfma_f32_16x16x8_xf32", "v_mfma_f32_32x32x4_xf32"]));
    assert!(text.starts_with("gfx942 -> gfx950: 2 removed"));
}

#[test]
fn show_gives_the_encoding_on_the_gpu_and_the_other_generations() {
    let (status, text) = run("show DS_READ2_B32 --gpu gfx942");
    assert_eq!(status, 0);
    for wanted in ["DS 0x37", "6e d8", "offset0", "ds_load_2addr_b32", "gfx600–gfx1036", "LLVM 19 or earlier"] {
        assert!(text.contains(wanted), "{wanted} in {text}");
    }
    assert!(run("show ds_read2_b32 --gpu rdna3").1.starts_with("ds_load_2addr_b32 on gfx1100"));
}

#[test]
fn ptx_can_be_shown_but_not_encoded() {
    let (status, text) = run("show FMA.rn.f16x2 --gpu sm_53");
    assert!(status == 0 && text.contains("  fma.rn.f16x2 ") && !text.contains("relu"), "{text}");
    let (status, text) = run("show ld.global.L2::256B.f32 --gpu T4");
    assert!(status == 1 && text.contains("Needs: sm_80 or later; PTX 7.4") && text.contains("Not on sm_75."), "{text}");
    assert!(run("show shfl --gpu MI300X").1.contains("ds_bpermute_b32 (gfx942)"));
    assert!(run("show fma.banana.f32").1.contains("`.banana` is not a modifier or type"));
    for gpu in ["sm_90a", "H100"] {
        assert!(run(&format!("encode --gpu {gpu}")).1.contains("PTX has no binary encoding"));
    }
}

#[test]
fn wrong_names_are_refused_with_the_nearest() {
    for (line, status, says) in [
        ("show ds_raed2_b32", 1, "Did you mean `ds_read2_b32`"),
        ("show v_mac_f32 --gpu gfx1030", 1, "gfx1030 has no v_mac_f32"),
        ("diff gfx942 gfx905", 2, "no GPU named `gfx905`"),
    ] {
        let outcome = run(line);
        assert!(outcome.0 == status && outcome.1.contains(says), "{line}: {outcome:?}");
    }
}

#[test]
fn the_version_names_llvm_s_release() {
    assert_eq!(run("--version"), (0, format!("isadex {} (LLVM 23.1.1)\n", env!("CARGO_PKG_VERSION"))));
}

#[test]
fn completions_offer_flags_and_gpus() {
    for shell in ["bash", "zsh", "fish"] {
        let (status, script) = run(&format!("completions {shell}"));
        assert!(status == 0 && script.contains("max-upload") && script.contains("gfx1201"), "{shell}");
    }
}

#[test]
fn value_has_a_line_for_each_field_and_tells_a_wrong_call_from_a_wrong_number() {
    let (status, text) = run("value --gpu navi21 WAITCNT 0xc07f");
    assert!(status == 0 && text.starts_with("waitcnt 0xc07f on gfx1030: lgkmcnt(0)\n"), "{text}");
    assert_eq!(text.lines().count(), 5);
    assert!(run("value --gpu gfx942 --format json buffer 0 0 64 0x20000").1.contains("BUF_DATA_FORMAT_32"));
    for (line, status) in [("depctr -2", 0), ("mode 0x1g", 1), ("trapsts 0", 1), ("moed 0", 2), ("mode", 2)] {
        assert_eq!(run(&format!("value --gpu gfx1201 {line}")).0, status, "{line}");
    }
}
