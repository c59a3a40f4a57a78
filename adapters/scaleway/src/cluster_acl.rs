//! `scaleway_k8s_acl`.

use trueup_adapter_sdk::manifest::{ResourceSchema, Singleton};
use trueup_adapter_sdk::row::{blocks, boolean, string};
use trueup_adapter_sdk::{
    Call, Change, Context, Document, IdSource, Json, Lock, Method, Progress, ReadOptions, Reading,
    Resource, Result, Step, Table, Value, Verdict, Via, json,
};

use crate::api::{self, CLUSTERS};
use crate::check::Edit;
use crate::{acl, cidr, cluster, discovery, ids, rows};

const LINK: &str = "cluster_id";

static PUT: Via = Via::new("put", Method::Put, "/acls");

pub(crate) struct ClusterAcl;

/// What Scaleway's own provider leaves behind on destroy.
fn open_rules() -> Value {
    json!([{ "ip": "0.0.0.0/0" }, { "scaleway_ranges": true }])
}

impl Resource for ClusterAcl {
    fn name(&self) -> &'static str {
        "scaleway_k8s_acl"
    }

    fn table(&self) -> Table {
        let rule = [
            string("ip", "An address or a CIDR range.")
                .unset_if("")
                .spelled(cidr::canonical),
            boolean(
                "scaleway_ranges",
                "In place of `ip`: all of Scaleway's own ranges.",
            )
            .unset_if(false),
            string("description", "Free text."),
            string(
                "id",
                "The rule's id. Every change to the list gives each rule a new one.",
            )
            .output(),
            rows::srn(),
        ];
        Table::snake_case([
            rows::id(),
            string(LINK, "The cluster whose API server it guards.").required().replaces().in_path(),
            blocks("acl_rules", "Who may reach the API server.", rule)
                .keyed(&["ip"])
                .set_typed()
                .clears()
                .at("acls")
                .read_at("rules")
                .json_samples(
                    r#"[{"ip": "192.0.2.0/24", "description": "office"}, {"scaleway_ranges": true}]"#,
                    r#"[{"ip": "198.51.100.7/32"}]"#,
                )
                .via(&PUT),
            boolean("no_ip_allowed", "In place of `acl_rules`: nobody may reach it from outside.").local().default(false),
            rows::region(),
        ])
        .omitted_is_default()
    }

    fn schema(&self) -> ResourceSchema {
        ResourceSchema {
            doc: "The addresses that may reach a cluster's API server. A new cluster admits \
                  everyone."
                .into(),
            parent: Some(cluster::Cluster.name().into()),
            listable: true,
            discovery: Some(discovery::of_access_list()),
            identity: rows::names(&[LINK]),
            unique: true,
            singleton: Some(Singleton {
                reset: rows::members(json!({ "acl_rules": open_rules() })),
                opens_access: Some("this opens the cluster's API server to every address".into()),
            }),
            sample: rows::members(json!({
                LINK: "${scaleway_k8s_cluster.id}", "acl_rules": [{ "ip": "203.0.113.0/24" }],
            })),
            ..ResourceSchema::default()
        }
    }

    fn read(&self, cx: &Context, ids: &[String], _: &ReadOptions) -> Result<Vec<Reading>> {
        Ok(acl::read(cx, ids, &CLUSTERS, LINK, &self.table()))
    }

    fn find(&self, cx: &Context, desired: &Value) -> Result<Vec<String>> {
        acl::find(cx, desired, &CLUSTERS, LINK)
    }

    fn list(&self, cx: &Context, cluster: &str) -> Result<Vec<String>> {
        discovery::access_list(cx, cluster)
    }

    fn parse_id(&self, cx: &Context, source: &IdSource) -> Result<String> {
        ids::parse(cx, source)
    }

    /// `no_ip_allowed` is the empty list, so a rule that is added in the console shows as drift.
    fn normalize(&self, cx: &Context, document: &mut Document) -> Result<()> {
        ids::qualify(cx, &mut document.value, LINK);
        if document.value.flag("no_ip_allowed")
            && document.is_known("acl_rules")
            && document.value["acl_rules"].is_null()
        {
            document.value.put("acl_rules", json!([]));
        }
        Ok(())
    }

    fn check(&self, _: &Context, change: &Change) -> Result<Verdict> {
        let mut verdict = Verdict::pass();
        let Some(Edit { desired, .. }) = Edit::of(change) else {
            return Ok(verdict);
        };
        let rules = desired.value.items("acl_rules");
        cidr::check_rules(rules, true, &mut verdict);
        if desired.is_known("acl_rules") && desired.is_known("no_ip_allowed") {
            match (rules.is_empty(), desired.value.flag("no_ip_allowed")) {
                (true, false) => verdict.warn(
                    "acl_rules",
                    "with no rules, nobody can reach the cluster's API server from outside; say \
                     no_ip_allowed = true if that is meant",
                ),
                (false, true) => verdict.refuse(
                    "no_ip_allowed",
                    "no_ip_allowed cannot be true while there are acl_rules",
                ),
                _ => {}
            }
            if rules
                .iter()
                .any(|rule| rule.text("ip").is_some() == rule.flag("scaleway_ranges"))
            {
                verdict.refuse(
                    "acl_rules",
                    "each rule needs exactly one of ip and scaleway_ranges",
                );
            }
        }
        Ok(verdict)
    }

    fn translate(&self, cx: &Context, change: &Change) -> Result<Vec<Call>> {
        let (id, rules, delivers) = match change {
            Change::Create(Document { value, .. }) => (
                ids::parent(cx, value, LINK)?,
                value["acl_rules"].clone(),
                self.table().create(value).delivers,
            ),
            Change::Update(update) => (
                update.live.id.clone(),
                update.planned["acl_rules"].clone(),
                rows::names(&["acl_rules"]),
            ),
            Change::Delete { live, .. } => (live.id.clone(), open_rules(), Vec::new()),
        };
        // `ip` and `scaleway_ranges` are one choice on the wire, so the other must not be sent.
        let on_wire = |rule: &Value| {
            let description = rule.text("description").unwrap_or_default();
            match rule.text("ip") {
                Some(ip) => json!({ "ip": ip, "description": description }),
                None => json!({ "scaleway_ranges": true, "description": description }),
            }
        };
        let body = json!({ "acls": rules.items("").iter().map(on_wire).collect::<Value>() });
        let request = api::write(Method::Put, CLUSTERS.under(&id, "acls"), body);
        Ok(vec![
            Call::new(request)
                .delivering(delivers)
                .locking(Lock::shared(id)),
        ])
    }

    fn follow(&self, cx: &Context, step: &Step) -> Result<Progress> {
        api::follow(cx, step, |_| None)
    }
}
