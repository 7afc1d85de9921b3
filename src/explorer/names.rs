//! Finds things by the names that people type, or says which names are near.

use isadex::catalog::{ClassId, FeatureId, FormatLayout, GpuId, MnemonicId, ptx};

use super::{Error, Link, Result};
use crate::explorer::Reference;
use crate::urls::Urls;

/// gfx12's manual renames these formats. Either name finds both, so that one address serves every GPU.
const RENAMED_FORMATS: [(&str, &str); 10] = [
    ("SMRD", "SMEM"),
    ("DS", "VDS"),
    ("LDSDIR", "VDSDIR"),
    ("MUBUF", "VBUFFER"),
    ("MTBUF", "VBUFFER"),
    ("MIMG", "VIMAGE"),
    ("FLAT", "VFLAT"),
    ("GLOBAL", "VGLOBAL"),
    ("SCRATCH", "VSCRATCH"),
    ("EXP", "VEXPORT"),
];

/// Typed text as a message may repeat it.
pub(crate) fn quoted(text: &str) -> String {
    let mut shown: String = text.trim().chars().filter(|&c| c != '`' && !c.is_control()).take(81).collect();
    if shown.chars().count() > 80 {
        shown.pop();
        shown.push('…');
    }
    format!("`{shown}`")
}

pub(super) fn nearest<'a>(
    typed: &str,
    names: impl Iterator<Item = &'a str>,
    url: impl Fn(&str) -> String,
) -> Vec<Link> {
    isadex::nearest::slips(typed, names, 6).into_iter().map(|name| Link::new(name, url(name))).collect()
}

/// Every format, in the order of `data/formats.tsv`.
pub(crate) fn format_names() -> Vec<&'static str> {
    let mut names: Vec<_> = FormatLayout::all().iter().map(|layout| layout.name).collect();
    names.dedup();
    names
}

/// A variant's name (`VOP3SD`) stands for its format.
pub(crate) fn find_format(urls: Urls, name: &str) -> Result<&'static str> {
    let names = format_names();
    let is_named = |layout: &&FormatLayout| {
        let mut own = [Some(layout.name), layout.variant.as_ref().map(|variant| variant.name)].into_iter().flatten();
        own.any(|own| own.eq_ignore_ascii_case(name.trim()))
    };
    FormatLayout::all().iter().find(is_named).map(|layout| layout.name).ok_or_else(|| {
        Error::not_found(format!("There is no format named {}.", quoted(name))).suggesting(nearest(
            name,
            names.into_iter(),
            |name| urls.format(name),
        ))
    })
}

/// The formats that take this one's place on other generations.
pub(crate) fn related_formats(format: &str) -> Vec<&'static str> {
    let pairs = RENAMED_FORMATS.into_iter().chain([("MIMG", "VSAMPLE")]);
    pairs.flat_map(|(old, new)| [(old, new), (new, old)]).filter(|pair| pair.0 == format).map(|pair| pair.1).collect()
}

impl Reference {
    pub fn find_gpu(&self, name: &str) -> Result<GpuId> {
        self.isa().resolve_gpu(name).ok_or_else(|| {
            if ptx::is_ptx_target(name) {
                return super::crossref::ptx::not_an_amd_gpu(self.urls, name);
            }
            let sharing = self.isa().gpus_sharing(name);
            if !sharing.is_empty() {
                let error = Error::not_found(format!("More than one GPU goes by the name {}.", quoted(name)));
                return error.suggesting(sharing.into_iter().map(|name| self.urls.link(name, Urls::gpu)));
            }
            let near = self.isa().gpus_near(name).into_iter().map(|name| self.urls.link(name, Urls::gpu));
            Error::not_found(format!("There is no GPU named {}.", quoted(name))).suggesting(near)
        })
    }

    pub fn find_optional_gpu(&self, name: Option<&str>) -> Result<Option<GpuId>> {
        name.map(|name| self.find_gpu(name)).transpose()
    }

    pub fn find_instruction(&self, name: &str, gpu: Option<GpuId>) -> Result<MnemonicId> {
        self.resolve(name, gpu).ok_or_else(|| {
            let near =
                nearest(name, self.instructions().map(|id| self.isa().name(id)), |name| self.urls.instruction(name));
            Error::not_found(format!("There is no instruction named {}.", quoted(name))).suggesting(near)
        })
    }

    /// `GDS` and `gds` are two classes, so letter case counts where it can.
    pub fn find_class(&self, name: &str) -> Result<ClassId> {
        let classes = &self.isa().classes;
        let bare = name.trim().trim_start_matches("MCK_");
        let in_any_case = || classes.find(|class| class.name.eq_ignore_ascii_case(bare));
        classes.find(|class| class.name == bare).or_else(in_any_case).ok_or_else(|| {
            let near = nearest(name, classes.iter().map(|class| class.name.as_str()), |name| self.urls.operand(name));
            Error::not_found(format!("There is no operand class named {}.", quoted(name))).suggesting(near)
        })
    }

    /// By its `-mattr` name, with or without the sign, or by LLVM's record.
    pub fn find_feature(&self, name: &str) -> Result<FeatureId> {
        let isa = self.isa();
        let bare = name.trim().trim_start_matches('+');
        let by_record = || isa.features.find(|feature| feature.record.eq_ignore_ascii_case(bare));
        isa.feature_named(bare).or_else(by_record).ok_or_else(|| {
            let near =
                nearest(name, isa.features.iter().map(|feature| feature.name.as_str()), |name| self.urls.feature(name));
            Error::not_found(format!("There is no feature named {}.", quoted(name))).suggesting(near)
        })
    }

    /// What `gpu` calls a format: its own name where it has it, and else those that took its place.
    pub fn formats_on(&self, format: &'static str, gpu: Option<GpuId>) -> Vec<&'static str> {
        let exists = |name: &&str| gpu.is_none_or(|gpu| FormatLayout::find(name, &self.isa().gpus[gpu]).is_some());
        let others: Vec<_> = related_formats(format).into_iter().filter(exists).collect();
        if exists(&format) || others.is_empty() { vec![format] } else { others }
    }
}
