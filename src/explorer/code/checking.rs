//! What is wrong with a build's kernels, where a wave stopped in one, and what differs between two builds.

use isadex::amdgpu::Target;
use isadex::analysis::check::{Options, Report, Subject, check_unless};
use isadex::analysis::{Comparison, Evidence, Located, Profile, candidates};
use isadex::input::wave_dump::{self, Stop};
use isadex::limits::DUMP_STOPS;
use isadex::object::read_objects_within;
use isadex::wording::{counted, listed};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Build, Choice};
use crate::explorer::{Error, Result, budget};

/// So many places that a PC may be at are looked at.
const MOST_CANDIDATES: usize = 64;

#[derive(Serialize, ToSchema)]
pub(crate) struct Checked {
    /// Null where the kernels are for several.
    pub gpu: Option<String>,
    /// The functions that kernels call are here too.
    pub kernels: Vec<Report>,
    pub notes: Vec<String>,
}

/// One kernel, within the job's budget. A pass or two over the code is paid for by its size, and more is not.
pub(crate) fn report(target: &Target, subject: &Subject, options: Options) -> Result<Report> {
    let paid = std::cell::Cell::new(subject.code.len());
    check_unless(target, subject, options, &|steps| {
        let left = paid.replace(paid.get().saturating_sub(steps));
        if steps > left {
            budget::spend(steps - left)
        } else if left >> 10 != paid.get() >> 10 {
            budget::check()
        } else {
            Ok(())
        }
    })
}

pub(crate) fn check(choice: Choice, build: &Build, options: Options) -> Result<Checked> {
    let mut kernels = Vec::new();
    let notes = choice.each(build, |target, subject| report(target, subject, options).map(|it| kernels.push(it)))?;
    let gpu = kernels.first().map(|it| it.gpu.clone()).filter(|gpu| kernels.iter().all(|it| it.gpu == *gpu));
    Ok(Checked { gpu, kernels, notes })
}

#[derive(Serialize, ToSchema)]
pub(crate) struct Compared {
    /// In the order of the new build, and then those that it lacks.
    pub kernels: Vec<Comparison>,
    pub notes: Vec<String>,
}

/// A kernel that is asked for need only be in one of the two.
pub(crate) fn compare(choice: Choice, builds: [&Build; 2]) -> Result<Compared> {
    let (mut profiles, mut notes, mut lacks) = ([Vec::new(), Vec::new()], Vec::new(), 0);
    for (build, profiles) in builds.into_iter().zip(&mut profiles) {
        match choice
            .each(build, |target, subject| budget::check().map(|()| profiles.push(Profile::new(target, subject))))
        {
            Ok(own) => notes.extend(own),
            Err(error)
                if error.kind == crate::explorer::ErrorKind::NotFound && choice.kernel.is_some() && lacks == 0 =>
            {
                lacks += 1
            }
            Err(error) => return Err(error),
        }
    }
    notes.dedup();
    let [old, new] = profiles;
    Ok(Compared { kernels: isadex::analysis::compare(old, new, &|steps| budget::announce(steps, 0))?, notes })
}

#[derive(Serialize, ToSchema)]
pub(crate) struct Locations {
    /// One for each different PC that is in the file.
    pub locations: Vec<Located>,
    pub notes: Vec<String>,
}

/// The PCs of a request, which has either one or a dump.
pub(crate) fn stops(pc: Option<&str>, dump: Option<&str>, load_address: Option<&str>) -> Result<Vec<Stop>> {
    let wrong = |text: &str, what| Error::bad_request(format!("`{text:.80}` is not {what}."));
    let mut stops = match (pc, dump) {
        (Some(pc), None) => vec![
            Stop::parse(pc)
                .ok_or_else(|| wrong(pc, "an address in hex, nor a name and an offset such as `gemm+0x1c`"))?,
        ],
        (None, Some(dump)) => wave_dump::stops(dump),
        _ => return Err(Error::bad_request("Give either a PC or a dump.")),
    };
    let base = load_address
        .map(|text| wave_dump::address(text).ok_or_else(|| wrong(text, "an address in hex")))
        .transpose()?;
    stops.iter_mut().for_each(|stop| stop.load_address = base.or(stop.load_address));
    if stops.is_empty() {
        return Err(Error::unprocessable(
            "The dump has no PC in it, as rocgdb, the ROCr debug agent or umr print one.",
        ));
    }
    Ok(stops)
}

pub(crate) fn locate(choice: Choice, file: &[u8], stops: &[Stop]) -> Result<Locations> {
    let (selection, most) = choice.select(file)?;
    let more = (stops.len() > DUMP_STOPS)
        .then(|| format!("Only the dump's first {DUMP_STOPS} different PCs were looked for."));
    let stops = &stops[..stops.len().min(DUMP_STOPS)];
    let mut found = Vec::from_iter(stops.iter().map(|_| Vec::<(Evidence, Located)>::new()));
    read_objects_within(file, most, |object| {
        let functions = selection.functions(&object).into_iter().filter(|_| !selection.passes_over(&object));
        for (function, (stop, at)) in functions.flat_map(|function| stops.iter().zip(0..).map(move |it| (function, it)))
        {
            budget::spend(1 + function.name.len() / 8 * usize::from(stop.function.is_some()))?;
            for candidate in
                candidates(stop, function).into_iter().filter(|_| !function.is_alias || stop.function.is_some())
            {
                if found[at].iter().filter(|it| it.0 <= candidate.0).count() < MOST_CANDIDATES {
                    budget::demand(budget::Demand {
                        steps: (function.code.len() + object.image.len() / 16) / 4,
                        bytes: 64 * function.code.len(),
                        is_open_ended: true,
                    })?;
                    let target = selection.target(&object, function, choice.mode)?;
                    found[at].extend(
                        isadex::analysis::locate(&target, &object, function, stop, candidate)
                            .map(|it| (candidate.0, it)),
                    );
                }
            }
        }
        Ok::<_, Error>(())
    })?;
    let (mut locations, mut notes) = (Vec::new(), Vec::from_iter(more));
    for (stop, mut found) in stops.iter().zip(found) {
        let best = found.iter().map(|it| it.0).min();
        found.retain(|it| Some(it.0) == best);
        let asked = stop.pc.map_or_else(|| "That place".into(), |pc| format!("The PC {pc:#x}"));
        match &found[..] {
            [] => notes.push(format!("{asked} is in none of the file's code.")),
            [_] => locations.extend(found.pop().map(|it| it.1)),
            several => {
                let places =
                    several.iter().take(4).map(|(_, it)| format!("`{:.80}+{:#x}` ({})", it.kernel, it.offset, it.gpu));
                let count = if several.len() < MOST_CANDIDATES {
                    counted(several.len(), "place")
                } else {
                    "many places".into()
                };
                notes.push(format!(
                    "{asked} may be at {count}, such as {}: give its load address, its GPU or its kernel.",
                    listed(places, "or")
                ));
            }
        }
    }
    if locations.is_empty() { Err(Error::not_found(notes.join(" "))) } else { Ok(Locations { locations, notes }) }
}
