//! Formulas, and their evaluation into instructions.

use base::{List, id};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Builder;
use crate::{Op, Type, Value};

id! {
    /// A typed expression over cells, memory and constants. It may be used any number of times.
    pub struct Formula = "f{}"
}

#[derive(Clone, Copy, Debug)]
pub(super) struct FormulaData {
    pub(super) op: Op,
    pub(super) ty: Type,
    operands: List<Formula>,
}

impl Builder {
    pub(super) fn formula(&mut self, ty: Type, op: Op, operands: &[Formula]) -> Formula {
        let operands = self.operands.list(operands.iter().copied());
        self.formulas.push(FormulaData { op, ty, operands })
    }

    /// Emits what one statement reads, from left to right. A part that is shared is evaluated once.
    pub(super) fn evaluate(&mut self, roots: &[Formula]) -> Vec<Value> {
        self.open_block();
        let mut values: FxHashMap<Formula, Value> = FxHashMap::default();
        let mut pending: Vec<(Formula, bool)> = roots.iter().rev().map(|&root| (root, false)).collect();
        while let Some((formula, has_operands_done)) = pending.pop() {
            let FormulaData { op, ty, operands } = self.formulas[formula];
            let operands = self.operands[operands].iter();
            if op.is_constant() {
                values.insert(formula, self.draft.constant(op, ty));
            } else if has_operands_done {
                let operands: SmallVec<[Value; 4]> = operands.map(|operand| values[operand]).collect();
                values.insert(formula, self.draft.emit(op, ty, &operands));
            } else if !values.contains_key(&formula) {
                pending.push((formula, true));
                pending.extend(operands.rev().map(|&operand| (operand, false)));
            }
        }
        roots.iter().map(|root| values[root]).collect()
    }
}
