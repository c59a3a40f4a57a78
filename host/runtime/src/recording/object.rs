//! Which object a request is made for.
//!
//! Objects are worked on side by side, and not in the same order twice. Several may read the same
//! list, so a replay has to give each one the answers that it got itself.

tokio::task_local! {
    static OBJECT: Option<String>;
}

/// The requests that `work` makes count as those of the object at this address.
pub(crate) fn for_object<F: Future>(
    address: Option<String>,
    work: F,
) -> impl Future<Output = F::Output> {
    OBJECT.scope(address, work)
}

/// `None` for what the run does as a whole, such as planning.
pub(crate) fn current_object() -> Option<String> {
    OBJECT.try_with(Clone::clone).ok().flatten()
}
