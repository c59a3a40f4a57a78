//! The paths in `ignore_changes`.

use trueup_core::schema::{Fields, Kind};
use trueup_core::{Diagnostic, FieldPath, Step};
use trueup_lang::Step as Written;

use super::decoder::field_named;
use crate::source::{Expr, suggest};

/// `None` for a path into something that trueup does not manage anyway.
pub(crate) fn ignored_path(
    expr: &Expr,
    type_name: &str,
    fields: &Fields,
) -> Result<Option<FieldPath>, Diagnostic> {
    let reference = trueup_lang::as_reference(&expr.tree).ok_or_else(|| {
        expr.error("`ignore_changes` takes attribute names, such as labels or labels[\"team\"]")
            .help("to ignore everything, write ignore_changes = all")
    })?;
    if reference.root == "timeouts" {
        return Ok(None);
    }
    let mut path = Vec::new();
    let (mut members, mut kind) = (Some(fields), None::<&Kind>);
    for step in [Written::Attribute(reference.root.clone())]
        .iter()
        .chain(&reference.steps)
    {
        let (name, index) = match step {
            Written::Attribute(name) => (Some(name.as_str()), None),
            Written::Index(key) => (
                key.as_str(),
                key.as_number()
                    .and_then(|number| usize::try_from(number.as_i64()?).ok()),
            ),
        };
        let next: &Kind = match (members, kind, name, index) {
            (Some(_), _, _, Some(0)) => continue,
            (Some(fields), _, Some(name), _) => match field_named(fields, name) {
                Some(field) => {
                    path.push(Step::Field(field.name.clone()));
                    &field.kind
                }
                None if fields.unsupported.iter().any(|known| known == name) => return Ok(None),
                None => {
                    let error = expr.error(format!(
                        "{type_name} has no attribute `{reference}` to ignore"
                    ));
                    return Err(suggest(
                        error,
                        name,
                        fields.iter().map(|field| field.name.as_str()),
                    ));
                }
            },
            (_, Some(Kind::Map(of)), Some(key), _) => {
                path.push(Step::Key(key.to_owned()));
                of
            }
            (_, Some(Kind::List { of, .. }), _, Some(index)) => {
                path.push(Step::Index(index));
                of
            }
            _ => {
                return Err(expr.error(format!(
                    "`{reference}` does not fit the type of `{}`",
                    FieldPath(path)
                )));
            }
        };
        kind = Some(next);
        members = if let Kind::Object(fields) = next {
            Some(fields)
        } else {
            None
        };
    }
    Ok(Some(FieldPath(path)))
}
