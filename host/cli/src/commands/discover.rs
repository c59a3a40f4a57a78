//! `discover`, which writes files for what is in the cloud already.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use trueup_config::{Config, Evaluator, LoadOptions, Phase};
use trueup_core::discovery::{self, File, Found};
use trueup_core::{Diagnostic, Diagnostics, Value, closest};
use trueup_runtime::adapters::{Adapter, Catalog, Provider};
use trueup_runtime::discovery::{Inventory, inventory};

use crate::adapters::{self, Reach};
use crate::args::DiscoverArgs;
use crate::project::Project;
use crate::terminal::{self, count, inert, remark};

/// The file has a comment at each of the others.
const NAMED_IN_A_NOTE: usize = 3;

pub(super) async fn run(project: &Project, args: &DiscoverArgs) -> Result<()> {
    if args.inputs.tfstate.is_some() {
        bail!("discover does not read Terraform's state; `trueup adopt` takes over what is in it");
    }
    let out = args.out.as_deref();
    if out.is_some_and(|path| path.extension().is_some_and(|it| it == "json")) {
        anyhow::bail!("discover writes Terraform's own syntax and not JSON, so name a `.tf` file");
    }
    if let Some(path) = out.filter(|path| path.symlink_metadata().is_ok()) {
        bail!("{} exists, and discover overwrites no file", path.display());
    }
    let catalog = adapters::catalog(project, Reach::Cloud)?;
    let adapter = adapter_named(&catalog, &args.vendor).await?;
    let config = files_so_far(project).await?;
    let provider = configure(&adapter, &args.vendor, config.as_ref())?;
    let inventory = inventory(&provider, &project.read_state().await?).await;

    let tell = |line: String| remark(inert(&catalog.redact(&line)));
    let mut heading = vec![format!("Written by `trueup discover {}`.", args.vendor)];
    let gaps = inventory.gaps.iter();
    heading.extend(gaps.map(|gap| format!("INCOMPLETE: trueup {}", catalog.redact(gap))));
    let taken = config.as_ref().map(addresses_in).unwrap_or_default();
    let file = discovery::file(&inventory.found, taken, &heading);
    match out {
        _ if file.addresses.is_empty() => {}
        Some(path) => create(path, &file.text)?,
        None => terminal::write(&file.text),
    }
    summary(&inventory, &file, out).into_iter().for_each(tell);
    if inventory.gaps.is_empty() {
        return Ok(());
    }
    let verdict = match file.addresses.is_empty() {
        true => "the listing is incomplete, and nothing was written",
        false => "the listing is incomplete, so the cloud may hold more than was written",
    };
    let gaps = inventory.gaps.iter().map(|gap| catalog.redact(gap));
    let errors = gaps.chain([verdict.to_owned()]).map(Diagnostic::error);
    Err(Diagnostics(errors.collect()).into())
}

async fn adapter_named(catalog: &Catalog, vendor: &str) -> Result<Arc<Adapter>> {
    let adapter = catalog.for_type(vendor).await?;
    let Some(adapter) = adapter.filter(|_| !vendor.contains('_')) else {
        let names: Vec<_> = catalog.names().collect();
        let longer = names.iter().copied().find(|name| name.starts_with(vendor));
        let help = match longer.or_else(|| closest(vendor, names.iter().copied())) {
            Some(name) => format!("did you mean {name}?"),
            None => format!("the adapters are {}", names.join(", ")),
        };
        let problem = Diagnostic::error(format!("there is no adapter named {vendor:?}"));
        return Err(Diagnostics::from(problem.help(help)).into());
    };
    let mut types = adapter.manifest().resources.values();
    if !types.any(|it| it.discovery.is_some()) {
        bail!("the {vendor} adapter cannot list its objects; write their blocks and import them");
    }
    Ok(adapter)
}

/// `None` in a folder that has no `.tf` file yet.
async fn files_so_far(project: &Project) -> Result<Option<Config>> {
    let is_source = |name: &str| {
        let name = name.strip_suffix(".json").unwrap_or(name);
        !name.starts_with('.') && (name.ends_with(".tf") || name.ends_with(".tofu"))
    };
    let entries = fs::read_dir(project.root.join(".")).context("cannot read this folder")?;
    let mut names = entries.flatten().map(|entry| entry.file_name());
    if !names.any(|name| name.to_str().is_some_and(is_source)) {
        return Ok(None);
    }
    let options = LoadOptions {
        variables_on_demand: true,
        ..project.load_options()
    };
    Ok(Some(project.load(&options, true).await?))
}

/// As a later apply in this folder would, so that both see the same account.
fn configure(adapter: &Arc<Adapter>, name: &str, config: Option<&Config>) -> Result<Provider> {
    let mut block = Value::empty_object();
    if let Some(config) = config {
        let declaration = Evaluator::new(config, Phase::Plan)
            .provider(&config.provider_named(name), adapter.provider_fields())?;
        let mistakes = declaration.unsupported.into_iter();
        let mistakes = Diagnostics(mistakes.map(|(_, problem)| problem).collect());
        if mistakes.has_errors() {
            return Err(mistakes.into());
        }
        if !declaration.value.is_known() {
            bail!(
                "provider {name} depends on a resource or a data source; run discover in an empty folder"
            );
        }
        block = declaration.value;
    }
    adapter.configure(&block).map_err(|problems| {
        let explained = problems.into_iter().map(|problem| Diagnostic {
            help: problem.help,
            ..Diagnostic::error(format!("provider {name}: {}", problem.message))
        });
        Diagnostics(explained.collect()).into()
    })
}

fn addresses_in(config: &Config) -> BTreeSet<String> {
    let blocks = config.blocks().iter().map(|it| it.address.to_string());
    let variables = config.variables().map(|(name, _)| format!("var.{name}"));
    blocks.chain(variables).collect()
}

/// Fails if the file has appeared since it was looked for, and leaves no half of one.
fn create(path: &Path, text: &str) -> Result<()> {
    let failure = || format!("cannot write {}", path.display());
    let mut file = fs::File::create_new(path).with_context(failure)?;
    let written = file
        .write_all(text.as_bytes())
        .and_then(|()| file.sync_all());
    if written.is_err() {
        let _ = fs::remove_file(path);
    }
    written.with_context(failure)
}

fn summary(inventory: &Inventory, file: &File, out: Option<&Path>) -> Vec<String> {
    fn managed(found: &[Found]) -> usize {
        let with_children =
            |it: &Found| usize::from(it.managed_at.is_some()) + managed(&it.children);
        found.iter().map(with_children).sum()
    }
    let mut lines = notes(file);
    let leaving = inventory.leaving.iter();
    lines.extend(leaving.map(|id| format!("Passed over {id}, which is being deleted.")));
    let managed = managed(&inventory.found);
    if managed > 0 {
        let objects = count(managed, "object");
        lines.push(format!("Passed over {objects} in trueup's state."));
    }
    if !file.variables.is_empty() {
        let names = file.variables.join(", ");
        lines.push(format!(
            "Secrets were not written. Set these variables: {names}."
        ));
    }
    if !file.addresses.is_empty() {
        let resources = count(file.addresses.len(), "resource");
        let place = out.map(|path| format!(" to {}", path.display()));
        let place = place.unwrap_or_default();
        lines.push(format!(
            "Wrote {resources}{place}. The cloud was not changed."
        ));
        lines.push("`trueup plan` shows the imports, and `trueup apply` records them.".into());
    } else if inventory.gaps.is_empty() {
        lines.push(match managed {
            0 => {
                "Found no cluster, so nothing was written. Check the provider's project or region."
                    .into()
            }
            _ => "Found nothing new, so nothing was written.".into(),
        });
    }
    lines
}

/// One line for each remark, however many resources it is about.
fn notes(file: &File) -> Vec<String> {
    let mut addresses = BTreeMap::<&str, Vec<&str>>::new();
    for (address, remark) in &file.remarks {
        addresses.entry(remark).or_default().push(address);
    }
    let note = |(remark, addresses): (&str, Vec<&str>)| match addresses.len() {
        0..=NAMED_IN_A_NOTE => format!("Note: {}: {remark}.", addresses.join(", ")),
        all => format!("Note: {} and {} more: {remark}.", addresses[0], all - 1),
    };
    addresses.into_iter().map(note).collect()
}
