//! Just enough of a SPARC to run a random routine, and the code that it becomes.

use std::hash::BuildHasher;

use base::Block;
use elf::{Code, Frame};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::isa::{Bits, Features, Inst, IntCond, Kind, Op, Operand, Reg, RegCond, Test, decode};
use crate::routine::{Action, Callee, Exit, Routine};

const STACK: u64 = 1 << 40;
const CALLER: u64 = 1 << 41;

/// What can be seen from outside the function. `ld` and `st` stand for volatile accesses, and `ldx` and `stx`
/// for plain ones, since a word does not say which it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    /// A digest of the shared memory, which comes before each other event.
    Memory(u64),
    Load(u64),
    Store(u64, u64),
    Call(elf::Target, u64),
    Return(u64),
}

#[derive(Clone)]
pub struct Machine {
    registers: [u64; 32],
    /// The caller's `%l` and `%i` registers, while the function has a window.
    saved: Option<[u64; 16]>,
    /// Negative, zero, overflow and carry.
    codes: [bool; 4],
    memory: FxHashMap<u64, u64>,
    pub events: Vec<Event>,
    /// The shared addresses that were read, any of which might have faulted.
    pub loaded: FxHashSet<u64>,
}

impl Machine {
    pub fn new(random: &mut fastrand::Rng) -> Machine {
        let mut registers = std::array::from_fn(|_| random.i64(-2..4) as u64);
        (registers[0], registers[14], registers[15]) = (0, STACK - 2047, CALLER);
        let (memory, events, loaded) = <_>::default();
        Machine { registers, saved: None, codes: [false; 4], memory, events, loaded }
    }

    /// Stops after so many blocks.
    pub fn run_routine(&mut self, routine: &Routine, blocks: usize) {
        self.execute(Inst::binary(Op::Save, Reg::SP, super::imm(-176), Reg::SP));
        let mut block = Block::ENTRY;
        for _ in 0..blocks {
            for step in &routine.steps[routine.blocks[block].steps] {
                match step.action {
                    Action::Inst(inst) => self.execute(inst),
                    Action::Call(call) => self.call(direct(routine.calls[call].callee)),
                    other => panic!("cannot run {other:?}"),
                }
            }
            block = match routine.blocks[block].exit {
                Exit::Jump(next) | Exit::Invoke { normal: next, .. } => next,
                Exit::Branch { test, taken, .. } if self.holds(test) => taken,
                Exit::Branch { otherwise, .. } => otherwise,
                exit => {
                    self.execute(Inst::new(Op::Restore));
                    if let Exit::TailCall(call) = exit {
                        self.call(direct(routine.calls[call].callee));
                    }
                    return self.show(Event::Return(self.get(Reg::o(0))));
                }
            };
        }
    }

    /// Stops after so many events, and checks the unwind rows at every instruction.
    pub fn run_code(&mut self, code: &Code, events: usize) {
        let callers = self.registers;
        let (mut pc, mut next, mut callee) = (0, 4, None);
        for _ in 0..100_000 {
            if pc == CALLER + 8 {
                assert!(self.saved.is_none() && self.registers[14] == callers[14]);
                assert_eq!(self.registers[16..], callers[16..]);
                return self.show(Event::Return(self.get(Reg::o(0))));
            }
            if self.events.len() >= events {
                return;
            }
            self.check_frame(code, pc as u32);
            let inst = decode(code.words[pc as usize / 4], Features::ANY_V9).expect("an instruction");
            let here = std::mem::replace(&mut pc, next);
            next += 4;
            let entering = callee.take();
            match inst.op {
                Op::Call => {
                    self.set(Reg::O7, here);
                    callee = code.relocations.iter().find(|each| u64::from(each.offset) == here);
                }
                Op::Jmpl | Op::Return => {
                    next = self.get(inst.rs1).wrapping_add(self.operand(inst));
                    if inst.op == Op::Return {
                        self.execute(Inst::new(Op::Restore));
                    }
                }
                Op::Bicc | Op::Bpcc | Op::Bpr => {
                    let test = test_of(inst);
                    if self.holds(test) {
                        next =
                            here.wrapping_add_signed(4 * i64::from(inst.get(inst.displacement().unwrap())));
                    }
                    if inst.get(Bits::ANNUL) == 1 && (inst.op == Op::Bicc || !self.holds(test)) {
                        (pc, next) = (next, next + 4);
                    }
                }
                _ => self.execute(inst),
            }
            if let Some(relocation) = entering {
                assert_ne!(inst.op.kind(), Kind::Transfer);
                pc = self.get(Reg::O7) + 8;
                next = pc + 4;
                self.call(relocation.target);
            }
        }
    }

    fn check_frame(&self, code: &Code, offset: u32) {
        let row = code.frame_rows.iter().rfind(|row| row.offset <= offset);
        let (link, is_in_window) = match row.map_or(Frame::ENTRY, |row| row.frame) {
            Frame::Window => (Reg::I7, true),
            Frame::Leaf { return_register } => (Reg::new(return_register), false),
            Frame::Flat(_) => unreachable!("these functions have windows"),
        };
        assert_eq!((self.get(link), self.saved.is_some()), (CALLER, is_in_window), "the row at {offset}");
    }

    fn show(&mut self, event: Event) {
        let shared = self.memory.iter().filter(|&(&address, _)| is_shared(address));
        let digest = shared.fold(0, |digest, entry| digest ^ FxBuildHasher.hash_one(entry));
        self.events.extend([Event::Memory(digest), event]);
    }

    fn call(&mut self, target: elf::Target) {
        let argument = self.get(Reg::o(0));
        self.show(Event::Call(target, argument));
        self.registers[1..14].fill(0xdead);
        (self.registers[15], self.codes) = (0xdead, [true; 4]);
        self.set(Reg::o(0), small_hash((argument, self.events.len())));
    }

    fn execute(&mut self, inst: Inst) {
        let (a, b) = (self.get(inst.rs1), self.operand(inst));
        let sum = a.wrapping_add(b);
        let (mut overflow, mut carry) = (false, false);
        let result = match inst.op {
            Op::Add | Op::Addcc => {
                (overflow, carry) = ((a as i64).overflowing_add(b as i64).1, sum < a);
                sum
            }
            Op::Sub | Op::Subcc => {
                (overflow, carry) = ((a as i64).overflowing_sub(b as i64).1, a < b);
                a.wrapping_sub(b)
            }
            Op::And | Op::Andcc => a & b,
            Op::Or | Op::Orcc => a | b,
            Op::Xor | Op::Xorcc => a ^ b,
            Op::Sllx => a << (b & 63),
            Op::Sra => (a as i32 >> (b & 31)) as u64,
            Op::Sethi => (inst.get(Bits::IMM22) as u64) << 10,
            Op::Addx => sum.wrapping_add(self.codes[3].into()),
            Op::Ld | Op::Ldx => {
                assert!(is_shared(sum) || sum >= self.get(Reg::SP) + 2047, "a load from below the stack");
                self.loaded.extend(is_shared(sum).then_some(sum));
                if inst.op == Op::Ld {
                    self.show(Event::Load(sum));
                }
                self.memory.get(&sum).copied().unwrap_or(small_hash(sum))
            }
            Op::St | Op::Stx => {
                if inst.op == Op::St {
                    self.show(Event::Store(sum, self.get(inst.rd)));
                }
                self.memory.insert(sum, self.get(inst.rd));
                return;
            }
            Op::Save => {
                assert!(self.saved.replace(self.registers[16..].try_into().unwrap()).is_none());
                self.registers.copy_within(8..16, 24);
                self.registers[8..24].fill(0xdead);
                sum
            }
            Op::Restore => {
                self.registers.copy_within(24..32, 8);
                self.registers[16..].copy_from_slice(&self.saved.take().expect("a window"));
                sum
            }
            _ => panic!("cannot run {inst}"),
        };
        if inst.writes().intersects(crate::isa::RegSet::CCR) {
            self.codes = [(result as i64) < 0, result == 0, overflow, carry];
        }
        self.set(inst.rd, result);
    }

    fn holds(&self, test: Test) -> bool {
        let [negative, zero, overflow, carry] = self.codes;
        match test {
            Test::Int(IntCond::Never, _) => false,
            Test::Int(IntCond::Eq, _) => zero,
            Test::Int(IntCond::Le, _) => zero || negative != overflow,
            Test::Int(IntCond::Lt, _) => negative != overflow,
            Test::Int(IntCond::LeU, _) => carry || zero,
            Test::Int(IntCond::LtU, _) => carry,
            Test::Int(IntCond::Negative, _) => negative,
            Test::Int(IntCond::Overflow, _) => overflow,
            Test::Register(RegCond::Eq, register) => self.get(register) == 0,
            Test::Register(RegCond::Le, register) => self.get(register) as i64 <= 0,
            Test::Register(RegCond::Lt, register) => (self.get(register) as i64) < 0,
            Test::Float(_) => panic!("cannot test floats"),
            _ => !self.holds(test.negated()),
        }
    }

    fn operand(&self, inst: Inst) -> u64 {
        match inst.operand() {
            Operand::Reg(register) => self.get(register),
            Operand::Imm(value) => value.get() as u64,
            Operand::Symbolic(_) => panic!("cannot run {inst}"),
        }
    }

    fn get(&self, register: Reg) -> u64 {
        self.registers[usize::from(register.number())]
    }

    fn set(&mut self, register: Reg, value: u64) {
        if register != Reg::G0 {
            self.registers[usize::from(register.number())] = value;
        }
    }
}

fn is_shared(address: u64) -> bool {
    address.abs_diff(STACK) > 4096
}

fn direct(callee: Callee) -> elf::Target {
    let Callee::Direct(target) = callee else { panic!("cannot call {callee:?}") };
    target
}

fn test_of(branch: Inst) -> Test {
    let cond = branch.encode() >> 25 & 15;
    if branch.op == Op::Bpr {
        Test::Register(*RegCond::ALL.iter().find(|&&each| each as u32 == cond).unwrap(), branch.rs1)
    } else {
        super::when(*IntCond::ALL.iter().find(|&&each| each as u32 == cond).unwrap())
    }
}

/// From -1 to 2, so that branches go both ways.
fn small_hash(value: impl std::hash::Hash) -> u64 {
    (FxBuildHasher.hash_one(value) >> 20 & 3).wrapping_sub(1)
}
