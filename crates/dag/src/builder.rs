//! Adds nodes and blocks, and shares equal nodes.
//!
//! Blocks are filled in the order of a walk of the dominator tree. An equal node is shared only if its
//! block lies on the path from the entry, so every node has a valid place from the moment it is made.

use std::hash::{Hash, Hasher};
use std::ops::RangeInclusive;

use base::{Block, IndexVec, List};
use hashbrown::HashTable;
use rtl::{Function, Origin, Region, Type};
use rustc_hash::FxHasher;

use crate::known::Known;
use crate::{BlockData, Dag, Edge, Machine, Memory, Node, NodeData, Op, PairOp};

pub(crate) struct Builder {
    pub dag: Dag,
    pub origin: Origin,
    pub block: Block,
    pub word: Type,
    pub combines: bool,
    pub immediates: RangeInclusive<i64>,
    /// Kept only for a legal graph.
    pub known: Option<IndexVec<Node, Known>>,
    chain: Node,
    /// Each node with its hash, so that growing the table reads no node.
    shared: HashTable<(Node, u32)>,
    /// The blocks that dominate the current one, each with the last effect in it.
    path: Vec<(Block, Node)>,
    on_path: IndexVec<Block, bool>,
}

impl Builder {
    pub fn new(function: &Function, machine: &Machine<'_>, legal: bool) -> Builder {
        let (expected_nodes, expected_blocks) =
            (function.values.len() * 2 + 8, function.blocks.len() * 3 / 2 + 1);
        let mut builder = Builder {
            dag: Dag {
                nodes: IndexVec::with_capacity(expected_nodes),
                node_lists: base::Pool::with_capacity(expected_nodes * 3),
                blocks: IndexVec::with_capacity(expected_blocks),
                edges: base::Pool::with_capacity(expected_blocks * 2),
                register_names: machine.register_names,
                ..Dag::default()
            },
            origin: Origin::HEADER,
            block: Block::ENTRY,
            word: machine.word,
            combines: machine.optimize,
            immediates: machine.immediates.clone(),
            known: legal.then(|| IndexVec::with_capacity(expected_nodes)),
            chain: Node::START,
            shared: HashTable::with_capacity(expected_nodes / 3),
            path: vec![(Block::ENTRY, Node::START)],
            on_path: IndexVec::with_capacity(expected_blocks),
        };
        builder.new_block();
        builder.on_path[Block::ENTRY] = true;
        builder.effect(Op::Start, Type::NOTHING, &[]);
        builder
    }

    pub fn new_block(&mut self) -> Block {
        self.on_path.push(false);
        self.dag.blocks.push(BlockData::empty())
    }

    pub fn add_params(&mut self, block: Block, types: impl IntoIterator<Item = Type>) -> List<Node> {
        let start = self.dag.node_lists.len();
        for ty in types {
            let param = self.push(Op::Param, ty, &[], Node::START, block);
            self.dag.node_lists.push(param);
        }
        self.dag.blocks[block].params = self.dag.node_lists.since(start);
        self.dag.blocks[block].params
    }

    /// Goes on in a block whose only predecessor is `parent`, which must be on the path.
    pub fn enter(&mut self, block: Block, parent: Block) {
        while let Some((left, _)) = self.path.pop_if(|(top, _)| *top != parent) {
            self.on_path[left] = false;
        }
        self.chain = self.path.last().expect("a block's parent is on the path").1;
        self.path.push((block, self.chain));
        self.on_path[block] = true;
        self.block = block;
    }

    /// Goes on in a block that `dominator` dominates. Anything may have happened to memory on the way.
    pub fn enter_join(&mut self, block: Block, dominator: Block) {
        self.enter(block, dominator);
        self.chain = self.push(Op::Param, Type::NOTHING, &[], Node::START, block);
    }

    pub fn exit(&mut self, op: Op, operands: &[Node], successors: &[Edge]) -> Node {
        let exit = self.push(op, Type::NOTHING, operands, self.chain, self.block);
        if !matches!(op, Op::Jump | Op::Branch | Op::Switch(_) | Op::JumpTable(_)) {
            self.chain = exit;
        }
        self.path.last_mut().expect("the current block is on the path").1 = self.chain;
        let block = &mut self.dag.blocks[self.block];
        block.exit = exit;
        block.successors = self.dag.edges.short_list(successors);
        exit
    }

    pub fn jump(&mut self, target: Block, arguments: &[Node]) {
        self.exit(Op::Jump, arguments, &[Edge::always(target)]);
    }

    pub fn effect(&mut self, op: Op, ty: Type, operands: &[Node]) -> Node {
        self.chain = self.push(op, ty, operands, self.chain, self.block);
        self.chain
    }

    /// A node that is never shared, and orders nothing.
    pub fn unique(&mut self, op: Op, ty: Type, operands: &[Node]) -> Node {
        self.push(op, ty, operands, Node::START, self.block)
    }

    pub fn load(&mut self, memory: Memory, ty: Type, address: Node) -> Node {
        if !memory.access.is_plain() {
            self.effect(Op::Load(memory), ty, &[address])
        } else if self.combines {
            self.share(Op::Load(memory), ty, &[address], self.last_to_affect(memory.access.region))
        } else {
            self.push(Op::Load(memory), ty, &[address], self.chain, self.block)
        }
    }

    /// The chain, short of some plain stores to other regions.
    fn last_to_affect(&self, region: Region) -> Node {
        const REACH: usize = 16;
        let before = |&effect: &Node| match self.dag[effect].op {
            Op::Store(Memory { access, .. }) if access.is_plain() && !access.region.may_alias(region) => {
                Some(self.dag[effect].chain)
            }
            _ => None,
        };
        std::iter::successors(Some(self.chain), before).take(REACH).last().unwrap_or(self.chain)
    }

    /// The memory that a load read, as another type, if nothing can have changed it since.
    pub fn reload(&mut self, node: Node, bytes: u32, ty: Type) -> Option<Node> {
        let Op::Load(memory) = self.dag[node].op else { return None };
        let is_current = memory.access.is_plain() && self.dag[node].chain == self.chain;
        (is_current && !memory.is_swapped && u32::from(memory.bytes) == bytes)
            .then(|| self.load(Memory::new(memory.access, bytes), ty, self.dag.operand(node, 0)))
    }

    /// A node whose value depends on its operands alone.
    #[inline]
    pub fn pure(&mut self, op: Op, ty: Type, operands: &[Node]) -> Node {
        self.share(op, ty, operands, Node::START)
    }

    pub fn pair(&mut self, op: PairOp, operands: &[Node]) -> [Node; 2] {
        let source = self.pure(Op::Pair(op), Type::I64, operands);
        self.words_of(source)
    }

    /// The low and the high word of a node that makes two. It is the newest node, or has them already.
    pub fn words_of(&mut self, source: Node) -> [Node; 2] {
        if source == self.dag.nodes.last_idx() {
            self.unique(Op::LowWord, self.word, &[source]);
            self.unique(Op::HighWord, self.word, &[source]);
        }
        [source + 1, source + 2]
    }

    fn share(&mut self, op: Op, ty: Type, operands: &[Node], chain: Node) -> Node {
        let mut hasher = FxHasher::default();
        // Nodes that differ only in their operator's other fields are rare, and comparing tells them apart.
        match op {
            Op::Constant(value) => value.hash(&mut hasher),
            _ if op.is_invariant() || matches!(op, Op::Result(_) | Op::ExtractElement(_)) => {
                op.hash(&mut hasher)
            }
            _ => (std::mem::discriminant(&op), chain).hash(&mut hasher),
        }
        operands.iter().for_each(|operand| operand.hash(&mut hasher));
        let hash = hasher.finish() as u32;
        let widened = |hash: u32| u64::from(hash) << 32 | u64::from(hash);

        let (dag, fresh) = (&self.dag, self.dag.nodes.next_idx());
        let is_equal = |&(other, other_hash): &(Node, u32)| {
            other_hash == hash && {
                let data = &dag[other];
                data.op == op
                    && data.ty == ty
                    && data.chain == chain
                    && dag.operands(other).iter().eq(operands)
            }
        };
        let entry = self.shared.entry(widened(hash), is_equal, |&(_, hash)| widened(hash));
        let (node, _) = entry.or_insert((fresh, hash)).into_mut();
        if *node != fresh && self.on_path[dag[*node].block] {
            return *node;
        }
        *node = fresh;
        let block = if op.is_invariant() { Block::ENTRY } else { self.block };
        self.push(op, ty, operands, chain, block)
    }

    #[inline]
    fn push(&mut self, op: Op, ty: Type, operands: &[Node], chain: Node, block: Block) -> Node {
        if let Some(known) = &mut self.known {
            known.push(Known::of(&self.dag, known, op, ty, operands));
        }
        let operands = self.dag.node_lists.short_list(operands);
        self.dag.nodes.push(NodeData { op, ty, operands, chain, block, origin: self.origin })
    }
}
