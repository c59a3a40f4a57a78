//! A stand-in for the engine, with one supported resource type: `t_pool`.

use std::fs;

use serde_json::json;
use tempfile::TempDir;
use trueup_config::{Block, Config, Declaration, Evaluator, LoadOptions, Phase};
use trueup_core::schema::Fields;
use trueup_core::{Diagnostic, Diagnostics, Value};

pub(crate) fn fields() -> Fields {
    let list = |of, identity| json!({"list": {"of": of, "identity": identity}});
    let taint =
        json!({"object": {"fields": [{"name": "key", "presence": "required"}, {"name": "value"}]}});
    let lan = json!({"object": {"fields": [{"name": "id", "kind": "integer"}]}});
    let node = json!({"object": {"unsupported": ["sandbox"], "fields": [
        {"name": "labels", "kind": {"map": "string"}},
        {"name": "spot", "kind": "bool"},
        {"name": "taint", "block": true, "kind": list(taint, json!({"keyed": ["key"]}))},
    ]}});
    serde_json::from_value(json!({"unsupported": ["fleet"], "fields": [
        {"name": "id", "presence": "output"},
        {"name": "kubeconfig", "presence": "output", "sensitive": true},
        {"name": "name", "conflicts": ["prefix"]},
        {"name": "prefix", "conflicts": ["name"]},
        {"name": "version", "unset": [""], "aliases": ["k8s_version"]},
        {"name": "size", "kind": "integer", "minimum": 0, "maximum": 100},
        {"name": "disk", "allowed": ["SSD", "HDD"]},
        {"name": "tags", "kind": list(json!("string"), json!("set")), "set_typed": true},
        {"name": "lans", "kind": list(lan, json!("ordered")), "block": true, "shorthand": "id"},
        {"name": "node", "kind": node, "block": true},
    ]}))
    .unwrap()
}

/// A folder made from one text, in which a line `--- PATH` starts each file after `main.tf`.
pub(crate) struct Folder {
    pub options: LoadOptions,
    _files: TempDir,
}

impl Folder {
    pub(crate) fn new(fixture: &str) -> Self {
        let files = TempDir::new().unwrap();
        let options = LoadOptions {
            root: files.path().join("root"),
            ..LoadOptions::default()
        };
        fs::create_dir(&options.root).unwrap();
        let folder = Self {
            options,
            _files: files,
        };
        let lines: Vec<_> = fixture.trim().lines().map(str::trim_start).collect();
        for file in lines.chunk_by(|_, next| !next.starts_with("--- ")) {
            match file[0].strip_prefix("--- ") {
                Some(path) => folder.write(path, file[1..].join("\n") + "\n"),
                None => folder.write("main.tf", file.join("\n") + "\n"),
            }
        }
        folder
    }

    pub(crate) fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.options.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub(crate) fn load(&self) -> Config {
        Config::load(&self.options).unwrap_or_else(|problems| panic!("{problems}"))
    }

    /// A line for each instance, output and problem.
    pub(crate) fn walk(&self) -> Vec<String> {
        let config = match Config::load(&self.options) {
            Ok(config) => config,
            Err(problems) => return lines(&problems),
        };
        let evaluator = Evaluator::new(&config, Phase::Plan);
        let mut found = lines(config.warnings());
        for block in config.blocks() {
            if block.address.type_name != "t_pool" {
                let problem = Diagnostic::error(format!("no adapter for {}", block.address));
                evaluator.publish_unsupported(block, problem);
            } else if let Err(problems) = visit(&evaluator, block, &mut found) {
                found.extend(lines(&problems));
                evaluator.publish_unknown(block);
            }
        }
        found.extend(outputs(&evaluator));
        found
    }

    #[track_caller]
    pub(crate) fn check(&self, expected: &str) {
        let expected: Vec<_> = expected.trim().lines().map(str::trim).collect();
        let found = self.walk();
        assert!(
            found == expected,
            "found:\n{}\n\nexpected:\n{}",
            found.join("\n"),
            expected.join("\n")
        );
    }
}

#[track_caller]
pub(crate) fn check(fixture: &str, expected: &str) {
    Folder::new(fixture).check(expected);
}

pub(crate) fn outputs(evaluator: &Evaluator) -> Vec<String> {
    let (outputs, problems) = evaluator.outputs();
    let outputs = outputs
        .into_iter()
        .map(|(name, output)| match output.known {
            _ if output.sensitive => format!("{name} = (sensitive)"),
            Some(known) => format!("{name} = {}", known.value),
            None => format!("{name} = (unknown)"),
        });
    outputs.chain(lines(&problems)).collect()
}

fn lines(problems: &Diagnostics) -> Vec<String> {
    problems.0.iter().map(ToString::to_string).collect()
}

fn visit(evaluator: &Evaluator, block: &Block, found: &mut Vec<String>) -> Result<(), Diagnostics> {
    let fields = fields();
    let expansion = evaluator.expand(block)?;
    if let Some(why) = expansion.deferred {
        let declaration = evaluator.declare_unexpanded(block, &fields)?;
        found.push(format!(
            "{} deferred, as {why}: {}",
            block.address,
            describe(&declaration)
        ));
    }
    for instance in expansion.instances {
        let mut declaration = evaluator.declare(&instance, &fields)?;
        found.push(format!("{instance} {}", describe(&declaration)));
        found.extend(
            declaration
                .unsupported
                .iter()
                .map(|(_, problem)| problem.message.clone()),
        );
        declaration.value.put("id", Some(Value::Unknown));
        evaluator.publish(
            &instance,
            &fields,
            &declaration.value,
            &declaration.sensitive,
        )?;
    }
    Ok(())
}

fn describe(declaration: &Declaration) -> String {
    let sensitive = declaration
        .sensitive
        .iter()
        .map(|path| format!(" sensitive:{path}"));
    let ignored = declaration
        .ignore_changes
        .iter()
        .map(|path| format!(" ignore:{path}"));
    let value = declaration
        .value
        .to_string()
        .replace("(known after apply)", "?");
    [value]
        .into_iter()
        .chain(sensitive)
        .chain(ignored)
        .collect()
}
