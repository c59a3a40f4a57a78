//! Checking a folder with no state, no credentials and no network.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use trueup_config::{Block, Declaration, Evaluator, Expansion, Phase};
use trueup_core::schema::Fields;
use trueup_core::{BlockAddr, Diagnostic, Diagnostics, Mode, Severity, Value, declared, exposed};

use super::providers::Served;
use super::publish::publish_foreign;
use super::walk::{Visitor, walk};
use super::{Coverage, Folder, Validation};

struct Validating<'v> {
    folder: &'v Folder<'v>,
    evaluator: Evaluator<'v>,
    lenient: bool,
    problems: RefCell<Diagnostics>,
    coverage: RefCell<HashMap<BlockAddr, Coverage>>,
    arguments: RefCell<Vec<(String, serde_json::Value)>>,
}

pub(super) async fn validate(folder: &Folder<'_>, lenient: bool) -> Validation {
    let validating = Validating {
        folder,
        evaluator: Evaluator::new(folder.config, Phase::Plan),
        lenient,
        problems: RefCell::default(),
        coverage: RefCell::default(),
        arguments: RefCell::default(),
    };
    let blocks: Vec<_> = folder.config.blocks().iter().collect();
    walk(folder, &blocks, &validating).await;
    let (evaluator, mut found) = (&validating.evaluator, validating.coverage.take());
    let served = folder.providers.served.borrow().clone();
    let needed = super::no_adapter::needed_by(folder.config, &served);
    let coverage = blocks.into_iter().filter_map(|block| {
        let mut coverage = found
            .remove(&block.address)
            .unwrap_or_else(|| blank_coverage(block, true));
        coverage.is_needed = needed.contains(&block.address);
        let matters =
            coverage.has_adapter || block.address.mode == Mode::Managed || block.referenced;
        (matters && !evaluator.is_switched_off(block)).then_some(coverage)
    });
    let (coverage, mut problems) = (coverage.collect(), validating.problems.take());
    problems.append(evaluator.outputs().1);
    Validation {
        diagnostics: folder.tidy(problems),
        coverage,
        arguments: validating.arguments.take(),
    }
}

fn blank_coverage(block: &Block, has_adapter: bool) -> Coverage {
    Coverage {
        block: block.address.clone(),
        has_adapter,
        is_needed: false,
        suggestion: None,
        supported: Vec::new(),
        unsupported: Vec::new(),
    }
}

impl<'c> Visitor<'c> for Validating<'c> {
    fn evaluator(&self) -> &Evaluator<'c> {
        &self.evaluator
    }

    fn enters(&self, _: &Block) -> bool {
        true
    }

    fn foreign(&self, block: &Block, problem: Diagnostic) -> Result<(), Diagnostics> {
        let coverage = Coverage {
            suggestion: (problem.help.clone())
                .filter(|_| matches!(problem.fault, Some(trueup_core::Fault::NoAdapter(_)))),
            ..blank_coverage(block, false)
        };
        (self.coverage.borrow_mut()).insert(block.address.clone(), coverage);
        if self.lenient && !self.folder.config.is_trial() {
            self.evaluator.publish_unknown(block);
            return Ok(());
        }
        Ok(publish_foreign(
            self.folder,
            &self.evaluator,
            block,
            problem,
        )?)
    }

    async fn served(
        &self,
        block: &Block,
        served: &Served,
        expansion: Expansion,
    ) -> Result<(), Diagnostics> {
        let (evaluator, fields) = (&self.evaluator, served.fields());
        let mut declarations = Vec::new();
        for instance in &expansion.instances {
            let declaration = evaluator.declare(instance, fields);
            let (value, sensitive) = match &declaration {
                Ok(it) => (
                    exposed::upcoming(fields, &it.value),
                    it.sensitive.as_slice(),
                ),
                Err(_) => (Value::Unknown, [].as_slice()),
            };
            self.report(
                evaluator
                    .publish(instance, fields, &value, sensitive)
                    .err()
                    .unwrap_or_default(),
            );
            declarations.push(declaration);
        }
        if expansion.deferred.is_some() {
            declarations.push(evaluator.declare_unexpanded(block, fields));
        }
        if self.folder.config.is_trial() {
            let type_name = match block.address.mode {
                Mode::Managed => served.type_name.clone(),
                Mode::Data => format!("data.{}", served.type_name),
            };
            let known = declarations.iter().flatten();
            let known = known.map(|it| (type_name.clone(), it.value.known_part().to_json()));
            self.arguments.borrow_mut().extend(known);
        }
        self.cover(block, fields, declarations);
        if block.address.mode == Mode::Managed {
            let provider = evaluator.provider(&block.provider, served.adapter.provider_fields());
            self.report(super::providers::mistakes(provider));
        }
        Ok(())
    }

    fn built_in(&self, _: &Block, _: Option<String>) {}

    fn is_offline(&self) -> bool {
        // A trial reads only local files, and has to know what the clusters get from them.
        !self.folder.config.is_trial()
    }

    fn failed(&self, _: &Block, problems: Diagnostics) {
        self.report(problems);
    }
}

impl Validating<'_> {
    fn report(&self, problems: impl Into<Diagnostics>) {
        self.problems.borrow_mut().append(problems);
    }

    fn cover(
        &self,
        block: &Block,
        fields: &Fields,
        declarations: Vec<Result<Declaration, Diagnostics>>,
    ) {
        let severity = if self.lenient || self.folder.config.is_trial() {
            Severity::Warning
        } else {
            Severity::Error
        };
        let (mut supported, mut unsupported) = (BTreeSet::new(), BTreeSet::new());
        for declaration in declarations {
            let Ok(declaration) = declaration.map_err(|problems| self.report(problems)) else {
                continue;
            };
            supported.extend(
                declared::leaves(fields, &declaration.value)
                    .into_iter()
                    .map(|it| it.path),
            );
            for (path, problem) in declaration.unsupported {
                unsupported.insert(path);
                self.report(Diagnostic {
                    severity,
                    ..problem
                });
            }
        }
        let coverage = Coverage {
            supported: supported.into_iter().collect(),
            unsupported: unsupported.into_iter().collect(),
            ..blank_coverage(block, true)
        };
        self.coverage
            .borrow_mut()
            .insert(block.address.clone(), coverage);
    }
}
