//! What to tell Terraform once a pool of its own has been replaced.

use trueup_core::{Observed, Value};

use super::Applier;
use crate::adapters::IdSource;
use crate::engine::adopt::import_id;
use crate::engine::plan::Step;
use crate::engine::wanted::Wanted;

impl Applier<'_> {
    /// An import loses what only Terraform's state knows, so it is advised only for a new id.
    pub(super) async fn advice_for_terraform(
        &self,
        wanted: &Wanted,
        step: &Step,
        live: &Observed,
    ) -> String {
        let (address, kind) = (&wanted.address, &wanted.kind);
        let terraform = self.engine.options.terraform.as_ref();
        let mut is_same_id = false;
        if let Some(attributes) = terraform.and_then(|it| it.attributes(&address.instance)) {
            let source = IdSource::Terraform(attributes.to_string());
            let known = kind.provider.parse_id(&kind.name, source).await;
            is_same_id = known.is_ok_and(|id| id == live.id);
        }
        let mut differing = Vec::from_iter(resized_initial_count(wanted, live));
        let advice = if is_same_id {
            format!(
                "{address} is a new pool under the id that Terraform has, so it needs no \
                 `terraform state rm` or `terraform import`. Let Terraform read it:\n  \
                 terraform apply -refresh-only"
            )
        } else {
            let id = import_id(step, live);
            differing.extend(unimported_fields(wanted, &id));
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
}

/// Bringing a successor to the live size can change what the vendor reports as its first count.
fn resized_initial_count<'w>(wanted: &'w Wanted, live: &Observed) -> Option<&'w str> {
    let path = wanted.kind.schema.pool.as_ref()?.initial_count.as_deref()?;
    (wanted.declaration.value.at(path)? != live.value.at(path)?).then_some(path)
}

/// An import takes a parent's bare name from the id where the files may give the parent's own id.
/// Nor does it know a name's prefix.
fn unimported_fields<'w>(wanted: &'w Wanted, id: &str) -> Vec<&'w str> {
    let (schema, written) = (&wanted.kind.schema, &wanted.declaration.value);
    let respelled = schema.identity.iter().filter(|path| {
        let reference = written.at(path).and_then(Value::as_str);
        let bare = reference.and_then(|reference| reference.rsplit_once('/'));
        bare.is_some_and(|(_, name)| id.split('/').any(|part| part == name))
    });
    let prefix = schema.naming.iter().flat_map(|naming| &naming.prefix_field);
    let paths = respelled.chain(prefix).map(String::as_str);
    paths.filter(|path| written.at(path).is_some()).collect()
}
