//! Comparisons, and what depends on them: branches, conditional moves and traps.
//!
//! Condition codes are not allocated. A comparison is made again right before each use.

use base::Probability;
use dag::Node;
use regalloc::Operand;
use rtl::{BinaryOp, Condition, FloatCondition, IntCondition};
use smallvec::SmallVec;

use super::primitive::ABORT;
use super::{Selector, Source, immediate};
use crate::isa::{Class, Codes, Features, FloatCond, Inst, IntCond, Op, RegCond, Simm13, Test};
use crate::registers::class_of;
use crate::selected::{Exit, Step, Var};

/// A test, after the instructions that set the codes for it.
struct Check {
    compares: [Option<Inst<Var>>; 2],
    test: Test<Var>,
}

impl Check {
    fn after(compare: Inst<Var>, test: Test<Var>) -> Check {
        Check { compares: [Some(compare), None], test }
    }

    fn then(&self, rest: &[Inst<Var>]) -> SmallVec<[Step; 3]> {
        self.compares.iter().flatten().chain(rest).map(|&inst| inst.into()).collect()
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
        match (check.test, check.compares) {
            (Test::Register(_, tested), _) => self.out.operation(tested.value().map(Operand::read), []),
            (_, [Some(compare), None]) => self.out.emit(compare),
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
        if let Some(Comparison { condition: IntCondition::LtS, left, right: None, codes }) =
            self.comparison(node)
        {
            let (op, top) = if codes == Codes::Icc { (Op::Srl, 31) } else { (Op::Srlx, 63) };
            let value = self.register(left);
            return self.out.emit(Inst::binary(op, value, immediate(top), result));
        }
        if let Some(check) = self.check_by_carry(node) {
            return self.with_carry(&check, BinaryOp::Add, Var::ZERO, result);
        }
        let check = self.check_comparison(node, true);
        let set =
            [Inst::mov(immediate(0), result), Inst::move_if(Class::Int, check.test, immediate(1), result)];
        self.out.sequence(&check.then(&set), None);
    }

    /// Adds or subtracts a truth value straight from the carry, if one operand is such a value.
    pub(super) fn add_carry(&mut self, op: BinaryOp, left: Node, right: Node, result: Var) -> bool {
        let is_truth = |node: Node| self.dag[node].op.is_comparison() && self.uses.is_private(node);
        let (value, truth) =
            if op == BinaryOp::Add && is_truth(left) { (right, left) } else { (left, right) };
        let Some(check) = is_truth(truth).then(|| self.check_by_carry(truth)).flatten() else { return false };
        let value = self.register(value);
        self.with_carry(&check, op, value, result);
        true
    }

    fn with_carry(&mut self, check: &Check, op: BinaryOp, value: Var, result: Var) {
        let (op, constant) = match (op, check.test == Test::Int(IntCond::LtU, Codes::Icc)) {
            (BinaryOp::Add, true) => (Op::Addx, 0),
            (BinaryOp::Add, false) => (Op::Subx, -1),
            (_, true) => (Op::Subx, 0),
            (_, false) => (Op::Addx, -1),
        };
        self.out.sequence(&check.then(&[Inst::binary(op, value, immediate(constant), result)]), None);
    }

    /// A check whose test is of the 32-bit carry alone.
    fn check_by_carry(&mut self, node: Node) -> Option<Check> {
        use IntCondition::*;
        if let dag::Op::ComparePair(LtU | GeU) = self.dag[node].op {
            return Some(self.check_comparison(node, false));
        }
        let Comparison { condition, left, right, .. } =
            self.comparison(node).filter(|it| it.codes == Codes::Icc)?;
        let next =
            right.and_then(|right| Simm13::new(self.dag.constant(right).filter(|&value| value >= 0)? + 1));
        let (left, right, holds_on_carry): (Var, Source, bool) = match (condition, right) {
            (Eq | Ne, None) => (Var::ZERO, self.register(left).into(), condition == Ne),
            (Eq | Ne, Some(right)) if !self.features.has(Features::V9) => {
                let (left, right) = (self.register(left), self.source(right));
                (Var::ZERO, self.compute(Op::Xor, left, right).into(), condition == Ne)
            }
            (LtU | GeU, Some(right)) => (self.register(left), self.source(right), condition == LtU),
            (GtU | LeU, _) if let Some(next) = next => (self.register(left), next.into(), condition == LeU),
            (GtU | LeU, Some(right)) => (self.register(right), self.register(left).into(), condition == GtU),
            _ => return None,
        };
        let test = Test::Int(if holds_on_carry { IntCond::LtU } else { IntCond::GeU }, Codes::Icc);
        Some(Check::after(Inst::compare(Op::Subcc, left, right), test))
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

    /// `None` for floats and for pairs.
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
            let op = self.for_precision(left, [Op::Fcmps, Op::Fcmpd]);
            let compare = Inst::compare(op, self.register(left), self.register(right));
            return Check::after(compare, Test::Float(float_cond(condition)));
        }
        if let dag::Op::ComparePair(condition) = self.dag[node].op {
            let compares = [(Op::Subcc, 0), (Op::Subxcc, 2)].map(|(op, first)| {
                let (left, right) = (self.operand(node, first), self.operand(node, first + 1));
                Some(Inst::compare(op, self.register(left), self.source(right)))
            });
            return Check { compares, test: Test::Int(int_cond(condition), Codes::Icc) };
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
                    compares: [None; 2],
                    test: Test::Register(reg_cond(condition), self.register(left)),
                };
            }
            None => Inst::compare(Op::Subcc, self.register(left), immediate(0)),
        };
        Check::after(compare, Test::Int(int_cond(condition), codes))
    }
}

fn int_cond(condition: IntCondition) -> IntCond {
    match condition {
        IntCondition::Eq => IntCond::Eq,
        IntCondition::Ne => IntCond::Ne,
        IntCondition::LtS => IntCond::Lt,
        IntCondition::LeS => IntCond::Le,
        IntCondition::GtS => IntCond::Gt,
        IntCondition::GeS => IntCond::Ge,
        IntCondition::LtU => IntCond::LtU,
        IntCondition::LeU => IntCond::LeU,
        IntCondition::GtU => IntCond::GtU,
        IntCondition::GeU => IntCond::GeU,
    }
}

fn reg_cond(condition: IntCondition) -> RegCond {
    match condition {
        IntCondition::Eq => RegCond::Eq,
        IntCondition::Ne => RegCond::Ne,
        IntCondition::LtS => RegCond::Lt,
        IntCondition::LeS => RegCond::Le,
        IntCondition::GtS => RegCond::Gt,
        IntCondition::GeS => RegCond::Ge,
        _ => unreachable!("a comparison with zero is signed"),
    }
}

fn float_cond(condition: FloatCondition) -> FloatCond {
    match condition {
        FloatCondition::Eq => FloatCond::E,
        FloatCondition::Gt => FloatCond::G,
        FloatCondition::Ge => FloatCond::Ge,
        FloatCondition::Lt => FloatCond::L,
        FloatCondition::Le => FloatCond::Le,
        FloatCondition::LessOrGreater => FloatCond::Lg,
        FloatCondition::Ordered => FloatCond::Ordered,
        FloatCondition::Unordered => FloatCond::Unordered,
        FloatCondition::UnorderedOrEq => FloatCond::Ue,
        FloatCondition::UnorderedOrGt => FloatCond::Ug,
        FloatCondition::UnorderedOrGe => FloatCond::Uge,
        FloatCondition::UnorderedOrLt => FloatCond::Ul,
        FloatCondition::UnorderedOrLe => FloatCond::Ule,
        FloatCondition::Ne => FloatCond::Ne,
    }
}
