//! Copies blocks within a function, and then restores SSA form.
//!
//! A value and its copies are taken as the assignments of one variable. A use in another block gets the nearest that
//! dominates it, and a parameter is made wherever that search meets the iterated dominance frontier of them all. So
//! a pass only copies blocks and moves edges, in any order.

use base::{Block, ControlFlow, Frontiers, Groups, IndexVec, List};
use rtl::{Draft, Edge, Op, Value, ValueData};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::graph::{self, Entrance};
use crate::copy::MOST_SALVAGED;
use crate::edit;

#[derive(Default)]
pub(crate) struct Duplicates {
    /// The copies of each original block.
    copies: FxHashMap<Block, Vec<Block>>,
    /// For each original value that has copies, its block.
    homes: FxHashMap<Value, Block>,
    /// What an original value is in one copy of its block.
    versions: FxHashMap<(Value, Block), Value>,
}

impl Duplicates {
    pub fn is_empty(&self) -> bool {
        self.copies.is_empty()
    }

    /// Takes a block that is no copy. The copy has the same edges, and nothing leads to it yet.
    pub fn copy(&mut self, draft: &mut Draft, block: Block) -> Block {
        let (old, copy) = (draft.blocks[block], draft.new_block());
        self.copies.entry(block).or_default().push(copy);
        let mut values: SmallVec<[Value; 16]> = SmallVec::new();
        for position in old.params.range().chain(old.body.range()) {
            let value = draft.definitions.items()[position];
            let new = draft.function.values.push(draft.function.values[value]);
            self.fill(draft, value, new, block, copy);
            values.push(new);
        }
        let exit = draft.blocks[copy].exit;
        draft.values[exit] = draft[old.exit];
        self.fill(draft, old.exit, exit, block, copy);
        let (params, body) = draft.definitions.list(values).split_at(old.params.len());
        let data = &mut draft.blocks[copy];
        (data.params, data.body, data.frequency) = (params, body, old.frequency);
        let mut edges: SmallVec<[Edge; 2]> = SmallVec::from_slice(draft.edges(block));
        edges.iter_mut().for_each(|edge| edge.arguments = self.list(draft, edge.arguments, copy));
        draft.set_edges(copy, edges);
        copy
    }

    fn fill(&mut self, draft: &mut Draft, old: Value, new: Value, block: Block, copy: Block) {
        draft.values[new].operands = self.list(draft, draft[old].operands, copy);
        match draft[old].op {
            Op::Bind(_) => return,
            // Later passes change a call's facts where it stands.
            Op::Call(call) => {
                draft.values[new].op = Op::Call(draft.function.calls.push(draft.function.calls[call]))
            }
            Op::Invoke(call, landing) => {
                draft.values[new].op =
                    Op::Invoke(draft.function.calls.push(draft.function.calls[call]), landing);
            }
            Op::Switch(cases) => draft.values[new].op = Op::Switch(draft.cases.appended(cases, [])),
            _ => {}
        }
        self.homes.insert(old, block);
        self.versions.insert((old, copy), new);
    }

    fn list(&self, draft: &mut Draft, list: List<Value>, copy: Block) -> List<Value> {
        let list = draft.operands.appended(list, []);
        for value in &mut draft.operands[list] {
            *value = self.versions.get(&(*value, copy)).copied().unwrap_or(*value);
        }
        list
    }

    /// Once all edges are where they belong. The function must have no replaced values.
    pub fn restore(self, draft: &mut Draft) {
        if self.is_empty() {
            return;
        }
        let flow = draft.flow().clone();
        let mut homes: IndexVec<Value, Option<Block>> = base::index_vec![None; draft.values.len()];
        self.homes.iter().for_each(|(&value, &block)| homes[value] = Some(block));
        let mut is_listed = base::index_vec![false; draft.values.len()];
        for &block in flow.dominators.preorder() {
            draft
                .block_params(block)
                .iter()
                .chain(draft.body(block))
                .for_each(|&value| is_listed[value] = true);
        }
        let mut updater = Updater {
            frontiers: Frontiers::new(&flow),
            entrances: graph::entrances(draft),
            flow: &flow,
            duplicates: self,
            meetings: FxHashMap::default(),
            pending: Vec::new(),
            arguments: Vec::new(),
        };
        for &block in flow.dominators.preorder() {
            let mut update = |draft: &mut Draft, list: List<Value>| {
                for position in list.range() {
                    let value = draft.operands.items()[position];
                    if let Some(&Some(home)) = homes.get(value).filter(|&&home| home != Some(block)) {
                        draft.operands.items_mut()[position] = updater.reaching(draft, value, home, block);
                    }
                }
            };
            for position in draft.blocks[block].body.range() {
                let value = draft.definitions.items()[position];
                let user = own_chain(draft, value, &is_listed, &homes).unwrap_or(value);
                update(draft, draft[user].operands);
            }
            update(draft, draft[draft.blocks[block].exit].operands);
            (0..draft.edges(block).len())
                .for_each(|position| update(draft, draft.edges(block)[position].arguments));
        }
        updater.complete(draft);
    }
}

/// A binding of a dead value that stands on a copied one might be worked out from the wrong copy. This gives it dead
/// values of its own, and returns the last, whose operands must then be updated.
fn own_chain(
    draft: &mut Draft,
    binding: Value,
    is_listed: &IndexVec<Value, bool>,
    homes: &IndexVec<Value, Option<Block>>,
) -> Option<Value> {
    let Op::Bind(_) = draft[binding].op else { return None };
    let is_dead = |value: Value| homes.get(value) == Some(&None) && !is_listed[value];
    let under = |&value: &Value| draft.operands(value).first().copied().filter(|_| is_dead(value));
    let mut chain = std::iter::successors(Some(draft.operand(binding, 0)), under).skip(1).take(MOST_SALVAGED);
    let dead = 1 + chain.position(|value| homes.get(value).is_some_and(Option::is_some))?;
    let mut user = binding;
    for _ in 0..dead {
        let old = draft[draft.operand(user, 0)];
        let operands = draft.operands.appended(old.operands, []);
        let (new, place) = (draft.function.values.push(ValueData { operands, ..old }), draft[user].operands);
        draft.operands[place][0] = new;
        user = new;
    }
    Some(user)
}

struct Updater<'a> {
    flow: &'a ControlFlow,
    frontiers: Frontiers,
    entrances: Groups<Block, Entrance>,
    duplicates: Duplicates,
    /// For an original block: itself, its copies and where they meet, in dominance order.
    meetings: FxHashMap<Block, Vec<Meeting>>,
    /// The values whose new parameters have no arguments yet, with their original blocks and the parameters' blocks.
    pending: Vec<(Value, Block, Block)>,
    arguments: Vec<(Entrance, Value)>,
}

#[derive(Clone, Copy)]
struct Meeting {
    block: Block,
    /// The nearest other that dominates it.
    above: Option<usize>,
}

impl Updater<'_> {
    /// What a value is at the end of a block. A block that defines it never uses what came in.
    fn reaching(&mut self, draft: &mut Draft, value: Value, home: Block, block: Block) -> Value {
        let Some(meeting) = self.nearest(home, block) else { return draft.undefined(draft[value].ty) };
        if meeting == home {
            return value;
        }
        *self.duplicates.versions.entry((value, meeting)).or_insert_with(|| {
            self.pending.push((value, home, meeting));
            let ValueData { ty, origin, .. } = draft[value];
            draft.origin = origin;
            edit::add_param(draft, meeting, ty)
        })
    }

    fn nearest(&mut self, home: Block, block: Block) -> Option<Block> {
        let dominators = &self.flow.dominators;
        let meetings = self.meetings.entry(home).or_insert_with(|| {
            let copies = self.duplicates.copies[&home].iter().copied().chain([home]);
            let (mut blocks, mut joins): (Vec<_>, _) =
                (copies.filter(|&it| dominators.is_reachable(it)).collect(), Vec::new());
            self.frontiers.iterated(&blocks, &mut joins);
            blocks.extend(joins);
            blocks.sort_unstable_by_key(|&block| dominators.position(block));
            blocks.dedup();
            let mut meetings: Vec<Meeting> = Vec::with_capacity(blocks.len());
            for block in blocks {
                let above = dominating(self.flow, &meetings, block);
                meetings.push(Meeting { block, above });
            }
            meetings
        });
        let before =
            meetings.partition_point(|it| dominators.position(it.block) <= dominators.position(block));
        dominating(self.flow, &meetings[..before], block).map(|position| meetings[position].block)
    }

    /// Arguments go on last, and in the order of their parameters.
    fn complete(&mut self, draft: &mut Draft) {
        let mut next = 0;
        while let Some(&(value, home, join)) = self.pending.get(next) {
            next += 1;
            for position in 0..self.entrances[join].len() {
                let entrance = self.entrances[join][position];
                let argument = self.reaching(draft, value, home, entrance.source);
                self.arguments.push((entrance, argument));
            }
        }
        self.arguments.sort_by_key(|(entrance, _)| (entrance.source, entrance.position()));
        for run in self.arguments.chunk_by(|first, second| first.0 == second.0) {
            let (entrance, old) = (run[0].0, run[0].0.edge(draft).arguments);
            let arguments = draft.operands.appended(old, run.iter().map(|&(_, argument)| argument));
            draft.set_arguments(entrance.source, entrance.position(), arguments);
        }
    }
}

/// The last of these that dominates a block, which comes after them all.
fn dominating(flow: &ControlFlow, meetings: &[Meeting], block: Block) -> Option<usize> {
    let mut chain =
        std::iter::successors(meetings.len().checked_sub(1), |&position| meetings[position].above);
    chain.find(|&position| flow.dominators.dominates(meetings[position].block, block))
}
