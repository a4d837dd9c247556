//! The RTL as a DAG at its own types. It is only for people to read: [`crate::legalize`] starts from the RTL.

use base::{Block, IndexVec, List, Pool, index_vec};
use rtl::{BinaryOp, Conversion, Function, NoWrap, Type, Value};

use crate::analysis::{Analysis, EdgeId};
use crate::builder::Builder;
use crate::legalize::address_of;
use crate::{Area, Dag, Edge, Handles, Machine, Memory, Node, Op, Pin};

pub fn generic(function: &Function, machine: &Machine<'_>) -> Dag {
    let analysis = &Analysis::new(function, machine);
    let mut out = Builder::new(function, machine, false);
    out.dag.slots = function.slots.clone();
    let mut blocks = index_vec![Block::ENTRY; function.blocks.len()];
    analysis.order[1..].iter().for_each(|&block| blocks[block] = out.new_block());
    let nodes = index_vec![None; function.values.len()];
    let mut translator = Translator { function, analysis, machine, out, blocks, nodes };
    analysis.order.iter().for_each(|&block| translator.block(block));

    let (mut dag, mut nodes) = (translator.out.dag, Pool::default());
    let lists: IndexVec<Value, List<Node>> =
        translator.nodes.into_iter().map(|node| nodes.list(node)).collect();
    dag.handles = Handles { lists, nodes };
    let listed =
        dag.nodes.iter_enumerated().filter(|(_, data)| !data.op.is_invariant() && data.op != Op::Param);
    dag.list_nodes(&listed.map(|(node, _)| node).collect::<Vec<_>>());
    dag
}

struct Translator<'a> {
    function: &'a Function,
    analysis: &'a Analysis<'a>,
    machine: &'a Machine<'a>,
    out: Builder,
    blocks: IndexVec<Block, Block>,
    nodes: IndexVec<Value, Option<Node>>,
}

impl Translator<'_> {
    fn block(&mut self, block: Block) {
        let (function, analysis, copy) = (self.function, self.analysis, self.blocks[block]);
        let (params, parent) =
            (function.block_params(block), self.blocks[analysis.flow.dominators.parent(block)]);
        let data = &mut self.out.dag.blocks[copy];
        (data.source, data.frequency) = (Some(block), analysis.frequencies[block]);
        match analysis.incoming[block] {
            [] => {
                for (&param, position) in params.iter().zip(0..) {
                    self.nodes[param] =
                        Some(self.out.unique(Op::Result(position), function[param].ty, &[Node::START]));
                }
            }
            [_] => self.out.enter(copy, parent),
            _ => self.out.enter_join(copy, parent),
        }
        if block != Block::ENTRY {
            self.out.add_params(copy, params.iter().map(|&param| function[param].ty));
            params
                .iter()
                .zip(self.out.dag.params(copy))
                .for_each(|(&param, &node)| self.nodes[param] = Some(node));
        }
        for &value in analysis.body(block) {
            self.out.origin = function[value].origin;
            self.nodes[value] = self.translate(value);
        }
        self.exit(block);
    }

    fn operands(&mut self, values: &[Value]) -> Vec<Node> {
        for &value in values {
            self.nodes[value] = self.nodes[value].or_else(|| self.translate(value));
        }
        values.iter().filter_map(|&value| self.nodes[value]).collect()
    }

    fn translate(&mut self, value: Value) -> Option<Node> {
        use rtl::Op as R;
        let function = self.function;
        let (data, operands) = (function[value], &self.operands(function.operands(value))[..]);
        let op = match data.op {
            R::Bind(_) | R::Lifetime { .. } | R::Nothing => return None,
            R::Expect => return Some(operands[0]),
            R::Inquire(_) => return Some(operands[1]),
            R::Load(access, _) => return Some(self.out.load(Memory::new(access, 0), data.ty, operands[0])),
            R::Wide(limbs) => return Some(self.wide_constant(data.ty, &function.limbs[limbs])),
            R::Slice(ranges) => return Some(self.slice(operands[0], &function.bit_ranges[ranges])),
            R::ReadFlags(condition) => {
                let compared = self.out.ty(operands[0]).compared()?;
                let sides = [0, 1].map(|side| self.out.pure(Op::ExtractElement(side), compared, operands));
                return Some(self.out.pure(Op::Compare(condition), data.ty, &sides));
            }
            R::Read(cell) | R::Assign(cell) => match self.machine.homes.pin(cell)? {
                Pin::FramePointer => Op::Frame(Area::Pointer),
                Pin::Register(number) if data.op == R::Assign(cell) => Op::WriteRegister(number),
                Pin::Register(number) => {
                    return Some(self.out.unique(Op::ReadRegister(number), data.ty, &[]));
                }
            },
            op if let Some((reference, offset)) = address_of(op) => Op::Address(reference, offset),
            op if let Some((op, no_wrap)) = op.as_binary() => Op::Binary(op, no_wrap),
            R::Int(constant) => Op::Constant(constant),
            R::Float(bits) => Op::FloatConstant(bits),
            R::Slot(slot) => Op::Frame(Area::Slot(slot)),
            R::Result(position) => Op::Result(position),
            R::Unary(op) => Op::Unary(op),
            R::Convert(conversion) => Op::Convert(conversion),
            R::Compare(condition) => Op::Compare(condition),
            R::SetFlags => Op::BuildPair,
            R::Select => Op::Select,
            R::Vector => Op::Vector,
            R::Lane(lane) => Op::ExtractElement(lane),
            R::WithLane(lane) => Op::InsertElement(lane),
            R::After => Op::After,
            R::Store(access, _) => Op::Store(Memory::new(access, 0)),
            R::Call(call) => Op::Call(call),
            R::Asm(asm) => Op::Asm(asm),
            R::Primitive(primitive) => Op::Primitive(primitive),
            R::Control => Op::Control,
            _ => Op::Undefined,
        };
        let add = if op.has_effect() { Builder::effect } else { Builder::pure };
        Some(add(&mut self.out, op, data.ty, operands))
    }

    fn exit(&mut self, block: Block) {
        let (function, analysis) = (self.function, self.analysis);
        let (exit, edges) = (analysis.exit(block), analysis.edges(block));
        self.out.origin = function[exit].origin;
        let mut operands = self.operands(function.operands(exit));
        let op = match function[exit].op {
            rtl::Op::Jump => return self.jump(edges[0]),
            rtl::Op::Branch => Op::Branch,
            rtl::Op::Switch(cases) => Op::Switch(
                self.out.dag.cases.list(function.cases[cases].iter().map(|it| (it.value, it.edge))),
            ),
            rtl::Op::ComputedJump => Op::ComputedJump,
            rtl::Op::Invoke(call, landing) => Op::Invoke(call, landing),
            rtl::Op::Call(call) => Op::ReturnCall(call),
            rtl::Op::AsmGoto(asm) => Op::Asm(asm),
            rtl::Op::Return if operands.len() > 1 => {
                operands = vec![self.out.unique(Op::MergeValues, Type::NOTHING, &operands)];
                Op::Return
            }
            rtl::Op::Return => Op::Return,
            _ => Op::Unreachable,
        };
        // Only a jump passes arguments, so other edges that have some get a block for one.
        let successors = edges.iter().zip(analysis.probabilities(block)).map(|(edge, &probability)| Edge {
            target: if edge.arguments.is_empty() { self.blocks[edge.target] } else { self.out.new_block() },
            probability,
        });
        let successors: Vec<Edge> = successors.collect();
        self.nodes[exit] = Some(self.out.exit(op, &operands, &successors));
        for ((&edge, through), position) in edges.iter().zip(successors).zip(0..) {
            if !edge.arguments.is_empty() {
                let frequency = analysis.edge_frequency(EdgeId { from: block, position });
                self.out.dag.blocks[through.target].frequency = base::Frequency::new(frequency);
                self.out.enter(through.target, self.blocks[block]);
                self.jump(edge);
            }
        }
    }

    fn jump(&mut self, edge: rtl::Edge) {
        let arguments = self.operands(self.function.arguments(edge));
        self.out.jump(self.blocks[edge.target], &arguments);
    }

    fn wide_constant(&mut self, ty: Type, limbs: &[u64]) -> Node {
        let widths = (0..ty.bits()).step_by(64).map(|low| Type::int((ty.bits() - low).min(64)));
        let pieces: Vec<_> = widths.zip(limbs).map(|(ty, &limb)| self.out.integer(ty, limb as i64)).collect();
        let joined = self.join(&pieces);
        if ty.is_int() { joined } else { self.out.pure(Op::Convert(Conversion::Bits), ty, &[joined]) }
    }

    fn slice(&mut self, value: Node, ranges: &[(u32, u32)]) -> Node {
        let pieces = ranges.iter().rev().map(|&(high, low)| {
            let operands = [value, self.out.integer(Type::I32, low.into())];
            let shifted =
                self.out.pure(Op::Binary(BinaryOp::ShrU, NoWrap::NONE), self.out.ty(value), &operands);
            self.out.pure(Op::Convert(Conversion::Truncate), Type::int(high - low + 1), &[shifted])
        });
        let pieces: Vec<_> = pieces.collect();
        self.join(&pieces)
    }

    /// One integer from several, the lowest first.
    fn join(&mut self, pieces: &[Node]) -> Node {
        if let [only] = pieces {
            return *only;
        }
        let (low, high) = pieces.split_at(pieces.len() / 2);
        let halves = [self.join(low), self.join(high)];
        let bits = halves.iter().map(|&half| self.out.ty(half).bits()).sum();
        self.out.pure(Op::BuildPair, Type::int(bits), &halves)
    }
}
