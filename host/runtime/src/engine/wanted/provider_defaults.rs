//! Fields that the files leave to the provider's settings, such as the project and the region.

use trueup_core::schema::Field;
use trueup_core::{Observed, Value, holds};

use super::Wanted;

impl Wanted {
    /// The setting that stands in for the field, if the user chose it.
    pub(in crate::engine) fn provider_default(&self, field: &Field) -> Option<&Value> {
        let (provider, name) = (&self.kind.provider, field.setting.as_ref()?);
        let settings = &provider.adapter().manifest().settings;
        let setting = settings.iter().find(|it| it.field.name == *name)?;
        let built_in = setting.field.default.as_ref().and_then(Value::from_json);
        let chosen = provider.settings().at(name);
        chosen.filter(|value| Some(*value) != built_in.as_ref())
    }

    /// A default counts only at creation: it may come from a person's environment, which must not
    /// replace a cluster. An object with a parent is wherever that is.
    pub(in crate::engine) fn defaults_not_followed(&self, live: &Observed) -> Vec<String> {
        let warning = |field: &Field| {
            let (default, name) = (self.provider_default(field)?, &field.name);
            let held = live.value.at(name)?;
            let is_left_out = self.desired.at(name).is_none() && !self.ignored.covers(name);
            (is_left_out && !holds(field, default, Some(held))).then(|| {
                format!(
                    "its {name} stays {held}, though the provider's default is {default}; set {name} in its block to choose"
                )
            })
        };
        match live.parent {
            Some(_) => Vec::new(),
            None => self.kind.schema.fields.iter().filter_map(warning).collect(),
        }
    }
}
