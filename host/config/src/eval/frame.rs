//! Instances of modules.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use trueup_core::{InstanceKey, ModuleStep};

use crate::tree::{NodeId, ROOT, Tree};

/// Which instance of a repeated block is meant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Which {
    Known(Option<InstanceKey>),
    /// Any of them, with `count.index` and `each` unknown.
    Unknown,
}

pub(super) type FrameId = usize;

/// One instance of a module. It is only an address: values are kept by its `id`.
#[derive(Debug)]
pub(super) struct Frame {
    pub id: FrameId,
    pub node: NodeId,
    pub parent: Option<Rc<Frame>>,
    pub which: Which,
    pub address: Vec<ModuleStep>,
    /// Whether this or an enclosing instance is [`Which::Unknown`].
    pub is_stand_in: bool,
}

pub(super) struct Frames {
    pub root: Rc<Frame>,
    children: RefCell<HashMap<(FrameId, NodeId, Which), Rc<Frame>>>,
}

impl Frames {
    pub(super) fn new() -> Self {
        let root = Frame {
            id: 0,
            node: ROOT,
            parent: None,
            which: Which::Known(None),
            address: Vec::new(),
            is_stand_in: false,
        };
        Self {
            root: Rc::new(root),
            children: RefCell::default(),
        }
    }

    pub(super) fn count(&self) -> usize {
        self.children.borrow().len()
    }

    pub(super) fn child(
        &self,
        tree: &Tree,
        parent: &Rc<Frame>,
        node: NodeId,
        which: Which,
    ) -> Rc<Frame> {
        let id = self.count() + 1;
        let mut children = self.children.borrow_mut();
        let frame = children
            .entry((parent.id, node, which.clone()))
            .or_insert_with(|| {
                let key = match &which {
                    Which::Known(key) => key.clone(),
                    Which::Unknown => None,
                };
                let step = ModuleStep {
                    name: tree[node].path.last().cloned().unwrap_or_default(),
                    key,
                };
                Rc::new(Frame {
                    id,
                    node,
                    parent: Some(parent.clone()),
                    address: [&parent.address[..], &[step]].concat(),
                    is_stand_in: parent.is_stand_in || which == Which::Unknown,
                    which,
                })
            });
        frame.clone()
    }

    pub(super) fn at(&self, tree: &Tree, address: &[ModuleStep]) -> Option<Rc<Frame>> {
        address.iter().try_fold(self.root.clone(), |parent, step| {
            let node = *tree[parent.node].children.get(&step.name)?;
            Some(self.child(tree, &parent, node, Which::Known(step.key.clone())))
        })
    }

    /// The module's one instance, or a stand-in for all of them where it is repeated.
    pub(super) fn any_of(&self, tree: &Tree, node: NodeId) -> Rc<Frame> {
        let Some((parent, call)) = tree.caller(node) else {
            return self.root.clone();
        };
        let which = if call.repetition.is_keyed() {
            Which::Unknown
        } else {
            Which::Known(None)
        };
        self.child(tree, &self.any_of(tree, parent), node, which)
    }
}
