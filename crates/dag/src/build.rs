//! From RTL to a DAG in SSA form, at the RTL's own types.
//!
//! `flow` decides the blocks and `ssa` their parameters. One walk of the dominator tree then keeps each cell's
//! current node. If it meets a read that no assignment dominates, `ssa` is told, and the walk is made once more.

mod call;
mod control;
mod exit;
mod expr;
mod flow;
mod history;
mod predict;
mod ssa;
mod tail_call;

use base::{Block, Dominators, IndexVec, Loops, index_vec};
use rtl::{Annotation, Cell, Effect, Function, Subject, Type};
use smallvec::SmallVec;

use self::control::Controls;
use self::flow::{Flow, Role};
pub use self::history::{History, Moment};
use crate::builder::Builder;
use crate::frequency::estimate_frequencies;
use crate::{Area, CellValue, Dag, Edge, Homes, Machine, Memory, Node, Op, Pin};

type Operands = SmallVec<[Node; 8]>;

pub fn build(function: &Function, machine: &Machine<'_>) -> Dag {
    translate(function, machine, false).0
}

pub fn build_with_history(function: &Function, machine: &Machine<'_>) -> (Dag, History) {
    let (dag, history) = translate(function, machine, true);
    (dag, history.unwrap_or_default())
}

fn translate(function: &Function, machine: &Machine<'_>, keeps_history: bool) -> (Dag, Option<History>) {
    let homes = machine.homes;
    let tail_calls = machine.optimize
        && homes.pins.is_empty()
        && homes.carried.is_empty()
        && !function.calls.iter().any(|call| call.returns_twice);
    let flow = flow::flow(function, tail_calls);
    let dominators = Dominators::new(&flow.graph);
    let translate = |undominated: &[Cell]| {
        let mut translator = Translator {
            function,
            flow: &flow,
            out: Builder::new(machine, false, function.exprs.len() + 2 * flow.blocks.len()),
            homes,
            controls: Controls::new(function),
            tail_calls,
            params: ssa::block_params(function, homes, &flow, &dominators, undominated),
            values: index_vec![None; function.cells.count()],
            undo: Vec::with_capacity(function.cells.count()),
            undominated: Vec::new(),
            unweighted: Vec::new(),
            jump_address: None,
            history: keeps_history.then(History::default),
        };
        translator.translate(&dominators);
        translator
    };
    let mut translator = translate(&[]);
    if !translator.undominated.is_empty() {
        translator = translate(&translator.undominated);
    }

    let mut dag = translator.out.dag;
    let listed =
        dag.nodes.iter_enumerated().filter(|(_, data)| !data.op.is_invariant() && data.op != Op::Param);
    dag.list_nodes(&listed.map(|(node, _)| node).collect::<Vec<_>>());
    let loops = Loops::new(&flow.graph, &dominators);
    predict::predict(&mut dag, &translator.unweighted, dominators.preorder(), &loops);
    estimate_frequencies(&mut dag, dominators.preorder(), &loops);
    (dag, translator.history)
}

struct Translator<'a> {
    function: &'a Function,
    flow: &'a Flow,
    out: Builder,
    homes: &'a Homes,
    controls: Controls,
    tail_calls: bool,
    params: Vec<(Block, Cell)>,
    /// What each cell holds at this point of the walk.
    values: IndexVec<Cell, Option<Node>>,
    undo: Vec<(Cell, Option<Node>)>,
    /// Cells that were read where no assignment dominates.
    undominated: Vec<Cell>,
    /// Blocks with several successors and no annotation to weigh them.
    unweighted: Vec<Block>,
    /// Where the computed jump that is being translated goes: a last argument for the dispatch block.
    jump_address: Option<Node>,
    history: Option<History>,
}

impl Translator<'_> {
    fn translate(&mut self, dominators: &Dominators) {
        self.out.dag.slots = self.function.slots.clone();
        self.out.dag.cell_values.reserve(self.function.cells.count());
        for _ in 1..self.flow.blocks.len() {
            self.out.new_block();
        }
        let mut scopes: Vec<(Block, usize)> = Vec::new();
        for &block in dominators.preorder() {
            let parent = dominators.parent(block);
            while let Some((_, mark)) = scopes.pop_if(|(top, _)| *top != parent) {
                if let Some(history) = &mut self.history {
                    history.changes.extend(self.undo[mark..].iter().rev());
                }
                self.undo.drain(mark..).rev().for_each(|(cell, value)| self.values[cell] = value);
            }
            scopes.push((block, self.undo.len()));
            match self.flow.graph.predecessors(block) {
                [] => {}
                [_] => self.out.enter(block, parent),
                _ => self.out.enter_join(block, parent),
            }
            self.translate_block(block, parent);
        }
    }

    fn translate_block(&mut self, block: Block, parent: Block) {
        let role = self.flow.blocks[block].role;
        self.out.origin = match role {
            Role::Rtl(source) => self.first_origin(source),
            _ => self.out.dag[self.out.dag.blocks[parent].exit].origin,
        };
        self.receive_params(block);
        match role {
            Role::Rtl(source) => return self.translate_rtl_block(source),
            Role::Dispatch => return self.dispatch(),
            Role::Entry => {
                self.receive(Node::START, (0..).zip(self.function.param_cells.iter().copied()));
                self.reach(rtl::Origin::HEADER);
            }
            Role::After(source, position) => {
                let results = ssa::exit_results(self.function, source, position);
                self.receive(self.out.dag.blocks[parent].exit, results);
            }
            Role::Label(source) => self.out.dag.blocks[block].label = Some(source),
            Role::Edge => {}
        }
        self.jump();
    }

    #[inline]
    fn reach(&mut self, origin: rtl::Origin) {
        self.out.origin = origin;
        if let Some(history) = &mut self.history {
            history.reach(origin);
        }
    }

    fn first_origin(&self, source: Block) -> rtl::Origin {
        let data = &self.function.blocks[source];
        self.function.statements[data.statements].first().map_or(data.exit_origin, |first| first.origin)
    }

    fn param_range(&self, block: Block) -> std::ops::Range<usize> {
        if self.flow.graph.predecessors(block).len() < 2 {
            return 0..0;
        }
        let start = self.params.partition_point(|&(other, _)| other < block);
        start..start + self.params[start..].iter().take_while(|&&(other, _)| other == block).count()
    }

    fn receive_params(&mut self, block: Block) {
        let range = self.param_range(block);
        let types = self.params[range.clone()].iter().map(|&(_, cell)| self.function.cells.ty(cell));
        let address = (self.flow.blocks[block].role == Role::Dispatch).then_some(self.out.word);
        let nodes = self.out.add_params(block, types.chain(address));
        for (position, param) in range.enumerate() {
            self.assign(self.params[param].1, self.out.dag.node_lists[nodes][position]);
        }
    }

    fn translate_rtl_block(&mut self, source: Block) {
        let block = &mut self.out.dag.blocks[self.out.block];
        block.source = Some(source);
        for annotation in self.function.annotations.on(Subject::Block(source)) {
            let frequency = match annotation {
                Annotation::ExecutionFreq(frequency) => *frequency,
                Annotation::CallGc if !block.frequency_is_given => Annotation::COLD,
                _ => continue,
            };
            (block.frequency, block.frequency_is_given) = (frequency, true);
        }
        self.define_controls(Subject::Block(source));
        let tail_call = tail_call::tail_call(self.function, source, self.tail_calls);
        for (position, statement) in
            self.function.statements[self.function.blocks[source].statements].iter().enumerate()
        {
            self.reach(statement.origin);
            self.use_controls([Subject::Block(source), Subject::Statement(statement.origin)]);
            if let Some((_, call)) = tail_call.filter(|&(at, _)| at == position) {
                let operands = self.operands(Effect::Call(call));
                self.out.exit(Op::ReturnCall(call), &operands, &[]);
                return;
            }
            self.effect(statement.effect);
            self.define_controls(Subject::Statement(statement.origin));
        }
        self.use_controls([Subject::Block(source), Subject::Exit(source)]);
        self.exit(source);
    }

    fn effect(&mut self, effect: Effect) {
        let function = self.function;
        match effect {
            Effect::Nothing => {}
            Effect::Assign(..) | Effect::Store { .. } | Effect::Parallel(_) => {
                self.transfer(function.parts(&effect))
            }
            Effect::Call(call) => self.call(call),
            Effect::Asm(asm) => {
                let operands = self.operands(effect);
                let node = self.out.effect(Op::Asm(asm), Type::NOTHING, &operands);
                self.receive(node, (0..).zip(function.asms[asm].outputs()));
            }
            Effect::Primitive { op, results, arguments } => {
                let operands = self.exprs(arguments);
                let result = function.cell_lists[results].first();
                let ty = result.map_or(Type::NOTHING, |&cell| function.cells.ty(cell));
                let node = self.out.effect(Op::Primitive(op), ty, &operands);
                result.into_iter().for_each(|&cell| self.assign(cell, node));
            }
        }
    }

    /// Does every read of some assignments and stores, and then every write.
    fn transfer(&mut self, effects: &[Effect]) {
        let mut reads = Operands::new();
        effects
            .iter()
            .for_each(|&effect| self.function.each_root(effect, |root| reads.push(self.expr(root))));
        let mut rest = &reads[..];
        for effect in effects {
            match *effect {
                Effect::Assign(cell, _) => {
                    self.assign(cell, rest[0]);
                    rest = &rest[1..];
                }
                Effect::Store { access, .. } => {
                    self.out.effect(Op::Store(Memory::new(access, 0)), Type::NOTHING, &rest[..2]);
                    rest = &rest[2..];
                }
                _ => {}
            }
        }
    }

    fn assign(&mut self, cell: Cell, node: Node) {
        if let Some(Pin::Register(number)) = self.homes.pin(cell) {
            self.out.effect(Op::WriteRegister(number), Type::NOTHING, &[node]);
            return;
        }
        self.undo.push((cell, self.values[cell].replace(node)));
        self.out.dag.cell_values.push(CellValue { cell, origin: self.out.origin, node, generic: node });
        if let Some(history) = &mut self.history {
            history.changes.push((cell, Some(node)));
        }
    }

    fn read(&mut self, cell: Cell) -> Node {
        let ty = self.function.cells.ty(cell);
        let value = match (self.values[cell], self.homes.pin(cell)) {
            (_, Some(Pin::Register(number))) => self.out.unique(Op::ReadRegister(number), ty, &[]),
            (_, Some(Pin::FramePointer)) => self.out.pure(Op::Frame(Area::Pointer), ty, &[]),
            (Some(value), None) => value,
            (None, None) => {
                self.undominated.push(cell);
                self.out.undefined(ty)
            }
        };
        self.controls.tokens.iter().fold(value, |value, &token| self.out.pure(Op::After, ty, &[value, token]))
    }

    /// Ends a block that has one successor.
    fn jump(&mut self) {
        let target = self.flow.graph.successors(self.out.block)[0];
        let mut arguments = Operands::new();
        for param in self.param_range(target) {
            let cell = self.params[param].1;
            arguments
                .push(self.values[cell].unwrap_or_else(|| self.out.undefined(self.function.cells.ty(cell))));
        }
        arguments.extend(self.jump_address.take());
        self.out.exit(Op::Jump, &arguments, &[Edge::always(target)]);
    }
}
