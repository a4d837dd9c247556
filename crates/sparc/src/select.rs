//! Chooses SPARC instructions for a legal DAG.
//!
//! The walk goes backwards, so every user is seen before what it uses. A user either takes a node into its
//! own instruction or asks for it in a register, and a pure node that nobody asked for is not emitted.
//! The DAG holds the whole function, so a pattern may reach across blocks.
//!
//! Condition codes are not allocated. A compare and the branch or conditional move that reads it are one
//! operation to the allocator, and `finish` removes the compares that turn out to be repeats.

mod address;
mod asm;
mod call;
mod condition;
mod constant;
mod float;
mod integer;
mod memory;
mod output;
mod pair;
mod pinned;
mod primitive;
mod recipes;
mod uses;

use base::{Block, IndexVec, index_vec};
use dag::{Dag, Node, Op};
use regalloc::{Operand, Value};
use rtl::{Annotation, Function, Problem, Subject, Type};
use rustc_hash::FxHashMap;

pub(crate) use self::asm::wants_float_register;
use self::output::Output;
use self::uses::Uses;
use crate::Target;
use crate::cells::Pins;
use crate::isa::{Class, Features, Inst, RegSet, Simm13};
use crate::registers::class_of;
use crate::selected::{BlockData, Exit, FrameNeeds, Selected, Tables, Var, underlying};

type Source = crate::isa::Operand<Var>;

/// Flat code must leave `%fp` alone: under a caller with windows it is an older window's `%sp`, by which that is spilled.
fn with_frame_base(mut target: Target, function: &Function) -> Result<Target, Problem> {
    if !target.has(Features::FLAT) {
        return Ok(target);
    }
    let taken = function.asms.iter().map(asm::named_registers).fold(target.reserved(), RegSet::union);
    target.frame_base = (RegSet::LOCALS - taken).iter().last().ok_or_else(|| {
        Problem::new(
            rtl::Origin::HEADER,
            "with `-mflat`, one `%l` register must be free to point to the frame",
        )
    })?;
    Ok(target.reserving(RegSet::of(target.frame_base)))
}

pub(crate) fn select(function: &Function, dag: &Dag, target: Target) -> Result<Selected, Problem> {
    let pins = Pins::new(function, &target)?;
    let pinned = pins.registers() - target.reserved();
    let target = with_frame_base(target.reserving(pinned), function)?;
    let mut selector = Selector {
        node: Node::START,
        next_changes: if pins.is_empty() { FxHashMap::default() } else { pinned::next_changes(dag) },
        function,
        dag,
        pins,
        target,
        features: target.features(),
        uses: Uses::new(dag),
        is_wanted: index_vec![false; dag.nodes.len()],
        block: Block::ENTRY,
        out: Output::new(dag, pinned),
        tables: Tables::default(),
        frame: FrameNeeds {
            skips_unimp: dag.result_bytes.is_some(),
            objects: index_vec![None; dag.slots.len()],
            ..FrameNeeds::default()
        },
        table_numbers: vec![None; dag.jump_tables.len()],
        pool: None,
        pool_offsets: FxHashMap::default(),
        labels: dag.blocks.iter_enumerated().filter_map(|(block, data)| Some((data.label?, block))).collect(),
    };
    selector.labels.sort_unstable();
    for block in dag.blocks.indices().rev() {
        selector.select_block(block)?;
    }
    let mut selected = selector.out.finish(dag, target, selector.pins, selector.tables, selector.frame);
    if function.annotations.has(Subject::Function, &Annotation::PrintCellInfo) {
        let values = dag
            .cell_values(function)
            .filter_map(|each| Some((each.cell, selected.node_value(dag, each.node)?)));
        selected.cell_values = values.collect();
    }
    Ok(selected)
}

struct Selector<'a> {
    function: &'a Function,
    dag: &'a Dag,
    target: Target,
    pins: Pins,
    features: Features,
    uses: Uses,
    /// Whether a later instruction reads the node from a register.
    is_wanted: IndexVec<Node, bool>,
    /// What is being selected.
    block: Block,
    node: Node,
    next_changes: FxHashMap<Node, Node>,
    out: Output,
    tables: Tables,
    frame: FrameNeeds,
    table_numbers: Vec<Option<elf::JumpTable>>,
    /// One block holds all the float constants, so that one address reaches them.
    pool: Option<elf::ConstantId>,
    pool_offsets: FxHashMap<(u64, Type), usize>,
    /// Each RTL block whose address is taken, with the block that it leads to. Sorted.
    labels: Vec<(Block, Block)>,
}

impl Selector<'_> {
    fn select_block(&mut self, block: Block) -> Result<(), Problem> {
        let dag = self.dag;
        let (&exit, body) = dag.schedule(block).split_last().expect("a block has an exit");
        (self.block, self.node) = (block, exit);
        self.out.start_block();
        self.out.origin = dag[exit].origin;
        let data = BlockData {
            exit: self.select_exit(exit)?,
            label: dag.blocks[block].label,
            source: dag.blocks[block].source,
        };
        self.out.end_node();
        for &node in body.iter().rev() {
            if self.is_wanted[node] || dag[node].op.has_effect() {
                (self.node, self.out.origin) = (node, dag[node].origin);
                self.select_node(node, value_of(node).into())?;
                self.out.end_node();
            }
        }
        self.out.end_block(data);
        Ok(())
    }

    fn select_node(&mut self, node: Node, result: Var) -> Result<(), Problem> {
        let data = &self.dag[node];
        match data.op {
            // Their source defines them.
            Op::CopyFromRegister(_) | Op::Output => {}
            Op::LowWord | Op::HighWord => self.is_wanted[self.dag.operand(node, 0)] = true,
            Op::Control => {}
            Op::ReadRegister(number) => self.read_register(node, number, result),
            Op::WriteRegister(number) => self.write_register(node, number)?,
            Op::ThreadLocal(symbol, model) => self.thread_local(node, symbol, model, result)?,
            Op::Start => {
                self.receive_arguments();
                self.align_stack();
            }
            Op::Site(site) => self.site(node, site)?,
            Op::Pair(op) => self.pair(node, op)?,
            Op::JoinWords => self.join_words(node, result),
            Op::Load(memory) if data.ty == Type::I64 && !self.target.is_64_bit() => {
                self.load_pair(node, memory)?
            }
            Op::Store(memory) if data.operands.len() == 3 => self.store_pair(node, memory)?,
            Op::Load(memory) | Op::LoadInvariant(memory) => self.load(node, memory, result),
            Op::LoadConstant(bits) => self.load_constant(node, bits, result),
            Op::Store(memory) => self.store(node, memory),
            Op::Primitive(primitive) => self.primitive(node, primitive, result)?,
            Op::TrapIf => self.trap_if(self.operand(node, 0)),
            Op::Compare(_) | Op::CompareLow(_) | Op::ComparePair(_) => self.truth_value(node, result),
            Op::Select => self.choose(node, result),
            op if op.is_invariant() => self.invariant(node, result),
            Op::Convert(_) | Op::FloatToInteger | Op::IntegerToFloat => self.convert(node, result),
            _ if data.ty.is_float() => self.float(node, result),
            _ => self.integer(node, result)?,
        }
        Ok(())
    }

    fn select_exit(&mut self, exit: Node) -> Result<Exit, Problem> {
        let dag = self.dag;
        Ok(match dag[exit].op {
            Op::Jump => {
                for argument in self.operands(exit) {
                    let argument = self.argument(argument);
                    self.out.pass(argument);
                }
                self.out.operation([], []);
                Exit::Jump
            }
            Op::Branch => self.branch(self.operand(exit, 0), dag.successors(self.block)[0].probability),
            Op::JumpTable(table) => self.jump_through_table(exit, table),
            Op::ComputedJump => {
                let address = self.value(self.operand(exit, 0));
                self.out.operation([Operand::read(address)], []);
                Exit::Computed(address.into())
            }
            Op::Site(site) => self.site_exit(exit, site)?,
            Op::TailCall(_) => self.tail_call(exit)?,
            Op::Return => self.return_values(exit),
            _ => {
                self.out.operation([], []);
                Exit::Unreachable
            }
        })
    }

    /// An operand, past the nodes that only make a promise about it.
    #[inline(always)]
    fn operand(&self, node: Node, position: usize) -> Node {
        self.uses.underlying(self.dag.operand(node, position))
    }

    fn operands<'d>(&self, node: Node) -> impl Iterator<Item = Node> + use<'d>
    where
        Self: 'd,
    {
        let dag: &'d Dag = self.dag;
        dag.operands(node).iter().map(move |&operand| underlying(dag, operand))
    }

    /// The node in a register that the allocator chooses.
    #[inline]
    fn value(&mut self, node: Node) -> Value {
        if self.uses.is_placed(node) {
            self.is_wanted[node] = true;
            return value_of(node);
        }
        let fresh = self.out.fresh(class_of(self.dag[node].ty));
        self.invariant(node, fresh.into());
        fresh
    }

    /// `None` if any value will do.
    fn argument(&mut self, node: Node) -> Option<Value> {
        (self.dag[node].op != Op::Undefined).then(|| self.value(node))
    }

    /// The node in any register, which may be `%g0`.
    #[inline]
    fn register(&mut self, node: Node) -> Var {
        match self.dag[node].op {
            Op::Constant(0) => Var::ZERO,
            Op::Undefined if self.dag[node].ty.is_int() => Var::ZERO,
            Op::ReadRegister(number) if let Some(register) = self.still_pinned(node, number) => register,
            _ => self.value(node).into(),
        }
    }

    /// The node as an instruction's second source.
    #[inline]
    fn source(&mut self, node: Node) -> Source {
        match self.dag.constant(node).and_then(Simm13::new) {
            Some(immediate) => immediate.into(),
            None => self.register(node).into(),
        }
    }

    /// Emits `op left, right` into a new value.
    fn compute(&mut self, op: crate::isa::Op, left: Var, right: impl Into<Source>) -> Var {
        let result = self.out.fresh(Class::Int).into();
        self.out.emit(Inst::binary(op, left, right, result));
        result
    }

    /// Emits one instruction of a constant or an address.
    fn emit_invariant(&mut self, inst: Inst<Var>) {
        self.out.emit(inst);
        self.out.mark_invariant(inst.rd);
    }

    /// Picks by the word size.
    fn for_word<T>(&self, on_64: T, on_32: T) -> T {
        if self.target.is_64_bit() { on_64 } else { on_32 }
    }
}

/// Until [`Output::finish`] numbers them, a node's value has the node's number.
fn value_of(node: Node) -> Value {
    Value::from_raw(node.raw())
}

fn immediate(value: i32) -> Source {
    Simm13::of(value).into()
}
