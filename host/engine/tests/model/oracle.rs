//! What must hold. It goes by the plan as it was shown, the files, the flags and the model's own
//! objects, and never by the engine's approval.

use trueup_core::plan::{Action, ObjectPlan, Strategy};
use trueup_core::state::{Purpose, State};
use trueup_core::{Effect, MaxDisruption, Method, ObjectAddr, Owned, Request, Value};

use crate::adapter::{POOL, bounds, size};
use crate::cloud::{Object, Vendor};
use crate::files::{Files, Flags, addresses};

#[derive(Default)]
pub(crate) struct Oracle {
    pub files: Files,
    pub flags: Flags,
    /// The plan of the run that is under way, and the state and the cloud that it was made from.
    rows: Vec<ObjectPlan>,
    state: State,
    sound: Vec<String>,
    pub leaving: Vec<String>,
    /// The objects that this run has made.
    pub made: Vec<String>,
    /// The objects that a plan has said it would forget.
    forgotten: Vec<String>,
}

macro_rules! require {
    ($vendor:expr, $condition:expr, $($message:tt)*) => {
        assert!($condition, "{}\n{}", $vendor.machine.log.borrow().join("\n"), format_args!($($message)*))
    };
}

impl Oracle {
    pub(crate) fn begin(&mut self, files: &Files, flags: &Flags) {
        (self.files, self.flags) = (files.clone(), flags.clone());
        (self.rows, self.made) = Default::default();
    }

    pub(crate) fn approve(&mut self, vendor: &Vendor, rows: Vec<ObjectPlan>) {
        self.state = vendor.machine.state.borrow().clone();
        let objects = vendor.objects.borrow();
        let is_sound = |address: &ObjectAddr, it: &Object| {
            let block = self
                .files
                .blocks
                .get(address)
                .filter(|_| !self.flags.destroy);
            block.is_some_and(|block| {
                ["name", "machine"]
                    .iter()
                    .all(|path| block.value.at(path) == it.value.at(path))
            })
        };
        let current = self
            .state
            .objects
            .iter()
            .filter(|(address, _)| !self.state.successions.contains_key(address));
        let sound = current
            .filter(|(address, it)| objects.get(&it.id).is_some_and(|it| is_sound(address, it)));
        self.sound = sound.map(|(_, record)| record.id.clone()).collect();
        for row in &rows {
            vendor.machine.say(format!(
                "  plan: {} {:?} {:?} {:?}",
                row.address, row.action, row.id, row.reason
            ));
            let is_sound = row.id.as_ref().is_some_and(|id| self.sound.contains(id));
            let is_asked = self.flags.replace.as_ref() == Some(&row.address);
            let replaces = matches!(row.action, Action::Replace(_));
            require!(
                vendor,
                !(is_sound && replaces) || is_asked,
                "nothing calls for replacing {}",
                row.address
            );
            if row.leftover {
                vendor.machine.note("leftover shown");
            }
            if row.action == Action::Forget && self.files.forgotten.contains(&row.address) {
                let words = row.warnings.iter().flat_map(|it| it.split([' ', ',']));
                self.forgotten
                    .extend(words.map(str::to_owned).chain(row.id.clone()));
            }
        }
        self.rows = rows;
    }

    fn row(&self, address: &ObjectAddr) -> Option<&ObjectPlan> {
        self.rows
            .iter()
            .find(|row| row.address == *address && !row.leftover)
    }

    /// Every write is an action in the plan, and meets the guards.
    pub(crate) fn check_write(&self, vendor: &Vendor, request: &Request) {
        let state = vendor.machine.state.borrow();
        let announced = state.intents.iter().find(|(address, it)| {
            it.request == request.to_string() && self.flags.takes_in(address)
        });
        require!(
            vendor,
            announced.is_some(),
            "the journal does not announce {request}"
        );
        let (address, id) = (
            announced.unwrap().0,
            request.path.rsplit('/').next().unwrap(),
        );
        if request.method == Method::Post {
            let action = self.row(address).map(|row| row.action);
            let creates = matches!(action, Some(Action::Create | Action::Replace(_)));
            return require!(vendor, creates, "a create under {action:?}");
        }
        let Some(object) = vendor.objects.borrow().get(id).cloned() else {
            return;
        };
        require!(vendor, object.is_ours, "a write to a stranger's object");
        let Some(body) = &request.body else {
            let must_drain = !self.flags.no_drain && vendor.has_refuge(id, &self.leaving);
            require!(
                vendor,
                !(object.has_pods && must_drain),
                "{id} is deleted with its pods"
            );
            if self.made.iter().any(|it| it == id) {
                vendor.machine.note("stopgap deleted");
            }
            return self.check_removal(vendor, id);
        };
        let put = Value::from_json(&serde_json::from_str(body).unwrap()).unwrap();
        self.check_update(vendor, address, id, &object.value, &put);
    }

    fn check_update(
        &self,
        vendor: &Vendor,
        address: &ObjectAddr,
        id: &str,
        before: &Value,
        after: &Value,
    ) {
        let owned = vendor
            .machine
            .state
            .borrow()
            .successions
            .get(address)
            .and_then(|it| it.successor.clone());
        if self.made.iter().any(|it| it == id) || owned.is_some_and(|it| it.id == id) {
            return;
        }
        let (row, guards) = (self.row(address), &self.flags.guards);
        require!(
            vendor,
            row.is_some_and(|it| it.action != Action::NoOp),
            "an update that was not planned"
        );
        let row = row.unwrap();
        let (rolls, removed) = (
            before.at("image") != after.at("image"),
            size(before) - size(after),
        );
        require!(
            vendor,
            guards.max_disruption > MaxDisruption::None || (!rolls && removed <= 0),
            "nodes are disturbed"
        );
        require!(
            vendor,
            !(rolls && guards.refused.contains(&Effect::RollNodes)),
            "the policy refuses a roll"
        );
        let is_autoscalers = bounds(before)
            .and(bounds(after))
            .is_some_and(|(min, max)| (min..=max).contains(&size(before)));
        require!(
            vendor,
            !is_autoscalers || removed == 0,
            "the autoscaler is undone"
        );
        if row.action == Action::Update {
            require!(
                vendor,
                removed <= row.disruption.nodes_removed as i64,
                "more nodes go than were shown"
            );
            for path in ["label", "image", "scaling"]
                .into_iter()
                .filter(|it| before.at(it) != after.at(it))
            {
                require!(
                    vendor,
                    row.changes.iter().any(|it| it.path.starts_with(path)),
                    "{path} was not shown"
                );
            }
        }
    }

    /// For a delete, and for the cordon that comes before one.
    pub(crate) fn check_removal(&self, vendor: &Vendor, id: &str) {
        let (state, objects, guards) = (
            vendor.machine.state.borrow(),
            vendor.objects.borrow(),
            &self.flags.guards,
        );
        let Some(object) = objects.get(id) else {
            return;
        };
        let address = Owned::holder(&state, &object.type_name, id);
        require!(
            vendor,
            address.is_some_and(|it| self.flags.takes_in(it)),
            "{id} is not this run's to delete"
        );
        let address = address.unwrap();
        let action = self.row(address).map(|row| row.action);
        let is_shown = |row: &&ObjectPlan| {
            row.id.as_deref() == Some(id)
                && matches!(row.action, Action::Delete | Action::Replace(_))
        };
        let shown = self.rows.iter().find(is_shown).map(|row| row.action);
        let is_successor = Owned::at(&self.state, address)
            .successor()
            .is_some_and(|it| it.id == id)
            || self.made.iter().any(|it| it == id);
        let is_handover = matches!(action, Some(Action::Replace(Strategy::Successor { .. })));
        require!(
            vendor,
            shown.is_some() || (is_successor && is_handover),
            "the plan does not show that {id} goes"
        );
        let effect = if shown == Some(Action::Delete) {
            Effect::Delete
        } else {
            Effect::Replace
        };
        require!(
            vendor,
            !guards.refused.contains(&effect),
            "the policy refuses {effect:?}"
        );
        require!(
            vendor,
            object.type_name != POOL || guards.max_disruption == MaxDisruption::Replace,
            "a pool goes"
        );
        let block = self.files.blocks.get(address);
        require!(
            vendor,
            !block.is_some_and(|it| it.lifecycle.prevent_destroy),
            "{address} has prevent_destroy"
        );
        let record = self.state.objects.get(address).filter(|it| it.id == id);
        require!(
            vendor,
            record.is_none_or(|it| it.declared.at("protected") != Some(&Value::Bool(true))),
            "{id} is protected"
        );
        let is_asked = self.flags.replace.as_ref() == Some(address);
        require!(
            vendor,
            is_asked || !self.sound.iter().any(|it| it == id),
            "nothing calls for deleting {id}"
        );
    }

    /// Every object that was created is owned, or can still be found from a pending create.
    pub(crate) fn check_ownership(&self, vendor: &Vendor) {
        let state = vendor.machine.state.borrow();
        for (id, object) in vendor.objects.borrow().iter() {
            let is_pending = state.intents.values().any(|intent| {
                matches!(&intent.purpose, Purpose::Create { identity, .. } if identity.at("name") == object.value.at("name"))
            });
            let is_owned = Owned::holder(&state, &object.type_name, id).is_some();
            match object.is_ours {
                true => require!(
                    vendor,
                    is_owned || is_pending || object.is_deleting || self.forgotten.contains(id),
                    "{id} is an orphan"
                ),
                false => require!(vendor, !is_owned, "{id} is a stranger's, and was taken"),
            }
        }
    }

    /// After a run that reported success.
    pub(crate) fn check_match(&self, vendor: &Vendor) {
        let (state, objects) = (vendor.machine.state.borrow(), vendor.objects.borrow());
        for address in addresses().iter().filter(|it| self.flags.takes_in(it)) {
            let owned = Owned::at(&state, address);
            let Some(block) = self
                .files
                .blocks
                .get(address)
                .filter(|_| !self.flags.destroy)
            else {
                require!(
                    vendor,
                    owned == Owned::default(),
                    "{address} still owns {owned:?}"
                );
                continue;
            };
            require!(
                vendor,
                owned.others().count() == 0 && owned.succession.is_none(),
                "{address} has work left"
            );
            let object = owned.current.and_then(|it| objects.get(&it.id));
            require!(
                vendor,
                object.is_some_and(|it| !it.is_deleting && !it.is_broken && !it.is_cordoned),
                "{address} is {object:?}"
            );
            let (wanted, held) = (&block.value, &object.unwrap().value);
            for path in [
                "name", "machine", "image", "password", "label", "scaling", "size",
            ] {
                let is_autoscalers = path == "size" && bounds(wanted).is_some();
                require!(
                    vendor,
                    is_autoscalers || wanted.at(path) == held.at(path),
                    "{address}: {path} is {:?}",
                    held.at(path)
                );
            }
        }
    }
}

pub(crate) use require;
