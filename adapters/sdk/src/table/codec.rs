use serde_json::{Value, json};

/// Converts a field's value to and from the vendor's spelling. Neither function is given `null`,
/// and either may return it to leave the field out.
#[derive(Clone, Copy)]
pub struct Codec {
    pub encode: fn(&Value) -> Value,
    pub decode: fn(&Value) -> Value,
}

const BYTES_PER_GB: u64 = 1_000_000_000;

impl Codec {
    /// An integer that travels as a string, like protobuf's `int64`. It reads either form.
    pub const INT64: Self = Self {
        encode: |value| value.to_string().into(),
        decode: |value| match value.as_str() {
            Some(digits) => digits.parse::<i64>().ok().into(),
            None => value.clone(),
        },
    };

    /// Gigabytes in the files, bytes on the wire; a gigabyte is 10⁹ bytes.
    pub const GB_AS_BYTES: Self = Self {
        encode: |value| (value.as_u64().map(|gb| gb.saturating_mul(BYTES_PER_GB))).into(),
        decode: |value| value.as_u64().map(|bytes| bytes / BYTES_PER_GB).into(),
    };

    /// `enabled` in the files, `disabled` on the wire, or the other way round.
    pub const INVERTED: Self = Self {
        encode: invert,
        decode: invert,
    };

    /// A map in the files, `[{"name": …, "value": …}]` on the wire.
    pub const NAME_VALUE_PAIRS: Self = Self {
        encode: |map| {
            let entries = map.as_object().into_iter().flatten();
            (entries.map(|(name, value)| json!({ "name": name, "value": value }))).collect()
        },
        decode: |pairs| {
            let pairs = pairs.as_array().into_iter().flatten();
            (pairs.filter_map(|pair| Some((pair["name"].as_str()?, pair["value"].clone()))))
                .collect()
        },
    };
}

fn invert(value: &Value) -> Value {
    value.as_bool().map(|flag| !flag).into()
}
