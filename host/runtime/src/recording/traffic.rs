use std::sync::Arc;

use trueup_config::Texts;

use super::{Chance, Player, Recorder, RecordingError};

/// Where a command's requests go.
#[derive(Clone, Default)]
pub enum Traffic {
    #[default]
    Live,
    Recorded(Arc<Recorder>),
    Replayed(Arc<Player>),
}

impl Traffic {
    pub fn recorder(&self) -> Option<&Recorder> {
        match self {
            Self::Recorded(recorder) => Some(recorder),
            Self::Live | Self::Replayed(_) => None,
        }
    }

    pub fn player(&self) -> Option<&Arc<Player>> {
        match self {
            Self::Replayed(player) => Some(player),
            Self::Live | Self::Recorded(_) => None,
        }
    }

    /// `None` where nothing has to come out the same a second time.
    pub(crate) fn chance(&self) -> Option<&Chance> {
        match self {
            Self::Live => None,
            Self::Recorded(recorder) => Some(&recorder.chance),
            Self::Replayed(player) => Some(&player.chance),
        }
    }

    /// Where the evaluation of the files must note its texts.
    pub fn texts(&self) -> Option<Arc<Texts>> {
        match self {
            Self::Live => None,
            Self::Recorded(recorder) => Some(Arc::clone(&recorder.texts)),
            Self::Replayed(player) => Some(Arc::clone(&player.texts)),
        }
    }

    /// Writes the recording, or fails if the replay differed from it. Returns the names of the
    /// sensitive values that the recording may still show.
    pub fn finish(&self) -> Result<Vec<String>, RecordingError> {
        match self {
            Self::Live => Ok(Vec::new()),
            Self::Recorded(recorder) => recorder.finish(),
            Self::Replayed(player) => player.finish().map(|()| Vec::new()),
        }
    }
}
