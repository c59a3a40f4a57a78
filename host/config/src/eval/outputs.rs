//! The root module's outputs.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};
use trueup_core::{Diagnostic, Diagnostics, state};
use trueup_lang::Type;

use super::{Evaluator, Failure};
use crate::config::in_reading_order;
use crate::tree::ROOT;

#[derive(Clone, Debug, PartialEq)]
pub struct OutputValue {
    /// `None` while any part of it is unknown.
    pub known: Option<state::Output>,
    pub sensitive: bool,
}

impl Evaluator<'_> {
    /// Leaves out null outputs and, with a warning, those that need something unsupported. One
    /// that holds anything sensitive is sensitive, whether or not it says so.
    pub fn outputs(&self) -> (BTreeMap<String, OutputValue>, Diagnostics) {
        let (mut values, mut problems) = (BTreeMap::new(), Diagnostics::default());
        let outputs = self.config.tree[ROOT].module.outputs.iter();
        for (name, output) in outputs.filter(|_| !self.config.is_partial) {
            match self.output(&self.frames.root, name) {
                Ok(value) if value.is_null() => {}
                Ok(value) => {
                    let sensitive = value.has_sensitive();
                    let known = value.to_json().map(|json| state::Output {
                        value: json,
                        type_json: type_json(&value.ty()),
                        sensitive,
                    });
                    values.insert(name.clone(), OutputValue { known, sensitive });
                }
                Err(failure) if failure.unsupported && !self.lacks_variable(&failure) => {
                    problems.0.extend(failure.problems.0.iter().map(|cause| {
                        Diagnostic::warning(format!(
                            "output `{name}` is left out: {}",
                            cause.message
                        ))
                        .at(output.location.clone())
                    }))
                }
                Err(failure) => problems.append(failure),
            }
        }
        (values, in_reading_order(problems))
    }

    pub(super) fn lacks_variable(&self, failure: &Failure) -> bool {
        let mut unset = self.config.unset.values();
        self.config.outputs_need_variables && unset.any(|it| failure.problems.0.contains(it))
    }
}

/// In the notation of `terraform output -json`.
fn type_json(ty: &Type) -> Json {
    match ty {
        Type::Any => json!("dynamic"),
        Type::Bool | Type::Number | Type::String => json!(ty.to_string()),
        Type::List(element) => json!(["list", type_json(element)]),
        Type::Set(element) => json!(["set", type_json(element)]),
        Type::Map(element) => json!(["map", type_json(element)]),
        Type::Tuple(elements) => json!(["tuple", elements.iter().map(type_json).collect::<Json>()]),
        Type::Object(attributes) => {
            json!([
                "object",
                attributes
                    .iter()
                    .map(|(name, ty)| (&**name, type_json(ty)))
                    .collect::<Json>()
            ])
        }
    }
}
