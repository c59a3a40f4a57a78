//! The record of what clients asked and what they were told.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use serde_json::Value;

/// One request and its reply. A body that is no JSON is a string, and an empty one is null.
#[derive(Clone, Debug, Serialize)]
pub struct Exchange<Body = Value> {
    pub vendor: &'static str,
    pub method: String,
    /// What follows `/{vendor}` in the URL.
    pub path: String,
    pub query: String,
    pub request_body: Body,
    /// Zero when the connection dropped before the vendor saw the request.
    pub status: u16,
    pub response_body: Body,
    /// Whether a fault or a hook touched it.
    pub faulted: bool,
    /// Whether a fault put a reply in the place of the vendor's. No spec describes such a reply, so
    /// it is left out of recordings.
    pub forged: bool,
    /// Whether it asks for a change to the cloud.
    pub write: bool,
}

impl Exchange<String> {
    fn parsed(&self) -> Exchange {
        let parse = |body: &str| match body {
            "" => Value::Null,
            _ => serde_json::from_str(body).unwrap_or_else(|_| body.into()),
        };
        Exchange {
            vendor: self.vendor,
            method: self.method.clone(),
            path: self.path.clone(),
            query: self.query.clone(),
            request_body: parse(&self.request_body),
            status: self.status,
            response_body: parse(&self.response_body),
            faulted: self.faulted,
            forged: self.forged,
            write: self.write,
        }
    }
}

pub(crate) struct Log {
    /// Bodies stay text until someone asks, which few runs do.
    kept: Option<Vec<Exchange<String>>>,
    recording: Option<File>,
    count: usize,
}

impl Log {
    pub(crate) fn new(keep: bool, record_in: Option<&Path>) -> io::Result<Self> {
        let create = |folder: &Path| {
            std::fs::create_dir_all(folder)?;
            File::create_new(folder.join(format!("{}.jsonl", uuid::Uuid::new_v4())))
        };
        Ok(Self {
            kept: keep.then(Vec::new),
            recording: record_in.map(create).transpose()?,
            count: 0,
        })
    }

    pub(crate) fn push(&mut self, exchange: Exchange<String>) -> io::Result<()> {
        self.count += 1;
        if let Some(file) = self.recording.as_mut().filter(|_| !exchange.forged) {
            file.write_all((serde_json::to_string(&exchange.parsed())? + "\n").as_bytes())?;
        }
        if let Some(kept) = &mut self.kept {
            kept.push(exchange);
        }
        Ok(())
    }

    pub(crate) fn exchanges(&self, writes_only: bool) -> Vec<Exchange> {
        let kept = self.kept.iter().flatten();
        kept.filter(|exchange| exchange.write || !writes_only)
            .map(Exchange::parsed)
            .collect()
    }

    pub(crate) fn count(&self) -> usize {
        self.count
    }

    pub(crate) fn clear(&mut self) {
        self.count = 0;
        self.kept.iter_mut().for_each(Vec::clear);
    }
}
