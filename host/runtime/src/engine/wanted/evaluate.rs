//! From a block's instances, and their embedded children, to what is wanted of each.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use futures::future::join_all;
use trueup_config::{Block, Evaluator};
use trueup_core::declared::{self, Occasion};
use trueup_core::{
    BlockAddr, Diagnostics, Ignored, InstanceAddr, Mode, ObjectAddr, Value, embedded, secrecy,
};

use super::{ChildOrigin, Shared, Wanted};
use crate::engine::Engine;
use crate::engine::cloud::Cloud;
use crate::engine::providers::Kind;

/// Batches run on separate cores.
const VALUES_PER_BATCH: usize = 250;

impl Engine<'_> {
    /// Evaluates instances of one block, in the same order.
    pub(in crate::engine) async fn evaluate(
        &self,
        evaluator: &Evaluator<'_>,
        cloud: &Cloud,
        block: &Block,
        kind: &Rc<Kind>,
        instances: &[InstanceAddr],
    ) -> Vec<Result<Wanted, Diagnostics>> {
        let fields = &kind.schema.fields;
        let is_referenced = |path: &str| {
            self.config
                .refers_to(&block.address, path.split('.').next().unwrap_or(path))
        };
        let shared = Rc::new(Shared {
            dependencies: self.managed_dependencies(block),
            referenced: declared::on_demand(fields, &is_referenced),
        });
        let declared = instances.iter().map(|instance| {
            let declaration = evaluator.declare(instance, fields)?;
            let address = ObjectAddr::from(instance.clone());
            let mut ignored = Ignored {
                all: declaration.ignore_all,
                paths: declaration.ignore_changes.clone(),
            };
            ignored
                .paths
                .extend(self.ignored_by_flag(&address, fields, &declaration));
            let mut sensitive = secrecy::sensitive_paths(fields, &declaration.value);
            sensitive.extend(declaration.sensitive.iter().cloned());
            let desired = Arc::new(declaration.value.clone());
            Ok(Wanted {
                address,
                kind: kind.clone(),
                desired,
                ignored,
                sensitive,
                declaration: Rc::new(declaration),
                child: None,
                shared: shared.clone(),
            })
        });
        canonicalize(cloud, kind, declared.collect()).await
    }

    /// The children that a parent declares, or `None` while that is unknown. `parent_value` is the
    /// parent as expressions see it.
    pub(in crate::engine) async fn embedded_children(
        &self,
        cloud: &Cloud,
        parent: &Wanted,
        parent_value: &Value,
    ) -> Result<Option<Vec<Wanted>>, Diagnostics> {
        let mut all = Vec::new();
        for embedding in &parent.kind.schema.embedded {
            let kind = parent.kind.sibling(&embedding.child_type)?;
            let Some(children) = embedded::children(
                embedding,
                &kind.schema,
                &parent.declaration.value,
                &parent.ignored,
                &parent.sensitive,
            ) else {
                return Ok(None);
            };
            let shared = Rc::new(Shared {
                dependencies: parent.shared.dependencies.clone(),
                referenced: Vec::new(),
            });
            let declared = children.into_iter().map(|mut child| {
                for (own, parents) in &embedding.link {
                    child.written.put(
                        own,
                        Some(parent_value.at(parents).cloned().unwrap_or(Value::Unknown)),
                    );
                }
                let address = ObjectAddr {
                    instance: parent.address.instance.clone(),
                    child: Some(child.key),
                };
                let by_flag =
                    self.ignored_by_flag(&address, &kind.schema.fields, &parent.declaration);
                child.ignored.paths.extend(by_flag);
                child.sensitive.extend(secrecy::sensitive_paths(
                    &kind.schema.fields,
                    &child.written,
                ));
                Ok(Wanted {
                    address,
                    kind: kind.clone(),
                    desired: Arc::new(child.written),
                    ignored: child.ignored,
                    sensitive: child.sensitive,
                    declaration: parent.declaration.clone(),
                    child: Some(Rc::new(ChildOrigin {
                        role: child.role,
                        embedding: embedding.clone(),
                        position: child.position,
                    })),
                    shared: shared.clone(),
                })
            });
            for child in canonicalize(cloud, &kind, declared.collect()).await {
                all.push(child?);
            }
        }
        Ok(Some(all))
    }

    /// The resources that a block depends on, seen through data sources.
    pub(in crate::engine) fn managed_dependencies(&self, block: &Block) -> BTreeSet<BlockAddr> {
        let mut seen = BTreeSet::new();
        let mut queue = vec![block];
        while let Some(block) = queue.pop() {
            for dependency in block.dependencies.union(&block.ordered_after) {
                if seen.insert(dependency) && dependency.mode == Mode::Data {
                    queue.extend(self.config.block(dependency));
                }
            }
        }
        seen.into_iter()
            .filter(|address| address.mode == Mode::Managed)
            .cloned()
            .collect()
    }
}

async fn canonicalize(
    cloud: &Cloud,
    kind: &Kind,
    mut all: Vec<Result<Wanted, Diagnostics>>,
) -> Vec<Result<Wanted, Diagnostics>> {
    let reader = cloud.reader(&kind.provider, &kind.provider_name);
    let batches = all.chunks_mut(VALUES_PER_BATCH).map(async |batch| {
        let written: Vec<&Value> = batch
            .iter()
            .flatten()
            .map(|wanted| &*wanted.desired)
            .collect();
        if written.is_empty() {
            return;
        }
        let canonical = reader
            .normalize(&kind.name, &written)
            .await
            .unwrap_or_else(|error| vec![Err(error); written.len()]);
        for (slot, canonical) in batch.iter_mut().filter(|slot| slot.is_ok()).zip(canonical) {
            let Ok(wanted) = slot else { continue };
            match canonical {
                Ok(mut desired) => {
                    declared::add_defaults(&kind.schema.fields, &mut desired, Occasion::Update);
                    wanted.desired = Arc::new(desired);
                }
                Err(error) => *slot = Err(wanted.adapter_failure(&error).into()),
            }
        }
    });
    join_all(batches).await;
    all
}
