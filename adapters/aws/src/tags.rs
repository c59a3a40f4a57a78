//! Tags. What is compared is the resource's own on top of the provider's `default_tags`, without
//! those that are AWS's or are under `ignore_tags`. Calls name only what changes, so the rest stays.

use trueup_adapter_sdk::row::string_map;
use trueup_adapter_sdk::{
    Call, Context, Creation, Document, Json, Map, Method, Request, Result, Row, Update, Value,
    Verdict, json, segment,
};

use crate::api;
use crate::ids::Id;

const TAGS: &str = "tags";
const MOST_TAGS: usize = 50;

pub(crate) fn rows(doc: &'static str) -> [Row; 2] {
    [
        string_map(TAGS, doc)
            .by_hand()
            .clears()
            .affects(&["tags_all"])
            .json_samples(
                r#"{"team": "a", "old": "x"}"#,
                r#"{"team": "b", "a b/c": ""}"#,
            ),
        string_map("tags_all", "Its tags with the provider's `default_tags`.")
            .output()
            .by_hand(),
    ]
}

fn is_ignored(cx: &Context, key: &str) -> bool {
    let listed = |path| cx.settings.items(path).iter().filter_map(Value::as_str);
    key.starts_with("aws:")
        || listed("ignore_tags.keys").any(|ignored| ignored == key)
        || listed("ignore_tags.key_prefixes").any(|prefix| key.starts_with(prefix))
}

fn entries(tags: &Value) -> impl Iterator<Item = (&String, &Value)> {
    tags.as_object().into_iter().flatten()
}

/// Later entries win.
fn managed<'a>(cx: &Context, all: impl Iterator<Item = (&'a String, &'a Value)>) -> Value {
    let kept = all.filter(|(key, _)| !is_ignored(cx, key));
    Value::Object(kept.map(|(key, it)| (key.clone(), it.clone())).collect())
}

pub(crate) fn read(cx: &Context, raw: &Value, value: &mut Value) {
    let tags = managed(cx, entries(&raw[TAGS]));
    value.put("tags_all", tags.clone());
    value.put(TAGS, tags);
}

pub(crate) fn normalize(cx: &Context, document: &mut Document) -> Result<()> {
    let (defaults, own) = (cx.settings.at("default_tags.tags"), &document.value[TAGS]);
    let has_defaults = entries(defaults).next().is_some();
    if own.is_object() || (has_defaults && document.is_known(TAGS)) {
        let tags = managed(cx, entries(defaults).chain(entries(own)));
        document.value.put(TAGS, tags);
    }
    Ok(())
}

pub(crate) fn check(outcome: &Value, verdict: &mut Verdict) {
    let count = entries(&outcome[TAGS]).count();
    if count > MOST_TAGS {
        verdict.refuse(
            TAGS,
            format!("it has {count} tags, and EKS allows {MOST_TAGS}"),
        );
    }
}

pub(crate) fn create(desired: &Value, creation: &mut Creation) {
    if entries(&desired[TAGS]).next().is_some() {
        creation.body.put(TAGS, desired[TAGS].clone());
    }
    (creation.delivers).extend(desired[TAGS].is_object().then(|| TAGS.to_owned()));
}

/// The entries of `planned` that `live` lacks, and the keys that only `live` has.
pub(crate) fn delta<'a>(live: &'a Value, planned: &Value) -> (Map<String, Value>, Vec<&'a str>) {
    let set = entries(planned).filter(|(key, value)| live.get(key) != Some(value));
    let gone = entries(live).filter(|(key, _)| planned.get(key).is_none());
    (
        set.map(|(key, it)| (key.clone(), it.clone())).collect(),
        gone.map(|(key, _)| key.as_str()).collect(),
    )
}

/// Keys are removed first, which makes room under the limit. `arn` is the field with the object's.
pub(crate) fn calls(update: &Update, arn: &str) -> Vec<Call> {
    let (set, gone) = delta(&update.live.value[TAGS], &update.planned[TAGS]);
    let request = |method| {
        let arn = segment(update.live.value.text(arn).unwrap_or_default());
        let request = Request::new(api::EKS, method, format!("tags/{arn}"));
        request.in_region(Id::new(&update.live.id).region())
    };
    let untag = (!gone.is_empty()).then(|| Request {
        query: gone
            .iter()
            .map(|&key| ("tagKeys".into(), key.into()))
            .collect(),
        ..request(Method::Delete)
    });
    let tag = (!set.is_empty()).then(|| request(Method::Post).body(json!({ TAGS: set })));
    let call = |request| Call {
        repeatable: true,
        ..Call::new(request).delivering([TAGS])
    };
    untag.into_iter().chain(tag).map(call).collect()
}
