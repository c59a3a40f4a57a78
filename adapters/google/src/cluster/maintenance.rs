//! When GKE may work on the cluster.

use trueup_adapter_sdk::row::*;
use trueup_adapter_sdk::{Call, Codec, Json, Method, Result, Row, Update, Value, Via};

use crate::rows::{choice, duration, output, text};

/// Last, since a new exclusion could block the upgrades before it. The live policy, which the
/// request starts from, holds the `resourceVersion` that GKE demands.
static SET_POLICY: Via = Via::new("maintenance", Method::Post, ":setMaintenancePolicy")
    .order(2)
    .finish(keep_one_schedule);

/// A schedule in the files takes the place of any that was made elsewhere.
fn keep_one_schedule(update: &Update, call: &mut Call) -> Result<()> {
    let schedules = [
        ("daily_maintenance_window", "dailyMaintenanceWindow"),
        ("recurring_window", "recurringWindow"),
        ("", "recurringMaintenanceWindow"),
    ];
    let is_declared = |field: &str| !update.desired.value["maintenance_policy"][field].is_null();
    if schedules.iter().any(|(field, _)| is_declared(field)) {
        let body = call.request.body.get_or_insert_default();
        for (_, key) in schedules.iter().filter(|(field, _)| !is_declared(field)) {
            body.pull(&format!("maintenancePolicy.window.{key}"));
        }
    }
    Ok(())
}

pub(super) fn maintenance_policy() -> Row {
    let daily = [
        string("start_time", "The time of day in UTC, as `HH:MM`.")
            .required()
            .spelled(|time| format!("{time:0>5}"))
            .samples("3:00", "04:30")
            .affects(&["maintenance_policy.daily_maintenance_window.duration"]),
        output("duration", "How long it lasts."),
    ];
    let recurring = [
        timestamp("start_time", "When the first window opens.")
            .required()
            .samples("2030-01-01T02:00:00Z", "2030-01-01T03:00:00+02:00")
            .at("window.startTime"),
        timestamp("end_time", "When it closes.")
            .required()
            .samples("2030-01-01T14:00:00Z", "2030-01-01T16:00:00Z")
            .at("window.endTime"),
        string("recurrence", "An RFC 5545 rule.")
            .required()
            .spelled(recurrence)
            .samples("FREQ=DAILY", "FREQ=WEEKLY;BYDAY=SA,SU"),
    ];
    let budget = [
        duration(
            "minor_version_disruption_interval",
            "The least time between minor upgrades.",
        )
        .samples("86400s", "172800s"),
        duration(
            "patch_version_disruption_interval",
            "The least time between patches.",
        )
        .samples("86400s", "172800s"),
        output("last_disruption_time", "When the last upgrade was."),
        output(
            "last_minor_version_disruption_time",
            "When the last minor upgrade was.",
        ),
    ];
    let rows = [
        block("daily_maintenance_window", "Four hours each day.", daily)
            .switch(|_| true)
            .conflicts(&["recurring_window"])
            .at("window.dailyMaintenanceWindow"),
        block("recurring_window", "A schedule of your own.", recurring)
            .switch(|_| true)
            .at("window.recurringWindow"),
        maintenance_exclusion(),
        block(
            "disruption_budget",
            "How often the control plane may be upgraded.",
            budget,
        ),
    ];
    block("maintenance_policy", "When GKE may do maintenance.", rows)
        .clears()
        .whole()
        .via(&SET_POLICY)
}

fn maintenance_exclusion() -> Row {
    let options = [
        string("scope", "The upgrades that are held back.")
            .required()
            .one_of(&[
                "NO_UPGRADES",
                "NO_MINOR_UPGRADES",
                "NO_MINOR_OR_NODE_UPGRADES",
            ])
            .absent("NO_UPGRADES"),
        choice(
            "end_time_behavior",
            "In place of an `end_time`.",
            "END_TIME_BEHAVIOR_UNSPECIFIED",
            &["UNTIL_END_OF_SUPPORT"],
        ),
    ];
    let rows = [
        string("exclusion_name", "Its name.").required(),
        timestamp("start_time", "When it starts.").required(),
        // The server fills it in under `end_time_behavior`.
        timestamp("end_time", "When it ends.")
            .releases()
            .omitted_is_unmanaged(),
        block(
            "exclusion_options",
            "What it excludes; by default everything.",
            options,
        )
        .at("maintenanceExclusionOptions"),
    ];
    blocks("maintenance_exclusion", "Periods without maintenance.", rows)
        .keyed(&["exclusion_name"])
        .set_typed()
        .json_samples(
            r#"[{"exclusion_name": "a", "start_time": "2030-12-20T00:00:00Z",
                "end_time": "2030-12-27T00:00:00Z"}]"#,
            r#"[{"exclusion_name": "b", "start_time": "2030-06-01T00:00:00Z",
                "end_time": "2030-06-08T00:00:00Z", "exclusion_options": {"scope": "NO_MINOR_UPGRADES"}}]"#,
        )
        .at("window.maintenanceExclusions")
        .codec(BY_NAME)
}

/// A list in Terraform, a map by name in the API.
const BY_NAME: Codec = Codec {
    encode: |list| {
        let entry =
            |mut window: Value| Some((window.pull("exclusionName").as_str()?.to_owned(), window));
        list.items("").iter().cloned().filter_map(entry).collect()
    },
    decode: |map| {
        let element = |(name, window): (&String, &Value)| {
            let mut window = window.clone();
            window.put("exclusionName", name.as_str());
            window
        };
        map.as_object().into_iter().flatten().map(element).collect()
    },
};

/// The server answers in UTC.
fn timestamp(name: &'static str, doc: &'static str) -> Row {
    text(name, doc).spelled(|time| {
        (time.parse::<jiff::Timestamp>()).map_or(time.into(), |time| time.to_string())
    })
}

/// The server spells a daily rule out.
fn recurrence(rule: &str) -> String {
    match rule {
        "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR,SA,SU" => "FREQ=DAILY",
        other => other,
    }
    .to_owned()
}
