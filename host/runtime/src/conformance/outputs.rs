//! Whether a plan said which outputs an update would change.

use trueup_core::plan::{Action, Plan};
use trueup_core::schema::{Fields, Kind, Manifest, Presence};
use trueup_core::{Value, overlaps};

/// A sentence for each output that `applied` promised would stay, and that `next` shows changed.
pub(super) fn surprises(manifest: &Manifest, applied: &Plan, next: &Plan) -> Vec<String> {
    let mut found = Vec::new();
    for update in applied
        .objects
        .iter()
        .filter(|object| object.action == Action::Update)
    {
        let now = next
            .objects
            .iter()
            .find(|object| object.address == update.address);
        let now = now.and_then(|object| object.before.as_ref());
        let (Some(before), Some(now), Some(schema)) = (
            &update.before,
            now,
            manifest.resources.get(&update.type_name),
        ) else {
            continue;
        };
        for path in steady_outputs(&schema.fields) {
            let [before, now] = [before, now].map(|value| value.0.at(&path));
            // An embedded child's on-demand outputs are not read by every plan.
            let is_on_demand = schema.fields.at(&path).is_some_and(|field| field.on_demand);
            let is_unread = is_on_demand && (before.is_none() || now.is_none());
            if before != now
                && !is_unread
                && !update
                    .unknown_outputs
                    .iter()
                    .any(|unknown| overlaps(unknown, &path))
            {
                let [before, now] =
                    [before, now].map(|value| value.map_or("nothing".to_owned(), Value::to_string));
                found.push(format!(
                    "the output {path} went from {before} to {now}, but the plan showed it as known; list it under the field's `affects`"
                ));
            }
        }
    }
    found
}

fn steady_outputs(fields: &Fields) -> Vec<String> {
    let mut paths = Vec::new();
    for field in fields.iter().filter(|field| !field.volatile) {
        if field.presence == Presence::Output {
            paths.push(field.name.clone());
        } else if let Kind::Object(members) = &field.kind {
            paths.extend(
                steady_outputs(members)
                    .iter()
                    .map(|path| format!("{}.{path}", field.name)),
            );
        }
    }
    paths
}
