//! Every remote object that one address owns. Deleting, forgetting and moving all go through it,
//! so none of them can overlook a predecessor, a successor or a create in flight.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::state::{Entry, Intent, Purpose, Record, State, Succession};
use crate::{ObjectAddr, Value};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Owned {
    /// It lists its predecessors.
    pub current: Option<Arc<Record>>,
    pub succession: Option<Succession>,
    pub intent: Option<Intent>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    Trueup,
    /// Repaired in place and never recorded.
    Terraform,
}

/// Which remote object an address stands for, and whose it is. A shared name is never enough.
#[derive(Clone, Debug)]
pub struct Claim {
    pub id: String,
    pub owner: Owner,
    pub record: Option<Arc<Record>>,
    /// The id as the user gave it.
    pub import: Option<String>,
    /// What Terraform last recorded.
    pub terraform: Option<Arc<Value>>,
}

/// Where an object's record is kept while it is written to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Current,
    Successor,
    /// Nowhere: the object is Terraform's, and nothing is known of what was declared before.
    Terraform,
    /// Nowhere: the write is a passing measure that must not count as declared.
    Aside,
}

impl Claim {
    pub fn new(id: String, owner: Owner) -> Self {
        Self {
            id,
            owner,
            record: None,
            import: None,
            terraform: None,
        }
    }

    /// What was declared last time, which only our own state knows.
    pub fn prior(&self) -> Option<&Record> {
        (self.record.as_deref()).filter(|_| self.owner == Owner::Trueup)
    }
}

impl From<Owner> for Slot {
    fn from(owner: Owner) -> Self {
        match owner {
            Owner::Trueup => Self::Current,
            Owner::Terraform => Self::Terraform,
        }
    }
}

impl Owned {
    pub fn at(state: &State, address: &ObjectAddr) -> Self {
        Self {
            current: state.objects.get(address).cloned(),
            succession: state.successions.get(address).cloned(),
            intent: state.intents.get(address).cloned(),
        }
    }

    /// Every address that owns something.
    pub fn addresses(state: &State) -> BTreeSet<&ObjectAddr> {
        let pending = state.intents.keys().chain(state.successions.keys());
        state.objects.keys().chain(pending).collect()
    }

    /// The address that owns this object.
    pub fn holder<'s>(state: &'s State, type_name: &str, id: &str) -> Option<&'s ObjectAddr> {
        let in_successions = state.successions.iter().flat_map(|(address, it)| {
            let records = it.successor.iter().chain([&it.old]);
            records.map(move |record| (address, record))
        });
        let mut records = state.objects.iter().chain(in_successions);
        let found = records.find(|(_, record)| {
            record.type_name == type_name
                && (record.id == id || record.deposed.iter().any(|old| old == id))
        });
        found.map(|(address, _)| address)
    }

    /// The journal entries that turn `earlier` into this.
    pub fn changes_from(&self, earlier: &Self, address: &ObjectAddr) -> Vec<Entry> {
        let mut entries = Vec::new();
        if self.current != earlier.current {
            entries.push(Entry::Object(address.clone(), self.current.clone()));
        }
        if self.succession != earlier.succession {
            entries.push(Entry::Succession(address.clone(), self.succession.clone()));
        }
        if self.intent != earlier.intent {
            entries.push(Entry::Intent(address.clone(), self.intent.clone()));
        }
        entries
    }

    /// The record of the object that is serving. One that only a succession has is Terraform's.
    pub fn serving(&self) -> Option<&Arc<Record>> {
        (self.current.as_ref()).or(self.succession.as_ref().map(|it| &it.old))
    }

    pub fn claim(&self) -> Option<Claim> {
        let record = self.serving()?;
        let owner = match self.current {
            Some(_) => Owner::Trueup,
            None => Owner::Terraform,
        };
        Some(Claim {
            record: Some(record.clone()),
            ..Claim::new(record.id.clone(), owner)
        })
    }

    /// Whether a create with this purpose may give its object an id that the address still has on
    /// record. Ids that follow from names come back when a vanished object is made again.
    pub fn may_regain(&self, purpose: &Purpose, id: &str) -> bool {
        matches!(purpose, Purpose::Create { record, successor: false, .. } if !record.deposed.iter().any(|it| it == id))
            && self.current.as_ref().is_some_and(|it| it.id == id)
    }

    /// Whether its succession stands for an unfinished shrink, and for no replacement.
    pub fn only_shrinks(&self) -> bool {
        self.succession.as_ref().is_some_and(|it| it.only_shrinks)
    }

    pub fn successor(&self) -> Option<&Arc<Record>> {
        self.succession.as_ref()?.successor.as_ref()
    }

    pub fn predecessors(&self) -> &[String] {
        self.current.as_ref().map_or(&[], |record| &record.deposed)
    }

    /// The ids of everything but the object that is serving.
    pub fn others(&self) -> impl Iterator<Item = &String> {
        (self.successor().map(|it| &it.id).into_iter()).chain(self.predecessors())
    }

    pub fn ids(&self) -> impl Iterator<Item = &String> {
        self.others().chain(self.serving().map(|it| &it.id))
    }

    /// The provider configuration and the type of what it owns.
    pub fn provider_and_type(&self) -> Option<(&str, &str)> {
        let recorded = self.serving().map(|it| (&*it.provider, &*it.type_name));
        recorded.or(self
            .intent
            .as_ref()
            .map(|it| (&*it.provider, &*it.type_name)))
    }

    pub fn put(&mut self, slot: Slot, record: Arc<Record>) {
        match (slot, &mut self.succession) {
            (Slot::Current, _) => {
                // A succession is about the pool that is serving, so it ends when another takes over.
                self.succession.take_if(|it| it.old.id != record.id);
                self.current = Some(record);
            }
            (Slot::Successor, Some(succession)) => succession.successor = Some(record),
            (Slot::Successor | Slot::Terraform | Slot::Aside, _) => {}
        }
    }

    /// Records `id` as the object that a call with this purpose made or renamed.
    pub fn name(&mut self, purpose: &Purpose, id: &str) {
        let renamed = |record: &Record| {
            Arc::new(Record {
                id: id.to_owned(),
                ..record.clone()
            })
        };
        match purpose {
            Purpose::Create {
                record, successor, ..
            } => {
                let slot = if *successor {
                    Slot::Successor
                } else {
                    Slot::Current
                };
                self.put(slot, renamed(record));
            }
            Purpose::Update { id: written, .. } => {
                let in_succession = self.succession.iter_mut();
                let records =
                    in_succession.flat_map(|it| it.successor.iter_mut().chain([&mut it.old]));
                for record in records
                    .chain(&mut self.current)
                    .filter(|it| it.id == *written)
                {
                    *record = renamed(record);
                }
            }
            Purpose::Delete { .. } => {}
        }
    }

    /// Lets go of an object that is gone. The serving one stays on record while it lists others.
    pub fn release(&mut self, id: &str) {
        if let Some(succession) = &mut self.succession {
            succession.successor.take_if(|it| it.id == id);
            succession.successor_cordoned &= succession.successor.is_some();
        }
        self.succession
            .take_if(|it| it.old.id == id && it.successor.is_none());
        if let Some(current) = &mut self.current
            && current.deposed.iter().any(|old| old == id)
        {
            Arc::make_mut(current).deposed.retain(|old| old != id);
        }
        if self.succession.is_none() {
            self.current
                .take_if(|it| it.id == id && it.deposed.is_empty());
        }
    }

    /// Makes the successor the pool at this address, now that the old one is gone.
    pub fn promote(&mut self) {
        let Some(mut successor) = self.successor().cloned() else {
            return;
        };
        if let Some(current) = &mut self.current {
            Arc::make_mut(&mut successor)
                .deposed
                .clone_from(&current.deposed);
            *current = successor.clone();
        }
        self.succession = Some(Succession {
            renewed: true,
            rotates: self.succession.as_ref().is_some_and(|it| it.rotates),
            cordoned: self
                .succession
                .as_ref()
                .is_some_and(|it| it.successor_cordoned),
            ..Succession::of(successor)
        });
    }

    /// A successor that will never take over is deleted like a predecessor.
    pub(crate) fn depose_successor(&mut self) {
        if let Some(current) = &mut self.current
            && let Some(successor) = self.succession.as_mut().and_then(|it| it.successor.take())
        {
            Arc::make_mut(current).deposed.push(successor.id.clone());
        }
    }

    /// Makes a predecessor the current object again, and the current one a predecessor.
    pub(crate) fn take_back(&mut self, id: &str, parent: Option<String>, may_be_cordoned: bool) {
        self.depose_successor();
        let Some(current) = &mut self.current else {
            return;
        };
        let record = Arc::make_mut(current);
        record.deposed.retain(|old| old != id);
        record
            .deposed
            .push(std::mem::replace(&mut record.id, id.to_owned()));
        record.parent = parent;
        // The hashes, the enforced omissions and the children's records are of the other object.
        record.hashes.values_mut().for_each(String::clear);
        record.enforced = Default::default();
        (record.unfinished, record.brought) = (true, Vec::new());
        self.succession = may_be_cordoned.then(|| Succession {
            cordoned: true,
            ..Succession::of(current.clone())
        });
    }
}
