//! Messages on a stream. `lsp_server`'s own reader ends at the first malformed one, and trusts any stated length.

use std::io::{self, BufRead, Read, Write};

use isadex::limits::EDITOR_MESSAGE_BYTES;
use isadex::wording::readable;
use lsp_server::{ErrorCode, Message};
use serde_json::{Value, json};

const LENGTH: &[u8] = b"content-length:";
const HEADER_BYTES: u64 = 64 << 10;

/// What is no message, and the id to answer it with.
pub(super) struct Malformed {
    id: Value,
    code: ErrorCode,
    reason: String,
}

/// `None` at the end of the stream.
pub(super) fn read(input: &mut impl BufRead) -> Option<Result<Message, Malformed>> {
    let (length, mut body) = (read_headers(input)?, Vec::new());
    let mut content = input.take(length);
    if length > EDITOR_MESSAGE_BYTES as u64 {
        io::copy(&mut content, &mut io::sink()).ok()?;
        let reason = format!("The message is longer than {}.", readable(EDITOR_MESSAGE_BYTES));
        return Some(Err(Malformed { id: Value::Null, code: ErrorCode::InvalidRequest, reason }));
    }
    content.read_to_end(&mut body).ok().filter(|&read| read as u64 == length)?;
    Some(parse(&body))
}

/// Passes over anything before the next length, so that it finds its way back after a message with a wrong one.
fn read_headers(input: &mut impl BufRead) -> Option<u64> {
    let (mut length, mut line) = (None, Vec::new());
    loop {
        line.clear();
        input.take(HEADER_BYTES).read_until(b'\n', &mut line).ok().filter(|&read| read > 0)?;
        line.make_ascii_lowercase();
        if let Some(at) = memchr::memmem::rfind(&line, LENGTH) {
            length = String::from_utf8_lossy(&line[at + LENGTH.len()..]).trim().parse().ok();
        } else if length.is_some() && line.trim_ascii().is_empty() {
            return length;
        }
    }
}

fn parse(body: &[u8]) -> Result<Message, Malformed> {
    let json: Value = serde_json::from_str(&String::from_utf8_lossy(body)).map_err(|cause| Malformed {
        id: Value::Null,
        code: ErrorCode::ParseError,
        reason: format!("The message is not JSON: {cause}."),
    })?;
    let id = json.get("id").filter(|id| id.is_number() || id.is_string()).cloned();
    match serde_json::from_value(json) {
        // A request whose id cannot be read would pass for a notification, and never be answered.
        Ok(message) if id.is_none() || !matches!(message, Message::Notification(_)) => Ok(message),
        _ => {
            let reason = "The message is no request, response or notification.".to_owned();
            Err(Malformed { id: id.unwrap_or_default(), code: ErrorCode::InvalidRequest, reason })
        }
    }
}

impl Malformed {
    /// A `Response` cannot have the null id that JSON-RPC asks for here.
    pub fn answer(&self, output: &mut impl Write) -> io::Result<()> {
        let error = json!({ "code": self.code as i32, "message": self.reason });
        let body = json!({ "jsonrpc": "2.0", "id": self.id, "error": error }).to_string();
        write!(output, "Content-Length: {}\r\n\r\n{body}", body.len()).and_then(|()| output.flush())
    }
}
