//! Plans and state in the JSON formats of `terraform show -json`, so that policy tools read them.
//! What those formats have no place for is under `trueup` keys. Sensitive values stay masked.

use std::collections::BTreeMap;

use serde_json::{Map, Value as Json, json};
use trueup_core::plan::{
    Action, FieldDiff, ObjectPlan, Outcome, OutputChange, Plan, Shown, Strategy,
};
use trueup_core::schema::{ChangeEffect, Field, Fields, Kind, Presence};
use trueup_core::state::{Output, State};
use trueup_core::{InstanceKey, Mode, ModuleStep, ObjectAddr, Value, overlaps};

use super::JsonContext;
use super::field::shown;
use crate::adapters::Schemas;

/// The release of OpenTofu whose language trueup reads. Tools refuse a plan that names none.
const LANGUAGE_VERSION: &str = "1.11.0";

pub(crate) fn plan(plan: &Plan, context: &JsonContext, workspace: &str, schemas: &Schemas) -> Json {
    let fields =
        |object: &ObjectPlan| schemas.fields(object.address.instance.mode, &object.type_name);
    let outcomes = plan.outcomes();
    let planned = outcomes.iter().filter_map(|Outcome { row: object, .. }| {
        let after = shaped_after(object, fields(object))?;
        let mut resource = identity(
            &object.address,
            &object.type_name,
            &object.provider,
            context,
        );
        resource["values"] = planned_value(object, &after, fields(object));
        resource["sensitive_values"] = marks(&object.sensitive, fields(object));
        Some((&object.address, resource))
    });
    let changes = outcomes.iter().map(|outcome| {
        let mut change = resource_change(outcome.row, fields(outcome.row), context);
        if outcome.is_terraforms {
            change["trueup"]["left_to_terraform"] = true.into();
        }
        if let Some(repair) = outcome.repair {
            change["trueup"]["calls"] = json!(repair.calls);
            change["trueup"]["repair"] = details(repair);
        }
        change
    });
    let outputs = plan
        .outputs
        .iter()
        .map(|o| (o.name.clone(), output_change(o)));
    json!({
        "format_version": "1.2",
        "terraform_version": LANGUAGE_VERSION,
        "planned_values": {
            "outputs": planned_outputs(plan, context),
            "root_module": module_tree(planned),
        },
        "resource_changes": changes.collect::<Json>(),
        "output_changes": outputs.collect::<Map<_, _>>(),
        "applyable": plan.has_changes(),
        "complete": plan.deferred.is_empty(),
        "errored": false,
        "trueup": {
            "version": env!("CARGO_PKG_VERSION"),
            "workspace": workspace,
            "disruption": plan.disruption(),
            "deferred": plan.deferred,
            "pending": plan.pending,
            "unmet": plan.unmet,
            "settings_left": plan.settings_left(),
            "settings_unheeded": plan.settings_unheeded,
            "terraform_serial": plan.terraform_serial,
            "passed_over": plan.forecast.passed_over,
            "deleted_unseen": plan.forecast.deleted_unseen,
        },
    })
}

pub(crate) fn state(state: &State, schemas: &Schemas) -> Json {
    let context = JsonContext::default();
    let resources = state.objects.iter().map(|(address, record)| {
        let mut resource = identity(address, &record.type_name, &record.provider, &context);
        resource["schema_version"] = record.schema_version.into();
        resource["values"] = shaped(
            &record.value,
            schemas.fields(Mode::Managed, &record.type_name),
        );
        (address, resource)
    });
    json!({
        "format_version": "1.0",
        "terraform_version": LANGUAGE_VERSION,
        "values": {
            "outputs": outputs(&state.outputs, false),
            "root_module": module_tree(resources),
        },
    })
}

pub(crate) fn outputs(outputs: &BTreeMap<String, Output>, reveal: bool) -> Json {
    let each = outputs.iter().map(|(name, output)| {
        let mut shown = json!({ "sensitive": output.sensitive, "type": output.type_json });
        if reveal || !output.sensitive {
            shown["value"] = output.value.clone();
        }
        (name.clone(), shown)
    });
    Json::Object(each.collect())
}

/// Every output as it will be. One that is sensitive or not wholly known has no value.
fn planned_outputs(plan: &Plan, context: &JsonContext) -> Json {
    let mut all = outputs(&context.unchanged_outputs, false);
    for output in &plan.outputs {
        let Some(after) = shown(&output.after) else {
            continue;
        };
        all[&output.name] = json!({ "sensitive": output.sensitive });
        if after.is_known() && !output.sensitive {
            all[&output.name]["value"] = after.to_json();
        }
    }
    all
}

fn identity(address: &ObjectAddr, type_name: &str, provider: &str, context: &JsonContext) -> Json {
    let instance = &address.instance;
    let mut identity = json!({
        "address": address,
        "mode": if instance.mode == Mode::Data { "data" } else { "managed" },
        "type": type_name,
        "name": instance.name,
        "provider_name": context.source(provider),
    });
    match &instance.key {
        Some(InstanceKey::Index(index)) => identity["index"] = json!(index),
        Some(InstanceKey::Name(name)) => identity["index"] = json!(name),
        None => {}
    }
    identity
}

fn module_address(steps: &[ModuleStep]) -> String {
    let steps: Vec<_> = steps.iter().map(ModuleStep::to_string).collect();
    steps.join(".")
}

fn module_tree<'a>(resources: impl Iterator<Item = (&'a ObjectAddr, Json)>) -> Json {
    #[derive(Default)]
    struct Module(Vec<Json>, BTreeMap<String, Module>);

    fn to_json(Module(resources, children): Module) -> Json {
        let mut module = json!({ "resources": resources });
        if !children.is_empty() {
            let children = children.into_iter().map(|(address, child)| {
                let mut child = to_json(child);
                child["address"] = address.into();
                child
            });
            module["child_modules"] = children.collect();
        }
        module
    }

    let mut root = Module::default();
    for (address, resource) in resources {
        let steps = &address.instance.module;
        let module = (1..=steps.len()).fold(&mut root, |module, depth| {
            module.1.entry(module_address(&steps[..depth])).or_default()
        });
        module.0.push(resource);
    }
    to_json(root)
}

fn resource_change(object: &ObjectPlan, fields: Option<&Fields>, context: &JsonContext) -> Json {
    let actions: &[&str] = match object.action {
        Action::NoOp => &["no-op"],
        Action::Read => &["read"],
        Action::Create => &["create"],
        Action::Update => &["update"],
        Action::Replace(Strategy::DeleteFirst) => &["delete", "create"],
        Action::Replace(Strategy::CreateFirst | Strategy::Successor { .. }) => {
            &["create", "delete"]
        }
        Action::Delete => &["delete"],
        Action::Forget => &["forget"],
    };
    let before = shown(&object.before).map(|value| shaped(value, fields));
    let after = shaped_after(object, fields);
    let sensitive = |side: &Option<Json>| match side {
        Some(_) => marks(&object.sensitive, fields),
        None => false.into(),
    };
    let mut change = json!({
        "actions": actions,
        "before": before,
        "after": after.as_ref().map(|after| planned_value(object, after, fields)),
        "after_unknown": after.as_ref().map_or(json!({}), unknown),
        "before_sensitive": sensitive(&before),
        "after_sensitive": sensitive(&after),
    });
    if matches!(object.action, Action::Replace(_)) {
        let forcing = object
            .changes
            .iter()
            .filter(|c| c.effect == ChangeEffect::Replaces);
        change["replace_paths"] = forcing.map(|diff| steps(&diff.path, fields)).collect();
    }
    if let Some(id) = &object.import {
        change["importing"] = json!({ "id": id });
    }
    let mut resource = identity(
        &object.address,
        &object.type_name,
        &object.provider,
        context,
    );
    if let steps @ [_, ..] = object.address.instance.module.as_slice() {
        resource["module_address"] = module_address(steps).into();
    }
    if let Some(previous) = &object.moved_from {
        resource["previous_address"] = json!(previous);
    }
    if object.leftover {
        resource["deposed"] = json!(object.id);
    }
    resource["change"] = change;
    resource["trueup"] = details(object);
    resource
}

fn details(object: &ObjectPlan) -> Json {
    json!({
        "id": object.id,
        "provider": object.provider,
        "action": object.action,
        "reason": object.reason,
        "health": object.health,
        "changed_paths": object.changes.iter().map(|diff| diff.path.as_str()).collect::<Json>(),
        "calls": object.calls,
        "disruption": object.disruption,
        "notes": object.notes,
        "warnings": object.warnings,
    })
}

fn output_change(output: &OutputChange) -> Json {
    let side = |value: &Option<Shown>| shown(value).map(Value::to_json);
    let (before, after) = (side(&output.before), side(&output.after));
    let action = match (&before, &after) {
        (_, None) => "delete",
        (None, _) => "create",
        _ => "update",
    };
    json!({
        "actions": [action],
        "before": before,
        "after": after.as_ref().map(known),
        "after_unknown": after.as_ref().map_or(false.into(), unknown),
        "before_sensitive": output.sensitive,
        "after_sensitive": output.sensitive,
    })
}

fn members(field: &Field) -> Option<&Fields> {
    match &field.kind {
        Kind::Object(fields) => Some(fields),
        Kind::List { of, .. } | Kind::Map(of) => match &**of {
            Kind::Object(fields) => Some(fields),
            _ => None,
        },
        _ => None,
    }
}

fn is_single_block(field: &Field) -> bool {
    field.block && matches!(field.kind, Kind::Object(_))
}

/// An object with each single block in a list. `null` stands for unknown.
fn shaped(value: &Value, fields: Option<&Fields>) -> Json {
    match (value, fields) {
        (Value::List(items), Some(_)) => items.iter().map(|item| shaped(item, fields)).collect(),
        (Value::Object(object), Some(fields)) => {
            let member = |(name, value): (&String, &Value)| {
                let field = fields.get(name);
                let json = shaped(value, field.and_then(members));
                let listed = json.is_object() && field.is_some_and(is_single_block);
                (name.clone(), if listed { json!([json]) } else { json })
            };
            Json::Object(object.iter().map(member).collect())
        }
        _ => value.to_json(),
    }
}

fn is_new(object: &ObjectPlan) -> bool {
    matches!(object.action, Action::Create | Action::Replace(_))
}

fn shaped_after(object: &ObjectPlan, fields: Option<&Fields>) -> Option<Json> {
    let mut value = shown(&object.after)?.clone();
    if let Some(fields) = fields.filter(|_| is_new(object)) {
        settle_unset(&mut value, "", fields, &object.changes);
    }
    Some(shaped(&value, fields))
}

/// The plan takes all that a new object's files leave out for unknown. To Terraform only computed
/// fields are, and a policy such as "tags are required" passes over an unknown.
fn settle_unset(value: &mut Value, prefix: &str, fields: &Fields, written: &[FieldDiff]) {
    for field in fields.iter() {
        let path = format!("{prefix}{}", field.name);
        let is_never_computed = field.presence == Presence::Optional
            && field.effect != ChangeEffect::Local
            && field.setting.is_none()
            && field.computed_if.is_empty()
            && field.computed_unless.is_empty();
        match (value.at(&path), &field.kind) {
            (Some(Value::Unknown), _)
                if is_never_computed && !written.iter().any(|it| overlaps(&it.path, &path)) =>
            {
                value.put(&path, field.default.as_ref().and_then(Value::from_json));
            }
            (Some(Value::Object(_)), Kind::Object(members)) => {
                settle_unset(value, &format!("{path}."), members, written);
            }
            _ => {}
        }
    }
}

/// As in Terraform, a new object lists the optional fields that the files leave unset.
fn planned_value(object: &ObjectPlan, after: &Json, fields: Option<&Fields>) -> Json {
    let mut value = known(after);
    if let Some(fields) = fields.filter(|_| is_new(object)) {
        add_unset(&mut value, after, fields);
    }
    value
}

/// `whole` is the same value with its unknown members.
fn add_unset(value: &mut Json, whole: &Json, fields: &Fields) {
    match value {
        Json::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                add_unset(item, &whole[index], fields);
            }
        }
        Json::Object(object) => {
            for field in fields.iter() {
                match (object.get_mut(&field.name), members(field)) {
                    (Some(inner), Some(members)) if field.block => {
                        add_unset(inner, &whole[&field.name], members);
                    }
                    _ if field.presence == Presence::Optional
                        && whole.get(&field.name).is_none() =>
                    {
                        let unset = if field.block { json!([]) } else { Json::Null };
                        object.insert(field.name.clone(), unset);
                    }
                    _ => {}
                }
            }
        }
        _ => {}
    }
}

fn known(json: &Json) -> Json {
    match json {
        Json::Array(items) => items.iter().map(known).collect(),
        Json::Object(members) => {
            let members = members.iter().filter(|(_, value)| !value.is_null());
            Json::Object(
                members
                    .map(|(k, value)| (k.clone(), known(value)))
                    .collect(),
            )
        }
        scalar => scalar.clone(),
    }
}

fn unknown(json: &Json) -> Json {
    match json {
        Json::Array(items) => items.iter().map(unknown).collect(),
        Json::Object(members) => {
            let marks = members.iter().map(|(k, value)| (k.clone(), unknown(value)));
            Json::Object(marks.filter(|(_, mark)| *mark != false).collect())
        }
        scalar => scalar.is_null().into(),
    }
}

/// A dotted path as Terraform lists it: `["node_config", 0, "machine_type"]`.
fn steps(path: &str, mut fields: Option<&Fields>) -> Vec<Json> {
    let mut steps = Vec::new();
    let mut inside_block = false;
    for name in path.split('.') {
        steps.extend(inside_block.then_some(json!(0)));
        steps.push(name.into());
        let field = fields.and_then(|fields| fields.get(name));
        inside_block = field.is_some_and(is_single_block);
        fields = field.and_then(members);
    }
    steps
}

/// `true` at each of these paths.
fn marks(paths: &[String], fields: Option<&Fields>) -> Json {
    fn mark(at: &mut Json, steps: &[Json]) {
        match (steps.split_first(), &*at) {
            (None, _) | (_, Json::Bool(true)) => *at = true.into(),
            (Some((Json::String(name), rest)), Json::Null | Json::Object(_)) => {
                mark(&mut at[name], rest);
            }
            (Some((Json::Number(_), rest)), Json::Array(_)) => mark(&mut at[0], rest),
            (Some((Json::Number(_), _)), _) => {
                *at = json!([null]);
                mark(at, steps);
            }
            _ => {}
        }
    }
    let mut all = json!({});
    for path in paths {
        mark(&mut all, &steps(path, fields));
    }
    all
}
