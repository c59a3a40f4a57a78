//! The state as a pass that only reads sees it: with the `moved` blocks followed, and with pending
//! calls resolved. Nothing but those resolutions reaches the store before a plan is approved.

use std::cell::{Ref, RefCell};
use std::collections::{BTreeSet, HashMap};

use async_trait::async_trait;
use trueup_config::Config;
use trueup_core::omitted::Inheritance;
use trueup_core::state::{Entry, State};
use trueup_core::{Diagnostic, Diagnostics, ObjectAddr, Owned};
use trueup_engine::Journal;

use crate::store::Session;

pub(super) struct Ledger<'l> {
    state: RefCell<State>,
    /// Only a run that is going to apply has one.
    pub(super) session: Option<&'l Session>,
    pub(super) moved_from: HashMap<ObjectAddr, ObjectAddr>,
}

impl<'l> Ledger<'l> {
    pub(super) fn open(
        config: &Config,
        mut state: State,
        session: Option<&'l Session>,
        problems: &mut Diagnostics,
    ) -> Self {
        let moved_from = make_moves(config, &mut state, problems);
        Self {
            state: RefCell::new(state),
            session,
            moved_from,
        }
    }

    pub(super) fn state(&self) -> Ref<'_, State> {
        self.state.borrow()
    }

    /// Notes what an address owns, for the rest of the pass and for the bookkeeping.
    pub(super) fn put(&self, address: &ObjectAddr, owned: &Owned) {
        put(&mut self.state.borrow_mut(), address, owned);
    }

    /// The same, and at once in the store, which has not made the moves yet.
    pub(super) async fn put_durably(
        &self,
        address: &ObjectAddr,
        owned: &Owned,
    ) -> Result<(), Diagnostic> {
        if let Some(session) = self.session {
            let stored = self.moved_from.get(address).unwrap_or(address);
            Journal::commit(session, owned.changes_from(&session.owned(stored), stored)).await?;
        }
        self.put(address, owned);
        Ok(())
    }

    pub(super) fn inheritance(&self, address: &ObjectAddr) -> Option<Inheritance> {
        self.state().inheritances.get(address).cloned()
    }

    pub(super) fn put_inheritance(&self, address: &ObjectAddr, inheritance: Option<Inheritance>) {
        (self.state.borrow_mut()).record(Entry::Inheritance(address.clone(), inheritance));
    }

    /// The entries that make the store agree with it.
    pub(super) fn bookkeeping(&self) -> Vec<Entry> {
        let ours = self.state();
        let differences = |stored: &State| {
            let addresses = &Owned::addresses(&ours) | &Owned::addresses(stored);
            let changes = |address| {
                Owned::at(&ours, address).changes_from(&Owned::at(stored, address), address)
            };
            let heirs = ours.inheritances.keys().chain(stored.inheritances.keys());
            let inheritances = BTreeSet::from_iter(heirs)
                .into_iter()
                .filter_map(|address| {
                    let kept = ours.inheritances.get(address);
                    (kept != stored.inheritances.get(address))
                        .then(|| Entry::Inheritance(address.clone(), kept.cloned()))
                });
            addresses
                .into_iter()
                .flat_map(changes)
                .chain(inheritances)
                .collect()
        };
        self.session
            .map_or_else(Vec::new, |session| session.with(differences))
    }
}

#[async_trait(?Send)]
impl Journal for Ledger<'_> {
    fn owned(&self, address: &ObjectAddr) -> Owned {
        Owned::at(&self.state(), address)
    }

    fn holder(&self, type_name: &str, id: &str) -> Option<ObjectAddr> {
        Owned::holder(&self.state(), type_name, id).cloned()
    }

    /// The engine journals only around a write, and a pass sends none.
    async fn commit(&self, _: Vec<Entry>) -> Result<(), Diagnostic> {
        Err(Diagnostic::error(
            "nothing can be journalled while planning",
        ))
    }
}

fn put(state: &mut State, address: &ObjectAddr, owned: &Owned) {
    let entries = owned.changes_from(&Owned::at(state, address), address);
    entries.into_iter().for_each(|entry| state.record(entry));
}

/// Follows the `moved` blocks, and returns where each moved object came from.
fn make_moves(
    config: &Config,
    state: &mut State,
    problems: &mut Diagnostics,
) -> HashMap<ObjectAddr, ObjectAddr> {
    let held = Owned::addresses(state);
    let destination = |old: &ObjectAddr| {
        config
            .moved_object(old)
            .or_else(|| respelled(config, state, old, &held))
    };
    let mut moved_from = HashMap::new();
    for (old, new) in held
        .iter()
        .filter_map(|old| Some((*old, destination(old)?)))
    {
        if held.contains(&new) || moved_from.contains_key(&new) {
            let problem = Diagnostic::error(format!(
                "{old} cannot move to {new}, which the state already has"
            ));
            problems.push(
                problem.help("remove the `moved` block, or one of the two with `trueup state rm`"),
            );
        } else {
            moved_from.insert(new, old.clone());
        }
    }
    for (new, old) in &moved_from {
        let owned = Owned::at(state, old);
        put(state, old, &Owned::default());
        put(state, new, &owned);
    }
    // These outlast the objects, so their addresses may own nothing.
    state.inheritances = (std::mem::take(&mut state.inheritances).into_iter())
        .map(|(old, kept)| (config.moved_object(&old).unwrap_or(old), kept))
        .collect();
    moved_from
}

/// The address of an object whose block has traded an alias of its type for the type's own name.
fn respelled(
    config: &Config,
    state: &State,
    old: &ObjectAddr,
    held: &BTreeSet<&ObjectAddr>,
) -> Option<ObjectAddr> {
    let record = state.objects.get(old).filter(|_| old.child.is_none())?;
    if record.type_name == old.instance.type_name || config.forgets(&old.instance) {
        return None;
    }
    let mut new = old.clone();
    new.instance.type_name.clone_from(&record.type_name);
    let is_declared = |address: &ObjectAddr| config.block(&address.instance.block()).is_some();
    (!is_declared(old) && is_declared(&new) && !held.contains(&new)).then_some(new)
}
