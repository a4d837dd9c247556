//! Range propagation: what is known of each integer, at the current point of a walk in dominance order.
//!
//! A value's range follows from its operands'. A block that has one way in also learns what that edge implies, and
//! forgets it when the walk leaves the blocks that it dominates. A parameter gets the union of its arguments. Round a
//! loop, only a counter that promises not to wrap keeps a bound.

use std::sync::Arc;

use base::{Block, ControlFlow, Groups, IndexVec, index_vec, low_mask};
use rtl::{
    BinaryOp, CallFlags, Condition, Conversion, Function, IntCondition, NoWrap, Op, Outcomes, Type, UnaryOp,
    Value,
};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::address::{constant_sum, resolved};
use super::graph::{self, Entrance};
use super::known::Known;
use super::range::Range;
use crate::fold::{self, is_small_int};

/// How many operations back a test's outcome is followed.
const DEEPEST: u32 = 4;

/// A page at address zero is never mapped, so a pointer that has been followed this little way is not null.
const NULL_PAGE_BYTES: i64 = 4096;

const ORDERED: Outcomes = Outcomes::LESS.union(Outcomes::GREATER);

pub(crate) struct Facts {
    flow: Arc<ControlFlow>,
    pub entrances: Groups<Block, Entrance>,
    pub is_cycle_head: IndexVec<Block, bool>,
    is_null_valid: bool,
    known: IndexVec<Value, Option<Known>>,
    /// How two values may compare, the one with the lower number first: as signed and as unsigned integers.
    relations: FxHashMap<(Value, Value), [Outcomes; 2]>,
    undo: Vec<Undo>,
    scopes: Vec<(Block, usize)>,
    arrivals: IndexVec<Block, Arrival>,
    /// For a block that has been left: the only edge that it can take, if so.
    departures: IndexVec<Block, Option<u32>>,
}

enum Undo {
    Known(Value, Option<Known>),
    Relation((Value, Value), [Outcomes; 2]),
}

#[derive(Clone, Copy)]
enum Arrival {
    Never,
    /// Only from this block, and only if what it tests is in the range.
    From(Block, Option<Range>),
    Various,
}

impl Facts {
    pub fn new(function: &Function, is_null_valid: bool) -> Facts {
        let flow = function.flow().clone();
        let mut arrivals = index_vec![Arrival::Never; function.blocks.len()];
        arrivals[Block::ENTRY] = Arrival::Various;
        Facts {
            entrances: graph::entrances(function),
            is_cycle_head: graph::cycle_heads(&flow),
            flow,
            is_null_valid,
            known: index_vec![None; function.values.len()],
            relations: FxHashMap::default(),
            undo: Vec::new(),
            scopes: Vec::new(),
            arrivals,
            departures: index_vec![None; function.blocks.len()],
        }
    }

    /// The value is a scalar integer of at most 64 bits.
    #[inline]
    pub fn of(&self, function: &Function, value: Value) -> Known {
        let (op, bits) = (function[value].op, function[value].ty.bits());
        let non_null =
            |possible| Known { range: Range::all_but(0, bits), possible: possible & low_mask(bits) };
        match op {
            Op::Int(constant) => Known::exactly(constant, bits),
            Op::Slot(slot) => non_null(!low_mask(function.slots[slot].align.log2())),
            Op::Symbol(symbol, offset) if !function.symbols[symbol].weak && !self.is_null_valid => {
                non_null(!low_mask(function.symbols[symbol].align.at_offset(offset as u64).log2()))
            }
            _ => self.known.get(value).copied().flatten().unwrap_or_else(|| Known::any(bits)),
        }
    }

    /// What a value that is no constant is known to equal here.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<i64> {
        self.known.get(value)?.as_ref()?.constant()
    }

    /// Whether an edge may be taken, as far as the walk has found.
    #[inline]
    pub fn is_live(&self, entrance: Entrance) -> bool {
        self.departures[entrance.source].is_none_or(|only| only as usize == entrance.position())
    }

    /// Tells whether the block can run. If so, its instructions follow, and then [`Facts::leave`].
    pub fn enter(&mut self, function: &Function, block: Block) -> bool {
        let parent = self.flow.dominators.parent(block);
        while let Some((_, mark)) = self.scopes.pop_if(|(top, _)| *top != parent) {
            self.roll_back(mark);
        }
        self.scopes.push((block, self.undo.len()));
        let is_loop = |this: &Facts| {
            let dominators = &this.flow.dominators;
            this.entrances[block].iter().all(|it| {
                dominators.position(it.source) < dominators.position(block)
                    || dominators.dominates(block, it.source)
            })
        };
        match self.arrivals[block] {
            // The second way into an irreducible cycle is seen too late.
            _ if self.is_cycle_head[block] && !is_loop(self) => {
                for &param in function.block_params(block).iter().filter(|&&it| is_small_int(function[it].ty))
                {
                    self.set(param, Known::any(function[param].ty.bits()));
                }
            }
            Arrival::Never => {
                self.departures[block] = Some(u32::MAX);
                return false;
            }
            _ if self.is_cycle_head[block] => self.widen_params(function, block),
            Arrival::From(source, Some(range)) => {
                self.assume(function, function.operand(function.blocks[source].exit, 0), range);
            }
            _ => {}
        }
        true
    }

    /// So far the parameters have only what comes from outside the loop.
    fn widen_params(&mut self, function: &Function, header: Block) {
        for (position, &param) in function.block_params(header).iter().enumerate() {
            let Some(mut known) = self.known.get(param).copied().flatten() else { continue };
            let bits = known.bits();
            for entrance in &self.entrances[header] {
                let argument = resolved(function, entrance.argument(function, position));
                if !self.flow.dominators.dominates(header, entrance.source) || argument == param {
                    continue;
                }
                let step =
                    constant_sum(function, argument).filter(|&(base, _)| resolved(function, base) == param);
                known = match (function[argument].op, step) {
                    (Op::Int(constant), _) => known.union(Known::exactly(constant, bits)),
                    // With several ways round, each would have to be applied to what the others give.
                    (op, Some((_, step))) if self.entrances[header].len() == 2 => stepped(known, op, step),
                    _ => Known::any(bits),
                };
            }
            self.known[param] = Some(known);
        }
    }

    /// Passes on what each edge implies. With `only`, the others are never taken.
    pub fn leave(&mut self, function: &Function, block: Block, only: Option<usize>) {
        self.departures[block] = only.map(|only| only as u32);
        let ranges = if only.is_some() { SmallVec::new() } else { self.edge_ranges(function, block) };
        for (position, &edge) in function.edges(block).iter().enumerate() {
            if only.is_some_and(|only| only != position) {
                continue;
            }
            let range = ranges.get(position).copied().flatten();
            let is_first = matches!(self.arrivals[edge.target], Arrival::Never);
            self.arrivals[edge.target] = match self.arrivals[edge.target] {
                Arrival::Never => Arrival::From(block, range),
                Arrival::From(source, earlier) if source == block => {
                    Arrival::From(block, earlier.zip(range).map(|(earlier, range)| earlier.union(range)))
                }
                _ => Arrival::Various,
            };
            let dominators = &self.flow.dominators;
            if edge.arguments.is_empty() || dominators.position(edge.target) <= dominators.position(block) {
                continue;
            }
            let is_tested = |argument: &Value| {
                let tested = function.operands(function.blocks[block].exit);
                tested.contains(argument) || tested.iter().any(|&it| function.operands(it).contains(argument))
            };
            let mark = self.assume_edge(
                function,
                block,
                range.filter(|_| function.arguments(edge).iter().any(is_tested)),
            );
            let pairs = function.block_params(edge.target).iter().zip(function.arguments(edge));
            let joined: SmallVec<[_; 8]> = pairs
                .filter(|&(&param, _)| is_small_int(function[param].ty))
                .map(|(&param, &argument)| (param, self.of(function, resolved(function, argument))))
                .collect();
            self.roll_back(mark);
            for (param, known) in joined {
                let earlier = if is_first { known } else { self.of(function, param) };
                self.set(param, earlier.union(known));
            }
        }
    }

    /// For each edge of a branch or a switch, the values for which it is taken.
    pub fn edge_ranges(&self, function: &Function, block: Block) -> SmallVec<[Option<Range>; 2]> {
        let exit = function.blocks[block].exit;
        match function[exit].op {
            Op::Branch => smallvec![Some(Range::single(-1, 1)), Some(Range::single(0, 1))],
            Op::Switch(cases) => {
                let mut ranges: SmallVec<[Option<Range>; 2]> = smallvec![None; function.edges(block).len()];
                let bits = function[function.operand(exit, 0)].ty.bits();
                for case in function.cases[cases].iter().filter(|case| case.edge != 0) {
                    let (range, single) = (&mut ranges[case.edge as usize], Range::single(case.value, bits));
                    *range = Some(range.map_or(single, |range| range.union(single)));
                }
                let has_zero = function.cases[cases].iter().any(|case| case.value == 0 && case.edge != 0);
                ranges[0] = has_zero.then(|| Range::all_but(0, bits));
                ranges
            }
            _ => SmallVec::new(),
        }
    }

    /// Takes one of [`Facts::edge_ranges`], and gives the mark to roll back to.
    pub fn assume_edge(&mut self, function: &Function, block: Block, range: Option<Range>) -> usize {
        let mark = self.undo.len();
        if let Some(range) = range {
            self.assume(function, function.operand(function.blocks[block].exit, 0), range);
        }
        mark
    }

    pub fn roll_back(&mut self, mark: usize) {
        for undo in self.undo.drain(mark..).rev() {
            match undo {
                Undo::Known(value, known) => self.known[value] = known,
                Undo::Relation(pair, outcomes) => _ = self.relations.insert(pair, outcomes),
            }
        }
    }

    /// For good, at the value's definition.
    #[inline]
    pub fn set(&mut self, value: Value, known: Known) {
        if value >= self.known.next_idx() {
            self.known.resize(value.index() + 64, None);
        }
        self.known[value] = Some(known);
    }

    /// Until the next roll-back.
    pub fn suppose(&mut self, value: Value, known: Known) {
        self.undo.push(Undo::Known(value, self.known.get(value).copied().flatten()));
        self.set(value, known);
    }

    /// Takes in an instruction that stays as it is.
    #[inline]
    pub fn define(&mut self, function: &Function, value: Value) {
        let data = function[value];
        if let Some(known) = self.result(function, data.op, data.ty, function.operands(value)) {
            self.set(value, known);
        } else if let Op::Load(access, _) | Op::Store(access, _) = data.op
            && !access.volatile
        {
            self.note_access(function, function.operand(value, 0));
        }
    }

    fn note_access(&mut self, function: &Function, address: Value) {
        let (base, offset) = constant_sum(function, address).unwrap_or((address, 0));
        let known = self.of(function, base);
        let is_plain = base == address || matches!(function[address].op, Op::Offset { .. });
        if !self.is_null_valid && is_plain && (0..NULL_PAGE_BYTES).contains(&offset) && known.range.is_full()
        {
            self.suppose(base, known.limited(Range::all_but(0, known.bits())));
        }
    }

    /// What is known of an operation's result, if anything could be.
    #[inline]
    pub fn result(&self, function: &Function, op: Op, ty: Type, operands: &[Value]) -> Option<Known> {
        if !is_small_int(ty) {
            return None;
        }
        let of = |position: usize| self.of(function, operands[position]);
        Some(match op {
            Op::Binary(operator, no_wrap) => of(0).binary(operator, no_wrap, of(1)),
            Op::Offset { in_bounds } => {
                let (base, bytes) = (of(0), of(1));
                if base.range.span >= low_mask(ty.bits()) - 1 && base.trailing_zeros() == 0 {
                    // Nothing else is known of most pointers.
                    let is_non_null = in_bounds
                        && !self.is_null_valid
                        && !base.range.contains(0)
                        && bytes.is_non_negative();
                    return is_non_null.then_some(Known { range: base.range, possible: low_mask(ty.bits()) });
                }
                let sum = base.binary(BinaryOp::Add, NoWrap::NONE, bytes);
                let stays =
                    in_bounds && !self.is_null_valid && !base.range.contains(0) && bytes.is_non_negative();
                if stays { sum.limited(Range::all_but(0, ty.bits())) } else { sum }
            }
            Op::Convert(conversion) if is_small_int(function[operands[0]].ty) => {
                of(0).convert(conversion, ty.bits())
            }
            Op::Unary(UnaryOp::CountOnes | UnaryOp::LeadingZeros | UnaryOp::TrailingZeros)
                if ty.bits() >= 8 =>
            {
                let is_short = op != Op::Unary(UnaryOp::CountOnes) && !of(0).range.contains(0);
                Known::within(Range::between(0, i64::from(ty.bits()) - i64::from(is_short), ty.bits()))
            }
            Op::Compare(condition) => {
                Known::exactly(self.decide(function, condition, operands[0], operands[1])?.into(), 1)
            }
            Op::Select => match of(0).constant() {
                Some(holds) => of(if holds != 0 { 1 } else { 2 }),
                None => {
                    let arm = |position, holds| self.given(function, operands[position], operands[0], holds);
                    arm(1, true).union(arm(2, false))
                }
            },
            Op::Result(0) => {
                let call = function[operands[0]]
                    .op
                    .call()
                    .filter(|_| matches!(function[operands[0]].op, Op::Call(_)))?;
                let is_non_null = function.calls[call].hints.flags.contains(CallFlags::NON_NULL_RESULT);
                is_non_null.then(|| Known::within(Range::all_but(0, ty.bits())))?
            }
            _ => return None,
        })
    }

    /// What is known of a value if a comparison of it has this outcome, as in a minimum or a clamp.
    fn given(&self, function: &Function, value: Value, condition: Value, holds: bool) -> Known {
        let known = self.of(function, value);
        let (Op::Compare(Condition::Int(test)), &[left, right]) =
            (function[condition].op, function.operands(condition))
        else {
            return known;
        };
        let test = if holds { test } else { test.negated() };
        let (test, other) = match value {
            _ if value == left => (test, right),
            _ if value == right => (test.swapped(), left),
            _ => return known,
        };
        Range::passing(test, self.of(function, other).range).map_or(known, |range| known.limited(range))
    }

    /// Whether a comparison of scalars holds, if that is certain.
    pub fn decide(
        &self,
        function: &Function,
        condition: Condition,
        left: Value,
        right: Value,
    ) -> Option<bool> {
        let (wanted, possible) = match condition {
            Condition::Float(test) => {
                (test.outcomes(), self.relation(left, right)[0] & fold::float_outcomes(function, left, right))
            }
            Condition::Int(test) if left == right => (test.outcomes(), Outcomes::EQUAL),
            Condition::Int(test) => {
                if is_small_int(function[left].ty)
                    && let Some(holds) = self.of(function, left).decide(test, self.of(function, right))
                {
                    return Some(holds);
                }
                let possible = self.relation(left, right)[usize::from(!test.is_signed())];
                (test.outcomes(), possible - Outcomes::UNORDERED)
            }
        };
        let may_hold = possible.intersects(wanted);
        (!may_hold || wanted.contains(possible)).then_some(may_hold)
    }

    fn relation(&self, left: Value, right: Value) -> [Outcomes; 2] {
        let found = self.relations.get(&(left.min(right), left.max(right))).copied();
        found.map_or([Outcomes::all(); 2], |it| if left <= right { it } else { it.map(Outcomes::swapped) })
    }

    fn relate(&mut self, condition: Condition, left: Value, right: Value) {
        let (condition, pair) =
            if left <= right { (condition, (left, right)) } else { (condition.swapped(), (right, left)) };
        let allowed = match condition {
            Condition::Float(test) => [test.outcomes(); 2],
            Condition::Int(test) => {
                // The two orders agree only on what is equal.
                let own = test.outcomes();
                let other = if own.intersects(ORDERED) { own | ORDERED } else { own };
                if test.is_signed() { [own, other] } else { [other, own] }
            }
        };
        let outcomes = self.relations.entry(pair).or_insert([Outcomes::all(); 2]);
        self.undo.push(Undo::Relation(pair, *outcomes));
        *outcomes = [outcomes[0] & allowed[0], outcomes[1] & allowed[1]];
    }

    fn assume(&mut self, function: &Function, value: Value, range: Range) {
        self.refine(function, value, range, DEEPEST);
    }

    /// Learns that a value is in a range, and what follows for its operands.
    fn refine(&mut self, function: &Function, value: Value, range: Range, depth: u32) {
        use BinaryOp::*;
        let value = resolved(function, value);
        let op = function[value].op;
        if op.is_constant() {
            return;
        }
        let known = match range.constant() {
            Some(constant) => Known::exactly(constant, range.bits),
            None => self.of(function, value).limited(range),
        };
        self.suppose(value, known);
        let Some(depth) = depth.checked_sub(1) else { return };
        let (range, constant) = (known.range, known.constant());
        match (op, function.operands(value)) {
            (Op::Compare(condition), &[left, right]) if let Some(holds) = constant => {
                let condition = if holds != 0 { condition } else { condition.negated() };
                let [left, right] = [left, right].map(|side| resolved(function, side));
                let (Condition::Int(test), true) = (condition, is_small_int(function[left].ty)) else {
                    return self.relate(condition, left, right);
                };
                let is_with_constant = function[right].op.is_constant();
                let sides = [(test, left, right), (test.swapped(), right, left)];
                for &(test, side, other) in &sides[..if is_with_constant { 1 } else { 2 }] {
                    let passing = Range::passing(test, self.of(function, other).range);
                    if let Some(passing) = passing.filter(|it| !it.is_full()) {
                        self.refine(function, side, passing, depth);
                    }
                }
                // A range has only one gap.
                if function
                    .as_int(right)
                    .is_none_or(|it| test == IntCondition::Ne && self.of(function, left).range.contains(it))
                {
                    self.relate(condition, left, right);
                }
            }
            (Op::Binary(operator @ (And | Or), _), &[left, right])
                if constant == Some(if operator == And { -1 } else { 0 }) =>
            {
                self.refine(function, left, range, depth);
                self.refine(function, right, range, depth);
            }
            (Op::Binary(operator, _), &[left, right]) if let Some(right) = function.as_int(right) => {
                match operator {
                    Add => self.refine(function, left, range.shifted(right.wrapping_neg()), depth),
                    Xor if right == -1 => self.refine(function, left, range.negated().shifted(-1), depth),
                    And if constant == Some(0) && !function[left].op.is_constant() => {
                        let whole = self.of(function, left);
                        self.suppose(left, Known::new(whole.range, whole.possible & !right as u64));
                    }
                    _ => {}
                }
            }
            (
                Op::Convert(Conversion::SignExtend | Conversion::ZeroExtend | Conversion::ExtendNonNegative),
                &[narrow],
            ) => {
                self.refine(function, narrow, range.truncated(function[narrow].ty.bits()), depth);
            }
            _ => {}
        }
    }
}

/// What a counter may come to if it starts within `start`, and `op` adds `step` to it on each turn.
fn stepped(start: Known, op: Op, step: i64) -> Known {
    let bits = start.bits();
    let (floor, ceiling) = Range::full(bits).signed();
    let (least, most) = start.range.signed();
    let range = match op {
        Op::Binary(_, NoWrap { signed: true, .. }) if step > 0 => Range::between(least, ceiling, bits),
        Op::Binary(_, NoWrap { signed: true, .. }) => Range::between(floor, most, bits),
        Op::Binary(_, NoWrap { unsigned: true, .. }) => {
            Range::between(start.range.unsigned().0 as i64, -1, bits)
        }
        _ => Range::full(bits),
    };
    Known::new(range, !low_mask(start.trailing_zeros().min(step.trailing_zeros())))
}

/// The comparison of integers that a value is.
#[inline]
pub(crate) fn int_comparison(function: &Function, value: Value) -> Option<(IntCondition, Value, Value)> {
    let (Op::Compare(Condition::Int(test)), &[left, right]) = (function[value].op, function.operands(value))
    else {
        return None;
    };
    is_small_int(function[left].ty).then_some((test, left, right))
}
