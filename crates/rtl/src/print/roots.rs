//! Safepoints in SSA form. The text has no operands for roots, so each goes through a marked cell that lives across
//! nothing but the call. A `freeze` keeps the mark from spreading to the value that comes back.

use super::exprs::Context::Typed;
use super::names::quoted;
use super::{Printer, parallel};
use crate::{Block, CallId, Cell, Op, Value};

impl Printer<'_> {
    /// The statement that precedes a call, if it has roots.
    pub(super) fn root_assignment(&mut self, call: Value) -> Option<String> {
        let function = self.function;
        let roots = function.roots(function[call].op.call()?).iter().zip(function.call_operands(call).1);
        let pairs = roots.map(|(&root, &value)| {
            let (mut name, mark) = (self.root_cell(root), function.mark(root).unwrap_or_default());
            if self.typed.insert(name.clone()) {
                name += &format!(": {} @mark_reg({})", function.cells.ty(root), quoted(mark.as_bytes()));
            }
            (name, self.expr(value, Typed))
        });
        parallel(pairs.collect())
    }

    /// What follows a call, if it is a safepoint.
    pub(super) fn safepoint(&self, call: CallId) -> String {
        let name = self.function.safepoint(call).map(|safepoint| quoted(safepoint.name.as_bytes()));
        name.map(|name| format!("  @gc_safepoint({name})")).unwrap_or_default()
    }

    /// The root that an instruction of this block gives back, if any.
    pub(super) fn returned_root(&self, block: Block, result: Value) -> Option<Cell> {
        let (function, Op::Result(position)) = (self.function, self.function[result].op) else { return None };
        let source = function.operand(result, 0);
        let roots = function.roots(function[source].op.call()?);
        roots.get((position as usize).checked_sub(function.first_root(source, block))?).copied()
    }

    pub(super) fn root_cell(&mut self, root: Cell) -> String {
        let names = &mut self.names;
        self.roots.entry(root).or_insert_with(|| names.fresh(&format!("{}.root", names.cells[root]))).clone()
    }
}
