//! The cloud on disk: one line of changed objects for each request, folded together at start.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use serde_json::Value;

pub(crate) struct Disk {
    file: File,
    _lock: File,
}

impl Disk {
    /// Fails with [`io::ErrorKind::WouldBlock`] while another simulator has the folder.
    pub(crate) fn open(folder: &Path) -> io::Result<(Self, BTreeMap<String, Value>)> {
        fs::create_dir_all(folder)?;
        let lock = File::create(folder.join("cloud.lock"))?;
        lock.try_lock()?;

        let path = folder.join("cloud.jsonl");
        let mut file = File::options().create(true).append(true).open(&path)?;
        let bytes = fs::read(&path)?;
        let lines: Vec<_> = bytes.split_inclusive(|byte| *byte == b'\n').collect();
        let mut objects = BTreeMap::new();
        // A line without its end was cut short by a kill, before its request was answered.
        for line in lines.iter().filter(|line| line.ends_with(b"\n")) {
            for (key, value) in serde_json::from_slice::<BTreeMap<String, Option<Value>>>(line)? {
                match value {
                    Some(value) => objects.insert(key, value),
                    None => objects.remove(&key),
                };
            }
        }
        if lines.len() > 1 || !bytes.ends_with(b"\n") {
            let mut folded = tempfile::NamedTempFile::new_in(folder)?;
            folded.write_all((serde_json::to_string(&objects)? + "\n").as_bytes())?;
            file = folded.persist(&path)?;
        }
        Ok((Self { file, _lock: lock }, objects))
    }

    pub(super) fn append(&mut self, changes: &BTreeMap<&String, Option<&Value>>) -> io::Result<()> {
        self.file
            .write_all((serde_json::to_string(changes)? + "\n").as_bytes())
    }
}
