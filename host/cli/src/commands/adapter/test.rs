//! `trueup adapter test`: the conformance kit, against an API that the author names.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use console::style;
use trueup_core::schema::Manifest;
use trueup_runtime::adapters::{Catalog, CatalogOptions};
use trueup_runtime::conformance::{Case, Kit, KubernetesApi, Taken, cases};
use trueup_sim::{Node, Simulator};

use super::inspect::Candidate;
use crate::adapters;
use crate::args::TestArgs;
use crate::commands::Exit;
use crate::project::Project;
use crate::signals::cancel_on_signal;
use crate::terminal::{count, inert, say};

pub(super) async fn run(project: &Project, args: &TestArgs) -> Result<Exit> {
    let Candidate {
        component,
        manifest,
    } = Candidate::named(project, &args.component).await?;
    let mut cases = cases(&manifest);
    cases.retain(|case| {
        args.only.is_empty() || args.only.iter().any(|text| case.name.contains(text))
    });
    ensure!(
        !cases.is_empty(),
        "there is no such case; --list names them all"
    );
    if args.list {
        cases.iter().for_each(|case| say(inert(&case.name)));
        return Ok(Exit::Success);
    }

    let simulator;
    let environment = match (&args.endpoint, project.global.sim, args.real_account) {
        _ if project.global.replay.is_some() => BTreeMap::new(),
        (Some(endpoint), false, false) => aimed_at(endpoint, &manifest, project)?,
        (None, true, false) => {
            simulator = start_simulator()?;
            simulator.environment().into_iter().collect()
        }
        (None, false, true) => project.environment.clone(),
        _ => bail!(
            "the kit creates and deletes objects, so say where, with one of --endpoint URL, --sim and --real-account"
        ),
    };
    let mut catalog = Catalog::new(CatalogOptions {
        root: project.root.join("."),
        cache: adapters::cache_folder(project),
        environment,
        simulated: !args.real_account,
        audit_log: project.global.audit_log.clone(),
        traffic: project.global.traffic.clone(),
        ..CatalogOptions::default()
    })?;
    catalog.add(component, &manifest.name, None)?;

    let mut kit = Kit::open(&catalog, &manifest, args.settle).await?;
    if args.endpoint.is_some() && manifest.resources.values().any(|it| it.pool.is_some()) {
        kit.lend(Box::new(LentCluster(start_simulator()?)))?;
    }
    let interrupt = cancel_on_signal()?;
    let (mut passed, mut failed) = (0, 0);
    // A case that has begun is seen through, so that its object is deleted.
    for case in cases.iter().take_while(|_| !interrupt.is_cancelled()) {
        match play(&kit, case).await {
            true => passed += 1,
            false => failed += 1,
        }
    }
    say(format_args!(
        "\n{}: {passed} passed, {failed} failed.",
        count(cases.len(), "case")
    ));
    kit.close().await?;
    Ok(if passed == cases.len() {
        Exit::Success
    } else {
        Exit::Failure
    })
}

fn start_simulator() -> Result<Simulator> {
    Ok(Simulator::start(trueup_sim::Options {
        keep_log: false,
        ..Default::default()
    })?)
}

/// The simulator's Kubernetes API, for an author's mock that has none.
struct LentCluster(Simulator);

impl LentCluster {
    const KEY: &str = "lent";
}

impl KubernetesApi for LentCluster {
    fn url(&self) -> String {
        self.0.url().to_owned()
    }

    fn kubeconfig(&self) -> String {
        self.0.kubeconfig(Self::KEY)
    }

    fn set_nodes(&self, pool: &str, labels: &BTreeMap<String, String>, count: u64) {
        let key = uuid::Uuid::new_v5(&uuid::Uuid::NAMESPACE_OID, pool.as_bytes()).to_string();
        let node = |index| Node {
            name: format!("{key}-{index}"),
            labels: labels.clone(),
            ready: true,
            ..Node::default()
        };
        (self.0).set_nodes(Self::KEY, &key, (0..count).map(node).collect());
    }
}

async fn play(kit: &Kit<'_>, case: &Case) -> bool {
    let mut steps = Vec::new();
    let mut witness = |taken: Taken<'_>| {
        let refused = if taken.refusal.is_some() {
            " (refused by the plan)"
        } else {
            ""
        };
        steps.push(format!("{}{refused}", taken.step.action));
        Ok(())
    };
    let (outcome, name) = (kit.play(case, &mut witness).await, inert(&case.name));
    match &outcome {
        Ok(()) => say(format_args!(
            "{}    {name}  {}",
            style("ok").green(),
            style(steps.join(", ")).dim()
        )),
        Err(failure) => say(format_args!(
            "{}  {name}\n      {}",
            style("FAIL").red(),
            inert(&failure.to_string())
        )),
    }
    outcome.is_ok()
}

/// The environment, with each service that it does not already place pointed at `endpoint`.
fn aimed_at(
    endpoint: &str,
    manifest: &Manifest,
    project: &Project,
) -> Result<BTreeMap<String, String>> {
    ensure!(
        endpoint.starts_with("http://") || endpoint.starts_with("https://"),
        "--endpoint takes a URL, such as http://127.0.0.1:8080"
    );
    let mut environment = project.environment.clone();
    // The gateway reaches this origin and no other.
    environment.insert("TRUEUP_SIM_URL".to_owned(), endpoint.to_owned());
    // Missing credentials are an error here, not a reason to ask a metadata server.
    environment.insert("NO_GCE_CHECK".to_owned(), "true".to_owned());
    for (name, service) in &manifest.services {
        let mut settings = manifest.settings.iter();
        let setting =
            settings.find(|setting| service.url_setting.as_ref() == Some(&setting.field.name));
        let variables = setting.map_or(&[][..], |setting| &setting.env);
        let first = variables.first().with_context(|| {
            format!("the service {name} cannot be pointed at --endpoint; give it a `url_setting` that has an environment variable")
        })?;
        let mut given = variables
            .iter()
            .filter_map(|variable| project.variable(variable));
        if !given.next().is_some_and(|url| url.starts_with(endpoint)) {
            environment.insert(first.clone(), endpoint.to_owned());
        }
    }
    Ok(environment)
}
