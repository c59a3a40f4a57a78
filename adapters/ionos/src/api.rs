//! What all types share: the envelope, ids, states, lists and errors.

use trueup_adapter_sdk::{
    Call, Change, Context, Error, Health, IdSource, Json, Lock, Map, Method, Object, Reading,
    Refusal, Request, Response, Result, Table, Target, Value, Via, json, segment,
};

pub(crate) const SERVICE: &str = "api";

/// Unlike those of POST and PUT, its body is the bare properties. What it leaves out is kept.
pub(crate) static PATCH: Via = Via::new("patch", Method::Patch, "");

/// Without a depth, a list holds only references.
pub(crate) fn get(path: &str) -> Request {
    Request::get(SERVICE, path).query("depth", "1")
}

/// Where one type's objects are. An id is `{own}`, or `{parent}/{own}` for a child.
#[derive(Clone, Copy)]
pub(crate) struct Collection {
    pub name: &'static str,
    /// The parent's collection, and the field that holds the parent's id.
    pub parent: Option<(&'static str, &'static str)>,
}

impl Collection {
    /// Whether it is Kubernetes', whose lists are not paged and whose writes are not queued.
    fn is_kubernetes(self) -> bool {
        self.parent.map_or(self.name, |(parent, _)| parent) == "k8s"
    }

    pub(crate) fn path(self, id: &str) -> String {
        match (self.parent, id.split_once('/')) {
            (Some((root, _)), Some((parent, own))) => {
                format!("{root}/{parent}/{}/{own}", self.name)
            }
            _ => format!("{}/{id}", self.name),
        }
    }

    /// The collection's path, and the id of the parent that `value` names.
    fn locate(self, value: &Value) -> Result<(String, Option<String>)> {
        let Some((root, field)) = self.parent else {
            return Ok((self.name.into(), None));
        };
        let missing = || Error::invalid(field, format!("{field} must not be empty"));
        let parent = value.text(field).map(segment).ok_or_else(missing)?;
        Ok((format!("{root}/{parent}/{}", self.name), Some(parent)))
    }

    /// An object's `raw` is its `properties`.
    pub(crate) fn read(self, cx: &Context, table: &Table, ids: &[String]) -> Vec<Reading> {
        let paths: Vec<_> = ids.iter().map(|id| self.path(id)).collect();
        let replies = match self.is_kubernetes() {
            true => cx.get_siblings(&paths, "items", get),
            false => cx.get_all(&paths.iter().map(|path| get(path)).collect::<Vec<_>>()),
        };
        let object = |id: &String, mut envelope: Value| {
            let raw = envelope.pull("properties");
            if !raw.is_object() {
                return Err(Error::internal("the reply holds no properties"));
            }
            let mut value = table.decode(&raw);
            value.put("id", envelope.pull("id"));
            let parent = id.split_once('/').map(|(parent, _)| parent.to_owned());
            if let Some((_, field)) = self.parent {
                value.put(field, parent.clone());
            }
            Ok(Object {
                id: id.clone(),
                parent,
                value,
                health: health(&envelope),
                raw,
            })
        };
        let readings = ids.iter().zip(replies);
        readings
            .map(|(id, reply)| reply?.map(|envelope| object(id, envelope)).transpose())
            .collect()
    }

    /// The ids of the objects that agree with `desired` in these fields, whose keys are their names.
    pub(crate) fn find(
        self,
        cx: &Context,
        desired: &Value,
        fields: &[&str],
    ) -> Result<Vec<String>> {
        let (path, parent) = self.locate(desired)?;
        let agrees = |item: &&Value| {
            let live = &item["properties"];
            (fields.iter())
                .all(|key| live[key] == desired[key] || (desired[key].is_null() && live[key] == ""))
        };
        let id = |item: &Value| {
            let own = segment(item.text("id")?);
            Some(
                parent
                    .as_ref()
                    .map_or(own.clone(), |parent| format!("{parent}/{own}")),
            )
        };
        Ok(list(cx, &path)?
            .iter()
            .filter(agrees)
            .filter_map(id)
            .collect())
    }

    /// An import id may start with `{location}:`, which only chooses an endpoint.
    pub(crate) fn parse_id(self, source: &IdSource) -> Result<String> {
        let attributes: Vec<_> = self
            .parent
            .map(|(_, field)| field)
            .into_iter()
            .chain(["id"])
            .collect();
        match source {
            IdSource::Import(id) => {
                let id = id.split_once(':').map_or(id.as_str(), |(_, id)| id);
                IdSource::Import(id.into()).joined(&attributes)
            }
            IdSource::Terraform(_) => source.joined(&attributes),
        }
    }

    pub(crate) fn translate(self, table: &Table, change: &Change) -> Result<Vec<Call>> {
        let lock = |id: &str| {
            self.is_kubernetes().then(|| match id.split_once('/') {
                Some((cluster, _)) => Lock::shared(cluster),
                None => Lock::exclusive(id),
            })
        };
        let (call, lock) = match change {
            Change::Create(desired) => {
                let (path, parent) = self.locate(&desired.value)?;
                let creation = table.create(&desired.value);
                let body = json!({ "properties": creation.body });
                let call = Call::new(Request::new(SERVICE, Method::Post, path).body(body));
                let cluster = parent.filter(|_| self.is_kubernetes());
                (
                    call.delivering(creation.delivers),
                    cluster.map(Lock::shared),
                )
            }
            Change::Update(update) => {
                let id = &update.live.id;
                let target = Target {
                    service: SERVICE,
                    path: self.path(id),
                    lock: lock(id),
                };
                return table.update(update, &target);
            }
            Change::Delete { live, .. } => {
                let request = Request::new(SERVICE, Method::Delete, self.path(&live.id));
                (Call::new(request), lock(&live.id))
            }
        };
        Ok(vec![Call { lock, ..call }])
    }
}

/// Every item of a collection. One whose parent does not exist has none.
pub(crate) fn list(cx: &Context, path: &str) -> Result<Vec<Value>> {
    Ok(pages(cx, path)?.unwrap_or_default())
}

/// Every item of a collection that has no parent, and so is always there.
pub(crate) fn existing_list(cx: &Context, path: &str) -> Result<Vec<Value>> {
    pages(cx, path)?.ok_or_else(|| Error::inconclusive(&get(path), 404, "there is no such list"))
}

fn pages(cx: &Context, path: &str) -> Result<Option<Vec<Value>>> {
    cx.list(get(path), "items", |request, _, page, so_far| {
        let has_more = page.text("_links.next").is_some() && !page.items("items").is_empty();
        has_more.then(|| request.clone().query("offset", so_far.to_string()))
    })
}

/// The names of a collection's items, or their ids, joined for a message.
pub(crate) fn names(cx: &Context, path: &str) -> Result<Option<String>> {
    let items = list(cx, path)?;
    let mut names: Vec<_> = (items.iter())
        .filter_map(|item| item.text("properties.name").or(item.text("id")))
        .collect();
    names.sort_unstable();
    Ok((!names.is_empty()).then(|| names.join(", ")))
}

fn health(envelope: &Value) -> Health {
    match envelope.text("metadata.state").unwrap_or("UNKNOWN") {
        "ACTIVE" | "AVAILABLE" => Health::Ready,
        state @ ("DEPLOYING" | "UPDATING" | "BUSY" | "MAINTENANCE" | "DESTROYING") => {
            Health::Settling(state.into())
        }
        state => Health::Failed(state.into()),
    }
}

pub(crate) fn refusal(response: &Response) -> Refusal {
    let body = response.json().unwrap_or_default();
    let describe = |entry: &Value| {
        let message = entry.text("message")?;
        Some(
            entry
                .text("errorCode")
                .map_or(message.into(), |code| format!("{message} (code {code})")),
        )
    };
    let messages: Vec<_> = body.items("messages").iter().filter_map(describe).collect();
    Refusal {
        message: messages.join("; "),
        ..Refusal::default()
    }
}

/// A schema's sample, from a JSON object.
pub(crate) fn sample(value: Value) -> Map<String, Value> {
    match value {
        Value::Object(members) => members,
        _ => Map::new(),
    }
}
