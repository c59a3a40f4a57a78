//! One running provider.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::rc::Rc;
use std::time::Duration;

use bytes::Bytes;
use futures::future::join_all;
use prost::Message;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, ChildStderr, Command};
use tonic::Status;
use tonic::client::Grpc;
use tonic::transport::{Channel, Endpoint};

use super::Verbatim;
use crate::protocol::{Method, Version, Whole};

/// A provider takes this as a sign that it was not started by hand. It is no secret.
const COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
/// As long as Terraform waits.
const TIME_TO_START: Duration = Duration::from_secs(60);

pub(crate) struct Launcher {
    pub program: PathBuf,
    /// Where it runs, which relative paths in the files start from.
    pub folder: PathBuf,
    /// Private to this user, since providers are spoken to without TLS.
    pub socket_folder: PathBuf,
    pub children: Rc<Children>,
}

/// Every provider process of a run.
#[derive(Default)]
pub(crate) struct Children(RefCell<Vec<Child>>);

impl Children {
    /// Returns once none is left.
    pub(crate) async fn end(&self) {
        let mut all = self.0.take();
        // An error means that it has ended already.
        join_all(all.iter_mut().map(Child::kill)).await;
    }
}

pub(crate) struct Process {
    children: Rc<Children>,
    place: usize,
    pub version: Version,
    pub channel: Channel,
}

impl Launcher {
    pub(crate) async fn start(&self) -> io::Result<Process> {
        let mut child = Command::new(&self.program)
            .current_dir(&self.folder)
            .env("TF_PLUGIN_MAGIC_COOKIE", COOKIE)
            .env("PLUGIN_PROTOCOL_VERSIONS", "5,6")
            .env("PLUGIN_UNIX_SOCKET_DIR", &self.socket_folder)
            .env("PLUGIN_MIN_PORT", "10000")
            .env("PLUGIN_MAX_PORT", "25000")
            .env_remove("PLUGIN_CLIENT_CERT")
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()?;
        let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
        let (stdout, stderr) = stdout.zip(stderr).ok_or(io::ErrorKind::BrokenPipe)?;
        let place = self.children.0.borrow().len();
        self.children.0.borrow_mut().push(child);
        tokio::spawn(relay_log(stderr));
        let (mut stdout, mut greeting) = (BufReader::new(stdout), String::new());
        tokio::time::timeout(TIME_TO_START, stdout.read_line(&mut greeting)).await??;
        tokio::spawn(async move { tokio::io::copy(&mut stdout, &mut tokio::io::sink()).await });
        let (version, address) = parse_greeting(&greeting)
            .ok_or_else(|| io::Error::other("it does not speak plugin protocol 5 or 6"))?;
        let endpoint = Endpoint::from_shared(address).map_err(io::Error::other)?;
        Ok(Process {
            children: self.children.clone(),
            place,
            version,
            channel: endpoint.connect().await.map_err(io::Error::other)?,
        })
    }
}

fn parse_greeting(line: &str) -> Option<(Version, String)> {
    let parts: Vec<_> = line.trim().split('|').collect();
    let ["1", version, network, address, "grpc", ..] = parts[..] else {
        return None;
    };
    let version = match version {
        "5" => Version::Five,
        "6" => Version::Six,
        _ => return None,
    };
    let scheme = if network == "unix" { "unix" } else { "http" };
    Some((version, format!("{scheme}://{address}")))
}

/// Providers log all the time, and the tool shows that only on request. A crash is always shown.
async fn relay_log(stderr: ChildStderr) -> io::Result<()> {
    let setting = |name| std::env::var_os(name).filter(|it| !it.is_empty());
    let level = setting("TF_LOG_PROVIDER").or_else(|| setting("TF_LOG"));
    let is_wanted = level.is_some_and(|it| !it.eq_ignore_ascii_case("off"));
    let open = |path| File::options().create(true).append(true).open(path).ok();
    let mut file = setting("TF_LOG_PATH").filter(|_| is_wanted).and_then(open);
    let (mut lines, mut has_crashed) = (BufReader::new(stderr).split(b'\n'), false);
    while let Some(mut line) = lines.next_segment().await? {
        has_crashed |= line.starts_with(b"panic: ") || line.starts_with(b"fatal error: ");
        line.push(b'\n');
        // A log that cannot be written must not block the provider.
        let _ = match &mut file {
            Some(file) if !has_crashed => file.write_all(&line),
            _ if is_wanted || has_crashed => io::stderr().write_all(&line),
            _ => Ok(()),
        };
    }
    Ok(())
}

impl Drop for Process {
    fn drop(&mut self) {
        if let Some(child) = self.children.0.borrow_mut().get_mut(self.place) {
            // An error means that it has ended already.
            let _ = child.start_kill();
        }
    }
}

impl Process {
    pub(crate) async fn call(&self, method: Method, request: Bytes) -> Result<Bytes, Status> {
        let path = method.path(self.version).try_into();
        let path =
            path.map_err(|error: http::uri::InvalidUri| Status::internal(error.to_string()))?;
        let mut client = Grpc::new(self.channel.clone()).max_decoding_message_size(usize::MAX);
        let readiness = client.ready().await;
        readiness.map_err(|error| Status::unavailable(error.to_string()))?;
        let reply = client.unary(tonic::Request::new(request), path, Verbatim);
        Ok(reply.await?.into_inner())
    }

    pub(crate) async fn ask<Reply: Message + Default>(
        &self,
        method: Method,
        request: &Whole<impl Message + Default>,
    ) -> Result<Whole<Reply>, Status> {
        let reply = self.call(method, request.encode()).await?;
        Whole::decode(&reply).map_err(|error| Status::internal(error.to_string()))
    }
}
