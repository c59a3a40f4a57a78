//! What the two kinds of access list share: each is one list in its parent, under its parent's id.

use trueup_adapter_sdk::{Context, Health, Json, Object, Reading, Result, Table, Value, json};

use crate::api::{self, Collection};
use crate::ids;

/// `link` is the field that holds the parent's id.
pub(crate) fn read(
    cx: &Context,
    ids: &[String],
    parents: &Collection,
    link: &str,
    table: &Table,
) -> Vec<Reading> {
    // The parent first, so that rules are never older than the status that they are judged by.
    let owners = parents.get_many(cx, ids, |id| parents.all(id));
    let requests = ids.iter().map(|id| api::get(parents.under(id, "acls")));
    let lists = api::list_all(cx, requests.collect(), "rules");
    let object = |id: &String, (owner, rules): (Value, Vec<Value>)| {
        let raw = json!({ "rules": rules });
        let mut value = table.decode(&raw);
        value.put("id", id.as_str());
        value.put(link, id.as_str());
        value.put("region", owner["region"].clone());
        let health = match api::health(&owner) {
            Health::Failed(_) => Health::Ready,
            health => health,
        };
        Object {
            id: id.clone(),
            parent: Some(id.clone()),
            value,
            health,
            raw,
        }
    };
    let found = ids.iter().zip(owners).zip(lists);
    found
        .map(|((id, owner), rules)| Ok(owner?.zip(rules?).map(|both| object(id, both))))
        .collect()
}

pub(crate) fn find(
    cx: &Context,
    desired: &Value,
    parents: &Collection,
    link: &str,
) -> Result<Vec<String>> {
    let id = ids::parent(cx, desired, link)?;
    Ok(cx
        .get(&api::get(parents.one(&id)))?
        .map(|_| id)
        .into_iter()
        .collect())
}
