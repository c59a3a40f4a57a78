//! EC2's launch templates and instance types, which can only be read.

use serde_json::{Value, json};

use super::call::{Call, argument, arguments, name_of};
use super::catalogue;
use super::errors::{invalid, require};
use super::xml::Dialect;
use crate::cloud::Cloud;
use crate::http::Reply;
use crate::json::{Fields, short_hash};

/// A template with two versions that every region has, for a client that cannot put one there.
const SAMPLE_ID: &str = "lt-0123456789abcdef0";
const SAMPLE_NAME: &str = "sample";

/// One version of a launch template.
pub(super) struct Template {
    pub id: String,
    name: String,
    version: String,
    is_default: bool,
    pub contents: Value,
}

/// A template's id and what is stored under it. A lenient cloud has every template.
fn stored(cloud: &Cloud, region: &str, id: &str, name: &str) -> Option<(String, Value)> {
    let mut all = cloud.children(&format!("aws/{region}/launch-templates"));
    let found = all.find(|(key, it)| name_of(key) == id || it["name"] == name);
    let found = found.map(|(key, it)| (name_of(key).to_owned(), it.clone()));
    let is_sample = id == SAMPLE_ID || name == SAMPLE_NAME;
    let sample = json!({ "name": SAMPLE_NAME, "defaultVersion": 1, "versions": [{}, {}] });
    found
        .or(is_sample.then(|| (SAMPLE_ID.to_owned(), sample)))
        .or_else(|| {
            let (id, name) = match id {
                "" => (
                    format!("lt-0{}", short_hash(name).repeat(2)),
                    name.to_owned(),
                ),
                id => (id.to_owned(), format!("template-{}", short_hash(id))),
            };
            let template = json!({ "name": name, "defaultVersion": 1, "versions": [{}] });
            cloud.options.lenient.then_some((id, template))
        })
}

impl Template {
    fn at(cloud: &Cloud, (id, stored): &(String, Value), version: &str) -> Option<Self> {
        let default = stored.number("defaultVersion").to_string();
        let version = match version {
            "$Latest" => stored.list("versions").len().to_string(),
            "$Default" | "" => default.clone(),
            number => number.to_owned(),
        };
        let index = version
            .parse::<usize>()
            .ok()
            .and_then(|it| it.checked_sub(1));
        let contents = index.and_then(|index| stored.list("versions").get(index).cloned());
        Some(Self {
            id: id.clone(),
            name: stored.text("name").to_owned(),
            contents: contents.or(cloud.options.lenient.then(|| json!({})))?,
            is_default: version == default,
            version,
        })
    }

    /// The one that a request to EKS names.
    pub(super) fn named_in(cloud: &Cloud, region: &str, sent: &Value) -> Result<Self, Reply> {
        require(
            sent.has("id") != sent.has("name"),
            "Either provide launch template ID or launch template name in the request.",
        )?;
        let template = stored(cloud, region, sent.text("id"), sent.text("name"));
        (template.and_then(|it| Self::at(cloud, &it, sent.text("version"))))
            .ok_or_else(|| invalid("Launch template could not be found"))
    }

    pub(super) fn specification(&self) -> Value {
        json!({ "id": self.id, "name": self.name, "version": self.version })
    }
}

pub(super) fn template_versions(cloud: &Cloud, call: &Call) -> Result<Value, Reply> {
    let given = |name| argument(call.request, name).unwrap_or_default();
    let (id, name) = (given("LaunchTemplateId"), given("LaunchTemplateName"));
    let template = stored(cloud, &call.caller.region, &id, &name).ok_or_else(|| {
        let code = match id.is_empty() {
            true => "InvalidLaunchTemplateName.NotFoundException",
            false => "InvalidLaunchTemplateId.NotFound",
        };
        let message = format!("The specified launch template, {id}{name}, does not exist.");
        Dialect::Ec2.error(400, code, &message)
    })?;
    let mut versions = arguments(call.request, "LaunchTemplateVersion");
    if versions.is_empty() {
        let all = 1..=template.1.list("versions").len();
        versions.extend(all.map(|number| number.to_string()));
    }
    let described = versions.iter().map(|version| {
        let found = Template::at(cloud, &template, version).ok_or_else(|| {
            let message = format!("The launch template version {version} is not found.");
            Dialect::Ec2.error(400, "InvalidLaunchTemplateId.VersionNotFound", &message)
        })?;
        let mut contents = found.contents;
        Ok(json!({
            "launchTemplateId": found.id,
            "launchTemplateName": found.name,
            "versionNumber": found.version,
            "versionDescription": contents.pull("description"),
            "defaultVersion": found.is_default,
            "launchTemplateData": contents,
        }))
    });
    Ok(json!({ "launchTemplateVersionSet": described.collect::<Result<Value, Reply>>()? }))
}

pub(super) fn instance_types(cloud: &Cloud, call: &Call) -> Result<Value, Reply> {
    let (known, unknown): (Vec<_>, Vec<_>) = (arguments(call.request, "InstanceType").into_iter())
        .partition(|name| catalogue::is_instance_type(cloud, name));
    if !unknown.is_empty() {
        let message = format!(
            "The following supplied instance types do not exist: [{}]",
            unknown.join(", ")
        );
        return Err(Dialect::Ec2.error(400, "InvalidInstanceType", &message));
    }
    let types = known.iter().map(|name| json!({ "instanceType": name }));
    Ok(json!({ "instanceTypeSet": types.collect::<Value>() }))
}
