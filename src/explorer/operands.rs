//! What may stand in an operand's place?

use isadex::amdgpu::{Category, Description};
use isadex::catalog::{ClassId, GpuId, GpuSet, OperandClass};
use serde::Serialize;
use std::borrow::Cow;
use std::collections::BTreeSet;
use utoipa::ToSchema;

use super::{Explorer, Link, Result};
use crate::explorer::Reference;
use crate::store::Filter;
use crate::urls::Urls;
use isadex::atlas::Role;

/// Modifiers that pick a record and so are in no record's operands.
const WORDS: [(&str, &str); 8] = [
    ("offen", "The address VGPRs hold a byte offset into the buffer. With `idxen` as well, the index comes first."),
    ("idxen", "The address VGPRs hold an index, which is multiplied by the buffer's stride."),
    ("addr64", "The address VGPRs hold a 64-bit address, which is added to the buffer's base with no range check."),
    ("lds", "The data goes between memory and LDS, at the address in M0, and not through VGPRs."),
    ("tfe", "One more VGPR after the data receives a status, which tells whether the memory was resident."),
    ("gds", "The instruction works on the global data share, and must say so."),
    ("done", "This is the wave's last export of its kind."),
    ("row_en", "M0 holds the row of the export."),
];

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct ClassItem {
    /// LLVM's name for it.
    pub name: String,
    pub url: String,
    /// `register`, `source`, `immediate` or `modifier`.
    pub kind: &'static str,
    /// How an immediate or a modifier is written.
    pub syntax: String,
    /// What it takes, on the chosen GPU or on the newest that has it.
    pub about: String,
    /// The width of the registers that it takes. A lane mask has none: its width is the wave's.
    pub bits: Option<u16>,
    /// How many instructions use it or one of its twins.
    pub instructions: usize,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct ClassDetail {
    #[serde(flatten)]
    pub class: ClassItem,
    /// The GPU that the description and the values are for.
    pub gpu: Option<String>,
    /// All that take it.
    pub gpus: Vec<String>,
    pub values: Vec<ClassValue>,
    /// What instructions use it for.
    pub roles: Vec<&'static str>,
    /// The classes that take the same kind and number of registers, and whose instructions are listed with its own.
    pub twins: Vec<Link>,
    pub related: Vec<Link>,
    #[serde(skip)]
    pub set: GpuSet,
    #[serde(skip)]
    pub shown: Option<GpuId>,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct ClassValue {
    /// The field's value or range of values.
    pub code: String,
    /// How it is written.
    pub text: String,
    pub meaning: String,
}

fn word(class: &OperandClass) -> Option<&'static str> {
    WORDS.iter().find(|(name, _)| class.is_token && *name == class.name).map(|(_, about)| *about)
}

impl Reference {
    /// The GPUs that take a class: those whose records name it, less those whose assembler refuses it.
    fn gpus_taking(&self, class: ClassId) -> GpuSet {
        let is_word = word(&self.isa().classes[class]).is_some();
        self.gpus_naming(class).iter().filter(|&gpu| is_word || self.class_description(class, gpu).is_some()).collect()
    }

    /// A class's description on `gpu`, or with none on the newest GPU that takes it.
    pub(super) fn describe_class(&self, id: ClassId, gpu: Option<GpuId>) -> Option<Cow<'_, Description>> {
        let class = &self.isa().classes[id];
        let mut candidates = self.gpus_naming(id) & gpu.map_or(self.gpus_naming(id), |gpu| GpuSet::from_iter([gpu]));
        while let Some(gpu) = self.typical(candidates) {
            if let Some(about) = word(class) {
                return Some(Cow::Owned(Description {
                    category: Category::Modifier,
                    syntax: class.name.clone(),
                    about: about.into(),
                    values: Vec::new(),
                }));
            }
            if let Some(description) = self.class_description(id, gpu) {
                return Some(Cow::Borrowed(description));
            }
            candidates = candidates.iter().filter(|&other| other != gpu).collect();
        }
        None
    }

    pub(super) fn class_item(&self, id: ClassId, description: &Description, instructions: usize) -> ClassItem {
        let (isa, class) = (self.isa(), &self.isa().classes[id]);
        ClassItem {
            name: class.name.clone(),
            url: self.urls.operand(&class.name),
            kind: match description.category {
                Category::Register => "register",
                Category::Source => "source",
                Category::Immediate => "immediate",
                Category::Modifier => "modifier",
            },
            syntax: description.syntax.clone(),
            about: description.about.clone(),
            bits: class.registers.map(|registers| isa.register_classes[registers].bits).filter(|&bits| bits > 1),
            instructions,
        }
    }

    /// Register classes of the same width and constants, and others whose names start alike.
    fn related_classes(&self, id: ClassId, twins: &[ClassId], gpu: Option<GpuId>) -> Vec<Link> {
        let isa = self.isa();
        let shape = |class: &OperandClass| {
            class
                .registers
                .map(|registers| (isa.register_classes[registers].bits, class.constants.map(|it| it.value_type)))
        };
        let start = |class: &OperandClass| class.name.chars().take(3).collect::<String>().to_lowercase();
        let own = &isa.classes[id];
        let alike = isa.classes.entries().filter(|(other, class)| {
            let is_near =
                if own.is_token { class.is_token } else { shape(own).is_some() || start(own) == start(class) };
            !twins.contains(other) && shape(own) == shape(class) && is_near
        });
        self.links_to_taken(alike.map(|(other, _)| other), gpu)
    }

    fn links_to_taken(&self, classes: impl Iterator<Item = ClassId>, gpu: Option<GpuId>) -> Vec<Link> {
        let taken = classes.filter(|&class| self.describe_class(class, gpu).is_some());
        let mut links: Vec<_> = taken.map(|id| self.urls.link(&self.isa().classes[id].name, Urls::operand)).collect();
        links.sort();
        links
    }
}

impl Explorer {
    async fn instructions_by_class(&self, gpu: Option<GpuId>) -> sqlx::Result<Vec<(ClassId, usize)>> {
        let mut counts = self.store.instructions_by_class(gpu).await?;
        let groups = counts.iter().map(|&(class, _)| self.reference.twin_classes(class, gpu));
        for twins in groups.filter(|twins| twins.len() > 1).collect::<BTreeSet<_>>() {
            let filter = Filter { gpu, operand_classes: twins, ..Filter::default() };
            let together = self.store.instructions(&filter).await?.len();
            counts.iter_mut().filter(|it| filter.operand_classes.contains(&it.0)).for_each(|it| it.1 = together);
        }
        Ok(counts)
    }

    /// Registers and sources by width, then immediates and modifiers by name.
    pub async fn classes(&self, gpu: Option<GpuId>) -> Result<Vec<ClassItem>> {
        let counts = self.caches.by_class.on(gpu, self.instructions_by_class(gpu)).await?;
        let described =
            counts.iter().filter_map(|&(id, count)| Some((id, self.reference.describe_class(id, gpu)?, count)));
        let ranked = described.map(|(id, it, count)| (it.category as u8, self.reference.class_item(id, &it, count)));
        let mut classes: Vec<_> = ranked.collect();
        classes.sort_by_cached_key(|(rank, class)| (*rank, class.bits, class.name.to_lowercase()));
        Ok(classes.into_iter().map(|(_, class)| class).collect())
    }

    /// Described for `gpu`, or for the nearest GPU that takes it.
    pub async fn class(&self, id: ClassId, gpu: Option<GpuId>) -> Result<ClassDetail> {
        let reference = &self.reference;
        let set = reference.gpus_taking(id);
        let shown = reference.nearest_gpu(set, gpu);
        let mut description = shown
            .and_then(|gpu| reference.describe_class(id, Some(gpu)))
            .map(Cow::into_owned)
            .unwrap_or_else(|| Description {
                category: Category::Immediate,
                syntax: String::new(),
                about: "LLVM's matcher has this class, but it is no operand that isadex can describe on any GPU."
                    .to_owned(),
                values: Vec::new(),
            });
        let values = std::mem::take(&mut description.values).into_iter();
        let filter = Filter { gpu, operand_classes: reference.twin_classes(id, gpu), ..Filter::default() };
        let twins = &filter.operand_classes;
        let used_as = self.store.roles_of_classes(twins, gpu).await?;
        Ok(ClassDetail {
            class: reference.class_item(id, &description, self.store.instructions(&filter).await?.len()),
            gpu: shown.map(|gpu| reference.gpu_name(gpu).to_owned()),
            gpus: reference.gpu_names(set),
            values: values.map(|it| ClassValue { code: it.code, text: it.text, meaning: it.meaning }).collect(),
            roles: Role::ALL
                .map(Role::name)
                .into_iter()
                .filter(|role| used_as.iter().any(|used| used == role))
                .collect(),
            twins: reference.links_to_taken(twins.iter().copied().filter(|&twin| twin != id), gpu),
            related: reference.related_classes(id, twins, gpu),
            set,
            shown,
        })
    }
}
