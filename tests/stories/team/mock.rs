//! The part of the XML API that a state needs, as Cloud Storage and several kinds of S3 service
//! speak it. An object's ETag depends on its bytes alone.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::body::Bytes;
use axum::extract::Query;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};

use super::stories::Bucket;
use crate::harness::{Project, Server};

const SECRET: &str = "storage-token";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Service {
    /// Makes a write conditional on a generation, and takes one write a second to a name.
    CloudStorage,
    /// Matches an ETag only in its quotes, as HTTP has it.
    S3,
    /// Matches an ETag only without its quotes, as Ceph and DigitalOcean Spaces do.
    BareEtags,
    /// Takes this header and writes whatever it says.
    Ignoring(&'static str),
    /// Matches no ETag at all.
    NeverMatching,
    /// Answers a conditional write with 501.
    NotImplemented,
}

pub(super) struct Mock {
    server: Server,
    store: Arc<Mutex<Store>>,
}

struct Store {
    service: Service,
    objects: BTreeMap<String, Object>,
    last_generation: u64,
    throttled: usize,
    hasher: RandomState,
}

#[derive(Clone)]
struct Object {
    bytes: Bytes,
    generation: u64,
    etag: String,
    written: Instant,
}

impl Mock {
    pub(super) fn start(service: Service) -> Self {
        let store = Arc::new(Mutex::new(Store {
            service,
            objects: BTreeMap::new(),
            last_generation: 0,
            throttled: 0,
            hasher: RandomState::new(),
        }));
        let held = store.clone();
        let server = Server::start(move |method, uri, headers, body| {
            held.lock().unwrap().answer(&method, &uri, &headers, body)
        });
        Self { server, store }
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.store.lock().unwrap().objects.keys().cloned().collect()
    }

    /// How many writes came too soon after another to the same name.
    pub(super) fn throttled(&self) -> usize {
        self.store.lock().unwrap().throttled
    }

    /// Keeps the objects, and behaves as another service from now on.
    pub(super) fn turn_into(&self, service: Service) {
        self.store.lock().unwrap().service = service;
    }
}

impl Bucket for Mock {
    fn admit(&self, project: &Project) {
        let scheme = if self.store.lock().unwrap().service == Service::CloudStorage {
            project.env("GOOGLE_OAUTH_ACCESS_TOKEN", SECRET);
            "gs"
        } else {
            project.env("AWS_ACCESS_KEY_ID", SECRET);
            project.env("AWS_SECRET_ACCESS_KEY", "unchecked");
            "s3"
        };
        let address = format!(
            "{scheme}://states/team?endpoint={}&lease=4s",
            self.server.url
        );
        project.write("trueup.toml", format!("state = \"{address}\""));
    }
}

impl Store {
    fn answer(&mut self, method: &Method, uri: &Uri, headers: &HeaderMap, body: Bytes) -> Response {
        if !header(headers, "authorization").is_some_and(|value| value.contains(SECRET)) {
            return refusal(StatusCode::UNAUTHORIZED, "AuthenticationRequired");
        }
        let path = percent_encoding::percent_decode_str(uri.path()).decode_utf8_lossy();
        let (bucket, name) = path[1..].split_once('/').unwrap_or((&path[1..], ""));
        if bucket != "states" {
            return refusal(StatusCode::NOT_FOUND, "NoSuchBucket");
        }
        if name.is_empty() {
            return match *method {
                Method::POST => self.delete_several(&String::from_utf8_lossy(&body)),
                _ => self.list(&Query::try_from_uri(uri).unwrap().0),
            };
        }
        if method == Method::PUT {
            if let Some((status, code)) = self.objection(name, headers) {
                return refusal(status, code);
            }
            self.last_generation += 1;
            let object = Object {
                generation: self.last_generation,
                etag: format!("\"{:x}\"", self.hasher.hash_one(&body)),
                bytes: body,
                written: Instant::now(),
            };
            self.objects.insert(name.to_owned(), object);
        }
        let Some(object) = self.objects.get(name).cloned() else {
            return refusal(StatusCode::NOT_FOUND, "NoSuchKey");
        };
        let headers = [
            ("etag", object.etag),
            ("x-goog-generation", object.generation.to_string()),
            ("last-modified", "Thu, 01 Jan 2026 00:00:00 GMT".to_owned()),
        ];
        match *method {
            Method::DELETE => {
                self.objects.remove(name);
                StatusCode::NO_CONTENT.into_response()
            }
            Method::PUT => headers.into_response(),
            _ => (headers, object.bytes).into_response(),
        }
    }

    /// trueup must never write without a condition, so that is refused too.
    fn objection(&mut self, name: &str, headers: &HeaderMap) -> Option<(StatusCode, &'static str)> {
        let stored = self.objects.get(name);
        let etag = stored.map(|object| object.etag.as_str());
        let holds = match (self.service, header(headers, "if-match")) {
            (Service::CloudStorage, _) => {
                if stored.is_some_and(|object| object.written.elapsed() < Duration::from_secs(1)) {
                    self.throttled += 1;
                    return Some((StatusCode::TOO_MANY_REQUESTS, "SlowDown"));
                }
                let generation = stored.map_or(0, |object| object.generation).to_string();
                header(headers, "x-goog-if-generation-match") == Some(&generation)
            }
            (Service::NotImplemented, _) => {
                return Some((StatusCode::NOT_IMPLEMENTED, "NotImplemented"));
            }
            (Service::Ignoring(ignored), _) if headers.contains_key(ignored) => true,
            (_, None) => header(headers, "if-none-match") == Some("*") && stored.is_none(),
            (Service::NeverMatching, _) => false,
            (Service::BareEtags, given) => given == etag.map(|etag| etag.trim_matches('"')),
            (Service::S3 | Service::Ignoring(_), given) => given == etag,
        };
        (!holds).then_some((StatusCode::PRECONDITION_FAILED, "PreconditionFailed"))
    }

    fn delete_several(&mut self, request: &str) -> Response {
        let mut deleted = String::new();
        for part in request.split("<Key>").skip(1) {
            let (name, _) = part.split_once("</Key>").unwrap();
            self.objects.remove(name);
            deleted += &format!("<Deleted><Key>{name}</Key></Deleted>");
        }
        format!("<DeleteResult>{deleted}</DeleteResult>").into_response()
    }

    fn list(&self, query: &BTreeMap<String, String>) -> Response {
        let is_listed = |name: &str| {
            let rest = name.strip_prefix(query.get("prefix").map_or("", String::as_str));
            rest.is_some_and(|rest| query.get("delimiter").is_none_or(|it| !rest.contains(it)))
        };
        let listed = self.objects.iter().filter(|(name, _)| is_listed(name));
        let entries = listed.map(|(name, object)| {
            let (size, time) = (object.bytes.len(), "2026-01-01T00:00:00.000Z");
            format!("<Contents><Key>{name}</Key><Size>{size}</Size><LastModified>{time}</LastModified></Contents>")
        });
        let entries: String = entries.collect();
        format!("<ListBucketResult>{entries}</ListBucketResult>").into_response()
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn refusal(status: StatusCode, code: &str) -> Response {
    (status, format!("<Error><Code>{code}</Code></Error>")).into_response()
}
