//! Plays cases, and judges each step.

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use trueup_core::plan::{Action, FieldDiff, ObjectPlan, Plan, Strategy};
use trueup_core::schema::{Identity, Kind, Manifest};
use trueup_core::{Diagnostic, Diagnostics, Severity, Value};

use super::files::{self, SUBJECT};
use super::workbench::{Setback, Workbench};
use super::{Case, KubernetesApi, Move, Step, outputs};
use crate::adapters::Catalog;

/// Each case gets an object of its own. Those that it refers to are shared with the next case.
pub struct Kit<'a> {
    manifest: &'a Manifest,
    bench: Workbench<'a>,
}

/// A step that passed the kit's own checks.
pub struct Taken<'a> {
    pub step: &'a Step,
    /// What its plan changed in the object under test and its embedded children.
    pub changes: Vec<&'a FieldDiff>,
    /// Why the plan refused it, for a step that a vendor's rules may forbid. Nothing was written.
    pub refusal: Option<String>,
}

#[derive(Debug)]
pub struct Failure {
    /// `None` if the case could not start.
    pub step: Option<Step>,
    pub problems: Vec<String>,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.step {
            Some(Step {
                action,
                value: Some(value),
                ..
            }) => write!(f, "{action} {value}: ")?,
            Some(Step { action, .. }) => write!(f, "{action}: ")?,
            None => {}
        }
        f.write_str(&self.problems.join("; "))
    }
}

/// Sees each step that was taken, and may object to it.
type Witness<'w> = dyn FnMut(Taken<'_>) -> Result<(), String> + 'w;

impl<'a> Kit<'a> {
    /// `settle` is how long reads may lag behind a write; without it, the adapter's own figure.
    pub async fn open(
        catalog: &'a Catalog,
        manifest: &'a Manifest,
        settle: Option<Duration>,
    ) -> Result<Self, Diagnostics> {
        Ok(Self {
            manifest,
            bench: Workbench::open(catalog, settle).await?,
        })
    }

    /// For an API whose clusters have no Kubernetes of their own to drain.
    pub fn lend(&mut self, api: Box<dyn KubernetesApi>) -> Result<(), Diagnostics> {
        self.bench.borrow_api(api)
    }

    /// Takes a case's steps up to the first that fails, and deletes its object either way.
    pub async fn play(&self, case: &Case, witness: &mut Witness<'_>) -> Result<(), Failure> {
        if case.steps.is_empty() {
            let problem = "it can be updated but has no `samples`, so nothing shows that it works";
            return Err(Failure {
                step: None,
                problems: vec![problem.to_owned()],
            });
        }
        let needed = files::needs(self.manifest, case.steps.iter().map(|step| &step.block));
        let delete = Step {
            action: Move::Delete,
            value: None,
            block: Value::empty_object(),
            may_be_refused: false,
        };
        let mut outcome = Ok(());
        for step in &case.steps {
            outcome = self.take(case, step, &needed, witness).await;
            if outcome.is_err() {
                break;
            }
        }
        outcome.and(self.take(case, &delete, &needed, witness).await)
    }

    async fn take(
        &self,
        case: &Case,
        step: &Step,
        needed: &BTreeSet<&str>,
        witness: &mut Witness<'_>,
    ) -> Result<(), Failure> {
        let failure = |problems| Failure {
            step: Some(step.clone()),
            problems,
        };
        let failed = |diagnostics| failure(errors(diagnostics));
        let subject =
            (step.action != Move::Delete).then_some((case.type_name.as_str(), &step.block));
        let config = (self
            .bench
            .declare(&files::render(self.manifest, needed, subject)))
        .map_err(failed)?;
        if step.action == Move::Import {
            let address = format!("{}.{SUBJECT}", case.type_name).parse();
            let address = address.map_err(|error| failure(vec![format!("{error}")]))?;
            let template = self.manifest.resources[&case.type_name]
                .import_id
                .as_deref();
            self.bench
                .reimport(&config, address, template)
                .await
                .map_err(failed)?;
        }
        let replace = (case.pool.as_ref()).filter(|_| step.action == Move::Replace);
        let applied = match self.bench.apply(&config, replace).await {
            Ok(plan) => plan,
            Err(Setback::Refused(why)) if step.may_be_refused && !is_undelivered(&why) => {
                let refusal = Some(errors(why).join("; "));
                return witness(Taken {
                    step,
                    changes: Vec::new(),
                    refusal,
                })
                .map_err(|it| failure(vec![it]));
            }
            Err(Setback::Refused(why) | Setback::Failed(why)) => return Err(failed(why)),
        };
        let mut problems = self.misplanned(case, step, &applied);
        if step.action != Move::Delete {
            let next = self.bench.plan(&config).await.map_err(failed)?;
            let left = next.objects.iter().filter(|object| object.has_work());
            problems.extend(
                left.map(|object| format!("the next plan is not empty: {}", summary(object))),
            );
            problems.extend(outputs::surprises(self.manifest, &applied, &next));
        }
        let changes = under_test(&applied)
            .flat_map(|object| &object.changes)
            .collect();
        problems.extend(
            witness(Taken {
                step,
                changes,
                refusal: None,
            })
            .err(),
        );
        if problems.is_empty() {
            Ok(())
        } else {
            Err(failure(problems))
        }
    }

    /// What is wrong with a plan that was applied without error.
    fn misplanned(&self, case: &Case, step: &Step, plan: &Plan) -> Vec<String> {
        let kind = case.field.as_ref().map(|field| &field.kind);
        let is_ordered = matches!(
            kind,
            Some(Kind::List {
                identity: Identity::Ordered,
                ..
            })
        );
        let mut work = under_test(plan)
            .filter(|object| object.action != Action::NoOp)
            .peekable();
        if step.action == Move::Change && work.peek().is_none() {
            return vec!["the plan was empty, so its `samples` do not differ".to_owned()];
        }
        let is_drained = |object: &ObjectPlan| {
            matches!(
                object.action,
                Action::Replace(Strategy::Successor { drain: true, .. })
            )
        };
        if step.action == Move::Replace && !under_test(plan).any(is_drained) {
            return vec!["it was not replaced by way of a successor and a drain".to_owned()];
        }
        let fault = |object: &ObjectPlan| match step.action {
            Move::Reorder if !is_ordered => {
                Some("order means nothing here, but the plan was not empty")
            }
            Move::Import if !self.only_resends_secrets(object) => {
                Some("the plan after the import was not empty")
            }
            _ => None,
        };
        work.filter_map(|object| Some(format!("{}: {}", fault(object)?, summary(object))))
            .collect()
    }

    /// An import cannot learn a write-only field.
    fn only_resends_secrets(&self, object: &ObjectPlan) -> bool {
        let schema = self.manifest.resources.get(&object.type_name);
        let field = |change: &FieldDiff| schema?.fields.at(&change.path);
        object.action == Action::Update
            && (object.changes.iter()).all(|change| field(change).is_some_and(|it| it.write_only))
    }

    /// Deletes what the cases shared. If something is left, the error says where its state is.
    pub async fn close(self) -> Result<(), Diagnostics> {
        let config = self
            .bench
            .declare(&files::render(self.manifest, &BTreeSet::new(), None))?;
        let mut problems = match self.bench.apply(&config, None).await {
            Ok(_) => Diagnostics::default(),
            Err(Setback::Refused(why) | Setback::Failed(why)) => why,
        };
        if let Some(folder) = self.bench.close().await? {
            let help = format!(
                "delete them with `trueup -chdir={} destroy`",
                folder.display()
            );
            problems
                .push(Diagnostic::error("the kit could not delete all of its objects").help(help));
        }
        if problems.has_errors() {
            Err(problems)
        } else {
            Ok(())
        }
    }
}

fn under_test(plan: &Plan) -> impl Iterator<Item = &ObjectPlan> {
    (plan.objects.iter()).filter(|object| object.address.instance.name == SUBJECT)
}

/// A refusal that is the adapter's fault, unlike one that states a rule of the vendor's.
fn is_undelivered(refusal: &Diagnostics) -> bool {
    refusal
        .0
        .iter()
        .any(|problem| problem.fault == Some(trueup_core::Fault::Undelivered))
}

fn summary(object: &ObjectPlan) -> String {
    let paths: Vec<_> = object
        .changes
        .iter()
        .map(|change| change.path.as_str())
        .collect();
    format!("{} changes {}", object.address, paths.join(", "))
}

/// Without their places, which are in a generated file.
fn errors(diagnostics: Diagnostics) -> Vec<String> {
    let errors = diagnostics
        .0
        .into_iter()
        .filter(|one| one.severity == Severity::Error);
    errors.map(|one| one.at(None).to_string()).collect()
}
