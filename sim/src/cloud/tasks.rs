//! Operations that take time. Nothing runs in the background: whoever looks at the cloud first
//! completes the tasks that are due, in order, each at its own time on the cloud's clock.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Cloud;
use crate::vendor;

const TASKS: &str = "_tasks/";

/// A write that has been accepted and has not taken effect yet.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Task {
    /// The key of the object that it works on.
    pub subject: String,
    /// Whatever the vendor needs to complete it.
    pub action: Value,
    due_micros: i64,
    cause: Cause,
}

impl Task {
    /// Whether it is to fail as in a stock-out.
    pub(crate) fn fails(&self) -> bool {
        self.cause.fails
    }
}

/// A write request and the faults that hit it, which pass to every task that it leads to.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Cause {
    pub request: u64,
    pub ignored: Vec<String>,
    pub fails: bool,
    #[serde(skip)]
    pub hangs: bool,
    #[serde(skip)]
    pub lags: bool,
}

/// An index of the stored tasks.
#[derive(Default)]
pub(super) struct Agenda {
    due: BTreeSet<(i64, u64, String)>,
    held: Vec<String>,
    /// For each request with unfinished tasks, how many, and whether its changes lag.
    running: HashMap<u64, (usize, bool)>,
}

impl Agenda {
    pub(super) fn is_running(&self, request: u64) -> bool {
        self.running.contains_key(&request)
    }

    fn add(&mut self, key: String, task: &Task) {
        self.running
            .entry(task.cause.request)
            .or_insert((0, task.cause.lags))
            .0 += 1;
        if task.cause.hangs {
            self.held.push(key);
        } else {
            self.due.insert((task.due_micros, task.cause.request, key));
        }
    }

    /// Counts one of a request's tasks as done, and says whether its changes lag.
    fn finish(&mut self, request: u64) -> bool {
        let (count, lags) = self.running.remove(&request).unwrap_or_default();
        if count > 1 {
            self.running.insert(request, (count - 1, lags));
        }
        lags
    }
}

impl Cloud {
    /// Has the vendor that owns `subject` complete `action` after one operation's duration.
    /// A completion may schedule a further step.
    pub(crate) fn schedule(&mut self, subject: &str, action: Value) {
        let duration = self.vary(self.options.operation_duration);
        self.schedule_after(duration, subject, action);
    }

    pub(crate) fn schedule_after(&mut self, delay: Duration, subject: &str, action: Value) {
        let delay = i64::try_from(delay.as_micros()).unwrap_or(i64::MAX);
        let task = Task {
            subject: subject.to_owned(),
            action,
            due_micros: self.now.as_microsecond().saturating_add(delay),
            cause: self.cause.clone(),
        };
        let key = format!("{TASKS}{subject}/#{:012}", self.serial());
        self.put(&key, serde_json::json!(task));
        self.agenda.add(key, &task);
    }

    /// The unfinished tasks on `subject` and on the objects under it.
    pub(crate) fn tasks(&self, subject: &str) -> Vec<Task> {
        let stored = self.under(&format!("{TASKS}{subject}/"));
        stored
            .filter_map(|(_, task)| Task::deserialize(task).ok())
            .collect()
    }

    pub(crate) fn task_count(&self) -> usize {
        self.agenda.due.len() + self.agenda.held.len()
    }

    /// Runs `write` on behalf of a request.
    pub(crate) fn caused_by<T>(&mut self, cause: Cause, write: impl FnOnce(&mut Self) -> T) -> T {
        self.cause = cause;
        let result = write(self);
        self.cause = Cause::default();
        result
    }

    /// Completes the tasks that are due, and moves the clock to the present.
    pub(crate) fn catch_up(&mut self) {
        let present = Timestamp::now().max(self.now);
        while self
            .agenda
            .due
            .first()
            .is_some_and(|(due, ..)| *due <= present.as_microsecond())
        {
            self.complete_next(present);
        }
        self.now = present;
    }

    /// Completes every task that is not hanging, without waiting for its time.
    pub(crate) fn finish_tasks(&mut self) {
        while !self.agenda.due.is_empty() {
            self.complete_next(self.now);
        }
    }

    /// Lets the hanging tasks finish.
    pub(crate) fn release_tasks(&mut self) {
        for key in std::mem::take(&mut self.agenda.held) {
            if let Some(task) = self.get(&key).and_then(|task| Task::deserialize(task).ok()) {
                self.agenda
                    .due
                    .insert((self.now.as_microsecond(), task.cause.request, key));
            }
        }
    }

    fn complete_next(&mut self, latest: Timestamp) {
        let Some((due, request, key)) = self.agenda.due.pop_first() else {
            return;
        };
        let lags = self.agenda.finish(request);
        self.now = Timestamp::from_microsecond(due)
            .unwrap_or(latest)
            .clamp(self.now, latest);
        if let Some(task) = self
            .remove(&key)
            .and_then(|task| Task::deserialize(task).ok())
            && let Some(vendor) = vendor::owner(&task.subject)
        {
            let cause = Cause {
                lags,
                ..task.cause.clone()
            };
            self.caused_by(cause, |cloud| vendor.complete(cloud, &task));
        }
    }

    pub(super) fn resume_tasks(&mut self) {
        let stored = self.under(TASKS);
        let tasks: Vec<_> = stored
            .filter_map(|(key, task)| Some((key.to_owned(), Task::deserialize(task).ok()?)))
            .collect();
        for (key, task) in tasks {
            // The clock restarts at the earliest task, so that later steps fall due in turn.
            self.now = self
                .now
                .min(Timestamp::from_microsecond(task.due_micros).unwrap_or(self.now));
            self.agenda.add(key, &task);
        }
    }
}
