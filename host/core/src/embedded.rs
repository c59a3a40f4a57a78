//! Children that are declared inside their parent's block, such as a cluster's default pool.

use crate::schema::{
    ChangeEffect, Embedded, Embedding, Field, Fields, INLINE_IN, Kind, ResourceSchema,
};
use crate::{ChildKey, Desired, FieldPath, Ignored, Step, Value, covers, secrecy};

/// Whether this top-level field describes children rather than the resource itself.
pub fn declares_children(schema: &ResourceSchema, name: &str) -> bool {
    schema.embedded.iter().any(|embedded| {
        embedded.field == name
            || embedded
                .implicit
                .iter()
                .any(|implicit| implicit.fields.values().any(|field| field == name))
    })
}

/// The switch under which the parent has no implicit child, if one is on.
pub(crate) fn switched_off_by<'a>(implicit: &'a Embedding, parent: &Value) -> Option<&'a String> {
    let mut switches = implicit.removed_if.iter().chain(&implicit.absent_if);
    switches.find(|path| parent.at(path) == Some(&Value::Bool(true)))
}

/// Whether this top-level field describes an implicit child that the parent goes without.
pub(crate) fn describes_absent_child(schema: &ResourceSchema, parent: &Value, name: &str) -> bool {
    let mut implicit = schema.embedded.iter().flat_map(|it| &it.implicit);
    implicit.any(|implicit| {
        implicit.fields.values().any(|field| field == name)
            && switched_off_by(implicit, parent).is_some()
    })
}

/// Whether the parent, as it was declared then, went without its implicit child.
pub fn had_no_implicit_child(schema: &ResourceSchema, prior: &Value) -> bool {
    let mut implicit = schema.embedded.iter().flat_map(|it| &it.implicit);
    implicit.any(|implicit| switched_off_by(implicit, prior).is_some())
}

/// The blocks in which a resource's value describes its children.
pub fn child_blocks(schema: &ResourceSchema) -> impl Iterator<Item = &Field> {
    schema
        .fields
        .iter()
        .filter(|field| field.block && declares_children(schema, &field.name))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Declared,
    /// The parent is created with it and the files say nothing more, so it is looked after but not
    /// made separately.
    Incidental,
    /// The parent is created with it, and it is then deleted.
    CreationOnly,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Child {
    pub key: ChildKey,
    pub role: Role,
    /// Without the fields that link it to the parent.
    pub written: Value,
    /// Its position among the parent's blocks; `None` for the implicit child.
    pub position: Option<usize>,
    pub ignored: Ignored,
    pub sensitive: Vec<String>,
}

/// The children that a parent's value declares, or `None` while that is unknown. Those of a repeated
/// block are keyed by name, so moving a block in the file changes nothing.
pub fn children(
    (parent_schema, embedded): (&ResourceSchema, &Embedded),
    child_schema: &ResourceSchema,
    parent: &Value,
    ignored: &Ignored,
    sensitive: &[String],
) -> Option<Vec<Child>> {
    let naming = child_schema.naming.as_ref();
    let name_field = naming.map_or("name", |naming| &naming.field);
    if let Some(fields) = single_block(parent_schema, &embedded.field)
        && let Some(block) = parent.at(&embedded.field)
    {
        let names = block.as_object()?.keys().filter(|name| *name != name_field);
        let mut written = block.clone();
        written.put(INLINE_IN, Some(embedded.field.as_str().into()));
        return Some(vec![Child {
            key: ChildKey::single(&embedded.field),
            role: Role::Declared,
            written,
            position: Some(0),
            ignored: ignored_in_single((embedded, fields), child_schema, ignored),
            sensitive: sensitive_in_single(&embedded.field, names, sensitive),
        }]);
    }
    let blocks = match parent.at(&embedded.field) {
        Some(blocks) => blocks.as_list()?,
        None => &[],
    };
    let mut found: Vec<Child> = Vec::new();
    for (position, block) in blocks.iter().enumerate() {
        let prefix = naming.and_then(|naming| block.at(naming.prefix_field.as_deref()?));
        let mut key = match block.at(name_field).or(prefix) {
            Some(name) if name.as_str() != Some("") => name.as_str()?.to_owned(),
            _ => format!("#{position}"),
        };
        if block.at(name_field).is_none() && found.iter().any(|child| child.key.key == key) {
            key = format!("{key}#{position}");
        }
        let own = [Step::Field(embedded.field.clone()), Step::Index(position)];
        let paths: Vec<_> = ignored
            .paths
            .iter()
            .filter_map(|path| path.0.strip_prefix(&own))
            .map(|rest| FieldPath(rest.to_vec()))
            .collect();
        let all = ignored.covers(&embedded.field) || paths.iter().any(|path| path.0.is_empty());
        // The mark is on the list as a whole, so it may be on any field but the name in the address.
        let is_sensitive = secrecy::reveals(sensitive, &embedded.field);
        let members = block
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, _)| name);
        found.push(Child {
            key: ChildKey {
                field: embedded.field.clone(),
                key,
            },
            role: Role::Declared,
            written: block.clone(),
            position: Some(position),
            ignored: Ignored { all, paths },
            sensitive: members
                .filter(|name| is_sensitive && *name != name_field)
                .cloned()
                .collect(),
        });
    }

    let Some(implicit) = &embedded.implicit else {
        return Some(found);
    };
    let is_true = |path: &String| match parent.at(path) {
        Some(Value::Unknown) => None,
        value => Some(value == Some(&Value::Bool(true))),
    };
    for path in &implicit.absent_if {
        if is_true(path)? {
            return Some(found);
        }
    }
    let declared = || {
        implicit
            .fields
            .iter()
            .filter_map(|(own, parents)| Some((own, parents, parent.at(parents)?)))
    };
    let position = found
        .iter()
        .position(|child| child.key.key == implicit.name)
        .or_else(|| {
            (found.is_empty() || declared().next().is_some()).then(|| {
                let matters = |own: &String| {
                    child_schema
                        .fields
                        .get(own)
                        .is_some_and(|field| field.effect > ChangeEffect::CreateOnly)
                };
                let mut written = Value::empty_object();
                written.put(name_field, Some(implicit.name.as_str().into()));
                found.push(Child {
                    key: ChildKey {
                        field: embedded.field.clone(),
                        key: implicit.name.clone(),
                    },
                    role: if declared().any(|(own, ..)| matters(own)) {
                        Role::Declared
                    } else {
                        Role::Incidental
                    },
                    written,
                    position: None,
                    ignored: Ignored {
                        all: ignored.all,
                        paths: Vec::new(),
                    },
                    sensitive: Vec::new(),
                });
                found.len() - 1
            })
        });
    if let Some(child) = position.map(|position| &mut found[position]) {
        for (own, _, value) in declared() {
            if child.written.at(own).is_none() {
                child.written.put(own, Some(value.clone()));
            }
        }
        for (own, parents) in &implicit.fields {
            let under = ignored
                .paths
                .iter()
                .filter_map(|path| path.0.strip_prefix(&[Step::Field(parents.clone())]));
            child
                .ignored
                .paths
                .extend(under.map(|rest| FieldPath([&[Step::Field(own.clone())], rest].concat())));
            let secret = sensitive.iter().filter(|path| covers(parents, path));
            child
                .sensitive
                .extend(secret.map(|path| format!("{own}{}", &path[parents.len()..])));
        }
        if implicit.removed_if.as_ref().map_or(Some(false), is_true)? {
            child.role = Role::CreationOnly;
        }
    }
    Some(found)
}

/// A field that only the block has stands for some that only the child has, and nothing says which.
fn ignored_in_single(
    (embedded, block): (&Embedded, &Fields),
    child_schema: &ResourceSchema,
    ignored: &Ignored,
) -> Ignored {
    let own = [Step::Field(embedded.field.clone())];
    let within = (ignored.paths.iter()).filter_map(|path| path.0.strip_prefix(&own));
    let (mut paths, derived): (Vec<_>, Vec<_>) = within
        .map(|rest| FieldPath(rest.to_vec()))
        .filter(|path| !path.0.is_empty())
        .partition(|path| {
            matches!(&path.0[0], Step::Field(name) if child_schema.fields.get(name).is_some())
        });
    if !derived.is_empty() {
        let names = child_schema.fields.iter().map(|field| &field.name);
        let lacking =
            names.filter(|it| block.get(it).is_none() && !embedded.link.contains_key(*it));
        paths.extend(lacking.map(|name| FieldPath::dotted(name)));
    }
    Ignored {
        all: ignored.covers(&embedded.field),
        paths,
    }
}

fn sensitive_in_single<'n>(
    field: &str,
    members: impl Iterator<Item = &'n String>,
    sensitive: &[String],
) -> Vec<String> {
    if sensitive.iter().any(|path| path == field) {
        return members.cloned().collect();
    }
    let within = (sensitive.iter()).filter_map(|path| path.strip_prefix(field)?.strip_prefix('.'));
    within.map(str::to_owned).collect()
}

/// The path in the parent's block that declares a child's path, to point at its line.
pub fn origin(
    (schema, embedded): (&ResourceSchema, &Embedded),
    position: Option<usize>,
    path: &str,
) -> String {
    if single_block(schema, &embedded.field).is_some_and(|fields| fields.at(path).is_some()) {
        return format!("{}.{path}", embedded.field);
    }
    let (first, rest) = path.split_at(path.find('.').unwrap_or(path.len()));
    let implicit = embedded
        .implicit
        .as_ref()
        .and_then(|implicit| implicit.fields.get(first));
    match (position, implicit) {
        (None, Some(parents)) => format!("{parents}{rest}"),
        _ => embedded.field.clone(),
    }
}

/// The fields of the single block that holds this child, if it is one.
pub fn single_block<'s>(schema: &'s ResourceSchema, field: &str) -> Option<&'s Fields> {
    match &schema.fields.get(field)?.kind {
        Kind::Object(fields) => Some(fields),
        _ => None,
    }
}

/// Lays a single block's child over that block, both as expressions see them. The parent's own
/// reading cannot be trusted to know which of its children that is.
pub fn expose_single(schema: &ResourceSchema, parent: &mut Value, child: &Desired, seen: &Value) {
    let Some(key) = child.address.child.as_ref().filter(|it| it.is_single()) else {
        return;
    };
    let block = single_block(schema, &key.field).into_iter();
    for field in block.flat_map(|fields| fields.iter()) {
        if child.kind.schema.fields.get(&field.name).is_some() {
            let path = format!("{}.{}", key.field, field.name);
            parent.put(&path, seen.at(&field.name).cloned());
        }
    }
}
