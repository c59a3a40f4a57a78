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
