//! What to tell Terraform once a pool of its own has been replaced.

use trueup_core::Observed;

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
        if let Some(attributes) = terraform.and_then(|it| it.attributes(&address.instance))
            && let source = IdSource::Terraform(attributes.to_string())
            && (kind.provider.parse_id(&kind.name, source).await).is_ok_and(|id| id == live.id)
        {
            return format!(
                "{address} is a new pool under the id that Terraform has, so it needs no \
                 `terraform state rm` or `terraform import`. Let Terraform read it:\n  \
                 terraform apply -refresh-only"
            );
        }
        let id = import_id(step, live);
        let mut advice = format!(
            "{address} is a new pool. Tell Terraform:\n  terraform state rm '{address}'\n  terraform import '{address}' '{id}'"
        );
        let unimported = unimported_fields(wanted, live).join(", ");
        if !unimported.is_empty() {
            advice += &format!(
                "\nThe import will not record these as the files have them, and Terraform may replace the pool again without:\n  \
                 lifecycle {{ ignore_changes = [{unimported}] }}"
            );
        }
        advice
    }
}

/// An import knows a field of the id only in the id's spelling, and a name's prefix not at all.
fn unimported_fields<'w>(wanted: &'w Wanted, live: &Observed) -> Vec<&'w str> {
    let (schema, written) = (&wanted.kind.schema, &wanted.declaration.value);
    let template = schema.import_id.as_deref().unwrap_or_default();
    let respelled = schema.identity.iter().filter(|path| {
        template.contains(&format!("{{{path}}}")) && written.at(path) != live.value.at(path)
    });
    let prefix = schema.naming.iter().flat_map(|naming| &naming.prefix_field);
    let paths = respelled.chain(prefix).map(String::as_str);
    paths.filter(|path| written.at(path).is_some()).collect()
}
