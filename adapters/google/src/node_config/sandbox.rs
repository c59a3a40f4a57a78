//! The label and the taint of GKE Sandbox. GKE adds them itself, and refuses a request with either.

use trueup_adapter_sdk::{Json, Method, Value, Via};

const PREFIX: &str = "sandbox.gke.io/";

/// For the labels, and for the taints.
pub(super) static SET_MARKS: Via =
    Via::new("marks", Method::Put, "")
        .separately()
        .finish(|_, call| {
            let body = call.request.body.get_or_insert_default();
            for wrapper in ["labels", "taints"] {
                if let Some(marks) = body.get_mut(wrapper) {
                    drop_sandbox_marks(marks);
                }
            }
            Ok(())
        });

fn is_sandbox_taint(taint: &Value) -> bool {
    taint.text("key").is_some_and(|key| key.starts_with(PREFIX))
}

/// For a request's object that holds `labels` or `taints`.
pub(crate) fn drop_sandbox_marks(config: &mut Value) {
    if let Some(Value::Object(labels)) = config.get_mut("labels") {
        labels.retain(|key, _| !key.starts_with(PREFIX));
    }
    if let Some(Value::Array(taints)) = config.get_mut("taints") {
        taints.retain(|taint| !is_sandbox_taint(taint));
    }
}

/// For a declared `node_config`.
pub(crate) fn has_sandbox_marks(config: &Value) -> bool {
    let mut labels = config["labels"].as_object().into_iter().flatten();
    labels.any(|(key, _)| key.starts_with(PREFIX))
        || config.items("taint").iter().any(is_sandbox_taint)
}
