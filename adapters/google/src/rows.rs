//! Rows that recur in Google's tables.

use trueup_adapter_sdk::manifest::{Equality, Guard};
use trueup_adapter_sdk::row::{block, boolean, integer, string, string_set};
use trueup_adapter_sdk::{Codec, Json, Row, Value};

use crate::ids::relative;

type Text = &'static str;

/// For `computed_if`: the provider leaves these fields of an Autopilot cluster to GKE.
pub(crate) const UNDER_AUTOPILOT: &[&str] = &["enable_autopilot"];

/// An optional string. Modules write `""` to leave it out.
pub(crate) fn text(name: Text, doc: Text) -> Row {
    string(name, doc).unset_if("")
}

/// A protobuf enum, whose `…UNSPECIFIED` means the same as no value.
pub(crate) fn choice(name: Text, doc: Text, unspecified: Text, values: &[Text]) -> Row {
    fn specified(value: &Value) -> Value {
        value
            .text("")
            .filter(|name| !name.ends_with("UNSPECIFIED"))
            .into()
    }
    let codec = Codec {
        encode: specified,
        decode: specified,
    };
    text(name, doc)
        .unset_if(unspecified)
        .one_of(values)
        .codec(codec)
}

/// An enum that the provider requires, so leaving it out can only come from writing `""` or
/// `…UNSPECIFIED`. That asks GKE to pick.
pub(crate) fn stated_choice(name: Text, doc: Text, unspecified: Text, values: &[Text]) -> Row {
    choice(name, doc, unspecified, values).omitted_is_unmanaged()
}

pub(crate) fn int64(name: Text, doc: Text) -> Row {
    integer(name, doc).codec(Codec::INT64)
}

/// Seconds, as in `3600s`. The server drops the trailing zeros of a fraction.
pub(crate) fn duration(name: Text, doc: Text) -> Row {
    text(name, doc).spelled(|written| match written.strip_suffix('s') {
        Some(seconds) if seconds.contains('.') => {
            format!("{}s", seconds.trim_end_matches('0').trim_end_matches('.'))
        }
        _ => written.to_owned(),
    })
}

/// An address range, or only its size, such as `/14`.
pub(crate) fn range(name: Text, doc: Text) -> Row {
    text(name, doc).computed().equality(Equality::PrefixLength)
}

/// Another resource, by name, relative path or URL.
pub(crate) fn reference(name: Text, doc: Text) -> Row {
    text(name, doc)
        .equality(Equality::PathSuffix)
        .spelled(|link| relative(link).to_owned())
}

pub(crate) fn enabled() -> Row {
    boolean("enabled", "Whether it is on.").required()
}

pub(crate) fn disabled() -> Row {
    boolean("disabled", "Whether it is off.").required()
}

/// A block that holds only `enabled`.
pub(crate) fn feature(name: Text, doc: Text) -> Row {
    block(name, doc, [enabled()])
}

/// The switch of a feature that only the beta API has. Modules write it whether or not it is used,
/// so it is taken while it is `off`, and the host reports the other value as unsupported.
pub(crate) fn beta_switch(name: Text, off: bool) -> Row {
    boolean(name, "Only GKE's beta API can turn it on, or see it.")
        .required()
        .with(|field| field.allowed = vec![off.into()])
}

pub(crate) fn output(name: Text, doc: Text) -> Row {
    string(name, doc).output()
}

pub(crate) fn operation() -> Row {
    output(
        "operation",
        "Always empty: unfinished work is kept in trueup's journal.",
    )
    .by_hand()
}

pub(crate) fn deletion_policy() -> Row {
    text(
        "deletion_policy",
        "`PREVENT` refuses to delete it, and `ABANDON` only forgets it.",
    )
    .local()
    .one_of(&["DELETE", "PREVENT", "ABANDON"])
    .or_setting("deletion_policy")
}

pub(crate) fn deletion_policy_guards() -> Vec<Guard> {
    let field = || "deletion_policy".to_owned();
    vec![
        Guard::RefuseDelete {
            field: field(),
            when: "PREVENT".into(),
        },
        Guard::Abandon {
            field: field(),
            when: "ABANDON".into(),
        },
    ]
}

/// Terraform leaves out an empty tag, so modules write `""` for one that is optional.
pub(crate) fn network_tags(doc: Text) -> Row {
    string_set("tags", doc).clears().canonical(|mut tags| {
        if let Value::Array(list) = &mut tags {
            list.retain(|tag| tag != "");
        }
        tags
    })
}
