//! Puts the allocator's registers, moves and spills into the selected code, and fills in the frame.
//!
//! Spills and reloads that are too far from `%fp` or `%sp` build their offset in `%o7`, which is never allocated.

mod annotations;
mod halves;
mod template;

use base::{Block, Pool};
use regalloc::{Allocation, Edit, Value};
use rtl::{Annotation, Function, Problem, Subject};

use crate::frame::{Address, Frame};
use crate::isa::{Class, Inst, Kind, Op, Reg, RegSet, Simm13};
use crate::probe;
use crate::registers::{self, TEMPORARY, register};
use crate::routine::{self, Action, BlockData, Call, Flags, Routine, Source, Window};
use crate::selected::{Area, Callee, Exit, Selected, Step, Var};
use crate::target::{FramePointer, Optimization};

/// Before each edit and each operation, `observe` is told how many steps there are so far.
pub(crate) fn rewrite(
    function: &Function,
    selected: &Selected,
    allocation: &Allocation,
    frame: &Frame,
    mut observe: impl FnMut(usize),
) -> Result<Routine, Problem> {
    let mut routine = Routine::new(selected.target, flags(function, selected));
    // With room for what finishing adds.
    routine.steps = Pool::with_capacity((selected.steps.len() + allocation.edits().len()) * 7 / 4 + 8);
    routine.blocks.reserve(selected.blocks.len() * 5 / 4 + 2);
    routine.calls.reserve(selected.steps.len() / 8);
    (routine.code, routine.frame_bytes) = (selected.tables.code.clone(), frame.bytes);
    (routine.personality, routine.catch_types) = (function.personality, function.catch_types.clone());
    let actions =
        |landing: &rtl::Landing| elf::Actions { clauses: landing.clauses.clone(), cleanup: landing.cleanup };
    routine.landings = function.landings.iter().map(actions).collect();
    for table in &selected.tables.jump_tables {
        routine.jump_tables.push(routine.block_lists.list(table.iter().copied()));
    }
    let (edits, dropped) = (allocation.edits(), allocation.dropped());
    let mut rewriter = Rewriter {
        function,
        selected,
        allocation,
        frame,
        routine,
        source: Source::HEADER,
        edits,
        dropped,
        registers: VarRegisters::new(selected.function.value_count()),
        named: Vec::new(),
    };
    selected.blocks.indices().try_for_each(|block| rewriter.block(block, &mut observe))?;
    rewriter.named.iter().for_each(|&block| rewriter.routine.name_block(block));
    annotations::mark_blocks(&mut rewriter.routine, function, selected);
    Ok(rewriter.routine)
}

fn flags(function: &Function, selected: &Selected) -> Flags {
    let (needs, attributes) = (&selected.frame, &function.attributes);
    let keeps_frame_pointer = match selected.target.frame_pointer {
        FramePointer::None => attributes.keeps_frame_pointer,
        FramePointer::NonLeaf => attributes.keeps_frame_pointer || needs.outgoing_bytes.is_some(),
        FramePointer::All => true,
    };
    Flags {
        needs_window: needs.needs_window || needs.moves_stack_pointer || keeps_frame_pointer,
        frame_is_private: !needs.address_is_taken,
        naked: attributes.naked,
        probes_stack: attributes.probes_stack,
        no_optimization: !is_optimized(function, &selected.target),
        goal: dag::Goal::of(attributes),
        unwind_table: attributes.needs_unwind_table,
    }
}

pub(crate) fn is_optimized(function: &Function, target: &crate::Target) -> bool {
    target.optimization != Optimization::O0
        && !function.annotations.has(Subject::Function, &Annotation::NoOptimization)
}

#[inline]
fn is_copy_to_itself(inst: Inst) -> bool {
    inst.rd == inst.rs2
        && matches!(inst.op, Op::Or | Op::Fmovs | Op::Fmovd)
        && inst.result().is_some_and(|class| inst == Inst::copy(class, inst.rd, inst.rd))
}

struct Rewriter<'a> {
    function: &'a Function,
    selected: &'a Selected,
    allocation: &'a Allocation,
    frame: &'a Frame,
    routine: Routine,
    source: Source,
    /// Those that are still to come.
    edits: &'a [Edit],
    dropped: &'a [regalloc::Inst],
    registers: VarRegisters,
    /// The blocks whose addresses are taken.
    named: Vec<Block>,
}

/// The register of each [`Var`] of the current operation.
struct VarRegisters(Vec<Reg>);

impl VarRegisters {
    fn new(value_count: usize) -> VarRegisters {
        let mut registers = vec![Reg::G0; usize::from(Reg::COUNT) + value_count];
        registers.iter_mut().zip(0..Reg::COUNT).for_each(|(register, number)| *register = Reg::new(number));
        VarRegisters(registers)
    }

    #[inline]
    fn get(&self, var: Var) -> Reg {
        self.0[var.index()]
    }

    #[inline]
    fn set(&mut self, value: Value, register: Reg) {
        self.0[Var::from(value).index()] = register;
    }
}

impl<'a> Rewriter<'a> {
    fn block(&mut self, block: Block, observe: &mut impl FnMut(usize)) -> Result<(), Problem> {
        let (selected, start) = (self.selected, self.routine.steps.len());
        for inst in selected.function.insts(block) {
            let operation = selected.operations[inst];
            self.source = Source { origin: operation.origin, position: inst.raw() };
            if self.edits.first().is_some_and(|edit| edit.before == inst) {
                self.edits_before(inst, observe);
            }
            observe(self.routine.steps.len());
            if self.dropped.first() == Some(&inst) {
                self.dropped = &self.dropped[1..];
                continue;
            }
            // A value that is read twice may be in two registers. The last counts, as a result overwrites the first.
            let operands = selected.function.operands(inst);
            for (operand, &unit) in operands.iter().zip(self.allocation.registers(&selected.function, inst)) {
                self.registers.set(operand.value, register(unit));
            }
            for step in &selected.steps[operation.steps] {
                match step {
                    Step::Inst(plain) if !plain.is_word_pair() => self.assign_and_emit(plain),
                    _ => self.step(inst, step)?,
                }
            }
        }
        let (steps, exit) = (self.routine.steps.since(start), self.exit(block));
        let (frequency, label) = (selected.function.frequency(block).get(), selected.blocks[block].label);
        let data = BlockData::new(steps, exit, self.source, frequency, Window::Within);
        self.routine.blocks.push(BlockData { label, ..data });
        if label.is_some() {
            self.named.push(block);
        }
        Ok(())
    }

    fn edits_before(&mut self, inst: regalloc::Inst, observe: &mut impl FnMut(usize)) {
        let count = self.edits.iter().take_while(|edit| edit.before == inst).count();
        let edits = self.edits.split_off(..count).unwrap_or_default();
        for edit in edits {
            observe(self.routine.steps.len());
            self.edit(edit, edits);
        }
    }

    fn step(&mut self, inst: regalloc::Inst, step: &Step) -> Result<(), Problem> {
        let action = match *step {
            Step::Inst(_) | Step::InFrame(..) | Step::LoadAddress { .. } | Step::LoadLabel { .. } => {
                self.plain_step(step, true);
                return Ok(());
            }
            Step::Call { callee, returns_twice, result_bytes, source } => {
                let call = Call { returns_twice, result_bytes, source, ..self.call(inst, callee) };
                Action::Call(self.routine.calls.push(call))
            }
            Step::Descend => {
                Action::Fragment(self.routine.fragments.push(probe::descent(&self.selected.target)))
            }
            Step::Asm(statement) => {
                let fragment = self.fragment(inst, &self.selected.tables.statements[statement])?;
                Action::Fragment(self.routine.fragments.push(fragment))
            }
        };
        self.routine.steps.push(self.routine.step(action, self.source));
        Ok(())
    }

    fn plain_step(&mut self, step: &Step, temporary_is_free: bool) {
        let place = |var| self.registers.get(var);
        match *step {
            Step::Inst(inst) if inst.is_word_pair() => self.word_pair(inst.map(place), None),
            Step::InFrame(inst, area, offset) if inst.is_word_pair() => {
                self.word_pair(inst.map(place), Some(self.frame.address(area, offset)));
            }
            Step::Inst(ref inst) => self.assign_and_emit(inst),
            Step::InFrame(inst, Area::Pointer, 0) if inst.op == Op::Add => {
                self.emit(Inst::mov(self.frame.address(Area::Pointer, 0).0, place(inst.rd)))
            }
            Step::InFrame(inst, area, offset) => {
                self.in_frame(inst.map(place), self.frame.address(area, offset), temporary_is_free);
            }
            Step::LoadAddress { target, rd, scratch } => {
                let action = Action::LoadAddress { target, rd: place(rd), scratch: place(scratch) };
                self.routine.steps.push(self.routine.step(action, self.source));
            }
            Step::LoadLabel { block, rd, scratch } => {
                let action = Action::LoadLabel { block, rd: place(rd), scratch: place(scratch) };
                self.named.push(block);
                self.routine.steps.push(self.routine.step(action, self.source));
            }
            _ => unreachable!("only instructions are repeated"),
        }
    }

    /// Most steps take this path, which keeps the instruction in registers until it is in the pool.
    #[inline(always)]
    fn assign_and_emit(&mut self, inst: &Inst<Var>) {
        let inst = inst.map(|var| self.registers.get(var));
        if !is_copy_to_itself(inst) {
            self.emit_inline(inst);
        }
    }

    fn emit(&mut self, inst: Inst) {
        self.emit_inline(inst);
    }

    #[inline(always)]
    fn emit_inline(&mut self, mut inst: Inst) {
        if !self.routine.is_v9() && self.emit_in_singles(inst) {
            return;
        }
        if self.selected.frame.has_compiler_fence {
            inst.is_ordered |= matches!(inst.kind(), Kind::Load | Kind::Store);
        }
        self.routine.steps.push(self.routine.inst_step(inst, self.source));
    }

    /// Emits an instruction with its two sources replaced by an address.
    fn in_frame(&mut self, mut inst: Inst, (base, offset): Address, temporary_is_free: bool) {
        let (op, data) = (inst.op, inst.rd);
        inst.rs1 = base;
        if let Some(offset) = Simm13::new(offset) {
            return self.emit(inst.with_operand(offset));
        }
        let result_is_free = op.kind() != Kind::Store && !data.is_float();
        if result_is_free || temporary_is_free {
            return self.indexed(inst, offset, if result_is_free { data } else { TEMPORARY });
        }
        let borrowed = if data == Reg::l(0) { Reg::l(1) } else { Reg::l(0) };
        let ([store, load], refuge) = (self.spill_ops(Class::Int), self.frame.refuge());
        self.in_frame(Inst::unary(store, Reg::G0, borrowed), refuge, false);
        self.indexed(inst, offset, borrowed);
        self.in_frame(Inst::unary(load, Reg::G0, borrowed), refuge, false);
    }

    /// Emits an instruction whose offset has to be built in a register.
    fn indexed(&mut self, inst: Inst, offset: i64, index: Reg) {
        Inst::set(offset, index).into_iter().for_each(|inst| self.emit(inst));
        self.emit(inst.with_operand(index));
    }

    fn spill_ops(&self, class: Class) -> [Op; 2] {
        match class {
            Class::Int | Class::IntPair if self.selected.target.is_64_bit() => [Op::Stx, Op::Ldx],
            Class::Int | Class::IntPair => [Op::St, Op::Ld],
            Class::Single => [Op::Stf, Op::Ldf],
            Class::Double | Class::Quad => [Op::Stdf, Op::Lddf],
        }
    }

    /// `siblings` are all the edits before the same operation.
    fn edit(&mut self, edit: &Edit, siblings: &[Edit]) {
        let class = registers::class(edit.class);
        let [store, load] = self.spill_ops(class);
        let mut spill = |op, data, slot| {
            let (address, temporary) =
                (self.frame.spill(slot), regalloc::Location::Reg(registers::unit(TEMPORARY)));
            let is_far = Simm13::new(address.1).is_none();
            let is_free = !is_far || siblings.iter().all(|other| other.action.destination() != temporary);
            self.in_frame(Inst::unary(op, Reg::G0, register(data)), address, is_free);
        };
        match edit.action {
            regalloc::Action::Store { from, to } => spill(store, from, to),
            regalloc::Action::Reload { from, to } => spill(load, to, from),
            regalloc::Action::Move { from, to } => self.emit(Inst::copy(class, register(from), register(to))),
            regalloc::Action::Recompute { to } => self.recompute(edit.value, register(to)),
        }
    }

    /// Repeats the value's definition, after those of its inputs. `select::recipes` says where each goes.
    fn recompute(&mut self, value: Value, to: Reg) {
        let (selected, inst) = (self.selected, self.selected.definitions[value]);
        for (position, operand) in selected.function.operands(inst).iter().enumerate() {
            let is_in_result = operand.value == value || position == 0 && operand.is_use() && !to.is_float();
            let register = if is_in_result { to } else { TEMPORARY };
            if operand.is_use() {
                self.recompute(operand.value, register);
            }
            self.registers.set(operand.value, register);
        }
        for step in &selected.steps[selected.operations[inst].steps] {
            self.plain_step(step, false);
        }
    }

    fn call(&self, inst: regalloc::Inst, callee: Callee) -> Call {
        let (callee, reads) = match callee {
            Callee::Direct(target) => (routine::Callee::Direct(target), self.reads(inst, 0)),
            Callee::Tls(marker) => (routine::Callee::Tls(marker), RegSet::of(Reg::o(0))),
            Callee::Indirect(_) => {
                let address = self.allocation.registers(&self.selected.function, inst)[0];
                (routine::Callee::Register(register(address)), self.reads(inst, 1))
            }
        };
        Call { callee, reads, result_bytes: None, returns_twice: false, source: None }
    }

    /// The registers of an operation's inputs, but for the first few.
    fn reads(&self, inst: regalloc::Inst, skipped: usize) -> RegSet {
        let inputs = self.operand_registers(inst).skip(skipped).filter(|(operand, _)| operand.is_use());
        inputs.fold(RegSet::EMPTY, |all, (_, registers)| all | registers)
    }

    fn operand_registers(&self, inst: regalloc::Inst) -> impl Iterator<Item = (regalloc::Operand, RegSet)> {
        let function = &self.selected.function;
        let operands = function.operands(inst).iter().zip(self.allocation.registers(function, inst));
        operands.map(|(&operand, &first)| {
            let width = registers::class(function.class(operand.value)).width();
            (operand, RegSet::run(register(first), width))
        })
    }

    fn exit(&mut self, block: Block) -> routine::Exit {
        let function = &self.selected.function;
        let (inst, successors) = (function.terminator(block), function.graph().successors(block));
        let place = |var| self.registers.get(var);
        let mut list = |blocks: &[Block]| {
            self.named.extend(blocks);
            self.routine.block_lists.list(blocks.iter().copied())
        };
        match self.selected.blocks[block].exit {
            Exit::Jump => routine::Exit::Jump(successors[0]),
            Exit::Branch(test, chance) => routine::Exit::Branch {
                test: test.map(place),
                taken: successors[0],
                otherwise: successors[1],
                chance,
            },
            Exit::Switch { base, index, table } => {
                routine::Exit::Switch { base: place(base), index: place(index), table }
            }
            Exit::Computed(address) => {
                routine::Exit::Computed { address: place(address), targets: list(successors) }
            }
            Exit::Invoke(landing) => {
                routine::Exit::Invoke { normal: successors[0], unwind: successors[1], landing }
            }
            Exit::AsmGoto => {
                routine::Exit::AsmGoto { fallthrough: successors[0], targets: list(&successors[1..]) }
            }
            Exit::Return => routine::Exit::Return {
                reads: self.reads(inst, 0),
                skips_unimp: self.selected.frame.skips_unimp,
            },
            Exit::TailCall(callee) => {
                routine::Exit::TailCall(self.routine.calls.push(self.call(inst, callee)))
            }
            Exit::Unreachable => routine::Exit::Unreachable,
        }
    }
}
