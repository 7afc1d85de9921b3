//! `isadex show`

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use isadex::catalog::{GpuId, MnemonicId, ptx};

use super::lookup::gpu_argument;
use super::output::print;
use super::state::StateArg;
use crate::explorer::Reference;
use crate::explorer::crossref::ptx_answer::{find_name, find_opcode, find_target};
use crate::explorer::encodings::Sample;
use crate::explorer::folding::Folded;
use crate::explorer::instructions::Opcode;
use crate::urls::Urls;
use isadex::atlas::releases;

const LINE_WIDTH: usize = 100;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A mnemonic, an alias, the name of one of LLVM's records, or a PTX opcode
    name: String,
    /// The GPU whose encodings to show [default: the newest that has the instruction]
    #[arg(long)]
    gpu: Option<String>,
    /// Show the operands and bits of DPP, SDWA and NSA variants too
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    state: StateArg,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let reference = Reference::new(args.state.catalog()?);
    let explained = |error: crate::explorer::Error| anyhow!(error.with_hint());
    let (target, gpu) = match args.gpu.as_deref() {
        Some(name) if ptx::is_ptx_target(name) => (Some(find_target(Urls::ROOT, name).map_err(explained)?), None),
        name => (None, name),
    };
    let chosen = gpu.map(|name| gpu_argument(&reference, name)).transpose()?;
    if target.is_some() || reference.resolve(&args.name, None).is_none() && find_name(Urls::ROOT, &args.name).is_ok() {
        let opcode = find_opcode(Urls::ROOT, &args.name).map_err(explained)?;
        let answer = reference.ptx_answer(Urls::ROOT, &opcode, target, chosen);
        print(|out| super::show_ptx::write(out, &answer))?;
        let is_lacking = answer.on_target.is_some_and(|verdict| !verdict.is_available);
        return Ok(if is_lacking { ExitCode::FAILURE } else { ExitCode::SUCCESS });
    }
    let named = reference.find_instruction(&args.name, chosen).map_err(explained)?;
    let (mnemonic, gpu) = reference.settle(named, chosen).map_err(explained)?;
    print(|out| write_text(out, &reference, mnemonic, gpu, args.all))?;
    Ok(ExitCode::SUCCESS)
}

/// Writes `head`, then `text` wrapped to hang after it.
pub(super) fn hanging(out: &mut dyn Write, head: &str, text: &str) -> std::io::Result<()> {
    let (indent, mut line) = (head.chars().count(), head.to_owned());
    for word in text.replace('`', "").split_whitespace() {
        let length = line.chars().count();
        if length > indent && length + word.chars().count() > LINE_WIDTH {
            writeln!(out, "{}", std::mem::replace(&mut line, " ".repeat(indent)).trim_end())?;
        }
        line.extend([word, " "]);
    }
    writeln!(out, "{}", line.trim_end())
}

fn write_text(
    out: &mut dyn Write,
    reference: &Reference,
    mnemonic: MnemonicId,
    gpu: GpuId,
    all: bool,
) -> std::io::Result<()> {
    let isa = reference.isa();
    writeln!(out, "{} on {} ({})", isa.name(mnemonic), reference.gpu_name(gpu), isa.gpus[gpu].architecture())?;
    hanging(out, "", &format!("{} (Model-written.)", reference.summary(mnemonic, Some(gpu))))?;
    writeln!(out)?;
    let features = reference.needed_features(mnemonic).into_iter().filter(|(_, gpus)| gpus.contains(gpu));
    let aliases =
        reference.aliases_of(mnemonic).into_iter().map(|alias| format!("{} ({})", alias.link.name, alias.availability));
    let facts = [
        ("GPUs", vec![isa.gpu_ranges(isa.gpus_with(mnemonic))]),
        ("Since", Vec::from_iter(reference.first_release(mnemonic, gpu).map(releases::in_words))),
        ("Granted by", features.map(|(feature, _)| isa.features[feature].name.clone()).collect()),
        ("Also written", aliases.collect()),
        (
            "Beware",
            Vec::from_iter(
                reference
                    .other_meaning(mnemonic, gpu)
                    .map(|it| format!("The name means something else on {}.", it.availability)),
            ),
        ),
    ];
    for (title, values) in facts.iter().filter(|(_, values)| !values.is_empty()) {
        hanging(out, &format!("{title:14}"), &values.join(", "))?;
    }
    for encoding in reference.fold(mnemonic, gpu, None) {
        write_encoding(out, &encoding, all || encoding.variant.is_none())?;
    }

    writeln!(out, "\nAcross generations")?;
    let eras = reference.generations(mnemonic, gpu);
    let gpus_width = eras.iter().map(|era| era.availability.chars().count()).max().unwrap_or(0);
    let name_width = eras.iter().map(|era| era.mnemonic.len()).max().unwrap_or(0);
    for era in eras {
        let opcodes: Vec<_> = era.opcodes.iter().map(Opcode::to_string).collect();
        writeln!(out, "  {:gpus_width$}  {:name_width$}  {}", era.availability, era.mnemonic, opcodes.join(", "))?;
    }
    Ok(())
}

fn example(sample: &Sample) -> String {
    let wave = sample.wave.map(|wave| format!(" (wave{wave})")).unwrap_or_default();
    format!("{}  ; {}{wave}", sample.text, sample.bytes())
}

fn write_encoding(out: &mut dyn Write, encoding: &Folded, in_full: bool) -> std::io::Result<()> {
    writeln!(
        out,
        "\n{}{}",
        encoding.opcode,
        encoding.variant.map(|variant| format!(" with {variant}")).unwrap_or_default()
    )?;
    hanging(out, "  Syntax      ", &encoding.usage.syntax)?;
    if let Some(sample) = &encoding.sample {
        writeln!(out, "  Example     {}", example(sample))?;
    }
    if !in_full {
        return Ok(());
    }
    for form in encoding.forms.iter().skip(1) {
        writeln!(out, "              {}", example(&form.sample))?;
    }
    let fields =
        encoding.sample.iter().flat_map(|sample| &sample.fields).rev().filter(|field| !field.is_ignored).map(|field| {
            let runs = field
                .bits
                .iter()
                .map(|(high, low)| if high == low { high.to_string() } else { format!("{high}:{low}") });
            format!("{}[{}]", field.name, runs.collect::<Vec<_>>().join(","))
        });
    let implicit = [("Also reads", &encoding.usage.reads), ("Also writes", &encoding.usage.writes)];
    let facts = [("Bits", fields.collect::<Vec<_>>().join(" "))]
        .into_iter()
        .chain(implicit.map(|(title, names)| (title, names.join(", "))));
    for (title, text) in facts.filter(|(_, text)| !text.is_empty()) {
        hanging(out, &format!("  {title:12}"), &text)?;
    }
    let width = encoding.usage.operands.iter().map(|operand| operand.name.len() + 2).fold(12, usize::max);
    for operand in &encoding.usage.operands {
        hanging(out, &format!("  {:width$}", operand.name), &format!("{}: {}", operand.role, operand.takes))?;
    }
    Ok(())
}
