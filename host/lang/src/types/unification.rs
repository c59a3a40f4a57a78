//! Finding the one type that several can all convert to.

use std::collections::HashSet;

use super::Type;

/// The type that all of `types` convert to, by Terraform's preferences, if there is one.
pub fn unify(types: &[Type]) -> Option<Type> {
    let first = types.first()?;
    if types.iter().all(|ty| ty == first) {
        return Some(first.clone());
    }
    let mut seen = HashSet::new();
    let decided: Vec<&Type> = types
        .iter()
        .filter(|ty| **ty != Type::Any && seen.insert(*ty))
        .collect();
    let has_any = types.contains(&Type::Any);
    let all = |test: fn(&Type) -> bool| decided.iter().all(|ty| test(ty));
    let is_one_kind = decided
        .windows(2)
        .all(|pair| std::mem::discriminant(pair[0]) == std::mem::discriminant(pair[1]));

    if is_one_kind && !all(Type::is_primitive) {
        return if has_any {
            Some(Type::Any)
        } else {
            unify_one_kind(&decided)
        };
    }
    if (all(|ty| matches!(ty, Type::Map(_) | Type::Object(_)))
        || all(|ty| matches!(ty, Type::List(_) | Type::Tuple(_))))
        && !has_any
        && let Some(ty) = unify_as_collection(&decided)
    {
        return Some(ty);
    }
    let mut candidates = decided.clone();
    candidates.sort_by_key(|ty| preference(ty));
    let found = candidates.into_iter().find(|to| {
        decided
            .iter()
            .all(|from| converted_type(from, to).is_some())
    });
    found.cloned().or(has_any.then_some(Type::Any))
}

/// Lower is better: the more general type loses nothing.
fn preference(ty: &Type) -> (u8, u8) {
    let own = match ty {
        Type::String | Type::List(_) | Type::Map(_) => 0,
        Type::Bool | Type::Number | Type::Tuple(_) | Type::Object(_) => 1,
        Type::Set(_) => 2,
        Type::Any => 3,
    };
    (own, ty.element().map_or(0, |element| preference(element).0))
}

fn unify_one_kind(types: &[&Type]) -> Option<Type> {
    let first = types.first()?;
    let same_shape = types.iter().all(|ty| match (first, ty) {
        (Type::Tuple(a), Type::Tuple(b)) => a.len() == b.len(),
        (Type::Object(a), Type::Object(b)) => a.keys().eq(b.keys()),
        _ => false,
    });
    if !same_shape {
        return unify_as_collection(types);
    }
    let rows: Vec<_> = types.iter().map(|ty| ty.members()).collect();
    let columns = (0..rows[0].len())
        .map(|at| unify(&rows.iter().map(|row| row[at].clone()).collect::<Vec<_>>()));
    let members: Vec<_> = columns.collect::<Option<_>>()?;
    Some(match first {
        Type::Object(attributes) => Type::object(attributes.keys().cloned().zip(members)),
        _ => Type::tuple(members),
    })
}

fn unify_as_collection(types: &[&Type]) -> Option<Type> {
    let members: Vec<_> = types.iter().flat_map(|ty| ty.members()).collect();
    let collection = types.first()?.with_element(unify(&members)?);
    types
        .iter()
        .all(|ty| converted_type(ty, &collection).is_some())
        .then_some(collection)
}

/// The type that a value of type `from` has once converted to `to`, whose `any` parts it fills
/// in. `None` if no such value could be converted.
pub(super) fn converted_type(from: &Type, to: &Type) -> Option<Type> {
    match (from, to) {
        (_, Type::Any) => Some(from.clone()),
        (Type::Any, _)
        | (Type::String, Type::Bool | Type::Number)
        | (Type::Bool | Type::Number, Type::String) => Some(to.clone()),
        _ if from == to => Some(to.clone()),
        (
            Type::List(_) | Type::Set(_) | Type::Tuple(_),
            Type::List(element) | Type::Set(element),
        )
        | (Type::Map(_) | Type::Object(_), Type::Map(element)) => {
            let members = from.members();
            let members: Vec<_> = members
                .iter()
                .map(|ty| converted_type(ty, element))
                .collect::<Option<_>>()?;
            Some(if members.is_empty() {
                to.clone()
            } else {
                to.with_element(unify(&members)?)
            })
        }
        (Type::Tuple(from), Type::Tuple(to)) if from.len() == to.len() => from
            .iter()
            .zip(to.iter())
            .map(|(from, to)| converted_type(from, to))
            .collect::<Option<Vec<_>>>()
            .map(Type::tuple),
        (Type::Object(_) | Type::Map(_), Type::Object(wanted)) => {
            let attribute = |name| {
                if let Type::Object(found) = from {
                    found.get(name)
                } else {
                    from.element()
                }
            };
            let attributes = wanted
                .iter()
                .map(|(name, to)| Some((name.clone(), converted_type(attribute(name)?, to)?)));
            attributes.collect::<Option<Vec<_>>>().map(Type::object)
        }
        _ => None,
    }
}
