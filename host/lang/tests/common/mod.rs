//! A scope over `parity/main.tf`, the small configuration that the tests' expressions refer to.

use std::fs;
use std::path::PathBuf;

use hcl_edit::structure::Body;
use trueup_lang::{
    Error, Files, LocalFiles, Reference, Resolved, Scope, Type, TypeConstraint, Value, evaluate,
    parse_body, parse_expression,
};

pub(crate) const HOME: &str = "/home/someone";

pub(crate) fn folder() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/parity")
}

pub(crate) struct Fixture {
    body: Body,
    files: LocalFiles,
}

impl Fixture {
    pub(crate) fn new() -> Self {
        let body = parse_body(&fs::read_to_string(folder().join("main.tf")).unwrap()).unwrap();
        Self {
            body,
            files: LocalFiles {
                base: folder(),
                home: Some(HOME.into()),
            },
        }
    }

    pub(crate) fn eval(&self, source: &str) -> Result<Value, Error> {
        evaluate(&parse_expression(source)?, self)
    }

    fn local(&self, name: &str) -> Option<Result<Value, Error>> {
        let local = self
            .body
            .get_blocks("locals")
            .find_map(|block| block.body.get_attribute(name))?;
        Some(evaluate(&local.value, self))
    }

    fn variable(&self, name: &str) -> Option<Result<Value, Error>> {
        let block = self
            .body
            .get_blocks("variable")
            .find(|block| block.labels[0].as_str() == name)?;
        let constraint = TypeConstraint::parse(&block.body.get_attribute("type")?.value).unwrap();
        Some(
            constraint.apply(&evaluate(&block.body.get_attribute("default")?.value, self).unwrap()),
        )
    }
}

impl Scope for Fixture {
    fn resolve(&self, reference: &Reference) -> Result<Resolved, Error> {
        let found = reference
            .name(0)
            .and_then(|name| match reference.root.as_str() {
                "local" => self.local(name),
                "var" => self.variable(name),
                "terraform_data" => Some(Ok(Value::object([
                    ("id", Value::unknown(Type::Any)),
                    ("output", Value::unknown(Type::Any)),
                ]))),
                _ => None,
            });
        let value =
            found.ok_or_else(|| Error::fatal(format!("`{reference}` is not declared")))??;
        Ok(Resolved { value, consumed: 1 })
    }

    fn files(&self) -> Option<&dyn Files> {
        Some(&self.files)
    }
}
