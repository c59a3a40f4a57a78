use anyhow::Result;
use trueup_core::schema::Manifest;
use trueup_runtime::adapters::{Catalog, CatalogOptions, digest_of};
use trueup_runtime::distribution::{Source, read_component, registry};
use trueup_runtime::policy::Grants;

use crate::adapters::{self, Reach};
use crate::project::Project;
use crate::terminal::{inert, say, say_json};

/// A component, and what it says about itself.
pub(super) struct Candidate {
    pub component: Vec<u8>,
    pub manifest: Manifest,
}

impl Candidate {
    /// Runs its `describe` in the sandbox, with no grants.
    pub(super) async fn of(project: &Project, component: Vec<u8>) -> Result<Self> {
        let cache = adapters::cache_folder(project);
        let catalog = Catalog::new(CatalogOptions {
            cache,
            ..CatalogOptions::default()
        })?;
        let manifest = catalog.inspect(component.clone()).await?;
        Ok(Self {
            component,
            manifest,
        })
    }

    pub(super) async fn at(project: &Project, source: &Source) -> Result<Self> {
        let component = match source {
            Source::File(path) => read_component(path)?,
            Source::Registry(reference) => registry::pull(reference).await?,
        };
        Self::of(project, component).await
    }

    /// Also takes the name of an adapter that this folder can use.
    pub(super) async fn named(project: &Project, source: &Source) -> Result<Self> {
        if matches!(source, Source::File(path) if !path.is_file())
            && let Some(component) = adapters::catalog(project, Reach::Offline)?
                .component(&source.to_string())
                .await?
        {
            return Self::of(project, component).await;
        }
        Self::at(project, source).await
    }

    pub(super) fn digest(&self) -> String {
        digest_of(&self.component)
    }

    pub(super) fn title(&self) -> String {
        inert(format!("{} {}", self.manifest.name, self.manifest.version).trim_end()).into_owned()
    }

    /// `approved` marks what is new since the last approval.
    pub(super) fn show(&self, approved: Option<&Grants>) {
        let manifest = &self.manifest;
        say(format_args!("{}\n{}", self.title(), self.digest()));
        section("Other names", manifest.aliases.iter());
        section("Resources", manifest.resources.keys());
        section("Data sources", manifest.data_sources.keys());
        let grants = Grants::of(manifest);
        let wider = approved
            .map(|approved| grants.beyond(approved))
            .unwrap_or_default();
        let marked = |line: String| {
            if wider.contains(&line) {
                format!("{line}  (NEW)")
            } else {
                line
            }
        };
        section("It asks to", grants.lines().into_iter().map(marked));
    }
}

fn section(title: &str, lines: impl ExactSizeIterator<Item: AsRef<str>>) {
    if lines.len() > 0 {
        say(format_args!("\n{title}:"));
        lines.for_each(|line| say(format_args!("  {}", inert(line.as_ref()))));
    }
}

pub(super) async fn run(project: &Project, source: &Source, json: bool) -> Result<()> {
    let candidate = Candidate::named(project, source).await?;
    match json {
        true => say_json(&serde_json::to_value(&candidate.manifest)?),
        false => candidate.show(None),
    }
    Ok(())
}
