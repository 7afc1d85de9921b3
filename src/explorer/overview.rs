//! An instruction as a reader with some GPU meets it: on that GPU, or on the nearest that has it.

use isadex::catalog::{GpuId, MnemonicId, RecordId};
use std::sync::Arc;

use super::encodings::Sample;
use super::folding::Folded;
use super::instead::Instead;
use super::relatives::{Era, NameOnGpus};
use super::releases::ReleaseGpus;
use super::{Error, Link, Reference, Result};
use crate::urls::Urls;

const MOST_SIBLINGS: usize = 24;

pub(crate) struct Overview<'a> {
    /// The GPU that all else here is for.
    pub gpu: GpuId,
    pub summary: String,
    pub instead: Option<Instead>,
    pub other_meaning: Option<NameOnGpus>,
    pub aliases: Vec<NameOnGpus>,
    /// The GPUs that have the operation under another name.
    pub renamed: Vec<(GpuId, Link)>,
    pub formats: Vec<&'static str>,
    pub features: Vec<Link>,
    pub first_release: Option<u32>,
    pub llvm_lacks: bool,
    pub releases: Vec<ReleaseGpus>,
    pub encodings: Vec<Folded<'a>>,
    /// Empty where the operation has the same name and bits on every GPU.
    pub eras: Vec<(Era, Option<Arc<Sample>>)>,
    /// What the names of its siblings start with.
    pub stem: &'a str,
    pub siblings: Vec<Link>,
    pub has_more_siblings: bool,
}

impl Reference {
    /// `form` picks one of the records that an encoding folds together.
    pub fn overview(&self, id: MnemonicId, reader: Option<GpuId>, form: Option<RecordId>) -> Result<Overview<'_>> {
        let isa = self.isa();
        let gpu = self.nearest_gpu(isa.gpus_with(id), reader).ok_or_else(|| Error::internal("a page without a GPU"))?;
        let link = |id| self.urls.link(isa.name(id), Urls::instruction);
        let with_sample = |era: Era| {
            // The oldest GPU of an era has the bits that all of them have.
            let on = Some(gpu).filter(|&gpu| era.gpus.1.contains(gpu)).or(era.gpus.1.iter().next());
            let sample = on.and_then(|on| self.first_sample(era.name, on));
            (era, sample)
        };
        let eras = Some(self.generations(id, gpu)).filter(|eras| eras.len() > 1).unwrap_or_default();
        let features = self.needed_features(id).into_iter().filter(|(_, gpus)| gpus.contains(gpu));
        let counterparts = isa.gpus.entries().filter_map(|(other, _)| Some((other, self.counterpart(id, gpu, other)?)));
        let (item, (stem, siblings)) = (self.item(id, Some(gpu)), self.siblings(id, gpu));
        Ok(Overview {
            gpu,
            summary: item.summary,
            instead: reader.and_then(|reader| self.instead(id, reader)),
            other_meaning: self.other_meaning(id, gpu),
            aliases: self.aliases_of(id),
            renamed: counterparts.filter(|&(_, name)| name != id).map(|(other, name)| (other, link(name))).collect(),
            formats: item.formats,
            features: features.map(|(feature, _)| self.feature_link(feature)).collect(),
            first_release: self.first_release(id, gpu),
            llvm_lacks: isa.llvm_lacks(id),
            releases: self.releases_of(id),
            encodings: self.fold(id, gpu, form),
            eras: eras.into_iter().map(with_sample).collect(),
            stem,
            has_more_siblings: siblings.len() > MOST_SIBLINGS,
            siblings: siblings.into_iter().take(MOST_SIBLINGS).map(link).collect(),
        })
    }
}
