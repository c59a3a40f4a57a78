//! The answer to "which objects of this type are there?"

use trueup_contract::LIST_GAP;

use crate::{Error, FetchError, Result};

/// What [`Resource::list_all`](crate::Resource::list_all) found, and where it could not look.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Listing {
    pub ids: Vec<String>,
    /// Each names a part of the account, such as a region, and says why it was not listed.
    pub gaps: Vec<String>,
}

impl Listing {
    /// Adds what one place holds. A place that fails is a gap, so the others still count.
    pub fn add(&mut self, place: &str, found: Result<Vec<String>>) {
        let why = match found {
            Ok(ids) => return self.ids.extend(ids),
            Err(Error::Vendor(error) | Error::Transient(error)) => error.message,
            Err(Error::Invalid(remark)) => remark.message,
            Err(
                Error::Internal(why)
                | Error::Fetch(
                    FetchError::Denied(why)
                    | FetchError::Credentials(why)
                    | FetchError::Transport(why),
                ),
            ) => why,
        };
        self.gaps.push(format!("{place}: {why}"));
    }

    /// As `find` returns it.
    pub(crate) fn into_entries(self) -> Vec<String> {
        let gaps = self.gaps.into_iter().map(|gap| format!("{LIST_GAP}{gap}"));
        self.ids.into_iter().chain(gaps).collect()
    }
}

impl From<Vec<String>> for Listing {
    fn from(ids: Vec<String>) -> Self {
        Self {
            ids,
            gaps: Vec::new(),
        }
    }
}
