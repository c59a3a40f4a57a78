//! `aws_eks_addon`.

use trueup_adapter_sdk::manifest::{Discovery, ResourceSchema};
use trueup_adapter_sdk::row::{block, blocks, boolean, string};
use trueup_adapter_sdk::{
    Call, Change, Context, Document, IdSource, Json, Method, Progress, ReadOptions, Reading,
    Resource, Result, Step, Table, Update, Value, Verdict, Via, json,
};

use crate::ids::{self, Id};
use crate::{account, api, cluster, rows, tags, waiting};

const COLLECTION: &str = "addons";
const NAMES: [&str; 2] = ["cluster_name", "addon_name"];
const IDENTITIES: &str = "pod_identity_association";

static UPDATE: Via = Via::new("update", Method::Post, "/update").finish(with_role);

pub(crate) struct Addon;

fn table() -> Table {
    let identity = [
        string("service_account", "The add-on's service account.").required(),
        string("role_arn", "The IAM role that it gets.").required(),
    ];
    let identities = |role: &str| {
        let role = format!("arn:aws:iam::123456789012:role/{role}");
        json!([{ "service_account": "aws-node", "role_arn": role }])
    };
    let namespace = string("namespace", "Its namespace.").computed();
    let mut all = vec![
        rows::cluster_name(),
        string("addon_name", "Which add-on it is, such as `vpc-cni`.")
            .required()
            .replaces(),
        string(
            "addon_version",
            "Its version; at first, the cluster's default.",
        )
        .computed()
        .unset_if("")
        .samples("v1.34.0-eksbuild.2", "v1.33.0-eksbuild.2")
        .via(&UPDATE),
        string(
            "configuration_values",
            "Its settings, as JSON or YAML, compared as text.",
        )
        .computed()
        .unset_if("")
        .samples(r#"{"env":{"WARM_IP_TARGET":"1"}}"#, "{}")
        .via(&UPDATE),
        string(
            "service_account_role_arn",
            "The IAM role of its service account.",
        )
        .unset_if("")
        .clears()
        .samples(
            "arn:aws:iam::123456789012:role/a",
            "arn:aws:iam::123456789012:role/b",
        )
        .via(&UPDATE),
        blocks(IDENTITIES, "Its roles through EKS Pod Identity.", identity)
            .keyed(&["service_account"])
            .set_typed()
            .at("podIdentityAssociations")
            .unread()
            .clears()
            .samples(identities("a"), identities("b"))
            .via(&UPDATE),
        block("namespace_config", "Where it is installed.", [namespace])
            .computed()
            .replaces(),
        string(
            "resolve_conflicts_on_create",
            "What to do about a self-managed copy.",
        )
        .one_of(&["NONE", "OVERWRITE"])
        .local(),
        string(
            "resolve_conflicts_on_update",
            "What to do about edits made in Kubernetes.",
        )
        .one_of(&["NONE", "OVERWRITE", "PRESERVE"])
        .local(),
        boolean(
            "preserve",
            "Whether a delete leaves its software in the cluster.",
        )
        .local(),
        string("arn", "Its ARN.").at("addonArn").output(),
        rows::time("created_at", "When it was created."),
        rows::time("modified_at", "When it last changed.").volatile(),
    ];
    all.extend(rows::common("`cluster:addon`."));
    all.extend(tags::rows("Its tags."));
    Table::camel_case(all).omitted_is_default()
}

/// An update without a role takes the role away, and an empty one is refused.
fn with_role(update: &Update, call: &mut Call) -> Result<()> {
    let body = api::body(call);
    body.pull("serviceAccountRoleArn");
    if let Some(role) = update.planned.text("service_account_role_arn") {
        body.put("serviceAccountRoleArn", role);
    }
    if let Some(choice) = update.desired.value.text("resolve_conflicts_on_update") {
        body.put("resolveConflicts", choice);
    }
    Ok(())
}

fn id_of(cx: &Context, value: &Value) -> Result<Id> {
    Id::cluster_in(cx, value, NAMES[0])?.child_in(COLLECTION, value, NAMES[1])
}

/// An add-on names its associations only by ARN.
fn identities(cx: &Context, id: &Id, raw: &Value) -> Result<Value> {
    let arns = raw.items("podIdentityAssociations").iter();
    let requests: Vec<_> = (arns.filter_map(|arn| arn.as_str()?.rsplit('/').next()))
        .map(|name| api::get(&id.cluster().child("pod-identity-associations", name), ""))
        .collect();
    let found = api::read_all(cx, &requests).into_iter();
    let identity = |reply: Value| {
        let found = &reply["association"];
        json!({ "service_account": found["serviceAccount"], "role_arn": found["roleArn"] })
    };
    (found.filter_map(|reply| reply.map(|it| it.map(identity)).transpose())).collect()
}

/// An add-on's versions, newest first, each with the Kubernetes versions that it runs on.
pub(crate) fn versions(
    cx: &Context,
    region: &str,
    name: &str,
    kubernetes: Option<&str>,
) -> Result<Vec<Value>> {
    let request = api::get(&Id::new(region), "addons/supported-versions").query("addonName", name);
    let request = match kubernetes {
        Some(version) => request.query("kubernetesVersion", version),
        None => request,
    };
    let pages = api::list(cx, request, "addons")?.unwrap_or_default();
    let versions = pages.iter().flat_map(|it| it.items("addonVersions"));
    Ok(versions.cloned().collect())
}

/// The control plane goes first. EKS drops old versions from its list, so one that is not there
/// gets only a warning.
fn check_version(cx: &Context, desired: &Document, verdict: &mut Verdict) -> Result<()> {
    let needed = [NAMES[0], NAMES[1], "region"];
    let Some(version) = desired.known("addon_version") else {
        return Ok(());
    };
    if !needed.iter().all(|path| desired.is_known(path)) {
        return Ok(());
    }
    let id = id_of(cx, &desired.value)?;
    let Ok(all) = versions(cx, id.region(), id.name(), None) else {
        return Ok(());
    };
    let Some(found) = all.iter().find(|it| it["addonVersion"] == *version) else {
        let message = format!("EKS does not list the version {version} of {}", id.name());
        verdict.warn("addon_version", message);
        return Ok(());
    };
    if let Some(cluster) = api::cluster(cx, &id)?
        && !(found.items("compatibilities").iter())
            .any(|it| it["clusterVersion"] == cluster["version"])
    {
        let message = format!(
            "{version} does not run on the cluster's Kubernetes {}",
            cluster["version"]
        );
        verdict.refuse_unless_parent_changes("addon_version", message);
    }
    Ok(())
}

impl Resource for Addon {
    fn name(&self) -> &'static str {
        "aws_eks_addon"
    }

    fn table(&self) -> Table {
        table()
    }

    fn schema(&self) -> ResourceSchema {
        let sample = json!({ "cluster_name": "${aws_eks_cluster.name}", "addon_name": "vpc-cni" });
        let discovery = Discovery::default()
            .referring("cluster_name", "name")
            .usually("namespace_config.namespace", "kube-system");
        ResourceSchema {
            parent: Some(cluster::NAME.into()),
            listable: true,
            discovery: Some(discovery),
            ..rows::schema("An add-on that EKS manages.", &NAMES, [20, 20, 40], sample)
        }
    }

    fn read(&self, cx: &Context, ids: &[String], _: &ReadOptions) -> Result<Vec<Reading>> {
        let table = table();
        Ok(api::readings(cx, ids, "addon", |id, raw| {
            let mut value = table.decode(raw);
            value.put("cluster_name", id.cluster().name());
            value.put(IDENTITIES, identities(cx, id, raw)?);
            ids::put(cx, &mut value, id.region(), &NAMES, ":");
            tags::read(cx, raw, &mut value);
            Ok(value)
        }))
    }

    fn find(&self, cx: &Context, desired: &Value) -> Result<Vec<String>> {
        api::find(cx, id_of(cx, desired)?)
    }

    fn list(&self, cx: &Context, cluster: &str) -> Result<Vec<String>> {
        Ok(api::children(cx, &Id::new(cluster), COLLECTION, "addons")?.unwrap_or_default())
    }

    fn parse_id(&self, cx: &Context, source: &IdSource) -> Result<String> {
        account::parse_id(cx, source, &NAMES, id_of)
    }

    fn normalize(&self, cx: &Context, document: &mut Document) -> Result<()> {
        tags::normalize(cx, document)
    }

    fn check(&self, cx: &Context, change: &Change) -> Result<Verdict> {
        let mut verdict = Verdict::pass();
        tags::check(change.outcome().unwrap_or(&Value::Null), &mut verdict);
        match change {
            Change::Create(desired) => check_version(cx, desired, &mut verdict)?,
            Change::Update(update) if update.touches("addon_version") => {
                let mut desired = update.desired.clone();
                desired
                    .value
                    .put("region", Id::new(&update.live.id).region());
                check_version(cx, &desired, &mut verdict)?;
            }
            Change::Update(_) | Change::Delete { .. } => {}
        }
        Ok(verdict)
    }

    fn translate(&self, cx: &Context, change: &Change) -> Result<Vec<Call>> {
        match change {
            Change::Create(Document { value, .. }) => {
                let mut creation = table().create(value);
                tags::create(value, &mut creation);
                if let Some(choice) = value.text("resolve_conflicts_on_create") {
                    creation.body.put("resolveConflicts", choice);
                }
                let call = api::create(&id_of(cx, value)?, creation.body);
                Ok(vec![call.delivering(creation.delivers)])
            }
            Change::Update(update) => {
                Ok([api::updates(&table(), update)?, tags::calls(update, "arn")].concat())
            }
            Change::Delete { live, declared } => {
                let mut call = api::delete(&Id::new(&live.id));
                if declared.flag("preserve") {
                    call.request = call.request.query("preserve", "true");
                }
                Ok(vec![call])
            }
        }
    }

    fn follow(&self, cx: &Context, step: &Step) -> Result<Progress> {
        waiting::follow(cx, step)
    }
}
