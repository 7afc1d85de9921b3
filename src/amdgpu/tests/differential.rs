//! Holds the core against llvm-mc on every record, with random operands and near misses.
//!
//! `ISADEX_SEED` repeats a run, `ISADEX_PROFILES` (space-separated) narrows it, and `ISADEX_CORPUS`
//! names a file to write a sample of the cases to.

use std::collections::BTreeSet;

use super::cases::Generator;
use super::corpus::Sampler;
use super::llvm_mc::{Assembled, assemble, disassemble};
use super::{PROFILES, hex, target};
use crate::amdgpu::decode::Reading;

use crate::amdgpu::{Code, Decoded, Mode, Target};
use crate::catalog::{AliasKind, Catalog};

#[derive(Default)]
struct Tally {
    agreed: usize,
    /// Cases on which llvm-mc crashes, that it accepts while dropping part of what they say, or where we differ on purpose.
    set_aside: usize,
    differences: Vec<String>,
}

/// Whether llvm-mc's own assembler says that its text for some bytes is wrong, and takes ours instead.
fn llvm_misreads(profile: &str, ours: &Decoded, theirs: Option<&String>) -> bool {
    let Some(theirs) = theirs else { return false };
    if !ours.is_valid() {
        // It prints a register for a barrier's number, where the instruction has only constants and m0.
        return theirs.contains("_barrier") && !theirs.ends_with("m0");
    }
    match &assemble(profile, &[ours.to_string(), theirs.replace("/*", "")])[..] {
        [Assembled::Accepted(..), Assembled::Refused(_)] => true,
        // Here it prints the code of a constant in place of its value.
        [_, Assembled::Refused(_)] => {
            theirs.starts_with("v_fmac") && theirs.contains("_e64_dpp") && theirs.contains("0xff")
        }
        [Assembled::Accepted(from_ours, _), Assembled::Accepted(from_theirs, _)] => {
            from_ours == ours.bytes() && from_theirs != from_ours
        }
        _ => false,
    }
}

fn compare_decoding(profile: &str, target: &Target, cases: &[Vec<u8>], tally: &mut Tally, sampler: &mut Sampler) {
    // These make llvm-mc crash so often that finding them by halving would take most of the run.
    let crashes = |case: &&Vec<u8>| matches!(target.decode(case).reading, Reading::BadOperand(_, field, _) if field.name.ends_with("_sel") || field.name == "dst_unused");
    let cut = |case: &Vec<u8>| match target.decode(case) {
        decoded if decoded.is_valid() => decoded.bytes().to_vec(),
        _ => case.clone(),
    };
    let cases: Vec<_> = cases.iter().filter(|case| !crashes(case)).map(cut).collect();
    for (case, theirs) in cases.iter().zip(disassemble(profile, &cases)) {
        let ours = target.decode(case);
        // llvm-mc marks an operand that means nothing with a comment, and goes on.
        let is_junk = |texts: &[String]| texts.first().is_none_or(|text| text.contains("/*"));
        match theirs {
            Some(texts) if !ours.is_valid() && is_junk(&texts) => sampler.junk(profile, &ours, case),
            Some(texts) if texts == [ours.to_string()] => sampler.decodes(profile, &ours),
            // For a reserved code in these operands we print the number, which assembles.
            Some(texts) if is_junk(&texts) && ours.mnemonic() == Some("s_delay_alu") => {}
            // llvm-mc reads a misplaced 64-bit literal from the wrong bytes, and shows no literal after gfx1250's 96-bit encodings.
            Some(_)
                if target.chip.literals_64
                    && (matches!(ours.reading, Reading::BadOperand(_, _, 254 | 255)) || ours.bytes().len() == 16) =>
            {
                tally.set_aside += 1;
                continue;
            }
            Some(texts) if llvm_misreads(profile, &ours, texts.first()) => {
                tally.set_aside += 1;
                continue;
            }
            Some(texts) => {
                tally.differences.push(format!(
                    "{profile}\tdecode\t{}\t{}\t{ours} {:?}",
                    hex(case),
                    texts.first().map_or("no instruction", String::as_str),
                    ours.notes().first().filter(|_| !ours.is_valid())
                ));
                continue;
            }
            None => {
                tally.set_aside += 1;
                continue;
            }
        }
        tally.agreed += 1;
    }
}

/// Lines on which we differ from llvm-mc on purpose; `docs/assembly.md` gives the reasons.
fn differs_on_purpose(target: &Target, line: &str, theirs: &Assembled) -> bool {
    match (target.encode(line), theirs) {
        (_, Assembled::Accepted(_, text)) if line.contains("sext(") && !text.contains("sext(") => true,
        (Ok(_), Assembled::Accepted(..)) => line.starts_with("s_setreg_imm32_b32") && line.contains('.'),
        (Err(refusal), Assembled::Accepted(_, text)) => {
            let operand = &line[refusal.span()];
            let operand = operand.strip_prefix("lit(").and_then(|inside| inside.strip_suffix(')')).unwrap_or(operand);
            let is_float = operand.parse::<f64>().is_ok() && operand.contains(['.', 'e']);
            let is_cut_to_integer = is_float && !text.contains(operand) && refusal.kind() != Code::OutOfRange;
            let is_cut_short = refusal.kind() == Code::OutOfRange
                && (operand.len() > "0xffffffff".len()
                    || line.starts_with("s_delay_alu")
                    || line.contains("f16") && matches!(operand, "1e-10" | "1e10"));
            is_cut_to_integer
                || is_cut_short
                || line.contains("_barrier") && !text.contains(operand)
                || operand.ends_with("lds_direct") && line.contains("::")
        }
        (Ok(_), Assembled::Refused(complaint)) => {
            line.contains(", scc") && (line.starts_with("s_") || line.contains("buffer_"))
                || line.contains("v_dual_dot2acc")
                    && target.chip.gfx1250
                    && ["banks", "VOPD", "dst register"].iter().any(|part| complaint.contains(part))
                || complaint.contains("ABS not allowed in VOPD3")
                || line.starts_with("s_") && line.contains("lit(")
                || line.starts_with("v_pk_fmac_f16") && complaint.contains("failed parsing")
        }
        _ => false,
    }
}

fn compare_encoding(profile: &str, target: &Target, lines: &[String], tally: &mut Tally, sampler: &mut Sampler) {
    for (line, theirs) in lines.iter().zip(assemble(profile, lines)) {
        let mut differ = |theirs: String| {
            let ours = target
                .encode(line)
                .map_or_else(|refusal| format!("[{}] {refusal}", refusal.code()), |encoded| hex(encoded.bytes()));
            tally.differences.push(format!("{profile}\tencode\t{line}\t{theirs}\t{ours}"));
        };
        match (target.try_encode(line), theirs) {
            (Some(ours), Assembled::Accepted(bytes, _)) if ours.bytes() == bytes => {
                sampler.encodes(profile, target, line, &ours);
                tally.agreed += 1;
            }
            (None, Assembled::Refused(complaint)) => {
                sampler.refuses(profile, line, &complaint);
                tally.agreed += 1;
            }
            (_, Assembled::NoAnswer) => tally.set_aside += 1,
            (None, Assembled::Accepted(bytes, text)) if target.decode(&bytes).to_string() != text => {
                tally.set_aside += 1
            }
            (_, theirs) if differs_on_purpose(target, line, &theirs) => tally.set_aside += 1,
            (_, Assembled::Accepted(bytes, text)) => differ(format!("{} = {text}", hex(&bytes))),
            (_, Assembled::Refused(complaint)) => differ(complaint),
        }
    }
}

#[test]
#[ignore = "needs llvm-mc 21.1.8"]
fn every_record_encodes_and_decodes_as_in_llvm_mc() {
    let variable = |name| std::env::var(name).ok();
    let seed = variable("ISADEX_SEED")
        .map_or_else(|| std::time::UNIX_EPOCH.elapsed().unwrap().as_secs(), |seed| seed.parse().unwrap());
    let profiles = variable("ISADEX_PROFILES").unwrap_or_else(|| PROFILES.join(" "));
    let (mut tally, mut sampler) = (Tally::default(), Sampler::default());
    for profile in profiles.split_whitespace() {
        let target = target(profile);
        let mut generator = Generator::new(&target, seed);
        let (mut byte_cases, mut lines) = (Vec::new(), Vec::new());
        for (id, _) in target.isa().records.entries().filter(|(_, record)| target.has_record(record)) {
            let bytes = generator.bytes(id);
            let decoded =
                Some(target.decode(&bytes)).filter(|decoded| decoded.is_valid()).map(|decoded| decoded.to_string());
            for line in decoded.into_iter().chain(target.example(id).map(|example| example.text)) {
                lines.extend([generator.near_miss(&line), line]);
            }
            byte_cases.push(bytes);
        }
        if target.chip.generation >= 8 {
            compare_decoding(profile, &target, &byte_cases, &mut tally, &mut sampler);
        }
        compare_encoding(profile, &target, &lines, &mut tally, &mut sampler);
    }
    if let Some(path) = variable("ISADEX_CORPUS") {
        std::fs::write(path, sampler.text()).unwrap();
    }
    tally.differences.iter().for_each(|difference| println!("{difference}"));
    println!(
        "seed {seed}: {} cases agree, {} are set aside, {} differ",
        tally.agreed,
        tally.set_aside,
        tally.differences.len()
    );
    assert!(tally.differences.is_empty() && tally.agreed > 0);
}

#[test]
#[ignore = "needs llvm-mc 21.1.8"]
fn each_gpu_has_the_mnemonics_that_llvm_mc_takes_for_it() {
    let catalog = Catalog::embedded();
    let isa = catalog.amdgpu();
    let aliases = isa.aliases.iter().filter(|alias| alias.kind != AliasKind::Internal);
    // A half that can only come second starts no line, so llvm-mc cannot be asked about it this way.
    let real = isa
        .mnemonics
        .entries()
        .filter(|&(id, _)| !isa.gpus_with(id).is_empty() && !isa.rows_of(id).is_empty())
        .map(|(id, _)| id);
    let ids: BTreeSet<_> = real.chain(aliases.clone().map(|alias| alias.from)).collect();
    let names: Vec<_> = ids.iter().map(|&id| isa.name(id).to_owned()).collect();
    let mut differences = Vec::new();
    for (gpu_id, gpu) in isa.gpus.entries() {
        let mut taken = BTreeSet::new();
        for wave in &gpu.wave_sizes {
            let answers = assemble(&format!("{},+wavefrontsize{wave}", gpu.name), &names);
            let lacks = |complaint: &str| {
                ["not supported on this GPU", "invalid instruction", "requires wavesize"]
                    .iter()
                    .any(|part| complaint.contains(part))
            };
            taken.extend(
                ids.iter()
                    .zip(answers)
                    .filter(|(_, answer)| !matches!(answer, Assembled::Refused(complaint) if lacks(complaint)))
                    .map(|(&id, _)| id),
            );
        }
        let target = Target::for_gpu(&catalog, gpu_id, &Mode::default()).unwrap();
        let by_alias =
            aliases.clone().filter(|alias| isa.gpu_sets[alias.gpus].contains(gpu_id)).map(|alias| alias.from);
        let can_start_line = |&id: &_| !isa.name(id).starts_with("v_dual_") || !target.patterns(id).list.is_empty();
        let listed: BTreeSet<_> = ids
            .iter()
            .copied()
            .filter(|&id| isa.gpus_with(id).contains(gpu_id))
            .chain(by_alias)
            .filter(can_start_line)
            .collect();
        differences.extend(
            listed
                .symmetric_difference(&taken)
                .map(|&id| format!("{} {} listed: {}", gpu.name, isa.name(id), listed.contains(&id))),
        );
    }
    println!("{} names on {} GPUs: {} differ", names.len(), isa.gpus.len(), differences.len());
    assert_eq!(differences, Vec::<String>::new());
}
