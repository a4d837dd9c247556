//! Chooses between a slot and rematerialisation for each evicted value with a [costly recipe](Recipe::Costly).
//!
//! The colouring suits both, so the choice waits until it is known where the value is needed again. A slot costs a
//! store and one instruction for each reload. The recipe costs more each time, but saves the store, and also the
//! definition if only the store would read it.

use base::Frequency;
use rustc_hash::FxHashMap;

use super::Edge;
use crate::color::{Coloring, Eviction};
use crate::function::Recipe;
use crate::spill::Plan;
use crate::{Constraint, Function, Inst, Liveness, Machine, Value};

/// What the bytes of an instruction are worth, in executions for each call of the function. At 0.05, Duktape
/// grows and runs no faster.
const WORTH_OF_SIZE: f32 = 0.15;

#[derive(Default)]
struct Weights {
    stores: f32,
    /// Infinite if the recipe cannot stand in for one of them.
    reloads: f32,
}

fn weight(frequency: Frequency) -> f32 {
    frequency.get() + WORTH_OF_SIZE
}

/// Removes the evictions of the values that are better made again, and returns the instructions that this leaves dead.
pub(super) fn choose(
    function: &Function,
    liveness: &Liveness,
    plan: &Plan,
    machine: &Machine,
    coloring: &Coloring,
    edges: &[Edge],
    evictions: &mut Vec<Eviction>,
) -> Vec<Inst> {
    let mut candidates: FxHashMap<Value, Weights> = FxHashMap::default();
    for eviction in
        evictions.iter().filter(|it| matches!(function.values[it.value].recipe, Recipe::Costly(_)))
    {
        candidates.entry(eviction.value).or_default().stores += weight(function.frequency(eviction.block));
    }
    let mut dead = Vec::new();
    if candidates.is_empty() {
        return dead;
    }
    weigh_reloads(function, machine, coloring, edges, &mut candidates);

    candidates.retain(|&value, &mut Weights { stores, reloads }| {
        let inst = liveness.segments(value)[0].start.inst();
        let at_definition = weight(function.frequency(function.block_of(inst)));
        let is_unread = function
            .indexed_operands(inst)
            .any(|(index, it)| it.value == value && plan.pieces.ends_at(index));
        let start = dead.len();
        let saved = if is_unread { add_dead(function, liveness, inst, &mut dead) } else { 0.0 };
        let pays =
            reloads * (cost(function, value) - 1.0) <= stores.min(at_definition) + saved * at_definition;
        if !pays {
            dead.truncate(start);
        }
        pays
    });
    evictions.retain(|eviction| !candidates.contains_key(&eviction.value));
    dead
}

fn weigh_reloads(
    function: &Function,
    machine: &Machine,
    coloring: &Coloring,
    edges: &[Edge],
    candidates: &mut FxHashMap<Value, Weights>,
) {
    let temporaries = machine.temporaries();
    let mut add = |value: Value, before: Inst, has_register: bool| {
        let Some(weights) = candidates.get_mut(&value) else { return };
        let needs_temporary = function.operands(before).iter().any(|operand| {
            let class = &machine[function.class(operand.value)];
            matches!(operand.constraint, Constraint::Fixed(reg) if class.span(reg).overlaps(temporaries))
        });
        weights.reloads += match has_register && !needs_temporary {
            true => weight(function.frequency(function.block_of(before))),
            false => f32::INFINITY,
        };
    };
    for parallel_move in &coloring.parallel_moves {
        let reloads = coloring.loads_of(parallel_move).iter().filter(|load| load.from.is_none());
        reloads.for_each(|load| add(load.value, parallel_move.before, true));
    }
    for edge in edges {
        let jump = function.terminator(edge.block);
        for (value, ..) in edge.carried().filter(|(_, from, to)| from.reg.is_none() && to.reg.is_some()) {
            add(value, jump, true);
        }
        for (value, .., to) in edge.passed().filter(|(_, from, _, to)| from.reg.is_none() || to.reg.is_none())
        {
            add(value, jump, to.reg.is_some());
        }
    }
}

fn cost(function: &Function, value: Value) -> f32 {
    match function.values[value].recipe {
        Recipe::Cheap(cost) | Recipe::Costly(cost) => cost.into(),
        Recipe::None => 0.0,
    }
}

/// Adds the instruction, and those right before it that only make its inputs. Returns what they cost.
fn add_dead(function: &Function, liveness: &Liveness, mut inst: Inst, dead: &mut Vec<Inst>) -> f32 {
    let (first, mut unneeded, mut saved) = (function.first_inst(function.block_of(inst)), Vec::new(), 0.0);
    loop {
        dead.push(inst);
        for (index, operand) in function.indexed_operands(inst) {
            // A recipe's cost includes those of its inputs.
            saved += cost(function, operand.value) * if operand.is_use() { -1.0 } else { 1.0 };
            unneeded.extend((operand.is_use() && liveness.ends_at(index)).then_some(operand.value));
        }
        if inst == first
            || !function.operands(inst - 1).iter().any(|it| !it.is_use() && unneeded.contains(&it.value))
        {
            return saved;
        }
        inst -= 1;
    }
}
