//! From a block's instances, and their inline children, to what is desired of each.

use std::rc::Rc;
use std::sync::Arc;

use futures::future::join_all;
use trueup_config::{Block, Declaration, Evaluator};
use trueup_core::declared::{self, Occasion};
use trueup_core::desired::{Elsewhere, Inline, Shared};
use trueup_core::omitted::Inherited;
use trueup_core::state::Record;
use trueup_core::{
    BlockAddr, Desired, Diagnostic, Diagnostics, Ignored, InstanceAddr, Mode, ObjectAddr,
    ResourceType, Value, embedded, secrecy,
};
use trueup_engine::Clock;

use super::Folder;
use super::walk::managed_dependencies;
use crate::ports::Vendors;

/// Batches run on separate cores.
const VALUES_PER_BATCH: usize = 250;

/// An object, and the block's instance that it comes from.
pub(super) struct Declared {
    pub desired: Desired,
    /// Its value has moved to `desired`.
    pub declaration: Rc<Declaration>,
}

impl Declared {
    /// Attributes that the files set and trueup cannot manage.
    pub(super) fn unsupported(&self) -> impl Iterator<Item = &(String, Diagnostic)> {
        (self.declaration.unsupported.iter()).filter(|_| self.desired.inline.is_none())
    }
}

/// Gives the record of the object at an address.
pub(super) type Records<'a> = &'a dyn Fn(&ObjectAddr) -> Option<Arc<Record>>;

/// Evaluates instances of one block, in the same order.
pub(super) async fn of_instances(
    folder: &Folder<'_>,
    (evaluator, cloud, records): (&Evaluator<'_>, &Vendors, Records<'_>),
    block: &Block,
    kind: &Rc<ResourceType>,
    instances: &[InstanceAddr],
) -> Vec<Result<Declared, Diagnostics>> {
    let fields = &kind.schema.fields;
    let is_referenced = |path: &str| {
        folder
            .config
            .refers_to(&block.address, path.split('.').next().unwrap_or(path))
    };
    let has_objects = |other: &BlockAddr| {
        other.mode == Mode::Managed
            && folder.providers.schema(&other.type_name).is_some()
            && (folder.config.block(other)).is_some_and(|it| !evaluator.is_switched_off(it))
    };
    let shared = Rc::new(Shared {
        dependencies: managed_dependencies(folder.config, block, has_objects),
        referenced: declared::on_demand(fields, &is_referenced),
        salt: folder.clock.random_text("salt", 24),
        conceals_values: false,
    });
    let declared = instances.iter().map(|instance| {
        let mut declaration = evaluator.declare(instance, fields)?;
        let address = ObjectAddr::from(instance.clone());
        let mut ignored = Ignored {
            all: declaration.ignore_all,
            paths: declaration.ignore_changes.clone(),
        };
        ignored
            .paths
            .extend(folder.exemptions.paths(&address, fields, &declaration));
        let written = Arc::new(std::mem::replace(&mut declaration.value, Value::Unknown));
        let mut sensitive = secrecy::sensitive_paths(fields, &written);
        let is_masked = |path: &&String| {
            secrecy::secrets_in(&written, &[(*path).clone()])
                .iter()
                .any(|it| it == secrecy::MASK)
        };
        if let Some(path) = sensitive.iter().find(is_masked) {
            let message = format!(
                "{address}: {path} is taken from a value that is masked because it is sensitive"
            );
            let problem = Diagnostic::error(message).at(declaration.location(path));
            return Err(problem
                .help("refer to the resource or variable that declares it")
                .into());
        }
        sensitive.extend(declaration.sensitive.iter().cloned());
        let declaration = Rc::new(declaration);
        let lines = declaration.clone();
        let desired = Desired {
            address,
            kind: kind.clone(),
            value: written.clone(),
            written,
            inherited: Inherited::default(),
            ignored,
            sensitive,
            inline: None,
            time_to_delete: declaration.timeouts.delete,
            triggers: declaration.value_triggers.clone(),
            shared: shared.clone(),
            origin: Rc::new(move |path| Some(lines.location(path))),
        };
        Ok(Declared {
            desired,
            declaration,
        })
    });
    canonicalize(cloud, kind, records, declared.collect()).await
}

/// The children that a parent declares, or `None` while that is unknown. `exposed` is the parent as
/// expressions see it.
pub(super) async fn of_children(
    folder: &Folder<'_>,
    cloud: &Vendors,
    parent: &Declared,
    exposed: &Value,
) -> Result<Option<Vec<Declared>>, Diagnostics> {
    let (
        Declared {
            desired: parent,
            declaration,
        },
        mut all,
    ) = (parent, Vec::new());
    if let Some(block) = parent.kind.unmanageable_block(&parent.written) {
        let message = format!("its {block} block needs an adapter with manifest format 2");
        let help = "the adapter's author has to build it again with a newer SDK";
        return Err(parent.error(block, message).help(help).into());
    }
    for (index, embedding) in parent.kind.schema.embedded.iter().enumerate() {
        let kind = folder
            .providers
            .sibling(&parent.kind, &embedding.child_type)?;
        let fields = &kind.schema.fields;
        // Expressions see a single block's child through that block.
        let is_referenced = |path: &str| {
            let block = embedded::single_block(&parent.kind.schema, &embedding.field);
            block.is_some_and(|block| block.at(path).is_some())
                && (folder.config).refers_to(&parent.address.instance.block(), &embedding.field)
        };
        let shared = Rc::new(Shared {
            dependencies: parent.shared.dependencies.clone(),
            referenced: declared::on_demand(fields, &is_referenced),
            salt: parent.shared.salt.clone(),
            conceals_values: false,
        });
        let children = embedded::children(
            (&parent.kind.schema, embedding),
            &kind.schema,
            &parent.written,
            &parent.ignored,
            &parent.sensitive,
        );
        let Some(children) = children else {
            return Ok(None);
        };
        let declared = children.into_iter().map(|mut child| {
            for (own, parents) in &embedding.link {
                child.written.put(
                    own,
                    Some(exposed.at(parents).cloned().unwrap_or(Value::Unknown)),
                );
            }
            let address = ObjectAddr {
                instance: parent.address.instance.clone(),
                child: Some(child.key),
            };
            if child.role == embedded::Role::Declared && child.position.is_some() {
                folder.config.check_not_moved(&address)?;
            }
            child
                .ignored
                .paths
                .extend(folder.exemptions.paths(&address, fields, declaration));
            child
                .sensitive
                .extend(secrecy::sensitive_paths(fields, &child.written));
            let (lines, schema, position) = (
                declaration.clone(),
                parent.kind.schema.clone(),
                child.position,
            );
            let written = Arc::new(child.written);
            let desired = Desired {
                address,
                kind: kind.clone(),
                value: written.clone(),
                written,
                inherited: Inherited::default(),
                ignored: child.ignored,
                sensitive: child.sensitive,
                inline: Some(Inline {
                    role: child.role,
                    position,
                }),
                time_to_delete: declaration.timeouts.delete,
                triggers: Vec::new(),
                shared: shared.clone(),
                origin: Rc::new(move |path| {
                    Some(lines.location(&embedded::origin(
                        (&schema, &schema.embedded[index]),
                        position,
                        path,
                    )))
                }),
            };
            Ok(Declared {
                desired,
                declaration: declaration.clone(),
            })
        });
        for child in canonicalize(cloud, &kind, &|_| None, declared.collect()).await {
            all.push(child?);
        }
    }
    Ok(Some(all))
}

/// An adapter may look a name up, such as that of a template's latest version. It has to do so where
/// the object is, so it is told of a project or region that is not the provider's default. Also
/// returns the fields that this adds.
fn in_its_place(desired: &Desired, records: Records<'_>) -> (Arc<Value>, Vec<String>) {
    let (mut written, mut added) = (desired.written.clone(), Vec::new());
    if let Some(record) = records(&desired.address) {
        for Elsewhere { field, held, .. } in desired.elsewhere(&record.value) {
            Arc::make_mut(&mut written).put(&field.name, Some(held.clone()));
            added.push(field.name.clone());
        }
    }
    (written, added)
}

async fn canonicalize(
    cloud: &Vendors,
    kind: &ResourceType,
    records: Records<'_>,
    mut all: Vec<Result<Declared, Diagnostics>>,
) -> Vec<Result<Declared, Diagnostics>> {
    let batches = all.chunks_mut(VALUES_PER_BATCH).map(async |batch| {
        let placed = batch.iter().flatten();
        let placed: Vec<_> = placed
            .map(|it| in_its_place(&it.desired, records))
            .collect();
        let written: Vec<_> = placed.iter().map(|(written, _)| &**written).collect();
        if written.is_empty() {
            return;
        }
        let normalizing = async { cloud.provider(kind)?.normalize(&kind.name, &written).await };
        let canonical = normalizing
            .await
            .unwrap_or_else(|error| vec![Err(error); written.len()]);
        let slots = batch.iter_mut().filter(|slot| slot.is_ok());
        for ((slot, canonical), (_, added)) in slots.zip(canonical).zip(&placed) {
            let Ok(Declared { desired, .. }) = slot else {
                continue;
            };
            match canonical {
                Ok(mut value) => {
                    added.iter().for_each(|name| value.put(name, None));
                    declared::add_defaults(&kind.schema.fields, &mut value, Occasion::Update);
                    desired.value = Arc::new(value);
                }
                Err(error) => *slot = Err(desired.error(error.path(), &error).into()),
            }
        }
    });
    join_all(batches).await;
    all
}
