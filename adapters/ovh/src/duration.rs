//! ISO 8601 durations. The API respells them, so that `PT0S` reads back as `P0D`.

const DATE_UNITS: &[(char, f64)] = &[('W', 604_800.0), ('D', 86_400.0)];
const TIME_UNITS: &[(char, f64)] = &[('H', 3600.0), ('M', 60.0), ('S', 1.0)];

/// `None` for what is not a duration of a fixed length.
pub(crate) fn seconds(text: &str) -> Option<f64> {
    let rest = text
        .strip_prefix('P')
        .filter(|rest| !rest.is_empty() && !rest.ends_with('T'))?;
    let (date, time) = rest.split_once('T').unwrap_or((rest, ""));
    Some(total(date, DATE_UNITS)? + total(time, TIME_UNITS)?)
}

fn total(mut text: &str, units: &[(char, f64)]) -> Option<f64> {
    let mut total = 0.0;
    for (unit, length) in units {
        if let Some((amount, rest)) = text.split_once(*unit) {
            let is_plain = amount.chars().all(|c| c.is_ascii_digit() || c == '.');
            total += amount.parse::<f64>().ok().filter(|_| is_plain)? * length;
            text = rest;
        }
    }
    text.is_empty().then_some(total)
}

/// In seconds alone.
pub(crate) fn canonical(text: &str) -> String {
    seconds(text).map_or_else(|| text.into(), |seconds| format!("PT{seconds}S"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_lengths_have_one_spelling() {
        for (text, expected) in [
            ("P0D", "PT0S"),
            ("PT1M30S", "PT90S"),
            ("P1DT0.5S", "PT86400.5S"),
        ] {
            assert_eq!(canonical(text), expected);
        }
    }

    #[test]
    fn other_text_is_no_duration() {
        for text in ["", "P", "PT", "30s", "P1M", "PT-1S", "PT1S1M", "PTinfS"] {
            assert_eq!(seconds(text), None, "{text}");
        }
    }
}
