//! A cluster's `customization`. A section that is sent replaces the stored one.

use jiff::Span;
use serde_json::{Value, json};

use super::errors::bad_request;
use crate::http::Reply;
use crate::json::Fields;
use crate::shape::overlay;

pub(super) fn initial() -> Value {
    json!({
        "apiServer": { "admissionPlugins": plugins(false) },
        "kubeProxy": { "iptables": {}, "ipvs": {} },
    })
}

pub(super) fn apply(stored: &mut Value, sent: &Value) -> Result<(), Reply> {
    if sent["apiServer"].is_object() {
        let lists = &sent["apiServer"]["admissionPlugins"];
        let has = |list: &str, plugin: &str| lists.list(list).iter().any(|p| p == plugin);
        if has("disabled", "NodeRestriction") {
            return Err(bad_request("NodeRestriction cannot be disabled"));
        }
        let disabled = has("disabled", "AlwaysPullImages");
        if disabled && has("enabled", "AlwaysPullImages") {
            return Err(bad_request(
                "AlwaysPullImages cannot be both enabled and disabled",
            ));
        }
        stored["apiServer"] = json!({ "admissionPlugins": plugins(disabled) });
    }
    if sent["kubeProxy"].is_object() {
        stored["kubeProxy"] = json!({
            "iptables": proxy_settings(&sent["kubeProxy"]["iptables"]),
            "ipvs": proxy_settings(&sent["kubeProxy"]["ipvs"]),
        });
    }
    if let Some(id) = sent["cilium"]["clusterId"].as_i64()
        && !(1..=255).contains(&id)
    {
        return Err(bad_request("[cilium.clusterId] must be between 1 and 255"));
    }
    overlay(stored, &json!({ "cilium": sent["cilium"] }));
    Ok(())
}

/// Both lists are always filled in, whatever was sent.
fn plugins(pull_disabled: bool) -> Value {
    match pull_disabled {
        true => json!({ "enabled": ["NodeRestriction"], "disabled": ["AlwaysPullImages"] }),
        false => json!({ "enabled": ["AlwaysPullImages", "NodeRestriction"], "disabled": [] }),
    }
}

fn proxy_settings(sent: &Value) -> Value {
    let members = sent.as_object().into_iter().flatten();
    let respell = |value: &Value| match value.text("").parse::<Span>() {
        Ok(span) if span.is_zero() => "P0D".into(),
        _ => value.clone(),
    };
    let set = members.filter(|(_, value)| !value.is_null());
    Value::Object(
        set.map(|(key, value)| (key.clone(), respell(value)))
            .collect(),
    )
}
