//! An HTTP server for a story's own mock.

use axum::Router;
use axum::body::Bytes;
use axum::http::{HeaderMap, Method, Uri};
use axum::response::IntoResponse;
use tokio::runtime::Runtime;

/// Serves on loopback until it is dropped.
pub struct Server {
    pub url: String,
    _runtime: Runtime,
}

impl Server {
    pub fn start<Reply: IntoResponse + Send + 'static>(
        answer: impl Fn(Method, Uri, HeaderMap, Bytes) -> Reply + Clone + Send + Sync + 'static,
    ) -> Self {
        let runtime = Runtime::new().unwrap();
        let listener = runtime
            .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
            .unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let handler = move |method: Method, uri: Uri, headers: HeaderMap, body: Bytes| {
            std::future::ready(answer(method, uri, headers, body))
        };
        runtime.spawn(axum::serve(listener, Router::new().fallback(handler)).into_future());
        Self {
            url,
            _runtime: runtime,
        }
    }
}
