//! The flat model, in which no window turns.
//!
//! The passes before see a window all the same. Here `save` becomes stores of the `%l` and `%i` registers that the
//! function changes, and copies from `%o` to `%i`; leaving does the reverse. The registers go where GCC puts them.

use elf::{FlatFrame, Frame};
use rtl::{Origin, Problem};

use super::Emitter;
use crate::finish::liveness::Liveness;
use crate::isa::{Features, Inst, Op, Operand, Reg, RegSet, Simm13};
use crate::registers::{ARGUMENTS, FULL_WIDTH};
use crate::routine::{Action, BlockData, Exit, Routine, Window};

#[derive(Clone, Copy)]
pub struct Flat {
    saved: RegSet,
    /// The arguments that may be read after the prologue.
    arguments: RegSet,
}

impl Flat {
    /// `None` if the function has windows.
    pub fn of(routine: &Routine) -> Result<Option<Flat>, Problem> {
        if !routine.features.has(Features::FLAT) || routine.flags.naked {
            return Ok(None);
        }
        let refuse = |message| Err(Problem::new(Origin::HEADER, message));
        if routine.calls.iter().any(|call| call.source.is_some()) {
            return refuse("stack maps need register windows, which `-mflat` rules out");
        }
        let entries = routine.count_entries();
        let live = Liveness::new(routine, &entries);
        let (mut named, mut arguments) = (RegSet::EMPTY, RegSet::EMPTY);
        for (block, data) in routine.blocks.iter_enumerated().filter(|&(block, _)| entries[block] > 0) {
            // Liveness knows nothing of delay slots.
            let slot = routine.slot_step(data.slot);
            arguments |= slot.map_or(RegSet::EMPTY, |step| step.effects.reads);
            if data.window == Window::Without {
                continue;
            }
            if data.window == Window::Opens {
                let early = routine.steps_of(block).iter().take_while(|step| !is_save(step.inst()));
                arguments |= early.fold(live.on_entry[block], |all, step| all | step.effects.writes);
            }
            for step in routine.steps_of(block).iter().chain(slot) {
                named |= match step.action {
                    Action::Fragment(fragment) => step.effects.named() | routine.fragments[fragment].writes,
                    // `longjmp` passes over the frames that would have put the others back.
                    Action::Call(call) if routine.calls[call].returns_twice => RegSet::LOCALS | RegSet::INS,
                    _ => step.effects.named(),
                };
            }
            named |= match data.exit {
                Exit::Invoke { .. } => RegSet::run(Reg::i(0), 2),
                _ => routine.exit_reads(&data.exit),
            };
            let lacks_keeper =
                matches!(data.exit, Exit::TailCall(call) if routine.return_address_keeper(call).is_none());
            if lacks_keeper || spare(routine, data).is_none() {
                return refuse(
                    "too many registers are reserved: leaving a flat frame needs one of `%g1` to `%g4`",
                );
            }
        }
        let frame = RegSet::of(routine.target.frame_base) | RegSet::of(Reg::I7);
        let saved =
            ((named & (RegSet::LOCALS | RegSet::INS)) - routine.target.reserved() - RegSet::of(Reg::FP))
                | frame;
        Ok(Some(Flat { saved, arguments: arguments & saved & ARGUMENTS }))
    }

    /// Between the prologue and an epilogue.
    pub fn inside(self, routine: &Routine) -> Frame {
        self.frame(routine, self.saved, (routine.target.frame_base, 0), Reg::I7)
    }

    fn frame(self, routine: &Routine, saved: RegSet, (base, offset): (Reg, i32), link: Reg) -> Frame {
        Frame::Flat(FlatFrame {
            saved: (saved.0 >> Reg::l(0).number()) as u16,
            word_bytes: routine.target.word_bytes() as u8,
            base: base.number(),
            offset: offset + routine.target.stack_bias(),
            return_register: link.number(),
        })
    }
}

pub fn is_save(inst: Option<&Inst>) -> bool {
    inst.is_some_and(|inst| inst.op == Op::Save)
}

/// A register that an epilogue may overwrite.
fn spare(routine: &Routine, data: &BlockData) -> Option<Reg> {
    let reads = routine.exit_reads(&data.exit);
    let taken =
        reads.iter().filter(|&it| ARGUMENTS.contains(it)).map(Reg::in_callers_window).collect::<RegSet>();
    (FULL_WIDTH - routine.target.reserved() - reads - taken).iter().next()
}

impl Emitter<'_> {
    pub(super) fn open_flat(&mut self, flat: Flat, save: &Inst) {
        let routine = self.routine;
        self.out.set_frame(flat.frame(routine, RegSet::EMPTY, (Reg::SP, 0), Reg::O7));
        self.transfer_saved(flat.saved, Reg::SP, [Op::St, Op::Std, Op::Stx]);
        // `%sp` moves first, since a trap may flush the registers to where it points.
        self.padded(Inst::binary(Op::Add, Reg::SP, save.operand(), Reg::SP));
        let bytes = if let Operand::Imm(change) = save.operand() {
            -change.get()
        } else {
            routine.frame_bytes as i32
        };
        self.out.set_frame(flat.frame(routine, flat.saved, (Reg::SP, bytes), Reg::O7));
        self.padded(Inst::binary(Op::Sub, Reg::SP, save.operand(), routine.target.frame_base));
        self.out.set_frame(flat.frame(routine, flat.saved, (routine.target.frame_base, 0), Reg::O7));
        flat.arguments.iter().for_each(|own| self.padded(Inst::mov(own.in_callers_window(), own)));
        self.padded(Inst::mov(Reg::O7, Reg::I7));
        self.out.set_frame(flat.inside(routine));
    }

    /// Gives the last instruction, which frees the frame. Until then a signal may write to the save area at `%sp`.
    pub(super) fn close_flat(&mut self, flat: Flat, data: &BlockData) -> Inst {
        let routine = self.routine;
        for own in (routine.exit_reads(&data.exit) & ARGUMENTS).iter() {
            self.padded(Inst::mov(own, own.in_callers_window()));
        }
        self.padded(Inst::mov(Reg::I7, Reg::O7));
        let top = routine.target.frame_base;
        let mut base = (top, 0);
        self.out.set_frame(flat.frame(routine, flat.saved, base, Reg::O7));
        self.transfer_saved(flat.saved - RegSet::of(top), top, [Op::Ld, Op::Ldd, Op::Ldx]);
        // A function that asks for its window outright may move `%sp`.
        let last = match Simm13::new(routine.frame_bytes.into()).filter(|_| !routine.flags.needs_window) {
            Some(bytes) => {
                base = (Reg::SP, bytes.get());
                Inst::binary(Op::Add, Reg::SP, bytes, Reg::SP)
            }
            None => {
                base.0 = spare(routine, data).expect("the function was refused without one");
                self.padded(Inst::mov(top, base.0));
                Inst::mov(base.0, Reg::SP)
            }
        };
        self.transfer_saved(RegSet::of(top), top, [Op::Ld, Op::Ldd, Op::Ldx]);
        self.out.set_frame(flat.frame(routine, RegSet::EMPTY, base, Reg::O7));
        last
    }

    /// The operations are for a word, for a pair of words, and for 64-bit code.
    fn transfer_saved(&mut self, mut registers: RegSet, base: Reg, [word, pair, wide]: [Op; 3]) {
        let target = &self.routine.target;
        while let Some(first) = registers.iter().next() {
            let both = RegSet::run(first, 2);
            let is_pair = !target.is_64_bit() && first.number() % 2 == 0 && (both - registers).is_empty();
            let op = if is_pair {
                pair
            } else if target.is_64_bit() {
                wide
            } else {
                word
            };
            self.padded(Inst::binary(op, base, Simm13::of(target.save_area_offset(first)), first));
            registers = registers - if is_pair { both } else { RegSet::of(first) };
        }
    }
}
