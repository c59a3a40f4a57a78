//! Changes to attributes that the provider has and the adapter lacks.

use trueup_core::schema::{Fields, Kind};

use super::Change;
use crate::notes::Reason;
use crate::protocol::{Dynamic, Step};

/// They are the provider's alone to deliver, and nobody reads them back.
pub(crate) fn unsupported_changes(change: &Change) -> Option<Reason> {
    let mut paths = Vec::new();
    let values = [&change.prior, &change.config, &change.planned];
    collect(&change.resource.schema.fields, "", values, &mut paths);
    paths.retain(|it| it != "timeouts");
    paths.dedup();
    let paths = paths.join(", ");
    (!paths.is_empty()).then(|| Reason(format!("its adapter does not know {paths}")))
}

fn collect(fields: &Fields, prefix: &str, values: [&Dynamic; 3], found: &mut Vec<String>) {
    match values[2] {
        Dynamic::List(items) => {
            for at in 0..items.len() {
                let items = values.map(|it| it.at(&[Step::Index(at)]));
                collect(fields, prefix, items, found);
            }
        }
        Dynamic::Object(members) => {
            for name in members.keys() {
                let values @ [prior, config, planned] = values.map(|it| it.member(name));
                let field = fields
                    .iter()
                    .find(|it| it.name == *name || it.aliases.contains(name));
                let kind = field.map(|it| match &it.kind {
                    Kind::List { of, .. } => of,
                    other => other,
                });
                // What the provider works out for itself is no wish of the user's.
                let is_wish = !config.is_blank() || planned.is_blank();
                match kind {
                    _ if !is_wish || prior.is_like(planned) => {}
                    Some(Kind::Object(inner)) => {
                        collect(inner, &format!("{prefix}{name}."), values, found)
                    }
                    Some(_) => {}
                    None => found.push(format!("{prefix}{name}")),
                }
            }
        }
        _ => {}
    }
}
