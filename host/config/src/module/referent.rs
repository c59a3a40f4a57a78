//! What a reference names.

use trueup_core::Diagnostic;
use trueup_lang::Reference;

use super::Module;
use crate::source::suggest;

/// Names borrow from the module, so they outlive the reference.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Referent<'m> {
    Variable(&'m str),
    Local(&'m str),
    Call(&'m str),
    /// A position in the module's resources.
    Resource(usize),
    Ephemeral(&'m str),
    CountIndex,
    EachKey,
    EachValue,
    Own,
    ModulePath,
    RootPath,
    WorkingFolder,
    Workspace,
    Applying,
}

impl Module {
    /// What the reference names, and how many of its steps that takes. An error has no location.
    pub(crate) fn referent(
        &self,
        reference: &Reference,
    ) -> Result<(Referent<'_>, usize), Diagnostic> {
        self.referent_suggesting(reference, 0)
    }

    /// The same, with an error that names the nearest of at most this many declared names.
    pub(crate) fn referent_suggesting(
        &self,
        reference: &Reference,
        names: usize,
    ) -> Result<(Referent<'_>, usize), Diagnostic> {
        let resource = |address: String| {
            declared("", &address, &self.resource_names, names).map(|it| Referent::Resource(*it.1))
        };
        let root = reference.root.as_str();
        if root == "self" {
            return Ok((Referent::Own, 0));
        }
        let name = |position| {
            reference.name(position).ok_or_else(|| {
                let error = Diagnostic::error(format!("`{reference}` is not a whole reference"));
                error.help(format!("if this is text, write \"{reference}\""))
            })
        };
        let first = name(0)?;
        let referent = match (root, first) {
            ("var", _) => Referent::Variable(declared("var.", first, &self.variables, names)?.0),
            ("local", _) => Referent::Local(declared("local.", first, &self.locals, names)?.0),
            ("module", _) => Referent::Call(declared("module.", first, &self.calls, names)?.0),
            ("count", "index") => Referent::CountIndex,
            ("each", "key") => Referent::EachKey,
            ("each", "value") => Referent::EachValue,
            ("path", "module") => Referent::ModulePath,
            ("path", "root") => Referent::RootPath,
            ("path", "cwd") => Referent::WorkingFolder,
            ("terraform" | "tofu", "workspace" | "env") => Referent::Workspace,
            ("terraform" | "tofu", "applying") => Referent::Applying,
            ("count" | "each" | "path" | "terraform" | "tofu", _) => {
                let error = Diagnostic::error(format!("`{root}` has no attribute `{first}`"));
                let known = [
                    "index",
                    "key",
                    "value",
                    "module",
                    "root",
                    "cwd",
                    "workspace",
                ];
                return Err(suggest(
                    error,
                    first,
                    known.into_iter().filter(|one| *one != first),
                ));
            }
            ("ephemeral", _) => {
                let address = format!("{first}.{}", name(1)?);
                let found = self.ephemerals.get(&address);
                let error = || Diagnostic::error(format!("`ephemeral.{address}` is not declared"));
                return Ok((Referent::Ephemeral(found.ok_or_else(error)?), 2));
            }
            ("data", _) => return Ok((resource(format!("data.{first}.{}", name(1)?))?, 2)),
            ("resource", _) => return Ok((resource(format!("{first}.{}", name(1)?))?, 2)),
            ("locals" | "vars" | "variable", _)
                if !self.resource_names.contains_key(&format!("{root}.{first}")) =>
            {
                let meant = if root == "locals" { "local" } else { "var" };
                return Err(
                    Diagnostic::error(format!("`{root}.{first}` is not declared"))
                        .help(format!("did you mean `{meant}.{first}`?")),
                );
            }
            _ => resource(format!("{root}.{first}"))?,
        };
        Ok((referent, 1))
    }
}

fn declared<'m, T>(
    prefix: &str,
    name: &str,
    all: &'m std::collections::BTreeMap<String, T>,
    names: usize,
) -> Result<(&'m String, &'m T), Diagnostic> {
    all.get_key_value(name).ok_or_else(|| {
        let error = Diagnostic::error(format!("`{prefix}{name}` is not declared"));
        suggest(error, name, all.keys().map(String::as_str).take(names))
    })
}
