use std::fmt;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::NamedTempFile;
use trueup_sim::{Exchange, Simulator};

use super::shown::Before;

/// Only a hang takes this long, even on a loaded machine.
const PATIENCE: Duration = Duration::from_secs(600);

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// A command that has ended. Its checks show all of its output when they fail.
pub struct Run {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// The write requests that the simulator saw meanwhile.
    pub writes: Vec<Exchange>,
    command_line: String,
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert!(self.code == Some(code), "expected exit {code} from {self}");
        self
    }

    /// Whether either stream has this text. Any run of white space matches any other.
    pub fn has(&self, text: &str) -> bool {
        let squeeze = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let streams = [&self.stdout, &self.stderr];
        streams
            .iter()
            .any(|all| squeeze(all).contains(&squeeze(text)))
    }

    #[track_caller]
    pub fn shows(self, text: &str) -> Self {
        assert!(self.has(text), "expected {text:?} from {self}");
        self
    }

    #[track_caller]
    pub fn lacks(self, text: &str) -> Self {
        assert!(!self.has(text), "expected no {text:?} from {self}");
        self
    }

    #[track_caller]
    pub fn wrote_nothing(self) -> Self {
        assert!(self.writes.is_empty(), "expected no write from {self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(json) => json,
            Err(error) => panic!("expected JSON ({error}) from {self}"),
        }
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "`{}`, exit {:?}", self.command_line, self.code)?;
        writeln!(
            f,
            "--- stdout\n{}--- stderr\n{}--- writes",
            self.stdout, self.stderr
        )?;
        self.writes.iter().try_for_each(|write| {
            let Exchange { method, path, .. } = write;
            writeln!(
                f,
                "{method} {path} {} -> {}",
                write.request_body, write.status
            )
        })
    }
}

/// A command that is under way. Dropping it kills it.
pub struct Running {
    child: Arc<Mutex<Child>>,
    input: Option<ChildStdin>,
    streams: [NamedTempFile; 2],
    sim: Arc<Simulator>,
    earlier_writes: usize,
    /// Only for an apply or a destroy.
    before: Option<Before>,
    /// Whether it leads a process group, which a kill then ends as a whole.
    is_job: bool,
    command_line: String,
}

impl Running {
    pub(super) fn start(command: Command, arguments: &str, sim: Arc<Simulator>) -> Self {
        let applies =
            (arguments.split_whitespace()).any(|word| matches!(word, "apply" | "destroy"));
        let before = applies.then(|| Before::of(&sim));
        let mut running = Self::spawn(command, sim);
        running.before = before;
        running
    }

    /// Starts a program that starts others, in a process group of its own as a shell would. What it
    /// prints is not taken for one of trueup's plans.
    pub fn job(mut command: Command, sim: Arc<Simulator>) -> Self {
        command.process_group(0);
        let mut running = Self::spawn(command, sim);
        running.is_job = true;
        running
    }

    fn spawn(mut command: Command, sim: Arc<Simulator>) -> Self {
        let program = Path::new(command.get_program()).file_name();
        let words = program.into_iter().chain(command.get_args());
        let words: Vec<_> = words.map(|word| word.to_string_lossy()).collect();
        let command_line = words.join(" ");
        let streams = [(); 2].map(|()| NamedTempFile::new().unwrap());
        let earlier_writes = sim.writes().len();
        let [stdout, stderr] = streams.each_ref().map(|file| file.reopen().unwrap());
        command.stdin(Stdio::piped()).stdout(stdout).stderr(stderr);
        let mut child = command.spawn().unwrap();
        Self {
            input: child.stdin.take(),
            child: Arc::new(Mutex::new(child)),
            streams,
            sim,
            earlier_writes,
            before: None,
            is_job: false,
            command_line,
        }
    }

    pub fn type_in(&mut self, text: &str) {
        // The command may have ended without reading it.
        let _ = self.input.as_mut().unwrap().write_all(text.as_bytes());
    }

    pub fn has_ended(&self) -> bool {
        self.child.lock().unwrap().try_wait().unwrap().is_some()
    }

    /// What it has printed and written so far.
    pub fn so_far(&self) -> Run {
        let status = self.child.lock().unwrap().try_wait().unwrap();
        let text = |file| String::from_utf8_lossy(&std::fs::read(file).unwrap()).into_owned();
        let [stdout, stderr] = self.streams.each_ref().map(text);
        let writes = self.sim.writes().into_iter().skip(self.earlier_writes);
        Run {
            code: status.and_then(|status| status.code()),
            stdout,
            stderr,
            writes: writes.collect(),
            command_line: self.command_line.clone(),
        }
    }

    /// Waits for a condition that must come true before the command ends.
    #[track_caller]
    pub fn wait_for(&self, condition: impl Fn(&Run) -> bool) {
        wait_until(&self.command_line, || {
            self.has_ended() || condition(&self.so_far())
        });
        let run = self.so_far();
        assert!(condition(&run), "the condition never held for {run}");
    }

    /// Sends a signal such as `INT`, `TERM`, `STOP` or `CONT`.
    pub fn signal(&self, name: &str) {
        let id = self.child.lock().unwrap().id();
        assert!(send_signal(name, id.into()));
    }

    /// Sends SIGINT to every process of a [`job`](Self::job), as a terminal does.
    pub fn press_ctrl_c(&self) {
        assert!(self.is_job);
        let id = self.child.lock().unwrap().id();
        assert!(send_signal("INT", -i64::from(id)));
    }

    /// Sends SIGKILL and waits for the end, from any thread.
    pub fn killer(&self) -> impl FnOnce() + Send + use<> {
        let (child, is_job) = (self.child.clone(), self.is_job);
        move || {
            let mut child = child.lock().unwrap();
            // Once the leader has been waited for, its id may belong to someone else.
            if is_job && matches!(child.try_wait(), Ok(None)) {
                send_signal("KILL", -i64::from(child.id()));
            }
            let _ = child.kill();
            let _ = child.wait();
        }
    }

    pub fn kill(self) -> Run {
        self.killer()();
        self.so_far()
    }

    /// Closes its input and waits for its end.
    #[track_caller]
    pub fn wait(mut self) -> Run {
        self.input = None;
        wait_until(&self.command_line, || self.has_ended());
        if (self.child.lock().unwrap().wait().unwrap().code()).is_none() {
            self.let_requests_arrive();
        }
        let run = self.so_far();
        let departure = (self.before.as_ref()).and_then(|before| before.departure(&run, &self.sim));
        if let Some(departure) = departure {
            panic!("{departure}, in {run}");
        }
        run
    }

    /// What a killed command had sent must not pass for the next one's. The simulator has one
    /// thread, so it reads those requests before it answers on a later connection.
    fn let_requests_arrive(&self) {
        let address = self.sim.url().trim_start_matches("http://");
        let mut connection = TcpStream::connect(address).unwrap();
        connection.write_all(b"GET / HTTP/1.0\r\n\r\n").unwrap();
        connection.read_to_end(&mut Vec::new()).unwrap();
    }
}

/// A negative `target` is a process group.
fn send_signal(name: &str, target: i64) -> bool {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", &format!("kill -s {name} -- {target}")]);
    shell.status().unwrap().success()
}

impl Drop for Running {
    fn drop(&mut self) {
        self.killer()();
    }
}
