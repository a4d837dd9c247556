//! Switches: ranges, bit tests and jump tables, under a search tree that is balanced by weight.

use base::{Block, Probability, low_mask, sign_extend};
use rtl::{BinaryOp, Case, Extension, IntCondition, Value};
use rustc_hash::FxHashMap;

use super::{Legalizer, Scalar};
use crate::{Edge, Node, Op, Reference};

/// A table costs about as much as a search among this many ranges.
const SMALLEST_TABLE: usize = 6;
const ENTRIES_PER_RANGE: i128 = 10;
/// So few groups are tested one after another.
const LINEAR: usize = 3;

/// Consecutive values that lead to one block.
#[derive(Clone, Copy)]
struct Range {
    low: i64,
    high: i64,
    target: Block,
    weight: f32,
}

#[derive(Clone, Copy, PartialEq)]
enum Method {
    Compare,
    Bits,
    Table,
}

#[derive(Clone, Copy)]
struct Group<'a> {
    method: Method,
    ranges: &'a [Range],
    weight: f32,
}

impl Group<'_> {
    fn bounds(&self) -> (i64, i64) {
        (self.ranges[0].low, self.ranges[self.ranges.len() - 1].high)
    }
}

struct Search {
    value: Scalar,
    default: Block,
    default_is_reached: bool,
}

impl Legalizer<'_> {
    pub(super) fn switch(&mut self, block: Block, value: Value, cases: &[Case]) {
        let (function, edges) = (self.function, &self.copy_edges(block));
        let value = self.scalar(value, 0);
        // The cases are read the way in which the value costs least to extend.
        let is_signed = value.bits >= self.word_bits
            || !self.out.is_extended(value.low(), Extension::Zero, value.bits)
                && (value.bits == 32 || self.out.is_extended(value.low(), Extension::Sign, value.bits));
        let ranges = ranges(edges, cases, if is_signed { -1 } else { low_mask(value.bits) as i64 });
        if ranges.is_empty() {
            self.out.jump(edges[0].target, &[]);
            return;
        }

        let bits = value.bits;
        let bounds = if is_signed {
            (sign_extend(1 << (bits - 1), bits), low_mask(bits - 1) as i64)
        } else {
            (0, low_mask(bits) as i64)
        };
        let extension = if is_signed { Extension::Sign } else { Extension::Zero };
        let stays_narrow = bits == 32 && !self.out.is_extended(value.low(), extension, bits);
        let first = self.analysis.used(function.edges(block)[0].target).next();
        let is_dead_end = first.is_some_and(|first| function[first].op == rtl::Op::Unreachable);
        let search = Search {
            value: if stays_narrow { value } else { self.filled(&value, extension) },
            default: edges[0].target,
            default_is_reached: !is_dead_end,
        };
        let groups = self.group(&ranges, search.value.parts.len() == 1);
        self.search(&search, &groups, bounds, edges[0].probability.get());
    }

    /// Joins dense runs of ranges, and chooses how each run is told apart.
    fn group<'r>(&self, ranges: &'r [Range], is_one_word: bool) -> Vec<Group<'r>> {
        let span = |run: &[Range]| i128::from(run[run.len() - 1].high) - i128::from(run[0].low) + 1;
        let is_dense = |run: &[Range]| span(run) <= ENTRIES_PER_RANGE * run.len() as i128;
        let method = |run: &[Range]| {
            let fits_word = span(run) <= self.word_bits.into();
            if fits_word && run.len() > 2 * distinct_targets(run).len() && distinct_targets(run).len() <= 3 {
                Method::Bits
            } else if is_dense(run) && run.len() >= SMALLEST_TABLE && !self.function.attributes.no_jump_tables
            {
                Method::Table
            } else {
                Method::Compare
            }
        };
        let mut starts: Vec<usize> = Vec::new();
        for end in 1..=ranges.len() {
            starts.push(end - 1);
            while matches!(starts[..], [.., start, _] if is_dense(&ranges[start..end])) {
                starts.pop();
            }
        }
        if is_dense(ranges) || method(ranges) == Method::Bits {
            starts.truncate(1);
        }
        starts.push(ranges.len());

        let mut groups = Vec::new();
        for run in starts.windows(2).map(|ends| &ranges[ends[0]..ends[1]]) {
            let method = if is_one_word { method(run) } else { Method::Compare };
            let parts = run.chunks(if method == Method::Compare { 1 } else { run.len() });
            groups.extend(parts.map(|ranges| Group {
                method,
                ranges,
                weight: ranges.iter().map(|range| range.weight).sum(),
            }));
        }
        groups
    }

    /// The value is known to lie within `bounds`.
    fn search(&mut self, search: &Search, groups: &[Group<'_>], bounds: (i64, i64), default_weight: f32) {
        if groups.len() <= LINEAR {
            return self.test_in_turn(search, groups, bounds, default_weight);
        }
        let total: f32 = groups.iter().map(|group| group.weight).sum();
        let (mut split, mut below) = (1, groups[0].weight);
        while split + 1 < groups.len() && below + groups[split].weight / 2.0 < total / 2.0 {
            below += groups[split].weight;
            split += 1;
        }
        let (pivot, here) = (groups[split].bounds().0, self.out.block);
        let sides = [self.out.new_block(), self.out.new_block()];
        let is_below = self.compare_constant(IntCondition::LtS, &search.value, pivot);
        self.branch(is_below, sides, (below + default_weight / 2.0) / (total + default_weight));
        self.out.enter(sides[0], here);
        self.search(search, &groups[..split], (bounds.0, pivot - 1), default_weight / 2.0);
        self.out.enter(sides[1], here);
        self.search(search, &groups[split..], (pivot, bounds.1), default_weight / 2.0);
    }

    fn test_in_turn(
        &mut self,
        search: &Search,
        groups: &[Group<'_>],
        mut bounds: (i64, i64),
        default_weight: f32,
    ) {
        let mut groups = groups.to_vec();
        groups.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let mut remaining = default_weight + groups.iter().map(|group| group.weight).sum::<f32>();
        for (index, group) in groups.iter().enumerate() {
            let (here, (low, high), is_last) = (self.out.block, group.bounds(), index + 1 == groups.len());
            let inside =
                if group.method == Method::Compare { group.ranges[0].target } else { self.out.new_block() };
            let outside = if is_last { search.default } else { self.out.new_block() };
            let offset = self.with_constant(BinaryOp::Add, &search.value, low.wrapping_neg());
            let is_inside = if (low, high) == bounds || is_last && !search.default_is_reached {
                self.out.constant(1)
            } else {
                self.is_in_group(&search.value, &offset, group, bounds)
            };
            self.branch(is_inside, [inside, outside], group.weight / remaining.max(group.weight));
            remaining -= group.weight;
            if group.method != Method::Compare {
                self.out.enter(inside, here);
                if group.method == Method::Bits {
                    self.test_bits(search, group, offset.low())
                } else {
                    self.jump_through_table(search, group, &offset)
                }
            }
            if !is_last {
                self.out.enter(outside, here);
                bounds = (
                    if low == bounds.0 { high + 1 } else { bounds.0 },
                    if high == bounds.1 { low - 1 } else { bounds.1 },
                );
            }
        }
    }

    /// `offset` is the value less the group's lowest. A table or a bit test needs it anyway.
    fn is_in_group(
        &mut self,
        value: &Scalar,
        offset: &Scalar,
        group: &Group<'_>,
        bounds: (i64, i64),
    ) -> Node {
        let (low, high) = group.bounds();
        let (condition, tested, limit) = match group.method {
            _ if low == high => (IntCondition::Eq, value, low),
            Method::Compare if low == bounds.0 => (IntCondition::LeS, value, high),
            Method::Compare if high == bounds.1 => (IntCondition::GeS, value, low),
            _ => (IntCondition::LeU, offset, high.wrapping_sub(low)),
        };
        self.compare_constant(condition, tested, limit)
    }

    fn test_bits(&mut self, search: &Search, group: &Group<'_>, offset: Node) {
        let (base, targets) = (group.bounds().0, distinct_targets(group.ranges));
        for (index, &target) in targets.iter().enumerate() {
            let own = group.ranges.iter().filter(|range| range.target == target);
            let mask: u64 =
                own.map(|range| low_mask((range.high - range.low) as u32 + 1) << (range.low - base)).sum();
            let mask = self.out.constant(mask as i64);
            let shifted = self.out.binary(BinaryOp::ShrU, mask, offset);
            let is_set = self.out.with_constant(BinaryOp::And, shifted, 1);
            let (here, is_last) = (self.out.block, index + 1 == targets.len());
            let next = if is_last { search.default } else { self.out.new_block() };
            self.branch(is_set, [target, next], 0.5);
            if !is_last {
                self.out.enter(next, here);
            }
        }
    }

    fn jump_through_table(&mut self, search: &Search, group: &Group<'_>, offset: &Scalar) {
        let (low, high) = group.bounds();
        let mut positions = FxHashMap::default();
        let mut weights: Vec<(Block, f32)> = Vec::new();
        let mut position_of = |target: Block, weight: f32| {
            let position = *positions.entry(target).or_insert_with(|| {
                weights.push((target, 0.0));
                weights.len() - 1
            });
            weights[position].1 += weight;
            position as u32
        };
        let mut entries = Vec::with_capacity((high - low) as usize + 1);
        for range in group.ranges {
            if entries.len() < (range.low - low) as usize {
                entries.resize((range.low - low) as usize, position_of(search.default, 1e-4 * range.weight));
            }
            entries.resize((range.high - low) as usize + 1, position_of(range.target, range.weight));
        }
        let edge = |&(target, weight): &(Block, f32)| Edge {
            target,
            probability: Probability::new(weight / group.weight),
        };
        let edges: Vec<Edge> = weights.iter().map(edge).collect();

        let table = self.out.dag.jump_tables.len() as u32;
        self.out.dag.jump_tables.push(entries);
        let (address, index) =
            (self.address(Reference::Table(table), 0), self.filled(offset, Extension::Zero).low());
        let byte_offset = self.out.with_constant(BinaryOp::Shl, index, 2);
        self.out.exit(Op::JumpTable(table), &[address, byte_offset], &edges);
    }
}

/// For a run that spans at most a word's bits.
fn distinct_targets(ranges: &[Range]) -> Vec<Block> {
    let mut targets = Vec::new();
    for range in ranges {
        if !targets.contains(&range.target) {
            targets.push(range.target);
        }
    }
    targets
}

/// The cases that do not lead to the default, in order and with neighbours joined. `mask` has the bits that count.
fn ranges(edges: &[Edge], cases: &[Case], mask: i64) -> Vec<Range> {
    let mut shares = vec![0.0; edges.len()];
    cases.iter().for_each(|case| shares[case.edge as usize] += 1.0);
    let mut ranges = Vec::with_capacity(cases.len());
    for &Case { value, edge: position } in cases.iter().filter(|case| case.edge != 0) {
        let case = value & mask;
        let edge = edges[position as usize];
        // The added sliver bounds the tree's depth, however the weights lean.
        let weight = edge.probability.get() / shares[position as usize] + 1e-3 / cases.len() as f32;
        ranges.push(Range { low: case, high: case, target: edge.target, weight });
    }
    ranges.sort_unstable_by_key(|range| range.low);
    ranges.dedup_by(|next, range| {
        let joins = range.target == next.target && range.high + 1 == next.low;
        if joins {
            (range.high, range.weight) = (next.high, range.weight + next.weight);
        }
        joins
    });
    ranges
}
