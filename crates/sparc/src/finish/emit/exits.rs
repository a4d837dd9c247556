//! The transfers of control that end blocks.

use base::{Block, Probability};
use elf::Frame;

use super::Emitter;
use super::draft::Branch;
use crate::finish::body::{Node, Slot};
use crate::finish::errata::{Sequel, Threats};
use crate::isa::{Bits, Inst, Op, Reg, Simm13, Test};
use crate::routine::{Action, CallId, Exit, Step};

impl Emitter<'_> {
    pub(super) fn exit(&mut self, block: Block, next: Option<Block>, is_far: bool) {
        let node = &self.body.blocks[block];
        self.draft.out.source = node.exit_source;
        match node.exit {
            Exit::Jump(to) => self.go_to(to, node.slot, next),
            Exit::AsmGoto { fallthrough, targets } => {
                for &to in &self.body.routine.block_lists[targets] {
                    self.edges.carry(&self.draft.out.threats, to);
                }
                self.go_to(fallthrough, node.slot, next);
            }
            Exit::Invoke { normal, unwind, landing } => {
                let (_, handler) = self.draft.calls.last_mut().expect("an invoke follows a call");
                *handler = Some((unwind, landing));
                self.edges.carry(&self.draft.out.threats, unwind);
                if !self.body.blocks[normal].is_impossible() {
                    self.go_to(normal, node.slot, next);
                }
            }
            Exit::Branch { test, taken, otherwise, chance } => {
                let frame = self.draft.out.frame;
                if is_far {
                    self.far_branch(node, test, taken, chance);
                } else {
                    let threats = self.branch_to(
                        self.conditional(test, chance, node.slot),
                        node.slot,
                        taken,
                        Some(block),
                    );
                    self.draft.out.threats = threats;
                }
                // An annulled slot may hold the `save`.
                (self.draft.out.frame, self.draft.out.source) = (frame, node.exit_source);
                self.go_to(otherwise, Slot::Empty, next);
            }
            Exit::Switch { base, index, .. } => self.jump(Inst::binary(Op::Jmpl, base, index, Reg::G0), node),
            Exit::Computed { address, .. } => {
                self.jump(Inst::binary(Op::Jmpl, address, Reg::G0, Reg::G0), node)
            }
            Exit::Return { skips_unimp, .. } => {
                self.return_(node, Simm13::of(if skips_unimp { 12 } else { 8 }))
            }
            Exit::TailCall(call) => self.tail_call(node, call),
            // A function or a label needs an address of its own.
            Exit::Unreachable if node.steps.is_empty() && (node.is_named || self.draft.out.offset() == 0) => {
                self.inst(Inst::unimp(0));
            }
            Exit::Unreachable => {}
        }
    }

    fn go_to(&mut self, to: Block, slot: Slot, next: Option<Block>) {
        if next != Some(to) {
            self.branch_to(
                Inst::branch_always().with(Bits::ANNUL, (slot == Slot::Empty).into()),
                slot,
                to,
                None,
            );
            self.draft.out.threats = Threats::default();
        } else if let Slot::Always(step) | Slot::IfTaken(step) = slot {
            self.draft.out.source = step.source;
            self.padded(slot.inst());
        }
    }

    fn conditional(&self, test: Test, chance: Probability, slot: Slot) -> Inst {
        let annuls = matches!(slot, Slot::IfTaken(_));
        let branch = Inst::branch(test, self.body.target.features()).with(Bits::ANNUL, annuls.into());
        if self.body.is_v9 { branch.with(Bits::LIKELY, (chance >= Probability::EVEN).into()) } else { branch }
    }

    /// Branches over a `ba`, which has the longest reach.
    fn far_branch(&mut self, node: &Node, test: Test, taken: Block, chance: Probability) {
        let (first, second) = match node.slot {
            Slot::IfTaken(_) => (Slot::Empty, node.slot),
            slot => (slot, Slot::Empty),
        };
        let skip = self.conditional(test.negated(), chance.complement(), first);
        self.prepare(skip, first, Sequel::InSight);
        let offset = self.draft.out.offset();
        self.inst(skip);
        self.slot(first);
        let skipping = self.draft.out.threats.clone();
        self.draft.out.source = node.exit_source;
        self.go_to(taken, second, None);
        let words = (self.draft.out.offset() - offset) / 4;
        self.draft.out.patch(offset, skip.displacement().expect("a branch"), words as i32);
        self.draft.out.threats = skipping;
    }

    /// Emits a branch with its slot. Returns the threats that are open if it is not taken.
    fn branch_to(&mut self, branch: Inst, slot: Slot, to: Block, owner: Option<Block>) -> Threats {
        self.prepare(branch, slot, Sequel::InSight);
        let bits = branch.displacement().expect("a branch");
        let relaxable = owner.filter(|_| bits != Bits::DISP22);
        self.draft.branches.push(Branch { offset: self.draft.out.offset(), bits, to, relaxable });
        self.inst(branch);
        let annuls = branch.get(Bits::ANNUL) != 0;
        let (out, passed) = (&self.draft.out, if annuls { Slot::Empty } else { slot });
        let untaken = if out.has_threats {
            out.threats.untaken(&passed.inst(), self.body.features)
        } else {
            Threats::default()
        };
        if annuls && slot == Slot::Empty {
            self.draft.out.annul();
        } else {
            self.slot(slot);
        }
        self.edges.carry(&self.draft.out.threats, to);
        untaken
    }

    fn return_(&mut self, node: &Node, past_call: Simm13) {
        let link = if self.body.routine.flags.naked { Reg::O7 } else { Reg::I7 };
        let slot_restores = match node.slot {
            Slot::Always(Step { action: Action::Inst(inst), .. }) => inst.op == Op::Restore,
            _ => true,
        };
        let op = if self.draft.out.is_in_window() && !slot_restores { Op::Return } else { Op::Jmpl };
        self.leave(Inst::binary(op, link, past_call, Reg::G0), node);
    }

    fn tail_call(&mut self, node: &Node, call: CallId) {
        let transfer = self.transfer_to(self.body.routine.calls[call].callee, Reg::G0);
        if self.draft.out.is_in_window() || transfer.op != Op::Call {
            self.leave(transfer, node);
            return self.draft.tail_calls.push(self.draft.out.offset() - 8);
        }
        let keeper = self.body.return_address_keeper(call).expect("a free register, or else a window");
        self.draft.out.prepare(&[Inst::mov(Reg::O7, keeper), transfer, Inst::nop()], Sequel::Unknown);
        self.inst(Inst::mov(Reg::O7, keeper));
        self.draft.out.frame = Frame::Leaf { return_register: keeper.number() };
        self.draft.tail_calls.push(self.draft.out.offset());
        self.inst(transfer);
        self.inst(Inst::mov(keeper, Reg::O7));
    }

    /// A transfer out of the function, which closes the window if its slot does not.
    fn leave(&mut self, transfer: Inst, node: &Node) {
        if self.draft.out.is_in_window() && node.slot == Slot::Empty {
            self.prepare(transfer, node.slot, Sequel::Unknown);
            self.inst(transfer);
            self.inst(Inst::new(Op::Restore));
        } else {
            self.jump(transfer, node);
        }
    }

    fn jump(&mut self, transfer: Inst, node: &Node) {
        self.prepare(transfer, node.slot, Sequel::Unknown);
        self.inst(transfer);
        self.slot(node.slot);
    }
}
