//! Checking a folder with no state, no credentials and no network.

use std::collections::BTreeSet;

use trueup_config::{Block, Evaluator, Phase};
use trueup_core::schema::Fields;
use trueup_core::{Diagnostics, Mode, Severity, declared, exposed};

use super::providers::Support;
use super::{Coverage, Engine, Validation};

impl Engine<'_> {
    /// Resources that have no adapter are listed in the coverage. They are errors unless `lenient`.
    pub async fn validate(&self, lenient: bool) -> Validation {
        let evaluator = Evaluator::new(self.config, Phase::Plan);
        let mut validation = Validation::default();
        for block in self.config.blocks() {
            let mut coverage = Coverage {
                block: block.address.clone(),
                has_adapter: true,
                supported: Vec::new(),
                unsupported: Vec::new(),
            };
            let mut problems = Diagnostics::default();
            match self.support(block).await {
                Ok(Support::Resource(adapter, _, schema)) => {
                    problems =
                        check_block(&evaluator, block, &schema.fields, lenient, &mut coverage);
                    match evaluator.provider(&block.provider, adapter.provider_fields()) {
                        Ok(declaration) => declaration
                            .unsupported
                            .into_iter()
                            .for_each(|(_, problem)| problems.push(problem)),
                        Err(more) => problems.append(more),
                    }
                }
                Ok(Support::Data(_, _, schema)) => {
                    problems =
                        check_block(&evaluator, block, &schema.fields, lenient, &mut coverage)
                }
                Ok(Support::Foreign(problem)) => {
                    coverage.has_adapter = false;
                    if lenient {
                        evaluator.publish_unknown(block);
                    } else if let Err(problem) = self.publish_foreign(&evaluator, block, problem) {
                        evaluator.publish_unknown(block);
                        problems.push(problem);
                    }
                }
                Err(more) => {
                    evaluator.publish_unknown(block);
                    problems = more;
                }
            }
            validation.diagnostics.append(problems);
            let matters =
                coverage.has_adapter || block.address.mode == Mode::Managed || block.referenced;
            if matters && !evaluator.is_switched_off(block) {
                validation.coverage.push(coverage);
            }
        }
        validation.diagnostics.append(evaluator.outputs().1);
        validation.diagnostics = self.tidy(validation.diagnostics);
        validation
    }
}

fn check_block(
    evaluator: &Evaluator<'_>,
    block: &Block,
    fields: &Fields,
    lenient: bool,
    coverage: &mut Coverage,
) -> Diagnostics {
    let mut problems = Diagnostics::default();
    let mut declarations = Vec::new();
    match evaluator.expand(block) {
        Ok(expansion) => {
            for instance in &expansion.instances {
                let declaration = evaluator.declare(instance, fields);
                let (value, sensitive) = match &declaration {
                    Ok(declaration) => (
                        exposed::upcoming(fields, &declaration.value),
                        declaration.sensitive.as_slice(),
                    ),
                    Err(_) => (trueup_core::Value::Unknown, [].as_slice()),
                };
                problems.append(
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
        }
        Err(more) => {
            evaluator.publish_unknown(block);
            problems.append(more);
        }
    }
    let (mut supported, mut unsupported) = (BTreeSet::new(), BTreeSet::new());
    for declaration in declarations {
        match declaration {
            Ok(declaration) => {
                supported.extend(
                    declared::leaves(fields, &declaration.value)
                        .into_iter()
                        .map(|leaf| leaf.path),
                );
                for (path, mut problem) in declaration.unsupported {
                    unsupported.insert(path);
                    problem.severity = if lenient {
                        Severity::Warning
                    } else {
                        Severity::Error
                    };
                    problems.push(problem);
                }
            }
            Err(more) => problems.append(more),
        }
    }
    coverage.supported = supported.into_iter().collect();
    coverage.unsupported = unsupported.into_iter().collect();
    problems
}
