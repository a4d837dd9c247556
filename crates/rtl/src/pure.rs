//! Loop-invariant code motion and value numbering for the calls and the assembly that are declared pure.
//!
//! The DAG does both for every other computation. To it these are effects, which it only drops when they are unused.

use base::{Block, ControlFlow, IndexVec, Loop, index_vec};
use rustc_hash::FxHashMap;

use crate::{Annotation, Draft, Edge, Function, Op, Subject, Type, UnaryOp, Value};

/// How deep an operand's expression may be, to leave a loop along with its user.
const DEEPEST: u32 = 8;

impl Function {
    /// Whether it is a call or assembly whose results depend only on its operands, and that may run at any time.
    #[inline]
    pub fn is_pure(&self, value: Value) -> bool {
        match self[value].op {
            Op::Call(call) => self.calls[call].is_pure,
            Op::Asm(asm) => self.asms[asm].is_pure,
            _ => false,
        }
    }

    fn results_of(&self, source: Value, following: &[Value]) -> Vec<Value> {
        let is_own = |it: &Value| matches!(self[*it].op, Op::Result(_)) && self.operand(*it, 0) == source;
        following.iter().copied().take_while(is_own).collect()
    }

    /// The pure instructions of a block that may be moved or merged, each with its results.
    fn pure_sites(&self, block: Block) -> Vec<(Value, Vec<Value>)> {
        let is_free = !self.annotations.has(Subject::Block(block), &Annotation::NoReorder);
        let body = self.body(block);
        let sites = body.iter().enumerate().filter(|&(_, &value)| is_free && self.is_pure(value));
        sites.map(|(position, &site)| (site, self.results_of(site, &body[position + 1..]))).collect()
    }
}

/// Takes SSA form. The blocks that it adds come last.
pub fn hoist_and_share(function: &mut Function, word: Type) {
    let has_any = function.calls.iter().any(|it| it.is_pure) || function.asms.iter().any(|it| it.is_pure);
    if has_any && !function.annotations.has(Subject::Function, &Annotation::NoOptimization) {
        let mut draft = Draft::of(std::mem::take(function), word);
        // In text, an operator is apart from the statement that such an annotation is on.
        if !draft.annotations.iter().any(|it| matches!(it, (Subject::Statement(_), Annotation::CtrlUse(_)))) {
            hoist(&mut draft);
        }
        share(&mut draft);
        *function = draft.finish();
    }
}

/// It gives the same for the same operands, and cannot trap.
fn is_computation(op: Op) -> bool {
    use Op::*;
    match op {
        Unary(op) => op != UnaryOp::Freeze,
        Binary(op, _) => !op.divides() && !op.traps_on_overflow(),
        _ => matches!(
            op,
            Offset { .. } | Convert(_) | Slice(_) | Compare(_) | Select | Vector | Lane(_) | WithLane(_)
        ),
    }
}

struct Hoister<'a> {
    function: &'a Function,
    flow: &'a ControlFlow,
    has_pins: bool,
    /// The innermost loop of each value, as it is after the moves so far.
    homes: IndexVec<Value, Option<Loop>>,
    /// The outermost loop that each has left.
    left: IndexVec<Value, Option<Loop>>,
    /// Each after its operands.
    moves: Vec<(Loop, Value)>,
}

fn hoist(draft: &mut Draft) {
    let flow = draft.flow().clone();
    let homes = draft.defining_blocks().into_iter().map(|block| flow.loops.innermost(block)).collect();
    let has_pins = crate::ssa::pinned_cells(draft).next().is_some();
    let left = index_vec![None; draft.values.len()];
    let mut hoister = Hoister { function: draft, flow: &flow, has_pins, homes, left, moves: Vec::new() };
    flow.dominators.preorder().iter().for_each(|&block| hoister.block(block));

    let Hoister { left, mut moves, .. } = hoister;
    let Function { blocks, definitions, .. } = &mut draft.function;
    blocks.iter_mut().for_each(|block| block.body = definitions.retain(block.body, |it| left[it].is_none()));
    moves.retain(|&(this, value)| left[value] == Some(this));
    moves.sort_by_key(|&(this, _)| this);
    for run in moves.chunk_by(|first, second| first.0 == second.0) {
        add_preheader(draft, &flow, run[0].0, run.iter().map(|&(_, value)| value));
    }
}

impl Hoister<'_> {
    fn block(&mut self, block: Block) {
        let loops = &self.flow.loops;
        for (site, results) in self.function.pure_sites(block) {
            let around = std::iter::successors(loops.innermost(block), |&this| loops.parent(this));
            if let Some(this) = around.take_while(|&this| self.may_leave(site, block, this)).last() {
                [site].into_iter().chain(results).for_each(|value| self.take_out(value, this));
            }
        }
    }

    fn may_leave(&self, site: Value, block: Block, this: Loop) -> bool {
        let (function, ControlFlow { graph, loops, dominators, .. }) = (self.function, self.flow);
        // A call costs too much to make for a path that may never run.
        let is_cheap = matches!(function[site].op, Op::Asm(_));
        let suits = |&from: &Block| match loops.contains(this, from) {
            true => is_cheap || dominators.dominates(block, from),
            false => function[function.blocks[from].exit].op != Op::ComputedJump,
        };
        // A cell that is pinned to the register may be live before the loop.
        let takes_pin = self.has_pins
            && matches!(function[site].op, Op::Asm(asm) if function.asms[asm].names_registers());
        !takes_pin
            && function.operands(site).iter().all(|&operand| self.is_invariant(operand, this, DEEPEST))
            && graph.predecessors(loops.header(this)).iter().all(suits)
    }

    fn is_outside(&self, value: Value, this: Loop) -> bool {
        let loops = &self.flow.loops;
        self.homes[value].is_none_or(|home| !loops.contains(this, loops.header(home)))
    }

    fn is_invariant(&self, value: Value, this: Loop, depth: u32) -> bool {
        self.is_outside(value, this)
            || depth > 0
                && is_computation(self.function[value].op)
                && self.function.operands(value).iter().all(|&it| self.is_invariant(it, this, depth - 1))
    }

    fn take_out(&mut self, value: Value, this: Loop) {
        if !self.is_outside(value, this) {
            self.function.operands(value).iter().for_each(|&operand| self.take_out(operand, this));
            (self.homes[value], self.left[value]) = (self.flow.loops.parent(this), Some(this));
            self.moves.push((this, value));
        }
    }
}

fn add_preheader(draft: &mut Draft, flow: &ControlFlow, this: Loop, body: impl Iterator<Item = Value>) {
    let header = flow.loops.header(this);
    let sources = flow.graph.predecessors(header).iter().filter(|&&from| !flow.loops.contains(this, from));
    let edges = sources.flat_map(|&from| (0..draft.edges(from).len()).map(move |position| (from, position)));
    let mut entrances: Vec<_> = edges.filter(|&(from, at)| draft.edges(from)[at].target == header).collect();
    entrances.sort_unstable();
    entrances.dedup();
    draft.origin = draft[draft.blocks[entrances[0].0].exit].origin;
    let preheader = draft.new_block();
    let edge = if let [(from, position)] = entrances[..] {
        let arguments = std::mem::take(&mut draft.edges_mut(from)[position].arguments);
        Edge { arguments, ..Edge::to(header) }
    } else {
        let types: Vec<Type> = draft.block_params(header).iter().map(|&param| draft[param].ty).collect();
        draft.add_params(preheader, types);
        let params = draft.block_params(preheader).to_vec();
        draft.edge(header, &params)
    };
    entrances.into_iter().for_each(|(from, position)| draft.edges_mut(from)[position].target = preheader);
    draft.start(preheader);
    body.for_each(|value| draft.keep(value));
    draft.exit(Op::Jump, &[], [edge]);
}

/// An instruction that is pure, in the blocks that its own dominates.
struct Available {
    block: Block,
    site: Value,
    results: Vec<Value>,
}

fn share(draft: &mut Draft) {
    let flow = draft.flow().clone();
    let mut numbers: IndexVec<Value, Value> = draft.values.indices().collect();
    let mut computations: FxHashMap<(Op, Type, Vec<Value>), Value> = FxHashMap::default();
    let mut by_operands: FxHashMap<Vec<Value>, Vec<Available>> = FxHashMap::default();
    for &block in flow.dominators.preorder() {
        let mut sites = draft.pure_sites(block).into_iter().peekable();
        for value in draft.body(block).to_vec() {
            let (data, operands) =
                (draft[value], draft.operands(value).iter().map(|&it| numbers[it]).collect());
            if is_computation(data.op) {
                numbers[value] = *computations.entry((data.op, data.ty, operands)).or_insert(value);
            } else if let Some((site, results)) = sites.next_if(|&(site, _)| site == value) {
                let available = by_operands.entry(operands).or_default();
                available.retain(|earlier| flow.dominators.dominates(earlier.block, block));
                let pairs = available.iter().find_map(|earlier| same_results(draft, earlier, site, &results));
                for &(result, earlier) in pairs.iter().flatten() {
                    numbers[result] = earlier;
                    draft.replace(result, earlier);
                }
                available.extend(pairs.is_none().then_some(Available { block, site, results }));
            }
        }
    }
}

/// Each result with the earlier one that equals it, if the two instructions do the same.
fn same_results(
    function: &Function,
    earlier: &Available,
    site: Value,
    results: &[Value],
) -> Option<Vec<(Value, Value)>> {
    let forms = |call: crate::CallId| {
        let signature = function.calls[call].signature;
        (&function.params[signature.params], &function.params[signature.results], signature.fixed)
    };
    let is_same = match (function[earlier.site].op, function[site].op) {
        (Op::Asm(first), Op::Asm(second)) => function.asms[first] == function.asms[second],
        (Op::Call(first), Op::Call(second)) => forms(first) == forms(second),
        _ => false,
    };
    let twin = |&result: &Value| {
        Some((result, *earlier.results.iter().find(|&&it| function[it].op == function[result].op)?))
    };
    is_same.then(|| results.iter().map(twin).collect())?
}
