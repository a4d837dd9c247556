//! Constructors that fold constants and simplify before they add a node.

use base::{low_mask, sign_extend};
use rtl::{BinaryOp, Condition, Extension, Identity, IntCondition, NoWrap, Type};

use crate::builder::Builder;
use crate::known::Known;
use crate::{Node, Op};

impl Builder {
    pub fn ty(&self, node: Node) -> Type {
        self.dag[node].ty
    }

    /// A scalar integer of at most 64 bits.
    pub fn integer(&mut self, ty: Type, value: i64) -> Node {
        self.pure(Op::Constant(sign_extend(value, ty.bits())), ty, &[])
    }

    /// A word.
    pub fn constant(&mut self, value: i64) -> Node {
        self.integer(self.word, value)
    }

    pub fn undefined(&mut self, ty: Type) -> Node {
        self.pure(Op::Undefined, ty, &[])
    }

    pub fn binary(&mut self, op: BinaryOp, left: Node, right: Node) -> Node {
        self.promising_binary(op, NoWrap::NONE, left, right)
    }

    #[inline]
    pub fn with_constant(&mut self, op: BinaryOp, left: Node, right: i64) -> Node {
        // Expansions shift and add by zero all the time, which should cost no search for that constant.
        if right == 0 && op.identity(NoWrap::NONE, 0, self.ty(left).bits()) == Some(Identity::Left) {
            return left;
        }
        let right = self.integer(self.ty(left), right);
        self.binary(op, left, right)
    }

    pub fn negate(&mut self, value: Node) -> Node {
        let zero = self.constant(0);
        self.binary(BinaryOp::Sub, zero, value)
    }

    pub fn promising_binary(&mut self, op: BinaryOp, no_wrap: NoWrap, left: Node, right: Node) -> Node {
        let ty = self.ty(left);
        match (self.dag.constant(left), self.dag.constant(right)) {
            (Some(left), Some(right)) => {
                if let Some(value) = op.fold(left, right, ty.bits()) {
                    return self.integer(ty, value);
                }
            }
            (Some(_), None) if op.is_commutative() => return self.promising_binary(op, no_wrap, right, left),
            (None, Some(constant)) => {
                if let Some(simpler) = self.simplify_with_constant(op, no_wrap, left, constant) {
                    return simpler;
                }
            }
            _ if self.combines => {
                if let Some(simpler) = self.absorb_negation(op, left, right) {
                    return simpler;
                }
            }
            _ => {}
        }
        self.pure(Op::Binary(op, no_wrap), ty, &[left, right])
    }

    fn absorb_negation(&mut self, op: BinaryOp, left: Node, right: Node) -> Option<Node> {
        let negated = |node| {
            let (zero, inner) = self.dag.as_binary(node, BinaryOp::Sub)?;
            (self.dag.constant(zero) == Some(0)).then_some(inner)
        };
        let (op, left, right) = match op {
            BinaryOp::Add if let Some(inner) = negated(right) => (BinaryOp::Sub, left, inner),
            BinaryOp::Add => (BinaryOp::Sub, right, negated(left)?),
            BinaryOp::Sub => (BinaryOp::Add, left, negated(right)?),
            _ => return None,
        };
        Some(self.binary(op, left, right))
    }

    fn simplify_with_constant(
        &mut self,
        op: BinaryOp,
        no_wrap: NoWrap,
        left: Node,
        right: i64,
    ) -> Option<Node> {
        use BinaryOp::*;
        let ty = self.ty(left);
        Some(match (op, right) {
            _ if let Some(identity) = op.identity(no_wrap, right, ty.bits()) => match identity {
                Identity::Left => left,
                Identity::Constant(constant) => self.integer(ty, constant),
                Identity::Add(no_wrap, addend) => {
                    let addend = self.integer(ty, addend);
                    self.promising_binary(Add, no_wrap, left, addend)
                }
            },
            (Add, _) if let Op::Address(reference, offset) = self.dag[left].op => {
                let offset = i32::try_from(right).ok()?.checked_add(offset)?;
                self.pure(Op::Address(reference, offset), ty, &[])
            }
            _ if !self.combines => return None,
            (Add, _) => {
                let (inner, first) = self.dag.as_binary_constant(left, Add)?;
                // Reaching past a counter's step would keep its old value alive beside the new one.
                let is_step = self.dag[inner].op == Op::Param;
                let total = first.checked_add(right).filter(|total| self.immediates.contains(total))?;
                (!is_step).then(|| self.with_constant(Add, inner, total))?
            }
            (And, _) => return self.simplify_mask(left, right),
            (Xor, 1) if self.dag[left].op.is_comparison() => self.negated_comparison(left),
            (Shl, 1..64) if let Some((inner, first @ 1..64)) = self.dag.as_binary_constant(left, Shl) => {
                (first + right < ty.bits().into()).then(|| self.with_constant(Shl, inner, first + right))?
            }
            (Shl, 1..64) => {
                let needed = self.low_bits(left, ty.bits() - (right as u32 & (ty.bits() - 1)));
                (needed != left).then(|| self.with_constant(Shl, needed, right))?
            }
            (ShrU | ShrS, 32) if ty == Type::I64 => {
                let high = self.high_half(left)?;
                self.extend_in(if op == ShrS { Extension::Sign } else { Extension::Zero }, 32, high)
            }
            (ShrU | ShrS, 1..32) if let Op::ExtendIn(extension, 32) = self.dag[left].op => {
                let inner = self.dag.operand(left, 0);
                let count = self.constant(right);
                (op == ShrS || extension == Extension::Zero)
                    .then(|| self.shift_low(extension, inner, count))?
            }
            _ => return None,
        })
    }

    /// A word whose low half is this one's high half, where optimisers have moved 32-bit arithmetic up there.
    fn high_half(&mut self, word: Node) -> Option<Node> {
        let (shifted, addend) = self.dag.as_binary_constant(word, BinaryOp::Add).unwrap_or((word, 0));
        let (value, count) = self.dag.as_binary_constant(shifted, BinaryOp::Shl)?;
        let is_shorter = count == 32 || (1..32).contains(&count) && addend != 0;
        (is_shorter && addend as i32 == 0 && self.immediates.contains(&(addend >> 32))).then(|| {
            let low = self.with_constant(BinaryOp::ShrU, value, 32 - count);
            self.with_constant(BinaryOp::Add, low, addend >> 32)
        })
    }

    /// A node with the same low bits, in which an addend has become small by its other bits.
    fn with_small_addend(&mut self, node: Node, bits: u32) -> Node {
        let Some((value, addend)) = self.dag.as_binary_constant(node, BinaryOp::Add) else { return node };
        let small = sign_extend(addend, bits);
        let shrinks = self.immediates.contains(&small) && !self.immediates.contains(&addend);
        if shrinks { self.with_constant(BinaryOp::Add, value, small) } else { node }
    }

    fn simplify_mask(&mut self, value: Node, mask: i64) -> Option<Node> {
        let possible = self.known(value).possible;
        if possible & !mask as u64 == 0 {
            return Some(value);
        }
        if possible & mask as u64 == 0 {
            return Some(self.constant(0));
        }
        let bits = 64 - mask.leading_zeros();
        let needed = self.with_small_addend(self.low_bits(value, bits), bits);
        if bits == 32 && mask as u64 == low_mask(32) {
            return Some(self.pure(Op::ExtendIn(Extension::Zero, 32), self.word, &[needed]));
        }
        (needed != value).then(|| self.with_constant(BinaryOp::And, needed, mask))
    }

    pub fn known(&self, node: Node) -> Known {
        self.known.as_ref().expect("only a legal graph is asked about its bits")[node]
    }

    pub fn is_extended(&self, node: Node, extension: Extension, bits: u32) -> bool {
        self.known(node).is_extended(extension, bits)
    }

    /// A node with the same low bits, without the work that only sets the others.
    pub fn low_bits(&self, mut node: Node, bits: u32) -> Node {
        loop {
            node = match self.dag[node].op {
                Op::ExtendIn(_, kept) if u32::from(kept) >= bits => self.dag.operand(node, 0),
                Op::Binary(BinaryOp::And, _) => match self.dag.as_binary_constant(node, BinaryOp::And) {
                    Some((inner, mask)) if mask.trailing_ones() >= bits => inner,
                    _ => return node,
                },
                _ => return node,
            }
        }
    }

    pub fn extend_in(&mut self, extension: Extension, bits: u32, value: Node) -> Node {
        if self.is_extended(value, extension, bits) {
            return value;
        }
        if self.dag[value].op == Op::Undefined {
            return self.constant(0);
        }
        if extension == Extension::Zero && (bits <= 12 || self.dag.constant(value).is_some()) {
            return self.with_constant(BinaryOp::And, value, low_mask(bits) as i64);
        }
        if let Some(constant) = self.dag.constant(value) {
            return self.constant(sign_extend(constant, bits));
        }
        if bits == 1 && self.is_extended(value, Extension::Zero, 1) {
            return self.negate(value);
        }
        let value = self.low_bits(value, bits);
        if self.is_extended(value, extension, bits) {
            return value;
        }
        self.pure(Op::ExtendIn(extension, bits as u8), self.word, &[value])
    }

    pub fn assert_extended(&mut self, extension: Extension, bits: u32, value: Node) -> Node {
        if self.is_extended(value, extension, bits) || self.dag.constant(value).is_some() {
            return value;
        }
        self.pure(Op::Assert(extension, bits as u8), self.word, &[value])
    }

    pub fn shift_low(&mut self, extension: Extension, value: Node, count: Node) -> Node {
        let (value, count) = (self.low_bits(value, 32), self.low_bits(count, 5));
        match (self.dag.constant(value), self.dag.constant(count).map(|count| count & 31)) {
            (_, Some(0)) => self.extend_in(extension, 32, value),
            (Some(value), Some(count)) if extension == Extension::Sign => {
                self.constant((value as i32 >> count).into())
            }
            (Some(value), Some(count)) => self.constant((value as u32 >> count).into()),
            _ => self.pure(Op::ShiftLow(extension), self.word, &[value, count]),
        }
    }

    /// Compares whole words, giving zero or one.
    pub fn compare(&mut self, condition: IntCondition, left: Node, right: Node) -> Node {
        match (self.dag.constant(left), self.dag.constant(right)) {
            (Some(left), Some(right)) => return self.constant(condition.holds(left, right).into()),
            (Some(_), None) => return self.compare(condition.swapped(), right, left),
            (None, Some(constant @ (0 | 1)))
                if condition.is_equality() && self.dag[left].op.is_comparison() =>
            {
                let same = (condition == IntCondition::Eq) == (constant == 1);
                return if same { left } else { self.negated_comparison(left) };
            }
            _ => {}
        }
        self.pure(Op::Compare(Condition::Int(condition)), self.word, &[left, right])
    }

    pub fn compare_constant(&mut self, condition: IntCondition, left: Node, right: i64) -> Node {
        let right = self.constant(right);
        self.compare(condition, left, right)
    }

    fn negated_comparison(&mut self, comparison: Node) -> Node {
        let op = match self.dag[comparison].op {
            Op::Compare(condition) => Op::Compare(condition.negated()),
            Op::CompareLow(condition) => Op::CompareLow(condition.negated()),
            Op::ComparePair(condition) => Op::ComparePair(condition.negated()),
            other => unreachable!("{other:?} is no comparison"),
        };
        let operands = smallvec::SmallVec::<[Node; 4]>::from_slice(self.dag.operands(comparison));
        self.pure(op, self.word, &operands)
    }

    /// A legal choice on a condition that is zero or one.
    pub fn select(&mut self, condition: Node, if_true: Node, if_false: Node) -> Node {
        if let Some(constant) = self.dag.constant(condition) {
            return if constant != 0 { if_true } else { if_false };
        }
        if if_true == if_false || self.dag[if_false].op == Op::Undefined {
            return if_true;
        }
        match (self.dag[if_true].op, self.dag[if_false].op) {
            (Op::Undefined, _) => if_false,
            (Op::Constant(1), Op::Constant(0)) => condition,
            (Op::Constant(0), Op::Constant(1)) => self.with_constant(BinaryOp::Xor, condition, 1),
            _ => self.pure(Op::Select, self.ty(if_true), &[condition, if_true, if_false]),
        }
    }
}
