//! Merging `override.tf` and `*_override.tf` into the other files of a folder.

use trueup_core::{Diagnostic, Diagnostics};

use super::{Body, Section};

pub(super) fn apply(base: &mut Vec<Section>, overrides: Vec<Section>, problems: &mut Diagnostics) {
    for section in overrides {
        match section.kind.as_str() {
            // Later provider requirements already win over earlier ones.
            "terraform" => base.push(section),
            "locals" => {
                for local in section.body.attributes {
                    let blocks = base.iter_mut().filter(|one| one.kind == "locals");
                    let mut locals = blocks.flat_map(|one| &mut one.body.attributes);
                    match locals.find(|one| one.name == local.name) {
                        Some(original) => *original = local,
                        None => problems
                            .push(no_original(&format!("local.{}", local.name)).at(local.location)),
                    }
                }
            }
            "moved" | "removed" | "import" => problems.push(
                Diagnostic::error(format!(
                    "an override file cannot hold a `{}` block",
                    section.kind
                ))
                .at(section.location),
            ),
            _ => match base
                .iter_mut()
                .find(|one| identity(one) == identity(&section))
            {
                Some(original) => merge(&mut original.body, section.body),
                None if section.kind == "provider" => base.push(section),
                None => {
                    let name = format!("{} {}", section.kind, section.labels.join("."));
                    problems.push(no_original(&name).at(section.location));
                }
            },
        }
    }
}

fn no_original(name: &str) -> Diagnostic {
    Diagnostic::error(format!("there is no {name} to override"))
        .help("an override file only changes what the other files declare")
}

fn identity(section: &Section) -> (&str, &[String], Option<&str>) {
    let alias = section
        .body
        .get("alias")
        .filter(|_| section.kind == "provider");
    (
        &section.kind,
        &section.labels,
        alias.and_then(|alias| alias.tree.as_str()),
    )
}

/// An argument replaces its namesake, and a block all blocks of its kind. `lifecycle` is merged.
fn merge(original: &mut Body, mut changes: Body) {
    for lifecycle in changes.take_sections("lifecycle") {
        match original
            .sections
            .iter_mut()
            .find(|one| one.kind == "lifecycle")
        {
            Some(existing) => merge(&mut existing.body, lifecycle.body),
            None => original.sections.push(lifecycle),
        }
    }
    let replaced = |name: &str| {
        changes.get(name).is_some() || changes.sections.iter().any(|one| one.field_name() == name)
    };
    original.attributes.retain(|one| !replaced(&one.name));
    original.sections.retain(|one| !replaced(one.field_name()));
    original.attributes.extend(changes.attributes);
    original.sections.extend(changes.sections);
}
