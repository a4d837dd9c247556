//! What steps read and write, and so which of them may change places.
//!
//! Memory counts as three more registers, so scheduling, slot filling and tail merging share one account of it:
//!
//! | Step | Keeps its order with |
//! |---|---|
//! | A volatile or atomic access, and any access in a function with a compiler-only fence | Every access, and float arithmetic |
//! | A plain load | Stores and integer divisions |
//! | A plain store | Loads, stores and integer divisions |
//! | A load from the GOT | No access |

use super::{Action, Call, Callee, Exit, Routine, Source, Step};
use crate::isa::{Inst, Kind, Reg, RegSet};
use crate::registers::ARGUMENTS;

/// What means the same on both sides of a `save`, once `%i` registers are renamed.
pub const NEEDS_NO_WINDOW: RegSet =
    ARGUMENTS.union(RegSet::GLOBALS).union(RegSet::FLOATS).union(RegSet::STATE);

/// Stands for the order of volatile and atomic accesses, which write it.
const ORDER: RegSet = RegSet(1 << 125);
/// Stands for the memory that others can see.
const SHARED_MEMORY: RegSet = RegSet(1 << 126);
/// Stands for a frame to which nothing points.
const PRIVATE_FRAME: RegSet = RegSet(1 << 127);
pub const MEMORY: RegSet = ORDER.union(SHARED_MEMORY).union(PRIVATE_FRAME);

const CLOBBERED_BY_CALLS: RegSet =
    RegSet::GLOBALS.union(RegSet::OUTS).union(RegSet::FLOATS).union(RegSet::STATE);

/// What may be read, and what is surely overwritten.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effects {
    pub reads: RegSet,
    pub writes: RegSet,
}

impl Effects {
    /// Without [`MEMORY`].
    #[inline]
    pub fn on_registers(self) -> Effects {
        Effects { reads: self.reads - MEMORY, writes: self.writes - MEMORY }
    }

    #[inline]
    pub fn reading(reads: RegSet) -> Effects {
        Effects { reads, writes: RegSet::EMPTY }
    }

    #[inline]
    pub fn named(self) -> RegSet {
        self.reads | self.writes
    }

    /// What one writes and the other uses.
    #[inline]
    pub fn conflicts(self, other: Effects) -> RegSet {
        (self.writes & other.named()) | (self.reads & other.writes)
    }

    #[inline]
    pub fn commutes_with(self, other: Effects) -> bool {
        self.conflicts(other).is_empty()
    }

    #[inline]
    pub fn live_before(self, live_after: RegSet) -> RegSet {
        (live_after - self.writes) | self.reads
    }

    #[inline]
    pub fn add(&mut self, other: Effects) {
        self.reads |= other.reads;
        self.writes |= other.writes;
    }
}

impl Routine {
    #[inline(never)]
    pub fn step(&self, action: Action, source: Source) -> Step {
        let (effects, is_barrier) = match action {
            Action::Inst(inst) => return self.inst_step(inst, source),
            Action::Call(call) => {
                (Effects { reads: call_reads(&self.calls[call]), writes: CLOBBERED_BY_CALLS }, true)
            }
            Action::LoadAddress { rd, scratch, .. } | Action::LoadLabel { rd, scratch, .. } => {
                let link = if self.target.reads_pc_by_call() { Reg::O7 } else { scratch };
                let scratch = if self.is_v9() { scratch } else { link };
                (Effects { reads: RegSet::EMPTY, writes: [rd, scratch, link].into_iter().collect() }, false)
            }
            Action::Fragment(fragment) => (Effects::reading(self.fragments[fragment].reads), true),
        };
        Step { action, source, effects, is_barrier, latency: 1 }
    }

    #[inline(always)]
    pub fn inst_step(&self, inst: Inst, source: Source) -> Step {
        let (mut reads, mut writes) = (inst.reads(), inst.writes());
        // Memory below `%sp` is anyone's.
        let mut is_barrier = writes.contains(Reg::SP);
        let is_private =
            || self.flags.frame_is_private && [self.target.frame_base, Reg::SP].contains(&inst.rs1);
        match inst.kind() {
            Kind::Pure => {}
            // A program that watches float exceptions says so with volatile accesses, calls or fences.
            Kind::MayTrap if inst.rs2.is_float() => reads |= ORDER,
            Kind::MayTrap => writes |= SHARED_MEMORY,
            Kind::Load | Kind::Store if inst.is_ordered => writes |= MEMORY,
            Kind::Load if is_private() => reads |= PRIVATE_FRAME,
            Kind::Store if is_private() => writes |= PRIVATE_FRAME,
            // The GOT never changes.
            Kind::Load if inst.symbolic.is_some_and(|symbolic| symbolic.is_marker()) => {}
            // A far slot is reached through a computed address.
            Kind::Load => reads |= SHARED_MEMORY | PRIVATE_FRAME,
            Kind::Store => writes |= SHARED_MEMORY | PRIVATE_FRAME,
            Kind::Transfer | Kind::Barrier => is_barrier = true,
        }
        let (effects, latency) = (Effects { reads, writes }, self.timing.latency(&inst));
        Step { action: Action::Inst(inst), source, effects, is_barrier, latency }
    }

    /// What an exit reads before its delay slot runs.
    #[inline]
    pub fn transfer_reads(&self, exit: &Exit) -> RegSet {
        match *exit {
            Exit::Branch { test, .. } => test.reads(),
            Exit::Switch { base, index, .. } => RegSet::of(base) | RegSet::of(index),
            Exit::Computed { address, .. } => RegSet::of(address),
            Exit::TailCall(call) => callee_reads(self.calls[call].callee),
            Exit::Return { .. } => RegSet::of(Reg::I7),
            Exit::Jump(_) | Exit::Invoke { .. } | Exit::AsmGoto { .. } | Exit::Unreachable => RegSet::EMPTY,
        }
    }

    #[inline]
    pub fn exit_reads(&self, exit: &Exit) -> RegSet {
        match *exit {
            Exit::Return { reads, .. } => reads,
            Exit::TailCall(call) => call_reads(&self.calls[call]),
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
