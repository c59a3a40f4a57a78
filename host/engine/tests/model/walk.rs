//! One story: random steps, and then calm weather in which the cloud has to come to match.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use trueup_core::state::Purpose;
use trueup_core::{Owned, Value};
use trueup_engine::Clock;

use crate::adapter::DATABASE;
use crate::cloud::Vendor;
use crate::driver;
use crate::files::{Files, Flags};
use crate::machine::run_for;
use crate::oracle::require;

const A_MONTH: Duration = Duration::from_secs(30 * 24 * 3600);
/// Far more than any run needs, so one that is still going has hung.
const ALL_AWAITS: u32 = 100_000;

/// Returns how often each kind of event came up.
pub(crate) fn story(seed: u64, steps: u64, aloud: bool) -> BTreeMap<&'static str, u64> {
    let vendor = Rc::new(Vendor::new(seed));
    let (dice, mut files, mut earlier) = (&vendor.machine, Files::default(), Files::default());
    dice.say(format!("TRUEUP_MODEL_SEED={seed}"));
    for _ in 0..steps {
        match dice.below(20) {
            0..7 => {
                earlier = files.clone();
                files.edit(dice);
            }
            7 | 8 => std::mem::swap(&mut files, &mut earlier),
            9 => use_console(&vendor),
            10 => jump(&vendor),
            _ => {
                vendor.is_stormy.set(dice.one_in(2));
                let awaits = if dice.one_in(2) {
                    {
                        let most = dice.pick(&[8, 45]);
                        dice.below(most)
                    }
                } else {
                    ALL_AWAITS
                };
                apply(&vendor, &files, &Flags::random(dice), awaits);
                // What is done right after a kill is where most goes wrong.
                if !dice.state.borrow().intents.is_empty() && dice.one_in(2) {
                    if dice.one_in(2) {
                        std::mem::swap(&mut files, &mut earlier);
                    }
                    let project = dice.pick(&["ours", "other"]);
                    apply(
                        &vendor,
                        &files,
                        &Flags {
                            project,
                            ..Flags::plain()
                        },
                        ALL_AWAITS,
                    );
                }
            }
        }
        vendor.oracle.borrow().check_ownership(&vendor);
    }
    settle(&vendor, files);
    if aloud {
        println!("{}", dice.log.borrow().join("\n"));
    }
    dice.events.take()
}

/// True if it reported success.
fn apply(vendor: &Rc<Vendor>, files: &Files, flags: &Flags, awaits: u32) -> bool {
    let machine = &vendor.machine;
    let blocks = files
        .blocks
        .iter()
        .map(|(address, it)| format!("\n  {address} = {} {:?}", it.value, it.lifecycle));
    machine.say(format!("apply {flags:?}{}", blocks.collect::<String>()));
    vendor.oracle.borrow_mut().begin(files, flags);
    vendor.last_read.take();
    let meanwhile = || {
        if vendor.is_stormy.get() && machine.one_in(4) {
            vendor.autoscale();
        }
    };
    let outcome = run_for(awaits, driver::apply(vendor, files, flags, meanwhile));
    vendor.catch_up();
    if flags.no_drain {
        uncordon_by_hand(vendor);
    }
    match &outcome {
        None => {
            require!(vendor, awaits < ALL_AWAITS, "the run hangs");
            machine.note("killed");
        }
        Some(Err(problems)) => machine.say(format!("  failed: {problems}")),
        Some(Ok(())) => {
            machine.note("success");
            vendor.oracle.borrow().check_match(vendor);
        }
    }
    matches!(outcome, Some(Ok(())))
}

/// Under `--no-drain` a run only warns that earlier cordons stay, and the user then lifts them.
fn uncordon_by_hand(vendor: &Vendor) {
    let state = vendor.machine.state.borrow();
    for (id, object) in vendor.objects.borrow_mut().iter_mut() {
        let is_journalled = state.successions.values().any(|it| {
            (it.cordoned && it.old.id == *id)
                || (it.successor_cordoned && it.successor.iter().any(|it| it.id == *id))
        });
        object.is_cordoned &= is_journalled;
    }
}

fn use_console(vendor: &Vendor) {
    let (dice, mut objects) = (&vendor.machine, vendor.objects.borrow_mut());
    let ids: Vec<_> = objects.keys().cloned().collect();
    let Some(id) = (!ids.is_empty()).then(|| dice.pick(&ids)) else {
        return;
    };
    let object = objects.get_mut(&id).unwrap();
    match dice.below(5) {
        0 => {
            (object.is_deleting, object.busy_until) = (
                true,
                dice.now() + Duration::from_secs(dice.below(30).into()),
            )
        }
        1 => object.is_broken = !object.is_broken,
        2 if object.value.at("label").is_some() => {
            object.value.put("label", Some("drifted".into()))
        }
        _ if object.value.at("size").is_some() => object
            .value
            .put("size", Some(i64::from(1 + dice.below(9)).into())),
        _ => {}
    }
    dice.say(format!("console: {id} is now {object:?}"));
}

/// The wall clock is set wrong, or a month really passes and a colleague takes a name that is pending.
fn jump(vendor: &Vendor) {
    let dice = &vendor.machine;
    if dice.one_in(2) {
        dice.skew
            .set(dice.skew.get() + dice.pick(&[-90_000, -600, 600, 3000]));
        return dice.say("the wall clock jumps".to_owned());
    }
    dice.pass(A_MONTH);
    dice.say("a month passes".to_owned());
    let intents = dice.state.borrow().intents.clone();
    for intent in intents.values().filter(|it| it.type_name == DATABASE) {
        if let Purpose::Create { identity, .. } = &intent.purpose {
            let mut value = identity.clone();
            value.put("project", Some("ours".into()));
            dice.say(format!(
                "a colleague makes {}",
                vendor.add(DATABASE, value, false)
            ));
        }
    }
}

/// A user who does what the messages say gets a matching cloud within a few applies.
fn settle(vendor: &Rc<Vendor>, mut files: Files) {
    let machine = &vendor.machine;
    vendor.is_stormy.set(false);
    machine.pass(Duration::from_secs(60));
    vendor.catch_up();
    answer_pending_creates(vendor);
    let mut state = machine.state.borrow_mut();
    let mut objects = vendor.objects.borrow_mut();
    objects.retain(|id, it| Owned::holder(&state, &it.type_name, id).is_some());
    objects.values_mut().for_each(|it| it.is_broken = false);
    for record in state.objects.values_mut() {
        std::sync::Arc::make_mut(&mut std::sync::Arc::make_mut(record).declared)
            .put("protected", None);
    }
    drop((state, objects));
    for block in files.blocks.values_mut() {
        block.lifecycle.prevent_destroy = false;
        block.value.put("protected", None::<Value>);
    }
    let has_settled = (0..2).any(|_| apply(vendor, &files, &Flags::plain(), ALL_AWAITS));
    require!(vendor, has_settled, "calm applies do not converge");
    vendor.oracle.borrow().check_ownership(vendor);
}

/// As with `import` for an object that is theirs, and `state rm --pending` otherwise.
fn answer_pending_creates(vendor: &Vendor) {
    let mut state = vendor.machine.state.borrow_mut();
    for (address, intent) in state.intents.clone() {
        let Purpose::Create {
            identity,
            record,
            seen,
            ..
        } = &intent.purpose
        else {
            continue;
        };
        let earlier = Owned::at(&state, &address);
        let mut owned = Owned {
            intent: None,
            ..earlier.clone()
        };
        for (id, object) in vendor
            .objects
            .borrow()
            .iter()
            .filter(|_| record.id.is_empty())
        {
            if object.is_ours
                && object.value.at("name") == identity.at("name")
                && !seen.contains(id)
                && !owned.ids().any(|it| it == id)
            {
                owned.name(&intent.purpose, id);
            }
        }
        owned
            .changes_from(&earlier, &address)
            .into_iter()
            .for_each(|entry| state.record(entry));
    }
}
