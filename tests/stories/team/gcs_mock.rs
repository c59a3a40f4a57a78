//! The part of Cloud Storage's XML API that a state needs. Unlike S3, it makes a write conditional
//! on a generation, and an object's ETag depends on its bytes alone.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::extract::Query;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};

use super::stories::Bucket;
use crate::harness::{Project, Server};

const TOKEN: &str = "storage-token";

pub(super) struct Gcs {
    server: Server,
    store: Arc<Mutex<Store>>,
}

#[derive(Default)]
struct Store {
    objects: BTreeMap<String, (u64, Bytes)>,
    last_generation: u64,
    hasher: RandomState,
}

impl Gcs {
    pub(super) fn start() -> Self {
        let store = Arc::new(Mutex::new(Store::default()));
        let held = store.clone();
        let server = Server::start(move |method, uri, headers, body| {
            held.lock().unwrap().answer(&method, &uri, &headers, body)
        });
        Self { server, store }
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.store.lock().unwrap().objects.keys().cloned().collect()
    }
}

impl Bucket for Gcs {
    fn admit(&self, project: &Project) {
        let address = format!("gs://states/team?endpoint={}&lease=4s", self.server.url);
        project.write("trueup.toml", format!("state = \"{address}\""));
        project.env("GOOGLE_OAUTH_ACCESS_TOKEN", TOKEN);
    }
}

impl Store {
    fn answer(&mut self, method: &Method, uri: &Uri, headers: &HeaderMap, body: Bytes) -> Response {
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
        if header("authorization") != Some(&format!("Bearer {TOKEN}")) {
            return refusal(StatusCode::UNAUTHORIZED, "AuthenticationRequired");
        }
        let path = percent_encoding::percent_decode_str(uri.path()).decode_utf8_lossy();
        let (bucket, name) = path[1..].split_once('/').unwrap_or((&path[1..], ""));
        if bucket != "states" {
            return refusal(StatusCode::NOT_FOUND, "NoSuchBucket");
        }
        if name.is_empty() {
            return self.list(&Query::try_from_uri(uri).unwrap().0);
        }
        if method == Method::PUT {
            let generation = self.objects.get(name).map_or(0, |object| object.0);
            // trueup must never write without a condition, so that is refused too.
            if header("x-goog-if-generation-match") != Some(&generation.to_string()) {
                return refusal(StatusCode::PRECONDITION_FAILED, "PreconditionFailed");
            }
            self.last_generation += 1;
            let object = (self.last_generation, body);
            self.objects.insert(name.to_owned(), object);
        }
        let Some((generation, bytes)) = self.objects.get(name).cloned() else {
            return refusal(StatusCode::NOT_FOUND, "NoSuchKey");
        };
        let headers = [
            ("etag", format!("\"{:x}\"", self.hasher.hash_one(&bytes))),
            ("x-goog-generation", generation.to_string()),
            ("last-modified", "Thu, 01 Jan 2026 00:00:00 GMT".to_owned()),
        ];
        match *method {
            Method::DELETE => {
                self.objects.remove(name);
                StatusCode::NO_CONTENT.into_response()
            }
            Method::PUT => headers.into_response(),
            _ => (headers, bytes).into_response(),
        }
    }

    fn list(&self, query: &BTreeMap<String, String>) -> Response {
        let is_listed = |name: &str| {
            let rest = name.strip_prefix(query.get("prefix").map_or("", String::as_str));
            rest.is_some_and(|rest| query.get("delimiter").is_none_or(|it| !rest.contains(it)))
        };
        let listed = self.objects.iter().filter(|(name, _)| is_listed(name));
        let entries = listed.map(|(name, (_, bytes))| {
            let (size, time) = (bytes.len(), "2026-01-01T00:00:00.000Z");
            format!("<Contents><Key>{name}</Key><Size>{size}</Size><LastModified>{time}</LastModified></Contents>")
        });
        let entries: String = entries.collect();
        format!("<ListBucketResult>{entries}</ListBucketResult>").into_response()
    }
}

fn refusal(status: StatusCode, code: &str) -> Response {
    (status, format!("<Error><Code>{code}</Code></Error>")).into_response()
}
