//! The remote objects in a change: the resource itself, and the pools that it declares inline.

use std::rc::Rc;
use std::sync::Arc;

use trueup_core::decide::{Facts, Situation};
use trueup_core::declared::{self, Occasion};
use trueup_core::desired::{Inline, Shared, new_record};
use trueup_core::embedded::{self, Child, Role};
use trueup_core::schema::{Embedded, ResourceSchema};
use trueup_core::state::Record;
use trueup_core::terraform::{Planned, all_but, planned_paths};
use trueup_core::{
    ChildKey, Desired, Ignored, InstanceAddr, Mode, ObjectAddr, Owned, ResourceType, Value,
};
use trueup_engine::Cloud;

use super::Change;
use crate::notes::Reason;
use crate::protocol::Dynamic;

#[derive(Clone)]
pub(crate) struct Part {
    /// With everything ignored that the plan does not change.
    pub desired: Desired,
    /// What the state had, which shows the lines and entries that were deleted.
    pub before: Value,
    pub changed: Vec<String>,
}

/// One object's values in the schema's shape.
struct Written {
    prior: Option<Value>,
    config: Value,
    planned: Value,
}

/// Those that the plan changes. `state` is the resource as it now is, for its children's places.
pub(crate) async fn parts(change: &Change, state: &Dynamic) -> Result<Vec<Part>, Reason> {
    let (resource, kind) = (&change.resource, change.resource.kind()?);
    let config = resource.shaped(&change.config);
    // A provider also lists the children that the files leave to other blocks.
    let declared_only = |value: &Dynamic| {
        let mut shaped = resource.shaped(value);
        for name in kind.schema.fields.iter().map(|it| &it.name) {
            if embedded::declares_children(&kind.schema, name) && config.at(name).is_none() {
                shaped.put(name, None);
            }
        }
        shaped
    };
    let written = Written {
        prior: (!change.prior.is_null()).then(|| declared_only(&change.prior)),
        planned: declared_only(&change.planned),
        config: config.clone(),
    };
    if let Some(block) = kind.unmanageable_block(&written.config) {
        return Err(Reason(format!("its adapter is too old to check {block}")));
    }
    let mut all = vec![part(change, &kind, &written, None).await?];
    for embedding in &kind.schema.embedded {
        let kind = resource.connection.access()?.kind(&embedding.child_type)?;
        let now = (state.attributes(), declared_only(state));
        for (child, written) in children((&resource.schema, embedding), &kind, &written, now)? {
            all.push(part(change, &kind, &written, Some(child)).await?);
        }
    }
    all.retain(|it| !it.changed.is_empty());
    Ok(all)
}

/// The name of a default or inline pool that an update deletes.
pub(crate) fn lost_child(change: &Change) -> Option<String> {
    let resource = &change.resource;
    let [prior, config] = [&change.prior, &change.config].map(|it| resource.shaped(it));
    resource.schema.embedded.iter().find_map(|embedding| {
        let is_off =
            |value: &Value, path| value.at(path).is_none_or(|it| *it == Value::Bool(false));
        let implicit = embedding.implicit.as_ref().filter(|it| {
            it.removed_if
                .iter()
                .any(|path| is_off(&prior, path) && !is_off(&config, path))
        });
        if resource.schema.embeds_one(embedding) {
            let has_one = |value: &Value| value.at(&embedding.field).is_some();
            let goes = has_one(&prior) && !has_one(&resource.shaped(&change.planned));
            return goes.then(|| format!("its {}", embedding.field));
        }
        let count = |value: &Value| Some(value.at(&embedding.field)?.as_list()?.len());
        let has_fewer = count(&resource.shaped(&change.planned))
            .zip(count(&prior))
            .is_some_and(|(planned, prior)| planned < prior);
        let inline =
            (has_fewer && count(&config).is_some()).then(|| format!("a {}", embedding.field));
        implicit.map(|it| it.name.clone()).or(inline)
    })
}

/// The resource itself as if it were created: all that the files declare counts.
pub(crate) async fn as_created(change: &Change) -> Result<Part, Reason> {
    let config = change.resource.shaped(&change.config);
    let written = Written {
        prior: None,
        planned: config.clone(),
        config,
    };
    part(change, &change.resource.kind()?, &written, None).await
}

fn children(
    place @ (_, embedding): (&ResourceSchema, &Embedded),
    kind: &ResourceType,
    parent: &Written,
    (attributes, state): (Value, Value),
) -> Result<Vec<(Child, Written)>, Reason> {
    let of = |it: &Value| embedded::children(place, &kind.schema, it, &Ignored::default(), &[]);
    let unknown = || Reason(format!("{} is not known yet", embedding.field));
    let declared = of(&parent.config).ok_or_else(unknown)?;
    let (prior, planned, state) = (
        parent.prior.as_ref().map(of),
        of(&parent.planned),
        of(&state),
    );
    let name = kind.schema.naming.as_ref().map_or("name", |it| &it.field);
    let declared = declared.into_iter().filter(|it| it.role == Role::Declared);
    let paired = declared.map(|child| {
        // Terraform pairs blocks by position.
        let partner = |others: &Option<Vec<Child>>| {
            let other = others
                .iter()
                .flatten()
                .find(|it| it.position == child.position);
            other.map(|it| it.written.clone())
        };
        let made_up = partner(&state).and_then(|it| it.at(name).cloned());
        let placed = |mut value: Value| {
            for (own, parents) in &embedding.link {
                value.put(own, attributes.at(parents).cloned());
            }
            if value.at(name).is_none_or(|it| !it.is_known()) {
                value.put(name, made_up.clone());
            }
            value
        };
        let written = Written {
            prior: prior.as_ref().and_then(partner).map(placed),
            planned: placed(partner(&planned).unwrap_or_else(|| child.written.clone())),
            config: placed(child.written.clone()),
        };
        (child, written)
    });
    Ok(paired.collect())
}

async fn part(
    change: &Change,
    kind: &Rc<ResourceType>,
    written: &Written,
    child: Option<Child>,
) -> Result<Part, Reason> {
    let (resource, fields) = (&change.resource, &kind.schema.fields);
    let mut desired = Desired {
        shared: Rc::new(Shared {
            conceals_values: !change.run().options.show_values,
            ..Shared::default()
        }),
        inline: child.as_ref().map(|it| Inline {
            role: it.role,
            position: it.position,
        }),
        ..Desired::plain(
            change.address(child.map(|it| it.key)),
            kind.clone(),
            written.config.clone(),
        )
    };
    let config = resource.canonical(kind, [&written.config]).await;
    let [config] = config.map_err(|error| desired.error(error.path(), &error))?;
    // A state has zeros that no file could have, and the adapter may object to them.
    let prior = written.prior.as_ref().unwrap_or(&written.planned);
    let both = resource.canonical(kind, [prior, &written.planned]).await;
    let [prior, planned] = both.unwrap_or_else(|_| [prior.clone(), written.planned.clone()]);
    let prior = written.prior.as_ref().map(|_| prior);

    let values = Planned {
        prior: prior.as_ref(),
        config: Some(&config),
        planned: Some(&planned),
    };
    let mut changed = planned_paths(fields, values);
    changed.retain(|path| {
        let name = path.split('.').next().unwrap_or(path);
        let is_link = desired.inline.is_some() && kind.is_identity(name);
        !embedded::declares_children(&kind.schema, name) && !is_link
    });
    let mut value = config;
    for path in &changed {
        // For a deleted line, the provider's own default is what was planned.
        let default = planned
            .at(path)
            .filter(|it| !it.is_zero() && it.as_object().is_none());
        if value.at(path).is_none() && default.is_some() {
            value.put(path, default.cloned());
        }
    }
    declared::add_defaults(fields, &mut value, Occasion::Update);
    let before = prior.unwrap_or_else(|| value.clone());
    desired.value = Arc::new(value);
    Ok(Part {
        desired: desired.ignoring(&all_but(fields, &changed)),
        before,
        changed,
    })
}

impl Change {
    /// A provider is not told the real one, so the engine gets one that is made of the object's name.
    pub(crate) fn address(&self, child: Option<ChildKey>) -> ObjectAddr {
        let instance = InstanceAddr {
            module: Vec::new(),
            mode: Mode::Managed,
            type_name: self.resource.type_name.clone(),
            name: self.name().to_owned(),
            key: None,
        };
        ObjectAddr { instance, child }
    }
}

impl Part {
    /// As if trueup had made the object, so that a deleted line asks for what it does in Terraform.
    pub(crate) fn record(&self, id: &str) -> Arc<Record> {
        Arc::new(Record {
            declared: Arc::new(self.before.clone()),
            ..new_record(&self.desired, id)
        })
    }

    pub(crate) fn facts(&self, id: &str, situation: Situation) -> Facts {
        let owned = Owned {
            current: Some(self.record(id)),
            ..Owned::default()
        };
        Facts::declared(self.desired.clone(), owned, situation)
    }

    /// `state` is the resource that this is a part of. `None` for a child that does not exist.
    pub(crate) async fn id(
        &self,
        change: &Change,
        state: &Dynamic,
        cloud: &dyn Cloud,
    ) -> Result<Option<String>, Reason> {
        if self.desired.inline.is_none() {
            return change.resource.id_of(&state.attributes()).await.map(Some);
        }
        let value = self.desired.value.known_part();
        let mut found = cloud
            .find(&self.desired.kind, &value)
            .await
            .map_err(Reason::because)?;
        match found.len() {
            0 | 1 => Ok(found.pop()),
            _ => Err(Reason(format!(
                "several objects could be its {}",
                self.label()
            ))),
        }
    }

    pub(crate) fn label(&self) -> String {
        let address = &self.desired.address;
        address.child.as_ref().map_or_else(
            || address.instance.name.clone(),
            |it| format!("{} {}", it.field, it.key).trim_end().to_owned(),
        )
    }
}
