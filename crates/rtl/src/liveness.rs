//! What each statement reads and assigns, and which cells are live around it.

use base::{Block, Dominators, IndexVec, index_vec};

use crate::{
    Annotation, AsmId, AsmOperand, CallId, Cell, CellSet, Effect, Exit, Expr, ExprKind, Function, Origin,
    Subject,
};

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

/// A cell is live where some path reads it before assigning it. Machine code has its own, faster analysis:
/// this one is for the checks and annotations that speak of cells.
pub struct Liveness {
    steps: IndexVec<Block, Vec<Step>>,
    live_out: IndexVec<Block, CellSet>,
}

impl Liveness {
    /// Follows only the cells that `is_tracked` accepts.
    pub fn new(function: &Function, is_tracked: impl Fn(Cell) -> bool) -> Liveness {
        let mut steps: IndexVec<Block, Vec<Step>> =
            function.blocks.indices().map(|block| function.steps(block)).collect();
        for step in steps.iter_mut().flatten() {
            step.reads.retain(|&cell| is_tracked(cell));
            step.assigns.retain(|&cell| is_tracked(cell));
        }
        let mut liveness = Liveness { live_out: index_vec![CellSet::new(); steps.len()], steps };
        let graph = function.graph();
        let mut pending = graph.reverse_postorder();
        let mut is_pending = index_vec![false; function.blocks.len()];
        pending.iter().for_each(|&block| is_pending[block] = true);
        while let Some(block) = pending.pop() {
            is_pending[block] = false;
            let live_in = liveness.live_in(block);
            for &before in graph.predecessors(block) {
                let live = &mut liveness.live_out[before];
                let count = live.len();
                if live.is_empty() {
                    live.clone_from(&live_in);
                } else {
                    live.extend(live_in.iter().copied());
                }
                if live.len() > count && !std::mem::replace(&mut is_pending[before], true) {
                    pending.push(before);
                }
            }
        }
        liveness
    }

    pub fn live_in(&self, block: Block) -> CellSet {
        self.walk_back(block, |_, _| {})
    }

    /// Visits a block's steps from the last, each with what is live after it. Returns what is live before all.
    pub fn walk_back(&self, block: Block, mut visit: impl FnMut(&Step, &CellSet)) -> CellSet {
        let mut live = self.live_out[block].clone();
        for step in self.steps[block].iter().rev() {
            visit(step, &live);
            step.assigns.iter().for_each(|cell| _ = live.remove(cell));
            live.extend(step.reads.iter().copied());
        }
        live
    }
}

impl Function {
    /// The cells that some path reads before anything assigns them. Pinned ones always hold something.
    pub fn unassigned_cells(&self) -> Vec<Cell> {
        let graph = self.graph();
        let dominators = Dominators::new(&graph);
        // Most cells have a first assignment that dominates every read, and need no analysis.
        let mut assigned_in: IndexVec<Cell, Option<Block>> = index_vec![None; self.cells.count()];
        let mut is_doubtful = index_vec![false; self.cells.count()];
        self.param_cells.iter().for_each(|&cell| assigned_in[cell] = Some(Block::ENTRY));
        for (subject, annotation) in self.annotations.iter() {
            if let (Subject::Cell(cell), Annotation::Pin(_)) = (*subject, annotation) {
                assigned_in[cell] = Some(Block::ENTRY);
            }
        }
        for block in graph.reverse_postorder() {
            for step in self.steps(block) {
                for cell in step.reads {
                    is_doubtful[cell] |=
                        !assigned_in[cell].is_some_and(|first| dominators.dominates(first, block));
                }
                step.assigns.into_iter().for_each(|cell| _ = assigned_in[cell].get_or_insert(block));
            }
        }
        if !is_doubtful.contains(&true) {
            return Vec::new();
        }
        Liveness::new(self, |cell| is_doubtful[cell]).live_in(Block::ENTRY).into_iter().collect()
    }

    /// For one of the unassigned cells, a read that some path reaches first, and words to follow the cell's name.
    pub fn early_read(&self, cell: Cell) -> (Origin, &'static str) {
        let mut steps = self.blocks.indices().flat_map(|block| self.steps(block));
        let is_ever_assigned = steps.any(|step| step.assigns.contains(&cell));
        let (mut pending, mut is_seen) = (vec![Block::ENTRY], index_vec![false; self.blocks.len()]);
        let mut reads = Vec::new();
        while let Some(block) = pending.pop() {
            if std::mem::replace(&mut is_seen[block], true) {
                continue;
            }
            match self
                .steps(block)
                .iter()
                .find(|step| step.reads.contains(&cell) || step.assigns.contains(&cell))
            {
                Some(step) if step.reads.contains(&cell) => reads.push(step.origin),
                Some(_) => {}
                None => self.successors(block, &mut pending),
            }
        }
        let complaint = if is_ever_assigned {
            "may be read here before it is assigned"
        } else {
            "is read, but never assigned"
        };
        (reads.into_iter().min().expect("the cell is live at the entry"), complaint)
    }

    /// Where a cell is first assigned or read.
    pub fn first_mention(&self, cell: Cell) -> Origin {
        let steps = self.blocks.indices().flat_map(|block| self.steps(block));
        let mentions = steps.filter(|step| step.assigns.contains(&cell) || step.reads.contains(&cell));
        let first = mentions.map(|step| step.origin).min().filter(|_| !self.param_cells.contains(&cell));
        first.unwrap_or(Origin::HEADER)
    }

    /// A block's statements and then its exit.
    pub fn steps(&self, block: Block) -> Vec<Step> {
        let data = &self.blocks[block];
        let new =
            |subject, origin| Step { subject, origin, call: None, reads: Vec::new(), assigns: Vec::new() };
        let mut steps = Vec::new();
        for statement in &self.statements[data.statements] {
            let mut step = new(Subject::Statement(statement.origin), statement.origin);
            self.add_effect(statement.effect, &mut step);
            steps.push(step);
        }
        let mut step = new(Subject::Exit(block), data.exit_origin);
        match data.exit {
            Exit::Jump(_) | Exit::Unreachable => {}
            Exit::Branch { condition: value, .. }
            | Exit::Switch { value, .. }
            | Exit::ComputedJump { address: value, .. } => self.add_reads(value, &mut step.reads),
            Exit::Invoke { call, landing, .. } => {
                self.add_call(call, &mut step);
                step.assigns.extend([self.landings[landing].exception, self.landings[landing].selector]);
            }
            Exit::AsmGoto { asm, .. } => self.add_asm(asm, &mut step),
            Exit::Return(values) => {
                self.expr_lists[values].iter().for_each(|&value| self.add_reads(value, &mut step.reads))
            }
        }
        steps.push(step);
        steps
    }

    fn add_effect(&self, effect: Effect, step: &mut Step) {
        match effect {
            Effect::Nothing => {}
            Effect::Assign(cell, value) => {
                self.add_reads(value, &mut step.reads);
                step.assigns.push(cell);
            }
            Effect::Store { address, value, .. } => {
                [address, value].into_iter().for_each(|expr| self.add_reads(expr, &mut step.reads))
            }
            Effect::Parallel(effects) => {
                self.effects[effects].iter().for_each(|&each| self.add_effect(each, step))
            }
            Effect::Call(call) => self.add_call(call, step),
            Effect::Asm(asm) => self.add_asm(asm, step),
            Effect::Primitive { results, arguments, .. } => {
                self.expr_lists[arguments]
                    .iter()
                    .for_each(|&argument| self.add_reads(argument, &mut step.reads));
                step.assigns.extend(&self.cell_lists[results]);
            }
        }
    }

    fn add_call(&self, id: CallId, step: &mut Step) {
        let call = &self.calls[id];
        step.call = Some(id);
        self.add_reads(call.callee, &mut step.reads);
        self.expr_lists[call.arguments]
            .iter()
            .for_each(|&argument| self.add_reads(argument, &mut step.reads));
        step.assigns.extend(&self.cell_lists[call.results]);
        for annotation in self.annotations.on(step.subject) {
            if let Annotation::ReturnArg(cell) = annotation {
                step.assigns.push(*cell);
            }
        }
    }

    fn add_asm(&self, asm: AsmId, step: &mut Step) {
        for operand in &self.asms[asm].operands {
            match *operand {
                AsmOperand::Input { value, .. }
                | AsmOperand::Tied { value, .. }
                | AsmOperand::Memory { address: value } => {
                    self.add_reads(value, &mut step.reads);
                }
                AsmOperand::Output { cell, .. } => step.assigns.push(cell),
                AsmOperand::Label(_) => {}
            }
        }
    }

    fn add_reads(&self, expr: Expr, cells: &mut Vec<Cell>) {
        match self.exprs[expr].kind {
            ExprKind::Cell(cell) => cells.push(cell),
            kind => kind.each_operand(&self.expr_lists, |operand| self.add_reads(operand, cells)),
        }
    }
}
