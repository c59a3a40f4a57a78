//! Which attributes of each block expressions may read.

use std::collections::{BTreeMap, BTreeSet};

use hcl_edit::expr::{Expression, ForExpr, FuncCall, TraversalOperator};
use hcl_edit::template::ForTemplateExpr;
use hcl_edit::visit::{self, Visit};

use crate::module::{Module, Referent, Repetition};
use crate::tree::{BlockId, NodeId};

#[derive(Debug, Default)]
pub(crate) struct Mentions {
    /// Attributes read straight from a reference to their block.
    direct: BTreeSet<(BlockId, String)>,
    /// Blocks that are used as whole objects, whose attributes may then be read anywhere.
    pub(super) escaped: BTreeSet<BlockId>,
    pub(super) exported: BTreeSet<BlockId>,
    /// Every attribute name and string in any expression, with the modules that it occurs in. A
    /// string may be a key for `lookup`.
    words: BTreeMap<String, BTreeSet<NodeId>>,
}

impl Mentions {
    pub(crate) fn has_word(&self, word: &str) -> bool {
        self.words.contains_key(word)
    }

    pub(crate) fn has_word_in(&self, node: NodeId, word: &str) -> bool {
        self.words
            .get(word)
            .is_some_and(|nodes| nodes.contains(&node))
    }

    /// The attributes that are read straight from a reference to the block.
    pub(crate) fn read_from(&self, block: BlockId) -> impl Iterator<Item = &str> {
        let from = self.direct.range((block, String::new())..);
        (from.take_while(move |(it, _)| *it == block)).map(|(_, name)| name.as_str())
    }

    pub(crate) fn may_read(&self, block: BlockId, attribute: &str) -> bool {
        self.direct.contains(&(block, attribute.to_owned()))
            || self.exported.contains(&block)
            || self.escaped.contains(&block) && self.has_word(attribute)
    }

    /// Also where the object is used whole, as in `jsonencode`, and the attribute is never named.
    pub(crate) fn may_see(&self, block: BlockId, attribute: &str) -> bool {
        self.escaped.contains(&block) || self.may_read(block, attribute)
    }

    /// Takes note of an expression, and returns the blocks that its value may hold whole.
    pub(super) fn scan(
        &mut self,
        expr: &Expression,
        node: NodeId,
        module: &Module,
    ) -> Vec<BlockId> {
        let mut scan = Scan {
            mentions: self,
            node,
            module,
            carried: Vec::new(),
        };
        scan.visit_expr(expr);
        scan.carried
    }
}

struct Scan<'a> {
    mentions: &'a mut Mentions,
    node: NodeId,
    module: &'a Module,
    carried: Vec<BlockId>,
}

impl Scan<'_> {
    fn word(&mut self, word: &str) {
        self.mentions
            .words
            .entry(word.to_owned())
            .or_default()
            .insert(self.node);
    }

    fn reference(&mut self, expr: &Expression) -> Option<()> {
        let traversal = expr
            .as_traversal()
            .filter(|traversal| traversal.expr.is_variable())?;
        let reference = trueup_lang::references(expr).into_iter().next()?;
        let Ok((Referent::Resource(position), consumed)) = self.module.referent(&reference) else {
            return None;
        };
        let block = BlockId {
            node: self.node,
            position,
        };
        let has_names = matches!(
            self.module.resources[position].repetition,
            Repetition::ForEach(_)
        );
        let mut steps = traversal
            .operators
            .iter()
            .skip(consumed + usize::from(has_names));
        let attribute = steps.find_map(|operator| match operator.value() {
            TraversalOperator::GetAttr(name) => Some(name.as_str()),
            TraversalOperator::Index(key) => key.as_str(),
            _ => None,
        });
        match attribute {
            Some(name) => drop(self.mentions.direct.insert((block, name.to_owned()))),
            None => {
                self.mentions.escaped.insert(block);
                self.carried.push(block);
            }
        }
        Some(())
    }

    /// For a part of an expression whose value does not pass into the result whole.
    fn consumed(&mut self, visit: impl FnOnce(&mut Self)) {
        let before = self.carried.len();
        visit(self);
        self.carried.truncate(before);
    }
}

impl Visit for Scan<'_> {
    fn visit_expr(&mut self, expr: &Expression) {
        expr.as_str().into_iter().for_each(|text| self.word(text));
        self.reference(expr);
        let picks_attribute = expr.as_traversal().is_some_and(|traversal| {
            let is_attribute =
                |operator: &TraversalOperator| matches!(operator, TraversalOperator::GetAttr(_));
            traversal.expr.is_func_call()
                && traversal
                    .operators
                    .iter()
                    .any(|operator| is_attribute(operator))
        });
        if picks_attribute {
            self.consumed(|scan| visit::visit_expr(scan, expr));
        } else {
            visit::visit_expr(self, expr);
        }
    }

    fn visit_traversal_operator(&mut self, operator: &TraversalOperator) {
        if let TraversalOperator::GetAttr(name) = operator {
            self.word(name.as_str());
        }
        visit::visit_traversal_operator(self, operator);
    }

    fn visit_func_call(&mut self, call: &FuncCall) {
        match call.name.name.as_str() {
            "length" | "keys" | "can" => self.consumed(|scan| visit::visit_func_call(scan, call)),
            _ => visit::visit_func_call(self, call),
        }
    }

    /// hcl-edit's own walk leaves the collection out.
    fn visit_for_template_expr(&mut self, node: &ForTemplateExpr) {
        self.consumed(|scan| scan.visit_expr(&node.collection_expr));
        self.visit_template(&node.template);
    }

    fn visit_for_expr(&mut self, node: &ForExpr) {
        let element = node.intro.value_var.as_str();
        let uses = trueup_lang::references(&node.value_expr);
        if uses
            .iter()
            .any(|used| used.root == element && used.steps.is_empty())
        {
            self.visit_expr(&node.intro.collection_expr);
        } else {
            self.consumed(|scan| scan.visit_expr(&node.intro.collection_expr));
        }
        let condition = node.cond.as_ref().map(|condition| &condition.expr);
        node.key_expr
            .iter()
            .chain(condition)
            .chain([&node.value_expr])
            .for_each(|part| self.visit_expr(part));
    }
}
