//! What must hold for any bytes and any text.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::cases::Generator;
use super::{PROFILES, bytes, hex, target};
use crate::amdgpu::disasm::Decoded;
use crate::amdgpu::isa::Target;
use crate::amdgpu::isa::instruction::{Ahead, Instruction};
use crate::amdgpu::isa::operand::Kind;
use crate::amdgpu::syntax::text::{LINE_ROOM, LONGEST_PADDED, Text};

static TARGETS: std::sync::LazyLock<[Target; PROFILES.len()]> = std::sync::LazyLock::new(|| PROFILES.map(target));

fn assert_explained(decoded: &Decoded) {
    let (text, fields) = (decoded.to_string(), decoded.fields());
    let mut bits: Vec<u8> = fields.iter().flat_map(|field| field.each_bit()).collect();
    bits.sort_unstable();
    assert_eq!(bits, (0..decoded.bytes().len() as u8 * 8).collect::<Vec<_>>(), "{text}");
    assert!(fields.iter().all(|field| !field.meaning.is_empty()), "{text}: {fields:?}");
    for token in decoded.tokens() {
        assert!(text.get(token.span.clone()).is_some_and(|part| !part.is_empty()), "{text}: {token:?}");
        assert!(token.fields.iter().all(|name| fields.iter().any(|field| field.name == *name)), "{text}: {token:?}");
    }
    assert_eq!(
        decoded.notes().is_empty(),
        decoded.is_valid() && decoded.is_canonical() && !decoded.guesses_address_width(),
        "{text}"
    );
}

fn assert_exact(target: &Target, code: &[u8]) {
    let mut source = String::new();
    for decoded in target.decode_all(code) {
        decoded.write_exact_text(&mut source);
        source.push('\n');
    }
    assert_eq!(hex(&target.encode_program(&source).unwrap().bytes), hex(code), "{source}");
}

fn assert_no_panic(target: &Target, line: &str) {
    match target.encode(line) {
        Ok(encoded) => assert!(encoded.bytes().len() >= 4),
        Err(refusal) => {
            assert!(line.get(refusal.span()).is_some() && !refusal.message().is_empty(), "{line}: {refusal:?}")
        }
    }
}

proptest! {
    #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_bytes_are_explained_and_survive_exact_decoding(profile in 0..PROFILES.len(), code in prop::collection::vec(any::<u8>(), 0..48)) {
        TARGETS[profile].decode_all(&code).for_each(|decoded| assert_explained(&decoded));
        assert_exact(&TARGETS[profile], &code);
    }

    #[test]
    fn any_text_is_encoded_or_refused_with_a_place(
        profile in 0..PROFILES.len(),
        mnemonic in "(v_add_f32|s_waitcnt|image_sample|exp|s_getreg_b32|ds_swizzle_b32|v_dual_mov_b32|tbuffer_load_format_x|\\PC{0,4})",
        operands in "( |,|v1|s\\[|[0-9:()|.\"-]|\\]|\\[|off|hwreg|offset:|swizzle|abs|::|0x|e|\\PC){0,24}",
    ) {
        assert_no_panic(&TARGETS[profile], &format!("{mnemonic} {operands}"));
    }
}

#[test]
fn random_instructions_and_near_misses_are_explained_exact_and_free_of_letter_case() {
    for target in TARGETS.iter() {
        let mut generator = Generator::new(target, 1);
        let records = target.isa().records.entries().filter(|(_, record)| target.has_record(record));
        for (id, _) in records.step_by(23) {
            let code = generator.bytes(id);
            let decoded = target.decode(&code);
            assert_explained(&decoded);
            assert_exact(target, &code);
            let text = decoded.to_string();
            assert_no_panic(target, &generator.near_miss(&text));
            let encoding = |text: &str| target.try_encode(text).map(|encoded| hex(encoded.bytes()));
            assert_eq!(encoding(&text.to_uppercase()), encoding(&text), "{text}");
        }
    }
}

/// Each kind of fault once, with an example.
fn faults_in_random_instructions(check: impl Fn(&Target, &Decoded, &[u8]) -> Option<String>) -> Vec<String> {
    let mut faults = std::collections::BTreeMap::new();
    for target in TARGETS.iter() {
        let mut generator = Generator::new(target, 2);
        for (id, _) in target.isa().records.entries().filter(|(_, record)| target.has_record(record)).step_by(3) {
            let code = generator.bytes(id);
            let decoded = target.decode(&code);
            let Some(encoded) = target.try_encode(&decoded.to_string()) else { continue };
            let example = || format!("{} {}: {decoded} {:?}", target.gpu(), hex(decoded.bytes()), decoded.notes());
            check(target, &decoded, encoded.bytes())
                .inspect(|fault| _ = faults.entry(fault.clone()).or_insert_with(example));
        }
    }
    faults.into_iter().map(|(fault, example)| format!("{fault} in {example}")).collect()
}

#[test]
fn the_quick_test_for_lost_bits_misses_none() {
    let faults = faults_in_random_instructions(|_, decoded, again| {
        let differs = |bit: u8| {
            again
                .get(usize::from(bit / 8))
                .is_none_or(|byte| (byte ^ decoded.with_usual_filler()[usize::from(bit / 8)]) >> (bit % 8) & 1 != 0)
        };
        let lost =
            || decoded.fields().into_iter().filter(|field| field.each_bit().any(differs)).map(|field| field.name);
        (again != decoded.with_usual_filler() && !decoded.may_lose_bits()).then(|| Vec::from_iter(lost()).join(" "))
    });
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_assembler_and_the_disassembler_give_the_same_instruction() {
    let faults = faults_in_random_instructions(|target, decoded, again| {
        let (parsed, read) = (target.parse(&decoded.to_string()).ok()?, *target.decode(again).instruction()?);
        // Records that differ only in an unwritten operand have the same text and bits.
        (parsed.form.record == read.form.record).then_some(())?;
        let other = parsed.operands().zip(read.operands()).find(|(a, b)| a != b).map(|(it, _)| it.name.to_owned());
        let is_same = parsed.encode().bytes() == again && parsed.effects() == read.effects();
        other.or((!is_same).then(|| "effects".to_owned())).filter(|_| again == decoded.bytes())
    });
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn what_the_text_loses_is_named() {
    let gfx900 = target("gfx900");
    let notes = |code: &str| gfx900.decode(&bytes(code)).notes().join(" ");
    assert_eq!(notes("01 03 00 7e"), "");
    assert_eq!(gfx900.decode(&bytes("ff 02 00 7e 01 00 00 00")).to_string(), "v_mov_b32_e32 v0, lit(0x1)");
    assert_eq!(notes("ff 02 00 7e 01 00 00 00"), "");
    assert_eq!(
        notes("00 00 6c da 01 00 00 02"),
        "The text does not keep every bit: it encodes to 00 00 6c d8 01 00 00 02, which differs in bit 25 (unused)."
    );
    assert_eq!(notes("00 00 6c d8"), "The input ends inside an instruction: ds_read_b32 here takes 8 bytes.");
    assert_eq!(
        target("gfx1250").decode(&bytes("00 00 03 d5 fe 04 02 00 00 00 00 00 00 00 00 00")).notes(),
        ["This would be v_add_f32, but its src0 is a literal that it cannot have."]
    );
    assert_eq!(
        notes("80 04 00 7e"),
        "This would be v_readfirstlane_b32, but its src0 is a constant, which is outside its class."
    );
}

#[test]
fn a_stencil_prints_what_the_decoder_does_or_nothing() {
    for target in TARGETS.iter().chain(&[target("gfx1310")]) {
        let (mut generator, mut stencils) = (Generator::new(target, 3), target.stencils());
        let (mut exact, mut stencilled) = (0, 0);
        for (id, _) in target.isa().records.entries().filter(|(_, record)| target.has_record(record)) {
            let mut code = Ahead::from([0x5a; _]);
            code.iter_mut().zip(generator.bytes(id)).for_each(|(place, byte)| *place = byte);
            let (decoded, mut text) = (target.decode(&code), Text::new());
            let is_exact = decoded.is_valid() && !decoded.may_lose_bits();
            exact += usize::from(is_exact);
            stencils.learn(target, &code, &mut text);
            assert!(!stencils.learn(target, &code, &mut text), "one lesson is enough");
            let (Some(stenciller), mut line) = (stencils.stenciller(target), [0; LINE_ROOM + LONGEST_PADDED]) else {
                continue;
            };
            let Some(stencil) = stenciller.find(&code) else { continue };
            let Some((end, literal)) = stenciller.print(stencil, &code, &mut line, 0, &mut text) else { continue };
            let found = (str::from_utf8(&line[..end]).unwrap(), 4 * (usize::from(stencil.dwords) + literal), true);
            let expected = (&*decoded.to_string(), decoded.bytes().len(), is_exact);
            assert_eq!(found, expected, "{} {}", target.gpu(), hex(decoded.bytes()));
            stencilled += 1;
        }
        assert!(stencilled > exact * 3 / 4, "{}: {stencilled} of {exact}", target.gpu());
    }
}

#[test]
fn forms_that_share_an_operand_s_table_agree_on_its_texts() {
    let mut shared = 0;
    for target in TARGETS.iter() {
        let (mut known, chip) = (std::collections::HashMap::new(), &target.chip);
        for (id, _) in target.isa().records.entries().filter(|(_, record)| target.has_record(record)) {
            let form = target.form(id);
            for field in &form.fields {
                let Kind::Other(kind) = field.kind else { continue };
                let Some(outlook) = kind.outlook(form, chip).filter(|_| kind.prints_from_own_bits(field)) else {
                    continue;
                };
                let texts = [0, 1, 2, 4, 0x10, 0x111, 0x151, u32::MAX].map(|value| {
                    let mut probe = Instruction::new(form, chip);
                    probe.set(field, value & field.placed);
                    let tests = [kind.validity(form, chip), kind.exactness(form, chip)];
                    let is_sound = tests.into_iter().flatten().all(|test| test.is_valid(&probe, field));
                    is_sound.then(|| Text::of(|text| kind.print(&probe, field, text)))
                });
                if let Some(other) = known.insert((field.class, field.placed, outlook), texts.clone()) {
                    assert_eq!(texts, other, "{} {}", target.gpu(), form.mnemonic);
                    shared += 1;
                }
            }
        }
    }
    assert!(shared > 1000, "{shared}");
}
