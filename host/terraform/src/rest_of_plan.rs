//! What the rest of the plan does, which a provider is not told. It is gathered from the plan's calls
//! as they pass, or else read from the saved plan.

use std::cell::RefCell;

use tokio::sync::OnceCell;
use trueup_core::Value;

use crate::tool::{InState, SavedChange, Tool, Verb};

#[derive(Default)]
pub(crate) struct RestOfPlan {
    going: RefCell<Vec<Object>>,
    coming: RefCell<Vec<Object>>,
    staying: RefCell<Vec<Object>>,
    saved: OnceCell<Result<Vec<SavedChange>, String>>,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Object {
    pub type_name: String,
    pub attributes: Value,
}

impl From<&InState> for Object {
    fn from(it: &InState) -> Self {
        Self {
            type_name: it.address.type_name.clone(),
            attributes: it.attributes.clone(),
        }
    }
}

fn add(all: &mut Vec<Object>, object: Object) -> bool {
    let is_news = !all.contains(&object);
    all.extend(is_news.then_some(object));
    is_news
}

impl RestOfPlan {
    /// True if that is news.
    pub(crate) fn note_going(&self, object: Object) -> bool {
        add(&mut self.going.borrow_mut(), object)
    }

    /// True if that is news.
    pub(crate) fn note_coming(&self, object: Object) -> bool {
        add(&mut self.coming.borrow_mut(), object)
    }

    pub(crate) fn note_staying(&self, object: Object) {
        self.staying.borrow_mut().push(object);
    }

    /// What the plan keeps, updates or imports.
    pub(crate) fn staying(&self) -> Vec<Object> {
        self.staying.borrow().clone()
    }

    /// `None` unless a saved plan is being applied.
    pub(crate) async fn saved(&self, tool: &Tool) -> Result<Option<&[SavedChange]>, String> {
        let Verb::ApplySaved(path) = tool.verb() else {
            return Ok(None);
        };
        let reading = async || {
            let changes = tool.saved_changes(&path).await?;
            for it in &changes {
                let object = |json| {
                    Some(Object {
                        type_name: it.type_name.clone(),
                        attributes: Value::from_json(json)?,
                    })
                };
                let going = it.does("delete").then(|| object(&it.change.before));
                self.going.borrow_mut().extend(going.flatten());
                let coming = it.does("create").then(|| object(&it.change.after));
                self.coming.borrow_mut().extend(coming.flatten());
                let staying = (!it.does("delete")).then(|| object(&it.change.before));
                self.staying.borrow_mut().extend(staying.flatten());
            }
            Ok(changes)
        };
        let saved = self.saved.get_or_init(reading).await;
        saved.as_deref().map(Some).map_err(String::clone)
    }

    /// What the plan deletes or replaces, and what it creates.
    pub(crate) async fn going_and_coming(&self, tool: &Tool) -> Result<[Vec<Object>; 2], String> {
        self.saved(tool).await?;
        Ok([self.going.borrow().clone(), self.coming.borrow().clone()])
    }
}
