use anyhow::{Result, bail};
use trueup_core::closest;
use trueup_core::schema::Manifest;

use crate::adapters::{self, Reach};
use crate::args::PlanFormat;
use crate::project::Project;
use crate::render::schema::{self, Type};
use crate::terminal::{self, inert, say};

pub(super) async fn run(project: &Project, name: Option<String>, format: PlanFormat) -> Result<()> {
    let catalog = adapters::catalog(project, Reach::Offline)?;
    let owner = name
        .as_deref()
        .unwrap_or_default()
        .trim_start_matches("data.");
    let loaded = match catalog.for_type(owner).await? {
        Some(adapter) => vec![adapter],
        None => catalog.all().await?,
    };
    let mut manifests: Vec<&Manifest> = loaded.iter().map(|adapter| adapter.manifest()).collect();
    let Some(name) = name else {
        return list(&manifests, format);
    };
    let is_named = |manifest: &&Manifest| manifest.name == name || manifest.aliases.contains(&name);
    if manifests.iter().any(is_named) {
        manifests.retain(is_named);
        return list(&manifests, format);
    }
    let types: Vec<Type> = manifests.into_iter().flat_map(schema::types).collect();
    let (data, bare) = (name.starts_with("data."), name.trim_start_matches("data."));
    let named = |each: &&Type| each.name == bare || each.aliases.iter().any(|alias| alias == bare);
    let Some(found) = types
        .iter()
        .filter(named)
        .min_by_key(|each| each.data != data)
    else {
        match closest(bare, types.iter().map(|each| each.name)) {
            Some(near) => bail!("no adapter has the type `{name}`; did you mean `{near}`?"),
            None => bail!("no adapter has the type `{name}`; `trueup schema` lists them"),
        }
    };
    match format {
        PlanFormat::Text => terminal::write(found.text()),
        PlanFormat::Markdown => terminal::write(found.markdown()),
        PlanFormat::Json => terminal::say_json(&serde_json::to_value(found.fields)?),
    }
    Ok(())
}

fn list(manifests: &[&Manifest], format: PlanFormat) -> Result<()> {
    match format {
        PlanFormat::Text => {
            for each in manifests
                .iter()
                .flat_map(|manifest| schema::types(manifest))
            {
                say(format_args!(
                    "{:48} {}",
                    inert(&each.title()),
                    each.coverage()
                ));
            }
        }
        PlanFormat::Markdown => {
            let pages: Vec<_> = manifests
                .iter()
                .map(|manifest| schema::page(manifest))
                .collect();
            terminal::write(pages.join("\n"));
        }
        PlanFormat::Json => terminal::say_json(&serde_json::to_value(manifests)?),
    }
    Ok(())
}
