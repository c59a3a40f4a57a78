//! Which cases an adapter's manifest calls for.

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
    /// `None` for the case that imports.
    pub field: Option<Field>,
    /// Without the delete that ends every case. Empty if the field has no samples.
    pub(super) steps: Vec<Step>,
}

/// One for each type, and one for each updatable field in each place where it can be declared.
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
            steps,
        };
        cases.extend(
            home.name()
                .map(|name| case(name, None, script::for_type(home, &leaves))),
        );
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
