//! Turns formulas, which may share parts and nest without limit, into shallow expression trees.

use base::Pool;
use rustc_hash::FxHashMap;

use super::{Builder, Value};
use crate::{Effect, Expr, ExprData, ExprKind, Type};

/// Later stages walk a tree recursively, so a deeper one is cut into statements.
const MAX_DEPTH: u32 = 64;

#[derive(Clone, Copy, Debug)]
pub(super) struct Formula {
    /// Its operands are the numbers of other formulas, and its lanes are in [`Builder::lanes`].
    pub(super) data: ExprData,
    /// Zero for a leaf. It counts anew above a formula that is cut for its depth.
    depth: u32,
    /// A leaf's expression, once a statement has used it.
    leaf: Option<Expr>,
}

impl Value {
    /// As an operand in a formula.
    pub(super) fn operand(self) -> Expr {
        Expr::new(self.index())
    }
}

impl Builder {
    pub(super) fn formula(&mut self, ty: Type, kind: ExprKind) -> Value {
        let mut depth = 0;
        each_operand(kind, &self.lanes, |operand| {
            depth = depth.max(self.formulas[operand].depth % MAX_DEPTH + 1)
        });
        self.formulas.push(Formula { data: ExprData { ty, kind }, depth, leaf: None })
    }

    /// The expressions for one statement. A part that is shared or too deep goes into a cell beforehand.
    pub(super) fn trees(&mut self, roots: &[Value]) -> Vec<Expr> {
        let (order, uses) = self.postorder(roots);
        let is_cut = |value: Value, formula: Formula| uses[&value] > 1 || formula.depth == MAX_DEPTH;
        let cuts_any = order.iter().any(|&value| is_cut(value, self.formulas[value]));
        let mut built = FxHashMap::default();
        for value in order {
            let formula = self.formulas[value];
            let (ty, kind) = (formula.data.ty, self.with_trees(formula.data.kind, &built));
            let mut expr = self.function.exprs.push(ExprData { ty, kind });
            // What can be observed must not be overtaken by a part that is cut out.
            if is_cut(value, formula) || cuts_any && kind.is_observable() {
                let cell = self.new_cell(ty);
                self.emit(Effect::Assign(cell, expr));
                expr = self.function.exprs.push(ExprData { ty, kind: ExprKind::Cell(cell) });
            }
            built.insert(value, expr);
        }
        roots.iter().map(|&root| self.tree_of(root, &built)).collect()
    }

    pub(super) fn tree(&mut self, root: Value) -> Expr {
        self.trees(&[root])[0]
    }

    /// The operators under the roots in the order of evaluation, and how often each is used.
    fn postorder(&self, roots: &[Value]) -> (Vec<Value>, FxHashMap<Value, u32>) {
        let (mut order, mut uses) = (Vec::new(), FxHashMap::default());
        let mut pending: Vec<(Value, bool)> = roots.iter().rev().map(|&root| (root, false)).collect();
        while let Some((value, has_operands_done)) = pending.pop() {
            if has_operands_done {
                order.push(value);
            } else if self.formulas[value].depth > 0 {
                let count = uses.entry(value).or_insert(0);
                *count += 1;
                if *count == 1 {
                    pending.push((value, true));
                    let first = pending.len();
                    each_operand(self.kind(value), &self.lanes, |operand| pending.push((operand, false)));
                    pending[first..].reverse();
                }
            }
        }
        (order, uses)
    }

    fn tree_of(&mut self, value: Value, built: &FxHashMap<Value, Expr>) -> Expr {
        let Formula { data, depth, leaf } = &mut self.formulas[value];
        if *depth > 0 { built[&value] } else { *leaf.get_or_insert_with(|| self.function.exprs.push(*data)) }
    }

    fn with_trees(&mut self, kind: ExprKind, built: &FxHashMap<Value, Expr>) -> ExprKind {
        let tree = |this: &mut Self, operand: Expr| this.tree_of(Value::new(operand.index()), built);
        let ExprKind::Vector(lanes) = kind else { return kind.map_operands(|operand| tree(self, operand)) };
        let mut lanes = self.lanes[lanes].to_vec();
        lanes.iter_mut().for_each(|lane| *lane = tree(self, *lane));
        ExprKind::Vector(self.function.expr_lists.list(lanes))
    }
}

fn each_operand(kind: ExprKind, lanes: &Pool<Expr>, mut visit: impl FnMut(Value)) {
    kind.each_operand(lanes, |operand| visit(Value::new(operand.index())));
}
