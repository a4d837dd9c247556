//! The steps of a block.

use elf::{Frame, RelocationKind};

use super::Emitter;
use super::fixups::{CallFixup, Copied};
use super::flat::is_save;
use crate::finish::errata::{Sequel, result_store};
use crate::finish::guard::{Guard, guard, is_guarded};
use crate::isa::{Bits, Inst, Op, Reg, Simm13, Symbolic};
use crate::routine::{Action, BlockData, Call, Callee, Source, Step};

impl Emitter<'_> {
    pub(super) fn steps(&mut self, data: &BlockData) {
        let mut steps = &self.routine.steps[data.steps];
        loop {
            if !self.out.has_threats && self.flat.is_none() && !steps.is_empty() {
                steps = self.out.straight_line(steps);
            }
            steps = match steps {
                [slot, Step { action: Action::Call(call), source, .. }, rest @ ..] => {
                    self.out.source = *source;
                    self.call(&self.routine.calls[*call], slot);
                    rest
                }
                [step, rest @ ..] => {
                    self.step(step, rest, data);
                    rest
                }
                [] => return,
            };
        }
    }

    fn step(&mut self, step: &Step, rest: &[Step], data: &BlockData) {
        self.out.source = step.source;
        match step.action {
            Action::Inst(ref save) if let Some(flat) = self.flat.filter(|_| is_save(Some(save))) => {
                self.open_flat(flat, save)
            }
            Action::Inst(ref inst) if is_guarded(inst, self.routine.features) => {
                self.guarded(guard(inst, self.routine.features));
            }
            Action::Inst(inst) if let Some(store) = result_store(&inst, &self.routine.target) => {
                self.out.prepare(&[inst, store], Sequel::InSight);
                self.inst(inst);
                // To a debugger, the step is over.
                let next = match rest {
                    [_, call @ Step { action: Action::Call(_), .. }, ..] => call.source,
                    _ => rest.first().map_or(data.exit_source, |next| next.source),
                };
                self.out.source = Source { position: next.position, ..step.source };
                self.inst(store);
            }
            Action::Inst(inst) => self.padded(inst),
            Action::Call(_) => unreachable!("a call comes after the step for its delay slot"),
            Action::LoadAddress { target, rd, scratch } => {
                let high = Symbolic { kind: RelocationKind::Pc22, target, addend: -4 };
                let low = Symbolic { kind: RelocationKind::Pc10, target, addend: 4 };
                self.add_to_pc(Inst::sethi_symbolic(high, rd), Inst::binary(Op::Add, rd, low, rd), scratch);
            }
            Action::LoadLabel { block, rd, scratch } => {
                let low = Inst::binary(Op::Xor, rd, Simm13::ZERO, rd);
                let offset = self.add_to_pc(Inst::sethi(0, rd), low, scratch);
                self.fixups.label_loads.push((offset, block));
            }
            Action::Fragment(fragment) => {
                let offset = self.out.copy(&self.routine.fragments[fragment].code);
                let is_renamed = self.out.must_rename();
                self.fixups.fragments.push(Copied { offset, fragment, is_renamed });
            }
        }
    }

    fn guarded(&mut self, Guard { branch, slot, skipped }: Guard) {
        self.out.prepare(&[branch, slot], Sequel::InSight);
        let offset = self.out.offset();
        self.inst(branch);
        let untaken = self.out.threats.untaken(&Inst::nop(), self.routine.features);
        self.inst(slot);
        let taken = std::mem::replace(&mut self.out.threats, untaken);
        skipped.into_iter().for_each(|inst| self.padded(inst));
        self.out.threats.pool(&taken);
        self.out.patch(offset, Bits::DISP22, (self.out.offset() - offset) as i32 / 4);
    }

    /// Adds what `high` and `low` build to the address of the word between them. Returns the offset of `high`.
    fn add_to_pc(&mut self, high: Inst, low: Inst, scratch: Reg) -> u32 {
        let (read_pc, pc) = if self.routine.target.reads_pc_by_call() {
            (Inst::new(Op::Call).with(Bits::DISP30, 2), Reg::O7)
        } else {
            (Inst::unary(Op::RdPc, Reg::G0, scratch), scratch)
        };
        let borrows_link = pc == Reg::O7 && !self.out.is_in_window();
        if borrows_link {
            self.inst(Inst::mov(Reg::O7, scratch));
            let keeper = if self.routine.flags.naked { scratch } else { scratch.in_callers_window() };
            self.out.set_frame(Frame::Leaf { return_register: keeper.number() });
        }
        let offset = self.out.offset();
        for inst in [high, read_pc, low, Inst::binary(Op::Add, low.rd, pc, low.rd)] {
            self.inst(inst);
        }
        if borrows_link {
            self.inst(Inst::mov(scratch, Reg::O7));
            self.out.set_frame(Frame::ENTRY);
        }
        offset
    }

    fn call(&mut self, call: &Call, slot: &Step) {
        let (source, transfer) = (self.out.source, self.transfer_to(call.callee, Reg::O7));
        self.prepare(&transfer, Some(slot), Sequel::Unknown);
        let offset = self.out.offset();
        self.fixups.calls.push(CallFixup { offset, unwinds_to: None });
        if let Some(source) = call.source {
            self.out.code.calls.push((offset, source));
        }
        self.inst(transfer);
        self.slot(Some(slot));
        if let Some(bytes) = call.result_bytes {
            self.out.source = source;
            self.inst(Inst::unimp(bytes & 0xfff));
        }
        self.out.arrive();
    }

    /// A direct call sets `%o7` whatever `link` is.
    pub(super) fn transfer_to(&self, callee: Callee, link: Reg) -> Inst {
        let kind =
            if self.routine.target.is_pic() { RelocationKind::Wplt30 } else { RelocationKind::Wdisp30 };
        match callee {
            Callee::Direct(target) => Inst::new(Op::Call).marked(Symbolic::new(kind, target)),
            Callee::Tls(symbolic) => Inst::new(Op::Call).marked(symbolic),
            Callee::Register(address) => Inst::binary(Op::Jmpl, address, Reg::G0, link),
        }
    }
}
