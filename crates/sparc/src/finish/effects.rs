//! What steps read and write, and so which of them may change places.

use super::body::{Body, Window};
use super::errata::{Threats, Transfer, fits_slot};
use crate::isa::{Inst, Kind, Op, Operand, Reg, RegSet};
use crate::registers::ARGUMENTS;
use crate::routine::{Action, Call, Callee, Exit, Step};

/// How many steps a search for one to move looks at.
pub const REACH: usize = 12;

/// What means the same on both sides of a `save`, once `%i` registers are renamed.
pub const NEEDS_NO_WINDOW: RegSet =
    ARGUMENTS.union(RegSet::GLOBALS).union(RegSet::FLOATS).union(RegSet::STATE);

/// Stands for the order of volatile and atomic accesses, which write it.
const ORDER: RegSet = RegSet(1 << 125);
/// Stands for the memory that others can see.
const SHARED_MEMORY: RegSet = RegSet(1 << 126);
/// Stands for a frame to which nothing points.
const PRIVATE_FRAME: RegSet = RegSet(1 << 127);
/// What [`Body::ordering`] adds to a step's registers.
pub const MEMORY: RegSet = ORDER.union(SHARED_MEMORY).union(PRIVATE_FRAME);

const CLOBBERED_BY_CALLS: RegSet =
    RegSet::GLOBALS.union(RegSet::OUTS).union(RegSet::FLOATS).union(RegSet::STATE);

#[derive(Clone, Copy, Default)]
pub struct Effects {
    pub reads: RegSet,
    pub writes: RegSet,
}

impl Effects {
    #[inline]
    pub fn of(inst: &Inst) -> Effects {
        Effects { reads: inst.reads(), writes: inst.writes() }
    }

    pub fn reading(reads: RegSet) -> Effects {
        Effects { reads, writes: RegSet::EMPTY }
    }

    pub fn named(self) -> RegSet {
        self.reads | self.writes
    }

    /// What one writes and the other uses.
    pub fn conflicts(self, other: Effects) -> RegSet {
        (self.writes & other.named()) | (self.reads & other.writes)
    }

    pub fn commutes_with(self, other: Effects) -> bool {
        self.conflicts(other).is_empty()
    }

    pub fn live_before(self, live_after: RegSet) -> RegSet {
        (live_after - self.writes) | self.reads
    }

    pub fn add(&mut self, other: Effects) {
        self.reads |= other.reads;
        self.writes |= other.writes;
    }
}

impl Body<'_> {
    /// The registers that a step may read, and those whose values it surely ends.
    #[inline]
    pub fn register_effects(&self, step: &Step) -> Effects {
        match &step.action {
            Action::Inst(inst) => Effects::of(inst),
            &Action::Call(call) => {
                Effects { reads: call_reads(&self.routine.calls[call]), writes: CLOBBERED_BY_CALLS }
            }
            &Action::LoadAddress { rd, scratch, .. } | &Action::LoadLabel { rd, scratch, .. } => {
                let link = if self.target.reads_pc_by_call() { Reg::O7 } else { scratch };
                let scratch = if self.is_v9 { scratch } else { link };
                Effects { reads: RegSet::EMPTY, writes: [rd, scratch, link].into_iter().collect() }
            }
            &Action::Fragment(fragment) => Effects::reading(self.routine.fragments[fragment].reads),
        }
    }

    /// With memory as well. `None` if nothing may move past the step.
    #[inline]
    pub fn ordering(&self, step: &Step) -> Option<Effects> {
        let inst = match &step.action {
            Action::Inst(inst) => inst,
            Action::LoadAddress { .. } | Action::LoadLabel { .. } => {
                return Some(self.register_effects(step));
            }
            Action::Call(_) | Action::Fragment(_) => return None,
        };
        let Effects { mut reads, mut writes } = Effects::of(inst);
        let is_private = self.routine.flags.frame_is_private && matches!(inst.rs1, Reg::FP | Reg::SP);
        match inst.op.kind() {
            // Memory below `%sp` is anyone's.
            _ if writes.contains(Reg::SP) => return None,
            Kind::Pure => {}
            // A program that watches float exceptions says so with volatile accesses, calls or fences.
            Kind::MayTrap if inst.rs2.is_float() => reads |= ORDER,
            Kind::MayTrap => writes |= SHARED_MEMORY,
            Kind::Load | Kind::Store if inst.is_ordered => writes |= MEMORY,
            Kind::Load if is_private => reads |= PRIVATE_FRAME,
            Kind::Store if is_private => writes |= PRIVATE_FRAME,
            // The GOT never changes.
            Kind::Load if inst.symbolic.is_some_and(|symbolic| symbolic.is_marker()) => {}
            // A far slot is reached through a computed address.
            Kind::Load => reads |= SHARED_MEMORY | PRIVATE_FRAME,
            Kind::Store => writes |= SHARED_MEMORY | PRIVATE_FRAME,
            Kind::Transfer | Kind::Barrier => return None,
        }
        Some(Effects { reads, writes })
    }

    /// The instruction of a step that [`Body::ordering`] accepts, if it may stand in the delay slot of a transfer.
    #[inline]
    pub fn slot_filler<'s>(&self, step: &'s Step, effects: Effects, transfer: Transfer) -> Option<&'s Inst> {
        let Action::Inst(inst) = &step.action else { return None };
        let is_nop = effects.writes.is_empty() && inst.op == Op::Sethi;
        (!is_nop && self.fits_slot(inst, transfer)).then_some(inst)
    }

    #[inline]
    pub fn fits_slot(&self, inst: &Inst, transfer: Transfer) -> bool {
        !Threats::exist(self.features) || fits_slot(inst, transfer, self.target)
    }

    /// Whether running an instruction needlessly does no harm and costs little, its result aside.
    pub fn can_speculate(&self, inst: &Inst, window: Window) -> bool {
        let is_aligned_in_frame = |bytes: i32| match inst.operand() {
            Operand::Imm(offset) if inst.rs1 == Reg::FP && window != Window::Without => {
                let offset = offset.get() - self.target.stack_bias();
                offset % bytes == 0 && (1..=self.routine.frame_bytes as i32).contains(&-offset)
            }
            _ => false,
        };
        match inst.op {
            _ if inst.is_ordered => false,
            Op::Mulx | Op::Umul | Op::Smul | Op::Umulcc | Op::Smulcc | Op::Umulxhi | Op::Popc => false,
            // The other path might have to wait for it.
            Op::WrY => false,
            Op::Ldx => is_aligned_in_frame(8),
            Op::Ld | Op::Ldsw => is_aligned_in_frame(4),
            // The linker may turn a marked `add` into a load.
            op => op.kind() == Kind::Pure && !inst.symbolic.is_some_and(|symbolic| symbolic.is_marker()),
        }
    }

    /// What an exit reads before its delay slot runs.
    pub fn transfer_reads(&self, exit: &Exit) -> RegSet {
        match *exit {
            Exit::Branch { test, .. } => test.reads(),
            Exit::Switch { base, index, .. } => RegSet::of(base) | RegSet::of(index),
            Exit::Computed { address, .. } => RegSet::of(address),
            Exit::TailCall(call) => callee_reads(self.routine.calls[call].callee),
            Exit::Return { .. } => RegSet::of(Reg::I7),
            Exit::Jump(_) | Exit::Invoke { .. } | Exit::AsmGoto { .. } | Exit::Unreachable => RegSet::EMPTY,
        }
    }

    pub fn exit_reads(&self, exit: &Exit) -> RegSet {
        match *exit {
            Exit::Return { reads, .. } => reads,
            Exit::TailCall(call) => call_reads(&self.routine.calls[call]),
            _ => self.transfer_reads(exit),
        }
    }
}

pub fn callee_reads(callee: Callee) -> RegSet {
    if let Callee::Register(address) = callee { RegSet::of(address) } else { RegSet::EMPTY }
}

fn call_reads(call: &Call) -> RegSet {
    call.reads | callee_reads(call.callee)
}
