//! The objects in the state, as far as this connection has seen them. When the tool forces a
//! replacement, for `-replace`, a trigger or a taint, all that a provider gets is a create to plan.

use std::cell::RefCell;

use crate::change::Change;
use crate::protocol::Dynamic;
use crate::rest_of_plan::Object;

/// Each with the configuration that it was planned with, or null if it was only refreshed.
#[derive(Default)]
pub(crate) struct SeenInState(RefCell<Vec<(Object, Dynamic)>>);

impl SeenInState {
    pub(super) fn note(&self, object: Object, config: Dynamic) {
        self.0.borrow_mut().push((object, config));
    }

    /// The object that this create replaces. Only a create that follows another plan of the same
    /// resource `has_history`, and identical blocks are told apart by that alone.
    pub(super) fn replaced_by(&self, create: &Change, has_history: bool) -> Option<Object> {
        let (resource, wanted) = (&create.resource, create.config.attributes());
        let all = self.0.borrow();
        let mut of_type = all
            .iter()
            .rev()
            .filter(|it| it.0.type_name == resource.type_name);
        let found = of_type.find(|(object, config)| {
            resource.is_namesake(&wanted, &object.attributes)
                || (has_history && *config == create.config)
        });
        found.map(|(object, _)| object.clone())
    }
}
