//! Holds the core against llvm-mc on every record, with random operands and near misses.
//!
//! `ISADEX_SEED` repeats a run, `ISADEX_PROFILES` (space-separated) narrows it, `ISADEX_SET_ASIDE` prints the
//! cases that are set aside, and `ISADEX_CORPUS` names a file to write a sample of the cases to.

use std::collections::{BTreeMap, BTreeSet};

use super::cases::Generator;
use super::corpus::Sampler;
use super::llvm_mc::{Assembled, assemble, disassemble};
use super::set_aside::{self, Reason};
use super::{PROFILES, hex, target};
use crate::amdgpu::Mode;
use crate::amdgpu::disasm::decode::{Fault, Reading};
use crate::amdgpu::isa::Target;
use crate::amdgpu::isa::slot::Slot;
use crate::catalog::{AliasKind, Catalog, Flag, Record};

#[derive(Default)]
struct Tally {
    agreed: usize,
    set_aside: BTreeMap<Reason, Vec<String>>,
    differences: Vec<String>,
}

impl Tally {
    fn disagree(&mut self, reason: Option<Reason>, case: String) {
        reason.map_or(&mut self.differences, |reason| self.set_aside.entry(reason).or_default()).push(case);
    }
}

fn compare_decoding(profile: &str, target: &Target, cases: &[Vec<u8>], tally: &mut Tally, sampler: &mut Sampler) {
    // These make llvm-mc crash so often that restarting it would take most of the run.
    let crashes = |case: &&Vec<u8>| matches!(target.decode(case).reading, Reading::Invalid(Fault::BadOperand(_, field, _)) if field.name.ends_with("_sel") || field.slot == Slot::DstUnused);
    let cut = |case: &Vec<u8>| match target.decode(case) {
        decoded if decoded.is_valid() => decoded.bytes().to_vec(),
        _ => case.clone(),
    };
    let cases: Vec<_> = cases.iter().filter(|case| !crashes(case)).map(cut).collect();
    let mut disputed = Vec::new();
    for (case, theirs) in cases.iter().zip(disassemble(profile, &cases)) {
        let ours = target.decode(case);
        // llvm-mc marks an operand that means nothing with a comment, and goes on.
        let is_junk = |texts: &[String]| texts.first().is_none_or(|text| text.contains("/*"));
        match theirs {
            Some(texts) if !ours.is_valid() && is_junk(&texts) => sampler.junk(profile, &ours, case),
            Some(texts) if texts == [ours.to_string()] => sampler.decodes(profile, &ours),
            // For a reserved code in these operands we print the number, which assembles.
            Some(texts) if is_junk(&texts) && ours.mnemonic() == Some("s_delay_alu") => {}
            Some(texts) => {
                disputed.push((case, ours, texts.into_iter().next().unwrap_or_default()));
                continue;
            }
            None => {
                tally.disagree(Some(set_aside::NO_ANSWER), format!("{profile}\tdecode\t{}\t\t{ours}", hex(case)));
                continue;
            }
        }
        tally.agreed += 1;
    }
    let assembled = |texts: Vec<String>| assemble(profile, &texts);
    let from_theirs = assembled(disputed.iter().map(|(.., theirs)| theirs.replace("/*", "?")).collect());
    let from_ours = assembled(disputed.iter().map(|(_, ours, _)| ours.to_string()).collect());
    for ((case, ours, theirs), (from_theirs, from_ours)) in disputed.iter().zip(from_theirs.iter().zip(&from_ours)) {
        let ours_in_words = if ours.is_valid() { ours.to_string() } else { ours.notes().concat() };
        let reason = set_aside::decoding(case, ours, theirs, from_theirs, from_ours);
        tally.disagree(reason, format!("{profile}\tdecode\t{}\t{theirs}\t{ours_in_words}", hex(case)));
    }
}

/// What llvm-mc reads from each case. It cannot decode gfx6 or gfx7, so there the core does.
fn read_back(profile: &str, target: &Target, cases: &[Vec<u8>]) -> Vec<Vec<String>> {
    if target.chip.generation < 8 {
        return cases.iter().map(|case| vec![target.decode(case).to_string()]).collect();
    }
    disassemble(profile, cases).into_iter().map(Option::unwrap_or_default).collect()
}

fn compare_encoding(profile: &str, target: &Target, lines: &[String], tally: &mut Tally, sampler: &mut Sampler) {
    let mut disputed = Vec::new();
    for (line, theirs) in lines.iter().zip(assemble(profile, lines)) {
        match (target.try_encode(line), theirs) {
            (Some(ours), Assembled::Accepted(bytes, _)) if ours.bytes() == bytes => {
                sampler.encodes(profile, target, line, &ours)
            }
            (None, Assembled::Refused(complaint)) => sampler.refuses(profile, line, &complaint),
            (_, theirs) => {
                disputed.push((line, theirs));
                continue;
            }
        }
        tally.agreed += 1;
    }
    let bytes: Vec<_> = disputed.iter().map(|(_, theirs)| theirs.bytes().unwrap_or(&[0; 4]).to_vec()).collect();
    let respelt: Vec<_> = disputed.iter().map(|(line, _)| set_aside::respelt(line)).collect();
    let second_answers = read_back(profile, target, &bytes).into_iter().zip(assemble(profile, &respelt));
    for ((line, theirs), (read_back, respelt)) in disputed.into_iter().zip(second_answers) {
        let ours = target.encode(line);
        let (reason, theirs) = match theirs {
            Assembled::NoAnswer => (Some(set_aside::NO_ANSWER), String::new()),
            Assembled::Refused(complaint) => (
                ours.as_ref()
                    .ok()
                    .and_then(|ours| set_aside::refused(target, line, ours.bytes(), &complaint, &respelt)),
                complaint,
            ),
            Assembled::Accepted(bytes, text) => {
                (set_aside::accepted(target, line, &bytes, &text, &read_back), format!("{} = {text}", hex(&bytes)))
            }
        };
        let ours = ours.map_or_else(|refusal| format!("[{}] {refusal}", refusal.code()), |ours| hex(ours.bytes()));
        tally.disagree(reason, format!("{profile}\tencode\t{line}\t{theirs}\t{ours}"));
    }
}

#[test]
#[ignore = "needs llvm-mc 23"]
fn every_record_encodes_and_decodes_as_in_llvm_mc() {
    let variable = |name| std::env::var(name).ok();
    let seed = variable("ISADEX_SEED")
        .map_or_else(|| std::time::UNIX_EPOCH.elapsed().unwrap().as_secs(), |seed| seed.parse().unwrap());
    let profiles = variable("ISADEX_PROFILES").unwrap_or_else(|| PROFILES.join(" "));
    let (mut tally, mut sampler) = (Tally::default(), Sampler::default());
    for profile in profiles.split_whitespace() {
        let target = target(profile);
        let mut generator = Generator::new(&target, seed);
        let is_ours_alone = |record: &Record| target.isa().flags_of(record).has(Flag::NotInLlvm);
        let (mut byte_cases, mut lines) = (Vec::new(), Vec::new());
        for (id, _) in
            target.isa().records.entries().filter(|(_, record)| target.has_record(record) && !is_ours_alone(record))
        {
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
    for (reason, cases) in &tally.set_aside {
        println!("{} set aside: {reason}", cases.len());
        cases.iter().filter(|_| variable("ISADEX_SET_ASIDE").is_some()).for_each(|case| println!("  {case}"));
    }
    tally.differences.iter().for_each(|difference| println!("{difference}"));
    let set_aside: usize = tally.set_aside.values().map(Vec::len).sum();
    println!(
        "seed {seed}: {} cases agree, {set_aside} are set aside, {} differ",
        tally.agreed,
        tally.differences.len()
    );
    assert!(tally.differences.is_empty() && tally.agreed > 0);
    assert!(set_aside * set_aside::MOST_IN_ALL <= tally.agreed, "too many cases are set aside");
    for (reason, cases) in &tally.set_aside {
        assert!(cases.len() * set_aside::MOST_FOR_ONE_REASON <= tally.agreed, "too many cases are set aside: {reason}");
    }
}

#[test]
#[ignore = "needs llvm-mc 23"]
fn each_gpu_has_the_mnemonics_that_llvm_mc_takes_for_it() {
    let catalog = Catalog::embedded();
    let isa = catalog.amdgpu();
    let aliases = isa.aliases.iter().filter(|alias| alias.kind != AliasKind::Internal);
    // A half that can only come second starts no line, so llvm-mc cannot be asked about it this way.
    let real = isa
        .mnemonics
        .entries()
        .filter(|&(id, _)| !isa.gpus_with(id).is_empty() && !isa.row_range(id).is_empty() && !isa.llvm_lacks(id))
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
        let target = Target::new(&catalog, &isa.gpus[gpu_id].name, &Mode::default()).unwrap();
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
