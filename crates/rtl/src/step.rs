//! What each statement and exit reads and assigns.

use base::Block;

use crate::{Annotation, CallId, Cell, Effect, Exit, Expr, ExprKind, Function, Origin, Subject};

/// A statement or an exit. It reads before it assigns.
#[derive(Clone, Debug)]
pub struct Step {
    /// What its annotations are on.
    pub subject: Subject,
    pub origin: Origin,
    pub call: Option<CallId>,
    pub reads: Vec<Cell>,
    pub assigns: Vec<Cell>,
}

impl Function {
    /// A block's statements and then its exit.
    pub fn steps(&self, block: Block) -> Vec<Step> {
        let data = &self.blocks[block];
        let statements = self.statements[data.statements].iter();
        let statements =
            statements.map(|each| self.step(Subject::Statement(each.origin), each.origin, each.effect));

        let mut exit = self.step(Subject::Exit(block), data.exit_origin, data.exit.effect());
        let mut read = |expr| self.each_read(expr, &mut |cell| exit.reads.push(cell));
        match data.exit {
            Exit::Jump(_) | Exit::AsmGoto { .. } | Exit::Unreachable => {}
            Exit::Branch { condition: value, .. }
            | Exit::Switch { value, .. }
            | Exit::ComputedJump { address: value, .. } => read(value),
            Exit::Return(values) => self.expr_lists[values].iter().copied().for_each(read),
            Exit::Invoke { landing, .. } => exit.assigns.extend(self.landings[landing].cells()),
        }
        statements.chain([exit]).collect()
    }

    fn step(&self, subject: Subject, origin: Origin, effect: Effect) -> Step {
        let mut step = Step { subject, origin, call: None, reads: Vec::new(), assigns: Vec::new() };
        for &part in self.parts(&effect) {
            self.each_root(part, |expr| self.each_read(expr, &mut |cell| step.reads.push(cell)));
            self.each_assigned(part, |cell| step.assigns.push(cell));
        }
        if let Effect::Call(call) = effect {
            step.call = Some(call);
            for annotation in self.annotations.on(subject) {
                if let Annotation::ReturnArg(cell) = annotation {
                    step.assigns.push(*cell);
                }
            }
        }
        step
    }

    /// Where a cell is first assigned or read.
    pub fn first_mention(&self, cell: Cell) -> Origin {
        let steps = self.blocks.indices().flat_map(|block| self.steps(block));
        let mentions = steps.filter(|step| step.assigns.contains(&cell) || step.reads.contains(&cell));
        let first = mentions.map(|step| step.origin).min().filter(|_| !self.param_cells.contains(&cell));
        first.unwrap_or(Origin::HEADER)
    }

    /// The effects that happen at once: those of a parallel one, or else itself.
    #[inline]
    pub fn parts<'a>(&'a self, effect: &'a Effect) -> &'a [Effect] {
        match effect {
            Effect::Parallel(effects) => &self.effects[*effects],
            single => std::slice::from_ref(single),
        }
    }

    /// The roots of the expressions in one of the [`parts`](Self::parts), in the order of evaluation.
    #[inline]
    pub fn each_root(&self, part: Effect, mut visit: impl FnMut(Expr)) {
        match part {
            Effect::Nothing | Effect::Parallel(_) => {}
            Effect::Assign(_, value) => visit(value),
            Effect::Store { address, value, .. } => [address, value].into_iter().for_each(visit),
            Effect::Call(call) => {
                visit(self.calls[call].callee);
                self.expr_lists[self.calls[call].arguments].iter().copied().for_each(visit);
            }
            Effect::Asm(asm) => self.asms[asm].inputs().for_each(visit),
            Effect::Primitive { arguments, .. } => self.expr_lists[arguments].iter().copied().for_each(visit),
        }
    }

    /// The cells that one of the [`parts`](Self::parts) assigns, apart from any that an annotation adds.
    #[inline]
    pub fn each_assigned(&self, part: Effect, mut visit: impl FnMut(Cell)) {
        match part {
            Effect::Nothing | Effect::Store { .. } | Effect::Parallel(_) => {}
            Effect::Assign(cell, _) => visit(cell),
            Effect::Call(call) => self.cell_lists[self.calls[call].results].iter().copied().for_each(visit),
            Effect::Asm(asm) => self.asms[asm].outputs().for_each(visit),
            Effect::Primitive { results, .. } => self.cell_lists[results].iter().copied().for_each(visit),
        }
    }

    /// The cells in an expression, with repeats.
    pub fn each_read(&self, expr: Expr, visit: &mut impl FnMut(Cell)) {
        match self.exprs[expr].kind {
            ExprKind::Cell(cell) => visit(cell),
            kind => kind.each_operand(&self.expr_lists, |operand| self.each_read(operand, visit)),
        }
    }
}
