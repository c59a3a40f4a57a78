//! The HTTP server, which hands each request to its vendor.

use axum::Router;
use axum::body::Body;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use tokio::net::TcpListener;

use crate::http::{Reply, Request};
use crate::world::Shared;
use crate::{control, vendor};

const LARGEST_BODY: usize = 16 << 20;

pub(crate) async fn serve(listener: TcpListener, world: Shared) -> std::io::Result<()> {
    let listener = listener.tap_io(|stream| {
        // Only speed depends on it.
        let _ = stream.set_nodelay(true);
    });
    let router = Router::new()
        .fallback(respond)
        .layer(DefaultBodyLimit::max(LARGEST_BODY));
    axum::serve(listener, router.with_state(world)).await
}

async fn respond(
    State(world): State<Shared>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> Response {
    let host = headers
        .get("host")
        .and_then(|host| host.to_str().ok())
        .unwrap_or_default();
    let request = |root: &str| Request {
        method: method.to_string(),
        url: format!(
            "http://{host}{}",
            uri.path_and_query().map_or("/", |rest| rest.as_str())
        ),
        path: uri
            .path()
            .strip_prefix(root)
            .unwrap_or(uri.path())
            .to_owned(),
        query: uri.query().unwrap_or_default().to_owned(),
        headers: headers.clone(),
        body,
    };
    if uri.path().starts_with("/_sim/") {
        let outcome = control::handle(&mut world.lock(), &request("/_sim"));
        return response(outcome.unwrap_or_else(|refusal| refusal));
    }
    let Some(vendor) = vendor::owner(uri.path()) else {
        return response(Reply::text(
            404,
            "text/plain",
            "No simulated vendor has this path.\n",
        ));
    };

    let latency = {
        let cloud = &mut world.lock().cloud;
        cloud.vary(cloud.options.latency)
    };
    if !latency.is_zero() {
        tokio::time::sleep(latency).await;
    }
    let served = world
        .lock()
        .serve(vendor, request(&format!("/{}", vendor.name())));
    match served {
        Ok(served) => {
            if let Some(callback) = served.callback {
                callback();
            }
            served.reply.map_or_else(|| drop_connection(), response)
        }
        Err(error) => response(Reply::text(
            507,
            "text/plain",
            format!("The simulator cannot save: {error}\n"),
        )),
    }
}

/// A handler cannot reach its socket, but ending the connection's task closes it. Unlike a panic,
/// this prints nothing.
fn drop_connection() -> ! {
    std::panic::resume_unwind(Box::new(()))
}

fn response(reply: Reply) -> Response {
    let mut response = Response::builder().status(reply.status);
    for (name, value) in reply.headers {
        response = response.header(name, value);
    }
    response
        .body(Body::from(reply.body))
        .unwrap_or_else(|error| {
            (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response()
        })
}
