//! The root module and all that it calls.

use std::collections::BTreeMap;
use std::ops::Index;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use trueup_core::{BlockAddr, Diagnostic, Diagnostics};

use crate::installed::Installed;
use crate::module::{self, Call, Module, Resource};
use crate::source::{Reader, suggest};
use crate::{LoadOptions, limits};

/// A position in the [`Tree`].
pub(crate) type NodeId = usize;
pub(crate) const ROOT: NodeId = 0;

/// A module at one path of calls, whatever its instances.
#[derive(Debug)]
pub(crate) struct Node {
    pub path: Vec<String>,
    pub parent: Option<NodeId>,
    /// Lacks the calls that could not be loaded.
    pub children: BTreeMap<String, NodeId>,
    pub module: Arc<Module>,
    /// From the root folder, which is the empty path.
    pub folder: PathBuf,
    pub downloaded: bool,
}

/// A `resource` or `data` block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct BlockId {
    pub node: NodeId,
    pub position: usize,
}

#[derive(Debug)]
pub(crate) struct Tree {
    pub nodes: Vec<Node>,
}

impl Index<NodeId> for Tree {
    type Output = Node;

    fn index(&self, node: NodeId) -> &Node {
        &self.nodes[node]
    }
}

impl Tree {
    pub(crate) fn load(
        reader: &mut Reader,
        options: &LoadOptions,
        problems: &mut Diagnostics,
    ) -> Result<Self, Diagnostic> {
        let installed = Installed::read(reader.disk, options);
        let mut loader = Loader {
            reader,
            installed,
            skips_missing: options.stand_ins.is_some(),
            problems,
            parsed: BTreeMap::new(),
            nodes: Vec::new(),
        };
        let module = loader.module(Path::new("")).map_err(|error| {
            error.help(
                "run trueup in the folder that has your Terraform files, or name it with -chdir",
            )
        })?;
        loader.nodes.push(Node {
            path: Vec::new(),
            parent: None,
            children: BTreeMap::new(),
            module,
            folder: PathBuf::new(),
            downloaded: false,
        });
        loader.descend(ROOT)?;
        Ok(Self {
            nodes: loader.nodes,
        })
    }

    pub(crate) fn find<'a>(
        &self,
        from: NodeId,
        names: impl IntoIterator<Item = &'a String>,
    ) -> Option<NodeId> {
        names
            .into_iter()
            .try_fold(from, |node, name| self[node].children.get(name).copied())
    }

    /// The calling module and its `module` block.
    pub(crate) fn caller(&self, node: NodeId) -> Option<(NodeId, &Call)> {
        let parent = self[node].parent?;
        Some((
            parent,
            self[parent].module.calls.get(self[node].path.last()?)?,
        ))
    }

    pub(crate) fn resource(&self, block: BlockId) -> &Resource {
        &self[block.node].module.resources[block.position]
    }

    pub(crate) fn address(&self, block: BlockId) -> BlockAddr {
        let resource = self.resource(block);
        BlockAddr {
            module: self[block.node].path.clone(),
            mode: resource.mode,
            type_name: resource.type_name.clone(),
            name: resource.name.clone(),
        }
    }

    pub(crate) fn block(&self, address: &BlockAddr) -> Option<BlockId> {
        let node = self.find(ROOT, &address.module)?;
        let local = BlockAddr {
            module: Vec::new(),
            ..address.clone()
        };
        let position = *self[node].module.resource_names.get(&local.to_string())?;
        Some(BlockId { node, position })
    }

    /// `module.a.module.b.`, or nothing for the root.
    pub(crate) fn prefix(&self, node: NodeId) -> String {
        self[node]
            .path
            .iter()
            .map(|name| format!("module.{name}."))
            .collect()
    }
}

struct Loader<'a, 'd> {
    reader: &'a mut Reader<'d>,
    installed: Installed,
    skips_missing: bool,
    problems: &'a mut Diagnostics,
    parsed: BTreeMap<PathBuf, Arc<Module>>,
    nodes: Vec<Node>,
}

impl Loader<'_, '_> {
    fn module(&mut self, folder: &Path) -> Result<Arc<Module>, Diagnostic> {
        if let Some(module) = self.parsed.get(folder) {
            return Ok(module.clone());
        }
        let (sections, whole) = self.reader.sections(folder, self.problems)?;
        let mut module = module::parse(sections, self.problems);
        module.incomplete |= !whole;
        Ok(self
            .parsed
            .entry(folder.into())
            .or_insert(Arc::new(module))
            .clone())
    }

    /// Fails only past a limit, where going on could take very long.
    fn descend(&mut self, parent: NodeId) -> Result<(), Diagnostic> {
        let caller = self.nodes[parent].module.clone();
        for (name, call) in &caller.calls {
            let refuse =
                |message: String| Err(Diagnostic::error(message).at(call.location.clone()));
            if self.nodes[parent].path.len() >= limits::MODULE_DEPTH {
                return refuse(format!(
                    "modules are nested past the limit of {} levels",
                    limits::MODULE_DEPTH
                ));
            }
            if self.nodes.len() > limits::MODULE_CALLS {
                return refuse(format!(
                    "past the limit of {} module calls",
                    limits::MODULE_CALLS
                ));
            }
            match self.child(parent, name, call) {
                Ok(node) => {
                    self.check_arguments(name, call, &node.module);
                    let child = self.nodes.len();
                    self.nodes.push(node);
                    self.nodes[parent].children.insert(name.clone(), child);
                    self.descend(child)?;
                }
                Err(problem) => self.problems.push(problem.at(call.location.clone())),
            }
        }
        Ok(())
    }

    fn child(&mut self, parent: NodeId, name: &str, call: &Call) -> Result<Node, Diagnostic> {
        let caller = &self.nodes[parent];
        let path = [&caller.path[..], &[name.to_owned()]].concat();
        let source = call.source.replace('\\', "/");
        let is_local = source.starts_with("./")
            || source.starts_with("../")
            || source == "."
            || source == "..";
        let downloaded = caller.downloaded || !is_local;
        if !is_local && self.skips_missing && self.installed.lacks(&path) {
            let module = Module {
                incomplete: true,
                is_missing: true,
                ..Module::default()
            };
            return Ok(Node {
                path,
                parent: Some(parent),
                children: BTreeMap::new(),
                module: Arc::new(module),
                folder: PathBuf::new(),
                downloaded,
            });
        }
        let folder = if is_local {
            tidy(&caller.folder.join(source))
        } else {
            self.installed.folder_of(&path, call)?
        };
        let mut callers =
            std::iter::successors(Some(caller), |node| Some(&self.nodes[node.parent?]));
        if callers.any(|node| node.folder == folder) {
            return Err(Diagnostic::error(format!("module `{name}` calls itself")));
        }
        let module = self.module(&folder)?;
        Ok(Node {
            path,
            parent: Some(parent),
            children: BTreeMap::new(),
            module,
            folder,
            downloaded,
        })
    }

    fn check_arguments(&mut self, name: &str, call: &Call, module: &Module) {
        for argument in &call.arguments.attributes {
            if !module.incomplete && !module.variables.contains_key(&argument.name) {
                let error = Diagnostic::error(format!(
                    "module `{name}` has no variable `{}`",
                    argument.name
                ));
                let declared = module.variables.keys().map(String::as_str);
                let declared = declared.take(crate::source::names_to_search(self.problems));
                self.problems.push(suggest(
                    error.at(argument.location.clone()),
                    &argument.name,
                    declared,
                ));
            }
        }
        for (variable, declaration) in &module.variables {
            if declaration.default.is_none() && call.arguments.get(variable).is_none() {
                let error =
                    Diagnostic::error(format!("module `{name}` needs a value for `{variable}`"));
                self.problems.push(error.at(call.location.clone()));
            }
        }
        for import in &module.imports {
            let error = Diagnostic::error("`import` blocks belong in the root module");
            self.problems.push(error.at(import.location.clone()));
        }
    }
}

/// Resolves `.` and `..` by the text alone, as Terraform does for a module's source.
fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => drop(tidy.pop()),
            other => tidy.push(other),
        }
    }
    tidy
}
