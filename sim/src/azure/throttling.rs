//! AKS's request limits, as token buckets.
//!
//! Operations here take milliseconds where Azure's take minutes, so a client would meet the limits
//! far sooner than it really does. They hold only while the object `azure/throttling` exists.

use serde_json::json;

use super::error::{Result, throttled};
use crate::cloud::Cloud;
use crate::http::Request;
use crate::json::Fields;

const SWITCH: &str = "azure/throttling";

/// `path` is in lower case, and starts with `subscriptions`.
pub(super) fn admit(cloud: &mut Cloud, request: &Request, path: &[&str]) -> Result<()> {
    if cloud.get(SWITCH).is_none() {
        return Ok(());
    }
    let collection = path.iter().rev().nth(1).copied().unwrap_or_default();
    let (scope, name, burst, per_second) = match (request.method.as_str(), collection) {
        ("PUT", "managedclusters" | "agentpools") => (path, "put", 20.0, 1.0 / 60.0),
        ("GET", "managedclusters") => (path, "get", 60.0, 1.0),
        ("GET", "operations") => (&path[..2], "polls", 200.0, 2.0),
        _ => (&path[..2], "others", 60.0, 1.0),
    };
    let key = format!("azure/_buckets/{}/#{name}", scope.join("/"));
    let now = cloud.now().as_duration().as_secs_f64();
    let tokens = cloud.get(&key).map_or(burst, |bucket| {
        let number = |path| bucket.at(path).as_f64().unwrap_or_default();
        f64::min(burst, number("tokens") + (now - number("at")) * per_second)
    });
    if tokens < 1.0 {
        let seconds = ((1.0 - tokens) / per_second).ceil();
        return Err(throttled().with_header("retry-after", seconds.to_string()));
    }
    cloud.put(&key, json!({ "tokens": tokens - 1.0, "at": now }));
    Ok(())
}
