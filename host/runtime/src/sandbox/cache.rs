//! Compiled components and their manifests on disk. The cache only saves time: whatever goes wrong
//! with it, the component is compiled.

use std::fs::{self, DirBuilder, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use wasmtime::Engine;
use wasmtime::component::Component;

use crate::adapters::digest_of;

/// The files for one component on one engine.
#[derive(Clone)]
pub(super) struct Entry {
    folder: PathBuf,
    key: String,
}

impl Entry {
    pub(super) fn new(folder: &Path, engine: &Engine, digest: &str) -> Self {
        let mut engine_hash = DefaultHasher::new();
        (engine.precompile_compatibility_hash()).hash(&mut engine_hash);
        Self {
            folder: folder.to_owned(),
            key: format!("{}-{:016x}", digest.replace(':', "-"), engine_hash.finish()),
        }
    }

    #[expect(unsafe_code, reason = "loading machine code cannot be checked")]
    pub(super) fn component(&self, engine: &Engine) -> Option<Component> {
        // Damaged machine code would be run as it is.
        let code = fs::read(self.file("cwasm")).ok()?;
        if fs::read_to_string(self.file("digest")).ok()? != digest_of(&code) {
            return None;
        }
        // SAFETY: the folder is the user's own, and the catalog takes none that an untrusted
        // checkout controls. Its files are written by `compile` alone, and never in place.
        unsafe { Component::deserialize_file(engine, self.file("cwasm")) }.ok()
    }

    /// Of several processes that ask at once, one compiles and the others wait for it. Blocks.
    pub(super) fn compile(&self, engine: &Engine, bytes: &[u8]) -> wasmtime::Result<Component> {
        let _lock = self.lock().inspect_err(ignore);
        if let Some(component) = self.component(engine) {
            return Ok(component);
        }
        let component = Component::from_binary(engine, bytes)?;
        let code = component.serialize()?;
        self.store("cwasm", &code);
        self.store("digest", digest_of(&code).as_bytes());
        Ok(component)
    }

    pub(super) fn manifest(&self) -> Option<String> {
        fs::read_to_string(self.file("json")).ok()
    }

    pub(super) fn store_manifest(&self, text: &str) {
        self.store("json", text.as_bytes());
    }

    fn make_folder(&self) -> io::Result<()> {
        let mut folder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&self.folder)
    }

    fn lock(&self) -> io::Result<File> {
        self.make_folder()?;
        let file = File::create(self.file("lock"))?;
        file.lock()?;
        Ok(file)
    }

    fn store(&self, extension: &str, content: &[u8]) {
        let write = || {
            self.make_folder()?;
            let mut draft = NamedTempFile::new_in(&self.folder)?;
            draft.write_all(content)?;
            draft.as_file().sync_all()?;
            draft.persist(self.file(extension))?;
            Ok(())
        };
        write().unwrap_or_else(|error| ignore(&error));
    }

    fn file(&self, extension: &str) -> PathBuf {
        self.folder.join(format!("{}.{extension}", self.key))
    }
}

fn ignore(error: &io::Error) {
    tracing::warn!(%error, "cannot write to the compile cache");
}
