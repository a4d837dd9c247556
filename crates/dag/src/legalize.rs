//! Makes a DAG of RTL, in the types and operations that the machine has.
//!
//! The rules are general, so that each operation works at each width. A vector becomes its lanes. An
//! integer becomes words, the lowest first, and the bits of the last word above its width are unspecified:
//! whatever needs them asks for an extension, which vanishes if they are known already. A float that the
//! machine has no registers for becomes the integer that holds its bits.
//!
//! Blocks are copied in the order of the dominator tree, and dead values are skipped. Three plans are made first:
//! `extension` says how narrow values fill their words, `induction` which registers a loop steps, and `bytes` which
//! accesses swap. The other modules each add a family of rules to [`Legalizer`]. Its methods work on a [`Scalar`] of
//! any width, and those of [`Legalizer::out`] with the same names on one word.

mod address;
mod asm;
mod atomic;
mod bits;
mod branch;
mod bytes;
mod call;
mod convention;
mod convert;
mod count;
mod divide;
mod entry;
mod extension;
mod float;
mod integer;
mod memory;
mod multiply;
mod pair;
mod parts;
mod primitive;
mod reciprocal;
mod routine;
mod stepping;
mod switch;
mod tail_call;
mod wide;

use base::{Block, IndexVec, List, Pool, index_vec};
use rtl::{
    Annotation, BinaryOp, Condition, Conversion, Extension, Function, Problem, Subject, Type, UnaryOp, Value,
};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

pub(crate) use self::address::address_of;
use self::bytes::Fusion;
use self::call::Outcome;
use self::entry::Entry;
use self::parts::{Parts, Results, Scalar, shape};
use self::stepping::Stepped;
use crate::analysis::{Analysis, EdgeId};
use crate::builder::Builder;
use crate::dispatch::merge_computed_jumps;
use crate::{Area, Dag, Handles, Machine, Node, Op, Pin, induction, place};

/// A wide product alone takes the square of its words, so a short function could fill the memory.
const GROWTH_LIMIT: usize = 1 << 21;

/// So many nodes for each value do not count towards the limit.
const USUAL_GROWTH: usize = 16;

/// Builds the legal DAG, and places its nodes.
pub fn legalize(source: &Function, machine: &Machine<'_>) -> Result<Dag, Problem> {
    let dispatching = merge_computed_jumps(source, machine.word);
    let function = dispatching.as_ref().unwrap_or(source);
    let analysis = &Analysis::new(function, machine);
    let (induction, count) = (&induction::plan(analysis, machine), function.values.len());
    let mut legalizer = Legalizer {
        function,
        analysis,
        machine,
        source_blocks: source.blocks.len(),
        out: Builder::new(function, machine, true),
        word_bits: machine.word.bits(),
        extensions: extension::plan(analysis, machine),
        fusions: if machine.optimize { bytes::plan(analysis) } else { FxHashMap::default() },
        frequency: 1.0,
        induction,
        stepped: vec![Stepped::UNMADE; induction.registers.len()],
        handles: Handles { lists: index_vec![List::EMPTY; count], nodes: Pool::with_capacity(count) },
        blocks: index_vec![None; function.blocks.len()],
        edge_blocks: Vec::new(),
        results: Results::new(),
        outcomes: FxHashMap::default(),
        entry: Entry::default(),
        scratch_slots: Vec::new(),
        problem: None,
    };
    legalizer.copy_slots();
    legalizer.copy_blocks()?;
    let steps = legalizer.new_steps();
    let dag = Dag { handles: legalizer.handles, ..legalizer.out.dag };
    legalizer.problem.map_or_else(|| Ok(place::place(dag, &steps, function, machine)), Err)
}

struct Legalizer<'a> {
    function: &'a Function,
    analysis: &'a Analysis<'a>,
    machine: &'a Machine<'a>,
    /// Later blocks are those of [`merge_computed_jumps`].
    source_blocks: usize,
    out: Builder,
    word_bits: u32,
    /// How each narrow load and block parameter is kept.
    extensions: IndexVec<Value, Option<Extension>>,
    fusions: FxHashMap<Value, Fusion>,
    /// That of the RTL block that is being copied.
    frequency: f32,
    induction: &'a induction::Plan,
    stepped: Vec<Stepped>,
    handles: Handles,
    blocks: IndexVec<Block, Option<Block>>,
    /// The blocks on the current exit's edges, which are still to be filled.
    edge_blocks: Vec<(Block, EdgeId)>,
    /// What the last call or inline assembly gave.
    results: Results,
    /// What the blocks whose exits define values left for their successors.
    outcomes: FxHashMap<Block, Outcome>,
    entry: Entry,
    scratch_slots: Vec<rtl::Slot>,
    problem: Option<Problem>,
}

impl Legalizer<'_> {
    fn copy_blocks(&mut self) -> Result<(), Problem> {
        let (function, analysis) = (self.function, self.analysis);
        self.receive_parameters();
        // The block in which each RTL block's exit began, which dominates all that the exit leads to.
        let mut last: IndexVec<Block, Block> = index_vec![Block::ENTRY; function.blocks.len()];
        for &block in &analysis.order {
            self.frequency = analysis.frequencies[block].get();
            if block == Block::ENTRY && self.is_annotated(block) {
                let copy = self.out.new_block();
                self.out.jump(copy, &[]);
                self.out.enter(copy, Block::ENTRY);
                self.describe_block(block);
            } else if block != Block::ENTRY && !self.continues_predecessor(block) {
                self.begin_block(block, last[analysis.flow.dominators.parent(block)]);
            }
            for &value in analysis.body(block) {
                // A debugger may want a result that nothing uses, and it costs no code.
                let is_result = matches!(function[value].op, rtl::Op::Result(_));
                if analysis.uses[if is_result { function.operand(value, 0) } else { value }] > 0 {
                    self.out.origin = function[value].origin;
                    self.copy_value(value);
                    self.check_growth()?;
                }
            }
            last[block] = self.out.block;
            let exit = analysis.exit(block);
            self.out.origin = function[exit].origin;
            self.step_and_test(block, exit);
            self.copy_exit(block, exit);
            self.fill_edge_blocks(last[block]);
        }
        Ok(())
    }

    #[inline]
    fn check_growth(&self) -> Result<(), Problem> {
        if self.out.dag.nodes.len() <= GROWTH_LIMIT + USUAL_GROWTH * self.function.values.len() {
            return Ok(());
        }
        let message =
            format!("a function's wide integers and vectors may become at most {GROWTH_LIMIT} operations");
        Err(Problem::new(self.out.origin, message))
    }

    /// Whether code that is shorter by so many words is worth so many more issued instructions here.
    fn prefers_size(&self, words: f32, issued: f32) -> bool {
        self.machine.optimize && words * self.machine.goal.word_cost() > issued * self.frequency
    }

    /// The edge into a block, if there is no other and it comes from the block's dominator.
    fn only_edge(&self, block: Block) -> Option<EdgeId> {
        let [only] = self.analysis.incoming[block] else { return None };
        (only.from == self.analysis.flow.dominators.parent(block)).then_some(only)
    }

    /// Whether a block can simply be appended to the one that jumps to it.
    fn continues_predecessor(&self, block: Block) -> bool {
        let Some(EdgeId { from, .. }) = self.only_edge(block) else { return false };
        self.function[self.function.blocks[from].exit].op == rtl::Op::Jump
            && !self.is_annotated(block)
            && !self.is_annotated(from)
            && !self.function.annotations.has(Subject::Exit(from), &Annotation::NoBranchChaining)
    }

    fn is_annotated(&self, block: Block) -> bool {
        self.function.blocks[block].frequency.is_some()
            || self.function.annotations.on(Subject::Block(block)).any(|annotation| !annotation.is_remark())
    }

    fn begin_block(&mut self, block: Block, dominator: Block) {
        let (function, copy) = (self.function, self.block(block));
        if let Some(id) = self.only_edge(block) {
            self.out.enter(copy, dominator);
            self.describe_block(block);
            self.out.origin = function[function.blocks[id.from].exit].origin;
            self.alias_params(self.analysis.edge(id));
            return self.receive_outcome(id);
        }
        self.out.enter_join(copy, dominator);
        self.describe_block(block);
        let first = self.analysis.used(block).next().expect("a block has an exit");
        self.out.origin = function[first].origin;
        let mut next = self.out.dag.blocks[copy].params.range().start;
        for &param in function.block_params(block).iter().filter(|&&param| self.analysis.uses[param] > 0) {
            let count = self.part_count(function[param].ty);
            let mut parts = Parts::from_slice(&self.out.dag.node_lists.items()[next..next + count]);
            next += count;
            parts.iter().for_each(|&part| self.out.dag.nodes[part].origin = self.out.origin);
            if let Some(extension) = self.extensions[param] {
                parts[0] = self.out.assert_extended(extension, function[param].ty.bits(), parts[0]);
            }
            self.define(param, &parts);
        }
        self.receive_registers(block, next..self.out.dag.blocks[copy].params.range().end);
    }

    /// Says which RTL block the current one is a copy of.
    fn describe_block(&mut self, block: Block) {
        let data = &mut self.out.dag.blocks[self.out.block];
        if let Some(given) = self.function.blocks[block].frequency {
            (data.frequency, data.frequency_is_given) = (given, true);
        }
        if block.index() < self.source_blocks {
            data.source = Some(block);
        } else if block.index() > self.source_blocks {
            data.label = Some(self.function.edges(block)[0].target);
        }
    }

    /// The copy of an RTL block, made when it is first needed. Only a join has parameters.
    fn block(&mut self, block: Block) -> Block {
        self.blocks[block].unwrap_or_else(|| {
            let copy = self.out.new_block();
            self.blocks[block] = Some(copy);
            if self.has_params(block) {
                let mut types = SmallVec::<[Type; 8]>::new();
                for &param in
                    self.function.block_params(block).iter().filter(|&&it| self.analysis.uses[it] > 0)
                {
                    let ty = self.function[param].ty;
                    types.extend(std::iter::repeat_n(self.part_type(ty), self.part_count(ty)));
                }
                types.extend(self.new_registers(block).map(|_| self.machine.word));
                self.out.add_params(copy, types);
            }
            copy
        })
    }

    fn has_params(&self, block: Block) -> bool {
        let is_used = |&param: &Value| self.analysis.uses[param] > 0;
        self.function.block_params(block).iter().any(is_used) && self.only_edge(block).is_none()
    }

    fn copy_value(&mut self, value: Value) {
        use rtl::Op as R;
        let function = self.function;
        let (data, operands) = (&function[value], function.operands(value));
        let parts = match data.op {
            R::Load(..) | R::Store(..) | R::Unary(_) if let Some(fusion) = self.fusions.get(&value) => {
                return self.copy_fused(value, fusion.clone());
            }
            R::Result(position) => return self.handles.lists[value] = self.results[position as usize],
            R::Control => smallvec![self.out.effect(Op::Control, Type::NOTHING, &[])],
            R::After => {
                let (parts, token) = (self.parts(operands[0]), self.word(operands[1]));
                parts
                    .iter()
                    .map(|&part| self.out.pure(Op::After, self.out.ty(part), &[part, token]))
                    .collect()
            }
            R::Expect => self.parts(operands[0]),
            R::Inquire(_) => self.parts(operands[1]),
            R::Read(cell) => smallvec![self.read_pinned(cell)],
            R::Assign(cell) => {
                let word = self.word(operands[0]);
                return self.write_pinned(cell, word);
            }
            R::Call(call) => return self.copy_call(value, call),
            R::Asm(asm) => return self.copy_asm(value, asm),
            R::Store(access, _) => {
                let (address, stored) = (self.accessed(value), self.parts(operands[1]));
                return self.store(address, function[operands[1]].ty, &stored, access);
            }
            R::Load(access, _) => {
                let address = self.accessed(value);
                self.load(address, data.ty, access, self.extensions[value].unwrap_or(Extension::Zero))
            }
            R::Primitive(primitive) => self.primitive(primitive, data.ty, operands),
            R::Convert(Conversion::Bits) => {
                let parts = self.parts(operands[0]);
                self.reinterpret(function[operands[0]].ty, &parts, data.ty)
            }
            R::Slice(ranges) => {
                let whole = self.scalar(operands[0], 0);
                let ranges = function.bit_ranges[ranges].iter().rev();
                let pieces: Vec<_> =
                    ranges.map(|&(high, low)| self.field(&whole, low, high - low + 1)).collect();
                self.join(&pieces).parts
            }
            R::SetFlags | R::Vector => operands.iter().flat_map(|&operand| self.parts(operand)).collect(),
            R::ReadFlags(condition) => {
                let (left, right) = (self.scalar(operands[0], 0), self.scalar(operands[0], 1));
                smallvec![self.compare_scalars(condition, shape(function[operands[0]].ty).0, &left, &right)]
            }
            R::Lane(lane) => self.scalar(operands[0], lane).parts,
            R::WithLane(lane) => {
                let (mut parts, element) = (self.parts(operands[0]), self.parts(operands[1]));
                parts[lane as usize * element.len()..][..element.len()].copy_from_slice(&element);
                parts
            }
            _ if let Some(word) = self.rewritten(value) => smallvec![word],
            _ => match shape(data.ty) {
                (_, 1) => self.copy_lane(value, 0).parts,
                (_, lanes) => (0..lanes)
                    .map_while(|lane| self.check_growth().is_ok().then(|| self.copy_lane(value, lane).parts))
                    .flatten()
                    .collect(),
            },
        };
        self.define(value, &parts);
    }

    fn copy_lane(&mut self, value: Value, lane: u32) -> Scalar {
        use rtl::Op as R;
        let (data, operands) = (&self.function[value], self.function.operands(value));
        let (ty, from) = (data.ty.element(), self.function[operands[0]].ty);
        let first = self.scalar(operands[0], if from.is_vector() { lane } else { 0 });
        match data.op {
            R::Unary(UnaryOp::Freeze) => self.freeze(first),
            R::Unary(op) if ty.is_float() => self.float_unary(op, ty, &first),
            R::Unary(op) => self.integer_unary(op, &first),
            R::Convert(conversion) => self.convert(conversion, from.element(), &first, ty),
            R::Binary(BinaryOp::ShrU, _)
                if let Some(count) = self.shifted_count(operands[0], operands[1]) =>
            {
                count
            }
            R::Compare(condition)
                if let Some(test) = self.compared_count(condition, operands[0], operands[1]) =>
            {
                Scalar::one(1, test)
            }
            R::Binary(BinaryOp::Add, no_wrap) if let Some(sum) = self.conditional_sum(no_wrap, operands) => {
                sum
            }
            op if let Some((op, no_wrap)) = op.as_binary() => match self.scalar(operands[1], lane) {
                second if ty.is_float() => self.float_binary(op, ty, &first, &second),
                second => self.promising_binary(op, no_wrap, &first, &second),
            },
            R::Compare(condition) => {
                let second = self.scalar(operands[1], lane);
                Scalar::one(1, self.compare_scalars(condition, from.element(), &first, &second))
            }
            R::Select => {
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

    fn compare_scalars(&mut self, condition: Condition, ty: Type, left: &Scalar, right: &Scalar) -> Node {
        match condition {
            Condition::Int(condition) => self.compare(condition, left, right),
            Condition::Float(condition) => self.float_compare(condition, ty, left, right),
        }
    }

    fn read_pinned(&mut self, cell: rtl::Cell) -> Node {
        let ty = self.part_type(self.function.cells.ty(cell));
        match self.machine.homes.pin(cell).expect("only pinned cells are read") {
            Pin::Register(number) => self.out.unique(Op::ReadRegister(number), ty, &[]),
            Pin::FramePointer => self.out.pure(Op::Frame(Area::Pointer), ty, &[]),
        }
    }

    fn write_pinned(&mut self, cell: rtl::Cell, node: Node) {
        if let Some(Pin::Register(number)) = self.machine.homes.pin(cell) {
            self.out.effect(Op::WriteRegister(number), Type::NOTHING, &[node]);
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

    fn refuse(&mut self, message: &str) {
        self.problem.get_or_insert_with(|| Problem::new(self.out.origin, message));
    }
}
