//! What the files want of one object, ready to be compared.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::rc::Rc;
use std::sync::Arc;

use futures::future::join_all;
use trueup_config::{Block, Declaration, Evaluator};
use trueup_core::declared::{self, Occasion};
use trueup_core::embedded::{self, Role};
use trueup_core::schema::ChangeEffect;
use trueup_core::state::Record;
use trueup_core::{
    BlockAddr, Diagnostic, Diagnostics, Diff, FieldPath, Ignored, InstanceAddr, Location, Mode,
    ObjectAddr, Observed, Stages, Value, covers, exposed, secrecy,
};

use super::Engine;
use super::cloud::{Cloud, Depth};
use super::providers::Kind;

/// Batches run on separate cores.
const VALUES_PER_BATCH: usize = 250;

#[derive(Clone)]
pub(super) struct Wanted {
    pub address: ObjectAddr,
    pub kind: Rc<Kind>,
    /// In canonical spelling, with the defaults that outlast creation.
    pub desired: Arc<Value>,
    pub ignored: Ignored,
    pub sensitive: Vec<String>,
    pub declaration: Rc<Declaration>,
    pub child: Option<Rc<ChildOrigin>>,
    shared: Rc<Shared>,
}

/// Where an embedded child is declared in its parent's block.
pub(super) struct ChildOrigin {
    pub role: Role,
    pub embedding: trueup_core::schema::Embedded,
    pub position: Option<usize>,
}

/// The same for all the objects of a block.
struct Shared {
    dependencies: BTreeSet<BlockAddr>,
    /// The `on_demand` fields that expressions need.
    referenced: Vec<String>,
}

impl Engine<'_> {
    /// Evaluates instances of one block, in the same order.
    pub(super) async fn evaluate(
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
            ignored.paths.extend(self.ignored_by_flag(&address));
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
    pub(super) async fn embedded_children(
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
                child.ignored.paths.extend(self.ignored_by_flag(&address));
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
    pub(super) fn managed_dependencies(&self, block: &Block) -> BTreeSet<BlockAddr> {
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

    /// The paths that `--ignore` names for this object.
    fn ignored_by_flag(&self, address: &ObjectAddr) -> Vec<FieldPath> {
        let names = || [address.to_string(), address.instance.block().to_string()];
        let own = |flag: &String| {
            names()
                .iter()
                .find_map(|name| Some(flag.strip_prefix(name)?.strip_prefix('.')?.to_owned()))
        };
        self.options
            .ignore
            .iter()
            .filter_map(|flag| own(flag).as_ref().unwrap_or(flag).parse().ok())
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

impl Wanted {
    pub(super) fn role(&self) -> Role {
        self.child
            .as_ref()
            .map_or(Role::Declared, |child| child.role)
    }

    pub(super) fn with_desired(self, desired: Value) -> Self {
        Self {
            desired: Arc::new(desired),
            ..self
        }
    }

    pub(super) fn ignoring_nothing(self) -> Self {
        Self {
            ignored: Ignored::default(),
            ..self
        }
    }

    pub(super) fn location(&self, path: &str) -> Location {
        match &self.child {
            Some(child) => {
                self.declaration
                    .location(&embedded::origin(&child.embedding, child.position, path))
            }
            None => self.declaration.location(path),
        }
    }

    /// An error about this object, at the line of `path`. Vendors and adapters quote what they
    /// refuse, so its secrets are taken out.
    pub(super) fn error(&self, path: &str, message: impl Display) -> Diagnostic {
        Diagnostic::error(format!(
            "{}: {}",
            self.address,
            self.without_secrets(message.to_string())
        ))
        .at(self.location(path))
    }

    pub(super) fn without_secrets(&self, text: String) -> String {
        let secrets = [&self.declaration.value, &*self.desired]
            .into_iter()
            .flat_map(|value| secrecy::secrets_in(value, &self.sensitive));
        secrets.fold(text, |text, secret| text.replace(&secret, secrecy::MASK))
    }

    pub(super) fn adapter_failure(&self, error: &crate::adapters::AdapterError) -> Diagnostic {
        match error {
            crate::adapters::AdapterError::Invalid(remark) => {
                self.error(remark.path.as_deref().unwrap_or_default(), &remark.message)
            }
            other => self.error("", other),
        }
    }

    /// Attributes that the files set, trueup cannot manage, and nothing exempts.
    pub(super) fn unsupported(&self) -> impl Iterator<Item = &(String, Diagnostic)> {
        self.declaration
            .unsupported
            .iter()
            .filter(|_| self.child.is_none())
    }

    /// Enough to diff it and to publish it.
    pub(super) fn depth(&self, prior: Option<&Value>) -> Depth {
        let schema = &self.kind.schema;
        let needed = |path: &str| {
            let declared = self.desired.at(path).is_some()
                || prior.is_some_and(|prior| prior.at(path).is_some());
            (declared && !embedded::declares_children(schema, path))
                || self
                    .shared
                    .referenced
                    .iter()
                    .any(|referenced| referenced == path)
        };
        Depth {
            on_demand: declared::on_demand(&schema.fields, &needed),
            raw: false,
        }
    }

    /// Enough to change it as well.
    pub(super) fn full_depth(&self, prior: Option<&Value>) -> Depth {
        deepened(&self.kind, self.depth(prior))
    }

    pub(super) fn diff(&self, record: Option<&Record>, live: &Value) -> Diff {
        let no_hashes = BTreeMap::new();
        let (prior, hashes) = record.map_or((None, &no_hashes), |record| {
            (Some(&*record.declared), &record.hashes)
        });
        trueup_core::diff(
            &self.kind.schema,
            Stages {
                prior,
                hashes,
                desired: &self.desired,
                live,
                ignored: &self.ignored,
            },
        )
    }

    /// With every default, and with `name` if the files give none.
    pub(super) fn for_creation(
        &self,
        name: impl FnOnce(&trueup_core::schema::Naming) -> Value,
    ) -> Value {
        let schema = &self.kind.schema;
        let mut value = (*self.desired).clone();
        declared::add_defaults(&schema.fields, &mut value, Occasion::Creation);
        if let Some(naming) = &schema.naming
            && value.at(&naming.field).is_none()
        {
            value.put(&naming.field, Some(name(naming)));
        }
        for embedding in &schema.embedded {
            let child_schema = self.kind.provider.adapter().resource(&embedding.child_type);
            if let Some(naming) = child_schema.and_then(|(_, schema)| schema.naming.as_ref())
                && let Some(mut blocks) = value
                    .at(&embedding.field)
                    .and_then(Value::as_list)
                    .map(<[Value]>::to_vec)
            {
                for (position, block) in blocks
                    .iter_mut()
                    .enumerate()
                    .filter(|(_, block)| block.at(&naming.field).is_none())
                {
                    block.put(
                        &naming.field,
                        Some(self.name_for_child(naming, block, position)),
                    );
                }
                value.put(&embedding.field, Some(Value::List(blocks)));
            }
        }
        value
    }

    /// An unnamed child that is made with its parent gets a name that a later run can work out again.
    fn name_for_child(
        &self,
        naming: &trueup_core::schema::Naming,
        block: &Value,
        position: usize,
    ) -> Value {
        let suffix = secrecy::digest(
            &self.address.instance.to_string(),
            &Value::from(position as i64),
        );
        Value::String(embedded::generated_name(naming, block, &suffix[..8]))
    }

    /// What `find` needs for a child that was made with its parent.
    pub(super) fn as_made_with_parent(&self) -> Value {
        let position = self
            .child
            .as_ref()
            .and_then(|child| child.position)
            .unwrap_or_default();
        self.for_creation(|naming| self.name_for_child(naming, &self.desired, position))
    }

    /// The declared fields that a create has to send.
    pub(super) fn paths_to_send(&self, value: &Value) -> Vec<String> {
        let leaves = declared::leaves(&self.kind.schema.fields, value).into_iter();
        leaves
            .filter(|leaf| leaf.effect != ChangeEffect::Local)
            .map(|leaf| leaf.path)
            .collect()
    }

    pub(super) fn exposed(&self, live: &Value) -> Value {
        exposed::existing(
            &self.kind.schema,
            &self.declaration.value,
            live,
            &self.ignored,
        )
    }

    /// Everything that must be masked when this object is shown.
    pub(super) fn sensitive_with(&self, prior: Option<&Record>, live: &Value) -> Vec<String> {
        let fields = &self.kind.schema.fields;
        let mut all = secrecy::sensitive_paths(fields, live);
        all.extend(
            prior
                .into_iter()
                .flat_map(|prior| secrecy::sensitive_paths(fields, &prior.declared)),
        );
        all.extend(self.sensitive.iter().cloned());
        all.sort();
        all.dedup();
        all
    }

    /// The record of an object that matches the files. It keeps `prior`'s hashes; with no prior, the
    /// write-only fields are taken to be as the files say.
    pub(super) fn record(&self, live: &Observed, prior: Option<&Record>) -> Record {
        let mut record = self.blank_record(&live.id);
        record.parent.clone_from(&live.parent);
        record.value = secrecy::masked_reading(
            &self.kind.schema,
            &live.value,
            &self.sensitive_with(prior, &live.value),
        );
        match prior {
            Some(prior) => {
                record.hashes = prior.hashes.clone();
                record.deposed.clone_from(&prior.deposed);
            }
            None => self.note_as_sent(&mut record, |_| true),
        }
        record
    }

    /// The record of an object that has not been read yet.
    pub(super) fn blank_record(&self, id: &str) -> Record {
        let schema = &self.kind.schema;
        let mut declared =
            secrecy::masked_declaration(&schema.fields, &self.desired, &self.sensitive);
        if !schema.embedded.is_empty()
            && let Value::Object(members) = Arc::make_mut(&mut declared)
        {
            members.retain(|name, _| !embedded::declares_children(schema, name));
        }
        Record {
            type_name: self.kind.name.clone(),
            schema_version: schema.version,
            provider: self.kind.provider_name.clone(),
            id: id.to_owned(),
            parent: None,
            declared: if declared.is_known() {
                declared
            } else {
                Arc::new(declared.known_part())
            },
            hashes: BTreeMap::new(),
            value: Arc::new(Value::empty_object()),
            dependencies: self.shared.dependencies.clone(),
            unfinished: false,
            deposed: Vec::new(),
        }
    }

    /// Hashes the write-only fields for which `was_sent` is true.
    pub(super) fn note_as_sent(&self, record: &mut Record, was_sent: impl Fn(&str) -> bool) {
        let fields = &self.kind.schema.fields;
        let is_write_only = |path: &str| {
            path.match_indices('.')
                .map(|(end, _)| &path[..end])
                .chain([path])
                .any(|outer| fields.at(outer).is_some_and(|field| field.write_only))
        };
        for leaf in declared::leaves(fields, &self.desired) {
            if is_write_only(&leaf.path) && leaf.value.is_known() && was_sent(&leaf.path) {
                record.hashes.insert(
                    leaf.path,
                    secrecy::salted_hash(&uuid::Uuid::new_v4().simple().to_string(), leaf.value),
                );
            }
        }
    }

    /// A digest of what is declared at `path`, once that is known.
    pub(super) fn digest_of(&self, value: &Value, path: &str) -> Option<String> {
        let declared = value.at(path).filter(|declared| declared.is_known())?;
        Some(secrecy::digest(
            &format!("{} {path}", self.address),
            declared,
        ))
    }

    pub(super) fn is_identity(&self, path: &str) -> bool {
        self.kind
            .schema
            .identity
            .iter()
            .any(|identity| covers(identity, path))
    }
}

/// With the vendor's own object and a pool's node count, which a change is planned from.
pub(super) fn deepened(kind: &Kind, mut depth: Depth) -> Depth {
    let count = kind
        .schema
        .pool
        .iter()
        .map(|pool| &pool.count)
        .filter(|count| {
            kind.schema
                .fields
                .at(count)
                .is_some_and(|field| field.on_demand)
        });
    depth.on_demand.extend(count.cloned());
    depth.on_demand.sort();
    depth.on_demand.dedup();
    Depth { raw: true, ..depth }
}

pub(super) fn data_failure(
    instance: &InstanceAddr,
    declaration: &Declaration,
    error: &crate::adapters::AdapterError,
) -> Diagnostic {
    let secrets = secrecy::secrets_in(&declaration.value, &declaration.sensitive);
    let message = secrets.iter().fold(error.to_string(), |text, secret| {
        text.replace(secret, secrecy::MASK)
    });
    Diagnostic::error(format!("{instance}: {message}")).at(declaration.location(""))
}
