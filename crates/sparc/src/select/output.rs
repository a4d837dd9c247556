//! Collects operations in the order of the backward walk, then reverses them and numbers their values.

use std::sync::Arc;

use base::{IndexVec, List, Pool};
use dag::{Dag, Node};
use regalloc::function::{InstData, Recipe, ValueData};
use regalloc::{Constraint, Operand, Role, Value};
use rtl::Origin;

use super::{recipes, value_of};
use crate::Target;
use crate::cells::Pins;
use crate::isa::{Class, Inst, Kind, RegSet};
use crate::registers::{self, allocator_class, class_of, units};
use crate::selected::{BlockData, FrameNeeds, Numbering, Operation, Selected, Step, Tables, Var};

pub(super) type Operands = smallvec::SmallVec<[Operand; 8]>;

pub(super) struct Output {
    pub origin: Origin,
    /// The registers of pinned cells.
    pub pinned: RegSet,
    pub keeps_slots_apart: bool,
    /// Like `insts`, the last first. Only the current node's, from `node_start` on, are still in order.
    operations: Vec<Operation>,
    insts: Vec<InstData>,
    node_start: usize,
    /// Like `extents`, the last first.
    blocks: Vec<BlockData>,
    /// For each block, how many operations follow it, and what its jump passes.
    extents: Vec<(usize, List<Option<Value>>)>,
    steps: Pool<Step>,
    operands: Pool<Operand>,
    arguments: Pool<Option<Value>>,
    clobber_sets: Vec<regalloc::RegSet>,
    /// The results of [`Output::constant`], with their numbers of steps.
    constants: Vec<(Value, u8)>,
    /// What [`Output::mark_invariant`] was told.
    invariants: Vec<Value>,
    node_count: usize,
    /// The classes of the values that stand for no node.
    fresh: Vec<Class>,
}

impl Output {
    pub fn new(dag: &Dag, pinned: RegSet) -> Output {
        let expected = dag.blocks.iter().map(|block| block.nodes.len()).sum();
        Output {
            origin: Origin::HEADER,
            pinned,
            keeps_slots_apart: false,
            operations: Vec::with_capacity(expected),
            insts: Vec::with_capacity(expected),
            node_start: 0,
            blocks: Vec::with_capacity(dag.blocks.len()),
            extents: Vec::with_capacity(dag.blocks.len()),
            steps: Pool::with_capacity(expected),
            operands: Pool::with_capacity(expected * 2),
            arguments: Pool::with_capacity(dag.blocks.len()),
            clobber_sets: vec![regalloc::RegSet::EMPTY],
            constants: Vec::with_capacity(expected / 4),
            invariants: Vec::new(),
            node_count: dag.nodes.len(),
            fresh: Vec::with_capacity(expected / 4),
        }
    }

    pub fn fresh(&mut self, class: Class) -> Value {
        self.fresh.push(class);
        Value::new(self.node_count + self.fresh.len() - 1)
    }

    pub fn start_block(&mut self) {
        self.extents.push((self.insts.len(), List::EMPTY));
    }

    pub fn end_block(&mut self, data: BlockData) {
        self.blocks.push(data);
    }

    #[inline]
    pub fn end_node(&mut self) {
        if self.insts.len() > self.node_start + 1 {
            self.insts[self.node_start..].reverse();
            self.operations[self.node_start..].reverse();
        }
        self.node_start = self.insts.len();
    }

    /// Gives the block's jump one more argument.
    pub fn pass(&mut self, argument: Option<Value>) {
        let (_, arguments) = self.extents.last_mut().expect("a block was started");
        self.arguments.push(argument);
        *arguments = self.arguments.since(self.arguments.len() - arguments.len() - 1);
    }

    #[inline]
    pub fn operation(
        &mut self,
        operands: impl IntoIterator<Item = Operand>,
        steps: impl IntoIterator<Item = Step>,
    ) {
        let (operands, steps) = (self.operands.list(operands), self.steps.list(steps));
        self.push(operands, steps);
    }

    #[inline]
    fn push(&mut self, operands: List<Operand>, steps: List<Step>) {
        self.operations.push(Operation { steps, origin: self.origin });
        self.insts.push(InstData { operands, clobber_set: 0, is_constrained: false, wants_pair: false });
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
        self.operation(operands.iter().copied(), steps.iter().copied());
        let clobber_set = self.clobber_sets.iter().take_while(|&&known| known != units(clobbers)).count();
        if clobber_set == self.clobber_sets.len() {
            self.clobber_sets.push(units(clobbers));
        }
        self.last().clobber_set = clobber_set as u16;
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
    #[inline]
    pub fn constant(&mut self, result: Var, steps: impl IntoIterator<Item = impl Into<Step>>) {
        let steps = self.steps.list(steps.into_iter().map(Into::into));
        let start = self.operands.len();
        if let Some(value) = result.value() {
            self.operands.push(Operand::write(value));
            self.constants.push((value, steps.len() as u8));
        }
        self.push(self.operands.since(start), steps);
    }

    /// Says that the operation which made `result` gives the same whenever its inputs are the same.
    pub fn mark_invariant(&mut self, result: Var) {
        self.invariants.extend(result.value());
    }

    /// An operation of one instruction, whose operands follow from it.
    #[inline]
    pub fn emit(&mut self, step: impl Into<Step>) {
        let step = step.into();
        let (first_operand, first_step) = (self.operands.len(), self.steps.len());
        if let Step::Inst(inst) | Step::InFrame(inst, ..) = &step {
            self.add_operands(sources_and_result(inst, false));
        }
        self.steps.push(step);
        self.push(self.operands.since(first_operand), self.steps.since(first_step));
    }

    #[inline]
    fn add_operands(&mut self, (sources, result): ([Var; 3], Var)) {
        for source in sources {
            source.value().into_iter().for_each(|value| self.operands.push(Operand::read(value)));
        }
        result.value().into_iter().for_each(|value| self.operands.push(Operand::write(value)));
    }

    /// An operation whose operands follow from its instructions, which write at most one value.
    /// With `initial`, that value starts in the register of this one.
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
        let steps = self.steps.list(steps.iter().copied());
        self.push(self.operands.since(start), steps);
    }

    fn last(&mut self) -> &mut InstData {
        self.insts.last_mut().expect("an operation was just added")
    }

    pub fn finish(
        mut self,
        dag: &Dag,
        target: Target,
        pins: Pins,
        tables: Tables,
        frame: FrameNeeds,
    ) -> Selected {
        self.operations.reverse();
        self.blocks.reverse();
        let (function, numbering, definitions) = self.number_values(dag);
        self.steps.items_mut().iter_mut().for_each(|step| step.rename(|var| numbering.var(var)));
        self.blocks.iter_mut().for_each(|block| block.exit = block.exit.map(|var| numbering.var(var)));
        let mut selected = Selected {
            target,
            pins,
            function,
            machine: registers::machine(&target),
            operations: self.operations.into(),
            blocks: self.blocks.into(),
            steps: self.steps,
            definitions,
            numbering,
            cell_values: Vec::new(),
            tables,
            frame,
        };
        for (value, cost) in self.constants {
            selected.function.values[selected.numbering.value(value)].recipe = Recipe::Cheap(cost);
        }
        self.invariants.iter_mut().for_each(|value| *value = selected.numbering.value(*value));
        recipes::add_costly(&mut selected, self.invariants);
        selected
    }

    /// Makes the allocator's input, in which values are numbered in the order of their definitions.
    /// Also returns [`Selected::definitions`].
    fn number_values(
        &mut self,
        dag: &Dag,
    ) -> (regalloc::Function, Numbering, IndexVec<Value, regalloc::Inst>) {
        let mut insts = IndexVec::from_vec(std::mem::take(&mut self.insts));
        insts.reverse();
        let mut numbering = Numbering::new(self.node_count + self.fresh.len());
        let mut values = IndexVec::with_capacity(insts.len());
        let mut definitions = IndexVec::with_capacity(insts.len());
        let mut define = |value: Value, inst: regalloc::Inst| {
            definitions.push(inst);
            values.push(ValueData { class: allocator_class(self.class(dag, value)), recipe: Recipe::None })
        };
        let (provisional, mut operands) = (self.operands.items(), Pool::with_capacity(self.operands.len()));
        let mut parameters = Pool::with_capacity(self.arguments.len() / 2);
        let mut blocks = IndexVec::with_capacity(dag.blocks.len());
        let mut first = regalloc::Inst::new(0);
        for (data, &(later, arguments)) in dag.blocks.iter().zip(self.extents.iter().rev()) {
            let params = dag.node_lists[data.params].iter().map(|&param| value_of(param));
            let parameters = parameters.list(params.map(|param| numbering.set(param, define(param, first))));
            let end = regalloc::Inst::new(insts.len() - later);
            for (offset, inst) in insts.raw[first.index()..end.index()].iter_mut().enumerate() {
                let mut is_plain = inst.clobber_set == 0;
                let start = operands.len();
                for &operand in &provisional[inst.operands.range()] {
                    is_plain &= operand.is_plain();
                    let value = match operand.is_use() {
                        true => numbering.value(operand.value),
                        false => numbering.set(operand.value, define(operand.value, first + offset)),
                    };
                    operands.push(Operand { value, ..operand });
                }
                inst.operands = operands.since(start);
                inst.is_constrained = !is_plain;
            }
            blocks.push(regalloc::function::BlockData {
                first,
                end,
                frequency: data.frequency,
                parameters,
                arguments,
            });
            first = end;
        }
        self.arguments.items_mut().iter_mut().flatten().for_each(|value| *value = numbering.value(*value));
        let function = regalloc::Function {
            flow: Arc::clone(dag.flow.as_ref().expect("a legal DAG has been placed")),
            blocks,
            insts,
            values,
            operands,
            parameters,
            arguments: std::mem::take(&mut self.arguments),
            clobber_sets: std::mem::take(&mut self.clobber_sets),
            shares_slots: !self.keeps_slots_apart,
        };
        (function, numbering, definitions)
    }

    #[inline]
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
    if !modifies && inst.kind() == Kind::Store {
        ([inst.rd, inst.rs1, inst.rs2], Var::ZERO)
    } else {
        ([inst.rs1, inst.rs2, inst.rs3], inst.rd)
    }
}
