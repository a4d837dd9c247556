//! Jump threading: sends an edge straight to the outcome of a test that it decides.
//!
//! That happens after `&&`, an inlined `return`, and the code by which a front end leaves a scope. From each edge
//! into a join, a few small blocks are evaluated with the edge's arguments and all the [`Facts`] on the way to it. Up
//! to the last test that this decides, they are copied for that edge. No thread goes through the head of a loop,
//! which would give the loop a second entrance.

use base::{Block, IndexVec};
use rtl::{Condition, Function, Op, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::cost;
use crate::analysis::facts::{Facts, int_comparison};
use crate::analysis::graph::{self, Entrance, exit_op, has_plain_exit};
use crate::analysis::known::Known;
use crate::context::Context;
use crate::duplicate::Duplicates;
use crate::edit;
use crate::fold::is_small_int;

/// Of the copies for one edge, by goal.
const MOST_WEIGHT: [u32; 4] = [1, 3, 5, 8];

/// These bound the work for each edge.
const MOST_BLOCKS: usize = 6;
const MOST_INSTRUCTIONS: usize = 16;
const MOST_VALUES: usize = 96;
const MOST_EDGES: usize = 32;

/// Each block with the position of the edge by which it is left.
type Path = SmallVec<[Entrance; 2]>;

struct Threader<'a> {
    function: &'a Function,
    facts: Facts,
    is_small: IndexVec<Block, bool>,
    /// What the copies may weigh.
    budget: u32,
    /// The parameters on the current path, with their arguments.
    substitutes: Vec<(Value, Value)>,
}

pub(crate) fn run(context: &mut Context) -> bool {
    let budget = if context.is_for_debugging() { 0 } else { context.by_goal(MOST_WEIGHT) };
    let (flow, draft) = (context.draft.flow().clone(), &mut context.draft);
    let is_small: IndexVec<Block, bool> = flow.graph.blocks().map(|block| is_small(draft, block)).collect();
    if !flow.graph.blocks().any(|block| is_small[block] && flow.graph.predecessors(block).len() > 1) {
        return false;
    }
    let facts = Facts::new(draft, context.traits.is_null_valid);
    let mut threader = Threader { function: draft, facts, is_small, budget, substitutes: Vec::new() };
    let mut threads = Vec::new();
    flow.dominators.preorder().iter().for_each(|&block| threader.block(block, &mut threads));

    // Later threads first, since an earlier one may copy the block that a later one starts from.
    let (mut duplicates, mut copies) = (Duplicates::default(), FxHashMap::default());
    for (entrance, path) in threads.into_iter().rev() {
        let key: SmallVec<[_; 2]> = path.iter().map(|step| (step.source, step.position())).collect();
        let first = *copies.entry(key).or_insert_with(|| {
            let copy_step = |next: Option<Block>, step: &Entrance| {
                let copy = duplicates.copy(draft, step.source);
                edit::keep_only_edge(draft, copy, step.position());
                next.into_iter().for_each(|next| edit::redirect(draft, Entrance::new(copy, 0), next));
                Some(copy)
            };
            path.iter().rev().fold(None, copy_step).expect("a path has a block")
        });
        edit::redirect(draft, entrance, first);
    }
    duplicates.restore(draft);
    !copies.is_empty()
}

fn is_small(function: &Function, block: Block) -> bool {
    has_plain_exit(function, block)
        && function.edges(block).len() <= MOST_EDGES
        && function.body(block).len() + function.block_params(block).len() <= MOST_VALUES
        && graph::code(function, block).nth(MOST_INSTRUCTIONS).is_none()
        && cost::is_copyable(function, block)
}

impl Threader<'_> {
    fn block(&mut self, block: Block, threads: &mut Vec<(Entrance, Path)>) {
        let function = self.function;
        if !self.facts.enter(function, block) {
            return;
        }
        graph::code(function, block).for_each(|value| self.facts.define(function, value));
        let mut ranges = None;
        for (position, edge) in function.edges(block).iter().enumerate() {
            if self.may_pass(edge.target)
                && self.facts.entrances[edge.target].len() > 1
                && has_plain_exit(function, block)
            {
                let range = ranges
                    .get_or_insert_with(|| self.facts.edge_ranges(function, block))
                    .get(position)
                    .copied();
                let (mark, entrance) = (
                    self.facts.assume_edge(function, block, range.flatten()),
                    Entrance::new(block, position),
                );
                threads.extend(self.follow(entrance).map(|path| (entrance, path)));
                self.facts.roll_back(mark);
            }
        }
        self.facts.leave(function, block, None);
    }

    fn may_pass(&self, block: Block) -> bool {
        self.is_small[block] && !self.facts.is_cycle_head[block]
    }

    /// Goes as far as the last test that the edge decides.
    fn follow(&mut self, mut entrance: Entrance) -> Option<Path> {
        let (function, mut path, mut length, mut weight) = (self.function, Path::new(), 0, 0);
        self.substitutes.clear();
        while let block = entrance.edge(function).target
            && path.len() < MOST_BLOCKS
            && self.may_pass(block)
        {
            weight += self.evaluate(entrance);
            let Some(taken) = self.taken(block).filter(|_| weight <= self.budget) else { break };
            entrance = Entrance::new(block, taken);
            path.push(entrance);
            if exit_op(function, block) != Op::Jump {
                length = path.len();
            }
        }
        path.truncate(length);
        (length > 0).then_some(path)
    }

    /// Gives the weight of what does not fold in the block that an edge leads to.
    fn evaluate(&mut self, entrance: Entrance) -> u32 {
        let (function, edge) = (self.function, entrance.edge(self.function));
        for (&param, &argument) in function.block_params(edge.target).iter().zip(function.arguments(edge)) {
            self.substitutes.push((param, self.substituted(argument)));
            if is_small_int(function[param].ty) {
                self.facts.suppose(param, self.facts.of(function, argument));
            }
        }
        let mut weight = 0;
        for value in graph::code(function, edge.target) {
            let decided = self.decide(value).map(|holds| Known::exactly(holds.into(), 1));
            let known = decided.or_else(|| {
                self.facts.result(function, function[value].op, function[value].ty, function.operands(value))
            });
            known.into_iter().for_each(|known| self.facts.suppose(value, known));
            if known.and_then(Known::constant).is_none() {
                weight += cost::of(function, value).max(function[value].op.has_effect().into());
            }
        }
        weight
    }

    fn substituted(&self, value: Value) -> Value {
        self.substitutes.iter().find(|&&(param, _)| param == value).map_or(value, |&(_, argument)| argument)
    }

    fn decide(&self, condition: Value) -> Option<bool> {
        let (test, left, right) = int_comparison(self.function, condition)?;
        self.facts.decide(
            self.function,
            Condition::Int(test),
            self.substituted(left),
            self.substituted(right),
        )
    }

    fn taken(&self, block: Block) -> Option<usize> {
        let Some(tested) = edit::tested(self.function, block) else { return Some(0) };
        let value = self
            .facts
            .of(self.function, tested)
            .constant()
            .or_else(|| Some(-i64::from(self.decide(self.substituted(tested))?)))?;
        Some(edit::edge_taken(self.function, block, value))
    }
}
