//! What does a GPU have in place of an instruction that it lacks?

use isadex::catalog::{GpuId, MnemonicId};
use isadex::wording::listed;

use super::{Link, Reference};

/// Sentences in which `instructions` stand between `lead` and `rest`.
pub(crate) struct Instead {
    /// Whether the sentences need one before them, which says that the GPU lacks the instruction.
    pub is_lacking: bool,
    pub lead: String,
    pub instructions: Vec<MnemonicId>,
    pub links: Vec<Link>,
    pub rest: String,
}

impl Instead {
    pub fn advice(&self) -> String {
        let names = listed(self.links.iter().map(|link| format!("`{}`", link.name)), "and");
        [self.lead.as_str(), &names, &self.rest].concat()
    }
}

impl Reference {
    /// `None` if `gpu` has the instruction. A name with two meanings is taken as the nearest GPU takes it.
    pub fn instead(&self, mnemonic: MnemonicId, gpu: GpuId) -> Option<Instead> {
        let from = self.nearest_gpu(self.isa().gpus_with(mnemonic), Some(gpu)).filter(|&from| from != gpu)?;
        let (isa, name) = (self.isa(), self.gpu_name(gpu));
        let (replacement, needs_true16) = (self.replacement(mnemonic, from, gpu), self.has_with_true16(gpu, mnemonic));
        let is_lacking = !needs_true16 && !replacement.as_ref().is_some_and(|it| it.is_renamed);
        let (lead, instructions, difference) = match (replacement, self.alias_on(mnemonic, gpu)) {
            (Some(it), _) if it.is_renamed => (format!("On {name} this is "), it.instructions, it.difference),
            _ if needs_true16 => {
                (format!("On {name} the assembler takes this instruction only with `+real-true16`"), Vec::new(), None)
            }
            (Some(it), _) => ("In its place, see ".to_owned(), it.instructions, it.difference),
            (None, Some(alias)) => ("Its assembler takes the name to mean ".to_owned(), vec![alias], None),
            (None, None) => ("Nothing there is known to replace it".to_owned(), Vec::new(), None),
        };
        let mut rest = difference.map_or_else(|| ".".to_owned(), |words| format!(". {words}"));
        let other_meaning = self.other_meaning(mnemonic, from).and_then(|other| {
            let there = self.counterpart(mnemonic, other.gpus.iter().next()?, gpu)?;
            (!instructions.contains(&there)).then_some((other.availability, isa.name(there)))
        });
        if let Some((gpus, there)) = other_meaning {
            rest += &format!(" What the name means on {gpus} is `{there}` there.");
        }
        let link = |&id| Link::new(isa.name(id), self.urls.instruction_on(isa.name(id), Some(name)));
        Some(Instead { is_lacking, lead, links: instructions.iter().map(link).collect(), instructions, rest })
    }
}
