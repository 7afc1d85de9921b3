//! NVIDIA's targets, and the products and architectures that people name in their place.

use super::data_rows;

const TARGETS: &str = include_str!("../../data/ptx-targets.tsv");

/// Words before and after a product's name that do not change its target.
const BRANDS: [&str; 6] = ["nvidia", "geforce", "tesla", "quadro", "jetson", "agx"];
const EDITIONS: &str = "blackwell edition generation gpu hbm3e hbm3 hbm2e laptop lovelace maxq mobile nvl pcie server \
                        sff super sxm2 sxm4 sxm5 sxm6 sxm ti workstation";

/// A row of `data/ptx-targets.tsv`.
pub struct TargetFacts {
    pub name: &'static str,
    /// The first PTX version that knows it, times ten.
    pub least_ptx: u32,
    architecture: &'static str,
    products: &'static str,
}

impl TargetFacts {
    /// Oldest first.
    pub fn all() -> impl Iterator<Item = Self> {
        data_rows(TARGETS).map(|[name, version, architecture, products]| Self {
            name,
            least_ptx: version.parse().expect("each target has a PTX version"),
            architecture,
            products,
        })
    }

    pub fn of(target: &str) -> Option<Self> {
        Self::all().find(|facts| facts.name == target)
    }

    /// The target of a product, as `nvidia-smi` or people write it, or the first target of an architecture.
    pub fn of_product(typed: &str) -> Option<Self> {
        let typed = key(typed);
        Self::all().find(|facts| facts.other_names().any(|name| key(name) == typed))
    }

    /// Its architecture, then its products. Only the `a` target has them, where there is one.
    pub fn other_names(&self) -> impl Iterator<Item = &'static str> + use<> {
        [self.architecture].into_iter().chain(self.products.split(", ")).filter(|name| !name.is_empty())
    }

    /// `Hopper: H100, H200`, for the `f` and the plain target too.
    pub fn hardware(&self) -> Option<String> {
        let row = Self::all().find(|it| number(it.name) == number(self.name) && !it.products.is_empty())?;
        Some(format!("{}: {}", row.architecture, row.products))
    }
}

/// What is left of a name without its case, spacing, brands, memory size and edition.
fn key(name: &str) -> String {
    let lower = name.to_lowercase();
    let is_size = |word: &str| word.strip_suffix("gb").is_some_and(|digits| digits.parse::<u32>().is_ok());
    let joined: String = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !is_size(word)).collect();
    let mut key = joined.as_str();
    while let Some(shorter) = (BRANDS.iter().filter_map(|brand| key.strip_prefix(brand)))
        .chain(EDITIONS.split(' ').filter_map(|edition| key.strip_suffix(edition)))
        .find(|shorter| !shorter.is_empty())
    {
        key = shorter;
    }
    key.to_owned()
}

/// 90 for `sm_90a`.
pub fn number(target: &str) -> Option<u32> {
    target.strip_prefix("sm_")?.trim_end_matches(['a', 'f']).parse().ok()
}

/// Whether `target` has the instructions of an `f` target such as `sm_100f`, as `sm_100a` and `sm_103f` do.
pub fn is_in_family(target: &str, head: &str) -> bool {
    // sm_101 is the former name of sm_110, and no member of sm_100's family.
    let family = |sm: u32| if sm == 101 { sm } else { sm / 10 };
    head.ends_with('f')
        && target.ends_with(['a', 'f'])
        && number(target).zip(number(head)).is_some_and(|(own, first)| own >= first && family(own) == family(first))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target(typed: &str) -> Option<&'static str> {
        TargetFacts::of_product(typed).map(|facts| facts.name)
    }

    #[test]
    fn products_resolve_however_they_are_written() {
        for (typed, expected) in [
            ("h100", "sm_90a"),
            ("NVIDIA H100 80GB HBM3", "sm_90a"),
            ("Hopper", "sm_90a"),
            ("B200", "sm_100a"),
            ("blackwell", "sm_100a"),
            ("GB300", "sm_103a"),
            ("Jetson Thor", "sm_110a"),
            ("NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition", "sm_120a"),
            ("NVIDIA A100-SXM4-80GB", "sm_80"),
            ("A10 24GB", "sm_86"),
            ("rtx4070ti super", "sm_89"),
            ("ada", "sm_89"),
            ("RTX 6000 Ada Generation", "sm_89"),
            ("Quadro RTX 6000", "sm_75"),
            ("Tesla V100-PCIE-16GB", "sm_70"),
        ] {
            assert_eq!(target(typed), Some(expected), "{typed}");
        }
        assert_eq!(["", "nvidia", "16GB", "H1000", "MI300X", "RX 5600"].map(target), [None; 6]);
    }

    #[test]
    fn no_product_hides_another() {
        for facts in TargetFacts::all() {
            facts.other_names().skip(1).for_each(|product| assert_eq!(target(product), Some(facts.name), "{product}"));
        }
    }
}
