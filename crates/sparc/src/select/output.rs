//! Collects operations in the order of the backward walk, and turns them round for the allocator.

use std::ops::Range;

use base::{IndexVec, List, Pool, index_vec};
use dag::{Dag, Node};
use regalloc::{Constraint, FunctionBuilder, Operand, Role, Value};
use rtl::Origin;

use super::value_of;
use crate::Target;
use crate::cells::Pins;
use crate::isa::{Class, Inst, Kind, RegSet};
use crate::registers::{self, allocator_class, class_of, units};
use crate::selected::{BlockData, FrameNeeds, NO_VALUE, Operation, Selected, Step, Tables, Var};

pub(super) type Operands = smallvec::SmallVec<[Operand; 8]>;

pub(super) struct Output {
    pub origin: Origin,
    /// The registers of pinned cells.
    pub pinned: RegSet,
    pub keeps_slots_apart: bool,
    drafts: Vec<Draft>,
    /// Where each node's drafts start. They are in order among themselves.
    node_starts: Vec<u32>,
    blocks: Vec<DraftBlock>,
    steps: Pool<Step>,
    operands: Pool<Operand>,
    arguments: Pool<Option<Value>>,
    jump_arguments: List<Option<Value>>,
    clobber_sets: Vec<RegSet>,
    node_count: usize,
    /// The classes of the values that stand for no node.
    fresh: Vec<Class>,
}

#[derive(Clone, Copy)]
struct Draft {
    operation: Operation,
    operands: List<Operand>,
    /// In `clobber_sets`, whose first is empty.
    clobber_set: u32,
    is_recomputable: bool,
    wants_pair: bool,
}

impl Draft {
    fn new(operation: Operation, operands: List<Operand>) -> Draft {
        Draft { operation, operands, clobber_set: 0, is_recomputable: false, wants_pair: false }
    }
}

struct DraftBlock {
    data: BlockData,
    /// In `node_starts`.
    nodes: Range<usize>,
    arguments: List<Option<Value>>,
}

impl Output {
    pub fn new(dag: &Dag, pinned: RegSet) -> Output {
        let expected = dag.blocks.iter().map(|block| block.nodes.len()).sum();
        Output {
            origin: Origin::HEADER,
            pinned,
            keeps_slots_apart: false,
            drafts: Vec::with_capacity(expected),
            node_starts: Vec::with_capacity(expected + 1),
            blocks: Vec::with_capacity(dag.blocks.len()),
            steps: Pool::with_capacity(expected),
            operands: Pool::with_capacity(expected * 2),
            arguments: Pool::default(),
            jump_arguments: List::EMPTY,
            clobber_sets: vec![RegSet::EMPTY],
            node_count: dag.nodes.len(),
            fresh: Vec::new(),
        }
    }

    pub fn fresh(&mut self, class: Class) -> Value {
        self.fresh.push(class);
        Value::new(self.node_count + self.fresh.len() - 1)
    }

    pub fn start_node(&mut self, origin: Origin) {
        self.origin = origin;
        self.node_starts.push(self.drafts.len() as u32);
    }

    pub fn end_block(&mut self, data: BlockData) {
        let nodes = self.blocks.last().map_or(0, |last| last.nodes.end)..self.node_starts.len();
        self.blocks.push(DraftBlock { data, nodes, arguments: std::mem::take(&mut self.jump_arguments) });
    }

    pub fn jump(&mut self, arguments: &[Option<Value>]) {
        self.jump_arguments = self.arguments.list(arguments.iter().copied());
        self.operation([], []);
    }

    #[inline]
    pub fn operation(
        &mut self,
        operands: impl IntoIterator<Item = Operand>,
        steps: impl IntoIterator<Item = Step>,
    ) {
        let operation = Operation { steps: self.steps.list(steps), origin: self.origin };
        let operands = self.operands.list(operands);
        self.drafts.push(Draft::new(operation, operands));
    }

    /// An operation with operands in particular registers. A value passes through a pinned one only for a
    /// moment, so it is copied there just before, or from there just after.
    pub fn bound_operation(&mut self, dag: &Dag, mut operands: Operands, steps: &[Step], clobbers: RegSet) {
        let (pinned, mut results) = (self.pinned, Vec::new());
        for operand in operands.iter_mut().filter(|_| !pinned.is_empty()) {
            let class = self.class(dag, operand.value);
            let Constraint::Fixed(first) = operand.constraint else { continue };
            match pinned.intersects(RegSet::run(registers::register(first), class.width())) {
                false => {}
                true if operand.is_use() => operand.value = self.private_copy(dag, operand.value),
                true => {
                    let received = self.fresh(class);
                    let result = std::mem::replace(&mut operand.value, received);
                    results.push(Inst::copy(class, received.into(), result.into()));
                }
            }
        }
        self.operation(operands, steps.iter().copied());
        if !clobbers.is_empty() {
            if self.clobber_sets.last() != Some(&clobbers) {
                self.clobber_sets.push(clobbers);
            }
            self.last().clobber_set = self.clobber_sets.len() as u32 - 1;
        }
        results.into_iter().for_each(|inst: Inst<Var>| self.emit(inst));
    }

    /// A copy that the allocator cannot see through.
    pub fn private_copy(&mut self, dag: &Dag, value: Value) -> Value {
        let class = self.class(dag, value);
        let fresh = self.fresh(class);
        self.emit(Inst::<Var>::copy(class, value.into(), fresh.into()));
        fresh
    }

    /// For the last two operands of the last operation.
    pub fn wish_for_pair(&mut self) {
        self.last().wants_pair = true;
    }

    /// An operation that reads no value and writes only `result`, so that it can be repeated anywhere.
    pub fn constant(&mut self, result: Var, steps: impl IntoIterator<Item = impl Into<Step>>) {
        self.operation(result.value().map(Operand::write), steps.into_iter().map(Into::into));
        self.last().is_recomputable = result.value().is_some();
    }

    #[inline]
    pub fn emit(&mut self, step: impl Into<Step>) {
        self.sequence(&[step.into()], None);
    }

    /// An operation whose operands follow from its instructions, which write at most one value.
    /// With `initial`, that value starts in the register of this one.
    #[inline]
    pub fn sequence(&mut self, steps: &[Step], initial: Option<Value>) {
        let start = self.operands.len();
        initial.into_iter().for_each(|value| self.operands.push(Operand::read(value)));
        let mut result: Option<Operand> = None;
        for step in steps {
            let (Step::Inst(inst) | Step::InFrame(inst, ..)) = step else { continue };
            let (sources, written) = sources_and_result(inst, initial.is_some());
            for value in sources.into_iter().filter_map(Var::value) {
                match &mut result {
                    Some(result) if result.value == value => continue,
                    Some(result) => result.role = Role::EarlyDef,
                    None => {}
                }
                self.operands.push(Operand::read(value));
            }
            result = result.or(written.value().map(Operand::write));
        }
        if let Some(result) = result {
            self.operands.push(if initial.is_some() { result.reusing(0) } else { result });
        }
        let operation = Operation { steps: self.steps.list(steps.iter().copied()), origin: self.origin };
        let operands = self.operands.since(start);
        self.drafts.push(Draft::new(operation, operands));
    }

    fn last(&mut self) -> &mut Draft {
        self.drafts.last_mut().expect("an operation was just added")
    }

    pub fn finish(
        mut self,
        dag: &Dag,
        target: Target,
        pins: Pins,
        tables: Tables,
        frame: FrameNeeds,
    ) -> Selected {
        self.node_starts.push(self.drafts.len() as u32);
        let mut builder = FunctionBuilder::with_capacity(self.blocks.len(), self.drafts.len());
        if self.keeps_slots_apart {
            builder.keep_slots_apart();
        }
        let mut numbers: IndexVec<Value, Value> = index_vec![NO_VALUE; self.node_count + self.fresh.len()];
        let (mut operations, mut recipes) = (IndexVec::with_capacity(self.drafts.len()), Vec::new());
        let mut blocks = IndexVec::with_capacity(self.blocks.len());
        for (block, draft_block) in dag.blocks.indices().zip(self.blocks.iter().rev()) {
            for &param in dag.params(block) {
                numbers[value_of(param)] = builder.new_value(allocator_class(class_of(dag[param].ty)));
            }
            let params = dag.params(block).iter().map(|&param| numbers[value_of(param)]);
            builder.start_block(dag.blocks[block].frequency, params);
            for node in draft_block.nodes.clone().rev() {
                let drafts = self.node_starts[node] as usize..self.node_starts[node + 1] as usize;
                for draft in &self.drafts[drafts] {
                    let inst = self.hand_over(dag, draft, &mut numbers, &mut builder);
                    if draft.is_recomputable {
                        let value = numbers[self.operands[draft.operands][0].value];
                        builder.set_recomputable(value, draft.operation.steps.len() as u8);
                        recipes.push((value, inst));
                    }
                    operations.push(draft.operation);
                }
            }
            let arguments = self.arguments[draft_block.arguments].iter();
            builder.end_block(
                dag.successors(block).iter().map(|edge| edge.target),
                arguments.map(|argument| argument.map(|value| numbers[value])),
            );
            blocks.push(draft_block.data);
        }

        let renumber = |var: Var| var.value().map_or(var, |value| numbers[value].into());
        self.steps.items_mut().iter_mut().for_each(|step| *step = step.map(renumber));
        blocks.iter_mut().for_each(|block: &mut BlockData| block.exit = block.exit.map(renumber));
        let machine = registers::machine(&target);
        let function = builder.finish();
        let (steps, node_values) = (self.steps, IndexVec::from_vec(numbers.raw));
        Selected {
            target,
            pins,
            function,
            machine,
            operations,
            blocks,
            steps,
            recipes,
            node_values,
            cell_values: Vec::new(),
            tables,
            frame,
        }
    }

    /// Makes an operation an instruction of the allocator's, and gives its results their final numbers.
    #[inline]
    fn hand_over(
        &self,
        dag: &Dag,
        draft: &Draft,
        numbers: &mut IndexVec<Value, Value>,
        builder: &mut FunctionBuilder,
    ) -> regalloc::Inst {
        let operands = &self.operands[draft.operands];
        for operand in operands.iter().filter(|operand| !operand.is_use()) {
            numbers[operand.value] = builder.new_value(allocator_class(self.class(dag, operand.value)));
        }
        let renumbered = operands.iter().map(|each| Operand { value: numbers[each.value], ..*each });
        let inst = builder.push_clobbering(renumbered, units(self.clobber_sets[draft.clobber_set as usize]));
        if draft.wants_pair {
            builder.wish_for_pair(inst);
        }
        inst
    }

    pub fn class(&self, dag: &Dag, value: Value) -> Class {
        match value.index().checked_sub(self.node_count) {
            Some(fresh) => self.fresh[fresh],
            None => class_of(dag[Node::new(value.index())].ty),
        }
    }
}

/// A store reads `rd`, unless it is a swap, which modifies it.
#[inline]
fn sources_and_result(inst: &Inst<Var>, modifies: bool) -> ([Var; 3], Var) {
    if !modifies && inst.op.kind() == Kind::Store {
        ([inst.rd, inst.rs1, inst.rs2], Var::ZERO)
    } else {
        ([inst.rs1, inst.rs2, inst.rs3], inst.rd)
    }
}
