//! Terraform's spellings: `-auto-approve` for `--auto-approve`.

use std::collections::BTreeSet;
use std::ffi::OsString;

use clap::Command;

/// Doubles the dash of each word that looks like a long flag, unless it is another flag's value.
pub(super) fn double_dashes(
    command: &Command,
    words: impl IntoIterator<Item = OsString>,
) -> Vec<OsString> {
    let mut with_value = BTreeSet::new();
    flags_with_value(command, &mut with_value);
    let (mut is_value, mut flags_ended) = (false, false);
    let respell = |word: OsString| {
        let text = word.to_str().unwrap_or_default();
        if std::mem::take(&mut is_value) || flags_ended || !text.starts_with('-') {
            return word;
        }
        flags_ended = text == "--";
        let flag = text.trim_start_matches('-');
        is_value = with_value.contains(flag);
        let name = flag.split('=').next().unwrap_or_default();
        match name.len() {
            0 | 1 => word,
            _ => format!("--{flag}").into(),
        }
    };
    words.into_iter().map(respell).collect()
}

/// The position of the first word that is neither a flag nor a flag's value, after the program's name.
pub(super) fn first_operand(command: &Command, words: &[OsString]) -> Option<usize> {
    let mut with_value = BTreeSet::new();
    flags_with_value(command, &mut with_value);
    let mut at = 1;
    while let Some(flag) = words.get(at)?.to_str()?.strip_prefix('-') {
        at += 1 + usize::from(with_value.contains(flag.trim_start_matches('-')));
    }
    Some(at)
}

fn flags_with_value<'a>(command: &'a Command, found: &mut BTreeSet<&'a str>) {
    let flags = command.get_arguments();
    let flags =
        flags.filter(|flag| flag.get_action().takes_values() && !flag.is_require_equals_set());
    found.extend(flags.filter_map(clap::Arg::get_long));
    for inner in command.get_subcommands() {
        flags_with_value(inner, found);
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn only_flags_are_respelled() {
        let typed = "trueup -chdir=a plan -h -out -odd -input -var=a=-b --tfstate - -- -x-y";
        let words = typed.split(' ').map(OsString::from);
        assert_eq!(
            double_dashes(&crate::args::Cli::command(), words).join(" ".as_ref()),
            "trueup --chdir=a plan -h --out -odd --input --var=a=-b --tfstate - -- -x-y"
        );
    }
}
