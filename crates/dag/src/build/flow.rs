//! The DAG's control flow: the RTL's reachable blocks, and the extra ones that SSA form needs.
//!
//! Critical edges get a block. So does each way out of a call that may unwind, to receive its values.
//! A computed jump's edges cannot be split one by one, so all such jumps meet in a single dispatch block,
//! and a label's address is that of a block between the dispatch and the label.

use base::{Block, Graph, IndexVec, List, Pool, index_vec};
use rtl::{Exit, Function};

use super::tail_call::tail_call;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Entry,
    Rtl(Block),
    Edge,
    /// Follows an RTL block whose exit defines cells, as its successor at this position.
    After(Block, u32),
    Dispatch,
    Label(Block),
}

#[derive(Clone, Copy)]
pub(super) struct FlowBlock {
    pub role: Role,
    pub successors: List<Block>,
    /// For each of the RTL's successors, repeats included, its position in `successors`.
    pub positions: List<u32>,
}

pub(super) struct Flow {
    pub blocks: IndexVec<Block, FlowBlock>,
    pub positions: Pool<u32>,
    pub graph: Graph,
}

pub(super) fn flow(function: &Function, tail_calls: bool) -> Flow {
    let original = Graph::new(function.blocks.len(), |block, out| {
        if tail_call(function, block, tail_calls).is_none() {
            function.successors(block, out);
        }
    });
    let mut maker = Maker {
        blocks: IndexVec::with_capacity(function.blocks.len() * 3 / 2 + 1),
        successors: Pool::default(),
        positions: Pool::default(),
        copies: index_vec![None; function.blocks.len()],
        pending: Vec::new(),
        last_edge: index_vec![(Block::ENTRY, 0); function.blocks.len()],
        original: &original,
    };
    maker.add(Role::Entry, None);
    let first = maker.copy_of(Block::ENTRY);
    maker.blocks[Block::ENTRY].successors = maker.successors.list([first]);

    let (mut dispatch, mut labels, mut is_label) = (None, Vec::new(), Vec::new());
    while let Some((source, block)) = maker.pending.pop() {
        match function.blocks[source].exit {
            Exit::ComputedJump { .. } => {
                let dispatch = *dispatch.get_or_insert_with(|| maker.add(Role::Dispatch, None));
                maker.blocks[block].successors = maker.successors.list([dispatch]);
                is_label.resize(function.blocks.len(), false);
                for &target in original.successors(source) {
                    if !std::mem::replace(&mut is_label[target.index()], true) {
                        labels.push(maker.add(Role::Label(target), Some(target)));
                    }
                }
            }
            Exit::Invoke { .. } | Exit::AsmGoto { .. } => maker.connect_defining_exit(source, block),
            _ => maker.connect(source, block),
        }
    }
    if let Some(dispatch) = dispatch {
        maker.blocks[dispatch].successors = maker.successors.list(labels);
    }
    let Maker { blocks, successors, positions, .. } = maker;
    let graph = Graph::new(blocks.len(), |block, out| out.extend(&successors[blocks[block].successors]));
    Flow { blocks, positions, graph }
}

struct Maker<'a> {
    original: &'a Graph,
    blocks: IndexVec<Block, FlowBlock>,
    successors: Pool<Block>,
    positions: Pool<u32>,
    copies: IndexVec<Block, Option<Block>>,
    pending: Vec<(Block, Block)>,
    /// For each RTL block, the last block that was given it as a successor, and at which position.
    last_edge: IndexVec<Block, (Block, u32)>,
}

impl Maker<'_> {
    fn add(&mut self, role: Role, then: Option<Block>) -> Block {
        let then = then.map(|target| self.copy_of(target));
        self.blocks.push(FlowBlock { role, successors: self.successors.list(then), positions: List::EMPTY })
    }

    fn copy_of(&mut self, source: Block) -> Block {
        self.copies[source].unwrap_or_else(|| {
            let copy = self.add(Role::Rtl(source), None);
            self.copies[source] = Some(copy);
            self.pending.push((source, copy));
            copy
        })
    }

    fn connect(&mut self, source: Block, block: Block) {
        let mut targets = smallvec::SmallVec::<[Block; 4]>::new();
        let start = self.positions.len();
        for &target in self.original.successors(source) {
            if self.last_edge[target].0 != block {
                self.last_edge[target] = (block, targets.len() as u32);
                targets.push(target);
            }
            self.positions.push(self.last_edge[target].1);
        }
        let forks = targets.len() > 1;
        for target in &mut targets {
            let joins = *target == Block::ENTRY
                || self.original.predecessors(*target).iter().any(|&from| from != source);
            *target =
                if forks && joins { self.add(Role::Edge, Some(*target)) } else { self.copy_of(*target) };
        }
        self.blocks[block].positions = self.positions.since(start);
        self.blocks[block].successors = self.successors.list(targets);
    }

    fn connect_defining_exit(&mut self, source: Block, block: Block) {
        let targets = self.original.successors(source).iter().zip(0..);
        let after: Vec<Block> = targets
            .map(|(&target, position)| self.add(Role::After(source, position), Some(target)))
            .collect();
        self.blocks[block].positions = self.positions.list(0..after.len() as u32);
        self.blocks[block].successors = self.successors.list(after);
    }
}
