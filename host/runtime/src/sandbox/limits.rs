//! What one call into an adapter may use. A call that passes a limit fails with that limit's name,
//! and its instance is thrown away.
//!
//! Budgets grow with the number of objects that the host asks about, so that a fleet fits and a
//! runaway call about one object is still stopped soon.

use std::time::Duration;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// Of a component file. Compiling has no time limit, so this is all that bounds it.
pub(crate) const COMPONENT_BYTES: usize = 64 * MIB;
/// Instances alive at once, over all adapters. Further calls wait.
pub(super) const LIVE_INSTANCES: usize = 64;
/// The call stack, apart from what the guest keeps in its own memory.
pub(super) const STACK_BYTES: usize = MIB;
/// Over all of an instance's tables.
pub(super) const TABLE_ELEMENTS: usize = 200_000;
/// Of core instances, of memories and of tables, each.
pub(super) const CORE_ITEMS: usize = 100;
/// From start to end, waits for the vendor and its rate limit included.
pub(super) const WALL_TIME: Duration = Duration::from_secs(30 * 60);
/// Compute time is sampled this often, and running guests take turns as often.
pub(super) const TICK: Duration = Duration::from_millis(10);
/// Each line counts as at least [`LOG_LINE_BYTES`].
pub(super) const LOG_BYTES: usize = 4 * MIB;
pub(super) const LOG_LINE_BYTES: usize = 100;
/// Each may make a handle, which takes the host's memory rather than the guest's.
pub(super) const WASI_CALLS: usize = 200_000;

#[derive(Clone, Copy, Debug)]
pub(super) struct Budget {
    /// Time spent running guest code, not waiting for replies.
    pub(super) compute: Duration,
    /// Over all of the instance's memories.
    pub(super) memory: usize,
    /// Reads asked for, whether sent, shared or denied.
    pub(super) requests: usize,
    /// All replies together. The gateway bounds each one.
    pub(super) replies: usize,
    /// One result, or one call's arguments to the host.
    pub(super) output: usize,
}

impl Budget {
    pub(super) fn for_objects(count: usize) -> Self {
        let count = count.min(100_000);
        Self {
            compute: Duration::from_secs(5) + Duration::from_millis(20) * count as u32,
            memory: 256 * MIB + count.min(8192) * 256 * KIB,
            requests: 1000 + count * 20,
            replies: 64 * MIB + count.min(8192) * 128 * KIB,
            output: 32 * MIB + count.min(8192) * 64 * KIB,
        }
    }

    /// The compute time, with a second more for each MiB of replies that the guest has to parse.
    pub(super) fn compute_after(&self, reply_bytes: usize) -> Duration {
        self.compute + Duration::from_secs((reply_bytes / MIB) as u64)
    }
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(super) enum Exceeded {
    #[error("it computed for more than {} s", .0.as_secs())]
    Compute(Duration),
    #[error("it took more than {} minutes", WALL_TIME.as_secs() / 60)]
    WallTime,
    #[error("it asked for more than {} MiB of memory", .0 / MIB)]
    Memory(usize),
    #[error("it asked for more than {TABLE_ELEMENTS} table elements")]
    Tables,
    #[error("it overflowed its stack")]
    Stack,
    #[error("it asked for more than {0} reads")]
    Requests(usize),
    #[error("it read more than {} MiB of replies", .0 / MIB)]
    Replies(usize),
    #[error("it returned more than {} MiB", .0 / MIB)]
    Output(usize),
    #[error("it logged more than {} MiB", LOG_BYTES / MIB)]
    Log,
    #[error("it made more than {WASI_CALLS} calls to WASI")]
    WasiCalls,
}
