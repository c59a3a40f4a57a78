//! Holding an apply to the plans that it printed, by what the simulator saw.
//!
//! Each write to a vendor must have been shown, unless the plan said that some requests were known
//! only after apply. Where no fault struck, each is sent once with the body that was shown, and
//! exit 0 means that all were sent. No more nodes go than the plan said would be rolled or removed.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};

use serde_json::Value;
use trueup_sim::{Exchange, Simulator};

use super::Run;

const METHODS: [&str; 4] = ["POST", "PUT", "PATCH", "DELETE"];
const UNKNOWN_REQUESTS: &str = "(requests known after apply)";
const FURTHER_ROUND: &str = "The deferred work can now be planned:";
/// The object was in the middle of a write, which may leave nothing to send.
const MAY_BE_DONE: &str = "sends only what is still needed";
/// A default pool has no id before its cluster exists, so a note announces its delete.
const PASSING_CHILD: &str = " is created with it, and then deleted";

/// The applies that are under way, each with its simulator's URL and its `has_company`.
static UNDER_WAY: Mutex<Vec<(String, Weak<AtomicBool>)>> = Mutex::new(Vec::new());

/// The cloud as an apply found it.
pub(super) struct Before {
    nodes: BTreeSet<String>,
    /// An earlier run's operation may take nodes away while this one runs.
    was_busy: bool,
    requests: usize,
    /// Another apply used the same cloud, and the simulator cannot tell their writes apart.
    has_company: Arc<AtomicBool>,
}

#[derive(Debug, PartialEq)]
struct Call<'a> {
    method: &'a str,
    /// The last segments of the path. One with a `{` was not known.
    segments: Vec<&'a str>,
    /// `None` if it was withheld or cut short, or if there is none.
    body: Option<Value>,
}

impl<'a> Call<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        if let Some(child) = line.strip_suffix(PASSING_CHILD) {
            return Some(Self {
                method: "DELETE",
                segments: vec![child.rsplit('"').nth(1)?],
                body: None,
            });
        }
        let (method, rest) = line.strip_prefix("    ")?.split_once(' ')?;
        let (target, body) = rest.split_once("  ").unwrap_or((rest, ""));
        let path = target.split('?').next()?.trim_start_matches('…');
        METHODS.contains(&method).then(|| Self {
            method,
            segments: path.split('/').filter(|it| !it.is_empty()).collect(),
            body: serde_json::from_str(body).ok(),
        })
    }

    fn goes_where(&self, write: &Exchange) -> bool {
        let mut pairs = self.segments.iter().rev().zip(write.path.rsplit('/'));
        self.method == write.method && pairs.all(|(shown, sent)| *shown == sent || is_open(shown))
    }

    fn is(&self, write: &Exchange) -> bool {
        self.goes_where(write)
            && (self.body.as_ref()).is_none_or(|body| fits(body, &write.request_body))
    }

    fn has_unknown_target(&self) -> bool {
        self.segments.iter().any(|segment| is_open(segment))
    }
}

fn is_open(text: &str) -> bool {
    text.contains('{') || text.contains("%7B")
}

fn fits(shown: &Value, sent: &Value) -> bool {
    match (shown, sent) {
        (Value::String(text), _) if is_open(text) => true,
        // A form is shown as an object. Those in the stories hold nothing that has to be encoded.
        (Value::Object(_), Value::String(form)) => {
            let pairs = form.split('&').filter_map(|pair| pair.split_once('='));
            fits(shown, &pairs.collect())
        }
        (Value::Array(shown), Value::Array(sent)) => {
            shown.len() == sent.len() && shown.iter().zip(sent).all(|(a, b)| fits(a, b))
        }
        (Value::Object(shown), Value::Object(sent)) => {
            shown.len() == sent.len()
                && (shown.iter()).all(|(key, a)| sent.get(key).is_some_and(|b| fits(a, b)))
        }
        _ => shown == sent,
    }
}

/// The calls of all rounds. One that was put off is shown again in the next round, and counts once.
fn calls_shown(output: &str) -> Vec<Call<'_>> {
    let mut calls = Vec::new();
    for round in output.split(FURTHER_ROUND) {
        let shown: Vec<_> = round.lines().filter_map(Call::parse).collect();
        calls.retain(|earlier| !shown.contains(earlier));
        calls.extend(shown);
    }
    calls
}

/// The nodes that all rounds' plans roll or remove, from `Disruption: 1 pool replaced, 2 nodes…`.
fn nodes_at_stake(output: &str) -> usize {
    let lines = output
        .lines()
        .filter_map(|line| line.strip_prefix("Disruption: "));
    let parts = lines
        .flat_map(|line| line.split(", "))
        .filter(|part| part.contains("node"));
    parts
        .map(|part| part.split(' ').next().unwrap().parse::<usize>().unwrap())
        .sum()
}

impl Before {
    pub(super) fn of(sim: &Simulator) -> Self {
        let has_company = Arc::new(AtomicBool::new(false));
        {
            let mut all = UNDER_WAY.lock().unwrap();
            all.retain(|(_, other)| other.strong_count() > 0);
            let here = all.iter().filter(|(url, _)| url == sim.url());
            for other in here.filter_map(|(_, other)| other.upgrade()) {
                other.store(true, Ordering::Relaxed);
                has_company.store(true, Ordering::Relaxed);
            }
            all.push((sim.url().to_owned(), Arc::downgrade(&has_company)));
        }
        Self {
            has_company,
            was_busy: sim.pending_operations() > 0,
            nodes: sim.node_names(),
            requests: sim.request_count(),
        }
    }

    /// How the run departed from its plans, if it did.
    pub(super) fn departure(&self, run: &Run, sim: &Simulator) -> Option<String> {
        // With no request here, it ran against `--sim` or a story's own mock.
        if self.has_company.load(Ordering::Relaxed) || sim.request_count() == self.requests {
            return None;
        }
        let is_complete = !run.stdout.contains(UNKNOWN_REQUESTS);
        let mut calls = calls_shown(&run.stdout);
        let writes = || {
            run.writes
                .iter()
                .filter(|write| write.vendor != "kubernetes")
        };
        let is_shown = |write: &&Exchange| calls.iter().any(|call| call.goes_where(write));
        if let Some(write) = writes().find(|write| is_complete && !is_shown(write)) {
            return Some(format!("{} {} was not shown", write.method, write.path));
        }

        let (gone, at_stake) = (
            self.nodes.difference(&sim.node_names()).count(),
            nodes_at_stake(&run.stdout),
        );
        let is_counted = !run.stdout.contains("cannot be counted yet");
        if is_complete && is_counted && !self.was_busy && gone > at_stake {
            return Some(format!("{gone} nodes went, and the plan said {at_stake}"));
        }

        // A call that fits several writes must not take the only one that fits another.
        calls.sort_by_key(|call| {
            let longest_first = std::cmp::Reverse(call.segments.len());
            (
                call.has_unknown_target(),
                call.body.is_none(),
                longest_first,
            )
        });
        let mut accepted: Vec<_> = writes()
            .filter(|it| (200..300).contains(&it.status))
            .collect();
        calls.retain(|call| {
            let sent = accepted.iter().position(|write| call.is(write));
            sent.map(|position| accepted.remove(position)).is_none()
        });
        // A cluster's call can do another object's work, which its plan warns of.
        let side_effects = [
            ("the upgrade also replaces every node of pool", "pools"),
            (
                "delete_additional_resources also deletes",
                "private-networks",
            ),
        ];
        for (_, collection) in side_effects
            .iter()
            .filter(|(warning, _)| run.stdout.contains(warning))
        {
            calls.retain(|call| !call.segments.iter().any(|it| it == collection));
        }
        let departure = match (calls.first(), accepted.first()) {
            (_, Some(write)) if is_complete => format!(
                "{} {} was sent more often than shown, or with another body",
                write.method, write.path
            ),
            (Some(call), _) if run.code == Some(0) && !run.stdout.contains(MAY_BE_DONE) => {
                format!("{call:?} was shown and not sent")
            }
            _ => return None,
        };
        let mut requests = sim.requests().into_iter().skip(self.requests);
        (!requests.any(|request| request.faulted && request.status != 0)).then_some(departure)
    }
}
