//! The MCP server: a translation between tool calls and `explorer`.
//!
//! `rmcp` handles each message on a task of its own, but a budget belongs to a thread. So the handler only passes calls
//! on, and [`drive`] answers them on the thread that called it.

mod answer;
mod assembly;
mod code;
mod kernels;
mod lookups;
pub(crate) mod stdio;
mod tools;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot};

pub(crate) use self::tools::{Desk, Reach};
use self::tools::{Entry, TOOLS};
use crate::explorer::limits::Limits;
use crate::explorer::{Error, budget, quoted};

const INSTRUCTIONS: &str = "Exact facts about AMD GPU instructions (gfx6 to gfx13) and NVIDIA PTX opcodes. Mnemonics, \
    opcodes and encodings differ between GPUs, so look them up here and do not recall them: `search` finds a name, \
    `instruction` gives its syntax, and `encode` and `check` test the assembly that you wrote.";

#[derive(Clone)]
pub(crate) struct Handler {
    calls: mpsc::Sender<Call>,
    reach: Reach,
}

struct Call {
    tool: &'static Entry,
    arguments: rmcp::model::JsonObject,
    reply: oneshot::Sender<CallToolResult>,
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("isadex", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(TOOLS.iter().map(|tool| tool.described(self.reach)).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = TOOLS.iter().find(|tool| tool.name == request.name).ok_or_else(|| {
            let all = isadex::wording::listed(TOOLS.iter().map(|tool| tool.name), "and");
            ErrorData::invalid_params(format!("There is no tool {}. There are {all}.", quoted(&request.name)), None)
        })?;
        let (reply, answered) = oneshot::channel();
        let asked = async {
            self.calls.send(Call { tool, arguments: request.arguments.unwrap_or_default(), reply }).await.ok()?;
            answered.await.ok()
        };
        let result = context.ct.run_until_cancelled(asked).await.flatten();
        result.map(Into::into).ok_or_else(|| ErrorData::internal_error("The call was given up.", None))
    }
}

/// Runs a transport to its end. The calling thread must be outside the runtime, since it blocks.
pub(crate) fn drive<F: Future>(runtime: &Handle, desk: &Desk, transport: impl FnOnce(Handler) -> F) -> F::Output {
    let (sender, mut calls) = mpsc::channel(1);
    let mut serving = pin!(transport(Handler { calls: sender, reach: desk.reach }));
    loop {
        let next = runtime.block_on(async {
            tokio::select! {
                outcome = &mut serving => Err(outcome),
                Some(call) = calls.recv() => Ok(call),
            }
        });
        match next {
            Ok(call) => call.answer(desk),
            Err(outcome) => return outcome,
        }
    }
}

impl Call {
    fn answer(self, desk: &Desk) {
        if self.reply.is_closed() {
            return;
        }
        let answer = catch_unwind(AssertUnwindSafe(|| self.tool.call(self.arguments, desk)));
        // Work that passed its budget has hurried to its end, and its answer means nothing.
        let result = match budget::check().and(answer.unwrap_or_else(|_| Err(Error::internal("a tool panicked")))) {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(answer::of_error(&error))]),
        };
        drop(self.reply.send(result));
        if desk.reach == Reach::Files {
            desk.reference.targets.trim(Limits::TABLES_BYTES);
        }
    }
}
