//! The many names that people call GPUs by. `data/gpu-names.tsv` has them.

use std::sync::LazyLock;

use super::{Amdgpu, Gpu, GpuId, GpuSet, data_rows};
use crate::catalog::target_id;

const NAMES: &str = include_str!("../../data/gpu-names.tsv");
const CHIP: &str = "chip";
const UNLISTED: &str = "also";

/// Words of a product's name that people leave out. A Ryzen's tier, such as the 7 of Ryzen 7, is one too.
const OPTIONAL_WORDS: [&str; 9] = ["radeon", "instinct", "firepro", "ryzen", "rx", "pro", "ai", "max", "embedded"];
/// Words that drivers and shops add to a product's name.
const ADDED_WORDS: [&str; 11] =
    ["tm", "r", "graphics", "series", "gpu", "apu", "accelerator", "oem", "oam", "vf", "hf"];
/// What people put before a name that does not have it, in the order in which they write it.
const BRANDS: [&str; 3] = ["radeon", "instinct", "rx"];

/// Products whose names start alike.
#[derive(Debug)]
pub struct ProductLine {
    /// `Radeon RX`, or empty.
    pub name: &'static str,
    /// `7900 XTX`
    pub models: Vec<&'static str>,
}

/// Each row's GPU, line and names.
fn rows() -> impl Iterator<Item = (&'static str, &'static str, impl Iterator<Item = &'static str>)> {
    static ROWS: LazyLock<Vec<(&str, &str, Vec<&str>)>> = LazyLock::new(|| {
        data_rows(NAMES).map(|[gpu, line, names, _sources]| (gpu, line, names.split(", ").collect())).collect()
    });
    ROWS.iter().map(|(gpu, line, names)| (*gpu, *line, names.iter().copied()))
}

impl Gpu {
    /// The best known first.
    pub fn product_lines(&self) -> Vec<ProductLine> {
        let own = rows().filter(|(gpu, line, _)| *gpu == self.name && ![CHIP, UNLISTED].contains(line));
        own.map(|(_, name, models)| ProductLine { name, models: models.collect() }).collect()
    }

    pub fn products(&self) -> Vec<String> {
        let lines = self.product_lines();
        let names = lines.iter().flat_map(|line| line.models.iter().map(|model| format!("{} {model}", line.name)));
        names.map(|name| name.trim_start().to_owned()).collect()
    }

    /// AMD's code names: `Navi 31`.
    pub fn chips(&self) -> Vec<&'static str> {
        rows().filter(|(gpu, line, _)| *gpu == self.name && *line == CHIP).flat_map(|(.., names)| names).collect()
    }
}

fn words(name: &str) -> impl Iterator<Item = &str> + Clone {
    name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}

/// A typed name in lower case, without its spacing and what was added to it.
fn key(typed: &str) -> String {
    // As /proc/cpuinfo has it: "AMD Ryzen 7 PRO 7840U w/ Radeon 780M Graphics", "AMD Ryzen 9 7950X 16-Core Processor".
    let typed =
        typed.split_once("-core").map_or(typed, |(name, _)| name.rsplit_once(' ').map_or(name, |(name, _)| name));
    let name = [" w/", " with "].iter().fold(typed, |name, mark| name.split(mark).next().unwrap_or(name));
    let is_memory_size = |word: &str| word.strip_suffix("gb").is_some_and(|size| size.parse::<u16>().is_ok());
    let is_added = |word: &str| {
        ADDED_WORDS.contains(&word)
            || word.len() <= 5 && is_memory_size(word)
            || word == "pro" && name.contains("ryzen")
    };
    let key: String = words(name).filter(|word| !is_added(word)).collect();
    key.strip_prefix("amd").unwrap_or(&key).to_owned()
}

/// Whether `key` is these words run together, less any for which `may_drop` holds.
fn spells<'a>(key: &str, mut words: impl Iterator<Item = &'a str> + Clone, may_drop: &dyn Fn(&str) -> bool) -> bool {
    let Some(word) = words.next() else { return key.is_empty() };
    let is_next = key.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    is_next && spells(&key[word.len()..], words.clone(), may_drop) || may_drop(word) && spells(key, words, may_drop)
}

impl Amdgpu {
    /// Finds a GPU by its own name, a target id, an LLVM name, a product, a chip or an architecture. A name that
    /// several GPUs share finds none.
    pub fn resolve_gpu(&self, name: &str) -> Option<GpuId> {
        let named = self.gpus_named(name);
        named.iter().next().filter(|_| named.len() == 1)
    }

    /// The GPUs that a name may mean. A whole name counts before one with words left out: Vega 10 is a chip, though
    /// there is a Radeon RX Vega 10.
    fn gpus_named(&self, name: &str) -> GpuSet {
        let name = name.trim().to_lowercase();
        let name = target_id::after_triple(&name).unwrap_or(name);
        let name = target_id::gpu(&name);
        if let Some(gpu) = self.gpus.find(|gpu| gpu.name == name) {
            return GpuSet::from_iter([gpu]);
        }
        let key = key(name);
        let less_brands = BRANDS.iter().scan(key.as_str(), |key, brand| {
            *key = key.strip_prefix(brand).unwrap_or(key);
            Some(*key)
        });
        let mut keys: Vec<_> = [key.as_str()].into_iter().chain(less_brands).filter(|key| !key.is_empty()).collect();
        keys.dedup();
        let mut readings = keys.iter().flat_map(|key| [true, false].map(|whole| (key, whole)));
        readings
            .find_map(|(key, whole)| Some(self.gpus_spelt(key, whole)).filter(|set| !set.is_empty()))
            .unwrap_or_default()
    }

    fn gpus_spelt(&self, key: &str, whole: bool) -> GpuSet {
        let is_number = key.bytes().all(|byte| byte.is_ascii_digit());
        let listed = rows().filter_map(|(gpu, line, mut names)| {
            let (line, is_ryzen) =
                (if [CHIP, UNLISTED].contains(&line) { "" } else { line }, line.starts_with("Ryzen"));
            let may_drop = |word: &str| {
                let is_optional = OPTIONAL_WORDS.iter().any(|optional| word.eq_ignore_ascii_case(optional));
                !whole && (is_optional || is_ryzen && (word.len() == 1 || word == "HX"))
            };
            // A bare number is a Radeon's: 7600 is no Ryzen 5 7600.
            let is_named =
                !(is_ryzen && is_number) && names.any(|name| spells(key, words(line).chain(words(name)), &may_drop));
            is_named.then(|| self.gpus.find(|known| known.name == gpu))?
        });
        let is_key = |name: &str| spells(key, words(name), &|_| false);
        let own = self.gpus.entries().filter(|(_, gpu)| {
            is_key(&gpu.name)
                || gpu.other_names.iter().any(|name| is_key(name))
                || gpu.represents_architecture() && is_key(&gpu.architecture())
        });
        listed.chain(own.map(|(id, _)| id)).collect()
    }

    /// A quick test, which spares `resolve_gpu` most of the words of a sentence.
    pub fn may_be_in_gpu_name(&self, word: &str) -> bool {
        fn run_together(name: &str) -> String {
            words(name).collect::<String>().to_lowercase()
        }
        static LISTED: LazyLock<String> = LazyLock::new(|| {
            let names = rows().flat_map(|(_, line, names)| names.map(move |name| run_together(&[line, name].concat())));
            names.chain(ADDED_WORDS.map(String::from)).collect::<Vec<_>>().join(" ")
        });
        let word = run_together(word);
        ["gfx", "amd", "gcn", "cdna", "rdna"].iter().any(|start| word.starts_with(start))
            || LISTED.contains(&word)
            || self.gpus.iter().any(|gpu| gpu.other_names.contains(&word))
    }

    /// The GPUs that share a name, if several do.
    pub fn gpus_sharing(&self, name: &str) -> Vec<&str> {
        let named = self.gpus_named(name);
        named.iter().filter(|_| named.len() > 1).map(|gpu| self.gpus[gpu].name.as_str()).collect()
    }

    /// The names of up to three GPUs that an unknown name may have meant.
    pub fn gpus_near(&self, name: &str) -> Vec<&str> {
        crate::nearest::slips(name, self.gpus.iter().map(|gpu| gpu.name.as_str()), 3)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;

    #[test]
    fn every_kind_of_name_finds_its_gpu() {
        let catalog = Catalog::embedded();
        let isa = catalog.amdgpu();
        let resolve = |name| isa.resolve_gpu(name).map(|gpu| isa.gpus[gpu].name.as_str());
        for (gpu, names) in [
            ("gfx802", "tonga|amdgcn-amd-amdhsa--tonga"),
            ("gfx803", "polaris|Radeon RX 580 Series|AMD Radeon (TM) Pro WX 7100 Graphics|rx580"),
            ("gfx900", "vega|vega10|Radeon Instinct MI25"),
            ("gfx902", "AMD Radeon Vega 10 Graphics|AMD Ryzen 5 2400G with Radeon Vega Graphics"),
            ("gfx90a", "gfx90a:xnack-|amdgpu9.0a|mi200|AMD Instinct™ MI250X"),
            (
                "gfx942",
                " GFX942 |gfx940|gfx941:xnack+|cdna3|MI308X|AMD Instinct MI300X VF|amdgpu9.42-amd-amdhsa-unknown-gfx942",
            ),
            ("gfx1010", "RX 5600M|rdna"),
            ("gfx1011", "Radeon Pro 5600M"),
            ("gfx1032", "RX 6650 XT|6650xt"),
            ("gfx1036", "Ryzen 5 7600|ryzen 7600|7950X3D|AMD Ryzen 9 9950X 16-Core Processor"),
            (
                "gfx1100",
                "navi31|W7900|AMD Radeon RX 7900 XTX|rx7900xtx|Radeon PRO W7800 48GB|amdgcn-amd-amdhsa--gfx1100",
            ),
            ("gfx1102", "7600"),
            ("gfx1103", "AMD Ryzen 7 PRO 7840U w/ Radeon 780M Graphics|780m|RX 780M"),
            ("gfx1150", "HX 370|Ryzen AI 9 HX PRO 370|RDNA 3.5"),
            ("gfx1151", "Strix Halo|strix-halo|AI Max+ 395|ryzen ai max 395"),
            ("gfx1201", "R9700|RDNA 4"),
            ("gfx1250", "MI455X|cdna5|gfx12.5"),
        ] {
            names.split('|').for_each(|name| assert_eq!(resolve(name), Some(gpu), "{name}"));
        }
        for name in ["", "gfx999", "AMD Radeon Graphics", "Ryzen 7", "RX 7900", "Ryzen 5 7500F", "amdgpu6", "é"] {
            assert_eq!(resolve(name), None, "{name}");
        }
    }

    #[test]
    fn a_name_that_two_gpus_share_finds_neither() {
        let catalog = Catalog::embedded();
        for (name, gpus) in [
            ("Radeon 840M", ["gfx1152", "gfx1153"]),
            ("R7 250", ["gfx601", "gfx602"]),
            ("5600M", ["gfx1010", "gfx1011"]),
        ] {
            assert_eq!(catalog.amdgpu().resolve_gpu(name), None, "{name}");
            assert_eq!(catalog.amdgpu().gpus_sharing(name), gpus);
        }
    }

    #[test]
    fn each_listed_name_finds_the_gpus_that_list_it_and_no_others() {
        let catalog = Catalog::embedded();
        let isa = catalog.amdgpu();
        let names = |gpu: &Gpu| [gpu.products(), gpu.chips().into_iter().map(str::to_owned).collect()].concat();
        let all: Vec<_> = isa.gpus.entries().map(|(id, gpu)| (id, names(gpu))).collect();
        for name in all.iter().flat_map(|(_, names)| names) {
            let listers: GpuSet = all.iter().filter(|(_, names)| names.contains(name)).map(|(id, _)| *id).collect();
            assert_eq!(isa.gpus_named(name), listers, "{name}");
        }
        rows().for_each(|(gpu, ..)| assert!(isa.gpus.iter().any(|known| known.name == gpu), "{gpu}"));
        assert!(isa.gpus.iter().all(|gpu| !gpu.architecture().starts_with("GFX")));
    }
}
