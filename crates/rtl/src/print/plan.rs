//! Decides which values are written where they are used, and which need a name.

use std::collections::{HashMap, HashSet};

use base::{Groups, IndexVec, index_vec};

use crate::{Block, Cell, Function, Op, Step, Value};

/// Well within what the parser allows.
const MAX_DEPTH: u32 = 64;

pub(super) struct Plan {
    pub steps: IndexVec<Block, Vec<Step>>,
    /// It has no statement of its own.
    pub is_inline: IndexVec<Value, bool>,
    /// The cell that a parameter or a result goes straight to.
    pub receivers: HashMap<Value, Cell>,
}

impl Plan {
    /// Reading the text back gives the same instructions in the same order. A value that the source names stays apart.
    pub fn new(function: &Function) -> Plan {
        let steps = function.blocks.indices().map(|block| function.steps(block)).collect();
        let is_inline = function.values.iter().map(|value| value.op.is_constant()).collect();
        let mut plan = Plan { steps, is_inline, receivers: HashMap::new() };
        let mut uses = index_vec![0; function.values.len()];
        function
            .blocks
            .indices()
            .flat_map(|block| block_uses(function, block))
            .for_each(|value| uses[value] += 1);
        let bound = function.blocks.indices().flat_map(|block| function.body(block));
        let bound = bound
            .filter(|&&value| matches!(function[value].op, Op::Bind(cell) if !function.cells.is_stale(cell)));
        let named = function.cells.names().map(|(_, value, _)| value);
        let named: HashSet<Value> = named.chain(bound.map(|&bind| function.operand(bind, 0))).collect();

        for block in function.blocks.indices() {
            for position in 0..plan.steps[block].len() {
                let mut values = function.body(block)[plan.steps[block][position].body.clone()].to_vec();
                let is_exit = position + 1 == plan.steps[block].len();
                if (block, position) == (Block::ENTRY, 0) {
                    values.splice(0..0, function.block_params(block).iter().copied());
                }
                let roots = if is_exit { exit_roots(function, block) } else { Vec::new() };
                plan.fold(function, &values, roots, &uses, &named);
            }
        }
        plan
    }

    /// Rebuilds the trees of one step as a stack machine would. `roots` starts as the operands of its exit.
    fn fold(
        &mut self,
        function: &Function,
        values: &[Value],
        mut roots: Vec<Value>,
        uses: &IndexVec<Value, u32>,
        named: &HashSet<Value>,
    ) {
        let mut local_uses: HashMap<Value, u32> = values.iter().map(|&value| (value, 0)).collect();
        for operand in values.iter().flat_map(|&value| shown_operands(function, value)).chain(&roots) {
            local_uses.entry(*operand).and_modify(|count| *count += 1);
        }
        let is_local = |value: Value| local_uses.get(&value) == Some(&uses[value]) && !named.contains(&value);
        let mut stack = Vec::new();
        for &value in values {
            let operands = shown_operands(function, value);
            match function[value].op {
                Op::Read(_) => self.is_inline[value] = is_local(value),
                Op::Assign(cell)
                    if matches!(function[operands[0]].op, Op::Param | Op::Result(_) | Op::Primitive(_))
                        && function.safepoints.is_empty()
                        && is_local(operands[0])
                        && uses[operands[0]] == 1 =>
                {
                    self.receivers.insert(operands[0], cell);
                    self.is_inline[value] = true;
                }
                // The writes of a step are one statement.
                Op::Assign(_) | Op::Store(..) => roots.extend(operands),
                op => {
                    let depth = self.take_operands(operands, &mut stack) + 1;
                    if is_operator(op) && is_local(value) && uses[value] == 1 && depth < MAX_DEPTH {
                        stack.push((value, depth));
                    } else {
                        stack.clear();
                    }
                }
            }
        }
        self.take_operands(&roots, &mut stack);
    }

    /// Returns the depth of the deepest.
    fn take_operands(&mut self, operands: &[Value], stack: &mut Vec<(Value, u32)>) -> u32 {
        let taken = operands.iter().rev().filter_map(|&operand| stack.pop_if(|(top, _)| *top == operand));
        taken.fold(0, |deepest, (value, depth)| {
            self.is_inline[value] = true;
            deepest.max(depth)
        })
    }
}

fn is_operator(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Load(..) | Unary(_) | Binary(..) | Offset { .. } | Convert(_) | Slice(_) | Compare(_) | SetFlags
    ) || matches!(op, ReadFlags(_) | Select | Vector | Lane(_) | WithLane(_))
}

/// The text has no hints: each is a copy of the value that it gives.
pub(super) fn shown_operands(function: &Function, value: Value) -> &[Value] {
    let operands = function.operands(value);
    match function[value].op {
        Op::Bind(_) | Op::Result(_) => &[],
        Op::After | Op::Expect => &operands[..1],
        Op::Inquire(_) => &operands[1..],
        _ => operands,
    }
}

/// Arguments are assigned before the exit, so they would overtake anything that were folded into it.
fn exit_roots(function: &Function, block: Block) -> Vec<Value> {
    let operands = function.operands(function.blocks[block].exit);
    match function.edges(block) {
        [only] if operands.is_empty() => function.arguments(*only).to_vec(),
        edges if edges.iter().all(|edge| edge.arguments.is_empty()) => operands.to_vec(),
        _ => Vec::new(),
    }
}

fn block_uses(function: &Function, block: Block) -> impl Iterator<Item = Value> {
    let operands = function.instructions(block).flat_map(|value| shown_operands(function, value));
    operands.chain(function.edges(block).iter().flat_map(|&edge| function.arguments(edge))).copied()
}

/// The positions of the edges that need a block of their own, since an earlier one has the same target and other
/// arguments.
pub(super) fn detours(function: &Function, block: Block) -> Vec<usize> {
    let (edges, mut first) = (function.edges(block), HashMap::new());
    let differs = |&position: &usize| {
        let arguments = function.arguments(edges[position]);
        *first.entry(edges[position].target).or_insert(arguments) != arguments
    };
    (0..edges.len()).filter(differs).collect()
}

/// The parameters whose old values are still needed after a branch back to their block. Assigning one before the
/// branch would be the lost-copy problem, so its arguments go through a second cell.
pub(super) fn shadowed_params(function: &Function) -> Vec<Value> {
    let (graph, dominators) = (&function.flow().graph, &function.flow().dominators);
    let uses = graph.blocks().flat_map(|block| block_uses(function, block).map(move |value| (value, block)));
    let uses = Groups::from_pairs(function.values.len(), Vec::from_iter(uses).into_iter());
    let mut shadowed = Vec::new();
    for header in graph.blocks() {
        let forks = graph.predecessors(header).iter().copied().filter(|&from| {
            function[function.blocks[from].exit].op != Op::Jump
                && dominators.is_reachable(from)
                && dominators.dominates(header, from)
        });
        let forks: Vec<Block> = forks.collect();
        for &param in function.block_params(header).iter().filter(|_| !forks.is_empty()) {
            let (mut live_in, mut pending) = (HashSet::new(), uses[param].to_vec());
            while let Some(block) = pending.pop() {
                if block != header && live_in.insert(block) {
                    pending.extend(graph.predecessors(block));
                }
            }
            let is_needed = |&fork: &Block| {
                let passes = |edge: usize| function.arguments(function.edges(fork)[edge]).contains(&param);
                function.operands(function.blocks[fork].exit).contains(&param)
                    || graph.successors(fork).iter().any(|next| live_in.contains(next))
                    || detours(function, fork).into_iter().any(passes)
            };
            shadowed.extend(forks.iter().any(is_needed).then_some(param));
        }
    }
    shadowed
}
