//! The guide's topics: for search, and for the pages where each comes up.

use isadex::catalog::{Flag, GpuId, MnemonicId, Variant};

use super::{Explorer, Link};
use crate::search::Document;
use crate::urls::Urls;

/// Each topic's anchor, title, and what it covers.
const TOPICS: [(&str, &str, &str); 7] = [
    ("names", "Reading a name", "Prefixes, types and suffixes such as _e32, _e64, _co, _nc and _d16."),
    ("formats", "Encoding formats", "How instructions are laid out in dwords."),
    ("constants", "Constants and literals", "Which values are inline constants, and where a literal is allowed."),
    ("constant-bus", "The constant bus", "How many SGPRs and literals a vector instruction can read."),
    ("counters", "Wait counters", "vmcnt, lgkmcnt, vscnt and gfx12's loadcnt, storecnt, dscnt and kmcnt."),
    ("timing", "Timing", "How to read the latency that LLVM's scheduling model gives."),
    ("lanes", "DPP and swizzle patterns", "Which lane reads which: row_shr, row_ror, row_bcast, quad_perm, dpp8."),
];

pub(crate) fn documents() -> Vec<Document> {
    let document = |(anchor, title, summary): (&str, &str, &str)| Document {
        kind: "guide",
        name: title.to_owned(),
        url: Urls::ROOT.guide(anchor),
        summary: summary.to_owned(),
        weight: 0.9,
        ..Document::default()
    };
    TOPICS.map(document).into()
}

impl Explorer {
    /// The topics that bear on writing this instruction. Its timing section links the rest.
    pub fn guide_topics(&self, mnemonic: MnemonicId, gpu: GpuId) -> Vec<Link> {
        let isa = self.reference.isa();
        let flags = self.reference.flags_on(mnemonic, gpu);
        let mut records = self.reference.records_on(mnemonic, gpu).map(|(_, record)| record);
        let takes_constants =
            records.clone().flat_map(|record| isa.operands_of(record)).any(|operand| operand.constants.is_some());
        let crosses_lanes = flags.has(Flag::Swizzle) || records.any(|record| record.variant == Variant::Dpp);
        let bears = |anchor| match anchor {
            "names" | "formats" => true,
            "constants" => takes_constants,
            "constant-bus" => {
                takes_constants && !flags.any([Flag::Salu, Flag::ScalarMemory]) && !flags.is_vector_memory()
            }
            "counters" => flags.has(Flag::Wait),
            "lanes" => crosses_lanes,
            _ => false,
        };
        let topics = TOPICS.into_iter().filter(|(anchor, ..)| bears(*anchor));
        topics.map(|(anchor, title, _)| Link::new(title, self.urls.guide(anchor))).collect()
    }
}
