//! The language server: a translation between LSP and `explorer::editor`.
//!
//! One thread answers in order. Diagnostics wait until no message does, so a burst of edits is assembled once.

mod positions;
mod requests;
mod session;
mod wire;

use std::io::{self, BufReader, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::sync_channel;
use std::time::Duration;

use gen_lsp_types::{ExitNotification, InitializeRequest, ShutdownRequest};
use gen_lsp_types::{Notification as _, Request as _};
use isadex::catalog::Catalog;
use lsp_server::{ErrorCode, Message, Request, Response, ResponseError};

use self::session::Session;

/// Messages that are read ahead of their turn.
const QUEUE: usize = 16;
/// Longer than the time between two keys.
const PAUSE: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Starting,
    Running,
    ShutDown,
}

type Answer<T> = Result<T, ResponseError>;

fn refusal(code: ErrorCode, message: impl ToString) -> ResponseError {
    ResponseError { code: code as i32, message: message.to_string(), data: None }
}

/// Serves until `exit` or the end of the input, and says whether `shutdown` came first.
pub(crate) fn serve(
    catalog: Catalog,
    input: impl io::Read + Send + 'static,
    output: &mut impl Write,
) -> io::Result<bool> {
    let (sender, messages) = sync_channel(QUEUE);
    std::thread::spawn(move || {
        let mut input = BufReader::new(input);
        std::iter::from_fn(|| wire::read(&mut input)).try_for_each(|message| sender.send(message)).is_ok()
    });
    let (mut session, mut stage) = (Session::new(catalog), Stage::Starting);
    loop {
        let mut waiting = messages.try_recv().ok();
        if waiting.is_none() && stage == Stage::Running {
            guarded(|| session.publish());
            session.outbox.drain(..).try_for_each(|message| message.write(output))?;
            waiting = messages.recv_timeout(PAUSE).inspect_err(|_| _ = guarded(|| session.editor.look_ahead())).ok();
        }
        match waiting.or_else(|| messages.recv().ok()) {
            None => break,
            Some(Ok(Message::Notification(it))) if it.method == ExitNotification::METHOD.as_str() => break,
            Some(Ok(Message::Notification(it))) if stage == Stage::Running => drop(guarded(|| session.notified(it))),
            Some(Ok(Message::Request(request))) => {
                let id = request.id.clone();
                let answer = guarded(|| answer(&mut session, &mut stage, request));
                let failure = || Err(refusal(ErrorCode::InternalError, "isadex failed; its log has the cause."));
                Message::Response(Response { id, response_result: answer.unwrap_or_else(failure) }).write(output)?;
            }
            Some(Ok(_)) => {}
            Some(Err(malformed)) => malformed.answer(output)?,
        }
    }
    Ok(stage == Stage::ShutDown)
}

/// A bug that one text sets off must not end the help with all the others.
fn guarded<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

fn answer(session: &mut Session, stage: &mut Stage, request: Request) -> Answer<serde_json::Value> {
    let is_first = request.method == InitializeRequest::METHOD.as_str();
    match *stage {
        Stage::Starting if is_first => {
            requests::typed(request.params, |it| Ok(session.initialize(it))).inspect(|_| *stage = Stage::Running)
        }
        Stage::Starting => Err(refusal(ErrorCode::ServerNotInitialized, "Send `initialize` first.")),
        Stage::ShutDown => Err(refusal(ErrorCode::InvalidRequest, "Only `exit` may follow `shutdown`.")),
        Stage::Running if is_first => Err(refusal(ErrorCode::InvalidRequest, "`initialize` may be sent only once.")),
        Stage::Running if request.method == ShutdownRequest::METHOD.as_str() => {
            *stage = Stage::ShutDown;
            Ok(serde_json::Value::Null)
        }
        Stage::Running => session.answer(request),
    }
}
