//! Finishing changes nothing that a routine does.

use fastrand::Rng;

use super::machine::{Event, Machine};
use super::*;
use crate::finish::{finish, traced};
use crate::isa::RegCond;
use crate::routine::trace::{Trace, TracedStep};

#[test]
fn random_routines_do_the_same_when_finished() {
    for seed in 0..4000 {
        let random = &mut Rng::with_seed(seed);
        let cpu = ["v9", "ultrasparc", "niagara4"][random.usize(..3)];
        let routine = random_routine(random, &target(64).with_cpu(cpu).unwrap());
        let code = finish(routine.clone()).unwrap();
        for _ in 0..4 {
            let mut expected = Machine::new(random);
            let mut actual = expected.clone();
            expected.run_routine(&routine, 40);
            actual.run_code(&code, expected.events.len());
            actual.events.truncate(expected.events.len());
            assert_eq!(
                actual.events,
                expected.events,
                "seed {seed}:\n{}",
                examples::text(&code, &target(64))
            );
            if let Some(Event::Return(_)) = expected.events.last() {
                assert_eq!(actual.loaded, expected.loaded, "seed {seed}");
            }
        }
    }
}

#[test]
fn a_trace_never_changes_the_words() {
    for seed in 0..1000 {
        let routine = random_routine(&mut Rng::with_seed(seed), &target(64));
        let (mut numbered, mut numbers) = (routine.clone(), 1..);
        let steps = numbered.steps.items_mut().iter_mut().map(|step| &mut step.source);
        let exits = numbered.blocks.iter_mut().map(|data| &mut data.exit_source);
        steps.chain(exits).for_each(|source| source.position = numbers.next().unwrap());
        let trace = Trace { steps: vec![TracedStep::default(); numbers.start as usize], ..Trace::default() };
        assert_eq!(traced(numbered, trace).unwrap().0.words, finish(routine).unwrap().words, "seed {seed}");
    }
}

fn random_routine(random: &mut Rng, target: &Target) -> Routine {
    let mut routine = new_routine(target);
    routine.flags.frame_is_private = random.bool();
    routine.flags.no_optimization = random.u8(..40) == 0;
    let count = random.usize(1..12);
    let mut lasting = vec![Reg::i(0), Reg::i(1), Reg::i(2)];
    let mut actions = Vec::new();
    if random.bool() {
        actions.push(op(Op::Add, Reg::i(1), imm(1), Reg::l(0)));
        lasting.push(Reg::l(0));
    }
    let call_odds = random.u8(..4);
    for block in 0..count {
        let mut writer = Writer { random, known: lasting.clone(), actions };
        let longest = if writer.random.u8(..8) == 0 { 48 } else { 4 };
        // Blocks often end alike.
        for _ in 0..writer.random.usize(..longest).saturating_sub(usize::from(block % 3 == 1)) {
            writer.step(&mut routine, call_odds);
        }
        if writer.random.u8(..3) == 0 {
            let common = &mut Rng::with_seed(writer.random.u64(..2));
            let mut tail = Writer { random: common, known: lasting.clone(), actions: Vec::new() };
            (0..2).for_each(|_| tail.step(&mut routine, call_odds));
            writer.actions.append(&mut tail.actions);
            writer.known = lasting.clone();
        }
        let exit = writer.exit(&mut routine, block, count);
        let frequency =
            if block == 0 { 1.0 } else { [0.001, 0.02, 0.3, 1.0, 30.0][writer.random.usize(..5)] };
        let data = routine.add(frequency, &writer.actions, exit);
        (data.keep, data.keep_order) = (random.u8(..30) == 0, random.u8(..30) == 0);
        actions = Vec::new();
    }
    routine
}

/// Writes one block, which reads only registers that hold a value.
struct Writer<'a> {
    random: &'a mut Rng,
    known: Vec<Reg>,
    actions: Vec<Action>,
}

impl Writer<'_> {
    fn step(&mut self, routine: &mut Routine, call_odds: u8) {
        let (left, right) = (self.source(), self.operand());
        let slot = imm(2047 + [-8, -16, 176][self.random.usize(..3)]);
        let field = if self.random.u8(..3) == 0 { imm(8) } else { right };
        let action = match self.random.u8(..12 + call_odds) {
            0..3 => {
                let kind = [Op::Add, Op::Sub, Op::And, Op::Xor, Op::Sllx, Op::Sra][self.random.usize(..6)];
                let right = if right == imm(-1) && !kind.takes_immediate(-1) { imm(1) } else { right };
                op(kind, left, right, self.result())
            }
            3..6 => mov(right, self.result()),
            6 if self.random.bool() => ordered(Op::Ld, left, field, self.result()),
            6 | 7 => op(Op::Ldx, left, field, self.result()),
            8 if self.random.u8(..4) == 0 => ordered(Op::St, left, field, self.source()),
            8 => op(Op::Stx, left, field, self.source()),
            9 if call_odds > 0 => op(Op::Ldx, Reg::FP, slot, self.result()),
            10 if call_odds > 0 => op(Op::Stx, Reg::FP, slot, left),
            9..12 => {
                self.actions.push(cmp(left, right));
                op(Op::Addx, self.source(), imm(0), self.result())
            }
            _ => {
                self.actions.push(mov(right, Reg::o(0)));
                self.known.retain(|register| register.number() >= 16);
                self.known.push(Reg::o(0));
                Action::Call(routine.add_call(symbol(0), &[Reg::o(0)]))
            }
        };
        self.actions.push(action);
    }

    fn exit(&mut self, routine: &mut Routine, block: usize, count: usize) -> Exit {
        let mut successor = || {
            let first = if self.random.u8(..8) == 0 { 0 } else { (block + 1).min(count - 1) };
            self.random.usize(first..count)
        };
        let (taken, otherwise) = (successor(), successor());
        let chance = [0.01, 0.4, 0.5, 0.9][self.random.usize(..4)];
        match self.random.u8(..12) {
            0 => Exit::TailCall(routine.add_call(symbol(1), &[Reg::i(0)])),
            choice if choice == 1 || block + 1 == count => RETURN,
            2..5 => jump(taken),
            5 | 6 => branch(
                Test::Register(RegCond::ALL[self.random.usize(..6)], self.source()),
                chance,
                taken,
                otherwise,
            ),
            _ => {
                let compare = cmp(self.source(), self.operand());
                self.actions.push(compare);
                if self.random.u8(..4) == 0 {
                    let after = op(Op::Add, self.source(), self.operand(), self.result());
                    self.actions.push(after);
                }
                branch(when(IntCond::ALL[self.random.usize(2..16)]), chance, taken, otherwise)
            }
        }
    }

    fn source(&mut self) -> Reg {
        if self.random.bool() {
            self.known[self.known.len() - 1]
        } else {
            self.known[self.random.usize(..self.known.len())]
        }
    }

    fn operand(&mut self) -> Operand {
        if self.random.u8(..3) == 0 {
            self.source().into()
        } else {
            imm([0, 0, 1, -1][self.random.usize(..4)])
        }
    }

    fn result(&mut self) -> Reg {
        let choices = [
            Reg::i(0),
            Reg::i(1),
            Reg::i(0),
            Reg::g(1),
            Reg::g(4),
            Reg::l(1),
            Reg::o(1),
            Reg::O7,
            self.source(),
        ];
        self.known.push(choices[self.random.usize(..choices.len())]);
        self.known[self.known.len() - 1]
    }
}
