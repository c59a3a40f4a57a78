//! Reading the outputs of other stacks.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use bytes::Bytes;
use serde::Deserialize;
use serde_json::{Map, Value as Json};
use tokio::sync::OnceCell;
use trueup_config::Backend;
use trueup_core::Diagnostic;

use super::place::{Place, Source};
use crate::folder::Folder;
use crate::policy::Policy;
use crate::store::read_object;

type Outputs = Rc<Map<String, Json>>;
type Reading = OnceCell<Result<Outputs, Diagnostic>>;

/// Each state is read once in a run, so that the apply has the values that the plan had.
#[derive(Default)]
pub(in crate::folder) struct RemoteStates(RefCell<HashMap<String, Rc<Reading>>>);

impl RemoteStates {
    pub(super) async fn outputs(
        &self,
        folder: &Folder<'_>,
        backend: &Backend,
    ) -> Result<Outputs, Diagnostic> {
        let source = Source::of(backend, folder.config.root())?;
        let reading = async || {
            permit(folder, &source.place)?;
            let parsed = parse(&read(&source, folder.catalog.policy()).await?);
            parsed.map_err(|why| Diagnostic::error(format!("cannot read {}: {why}", source.place)))
        };
        let name = source.place.to_string();
        let cell = self.0.borrow_mut().entry(name).or_default().clone();
        let outcome = cell.get_or_init(reading).await.clone();
        outcome.map_err(|problem| match source.is_sensitive {
            true => Diagnostic::error(
                "its state cannot be read, and the cause is hidden because its place is sensitive",
            ),
            false => problem,
        })
    }
}

fn permit(folder: &Folder<'_>, place: &Place) -> Result<(), Diagnostic> {
    let catalog = folder.catalog;
    let is_bucket = matches!(place, Place::Object { .. });
    let why = if is_bucket && catalog.is_simulated() {
        "--sim reaches no bucket"
    } else if is_bucket && catalog.traffic().player().is_some() {
        "a replay reaches no bucket"
    } else {
        return catalog.policy().map_or(Ok(()), |it| permit_by(it, place));
    };
    Err(Diagnostic::error(format!(
        "{place} is not read, because {why}"
    )))
}

fn permit_by(policy: &Policy, place: &Place) -> Result<(), Diagnostic> {
    let granted = policy.permit_remote_state(&place.to_string());
    granted.map_err(|denial| Diagnostic::error(denial.0))?;
    // The grant is for a path, and the checkout's author could point that at any other state.
    if let Place::File(path) = place
        && policy.checkout().controls(path)
        && path.ancestors().any(Path::is_symlink)
    {
        let message = format!("{place} goes through a link that the checkout controls");
        return Err(Diagnostic::error(message));
    }
    Ok(())
}

async fn read(source: &Source, policy: Option<&Policy>) -> Result<Bytes, Diagnostic> {
    let place = &source.place;
    match place {
        Place::File(path) => read_file(path)
            .map_err(|cause| Diagnostic::error(format!("cannot read {place}: {cause}"))),
        Place::Object { bucket, key } => read_object(bucket, key, policy).await.map_err(|error| {
            let problem = Diagnostic::error(error.to_string());
            match source.unused.is_empty() {
                true => problem,
                false => problem.help(format!(
                    "trueup takes its credentials from the environment, and does not use {}",
                    source.unused.join(" or ")
                )),
            }
        }),
    }
}

fn read_file(path: &Path) -> std::io::Result<Bytes> {
    // Opening a named pipe would wait for ever.
    if !std::fs::metadata(path)?.is_file() {
        return Err(std::io::Error::other("it is not a regular file"));
    }
    std::fs::read(path).map(Bytes::from)
}

/// The parser's own reasons are left out, because they may quote a secret.
fn parse(bytes: &[u8]) -> Result<Outputs, &'static str> {
    #[derive(Deserialize)]
    struct File {
        version: Option<u64>,
        encrypted_data: Option<serde::de::IgnoredAny>,
        #[serde(default)]
        outputs: Map<String, Json>,
    }
    const NO_STATE: &str = "it is not a Terraform state";
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    let file: File = serde_json::from_slice(bytes).map_err(|_| NO_STATE)?;
    match file.version {
        _ if file.encrypted_data.is_some() => Err("it is encrypted"),
        Some(4) if file.outputs.values().all(|it| it.get("value").is_some()) => {
            Ok(Rc::new(file.outputs))
        }
        Some(4) | None => Err(NO_STATE),
        Some(_) => Err("trueup reads only version 4 of Terraform's state"),
    }
}
