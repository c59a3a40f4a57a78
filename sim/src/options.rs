use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

/// How a [`Simulator`](crate::Simulator) runs.
#[derive(Clone, Debug)]
pub struct Options {
    /// Must be a loopback address. Port 0 picks a free port.
    pub listen: SocketAddr,
    /// Keeps the cloud in this folder, so that it outlives the process.
    pub folder: Option<PathBuf>,
    /// How long an operation takes. With zero, it is over by the next request.
    pub operation_duration: Duration,
    /// Added to every request.
    pub latency: Duration,
    /// Varies each latency and duration around its setting, and so the order of completion.
    pub seed: Option<u64>,
    /// How long an issued access token lasts. Those in `environment()` never expire.
    pub token_lifetime: Duration,
    /// Whether exchanges are kept in memory for `requests()`. Turn it off for a long run.
    pub keep_log: bool,
    /// Appends every exchange to a JSON Lines file in this folder. Defaults to `TRUEUP_SIM_RECORD`.
    pub record: Option<PathBuf>,
    /// Takes any well-formed version, machine type or place, and ids of things that it was never
    /// asked to create. It is for trying someone's own files, which were written for the real cloud.
    pub lenient: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 0).into(),
            folder: None,
            operation_duration: Duration::from_millis(30),
            latency: Duration::ZERO,
            seed: None,
            token_lifetime: Duration::from_secs(3600),
            keep_log: true,
            record: std::env::var_os("TRUEUP_SIM_RECORD")
                .filter(|folder| !folder.is_empty())
                .map(PathBuf::from),
            lenient: false,
        }
    }
}
