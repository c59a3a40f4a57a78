//! Which adapters a run has, and what they may see of its surroundings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use trueup_core::Mode;
use trueup_core::schema::Fields;
use trueup_runtime::adapters::{Adapter, Bundled, Catalog, CatalogOptions};
use trueup_runtime::distribution::{LockFile, Shelf};

use crate::project::Project;

const BUNDLED: &[Bundled] = &[
    Bundled {
        name: "aws",
        aliases: &[],
        component: include_bytes!("../bundled/aws.wasm"),
    },
    Bundled {
        name: "azurerm",
        aliases: &[],
        component: include_bytes!("../bundled/azure.wasm"),
    },
    Bundled {
        name: "google",
        aliases: &["google-beta"],
        component: include_bytes!("../bundled/google.wasm"),
    },
    Bundled {
        name: "ionoscloud",
        aliases: &["profitbricks"],
        component: include_bytes!("../bundled/ionos.wasm"),
    },
    Bundled {
        name: "ovh",
        aliases: &[],
        component: include_bytes!("../bundled/ovh.wasm"),
    },
    Bundled {
        name: "scaleway",
        aliases: &[],
        component: include_bytes!("../bundled/scaleway.wasm"),
    },
];

/// Those that the first release did not have.
const NEWCOMERS: &[&str] = &["aws", "azurerm"];

#[derive(Clone, Copy)]
pub(crate) enum Reach {
    /// Schemas only: no credentials, and no simulator.
    Offline,
    Cloud,
}

/// Every command gets its adapters here. None is loaded until it is used.
pub(crate) fn catalog(project: &Project, reach: Reach) -> Result<Catalog> {
    let lock = LockFile::load(&project.root, project.policy.as_ref())?;
    catalog_with(project, reach, &lock)
}

/// For requests that only set the simulator up, and so belong in no recording or audit log.
pub(crate) fn unrecorded_catalog(project: &Project) -> Result<Catalog> {
    let options = CatalogOptions {
        audit_log: None,
        traffic: Default::default(),
        ..options(project, Reach::Cloud)?
    };
    let mut catalog = Catalog::new(options)?;
    shelf(project).stock(&mut catalog, &LockFile::load(&project.root, None)?)?;
    Ok(catalog)
}

pub(crate) fn catalog_with(project: &Project, reach: Reach, lock: &LockFile) -> Result<Catalog> {
    let mut catalog = Catalog::new(options(project, reach)?)?;
    shelf(project).stock(&mut catalog, lock)?;
    Ok(catalog)
}

fn options(project: &Project, reach: Reach) -> Result<CatalogOptions> {
    let environment = match reach {
        Reach::Offline => BTreeMap::new(),
        Reach::Cloud if project.global.replay.is_some() => BTreeMap::new(),
        Reach::Cloud if project.global.sim => {
            project.simulator()?.environment().into_iter().collect()
        }
        Reach::Cloud => project.environment.clone(),
    };
    Ok(CatalogOptions {
        bundled: BUNDLED,
        newcomers: NEWCOMERS,
        root: project.root.join("."),
        cache: cache_folder(project),
        environment,
        simulated: project.global.sim,
        policy: project.policy.clone(),
        audit_log: project.global.audit_log.clone(),
        traffic: project.global.traffic.clone(),
    })
}

pub(crate) fn shelf(project: &Project) -> Shelf<'_> {
    Shelf {
        root: &project.root,
        cache: cache_folder(project),
        policy: project.policy.as_ref(),
    }
}

pub(crate) fn is_bundled(name: &str) -> bool {
    BUNDLED
        .iter()
        .any(|bundled| bundled.name == name || bundled.aliases.contains(&name))
}

pub(crate) fn cache_folder(project: &Project) -> Option<PathBuf> {
    let under = |variable, folder| Some(Path::new(project.variable(variable)?).join(folder));
    under("TRUEUP_CACHE_DIR", "")
        .or_else(|| under("XDG_CACHE_HOME", "trueup"))
        .or_else(|| under("LOCALAPPDATA", "trueup"))
        .or_else(|| under("HOME", ".cache/trueup"))
}

/// The schemas of some types, at hand for code that cannot wait for an adapter to load.
pub(crate) struct Schemas<'a>(BTreeMap<&'a str, Option<Arc<Adapter>>>);

impl<'a> Schemas<'a> {
    pub(crate) async fn load(
        catalog: &Catalog,
        types: impl Iterator<Item = &'a str>,
    ) -> Result<Self> {
        let mut adapters: BTreeMap<_, _> = types.map(|name| (name, None)).collect();
        for (name, adapter) in &mut adapters {
            *adapter = catalog.for_type(name).await?;
        }
        Ok(Self(adapters))
    }

    pub(crate) fn fields(&self, mode: Mode, type_name: &str) -> Option<&Fields> {
        let adapter = self.0.get(type_name)?.as_ref()?;
        Some(match mode {
            Mode::Managed => &adapter.resource(type_name)?.1.fields,
            Mode::Data => &adapter.data_source(type_name)?.1.fields,
        })
    }
}
