use trueup_contract::PANICKED_AT;

use super::bindings::trueup::adapter::host;
use crate::{FetchError, Level, Request, Response};

pub(crate) fn fetch(requests: &[Request]) -> Vec<Result<Response, FetchError>> {
    let requests: Vec<_> = requests.iter().cloned().map(Into::into).collect();
    host::fetch(&requests)
}

pub(crate) fn log(level: Level, message: &str) {
    if cfg!(target_arch = "wasm32") {
        host::log(level, message);
    }
}

/// A component has no standard error, so a panic would otherwise leave nothing but a trap.
pub(super) fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        let place = panic
            .location()
            .map(ToString::to_string)
            .unwrap_or_default();
        let message = panic.payload_as_str().unwrap_or_default();
        log(Level::Debug, &format!("{PANICKED_AT}{place}: {message}"));
    }));
}
