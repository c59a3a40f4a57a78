//! A group's launch template, which stays Terraform's and is only read.

use trueup_adapter_sdk::{Context, Document, Error, Json, Result, Value, json};

use super::table::TEMPLATE_VERSION;
use crate::ids;
use crate::query::{self, EC2};

/// One version of a template.
pub(super) struct Template {
    pub number: String,
    /// All of it that reaches a machine.
    pub contents: Value,
}

/// Replies hold the id and the name, and a request may hold only one.
pub(super) fn specification(group: &Value) -> Value {
    let template = &group["launch_template"];
    let key = if template.text("id").is_some() {
        "id"
    } else {
        "name"
    };
    json!({ key: template[key], "version": template["version"] })
}

/// The version that the group's value names. `None` while the value does not say.
pub(super) fn read(cx: &Context, group: &Value) -> Result<Option<Template>> {
    let template = &group["launch_template"];
    let mut arguments = match (template.text("id"), template.text("name")) {
        (Some(id), _) => json!({ "LaunchTemplateId": id }),
        (None, Some(name)) => json!({ "LaunchTemplateName": name }),
        (None, None) => return Ok(None),
    };
    let Some(version) = template.text("version") else {
        return Ok(None);
    };
    arguments["LaunchTemplateVersion.1"] = version.into();
    let action = "DescribeLaunchTemplateVersions";
    let request = EC2.request(ids::region(cx, group)?, action, arguments);
    let mut reply = match query::read(cx, &request) {
        Err(Error::Vendor(error)) if error.message.starts_with("InvalidLaunchTemplate") => {
            return Err(Error::invalid("launch_template", error.message));
        }
        reply => reply?,
    };
    let mut found = reply.pull("launchTemplateVersionSet")[0].clone();
    let missing = || Error::invalid(TEMPLATE_VERSION, format!("there is no version {version}"));
    Ok(Some(Template {
        number: found.text("versionNumber").ok_or_else(missing)?.to_owned(),
        contents: found.pull("launchTemplateData"),
    }))
}

/// EKS keeps the number that `$Latest` or `$Default` stood for, so that is what is compared.
pub(super) fn resolve(cx: &Context, document: &mut Document) -> Result<()> {
    if matches!(
        document.value.text(TEMPLATE_VERSION),
        Some("$Latest" | "$Default")
    ) && document.is_known("region")
        && let Some(template) = read(cx, &document.value)?
    {
        document.value.put(TEMPLATE_VERSION, template.number);
    }
    Ok(())
}
