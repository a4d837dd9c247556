//! Copies a DAG into one whose types and operations the machine has.
//!
//! The rules are general, so that each operation works at each width. A vector becomes its lanes. An
//! integer becomes words, the lowest first, and the bits of the last word above its width are unspecified:
//! whatever needs them asks for an extension, which vanishes if they are known already. A float that the
//! machine has no registers for becomes the integer that holds its bits.
//!
//! Blocks are copied in the order of the dominator tree, and dead nodes are skipped. Two plans are made first:
//! `extension` says how narrow values fill their words, and `induction` which registers a loop steps. The other
//! modules each add a family of rules to [`Legalizer`]. Its methods work on a [`Scalar`] of any width, and those
//! of [`Legalizer::out`] with the same names on one word.

mod address;
mod asm;
mod atomic;
mod bits;
mod branch;
mod call;
mod convention;
mod convert;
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

use base::{Block, Dominators, IndexVec, List, Pool, index_vec};
use rtl::{Annotation, Condition, Conversion, Extension, Function, Problem, Subject, Type, UnaryOp};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use self::call::Outcome;
use self::entry::Entry;
use self::parts::{Parts, Scalar, shape};
use self::stepping::Stepped;
use crate::builder::Builder;
use crate::uses::count_uses;
use crate::{CellValue, Dag, Machine, Node, Op, induction, place};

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
        entry: Entry::default(),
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
    entry: Entry,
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
