//! Groups instructions into statements, and says which cells each reads and assigns.

use std::ops::Range;

use base::Block;

use crate::{Annotation, CallId, Cell, Function, Op, Origin, Subject, Value};

/// A statement or an exit: a run of instructions of one origin, in which every read comes before any write.
#[derive(Clone, Debug)]
pub struct Step {
    /// What its annotations are on.
    pub subject: Subject,
    pub origin: Origin,
    /// Its part of the block's body.
    pub body: Range<usize>,
    pub call: Option<CallId>,
    pub reads: Vec<Cell>,
    /// With those that it binds, and a call's `return_arg` cells.
    pub assigns: Vec<Cell>,
}

impl Function {
    /// A block's statements and then its exit.
    pub fn steps(&self, block: Block) -> Vec<Step> {
        let (mut steps, mut last) = (Vec::<Step>::new(), Op::Nothing);
        for (position, value) in self.instructions(block).enumerate() {
            let (op, origin) = (self[value].op, self[value].origin);
            if steps.last().is_none_or(|step| step.origin != origin || !continues(step, last, op)) {
                let (subject, body) = (Subject::Statement(origin), position..position);
                steps.push(Step {
                    subject,
                    origin,
                    body,
                    call: None,
                    reads: Vec::new(),
                    assigns: Vec::new(),
                });
            }
            let step = steps.last_mut().expect("there is one by now");
            match op {
                Op::Read(cell) => step.reads.push(cell),
                Op::Assign(cell) | Op::Bind(cell) => step.assigns.push(cell),
                Op::Call(_) => step.assigns.extend(self.return_args(step.subject)),
                _ => {}
            }
            step.call = step.call.or(op.call());
            if op.is_exit() {
                step.subject = Subject::Exit(block);
            } else {
                step.body.end += 1;
            }
            last = op;
        }
        steps
    }

    /// Where a cell is first assigned or read.
    pub fn first_mention(&self, cell: Cell) -> Origin {
        let mentions = |&value: &Value| matches!(self[value].op, Op::Read(it) | Op::Assign(it) | Op::Bind(it) if it == cell);
        let instructions = self.blocks.indices().flat_map(|block| self.body(block)).copied();
        let returned = self.annotations.iter().filter(|(_, it)| *it == Annotation::ReturnArg(cell));
        let returned = returned.flat_map(|&(subject, _)| self.origins_of(subject));
        instructions
            .filter(mentions)
            .map(|value| self[value].origin)
            .chain(returned)
            .min()
            .unwrap_or(Origin::HEADER)
    }

    /// In a function that the builder made, the cell that receives each parameter.
    pub fn param_cells(&self) -> impl Iterator<Item = Cell> {
        let cells = self.body(Block::ENTRY).iter().filter_map(|&value| match self[value].op {
            Op::Assign(cell) | Op::Bind(cell) => Some(cell),
            _ => None,
        });
        cells.take(self.signature.params.len())
    }
}

/// Whether an instruction may follow another within a step.
fn continues(step: &Step, last: Op, op: Op) -> bool {
    use Op::*;
    match last {
        Call(_) | Asm(_) | Primitive(_) | Result(_) => matches!(op, Result(_) | Assign(_) | Bind(_)),
        Assign(_) | Bind(_) | Store(..) => {
            matches!(op, Assign(_) | Bind(_)) || matches!(op, Store(..)) && step.call.is_none()
        }
        Nothing | Control | Lifetime { .. } => false,
        _ => true,
    }
}
