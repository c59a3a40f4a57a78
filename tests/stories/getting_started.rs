//! Runs the commands of `docs/getting-started.md` in one shell, and compares what they print with
//! what the page shows.
//!
//! An `hcl` block is `main.tf`. In a `console` block, `$ ` starts a command, a final `\` continues
//! it, and the other lines are its output. There, `…` at the end of a line stands for the rest of
//! it, and a line of only `…` for any number of lines.

use std::fs;
use std::path::Path;

use crate::harness::{Project, Running, repository};

const SEPARATOR: &str = "--- next command ---\n";

struct Example<'p> {
    command: String,
    output: Vec<&'p str>,
}

fn blocks<'p>(page: &'p str, language: &'p str) -> impl Iterator<Item = &'p str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

fn examples(page: &str) -> Vec<Example<'_>> {
    let mut examples: Vec<Example> = Vec::new();
    for line in blocks(page, "console").flat_map(str::lines) {
        match (line.strip_prefix("$ "), examples.last_mut()) {
            (Some(command), _) => examples.push(Example {
                command: command.to_owned(),
                output: Vec::new(),
            }),
            (None, Some(last)) if last.command.ends_with('\\') => last.command.extend(["\n", line]),
            (None, Some(last)) => last.output.push(line),
            (None, None) => panic!("output with no command: {line}"),
        }
    }
    examples
}

/// Progress lines end with the time so far, which differs from run to run.
fn without_time(line: &str) -> &str {
    let timed = line.strip_suffix("s]").and_then(|it| it.rsplit_once(" ["));
    timed.map_or(line, |(start, _)| start)
}

fn agrees(shown: &[&str], printed: &[&str]) -> bool {
    match (shown, printed) {
        ([], _) => printed.is_empty(),
        (["…", rest @ ..], _) => (0..=printed.len()).any(|at| agrees(rest, &printed[at..])),
        (_, []) => false,
        ([line, shown @ ..], [actual, printed @ ..]) => {
            let is_same = match line.strip_suffix('…') {
                Some(start) => actual.starts_with(start),
                None => without_time(line) == without_time(actual),
            };
            is_same && agrees(shown, printed)
        }
    }
}

#[test]
fn the_commands_print_what_the_page_shows() {
    let page = fs::read_to_string(repository().join("docs/getting-started.md")).unwrap();
    let examples = examples(&page);
    assert!(examples.len() > 10, "the page has lost its commands");
    let project = Project::new(blocks(&page, "hcl").next().unwrap());
    // The page starts a simulator of its own, and must not be helped by the harness's.
    for (name, _) in project.sim.environment() {
        project.unset_env(&name);
    }
    let binary = Path::new(env!("CARGO_BIN_EXE_trueup"));
    let path = format!("{}:/usr/bin:/bin", binary.parent().unwrap().display());
    project.env("PATH", path).env("COLUMNS", 110);

    // `echo $?` has to see the command before it, and not the separator.
    let mut script = "exec 2>&1\n".to_owned();
    for Example { command, .. } in &examples {
        let keeping_status = format!("status=$?; printf %s '{SEPARATOR}'; (exit $status)");
        script.push_str(&format!("{command}\n{keeping_status}\n"));
    }
    project.write("../page.sh", script);
    let shell = project.program("/bin/sh", "../page.sh");
    let run = Running::job(shell, project.sim.clone()).wait().exits(0);

    let outputs: Vec<_> = run.stdout.split_terminator(SEPARATOR).collect();
    assert_eq!(outputs.len(), examples.len(), "{run}");
    for (Example { command, output }, printed) in examples.iter().zip(outputs) {
        let lines: Vec<_> = printed.lines().collect();
        assert!(agrees(output, &lines), "`{command}` printed:\n{printed}");
    }
}
