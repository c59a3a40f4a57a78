//! `scaleway_rdb_acl`.

use trueup_adapter_sdk::manifest::{ResourceSchema, Singleton};
use trueup_adapter_sdk::row::{blocks, string};
use trueup_adapter_sdk::{
    Call, Change, Context, Document, IdSource, Json, Lock, Method, Object, Progress, ReadOptions,
    Reading, Resource, Result, Step, Table, Target, Value, Verdict, Via, json,
};

use crate::api::{self, INSTANCES, SERVICE};
use crate::check::Edit;
use crate::{acl, cidr, database, ids, rows};

const LINK: &str = "instance_id";

static PUT: Via = Via::new("put", Method::Put, "/acls");

pub(crate) struct DatabaseAcl;

impl Resource for DatabaseAcl {
    fn name(&self) -> &'static str {
        "scaleway_rdb_acl"
    }

    fn table(&self) -> Table {
        let rule = [
            string("ip", "An IPv4 address or CIDR range.")
                .required()
                .spelled(cidr::canonical),
            string(
                "description",
                "Free text. Scaleway writes `IP allowed` where there is none.",
            )
            .computed()
            .unset_if("")
            .releases(),
        ];
        Table::snake_case([
            rows::id(),
            string(LINK, "The database that it guards.")
                .required()
                .replaces()
                .in_path(),
            blocks(
                "acl_rules",
                "Who may reach the public endpoint. Their order means nothing.",
                rule,
            )
            .required()
            .keyed(&["ip"])
            .clears()
            .at("rules")
            .json_samples(
                r#"[{"ip": "198.51.100.7/32"}, {"ip": "192.0.2.0/24", "description": "office"}]"#,
                r#"[{"ip": "192.0.2.0/24", "description": "home"}]"#,
            )
            .via(&PUT),
            rows::region(),
        ])
    }

    fn schema(&self) -> ResourceSchema {
        ResourceSchema {
            doc: "The addresses that may reach a database. Destroying it leaves no rule, which \
                  admits nobody."
                .into(),
            parent: Some(database::Database.name().into()),
            identity: rows::names(&[LINK]),
            unique: true,
            singleton: Some(Singleton {
                reset: rows::members(json!({ "acl_rules": [] })),
                opens_access: None,
            }),
            sample: rows::members(json!({
                LINK: "${scaleway_rdb_instance.id}", "acl_rules": [{ "ip": "203.0.113.0/24" }],
            })),
            ..ResourceSchema::default()
        }
    }

    fn read(&self, cx: &Context, ids: &[String], _: &ReadOptions) -> Result<Vec<Reading>> {
        Ok(acl::read(cx, ids, &INSTANCES, LINK, &self.table()))
    }

    fn find(&self, cx: &Context, desired: &Value) -> Result<Vec<String>> {
        acl::find(cx, desired, &INSTANCES, LINK)
    }

    fn parse_id(&self, cx: &Context, source: &IdSource) -> Result<String> {
        ids::parse(cx, source)
    }

    fn normalize(&self, cx: &Context, document: &mut Document) -> Result<()> {
        ids::qualify(cx, &mut document.value, LINK);
        Ok(())
    }

    fn check(&self, _: &Context, change: &Change) -> Result<Verdict> {
        let mut verdict = Verdict::pass();
        if let Some(edit) = Edit::of(change) {
            cidr::check_rules(edit.desired.value.items("acl_rules"), false, &mut verdict);
        }
        Ok(verdict)
    }

    fn translate(&self, cx: &Context, change: &Change) -> Result<Vec<Call>> {
        match change {
            Change::Create(Document { value, .. }) => {
                let (id, creation) = (ids::parent(cx, value, LINK)?, self.table().create(value));
                let request = api::write(Method::Put, INSTANCES.under(&id, "acls"), creation.body);
                Ok(vec![
                    Call::new(request)
                        .delivering(creation.delivers)
                        .locking(Lock::exclusive(id)),
                ])
            }
            Change::Update(update) if update.planned.items("acl_rules").is_empty() => {
                Ok(empty(&update.live)
                    .map(|call| call.delivering(["acl_rules"]))
                    .into_iter()
                    .collect())
            }
            Change::Update(update) => {
                let id = &update.live.id;
                let target = Target {
                    service: SERVICE,
                    path: INSTANCES.one(id),
                    lock: Some(Lock::exclusive(id)),
                };
                self.table().update(update, &target)
            }
            Change::Delete { live, .. } => Ok(empty(live).into_iter().collect()),
        }
    }

    fn follow(&self, cx: &Context, step: &Step) -> Result<Progress> {
        api::follow(cx, step, |_| None)
    }
}

/// Deletes the rules by name, as the API spells them. Whether it takes an empty PUT is not known.
fn empty(live: &Object) -> Option<Call> {
    let ips: Vec<_> = live
        .raw
        .items("rules")
        .iter()
        .map(|rule| &rule["ip"])
        .collect();
    let request = api::write(
        Method::Delete,
        INSTANCES.under(&live.id, "acls"),
        json!({ "acl_rule_ips": ips }),
    );
    (!ips.is_empty()).then(|| Call::new(request).locking(Lock::exclusive(&live.id)))
}
