//! One call's instance: its life, its imports, and the accounting of its budget.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::{StreamExt, stream};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use trueup_core::schema::PANICKED_AT;
use wasmtime::{ResourceLimiter, Result, Store, Trap, UpdateDeadline};

use super::bindings::exports::trueup::adapter::resources::Guest as Exports;
use super::bindings::trueup::adapter::host;
use super::limits::{self, Budget, Exceeded};
use super::{Program, convert, wit};
use crate::adapters::AdapterError;
use crate::gateway::Reader;
use crate::recording::{current_object, for_object};

static LIVE: Semaphore = Semaphore::const_new(limits::LIVE_INSTANCES);

/// Reads of one `fetch` that are under way at once. The gateway holds them to the vendor's limit.
const READS_AT_ONCE: usize = 64;

/// In characters.
const LONGEST_PANIC: usize = 1000;

pub(super) struct Instance {
    pub(super) exports: Exports,
    pub(super) store: Store<State>,
}

pub(super) struct State {
    program: Arc<Program>,
    /// None while the adapter describes itself.
    reader: Option<Reader>,
    budget: Budget,
    used: Usage,
    /// What the adapter said of its own panic. It outlives the instance, which a trap ends.
    panic: Arc<OnceLock<String>>,
}

#[derive(Default)]
struct Usage {
    compute: Duration,
    memory: usize,
    table_elements: usize,
    requests: usize,
    replies: usize,
    log: usize,
    wasi_calls: usize,
}

/// Runs `call` against a fresh instance, on one of the runtime's worker threads. Dropping the future
/// stops it.
pub(super) async fn run<T, Call, Running>(
    program: &Arc<Program>,
    reader: Option<Reader>,
    export: &str,
    objects: usize,
    call: Call,
) -> Result<T, AdapterError>
where
    T: Send + 'static,
    Call: FnOnce(Instance) -> Running + Send + 'static,
    Running: Future<Output = Result<T>> + Send,
{
    let budget = Budget::for_objects(objects);
    let panic = Arc::new(OnceLock::new());
    let state = State {
        panic: Arc::clone(&panic),
        program: Arc::clone(program),
        reader,
        budget,
        used: Usage::default(),
    };
    let mut task = JoinSet::<Result<T>>::new();
    task.spawn(for_object(current_object(), async move {
        let _slot = LIVE.acquire().await?;
        let running = async { call(instantiate(state).await?).await };
        let finished = tokio::time::timeout(limits::WALL_TIME, running).await;
        finished.map_err(|_| Exceeded::WallTime)?
    }));
    let why = match task.join_next().await {
        Some(Ok(Ok(output))) => return Ok(output),
        Some(Ok(Err(error))) => match panic.get().filter(|_| error.is::<Trap>()) {
            Some(words) => format!("it {words}"),
            None => explain(&error, &budget),
        },
        Some(Err(_)) | None => "the call did not finish".to_owned(),
    };
    let (name, why) = (&program.name, program.network.redactor.printable(&why));
    Err(AdapterError::Sandbox(format!(
        "the {name} adapter was stopped in `{export}`: {why}"
    )))
}

async fn instantiate(state: State) -> Result<Instance> {
    let program = Arc::clone(&state.program);
    let mut store = Store::new(program.linked.engine(), state);
    store.limiter(|state| state);
    store.set_hostcall_fuel(store.data().budget.output);
    store.set_epoch_deadline(1);
    store.epoch_deadline_callback(|mut store| {
        let State { budget, used, .. } = store.data_mut();
        used.compute += limits::TICK;
        let allowed = budget.compute_after(used.replies);
        if used.compute > allowed {
            return Err(Exceeded::Compute(allowed).into());
        }
        // Through tokio, so that sockets and timers get their turn as well as other tasks.
        let turn = Box::pin(tokio::task::yield_now());
        Ok(UpdateDeadline::YieldCustom(1, turn))
    });
    let adapter = program.linked.instantiate_async(&mut store).await?;
    let exports = adapter.trueup_adapter_resources().clone();
    Ok(Instance { exports, store })
}

fn explain(error: &wasmtime::Error, budget: &Budget) -> String {
    let cause = error.root_cause().to_string();
    match error.downcast_ref() {
        Some(Trap::StackOverflow) => Exceeded::Stack.to_string(),
        Some(_) => format!("it crashed ({cause})"),
        // wasmtime has no public type for this error.
        None if cause.contains("fuel") => Exceeded::Output(budget.output).to_string(),
        None => cause,
    }
}

fn spend(used: &mut usize, amount: usize, allowed: usize, exceeded: Exceeded) -> Result<()> {
    *used = used.saturating_add(amount);
    if *used > allowed {
        return Err(exceeded.into());
    }
    Ok(())
}

impl State {
    pub(super) fn count_wasi_call(&mut self) -> Result<()> {
        let calls = &mut self.used.wasi_calls;
        spend(calls, 1, limits::WASI_CALLS, Exceeded::WasiCalls)
    }
}

impl wit::Host for State {}

impl host::Host for State {
    async fn fetch(
        &mut self,
        requests: Vec<wit::Request>,
    ) -> Result<Vec<Result<wit::Response, wit::FetchError>>> {
        let (budget, used) = (self.budget, &mut self.used);
        let (count, too_many) = (requests.len(), Exceeded::Requests(budget.requests));
        spend(&mut used.requests, count, budget.requests, too_many)?;
        let Some(reader) = &self.reader else {
            wasmtime::bail!("it tried to fetch, which it cannot do here");
        };
        let mut pending = stream::iter(requests.into_iter().enumerate())
            .map(|(index, request)| async move { (index, reader.read(request.into()).await) })
            .buffer_unordered(READS_AT_ONCE);
        let mut replies = Vec::new();
        while let Some((index, reply)) = pending.next().await {
            let size = reply.as_ref().map_or(0, |response| response.body.len());
            let too_much = Exceeded::Replies(budget.replies);
            spend(&mut used.replies, size, budget.replies, too_much)?;
            replies.push((index, reply.map(Into::into).map_err(convert::fetch_error)));
        }
        replies.sort_by_key(|(index, _)| *index);
        Ok(replies.into_iter().map(|(_, reply)| reply).collect())
    }

    async fn log(&mut self, level: wit::Level, message: String) -> Result<()> {
        let size = message.len().max(limits::LOG_LINE_BYTES);
        spend(&mut self.used.log, size, limits::LOG_BYTES, Exceeded::Log)?;
        let adapter = &self.program.name;
        let text = || self.program.network.redactor.printable(&message);
        if message.starts_with(PANICKED_AT) {
            // Secrets are taken out first, since one that is cut in two would not be recognised.
            (self.panic).get_or_init(|| text().chars().take(LONGEST_PANIC).collect());
        }
        match level {
            wit::Level::Debug => tracing::debug!(adapter, "{}", text()),
            wit::Level::Info => tracing::info!(adapter, "{}", text()),
            wit::Level::Warn => tracing::warn!(adapter, "{}", text()),
        }
        Ok(())
    }
}

impl ResourceLimiter for State {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        let (growth, allowed) = (desired.saturating_sub(current), self.budget.memory);
        let exceeded = Exceeded::Memory(allowed);
        spend(&mut self.used.memory, growth, allowed, exceeded).map(|()| true)
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        let growth = desired.saturating_sub(current);
        let used = &mut self.used.table_elements;
        spend(used, growth, limits::TABLE_ELEMENTS, Exceeded::Tables).map(|()| true)
    }

    fn instances(&self) -> usize {
        limits::CORE_ITEMS
    }

    fn tables(&self) -> usize {
        limits::CORE_ITEMS
    }

    fn memories(&self) -> usize {
        limits::CORE_ITEMS
    }
}
