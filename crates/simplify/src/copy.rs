//! Copies blocks from one function into another, with only what they use of its arenas.

use base::{Block, IndexVec, List, index_vec};
use rtl::unit::{Bindings, Reference};
use rtl::{
    AsmId, AsmOperand, Call, CallId, Case, Cell, Effect, Exit, Expr, ExprData, ExprKind, Function, Landing,
    LandingId, Origin, Signature, Slot, Statement, Symbol, Tail,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::History;
use crate::draft::Draft;

pub(crate) type Symbols = FxHashMap<Reference, Symbol>;

pub(crate) struct Copier<'a> {
    from: &'a Draft,
    to: &'a mut Draft,
    /// Those that `to` has.
    symbols: &'a mut Symbols,
    /// How far the numbers of cells and origins move.
    cell_shift: usize,
    origin_shift: usize,
    blocks: IndexVec<Block, Option<Block>>,
    slots: IndexVec<Slot, Option<Slot>>,
    landings: IndexVec<LandingId, Option<LandingId>>,
    /// One leaf serves every read of a cell.
    leaves: IndexVec<Cell, Option<Expr>>,
}

/// The same function without its garbage, and without the blocks that nothing reaches.
pub(crate) fn compact(from: &Draft) -> Draft {
    let old = &from.function;
    let mut is_kept = index_vec![false; old.blocks.len()];
    old.graph().reverse_postorder().into_iter().for_each(|block| is_kept[block] = true);
    from.bindings.labels.iter().for_each(|&(_, block)| is_kept[block] = true);
    for expr in &old.exprs {
        if let ExprKind::Label(block) = expr.kind {
            is_kept[block] = true;
        }
    }
    let blocks: IndexVec<Block, Block> = old.blocks.indices().filter(|&block| is_kept[block]).collect();

    let mut to = Draft {
        function: Function {
            param_cells: old.param_cells.clone(),
            attributes: old.attributes.clone(),
            annotations: old.annotations.clone(),
            cells: old.cells.clone(),
            ..Function::default()
        },
        bindings: Bindings::default(),
        word: from.word,
        roles: from.roles.clone(),
        notes: IndexVec::new(),
        inquiries: from.inquiries.clone(),
        answers: from.answers.clone(),
        kept_calls: from.kept_calls.clone(),
        origins: from.origins,
        growth: from.growth.clone(),
        history: History { blocks: blocks.clone(), ..from.history.clone() },
    };
    let mut symbols = Symbols::default();
    let mut copier = Copier::new(from, &mut to, &mut symbols, 0, 0);
    copier.to.function.signature = copier.signature(old.signature);
    copier.copy_blocks(&blocks.raw);
    if !copier.to.function.landings.is_empty() {
        copier.to.function.personality = old.personality.map(|symbol| copier.symbol(symbol));
        copier.to.function.catch_types =
            old.catch_types.iter().map(|it| it.map(|it| copier.symbol(it))).collect();
    }
    let labels = from.bindings.labels.iter().map(|(name, block)| (name.clone(), copier.block(*block)));
    to.bindings.labels = labels.collect();
    to
}

impl<'a> Copier<'a> {
    pub fn new(
        from: &'a Draft,
        to: &'a mut Draft,
        symbols: &'a mut Symbols,
        cell_shift: usize,
        origin_shift: usize,
    ) -> Copier<'a> {
        let function = &from.function;
        Copier {
            from,
            to,
            symbols,
            cell_shift,
            origin_shift,
            blocks: index_vec![None; function.blocks.len()],
            slots: index_vec![None; function.slots.len()],
            landings: index_vec![None; function.landings.len()],
            leaves: index_vec![None; function.cells.count()],
        }
    }

    /// The copies follow the blocks that are there, in the same order.
    pub fn copy_blocks(&mut self, blocks: &[Block]) {
        blocks.iter().for_each(|&block| self.blocks[block] = Some(self.to.new_block()));
        let (from, mut statements) = (self.from, Vec::new());
        for &block in blocks {
            let (data, copy) = (from.function.blocks[block], self.block(block));
            for &Statement { origin, effect } in &from.function.statements[data.statements] {
                if effect != Effect::Nothing {
                    statements.push(Statement { origin: self.origin(origin), effect: self.effect(effect) });
                }
            }
            let (exit, exit_origin) = (self.exit(data.exit), self.origin(data.exit_origin));
            self.to.fill(copy, &mut statements, exit, exit_origin);
            self.to.notes[copy] = from.notes[block].clone();
        }
    }

    fn effect(&mut self, effect: Effect) -> Effect {
        match effect {
            Effect::Nothing => effect,
            Effect::Assign(cell, value) => Effect::Assign(cell + self.cell_shift, self.expr(value)),
            Effect::Store { address, value, access } => {
                Effect::Store { address: self.expr(address), value: self.expr(value), access }
            }
            Effect::Parallel(effects) => {
                let effects: Vec<_> =
                    self.from.function.effects[effects].iter().map(|&it| self.effect(it)).collect();
                Effect::Parallel(self.to.function.effects.list(effects))
            }
            Effect::Call(call) => Effect::Call(self.call(call)),
            Effect::Asm(asm) => Effect::Asm(self.asm(asm)),
            Effect::Primitive { op, results, arguments } => {
                Effect::Primitive { op, results: self.cells(results), arguments: self.exprs(arguments) }
            }
        }
    }

    fn exit(&mut self, exit: Exit) -> Exit {
        let from = &self.from.function;
        match exit {
            Exit::Jump(target) => Exit::Jump(self.block(target)),
            Exit::Branch { condition, taken, otherwise } => Exit::Branch {
                condition: self.expr(condition),
                taken: self.block(taken),
                otherwise: self.block(otherwise),
            },
            Exit::Switch { value, cases, default } => {
                let cases =
                    from.cases[cases].iter().map(|case| Case { target: self.block(case.target), ..*case });
                let cases: Vec<_> = cases.collect();
                let cases = self.to.function.cases.list(cases);
                Exit::Switch { value: self.expr(value), cases, default: self.block(default) }
            }
            Exit::ComputedJump { address, targets } => {
                let targets: Vec<_> = from.block_lists[targets].iter().map(|&it| self.block(it)).collect();
                let targets = self.to.function.block_lists.list(targets);
                Exit::ComputedJump { address: self.expr(address), targets }
            }
            Exit::Invoke { call, normal, unwind, landing } => Exit::Invoke {
                call: self.call(call),
                normal: self.block(normal),
                unwind: self.block(unwind),
                landing: self.landing(landing),
            },
            Exit::AsmGoto { asm, fallthrough } => {
                Exit::AsmGoto { asm: self.asm(asm), fallthrough: self.block(fallthrough) }
            }
            Exit::Return(values) => Exit::Return(self.exprs(values)),
            Exit::Unreachable => exit,
        }
    }

    fn expr(&mut self, expr: Expr) -> Expr {
        let from = &self.from.function;
        let ExprData { ty, kind } = from.exprs[expr];
        let kind = match kind {
            ExprKind::Cell(cell) => {
                return *self.leaves[cell].get_or_insert_with(|| self.to.read(cell + self.cell_shift));
            }
            ExprKind::Wide(limbs) => {
                ExprKind::Wide(self.to.function.limbs.list(from.limbs[limbs].iter().copied()))
            }
            ExprKind::String(bytes) => {
                ExprKind::String(self.to.function.strings.list(from.strings[bytes].iter().copied()))
            }
            ExprKind::Symbol(symbol) => ExprKind::Symbol(self.symbol(symbol)),
            ExprKind::Label(block) => ExprKind::Label(self.block(block)),
            ExprKind::Slot(slot) => ExprKind::Slot(
                *self.slots[slot].get_or_insert_with(|| self.to.function.slots.push(from.slots[slot])),
            ),
            ExprKind::Vector(lanes) => ExprKind::Vector(self.exprs(lanes)),
            ExprKind::Slice(operand, ranges) => {
                let ranges = self.to.function.bit_ranges.list(from.bit_ranges[ranges].iter().copied());
                ExprKind::Slice(self.expr(operand), ranges)
            }
            _ => kind.map_operands(|operand| self.expr(operand)),
        };
        self.to.expr(ty, kind)
    }

    fn call(&mut self, call: CallId) -> CallId {
        let call = self.from.function.calls[call];
        let copy = Call {
            callee: self.expr(call.callee),
            signature: self.signature(call.signature),
            arguments: self.exprs(call.arguments),
            results: self.cells(call.results),
            // An inlined call may be given addresses in its new frame.
            tail: if self.origin_shift == 0 { call.tail } else { Tail::Never },
            returns_twice: call.returns_twice,
        };
        self.to.function.calls.push(copy)
    }

    fn asm(&mut self, asm: AsmId) -> AsmId {
        let mut asm = self.from.function.asms[asm].clone();
        for operand in &mut asm.operands {
            match operand {
                AsmOperand::Input { value, .. }
                | AsmOperand::Tied { value, .. }
                | AsmOperand::Memory { address: value } => *value = self.expr(*value),
                AsmOperand::Output { cell, .. } => *cell += self.cell_shift,
                AsmOperand::Label(target) => *target = self.block(*target),
            }
        }
        self.to.function.asms.push(asm)
    }

    fn landing(&mut self, landing: LandingId) -> LandingId {
        let old = &self.from.function.landings[landing];
        let (exception, selector) = (old.exception + self.cell_shift, old.selector + self.cell_shift);
        *self.landings[landing].get_or_insert_with(|| {
            self.to.function.landings.push(Landing { exception, selector, ..old.clone() })
        })
    }

    fn signature(&mut self, Signature { params, results, fixed }: Signature) -> Signature {
        let [params, results] = [params, results]
            .map(|list| self.to.function.params.list(self.from.function.params[list].iter().copied()));
        Signature { params, results, fixed }
    }

    fn symbol(&mut self, symbol: Symbol) -> Symbol {
        *self.symbols.entry(self.from.bindings.symbols[symbol].clone()).or_insert_with_key(|reference| {
            self.to.bindings.symbols.push(reference.clone());
            self.to.function.symbols.push(self.from.function.symbols[symbol])
        })
    }

    fn exprs(&mut self, list: List<Expr>) -> List<Expr> {
        let exprs = self.from.function.expr_lists[list].iter().map(|&expr| self.expr(expr));
        let exprs: SmallVec<[Expr; 8]> = exprs.collect();
        self.to.function.expr_lists.list(exprs)
    }

    fn cells(&mut self, list: List<Cell>) -> List<Cell> {
        let cells = self.from.function.cell_lists[list].iter().map(|&cell| cell + self.cell_shift);
        self.to.function.cell_lists.list(cells)
    }

    fn block(&self, block: Block) -> Block {
        self.blocks[block].expect("a block that is named is copied")
    }

    fn origin(&self, origin: Origin) -> Origin {
        origin + self.origin_shift
    }
}
