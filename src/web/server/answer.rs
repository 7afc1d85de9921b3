//! A response whose body is whole and in memory, as every route's is.

use std::io::Read;
use std::ops::Range;
use std::pin::Pin;
use std::task::{Context, Poll};

use axum::body::{Body, Bytes, HttpBody, to_bytes};
use axum::http::header::{CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, ETAG, VARY};
use axum::http::response::Parts;
use axum::http::{HeaderValue, StatusCode};
use axum::response::Response;
use flate2::Compression;
use flate2::bufread::{GzDecoder, GzEncoder};
use hyper::body::{Frame, SizeHint};

use super::jobs::Held;
use super::room::{CutOff, Room, Share};
use crate::explorer::limits::Limits;
use crate::explorer::{Error, Result};

/// A shorter body fits in one packet as it is.
const SHORTEST_COMPRESSED: usize = 1024;
const PART_BYTES: usize = 32 << 10;

#[derive(Clone)]
pub(super) struct Answer {
    pub head: Parts,
    pub body: Bytes,
}

impl Answer {
    pub async fn of(response: Response) -> Result<Self> {
        let (mut head, body) = response.into_parts();
        head.headers.remove(CONTENT_LENGTH);
        let mut answer = Self { head, body: to_bytes(body, usize::MAX).await.map_err(Error::internal)? };
        if answer.is_compressible() {
            answer.head.headers.append(VARY, HeaderValue::from_static("accept-encoding"));
        }
        Ok(answer)
    }

    fn content_type(&self) -> &str {
        self.head.headers.get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or_default()
    }

    fn is_compressible(&self) -> bool {
        self.body.len() >= SHORTEST_COMPRESSED && !self.content_type().starts_with("font/")
    }

    /// Whether it is the same for everyone, and small enough to be unpacked on the server's own threads.
    pub fn is_worth_keeping(&self) -> bool {
        let headers = &self.head.headers;
        let is_small = self.body.len() <= Limits::SMALL_ANSWER_BYTES && !headers.contains_key(CONTENT_ENCODING);
        is_small && headers.contains_key(ETAG)
    }

    /// Ends the count of its job's memory.
    pub fn released(mut self) -> Self {
        self.head.extensions.remove::<Held>();
        self
    }

    /// The same answer with gzip, where that pays, or without.
    pub fn compressed(mut self, with_gzip: bool) -> Result<Self> {
        let (headers, mut body) = (&self.head.headers, Vec::new());
        if with_gzip == headers.contains_key(CONTENT_ENCODING) || with_gzip && !self.is_compressible() {
            return Ok(self);
        } else if with_gzip {
            GzEncoder::new(&self.body[..], Compression::fast()).read_to_end(&mut body).map_err(Error::internal)?;
            body.shrink_to_fit();
            self.head.headers.insert(CONTENT_ENCODING, HeaderValue::from_static("gzip"));
        } else {
            GzDecoder::new(&self.body[..]).read_to_end(&mut body).map_err(Error::internal)?;
            self.head.headers.remove(CONTENT_ENCODING);
        }
        Ok(Self { body: body.into(), ..self })
    }

    pub fn not_modified(mut self) -> Self {
        self.head.status = StatusCode::NOT_MODIFIED;
        self.head.headers.remove(CONTENT_ENCODING);
        Self { body: Bytes::new(), ..self }
    }

    /// A long body is counted in `room` until its client has read it.
    pub fn into_response(self, room: &Room) -> Response {
        let Self { head, body } = self.released();
        if body.len() <= Limits::UNCOUNTED_ANSWER_BYTES {
            return Response::from_parts(head, body.into());
        }
        let (left, mut contents) = (0..body.len(), Vec::from(body));
        contents.shrink_to_fit();
        Response::from_parts(head, Body::new(Unread { share: room.transfer(contents), left }))
    }
}

/// hyper asks for a part only once the socket has taken earlier ones, which tells the room how quick the client is.
struct Unread {
    share: Share,
    left: Range<usize>,
}

impl HttpBody for Unread {
    type Data = Bytes;
    type Error = CutOff;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context,
    ) -> Poll<Option<std::result::Result<Frame<Bytes>, CutOff>>> {
        let part = self.left.start..self.left.end.min(self.left.start + PART_BYTES);
        self.left.start = part.end;
        Poll::Ready((!part.is_empty()).then(|| self.share.read(part).map(Frame::data)))
    }

    fn is_end_stream(&self) -> bool {
        self.left.is_empty()
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.left.len() as u64)
    }
}
