//! The weekly maintenance window of a cluster or a pool.

use trueup_adapter_sdk::row::{block, string};
use trueup_adapter_sdk::{Json, Row, Value, Verdict};

const DAYS: [&str; 7] = [
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
    "Sunday",
];
const DAY_SECONDS: i32 = 86_400;

pub(crate) fn row() -> Row {
    let members = [
        string("day_of_the_week", "The day.")
            .required()
            .one_of(&DAYS)
            .always(),
        string(
            "time",
            "The start, as `HH:mm:ss` with `Z`, an offset or neither.",
        )
        .required()
        .always()
        .samples("03:00:00Z", "22:30:00Z"),
    ];
    let doc = "When IONOS may do maintenance each week. It picks a window if none is given.";
    block("maintenance_window", doc, members)
        .computed()
        .canonical(in_utc)
}

pub(crate) fn check(value: &Value, verdict: &mut Verdict) {
    const PATH: &str = "maintenance_window.time";
    if let Some(time) = value
        .at(PATH)
        .as_str()
        .filter(|time| utc_seconds(time).is_none())
    {
        verdict.refuse(
            PATH,
            format!("{time:?} is not a time such as \"03:30:00Z\""),
        );
    }
}

/// Replies are in UTC, and an offset can move the window to another day.
fn in_utc(mut window: Value) -> Value {
    let day = DAYS
        .iter()
        .position(|day| window["day_of_the_week"] == *day);
    if let (Some(day), Some(seconds)) = (day, window.text("time").and_then(utc_seconds)) {
        let day = (day as i32 + seconds.div_euclid(DAY_SECONDS)).rem_euclid(7);
        let seconds = seconds.rem_euclid(DAY_SECONDS);
        let (hour, minute, second) = (seconds / 3600, seconds / 60 % 60, seconds % 60);
        window.put("day_of_the_week", DAYS[day as usize]);
        window.put("time", format!("{hour:02}:{minute:02}:{second:02}Z"));
    }
    window
}

/// Seconds from the day's midnight in UTC, which an offset can put outside the day.
fn utc_seconds(text: &str) -> Option<i32> {
    let (time, zone) = text.split_at_checked(8)?;
    let offset = match zone.split_at_checked(1) {
        None if zone.is_empty() => 0,
        Some(("Z", "")) => 0,
        Some(("+", offset)) => offset_seconds(offset)?,
        Some(("-", offset)) => -offset_seconds(offset)?,
        _ => return None,
    };
    Some(clock_seconds(time)? - offset)
}

/// `01:00`, or `0100` as IONOS's spec has it.
fn offset_seconds(text: &str) -> Option<i32> {
    let (hours, rest) = text.split_at_checked(2)?;
    let minutes = rest.strip_prefix(':').unwrap_or(rest);
    clock_seconds(&format!("{hours}:{minutes}:00"))
}

fn clock_seconds(text: &str) -> Option<i32> {
    let number = |part: &str| {
        part.parse::<u8>()
            .ok()
            .filter(|_| part.len() == 2)
            .map(i32::from)
    };
    match text.split(':').map(number).collect::<Option<Vec<_>>>()?[..] {
        [hour @ ..24, minute @ ..60, second @ ..60] => Some(hour * 3600 + minute * 60 + second),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use trueup_adapter_sdk::json;

    #[test]
    fn an_offset_can_move_the_window_to_another_day() {
        let window = |day, time| json!({ "day_of_the_week": day, "time": time });
        assert_eq!(
            in_utc(window("Monday", "09:00:00")),
            window("Monday", "09:00:00Z")
        );
        assert_eq!(
            in_utc(window("Monday", "01:00:00+02:00")),
            window("Sunday", "23:00:00Z")
        );
        assert_eq!(
            in_utc(window("Sunday", "23:30:00-01:00")),
            window("Monday", "00:30:00Z")
        );
    }

    #[test]
    fn other_text_is_no_time() {
        for text in [
            "",
            "9:00",
            "24:00:00",
            "09:00:00z",
            "09:00:00+2",
            "09:00:00+020",
            "09:00:00é",
        ] {
            assert_eq!(utc_seconds(text), None, "{text}");
        }
    }
}
