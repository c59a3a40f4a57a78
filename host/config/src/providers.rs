//! Which provider configuration serves a block.

use std::fmt;

use trueup_core::Diagnostic;

use crate::module::{Module, ProviderName};
use crate::tree::{NodeId, ROOT, Tree};

/// A provider configuration, printed as `NAME`, `NAME.ALIAS` or `module.M.NAME`. There need not be
/// a block for it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProviderRef {
    pub(crate) module: Vec<String>,
    pub(crate) local: ProviderName,
    provider_type: String,
}

impl ProviderRef {
    /// The provider's type: the last part of its `source`, or else its local name.
    pub fn name(&self) -> &str {
        &self.provider_type
    }

    fn new(tree: &Tree, node: NodeId, local: ProviderName) -> Self {
        let provider_type = tree[node].module.provider_type(&local.local).to_owned();
        Self {
            module: tree[node].path.clone(),
            local,
            provider_type,
        }
    }

    /// From the printed form. If its module is gone, the root's configuration of that name.
    pub(crate) fn parse(tree: &Tree, text: &str) -> Self {
        let words: Vec<String> = text.split('.').map(str::to_owned).collect();
        let (mut rest, mut module) = (&words[..], Vec::new());
        while let [word, name, after @ ..] = rest
            && word == "module"
            && !after.is_empty()
        {
            module.push(name);
            rest = after;
        }
        let name = ProviderName {
            local: rest.first().cloned().unwrap_or_default(),
            alias: rest.get(1).cloned(),
        };
        let node = tree.find(ROOT, module).unwrap_or(ROOT);
        Self::serving(tree, node, &name).unwrap_or_else(|_| Self::new(tree, node, name))
    }

    /// Follows a module's name for a provider up through its callers. An error has no location.
    pub(crate) fn serving(
        tree: &Tree,
        node: NodeId,
        name: &ProviderName,
    ) -> Result<Self, Diagnostic> {
        let module = &tree[node].module;
        let own = module.providers.get(name);
        let caller = tree.caller(node);
        let passed = caller.and_then(|(parent, call)| Some((parent, call.providers.get(name)?)));
        // An empty block in a module is the old way to ask the caller for a configuration.
        let is_configured =
            own.is_some_and(|own| !own.body.attributes.is_empty() || !own.body.sections.is_empty());
        match (passed, caller) {
            _ if is_configured => Ok(Self::new(tree, node, name.clone())),
            (Some((parent, outer)), _) => Self::serving(tree, parent, outer),
            (None, Some((parent, _))) if name.alias.is_none() => {
                let local = local_name(&tree[parent].module, module.provider_type(&name.local));
                Self::serving(tree, parent, &ProviderName { local, alias: None })
            }
            _ if own.is_some() || module.incomplete => Ok(Self::new(tree, node, name.clone())),
            _ if name.alias.is_some() => Err(Diagnostic::error(format!(
                "provider `{name}` is not configured"
            ))
            .help(
                "add a `provider` block with that alias, or pass one in the module's `providers`",
            )),
            // As in Terraform, a provider with no default block has an empty default configuration.
            _ => Ok(Self::new(tree, node, name.clone())),
        }
    }

    /// For a default configuration with no block: the provider's only block, which has an alias.
    pub(crate) fn lone_alias(&self, tree: &Tree) -> Option<Self> {
        let names = tree[ROOT].module.providers.keys();
        let mut blocks = names.filter(|name| name.local == self.local.local);
        let only = blocks.next().filter(|_| blocks.next().is_none())?;
        (self.module.is_empty() && self.local.alias.is_none() && only.alias.is_some())
            .then(|| Self::new(tree, ROOT, only.clone()))
    }
}

fn local_name(module: &Module, provider_type: &str) -> String {
    let renamed = module
        .provider_sources
        .keys()
        .find(|local| module.provider_type(local) == provider_type);
    renamed.map_or(provider_type, String::as_str).to_owned()
}

impl fmt::Display for ProviderRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.module
            .iter()
            .try_for_each(|name| write!(f, "module.{name}."))?;
        self.local.fmt(f)
    }
}
