//! The recorded answers to one request, handed out in their order.
//!
//! Most requests are made as often in a replay as they were in the recording. The exception is a
//! wait that ends when its time is up, such as that for a lost write to show: it may read more often
//! or less. So where the same answer came many times before a write, the write marks the wait's end.

use std::collections::BTreeMap;

use super::Ending;

/// The engine reads at least this often before it gives up a wait.
const SHORTEST_WAIT: usize = 5;
/// After this many, the write that a wait is stretched for is taken to be someone else's.
const MOST_EXTRA_READS: usize = 30;

/// Whether the replay has made each recorded write, by the write's position in the recording.
pub(super) type Writes = BTreeMap<usize, bool>;

#[derive(Default)]
pub(super) struct Track {
    /// Each with its position in the recording.
    answers: Vec<(usize, Ending)>,
    next: usize,
    /// How many answers in a row, up to the last one given, say the same.
    repeats: usize,
    extra_reads: usize,
}

impl Track {
    pub(super) fn push(&mut self, position: usize, ending: Ending) {
        self.answers.push((position, ending));
    }

    /// How many answers have not been given.
    pub(super) fn unplayed(&self) -> usize {
        self.answers.len() - self.next
    }

    /// Each answer is given once.
    pub(super) fn answer_write(&mut self, writes: &mut Writes) -> Option<&Ending> {
        let (position, ending) = self.answers.get(self.next)?;
        self.next += 1;
        writes.insert(*position, true);
        Some(ending)
    }

    /// The last answer is given for ever.
    pub(super) fn answer_read(&mut self, writes: &Writes) -> Option<&Ending> {
        let is_waiting = self.repeats >= SHORTEST_WAIT;
        if is_waiting && self.extra_reads < MOST_EXTRA_READS && self.next_awaits_write(writes) {
            self.extra_reads += 1;
        } else {
            while is_waiting && self.next_is_overtaken(writes) {
                self.next += 1;
            }
            if self.next < self.answers.len() {
                self.repeats = if self.next_repeats() {
                    self.repeats + 1
                } else {
                    1
                };
                self.extra_reads = 0;
                self.next += 1;
            }
        }
        self.last().map(|(_, ending)| ending)
    }

    fn last(&self) -> Option<&(usize, Ending)> {
        self.answers.get(self.next.checked_sub(1)?)
    }

    fn next_repeats(&self) -> bool {
        let pair = self.last().zip(self.answers.get(self.next));
        pair.is_some_and(|((_, last), (_, next))| last.says_the_same(next))
    }

    /// Whether the next answer came after a write that the replay has not made.
    fn next_awaits_write(&self, writes: &Writes) -> bool {
        let pair = self.last().zip(self.answers.get(self.next));
        pair.is_some_and(|((last, _), (next, _))| writes.range(last..next).any(|(_, made)| !made))
    }

    /// Whether the next answer is more of the same, from before a write that the replay has made.
    fn next_is_overtaken(&self, writes: &Writes) -> bool {
        let following = |(position, _): &(usize, Ending)| writes.range(position..).next();
        let write = self.answers.get(self.next).and_then(following);
        self.next_repeats() && write.is_some_and(|(_, made)| *made)
    }
}

#[cfg(test)]
mod tests {
    use http::HeaderMap;

    use super::super::Told;
    use super::*;

    const WRITE: usize = 8;

    /// Eight reads that find nothing, a write, and a read that finds it.
    fn wait_then_write() -> (Track, Writes) {
        let mut track = Track::default();
        let told = |status| Ending::Reply(Told::new(status, &HeaderMap::new(), &[], b""));
        (0..WRITE).for_each(|position| track.push(position, told(404)));
        track.push(WRITE + 1, told(200));
        (track, Writes::from([(WRITE, false)]))
    }

    fn status(track: &mut Track, writes: &Writes) -> u16 {
        match track.answer_read(writes) {
            Some(Ending::Reply(told)) => told.status,
            _ => 0,
        }
    }

    #[test]
    fn a_wait_ends_at_its_write_however_often_it_reads() {
        for reads in [SHORTEST_WAIT, WRITE, 20] {
            let (mut track, mut writes) = wait_then_write();
            assert!((0..reads).all(|_| status(&mut track, &writes) == 404));
            writes.insert(WRITE, true);
            assert!(
                (0..3).all(|_| status(&mut track, &writes) == 200),
                "{reads}"
            );
        }
    }

    #[test]
    fn a_wait_does_not_hang_on_a_write_that_never_comes() {
        let (mut track, writes) = wait_then_write();
        assert!((0..100).any(|_| status(&mut track, &writes) == 200));
    }
}
