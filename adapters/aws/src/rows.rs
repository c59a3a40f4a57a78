//! The rows, and the parts of a schema, that several types have.

use trueup_adapter_sdk::manifest::{ResourceSchema, Timeouts};
use trueup_adapter_sdk::row::string;
use trueup_adapter_sdk::{Codec, Row, Value};

pub(crate) fn common(id: &'static str) -> [Row; 3] {
    let import_id = "What `import` takes: the id, with `@` and the region unless that is the \
                     provider's. Terraform has no such attribute.";
    [
        region().replaces(),
        string("id", id).output().by_hand(),
        string("import_id", import_id).output().by_hand(),
    ]
}

pub(crate) fn region() -> Row {
    string("region", "Its region, in place of the provider's.")
        .computed()
        .or_setting("region")
        .unset_if("")
        .in_path()
}

/// EKS repeats the name in its replies, and takes it in a request's path.
pub(crate) fn cluster_name() -> Row {
    string("cluster_name", "Its cluster's name.")
        .required()
        .replaces()
        .in_path()
}

pub(crate) fn time(name: &'static str, doc: &'static str) -> Row {
    let codec = Codec {
        encode: Value::clone,
        decode: |seconds| seconds.as_f64().map(|it| rfc_3339(it as u64)).into(),
    };
    string(name, doc).output().codec(codec)
}

/// Counts in eras of 400 years that begin in March, so that a leap day comes last.
fn rfc_3339(seconds: u64) -> String {
    let days = seconds / 86_400 + 719_468;
    let (era, day) = (days / 146_097, days % 146_097);
    let year = (day - day / 1460 + day / 36_524 - day / 146_096) / 365;
    let day = day - (365 * year + year / 4 - year / 100);
    let month = (5 * day + 2) / 153;
    let day = day - (153 * month + 2) / 5 + 1;
    let (year, month) = (era * 400 + year + month / 10, (month + 2) % 12 + 1);
    let (hour, minute, second) = (seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}Z")
}

/// `identity` has the fields that name an object within its region.
pub(crate) fn schema(
    doc: &str,
    identity: &[&str],
    [create, update, delete]: [u32; 3],
    sample: Value,
) -> ResourceSchema {
    let identity = ["region"].iter().chain(identity);
    ResourceSchema {
        doc: doc.into(),
        identity: identity.map(|&name| name.into()).collect(),
        unique: true,
        import_id: Some("{import_id}".into()),
        timeouts: Timeouts {
            create,
            update,
            delete,
        },
        sample: match sample {
            Value::Object(sample) => sample,
            _ => Default::default(),
        },
        ..ResourceSchema::default()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn times_read_as_the_provider_writes_them() {
        assert_eq!(super::rfc_3339(0), "1970-01-01T00:00:00Z");
        assert_eq!(super::rfc_3339(1_709_251_199), "2024-02-29T23:59:59Z");
        assert_eq!(super::rfc_3339(1_774_872_151), "2026-03-30T12:02:31Z");
    }
}
