//! The tool plans each update again just before applying it, and the two plans have to agree.

use serde_json::Value as Json;

use super::Takeover;
use crate::change::Change;
use crate::notes::Reason;
use crate::protocol::{Dynamic, Step};
use crate::tool::SavedChange;

pub(super) enum Earlier<'e> {
    /// This is the first.
    Nothing,
    InThisRun(Option<Takeover>),
    /// It may have been made without trueup.
    Saved(Option<&'e SavedChange>),
}

impl<'e> Earlier<'e> {
    pub(super) async fn of(change: &'e Change) -> Result<Self, Reason> {
        let run = change.run();
        let Some(saved) = run.rest_of_plan.saved(&run.tool).await.map_err(Reason)? else {
            let earlier = run.takeovers.of(change).await;
            return Ok(earlier.map_or(Self::Nothing, Self::InThisRun));
        };
        for it in saved {
            if it.type_name == change.resource.type_name
                && it.does("update")
                && let Some(before) = trueup_core::Value::from_json(&it.change.before)
                && change.is_about(&before).await
            {
                return Ok(Self::Saved(Some(it)));
            }
        }
        Ok(Self::Saved(None))
    }

    pub(super) fn is_nothing(&self) -> bool {
        matches!(self, Self::Nothing)
    }

    pub(super) fn lets_keep(&self, path: &[Step]) -> bool {
        let Self::Saved(saved) = self else {
            return true;
        };
        saved.is_some_and(|it| {
            let change = &it.change;
            at(&change.before, path) == at(&change.after, path) || self.lets_be_unknown(path)
        })
    }

    pub(super) fn lets_be_unknown(&self, path: &[Step]) -> bool {
        let Self::Saved(saved) = self else {
            return true;
        };
        saved.is_some_and(|it| *at(&it.change.after_unknown, path) == true)
    }

    /// Whether a saved plan leaves open every unconfigured attribute that this value does.
    pub(super) fn is_as_open_as(&self, planned: &Dynamic, config: &Dynamic) -> bool {
        let Dynamic::Object(members) = planned else {
            return false;
        };
        let mut open = members
            .iter()
            .filter(|(name, it)| it.is_unknown() && config.member(name).is_null());
        open.all(|(name, _)| self.lets_be_unknown(&[Step::Name(name.clone())]))
    }
}

fn at<'j>(json: &'j Json, path: &[Step]) -> &'j Json {
    path.iter().fold(json, |json, step| match step {
        Step::Name(name) => &json[name],
        Step::Index(at) => &json[at],
    })
}
