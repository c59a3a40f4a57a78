//! What to tell Terraform once a pool of its own has been replaced.

use trueup_core::{Desired, Observed, Value};

use crate::adapters::IdSource;
use crate::folder::Folder;

/// An import loses what only Terraform's state knows, so it is advised only for a new id.
pub(super) async fn advice_for_terraform(
    folder: &Folder<'_>,
    desired: &Desired,
    live: &Observed,
) -> String {
    let (address, kind) = (&desired.address, &desired.kind);
    if folder.config.is_trial() {
        return format!(
            "{address} is a new pool in the simulator. A real run ends with what to tell Terraform."
        );
    }
    let terraform = folder.options.terraform.as_ref();
    let mut is_same_id = false;
    if let Some(attributes) = terraform.and_then(|it| it.attributes(&address.instance))
        && let Ok(provider) = folder.providers.connections.serving(kind)
    {
        let known = provider.parse_id(&kind.name, IdSource::Terraform(attributes.to_string()));
        is_same_id = known.await.is_ok_and(|id| id == live.id);
    }
    let mut differing = Vec::from_iter(resized_initial_count(desired, live));
    let advice = if is_same_id {
        format!(
            "{address} is a new pool under the id that Terraform has, so it needs no \
             `terraform state rm` or `terraform import`. Let Terraform read it:\n  \
             terraform apply -refresh-only"
        )
    } else {
        let id = kind.import_id(&live.value, &live.id);
        differing.extend(unimported_fields(desired, &id));
        format!(
            "{address} is a new pool. Tell Terraform:\n  terraform state rm '{address}'\n  \
             terraform import '{address}' '{id}'"
        )
    };
    if differing.is_empty() {
        return advice;
    }
    format!(
        "{advice}\nAdd this to its block, or Terraform may replace the pool again:\n  \
         lifecycle {{ ignore_changes = [{}] }}",
        differing.join(", ")
    )
}

/// Bringing a successor to the live size can change what the vendor reports as its first count.
fn resized_initial_count<'w>(desired: &'w Desired, live: &Observed) -> Option<&'w str> {
    let path = desired
        .kind
        .schema
        .pool
        .as_ref()?
        .initial_count
        .as_deref()?;
    (desired.written.at(path)? != live.value.at(path)?).then_some(path)
}

/// An import takes a parent's bare name from the id where the files may give the parent's own id.
/// Nor does it know a name's prefix.
fn unimported_fields<'w>(desired: &'w Desired, id: &str) -> Vec<&'w str> {
    let (schema, written) = (&desired.kind.schema, &desired.written);
    let respelled = schema.identity.iter().filter(|path| {
        let reference = written.at(path).and_then(Value::as_str);
        let bare = reference.and_then(|reference| reference.rsplit_once('/'));
        bare.is_some_and(|(_, name)| id.split('/').any(|part| part == name))
    });
    let prefix = schema.naming.iter().flat_map(|naming| &naming.prefix_field);
    let paths = respelled.chain(prefix).map(String::as_str);
    paths.filter(|path| written.at(path).is_some()).collect()
}
