//! What `verify` finds out about one object: a diff, and nothing that is decided.

use std::collections::BTreeMap;

use crate::plan::{FieldDiff, Shown};
use crate::schema::ChangeEffect;
use crate::state::Record;
use crate::{
    Claim, Desired, Health, ObjectAddr, Observed, Stages, Value, declared, embedded, futile,
    leftovers, overlaps, secrecy, show,
};

#[derive(Debug)]
pub struct Verified {
    pub address: ObjectAddr,
    /// How many declared fields were compared.
    pub checked: usize,
    /// A mismatch of the whole object: it is missing, unhealthy, or not in the files any more.
    pub problem: Option<String>,
    pub mismatches: Vec<FieldDiff>,
    /// Clearable fields that are set in the cloud and absent from the files.
    pub extras: Vec<(String, Shown)>,
    /// Field paths, each with the reason.
    pub unchecked: Vec<(String, String)>,
    pub notes: Vec<String>,
}

impl Verified {
    pub fn with_problem(address: &ObjectAddr, problem: impl Into<Option<String>>) -> Self {
        Self {
            address: address.clone(),
            checked: 0,
            problem: problem.into(),
            mismatches: Vec::new(),
            extras: Vec::new(),
            unchecked: Vec::new(),
            notes: Vec::new(),
        }
    }

    pub fn of(desired: &Desired, claim: &Claim, live: &Observed) -> Self {
        let (schema, diff) = (
            &desired.kind.schema,
            desired.diff(claim.prior(), &live.value),
        );
        let problem = match &live.health {
            Health::Failed(why) => Some(format!("it is not healthy: {why}")),
            Health::Settling(status) if live.health.is_deleting() => {
                Some(format!("it is being deleted ({status})"))
            }
            Health::Ready | Health::Settling(_) => {
                diff.refusals.first().map(|it| it.message.clone())
            }
        };
        let mut found = Self::with_problem(&desired.address, problem);
        found.count_fields(desired, claim, &live.value);
        if let Some(record) = claim.prior() {
            found.check_triggers(desired, record);
        }

        let sensitive = desired.sensitive_with(claim.prior(), &live.value);
        let differences = || {
            diff.changes
                .iter()
                .chain(diff.left.iter().map(|it| &it.change))
        };
        let known = differences().filter(|it| it.after.as_ref().is_none_or(Value::is_known));
        found.mismatches = known
            .map(|it| show::change_to(desired, claim, &sensitive, it))
            .collect();
        for (path, value) in leftovers(schema, &desired.value, &live.value, &desired.ignored) {
            if !differences().any(|change| overlaps(&change.path, &path)) {
                let is_secret = secrecy::reveals(&sensitive, &path);
                let value = if is_secret {
                    secrecy::MASK.into()
                } else {
                    value
                };
                found.extras.push((path, Shown::from(value)));
            }
        }
        let notes = diff.notes.iter();
        (found.notes).extend(notes.map(|note| desired.without_secrets(note.message.clone())));
        if let (Health::Settling(status), None) = (&live.health, &found.problem) {
            found
                .notes
                .push(format!("the vendor is at work on it ({status})"));
        }
        found
    }

    fn check_triggers(&mut self, desired: &Desired, record: &Record) {
        for trigger in &desired.triggers {
            let source = &trigger.source;
            if trigger.value.is_none() {
                let why = format!("the value of {source} is unknown");
                (self.unchecked).push(("replace_triggered_by".to_owned(), why));
            } else if trigger.has_changed(record) == Some(true) {
                self.problem.get_or_insert_with(|| {
                    format!("{source} has changed since it was made; apply replaces it")
                });
            }
        }
    }

    fn count_fields(&mut self, desired: &Desired, claim: &Claim, live: &Value) {
        let schema = &desired.kind.schema;
        let is_exempt = |path: &str| {
            desired.ignored.covers(path)
                || embedded::declares_children(schema, path.split('.').next().unwrap_or(path))
        };
        let stages = Stages {
            prior: None,
            hashes: &BTreeMap::new(),
            desired: &desired.value,
            live,
            ignored: &desired.ignored,
        };
        for leaf in declared::leaves(&schema.fields, &desired.value) {
            if leaf.effect <= ChangeEffect::CreateOnly || is_exempt(&leaf.path) {
                continue;
            }
            let path = &leaf.path;
            if let Some(switch) = futile::unused_because(&schema.fields, path, stages) {
                (self.notes).push(format!("{path} is not compared while {switch} is false"));
            } else if leaf.field.unreported && live.at(path).is_none() {
                let why = "the vendor does not report it";
                // Without a record, nothing says that the object ever had the value.
                match claim.prior() {
                    Some(_) => (self.notes).push(format!("{path} is not compared, because {why}")),
                    None => self.unchecked.push((leaf.path, why.to_owned())),
                }
            } else if !leaf.value.is_known() {
                self.unchecked
                    .push((leaf.path, "its value is unknown".to_owned()));
            } else if leaf.field.write_only && claim.prior().is_none() {
                self.unchecked
                    .push((leaf.path, "the vendor never returns it".to_owned()));
            } else {
                self.checked += 1;
            }
        }
    }
}
