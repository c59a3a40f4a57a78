//! Gathers a run's exchanges, and writes them once its secrets are known.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use serde_json::Value as Json;
use trueup_config::Texts;
use trueup_core::schema::Fields;
use trueup_core::state::State;
use trueup_core::{Value, secrecy};

use super::format::{Body, FORMAT, Header, Line, Rewrite, StartingState, rewrite_json};
use super::masks::{Secrets, Unmaskable};
use super::state::{self, Folders, Readings};
use super::{Chance, Ending, Exchange, ProviderSetup, RecordingError, kubernetes};
use crate::gateway::{Purpose, Redactor};
use crate::store;

const LONGEST_HEADER: u64 = 4096;
/// Far longer than an adapter takes to read a reply that has arrived.
const TIME_TO_READ: Duration = Duration::from_millis(500);

pub struct Recorder {
    path: PathBuf,
    /// `None` once it is written.
    file: Mutex<Option<File>>,
    header: Header,
    pub(super) chance: Chance,
    pub(super) texts: Arc<Texts>,
    /// The run's networks share it, so that it learns every credential and token.
    pub(crate) redactor: Arc<Redactor>,
    folders: Folders,
    notes: Mutex<Notes>,
}

#[derive(Default)]
struct Notes {
    states: Vec<StartingState>,
    providers: Vec<ProviderSetup>,
    own_api_server: Option<String>,
    exchanges: Vec<Exchange>,
    readings: Readings,
    /// What the files declare of objects that exist, by id, with masks for its secrets.
    declarations: Vec<(String, Json)>,
    /// How many sensitive texts the files had given when the apply began.
    sensitive_at_plan: Option<usize>,
    /// The run is about to be ended, and later exchanges are not kept.
    is_cut_short: bool,
    secrets: Secrets,
}

/// What a successful reply holds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Content {
    Ordinary,
    /// The manifest says that this path returns a secret.
    Secret,
    Kubernetes,
}

impl Recorder {
    /// Opens the file now, so that a run whose recording cannot be kept never starts.
    pub fn create(path: &Path) -> Result<Self, RecordingError> {
        if fs::symlink_metadata(path).is_ok_and(|it| !it.is_file() || !is_replaceable(path)) {
            return Err(RecordingError::Occupied(path.to_owned()));
        }
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.write(true).create(true).truncate(true).open(path);
        // A file that was there already has kept its mode.
        #[cfg(unix)]
        let file = file.and_then(|file| {
            let private = std::os::unix::fs::PermissionsExt::from_mode(0o600);
            file.set_permissions(private).map(|()| file)
        });
        let header = Header {
            format: FORMAT,
            trueup: env!("CARGO_PKG_VERSION").to_owned(),
            started: (SystemTime::UNIX_EPOCH.elapsed()).map_or(0, |since| since.as_secs()),
            seconds: 0,
            seed: fastrand::u32(..),
            function_seed: None,
        };
        let file = file.map_err(|error| RecordingError::Unwritable(path.to_owned(), error))?;
        Ok(Self {
            file: Mutex::new(Some(file)),
            path: path.to_owned(),
            chance: Chance::of(&header),
            header,
            texts: Arc::default(),
            redactor: Arc::default(),
            folders: Folders::default(),
            notes: Mutex::default(),
        })
    }

    /// Only the first state of each folder counts.
    pub fn note_state(&self, root: &Path, workspace: &str, state: &State) {
        let folder = self.folders.position(root);
        let states = &mut self.notes().states;
        if states.iter().all(|known| known.folder != folder) {
            states.push(StartingState {
                folder,
                workspace: workspace.to_owned(),
                file: serde_json::from_slice(&store::encode(state)).unwrap_or_default(),
            });
        }
    }

    pub(crate) fn note_provider(&self, setup: ProviderSetup) {
        let providers = &mut self.notes().providers;
        if !providers.contains(&setup) {
            providers.push(setup);
        }
    }

    pub(crate) fn note_own_api_server(&self, server: &str) {
        self.notes().own_api_server = Some(server.to_owned());
    }

    /// For those that the redactor must not learn.
    pub(crate) fn note_credentials(&self, texts: impl IntoIterator<Item = String>) {
        self.notes().secrets.add_credentials(texts);
    }

    /// What an adapter made of some replies. Only it knows which of their texts are sensitive.
    pub(crate) fn note_reading(&self, fields: &Fields, id: Option<&str>, value: &Value) {
        let mut notes = self.notes();
        let sensitive = secrecy::sensitive_paths(fields, value);
        (notes.secrets).add_suspects(secrecy::secrets_in(value, &sensitive));
        if let Some(id) = id {
            let (known, value) = (
                notes.readings.entry(id.into()).or_default(),
                value.to_json(),
            );
            if known.last() != Some(&value) {
                known.push(value);
            }
        }
    }

    pub(crate) fn note_apply_begins(&self) {
        let known = self.texts.sensitive().len();
        self.notes().sensitive_at_plan.get_or_insert(known);
    }

    pub(crate) fn note_declaration(&self, id: String, masked: &Value) {
        self.notes().declarations.push((id, masked.to_json()));
    }

    /// For a run that is about to be ended where it stands. A reply's secrets are known only once its
    /// adapter has read it, so the last ones are given time for that.
    pub async fn cut_short(&self) {
        self.notes().is_cut_short = true;
        tokio::time::sleep(TIME_TO_READ).await;
    }

    pub(crate) fn note_exchange(&self, mut exchange: Exchange, content: Content) {
        let mut notes = self.notes();
        if notes.is_cut_short {
            return;
        }
        let is_auth = exchange.purpose == Purpose::Auth;
        let sent = &mut exchange.request.body;
        match sent {
            _ if is_auth => *sent = None,
            Some(body) => notes.secrets.search(body, false),
            None => {}
        }
        if let Ending::Reply(told) = &mut exchange.ending {
            let is_refusal = told.status >= 400;
            if let (Some(Body::Json(json)), Content::Kubernetes) = (&mut told.body, content) {
                kubernetes::prune(json);
            }
            match &mut told.body {
                _ if is_auth && !is_refusal => told.body = None,
                Some(body) => {
                    (notes.secrets).search(body, content == Content::Secret && !is_refusal)
                }
                None => {}
            }
        }
        notes.exchanges.push(exchange);
    }

    /// Returns the names of the sensitive values that it may still show.
    pub(super) fn finish(&self) -> Result<Vec<String>, RecordingError> {
        // The lock is held to the end, so that a signal cannot end the process in mid-line.
        let mut unwritten = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(file) = unwritten.take() else {
            return Ok(Vec::new());
        };
        let (mut file, mut unmaskable) = (BufWriter::new(file), Unmaskable::of(&self.texts));
        let mut write = || -> io::Result<()> {
            for line in self.lines() {
                let text = serde_json::to_string(&line)?;
                unmaskable.search(&text);
                writeln!(file, "{text}")?;
            }
            file.flush()
        };
        write().map_err(|error| RecordingError::Unwritable(self.path.clone(), error))?;
        Ok(unmaskable.into_found())
    }

    fn lines(&self) -> Vec<Line> {
        let mut notes = std::mem::take(&mut *self.notes());
        for start in &mut notes.states {
            let (readings, secrets) = (&notes.readings, &mut notes.secrets);
            state::remove_secrets(&mut start.file, readings, &self.texts, secrets);
        }
        for (id, declared) in &mut notes.declarations {
            for live in notes.readings.get(id).into_iter().flatten() {
                (notes.secrets).add_suspects(state::masked_in(declared, live));
            }
        }
        notes.secrets.add_credentials(self.redactor.known());
        let masks = notes.secrets.into_masks(&self.texts);

        // A secret that only the apply came to know may be made of `uuid()`, and the files and the
        // seed together would give it away.
        let seed_is_harmless = notes.sensitive_at_plan == Some(self.texts.sensitive().len());
        let mut lines = vec![Line::Recording(Header {
            function_seed: seed_is_harmless.then(|| self.chance.function_seed.to_string()),
            seconds: self
                .chance
                .started()
                .elapsed()
                .unwrap_or_default()
                .as_secs(),
            ..self.header.clone()
        })];
        lines.extend(notes.states.into_iter().map(Line::State));
        lines.extend(notes.providers.into_iter().map(Line::Provider));
        lines.extend(notes.own_api_server.map(Line::OwnApiServer));
        lines.extend((notes.exchanges.into_iter()).map(|it| Line::Exchange(Box::new(it))));
        for line in &mut lines {
            match line {
                Line::Recording(_) => {}
                Line::State(start) => rewrite_json(&mut start.file, &masks),
                Line::Provider(setup) => setup.rewrite(&masks),
                Line::OwnApiServer(server) => masks.value(server),
                Line::Exchange(exchange) => {
                    exchange.object.iter_mut().for_each(|it| masks.value(it));
                    exchange.request.rewrite(&masks);
                    exchange.ending.rewrite(&masks);
                }
            }
        }
        lines
    }

    fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whether the file is empty or an earlier recording.
fn is_replaceable(path: &Path) -> bool {
    let mut first = String::new();
    let read = File::open(path)
        .and_then(|file| BufReader::new(file.take(LONGEST_HEADER)).read_line(&mut first));
    matches!(read, Ok(0)) || matches!(serde_json::from_str(&first), Ok(Line::Recording(_)))
}
