//! From a folder's top-level blocks to a [`Module`].

use std::collections::BTreeMap;
use std::sync::Arc;

use hcl_edit::expr::ObjectKey;
use trueup_core::{Diagnostic, Diagnostics, Location, Mode, Target};
use trueup_lang::{Type, TypeConstraint, members_of};

use super::address::place;
use super::model::{Moved, Provider, Removed};
use super::resource::{conditions, depends_on, provider_name, repetition, required, resource};
use super::{Call, ImportBlock, Module, Output, ProviderName, Variable, target};
use crate::source::{Body, Expr, Section, suggest};

type Parsed<T> = Result<T, Diagnostic>;

/// Each kind of top-level block, with its labels.
const KINDS: [(&str, &[&str]); 14] = [
    ("resource", &["TYPE", "NAME"]),
    ("data", &["TYPE", "NAME"]),
    ("ephemeral", &["TYPE", "NAME"]),
    ("action", &["TYPE", "NAME"]),
    ("variable", &["NAME"]),
    ("output", &["NAME"]),
    ("module", &["NAME"]),
    ("provider", &["NAME"]),
    ("check", &["NAME"]),
    ("locals", &[]),
    ("terraform", &[]),
    ("moved", &[]),
    ("removed", &[]),
    ("import", &[]),
];

pub(crate) fn parse(sections: Vec<Section>, problems: &mut Diagnostics) -> Module {
    let mut parser = Parser {
        module: Module::default(),
        seen: BTreeMap::new(),
        problems,
    };
    for section in sections {
        if let Err(problem) = check_header(&section).and_then(|()| parser.section(section)) {
            parser.problems.push(problem);
            parser.module.incomplete = true;
        }
    }
    parser.module
}

fn check_header(section: &Section) -> Parsed<()> {
    let kind = &section.kind;
    let error = |message: String| Diagnostic::error(message).at(section.location.clone());
    let Some((_, labels)) = KINDS.iter().find(|(known, _)| known == kind) else {
        let error = error(format!("`{kind}` is not a kind of block"));
        return Err(suggest(error, kind, KINDS.map(|(known, _)| known)));
    };
    if labels.len() != section.labels.len() {
        let labels: String = labels.iter().map(|label| format!(" \"{label}\"")).collect();
        return Err(error(format!(
            "this `{kind}` block has the wrong number of labels"
        ))
        .help(format!("write {kind}{labels} {{")));
    }
    match section.labels.iter().find(|label| !is_name(label)) {
        Some(label) => Err(error(format!("{label:?} is not a valid name")).help(NAME_RULE)),
        None => Ok(()),
    }
}

const NAME_RULE: &str = "use letters, digits, _ and -, and start with a letter or _";

/// Only what an address can hold, since addresses are stored as text.
fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || c == '_' || c == '-')
}

struct Parser<'p> {
    module: Module,
    seen: BTreeMap<String, Location>,
    problems: &'p mut Diagnostics,
}

impl Parser<'_> {
    /// Reports a second declaration of `what`.
    fn is_first(&mut self, what: String, location: &Location) -> bool {
        if let Some(first) = self.seen.get(&what) {
            let error = Diagnostic::error(format!("{what} is declared twice")).at(location.clone());
            self.problems
                .push(error.help(format!("the first is at {first}")));
            return false;
        }
        self.seen.insert(what, location.clone());
        true
    }

    fn only(&mut self, section: &Section, known: &[&str]) {
        let owner = format!("`{}` blocks", section.kind);
        self.problems
            .0
            .extend(section.body.strangers(&owner, known));
    }

    fn section(&mut self, section: Section) -> Parsed<()> {
        let name = section.labels.join(".");
        let kind = section.kind.clone();
        if kind != "provider"
            && !name.is_empty()
            && !self.is_first(format!("{kind} {name}"), &section.location)
        {
            return Ok(());
        }
        match kind.as_str() {
            "resource" | "data" => {
                let (mode, address) = match kind.as_str() {
                    "data" => (Mode::Data, format!("data.{name}")),
                    _ => (Mode::Managed, name),
                };
                self.module.resources.push(resource(mode, section)?);
                self.module
                    .resource_names
                    .insert(address, self.module.resources.len() - 1);
            }
            "ephemeral" => drop(self.module.ephemerals.insert(name)),
            "variable" => self.variable(name, section)?,
            "output" => self.output(name, section)?,
            "module" => self.call(name, section)?,
            "provider" => self.provider(name, section)?,
            "locals" => self.locals(section.body),
            "terraform" => self.requirements(section.body),
            "moved" => self.moved(section)?,
            "removed" => self.removed(section)?,
            "import" => self.import(section)?,
            // Checks and actions change nothing that trueup manages.
            _ => {}
        }
        Ok(())
    }

    fn variable(&mut self, name: String, mut section: Section) -> Parsed<()> {
        self.only(
            &section,
            &[
                "type",
                "default",
                "description",
                "sensitive",
                "nullable",
                "ephemeral",
                "deprecated",
                "const",
                "validation",
            ],
        );
        let body = &mut section.body;
        let mut variable = Variable {
            constraint: constraint(body)?,
            default: None,
            sensitive: flag(body, "sensitive", false)? || flag(body, "ephemeral", false)?,
            nullable: flag(body, "nullable", true)?,
            validations: conditions(body, "validation")?,
            location: section.location,
        };
        if let Some(default) = body.get("default") {
            variable.default = Some(variable.accept(default.constant(&Type::Any)?).map_err(
                |error| {
                    let message =
                        format!("invalid default for variable `{name}`: {}", error.message);
                    default.diagnose(trueup_lang::Error { message, ..error })
                },
            )?);
        }
        self.module.variables.insert(name, variable);
        Ok(())
    }

    fn output(&mut self, name: String, mut section: Section) -> Parsed<()> {
        self.only(
            &section,
            &[
                "value",
                "type",
                "description",
                "sensitive",
                "ephemeral",
                "deprecated",
                "depends_on",
                "precondition",
            ],
        );
        let output = Output {
            value: required(&mut section, "value")?,
            constraint: constraint(&section.body)?,
            sensitive: flag(&section.body, "sensitive", false)?,
            depends_on: depends_on(&mut section.body)?,
            preconditions: conditions(&mut section.body, "precondition")?,
            location: section.location,
        };
        self.module.outputs.insert(name, output);
        Ok(())
    }

    fn call(&mut self, name: String, mut section: Section) -> Parsed<()> {
        let source = required(&mut section, "source")?.constant_text()?;
        let body = &mut section.body;
        let mut providers = BTreeMap::new();
        if let Some(passed) = body.take("providers") {
            let malformed =
                || passed.error("`providers` takes pairs such as { NAME = NAME.ALIAS }");
            for (inner, outer) in members_of(&passed.tree).ok_or_else(malformed)? {
                let inner = match inner {
                    ObjectKey::Ident(name) => ProviderName {
                        local: name.as_str().into(),
                        alias: None,
                    },
                    ObjectKey::Expression(name) => provider_name(passed.part(name))?,
                };
                providers.insert(inner, provider_name(passed.part(outer))?);
            }
        }
        let mut lifecycle = body
            .take_sections("lifecycle")
            .pop()
            .map(|one| one.body)
            .unwrap_or_default();
        let call = Call {
            source,
            version: body
                .take("version")
                .map(|version| version.constant_text())
                .transpose()?,
            repetition: repetition(body, lifecycle.take("enabled"))?,
            depends_on: depends_on(body)?,
            providers,
            location: section.location,
            arguments: section.body,
        };
        self.problems
            .0
            .extend(lifecycle.strangers("a module's `lifecycle`", &[]));
        self.only_arguments(&call.arguments, "module");
        self.module.calls.insert(name, call);
        Ok(())
    }

    fn only_arguments(&mut self, body: &Body, kind: &str) {
        self.problems.0.extend(body.sections.iter().map(|section| {
            Diagnostic::error(format!("a `{kind}` block takes no nested blocks"))
                .at(section.location.clone())
                .help(format!("write {} = {{ … }}", section.kind))
        }));
    }

    fn provider(&mut self, local: String, mut section: Section) -> Parsed<()> {
        let body = &mut section.body;
        let alias = body
            .take("alias")
            .map(|alias| alias.constant_text())
            .transpose()?;
        if let Some(alias) = alias.as_ref().filter(|alias| !is_name(alias)) {
            let error = Diagnostic::error(format!("{alias:?} is not a valid alias"));
            return Err(error.at(section.location).help(NAME_RULE));
        }
        body.take("version");
        let repetition = repetition(body, None)?;
        let name = ProviderName { local, alias };
        if self.is_first(format!("provider {name}"), &section.location) {
            let provider = Provider {
                location: section.location,
                repetition,
                body: Arc::new(section.body),
            };
            self.module.providers.insert(name, provider);
        }
        Ok(())
    }

    fn locals(&mut self, body: Body) {
        self.only_arguments(&body, "locals");
        for local in body.attributes {
            if self.is_first(format!("local.{}", local.name), &local.location) {
                self.module.locals.insert(local.name.clone(), local);
            }
        }
    }

    /// The rest of a `terraform` block is Terraform's business.
    fn requirements(&mut self, mut body: Body) {
        let sections = body.take_sections("required_providers");
        for entry in sections
            .into_iter()
            .flat_map(|section| section.body.attributes)
        {
            let members = entry
                .value
                .tree
                .as_object()
                .into_iter()
                .flat_map(|object| object.iter());
            for (key, value) in members {
                let key = key
                    .as_ident()
                    .map(|key| key.as_str())
                    .or(key.as_expr().and_then(|key| key.as_str()));
                if let (Some("source"), Some(source)) = (key, value.expr().as_str()) {
                    self.module
                        .provider_sources
                        .insert(entry.name.clone(), source.to_lowercase());
                }
            }
        }
    }

    fn moved(&mut self, mut section: Section) -> Parsed<()> {
        self.only(&section, &["from", "to"]);
        let from = place(&required(&mut section, "from")?.unquoted())?;
        let to = place(&required(&mut section, "to")?.unquoted())?;
        self.module.moved.push(Moved {
            location: section.location,
            from,
            to,
        });
        Ok(())
    }

    fn removed(&mut self, mut section: Section) -> Parsed<()> {
        self.only(
            &section,
            &["from", "lifecycle", "provisioner", "connection"],
        );
        let from = address(required(&mut section, "from")?)?;
        let lifecycle = section
            .body
            .take_sections("lifecycle")
            .pop()
            .map(|one| one.body)
            .unwrap_or_default();
        self.problems
            .0
            .extend(lifecycle.strangers("the `lifecycle` of a `removed` block", &["destroy"]));
        if lifecycle.get("destroy").is_none() {
            // Terraform destroys here and OpenTofu forgets; only one of the two can be undone.
            let warning = Diagnostic::warning(format!("{from} will be forgotten, not destroyed"));
            let help = "Terraform, unlike trueup and OpenTofu, would destroy it; \
                        say which you mean with lifecycle { destroy = false } or true";
            self.problems
                .push(warning.at(section.location.clone()).help(help));
        }
        let destroy = Some(flag(&lifecycle, "destroy", false)?);
        let destroy = destroy.filter(|_| lifecycle.get("destroy").is_some());
        self.module.removed.push(Removed {
            location: section.location,
            from,
            destroy,
        });
        Ok(())
    }

    fn import(&mut self, mut section: Section) -> Parsed<()> {
        self.only(&section, &["to", "id", "identity", "for_each", "provider"]);
        self.module.imports.push(ImportBlock {
            to: required(&mut section, "to")?.unquoted(),
            id: section.body.take("id"),
            repetition: repetition(&mut section.body, None)?,
            location: section.location,
        });
        Ok(())
    }
}

fn flag(body: &Body, name: &str, default: bool) -> Parsed<bool> {
    body.get(name).map_or(Ok(default), Expr::constant_flag)
}

fn constraint(body: &Body) -> Parsed<Option<TypeConstraint>> {
    let parse = |ty: &Expr| TypeConstraint::parse(&ty.tree).map_err(|error| ty.diagnose(error));
    body.get("type").map(parse).transpose()
}

fn address(expr: Expr) -> Parsed<Target> {
    let expr = expr.unquoted();
    match target(&expr, |key| key.constant(&Type::Any))? {
        (target, attributes) if attributes.is_empty() => Ok(target),
        _ => {
            Err(expr
                .error("the address of a resource or module is required here, with no attribute"))
        }
    }
}
