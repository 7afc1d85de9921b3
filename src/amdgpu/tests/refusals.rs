//! One message for each code, as users read it.

use std::fmt::Write;

use super::target;
use crate::amdgpu::Mode;
use crate::amdgpu::asm::program::{Allowance, Product};
use crate::amdgpu::isa::Target;
use crate::catalog::{Amdgpu, Catalog, CatalogWriter, Origins};
use crate::diagnostic::Code;

#[rustfmt::skip]
const LINES: [(&str, &str); 45] = [
    ("gfx900", "v_mov_b32 v0, (1"),
    ("gfx900", "v_mov_b32 v0, 1/0"),
    ("gfx900", "v_mov_b32 v0, size"),
    ("gfx900", "s_add_u32 s0, s0, table@rel32@lo+4"),
    ("gfx900", "s_nop ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~1"),
    ("gfx1100", "v_fam_f32 v0, v1, v2, v3"),
    ("gfx1030", "v_mac_f32 v65, v95, v99"),
    ("gfx900", "ds_load_2addr_b32 v[0:1], v2"),
    ("gfx1100", "v_add_f32_sdwa v0, v1, v2"),
    ("gfx1030", "v_cmp_eq_u32 vcc, v0, v1"),
    ("gfx942", "v_mov_b32_dpp v0, v1 dpp8:[0,1,2,3,4,5,6,7]"),
    ("gfx1201,-real-true16", "v_add_f16 v0.l, v1.l, v2.h"),
    ("gfx900", "v_add_f32 v0, v1"),
    ("gfx1030", "image_load v0, v1, s[0:7] dmask:1"),
    ("gfx900", "v_mov_b32 v0, v1, v2"),
    ("gfx900", "ds_read_b32 v0, v1 glc"),
    ("gfx900", "global_load_dwordx4 v[0:1], v[2:3], off"),
    ("gfx900", "s_mov_b32 s0, v1"),
    ("gfx900", "v_and_b32 v0, -v1, v2"),
    ("gfx900", "buffer_load_dword v0, v1, s[0:3], 0 offset:4 offen"),
    ("gfx1100", "v_mov_b32 v0, v1 wave_shl:1"),
    ("gfx900", "s_getreg_b32 s0, hwreg(HW_REG_MOD)"),
    ("gfx1030", "global_load_dword v0, v[2:3], off offset:2048"),
    ("gfx900", "buffer_load_dword v0, off, s[0:3], 0 offset:-4"),
    ("gfx900", "v_mov_b32 v256, v0"),
    ("gfx900", "s_mov_b32 s102, 0"),
    ("gfx900", "s_load_dwordx4 s[2:5], s[0:1], 0"),
    ("gfx90a", "global_load_dwordx2 v[1:2], v[4:5], off"),
    ("gfx908", "ds_read_b32 a0, v1"),
    ("gfx942", "v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[4:19]"),
    ("gfx900", "v_add3_u32 v2, v2, s0, s1"),
    ("gfx900", "v_cndmask_b32 v0, s1, v2, vcc"),
    ("gfx900", "v_fma_f32 v0, v1, v2, 3.5"),
    ("gfx1100", "v_fma_f32 v0, v1, 2.5, 3.5"),
    ("gfx942", "global_load_dword v0, v[2:3], off glc"),
    ("gfx1201", "global_atomic_add_u32 v0, v[2:3], v1, off"),
    ("gfx1100", "image_sample v[0:2], v[4:5], s[0:7], s[8:11] dmask:0xf dim:2D"),
    ("gfx1100", "image_sample v0, [v4, v6], s[0:7], s[8:11] dmask:0x1 dim:3D"),
    ("gfx900", "image_gather4 v[0:3], v[4:5], s[0:7], s[8:11] dmask:0x3"),
    ("gfx1100", "v_add_f16_e64 v0.l, v1.l, v2.l op_sel:[1,0,0]"),
    ("gfx1100", "v_dual_and_b32 v17, v22, v26 :: v_dual_and_b32 v16, v21, v25"),
    ("gfx1100", "v_dual_mov_b32 v0, v1 :: v_add_f32 v3, v2, v4"),
    ("gfx1100", "v_dual_mov_b32 v0, v1"),
    ("gfx1100", "v_dual_add_f32 v0, v4, v2 :: v_dual_mul_f32 v1, v8, v3"),
    ("gfx1100", "v_dual_add_f32 v0, v4, v2 :: v_dual_mul_f32 v2, v5, v3"),
];

/// gfx900 as in a release of LLVM that gives one operand class a new name.
fn with_unknown_part(name: &str) -> Target {
    let mut isa: Amdgpu = postcard::from_bytes(&postcard::to_stdvec(Catalog::embedded().amdgpu()).unwrap()).unwrap();
    let class = isa.classes.find(|class| class.name == name).unwrap();
    isa.classes[class].name = format!("New{name}");
    let mut writer = CatalogWriter::default();
    writer.add(&isa).and_then(|()| writer.add(&Origins::default())).unwrap();
    Target::new(&Catalog::from_bytes(writer.finish().unwrap()).unwrap(), "gfx900", &Mode::default()).unwrap()
}

#[test]
fn each_code_has_a_message_that_points_at_the_fault() {
    let (mut report, mut seen) = (String::new(), Vec::new());
    for (gpu, line) in LINES {
        let refusal = target(gpu).encode(line).unwrap_err();
        let carets = " ".repeat(refusal.span().start) + &"^".repeat(refusal.span().len().max(1));
        writeln!(
            report,
            "{gpu} [{}] {}\n  {line}\n  {carets}\n  {}\n",
            refusal.code(),
            refusal.message(),
            refusal.help().unwrap_or("(no help)")
        )
        .unwrap();
        seen.push(refusal.kind());
    }
    for source in [
        ".if 1",
        ".macro m a\n.endm\nm 1, 2",
        "top:\ntop:",
        ".include \"other.s\"",
        ".amdgcn_target \"amdgcn--amdhsa--gfx803\"",
    ] {
        let error = target("gfx900").encode_program(source).unwrap_err().remove(0);
        writeln!(report, "gfx900 [{}] {}\n  {source:?}\n", error.code, error.message).unwrap();
        seen.extend(Code::ALL.iter().find(|code| code.text() == error.code));
    }
    let refusal = with_unknown_part("Swizzle").encode("ds_swizzle_b32 v0, v1").unwrap_err();
    writeln!(report, "gfx900 [{}] {refusal}\n", refusal.code()).unwrap();
    let unreadable = crate::input::read_text("01 03 00 7g", None).err().unwrap();
    writeln!(report, "[{}] {}", Code::UnreadableInput.text(), unreadable.message).unwrap();
    let note = target("gfx900").encode_program(".data\n.long 1").unwrap().notes.remove(0);
    writeln!(report, "[{}] {}", note.code, note.message).unwrap();
    seen.extend([refusal.kind(), Code::UnreadableInput, note.kind()]);
    let descriptor = |vgprs| {
        format!(
            ".rodata\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr {vgprs}\n.amdhsa_next_free_sgpr 8\n.end_amdhsa_kernel"
        )
    };
    for source in [descriptor(257), ".amdgpu_metadata\na: [1\n.end_amdgpu_metadata".into()] {
        let allowance = Allowance { product: Product::Object, ..Allowance::default() };
        let error = target("gfx900").assemble(&format!("k: s_endpgm\n{source}"), allowance).errors.remove(0);
        writeln!(report, "gfx900 [{}] {}", error.code, error.message).unwrap();
        seen.extend(Code::ALL.iter().find(|code| code.text() == error.code));
    }
    // The tests of `analysis::check` earn these.
    seen.extend([
        Code::MissingWait,
        Code::EarlyWait,
        Code::Hazard,
        Code::UnallottedRegister,
        Code::BranchTarget,
        Code::InvalidCode,
        Code::MissingEnd,
    ]);
    insta::assert_snapshot!(report);
    assert_eq!(Code::ALL.iter().find(|code| !seen.contains(code)), None);
    let docs = [
        include_str!("../../../docs/assembly.md"),
        include_str!("../../../docs/programs.md"),
        include_str!("../../../docs/objects.md"),
        include_str!("../../../docs/check.md"),
    ]
    .concat();
    for code in Code::ALL {
        assert!(docs.contains(&format!("`{}`", code.text())), "{} is not in the docs", code.text());
    }
}
