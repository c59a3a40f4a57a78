//! The objects of Terraform's state as files that create them, to start a rehearsal with.
//!
//! Going through the adapters' ordinary creates means that no vendor needs code of its own for this.

use serde_json::Value as Json;
use trueup_config::{Evaluator, Phase};
use trueup_core::schema::{
    ChangeEffect, Embedded, Equality, Field, Fields, Kind, Presence, ResourceSchema,
};
use trueup_core::{Diagnostics, InstanceAddr, Mode, Value};

use super::terraform::recorded_value;
use super::{Folder, TerraformState};

/// The state's own secrets are never copied.
const SECRET: &str = "Stand-in-secret-1";

pub struct Seed {
    pub address: InstanceAddr,
    pub type_name: String,
    /// Terraform's.
    pub id: String,
    pub arguments: Json,
    /// What the files say about it, as JSON.
    written: String,
    /// One argument, or one end of a block, to a line.
    lines: Vec<String>,
}

impl Seed {
    /// A `.tf` file that declares it and its provider.
    pub fn file(&self) -> String {
        self.lines.join("\n") + "\n"
    }

    /// Whether the files set an argument or block of this name, at any depth.
    pub fn is_written(&self, name: &str) -> bool {
        self.written.contains(&format!("\"{name}\":"))
    }

    /// Leaves out the arguments and nested blocks that start on these lines, and returns their names.
    pub fn leave_out(&mut self, mut numbers: Vec<usize>) -> Vec<String> {
        numbers.sort_unstable();
        numbers.dedup();
        let names = numbers.into_iter().rev().filter_map(|number| {
            let start = number.checked_sub(1)?;
            let line = self.lines.get(start).filter(|it| it.starts_with(' '))?;
            let name = line.split_whitespace().next()?.to_owned();
            let closer = format!("{}}}", &line[..line.len() - line.trim_start().len()]);
            let length = match line.ends_with('{') {
                true => self.lines[start..].iter().position(|it| *it == closer)?,
                false => 0,
            };
            self.lines.drain(start..=start + length);
            Some(name)
        });
        names.collect()
    }
}

/// Each after those that it needs.
pub(super) async fn seeds(folder: &Folder<'_>) -> Result<Vec<Seed>, Diagnostics> {
    let Some(terraform) = &folder.options.terraform else {
        return Ok(Vec::new());
    };
    let (config, mut seeds) = (folder.config, Vec::new());
    let evaluator = Evaluator::new(config, Phase::Plan);
    let current = terraform.instances();
    for stored in current.filter(|it| it.address.mode == Mode::Managed && !it.is_deposed()) {
        let address = &stored.address;
        let adapter = folder.catalog.for_type(&address.type_name).await?;
        let Some((adapter, (type_name, schema))) =
            (adapter.as_ref()).and_then(|it| Some((it, it.resource(&address.type_name)?)))
        else {
            continue;
        };
        let declared = evaluator.declare(&terraform.destination(config, address), &schema.fields);
        let written = declared.map_or(Value::Unknown, |it| it.value);
        let mut value = creatable(schema, &stored.attributes, Some(&written));
        for embedded in &schema.embedded {
            if let Some((_, child)) = adapter.resource(&embedded.child_type) {
                keep_own_children(terraform, (embedded, child), &stored.attributes, &mut value);
            }
        }

        let mut lines = vec![format!("resource \"{type_name}\" \"seed\" {{")];
        write(&schema.fields, &value, 1, &mut lines);
        let provider = type_name.split('_').next().unwrap_or_default();
        lines.extend(["}".to_owned(), format!("provider \"{provider}\" {{")]);
        let (named, fields) = (
            config.provider_named(&stored.provider),
            adapter.provider_fields(),
        );
        if let Ok(settings) = evaluator.provider(&named, fields) {
            let settings = recorded_value(fields, &settings.value.known_part().to_json());
            write(fields, &settings, 1, &mut lines);
        }
        lines.push("}".to_owned());

        let id = stored.attributes["id"].as_str().unwrap_or_default();
        let block = address.block();
        let order = (
            schema.pool.is_some(),
            schema.parent.is_some(),
            // Some vendors number their objects as they are created.
            id.parse::<u64>().ok(),
            config.blocks().iter().position(|it| it.address == block),
        );
        let mut arguments = value.to_json();
        // It names the account, which the simulator then takes for its own.
        arguments["arn"] = stored.attributes["arn"].clone();
        let seed = Seed {
            address: address.clone(),
            type_name: type_name.to_owned(),
            id: id.to_owned(),
            arguments,
            written: written.to_json().to_string(),
            lines,
        };
        seeds.push((order, seed));
    }
    seeds.sort_by_key(|(order, _)| *order);
    Ok(seeds.into_iter().map(|(_, seed)| seed).collect())
}

/// A state holds every attribute, also those that cannot be written together.
fn creatable(schema: &ResourceSchema, attributes: &Json, written: Option<&Value>) -> Value {
    let (fields, pool) = (&schema.fields, schema.pool.as_ref());
    let mut value = recorded_value(fields, attributes);
    let count = pool.and_then(|it| Some((&it.count, value.at(&it.count)?.clone())));
    if let Some(naming) = (schema.naming.as_ref()).filter(|it| value.at(&it.field).is_some()) {
        (naming.prefix_field.iter()).for_each(|prefix| value.put(prefix, None));
    }
    if let Some(initial) = pool
        .and_then(|it| it.initial_count.as_ref())
        .filter(|_| count.is_some())
    {
        value.put(initial, None);
    }
    prune(fields, &mut value, written);
    if let Some((path, count)) = count {
        value.put(path, Some(count));
    }
    for field in fields.iter().filter(|it| it.presence != Presence::Output) {
        let text = |name: &str| attributes[name].as_str().filter(|it| !it.is_empty());
        if field.sensitive && text(&field.name).is_some() {
            value.put(&field.name, Some(SECRET.into()));
        }
        // The version that runs, such as `master_version`, may be ahead of `min_master_version`.
        let reports_it = |other: &&Field| {
            other.presence == Presence::Output
                && (field.name.ends_with(&other.name) || other.name.ends_with(&field.name))
        };
        if matches!(field.equality, Equality::Version | Equality::VersionFloor)
            && let Some(running) = fields
                .iter()
                .filter(reports_it)
                .find_map(|it| text(&it.name))
        {
            value.put(&field.name, Some(running.into()));
        }
    }
    value
}

/// Drops what only says that a field is unset, and what is never sent. Of two fields that
/// conflict, it keeps the one that is `written` in the files, or else a block, which says more.
fn prune(fields: &Fields, block: &mut Value, written: Option<&Value>) {
    let in_files = |field: &Field| written.and_then(|it| it.at(&field.name));
    for field in fields.iter() {
        let Some(mut value) = block.at(&field.name).cloned() else {
            continue;
        };
        match (&field.kind, &mut value) {
            (Kind::Object(inner), value) => prune(inner, value, in_files(field)),
            (Kind::List { of, .. }, Value::List(items)) => {
                if let Kind::Object(inner) = &**of {
                    items.iter_mut().for_each(|item| prune(inner, item, None));
                }
            }
            _ => {}
        }
        let zero_counts = field.switch
            || (matches!(field.kind, Kind::Bool) && field.presence == Presence::Computed)
            || [&field.default, &field.absent]
                .into_iter()
                .flatten()
                .any(|usual| *usual != value.to_json());
        let is_kept = field.presence == Presence::Required
            || (field.effect != ChangeEffect::Local && (zero_counts || !value.is_zero()));
        block.put(&field.name, is_kept.then_some(value));
    }
    let mut rivals: Vec<_> = fields.iter().collect();
    rivals.sort_by_key(|field| (in_files(field).is_none(), !field.block));
    for field in rivals {
        if block.at(&field.name).is_some() {
            let objectors = fields
                .iter()
                .filter(|it| it.conflicts.contains(&field.name));
            objectors.for_each(|other| block.put(&other.name, None));
            (field.conflicts.iter()).for_each(|other| block.put(other, None));
        }
    }
}

/// A cluster's state lists all of its pools, also those that are resources of their own.
fn keep_own_children(
    terraform: &TerraformState,
    (embedded, child): (&Embedded, &ResourceSchema),
    attributes: &Json,
    parent: &mut Value,
) {
    let Some(listed) = attributes[&embedded.field].as_array() else {
        return;
    };
    if matches!(parent.at(&embedded.field), Some(Value::Object(_))) {
        return;
    }
    let name = child.naming.as_ref().map_or("name", |it| &it.field);
    let last = |json: &Json| Some(json.as_str()?.rsplit('/').next()?.to_owned());
    let is_separate = |entry: &Json| {
        terraform.instances().any(|other| {
            let is_linked = |(own, parents): (&String, &String)| {
                let ends = last(&other.attributes[own]).zip(last(&attributes[parents]));
                ends.is_none_or(|(own, parents)| own == parents)
            };
            other.address.type_name == embedded.child_type
                && other.attributes[name] == entry[name]
                && embedded.link.iter().all(is_linked)
        })
    };
    let own = listed.iter().filter(|entry| !is_separate(entry));
    let mut own: Vec<_> = own.map(|entry| creatable(child, entry, None)).collect();
    if let Some(implicit) = &embedded.implicit {
        (implicit.fields.values()).for_each(|field| parent.put(field, None));
        let is_on = |flag: &String| parent.at(flag) == Some(&Value::Bool(true));
        if implicit.absent_if.iter().any(is_on) {
            own.clear();
        } else if own.is_empty() {
            let initial = child.pool.as_ref().and_then(|it| it.initial_count.as_ref());
            if let Some(field) = initial.and_then(|it| implicit.fields.get(it)) {
                parent.put(field, Some(Value::Number(1.into())));
            }
            (implicit.removed_if.iter()).for_each(|flag| parent.put(flag, Some(Value::Bool(true))));
        }
    }
    parent.put(
        &embedded.field,
        (!own.is_empty()).then_some(Value::List(own)),
    );
}

fn write(fields: &Fields, block: &Value, depth: usize, lines: &mut Vec<String>) {
    let indent = "  ".repeat(depth);
    for field in fields.iter() {
        let Some(value) = block.at(&field.name) else {
            continue;
        };
        let element = match &field.kind {
            Kind::List { of, .. } => of,
            kind => kind,
        };
        let Kind::Object(inner) = element else {
            // JSON is also an expression, once nothing in it starts a template.
            let json = value.to_json().to_string();
            let literal = json.replace("${", "$${").replace("%{", "%%{");
            lines.push(format!("{indent}{} = {literal}", field.name));
            continue;
        };
        for item in value.as_list().unwrap_or(std::slice::from_ref(value)) {
            lines.push(format!("{indent}{} {{", field.name));
            write(inner, item, depth + 1, lines);
            lines.push(format!("{indent}}}"));
        }
    }
}
