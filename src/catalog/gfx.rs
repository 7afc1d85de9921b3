//! A GPU's place in the line of generations, read from its name.

/// The digits of a `gfx` name as a hexadecimal number, which orders GPUs: gfx90a < gfx942 < gfx1010.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gfx(pub u16);

impl Gfx {
    pub const GFX7: Self = Self(0x700);
    pub const GFX9: Self = Self(0x900);
    pub const GFX10: Self = Self(0x1000);
    pub const GFX12: Self = Self(0x1200);

    /// Reads `gfx942`. A generation (`gfx10`) or a generic target (`gfx9-4-generic`) counts as its first member.
    pub fn of(name: &str) -> Option<Self> {
        let mut parts = name.strip_prefix("gfx")?.split('-');
        let digits = parts.next()?;
        let number = u16::from_str_radix(digits, 16).ok()?;
        if digits.len() > 2 {
            return Some(Self(number));
        }
        let minor = parts.next().and_then(|minor| minor.parse::<u16>().ok()).unwrap_or(0);
        Some(Self(number << 8 | minor << 4))
    }

    /// gfx1250, gfx1251 and their generic target.
    pub fn is_cdna5(self) -> bool {
        self.0 >> 4 == 0x125
    }

    /// gfx90a, gfx942 and gfx950 keep their AGPRs after their VGPRs.
    pub fn has_one_vector_file(self) -> bool {
        matches!(self.0, 0x90a | 0x940..=0x950)
    }

    /// 9 for gfx90a, and 11 for gfx1100.
    pub fn generation(self) -> u8 {
        ((self.0 >> 12) * 10 + (self.0 >> 8 & 15)) as u8
    }
}

/// The GPUs that a row of a table in `data/` is for.
#[derive(Debug)]
pub struct GfxRanges(Vec<(Gfx, Gfx)>);

impl GfxRanges {
    /// Reads `gfx900-gfx906,gfx90c`, or `*` for all.
    pub fn parse(text: &str) -> Self {
        let range = |range: &str| {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            Gfx::of(first).zip(Gfx::of(last)).expect("the GPUs in data/ are well formed")
        };
        Self(if text == "*" { vec![(Gfx(0), Gfx(u16::MAX))] } else { text.split(',').map(range).collect() })
    }

    pub fn has(&self, gfx: Gfx) -> bool {
        self.0.iter().any(|&(first, last)| (first..=last).contains(&gfx))
    }

    pub fn contains(&self, gpu: &str) -> bool {
        Gfx::of(gpu).is_some_and(|gfx| self.has(gfx))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn orders_gpus_and_generic_targets() {
        let names =
            ["gfx803", "gfx9-generic", "gfx90a", "gfx9-4-generic", "gfx950", "gfx10", "gfx10-3-generic", "gfx1250"];
        assert!(names.map(|name| Gfx::of(name).unwrap()).is_sorted_by(|a, b| a < b));
        assert_eq!(Gfx::of("tonga"), None);
    }
}
