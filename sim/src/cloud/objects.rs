use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::ops::Bound;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;
use sha1::{Digest, Sha1};

use super::disk::Disk;
use super::ignore::keep_old_value;
use super::lag::Lag;
use super::tasks::{Agenda, Cause};
use crate::Options;

const SERIAL: &str = "_serial";

pub(crate) struct Cloud {
    pub(super) objects: BTreeMap<String, Value>,
    pub(super) agenda: Agenda,
    pub(super) lag: Lag,
    /// The request that is being served, or whose operation is being completed.
    pub(super) cause: Cause,
    pub(super) now: Timestamp,
    /// For each cluster, its count of Ready nodes after every change.
    pub(super) capacity: HashMap<String, Vec<usize>>,
    pub(crate) options: Options,
    pub(crate) random: fastrand::Rng,
    /// What the next write gives its new object in place of a UUID of the cloud's own.
    pub(crate) next_id: Option<String>,
    url: String,
    disk: Option<Disk>,
    unsaved: BTreeSet<String>,
}

pub(crate) fn is_bookkeeping(key: &str) -> bool {
    key.starts_with('_') || key.contains("/_")
}

impl Cloud {
    pub(crate) fn new(
        options: Options,
        url: String,
        objects: BTreeMap<String, Value>,
        disk: Option<Disk>,
    ) -> Self {
        let mut cloud = Self {
            objects,
            agenda: Agenda::default(),
            lag: Lag::default(),
            cause: Cause::default(),
            now: Timestamp::now(),
            capacity: HashMap::new(),
            random: fastrand::Rng::with_seed(options.seed.unwrap_or_default()),
            options,
            next_id: None,
            url,
            disk,
            unsaved: BTreeSet::new(),
        };
        cloud.resume_tasks();
        cloud
    }

    /// The server's address, such as `http://127.0.0.1:4000`. It can differ after a restart.
    pub(crate) fn url(&self) -> &str {
        &self.url
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.now
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Value> {
        self.lag.note_read(key);
        self.objects.get(key)
    }

    /// Every object whose key starts with `prefix`, in key order.
    pub(crate) fn under<'a>(
        &'a self,
        prefix: &str,
    ) -> impl Iterator<Item = (&'a str, &'a Value)> + use<'a> {
        self.lag.note_scan(prefix);
        let range = self
            .objects
            .range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        let prefix = prefix.to_owned();
        range
            .take_while(move |(key, _)| key.starts_with(&prefix))
            .map(|(key, value)| (key.as_str(), value))
    }

    /// The objects at `{collection}/{id}`, without their own children.
    pub(crate) fn children<'a>(
        &'a self,
        collection: &str,
    ) -> impl Iterator<Item = (&'a str, &'a Value)> + use<'a> {
        let start = collection.len() + 1;
        self.under(&format!("{collection}/"))
            .filter(move |(key, _)| !key[start..].contains('/'))
    }

    /// Stores an object. A fault may keep part of the old one, so read it again to derive from it.
    pub(crate) fn put(&mut self, key: &str, mut value: Value) {
        if !is_bookkeeping(key) {
            for field in &self.cause.ignored {
                keep_old_value(field, self.objects.get(key), &mut value);
            }
        }
        let old = self.objects.insert(key.to_owned(), value);
        self.note_change(key, old);
    }

    /// Changes an object, and says whether it exists.
    pub(crate) fn update(&mut self, key: &str, change: impl FnOnce(&mut Value)) -> bool {
        let Some(mut value) = self.objects.get(key).cloned() else {
            return false;
        };
        change(&mut value);
        self.put(key, value);
        true
    }

    /// Removes an object and everything under `key/`.
    pub(crate) fn remove(&mut self, key: &str) -> Option<Value> {
        let nested: Vec<_> = self
            .under(&format!("{key}/"))
            .map(|(key, _)| key.to_owned())
            .collect();
        for key in nested {
            let old = self.objects.remove(&key);
            self.note_change(&key, old);
        }
        let old = self.objects.remove(key)?;
        self.note_change(key, Some(old.clone()));
        Some(old)
    }

    fn note_change(&mut self, key: &str, old: Option<Value>) {
        if self.disk.is_some() {
            self.unsaved.insert(key.to_owned());
        }
        if !is_bookkeeping(key) {
            self.lag.note_change(key, old, &self.cause);
        }
    }

    /// A number that this cloud has not given before, counting from 1.
    pub(crate) fn serial(&mut self) -> u64 {
        let next = self.get(SERIAL).and_then(Value::as_u64).unwrap_or_default() + 1;
        self.put(SERIAL, next.into());
        next
    }

    /// A version 4 UUID that this cloud has not given before. The same requests get the same ones.
    pub(crate) fn uuid(&mut self) -> String {
        if let Some(id) = self.take_next_id() {
            return id;
        }
        let serial = self.serial();
        let digest = Sha1::digest(format!("{:?}/{serial}", self.options.seed));
        let bytes = std::array::from_fn(|index| digest[index]);
        uuid::Builder::from_random_bytes(bytes)
            .into_uuid()
            .to_string()
    }

    /// With a seed, between half and one and a half times `duration`.
    pub(crate) fn vary(&mut self, duration: Duration) -> Duration {
        match self.options.seed {
            Some(_) => duration.mul_f64(0.5 + self.random.f64()),
            None => duration,
        }
    }

    /// Writes the changes since the last call to disk, all or nothing.
    pub(crate) fn save(&mut self) -> io::Result<()> {
        if let Some(disk) = &mut self.disk
            && !self.unsaved.is_empty()
        {
            disk.append(
                &self
                    .unsaved
                    .iter()
                    .map(|key| (key, self.objects.get(key)))
                    .collect(),
            )?;
            self.unsaved.clear();
        }
        Ok(())
    }
}
