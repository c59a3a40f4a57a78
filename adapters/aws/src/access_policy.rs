//! `aws_eks_access_policy_association`. EKS has no read for one association: the entry's list of
//! policies is all that it says about one. So an id is the policy and then the entry, which is what
//! that reply names.

use percent_encoding::percent_decode_str;
use trueup_adapter_sdk::manifest::{Discovery, ResourceSchema};
use trueup_adapter_sdk::row::{block, string, string_set};
use trueup_adapter_sdk::{
    Call, Change, Context, Document, Exchange, Health, IdSource, Json, Method, Object, Outcome,
    Progress, ReadOptions, Reading, Resource, Result, Step, Table, Value, Verdict, json, segment,
};

use crate::access_entry::{self, NO_ENTRIES};
use crate::ids::{self, Id};
use crate::{account, api, rows, waiting};

const COLLECTION: &str = "access-policies";
const LIST: &str = "associatedAccessPolicies";
const NAMES: [&str; 3] = ["cluster_name", "principal_arn", "policy_arn"];

pub(crate) struct PolicyAssociation;

fn table() -> Table {
    let scope = [
        string("type", "The whole cluster, or some namespaces.")
            .required()
            .one_of(&["cluster", "namespace"]),
        string_set("namespaces", "Those namespaces.").set_typed(),
    ];
    let mut all = vec![
        rows::cluster_name(),
        string("principal_arn", "The principal of an access entry.")
            .required()
            .replaces()
            .in_path(),
        string("policy_arn", "One of EKS's access policies.")
            .required()
            .replaces(),
        block("access_scope", "Where the policy holds.", scope)
            .required()
            .replaces(),
        rows::time("associated_at", "When it was created."),
        rows::time("modified_at", "When it last changed."),
    ];
    all.extend(rows::common("`cluster#principal_arn#policy_arn`."));
    Table::camel_case(all).omitted_is_default()
}

fn id(entry: &Id, policy: &str) -> String {
    format!("{}/{}", segment(policy), String::from(entry.clone()))
}

/// The entry, and the policy's ARN as a path segment.
fn parts(id: &str) -> (Id, &str) {
    let (policy, entry) = id.split_once('/').unwrap_or_default();
    (Id::new(entry), policy)
}

/// The entry's associations, each with its id.
fn associations(cx: &Context, entry: &Id) -> Result<Vec<(String, Value)>> {
    let listed = api::list(cx, api::get(entry, COLLECTION), LIST);
    let listed = api::none_if(api::none_if(listed, NO_ENTRIES), "No cluster found")?;
    let with_id = |raw: Value| Some((id(entry, raw.text("policyArn")?), raw));
    Ok(listed.into_iter().flatten().filter_map(with_id).collect())
}

fn id_of(cx: &Context, value: &Value) -> Result<String> {
    let policy = value.text("policy_arn").unwrap_or_default();
    let entry = access_entry::id_of(cx, value)?;
    Ok(id(&account::pin(cx, &entry, &Value::Null)?, policy))
}

fn read(cx: &Context, table: &Table, id: &str) -> Reading {
    let (entry, _) = parts(id);
    // No reply about an association says which account it is from.
    account::confirm(cx, &entry, &Value::Null)?;
    let found = associations(cx, &entry)?
        .into_iter()
        .find(|(own, _)| own == id);
    Ok(found.map(|(id, raw)| {
        let mut value = table.decode(&raw);
        let principal = percent_decode_str(entry.name()).decode_utf8_lossy();
        value.put("principal_arn", principal.into_owned());
        value.put("cluster_name", entry.cluster().name());
        ids::put(cx, &mut value, entry.region(), &NAMES, "#");
        Object {
            id,
            parent: Some(entry.into()),
            value,
            health: Health::Ready,
            raw,
        }
    }))
}

impl Resource for PolicyAssociation {
    fn name(&self) -> &'static str {
        "aws_eks_access_policy_association"
    }

    fn table(&self) -> Table {
        table()
    }

    fn schema(&self) -> ResourceSchema {
        let sample = json!({
            "cluster_name": "${aws_eks_access_entry.cluster_name}",
            "principal_arn": "${aws_eks_access_entry.principal_arn}",
            "policy_arn": "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy",
            "access_scope": { "type": "cluster" },
        });
        let discovery = Discovery::default()
            .referring("cluster_name", "cluster_name")
            .referring("principal_arn", "principal_arn");
        let doc = "Gives an access entry one of EKS's policies.";
        ResourceSchema {
            parent: Some(access_entry::NAME.into()),
            listable: true,
            discovery: Some(discovery),
            ..rows::schema(doc, &NAMES, [10, 10, 10], sample)
        }
    }

    fn read(&self, cx: &Context, ids: &[String], _: &ReadOptions) -> Result<Vec<Reading>> {
        let table = table();
        Ok(ids.iter().map(|id| read(cx, &table, id)).collect())
    }

    fn find(&self, cx: &Context, desired: &Value) -> Result<Vec<String>> {
        let found = read(cx, &table(), &id_of(cx, desired)?)?;
        Ok(found.map(|it| it.id).into_iter().collect())
    }

    fn list(&self, cx: &Context, entry: &str) -> Result<Vec<String>> {
        let all = associations(cx, &Id::new(entry))?.into_iter();
        Ok(all.map(|(id, _)| id).collect())
    }

    fn parse_id(&self, cx: &Context, source: &IdSource) -> Result<String> {
        id_of(cx, &ids::fields(source, &NAMES, "#")?)
    }

    fn check(&self, _: &Context, change: &Change) -> Result<Verdict> {
        let mut verdict = Verdict::pass();
        if let Change::Create(desired) = change
            && let Some(scope) = desired.known("access_scope")
            && (scope["type"] == "namespace") == scope.items("namespaces").is_empty()
        {
            let message = "the type \"namespace\" needs namespaces, and \"cluster\" takes none";
            verdict.refuse("access_scope", message);
        }
        Ok(verdict)
    }

    fn translate(&self, cx: &Context, change: &Change) -> Result<Vec<Call>> {
        Ok(match change {
            Change::Create(Document { value, .. }) => {
                let (creation, entry) = (table().create(value), access_entry::id_of(cx, value)?);
                let request = api::request(Method::Post, &entry, COLLECTION).body(creation.body);
                vec![Call::new(request).delivering(creation.delivers)]
            }
            Change::Update(_) => Vec::new(),
            Change::Delete { live, .. } => {
                let (entry, policy) = parts(&live.id);
                let path = format!("{COLLECTION}/{policy}");
                vec![Call::new(api::request(Method::Delete, &entry, &path))]
            }
        })
    }

    fn follow(&self, cx: &Context, step: &Step) -> Result<Progress> {
        let Step::Replied(exchange @ Exchange { id: None, .. }) = step else {
            return waiting::follow(cx, step);
        };
        if let Some(outcome) = waiting::refused(cx, exchange)? {
            return Ok(outcome.into());
        }
        let (request, reply) = (
            &exchange.request,
            exchange.response.json().unwrap_or_default(),
        );
        let asked = request
            .body
            .as_ref()
            .and_then(|body| body.text("policyArn"));
        let policy = reply.text("associatedAccessPolicy.policyArn");
        let policy = policy.filter(|_| policy == asked);
        let entry = request.path.rsplit_once('/').unwrap_or_default().0;
        let entry = Id::new(&format!("{}/{entry}", request.region().unwrap_or_default()));
        let entry = account::pin(cx, &entry, &Value::Null)?;
        Ok(Progress {
            id: Some(id(
                &entry,
                policy.ok_or_else(|| waiting::not_the_answer(exchange))?,
            )),
            outcome: Outcome::Done,
        })
    }
}
