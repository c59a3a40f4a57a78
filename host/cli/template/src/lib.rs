//! The acme adapter for trueup.

#[cfg(test)]
mod tests;

use trueup_adapter_sdk::manifest::{Auth, Manifest, ResourceSchema, Scheme, Service};
use trueup_adapter_sdk::row::{integer, string, string_list, string_map, string_set};
use trueup_adapter_sdk::{
    Adapter, Call, Change, Context, Error, Health, IdSource, Json, Method, Object, Outcome,
    Progress, ReadOptions, Reading, Refusal, Request, Resource, Response, Result, Step, Table,
    Target, Value, Via, export, json, segment,
};

pub static ADAPTER: Adapter = Adapter {
    provider,
    resources: &[&Pool],
    data_sources: &[],
    refusal,
};
export!(ADAPTER);

const API: &str = "api";

/// The `provider` block, and how trueup reaches the API. This code never sees the token.
fn provider() -> Manifest {
    let api = Service {
        base_url: "https://api.acme.example".into(),
        url_setting: Some("url".into()),
        ..Service::default()
    };
    let token = string("token", "An API token.").sensitive();
    Manifest {
        name: "acme".into(),
        version: env!("CARGO_PKG_VERSION").into(),
        settings: vec![
            token.into_setting(&["ACME_TOKEN"]),
            string("url", "Another address for the API.").into_setting(&["ACME_URL"]),
        ],
        services: [(API.into(), api)].into(),
        auth: Auth {
            schemes: vec![Scheme::Bearer {
                token: "token".into(),
            }],
            exclusive: false,
        },
        ..Manifest::default()
    }
}

/// The vendor's own words in an error reply.
fn refusal(reply: &Response) -> Refusal {
    let body = reply.json().unwrap_or_default();
    Refusal {
        message: body.text("message").unwrap_or_default().into(),
        ..Refusal::default()
    }
}

/// `PATCH pools/NAME`, with the fields that changed.
static PATCH: Via = Via::new("patch", Method::Patch, "");

struct Pool;

fn path(name: &str) -> String {
    format!("pools/{}", segment(name))
}

impl Resource for Pool {
    fn name(&self) -> &'static str {
        "acme_pool"
    }

    /// Each row says how a field compares, where the vendor keeps it, and which call updates it.
    fn table(&self) -> Table {
        Table::camel_case([
            string("id", "Its name.").output().at("name"),
            string("name", "Unique in the account.")
                .required()
                .replaces(),
            integer("node_count", "How many nodes it has.")
                .computed()
                .affects(&["nodes"])
                .samples(2, 3)
                .via(&PATCH),
            string_map("labels", "Labels for its nodes.")
                .clears()
                .json_samples(r#"{"team": "a", "tier": "web"}"#, r#"{"team": "b"}"#)
                .via(&PATCH),
            string_set("tags", "Network tags.")
                .clears()
                .json_samples(r#"["web"]"#, r#"["db", "cache"]"#)
                .via(&PATCH),
            string_list("nodes", "The names of its nodes.").output(),
        ])
    }

    fn schema(&self) -> ResourceSchema {
        ResourceSchema {
            identity: vec!["name".into()],
            unique: true,
            sample: [("name".into(), json!("sample"))].into_iter().collect(),
            ..ResourceSchema::default()
        }
    }

    fn read(&self, cx: &Context, ids: &[String], _: &ReadOptions) -> Result<Vec<Reading>> {
        let table = self.table();
        let requests: Vec<_> = ids.iter().map(|id| Request::get(API, path(id))).collect();
        let reading = |(id, reply): (&String, Result<Option<Value>>)| {
            Ok(reply?.map(|raw| Object {
                id: id.clone(),
                parent: None,
                value: table.decode(&raw),
                health: Health::Ready,
                raw,
            }))
        };
        Ok(ids.iter().zip(cx.get_all(&requests)).map(reading).collect())
    }

    fn find(&self, cx: &Context, desired: &Value) -> Result<Vec<String>> {
        let name = desired.text("name").unwrap_or_default();
        let found = cx.get(&Request::get(API, path(name)))?;
        Ok(found.iter().map(|_| name.to_owned()).collect())
    }

    fn parse_id(&self, _: &Context, source: &IdSource) -> Result<String> {
        source.joined(&["id"])
    }

    /// Writes are only described here. trueup shows them in the plan, and sends them itself.
    fn translate(&self, _: &Context, change: &Change) -> Result<Vec<Call>> {
        match change {
            Change::Create(desired) => {
                let creation = self.table().create(&desired.value);
                let request = Request::new(API, Method::Post, "pools").body(creation.body);
                Ok(vec![Call::new(request).delivering(creation.delivers)])
            }
            Change::Update(update) => {
                let target = Target {
                    service: API,
                    path: path(&update.live.id),
                    lock: None,
                };
                self.table().update(update, &target)
            }
            Change::Delete { live, .. } => {
                let request = Request::new(API, Method::Delete, path(&live.id));
                Ok(vec![Call::new(request)])
            }
        }
    }

    /// This API is done when it answers. For one that starts operations, return `Outcome::Poll`.
    fn follow(&self, cx: &Context, step: &Step) -> Result<Progress> {
        let Step::Replied(exchange) = step else {
            return Err(Error::internal("there are no operations to poll"));
        };
        if !exchange.response.is_success() {
            let refusal = cx.vendor_error(&exchange.request, &exchange.response);
            return Ok(Outcome::Failed(refusal).into());
        }
        Ok(Progress {
            id: exchange.response.json()?.text("name").map(Into::into),
            outcome: Outcome::Done,
        })
    }
}
