//! The two compilers. Cranelift's code is faster, and Winch compiles several times sooner.

use std::sync::LazyLock;
use std::thread;

use wasmtime::{Config, Engine, Strategy};

use super::limits;

type Started = LazyLock<Result<Engine, String>>;

static OPTIMISING: Started = LazyLock::new(|| start(Strategy::Cranelift));
static QUICK: Started = LazyLock::new(|| start(Strategy::Winch));

pub(super) fn optimising() -> Result<&'static Engine, String> {
    OPTIMISING.as_ref().map_err(String::clone)
}

/// `None` but on x86-64, the one processor for which wasmtime fully supports Winch.
pub(super) fn quick() -> Option<&'static Engine> {
    cfg!(target_arch = "x86_64").then(|| QUICK.as_ref().ok())?
}

fn start(strategy: Strategy) -> Result<Engine, String> {
    let mut config = Config::new();
    config
        .strategy(strategy)
        .epoch_interruption(true)
        .max_wasm_stack(limits::STACK_BYTES)
        .async_stack_size(limits::STACK_BYTES * 3);
    let engine = Engine::new(&config).map_err(|error| format!("{error:#}"))?;
    let ticked = engine.clone();
    let tick = move || {
        loop {
            thread::sleep(limits::TICK);
            ticked.increment_epoch();
        }
    };
    let ticker = thread::Builder::new().name("sandbox clock".into());
    ticker.spawn(tick).map_err(|error| error.to_string())?;
    Ok(engine)
}
