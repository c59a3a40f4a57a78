use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::response::IntoResponse;
use http::{HeaderMap, StatusCode, Uri};
use serde_json::{Value as Json, json};
use tempfile::TempDir;
use trueup_core::{Method, Request, Response, Value};

use crate::adapters::connection::connect;
use crate::adapters::{AdapterError, Surroundings, manifest};
use crate::gateway::{Gateway, Network, Reader};

/// A home folder, a folder of `.tf` files and an environment.
pub(super) struct Machine {
    folder: TempDir,
    environment: BTreeMap<String, String>,
    pub(super) simulated: bool,
}

impl Machine {
    pub(super) fn new() -> Self {
        let mut machine = Self {
            folder: TempDir::new().unwrap(),
            environment: BTreeMap::new(),
            simulated: false,
        };
        let home = machine.path("home").display().to_string();
        machine.set("HOME", &home).set("NO_GCE_CHECK", "true");
        machine
    }

    pub(super) fn set(&mut self, name: &str, value: &str) -> &mut Self {
        self.environment.insert(name.into(), value.into());
        self
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(super) fn write(&self, name: &str, text: &str) -> String {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
        self.path(name).display().to_string()
    }

    pub(super) fn surroundings(&self) -> Surroundings {
        let network =
            Network::new(&self.environment, self.simulated, None, Default::default()).unwrap();
        Surroundings {
            root: self.path("files"),
            environment: self.environment.clone(),
            simulated: self.simulated,
            policy: None,
            network: Arc::new(network),
        }
    }

    /// The gateway, or every problem with its help.
    pub(super) fn connect(&self, manifest: &Json, block: Json) -> Result<Arc<Gateway>, String> {
        let manifest = manifest::parse(&manifest.to_string()).unwrap();
        let block = Value::from_json(&block).unwrap();
        match connect(&manifest, &block, &self.surroundings(), None) {
            Ok((_, gateway)) => Ok(Arc::new(gateway)),
            Err(problems) => Err((problems.into_iter())
                .map(|problem| {
                    format!("{} ({})", problem.message, problem.help.unwrap_or_default())
                })
                .collect()),
        }
    }
}

/// An adapter with one service at `url`. Each setting `x` also comes from the variable `X`.
pub(super) fn manifest(url: &str, settings: &[&str], schemes: Json) -> Json {
    let setting = |name: &&str| json!({"field": {"name": name}, "env": [name.to_uppercase()]});
    json!({
        "format": 1,
        "name": "acme",
        "settings": settings.iter().map(setting).collect::<Json>(),
        "services": {"api": {"base_url": format!("{url}/v1")}},
        "auth": {"schemes": schemes},
    })
}

pub(super) fn request(method: Method, path: &str) -> Request {
    Request {
        service: "api".into(),
        method,
        path: path.into(),
        query: Vec::new(),
        headers: Vec::new(),
        body: None,
    }
}

pub(super) async fn get(gateway: &Arc<Gateway>) -> Result<Response, AdapterError> {
    let reader = Reader::fresh(gateway);
    reader.read(request(Method::Get, "pools")).await
}

#[derive(Clone)]
pub(super) struct Seen {
    pub(super) target: String,
    pub(super) headers: HeaderMap,
    pub(super) body: String,
}

impl Seen {
    pub(super) fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |it| it.to_str().unwrap())
    }

    pub(super) fn form(&self, name: &str) -> String {
        let mut fields = url::form_urlencoded::parse(self.body.as_bytes());
        fields.find(|(key, _)| key == name).unwrap().1.into_owned()
    }
}

#[derive(Default)]
struct Script {
    replies: VecDeque<axum::response::Response>,
    seen: Vec<Seen>,
}

/// Gives the scripted replies in turn, and then `{}`.
pub(super) struct Server {
    pub(super) url: String,
    script: Arc<Mutex<Script>>,
}

impl Server {
    pub(super) async fn start() -> Self {
        async fn answer(
            State(script): State<Arc<Mutex<Script>>>,
            uri: Uri,
            headers: HeaderMap,
            body: String,
        ) -> axum::response::Response {
            let mut script = script.lock().unwrap();
            script.seen.push(Seen {
                target: uri.to_string(),
                headers,
                body,
            });
            (script.replies.pop_front()).unwrap_or_else(|| "{}".into_response())
        }

        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let script = Arc::default();
        let app = axum::Router::new().fallback(answer);
        tokio::spawn(axum::serve(listener, app.with_state(Arc::clone(&script))).into_future());
        Self { url, script }
    }

    pub(super) fn then(&self, reply: impl IntoResponse) -> &Self {
        let mut script = self.script.lock().unwrap();
        script.replies.push_back(reply.into_response());
        self
    }

    pub(super) fn then_status(&self, status: u16) -> &Self {
        self.then(StatusCode::from_u16(status).unwrap())
    }

    pub(super) fn then_token(&self, token: &str, seconds: u32) -> &Self {
        self.then(axum::Json(json!({
            "access_token": token,
            "expires_in": seconds,
            "token_type": "Bearer",
            "issued_token_type": "urn:ietf:params:oauth:token-type:access_token",
        })))
    }

    pub(super) fn seen(&self) -> Vec<Seen> {
        self.script.lock().unwrap().seen.clone()
    }

    pub(super) fn authorizations(&self) -> Vec<String> {
        let seen = self.seen().into_iter();
        seen.map(|it| it.header("authorization").into()).collect()
    }
}
