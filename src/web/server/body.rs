//! Reads a request's body: no more than its limit, no slower than a client may, and a large one only as far as there is room.

use axum::body::{Body, Bytes, HttpBody};
use http_body_util::BodyExt;
use isadex::wording::readable;
use tokio::time::{Instant, sleep, timeout};

use super::jobs::{Jobs, busy};
use super::patience::Patience;
use super::room::{BETWEEN_TRIES, CutOff, Share};
use crate::explorer::limits::Limits;
use crate::explorer::{Error, ErrorKind, Result};

/// What a route takes. Text grows on the way, and its own length is checked once it is unwrapped.
#[derive(Clone, Copy)]
pub(in crate::web) enum Expected {
    Json,
    /// Percent-encoded, with both of the workbench's sides.
    Form,
    File,
    FileInForm,
}

impl Expected {
    fn most(self, limits: &Limits) -> usize {
        const OTHER_FIELDS: usize = 16 << 10;
        match self {
            Self::Json => limits.max_text + limits.max_text / 4 + OTHER_FIELDS,
            Self::Form => 3 * limits.max_text + OTHER_FIELDS,
            Self::File => limits.max_upload,
            Self::FileInForm => limits.max_upload + OTHER_FIELDS,
        }
    }

    fn refusal(self, limits: &Limits) -> Error {
        match self {
            Self::Json | Self::Form => Error::past_limit(
                format!("The request is too large for a text of {}", readable(limits.max_text)),
                "max-text",
            ),
            Self::File | Self::FileInForm => {
                Error::past_limit(format!("The file is larger than {}", readable(limits.max_upload)), "max-upload")
            }
        }
    }
}

#[derive(Default)]
pub(in crate::web) struct Received {
    pub bytes: Bytes,
    /// A large body's room.
    pub(super) share: Option<Share>,
}

impl Jobs {
    /// A body takes room only for what has arrived, and neither a turn nor a place in a queue.
    pub async fn receive(&self, mut body: Body, expected: Expected) -> Result<Received> {
        let (limits, announced) = (&self.limits, body.size_hint().exact().map(|length| length as usize));
        let most = expected.most(limits);
        let (mut length, mut start_of_body, mut share) = (0, Vec::new(), None);
        let mut patience = Patience::new(limits.client_timeout);
        if announced.is_some_and(|length| length > most) {
            return Err(expected.refusal(limits));
        }
        loop {
            let start = Instant::now();
            let Some(frame) = timeout(patience.left(), body.frame()).await.map_err(|_| too_slow())? else {
                let bytes = share.as_ref().map_or(Ok(start_of_body.into()), Share::finish)?;
                return Ok(Received { bytes, share });
            };
            let frame = frame.map_err(|_| Error::bad_request("The request's body is cut short or malformed."))?;
            let chunk = frame.into_data().unwrap_or_default();
            patience.spend(start.elapsed(), chunk.len());
            length += chunk.len();
            if length > most {
                return Err(expected.refusal(limits));
            } else if length <= Limits::SMALL_BODY_BYTES {
                start_of_body.extend_from_slice(&chunk);
            } else {
                let share = share.get_or_insert_with(|| self.bodies.transfer(std::mem::take(&mut start_of_body)));
                self.append(share, &chunk, announced.unwrap_or(most)).await?;
            }
        }
    }

    async fn append(&self, share: &Share, chunk: &[u8], most: usize) -> Result<()> {
        if share.try_append(chunk, most)? {
            return Ok(());
        }
        let (_place, start) = (self.paused.enter()?, Instant::now());
        while start.elapsed() < self.limits.queue_timeout {
            sleep(BETWEEN_TRIES).await;
            if share.try_append(chunk, most)? {
                return Ok(());
            }
        }
        Err(busy("this request waited too long for memory (`--queue-timeout`)"))
    }
}

impl From<CutOff> for Error {
    fn from(_: CutOff) -> Self {
        busy("its memory for uploads ran short, and this one was the slowest")
    }
}

fn too_slow() -> Error {
    Error::new(ErrorKind::TimedOut, "The request's body came too slowly (`--client-timeout`).")
}
