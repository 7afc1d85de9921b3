//! One GPU in one mode, and the tables that are built for it as they are first needed.

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use super::dispatch::{ByOpcode, Dispatch, by_opcode};
use super::family::{Family, Kinship};
use super::form::Form;
use super::pattern::{Patterns, Spelling};
use super::stencil_index::Stencils;
use super::widths::Siblings;
use crate::amdgpu::chip::Chip;
use crate::amdgpu::syntax::spellings::{self, Spellings};
use crate::atlas::Atlas;
use crate::catalog::{Amdgpu, Catalog, FeatureSet, FormatLayout, Gfx, GpuId, MnemonicId, Record, RecordId, Suffix};
use crate::nearest;
use crate::object::{Platform, Setting};
use crate::wording::listed;

/// How a GPU is set up. The default is `llvm-mc`'s: wave32 from gfx10 on, and the GPU's own features.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Mode {
    /// 32 or 64.
    pub wave: Option<u8>,
    /// As `llvm-mc -mattr` takes them: `+real-true16,-xnack`.
    pub features: String,
}

impl Mode {
    /// Sets the wave size.
    pub fn with_wave(self, wave: u8) -> Self {
        Self { wave: Some(wave), ..self }
    }

    /// Sets the features.
    pub fn with_features(self, features: impl Into<String>) -> Self {
        Self { features: features.into(), ..self }
    }

    pub fn sets_wave(&self) -> bool {
        self.wave.is_some() || self.features.to_ascii_lowercase().contains("wavefrontsize")
    }

    /// With the settings of a target id, such as `gfx90a:xnack-`, as features.
    pub(super) fn with_settings_of(&self, gpu: &str) -> Self {
        let mut mode = self.clone();
        for setting in gpu.to_ascii_lowercase().split(':').skip(1).map(str::trim) {
            if let Some(name @ ("xnack" | "sramecc")) = setting.strip_suffix(['+', '-']) {
                mode.features = format!("{}{name},{}", &setting[name.len()..], mode.features);
            }
        }
        mode
    }
}

/// Why a GPU or a mode was refused.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum TargetError {
    /// The catalog has no GPU of that name.
    #[error("{0}")]
    UnknownGpu(String),
    /// The GPU has no such wave size, or there is no such feature.
    #[error("{0}")]
    UnknownMode(String),
}

/// An assembler and disassembler for one GPU. Making one is cheap, it gets faster with use,
/// and threads may share it.
pub struct Target {
    atlas: Atlas,
    gpu: GpuId,
    mode: Mode,
    features: FeatureSet,
    pub(crate) chip: Chip,
    /// By requirement index.
    pub(crate) met: Vec<bool>,
    /// The same with true16 switched over, unless the mode names that feature: `v1` and `v1.l` are then both taken.
    pub(crate) met_in_other_spelling: Option<Vec<bool>>,
    /// Both spellings are taken, and `v1` is the one that LLVM prints.
    pub(crate) prints_whole_registers: bool,
    families: Mutex<FxHashMap<Kinship, Arc<Family>>>,
    forms: Slots<Form>,
    patterns: Slots<Patterns>,
    siblings: Slots<Siblings>,
    spellings: OnceLock<Spellings<(Arc<Patterns>, Suffix)>>,
    pub(super) dispatch: Dispatch,
    pub(super) stencils: Mutex<Stencils>,
    /// How much code it has been asked to list.
    pub(crate) listed_bytes: AtomicUsize,
    by_opcode: OnceLock<ByOpcode>,
    other_modes: OnceLock<Vec<(String, Target)>>,
}

/// A long list of values that are each made on first use. Most never are, so it allocates in pages.
struct Slots<T>(Vec<OnceLock<Box<Page<T>>>>);

type Page<T> = [OnceLock<Arc<T>>; PAGE_SLOTS];
const PAGE_SLOTS: usize = 8;

impl<T> Slots<T> {
    fn new(length: usize) -> Self {
        Self((0..length.div_ceil(PAGE_SLOTS)).map(|_| OnceLock::new()).collect())
    }

    fn made(&self) -> impl Iterator<Item = &T> {
        self.0.iter().filter_map(OnceLock::get).flat_map(|page| page.iter()).filter_map(|slot| Some(&**slot.get()?))
    }

    #[inline]
    fn get_or_make(&self, index: usize, make: impl FnOnce() -> T) -> &Arc<T> {
        let page = self.0[index / PAGE_SLOTS].get_or_init(Box::default);
        page[index % PAGE_SLOTS].get_or_init(|| Arc::new(make()))
    }
}

/// The feature that makes a 16-bit operand half of a register (`v1.l`), not a whole one.
const TRUE16: &str = "real-true16";

fn true16_switched(isa: &Amdgpu, features: &FeatureSet) -> Option<FeatureSet> {
    let true16 = isa.feature_named(TRUE16).filter(|_| features.has_named(isa, "true16"))?;
    let mut switched = features.clone();
    if features.has(true16) {
        switched.disable(isa, true16)
    } else {
        switched.enable(isa, true16)
    }
    Some(switched)
}

pub fn unknown_gpu(isa: &Amdgpu, name: &str) -> TargetError {
    let (shown, lower): (String, _) = (name.trim().chars().take(60).collect(), name.trim().to_lowercase());
    let sharing = isa.gpus_sharing(name);
    TargetError::UnknownGpu(match &isa.gpus_near(name)[..] {
        _ if !sharing.is_empty() => {
            format!("`{shown}` may be {}; rocminfo says which one you have", listed(sharing, "or"))
        }
        _ if crate::catalog::ptx::is_ptx_target(&lower) || lower.contains("ptx") => {
            "PTX has no binary encoding, so it cannot be encoded or decoded".to_owned()
        }
        [] => format!("`{shown}` is not a known GPU; give a name such as gfx942, MI300X or rdna3"),
        near => format!("`{shown}` is not a known GPU; the nearest names are {}", listed(near, "and")),
    })
}

impl Target {
    /// Takes a GPU's name (`gfx942`), a target id (`gfx90a:xnack-`), an LLVM name (`tonga`),
    /// a product (`MI300X`), a chip (`navi31`) or an architecture (`rdna4`).
    pub fn new(catalog: &Catalog, gpu: &str, mode: &Mode) -> Result<Self, TargetError> {
        let isa = catalog.amdgpu();
        Self::for_gpu(
            &Atlas::new(catalog.clone()),
            isa.resolve_gpu(gpu).ok_or_else(|| unknown_gpu(isa, gpu))?,
            &mode.with_settings_of(gpu),
        )
    }

    /// About the bytes in its tables, which grow with each new mnemonic.
    pub(super) fn tables_size(&self) -> usize {
        const EMPTY: usize = 50_000;
        const FORM: usize = 1200;
        const PATTERN: usize = 300;
        let stencils = self.stencils().size();
        EMPTY
            + stencils
            + FORM * self.forms.made().count()
            + PATTERN * self.patterns.made().map(|it| it.list.len()).sum::<usize>()
    }

    pub(crate) fn for_gpu(atlas: &Atlas, id: GpuId, mode: &Mode) -> Result<Self, TargetError> {
        let (isa, gpu) = (atlas.isa(), &atlas.isa().gpus[id]);
        let refuse = |message| Err(TargetError::UnknownMode(message));
        let (mut features, mut wave) = (gpu.feature_set(isa), mode.wave);
        for item in mode.features.split([',', ' ']).filter(|item| !item.is_empty()) {
            let (name, is_on) = (item.trim_start_matches(['+', '-']).to_lowercase(), !item.starts_with('-'));
            match (name.as_str(), isa.feature_named(&name)) {
                ("wavefrontsize32" | "wavefrontsize64", _) => {
                    let size = if name.ends_with("64") == is_on { 64 } else { 32 };
                    if wave.replace(size).is_some_and(|other| other != size) {
                        return refuse("the mode asks for both wave sizes".to_owned());
                    }
                }
                (_, Some(feature)) if is_on => features.enable(isa, feature),
                (_, Some(feature)) => features.disable(isa, feature),
                (_, None) => {
                    let name: String = name.chars().take(60).collect();
                    let nearest = nearest::closest(&name, isa.features.iter().map(|feature| feature.name.as_str()), 1);
                    return refuse(format!("`{name}` is not a feature; the nearest is {}", nearest.concat()));
                }
            }
        }
        let wave = wave.unwrap_or(gpu.wave_sizes[0]);
        if !gpu.wave_sizes.contains(&wave) {
            let sizes = listed(gpu.wave_sizes.iter().map(u8::to_string), "or");
            return refuse(format!("{} runs waves of {sizes} lanes, not {wave}", gpu.name));
        }
        features.set_wave(isa, wave);
        let target = Self::with_features(atlas, id, features, !mode.features.to_lowercase().contains(TRUE16));
        Ok(Self { mode: mode.clone(), ..target })
    }

    /// As it was asked for.
    pub fn mode(&self) -> &Mode {
        &self.mode
    }

    /// Whether the GPU has one of LLVM's features in this mode.
    pub fn has_feature(&self, name: &str) -> bool {
        self.features.has_named(self.isa(), name)
    }

    /// What an object for it says in its header.
    pub fn platform(&self) -> Platform {
        let features = self.mode.features.to_ascii_lowercase();
        let setting =
            |name: &str| match features.split([',', ' ']).rfind(|it| it.trim_start_matches(['+', '-']) == name) {
                _ if !self.has_feature(&format!("{name}-support")) => Setting::Unsupported,
                Some(stated) if stated.starts_with('-') => Setting::Off,
                Some(_) => Setting::On,
                None => Setting::Any,
            };
        let mut platform = Platform::new(self.gpu(), self.wave());
        (platform.xnack, platform.sramecc) = (setting("xnack"), setting("sramecc"));
        platform.is_cu_mode = self.has_feature("cumode");
        platform
    }

    fn with_features(atlas: &Atlas, gpu: GpuId, features: FeatureSet, takes_both_spellings: bool) -> Self {
        let isa = atlas.isa();
        let other_spelling = true16_switched(isa, &features).filter(|_| takes_both_spellings);
        Self {
            atlas: atlas.clone(),
            gpu,
            mode: Mode::default(),
            chip: Chip::new(isa, gpu, &features),
            met: features.requirements_met(isa),
            prints_whole_registers: other_spelling.is_some() && !features.has_named(isa, TRUE16),
            met_in_other_spelling: other_spelling.map(|features| features.requirements_met(isa)),
            features,
            families: Mutex::default(),
            forms: Slots::new(isa.records.len()),
            patterns: Slots::new(isa.mnemonics.len()),
            siblings: Slots::new(isa.mnemonics.len()),
            spellings: OnceLock::new(),
            dispatch: Dispatch::new(isa),
            stencils: Mutex::default(),
            listed_bytes: AtomicUsize::new(0),
            by_opcode: OnceLock::new(),
            other_modes: OnceLock::new(),
        }
    }

    /// The GPU's own name, such as `gfx942`, whatever it was called in [`Target::new`].
    pub fn gpu(&self) -> &str {
        &self.chip.name
    }

    /// The number in that name, or 0.
    pub fn gfx(&self) -> Gfx {
        self.chip.gfx
    }

    /// The number of lanes in a wave: 32 or 64.
    pub fn wave(&self) -> u8 {
        self.chip.wave
    }

    pub fn gpu_id(&self) -> GpuId {
        self.gpu
    }

    pub fn catalog(&self) -> &Catalog {
        &self.atlas.catalog
    }

    pub fn atlas(&self) -> &Atlas {
        &self.atlas
    }

    pub(crate) fn isa(&self) -> &Amdgpu {
        self.atlas.isa()
    }

    pub(crate) fn layout_of(&self, bits: u128) -> Option<&'static FormatLayout> {
        FormatLayout::identify(bits, &self.isa().gpus[self.gpu_id()])
    }

    /// Whether a record applies in this mode.
    pub fn has_record(&self, record: &Record) -> bool {
        self.met[record.requirement.index()] && self.has_encoding(record)
    }

    /// A record may pass the predicates of a GPU whose encoding it is not.
    pub(crate) fn has_encoding(&self, record: &Record) -> bool {
        let isa = self.isa();
        let has_format = || self.layout_of(record.bits).is_some_and(|layout| layout.name == isa.format_of(record));
        isa.is_native(record, self.gpu) || isa.gpus_of(record).contains(self.gpu) && has_format()
    }

    #[inline]
    pub(crate) fn form(&self, record: RecordId) -> &Form {
        self.shared_form(record)
    }

    #[inline]
    pub(super) fn shared_form(&self, id: RecordId) -> &Arc<Form> {
        self.form_of(id, || self.isa().records.copy_of(id))
    }

    /// For a caller that may have the record at hand.
    #[inline]
    pub(super) fn form_of(&self, id: RecordId, record: impl FnOnce() -> Record) -> &Arc<Form> {
        self.forms.get_or_make(id.index(), || self.new_form(id, &record()))
    }

    fn new_form(&self, id: RecordId, record: &Record) -> Form {
        let (isa, chip) = (self.isa(), &self.chip);
        let mut families = self.families.lock().unwrap_or_else(PoisonError::into_inner);
        let family = families.entry(Kinship::of(isa, record));
        let family = family.or_insert_with_key(|kinship| Arc::new(Family::new(isa, kinship, chip))).clone();
        Form::new(isa, id, record, family, chip)
    }

    /// Those of a mnemonic whose forms pick their widths.
    pub(super) fn siblings(&self, mnemonic: MnemonicId) -> &Siblings {
        self.siblings.get_or_make(mnemonic.index(), || Siblings::new(self, mnemonic))
    }

    #[inline]
    pub(crate) fn patterns(&self, mnemonic: MnemonicId) -> &Arc<Patterns> {
        self.patterns.get_or_make(mnemonic.index(), || Patterns::new(self, mnemonic))
    }

    /// The records of every GPU that can be decoded.
    pub(crate) fn records_by_opcode(&self) -> &ByOpcode {
        self.by_opcode.get_or_init(|| by_opcode(self.isa()))
    }

    /// The mnemonic at `start` and where it ends, if a space or the end of the line follows it.
    #[inline]
    pub(crate) fn spelling_at(&self, line: &str, start: usize) -> Option<(Spelling<'_>, usize)> {
        let make = |name: &str| spellings::search(self.isa(), name).map(|it| (self.patterns(it.0).clone(), it.1));
        let ((patterns, suffix), end) = self.spellings.get_or_init(Spellings::new).find(line, start, make)?;
        Some(((patterns, *suffix), end))
    }

    /// The same GPU with its other wave size, and with true16 switched over; each with words for the change.
    pub(crate) fn other_modes(&self) -> &[(String, Target)] {
        self.other_modes.get_or_init(|| {
            let isa = self.isa();
            let mut modes = Vec::new();
            for &wave in isa.gpus[self.gpu].wave_sizes.iter().filter(|&&wave| wave != self.chip.wave) {
                let mut features = self.features.clone();
                features.set_wave(isa, wave);
                modes.push((format!("wave {wave}"), features));
            }
            if let Some(features) = true16_switched(isa, &self.features) {
                let sign = if features.has_named(isa, TRUE16) { '+' } else { '-' };
                modes.push((format!("the feature {sign}{TRUE16}"), features));
            }
            modes
                .into_iter()
                .map(|(change, features)| {
                    let takes_both = self.met_in_other_spelling.is_some();
                    (change, Self::with_features(&self.atlas, self.gpu, features, takes_both))
                })
                .collect()
        })
    }

    /// This target if it has the record, or else the same GPU in a mode that has it.
    pub fn in_mode_for(&self, record: RecordId) -> Option<&Target> {
        let has_it = |target: &&Target| target.has_record(&self.isa().records[record]);
        Some(self).filter(has_it).or_else(|| self.other_modes().iter().map(|(_, target)| target).find(has_it))
    }
}

impl std::fmt::Debug for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Target").field("gpu", &self.gpu()).field("wave", &self.wave()).finish_non_exhaustive()
    }
}
