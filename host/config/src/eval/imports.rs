//! `import` blocks.

use std::collections::BTreeSet;

use trueup_core::{Diagnostic, Diagnostics, InstanceAddr, InstanceKey, Location, Target};
use trueup_lang::{Type, Value};

use super::{Context, Evaluator, Outcome};
use crate::config::in_reading_order;
use crate::module::{ImportBlock, Repetition, target};
use crate::tree::ROOT;

#[derive(Clone, Debug)]
pub struct Import {
    pub to: InstanceAddr,
    pub id: String,
    pub location: Location,
}

impl Evaluator<'_> {
    pub fn imports(&self) -> Result<Vec<Import>, Diagnostics> {
        self.imports_of(|_| true)
    }

    /// Leaves the blocks for other resource types unevaluated, so that they are no obstacle.
    pub fn imports_of(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<Import>, Diagnostics> {
        let (mut imports, mut problems) = (Vec::new(), Diagnostics::default());
        for block in &self.config.tree[ROOT].module.imports {
            let any_instance = target::<Diagnostic>(&block.to, |_| Ok(Value::from(0)));
            if matches!(any_instance, Ok((Target::Resource(to), _)) if !is_wanted(&to.type_name)) {
                continue;
            }
            match self.imports_in(block) {
                Ok(more) => imports.extend(more),
                Err(failure) => problems.append(failure),
            }
        }
        let mut seen = BTreeSet::new();
        for repeat in imports.iter().filter(|import| !seen.insert(&import.to)) {
            problems.push(
                Diagnostic::error(format!("{} is imported twice", repeat.to))
                    .at(repeat.location.clone()),
            );
        }
        if problems.has_errors() {
            Err(in_reading_order(problems))
        } else {
            Ok(imports)
        }
    }

    fn imports_in(&self, block: &ImportBlock) -> Outcome<Vec<Import>> {
        let mut context = Context::new(self, self.frames.root.clone());
        let Some(each) = block.repetition.expr() else {
            return Ok(vec![self.import(block, &context)?]);
        };
        let value = context.eval(each)?;
        let elements = value.entries().filter(|_| !value.is_sensitive());
        let elements = elements.ok_or_else(|| {
            each.error("`for_each` needs a collection that is known and not sensitive")
                .help(KNOWN_EARLY)
        })?;
        let imports = elements.into_iter().map(|element| {
            context.element = element;
            self.import(block, &context)
        });
        imports.collect()
    }

    fn import(&self, block: &ImportBlock, context: &Context) -> Outcome<Import> {
        let to = match target(&block.to, |key| context.eval(key))? {
            (Target::Resource(to), attributes)
                if attributes.is_empty() && to.mode == trueup_core::Mode::Managed =>
            {
                to
            }
            _ => {
                return Err(block
                    .to
                    .error("`to` must be the address of a resource")
                    .into());
            }
        };
        let declared = self.block_of(&to).map_err(|problem| {
            problem
                .at(block.to.location.clone())
                .help("write its `resource` block first")
        })?;
        let key_fits = match self.config.tree.resource(declared.id).repetition {
            Repetition::Count(_) => matches!(to.key, Some(InstanceKey::Index(_))),
            Repetition::ForEach(_) => matches!(to.key, Some(InstanceKey::Name(_))),
            Repetition::Once | Repetition::Enabled(_) => to.key.is_none(),
        };
        if !key_fits {
            let error = block
                .to
                .error(format!("{to} is not an instance of {}", declared.address));
            return Err(error.help("`count` needs a key such as [0], `for_each` one such as [\"a\"], and other blocks none").into());
        }
        let expr = block.id.as_ref().ok_or_else(|| {
            Diagnostic::error("this `import` block needs `id`; `identity` is not supported")
                .at(block.location.clone())
        })?;
        let id = context.eval_as(expr, &Type::String)?;
        match id.as_str() {
            _ if id.is_sensitive() => Err(expr.error("an import id cannot be sensitive").into()),
            None => Err(expr
                .error("this import id is not known before planning")
                .help(KNOWN_EARLY)
                .into()),
            Some("") => Err(expr.error("an import id cannot be empty").into()),
            Some(id) => Ok(Import {
                to,
                id: id.to_owned(),
                location: block.location.clone(),
            }),
        }
    }
}

const KNOWN_EARLY: &str =
    "an `import` block can use variables and locals, but no resource or data source";
