//! The transfers of control that end blocks.

use base::{Block, Probability};
use elf::Frame;

use super::Emitter;
use super::fixups::{Branch, CALL_BYTES};
use crate::finish::errata::{Sequel, Threats};
use crate::isa::{Bits, Inst, Op, Reg, Simm13, Test};
use crate::routine::{BlockData, CallId, DelaySlot, Exit};

impl Emitter<'_> {
    pub(super) fn exit(&mut self, block: Block, next: Option<Block>, is_far: bool) {
        let data = &self.routine.blocks[block];
        self.out.source = data.exit_source;
        match data.exit {
            Exit::Jump(to) => self.go_to(to, data.slot, next),
            Exit::AsmGoto { fallthrough, targets } => {
                for &to in &self.routine.block_lists[targets] {
                    self.edges.carry(&self.out.threats, to);
                }
                self.go_to(fallthrough, data.slot, next);
            }
            Exit::Invoke { normal, unwind, landing } => {
                let call = self.fixups.calls.last_mut().expect("an invoke follows a call");
                call.unwinds_to = Some((unwind, landing));
                self.edges.carry(&self.out.threats, unwind);
                if !self.routine.blocks[normal].is_impossible() {
                    self.go_to(normal, data.slot, next);
                }
            }
            Exit::Branch { test, taken, otherwise, chance } => {
                let frame = self.out.frame();
                if is_far {
                    self.far_branch(data, test, taken, chance);
                } else {
                    let threats = self.branch_to(
                        self.conditional(test, chance, data.slot),
                        data.slot,
                        taken,
                        Some(block),
                    );
                    self.out.threats = threats;
                }
                // An annulled slot may hold the `save`.
                self.out.set_frame(frame);
                self.out.source = data.exit_source;
                self.go_to(otherwise, DelaySlot::Empty, next);
            }
            Exit::Switch { base, index, .. } => self.jump(Inst::binary(Op::Jmpl, base, index, Reg::G0), data),
            Exit::Computed { address, .. } => {
                self.jump(Inst::binary(Op::Jmpl, address, Reg::G0, Reg::G0), data)
            }
            Exit::Return { skips_unimp, .. } => {
                self.return_(data, Simm13::of(if skips_unimp { 12 } else { 8 }))
            }
            Exit::TailCall(call) => self.tail_call(data, call),
            // A function or a label needs an address of its own.
            Exit::Unreachable if data.steps.is_empty() && (data.is_named || self.out.offset() == 0) => {
                self.inst(Inst::unimp(0));
            }
            Exit::Unreachable => {}
        }
    }

    #[inline]
    fn go_to(&mut self, to: Block, slot: DelaySlot, next: Option<Block>) {
        if next != Some(to) {
            self.branch_to(
                Inst::branch_always().with(Bits::ANNUL, (slot == DelaySlot::Empty).into()),
                slot,
                to,
                None,
            );
            self.out.threats = Threats::default();
        } else if let Some(step) = self.routine.slot_step(slot) {
            self.out.source = step.source;
            self.padded(self.routine.slot_inst(slot));
        }
    }

    fn conditional(&self, test: Test, chance: Probability, slot: DelaySlot) -> Inst {
        let annuls = matches!(slot, DelaySlot::IfTaken(_));
        let branch = Inst::branch(test, self.routine.features).with(Bits::ANNUL, annuls.into());
        if self.routine.is_v9() {
            branch.with(Bits::LIKELY, (chance >= Probability::EVEN).into())
        } else {
            branch
        }
    }

    /// Branches over a `ba`, which has the longest reach.
    fn far_branch(&mut self, data: &BlockData, test: Test, taken: Block, chance: Probability) {
        let (first, second) = match data.slot {
            DelaySlot::IfTaken(_) => (DelaySlot::Empty, data.slot),
            slot => (slot, DelaySlot::Empty),
        };
        let skip = self.conditional(test.negated(), chance.complement(), first);
        self.prepare(&skip, self.routine.slot_step(first), Sequel::InSight);
        let offset = self.out.offset();
        self.inst(skip);
        self.slot(self.routine.slot_step(first));
        let skipping = self.out.threats.clone();
        self.out.source = data.exit_source;
        self.go_to(taken, second, None);
        let words = (self.out.offset() - offset) / 4;
        self.out.patch(offset, skip.displacement().expect("a branch"), words as i32);
        self.out.threats = skipping;
    }

    /// Emits a branch with its slot. Returns the threats that are open if it is not taken.
    fn branch_to(&mut self, branch: Inst, slot: DelaySlot, to: Block, owner: Option<Block>) -> Threats {
        self.prepare(&branch, self.routine.slot_step(slot), Sequel::InSight);
        let bits = branch.displacement().expect("a branch");
        let relaxable = owner.filter(|_| bits != Bits::DISP22);
        self.fixups.branches.push(Branch { offset: self.out.offset(), bits, to, relaxable });
        self.inst(branch);
        let annuls = branch.get(Bits::ANNUL) != 0;
        let (out, passed) = (&self.out, if annuls { DelaySlot::Empty } else { slot });
        let untaken = if out.has_threats {
            out.threats.untaken(&self.routine.slot_inst(passed), self.routine.features)
        } else {
            Threats::default()
        };
        if annuls && slot == DelaySlot::Empty {
            self.out.annul();
        } else {
            self.slot(self.routine.slot_step(slot));
        }
        self.edges.carry(&self.out.threats, to);
        untaken
    }

    fn return_(&mut self, data: &BlockData, past_call: Simm13) {
        if let Some(flat) = self.flat.filter(|_| self.out.is_in_window()) {
            let last = [Inst::binary(Op::Jmpl, Reg::O7, past_call, Reg::G0), self.close_flat(flat, data)];
            self.out.prepare(&last, Sequel::Unknown);
            return last.into_iter().for_each(|inst| self.inst(inst));
        }
        let link = if self.routine.flags.naked { Reg::O7 } else { Reg::I7 };
        let slot = self.routine.slot_step(data.slot).and_then(|step| step.inst());
        let slot_restores = slot.is_none_or(|inst| inst.op == Op::Restore);
        let op = if self.out.is_in_window() && !slot_restores { Op::Return } else { Op::Jmpl };
        self.leave(Inst::binary(op, link, past_call, Reg::G0), data);
    }

    fn tail_call(&mut self, data: &BlockData, call: CallId) {
        if let Some(flat) = self.flat.filter(|_| self.out.is_in_window()) {
            let last = self.close_flat(flat, data);
            self.padded(last);
            self.out.set_frame(Frame::ENTRY);
        }
        let transfer = self.transfer_to(self.routine.calls[call].callee, Reg::G0);
        if self.out.is_in_window() || transfer.op != Op::Call {
            self.leave(transfer, data);
            let offset = self.out.offset() - CALL_BYTES;
            return self.out.code.tail_calls.push(offset);
        }
        let keeper = self.routine.return_address_keeper(call).expect("a free register, or else a window");
        self.out.prepare(&[Inst::mov(Reg::O7, keeper), transfer, Inst::nop()], Sequel::Unknown);
        self.inst(Inst::mov(Reg::O7, keeper));
        self.out.set_frame(Frame::Leaf { return_register: keeper.number() });
        let offset = self.out.offset();
        self.out.code.tail_calls.push(offset);
        self.inst(transfer);
        self.inst(Inst::mov(keeper, Reg::O7));
    }

    /// A transfer out of the function, which closes the window if its slot does not.
    fn leave(&mut self, transfer: Inst, data: &BlockData) {
        if self.out.is_in_window() && data.slot == DelaySlot::Empty {
            self.prepare(&transfer, self.routine.slot_step(data.slot), Sequel::Unknown);
            self.inst(transfer);
            self.inst(Inst::new(Op::Restore));
        } else {
            self.jump(transfer, data);
        }
    }

    fn jump(&mut self, transfer: Inst, data: &BlockData) {
        self.prepare(&transfer, self.routine.slot_step(data.slot), Sequel::Unknown);
        self.inst(transfer);
        self.slot(self.routine.slot_step(data.slot));
    }
}
