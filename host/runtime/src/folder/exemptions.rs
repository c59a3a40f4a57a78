//! What `--ignore` exempts, and which of those flags exempt nothing.

use std::cell::Cell;

use trueup_config::Declaration;
use trueup_core::schema::{Fields, Kind};
use trueup_core::{Diagnostic, FieldPath, ObjectAddr, overlaps};

/// Each flag, and whether it has named a field of some object.
pub(super) struct Exemptions(Vec<(String, Cell<bool>)>);

impl Exemptions {
    pub(super) fn new(flags: &[String]) -> Self {
        Self(
            flags
                .iter()
                .map(|flag| (flag.clone(), Cell::new(false)))
                .collect(),
        )
    }

    /// The paths that the flags name for this object.
    pub(super) fn paths(
        &self,
        address: &ObjectAddr,
        fields: &Fields,
        declaration: &Declaration,
    ) -> Vec<FieldPath> {
        let path_in = |(flag, is_heeded): &(String, Cell<bool>)| {
            let names = [address.to_string(), address.instance.block().to_string()];
            let own = (names.iter()).find_map(|name| flag.strip_prefix(name)?.strip_prefix('.'));
            let path: FieldPath = own.unwrap_or(flag).parse().ok()?;
            is_heeded.set(
                is_heeded.get() || names_something(&path.split_field().0, fields, declaration),
            );
            Some(path)
        };
        self.0.iter().filter_map(path_in).collect()
    }

    /// Not errors, because one command may check several folders with the same flags.
    pub(super) fn idle(&self) -> Vec<Diagnostic> {
        let idle = self.0.iter().filter(|(_, is_heeded)| !is_heeded.get());
        idle.map(|(flag, _)| {
            Diagnostic::warning(format!(
                "--ignore {flag} names no field of any resource here"
            ))
            .help("give a path as a plan shows it, alone or after the resource's address")
        })
        .collect()
    }
}

/// A field, a key of a map that is written as a name, or an attribute that trueup cannot manage.
fn names_something(path: &str, fields: &Fields, declaration: &Declaration) -> bool {
    let mut outer = (path.match_indices('.')).filter_map(|(end, _)| fields.at(&path[..end]));
    fields.at(path).is_some()
        || outer.any(|field| !matches!(field.kind, Kind::Object(_)))
        || (declaration.unsupported.iter()).any(|(unsupported, _)| overlaps(unsupported, path))
}
