//! A kernel descriptor, from its directives and back to them. `data/descriptor.tsv` has the layout.

use std::ops::Range;
use std::sync::LazyLock;

use super::header::Platform;
use crate::catalog::{Gfx, GfxRanges, data_rows};

pub const DESCRIPTOR_SIZE: usize = 64;
/// Where the distance from the descriptor to its kernel's code lies.
pub const ENTRY_OFFSET: usize = 16;
/// What every directive's name starts with.
pub const PREFIX: &str = ".amdhsa_";

/// Each as its lowest bit and its width.
const VGPR_BLOCKS: (u32, u32) = (384, 6);
const SGPR_BLOCKS: (u32, u32) = (390, 4);
const ACCUM_OFFSET: (u32, u32) = (352, 6);
/// gfx802 and gfx805 must always ask for this many.
const FIXED_SGPRS: u32 = 96;

pub struct Directive {
    /// Without [`PREFIX`].
    pub name: &'static str,
    gpus: GfxRanges,
    bits: (u32, u32),
    default: Option<u32>,
    user_sgprs: u32,
}

impl Directive {
    pub fn all() -> &'static [Self] {
        static ALL: LazyLock<Vec<Directive>> = LazyLock::new(|| {
            let row = |[name, gpus, low, width, default, user_sgprs]: [&'static str; 6]| Directive {
                name,
                gpus: GfxRanges::parse(gpus),
                bits: low.parse().ok().zip(width.parse().ok()).expect("a directive's bits are numbers"),
                default: default.parse().ok(),
                user_sgprs: user_sgprs.parse().unwrap_or(0),
            };
            data_rows(include_str!("../../data/descriptor.tsv")).map(row).collect()
        });
        &ALL
    }

    pub fn on(gfx: Gfx) -> impl Iterator<Item = &'static Self> {
        Self::all().iter().filter(move |directive| directive.gpus.has(gfx))
    }

    pub fn named(name: &str, gfx: Gfx) -> Option<&'static Self> {
        Self::all().iter().find(|directive| directive.name == name && directive.gpus.has(gfx))
    }

    /// The directive of another GPU that has this one's bits, under this name or another that it took over.
    pub fn counterpart(&self, gfx: Gfx) -> Option<&'static Self> {
        let is_renamed =
            |other: &&Self| other.bits == self.bits && [self, other].iter().all(|it| it.name.contains("private"));
        Self::named(self.name, gfx).or_else(|| Self::on(gfx).find(is_renamed))
    }
}

/// Why a descriptor was refused, and which directive is at fault.
#[derive(Debug, PartialEq, Eq)]
pub struct Fault {
    pub directive: &'static str,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Descriptor {
    pub bytes: [u8; DESCRIPTOR_SIZE],
    gfx: Gfx,
}

impl Descriptor {
    pub fn read(bytes: &[u8], gfx: Gfx) -> Option<Self> {
        Some(Self { bytes: *bytes.first_chunk()?, gfx })
    }

    fn bits(&self, (low, width): (u32, u32)) -> u32 {
        let dword = u32::from_le_bytes(self.bytes.as_chunks().0[low as usize / 32]);
        dword >> (low % 32) & ((1u64 << width) - 1) as u32
    }

    fn set(&mut self, (low, _): (u32, u32), value: u32) {
        let dword = &mut self.bytes.as_chunks_mut().0[low as usize / 32];
        *dword = (u32::from_le_bytes(*dword) | value << (low % 32)).to_le_bytes();
    }

    /// The value of a directive that has bits of its own; 0 where the GPU has none of that name.
    pub fn get(&self, name: &str) -> u32 {
        Directive::named(name, self.gfx).map_or(0, |directive| self.bits(directive.bits))
    }

    pub fn wave(&self) -> u8 {
        if self.get("wavefront_size32") == 1 || self.gfx.is_cdna5() { 32 } else { 64 }
    }

    fn vgpr_granule(&self) -> u32 {
        match self.wave() {
            _ if self.gfx.is_cdna5() => 16,
            64 if !self.gfx.has_one_vector_file() => 4,
            _ => 8,
        }
    }

    /// With the AGPRs, where one file holds both.
    pub fn vgprs(&self) -> u32 {
        (self.bits(VGPR_BLOCKS) + 1) * self.vgpr_granule()
    }

    /// Where the AGPRs start in that file.
    pub fn accum_offset(&self) -> Option<u32> {
        self.gfx.has_one_vector_file().then(|| 4 * (self.bits(ACCUM_OFFSET) + 1))
    }

    /// With VCC and its like. From gfx10 on every wave has all of them.
    pub fn sgprs(&self) -> Option<u32> {
        (self.gfx < Gfx::GFX10).then(|| 8 * (self.bits(SGPR_BLOCKS) + 1))
    }

    /// What a kernel finds in its first SGPRs, by the directives that ask for it.
    pub fn first_sgprs(&self) -> Vec<(&'static str, Range<u32>)> {
        let (mut found, mut next) = (Vec::new(), 0);
        let mut take = |next: &mut u32, name, count| {
            found.extend((count > 0).then_some((name, *next..*next + count)));
            *next += count;
        };
        Directive::on(self.gfx).for_each(|it| take(&mut next, it.name, it.user_sgprs * self.bits(it.bits)));
        next = next.max(self.get("user_sgpr_count"));
        let mut system = Vec::from_iter(Directive::on(self.gfx).filter(|it| it.name.starts_with("system_sgpr")));
        // The offset into scratch comes last, though its bit is the lowest. gfx12 has the ids in trap registers.
        system.sort_by_key(|it| !it.name.contains("workgroup"));
        system.retain(|it| self.gfx < Gfx::GFX12 || !it.name.contains("_id_"));
        system.iter().for_each(|it| take(&mut next, it.name, self.bits(it.bits)));
        found
    }

    /// `given` has names without [`PREFIX`], each of which the GPU has. The distance to the code is left 0.
    pub fn build(platform: &Platform, given: &[(&'static str, i64)]) -> Result<Self, Fault> {
        let gfx = platform.gfx;
        let stated = |name: &str| given.iter().find(|it| it.0 == name).map(|it| it.1);
        let within = |directive: &'static str, default: Option<u32>, range: Range<u64>| {
            let fault = |why: String| Fault { directive, message: format!("`{PREFIX}{directive}` {why}") };
            let value = stated(directive).or(default.map(i64::from)).ok_or_else(|| fault("is missing".into()))?;
            let fits = u64::try_from(value).is_ok_and(|value| range.contains(&value));
            let refusal = || fault(format!("is {value}, and must be {} to {} here", range.start, range.end - 1));
            fits.then_some(value as u32).ok_or_else(refusal)
        };
        let mut descriptor = Self { bytes: [0; DESCRIPTOR_SIZE], gfx };
        let mut user_sgprs = 0;
        for directive in Directive::on(gfx).filter(|it| it.bits.1 > 0 && it.name != "user_sgpr_count") {
            let (default, range) = match directive.name {
                "wavefront_size32" => (Some((platform.wave == 32).into()), u64::from(gfx.is_cdna5())..2),
                "workgroup_processor_mode" => (Some((!platform.is_cu_mode).into()), 0..2),
                "system_vgpr_workitem_id" => (directive.default, 0..3),
                _ => (directive.default, 0..1 << directive.bits.1),
            };
            let value = within(directive.name, default, range)?;
            user_sgprs += directive.user_sgprs * value;
            descriptor.set(directive.bits, value);
        }
        let count = Directive::named("user_sgpr_count", gfx).map_or((0, 0), |it| it.bits);
        let most = if gfx.is_cdna5() { 32 } else { 16 };
        if user_sgprs > most {
            let message = format!("these directives ask for {user_sgprs} user SGPRs, and there are {most}");
            return Err(Fault { directive: "user_sgpr_count", message });
        }
        descriptor.set(count, within("user_sgpr_count", Some(user_sgprs), user_sgprs.into()..1 << count.1)?);

        let granule = descriptor.vgpr_granule();
        let vgprs = within("next_free_vgpr", None, 0..u64::from(64 * granule) + 1)?.max(1);
        descriptor.set(VGPR_BLOCKS, vgprs.div_ceil(granule) - 1);
        if gfx.has_one_vector_file() {
            let offset = within("accum_offset", None, 4..u64::from(vgprs.next_multiple_of(4).min(256)) + 1)?;
            if offset % 4 != 0 {
                let message = format!("`{PREFIX}accum_offset` is {offset}, and must be a multiple of 4");
                return Err(Fault { directive: "accum_offset", message });
            }
            descriptor.set(ACCUM_OFFSET, offset / 4 - 1);
        }
        let room = if descriptor.wave() == 32 { 0 } else { (256 - descriptor.vgprs().min(256)) / 8 };
        within("shared_vgpr_count", Some(0), 0..u64::from(room) + 1)?;

        let replays = u32::from(platform.xnack.may_be_on());
        let xnack =
            within("reserve_xnack_mask", Some(replays), replays.into()..u64::from(replays) + 1).map_err(|fault| {
                let id = platform.target_id();
                let message = format!(
                    "`{PREFIX}reserve_xnack_mask` must be {replays} for {id}; the target's `xnack` setting decides it"
                );
                Fault { message, ..fault }
            })?;
        let [vcc, flat_scratch] = ["reserve_vcc", "reserve_flat_scratch"].map(|name| within(name, Some(1), 0..2));
        let extra = extra_sgprs(gfx, vcc? == 1, flat_scratch? == 1, xnack == 1);
        let most = match gfx.generation() {
            _ if has_fixed_sgprs(gfx) => FIXED_SGPRS - extra,
            ..8 => 104 - extra,
            8 | 9 => 102,
            _ => 128,
        };
        let sgprs = within("next_free_sgpr", None, 0..u64::from(most) + 1)? + extra;
        if gfx < Gfx::GFX10 {
            descriptor.set(SGPR_BLOCKS, if has_fixed_sgprs(gfx) { FIXED_SGPRS } else { sgprs.max(1) }.div_ceil(8) - 1);
        }
        Ok(descriptor)
    }

    /// Directives that give these very bytes, but for the distance to the code, if there are such.
    pub fn directives(&self, platform: &Platform) -> Option<Vec<(&'static str, i64)>> {
        let mut wanted = *self;
        wanted.bytes[ENTRY_OFFSET..][..8].fill(0);
        // The bits do not say what was reserved, so this reserves as much as they leave room for.
        [(1, 1), (1, 0), (0, 0)].into_iter().find_map(|(vcc, flat_scratch)| {
            let extra = extra_sgprs(self.gfx, vcc == 1, flat_scratch == 1, platform.xnack.may_be_on());
            let value = |directive: &Directive| match directive.name {
                "next_free_vgpr" => Some(self.vgprs()),
                "next_free_sgpr" => Some(self.sgprs().map_or(106, |all| all.saturating_sub(extra).min(102))),
                "accum_offset" => self.accum_offset(),
                "reserve_vcc" => Some(vcc),
                "reserve_flat_scratch" => Some(flat_scratch),
                "reserve_xnack_mask" => None,
                _ => Some(self.bits(directive.bits)),
            };
            let stated = |it: &Directive| value(it).filter(|&value| Some(value) != it.default).map(i64::from);
            let given = Vec::from_iter(Directive::on(self.gfx).filter_map(|it| Some((it.name, stated(it)?))));
            (Self::build(platform, &given) == Ok(wanted)).then_some(given)
        })
    }
}

fn has_fixed_sgprs(gfx: Gfx) -> bool {
    matches!(gfx, Gfx(0x802 | 0x805))
}

/// The SGPRs that lie after a kernel's own. Each pair that is kept needs room for those above it too.
pub fn extra_sgprs(gfx: Gfx, vcc: bool, flat_scratch: bool, xnack: bool) -> u32 {
    match gfx.generation() {
        ..8 if flat_scratch => 4,
        8 | 9 if flat_scratch || gfx >= Gfx(0x940) => 6,
        8 | 9 if xnack => 4,
        _ => 2 * u32::from(vcc),
    }
}
