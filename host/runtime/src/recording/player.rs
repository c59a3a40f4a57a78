//! Answers a command's requests from a recording.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::Value as Json;
use tempfile::TempDir;
use trueup_config::Texts;

use super::format::{FORMAT, Line, Rewrite, StartingState, rewrite_json};
use super::masks::{NAMED, Unmask};
use super::state::Folders;
use super::track::{Track, Writes};
use super::{Asked, Chance, Ending, Exchange, ProviderSetup, RecordingError, current_object};
use crate::gateway::Purpose;
use crate::store::Store;

const MOST_DIFFERENCES_SHOWN: usize = 10;
/// A run that took longer is replayed faster, so as to take about this long.
const SECONDS_TO_AIM_AT: u64 = 30;
/// The replay's own work counts against timeouts at the same rate, so it cannot be much higher.
const HIGHEST_SPEED: u64 = 20;

pub struct Player {
    pub(super) chance: Chance,
    speed: u32,
    states: Vec<StartingState>,
    folders: Folders,
    /// Holds the states while the replay changes them.
    scratch: TempDir,
    providers: Vec<ProviderSetup>,
    own_api_server: Option<String>,
    pub(super) texts: Arc<Texts>,
    progress: Mutex<Progress>,
}

/// One request's answers, by the address of the object that made it.
type Tracks = BTreeMap<Option<String>, Track>;

#[derive(Default)]
struct Progress {
    tracks: HashMap<(Purpose, Asked), Tracks>,
    /// The requests that cannot be looked up as they are, because they have a placeholder.
    masked: Vec<(Purpose, Asked)>,
    /// By the object's address.
    writes: HashMap<Option<String>, Writes>,
    /// Kept so that the replay fails even where the command takes a failed request lightly.
    unrecorded: BTreeSet<String>,
}

impl Player {
    pub fn open(path: &Path) -> Result<Self, RecordingError> {
        let owned = || path.to_owned();
        let bytes = fs::read(path).map_err(|error| RecordingError::Unreadable(owned(), error))?;
        let damaged = |index: usize| RecordingError::Damaged {
            path: owned(),
            line: index + 1,
        };
        let lines = bytes.split(|byte| *byte == b'\n').enumerate();
        let mut lines = (lines.filter(|(_, line)| !line.trim_ascii().is_empty()))
            .map(|(index, line)| (index, serde_json::from_slice(line).ok()));
        let header = match lines.next() {
            None => return Err(RecordingError::Empty(owned())),
            Some((_, Some(Line::Recording(header)))) => header,
            Some((index, _)) => return Err(damaged(index)),
        };
        if header.format > FORMAT {
            return Err(RecordingError::Newer {
                path: owned(),
                version: header.trueup,
            });
        }
        let (mut states, mut providers, mut own_api_server) = (Vec::new(), Vec::new(), None);
        let mut progress = Progress::default();
        for (index, line) in lines {
            match line {
                None | Some(Line::Recording(_)) => return Err(damaged(index)),
                Some(Line::State(start)) => states.push(start),
                Some(Line::Provider(setup)) => providers.push(setup),
                Some(Line::OwnApiServer(server)) => own_api_server = Some(server),
                Some(Line::Exchange(it)) => progress.add(index, *it),
            }
        }
        Ok(Self {
            chance: Chance::of(&header),
            speed: (header.seconds / SECONDS_TO_AIM_AT).clamp(1, HIGHEST_SPEED) as u32,
            states,
            folders: Folders::default(),
            scratch: TempDir::with_prefix("trueup-replay-").map_err(RecordingError::NoScratch)?,
            providers,
            own_api_server,
            texts: Arc::default(),
            progress: Mutex::new(progress),
        })
    }

    /// How many times as fast as real time the replay waits.
    pub(crate) fn speed(&self) -> u32 {
        self.speed
    }

    /// A throwaway copy of the state that the recorded command found in this folder.
    pub fn store(&self, root: &Path, workspace: &str) -> Result<Store, RecordingError> {
        let folder = self.folders.position(root);
        let mut states = self.states.iter();
        let start = states.find(|it| it.folder == folder && it.workspace == workspace);
        let start = start.ok_or_else(|| RecordingError::NoState(workspace.to_owned()))?;
        let path = self.scratch.path().join(format!("{folder}.state.json"));
        if !path.exists() {
            let mut file = start.file.clone();
            rewrite_json(&mut file, &self.unmask());
            fs::write(&path, file.to_string()).map_err(RecordingError::NoScratch)?;
        }
        Ok(Store::at_file(path))
    }

    pub(crate) fn provider(&self, adapter: &str, arguments: &Json) -> Option<ProviderSetup> {
        let same_adapter = self.providers.iter().filter(|it| it.adapter == adapter);
        same_adapter.cloned().find_map(|mut setup| {
            setup.rewrite(&self.unmask());
            (setup.arguments == *arguments).then_some(setup)
        })
    }

    /// The one in the kubeconfig that the user named.
    pub(super) fn own_api_server(&self) -> Option<String> {
        let mut server = self.own_api_server.clone()?;
        self.unmask().value(&mut server);
        Some(server)
    }

    /// Fails with the reason if the recording does not have this request.
    pub(crate) fn answer(&self, purpose: Purpose, request: Asked) -> Result<Ending, String> {
        let (progress, asked) = (&mut *self.progress(), (purpose, request));
        let unmasked = |(purpose, request): &(Purpose, Asked)| {
            let mut request = request.clone();
            request.rewrite(&self.unmask());
            (*purpose, request)
        };
        let masked = progress.masked.iter().find(|it| unmasked(it) == asked);
        let key = masked.unwrap_or(&asked);
        let object = self.as_recorded(current_object(), progress);
        let writes = progress.writes.entry(object.clone()).or_default();
        let ending = (progress.tracks.get_mut(key)).map(|tracks| match purpose {
            Purpose::Write => answer_write(tracks, &object, writes),
            Purpose::Read | Purpose::Auth => answer_read(tracks, &object, writes),
        });
        let (_, request) = key;
        let is_alike = |other: &Asked| other.method == request.method && other.url == request.url;
        let why = match ending {
            Some(Some(mut ending)) => {
                ending.rewrite(&self.unmask());
                return Ok(ending);
            }
            Some(None) => format!("{request} was not recorded that many times"),
            None if progress.tracks.keys().any(|(_, other)| is_alike(other)) => {
                format!("{request} was not recorded with this body, query or header")
            }
            None => format!("{request} was not recorded"),
        };
        progress.unrecorded.insert(why.clone());
        Err(why)
    }

    pub(super) fn finish(&self) -> Result<(), RecordingError> {
        // The process may end before the last reference to a player is dropped.
        let _ = fs::remove_dir_all(self.scratch.path());
        let progress = self.progress();
        let mut differences = progress.unrecorded.clone();
        // After a request that failed, it is no news that later ones were not made.
        if differences.is_empty() {
            let tracks = progress.tracks.iter();
            let unmade = tracks.filter(|((purpose, _), tracks)| {
                *purpose == Purpose::Write && tracks.values().any(Track::is_owed)
            });
            differences
                .extend(unmade.map(|((_, it), _)| format!("{it} was recorded and not made")));
        }
        if differences.is_empty() {
            return Ok(());
        }
        let shown = differences.into_iter().take(MOST_DIFFERENCES_SHOWN);
        Err(RecordingError::Diverged(shown.collect()))
    }

    /// An address may hold a sensitive name, and the recording then has its placeholder.
    fn as_recorded(&self, object: Option<String>, progress: &Progress) -> Option<String> {
        let mut masked = progress
            .writes
            .keys()
            .flatten()
            .filter(|it| it.contains(NAMED));
        let found = masked.find(|recorded| {
            let mut address = (*recorded).clone();
            self.unmask().value(&mut address);
            Some(address) == object
        });
        found.cloned().or(object)
    }

    fn unmask(&self) -> Unmask<'_> {
        Unmask(&self.texts)
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Progress {
    fn add(&mut self, position: usize, exchange: Exchange) {
        let writes = self.writes.entry(exchange.object.clone()).or_default();
        if exchange.purpose == Purpose::Write {
            writes.note(position, false);
        }
        let key = (exchange.purpose, exchange.request);
        let has_placeholder = || serde_json::to_string(&key.1).is_ok_and(|it| it.contains(NAMED));
        if !self.tracks.contains_key(&key) && has_placeholder() {
            self.masked.push(key.clone());
        }
        let tracks = self.tracks.entry(key).or_default();
        (tracks.entry(exchange.object).or_default()).push(position, exchange.ending);
    }
}

fn answer_write(
    tracks: &mut Tracks,
    object: &Option<String>,
    writes: &mut Writes,
) -> Option<Ending> {
    let (position, ending) = tracks.get_mut(object)?.answer_write()?;
    writes.note(*position, true);
    Some(ending.clone())
}

fn answer_read(tracks: &mut Tracks, object: &Option<String>, writes: &Writes) -> Option<Ending> {
    let present = writes.present();
    if let Some((_, ending)) = tracks
        .get_mut(object)
        .and_then(|it| it.answer_read(&present))
    {
        return Some(ending.clone());
    }
    // The latest from before the object's next write, or failing that the earliest.
    let others = tracks.values().filter_map(|track| track.nearest(&present));
    let nearest = others.min_by_key(|(at, _)| (*at >= present.end, at.abs_diff(present.end)));
    nearest.map(|(_, ending)| ending.clone())
}
