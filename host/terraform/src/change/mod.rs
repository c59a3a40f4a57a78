//! One resource's change as a provider sees it, and the same in the engine's terms.

mod parts;
mod recorded;
mod resource;
mod unsupported;

use std::time::Duration;

pub(crate) use parts::{Part, as_created, lost_child, parts};
pub(crate) use recorded::Recorded;
pub(crate) use resource::Resource;
use trueup_core::decide::Situation;
use trueup_core::{Timeouts, Value};
pub(crate) use unsupported::unsupported_changes;

use crate::notes::{Notes, Reason};
use crate::protocol::{Dynamic, Encoded};
use crate::rest_of_plan::Object;
use crate::run::Run;

#[derive(Clone)]
pub(crate) struct Change {
    pub resource: Resource,
    /// Null for a create.
    pub prior: Dynamic,
    /// Null for a delete. Whatever `ignore_changes` lists has its prior value, as in a plan's call.
    pub config: Dynamic,
    pub planned: Dynamic,
}

impl Change {
    pub(crate) fn decode(
        resource: &Resource,
        [prior, config, planned]: [&Option<Encoded>; 3],
    ) -> Result<Self, Reason> {
        let unreadable = || Reason::because("its values are not in MessagePack");
        let decode = |encoded| Dynamic::decode(encoded).ok_or_else(unreadable);
        Ok(Self {
            resource: resource.clone(),
            prior: decode(prior)?,
            config: decode(config)?,
            planned: decode(planned)?,
        })
    }

    pub(crate) fn run(&self) -> &Run {
        &self.resource.connection.run
    }

    /// The value that says which object this is about.
    pub(crate) fn subject(&self) -> &Dynamic {
        match self.prior {
            Dynamic::Null => &self.config,
            _ => &self.prior,
        }
    }

    /// What messages call it.
    pub(crate) fn name(&self) -> &str {
        let names = [self.resource.name_field(), "id"].into_iter();
        let mut names = names.filter_map(|it| self.subject().member(it).text());
        names.next().unwrap_or(&self.resource.type_name)
    }

    pub(crate) fn notes(&self) -> Notes {
        Notes::new(self.name().to_owned(), self.run().options.must_check)
    }

    /// The same in every call about an object that is in the state.
    pub(crate) fn key(&self) -> String {
        self.resource.key(&self.prior.attributes())
    }

    /// Whether these attributes, of an object of its type, are those of its own object.
    pub(crate) async fn is_about(&self, attributes: &Value) -> bool {
        self.resource.key(attributes) == self.key() && !self.is_foreign(attributes).await
    }

    /// Whether they are those of an object in another account.
    pub(crate) async fn is_foreign(&self, attributes: &Value) -> bool {
        let own = self.prior.attributes();
        (self.resource.are_in_different_accounts(&own, attributes)).await
    }

    pub(crate) fn object(&self, value: &Dynamic) -> Object {
        Object {
            type_name: self.resource.type_name.clone(),
            attributes: value.attributes(),
        }
    }

    /// What the user allows and asks for.
    pub(crate) fn situation(&self) -> Situation {
        let source = match self.config {
            Dynamic::Null => &self.prior,
            _ => &self.config,
        };
        let limit = |action: &str| -> Option<Duration> {
            let text = source
                .at(&source.path_to(&format!("timeouts.{action}")))
                .text()?;
            humantime::parse_duration(text).ok()
        };
        let options = &self.run().options;
        Situation {
            no_drain: options.no_drain,
            must_drain: options.must_check,
            inherits_nothing: true,
            timeouts: Timeouts {
                create: limit("create"),
                update: limit("update"),
                delete: options.drain_timeout.or_else(|| limit("delete")),
            },
            ..Situation::default()
        }
    }
}
