//! The blocks for a set of objects: a resource and an import for each, and variables for secrets.

use std::collections::BTreeSet;

use super::essence::Subject;
use super::faithful::{self, Written};
use super::hcl::{self, Body};
use super::labels::Labels;
use super::{Found, unsupported};
use crate::schema::{Discovery, Field, Fields, Kind, Presence};
use crate::{Health, Value, embedded, fill_import_id, path};

#[derive(Debug, Default)]
pub struct File {
    pub text: String,
    /// Of the resources that it declares.
    pub addresses: Vec<String>,
    /// Each address with something that its block does not express. The text has them as comments.
    pub remarks: Vec<(String, String)>,
    /// The variables that need a value.
    pub variables: Vec<String>,
}

/// `taken` has the addresses that the folder uses already, with variables as `var.NAME`. `heading`
/// has the lines of a comment for the top.
pub fn file(found: &[Found], taken: BTreeSet<String>, heading: &[String]) -> File {
    let heading: Vec<_> = heading.iter().map(|line| hcl::comment(line)).collect();
    let mut writer = Writer {
        labels: Labels(taken),
        paragraphs: Vec::from_iter((!heading.is_empty()).then(|| heading.join("\n"))),
        file: File::default(),
    };
    for object in in_order(found.iter()) {
        writer.object(object, None);
    }
    File {
        text: writer.paragraphs.join("\n\n") + "\n",
        ..writer.file
    }
}

/// The same cloud gives the same file, in whatever order it is listed.
fn in_order<'a>(found: impl Iterator<Item = &'a Found>) -> Vec<&'a Found> {
    let mut found: Vec<_> = found.collect();
    found.sort_by_key(|&it| (&it.type_name, name_of(it), &it.live.id));
    found
}

fn name_field(object: &Found) -> &str {
    let naming = object.schema.naming.as_ref();
    naming.map_or("name", |it| &it.field)
}

/// A name that is a secret must not end up in a label. For want of a name, it is the end of what
/// tells the object from its siblings.
fn name_of(object: &Found) -> Option<&str> {
    let text = |path: &str| {
        let field = object.schema.fields.at(path)?;
        let value = object.live.value.at(path);
        value.filter(|_| !field.sensitive)?.as_str()
    };
    text(name_field(object)).or_else(|| {
        let hints = object.schema.discovery.as_ref()?;
        let last = object.schema.identity.last();
        let own = last.filter(|it| !hints.references.contains_key(*it))?;
        text(own)?.rsplit('/').next()
    })
}

struct Writer {
    labels: Labels,
    paragraphs: Vec<String>,
    file: File,
}

#[derive(Clone, Copy)]
struct Parent<'a> {
    object: &'a Found,
    label: &'a str,
    /// `None` if the root module has no plain block to refer to.
    address: Option<&'a str>,
}

/// The resource block that is being written.
#[derive(Clone, Copy)]
struct Place<'a> {
    label: &'a str,
    hints: &'a Discovery,
    parent: Option<&'a str>,
}

impl Writer {
    fn object(&mut self, object: &Found, parent: Option<Parent<'_>>) {
        let type_name = &object.type_name;
        let words = [parent.map(|it| it.label), name_of(object)];
        let name = words.into_iter().flatten().collect::<Vec<_>>().join("_");
        let (label, address) = match &object.managed_at {
            Some(address) => {
                let is_plain =
                    address.starts_with(type_name.as_str()) && self.labels.0.contains(address);
                (name, is_plain.then(|| address.clone()))
            }
            None => {
                let label = self.labels.fresh(type_name, &name);
                self.resource(object, &label, parent);
                let address = format!("{type_name}.{label}");
                (label, Some(address))
            }
        };
        let here = Parent {
            object,
            label: &label,
            address: address.as_deref(),
        };
        let inline: Vec<_> = inline_children(object).map(|(_, it)| &it.live.id).collect();
        let separate = (object.children.iter()).filter(|it| !inline.contains(&&it.live.id));
        for child in in_order(separate) {
            self.object(child, Some(here));
        }
    }

    fn resource(&mut self, object: &Found, label: &str, parent: Option<Parent<'_>>) {
        let Found { schema, live, .. } = object;
        let address = format!("{}.{label}", object.type_name);
        let Written {
            value,
            ignored,
            mut remarks,
        } = declared(object, parent.map(|it| it.object));
        let no_hints = Discovery::default();
        let place = Place {
            label,
            hints: schema.discovery.as_ref().unwrap_or(&no_hints),
            parent: parent.and_then(|it| it.address),
        };
        let mut body = self.body(place, &schema.fields, "", &value, false);
        let mut lines: Vec<_> = remarks.iter().map(|it| hcl::comment(it)).collect();
        if !ignored.is_empty() {
            body.nest("lifecycle", ignoring(&schema.fields, &ignored));
            remarks.extend(ignored.iter().map(|path| {
                format!(
                    "{path} is under ignore_changes, because Terraform would plan to write it \
                     after an import; delete that line to have edits applied"
                )
            }));
        }
        lines.push(body.into_block(&format!(
            "resource {} {}",
            hcl::string(&object.type_name),
            hcl::string(label)
        )));

        let id = fill_import_id(schema.import_id.as_deref(), &live.value, &live.id);
        let mut import = Body::default();
        import.set("to", &address);
        import.set("id", hcl::string(&id));
        (self.paragraphs).extend([lines.join("\n"), import.into_block("import")]);
        (self.file.remarks).extend(remarks.into_iter().map(|it| (address.clone(), it)));
        self.file.addresses.push(address);
    }

    fn body(
        &mut self,
        place: Place<'_>,
        fields: &Fields,
        prefix: &str,
        value: &Value,
        is_secret: bool,
    ) -> Body {
        let mut body = Body::default();
        let mut fields: Vec<_> = fields.iter().collect();
        fields.sort_by_key(|it| it.name != "name");
        for field in fields {
            let Some(value) = value.at(&field.name) else {
                continue;
            };
            let path = path::child(prefix, &field.name);
            let is_secret = is_secret || field.sensitive;
            let reference = place.parent.zip(place.hints.references.get(&path));
            match (reference, members_of(&field.kind).filter(|_| field.block)) {
                (Some((parent, target)), _) => body.set(&field.name, format!("{parent}.{target}")),
                (None, Some(members)) => {
                    for block in value.as_list().unwrap_or(std::slice::from_ref(value)) {
                        let inner = self.body(place, members, &path, block, is_secret);
                        body.nest(&field.name, inner);
                    }
                }
                (None, None) if is_secret || *value == Value::Unknown => {
                    body.set(&field.name, self.variable(place.label, &path, &field.kind));
                }
                (None, None) => {
                    let expression = self.expression(place, &field.kind, &path, value);
                    body.set(&field.name, expression);
                }
            }
        }
        body
    }

    fn expression(&mut self, place: Place<'_>, kind: &Kind, path: &str, value: &Value) -> String {
        match (kind, value) {
            (Kind::Object(members), _) => {
                (self.body(place, members, path, value, false)).into_object()
            }
            (Kind::List { of, .. }, Value::List(items)) => {
                let items = items.iter().map(|it| self.expression(place, of, path, it));
                hcl::list(&items.collect::<Vec<_>>())
            }
            (Kind::Map(of), Value::Object(entries)) => {
                let mut body = Body::default();
                for (key, entry) in entries {
                    body.set(hcl::key(key), self.expression(place, of, path, entry));
                }
                body.into_object()
            }
            (_, Value::String(text)) => hcl::string(text),
            (_, Value::Bool(on)) => on.to_string(),
            (_, Value::Number(number)) => number.to_string(),
            (_, Value::List(_) | Value::Object(_) | Value::Unknown) => "null".to_owned(),
        }
    }

    /// Declares one, and returns the reference to it.
    fn variable(&mut self, label: &str, path: &str, kind: &Kind) -> String {
        let name = self.labels.fresh("var", &format!("{label}_{path}"));
        let mut body = Body::default();
        body.set("type", type_of(kind));
        body.set("sensitive", "true");
        let header = format!("variable {}", hcl::string(&name));
        self.paragraphs.push(body.into_block(&header));
        let reference = format!("var.{name}");
        self.file.variables.push(name);
        reference
    }
}

/// What the object's block says, with the children that have to be written inside it.
fn declared(object: &Found, parent: Option<&Found>) -> Written {
    let no_hints = Discovery::default();
    let subject = Subject {
        schema: &object.schema,
        hints: object.schema.discovery.as_ref().unwrap_or(&no_hints),
        live: &object.live.value,
        parent: parent.map(|it| &*it.live.value),
    };
    let mut written = faithful::written(subject);
    written.remarks.extend_from_slice(&object.remarks);
    for (field, child) in inline_children(object) {
        let (Some(members), Some(live)) = (members_of(&field.kind), subject.live.at(&field.name))
        else {
            continue;
        };
        // The child's own reading decides, and the parent's gives the rows that only the block has.
        let own = declared(child, Some(object));
        let (mut block, mut live) = (subject.block(members, &field.name, live), live.clone());
        let names = members.iter().map(|it| &it.name);
        for name in names.filter(|name| child.schema.fields.get(name).is_some()) {
            block.put(name, own.value.at(name).cloned());
            live.put(name, child.live.value.at(name).cloned());
        }
        subject.complete(members, &field.name, &mut block, &live);
        written.value.put(&field.name, Some(block));
        let remarks = own.remarks.iter();
        (written.remarks).extend(remarks.map(|it| format!("in {}, {it}", field.name)));
    }
    for path in unsupported::in_use(&object.schema.fields, &object.live.raw) {
        let first = path.split('.').next().unwrap_or_default();
        if !embedded::declares_children(&object.schema, first) {
            let remark = format!("{path} is left out, because trueup does not support it");
            written.remarks.push(remark);
        }
    }
    if let Health::Failed(why) = &object.live.health {
        let remark = format!("it is not healthy, so an apply fails until it is repaired: {why}");
        written.remarks.push(remark);
    }
    written
}

/// The children that the parent's block cannot do without, each with the field that holds it.
fn inline_children(parent: &Found) -> impl Iterator<Item = (&Field, &Found)> {
    parent.schema.embedded.iter().filter_map(move |embedded| {
        let field = parent.schema.fields.get(&embedded.field)?;
        let block = parent.live.value.at(&embedded.field);
        let block = block.filter(|_| field.presence == Presence::Required)?;
        let child = parent.children.iter().find(|child| {
            let name = name_field(child);
            child.type_name == embedded.child_type
                && (block.at(name)).is_some_and(|it| child.live.value.at(name) == Some(it))
        })?;
        Some((field, child))
    })
}

fn ignoring(fields: &Fields, paths: &[String]) -> Body {
    // Expressions see a single block as a list of one.
    let spelled = |path: &String| {
        let mut text = String::new();
        let mut start = 0;
        for (end, _) in path.match_indices('.') {
            let is_block = fields.at(&path[..end]).is_some_and(|it| it.block);
            text += &path[start..end];
            text += if is_block { "[0]" } else { "" };
            start = end;
        }
        text + &path[start..]
    };
    let mut body = Body::default();
    body.comment(
        "Terraform would write this after an import. Delete the line to have edits applied.",
    );
    let paths: Vec<_> = paths.iter().map(spelled).collect();
    body.set("ignore_changes", hcl::list(&paths));
    body
}

fn members_of(kind: &Kind) -> Option<&Fields> {
    match kind {
        Kind::Object(members) => Some(members),
        Kind::List { of, .. } => members_of(of),
        _ => None,
    }
}

fn type_of(kind: &Kind) -> String {
    match kind {
        Kind::String => "string".to_owned(),
        Kind::Bool => "bool".to_owned(),
        Kind::Integer | Kind::Number => "number".to_owned(),
        Kind::List { of, .. } => format!("list({})", type_of(of)),
        Kind::Map(of) => format!("map({})", type_of(of)),
        Kind::Object(_) => "any".to_owned(),
    }
}
