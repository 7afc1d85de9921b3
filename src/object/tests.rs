use std::collections::BTreeMap;

use super::samples::{END, NOP, Sample, archive, bundle, compressed, gzip};
use super::*;

/// One line for each function: target, name, wave size and length.
fn summary(data: &[u8]) -> Result<Vec<String>, FileError> {
    let mut lines = Vec::new();
    read_objects(data, |object| {
        let target = object.target.as_deref().unwrap_or("?");
        lines.extend(
            object.functions.iter().map(|f| format!("{target} {} {} {}", f.name, f.wave.unwrap_or(0), f.code.len())),
        );
        Ok::<_, FileError>(())
    })?;
    Ok(lines)
}

fn inspect(data: &[u8], check: impl Fn(CodeObject)) {
    read_objects(data, |object| {
        check(object);
        Ok::<_, FileError>(())
    })
    .unwrap();
}

fn two_kernels() -> Sample {
    Sample::new(0x36).kernel("a", &[NOP, END].concat(), 32).kernel("b", &END, 64)
}

#[test]
fn kernels_without_a_size_end_where_the_padding_starts() {
    assert_eq!(summary(&two_kernels().bytes()).unwrap(), ["gfx1030 a 32 8", "gfx1030 b 64 4"]);
    let zero_literal = Sample { text: 0xbe80_00ffu64.to_le_bytes().into(), ..Sample::new(0x4c) };
    assert_eq!(summary(&zero_literal.bytes()).unwrap(), ["gfx942 .text 0 8"]);
}

#[test]
fn code_without_a_symbol_is_not_lost() {
    let sample = Sample { text: [NOP, END].concat(), ..Sample::new(0x23f) };
    assert_eq!(summary(&sample.bytes()).unwrap(), ["gfx90a:xnack- .text 0 8"]);
}

#[derive(serde::Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(untagged)]
enum Value {
    Text(&'static str),
    Number(u64),
    List(Vec<Value>),
    Map(BTreeMap<Value, Value>),
}
use Value::{List, Map, Number, Text};

fn map(entries: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
    Map(entries.into_iter().map(|(key, value)| (Text(key), value)).collect())
}

fn with_metadata(sample: Sample, key: &'static str, entry: Value) -> Vec<u8> {
    sample.with_note("AMDGPU", 32, &rmp_serde::to_vec(&map([(key, List(vec![entry]))])).unwrap()).bytes()
}

#[test]
fn resources_come_from_the_descriptor_and_the_metadata() {
    let kernel = map([(".symbol", Text("b.kd")), (".vgpr_count", Number(37))]);
    inspect(&with_metadata(two_kernels(), "amdhsa.kernels", kernel), |object| {
        let [a, b] = [0, 1].map(|index| object.functions[index].resources);
        assert_eq!((a.vgprs, b.vgprs, b.lds_bytes), (None, Some(37), Some(1024)));
    });
}

#[test]
fn agprs_are_counted_apart_from_vgprs() {
    const GFX908: u32 = 0x30;
    const GFX90A: u32 = 0x3f;
    // The first five are what llc writes for kernels with 10 VGPRs and 0, 6 or 21 AGPRs.
    for (gpu, noted, first_agpr, allocated, wanted) in [
        (GFX90A, (10, Some(0)), 12, 16, (Some(10), Some(0))),
        (GFX90A, (18, Some(6)), 12, 24, (Some(12), Some(6))),
        (GFX90A, (33, Some(21)), 12, 40, (Some(12), Some(21))),
        (GFX908, (10, Some(6)), 4, 8, (Some(10), Some(6))),
        (GFX908, (21, Some(21)), 4, 8, (None, Some(21))),
        (GFX90A, (10, None), 12, 16, (Some(10), Some(0))),
        (GFX90A, (33, None), 12, 40, (Some(12), Some(21))),
        (GFX90A, (250, None), 256, 512, (Some(250), Some(256))),
    ] {
        let mut sample = Sample::new(gpu).kernel("k", &END, 64);
        (sample.rodata[44], sample.rodata[48]) = ((first_agpr / 4 - 1) as u8, (allocated / 8 - 1) as u8);
        let agprs = noted.1.map(|count| (".agpr_count", Number(count)));
        let kernel = map([(".symbol", Text("k.kd")), (".vgpr_count", Number(noted.0))].into_iter().chain(agprs));
        inspect(&with_metadata(sample, "amdhsa.kernels", kernel), |object| {
            let used = object.functions[0].resources;
            assert_eq!((used.vgprs, used.agprs), wanted, "{noted:?}");
        });
    }
}

#[test]
fn pal_metadata_gives_each_stage_its_registers_and_wave_size() {
    let symbols =
        ["cs", "_amdgpu_ps_main", "vs"].iter().zip(0..).map(|(name, at)| (name.to_string(), 0x12, 1, 4 * at, 4));
    let sample = Sample { text: END.repeat(3), symbols: symbols.collect(), ..Sample::new(0x36) };
    let stages = [
        (".cs", map([(".entry_point", Text("_amdgpu_cs_main")), (".entry_point_symbol", Text("cs"))])),
        (".ps", map([(".vgpr_count", Number(20)), (".lds_size", Number(512))])),
        (".vs", map([(".entry_point", Text("vs")), (".wavefront_size", Number(32))])),
    ];
    let registers = Map([(Number(0x2e00), Number(1 << 15)), (Text("named"), Number(1))].into());
    let pipeline = map([(".hardware_stages", map(stages)), (".registers", registers)]);
    inspect(&with_metadata(sample, "amdpal.pipelines", pipeline), |object| {
        let stages = Vec::from_iter(object.functions.iter().map(|it| (it.is_kernel, it.wave, it.resources.vgprs)));
        assert_eq!(stages, [(true, Some(32), None), (true, Some(64), Some(20)), (true, Some(32), None)]);
    });
}

#[test]
fn every_name_of_a_function_is_listed() {
    let mut sample = two_kernels();
    sample.symbols.push(("also_a".into(), 0x12, 1, 0, 0));
    inspect(&sample.bytes(), |object| {
        let listed = object.functions.iter().map(|it| (&*it.name, it.is_alias, it.code.len(), it.around[1].len()));
        assert_eq!(Vec::from_iter(listed), [("a", false, 8, 248), ("also_a", true, 8, 0), ("b", false, 4, 252)]);
    });
}

#[test]
fn a_relocation_belongs_to_its_function_and_names_its_symbol() {
    let mut sample = Sample { relocations: vec![[4, 5, 10, 4]], ..two_kernels() };
    sample.symbols.push(("table".into(), 0x10, 0, 0, 0));
    inspect(&sample.bytes(), |object| {
        let [a, b] = [0, 1].map(|index| &object.functions[index].relocations);
        assert_eq!((a[0].address, a[0].to_string().as_str(), b.len()), (4, "table@rel32@lo+4", 0));
    });
}

#[test]
fn what_cannot_be_read_is_an_error() {
    let refusal = |file: Vec<u8>| summary(&file).unwrap_err().to_string();
    assert!(refusal(two_kernels().with_note("AMDGPU", 32, &[0xc1]).bytes()).contains("metadata"));
    assert!(refusal(Sample { note: vec![0xff; 16], ..two_kernels() }.bytes()).contains("note"));
    assert!(refusal(Sample { rodata: vec![0; 100], ..two_kernels() }.bytes()).contains("b.kd lies outside"));
    assert!(refusal(bundle(&[("hip-amdgcn-amd-amdhsa--gfx942", b"junk")])).contains("no ELF file"));
    let host = Sample { machine: 62, text_name: ".hip_fatbin", text: vec![1; 8], ..Sample::new(0) };
    for mut file in [host.bytes(), two_kernels().bytes()] {
        let first_section = number(&file, 40, 8).unwrap() as usize + 64;
        file[first_section + 4] = 8;
        assert!(refusal(file).contains("is not stored"));
    }
}

#[test]
fn an_archive_gives_the_code_of_each_member_at_any_alignment() {
    let (host, object) = (Sample { machine: 62, ..Sample::new(0) }, Sample::new(0x36).kernel("k", &END, 32).bytes());
    let text = bundle(&[("hip-amdgcn-amd-amdhsa--gfx1030", &object)]);
    let fat = Sample { text_name: ".hip_fatbin", text, ..host.clone() }.bytes();
    let file = archive(&[("README", b"x"), ("host.o", &host.bytes()), ("k.o", &object), ("k.o", &fat)]);
    assert!(is_object_file(&file) && is_object_file(&gzip(&file)));
    assert_eq!(summary(&gzip(&file)).unwrap(), ["gfx1030 k 32 4"; 2]);
    inspect(&file, |object| assert_eq!(object.member.as_deref(), Some("k.o")));
    assert!(summary(&archive(&[("host.o", &host.bytes())])).unwrap_err().to_string().contains("archive holds no code"));
}

#[test]
fn version_2_has_a_header_before_each_kernel_and_its_gpu_in_a_note() {
    let mut header = [0; 256];
    (header[17], header[86], header[103]) = (1, 12, 6);
    let text = [&header[..], &END].concat();
    let sample = Sample { abi_version: 0, text, symbols: vec![("old".into(), 0x1a, 1, 0, 0)], ..Sample::new(0) };
    let isa = [0u32, 8, 0, 3].map(u32::to_le_bytes).concat();
    inspect(&sample.with_note("AMD", 3, &isa).bytes(), |object| {
        let kernel = &object.functions[0];
        assert_eq!((object.gpu.as_deref(), object.version), (Some("gfx803"), Some(2)));
        assert_eq!((kernel.code, kernel.address, kernel.resources.vgprs), (&END[..], 256, Some(12)));
    });
}

#[test]
fn withdrawn_gpus_are_read_as_their_successor() {
    inspect(&Sample::new(0x4b).kernel("k", &END, 64).bytes(), |object| {
        assert_eq!(object.gpu.as_deref(), Some("gfx942"));
        assert!(object.notes[0].contains("gfx941"));
    });
}

#[test]
fn the_gpus_of_llvm_23_are_known_by_their_numbers() {
    // The flags are those of objects that llvm-mc 23 wrote.
    for (flags, gpu) in [(0x50, "gfx1310"), (0x5d, "gfx1170"), (0x55a, "gfx1251"), (0x100_055b, "gfx12-5-generic")] {
        inspect(&Sample::new(flags).bytes(), |object| assert_eq!(object.gpu.as_deref(), Some(gpu)));
    }
}

#[test]
fn cdna5_is_wave32_even_if_the_descriptor_leaves_the_bit_out() {
    assert_eq!(summary(&Sample::new(0x549).kernel("k", &END, 64).bytes()).unwrap(), ["gfx1250 k 32 4"]);
}

#[test]
fn a_bundles_entry_may_have_a_triple_that_names_the_gpu() {
    let blank = Sample::new(0).kernel("k", &END, 64).bytes();
    let file =
        bundle(&[("hipv4-amdgpu9.42-amd-amdhsa--gfx942:xnack-", &blank), ("hip-amdgpu9.0a-amd-amdhsa--", &blank)]);
    assert_eq!(summary(&file).unwrap(), ["gfx942:xnack- k 64 4", "gfx90a k 64 4"]);
}

#[test]
fn a_host_library_holds_many_bundles_of_every_kind() {
    let blank = Sample::new(0).kernel("k", &END, 64).bytes();
    let plain = bundle(&[("host-x86_64-unknown-linux", &[]), ("hipv4-amdgcn-amd-amdhsa--gfx900:xnack-", &blank)]);
    let packed = [1, 2, 3].map(|version| compressed(version, &plain, plain.len() as u64));
    let text = [&plain[..], &[0; 100], &packed.join(&[0u8; 7][..]), &plain].concat();
    let host = Sample { machine: 62, text_name: ".hip_fatbin", text, ..Sample::new(0) };
    assert_eq!(summary(&host.bytes()).unwrap(), ["gfx900:xnack- k 64 4"; 5]);
}

#[test]
fn every_truncation_is_refused_and_no_damaged_byte_panics() {
    let object = two_kernels().bytes();
    let plain = bundle(&[("hip-amdgcn-amd-amdhsa--gfx1030", &object)]);
    for file in [compressed(3, &plain, plain.len() as u64), gzip(&plain), archive(&[("k.o", &object)]), plain, object] {
        for at in 0..file.len() {
            assert!(summary(&file[..at]).is_err(), "{at} of {}", file.len());
            let mut damaged = file.clone();
            damaged[at] ^= 0xff;
            assert!(summary(&damaged).map_or(true, |functions| functions.len() < 5));
        }
    }
}

#[test]
fn a_bundle_cannot_inflate_past_its_promise_or_the_limit() {
    let zeros = vec![0; 1 << 20];
    assert!(matches!(summary(&compressed(3, &zeros, 1 << 40)), Err(FileError::TooLarge { .. })));
    assert!(summary(&compressed(2, &zeros, 100)).unwrap_err().to_string().contains("100 bytes"));
}

#[test]
fn files_without_machine_code_say_what_they_are() {
    let bitcode = bundle(&[("hip-amdgcn-amd-amdhsa--gfx942", b"BC\xc0\xde\x35\x14\0\0")]);
    assert!(summary(&bitcode).unwrap_err().to_string().contains("bitcode"));
    let host = Sample { machine: 62, ..Sample::new(0) }.bytes();
    assert!(summary(&host).unwrap_err().to_string().contains(".hip_fatbin"));
    assert!(summary(&Sample { machine: 190, ..Sample::new(0) }.bytes()).unwrap_err().to_string().contains("cubin"));
    assert_eq!(summary(b"hello"), Err(FileError::UnknownFormat));
}
