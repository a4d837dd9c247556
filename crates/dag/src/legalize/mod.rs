//! Copies a DAG into one whose types and operations the machine has.
//!
//! The rules are general, so that each operation works at each width. A vector becomes its lanes. An
//! integer becomes words, the lowest first, and the bits of the last word above its width are unspecified:
//! whatever needs them asks for an extension, which vanishes if they are known already. A float that the
//! machine has no registers for becomes the integer that holds its bits.

mod address;
mod asm;
mod atomic;
mod bits;
mod branch;
mod call;
mod convention;
mod convert;
mod divide;
mod extension;
mod float;
mod integer;
mod memory;
mod multiply;
mod pair;
mod primitive;
mod reciprocal;
mod stepping;
mod switch;
mod wide;

use base::{Block, Dominators, IndexVec, List, Pool, index_vec, low_mask};
use rtl::{Annotation, Condition, Conversion, Extension, Function, Problem, Subject, Type, UnaryOp};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use self::call::Outcome;
use self::stepping::Stepped;
use crate::builder::Builder;
use crate::uses::count_uses;
use crate::{CellValue, Dag, Machine, Node, Op, induction, place};

type Parts = SmallVec<[Node; 4]>;

/// The legal nodes that hold a scalar.
#[derive(Clone, Debug)]
struct Scalar {
    bits: u32,
    parts: Parts,
}

impl Scalar {
    fn one(bits: u32, node: Node) -> Scalar {
        Scalar { bits, parts: smallvec![node] }
    }

    fn low(&self) -> Node {
        self.parts[0]
    }

    fn high(&self) -> Node {
        self.parts[self.parts.len() - 1]
    }
}

/// A wide product alone takes the square of its words, so a short function could fill the memory.
const GROWTH_LIMIT: usize = 1 << 21;

/// So many new nodes for each old one do not count towards the limit.
const USUAL_GROWTH: usize = 16;

/// Legalises the DAG that [`crate::build`] made of `function`, and places its nodes.
pub fn legalize(function: &Function, old: &Dag, machine: &Machine<'_>) -> Result<Dag, Problem> {
    let graph = old.graph();
    let dominators = Dominators::new(&graph);
    let uses = count_uses(old, &graph, |_| true);
    let induction = induction::plan(function, old, &graph, &dominators, &uses, machine);
    let mut legalizer = Legalizer {
        function,
        old,
        machine,
        graph: &graph,
        out: Builder::new(machine, true, old.nodes.len() * 3 / 2),
        word_bits: machine.word.bits(),
        extensions: extension::plan(function, old, &uses, machine),
        uses,
        induction: &induction,
        stepped: vec![Stepped::UNMADE; induction.registers.len()],
        parts: index_vec![List::EMPTY; old.nodes.len()],
        part_lists: Pool::with_capacity(old.nodes.len()),
        blocks: index_vec![None; old.blocks.len()],
        outcomes: FxHashMap::default(),
        entry: call::Entry::default(),
        scratch_slots: Vec::new(),
        problem: None,
    };
    legalizer.copy_slots();
    legalizer.copy_blocks(&dominators)?;
    legalizer.copy_cell_values();
    let steps = legalizer.new_steps();
    match legalizer.problem {
        Some(problem) => Err(problem),
        None => Ok(place::place(legalizer.out.dag, &steps, function, machine)),
    }
}

struct Legalizer<'a> {
    function: &'a Function,
    old: &'a Dag,
    machine: &'a Machine<'a>,
    graph: &'a base::Graph,
    out: Builder,
    word_bits: u32,
    uses: IndexVec<Node, u32>,
    /// How each narrow load and block parameter is kept.
    extensions: IndexVec<Node, Option<Extension>>,
    induction: &'a induction::Plan,
    stepped: Vec<Stepped>,
    parts: IndexVec<Node, List<Node>>,
    part_lists: Pool<Node>,
    blocks: IndexVec<Block, Option<Block>>,
    /// What the exits that define values left for their successors.
    outcomes: FxHashMap<Node, Outcome>,
    entry: call::Entry,
    scratch_slots: Vec<rtl::Slot>,
    problem: Option<Problem>,
}

impl Legalizer<'_> {
    fn copy_blocks(&mut self, dominators: &Dominators) -> Result<(), Problem> {
        let old = self.old;
        // The new block in which each old block's exit began, which dominates all that the exit leads to.
        let mut last: IndexVec<Block, Block> = index_vec![Block::ENTRY; old.blocks.len()];
        for &block in dominators.preorder() {
            if block != Block::ENTRY && !self.continues_predecessor(block) {
                self.begin_block(block, last[dominators.parent(block)]);
            }
            let (&exit, body) = old.schedule(block).split_last().expect("a block has an exit");
            for &node in body {
                if self.uses[node] > 0 {
                    self.out.origin = old[node].origin;
                    self.copy_node(node);
                    self.check_growth()?;
                }
            }
            last[block] = self.out.block;
            self.out.origin = old[exit].origin;
            self.step_and_test(block, exit);
            self.copy_exit(block, exit);
        }
        Ok(())
    }

    fn check_growth(&self) -> Result<(), Problem> {
        if self.out.dag.nodes.len() <= GROWTH_LIMIT + USUAL_GROWTH * self.old.nodes.len() {
            return Ok(());
        }
        let message =
            format!("a function's wide integers and vectors may become at most {GROWTH_LIMIT} operations");
        Err(Problem::new(self.out.origin, message))
    }

    /// Whether a block can simply be appended to the one that jumps to it.
    fn continues_predecessor(&self, block: Block) -> bool {
        let &[from] = self.graph.predecessors(block) else { return false };
        // With one predecessor, only a computed jump's dispatch has a parameter. It is that block's own exit.
        if !self.old.params(block).is_empty() {
            return true;
        }
        let (annotations, from) = (&self.function.annotations, &self.old.blocks[from]);
        let shapes_code = |annotation: &Annotation| !annotation.is_remark();
        let is_annotated = |source| annotations.on(Subject::Block(source)).any(shapes_code);
        let ends_apart = |source| {
            annotations.has(Subject::Exit(source), &Annotation::NoBranchChaining) || is_annotated(source)
        };
        self.old[from.exit].op == Op::Jump
            && !self.old.blocks[block].source.is_some_and(is_annotated)
            && !from.source.is_some_and(ends_apart)
    }

    fn begin_block(&mut self, block: Block, dominator: Block) {
        let (old, copy) = (self.old, self.block(block));
        let data = &mut self.out.dag.blocks[copy];
        let source = &old.blocks[block];
        (data.frequency, data.frequency_is_given) = (source.frequency, source.frequency_is_given);
        (data.source, data.label) = (source.source, source.label);
        if let &[from] = self.graph.predecessors(block) {
            self.out.enter(copy, dominator);
            return self.receive_outcome(from, block);
        }
        self.out.enter_join(copy, dominator);
        let mut next = self.out.dag.blocks[copy].params.range().start;
        for &param in old.params(block) {
            if self.uses[param] == 0 {
                continue;
            }
            let count = self.part_count(old[param].ty);
            let mut parts = Parts::from_slice(&self.out.dag.node_lists.items()[next..next + count]);
            next += count;
            self.out.origin = old[param].origin;
            parts.iter().for_each(|&part| self.out.dag.nodes[part].origin = old[param].origin);
            if let Some(extension) = self.extensions[param] {
                parts[0] = self.out.assert_extended(extension, old[param].ty.bits(), parts[0]);
            }
            self.define(param, &parts);
        }
        self.receive_registers(block, next..self.out.dag.blocks[copy].params.range().end);
    }

    /// The copy of an old block, made when it is first needed.
    fn block(&mut self, block: Block) -> Block {
        self.blocks[block].unwrap_or_else(|| {
            let copy = self.out.new_block();
            self.blocks[block] = Some(copy);
            let mut types = SmallVec::<[Type; 8]>::new();
            for &param in self.old.params(block).iter().filter(|&&param| self.uses[param] > 0) {
                let ty = self.old[param].ty;
                types.extend(std::iter::repeat_n(self.part_type(ty), self.part_count(ty)));
            }
            types.extend(self.new_registers(block).map(|_| self.machine.word));
            self.out.add_params(copy, types);
            copy
        })
    }

    fn copy_node(&mut self, node: Node) {
        let (data, operands) = (&self.old[node], self.old.operands(node));
        let parts = match data.op {
            Op::Result(_) | Op::MergeValues => return,
            Op::Control => smallvec![self.out.effect(Op::Control, Type::NOTHING, &[])],
            Op::After => {
                let (parts, token) = (self.parts(operands[0]), self.word(operands[1]));
                parts
                    .iter()
                    .map(|&part| self.out.pure(Op::After, self.out.ty(part), &[part, token]))
                    .collect()
            }
            Op::ReadRegister(_) => smallvec![self.out.unique(data.op, self.part_type(data.ty), &[])],
            Op::WriteRegister(_) => {
                let value = self.word(operands[0]);
                self.out.effect(data.op, Type::NOTHING, &[value]);
                return;
            }
            Op::Start => return self.receive_parameters(),
            Op::Call(call) => return self.copy_call(node, call),
            Op::Asm(asm) => return self.copy_asm(node, asm),
            Op::Store(memory) => {
                let (address, value) = (self.accessed(node), self.parts(operands[1]));
                return self.store(address, self.old[operands[1]].ty, &value, memory.access);
            }
            Op::Load(memory) => {
                let address = self.accessed(node);
                self.load(address, data.ty, memory.access, self.extensions[node].unwrap_or(Extension::Zero))
            }
            Op::Primitive(primitive) => self.primitive(primitive, data.ty, operands),
            Op::Convert(Conversion::Bits) => {
                let value = self.parts(operands[0]);
                self.reinterpret(self.old[operands[0]].ty, &value, data.ty)
            }
            Op::BuildPair if data.ty.is_int() => {
                let halves = [self.scalar(operands[0], 0), self.scalar(operands[1], 0)];
                self.join(&halves).parts
            }
            Op::BuildPair | Op::Vector => operands.iter().flat_map(|&operand| self.parts(operand)).collect(),
            Op::ExtractElement(lane) => self.scalar(operands[0], lane).parts,
            Op::InsertElement(lane) => {
                let (mut parts, element) = (self.parts(operands[0]), self.parts(operands[1]));
                parts[lane as usize * element.len()..][..element.len()].copy_from_slice(&element);
                parts
            }
            _ if let Some(value) = self.rewritten(node) => smallvec![value],
            _ => match shape(data.ty) {
                (_, 1) => self.copy_lane(node, 0).parts,
                (_, lanes) => (0..lanes)
                    .map_while(|lane| self.check_growth().is_ok().then(|| self.copy_lane(node, lane).parts))
                    .flatten()
                    .collect(),
            },
        };
        self.define(node, &parts);
    }

    fn copy_lane(&mut self, node: Node, lane: u32) -> Scalar {
        let (data, operands) = (&self.old[node], self.old.operands(node));
        let (ty, from) = (data.ty.element(), self.old[operands[0]].ty);
        let first = self.scalar(operands[0], if from.is_vector() { lane } else { 0 });
        match data.op {
            Op::Unary(UnaryOp::Freeze) => self.freeze(first),
            Op::Unary(op) if ty.is_float() => self.float_unary(op, ty, &first),
            Op::Unary(op) => self.integer_unary(op, &first),
            Op::Convert(conversion) => self.convert(conversion, from.element(), &first, ty),
            Op::Binary(op, no_wrap) => match self.scalar(operands[1], lane) {
                second if ty.is_float() => self.float_binary(op, ty, &first, &second),
                second => self.promising_binary(op, no_wrap, &first, &second),
            },
            Op::Compare(condition) => {
                let second = self.scalar(operands[1], lane);
                let outcome = match condition {
                    Condition::Int(condition) => self.compare(condition, &first, &second),
                    Condition::Float(condition) => {
                        self.float_compare(condition, from.element(), &first, &second)
                    }
                };
                Scalar::one(1, outcome)
            }
            Op::Select => {
                let (if_true, if_false) = (self.scalar(operands[1], lane), self.scalar(operands[2], lane));
                if !from.is_vector() && if_true.parts.len() == 1 && ty != Type::BOOL {
                    return self.select_on(operands[0], &if_true, &if_false, self.split_depth());
                }
                let condition = self.out.extend_in(Extension::Zero, 1, first.low());
                self.select(condition, &if_true, &if_false)
            }
            other => unreachable!("{other:?} does not work lane by lane"),
        }
    }

    fn freeze(&mut self, mut value: Scalar) -> Scalar {
        for part in &mut value.parts {
            let ty = self.out.ty(*part);
            *part = match self.out.dag[*part].op {
                Op::Undefined if ty.is_int() => self.out.constant(0),
                Op::Undefined => self.float_constant(ty, 0).low(),
                // Nothing that is known of these rests on a promise that the program may break.
                op if op.is_comparison() || op.is_invariant() || matches!(op, Op::Load(_)) => *part,
                Op::Convert(Conversion::Bits) if ty.is_int() => *part,
                _ => self.out.pure(Op::Unary(UnaryOp::Freeze), ty, &[*part]),
            };
        }
        value
    }

    fn define(&mut self, node: Node, parts: &[Node]) {
        self.parts[node] = self.part_lists.list(parts.iter().copied());
    }

    /// All the legal nodes of an old one, lane after lane.
    fn parts(&mut self, node: Node) -> Parts {
        if self.parts[node].is_empty() {
            return self.copy_leaf(node);
        }
        Parts::from_slice(&self.part_lists[self.parts[node]])
    }

    /// The only legal node of an old one.
    fn word(&mut self, node: Node) -> Node {
        match self.part_lists[self.parts[node]].first() {
            Some(&part) => part,
            None => self.copy_leaf(node)[0],
        }
    }

    fn scalar(&mut self, node: Node, lane: u32) -> Scalar {
        let (element, lanes) = shape(self.old[node].ty);
        if lanes == 1 {
            return Scalar { bits: element.bits(), parts: self.parts(node) };
        }
        if self.parts[node].is_empty() {
            self.copy_leaf(node);
        }
        self.lane_of(element, &self.part_lists[self.parts[node]], lane)
    }

    fn lane_of(&self, element: Type, parts: &[Node], lane: u32) -> Scalar {
        let count = self.part_count(element);
        Scalar { bits: element.bits(), parts: Parts::from_slice(&parts[lane as usize * count..][..count]) }
    }

    fn copy_leaf(&mut self, node: Node) -> Parts {
        let ty = self.old[node].ty;
        let parts = match self.old[node].op {
            Op::Constant(value) => self.integer(ty.bits(), value).parts,
            Op::FloatConstant(bits) => self.float_constant(ty, bits.into()).parts,
            Op::Undefined => smallvec![self.out.undefined(self.part_type(ty)); self.part_count(ty)],
            Op::Address(reference, offset) => smallvec![self.address(reference, offset)],
            Op::Frame(crate::Area::Slot(slot)) => smallvec![self.slot_address(slot)],
            frame @ Op::Frame(_) => smallvec![self.out.pure(frame, ty, &[])],
            other => unreachable!("{other:?} is used before it is defined"),
        };
        if parts.iter().all(|&part| self.out.dag[part].op.is_invariant()) {
            self.define(node, &parts);
        }
        parts
    }

    /// An integer constant, from its sign-extended value.
    fn integer(&mut self, bits: u32, value: i64) -> Scalar {
        // With no sign bits above it, a large constant often takes fewer instructions.
        let as_unsigned = bits == 1 || bits < self.word_bits && !self.machine.immediates.contains(&value);
        let value = if as_unsigned { value & low_mask(bits) as i64 } else { value };
        let shifts = (0..bits).step_by(self.word_bits as usize);
        Scalar { bits, parts: shifts.map(|shift| self.out.constant(value >> shift.min(63))).collect() }
    }

    /// The sign-extended value of a constant that fills its words, if those are at most 64 bits.
    fn constant_of(&self, value: &Scalar) -> Option<i64> {
        let word = |node| self.out.dag.constant(node);
        match value.parts[..] {
            [only] => word(only),
            [low, high] if self.word_bits == 32 => Some(word(high)? << 32 | word(low)? & low_mask(32) as i64),
            _ => None,
        }
    }

    fn has_registers_for(&self, float: Type) -> bool {
        self.machine.has_floats && matches!(float, Type::F32 | Type::F64)
    }

    fn part_type(&self, ty: Type) -> Type {
        let (element, _) = shape(ty);
        if self.has_registers_for(element) { element } else { self.machine.word }
    }

    fn part_count(&self, ty: Type) -> usize {
        let (element, lanes) = shape(ty);
        let each = if self.has_registers_for(element) { 1 } else { element.bits().div_ceil(self.word_bits) };
        (each * lanes) as usize
    }

    fn copy_cell_values(&mut self) {
        self.out.dag.cell_values.reserve(self.old.cell_values.len());
        for value in &self.old.cell_values {
            let parts = self.part_lists[self.parts[value.node]].iter();
            self.out.dag.cell_values.extend(parts.map(|&node| CellValue { node, ..*value }));
        }
    }

    fn refuse(&mut self, message: &str) {
        self.problem.get_or_insert_with(|| Problem::new(self.out.origin, message));
    }
}

/// A type as lanes of a scalar. Condition codes are kept as the two values that were compared.
fn shape(ty: Type) -> (Type, u32) {
    ty.compared().map_or((ty.element(), ty.lanes()), |compared| (compared, 2))
}
