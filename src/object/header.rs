//! Which GPU a code object is for. The numbers are those of LLVM's "User Guide for AMDGPU Backend".

use super::number;
use crate::catalog::{Gfx, target_id};

/// The GPUs by the low byte of `e_flags`, from 0x20. `-` marks a number that is not in use.
const MACHINES: &str = "\
    600 601 700 701 702 703 704 - 801 802 803 810 900 902 904 906 \
    908 909 90c 1010 1011 1012 1030 1031 1032 1033 602 705 805 1035 1034 90a \
    940 1100 1013 1150 1103 1036 1101 1102 1200 1250 1151 941 942 - 1201 950 \
    1310 9-generic 10-1-generic 10-3-generic 11-generic 1152 - 1154 \
    1153 12-generic 1251 12-5-generic 1172 1170 1171 9-4-generic \
    - - 11-7-generic 13-generic";

const FIRST_MACHINE: usize = 0x20;

/// Whether code needs a feature on or off, as a target id says after a colon. The order is that of their numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    Unsupported,
    Any,
    Off,
    On,
}

impl Setting {
    pub fn may_be_on(self) -> bool {
        matches!(self, Self::Any | Self::On)
    }
}

/// All that an object's header and descriptors depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Platform {
    /// Its name without `gfx`; empty for a GPU that has no number.
    machine: &'static str,
    pub gfx: Gfx,
    /// That of the code object, 4 to 6.
    pub version: u8,
    pub xnack: Setting,
    pub sramecc: Setting,
    /// These two are only what descriptors default to.
    pub wave: u8,
    pub is_cu_mode: bool,
}

impl Platform {
    /// For the newest version, and with no feature supported.
    pub fn new(gpu: &str, wave: u8) -> Self {
        let machine = MACHINES.split(' ').find(|name| gpu.strip_prefix("gfx") == Some(name)).unwrap_or_default();
        let (gfx, none) = (Gfx::of(gpu).unwrap_or(Gfx(0)), Setting::Unsupported);
        Self { machine, gfx, version: 6, xnack: none, sramecc: none, wave, is_cu_mode: false }
    }

    pub(super) fn from_flags(flags: u32, version: u8) -> Option<Self> {
        let name =
            MACHINES.split(' ').nth((flags as usize & 0xff).checked_sub(FIRST_MACHINE)?).filter(|name| *name != "-")?;
        let settings = [Setting::Unsupported, Setting::Any, Setting::Off, Setting::On];
        let [xnack, sramecc] =
            [8, 10].map(|shift| settings[if version >= 4 { flags as usize >> shift & 3 } else { 0 }]);
        Some(Self { version, xnack, sramecc, ..Self::new(&format!("gfx{name}"), 64) })
    }

    pub(super) fn flags(&self) -> u32 {
        const FIRST_GENERIC_VERSION: u32 = 1 << 24;
        let number = MACHINES.split(' ').position(|name| name == self.machine).map_or(0, |at| at + FIRST_MACHINE);
        let generic = if self.is_generic() { FIRST_GENERIC_VERSION } else { 0 };
        number as u32 | (self.xnack as u32) << 8 | (self.sramecc as u32) << 10 | generic
    }

    pub fn is_generic(&self) -> bool {
        self.machine.ends_with("generic")
    }

    /// `gfx90a:sramecc+:xnack-`.
    pub fn target_id(&self) -> String {
        let stated = [("sramecc", self.sramecc), ("xnack", self.xnack)].map(|(name, setting)| match setting {
            Setting::Off => format!(":{name}-"),
            Setting::On => format!(":{name}+"),
            _ => String::new(),
        });
        format!("gfx{}{}", self.machine, stated.concat())
    }

    /// Takes settings such as `xnack-`, or says why the GPU or an earlier setting rules one out.
    pub fn with_settings<'s>(mut self, settings: impl IntoIterator<Item = &'s str>) -> Result<Self, String> {
        for written in settings {
            let (wanted, own_id) = (if written.ends_with('+') { Setting::On } else { Setting::Off }, self.target_id());
            let setting = match written.strip_suffix(['+', '-']) {
                Some("xnack") => &mut self.xnack,
                Some("sramecc") => &mut self.sramecc,
                _ => {
                    return Err(format!(
                        "`{written:.40}` is no setting; there are `xnack` and `sramecc`, with `+` or `-`"
                    ));
                }
            };
            if *setting != Setting::Any && *setting != wanted {
                return Err(format!("code for {own_id} cannot have `{written}`"));
            }
            *setting = wanted;
        }
        Ok(self)
    }
}

/// The target id in an ELF header's flags.
pub(super) fn target_from_flags(flags: u32, version: Option<u8>) -> Option<String> {
    Platform::from_flags(flags, version.unwrap_or(0)).map(|platform| platform.target_id())
}

/// The GPU in the ISA note of a version 2 code object.
pub(super) fn target_from_isa_note(note: &[u8]) -> Option<String> {
    Some(match (number(note, 4, 4)?, number(note, 8, 4)?, number(note, 12, 4)?) {
        (0, ..) => return None,
        (8, 0, 0) => "gfx802".into(),
        (8, 0, 4) => "gfx803".into(),
        // An odd stepping meant the even one with XNACK on.
        (9, 0, stepping @ (1 | 3 | 5 | 7)) => format!("gfx90{}:xnack+", stepping - 1),
        (major, minor, stepping) => format!("gfx{major}{minor}{stepping:x}"),
    })
}

/// The GPU to decode a target id for, with a note when it is not the one named.
pub(super) fn gpu_for(target: &str, notes: &mut Vec<String>) -> String {
    let name = target_id::gpu(target);
    if matches!(name, "gfx940" | "gfx941") {
        notes.push(format!("The file is for {name}, which LLVM no longer has; it is read as gfx942."));
        return "gfx942".into();
    }
    name.into()
}
