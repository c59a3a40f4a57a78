use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, Once, mpsc};

use serde_json::Value;
use tempfile::TempDir;
use trueup_sim::{Moment, Options, Simulator};

use super::{Run, Running};

/// The root of this repository.
pub fn repository() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

/// Commands are given as one string, split at white space. Single quotes keep a word together.
/// A clone is another handle on the same project.
#[derive(Clone)]
pub struct Project {
    pub sim: Arc<Simulator>,
    /// Holds `files`, where commands run, and `home`.
    root: Arc<TempDir>,
    environment: Arc<Mutex<BTreeMap<String, String>>>,
}

impl Project {
    /// With this `main.tf`.
    pub fn new(main_tf: &str) -> Self {
        let project = Self::empty();
        project.write("main.tf", main_tf);
        project
    }

    pub fn empty() -> Self {
        Self::with_options(Options::default())
    }

    /// With no files, and a simulator with these options.
    pub fn with_options(options: Options) -> Self {
        Self::on(Arc::new(Simulator::start(options).unwrap()))
    }

    /// With no files, on the cloud that a simulator at `address` once kept as `cloud.jsonl`.
    pub fn with_cloud(kept: &str, address: &str) -> Self {
        let root = TempDir::new().unwrap();
        let folder = root.path().join("cloud");
        let start = || {
            let options = Options {
                folder: Some(folder.clone()),
                ..Options::default()
            };
            Simulator::start(options).unwrap()
        };
        // Objects hold links, so the port has to be known first. A kept cloud gets its last port
        // again, unless another story has taken that meanwhile.
        let sim = loop {
            let url = start().url().to_owned();
            let port = url.rsplit(':').next().unwrap();
            let moved = kept.replace(address, url.trim_start_matches("http://"));
            fs::write(
                folder.join("cloud.jsonl"),
                format!("{moved}{{\"_port\":{port}}}\n"),
            )
            .unwrap();
            let sim = start();
            if sim.url() == url {
                break sim;
            }
        };
        Self::in_folder(root, Arc::new(sim))
    }

    /// With a copy of `examples/NAME`.
    pub fn example(name: &str) -> Self {
        let project = Self::empty();
        project.copy_from(&repository().join("examples").join(name));
        project
    }

    /// Another empty folder, with its own state, on the same cloud.
    pub fn neighbour(&self) -> Self {
        Self::on(self.sim.clone())
    }

    fn on(sim: Arc<Simulator>) -> Self {
        Self::in_folder(TempDir::new().unwrap(), sim)
    }

    fn in_folder(root: TempDir, sim: Arc<Simulator>) -> Self {
        for folder in ["files", "home"] {
            fs::create_dir(root.path().join(folder)).unwrap();
        }
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache");
        let mut environment: BTreeMap<_, _> = sim.environment().into_iter().collect();
        for (name, value) in [
            ("HOME", root.path().join("home").display().to_string()),
            ("TRUEUP_CACHE_DIR", cache.display().to_string()),
            // A run without credentials must not look for a metadata server.
            ("NO_GCE_CHECK", "true".to_owned()),
            ("AWS_EC2_METADATA_DISABLED", "true".to_owned()),
            ("TRUEUP_SETTLE", "1s".to_owned()),
            // The simulator's operations take milliseconds, so the vendors' rates would only slow it.
            ("TRUEUP_QUOTA_FACTOR", "1000".to_owned()),
        ] {
            environment.insert(name.to_owned(), value);
        }
        let project = Self {
            sim,
            root: Arc::new(root),
            environment: Arc::new(Mutex::new(environment)),
        };
        // Otherwise each of the first stories would compile the same adapters at the same time.
        static WARM_CACHE: Once = Once::new();
        // Only a second run leaves compiled code in the cache.
        WARM_CACHE.call_once(|| (0..2).for_each(|_| drop(project.command("schema").output())));
        project
    }

    /// A path in the folder of `.tf` files. `../home` is the home folder, and anything else under
    /// `..` is outside the checkout.
    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join("files").join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Replaces text that must be there, wherever it occurs.
    #[track_caller]
    pub fn edit(&self, name: &str, from: &str, to: &str) -> &Self {
        let text = self.read(name);
        assert!(text.contains(from), "{name} has no {from:?}:\n{text}");
        self.write(name, text.replace(from, to))
    }

    /// Copies a folder's content, without what a run in it may have left behind.
    pub fn copy_from(&self, source: &Path) -> &Self {
        let mut folders = vec![source.to_owned()];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).unwrap() {
                let path = entry.unwrap().path();
                let name = path.strip_prefix(source).unwrap().to_str().unwrap();
                if path.is_file() && !name.starts_with("trueup.state") {
                    self.write(name, fs::read(&path).unwrap());
                } else if path.is_dir() && name != ".trueup" {
                    folders.push(path);
                }
            }
        }
        self
    }

    /// Sets a variable for every later command.
    pub fn env(&self, name: &str, value: impl ToString) -> &Self {
        let mut environment = self.environment.lock().unwrap();
        environment.insert(name.to_owned(), value.to_string());
        self
    }

    pub fn unset_env(&self, name: &str) -> &Self {
        self.environment.lock().unwrap().remove(name);
        self
    }

    /// Sets a Terraform variable for every later command.
    pub fn var(&self, name: &str, value: impl ToString) -> &Self {
        self.env(&format!("TF_VAR_{name}"), value)
    }

    /// The binary in the project's folder, with nothing of this process's environment.
    pub fn command(&self, arguments: &str) -> Command {
        self.program(env!("CARGO_BIN_EXE_trueup"), arguments)
    }

    /// Any program, in the same folder and environment as [`command`](Self::command).
    pub fn program(&self, program: impl AsRef<Path>, arguments: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(words(arguments)).current_dir(self.path(""));
        command.env_clear().envs(&*self.environment.lock().unwrap());
        command
    }

    /// Starts a command whose standard input stays open.
    pub fn spawn(&self, arguments: &str) -> Running {
        Running::start(self.command(arguments), arguments, self.sim.clone())
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.spawn(arguments).wait()
    }

    pub fn run_with_input(&self, arguments: &str, input: &str) -> Run {
        let mut running = self.spawn(arguments);
        running.type_in(input);
        running.wait()
    }

    /// Runs a command that must exit 0.
    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Run {
        self.run(arguments).exits(0)
    }

    /// Runs a command that must exit 1.
    #[track_caller]
    pub fn fails(&self, arguments: &str) -> Run {
        self.run(arguments).exits(1)
    }

    /// Runs a command that must exit 1 before any write.
    #[track_caller]
    pub fn refuses(&self, arguments: &str) -> Run {
        self.fails(arguments).wrote_nothing()
    }

    #[track_caller]
    pub fn apply_ok(&self) -> Run {
        self.ok("apply -auto-approve")
    }

    #[track_caller]
    pub fn apply_fails(&self) -> Run {
        self.fails("apply -auto-approve")
    }

    #[track_caller]
    pub fn destroy_ok(&self) -> Run {
        self.ok("destroy -auto-approve")
    }

    /// A plan that must have changes and write nothing.
    #[track_caller]
    pub fn plan(&self) -> Run {
        self.run("plan -detailed-exitcode").exits(2).wrote_nothing()
    }

    #[track_caller]
    pub fn assert_empty_plan(&self) -> Run {
        self.ok("plan -detailed-exitcode").wrote_nothing()
    }

    /// In Terraform's JSON plan format. Each of `resource_changes` has its calls under `trueup`.
    #[track_caller]
    pub fn plan_json(&self) -> Value {
        self.ok("plan --format json").wrote_nothing().json()
    }

    /// What a plan would do to each address that it changes: `create`, `update`, `delete,create`…
    #[track_caller]
    pub fn planned_actions(&self) -> BTreeMap<String, String> {
        let plan = self.plan_json();
        let changes = plan["resource_changes"].as_array().unwrap().iter();
        let actions = changes.map(|change| {
            let actions = change["change"]["actions"].as_array().unwrap().iter();
            let actions: Vec<_> = actions.filter_map(Value::as_str).collect();
            let address = change["address"].as_str().unwrap();
            (address.to_owned(), actions.join(","))
        });
        actions.filter(|(_, action)| action != "no-op").collect()
    }

    /// `objects`, `intents`, `outputs` and so on, with the journal folded in.
    #[track_caller]
    pub fn state(&self) -> Value {
        self.ok("state pull").json()["state"].take()
    }

    #[track_caller]
    pub fn output(&self, name: &str) -> Value {
        self.ok(&format!("output -json {name}")).json()
    }

    /// Runs a command and kills it with SIGKILL at its `nth` write request, counting from 1. The
    /// run has no exit code if it got that far.
    pub fn kill_at_write(&self, arguments: &str, nth: usize, moment: Moment) -> Run {
        self.kill_on_cue(
            || self.spawn(arguments),
            |kill| self.sim.on_write(nth, moment, kill),
        )
    }

    /// Kills a command at a write that it must reach, given as a method and a part of the path.
    #[track_caller]
    pub fn kill_at(&self, arguments: &str, moment: Moment, write: &str) -> Run {
        let (method, path) = write.split_once(' ').unwrap();
        let cue = |kill| self.sim.on_write_to(method, path, moment, kill);
        let run = self.kill_on_cue(|| self.spawn(arguments), cue);
        assert!(run.code.is_none(), "expected {write} from {run}");
        run
    }

    /// Gives `cue` a function that kills what `start` starts.
    pub fn kill_on_cue(
        &self,
        start: impl FnOnce() -> Running,
        cue: impl FnOnce(Box<dyn FnOnce() + Send>),
    ) -> Run {
        let (sender, killer) = mpsc::channel::<Box<dyn FnOnce() + Send>>();
        cue(Box::new(move || {
            killer.recv().into_iter().for_each(|kill| kill())
        }));
        let running = start();
        sender.send(Box::new(running.killer())).unwrap();
        let run = running.wait();
        self.sim.clear_faults();
        run
    }
}

fn words(arguments: &str) -> Vec<&str> {
    let parts = arguments.split('\'').enumerate();
    parts
        .flat_map(|(position, part)| match position % 2 {
            0 => part.split_whitespace().collect(),
            _ => vec![part],
        })
        .collect()
}
