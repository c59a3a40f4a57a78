//! What has been learned from the cloud and the adapter, and what a decision still needs.

use crate::{Diagnostic, Diagnostics, Observed, Owned, Verdict, Write};

#[derive(Clone, Debug, Default)]
pub struct Evidence {
    readings: Vec<Reading>,
    verdicts: Vec<(Write, Verdict)>,
    /// The objects that became the current one on this evidence.
    pub(super) reassigned: Vec<String>,
}

#[derive(Clone, Debug)]
struct Reading {
    id: String,
    object: Option<Observed>,
    rigor: Rigor,
    /// How many reads in a row have called it gone.
    misses: u8,
    /// What the reads before it found.
    earlier: Vec<Option<Observed>>,
}

/// Reads of one object after which answers that keep changing are given up on.
const MOST_READS: usize = 8;

/// In rising order of cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rigor {
    /// Enough to compare it. A reply that this run already has will do.
    Glance,
    /// Enough to change it.
    Full,
    /// As full, and asked for again now, because something drastic hangs on it.
    Confirmed,
}

#[derive(Debug)]
pub enum Undecided {
    Needs(Box<Need>),
    Refused(Diagnostics),
}

/// Once it is met, ask for the decision again.
#[derive(Debug)]
pub enum Need {
    Read {
        id: String,
        rigor: Rigor,
    },
    /// The adapter's verdict.
    Check(Write),
    /// The evidence shows that the address owns this instead.
    Reassign(Box<Owned>),
}

impl Evidence {
    pub fn add_reading(&mut self, id: &str, object: Option<Observed>, rigor: Rigor) {
        let earlier = self.readings.iter().position(|it| it.id == id);
        let earlier = earlier.map(|position| self.readings.swap_remove(position));
        let misses = match object {
            Some(_) => 0,
            None => earlier.as_ref().map_or(0, |it| it.misses) + 1,
        };
        let id = id.to_owned();
        let earlier = earlier.map_or_else(Vec::new, |it| [it.earlier, vec![it.object]].concat());
        self.readings.push(Reading {
            id,
            object,
            rigor,
            misses,
            earlier,
        });
    }

    pub fn add_verdict(&mut self, write: Write, verdict: Verdict) {
        self.verdicts.push((write, verdict));
    }

    /// For a later decision. What the cloud held is stale by then, and what the adapter thinks of
    /// a write is not.
    pub fn without_readings(&self) -> Self {
        Self {
            // One that is about the parent was a reading too, and the parent may have changed since.
            verdicts: (self.verdicts.iter())
                .filter(|(_, verdict)| verdict.about_parent().next().is_none())
                .cloned()
                .collect(),
            ..Self::default()
        }
    }

    /// Within one decision, when time has passed since they were taken.
    pub fn forget_readings(&mut self) {
        self.readings.clear();
    }

    /// Whether the last read of this id found the object.
    pub fn has_seen(&self, id: &str) -> bool {
        (self.readings.iter()).any(|it| it.id == id && it.object.is_some())
    }

    /// Whether the last read of this id said that it is gone.
    pub fn has_missed(&self, id: &str) -> bool {
        (self.readings.iter()).any(|it| it.id == id && it.object.is_none())
    }

    /// `None` only once two reads in a row have said that it is gone.
    pub(super) fn object(&self, id: &str, rigor: Rigor) -> Result<Option<&Observed>, Undecided> {
        let read = |rigor| {
            Err(Need::Read {
                id: id.to_owned(),
                rigor,
            }
            .into())
        };
        match self.readings.iter().find(|it| it.id == id) {
            Some(Reading { misses: 2.., .. }) => Ok(None),
            Some(Reading { object: None, .. }) => read(Rigor::Confirmed),
            Some(reading) if reading.rigor >= rigor => Ok(reading.object.as_ref()),
            Some(_) | None => read(rigor),
        }
    }

    /// The same, once it has been asked for anew and the last two reads agree on `question`.
    pub(super) fn confirmed(
        &self,
        id: &str,
        question: impl Fn(&Observed) -> bool,
    ) -> Result<Option<&Observed>, Undecided> {
        self.object(id, Rigor::Full)?;
        let Some(object) = self.object(id, Rigor::Confirmed)? else {
            return Ok(None);
        };
        let earlier = self
            .readings
            .iter()
            .find(|it| it.id == id)
            .map_or(&[][..], |it| &it.earlier);
        match earlier.last() {
            Some(Some(before)) if question(before) == question(object) => Ok(Some(object)),
            _ if earlier.len() < MOST_READS => Err(Need::Read {
                id: id.to_owned(),
                rigor: Rigor::Confirmed,
            }
            .into()),
            _ => Err(
                Diagnostic::error(format!("the vendor's answers about {id} keep changing")).into(),
            ),
        }
    }

    pub(super) fn verdict(&self, write: Write) -> Result<&Verdict, Undecided> {
        let found = self
            .verdicts
            .iter()
            .find(|(it, _)| it.asks_the_same_as(&write));
        found
            .map(|(_, verdict)| verdict)
            .ok_or_else(|| Need::Check(write).into())
    }
}

impl From<Need> for Undecided {
    fn from(need: Need) -> Self {
        Self::Needs(Box::new(need))
    }
}

impl From<Diagnostics> for Undecided {
    fn from(problems: Diagnostics) -> Self {
        Self::Refused(problems)
    }
}

impl From<Diagnostic> for Undecided {
    fn from(problem: Diagnostic) -> Self {
        Self::Refused(problem.into())
    }
}
