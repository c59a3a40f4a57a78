//! Things that go wrong on purpose.

use serde::{Deserialize, Serialize};

use crate::{Foreign, Junk};

/// What goes wrong.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum FaultKind {
    /// A write succeeds, but this key of the stored JSON keeps its old value, or stays absent in a
    /// new object. It is found at any depth; `config.labels` narrows it to one parent.
    IgnoreField { field: String },
    /// A read sees objects as they were before their latest write. Only writes made after the fault
    /// was added lag, and only reads that hid a finished write are counted.
    StaleRead,
    /// Status 429, with this `Retry-After` in seconds.
    RateLimit { retry_after: u32 },
    /// This 5xx status in the vendor's envelope. The request has no effect.
    ServerError { status: u16 },
    /// A proxy's HTML page with status 502. The request has no effect.
    ErrorPage,
    /// Status 200 with this body, in place of the vendor's reply. The request has no effect.
    JunkReply { body: Junk },
    /// A write takes effect, and is then answered with status 200 and this body.
    JunkAfterWrite { body: Junk },
    /// A 404 that is not the vendor's, as from a mistyped endpoint. The request has no effect.
    ForeignNotFound { body: Foreign },
    /// The lists in a reply leave out the object with this name or id, which a direct read still
    /// finds. Only replies that would have listed it are counted.
    ShortList { without: String },
    /// The connection drops before the request has any effect.
    Reset,
    /// A write takes effect and then the connection drops.
    LostReply,
    /// A write is refused because of someone else's operation on the cluster.
    Busy,
    /// A write's operation fails as in a stock-out, and the object stays behind in error.
    FailOperation,
    /// A write's operation does not finish until `release()`.
    HangOperation,
    /// Every access token issued so far expires, just before this request is checked.
    ExpireTokens,
}

/// A [`FaultKind`] and the requests that it hits: by default all those that it can, for ever.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    #[serde(flatten)]
    kind: FaultKind,
    method: Option<String>,
    path: Option<String>,
    path_end: Option<String>,
    #[serde(default)]
    after: u32,
    times: Option<u32>,
    probability: Option<f64>,
}

impl Fault {
    pub fn new(kind: FaultKind) -> Self {
        Self {
            kind,
            method: None,
            path: None,
            path_end: None,
            after: 0,
            times: None,
            probability: None,
        }
    }

    /// Short for [`FaultKind::IgnoreField`].
    pub fn ignore_field(field: &str) -> Self {
        Self::new(FaultKind::IgnoreField {
            field: field.to_owned(),
        })
    }

    /// Short for [`FaultKind::JunkReply`].
    pub fn junk(body: Junk) -> Self {
        Self::new(FaultKind::JunkReply { body })
    }

    /// Short for [`FaultKind::ForeignNotFound`].
    pub fn foreign_404(body: Foreign) -> Self {
        Self::new(FaultKind::ForeignNotFound { body })
    }

    /// Short for [`FaultKind::ShortList`].
    pub fn short_list(without: &str) -> Self {
        Self::new(FaultKind::ShortList {
            without: without.to_owned(),
        })
    }

    /// Only requests with this method.
    pub fn method(self, method: &str) -> Self {
        Self {
            method: Some(method.to_owned()),
            ..self
        }
    }

    /// Only requests whose path, from `/{vendor}` on, contains this text.
    pub fn path(self, part: &str) -> Self {
        Self {
            path: Some(part.to_owned()),
            ..self
        }
    }

    /// Only requests whose path ends with this text: an object, but nothing under it.
    pub fn path_end(self, end: &str) -> Self {
        Self {
            path_end: Some(end.to_owned()),
            ..self
        }
    }

    /// Lets this many matching requests through first.
    pub fn after(self, requests: u32) -> Self {
        Self {
            after: requests,
            ..self
        }
    }

    /// Stops after this many hits.
    pub fn times(self, hits: u32) -> Self {
        Self {
            times: Some(hits),
            ..self
        }
    }

    /// Hits each matching request with this chance, from 0 to 1, drawn from the simulator's seed.
    pub fn probability(self, chance: f64) -> Self {
        Self {
            probability: Some(chance),
            ..self
        }
    }

    pub(crate) fn kind(&self) -> &FaultKind {
        &self.kind
    }

    /// Whether it hits this request. The caller reports a hit that had an effect with `spend`.
    pub(crate) fn hits(&mut self, target: &Target, random: &mut fastrand::Rng) -> bool {
        use FaultKind::*;
        let possible = match self.kind {
            IgnoreField { .. }
            | JunkAfterWrite { .. }
            | LostReply
            | Busy
            | FailOperation
            | HangOperation => target.write,
            StaleRead | ShortList { .. } => target.method == "GET",
            RateLimit { .. }
            | ServerError { .. }
            | ErrorPage
            | JunkReply { .. }
            | ForeignNotFound { .. }
            | Reset
            | ExpireTokens => true,
        };
        let matches = possible
            && self.times != Some(0)
            && self
                .method
                .as_ref()
                .is_none_or(|method| method.eq_ignore_ascii_case(target.method))
            && self
                .path
                .as_ref()
                .is_none_or(|part| target.path.contains(part))
            && self
                .path_end
                .as_ref()
                .is_none_or(|end| target.path.ends_with(end));
        if matches && self.after > 0 {
            self.after -= 1;
            return false;
        }
        matches && self.probability.is_none_or(|chance| random.f64() < chance)
    }

    pub(crate) fn spend(&mut self) {
        self.times = self.times.map(|times| times.saturating_sub(1));
    }

    pub(crate) fn delays_reads(&self) -> bool {
        self.kind == FaultKind::StaleRead && self.times != Some(0)
    }
}

impl From<FaultKind> for Fault {
    fn from(kind: FaultKind) -> Self {
        Self::new(kind)
    }
}

/// The parts of a request that faults select by.
pub(crate) struct Target<'a> {
    pub method: &'a str,
    pub path: &'a str,
    pub write: bool,
}
