//! Labels for resources and variables, made from names that may be any text.

use std::collections::BTreeSet;

const LONGEST: usize = 80;

/// The addresses that are in use, such as `some_type.main` and `var.token`.
pub(super) struct Labels(pub BTreeSet<String>);

impl Labels {
    /// An identifier that resembles `name`, and that nothing else under `kind` has.
    pub(super) fn fresh(&mut self, kind: &str, name: &str) -> String {
        let words = name.split(|it: char| !it.is_ascii_alphanumeric());
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        let mut stem = words.join("_").to_ascii_lowercase();
        stem.truncate(LONGEST);
        if stem.is_empty() {
            stem.push_str("unnamed");
        } else if stem.starts_with(|it: char| it.is_ascii_digit()) {
            stem.insert(0, '_');
        }
        let (mut label, mut number) = (stem.clone(), 1);
        while !self.0.insert(format!("{kind}.{label}")) {
            number += 1;
            label = format!("{stem}_{number}");
        }
        label
    }
}
