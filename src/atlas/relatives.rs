//! How an instruction relates to others: across generations, and by name.

use super::{Atlas, Place};
use crate::catalog::{FormatLayout, GpuId, GpuSet, MnemonicId};

/// `f32`, `b64`, `x2`, `dwordx4`, `rtn`, `16x16x4`: parts that tell siblings apart.
fn is_qualifier(part: &str) -> bool {
    let letters = part.trim_end_matches(|c: char| c.is_ascii_digit());
    part.starts_with(|c: char| c.is_ascii_digit())
        || letters.len() < part.len() && ["b", "i", "u", "f", "bf", "fp", "iu", "x", "d", "dwordx"].contains(&letters)
        || ["rtn", "dword", "byte", "ubyte", "sbyte", "short", "ushort", "sshort"].contains(&part)
}

/// `v_add` for `v_add_f32`.
fn stem(name: &str) -> &str {
    let mut cuts = name.match_indices('_').map(|(at, _)| at).skip(1);
    &name[..cuts.find(|&at| name[at + 1..].split('_').next().is_some_and(is_qualifier)).unwrap_or(name.len())]
}

impl Atlas {
    /// What `mnemonic` does on `gpu`, through all generations, oldest first: each name and set of opcodes and layouts
    /// that it has, with the GPUs.
    pub fn eras(&self, mnemonic: MnemonicId, gpu: GpuId) -> Vec<(MnemonicId, Vec<Place>, GpuSet)> {
        let (mut eras, mut places): (Vec<(MnemonicId, Vec<_>, GpuSet)>, _) = (Vec::new(), Vec::new());
        for (other, facts) in self.isa().gpus.entries() {
            let Some(name) = self.counterpart(mnemonic, gpu, other) else { continue };
            let layout_since = |format| FormatLayout::find(format, facts).map(FormatLayout::since);
            places.clear();
            places.extend(self.places_on(name, other).map(|place| (place, layout_since(place.format))));
            match eras.iter_mut().find(|era| era.0 == name && era.1 == places) {
                Some(era) => era.2 = era.2 | GpuSet::from_iter([other]),
                None => eras.push((name, places.clone(), GpuSet::from_iter([other]))),
            }
        }
        eras.into_iter().map(|(name, places, gpus)| (name, places.iter().map(|it| it.0).collect(), gpus)).collect()
    }

    /// The start that its siblings' names share, and those siblings on `gpu`.
    pub fn siblings(&self, mnemonic: MnemonicId, gpu: GpuId) -> (&str, Vec<MnemonicId>) {
        let mut start = stem(self.isa().name(mnemonic));
        loop {
            let shares =
                |name: &str| name.strip_prefix(start).is_some_and(|rest| !rest.starts_with(char::is_alphabetic));
            let alike = self.isa().mnemonics.range_of(start, |it| it.name.get(..start.len()).unwrap_or(&it.name));
            let others = alike.map(MnemonicId::new).filter(|&id| id != mnemonic && self.has(gpu, id));
            let siblings: Vec<_> = others.filter(|&id| shares(self.isa().name(id))).collect();
            let without_last_part = start.rsplit_once('_').map(|(shorter, _)| shorter).filter(|it| it.contains('_'));
            let without_number = Some(start.trim_end_matches(|c: char| c.is_ascii_digit())).filter(|it| *it != start);
            match without_number.or(without_last_part) {
                Some(shorter) if siblings.len() < 3 => start = shorter,
                _ => return (start, siblings),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stem_ends_before_the_first_type() {
        let names = ["v_add_co_u32", "ds_read2_b32", "v_mfma_f32_16x16x4_f32", "global_load_dwordx4", "s_nop"];
        assert_eq!(names.map(stem), ["v_add_co", "ds_read2", "v_mfma", "global_load", "s_nop"]);
    }
}
