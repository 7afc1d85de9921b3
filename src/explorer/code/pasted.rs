//! Which GPU and wave size to read bare code for.

use std::collections::BTreeSet;
use std::sync::Arc;

use isadex::amdgpu::{Mode, Target};
use isadex::analysis::Identified;
use isadex::catalog::{Gfx, GpuId, GpuSet};
use isadex::input::{Pasted, Stated};
use isadex::limits::IDENTIFY_BYTES;
use isadex::object::{FileError, read_objects};
use isadex::wording::listed;

use super::{identify, target};
use crate::explorer::{Error, Reference, Result};

/// What is asked for comes first, then what the paste states, then the GPU that the code fits best.
/// The paste's notes say what was taken from it.
pub(crate) fn target_for(
    reference: &Reference,
    gpu: Option<&str>,
    mode: &Mode,
    pasted: &mut Pasted,
) -> Result<(Arc<Target>, Option<Identified>)> {
    let (isa, named) = (reference.isa(), gpus_in(reference, &pasted.stated));
    let waves = if mode.sets_wave() { &[][..] } else { &pasted.stated.waves };
    let in_wave = |wave: Option<u8>| super::mode(wave.or(mode.wave), &mode.features);
    let (mut note, mut guess) = (None, None);
    let gpu = match (gpu, named.iter().next()) {
        (Some(gpu), _) => gpu.to_owned(),
        (None, Some(only)) if named.len() == 1 => {
            note = Some(format!("The text names {}, and is read for it.", isa.gpus[only].name));
            isa.gpus[only].name.clone()
        }
        (None, _) => {
            let ranking =
                identify(reference, &pasted.bytes, &in_wave(waves.first().copied().filter(|_| waves.len() == 1)))?;
            let is_named = |gpu: &&String| isa.resolve_gpu(gpu).is_some_and(|gpu| named.contains(gpu));
            let best =
                ranking.items.iter().flat_map(|item| [&item.gpu].into_iter().chain(&item.gpus)).find(is_named).cloned();
            match best {
                Some(best) => {
                    note = Some(format!("The text names {}; none fits better than {best}.", isa.gpu_ranges(named)));
                    best
                }
                None => guess.insert(ranking).items[0].gpu.clone(),
            }
        }
    };
    let usual = target(reference, &gpu, mode)?;
    if guess.is_none() && !named.is_empty() && !named.contains(usual.gpu_id()) {
        note = Some(format!("The text names {}, but is read for {}, as asked.", isa.gpu_ranges(named), usual.gpu()));
    }
    pasted.notes.extend(note);
    match Vec::from_iter(waves.iter().filter(|wave| isa.gpus[usual.gpu_id()].wave_sizes.contains(wave)))[..] {
        [&wave] if wave != usual.wave() => {
            pasted.notes.push(format!("The text shows that its code is wave{wave}."));
            Ok((target(reference, &gpu, &in_wave(Some(wave)))?, guess))
        }
        [] | [_] => Ok((usual, guess)),
        _ => {
            Err(Error::unprocessable("The text has both wave32 and wave64 in it: choose the wave size to read it in."))
        }
    }
}

/// False if the paste names only other GPUs.
pub(crate) fn may_be_for(reference: &Reference, pasted: &Pasted, gpu: GpuId) -> bool {
    let named = gpus_in(reference, &pasted.stated);
    named.is_empty() || named.contains(gpu)
}

/// `gfx11` stands for its whole generation. A name that means nothing here is passed over.
fn gpus_in(reference: &Reference, stated: &Stated) -> GpuSet {
    let isa = reference.isa();
    let gpus =
        |name: &String| match name.strip_prefix("gfx").and_then(|rest| rest.split('_').next()?.parse::<u8>().ok()) {
            Some(generation) => reference
                .gpus_where(|gpu| Gfx::of(&isa.gpus[gpu].name).is_some_and(|gfx| gfx.generation() == generation)),
            None => isa.resolve_gpu(name).into_iter().collect(),
        };
    // Prose that speaks of a generation and of one of its GPUs means that one.
    let sets = Vec::from_iter(stated.gpus.iter().map(gpus));
    let has_single = sets.iter().any(|set| set.len() == 1);
    sets.iter().filter(|set| set.len() == 1 || !has_single).flat_map(|set| set.iter()).collect()
}

/// The start of the code in a file's first code object, with a note on what the headers say.
pub(crate) fn first_code(file: &[u8]) -> Result<Pasted> {
    let (mut code, mut targets) = (Vec::new(), BTreeSet::new());
    read_objects(file, |object| {
        if code.is_empty() {
            let functions = object.functions.iter().filter(|function| !function.is_alias);
            code.extend(functions.flat_map(|function| function.code).take(2 * IDENTIFY_BYTES));
        }
        targets.insert(object.target.unwrap_or("no GPU".into()));
        Ok::<_, FileError>(())
    })?;
    let mut pasted = Pasted::binary(code);
    pasted
        .notes
        .push(format!("The file's headers name {}. Its first code object is ranked here.", listed(targets, "and")));
    Ok(pasted)
}
