//! Which GPU some bytes are for: every GPU reads them, and the readings are ranked.

use std::cmp::Reverse;

use crate::amdgpu::listing::steps;
use crate::amdgpu::{Mode, Target, TargetError, Targets};
use crate::catalog::{Flag, GpuId, GpuSet};
use crate::limits::IDENTIFY_BYTES;
use serde::Serialize;

const DIFFERENCES_SHOWN: usize = 5;

/// GPUs that read the code alike.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema))]
pub struct Candidate {
    /// Oldest first.
    pub gpus: Vec<String>,
    /// The one that stands for them.
    pub gpu: String,
    /// The same GPUs in few words: `gfx1030–gfx1036`.
    pub range: String,
    /// Instructions that decode.
    pub valid: usize,
    /// Dwords that are no instruction.
    pub invalid: usize,
    /// Valid instructions that an assembler would not write: they set ignored bits, or branch into an instruction.
    pub unusual: usize,
    /// The first few places where this reading departs from the likeliest.
    pub differences: Vec<ReadingDifference>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema))]
pub struct ReadingDifference {
    pub offset: usize,
    pub text: String,
    /// The likeliest reading of the same place, unless it has no instruction that starts there.
    pub instead_of: Option<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema))]
pub struct Identified {
    pub total: usize,
    /// Likeliest first.
    pub items: Vec<Candidate>,
    pub notes: Vec<String>,
}

impl Identified {
    /// Says which GPU was chosen, and how sure that is.
    pub fn verdict(&self) -> String {
        let best = &self.items[0];
        if best.valid == 0 {
            return format!("No GPU was given, and the code is no instruction on any; it is shown for {}.", best.gpu);
        }
        let alike = if best.gpus.len() > 1 {
            format!(", which all read it alike; it is shown for {}", best.gpu)
        } else {
            String::new()
        };
        let rivals = self.items[1..].iter().filter(|other| other.invalid <= best.invalid).count();
        let doubt = match rivals {
            0 => String::new(),
            1 => " One other reading has no more invalid dwords.".into(),
            _ => format!(" {rivals} other readings have no more invalid dwords."),
        };
        format!("No GPU was given. The code best fits {}{alike}.{doubt}", best.range)
    }
}

struct Reading {
    gpus: GpuSet,
    /// Each line with its offset.
    lines: Vec<(usize, String)>,
    valid: usize,
    /// In dwords.
    invalid: usize,
    unusual: usize,
    /// The bytes in instructions that few programs use. Code for another generation often decodes to those without a fault.
    rare_bytes: usize,
}

fn lines(target: &Target, code: &[u8]) -> Vec<(usize, String)> {
    steps(target, code).take_while(|step| step.offset < IDENTIFY_BYTES).map(|step| (step.offset, step.text())).collect()
}

impl Reading {
    fn new(target: &Target, gpu: GpuId, code: &[u8], lines: Vec<(usize, String)>) -> Self {
        let (mut valid, mut invalid, mut unusual, mut rare_bytes) = (0, 0, 0, 0);
        let read = 0..lines.last().map_or(0, |&(offset, _)| offset as i64);
        for step in steps(target, code).take(lines.len()) {
            let splits = |to: i64| read.contains(&to) && lines.binary_search_by_key(&to, |line| line.0 as i64).is_err();
            let is_valid = step.decoded.is_valid();
            valid += usize::from(is_valid);
            invalid += if is_valid { 0 } else { step.bytes.len().div_ceil(4) };
            unusual +=
                usize::from(is_valid && (!step.decoded.is_canonical() || step.branch_target().is_some_and(splits)));
            let is_everyday = step.decoded.instruction().is_some_and(|it| it.flags().has(Flag::Everyday));
            rare_bytes += if is_everyday { 0 } else { step.bytes.len() };
        }
        Self { gpus: [gpu].into_iter().collect(), lines, valid, invalid, unusual, rare_bytes }
    }

    fn differences_from(&self, best: &Reading) -> Vec<ReadingDifference> {
        let differences = self.lines.iter().filter_map(|(offset, text)| {
            let theirs = best.lines.binary_search_by_key(offset, |line| line.0).ok().map(|index| &best.lines[index].1);
            (theirs != Some(text)).then(|| ReadingDifference {
                offset: *offset,
                text: text.clone(),
                instead_of: theirs.cloned(),
            })
        });
        differences.take(DIFFERENCES_SHOWN).collect()
    }
}

#[derive(Debug, thiserror::Error)]
pub enum IdentifyError {
    #[error("There is no code to tell the GPU from.")]
    NoCode,
    /// No GPU has the mode.
    #[error(transparent)]
    Mode(TargetError),
}

/// There is always at least one candidate. GPUs that lack the mode are left out.
pub fn identify(targets: &Targets, code: &[u8], mode: &Mode) -> Result<Identified, IdentifyError> {
    identify_unless(targets, code, mode, || Ok(()))
}

/// The same, but it ends with the error of `check`, which it asks before each GPU.
pub fn identify_unless<E: From<IdentifyError>>(
    targets: &Targets,
    code: &[u8],
    mode: &Mode,
    check: impl Fn() -> Result<(), E>,
) -> Result<Identified, E> {
    if code.is_empty() {
        return Err(IdentifyError::NoCode.into());
    }
    let (atlas, mut readings, mut refusal) = (targets.atlas(), Vec::<Reading>::new(), None);
    for (id, _) in atlas.isa().gpus.entries().filter(|(_, gpu)| !gpu.is_generic()) {
        check()?;
        let Ok(target) = targets.in_mode(id, mode).map_err(|error| refusal = Some(error)) else { continue };
        let lines = lines(&target, code);
        match readings.iter_mut().find(|reading| reading.lines == lines) {
            Some(reading) => reading.gpus = reading.gpus | [id].into_iter().collect(),
            None => readings.push(Reading::new(&target, id, code, lines)),
        }
    }
    let typical = |reading: &Reading| atlas.typical(reading.gpus).map_or("", |gpu| atlas.gpu_name(gpu));
    readings.sort_by_key(|reading| {
        (reading.invalid, reading.unusual, reading.rare_bytes, Reverse(reading.gpus.len()), Reverse(reading.gpus))
    });
    let best = readings.first().ok_or_else(|| refusal.map_or(IdentifyError::NoCode, IdentifyError::Mode))?;
    let candidates = readings.iter().map(|reading| Candidate {
        gpus: atlas.gpu_names(reading.gpus),
        gpu: typical(reading).to_owned(),
        range: atlas.isa().gpu_ranges(reading.gpus),
        valid: reading.valid,
        invalid: reading.invalid,
        unusual: reading.unusual,
        differences: reading.differences_from(best),
    });
    let cut = (code.len() > IDENTIFY_BYTES)
        .then(|| format!("The GPUs are ranked on the first {} KiB.", IDENTIFY_BYTES >> 10));
    Ok(Identified { total: readings.len(), items: candidates.collect(), notes: cut.into_iter().collect() })
}
