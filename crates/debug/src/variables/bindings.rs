//! Finds which record is in force at each of the source's instructions.
//!
//! Instructions are *ranked* along a walk of the dominator tree, so all that a record dominates is one range of
//! ranks. Paths can disagree only on its iterated dominance frontier, and where they do the value is unknown.
//! The work for a variable thus depends on its own records, and not on the size of the function.

use base::{Block, Dominators, Graph, IndexVec, index_vec};
use rtl::Origin;
use rustc_hash::FxHashSet;

use super::survey::Steps;
use crate::{Marks, Record, RecordKind};

/// By rank.
pub(super) type Bindings<'a> = Steps<Option<&'a Record>>;

/// The first block, and rank zero, stand for the world outside, where nothing is bound.
pub(super) struct Flow {
    graph: Graph,
    blocks: IndexVec<Block, Ranks>,
    frontiers: IndexVec<Block, Vec<Block>>,
    origins: IndexVec<Origin, (Block, u32)>,
}

#[derive(Clone, Copy, Default)]
struct Ranks {
    first: u32,
    last: u32,
    /// The first that the block does not dominate.
    beyond: u32,
}

#[derive(Clone, Copy)]
enum Source<'a> {
    Known(Option<&'a Record>),
    /// Whatever the paths into one of the joins agree on.
    Join(usize),
}

impl Flow {
    pub fn new(marks: &Marks) -> Flow {
        let mut is_entry = vec![true; marks.blocks.len()];
        marks
            .blocks
            .iter()
            .flat_map(|block| &block.successors)
            .for_each(|&next| is_entry[next as usize] = false);
        let graph = Graph::new(marks.blocks.len() + 1, |block, out| match block.index().checked_sub(1) {
            Some(own) => {
                out.extend(marks.blocks[own].successors.iter().map(|&next| Block::from_raw(next + 1)))
            }
            None => {
                out.extend((0..is_entry.len()).filter(|&own| is_entry[own]).map(|own| Block::new(own + 1)))
            }
        });
        let dominators = Dominators::new(&graph);
        let origin_count = marks.blocks.last().map_or(0, |block| block.origins.end.index());
        let mut flow = Flow {
            blocks: index_vec![Ranks::default(); graph.block_count()],
            frontiers: frontiers(&graph, &dominators),
            origins: index_vec![(Block::ENTRY, 0); origin_count],
            graph,
        };
        let mut rank = 0;
        for &block in &dominators.preorder()[1..] {
            let (first, origins) = (rank + 1, &marks.blocks[block.index() - 1].origins);
            for origin in &mut flow.origins.raw[origins.start.index()..origins.end.index()] {
                rank += 1;
                *origin = (block, rank);
            }
            flow.blocks[block] = Ranks { first, last: rank, beyond: rank + 1 };
        }
        for &block in dominators.preorder().iter().rev() {
            let (beyond, parent) = (flow.blocks[block].beyond, dominators.parent(block));
            flow.blocks[parent].beyond = flow.blocks[parent].beyond.max(beyond);
        }
        if !marks.repeats.is_empty() {
            flow.origins.resize(marks.locations.len() - marks.repeats.len(), (Block::ENTRY, 0));
            marks.repeats.iter().for_each(|&original| _ = flow.origins.push(flow.origins[original]));
        }
        flow
    }

    /// The header sees what the first instruction sees.
    pub fn rank(&self, origin: Origin) -> u32 {
        self.locate(origin.max(Origin::HEADER + 1)).1
    }

    fn locate(&self, origin: Origin) -> (Block, u32) {
        self.origins.get(origin).copied().unwrap_or((Block::ENTRY, 0))
    }

    /// `own` are the records of one fragment. `overlapping` has them too, in order among those that end them.
    pub fn bindings<'a>(
        &self,
        own: &[&'a Record],
        overlapping: impl Iterator<Item = &'a Record>,
    ) -> Bindings<'a> {
        if own.iter().all(|record| record.kind != RecordKind::Value && agree(record, own[0])) {
            return Steps(vec![(0, Some(own[0]))]);
        }
        let records = overlapping.map(|record| {
            let is_known = record.expression.fragment == own[0].expression.fragment;
            (self.locate(record.before), Source::Known(is_known.then_some(record)))
        });
        let records: Vec<_> = records.filter(|&((block, _), _)| block != Block::ENTRY).collect();
        let joins = if records.len() > 1 { self.joins(records.iter().map(|it| it.0.0)) } else { Vec::new() };
        let at_joins = joins
            .iter()
            .enumerate()
            .map(|(join, &block)| ((block, self.blocks[block].first), Source::Join(join)));
        let sources = self.spread(at_joins.chain(records).collect());
        let agreed = self.settle(&joins, &sources);
        let mut steps: Vec<_> =
            sources.0.iter().map(|&(rank, source)| (rank, source.resolve(&agreed).flatten())).collect();
        steps.dedup_by(|next, kept| same(next.1, kept.1));
        Steps(steps)
    }

    /// The iterated dominance frontier, by rank.
    fn joins(&self, blocks: impl Iterator<Item = Block>) -> Vec<Block> {
        let (mut pending, mut seen, mut joins) =
            (blocks.collect::<Vec<_>>(), FxHashSet::default(), Vec::new());
        pending.dedup();
        while let Some(block) = pending.pop() {
            for &join in self.frontiers[block].iter().filter(|&&join| seen.insert(join)) {
                joins.push(join);
                pending.push(join);
            }
        }
        joins.sort_unstable_by_key(|&join| self.blocks[join].first);
        joins
    }

    /// Lets each source hold in all that it dominates, except where a later one does.
    fn spread<'a>(&self, mut sources: Vec<((Block, u32), Source<'a>)>) -> Steps<Source<'a>> {
        sources.sort_by_key(|&((_, rank), _)| rank);
        let unbound = Source::Known(None);
        let (mut steps, mut open) = (Steps(vec![(0, unbound)]), Vec::<(u32, Source)>::new());
        let starts =
            sources.into_iter().map(|((block, rank), source)| (rank, self.blocks[block].beyond, source));
        for (rank, beyond, source) in starts.chain([(u32::MAX, u32::MAX, unbound)]) {
            while let Some((end, _)) = open.pop_if(|&mut (end, _)| end <= rank) {
                steps.set(end, open.last().map_or(unbound, |&(_, outer)| outer));
            }
            steps.set(rank, source);
            open.push((beyond, source));
        }
        steps
    }

    /// What is bound at each join. It starts as `None`, which agrees with anything.
    fn settle<'a>(&self, joins: &[Block], sources: &Steps<Source<'a>>) -> Vec<Option<Option<&'a Record>>> {
        let mut agreed = vec![None; joins.len()];
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (join, &block) in joins.iter().enumerate() {
                let ends = self.graph.predecessors(block).iter().map(|&from| self.blocks[from].last);
                let mut arriving = ends.filter_map(|rank| sources.at(rank).resolve(&agreed));
                let Some(first) = agreed[join].or_else(|| arriving.next()) else { continue };
                let verdict = first.filter(|_| arriving.all(|other| same(first, other)));
                has_changed |=
                    agreed[join].replace(verdict).is_none_or(|old| old.is_some() != verdict.is_some());
            }
        }
        agreed
    }
}

impl<'a> Source<'a> {
    fn resolve(self, agreed: &[Option<Option<&'a Record>>]) -> Option<Option<&'a Record>> {
        match self {
            Source::Known(record) => Some(record),
            Source::Join(join) => agreed[join],
        }
    }
}

fn frontiers(graph: &Graph, dominators: &Dominators) -> IndexVec<Block, Vec<Block>> {
    let mut frontiers: IndexVec<Block, Vec<Block>> = index_vec![Vec::new(); graph.block_count()];
    for &block in dominators.preorder() {
        for &(mut above) in graph.predecessors(block).iter().filter(|&&from| dominators.is_reachable(from)) {
            while above != dominators.parent(block) && frontiers[above].last() != Some(&block) {
                frontiers[above].push(block);
                above = dominators.parent(above);
            }
        }
    }
    frontiers
}

fn agree(first: &Record, second: &Record) -> bool {
    (first.kind, &first.operands, &first.expression) == (second.kind, &second.operands, &second.expression)
        && first.guards == second.guards
}

fn same(first: Option<&Record>, second: Option<&Record>) -> bool {
    first.zip(second).map_or(first.is_none() && second.is_none(), |(first, second)| agree(first, second))
}
