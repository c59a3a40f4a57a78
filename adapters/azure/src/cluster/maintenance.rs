//! The maintenance windows: blocks of the cluster in the files, and objects of their own in AKS.

use trueup_adapter_sdk::manifest::{Identity, Kind};
use trueup_adapter_sdk::row::*;
use trueup_adapter_sdk::{Call, Json, Lock, Method, Row, Table, Value, json};

use crate::arm::{self, fill};
use crate::ids::ClusterId;
use crate::rows::*;

const WEEKLY: &str = "maintenance_window";

/// Each block, with the name of its configuration.
pub(super) const WINDOWS: [(&str, &str); 3] = [
    (WEEKLY, "default"),
    (
        "maintenance_window_auto_upgrade",
        "aksManagedAutoUpgradeSchedule",
    ),
    (
        "maintenance_window_node_os",
        "aksManagedNodeOSUpgradeSchedule",
    ),
];

/// A field of a schedule, with its key in the object of its frequency.
type Part = (&'static str, &'static str);
const WEEKDAY: Part = ("day_of_week", "dayOfWeek");
const MONTHDAY: Part = ("day_of_month", "dayOfMonth");
const WEEK: Part = ("week_index", "weekIndex");

/// Each frequency, with its key in `schedule` and its fields.
const FREQUENCIES: [(&str, &str, &[Part]); 4] = [
    ("Daily", "daily", &[("interval", "intervalDays")]),
    (
        "Weekly",
        "weekly",
        &[("interval", "intervalWeeks"), WEEKDAY],
    ),
    (
        "AbsoluteMonthly",
        "absoluteMonthly",
        &[("interval", "intervalMonths"), MONTHDAY],
    ),
    (
        "RelativeMonthly",
        "relativeMonthly",
        &[("interval", "intervalMonths"), WEEKDAY, WEEK],
    ),
];

const DAYS: [&str; 7] = [
    "Sunday",
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
];

pub(super) fn rows() -> Vec<Row> {
    let [_, (upgrades, _), (systems, _)] = WINDOWS;
    let weekly = block(
        WEEKLY,
        "When AKS may update its own components.",
        weekly_rows(),
    )
    .json_samples(
        r#"{"allowed": [{"day": "Sunday", "hours": [1, 2]}]}"#,
        r#"{"allowed": [{"day": "Friday", "hours": [21]}],
            "not_allowed": [{"start": "2040-12-24T00:00:00Z", "end": "2040-12-27T00:00:00Z"}]}"#,
    );
    let scheduled = |name, doc| {
        block(name, doc, schedule_rows()).json_samples(
            r#"{"frequency": "RelativeMonthly", "interval": 2, "duration": 4, "start_time": "02:00",
                "day_of_week": "Sunday", "week_index": "Last", "start_date": "2040-01-01T00:00:00Z"}"#,
            r#"{"frequency": "AbsoluteMonthly", "interval": 3, "duration": 6, "start_time": "21:30",
                "day_of_month": 15, "utc_offset": "+01:00", "start_date": "2040-01-01T00:00:00Z",
                "not_allowed": [{"start": "2040-12-24T00:00:00Z", "end": "2040-12-27T00:00:00Z"}]}"#,
        )
    };
    let blocks = [
        weekly,
        scheduled(upgrades, "When `automatic_upgrade_channel` may upgrade it."),
        scheduled(
            systems,
            "When `node_os_upgrade_channel` may update its nodes.",
        ),
    ];
    blocks.map(|row| row.switch(|_| true).by_hand()).into()
}

fn span(spell: fn(&str) -> String) -> Row {
    let ends = [
        string("start", "Its start, in RFC 3339.")
            .required()
            .spelled(spell),
        string("end", "Its end.").required().spelled(spell),
    ];
    blocks("not_allowed", "Spans with no maintenance.", ends)
        .unordered()
        .set_typed()
        .clears()
}

fn weekly_rows() -> Vec<Row> {
    let hours = string_set(
        "hours",
        "The hours that start a slot, from 0 to 23, in UTC.",
    )
    .with(|field| {
        let (of, identity) = (Box::new(Kind::Integer), Identity::Set);
        field.kind = Kind::List { of, identity };
    });
    let slot = [
        choice("day", "The day.", &DAYS).required(),
        hours.required().set_typed().at("hourSlots"),
    ];
    vec![
        blocks("allowed", "The hours of the week for it.", slot)
            .unordered()
            .set_typed()
            .clears()
            .at("timeInWeek"),
        span(instant).at("notAllowedTime"),
    ]
}

/// AKS keeps only the date, which the files write as a time.
fn midnight(time: &str) -> String {
    format!("{}T00:00:00Z", date(time))
}

fn date(time: &str) -> &str {
    time.split_once('T').map_or(time, |(date, _)| date)
}

fn schedule_rows() -> Vec<Row> {
    let frequencies = FREQUENCIES.map(|(name, ..)| name);
    vec![
        choice("frequency", "How it repeats.", &frequencies)
            .required()
            .by_hand(),
        integer("interval", "The days, weeks or months between two.")
            .required()
            .at_least(1)
            .by_hand(),
        choice(
            "day_of_week",
            "Its day, if it is weekly or relative.",
            &DAYS,
        )
        .by_hand(),
        choice(
            "week_index",
            "Its week, if it is relative.",
            &["First", "Second", "Third", "Fourth", "Last"],
        )
        .by_hand(),
        integer("day_of_month", "Its day, if it is absolute.")
            .unset_if(0)
            .between(0, 31)
            .by_hand(),
        integer("duration", "Its length in hours.")
            .required()
            .between(4, 24)
            .at("durationHours"),
        text("start_time", "Its start, as `02:00`.")
            .default("00:00")
            .absent("00:00"),
        text("utc_offset", "Its time zone, as `+01:00`.").absent("+00:00"),
        text("start_date", "The day from which it holds, in RFC 3339.")
            .computed()
            .spelled(midnight),
        span(midnight).at("notAllowedDates"),
    ]
}

fn frequency_of(window: &Value) -> Option<(&'static str, &'static [Part])> {
    let found = FREQUENCIES
        .into_iter()
        .find(|(name, ..)| window["frequency"] == *name);
    found.map(|(_, key, parts)| (key, parts))
}

/// Modules pass every field of a schedule, and AKS has no place for those of another frequency.
pub(super) fn drop_unused(cluster: &mut Value) {
    for (field, _) in WINDOWS {
        let Some((_, used)) = frequency_of(&cluster[field]) else {
            continue;
        };
        for (name, _) in [WEEKDAY, MONTHDAY, WEEK]
            .iter()
            .filter(|it| !used.contains(it))
        {
            cluster.pull(&format!("{field}.{name}"));
        }
    }
}

/// The fields that this window's frequency needs and that it lacks.
pub(super) fn lacking(window: &Value) -> Vec<&'static str> {
    let parts = frequency_of(window).map_or(&[][..], |(_, parts)| parts);
    parts
        .iter()
        .map(|(name, _)| *name)
        .filter(|name| window[name].is_null())
        .collect()
}

pub(super) fn list_path(id: ClusterId) -> String {
    format!("{}/maintenanceConfigurations", id.read_path())
}

/// Adds the blocks for a cluster's configurations.
pub(super) fn add_to(value: &mut Value, configurations: &[Value]) {
    for (field, name) in WINDOWS {
        let is_it = |it: &&Value| {
            it.text("name")
                .is_some_and(|it| it.eq_ignore_ascii_case(name))
        };
        let properties = configurations
            .iter()
            .find(is_it)
            .map(|it| &it["properties"]);
        fill(value, field, properties.and_then(|it| decode(field, it)));
    }
}

/// `None` for a configuration in a form that the block cannot describe, which is then left alone.
fn decode(field: &str, properties: &Value) -> Option<Value> {
    let window = &properties["maintenanceWindow"];
    if field == WEEKLY {
        return window
            .is_null()
            .then(|| Table::camel_case(weekly_rows()).decode(properties));
    }
    let schedule = &window["schedule"];
    let (frequency, key, parts) = FREQUENCIES
        .into_iter()
        .find(|(_, key, _)| schedule[key].is_object())?;
    let mut block = Table::camel_case(schedule_rows()).decode(window);
    block.put("frequency", frequency);
    for (name, part) in parts {
        fill(&mut block, name, schedule[key][part].clone());
    }
    Some(block)
}

fn encode(field: &str, block: &Value) -> Value {
    if field == WEEKLY {
        return Table::camel_case(weekly_rows()).create(block).body;
    }
    let mut window = Table::camel_case(schedule_rows()).create(block).body;
    fill(&mut window, "startTime", "00:00");
    if let Some((key, parts)) = frequency_of(block) {
        for (name, part) in parts {
            fill(
                &mut window,
                &format!("schedule.{key}.{part}"),
                block[name].clone(),
            );
        }
    }
    let shorten = |object: &mut Value, key: &str| {
        if let Some(day) = object.text(key).map(|time| date(time).to_owned()) {
            object.put(key, day);
        }
    };
    shorten(&mut window, "startDate");
    let spans = window
        .get_mut("notAllowedDates")
        .and_then(Value::as_array_mut);
    for span in spans.into_iter().flatten() {
        shorten(span, "start");
        shorten(span, "end");
    }
    json!({ "maintenanceWindow": window })
}

/// The call that makes a configuration what `block` says, or deletes it if that is `null`.
pub(super) fn call(id: ClusterId, (field, name): (&str, &str), block: &Value) -> Call {
    let path = format!("{}/maintenanceConfigurations/{name}", id.path());
    let request = match block {
        Value::Null => arm::request(Method::Delete, path),
        _ => arm::request(Method::Put, path).body(json!({ "properties": encode(field, block) })),
    };
    Call::new(request)
        .delivering([field])
        .locking(Lock::exclusive(id.key()))
}
