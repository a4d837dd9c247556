//! The shortest instruction sequences for integer constants.

use smallvec::SmallVec;

use super::Selector;
use crate::isa::{Class, Inst, Op, Simm13};
use crate::selected::Var;

type Sequence = SmallVec<[Inst<Var>; 4]>;

impl Selector<'_> {
    pub(super) fn constant(&mut self, value: i64, result: Var) {
        if let Some(immediate) = Simm13::new(value) {
            return self.out.constant(result, [Inst::mov(immediate, result)]);
        }
        let value = if self.target.is_64_bit() { value } else { i64::from(value as u32) };
        if let Some(sequence) = in_one_register(value, result) {
            return self.out.constant(result, sequence);
        }
        if value >> 32 == i64::from(value as i32) {
            let half = self.out.fresh(Class::Int).into();
            self.constant(value & 0xffff_ffff, half);
            let high = self.compute(Op::Sllx, half, Simm13::of(32));
            self.out.mark_invariant(high);
            return self.emit_invariant(Inst::binary(Op::Or, high, half, result));
        }
        let [high, low] = [value & !0xffff_ffff, value & 0xffff_ffff].map(|half| {
            let part = self.out.fresh(Class::Int).into();
            self.constant(half, part);
            part
        });
        self.emit_invariant(Inst::binary(Op::Or, high, low, result));
    }
}

fn small(value: i64, rd: Var) -> Option<Sequence> {
    matches!(value >> 32, 0 | -1).then(|| Inst::set(value, rd))
}

fn in_one_register(value: i64, rd: Var) -> Option<Sequence> {
    small(value, rd).or_else(|| shifted(value, rd)).or_else(|| {
        let with_last = |op, last: i64, rest| {
            let mut sequence = shifted(rest, rd)?;
            sequence.push(Inst::binary(op, rd, Simm13::new(last)?, rd));
            Some(sequence)
        };
        let candidates = [
            with_last(Op::Or, value & 0xfff, value & !0xfff),
            with_last(Op::Xor, value | !0xfff, !value & !0xfff),
        ];
        candidates.into_iter().flatten().min_by_key(SmallVec::len)
    })
}

/// A small constant and a shift.
fn shifted(value: i64, rd: Var) -> Option<Sequence> {
    let (trailing, leading) = (value.trailing_zeros() % 64, value.leading_zeros() % 64);
    let before_sethi = trailing.saturating_sub(10);
    let candidates = [
        (value >> trailing, Op::Sllx, trailing),
        ((value as u64 >> before_sethi) as i64, Op::Sllx, before_sethi),
        ((value as u64 >> trailing) as i64, Op::Sllx, trailing),
        (value << leading | !(-1 << leading), Op::Srlx, leading),
    ];
    let sequences = candidates.into_iter().filter_map(|(start, op, count)| {
        let mut sequence = small(start, rd)?;
        sequence.push(Inst::binary(op, rd, Simm13::of(count as i32), rd));
        Some(sequence)
    });
    sequences.min_by_key(SmallVec::len)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::{Bits, Operand, Reg};

    fn run(sequence: &[Inst<Var>]) -> i64 {
        sequence.iter().fold(0, |held, inst| {
            let left = if inst.rs1 == Var::ZERO { 0 } else { held };
            match (inst.op, inst.operand()) {
                (Op::Sethi, _) => i64::from(inst.get(Bits::IMM22)) << 10,
                (Op::Or, Operand::Imm(right)) => left | i64::from(right.get()),
                (Op::Xor, Operand::Imm(right)) => left ^ i64::from(right.get()),
                (Op::Sllx, Operand::Imm(right)) => left << right.get(),
                (Op::Srlx, Operand::Imm(right)) => (left as u64 >> right.get()) as i64,
                other => panic!("{other:?}"),
            }
        })
    }

    #[test]
    fn every_sequence_gives_its_constant() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let pattern = random.i64(..) >> random.u32(..64) << random.u32(..64);
            let value = (pattern as u64 >> random.u32(..8).pow(2)) as i64 ^ random.i64(-2..2);
            for value in [value, value & !0xffff_ffff, value & 0xffff_ffff] {
                match in_one_register(value, Reg::g(1).into()) {
                    Some(sequence) => assert_eq!(run(&sequence), value),
                    None => assert!(value >> 32 != 0 && value as u32 != 0, "{value:#x}"),
                }
            }
        }
    }

    #[test]
    fn masks_and_powers_take_two_instructions() {
        for value in [i64::MIN, i64::MAX, 1 << 40, (1 << 52) - 1, -1 << 33, 0x7ff << 52] {
            assert_eq!(in_one_register(value, Reg::g(1).into()).unwrap().len(), 2, "{value:#x}");
        }
    }
}
