//! What a simulated vendor implements.

use crate::cloud::{Cloud, Task};
use crate::http::{Outcome, Reply, Request};

/// One vendor's API. It holds no state: everything lives in the [`Cloud`].
pub(crate) trait Vendor: Sync {
    /// The first segment of its URLs and of its objects' keys.
    fn name(&self) -> &'static str;

    /// A first URL segment that it also answers, for clients that cannot be given a path prefix.
    /// Unlike the name, it stays in [`Request::path`].
    fn fixed_root(&self) -> Option<&'static str> {
        None
    }

    /// The variables that point a client at it. `url` is the server's, without the vendor's name.
    fn environment(&self, url: &str) -> Vec<(&'static str, String)>;

    /// Whether a request changes the cloud. Asking for a token does not.
    fn is_write(&self, request: &Request) -> bool {
        request.method != "GET"
    }

    /// Answers a request. A write checks its input and calls [`Cloud::schedule`].
    fn handle(&self, cloud: &mut Cloud, request: &Request) -> Outcome;

    /// Makes a scheduled write take effect, or leaves its object in error if [`Task::fails`].
    /// The object may have been deleted meanwhile.
    fn complete(&self, cloud: &mut Cloud, task: &Task);

    /// Words an injected fault as this vendor would.
    fn refuse(&self, cloud: &mut Cloud, request: &Request, trouble: Trouble) -> Reply;

    /// Brings nodes and derived objects into line after `key` was edited or deleted from outside,
    /// as in a console. A deletion has already removed everything under `key/`.
    fn edited(&self, cloud: &mut Cloud, key: &str);

    /// Renews any list of versions that objects hold, after a lenient cloud has learnt of another.
    fn versions_changed(&self, _: &mut Cloud) {}
}

/// An injected fault that the vendor has its own error for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Trouble {
    /// Status 429. The server adds `Retry-After`.
    RateLimit,
    /// This 5xx status.
    Server(u16),
    /// Someone else's operation is running on the cluster.
    Busy,
}

/// The vendor that a URL path or an object key starts with.
pub(crate) fn owner(path: &str) -> Option<&'static dyn Vendor> {
    let root = path.trim_start_matches('/').split('/').next()?;
    crate::VENDORS
        .iter()
        .copied()
        .find(|vendor| vendor.name() == root || vendor.fixed_root() == Some(root))
}
