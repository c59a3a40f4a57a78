//! Which cases an adapter's manifest calls for.

use trueup_core::ObjectAddr;
use trueup_core::schema::{Field, Manifest};

use super::home::homes;
use super::samples::leaves;
use super::script::{self, Step};

/// One object, from its creation to its deletion.
#[derive(Clone, Debug)]
pub struct Case {
    /// The type, and then the field's path in its block, such as `acme_cluster.node_pool.labels`.
    pub name: String,
    pub type_name: String,
    /// `None` for the cases that import and replace.
    pub field: Option<Field>,
    /// The pool that its steps may replace.
    pub(super) pool: Option<ObjectAddr>,
    /// Without the delete that ends every case. Empty if the field has no samples.
    pub(super) steps: Vec<Step>,
}

/// One for each type, one for the replacement of each kind of pool, and one for each updatable field in each place where it can be declared.
pub fn cases(manifest: &Manifest) -> Vec<Case> {
    let mut cases = Vec::new();
    for home in homes(manifest) {
        let mut leaves = leaves(&home.schema.fields);
        leaves.retain(|leaf| home.path_in_block(&leaf.path).is_some());
        let type_name = home.type_name;
        let case = |name, field, steps| Case {
            name,
            type_name: type_name.to_owned(),
            field,
            pool: home.pool_address(),
            steps,
        };
        cases.extend(
            home.name()
                .map(|name| case(name, None, script::for_type(home, &leaves))),
        );
        if let Some(name) = home.name().filter(|_| home.pool_address().is_some()) {
            let steps = script::for_replacement(home);
            cases.push(case(format!("{name} (replacement)"), None, steps));
        }
        for leaf in &leaves {
            let name = format!(
                "{type_name}.{}",
                home.path_in_block(&leaf.path).unwrap_or_default()
            );
            cases.push(case(
                name,
                Some(leaf.field.clone()),
                script::for_field(home, &leaves, leaf),
            ));
        }
    }
    cases
}
