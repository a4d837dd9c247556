//! Plans the strength reduction of innermost loops, which the legaliser carries out as it copies them.
//!
//! A value that changes by the same amount on every turn is a [`Recurrence`]. Two with one stride differ by
//! an invariant, so one stepped register serves both, and an address adds the difference for nothing. If
//! that register also reaches zero on the last turn, the loop needs no counter and no compare.
//!
//! Words form a ring, so all of this is exact however they wrap. A narrower integer takes part as its sign
//! extension, and only through operations that promise not to overflow.
//!
//! `survey` finds the recurrences and their uses, and `choice` searches for the cheapest set of registers to step.
//! Ordered exit tests, and narrow indices that may wrap, keep their counter.

mod choice;
mod exit;
mod sum;
mod survey;

use base::{Block, Dominators, IndexVec, Loop, Loops, index_vec};
use rtl::{Annotation, Function, IntCondition, Value};
use rustc_hash::FxHashMap;

pub(crate) use self::sum::{Recurrence, Sum};
use crate::Machine;
use crate::analysis::{Analysis, EdgeId};

#[derive(Default)]
pub(crate) struct Plan {
    /// Sorted by header.
    pub registers: Vec<Register>,
    /// By load or store for its address, by branch for its condition, and by any other instruction for its value.
    pub rewrites: FxHashMap<Value, Rewrite>,
}

/// A value that goes round a loop.
pub(crate) struct Register {
    pub shape: Shape,
    pub value: Recurrence,
    /// The parameter that holds it already, with its next value.
    pub existing: Option<[Value; 2]>,
}

pub(crate) struct Rewrite {
    /// In [`Plan::registers`].
    pub register: usize,
    /// What is added to the register, or compared with it.
    pub invariant: Sum,
    pub test: Option<IntCondition>,
}

/// A loop with one way in and one way round.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub entry: EdgeId,
    pub header: Block,
    /// The last block that does anything on the way round. Registers step just before its exit.
    pub bottom: Block,
    pub back_edge: EdgeId,
}

/// What every part of the planning reads.
struct Context<'a> {
    function: &'a Function,
    analysis: &'a Analysis<'a>,
    machine: &'a Machine<'a>,
    /// Where each value is defined.
    blocks: IndexVec<Value, Block>,
}

pub(crate) fn plan(analysis: &Analysis<'_>, machine: &Machine<'_>) -> Plan {
    let (function, flow, mut plan) = (analysis.function, analysis.flow, Plan::default());
    // A collector must see every pointer, and rigid code must stay as it is written.
    let is_rigid = || function.annotations.iter().any(|(_, annotation)| *annotation == Annotation::NoReorder);
    let is_wanted = machine.optimize && !machine.follows_source && machine.goal != crate::Goal::LeastSize;
    if !is_wanted || flow.loops.count() == 0 || !machine.homes.carried.is_empty() || is_rigid() {
        return plan;
    }
    let context = Context { function, analysis, machine, blocks: function.defining_blocks() };
    for members in innermost_blocks(&flow.loops, &flow.dominators).chunk_by(|a, b| a.0 == b.0) {
        let (this, header) = members[0];
        if let Some(shape) = shape(analysis, header)
            && let Some(survey) = survey::survey(&context, this, shape, members.iter().map(|member| member.1))
        {
            choice::choose(&context, &survey, &mut plan);
        }
    }
    plan
}

/// The blocks of the loops that hold no other, by header and then in preorder.
fn innermost_blocks(loops: &Loops, dominators: &Dominators) -> Vec<(Loop, Block)> {
    let mut is_outer: IndexVec<Loop, bool> = index_vec![false; loops.count()];
    loops.iter().filter_map(|this| loops.parent(this)).for_each(|outer| is_outer[outer] = true);
    let members = dominators.preorder().iter().filter_map(|&block| Some((loops.innermost(block)?, block)));
    let mut members: Vec<_> = members.filter(|&(this, _)| !is_outer[this]).collect();
    members.sort_by_key(|&(this, _)| loops.header(this));
    members
}

fn shape(analysis: &Analysis<'_>, header: Block) -> Option<Shape> {
    // Edges are listed in preorder, so the one from outside comes first.
    let [entry, back_edge] = analysis.incoming[header] else { return None };
    let latch = back_edge.from;
    let bottom = match analysis.incoming[latch] {
        [before] if analysis.edges(latch).len() == 1 && analysis.used(latch).nth(1).is_none() => before.from,
        _ => latch,
    };
    Some(Shape { entry, header, bottom, back_edge })
}
