//! Settings that the files declare and a run goes without, so that it must not claim a plain match.

use trueup_core::{Claim, Diagnostic, FieldPath, Observed, Owner, overlaps};

use super::desires::Declared;

/// For an attribute that is not supported, which only a trial may do without.
pub(super) fn untried(problem: &Diagnostic) -> Diagnostic {
    let message = format!("{}, so this trial goes without it", problem.message);
    Diagnostic::warning(message).at(problem.location.clone())
}

/// `discover` lists some fields in `ignore_changes` only for Terraform's sake. Whoever then edits
/// one never chose to ignore it, so a difference there is a warning. `--ignore` is such a choice.
pub(super) fn ignored_edits(
    declared: &Declared,
    claim: &Claim,
    live: &Observed,
) -> Vec<Diagnostic> {
    let desired = &declared.desired;
    let hints = desired.kind.schema.discovery.as_ref();
    let hints = hints.filter(|_| claim.owner == Owner::Trueup && desired.inline.is_none());
    let warning = |path: &String| {
        let listed = FieldPath::dotted(path);
        let is_declared = desired.value.at(path).is_some()
            || (claim.prior()).is_some_and(|it| it.declared.at(path).is_some());
        if !is_declared || !declared.declaration.ignore_changes.contains(&listed) {
            return None;
        }
        let mut heeding = desired.clone();
        let position = heeding.ignored.paths.iter().position(|it| *it == listed)?;
        heeding.ignored.paths.remove(position);
        let changes = heeding.diff(claim.prior(), &live.value).changes;
        let change = changes.iter().find(|it| overlaps(&it.path, path))?;
        if change.after.as_ref().is_some_and(|it| !it.is_known()) {
            return None;
        }
        let message = format!(
            "{}: {path} differs from the cloud, and is not applied because it is in ignore_changes",
            desired.address
        );
        let help = format!(
            "take it out of ignore_changes to apply it, or pass --ignore {path} if this is what you want"
        );
        let warning = Diagnostic::warning(message).at((desired.origin)(path));
        Some(warning.help(help))
    };
    let paths = hints.into_iter().flat_map(|it| &it.unimported);
    paths.filter_map(warning).collect()
}
