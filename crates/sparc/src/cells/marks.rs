//! Which cells carry a client's information, and which hold addresses that are worked out from those.

use rtl::{Annotation, BinaryOp, Cell, CellSet, Effect, Expr, ExprKind, Function, Subject};
use rustc_hash::FxHashMap;

pub(crate) struct Marks<'a>(FxHashMap<Cell, &'a str>);

impl<'a> Marks<'a> {
    /// A cell with no mark of its own inherits that of the first cell that is copied to it.
    pub fn new(function: &'a Function) -> Marks<'a> {
        let given = function.annotations.iter().filter_map(|annotation| match annotation {
            (Subject::Cell(cell), Annotation::MarkReg(info)) => Some((*cell, &**info)),
            _ => None,
        });
        let mut marks = Marks(given.collect());
        let mut has_grown = !marks.0.is_empty();
        while std::mem::take(&mut has_grown) {
            for (cell, value) in assignments(function) {
                if let Some(info) = marks.of_copy(function, value).filter(|_| marks.info(cell).is_none()) {
                    marks.0.insert(cell, info);
                    has_grown = true;
                }
            }
        }
        marks
    }

    pub fn info(&self, cell: Cell) -> Option<&'a str> {
        self.0.get(&cell).copied()
    }

    fn of_copy(&self, function: &Function, value: Expr) -> Option<&'a str> {
        match function.exprs[value].kind {
            ExprKind::Cell(cell) => self.info(cell),
            ExprKind::Select(_, first, second) => {
                self.of_copy(function, first).or_else(|| self.of_copy(function, second))
            }
            _ => None,
        }
    }

    /// The cells without a mark that some statement assigns an address within a marked cell's object.
    pub fn derived(&self, function: &Function) -> CellSet {
        let mut derived = CellSet::new();
        let mut has_grown = !self.0.is_empty();
        while std::mem::take(&mut has_grown) {
            for (cell, value) in assignments(function).filter(|(cell, _)| self.info(*cell).is_none()) {
                if !derived.contains(&cell) && self.is_address(function, value, &derived) {
                    derived.insert(cell);
                    has_grown = true;
                }
            }
        }
        derived
    }

    fn is_address(&self, function: &Function, value: Expr, derived: &CellSet) -> bool {
        let is_address = |operand| self.is_address(function, operand, derived);
        let is_tag_mask = |operand: Expr| matches!(function.exprs[operand].kind, ExprKind::Int(0..));
        match function.exprs[value].kind {
            ExprKind::Cell(cell) => self.info(cell).is_some() || derived.contains(&cell),
            ExprKind::Binary(BinaryOp::Sub, _, left, right) => is_address(left) && !is_address(right),
            ExprKind::Binary(BinaryOp::And, _, left, right) if is_tag_mask(left) || is_tag_mask(right) => {
                false
            }
            ExprKind::Binary(BinaryOp::Add | BinaryOp::And | BinaryOp::Or, _, left, right)
            | ExprKind::Select(_, left, right) => is_address(left) || is_address(right),
            _ => false,
        }
    }
}

fn assignments(function: &Function) -> impl Iterator<Item = (Cell, Expr)> {
    let effects =
        function.statements.items().iter().map(|statement| &statement.effect).chain(function.effects.items());
    effects.filter_map(
        |effect| if let Effect::Assign(cell, value) = *effect { Some((cell, value)) } else { None },
    )
}
