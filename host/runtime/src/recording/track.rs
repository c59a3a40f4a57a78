//! The answers that one object got to one request, handed out in their order.
//!
//! A replay may read more often than the recorded run did, or less: a wait ends when its time is up,
//! and an object that had to queue reads again. So the object's own writes divide its answers, and a
//! read gets one from between the write that was made last and the one that comes next.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Ending;

/// Whether the replay has made each of an object's writes, by their positions in the recording.
#[derive(Default)]
pub(super) struct Writes(BTreeMap<usize, bool>);

impl Writes {
    pub(super) fn note(&mut self, position: usize, is_made: bool) {
        self.0.insert(position, is_made);
    }

    /// The part of the recording that the object has come to.
    pub(super) fn present(&self) -> Range<usize> {
        let made = self.0.iter().rev().find(|(_, is_made)| **is_made);
        let start = made.map_or(0, |(position, _)| position + 1);
        let next = self.0.range(start..).next();
        start..next.map_or(usize::MAX, |(position, _)| *position)
    }
}

#[derive(Default)]
pub(super) struct Track {
    /// Each with its position in the recording.
    answers: Vec<(usize, Ending)>,
    given: usize,
}

impl Track {
    pub(super) fn push(&mut self, position: usize, ending: Ending) {
        self.answers.push((position, ending));
    }

    /// How often a refused write is repeated depends on time, so only the first try is owed.
    pub(super) fn is_owed(&self) -> bool {
        let mut rest = self.answers[self.given..].iter();
        self.given == 0 || rest.any(|(_, ending)| !ending.is_refusal())
    }

    /// Each answer is given once, apart from a refusal that comes last.
    pub(super) fn answer_write(&mut self) -> Option<&(usize, Ending)> {
        let Some(answer) = self.answers.get(self.given) else {
            return self
                .answers
                .last()
                .filter(|(_, ending)| ending.is_refusal());
        };
        self.given += 1;
        Some(answer)
    }

    /// When the present has no more answers, the latest is given again.
    pub(super) fn answer_read(&mut self, present: &Range<usize>) -> Option<&(usize, Ending)> {
        let before = |end| (self.answers).partition_point(|(position, _)| *position < end);
        let next = self.given.max(before(present.start));
        self.given = (next + 1).min(before(present.end));
        self.answers.get(self.given.checked_sub(1)?)
    }

    /// For an object that did not ask this itself, because another had done so already.
    pub(super) fn nearest(&self, present: &Range<usize>) -> Option<&(usize, Ending)> {
        let mut answers = self.answers.iter();
        (answers.rfind(|(position, _)| *position < present.end)).or(self.answers.first())
    }
}

#[cfg(test)]
mod tests {
    use http::HeaderMap;

    use super::super::Told;
    use super::*;

    const WRITE: usize = 8;

    fn track(statuses: impl IntoIterator<Item = (usize, u16)>) -> Track {
        let mut track = Track::default();
        for (position, status) in statuses {
            let told = Told::new(status, &HeaderMap::new(), &[], b"");
            track.push(position, Ending::Reply(told));
        }
        track
    }

    fn status(answer: Option<&(usize, Ending)>) -> Option<u16> {
        match answer? {
            (_, Ending::Reply(told)) => Some(told.status),
            _ => None,
        }
    }

    #[test]
    fn reads_see_a_write_only_once_it_is_made_however_many_they_are() {
        for reads in [0, 1, WRITE, 100] {
            let before = (0..WRITE).map(|position| (position, 404));
            let mut track = track(before.chain([(WRITE + 1, 202), (WRITE + 2, 200)]));
            let mut writes = Writes::default();
            writes.note(WRITE, false);
            assert!((0..reads).all(|_| status(track.answer_read(&writes.present())) == Some(404)));
            writes.note(WRITE, true);
            let after = [(); 3].map(|()| status(track.answer_read(&writes.present())));
            assert_eq!(after, [202, 200, 200].map(Some), "{reads}");
        }
    }

    #[test]
    fn only_a_refused_write_may_be_made_more_or_less_often() {
        let mut accepted = track([(0, 429), (1, 200)]);
        assert_eq!(status(accepted.answer_write()), Some(429));
        assert!(accepted.is_owed());
        assert_eq!(status(accepted.answer_write()), Some(200));
        assert_eq!(status(accepted.answer_write()), None);

        let mut refused = track([(0, 429), (1, 429)]);
        assert!(refused.is_owed());
        refused.answer_write();
        assert!(!refused.is_owed());
        assert!((0..3).all(|_| status(refused.answer_write()) == Some(429)));
    }
}
