//! Jump threading: sends an edge straight to the outcome of a test that it decides.
//!
//! That happens after `&&`, an inlined `return`, and the code by which a front end leaves a scope. From each edge a
//! few small blocks are evaluated, with the edge's arguments and the last stores to slots before it. Every
//! instruction on the way must fold, so no code is copied: only bindings and lifetime markers move to the edge.
//!
//! A block is skipped only if none of its values is used where the edge will lead, so SSA form needs no repair, and
//! no variable meets a new join at which a debugger would lose it.

use base::{Block, ControlFlow, IndexVec, index_vec};
use rtl::{Draft, Edge, Function, Op, Value, ValueData};

use crate::context::Context;
use crate::copy::MOST_SALVAGED;
use crate::{edit, fold};

/// How many instructions on either side of an edge may take part in deciding a test, and how many blocks.
const REACH: usize = 8;

/// These bound the work and the copying for each edge.
const MOST_EDGES: usize = 16;
const MOST_MARKERS: usize = 32;

/// A new way for an edge to go.
struct Thread {
    source: Block,
    position: usize,
    /// Bindings and markers that no block lists yet.
    carried: Vec<Value>,
    onward: Edge,
}

struct Threader<'a> {
    draft: &'a mut Draft,
    flow: &'a ControlFlow,
    /// The block of each parameter and instruction.
    homes: IndexVec<Value, Option<Block>>,
    /// For each block, a bit for each edge by which it may be skipped.
    skippable: IndexVec<Block, u32>,
    is_skipped: IndexVec<Block, bool>,
    /// What the values of the blocks on the current path come to.
    substitutes: IndexVec<Value, Option<Value>>,
    path: Vec<Block>,
    arguments: Vec<Value>,
    /// The path's bindings and markers, each with what a binding binds.
    carried: Vec<(Op, Option<Value>)>,
    /// The addresses and values of the current source's last stores, the newest first.
    stores: Vec<(Value, Value)>,
}

pub(crate) fn run(Context { draft, .. }: &mut Context) -> bool {
    let flow = draft.flow().clone();
    let skippable: IndexVec<Block, u32> =
        flow.graph.blocks().map(|block| if is_small(draft, block) { u32::MAX } else { 0 }).collect();
    let is_test = |&block: &Block| skippable[block] != 0 && edit::tested(draft, block).is_some();
    if !flow.dominators.preorder()[1..].iter().any(is_test) {
        return false;
    }
    let mut threader = Threader {
        homes: index_vec![None; draft.values.len()],
        is_skipped: index_vec![false; draft.blocks.len()],
        substitutes: index_vec![None; draft.values.len()],
        draft,
        flow: &flow,
        skippable,
        path: Vec::new(),
        arguments: Vec::new(),
        carried: Vec::new(),
        stores: Vec::new(),
    };
    threader.protect_uses();
    let mut threads = Vec::new();
    flow.dominators.preorder().iter().for_each(|&source| threader.plan(source, &mut threads));
    if threads.is_empty() {
        return false;
    }
    threader.forget_bindings(&threads);
    threads.into_iter().for_each(|thread| thread.apply(draft));
    true
}

/// Whether all that it does could fold.
fn is_small(function: &Function, block: Block) -> bool {
    let (mut instructions, mut markers) = (0, 0);
    let fits = |&value: &Value| {
        match function[value].op {
            Op::Bind(_) => {}
            Op::Lifetime { .. } => markers += 1,
            Op::Load(access, _) if access.is_plain() && is_slot(function, value) => instructions += 1,
            // A value that is constant on one edge is not so where the program counts on the answer.
            Op::Inquire(_) => return false,
            op if fold::is_foldable(op) => instructions += 1,
            _ => return false,
        }
        instructions <= REACH && markers <= MOST_MARKERS
    };
    is_plain_exit(function, block)
        && function.edges(block).len() <= MOST_EDGES
        && function.body(block).iter().all(fits)
}

fn is_plain_exit(function: &Function, block: Block) -> bool {
    matches!(function[function.blocks[block].exit].op, Op::Jump | Op::Branch | Op::Switch(_))
}

/// Whether a load or a store is at the start of a slot.
fn is_slot(function: &Function, access: Value) -> bool {
    matches!(function[function.operand(access, 0)].op, Op::Slot(_))
}

impl Threader<'_> {
    /// Rules out the skips after which a definition would not come before each use.
    fn protect_uses(&mut self) {
        let function = &self.draft.function;
        for &block in self.flow.dominators.preorder() {
            let defined = function.block_params(block).iter().chain(function.body(block));
            defined.for_each(|&value| self.homes[value] = Some(block));
            let instructions =
                function.instructions(block).filter(|&it| !matches!(function[it].op, Op::Bind(_)));
            let operands = instructions.flat_map(|value| function.operands(value));
            for &used in
                operands.chain(function.edges(block).iter().flat_map(|&edge| function.arguments(edge)))
            {
                let Some(home) = self.homes[used].filter(|&it| it != block && self.skippable[it] != 0) else {
                    continue;
                };
                match self.edge_above(home, block) {
                    Some((position, target)) => {
                        self.skippable[home] &= !(1 << position);
                        self.skippable[target] = 0;
                    }
                    None => self.skippable[home] = 0,
                }
            }
        }
    }

    /// The position and target of the edge of `home` that dominates a block.
    fn edge_above(&self, home: Block, block: Block) -> Option<(usize, Block)> {
        let ControlFlow { graph, dominators, .. } = self.flow;
        let dominates = |&(_, next): &(_, Block)| {
            graph.predecessors(next).len() == 1 && dominators.dominates(next, block)
        };
        graph.successors(home).iter().copied().enumerate().find(dominates)
    }

    fn plan(&mut self, source: Block, threads: &mut Vec<Thread>) {
        let may_skip = |edge: &Edge| self.skippable[edge.target] != 0;
        if !is_plain_exit(self.draft, source) || !self.draft.edges(source).iter().any(may_skip) {
            return;
        }
        self.find_stores(source);
        for position in 0..self.draft.edges(source).len() {
            threads.extend(self.thread(source, position));
            for block in self.path.drain(..) {
                let defined = self.draft.block_params(block).iter().chain(self.draft.body(block));
                defined.for_each(|&value| self.substitutes[value] = None);
            }
            self.carried.clear();
        }
    }

    fn find_stores(&mut self, source: Block) {
        let function = &self.draft.function;
        self.stores.clear();
        let is_code = |&&value: &&Value| !matches!(function[value].op, Op::Bind(_) | Op::Lifetime { .. });
        for &value in function.body(source).iter().rev().filter(is_code).take(REACH) {
            match function[value].op {
                Op::Store(access, _) if access.is_plain() && is_slot(function, value) => {
                    self.stores.push((function.operand(value, 0), function.operand(value, 1)));
                }
                op if op.has_effect() => break,
                _ => {}
            }
        }
    }

    /// Goes as far as the last test that the edge decides.
    fn thread(&mut self, source: Block, position: usize) -> Option<Thread> {
        let mut edge = self.draft.edges(source)[position];
        self.arguments.clear();
        self.arguments.extend_from_slice(self.draft.arguments(edge));
        let mut best = None;
        while self.path.len() < REACH && self.skippable[edge.target] != 0 && !self.path.contains(&edge.target)
        {
            let block = edge.target;
            // Going on into a loop would mostly give it a second entrance.
            if !self.path.is_empty() && self.flow.loops.headed_by(block).is_some() {
                break;
            }
            self.path.push(block);
            let Some(taken) = self.evaluate(block).filter(|&taken| self.skippable[block] & 1 << taken != 0)
            else {
                break;
            };
            edge = self.draft.edges(block)[taken];
            let arguments = self.draft.arguments(edge).iter();
            self.arguments.extend(arguments.map(|&argument| self.substitutes[argument].unwrap_or(argument)));
            if edit::tested(self.draft, block).is_some() {
                best = Some((
                    self.draft.edge(edge.target, &self.arguments),
                    self.path.len(),
                    self.carried.len(),
                ));
            }
        }
        let (onward, blocks, carried) = best?;
        self.path[..blocks].iter().for_each(|&block| self.is_skipped[block] = true);
        self.draft.origin = self.draft[self.draft.blocks[source].exit].origin;
        let copy = |&(op, bound): &(Op, Option<Value>)| {
            self.draft.unlisted(op, rtl::Type::NOTHING, bound.as_slice())
        };
        Some(Thread { source, position, carried: self.carried[..carried].iter().map(copy).collect(), onward })
    }

    /// The position of the edge by which a block is left, if it is entered with the current arguments.
    fn evaluate(&mut self, block: Block) -> Option<usize> {
        for (&param, argument) in self.draft.block_params(block).iter().zip(self.arguments.drain(..)) {
            self.substitutes[param] = Some(argument);
        }
        for position in self.draft.blocks[block].body.range() {
            let value = self.draft.definitions.items()[position];
            let ValueData { op, ty, .. } = self.draft[value];
            match op {
                Op::Lifetime { .. } => self.carried.push((op, None)),
                Op::Bind(_) => {
                    let bound = self.draft.operand(value, 0);
                    // A dead value may stand on one that the path changes.
                    let is_dead = self.homes[bound].is_none() && !self.draft[bound].op.is_constant();
                    let ty = self.draft[bound].ty;
                    let bound = if is_dead {
                        self.draft.undefined(ty)
                    } else {
                        self.substitutes[bound].unwrap_or(bound)
                    };
                    self.carried.push((op, Some(bound)));
                }
                Op::Load(..) => {
                    let slot = self.draft[self.draft.operand(value, 0)].op;
                    let &(_, stored) = self.stores.iter().find(|store| self.draft[store.0].op == slot)?;
                    self.substitutes[value] =
                        Some(Some(stored).filter(|&stored| self.draft[stored].ty == ty)?);
                }
                _ => {
                    let substitute = |operand: Value| self.substitutes[operand].unwrap_or(operand);
                    self.substitutes[value] = Some(fold::supposing(self.draft, value, substitute)?);
                }
            }
        }
        let Some(tested) = edit::tested(self.draft, block) else { return Some(0) };
        let value = self.draft.as_int(self.substitutes[tested].unwrap_or(tested))?;
        Some(edit::edge_taken(self.draft, block, value))
    }

    /// Bindings have no say in what is skipped, so some lose their values.
    fn forget_bindings(&mut self, threads: &[Thread]) {
        let function = &self.draft.function;
        let listed = self.flow.dominators.preorder().iter().map(|&block| (block, function.body(block)));
        let mut lost = Vec::new();
        for (block, values) in listed.chain(threads.iter().map(|thread| (thread.source, &thread.carried[..])))
        {
            for &bind in values.iter().filter(|&&value| matches!(function[value].op, Op::Bind(_))) {
                let sources =
                    std::iter::successors(Some(bind), |&value| function.operands(value).first().copied());
                let home =
                    sources.skip(1).take(MOST_SALVAGED + 1).find_map(|value| *self.homes.get(value)?);
                let Some(home) = home.filter(|&home| home != block && self.is_skipped[home]) else {
                    continue;
                };
                let is_protected = |(position, _)| self.skippable[home] & 1u32 << position == 0;
                lost.extend((!self.edge_above(home, block).is_some_and(is_protected)).then_some(bind));
            }
        }
        for bind in lost {
            let (op, ty) = (self.draft[bind].op, self.draft[self.draft.operand(bind, 0)].ty);
            let undefined = self.draft.undefined(ty);
            self.draft.rewrite(bind, op, &[undefined]);
        }
    }
}

impl Thread {
    /// The edge gets a block of its own even if it carries nothing, so that bindings never shape the graph.
    fn apply(self, draft: &mut Draft) {
        draft.origin = draft[draft.blocks[self.source].exit].origin;
        let block = draft.new_block();
        draft.start(block);
        self.carried.into_iter().for_each(|value| draft.keep(value));
        draft.exit(Op::Jump, &[], [self.onward]);
        let edge = &mut draft.edges_mut(self.source)[self.position];
        *edge = Edge { weight: edge.weight, ..Edge::to(block) };
    }
}
