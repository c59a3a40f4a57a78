use crate::{Call, Lock, Method, Result, Update};

/// A call that updates fields. Rows name it with [`Row::via`](crate::Row::via).
///
/// By default its body holds only the changed fields, and all that change share one request.
///
/// ```
/// use trueup_adapter_sdk::{Method, Via};
///
/// // PATCH {object} with the keys that changed.
/// static PATCH: Via = Via::new("patch", Method::Patch, "");
/// // PUT {object} with {"properties": {…}}, which must hold all that is writable.
/// static PUT: Via = Via::new("put", Method::Put, "")
///     .envelope("properties")
///     .carrying(&[("name", "name"), ("taints", "taints")]);
/// // POST {object}/upgrade, after the others and one field at a time.
/// static UPGRADE: Via = Via::new("upgrade", Method::Post, "/upgrade").order(1).separately();
/// ```
pub struct Via {
    pub(super) name: &'static str,
    pub(super) method: Method,
    pub(super) suffix: &'static str,
    pub(super) envelope: &'static str,
    pub(super) carried: &'static [(&'static str, &'static str)],
    pub(super) order: i8,
    pub(super) separately: bool,
    pub(super) repeatable: bool,
    pub(super) finish: Option<Finish>,
}

type Finish = fn(&Update, &mut Call) -> Result<()>;

impl Via {
    /// `name` tells it from the type's other calls, and `suffix` follows the object's path.
    pub const fn new(name: &'static str, method: Method, suffix: &'static str) -> Self {
        Self {
            name,
            method,
            suffix,
            envelope: "",
            carried: &[],
            order: 0,
            separately: false,
            repeatable: true,
            finish: None,
        }
    }

    /// The path that the fields go under in the body.
    pub const fn envelope(mut self, path: &'static str) -> Self {
        self.envelope = path;
        self
    }

    /// For a call that replaces a whole object: parts of [`Object::raw`](crate::Object::raw) that
    /// the body starts from, each as (path in `raw`, path within the envelope). A part that is
    /// missing or `null` is left out. Cleared fields are spelled out.
    pub const fn carrying(mut self, parts: &'static [(&'static str, &'static str)]) -> Self {
        self.carried = parts;
        self
    }

    /// Lower goes first. Calls of the same order, 0 by default, go in the table's order.
    pub const fn order(mut self, order: i8) -> Self {
        self.order = order;
        self
    }

    /// One request for each row that names this call.
    pub const fn separately(mut self) -> Self {
        self.separately = true;
        self
    }

    /// Sending it twice does more than sending it once.
    pub const fn unrepeatable(mut self) -> Self {
        self.repeatable = false;
        self
    }

    /// The last word on the finished call, for a vendor's oddities: a fingerprint, another path,
    /// a greater effect. In the preview after a create, `live.raw` is `null`.
    pub const fn finish(mut self, finish: Finish) -> Self {
        self.finish = Some(finish);
        self
    }
}

/// The object that update calls go to.
#[derive(Clone, Debug)]
pub struct Target {
    pub service: &'static str,
    /// Its own path, to which each call adds a suffix.
    pub path: String,
    pub lock: Option<Lock>,
}
