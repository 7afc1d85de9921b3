//! What a port says of each line.

use std::rc::Rc;

use serde::Serialize;

use crate::diagnostic::Diagnostic;

/// From the least change to the most doubt.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum PortStatus {
    #[default]
    Same,
    Reencoded,
    Renamed,
    Converted,
    Review,
    Unsupported,
}

impl PortStatus {
    pub fn name(self) -> &'static str {
        ["same", "reencoded", "renamed", "converted", "review", "unsupported"][self as usize]
    }

    pub fn title(self) -> &'static str {
        if self == Self::Reencoded { "re-encoded" } else { self.name() }
    }
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct PortItem {
    /// A line that calls a macro has an item for each different instruction in it.
    pub line: u32,
    /// `same`: the same text and bytes. `reencoded`: the same text. `renamed`: another spelling. `converted`: other
    /// lines do the same. `review`: the meaning may differ. `unsupported`: nothing does the same.
    pub status: PortStatus,
    /// The statement as it is written, or as a macro gave it.
    pub text: String,
    /// What takes its place: one line, several, or none if this is empty.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replacement: Option<String>,
    /// Why it was converted, needs review or is unsupported.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "shared_reason")]
    #[cfg_attr(feature = "app", schema(value_type = Option<String>))]
    pub reason: Option<Rc<str>>,
    /// When the other GPU lacks the operation: its instructions with the nearest names. They may do something else.
    #[serde(skip_serializing_if = "<[String]>::is_empty", serialize_with = "<[String]>::serialize")]
    #[cfg_attr(feature = "app", schema(value_type = Vec<String>, required = false))]
    pub nearest: Rc<[String]>,
    /// Empty for a directive.
    pub from_dwords: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to_dwords: Option<String>,
}

fn shared_reason<S: serde::Serializer>(reason: &Option<Rc<str>>, serializer: S) -> Result<S::Ok, S::Error> {
    reason.as_deref().serialize(serializer)
}

/// How many items have each status.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema))]
pub struct PortSummary {
    same: usize,
    reencoded: usize,
    renamed: usize,
    converted: usize,
    review: usize,
    unsupported: usize,
}

impl PortSummary {
    pub(super) fn of(items: &[PortItem]) -> Self {
        let mut counts = [0; 6];
        items.iter().for_each(|item| counts[item.status as usize] += 1);
        let [same, reencoded, renamed, converted, review, unsupported] = counts;
        Self { same, reencoded, renamed, converted, review, unsupported }
    }

    pub fn counts(&self) -> [(PortStatus, usize); 6] {
        use PortStatus::*;
        let Self { same, reencoded, renamed, converted, review, unsupported } = *self;
        let changed = [(Renamed, renamed), (Converted, converted), (Review, review), (Unsupported, unsupported)];
        [(Same, same), (Reencoded, reencoded), changed[0], changed[1], changed[2], changed[3]]
    }

    /// Whether no line is unsupported or needs review.
    pub fn is_settled(&self) -> bool {
        self.review + self.unsupported == 0
    }
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "app", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Ported {
    pub from: String,
    pub to: String,
    pub summary: PortSummary,
    pub total: usize,
    /// Each instruction, and each directive that changes, in the order of the source.
    pub items: Vec<PortItem>,
    /// What holds for the whole program.
    pub notes: Vec<String>,
    /// The source for the other GPU. Each unsupported line is an `.error` in it.
    pub rewritten: String,
    /// The lines that do not assemble for `from`. They are left as they are.
    #[serde(skip)]
    pub errors: Vec<Diagnostic>,
}
