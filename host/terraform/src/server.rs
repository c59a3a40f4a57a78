//! Stands in for one provider. Each connection gets a process of its own, which keeps aliases apart.

use std::cell::{OnceCell, RefCell};
use std::io;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use bytes::Bytes;
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::{mpsc, oneshot};
use tokio::task::spawn_local;
use tonic::body::Body;
use tonic::server::Grpc;
use tonic::transport::{Channel, Server};
use tonic::{Request, Response, Status};
use tower::{ServiceExt, service_fn};
use trueup_runtime::adapters::Adapter;

use crate::connection::Connection;
use crate::plugin::{Launcher, Process, Verbatim};
use crate::protocol::{Method, Schemas, Version};
use crate::run::Run;

pub(crate) struct StandIn {
    pub address: String,
    pub adapter: Arc<Adapter>,
    /// The tool asks for these on some connections only.
    pub schemas: OnceCell<Schemas>,
    pub launcher: Launcher,
    version: Version,
    socket: PathBuf,
    /// Started to learn the protocol's version, and kept for the first connection.
    first: RefCell<Option<Process>>,
}

/// The engine's futures stay on one thread, so the calls for it are sent there.
struct Call {
    method: Method,
    request: Bytes,
    reply: oneshot::Sender<Result<Bytes, Status>>,
}

impl StandIn {
    pub(crate) async fn listen(
        run: &Rc<Run>,
        (address, adapter): (String, Arc<Adapter>),
        launcher: Launcher,
        socket: PathBuf,
    ) -> io::Result<Rc<Self>> {
        let first = launcher.start().await?;
        let listener = UnixListener::bind(&socket)?;
        let stand_in = Rc::new(Self {
            address,
            adapter,
            schemas: OnceCell::new(),
            launcher,
            version: first.version,
            socket,
            first: RefCell::new(Some(first)),
        });
        let (run, listening) = (run.clone(), stand_in.clone());
        spawn_local(async move {
            while let Ok((stream, _)) = listener.accept().await {
                spawn_local(listening.clone().serve(run.clone(), stream));
            }
        });
        Ok(stand_in)
    }

    /// Its entry in `TF_REATTACH_PROVIDERS`.
    pub(crate) fn reattachment(&self) -> serde_json::Value {
        serde_json::json!({
            "Protocol": "grpc",
            "ProtocolVersion": self.version as u8,
            "Pid": std::process::id(),
            // Otherwise the tool would kill this process when it is done with the provider.
            "Test": true,
            "Addr": { "Network": "unix", "String": self.socket.to_string_lossy() },
        })
    }

    async fn serve(self: Rc<Self>, run: Rc<Run>, stream: UnixStream) {
        let process = match self.first.take() {
            Some(first) => first,
            None => match self.launcher.start().await {
                Ok(process) => process,
                Err(error) => return run.say(&format!("cannot start {}: {error}", self.address)),
            },
        };
        let (calls, mut inbox) = mpsc::unbounded_channel();
        let (version, channel) = (process.version, process.channel.clone());
        let service = service_fn(move |it| route(it, version, channel.clone(), calls.clone()));
        let stream = futures::stream::iter([Ok::<_, io::Error>(stream)]);
        tokio::spawn(Server::builder().serve_with_incoming(service, stream));
        let connection = Rc::new(Connection::new(run, self, process));
        while let Some(call) = inbox.recv().await {
            let connection = connection.clone();
            spawn_local(async move {
                let answer = connection.answer(call.method, call.request).await;
                call.reply.send(answer).is_ok()
            });
        }
    }
}

/// Any other call, a stream too, goes to the provider and back without being taken apart.
async fn route(
    request: http::Request<Body>,
    version: Version,
    provider: Channel,
    calls: mpsc::UnboundedSender<Call>,
) -> Result<http::Response<Body>, tonic::transport::Error> {
    let Some(method) = Method::at(version, request.uri().path()) else {
        return provider.oneshot(request).await;
    };
    let hand_over = service_fn(move |request: Request<Bytes>| {
        let (reply, answer) = oneshot::channel();
        let request = request.into_inner();
        // If nobody takes it, the missing answer says so.
        let _ = calls.send(Call {
            method,
            request,
            reply,
        });
        async move {
            let answer = answer.await;
            let answer = answer.map_err(|_| Status::internal("trueup could not answer"))?;
            answer.map(Response::new)
        }
    });
    let mut server = Grpc::new(Verbatim).max_decoding_message_size(usize::MAX);
    Ok(server.unary(hand_over, request).await)
}
