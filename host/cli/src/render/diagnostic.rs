//! Errors and warnings, with the line that they are about.

use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, NamedSource, Report,
};
use trueup_core::{Diagnostic, Diagnostics, Location, Severity};

use crate::commands::Exit;
use crate::terminal::{inert, is_unprintable, remark};

/// Longer lines, as in a minified `.tf.json`, are named but not shown.
const LONGEST_EXCERPT: usize = 240;

/// Whether a name or a line suggests a secret, even with the word misspelt.
pub(crate) fn suggests_secret(text: &str) -> bool {
    const WORDS: [&str; 6] = [
        "password",
        "secret",
        "token",
        "credentials",
        "sensitive",
        "kubeconfig",
    ];
    let text = text.to_ascii_lowercase();
    let mut typed = text.split(|c: char| !c.is_ascii_alphanumeric());
    WORDS
        .iter()
        .chain(&["_key", "passw"])
        .any(|word| text.contains(word))
        || typed.any(|word| trueup_core::closest(word, WORDS).is_some())
}

pub(crate) fn report(diagnostics: &Diagnostics) {
    for diagnostic in &diagnostics.0 {
        remark(render(diagnostic, console::colors_enabled_stderr()));
    }
}

pub(crate) fn failure(error: &anyhow::Error) -> Exit {
    report(&diagnostics_of(error));
    Exit::Failure
}

/// What [`failure`] prints, without colour.
pub(super) fn plain(error: &anyhow::Error) -> String {
    let Diagnostics(all) = diagnostics_of(error);
    let each = all
        .iter()
        .map(|it| render(it, false).trim_end().to_owned() + "\n");
    each.collect::<Vec<_>>().join("\n")
}

fn diagnostics_of(error: &anyhow::Error) -> Diagnostics {
    let plain = || Diagnostic::error(format!("{error:#}")).into();
    error.downcast_ref().cloned().unwrap_or_else(plain)
}

pub(crate) fn diagnostic_json(diagnostic: &Diagnostic) -> serde_json::Value {
    serde_json::json!({
        "severity": if diagnostic.severity == Severity::Error { "error" } else { "warning" },
        "summary": diagnostic.message,
        "detail": diagnostic.help.as_deref().unwrap_or_default(),
        "range": diagnostic.location.as_ref().map(|at| serde_json::json!({
            "filename": at.file.name,
            "start": { "line": at.line(), "byte": at.span.start },
        })),
    })
}

fn render(diagnostic: &Diagnostic, colour: bool) -> String {
    let lines = |text: &str| text.lines().map(inert).collect::<Vec<_>>().join("\n");
    let (word, severity) = match diagnostic.severity {
        Severity::Error => ("Error", miette::Severity::Error),
        Severity::Warning => ("Warning", miette::Severity::Warning),
    };
    let excerpt = diagnostic.location.as_ref().and_then(excerpt);
    let place = match (&diagnostic.location, &excerpt) {
        (Some(location), None) => format!("{}: ", inert(&location.to_string())),
        _ => String::new(),
    };
    let mut shown = MietteDiagnostic::new(format!("{word}: {place}{}", lines(&diagnostic.message)));
    shown.severity = Some(severity);
    shown.help = diagnostic.help.as_deref().map(lines);
    let report = match excerpt {
        Some((source, label)) => Report::new(shown.with_label(label)).with_source_code(source),
        None => Report::new(shown),
    };
    let theme = match colour {
        true => GraphicalTheme::unicode(),
        false => GraphicalTheme::unicode_nocolor(),
    };
    let mut text = String::new();
    let handler = GraphicalReportHandler::new_themed(theme)
        .with_wrap_lines(false)
        .with_context_lines(0);
    match handler.render_report(&mut text, report.as_ref()) {
        Ok(()) => text,
        Err(_) => format!("{word}: {}", inert(&diagnostic.to_string())),
    }
}

/// The one line that the location starts on. Its neighbours might hold anything.
fn excerpt(location: &Location) -> Option<(NamedSource<Line>, LabeledSpan)> {
    let text = &location.file.text;
    let start = text.get(..location.span.start)?.rfind('\n');
    let start = start.map_or(0, |newline| newline + 1);
    let line = text[start..].lines().next()?;
    if line.len() > LONGEST_EXCERPT || location.file.name.contains(".tfvars") {
        return None;
    }
    let from = (location.span.start - start).min(line.len());
    let to = location
        .span
        .end
        .saturating_sub(start)
        .clamp(from, line.len());
    let hidden_from = secret_start(line)?;
    let mut shown = String::new();
    let (mut label_start, mut label_end) = (0, 0);
    for (at, c) in line.char_indices() {
        match c {
            _ if at == hidden_from => shown.push_str(" (not shown)"),
            _ if at > hidden_from => {}
            c if c != '\t' && is_unprintable(c) => shown.push('\u{fffd}'),
            c => shown.push(c),
        }
        if at < from.min(hidden_from) {
            label_start = shown.len();
        }
        if at < to {
            label_end = shown.len();
        }
    }
    let label = LabeledSpan::underline(label_start..label_end.max(label_start));
    let line = Line {
        text: shown,
        index: location.line() - 1,
    };
    Some((NamedSource::new(inert(&location.file.name), line), label))
}

/// The offset from which a line is withheld, or `None` to withhold all of it.
fn secret_start(line: &str) -> Option<usize> {
    // A variable's default is a secret if a line that is not shown says so.
    let mut names = line.split(['=', ':']).rev().skip(1);
    let default = names.any(|name| name.trim_end_matches([' ', '"']).ends_with("default"));
    let suspect = default || suggests_secret(line);
    let header = line.trim_end().ends_with('{') && !line.contains(['=', ':']);
    match line.find(['=', ':', '"']) {
        _ if header => Some(line.len()),
        // With no name in front, it may be the inside of a heredoc.
        None if line.split_whitespace().any(|word| word.len() > 40) => None,
        Some(at) if suspect && line[at..].starts_with('"') => None,
        Some(at) if suspect && line[at..].contains(['"', '\'']) => Some(at + 1),
        _ => Some(line.len()),
    }
}

/// One line that keeps its number.
#[derive(Debug)]
struct Line {
    text: String,
    index: usize,
}

impl miette::SourceCode for Line {
    fn read_span<'a>(
        &'a self,
        span: &miette::SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn miette::SpanContents<'a> + 'a>, miette::MietteError> {
        Ok(Box::new(miette::MietteSpanContents::new(
            self.text.as_bytes(),
            (0, self.text.len()).into(),
            self.index,
            span.offset(),
            1,
        )))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use trueup_core::SourceFile;

    use super::*;

    fn check(name: &str, text: &str, at: &str) -> String {
        let start = text.find(at).unwrap();
        let location = Location {
            file: Arc::new(SourceFile::new(name.into(), text.into())),
            span: start..start + at.len(),
        };
        render(&Diagnostic::error("wrong").at(location).help("fix"), false)
    }

    #[test]
    fn shows_file_line_cause_and_fix() {
        let shown = check("main.tf", "a = 1\r\nsiez = \"é\"\r\nb = 2", "siez");
        for part in ["Error: wrong", "main.tf:2:1", "siez = \"é\"", "help: fix"] {
            assert!(shown.contains(part), "{shown}");
        }
    }

    #[test]
    fn excerpts_hold_no_secret_and_no_escape_sequence() {
        for (name, text, at) in [
            ("a.tf", "x = \"hush\"\nsiez = 1\ny = \"hush\"", "siez"),
            (
                "a.tf",
                "block {\n  x = \"hush\"\n}",
                "block {\n  x = \"hush\"",
            ),
            ("a.tf", "pasword = \"hush\"", "pasword"),
            ("a.tf", "access_token = \"hush", "\"hush"),
            ("a.tf", "access_token \"hush\"", "\"hush"),
            ("a.tf", "variable \"x\" { default = \"hush\" }", "variable"),
            (
                "a.tf.json",
                "{\"secret_key\": \"hush\", \"siez\": 1}",
                "siez",
            ),
            ("a.tfvars", "x = \"hush\"", "x"),
            ("a.tf", "x = \"\x1b[2J\"", "x"),
        ] {
            let shown = check(name, text, at);
            assert!(
                !shown.contains("hush") && !shown.contains('\x1b'),
                "{shown}"
            );
            assert!(shown.contains(&format!("{name}:")), "{shown}");
        }
    }
}
