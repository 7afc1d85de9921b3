//! What becomes of one statement.

use std::rc::Rc;

use super::PortStatus;
use super::edits::Line;

#[derive(Clone, Default)]
pub(super) struct Verdict {
    pub status: PortStatus,
    pub reason: Option<Rc<str>>,
    pub nearest: Option<Rc<[String]>>,
    /// `None` where it stays as it is.
    pub lines: Option<Vec<Line>>,
    /// What the lines must assemble to, where that does not depend on their place.
    pub bytes: Option<Vec<u8>>,
}

impl Verdict {
    pub fn refusal(reason: impl Into<Rc<str>>) -> Self {
        let reason: Rc<str> = reason.into();
        let lines = Some(vec![Line::Refusal(reason.replace('\\', "/"))]);
        Self { status: PortStatus::Unsupported, reason: Some(reason), lines, ..Self::default() }
    }

    /// Only the reasons for the gravest status are kept.
    pub fn raise(&mut self, status: PortStatus, reason: &str) {
        if status > self.status {
            (self.status, self.reason) = (status, None);
        }
        if status == self.status && !reason.is_empty() {
            self.reason = Some(match self.reason.take() {
                Some(known) if known.contains(reason) => known,
                Some(known) => format!("{known}; {reason}").into(),
                None => reason.into(),
            });
        }
    }
}
