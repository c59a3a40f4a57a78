//! Whether a cluster's or a pool's last write has been carried out.

use trueup_adapter_sdk::row::string;
use trueup_adapter_sdk::{Call, Effect, Health, Json, Row, Update, Value, Verdict};

use crate::arm;

const FIELD: &str = "provisioning_state";
const KEY: &str = "provisioningState";

pub(crate) fn row() -> Row {
    let doc = "How its last write went. Anything but `Succeeded` is a difference, which apply waits \
               out or mends by sending the object again.";
    string(FIELD, doc).expecting("Succeeded").by_hand()
}

/// An object that is being deleted has nothing to finish, so it gets no such field.
pub(crate) fn add_to(value: &mut Value, properties: &Value) {
    if let Some(state) = properties.text(KEY).filter(|state| *state != "Deleting") {
        value.put(FIELD, state);
    }
}

pub(crate) fn health(properties: &Value) -> Health {
    match properties.text(KEY).unwrap_or("in an unknown state") {
        "Succeeded" => Health::Ready,
        state @ ("Failed" | "Canceled") => Health::Failed(
            match arm::describe(properties.at("status.provisioningError")) {
                cause if cause.is_empty() => state.to_owned(),
                cause => format!("{state}: {cause}"),
            },
        ),
        // To the host, "stopping" means that an object is being deleted.
        "Stopping" => Health::Settling("powering off".into()),
        state => Health::Settling(state.to_owned()),
    }
}

pub(crate) fn is_stopped(properties: &Value) -> bool {
    properties.text("powerState.code") == Some("Stopped")
}

pub(crate) fn is_unfinished(update: &Update) -> bool {
    update.touches(FIELD)
}

/// Any PUT makes AKS take up what it had left undone, which may be to roll the nodes.
pub(crate) fn finish_with(update: &Update, put: &mut Call) {
    if is_unfinished(update) {
        put.delivers.push(FIELD.into());
        if matches!(update.live.health, Health::Failed(_)) {
            put.effect = Effect::RollsNodes;
        }
    }
}

pub(crate) fn explain(update: &Update, verdict: &mut Verdict) {
    match &update.live.health {
        _ if !is_unfinished(update) => {}
        Health::Failed(why) => {
            verdict.warn(
                "",
                format!("its last write did not finish ({why}), so it is sent again"),
            );
        }
        Health::Settling(_) => {
            verdict.warn(
                "",
                "apply waits for its operation, and sends only what is still needed",
            );
        }
        Health::Ready => {}
    }
}
