//! Comparisons, and what depends on them: branches, conditional moves and traps.
//!
//! Condition codes are not allocated. A comparison is made again right before each use.

use base::Probability;
use dag::Node;
use regalloc::Operand;
use rtl::{BinaryOp, Condition, Extension, FloatCondition, IntCondition};
use smallvec::SmallVec;

use super::primitive::ABORT;
use super::{Selector, Source, immediate};
use crate::isa::{Class, Codes, Features, FloatCond, Inst, IntCond, Op, RegCond, Test};
use crate::registers::class_of;
use crate::selected::{Exit, Step, Var};

/// A test, after the instruction that sets the codes for it.
struct Check {
    compare: Option<Inst<Var>>,
    test: Test<Var>,
}

impl Check {
    fn then(&self, rest: &[Inst<Var>]) -> SmallVec<[Step; 3]> {
        self.compare.iter().chain(rest).map(|&inst| inst.into()).collect()
    }
}

/// A comparison of integers. With no right side, it is with zero.
#[derive(Clone, Copy)]
struct Comparison {
    condition: IntCondition,
    left: Node,
    right: Option<Node>,
    codes: Codes,
}

impl Selector<'_> {
    pub(super) fn branch(&mut self, condition: Node, chance: Probability) -> Exit {
        let check = self.check(condition, true);
        match check.test {
            Test::Register(_, tested) => self.out.operation(tested.value().map(Operand::read), []),
            _ => self.out.sequence(&check.then(&[]), None),
        }
        Exit::Branch(check.test, chance)
    }

    pub(super) fn trap_if(&mut self, condition: Node) {
        let comparison = self.foldable(condition).and_then(|node| self.comparison(node));
        let check = self.compare(comparison.unwrap_or(self.is_set(condition)), false);
        let Test::Int(cond, codes) = check.test else { unreachable!("integers set the integer codes") };
        self.out.sequence(&check.then(&[Inst::trap(cond, codes, ABORT)]), None);
    }

    pub(super) fn choose(&mut self, node: Node, result: Var) {
        let [condition, mut moved, mut initial] = [0, 1, 2].map(|position| self.operand(node, position));
        let swaps = self.overwriting_gain(moved) > self.overwriting_gain(initial);
        let mut check = self.check(condition, true);
        if swaps {
            (moved, initial, check.test) = (initial, moved, check.test.negated());
        }
        let class = class_of(self.dag[node].ty);
        let op = Inst::move_if(class, check.test, Var::ZERO, result).op;
        let source: Source = match self.dag.constant(moved) {
            Some(value) if op.takes_immediate(value) => immediate(value as i32),
            _ => self.register(moved).into(),
        };
        let initial = self.value(initial);
        self.out.sequence(&check.then(&[Inst::move_if(class, check.test, source, result)]), Some(initial));
    }

    /// How well a side of a choice suits being the register that the other side overwrites.
    fn overwriting_gain(&self, node: Node) -> u8 {
        let is_last_use = !self.is_wanted[node] && !self.uses.has_hotter_user(node);
        match self.dag[node].op {
            dag::Op::Constant(value) if Op::Movr.takes_immediate(value) => 1,
            _ if !is_last_use => 0,
            // The result is likely to go round the loop to it.
            dag::Op::Param => 3,
            _ => 2,
        }
    }

    /// Sets the result to one or zero.
    pub(super) fn truth_value(&mut self, node: Node, result: Var) {
        if let Some(comparison) = self.comparison(node)
            && self.truth_from_carry_or_sign(comparison, result)
        {
            return;
        }
        let check = self.check_comparison(node, true);
        let set =
            [Inst::mov(immediate(0), result), Inst::move_if(Class::Int, check.test, immediate(1), result)];
        self.out.sequence(&check.then(&set), None);
    }

    fn truth_from_carry_or_sign(&mut self, comparison: Comparison, result: Var) -> bool {
        use IntCondition::*;
        let Comparison { condition, left, right, codes } = comparison;
        if (condition, right) == (LtS, None) {
            let (op, top) =
                if codes == Codes::Icc { (Op::Srl, 31) } else { (self.right_shift(Extension::Zero), 63) };
            let value = self.register(left);
            self.out.emit(Inst::binary(op, value, immediate(top), result));
            return true;
        }
        let (compare, wants_carry) = match (condition, right) {
            _ if codes != Codes::Icc => return false,
            (Eq | Ne, None) => (Inst::compare(Op::Subcc, Var::ZERO, self.register(left)), condition == Ne),
            (LtU | GeU, Some(right)) => {
                (Inst::compare(Op::Subcc, self.register(left), self.source(right)), condition == LtU)
            }
            (GtU | LeU, Some(right)) if self.dag.constant(right).is_none() => {
                (Inst::compare(Op::Subcc, self.register(right), self.register(left)), condition == GtU)
            }
            _ => return false,
        };
        let (op, addend) = if wants_carry { (Op::Addx, 0) } else { (Op::Subx, -1) };
        self.out
            .sequence(&[compare.into(), Inst::binary(op, Var::ZERO, immediate(addend), result).into()], None);
        true
    }

    /// Tests whether a node is not zero.
    fn check(&mut self, condition: Node, may_test_register: bool) -> Check {
        match self.foldable(condition) {
            Some(comparison) => self.check_comparison(comparison, may_test_register),
            None => self.compare(self.is_set(condition), may_test_register),
        }
    }

    /// The node, if it is a comparison that is better made again than kept in a register.
    fn foldable(&self, node: Node) -> Option<Node> {
        let is_free = || self.comparison(node).is_some_and(|it| it.right.is_none() && it.codes == Codes::Xcc);
        let is_kept =
            self.uses.has_hotter_user(node) || self.uses.is_data(node) && self.dag[node].block != self.block;
        (self.dag[node].op.is_comparison() && (!is_kept || !self.uses.is_data(node) && is_free()))
            .then_some(node)
    }

    fn is_set(&self, node: Node) -> Comparison {
        Comparison { condition: IntCondition::Ne, left: node, right: None, codes: self.word_codes() }
    }

    fn word_codes(&self) -> Codes {
        self.for_word(Codes::Xcc, Codes::Icc)
    }

    /// `None` for floats.
    fn comparison(&self, node: Node) -> Option<Comparison> {
        use IntCondition::*;
        let (condition, codes) = match self.dag[node].op {
            dag::Op::Compare(Condition::Int(condition)) => (condition, self.word_codes()),
            dag::Op::CompareLow(condition) => (condition, Codes::Icc),
            _ => return None,
        };
        let right = self.operand(node, 1);
        let (condition, right) = match (condition, self.dag.constant(right)) {
            (LtU, Some(1)) | (LeU, Some(0)) => (Eq, None),
            (GeU, Some(1)) | (GtU, Some(0)) => (Ne, None),
            (LtS, Some(1)) => (LeS, None),
            (GeS, Some(1)) => (GtS, None),
            (GtS, Some(-1)) => (GeS, None),
            (LeS, Some(-1)) => (LtS, None),
            (Eq | Ne | LtS | LeS | GtS | GeS, Some(0)) => (condition, None),
            _ => (condition, Some(right)),
        };
        Some(Comparison { condition, left: self.operand(node, 0), right, codes })
    }

    fn check_comparison(&mut self, node: Node, may_test_register: bool) -> Check {
        if let dag::Op::Compare(Condition::Float(condition)) = self.dag[node].op {
            let (left, right) = (self.operand(node, 0), self.operand(node, 1));
            let op = [Op::Fcmps, Op::Fcmpd][self.is_double(left)];
            let compare = Inst::compare(op, self.register(left), self.register(right));
            return Check { compare: Some(compare), test: Test::Float(float_cond(condition)) };
        }
        self.compare(self.comparison(node).expect("a comparison of integers"), may_test_register)
    }

    fn compare(&mut self, comparison: Comparison, may_test_register: bool) -> Check {
        let Comparison { condition, left, right, codes } = comparison;
        let is_own_mask = self.dag.as_binary(left, BinaryOp::And).is_some() && self.uses.is_private(left);
        let compare = match right {
            Some(right) => Inst::compare(Op::Subcc, self.register(left), self.source(right)),
            None if is_own_mask => {
                let (op, value, mask) =
                    self.logic(BinaryOp::And, self.operand(left, 0), self.operand(left, 1));
                let op = if op == Op::And { Op::Andcc } else { Op::Andncc };
                Inst::compare(op, self.register(value), self.source(mask))
            }
            None if may_test_register && codes == Codes::Xcc && self.features.has(Features::V9) => {
                return Check {
                    compare: None,
                    test: Test::Register(reg_cond(condition), self.register(left)),
                };
            }
            None => Inst::compare(Op::Subcc, self.register(left), immediate(0)),
        };
        Check { compare: Some(compare), test: Test::Int(int_cond(condition), codes) }
    }
}

fn int_cond(condition: IntCondition) -> IntCond {
    use IntCond::*;
    [Eq, Ne, Lt, Le, Gt, Ge, LtU, LeU, GtU, GeU][condition as usize]
}

/// For a signed comparison with zero.
fn reg_cond(condition: IntCondition) -> RegCond {
    use RegCond::*;
    [Eq, Ne, Lt, Le, Gt, Ge][condition as usize]
}

fn float_cond(condition: FloatCondition) -> FloatCond {
    use FloatCond::*;
    [E, G, Ge, L, Le, Lg, Ordered, Unordered, Ue, Ug, Uge, Ul, Ule, Ne][condition as usize]
}
