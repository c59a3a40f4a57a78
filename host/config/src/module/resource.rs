//! `resource` and `data` blocks, and the meta-arguments that other blocks share with them.

use std::sync::Arc;

use trueup_core::{Diagnostic, Mode};

use super::model::Lifecycle;
use super::{Condition, ProviderName, Repetition, Resource};
use crate::source::{Body, Expr, Section};

type Parsed<T> = Result<T, Diagnostic>;

pub(super) fn resource(mode: Mode, section: Section) -> Parsed<Resource> {
    let Section {
        mut labels,
        location,
        mut body,
        ..
    } = section;
    let name = labels.pop().unwrap_or_default();
    let type_name = labels.pop().unwrap_or_default();
    let provider = match body.take("provider") {
        Some(provider) => provider_name(provider)?,
        None => ProviderName {
            local: type_name.split('_').next().unwrap_or_default().into(),
            alias: None,
        },
    };
    let mut refusals = Vec::new();
    for kind in ["provisioner", "connection"] {
        refusals.extend(body.take_sections(kind).into_iter().map(|section| {
            Diagnostic::error(format!("`{kind}` blocks are not supported"))
                .at(section.location)
                .help("trueup runs no commands; run them as a step after apply")
        }));
    }
    let mut sections = body.take_sections("lifecycle").into_iter();
    let mut settings = sections
        .next()
        .map(|section| section.body)
        .unwrap_or_default();
    if let Some(second) = sections.next() {
        return Err(Diagnostic::error("only one `lifecycle` block is allowed").at(second.location));
    }
    Ok(Resource {
        repetition: repetition(&mut body, settings.take("enabled"))?,
        depends_on: depends_on(&mut body)?,
        lifecycle: lifecycle(settings, &mut refusals)?,
        body: Arc::new(body),
        mode,
        type_name,
        name,
        location,
        provider,
        refusals,
    })
}

fn lifecycle(mut body: Body, refusals: &mut Vec<Diagnostic>) -> Parsed<Lifecycle> {
    let known = [
        "prevent_destroy",
        "create_before_destroy",
        "ignore_changes",
        "replace_triggered_by",
        "precondition",
        "postcondition",
    ];
    refusals.extend(body.strangers("`lifecycle`", &known));
    // One that cannot be read counts as set: both flags only make trueup more careful.
    let mut flag = |name| {
        let flag = body.get(name).map_or(Ok(false), Expr::constant_flag);
        flag.map_err(|problem| refusals.push(problem))
            .unwrap_or(true)
    };
    let mut lifecycle = Lifecycle {
        prevent_destroy: flag("prevent_destroy"),
        create_before_destroy: flag("create_before_destroy"),
        preconditions: conditions(&mut body, "precondition")?,
        postconditions: conditions(&mut body, "postcondition")?,
        ..Lifecycle::default()
    };
    if let Some(ignored) = body.take("ignore_changes").map(Expr::unquoted) {
        lifecycle.ignore_all = ignored
            .tree
            .as_variable()
            .is_some_and(|word| word.as_str() == "all");
        if !lifecycle.ignore_all {
            lifecycle.ignore_changes = ignored.listed()?;
        }
    }
    if let Some(triggers) = body.get("replace_triggered_by") {
        lifecycle.replace_triggered_by = triggers.listed()?;
    }
    Ok(lifecycle)
}

pub(super) fn repetition(body: &mut Body, enabled: Option<Expr>) -> Parsed<Repetition> {
    match (body.take("count"), body.take("for_each"), enabled) {
        (None, None, None) => Ok(Repetition::Once),
        (Some(count), None, None) => Ok(Repetition::Count(count)),
        (None, Some(each), None) => Ok(Repetition::ForEach(each)),
        (None, None, Some(enabled)) => Ok(Repetition::Enabled(enabled)),
        (_, _, Some(extra)) | (_, Some(extra), None) => {
            Err(extra.error("a block takes only one of `count`, `for_each` and `enabled`"))
        }
    }
}

pub(super) fn depends_on(body: &mut Body) -> Parsed<Vec<Expr>> {
    body.take("depends_on")
        .map_or(Ok(Vec::new()), |list| list.listed())
}

pub(super) fn conditions(body: &mut Body, kind: &str) -> Parsed<Vec<Condition>> {
    let condition = |mut section: Section| {
        Ok(Condition {
            test: required(&mut section, "condition")?,
            message: required(&mut section, "error_message")?,
        })
    };
    body.take_sections(kind)
        .into_iter()
        .map(condition)
        .collect()
}

pub(super) fn required(section: &mut Section, name: &str) -> Parsed<Expr> {
    section.body.take(name).ok_or_else(|| {
        Diagnostic::error(format!("this `{}` block needs `{name}`", section.kind))
            .at(section.location.clone())
    })
}

pub(super) fn provider_name(expr: Expr) -> Parsed<ProviderName> {
    let expr = expr.unquoted();
    let is_plain = expr.tree.is_variable() || expr.tree.is_traversal();
    let reference = trueup_lang::references(&expr.tree)
        .into_iter()
        .next()
        .filter(|_| is_plain);
    let reference = reference
        .ok_or_else(|| expr.error("a provider is required here, as NAME or NAME.ALIAS"))?;
    Ok(ProviderName {
        alias: reference.name(0).map(str::to_owned),
        local: reference.root,
    })
}
