//! Values for the root module's variables, in Terraform's order of precedence.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use trueup_core::{Diagnostic, Diagnostics, Location, SourceFile};
use trueup_lang::{Constants, Type, Value};

use crate::module::{Module, Variable};
use crate::source::{Reader, json_constants, parse_native, read_text, suggest};
use crate::{LoadOptions, VariableSource};

/// Every variable gets a value: an unknown one where a problem was reported. The second map has the
/// problems that wait until their variable is read.
pub(crate) fn resolve(
    module: &Module,
    reader: &mut Reader,
    options: &LoadOptions,
    problems: &mut Diagnostics,
) -> (BTreeMap<String, Value>, BTreeMap<String, Diagnostic>) {
    let mut inputs = Inputs {
        module,
        given: BTreeMap::new(),
        unreadable: false,
        problems,
    };
    for (key, text) in &options.environment {
        if let Some(name) = key.strip_prefix("TF_VAR_") {
            // Untrusted files could otherwise print a job's secret by not declaring it sensitive.
            inputs.given.insert(
                name.into(),
                Given::Text {
                    origin: key.clone(),
                    text,
                    secret: options.untrusted,
                },
            );
        }
    }
    let names = reader.names(Path::new("")).unwrap_or_default();
    let standard = ["terraform.tfvars", "terraform.tfvars.json"]
        .into_iter()
        .filter_map(|name| names.get(name));
    let automatic = names
        .iter()
        .filter(|name| name.ends_with(".auto.tfvars") || name.ends_with(".auto.tfvars.json"));
    for name in standard.chain(automatic) {
        inputs.file(reader.file(Path::new(""), name));
    }
    for source in &options.variables {
        match source {
            VariableSource::Assignment(assignment) => inputs.assignment(assignment),
            VariableSource::File(path) if options.untrusted && path.is_relative() => {
                inputs.file(reader.disk.source(path))
            }
            VariableSource::File(path) => inputs.file(read_text(
                &reader.disk.root().join(path),
                path.display().to_string(),
            )),
        }
    }
    let mut unset = BTreeMap::new();
    let values = module.variables.iter().map(|(name, variable)| {
        let value = inputs
            .value(name, variable, options)
            .unwrap_or_else(|problem| {
                if options.variables_on_demand && !inputs.given.contains_key(name) {
                    unset.insert(name.clone(), problem);
                } else {
                    inputs.problems.push(problem);
                }
                Value::unknown(Type::Any)
            });
        (name.clone(), value)
    });
    (values.collect(), unset)
}

enum Given<'o> {
    /// From the environment or the command line. How to read it depends on the variable's type.
    Text {
        origin: String,
        text: &'o str,
        secret: bool,
    },
    File(Value, Location),
}

struct Inputs<'a> {
    module: &'a Module,
    given: BTreeMap<String, Given<'a>>,
    /// A variable file has an error, so a value that seems to be missing may be in it.
    unreadable: bool,
    problems: &'a mut Diagnostics,
}

impl<'a> Inputs<'a> {
    fn check_declared(&mut self, name: &str, problem: impl FnOnce(String) -> Diagnostic) {
        if !self.module.incomplete && !self.module.variables.contains_key(name) {
            let problem = problem(format!(
                "a value is given for `{name}`, but no such variable is declared"
            ));
            let declared = self.module.variables.keys().map(String::as_str);
            let declared = declared.take(crate::source::names_to_search(self.problems));
            self.problems.push(suggest(problem, name, declared));
        }
    }

    fn assignment(&mut self, assignment: &'a str) {
        let Some((name, text)) = assignment.split_once('=') else {
            return self.problems.push(Diagnostic::error(
                "-var takes NAME=VALUE, and one has no `=`",
            ));
        };
        let name = name.trim();
        self.check_declared(name, Diagnostic::error);
        self.given.insert(
            name.into(),
            Given::Text {
                origin: "-var".into(),
                text,
                secret: false,
            },
        );
    }

    fn file(&mut self, file: Result<Arc<SourceFile>, Diagnostic>) {
        match file.and_then(|file| assignments(&file)) {
            Ok(assignments) => {
                for (name, location, value) in assignments {
                    self.check_declared(&name, |message| {
                        Diagnostic::warning(message).at(withheld(&location))
                    });
                    self.given.insert(name, Given::File(value, location));
                }
            }
            Err(problem) => {
                self.unreadable = true;
                let location = problem.location.as_ref().map(withheld);
                self.problems.push(problem.at(location));
            }
        }
    }

    fn value(
        &self,
        name: &str,
        variable: &Variable,
        options: &LoadOptions,
    ) -> Result<Value, Diagnostic> {
        let invalid = |origin: &str, error: trueup_lang::Error| Diagnostic {
            help: error.help,
            ..Diagnostic::error(format!(
                "invalid value for variable `{name}`{origin}: {}",
                error.message
            ))
        };
        match (self.given.get(name), &variable.default) {
            (Some(Given::File(value, location)), _) => variable
                .accept(value.clone())
                .map_err(|error| invalid("", error).at(withheld(location))),
            (
                Some(Given::Text {
                    origin,
                    text,
                    secret,
                }),
                _,
            ) => from_text(text, variable, *secret).map_err(|error| {
                invalid(&format!(" from {origin}"), error).at(variable.location.clone())
            }),
            (None, Some(default)) if !self.unreadable && !options.ignores_defaults => {
                Ok(default.clone())
            }
            (None, _) if options.unset_variables_unknown || self.unreadable => {
                let ty = variable
                    .constraint
                    .as_ref()
                    .map_or(Type::Any, |constraint| constraint.ty().clone());
                Ok(Value::unknown(ty).sensitive_if(variable.sensitive))
            }
            (None, _) => Err(Diagnostic::error(format!("variable `{name}` has no value"))
                .at(variable.location.clone())
                .help(format!(
                    "give it one with -var {name}=…, a .tfvars file or TF_VAR_{name}"
                ))),
        }
    }
}

fn from_text(text: &str, variable: &Variable, secret: bool) -> Result<Value, trueup_lang::Error> {
    let value = match variable.constraint.as_ref().map(|constraint| constraint.ty()) {
        Some(ty) if !ty.is_primitive() => trueup_lang::parse_expression(text.trim())
            .and_then(|tree| trueup_lang::evaluate(&tree, &Constants))
            .map_err(|_| {
                // The parser's own message could quote a secret.
                trueup_lang::Error::invalid(format!("it is not written as {}", ty.describe())).with_help(
                    "write it as in a file, such as '[\"a\", \"b\"]', with quotes that keep the shell out".to_owned(),
                )
            })?,
        _ => text.into(),
    };
    variable.accept(value.sensitive_if(secret))
}

fn assignments(file: &Arc<SourceFile>) -> Result<Vec<(String, Location, Value)>, Diagnostic> {
    if file.name.ends_with(".json") || file.text.trim_start().starts_with('{') {
        return json_constants(file);
    }
    let body = parse_native(file)?;
    if let Some(section) = body.sections.first() {
        return Err(Diagnostic::error("a variable file takes no blocks")
            .at(section.location.clone())
            .help("write NAME = VALUE, and declare variables in a .tf file"));
    }
    let assignments = body.attributes.into_iter().map(|attribute| {
        // A password without its quotes reads as a reference, which the usual message would quote.
        if !trueup_lang::references(&attribute.value.tree).is_empty() {
            let message = format!("the value of `{}` is not a constant", attribute.name);
            return Err(attribute
                .value
                .error(message)
                .help("if it is text, put it in double quotes"));
        }
        Ok((
            attribute.name,
            attribute.location,
            attribute.value.constant(&Type::Any)?,
        ))
    });
    assignments.collect()
}

/// The same file and line without their text, since any line of a variable file may be a secret.
fn withheld(location: &Location) -> Location {
    let start = location.line() - 1;
    let text = "\n".repeat(start) + "(the text of variable files is not shown)";
    let span = start..text.len();
    Location {
        file: Arc::new(SourceFile::new(location.file.name.clone(), text)),
        span,
    }
}
