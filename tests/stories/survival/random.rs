//! Seeded random edits, console drift, faults and kills, on all four vendors.
//!
//! After every exit 0 the simulator's own objects match the files and the next plan is empty, and
//! an apply with nothing in its way always exits 0.

use std::collections::BTreeSet;

use fastrand::Rng;
use trueup_sim::{Fault, FaultKind, Moment};

use super::clouds::{CLOUDS, Cloud, Labels, Pool, Pools, quick_project};
use crate::harness::{Project, Run};

const APPLY: &str = "apply -auto-approve";

#[derive(Debug, Default)]
struct Tally {
    steps: usize,
    succeeded: usize,
    failed: usize,
    killed: usize,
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

struct Walk {
    cloud: Cloud,
    odds: Odds,
    project: Project,
    random: Rng,
    pools: Pools,
    /// The pools whose labels the last successful apply declared, so that dropping them must clear.
    labelled: BTreeSet<String>,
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

    fn edit(&mut self) -> String {
        let name = self.random.choice(["a", "b", "c"]).unwrap();
        let (labels, size, choice) = (
            self.labels(),
            self.random.usize(1..=3),
            self.random.u8(..12),
        );
        let is_spare = self.pools.len() > 1;
        let replaces = self.random.u8(..self.odds.replacement) == 0;
        match (self.pools.get_mut(name), choice) {
            (None, _) => drop(self.pools.insert(
                name.to_owned(),
                Pool {
                    size,
                    labels: Some(labels),
                    large: false,
                },
            )),
            (Some(pool), _) if replaces => pool.large = !pool.large,
            (Some(_), 0) if is_spare => drop(self.pools.remove(name)),
            (Some(pool), 2 | 3) => pool.labels = None,
            (Some(pool), 4..=6) => pool.size = size,
            (Some(pool), _) => pool.labels = Some(labels),
        }
        self.cloud.write(&self.project, &self.pools);
        format!("edit {name}: {:?}", self.pools.get(name))
    }

    fn drift(&mut self) -> String {
        let sim = self.project.sim.clone();
        sim.finish_operations();
        let Some((key, name)) = self.random.choice(self.cloud.pool_keys(&sim)) else {
            return "no drift".to_owned();
        };
        // What the console does to labels that the files have let go of is not ours to undo.
        if self
            .pools
            .get(&name)
            .is_none_or(|pool| pool.labels.is_none())
        {
            self.labelled.remove(&name);
        }
        if self.random.u8(..self.odds.deletion) == 0 {
            sim.delete(&key);
            return format!("console deletes {name}");
        }
        let labels = self.labels();
        self.cloud.set_labels(&sim, &key, &labels);
        format!("console labels {name} {labels:?}")
    }

    fn fault(&mut self) -> String {
        let kind = match self.random.u8(..9) {
            0 => FaultKind::IgnoreField {
                field: "labels".to_owned(),
            },
            1 => FaultKind::StaleRead,
            2 => FaultKind::RateLimit { retry_after: 0 },
            3 => FaultKind::ServerError {
                status: self.random.choice([500, 503]).unwrap(),
            },
            4 => FaultKind::ErrorPage,
            5 => FaultKind::Reset,
            6 => FaultKind::Busy,
            _ => FaultKind::LostReply,
        };
        let is_ignore = matches!(kind, FaultKind::IgnoreField { .. });
        let hits_writes_only = matches!(
            kind,
            FaultKind::IgnoreField { .. } | FaultKind::Busy | FaultKind::LostReply
        );
        let fault = Fault::new(kind)
            .after(self.random.u32(..if hits_writes_only { 2 } else { 12 }))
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

    fn apply(&mut self) -> String {
        let is_clear = self.faults.is_empty();
        self.faults
            .drain(..)
            .for_each(|fault| self.project.sim.add_fault(fault));
        let run = match self.random.u8(..self.odds.kill) {
            0 => self.project.kill_at_write(
                APPLY,
                self.random.usize(1..=6),
                self.random.choice([Moment::Before, Moment::After]).unwrap(),
            ),
            _ => self.project.run(APPLY),
        };
        self.project.sim.clear_faults();
        match run.code {
            Some(0) => self.check(&run),
            None => self.tally.killed += 1,
            Some(1) if !is_clear => self.tally.failed += 1,
            Some(_) => panic!("{}", self.context(&run)),
        }
        if run.code != Some(0) {
            // It may have got as far as letting go of them.
            self.labelled.retain(|name| {
                self.pools
                    .get(name)
                    .is_some_and(|pool| pool.labels.is_some())
            });
        }
        self.project.sim.clear_requests();
        format!("apply: exit {:?}", run.code)
    }

    fn check(&mut self, run: &Run) {
        let mut expected = self.pools.clone();
        for (_, pool) in expected
            .iter_mut()
            .filter(|(name, _)| self.labelled.contains(*name))
        {
            pool.labels.get_or_insert_default();
        }
        self.cloud
            .assert_holds(&self.project.sim, &expected, &self.context(run));
        let plan = self.project.run("plan -detailed-exitcode");
        assert!(plan.code == Some(0), "{}{plan}", self.context(run));
        self.labelled = self
            .pools
            .iter()
            .filter(|(_, pool)| pool.labels.is_some())
            .map(|(name, _)| name.clone())
            .collect();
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
        pools: Pools::new(),
        labelled: BTreeSet::new(),
        faults: Vec::new(),
        history: Vec::new(),
        tally: Tally::default(),
    };
    walk.edit();
    while walk.tally.steps < steps {
        let step = match walk.random.u8(..20) {
            0..=8 => walk.edit(),
            9..=11 => walk.drift(),
            12..=14 => walk.fault(),
            _ => walk.apply(),
        };
        walk.history.push(step);
        walk.tally.steps += 1;
    }
    let last = walk.project.apply_ok();
    walk.check(&last);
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
#[ignore = "takes minutes: cargo test --release --test stories ten_thousand_steps -- --ignored --nocapture"]
fn ten_thousand_steps() {
    walk_all(MIXED, 100, 5, 500);
}

#[test]
#[ignore = "takes minutes: cargo test --release --test stories rough_steps -- --ignored --nocapture"]
fn rough_steps() {
    walk_all(ROUGH, 200, 5, 250);
}
