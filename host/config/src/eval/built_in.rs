//! The two types that Terraform has without any provider.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use trueup_core::schema::Fields;
use trueup_core::{Diagnostic, Diagnostics, InstanceAddr, Mode};
use trueup_lang::{Name, Type, Value};

use super::shape::Shape;
use super::{Evaluator, stored};
use crate::{Block, Config};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuiltIn {
    /// It has no record: its value is what the files say now.
    TerraformData,
    RemoteState,
}

impl BuiltIn {
    pub fn of(block: &Block) -> Option<Self> {
        match (block.address.mode, block.address.type_name.as_str()) {
            (Mode::Managed, "terraform_data") => Some(Self::TerraformData),
            (Mode::Data, "terraform_remote_state") => Some(Self::RemoteState),
            _ => None,
        }
    }

    fn arguments(self) -> &'static [&'static str] {
        match self {
            Self::TerraformData => &["input", "triggers_replace"],
            Self::RemoteState => &["backend", "config", "workspace", "defaults"],
        }
    }
}

impl Config {
    /// Why only Terraform can do what a built-in block asks for, if that is so.
    pub fn needs_terraform(&self, block: &Block) -> Option<Diagnostic> {
        let resource = self.tree.resource(block.id);
        let (address, lifecycle) = (&block.address, &resource.lifecycle);
        if let Some(refusal) = resource.refusals.first() {
            return Some(Diagnostic {
                message: format!("{address}: {}", refusal.message),
                ..refusal.clone()
            });
        }
        let setting = if lifecycle.ignore_all || !lifecycle.ignore_changes.is_empty() {
            "ignore_changes"
        } else if lifecycle.prevent_destroy {
            "prevent_destroy"
        } else {
            return None;
        };
        let problem = Diagnostic::error(format!(
            "{address}: `{setting}` is not supported here, because trueup keeps no earlier value of it"
        ));
        let help =
            "remove it, or leave the block to Terraform and give trueup its state as --tfstate";
        Some(problem.at(block.location.clone()).help(help))
    }

    /// Refuses the arguments that the type does not have.
    pub fn check_built_in(&self, block: &Block, kind: BuiltIn) -> Result<(), Diagnostics> {
        let (body, name) = (&self.tree.resource(block.id).body, &block.address.type_name);
        let mut problems = body.strangers(name, kind.arguments());
        if kind == BuiltIn::RemoteState && body.get("backend").is_none() {
            let problem = Diagnostic::error(format!("`backend` of {name} is required"));
            problems.push(problem.at(block.location.clone()));
        }
        match problems.is_empty() {
            true => Ok(()),
            false => Err(Diagnostics(problems)),
        }
    }
}

/// Where a `terraform_remote_state` says that another stack's state is.
pub struct Backend {
    pub name: String,
    pub workspace: Option<String>,
    /// Without nulls.
    pub settings: BTreeMap<String, Setting>,
    /// Whether the name, the workspace or the names of the settings must not be shown.
    pub is_sensitive: bool,
}

pub struct Setting {
    pub value: Json,
    pub is_sensitive: bool,
}

type Arguments = BTreeMap<&'static str, Value>;

impl Evaluator<'_> {
    /// With `refuses_id`, reading the id is an error. Otherwise it is unknown.
    pub fn publish_terraform_data(
        &self,
        instance: &InstanceAddr,
        refuses_id: bool,
    ) -> Result<(), Diagnostics> {
        let block = self.block_of(instance)?;
        let mut attributes = self.built_in_arguments(instance, BuiltIn::TerraformData)?;
        attributes.insert("output", attributes["input"].clone());
        attributes.insert("id", Value::unknown(Type::String));
        if refuses_id {
            let fields = Fields {
                unsupported: vec!["id".to_owned()],
                ..Fields::default()
            };
            self.shape_of(block, || Shape::of_resource(&fields, &self.config.mentions));
        }
        self.publish_value(block, instance, Value::object(attributes))
    }

    /// `None` while that is unknown.
    pub fn backend(&self, instance: &InstanceAddr) -> Result<Option<Backend>, Diagnostics> {
        let block = self.block_of(instance)?;
        let arguments = self.built_in_arguments(instance, BuiltIn::RemoteState)?;
        let misfit = |name: &str, wanted: &str| {
            let body = &self.config.tree.resource(block.id).body;
            let line = body.get(name).map_or(&block.location, |it| &it.location);
            Diagnostic::error(format!("`{name}` of {instance} must be {wanted}")).at(line.clone())
        };
        for name in ["config", "defaults"] {
            let value = &arguments[name];
            if !(value.is_null() || value.is_unknown() || value.as_fields().is_some()) {
                return Err(misfit(name, "an object").into());
            }
        }
        let [name, workspace, config] = ["backend", "workspace", "config"].map(|it| &arguments[it]);
        if name.has_unknown() || workspace.has_unknown() || config.has_unknown() {
            return Ok(None);
        }
        let text = |name: &str| {
            let text = trueup_lang::convert(&arguments[name], &Type::String).ok();
            let text = text.and_then(|it| it.as_str().map(str::to_owned));
            text.ok_or_else(|| misfit(name, "a string"))
        };
        let settings = config.as_fields().into_iter().flatten();
        let settings = settings.filter(|(_, it)| !it.is_null()).map(|(key, it)| {
            let setting = Setting {
                value: it.to_json().unwrap_or_default(),
                is_sensitive: it.has_sensitive(),
            };
            (key.to_string(), setting)
        });
        Ok(Some(Backend {
            name: text("backend")?,
            workspace: (!workspace.is_null())
                .then(|| text("workspace"))
                .transpose()?,
            settings: settings.collect(),
            is_sensitive: [name, workspace, config].iter().any(|it| it.is_sensitive()),
        }))
    }

    /// `outputs` are as a state file has them, or `None` if the state has not been read.
    pub fn publish_remote_state(
        &self,
        instance: &InstanceAddr,
        outputs: Option<&serde_json::Map<String, Json>>,
    ) -> Result<(), Diagnostics> {
        let mut attributes = self.built_in_arguments(instance, BuiltIn::RemoteState)?;
        let defaults = &attributes["defaults"];
        let outputs = outputs.filter(|_| !defaults.is_unknown()).map(|outputs| {
            let mut all: BTreeMap<Name, Value> = BTreeMap::new();
            for (name, value) in defaults.as_fields().into_iter().flatten() {
                all.insert(
                    name.clone(),
                    value.clone().sensitive_if(defaults.is_sensitive()),
                );
            }
            for (name, output) in outputs {
                all.insert(name.as_str().into(), stored::output(output));
            }
            Value::object(all)
        });
        let outputs = outputs.unwrap_or_else(|| Value::unknown(Type::Any));
        attributes.insert("outputs", outputs);
        self.publish_value(
            self.block_of(instance)?,
            instance,
            Value::object(attributes),
        )
    }

    /// Null for those that are not written, once the preconditions hold.
    fn built_in_arguments(
        &self,
        instance: &InstanceAddr,
        kind: BuiltIn,
    ) -> Result<Arguments, Diagnostics> {
        let block = self.block_of(instance)?;
        let resource = self.config.tree.resource(block.id);
        let context = self.instance_context(block, instance)?;
        context.check(&resource.lifecycle.preconditions, || {
            format!("a precondition of {instance} failed")
        })?;
        let mut arguments = Arguments::new();
        for &name in kind.arguments() {
            let value = resource.body.get(name).map(|expr| context.eval(expr));
            arguments.insert(name, value.transpose()?.unwrap_or_else(Value::null));
        }
        Ok(arguments)
    }
}
