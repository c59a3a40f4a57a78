//! Seeded random edits, console drift, faults and kills, on every vendor. The files have two
//! instances of a module, and some runs apply or destroy only one of them.
//!
//! After every exit 0 the simulator's own objects match the files and the next plan is empty, and
//! a run with nothing in its way always exits 0. However a run ends, it has left alone what it did
//! not target, and has deleted nothing that the files gave no reason to.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::Value;
use trueup_sim::{Fault, FaultKind, Foreign, Junk, Moment};

use super::clouds::{CLOUDS, Cloud, Labels, Pool, Pools, quick_project};
use crate::harness::{Project, Run};

const INSTANCES: [&str; 2] = ["dev", "prod"];
const POOLS: [&str; 3] = ["a", "b", "c"];

#[derive(Debug, Default)]
struct Tally {
    steps: usize,
    succeeded: usize,
    failed: usize,
    killed: usize,
    targeted: usize,
    edits_after_a_kill: usize,
    forged_replies: usize,
}

/// How often the worst things happen, each as one chance in so many.
#[derive(Clone, Copy)]
struct Odds {
    /// That an edit needs a replacement.
    replacement: u8,
    /// That a change in the console deletes the pool.
    deletion: u8,
    kill: u8,
}

const MIXED: Odds = Odds {
    replacement: 12,
    deletion: 5,
    kill: 6,
};
/// Keeps pools halfway through a replacement while the files and the cloud move on.
const ROUGH: Odds = Odds {
    replacement: 2,
    deletion: 2,
    kill: 2,
};

/// One instance of the module.
#[derive(Default)]
struct Instance {
    pools: Pools,
    /// As of the last successful apply.
    applied: Pools,
    /// The pools whose labels that apply declared, so that dropping them must clear.
    labelled: BTreeSet<String>,
    /// The pools of that apply which nothing since has given a reason to delete.
    steady: BTreeSet<String>,
}

/// An apply or a destroy, of everything or of one instance.
#[derive(Clone, Copy)]
struct Command {
    destroys: bool,
    target: Option<&'static str>,
}

impl Command {
    const APPLY: Self = Self {
        destroys: false,
        target: None,
    };

    fn covers(self, instance: &str) -> bool {
        self.target.is_none_or(|target| target == instance)
    }

    fn line(self, verb: &str) -> String {
        let target = self
            .target
            .map(|key| format!(" -target=module.env[\"{key}\"]"));
        format!("{verb}{}", target.unwrap_or_default())
    }
}

struct Walk {
    cloud: Cloud,
    odds: Odds,
    project: Project,
    random: Rng,
    instances: BTreeMap<&'static str, Instance>,
    faults: Vec<Fault>,
    history: Vec<String>,
    tally: Tally,
}

impl Walk {
    fn labels(&mut self) -> Labels {
        let keys = ["team", "tier", "zone"].into_iter();
        let drawn = keys.map(|key| (key, self.random.u8(..6)));
        let kept = drawn.filter(|(_, value)| *value < 3);
        kept.map(|(key, value)| (key.to_owned(), format!("v{value}")))
            .collect()
    }

    fn write_files(&mut self) {
        for instance in self.instances.values_mut() {
            let machine = |pools: &Pools, name| pools.get(name).map(|pool| pool.large);
            let steady = instance.steady.iter();
            let kept = steady.filter(|name| {
                machine(&instance.pools, *name) == machine(&instance.applied, *name)
            });
            instance.steady = kept.cloned().collect();
        }
        let instances = self.instances.iter().map(|(key, one)| (*key, &one.pools));
        self.cloud.write_instances(&self.project, instances);
    }

    fn edit_anything(&mut self) -> String {
        let key = self.random.choice(INSTANCES).unwrap();
        let name = self.random.choice(POOLS).unwrap();
        self.edit(key, name)
    }

    fn edit(&mut self, key: &str, name: &str) -> String {
        let (labels, size, choice) = (
            self.labels(),
            self.random.usize(1..=3),
            self.random.u8(..12),
        );
        let replaces = self.random.u8(..self.odds.replacement) == 0;
        let pools = &mut self.instances.get_mut(key).unwrap().pools;
        let is_spare = pools.len() > 1;
        match (pools.get_mut(name), choice) {
            (None, _) => drop(pools.insert(
                name.to_owned(),
                Pool {
                    size,
                    labels: Some(labels),
                    large: false,
                },
            )),
            (Some(pool), _) if replaces => pool.large = !pool.large,
            (Some(_), 0) if is_spare => drop(pools.remove(name)),
            (Some(pool), 2 | 3) => pool.labels = None,
            (Some(pool), 4..=6) => pool.size = size,
            (Some(pool), _) => pool.labels = Some(labels),
        }
        let step = format!("edit {key} {name}: {:?}", pools.get(name));
        self.write_files();
        step
    }

    /// Reverts, deletes or edits again a pool that the killed run had work on.
    fn edit_after_a_kill(&mut self) -> String {
        let all = INSTANCES
            .into_iter()
            .flat_map(|key| POOLS.map(|name| (key, name)));
        let unfinished = all.filter(|(key, name)| {
            self.instances[key].pools.get(*name) != self.instances[key].applied.get(*name)
        });
        let Some((key, name)) = self.random.choice(unfinished.collect::<Vec<_>>()) else {
            return "nothing to take back".to_owned();
        };
        self.tally.edits_after_a_kill += 1;
        let instance = self.instances.get_mut(key).unwrap();
        match (self.random.u8(..3), instance.applied.get(name)) {
            (0, Some(before)) => drop(instance.pools.insert(name.to_owned(), before.clone())),
            (0 | 1, _) if instance.pools.len() > 1 => drop(instance.pools.remove(name)),
            _ => return self.edit(key, name),
        }
        let step = format!("take back {key} {name}: {:?}", instance.pools.get(name));
        self.write_files();
        step
    }

    fn drift(&mut self) -> String {
        let sim = self.project.sim.clone();
        sim.finish_operations();
        let owner = self.random.choice(INSTANCES).unwrap();
        let Some((key, name)) = self.random.choice(self.stored_pools(owner)) else {
            return "no drift".to_owned();
        };
        let (labels, instance) = (self.labels(), self.instances.get_mut(owner).unwrap());
        // What the console does to labels that the files have let go of is not ours to undo.
        if (instance.pools.get(&name)).is_none_or(|pool| pool.labels.is_none()) {
            instance.labelled.remove(&name);
        }
        if self.random.u8(..self.odds.deletion) == 0 {
            sim.delete(&key);
            instance.steady.remove(&name);
            return format!("console deletes {owner} {name}");
        }
        self.cloud.set_labels(&sim, &key, &labels);
        format!("console labels {owner} {name} {labels:?}")
    }

    fn fault(&mut self) -> String {
        let junk = self.random.choice(Junk::ALL).unwrap();
        let kind = match self.random.u8(..14) {
            0 => FaultKind::IgnoreField {
                field: self.cloud.labels_key().to_owned(),
            },
            1 => FaultKind::StaleRead,
            2 => FaultKind::RateLimit { retry_after: 0 },
            3 => FaultKind::ServerError {
                status: self.random.choice([500, 503]).unwrap(),
            },
            4 => FaultKind::ErrorPage,
            5 => FaultKind::Reset,
            6 => FaultKind::Busy,
            7 | 8 => FaultKind::LostReply,
            9 | 10 => FaultKind::JunkReply { body: junk },
            11 => FaultKind::JunkAfterWrite { body: junk },
            12 => FaultKind::ForeignNotFound {
                body: self.random.choice(Foreign::ALL).unwrap(),
            },
            _ => FaultKind::ShortList {
                without: self.random.choice(POOLS).unwrap().to_owned(),
            },
        };
        let is_ignore = matches!(kind, FaultKind::IgnoreField { .. });
        let hits_few = matches!(
            kind,
            FaultKind::IgnoreField { .. }
                | FaultKind::Busy
                | FaultKind::LostReply
                | FaultKind::JunkAfterWrite { .. }
        );
        let fault = Fault::new(kind)
            .after(self.random.u32(..if hits_few { 2 } else { 12 }))
            .times(self.random.u32(1..=2));
        // A create that lost a required member would leave an object that no vendor could hold.
        let fault = if is_ignore {
            fault.method("PUT")
        } else {
            fault
        };
        self.faults.push(fault.clone());
        format!("{fault:?}")
    }

    fn run_anything(&mut self) -> String {
        let choice = self.random.u8(..12);
        let command = Command {
            destroys: choice == 0,
            target: self.random.choice(INSTANCES).filter(|_| choice < 4),
        };
        let is_doomed = self.random.u8(..self.odds.kill) == 0;
        let moment = self.random.choice([Moment::Before, Moment::After]).unwrap();
        let kill = is_doomed.then_some((self.random.usize(1..=6), moment));
        let (step, was_killed) = self.run(command, kill);
        match was_killed && self.random.u8(..4) > 0 {
            true => format!("{step}\n{}", self.edit_after_a_kill()),
            false => step,
        }
    }

    /// Also says whether the run got as far as its kill.
    fn run(&mut self, command: Command, kill: Option<(usize, Moment)>) -> (String, bool) {
        let sim = self.project.sim.clone();
        let is_clear = self.faults.is_empty();
        if command.target.is_some() {
            // What the other instance has under way must not pass for this run's doing.
            sim.finish_operations();
            self.tally.targeted += 1;
        }
        let (untargeted, to_keep) = (self.untargeted(command), self.to_keep(command));
        self.faults.drain(..).for_each(|fault| sim.add_fault(fault));
        let line = command.line(if command.destroys {
            "destroy -auto-approve"
        } else {
            "apply -auto-approve"
        });
        let run = match kill {
            Some((nth, moment)) => self.project.kill_at_write(&line, nth, moment),
            None => self.project.run(&line),
        };
        sim.clear_faults();
        self.tally.forged_replies += sim.requests().iter().filter(|it| it.forged).count();

        let context = self.context(&run);
        assert!(untargeted == self.untargeted(command), "{context}");
        for write in run.writes.iter().filter(|write| write.method == "DELETE") {
            assert!(
                !to_keep.iter().any(|end| write.path.ends_with(end)),
                "{context}"
            );
        }
        for (_, instance) in (self.instances.iter_mut()).filter(|(key, _)| command.covers(key)) {
            if command.destroys {
                instance.labelled.clear();
                instance.steady.clear();
            } else if run.code != Some(0) {
                // It may have got as far as letting go of them.
                let pools = &instance.pools;
                (instance.labelled)
                    .retain(|name| pools.get(name).is_some_and(|it| it.labels.is_some()));
            }
        }
        match run.code {
            Some(0) => self.check(command, &context),
            None => self.tally.killed += 1,
            Some(1) if !is_clear => self.tally.failed += 1,
            Some(_) => panic!("{context}"),
        }
        sim.clear_requests();
        (
            format!("{line}: kill {kill:?}, exit {:?}", run.code),
            run.code.is_none(),
        )
    }

    fn stored_pools(&self, instance: &str) -> Vec<(String, String)> {
        let cluster = self.cloud.cluster_named(&self.project.sim, instance);
        let mut pools = self.cloud.pool_keys(&self.project.sim);
        pools.retain(|(key, _)| {
            cluster
                .as_ref()
                .is_some_and(|cluster| key.starts_with(cluster))
        });
        // Some keys are random, and a seed should still give the same walk.
        pools.sort_by(|left, right| left.1.cmp(&right.1));
        pools
    }

    /// The cluster that the command leaves out, with all that is in it.
    fn untargeted(&self, command: Command) -> BTreeMap<String, Value> {
        let others = INSTANCES.into_iter().filter(|key| !command.covers(key));
        let clusters = others.filter_map(|key| self.cloud.cluster_named(&self.project.sim, key));
        clusters
            .flat_map(|key| self.project.sim.objects(&key))
            .collect()
    }

    /// How the paths end of the clusters and pools that the command has no reason to delete.
    fn to_keep(&self, command: Command) -> Vec<String> {
        let mut keys = Vec::new();
        for (key, instance) in &self.instances {
            if !(instance.steady.is_empty() || command.destroys && command.covers(key)) {
                let pools = self.stored_pools(key).into_iter();
                keys.extend(
                    pools
                        .filter(|(_, name)| instance.steady.contains(name))
                        .map(|it| it.0),
                );
                keys.extend(self.cloud.cluster_named(&self.project.sim, key));
            }
        }
        // Where the last segment is a name, the other cluster may have it too.
        let start = match self.cloud {
            Cloud::Google | Cloud::Aws => "/clusters/",
            Cloud::Azure => "/managedClusters/",
            _ => "/",
        };
        let ends = keys.iter().map(|key| &key[key.rfind(start).unwrap()..]);
        ends.map(str::to_owned).collect()
    }

    fn check(&mut self, command: Command, context: &str) {
        let (cloud, sim) = (self.cloud, &self.project.sim);
        for (key, instance) in (self.instances.iter_mut()).filter(|(key, _)| command.covers(key)) {
            let cluster = cloud.cluster_named(sim, key);
            assert_eq!(cluster.is_none(), command.destroys, "{key}: {context}");
            let Some(cluster) = cluster else { continue };
            let mut expected = instance.pools.clone();
            for (_, pool) in
                (expected.iter_mut()).filter(|(name, _)| instance.labelled.contains(*name))
            {
                pool.labels.get_or_insert_default();
            }
            cloud.assert_pools(sim, &cluster, &expected, context);
            instance.applied = instance.pools.clone();
            instance.steady = instance.pools.keys().cloned().collect();
            instance.labelled = instance.steady.clone();
            instance
                .labelled
                .retain(|name| instance.pools[name].labels.is_some());
        }
        if command.target.is_none() {
            cloud.assert_clusters(sim, INSTANCES.len(), context);
        }
        let verb = if command.destroys {
            "plan -destroy"
        } else {
            "plan"
        };
        let plan = self
            .project
            .run(&(command.line(verb) + " -detailed-exitcode"));
        assert!(plan.code == Some(0), "{context}{plan}");
        self.tally.succeeded += 1;
    }

    fn context(&self, run: &Run) -> String {
        let recent = &self.history[self.history.len().saturating_sub(16)..];
        format!(
            "{:?}, step {}, after\n{}\n{run}",
            self.cloud,
            self.tally.steps,
            recent.join("\n")
        )
    }
}

fn walk(cloud: Cloud, odds: Odds, seed: u64, steps: usize) -> Tally {
    let mut walk = Walk {
        cloud,
        odds,
        project: quick_project(Some(seed)),
        random: Rng::with_seed(seed),
        instances: INSTANCES.map(|key| (key, Instance::default())).into(),
        faults: Vec::new(),
        history: Vec::new(),
        tally: Tally::default(),
    };
    for key in INSTANCES {
        walk.edit(key, POOLS[0]);
    }
    while walk.tally.steps < steps {
        let step = match walk.random.u8(..20) {
            0..=8 => walk.edit_anything(),
            9..=11 => walk.drift(),
            12..=14 => walk.fault(),
            _ => walk.run_anything(),
        };
        walk.history.push(step);
        walk.tally.steps += 1;
    }
    walk.faults.clear();
    walk.run(Command::APPLY, None);
    walk.project.destroy_ok();
    cloud.assert_empty(&walk.project.sim, "after the destroy");
    walk.tally
}

fn walk_all(odds: Odds, first_seed: u64, walks_per_cloud: u64, steps: usize) {
    std::thread::scope(|scope| {
        for (cloud, seeds) in CLOUDS
            .into_iter()
            .zip((first_seed..).step_by(walks_per_cloud as usize))
        {
            for seed in seeds..seeds + walks_per_cloud {
                scope.spawn(move || {
                    println!(
                        "{cloud:?}, seed {seed}: {:?}",
                        walk(cloud, odds, seed, steps)
                    )
                });
            }
        }
    });
}

#[test]
fn a_quick_slice() {
    walk_all(MIXED, 1, 1, 50);
}

#[test]
fn a_rough_slice() {
    walk_all(ROUGH, 11, 1, 30);
}

#[test]
#[ignore = "takes minutes: cargo test --release --test stories ten_thousand_steps -- --ignored --nocapture"]
fn ten_thousand_steps() {
    walk_all(MIXED, 100, 5, 500);
}

#[test]
#[ignore = "takes minutes: cargo test --release --test stories rough_steps -- --ignored --nocapture"]
fn rough_steps() {
    walk_all(ROUGH, 200, 5, 250);
}
