//! Writing to the user and hearing back.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufRead, IsTerminal, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, bail};
use tokio_util::sync::CancellationToken;

use crate::args::Global;

static OUTPUT_LOST: AtomicBool = AtomicBool::new(false);
static INPUT_USED: AtomicBool = AtomicBool::new(false);

pub(crate) fn disable_colour() {
    console::set_colors_enabled(false);
    console::set_colors_enabled_stderr(false);
}

/// Writes to standard output. A failure must not stop an apply, so it is only remembered.
pub(crate) fn write(bytes: impl AsRef<[u8]>) {
    let mut output = io::stdout().lock();
    let written = output
        .write_all(bytes.as_ref())
        .and_then(|()| output.flush());
    // A reader that has had enough, such as `head`, is no failure.
    if written.is_err_and(|error| error.kind() != io::ErrorKind::BrokenPipe) {
        OUTPUT_LOST.store(true, Ordering::Relaxed);
    }
}

/// The width that standard output is read at: `COLUMNS`, or else that of its terminal.
pub(crate) fn width() -> Option<usize> {
    let given = std::env::var("COLUMNS").ok().and_then(|it| it.parse().ok());
    let measured = || Some(usize::from(console::Term::stdout().size_checked()?.1));
    given.filter(|columns| *columns > 0).or_else(measured)
}

pub(crate) fn output_was_lost() -> bool {
    OUTPUT_LOST.load(Ordering::Relaxed)
}

/// A line of the result, on standard output.
pub(crate) fn say(line: impl Display) {
    write(format!("{line}\n"));
}

pub(crate) fn say_json(value: &serde_json::Value) {
    say(format_args!("{value:#}"));
}

/// A line about the run, on standard error.
pub(crate) fn remark(line: impl Display) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

pub(crate) fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{200e}' | '\u{200f}')
}

/// Someone else's text as one line that cannot move the cursor, recolour or reorder.
pub(crate) fn inert(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    let mut escaped = String::new();
    for c in text.chars() {
        match is_unprintable(c) {
            true => escaped.extend(c.escape_default()),
            false => escaped.push(c),
        }
    }
    escaped.into()
}

pub(crate) fn read_all() -> io::Result<Vec<u8>> {
    INPUT_USED.store(true, Ordering::Relaxed);
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map(|_| bytes)
}

/// After `terraform state pull | trueup apply --tfstate -`, only the terminal itself can answer.
fn read_answer() -> Option<io::Result<String>> {
    if !INPUT_USED.load(Ordering::Relaxed) {
        return io::stdin().lines().next();
    }
    let keyboard = if cfg!(windows) { "CONIN$" } else { "/dev/tty" };
    let keyboard = io::stdout()
        .is_terminal()
        .then(|| std::fs::File::open(keyboard))?;
    io::BufReader::new(keyboard.ok()?).lines().next()
}

/// Fails unless the user answers `yes`. `flag` is the one that skips the question.
pub(crate) async fn confirm(
    global: &Global,
    question: &str,
    flag: &str,
    cancel: &CancellationToken,
) -> Result<()> {
    if !global.may_ask() {
        bail!("not approved: -input=false allows no question; pass {flag} to go ahead without one");
    }
    write(format!("\n{question} Only \"yes\" goes ahead: "));
    let (sender, answer) = tokio::sync::oneshot::channel();
    // A thread of its own, since a blocked read cannot be cancelled.
    std::thread::spawn(|| sender.send(read_answer()));
    let answer = cancel.run_until_cancelled(answer).await;
    if !io::stdin().is_terminal() {
        say("");
    }
    match answer {
        Some(Ok(Some(Ok(line)))) if line.trim() == "yes" => Ok(()),
        Some(Ok(None)) => {
            bail!("not approved: there was no answer; pass {flag} to go ahead without one")
        }
        _ => bail!("not approved"),
    }
}

/// `1 node`, `2 nodes`.
pub(crate) fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        number => format!("{number} {noun}s"),
    }
}
