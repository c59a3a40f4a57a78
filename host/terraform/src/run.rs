//! What all the connections of one run share.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use futures::future::LocalBoxFuture;
use tokio_util::sync::CancellationToken;
use trueup_core::{Guards, MaxDisruption, Objection, Value};
use trueup_engine::Locks;
use trueup_runtime::adapters::Adapter;

use crate::lifecycle::Lifecycles;
use crate::plan::Takeovers;
use crate::pools::PoolActivity;
use crate::protocol::Note;
use crate::rest_of_plan::RestOfPlan;
use crate::tool::Tool;

#[derive(Default)]
pub struct Options {
    pub max_disruption: MaxDisruption,
    /// What could not be checked is an error.
    pub must_check: bool,
    pub show_values: bool,
    pub no_drain: bool,
    /// Leaves every replacement to the tool.
    pub keep_replacements: bool,
    /// In place of a pool's `delete` timeout.
    pub drain_timeout: Option<Duration>,
    pub settle: Option<Duration>,
    pub kubeconfig: Option<PathBuf>,
}

impl Options {
    pub(crate) fn guards(&self) -> Guards {
        Guards {
            max_disruption: self.max_disruption,
            ..Guards::default()
        }
    }

    pub(crate) fn objection_to_losing_pools(&self) -> Option<Objection> {
        self.guards().against_losing_pools()
    }

    /// Whether a change in place can be more than is allowed.
    pub(crate) fn limits_updates(&self) -> bool {
        self.max_disruption == MaxDisruption::None
    }
}

/// Work that has to wait until the tool has saved its state.
pub(crate) struct Afterwards {
    pub work: LocalBoxFuture<'static, Vec<Note>>,
    /// What the state has to hold by then, as its provider spells it.
    pub id: String,
    pub if_skipped: Option<Note>,
}

pub(crate) struct Run {
    pub tool: Tool,
    pub options: Options,
    /// Cancelled by a signal, or when the tool asks its providers to stop.
    pub stop: CancellationToken,
    pub locks: Locks,
    pub rest_of_plan: RestOfPlan,
    pub lifecycles: Lifecycles,
    pub pools: PoolActivity,
    pub takeovers: Takeovers,
    afterwards: RefCell<Vec<Afterwards>>,
    has_fallen_short: Cell<bool>,
    /// The providers that are said to be left alone.
    unchecked: RefCell<HashSet<String>>,
    say: fn(&str),
}

impl Run {
    pub(crate) fn new(tool: Tool, options: Options, say: fn(&str)) -> Self {
        Self {
            tool,
            options,
            stop: CancellationToken::new(),
            locks: Locks::default(),
            rest_of_plan: RestOfPlan::default(),
            lifecycles: Lifecycles::default(),
            pools: PoolActivity::default(),
            takeovers: Takeovers::default(),
            afterwards: RefCell::default(),
            has_fallen_short: Cell::new(false),
            unchecked: RefCell::default(),
            say,
        }
    }

    pub(crate) fn say(&self, line: &str) {
        (self.say)(&format!("trueup: {line}"));
    }

    /// Earlier releases left this adapter's provider to the tool. A run that asks for no guard
    /// still does, if trueup cannot work there.
    pub(crate) fn may_leave_alone(&self, adapter: &Adapter) -> bool {
        adapter.is_newcomer()
            && !self.options.must_check
            && self.options.objection_to_losing_pools().is_none()
    }

    pub(crate) fn say_unchecked(&self, provider: &str, why: &str) {
        if self.unchecked.borrow_mut().insert(provider.to_owned()) {
            self.say(&format!(
                "the resources of {provider} are not checked: {why}"
            ));
        }
    }

    pub(crate) fn say_note(&self, note: &Note) {
        (self.say)(format!("{}\n{}", note.summary, note.detail).trim_end());
    }

    /// Fails the run for something that the tool was told of only as a warning.
    pub(crate) fn fall_short(&self) {
        self.has_fallen_short.set(true);
    }

    pub(crate) fn once_saved(&self, work: Afterwards) {
        self.afterwards.borrow_mut().push(work);
    }

    /// The run's exit code, given the tool's.
    pub(crate) async fn conclude(&self, code: u8) -> u8 {
        let afterwards = self.afterwards.take();
        // A run that failed for another reason has usually saved its state all the same.
        let saved = match code {
            1.. if !afterwards.is_empty() => self.tool.resources().await.unwrap_or_default(),
            _ => Vec::new(),
        };
        for it in afterwards {
            let is_saved = code == 0
                || saved
                    .iter()
                    .any(|held| held.attributes.at("id").and_then(Value::as_str) == Some(&it.id));
            let notes = match is_saved {
                true => self.stop.run_until_cancelled(it.work).await,
                false => None,
            };
            for note in notes.unwrap_or_else(|| Vec::from_iter(it.if_skipped)) {
                self.say_note(&note);
                self.has_fallen_short.update(|it| it || note.is_error());
            }
        }
        if code == 0 && self.has_fallen_short.get() {
            self.say("the cloud was not shown to match the plan; see the messages above");
            return 1;
        }
        code
    }
}
