//! What `--ignore` exempts, and which of those flags exempt nothing.

use trueup_config::Declaration;
use trueup_core::schema::{Fields, Kind};
use trueup_core::{Diagnostic, FieldPath, ObjectAddr, overlaps};

use crate::engine::Engine;

impl Engine<'_> {
    /// The paths that the flags name for this object.
    pub(super) fn ignored_by_flag(
        &self,
        address: &ObjectAddr,
        fields: &Fields,
        declaration: &Declaration,
    ) -> Vec<FieldPath> {
        let path_in = |flag: &String| {
            let names = [address.to_string(), address.instance.block().to_string()];
            let own = (names.iter()).find_map(|name| flag.strip_prefix(name)?.strip_prefix('.'));
            let path: FieldPath = own.unwrap_or(flag).parse().ok()?;
            if names_something(&path.split_field().0, fields, declaration) {
                self.heeded_ignores.borrow_mut().insert(flag.clone());
            }
            Some(path)
        };
        self.options.ignore.iter().filter_map(path_in).collect()
    }

    /// Not errors, because one command may check several folders with the same flags.
    pub(in crate::engine) fn idle_ignores(&self) -> Vec<Diagnostic> {
        let heeded = self.heeded_ignores.borrow();
        let idle = (self.options.ignore.iter()).filter(|flag| !heeded.contains(*flag));
        idle.map(|flag| {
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
