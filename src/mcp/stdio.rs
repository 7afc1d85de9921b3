//! The transport of `isadex mcp`.

use rmcp::model::JsonRpcMessage;
use rmcp::service::{RxJsonRpcMessage, ServerInitializeError, TxJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{RoleServer, ServiceExt};

use super::Handler;

/// Serves until the input ends.
pub(crate) async fn serve(handler: Handler) -> anyhow::Result<()> {
    let (input, output) = rmcp::transport::stdio();
    match handler.serve(WithoutResponses(AsyncRwTransport::new(input, output))).await {
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        running => Ok(running?.waiting().await.map(drop)?),
    }
}

/// The server asks nothing, so any response is a stray. One before the first request would end `rmcp`'s session.
struct WithoutResponses<T>(T);

impl<T: Transport<RoleServer>> Transport<RoleServer> for WithoutResponses<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        item: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        self.0.send(item)
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        loop {
            if let message @ (JsonRpcMessage::Request(_) | JsonRpcMessage::Notification(_)) = self.0.receive().await? {
                return Some(message);
            }
        }
    }

    fn close(&mut self) -> impl Future<Output = Result<(), T::Error>> + Send {
        self.0.close()
    }
}
