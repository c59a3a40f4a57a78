//! Data sources: read now, or during apply if what they look at is about to change.

use trueup_config::Block;
use trueup_core::declared::{self, Occasion};
use trueup_core::plan::Action;
use trueup_core::schema::Fields;
use trueup_core::{Diagnostics, InstanceAddr, Object, ObjectAddr, Value, exposed};

use super::block::mistakes;
use super::decision::{Decision, object_plan};
use super::planner::{Aim, Planner};
use crate::adapters::Provider;
use crate::engine::wanted::data_failure;

impl Planner<'_> {
    pub(super) async fn data_source(
        &self,
        block: &Block,
        provider: &Provider,
        type_name: &str,
        fields: &Fields,
        instance: &InstanceAddr,
    ) {
        let (value, sensitive) = self
            .read_data(block, provider, type_name, fields, instance)
            .await
            .unwrap_or_else(|problems| {
                self.report(problems);
                (Value::Unknown, Vec::new())
            });
        self.report(
            self.evaluator
                .publish(instance, fields, &value, &sensitive)
                .err()
                .unwrap_or_default(),
        );
    }

    async fn read_data(
        &self,
        block: &Block,
        provider: &Provider,
        type_name: &str,
        fields: &Fields,
        instance: &InstanceAddr,
    ) -> Result<(Value, Vec<String>), Diagnostics> {
        let declaration = self.evaluator.declare(instance, fields)?;
        if !declaration.unsupported.is_empty() {
            return Err(mistakes(Ok(declaration)));
        }
        let mut arguments = declaration.value.clone();
        declared::add_defaults(fields, &mut arguments, Occasion::Creation);
        let provider_name = block.provider.to_string();
        if arguments.is_known() && !self.awaits_changes(block) {
            let read = self
                .cloud
                .data(provider, &provider_name, type_name, &arguments, false)
                .await;
            return Ok((
                read.map_err(|error| data_failure(instance, &declaration, &error))?,
                declaration.sensitive,
            ));
        }
        if self.aim == Aim::Change
            && (self.awaits_changes(block) || self.engine.options.terraform.is_none())
        {
            let address = ObjectAddr::from(instance.clone());
            let shown = object_plan(&address, type_name, &provider_name, Action::Read);
            self.decide(&address, Some(Decision { shown, step: None }));
        }
        // A data source may answer with another value than it was asked with, such as for `latest`.
        // So an argument is known only if the source repeats it today.
        let mut repeated = Object::new();
        if arguments.is_known()
            && let Ok(today) = self
                .cloud
                .data(provider, &provider_name, type_name, &arguments, false)
                .await
        {
            repeated.clone_from(arguments.as_object().unwrap_or(&Object::new()));
            repeated.retain(|name, argument| today.at(name) == Some(argument));
        }
        Ok((
            exposed::upcoming(fields, &Value::Object(repeated)),
            declaration.sensitive,
        ))
    }
}
