use std::fs;

use proptest::prelude::*;

use super::*;

/// An editor for gfx942, and a folder for its files.
struct Desk(Editor, tempfile::TempDir);

impl Desk {
    fn new() -> Self {
        let mut editor = Editor::new(Catalog::embedded());
        editor.configure(Settings { gpu: Some("gfx942".into()), ..Settings::default() });
        Self(editor, tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        real_path(&self.1.path().join(name))
    }

    /// With the offset of the `‸` in the text, or else its end.
    fn open(&mut self, name: &str, marked: &str) -> (Rc<Source>, usize) {
        self.0.put(Source::new(self.path(name), Language::Assembly, marked.replace('‸', "")));
        (self.0.source(&self.path(name)).unwrap(), marked.find('‸').unwrap_or(marked.len()))
    }

    fn hover(&mut self, marked: &str) -> String {
        let (source, offset) = self.open("a.s", marked);
        self.0.hover(&source, offset).unwrap_or_default().1
    }

    fn renamed(&mut self, marked: &str, name: &str) -> Result<String, String> {
        let (source, offset) = self.open("a.s", marked);
        let (mut text, places) = (source.text.clone(), self.0.rename(&source, offset, name).map_err(|it| it.message)?);
        places.into_iter().rev().for_each(|place| text.replace_range(place.span, name));
        Ok(text)
    }

    fn findings(&self) -> Vec<String> {
        let all = self.0.findings().into_values().flatten();
        all.map(|it| {
            format!("{} {} `{}`", it.place.source.path.file_name().unwrap().display(), it.code, it.place.text())
        })
        .collect()
    }
}

#[test]
fn a_symbol_has_the_value_that_the_assembler_gives_it_there() {
    let mut desk = Desk::new();
    for (text, expected) in [
        ("n = 1\ns_nop ‸n\nn = 2", "`n` = 1\n"),
        ("n = 1\n‸n = n + 15 ; more", "`n` = 16 (0x10)\n"),
        ("n = 1\n.set n, ‸n + 1\nn = 5", "`n` = 2\n"),
        ("n = 1\n.if 0\ns_nop ‸n\n.endif", "`n` = 1\n"),
        ("n = 1\n.if ‸n\nn = 2\n.endif", "`n` = 1\n"),
        ("n = 1\nv_mov_b32 v[‸n],\nn = 2", "`n` = 1\n"),
        ("n = 1\n.macro unused x\n.endm\nunused ‸n\nn = 2", "`n` = 1\n"),
        ("‸n = 1\n.macro let name\n\\name = 7\n.endm\nlet n\ns_nop n", "`n` = 1\n"),
        (".if 0\nn = 1\n.else\nn = 2\n.endif\ns_nop ‸n", "`n` = 2\n"),
        ("n = 0\n.rept 2\nn = n + 3\ns_nop ‸n\n.endr", "`n` = 3 then 6\n"),
        (".macro let name\n\\name = 7\n.endm\nlet ‸n", "`n` = 7\n"),
        (".macro let k\nn\\k = 7\n.endm\nlet 2\ns_nop ‸n2", "`n2` = 7\n"),
        ("; isadex: defsym=n=0x5\ns_nop ‸n", "`n` = 5\n"),
        ("n = 8\nk:\n.rodata\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr ‸n\n.end_amdhsa_kernel", "`n` = 8\n"),
    ] {
        let hover = desk.hover(text);
        assert!(hover.starts_with(expected), "{text}: {hover}");
    }
    assert!(desk.hover("n = 1\n.if 0\ns_nop ‸n\n.endif\nn = 2").starts_with("```asm\nn = 1"));
    assert_eq!(desk.hover("s_nop ‸n"), "");
}

#[test]
fn a_line_in_a_macro_has_the_code_of_each_call() {
    let hover = Desk::new().hover(".macro pause n\n  s_‸nop \\n\n.endm\npause 1\npause 2");
    assert!(hover.contains("s_nop 1  ; bf800001\ns_nop 2  ; bf800002"), "{hover}");
}

#[test]
fn hex_is_read_from_the_start_of_its_run() {
    let mut desk = Desk::new();
    assert!(desk.hover("// 00001000: BF800000 D1CB0000 040E‸0501").contains("v_fma_f32 v0, v1, v2, v3"));
    assert!(desk.hover("; encoding: [0x01,0x03,0x‸00,0x7e]").contains("v_mov_b32_e32 v0, v1"));
    assert!(desk.hover("s_nop 0\n.long 0xd1cb0000\n.long 0x040e‸0501").contains("v_fma_f32 v0, v1, v2, v3"));
    assert!(!desk.hover("s_mov_b32 s0, 0xbf‸810000").contains("s_endpgm"));
    assert_eq!(desk.hover("// 0000‸1000: BF800000"), "");
}

#[test]
fn a_rename_takes_the_name_wherever_it_is_one() {
    let mut desk = Desk::new();
    for (text, expected) in [
        ("‸offset = 4 ; offset\nds_read_b32 v0, v1 offset:offset", "new = 4 ; offset\nds_read_b32 v0, v1 offset:new"),
        (
            "m = 1\n.macro m m\ns_nop \\m+m\n.endm\n‸m 1\n.purgem m",
            "m = 1\n.macro new m\ns_nop \\m+m\n.endm\nnew 1\n.purgem new",
        ),
        (".macro let s\n.set \\s, 1\n.endm\nlet n\ns_nop ‸n", ".macro let s\n.set \\s, 1\n.endm\nlet new\ns_nop new"),
        (
            "‸k:\n.globl k.kd\n.amdgpu_metadata\n.name: k\n.symbol: k.kd\n.end_amdgpu_metadata",
            "new:\n.globl new.kd\n.amdgpu_metadata\n.name: new\n.symbol: new.kd\n.end_amdgpu_metadata",
        ),
    ] {
        assert_eq!(desk.renamed(text, "new").as_deref(), Ok(expected));
    }
    for (text, name, reason) in [
        ("‸n1 = 1\n.irp k, 1\ns_nop n\\k\n.endr", "new", "would change the code"),
        (".macro ‸m\ns_nop 1\n.endm\ns_endpgm", "s_endpgm", "would change the code"),
        ("‸n = 1", "v0", "cannot be used"),
        ("‸n = 1", "a b", "cannot be used"),
        ("‸1:\ns_branch 1b", "new", "Only named"),
        ("s_n‸op 0", "new", "Only named"),
    ] {
        assert!(desk.renamed(text, name).is_err_and(|message| message.contains(reason)), "{text}");
    }
}

#[test]
fn numeric_labels_and_parameters_lead_to_the_nearest() {
    let mut desk = Desk::new();
    for (text, line) in [
        ("1:\n1:\ns_branch ‸1b\n1:", 1),
        ("1:\ns_branch ‸1f\n1:\n1:", 2),
        (".macro a n\n.endm\n.macro b n\n.irp k, 1\ns_nop \\‸n\n.endr\n.endm", 2),
    ] {
        let (source, offset) = desk.open("a.s", text);
        assert_eq!(Vec::from_iter(desk.0.definitions(&source, offset).iter().map(Place::line)), [line], "{text}");
    }
}

#[test]
fn an_included_file_is_read_from_the_editor_or_else_from_disk() {
    let mut desk = Desk::new();
    desk.open("a.s", "n = 1\n.include \"b.inc\"\ns_endpgm");
    assert_eq!(desk.findings(), ["a.s include `.include \"b.inc\"`"]);
    fs::write(desk.path("b.inc"), "\u{feff}s_nop m").unwrap();
    assert_eq!(desk.findings(), ["a.s include `b.inc`", "b.inc undefined-symbol `m`"]);
    let (included, offset) = desk.open("b.inc", "s_nop ‸n");
    assert_eq!(desk.findings(), [""; 0]);
    assert!(desk.0.hover(&included, offset).unwrap().1.contains("bf800001"));
    desk.0.close(&desk.path("a.s"));
    assert_eq!(desk.findings(), ["b.inc undefined-symbol `n`"]);
}

#[test]
fn what_cannot_be_read_is_one_finding() {
    let mut desk = Desk::new();
    fs::write(desk.path("a.s"), "").unwrap();
    for (text, expected) in [
        (".include \"a.s\"", "limit-exceeded"),
        (".include \"/dev/zero\"", "include"),
        (".rept 1 << 40\ns_nop 0\n.endr", "limit-exceeded"),
        (&" ".repeat(isadex::limits::EDITED_FILE_BYTES + 1), "limit-exceeded"),
        (".rept 200001\ns_nop 0\n.endr", "passed-over"),
        (".amdgcn_target \"amdgcn-amd-amdhsa--gfx1100\"\n/*", "syntax"),
        ("; isadex: gpu=gfx94", "wrong-target"),
        ("; isadex: colour=red", "wrong-target"),
    ] {
        desk.open("a.s", text);
        assert_eq!(
            Vec::from_iter(desk.findings().iter().filter_map(|it| it.split(' ').nth(1))),
            [expected],
            "{text:.40}"
        );
    }
}

#[test]
fn a_wait_goes_after_a_label_and_before_a_call_only_if_that_mends_it() {
    const START: &str =
        ".macro use n\r\n.rept \\n\r\ns_nop 0\r\n.endr\r\ns_mov_b32 s3, s2\r\n.endm\r\ns_load_dword s2, s[0:1], 0\r\n";
    let mut desk = Desk::new();
    for (line, expected) in [
        ("\tuse 0", Some("\ts_waitcnt lgkmcnt(0)\r\n\tuse 0")),
        ("x: s_mov_b32 s3, s2", Some("x: s_waitcnt lgkmcnt(0)\r\ns_mov_b32 s3, s2")),
        ("use 1", None),
    ] {
        let (source, _) = desk.open("a.s", &format!("{START}{line}\r\ns_endpgm"));
        let [finding] = &desk.0.findings_in(&source)[..] else { panic!("{line}: {:?}", desk.findings()) };
        let mended =
            finding.fix.as_ref().map(|fix| source.text.split_at(fix.place.span.start)).zip(finding.fix.as_ref());
        let mended = mended.map(|((before, after), fix)| [before, &fix.text, after].concat());
        assert_eq!(mended, expected.map(|lines| format!("{START}{lines}\r\ns_endpgm")));
    }
}

#[test]
fn a_modifier_is_offered_its_own_values() {
    let mut desk = Desk::new();
    for (text, offered, not_offered) in [
        ("v_mov_b32_sdwa v0, v1 dst_sel:", "WORD_1", "UNUSED_PAD"),
        ("s_getreg_b32 s0, hwreg(HW", "HW_REG_MODE", "hwreg("),
        ("v_mov_b32 v0, v1 ", "row_shl:", "dpp_ctrl"),
        ("; isadex: gfx1201\nglobal_load_b32 v0, v[0:1], off scope:", "SCOPE_SYS", "TH_LOAD_NT"),
        ("n = 1\nm = ", "n", "s_nop"),
        ("here: s_", "s_nop", "here"),
    ] {
        let (source, offset) = desk.open("a.s", text);
        let all = Vec::from_iter(desk.0.completions(&source, offset).1.into_iter().map(|it| it.text));
        assert!(all.contains(&offered.into()) && !all.contains(&not_offered.into()), "{text}: {all:?}");
    }
}

const SCRAPS: &str = r#"(\.macro m |\.endm|\.irp |\.endr|\.set |\.long |ds_read_b32 |s_nop |m |v\[|offset:|0xbf810000|1b|__builtin_|fma\.rn|[n1 ,=:;"\\()\[\]\n\ré😀]|/\*|\*/|::){0,16}"#;

#[test]
fn any_text_is_answered_with_places_inside_it() {
    let desk = RefCell::new(Desk::new());
    proptest!(|(text in SCRAPS, language in 0..4usize)| {
        let (mut desk, language) = (desk.borrow_mut(), [Language::Ptx, Language::Kernel].get(language).copied());
        let source = Source::new(desk.path("a.s"), language.unwrap_or(Language::Assembly), text.clone());
        desk.0.put(source);
        let (editor, source) = (&desk.0, desk.0.source(&desk.path("a.s")).unwrap());
        let mut spans = Vec::from_iter(editor.findings_in(&source).into_iter().map(|it| it.place.span));
        spans.extend(editor.outline(&source).into_iter().map(|it| it.extent));
        spans.extend(editor.classes(&source, 0..text.len()).into_iter().map(|it| it.0));
        for offset in (0..=text.len()).filter(|&offset| text.is_char_boundary(offset)) {
            spans.extend(editor.hover(&source, offset).map(|it| it.0));
            spans.push(editor.completions(&source, offset).0);
            spans.extend(editor.rename(&source, offset, "new").into_iter().flatten().map(|it| it.span));
            for signature in editor.signatures(&source, offset).unwrap_or_default().0 {
                prop_assert!(signature.parameters.iter().all(|it| signature.syntax.get(it.0.clone()).is_some()));
            }
        }
        prop_assert!(spans.into_iter().all(|span| text.get(span).is_some()));
    });
}
