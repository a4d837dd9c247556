//! The effects that the machine provides: atomics, the stack, the chain of frames and traps.

use dag::Node;
use regalloc::Operand;
use rtl::{AtomicOp, Extension, Ordering, Primitive, Problem};

use super::address::THREAD_POINTER;
use super::{Selector, Source, immediate};
use crate::isa::{Class, Codes, Features, Inst, IntCond, Op, Position, Reg, RegSet};
use crate::probe;
use crate::registers::{FULL_WIDTH, TEMPORARY, unit};
use crate::selected::{Area, Step, Var};

/// Software traps, as GCC numbers them.
pub(super) const ABORT: u8 = 5;
const BREAKPOINT: u8 = 1;
const FLUSH_WINDOWS: u8 = 3;

/// The number of a LEON's `%asr` register that counts cycles.
const UP_COUNTER: i32 = 23;

/// Each level takes an instruction.
const DEEPEST_FRAME: u32 = 4096;

impl Selector<'_> {
    pub(super) fn primitive(&mut self, node: Node, primitive: Primitive, result: Var) -> Result<(), Problem> {
        let stack_pointer = Var::from(Reg::SP);
        match primitive {
            Primitive::CompareSwap(access) => {
                let [address, expected] = [0, 1].map(|position| self.register(self.operand(node, position)));
                let new = self.value(self.operand(node, 2));
                let op = if access.align.bytes() == 8 { Op::Casxa } else { Op::Casa };
                self.out.sequence(
                    &[Inst::compare_swap(op, address, expected, result, self.features).into()],
                    Some(new),
                );
            }
            Primitive::Atomic(AtomicOp::Swap, _) => {
                let (address, new) =
                    (self.register(self.operand(node, 0)), self.value(self.operand(node, 1)));
                self.out
                    .sequence(&[ordered(Inst::load(Op::Swap, address, Var::ZERO, result)).into()], Some(new));
            }
            Primitive::Fence(ordering) if self.features.has(Features::V9) => self.fence(ordering),
            Primitive::Fence(ordering) => self.fence_stores(ordering),
            Primitive::CompilerFence => self.frame.has_compiler_fence = true,
            Primitive::AllocateStack(_) => self.allocate_stack(self.operand(node, 0), result),
            Primitive::SaveStack => {
                self.out.emit(Inst::mov(stack_pointer, result));
                self.frame.needs_window = true;
            }
            Primitive::RestoreStack => {
                let mark = self.register(self.operand(node, 0));
                self.out.emit(Inst::mov(mark, stack_pointer));
                self.frame.moves_stack_pointer = true;
            }
            Primitive::FrameAddress(depth) => {
                let frame = self.in_caller(depth, self.target.frame_base)?;
                self.out.emit(Inst::binary(Op::Add, frame, immediate(self.target.stack_bias()), result));
                self.frame.address_is_taken = true;
            }
            Primitive::ReturnAddress(depth) => {
                let address = self.in_caller(depth, Reg::I7)?;
                self.out.emit(Inst::mov(address, result));
            }
            Primitive::ThreadPointer => self.out.emit(Inst::mov(Var::from(THREAD_POINTER), result)),
            Primitive::CycleCounter if self.target.is_64_bit() => {
                self.out.emit(Inst::unary(Op::RdTick, Var::ZERO, result));
            }
            Primitive::CycleCounter if self.features.has(Features::V9) => self.split_ticks(node)?,
            Primitive::CycleCounter => self.leon_cycles(node),
            Primitive::Prefetch { .. } if !self.features.has(Features::V9) => {}
            Primitive::Prefetch { write } => {
                let address = self.register(self.operand(node, 0));
                self.out.emit(Inst::prefetch(address, Var::ZERO, if write { 2 } else { 0 }));
            }
            Primitive::Trap => self.out.emit(Inst::trap(IntCond::Always, Codes::Icc, ABORT)),
            Primitive::Breakpoint => self.out.emit(Inst::trap(IntCond::Always, Codes::Icc, BREAKPOINT)),
            other => unreachable!("{other:?} is expanded during legalisation"),
        }
        Ok(())
    }

    /// All 64 bits pass through the low word's register, which must be one that keeps them.
    fn split_ticks(&mut self, node: Node) -> Result<(), Problem> {
        let register = (FULL_WIDTH - self.target.reserved()).iter().next().ok_or_else(|| {
            Problem::new(
                self.out.origin,
                "too many registers are reserved: this needs a `%g` or `%o` register",
            )
        })?;
        self.frame.needs_window |= RegSet::OUTS.contains(register);
        let [low, high] =
            self.results(node).map(|word| word.value().unwrap_or_else(|| self.out.fresh(Class::Int)));
        let read = Inst::unary(Op::RdTick, Var::ZERO, low.into());
        let shift = Inst::binary(Op::Srlx, low.into(), immediate(32), high.into());
        self.out.operation(
            [Operand::write(low).fixed(unit(register)), Operand::write(high)],
            [read.into(), shift.into()],
        );
        Ok(())
    }

    /// As in llc, the counter has 32 bits.
    fn leon_cycles(&mut self, node: Node) {
        let [low, high] = self.results(node);
        let mut zeros = [low, high];
        if self.features.has(Features::LEON_CYCLE_COUNTER) {
            self.out.emit(Inst::unary(Op::RdAsr, Var::ZERO, low).with(Position::Rs1.bits(), UP_COUNTER));
            zeros[0] = Var::ZERO;
        }
        for word in zeros.into_iter().filter(|&word| word != Var::ZERO) {
            self.out.emit(Inst::mov(immediate(0), word));
        }
    }

    /// On entry, if the function asks for more alignment than the ABI keeps.
    pub(super) fn align_stack(&mut self) {
        let attributes = &self.function.attributes;
        let align = attributes.stack_align.bytes();
        if align <= self.target.abi().stack_align || attributes.naked {
            return;
        }
        let stack_pointer = Var::from(Reg::SP);
        let top = match self.target.stack_bias() {
            0 => stack_pointer,
            bias => self.compute(Op::Add, stack_pointer, immediate(bias)),
        };
        let excess = self.compute(Op::And, top, immediate(align as i32 - 1));
        self.out.emit(Inst::binary(Op::Sub, stack_pointer, excess, stack_pointer));
        if attributes.probes_stack {
            self.out.emit(probe::touch(&self.target).map(Var::from));
        }
        self.frame.moves_stack_pointer = true;
    }

    fn allocate_stack(&mut self, bytes: Node, result: Var) {
        let [stack_pointer, temporary] = [Reg::SP, TEMPORARY].map(Var::from);
        let lower = |bytes: Source| Inst::binary(Op::Sub, stack_pointer, bytes, stack_pointer).into();
        let start = Step::InFrame(Inst::binary(Op::Add, Var::ZERO, Var::ZERO, result), Area::Dynamic, 0);
        if self.function.attributes.probes_stack {
            let bytes = self.register(bytes);
            let odd = Inst::binary(Op::And, bytes, immediate(probe::INTERVAL as i32 - 1), temporary);
            let intervals = Inst::binary(
                self.right_shift(Extension::Zero),
                bytes,
                immediate(probe::INTERVAL.ilog2() as i32),
                temporary,
            );
            self.out.sequence(
                &[odd.into(), lower(temporary.into()), intervals.into(), Step::Descend, start],
                None,
            );
        } else {
            let bytes = self.source(bytes);
            self.out.sequence(&[lower(bytes), start], None);
        }
        (self.frame.moves_stack_pointer, self.frame.address_is_taken) = (true, true);
    }

    fn fence(&mut self, ordering: Ordering) {
        const LOAD_LOAD: u8 = 1;
        const STORE_LOAD: u8 = 2;
        const LOAD_STORE: u8 = 4;
        const STORE_STORE: u8 = 8;
        self.out.emit(Inst::membar(match ordering {
            Ordering::Relaxed => return,
            Ordering::Acquire => LOAD_LOAD | LOAD_STORE,
            Ordering::Release => LOAD_STORE | STORE_STORE,
            Ordering::AcquireRelease => LOAD_LOAD | LOAD_STORE | STORE_STORE,
            Ordering::Sequential => LOAD_LOAD | STORE_LOAD | LOAD_STORE | STORE_STORE,
        }));
    }

    /// Before V9, loads keep their order, and only stores may be late.
    fn fence_stores(&mut self, ordering: Ordering) {
        self.frame.has_compiler_fence = true;
        if !matches!(ordering, Ordering::Relaxed | Ordering::Acquire) && self.target.may_emit(Op::Stbar) {
            self.out.emit(Inst::new(Op::Stbar));
        }
        if ordering == Ordering::Sequential {
            // An atomic access waits for the stores before it. On a LEON without one, any store does.
            let op = if self.target.may_emit(Op::Ldstub) { Op::Ldstub } else { Op::Stb };
            self.out.emit(ordered(Inst::load(op, Reg::SP.into(), immediate(-1), Var::ZERO)));
        }
    }

    /// What an `%i` register holds in the window so many callers up.
    fn in_caller(&mut self, depth: u32, register: Reg) -> Result<Var, Problem> {
        if depth > DEEPEST_FRAME {
            return Err(Problem::new(
                self.out.origin,
                format!("at most {DEEPEST_FRAME} callers can be looked up"),
            ));
        }
        self.frame.needs_window = true;
        if depth == 0 {
            return Ok(register.into());
        }
        let (base, trap) = (self.target.frame_base, Inst::trap(IntCond::Always, Codes::Icc, FLUSH_WINDOWS));
        if !self.features.has(Features::FLAT) {
            self.out.emit(if self.features.has(Features::V9) { Inst::new(Op::Flushw) } else { trap });
        }
        Ok((1..=depth).fold(base.into(), |frame, level| {
            let offset = self.target.save_area_offset(if level == depth { register } else { base });
            let value = self.out.fresh(Class::Int).into();
            self.out.emit(Inst::load(self.for_word(Op::Ldx, Op::Ld), frame, immediate(offset), value));
            value
        }))
    }
}

fn ordered(mut inst: Inst<Var>) -> Inst<Var> {
    inst.is_ordered = true;
    inst
}
