//! A cluster `main` with the default pool `system` and the pool `web`.

use std::collections::BTreeMap;
use std::ops::Deref;

use reqwest::blocking::Client;
use serde_json::Value;
use trueup_sim::Simulator;

use crate::harness::{Project, Run};

pub(crate) const CLUSTER: &str = "azure/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/shop/managedClusters/main";
pub(super) const CLUSTER_ID: &str = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/shop/providers/Microsoft.ContainerService/managedClusters/main";
pub(super) const MAIN: &str = "azurerm_kubernetes_cluster.main";
pub(crate) const WEB: &str = "azurerm_kubernetes_cluster_node_pool.web";
pub(crate) const SMALL: &str = "Standard_D2s_v5";
pub(crate) const LARGE: &str = "Standard_D4s_v5";

/// The further lines of each block. `;` ends a line.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lines<'a> {
    pub cluster: &'a str,
    pub system: &'a str,
    pub web: &'a str,
}

pub(crate) fn cluster(cluster: &str) -> Lines<'_> {
    Lines {
        cluster,
        ..Lines::default()
    }
}

pub(crate) fn system(system: &str) -> Lines<'_> {
    Lines {
        system,
        ..Lines::default()
    }
}

pub(crate) fn web(web: &str) -> Lines<'_> {
    Lines {
        web,
        ..Lines::default()
    }
}

pub(crate) struct Aks(pub Project);

impl Deref for Aks {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.0
    }
}

impl Aks {
    pub(crate) fn declared(lines: Lines) -> Self {
        let aks = Self(Project::empty());
        aks.declare(lines);
        aks
    }

    #[track_caller]
    pub(crate) fn applied(lines: Lines) -> Self {
        let aks = Self::declared(lines);
        aks.apply_ok();
        aks
    }

    /// The variables `system_size` and `web_size` are the pools' machines.
    pub(crate) fn declare(
        &self,
        Lines {
            cluster,
            system,
            web,
        }: Lines,
    ) -> &Self {
        let files = format!(
            r#"variable "system_size" {{ default = "{SMALL}" }}
               variable "web_size" {{ default = "{SMALL}" }}
               resource "azurerm_kubernetes_cluster" "main" {{
                 name                = "main"
                 resource_group_name = "shop"
                 location            = "West Europe"
                 dns_prefix          = "shop"
                 identity {{ type = "SystemAssigned" }}
                 {cluster}
                 default_node_pool {{
                   name    = "system"
                   vm_size = var.system_size
                   {system}
                 }}
               }}
               resource "azurerm_kubernetes_cluster_node_pool" "web" {{
                 name                  = "web"
                 kubernetes_cluster_id = azurerm_kubernetes_cluster.main.id
                 vm_size               = var.web_size
                 {web}
               }}
            "#
        );
        self.write("main.tf", files.replace(';', "\n"));
        self
    }

    /// Applies these files, after which the plan must be empty.
    #[track_caller]
    pub(crate) fn change_to(&self, lines: Lines) -> Run {
        let run = self.declare(lines).apply_ok();
        self.assert_empty_plan();
        run
    }

    /// The cluster's whole object.
    #[track_caller]
    pub(crate) fn cluster(&self) -> Value {
        self.sim.object(CLUSTER).unwrap()
    }

    /// A pool's properties.
    #[track_caller]
    pub(crate) fn pool(&self, name: &str) -> Value {
        self.sim.object(&pool_key(name)).unwrap()["properties"].take()
    }

    pub(crate) fn pool_names(&self) -> Vec<String> {
        let keys = self.sim.objects(&pool_key("")).into_keys();
        keys.map(|key| key.rsplit('/').next().unwrap().to_owned())
            .collect()
    }

    /// Changes a pool's properties as a console would.
    #[track_caller]
    pub(crate) fn edit_pool(&self, name: &str, change: impl FnOnce(&mut Value)) {
        assert!(
            self.sim
                .edit(&pool_key(name), |pool| change(&mut pool["properties"]))
        );
    }

    /// The names of a pool's nodes.
    pub(crate) fn nodes_of(&self, pool: &str) -> Vec<String> {
        let nodes = self.sim.nodes(CLUSTER).into_iter();
        let own = nodes.filter(|node| node.labels["agentpool"] == pool);
        own.map(|node| node.name).collect()
    }
}

pub(crate) fn pool_key(name: &str) -> String {
    format!("{CLUSTER}/agentPools/{name}")
}

/// The writes that AKS accepted, each as its method and the last segment of its path.
pub(crate) fn writes(run: &Run) -> Vec<String> {
    let accepted = (run.writes.iter()).filter(|it| it.vendor == "azure" && it.status < 300);
    accepted
        .map(|it| format!("{} {}", it.method, it.path.rsplit('/').next().unwrap()))
        .collect()
}

/// For requests to the resource manager that do not come from trueup.
pub(crate) fn token(sim: &Simulator, client: &Client) -> String {
    let variables: BTreeMap<_, _> = sim.environment().into_iter().collect();
    let url = format!(
        "{}/azure/{}/oauth2/v2.0/token",
        sim.url(),
        variables["ARM_TENANT_ID"]
    );
    let form = [
        ("grant_type", "client_credentials"),
        ("client_id", &variables["ARM_CLIENT_ID"]),
        ("client_secret", &variables["ARM_CLIENT_SECRET"]),
        ("scope", "https://management.azure.com/.default"),
    ];
    let reply: Value = client.post(url).form(&form).send().unwrap().json().unwrap();
    reply["access_token"].as_str().unwrap().to_owned()
}
