use trueup_adapter_sdk::manifest::ResourceSchema;
use trueup_adapter_sdk::{
    Call, Change, Codec, Context, Document, Error, Health, IdSource, Json, Lock, Object, Progress,
    ReadOptions, Reading, Resource, Result, Step, Table, Value, Verdict, json,
};

use super::table::table;
use super::{calls, endpoints};
use crate::api::{self, INSTANCES};
use crate::{ids, rows};

pub(crate) struct Database;

impl Resource for Database {
    fn name(&self) -> &'static str {
        "scaleway_rdb_instance"
    }

    fn table(&self) -> Table {
        table()
    }

    fn schema(&self) -> ResourceSchema {
        ResourceSchema {
            doc: "A managed PostgreSQL or MySQL server.".into(),
            identity: rows::names(&["name", "region", "project_id"]),
            naming: rows::naming("tf-rdb-"),
            sample: rows::members(json!({
                "name": "sample", "engine": "PostgreSQL-17", "node_type": "DB-DEV-S",
                "user_name": "admin", "password": "Sample-passw0rd",
            })),
            ..ResourceSchema::default()
        }
    }

    fn read(&self, cx: &Context, ids: &[String], options: &ReadOptions) -> Result<Vec<Reading>> {
        let table = table();
        let object = |id: &String, raw: Value| {
            let (mut value, health) = (table.decode(&raw), api::health(&raw));
            value.put("id", id.as_str());
            value.put("region", raw["region"].clone());
            value.put("engine", raw["engine"].clone());
            value.put(
                "settings",
                (Codec::NAME_VALUE_PAIRS.decode)(&raw["settings"]),
            );
            endpoints::decode(&raw, &mut value);
            if options.wants("certificate") {
                match api::download(cx, INSTANCES.under(id, "certificate")) {
                    // An instance that is being created may not have one yet.
                    Err(Error::Vendor(_) | Error::Transient(_))
                        if !matches!(health, Health::Ready) => {}
                    text => value.put("certificate", text?),
                }
            }
            if options.wants("private_ip") && value.flag("private_network.enable_ipam") {
                let mut lists =
                    api::private_addresses(cx, &raw, &[("resource_id", ids::bare(id))])?;
                value.put("private_ip", lists.pop());
            }
            Ok(Object {
                id: id.clone(),
                parent: None,
                value,
                health,
                raw,
            })
        };
        let found = INSTANCES.get_many(cx, ids, |id| INSTANCES.all(id));
        Ok((ids.iter().zip(found))
            .map(|(id, raw)| raw?.map(|raw| object(id, raw)).transpose())
            .collect())
    }

    fn find(&self, cx: &Context, desired: &Value) -> Result<Vec<String>> {
        INSTANCES.find(cx, desired)
    }

    fn parse_id(&self, cx: &Context, source: &IdSource) -> Result<String> {
        ids::parse(cx, source)
    }

    fn normalize(&self, cx: &Context, document: &mut Document) -> Result<()> {
        ids::qualify(cx, &mut document.value, "private_network.pn_id");
        endpoints::state_address_source(document);
        Ok(())
    }

    fn check(&self, cx: &Context, change: &Change) -> Result<Verdict> {
        super::check::check(cx, change)
    }

    fn translate(&self, cx: &Context, change: &Change) -> Result<Vec<Call>> {
        match change {
            Change::Create(desired) => calls::create(cx, &desired.value),
            Change::Update(update) => calls::update(cx, update),
            Change::Delete { live, .. } => Ok(vec![
                Call::new(api::delete(INSTANCES.one(&live.id))).locking(Lock::exclusive(&live.id)),
            ]),
        }
    }

    fn follow(&self, cx: &Context, step: &Step) -> Result<Progress> {
        api::follow(cx, step, ids::of)
    }
}
