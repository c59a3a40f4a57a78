//! Resource ids. Azure ignores their case, and replies do not keep it.

use trueup_adapter_sdk::{Context, Error, IdSource, Json, Result, Value, segment};

const PROVIDER: &str = "providers/Microsoft.ContainerService";
const CLUSTER_FORM: &str = "/subscriptions/<subscription>/resourceGroups/<group>/providers/Microsoft.ContainerService/managedClusters/<name>";

/// With its names as they were written.
#[derive(Clone, Copy)]
pub(crate) struct ClusterId<'a> {
    pub subscription: &'a str,
    pub group: &'a str,
    pub name: &'a str,
}

#[derive(Clone, Copy)]
pub(crate) struct PoolId<'a> {
    pub cluster: ClusterId<'a>,
    pub name: &'a str,
}

pub(crate) fn subscription(cx: &Context) -> Result<&str> {
    cx.setting("subscription_id").ok_or_else(|| {
        let message = "no subscription is set; give the provider a subscription_id, or set ARM_SUBSCRIPTION_ID";
        Error::invalid("", message)
    })
}

/// The path of what AKS has in a subscription, outside any resource group.
pub(crate) fn service_path(subscription: &str) -> String {
    format!("subscriptions/{}/{PROVIDER}", segment(subscription))
}

/// The id that was typed, or that Terraform's state holds.
pub(crate) fn given(source: &IdSource) -> &str {
    match source {
        IdSource::Import(id) => id.trim(),
        IdSource::Terraform(state) => state.text("id").unwrap_or_default(),
    }
}

impl<'a> ClusterId<'a> {
    pub(crate) fn parse(id: &'a str) -> Result<Self> {
        let malformed =
            || Error::invalid("", format!("a cluster's id has the form {CLUSTER_FORM}"));
        Self::read(id).ok_or_else(malformed)
    }

    fn read(id: &'a str) -> Option<Self> {
        let parts: Vec<_> = id.trim_matches('/').split('/').collect();
        let form = CLUSTER_FORM.split('/').skip(1);
        let fits = |(part, form): (&&str, &str)| match form.starts_with('<') {
            true => !matches!(*part, "" | "." | ".."),
            false => part.eq_ignore_ascii_case(form),
        };
        (parts.len() == 8 && parts.iter().zip(form).all(fits)).then(|| Self {
            subscription: parts[1],
            group: parts[3],
            name: parts[7],
        })
    }

    /// Of a cluster that the files describe.
    pub(crate) fn of(cx: &'a Context, cluster: &'a Value) -> Result<Self> {
        let name = |field| {
            let name = cluster.text(field).filter(|name| !name.contains('/'));
            name.ok_or_else(|| {
                Error::invalid(field, format!("{field} must be a name, with no `/`"))
            })
        };
        Ok(Self {
            subscription: subscription(cx)?,
            group: name("resource_group_name")?,
            name: name("name")?,
        })
    }

    /// Of the cluster that a pool's files name.
    pub(crate) fn of_pool(pool: &'a Value) -> Result<Self> {
        const FIELD: &str = "kubernetes_cluster_id";
        let malformed =
            || Error::invalid(FIELD, format!("{FIELD} must have the form {CLUSTER_FORM}"));
        pool.text(FIELD).and_then(Self::read).ok_or_else(malformed)
    }

    /// As a reply spells it. A PUT goes to this spelling, since Azure may take up that of its path.
    pub(crate) fn in_reply(self, cluster: &'a Value) -> Self {
        cluster.text("id").and_then(Self::read).unwrap_or(self)
    }

    fn spelled(self, spell: fn(&str) -> String) -> String {
        let [subscription, group, name] = [self.subscription, self.group, self.name].map(spell);
        format!(
            "subscriptions/{subscription}/resourceGroups/{group}/{PROVIDER}/managedClusters/{name}"
        )
    }

    /// The adapter's own id, which is the same however the names are spelt.
    pub(crate) fn key(self) -> String {
        format!("/{}", self.spelled(str::to_lowercase))
    }

    /// Terraform's `id`.
    pub(crate) fn resource_id(self) -> String {
        format!("/{}", self.spelled(str::to_owned))
    }

    pub(crate) fn path(self) -> String {
        self.spelled(segment)
    }

    /// The path for reads, which share a reply only if they are spelt alike.
    pub(crate) fn read_path(self) -> String {
        self.spelled(|name| segment(&name.to_lowercase()))
    }

    pub(crate) fn pool(self, name: &'a str) -> PoolId<'a> {
        PoolId {
            cluster: self,
            name,
        }
    }
}

impl<'a> PoolId<'a> {
    pub(crate) fn parse(id: &'a str) -> Result<Self> {
        let parts: Vec<_> = id.trim_end_matches('/').rsplitn(3, '/').collect();
        let pool = match parts[..] {
            [name, pools, cluster] if pools.eq_ignore_ascii_case("agentPools") => {
                ClusterId::read(cluster).map(|cluster| cluster.pool(name))
            }
            _ => None,
        };
        let form = || format!("a pool's id has the form {CLUSTER_FORM}/agentPools/<pool>");
        pool.ok_or_else(|| Error::invalid("", form()))
    }

    pub(crate) fn key(self) -> String {
        format!(
            "{}/agentPools/{}",
            self.cluster.key(),
            self.name.to_lowercase()
        )
    }

    pub(crate) fn resource_id(self) -> String {
        format!("{}/agentPools/{}", self.cluster.resource_id(), self.name)
    }

    pub(crate) fn path(self) -> String {
        format!("{}/agentPools/{}", self.cluster.path(), segment(self.name))
    }

    pub(crate) fn read_path(self) -> String {
        format!(
            "{}/agentPools/{}",
            self.cluster.read_path(),
            segment(self.name)
        )
    }

    /// This pool among those of a cluster's reply.
    pub(crate) fn within(self, cluster: &Value) -> Option<&Value> {
        let mut pools = cluster.items("properties.agentPoolProfiles").iter();
        pools.find(|pool| {
            pool.text("name")
                .is_some_and(|it| it.eq_ignore_ascii_case(self.name))
        })
    }
}
