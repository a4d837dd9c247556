//! Replaces calls with bodies, from the outside in: the calls in a new copy are looked at in their turn.

use base::{Block, List};
use rtl::unit::{Name, Reference};
use rtl::{
    Call, CallId, Cell, Effect, Exit, Expr, ExprKind, Inquiry, LandingId, Origin, Passing, Primitive,
    SlotData, SlotRole, Statement,
};

use crate::copy::{Copier, Symbols};
use crate::draft::{Draft, Role};
use crate::{Inlinable, Inlined, Promoted};

/// What one call of the function's own may grow to, through tiny functions that call others.
const MOST_WEIGHT: u32 = 64;

/// These bound what must always be inlined, which could otherwise double at each level. Calls past them stay calls.
const DEEPEST: usize = 64;
const MOST_CELLS: usize = 1 << 20;

struct Inliner<'a, 'b> {
    draft: &'a mut Draft,
    name: &'a Name,
    callees: &'a dyn Fn(&Name) -> Option<&'b Inlinable>,
    symbols: Symbols,
    /// What the block that is being rewritten has so far.
    statements: Vec<Statement>,
}

/// A call that is to be replaced.
struct Site<'b> {
    call: Call,
    origin: Origin,
    name: Name,
    callee: &'b Inlinable,
}

/// Tells whether it inlined anything.
pub(crate) fn inline<'b>(
    draft: &mut Draft,
    name: &Name,
    callees: &dyn Fn(&Name) -> Option<&'b Inlinable>,
) -> bool {
    let before = draft.history.inlined.len();
    let symbols = draft.bindings.symbols.iter_enumerated().map(|(symbol, it)| (it.clone(), symbol)).collect();
    let mut inliner = Inliner { draft, name, callees, symbols, statements: Vec::new() };
    let mut block = Block::ENTRY;
    while block < inliner.draft.function.blocks.next_idx() {
        inliner.block(block);
        block += 1;
    }
    draft.history.inlined.len() > before
}

impl<'b> Inliner<'_, 'b> {
    fn block(&mut self, mut block: Block) {
        let (data, weights) = (self.draft.function.blocks[block], self.draft.notes[block].weights.take());
        for position in data.statements.range() {
            let statement = self.draft.statement(position);
            match statement.effect {
                Effect::Call(call) if let Some(site) = self.site(call, statement.origin) => {
                    let rest = self.draft.new_block();
                    self.expand(site, block, rest, None);
                    block = rest;
                }
                _ => self.statements.push(statement),
            }
        }
        match data.exit {
            Exit::Invoke { call, normal, unwind, landing }
                if let Some(site) = self.site(call, data.exit_origin) =>
            {
                self.expand(site, block, normal, Some((unwind, landing)));
            }
            exit => {
                self.draft.fill(block, &mut self.statements, exit, data.exit_origin);
                self.draft.notes[block].weights = weights;
            }
        }
    }

    fn site(&self, call: CallId, origin: Origin) -> Option<Site<'b>> {
        let (draft, call) = (&*self.draft, self.draft.function.calls[call]);
        let ExprKind::Symbol(symbol) = draft.kind(call.callee) else { return None };
        let Reference::Symbol(name) = &draft.bindings.symbols[symbol] else { return None };
        let around = || draft.history.copies_around(origin);
        let is_recursive =
            name == self.name || around().any(|copy| draft.history.inlined[copy].callee == *name);
        let is_too_much = around().count() == DEEPEST || draft.function.cells.count() > MOST_CELLS;
        if is_recursive || is_too_much || draft.kept_calls.binary_search(&origin).is_ok() {
            return None;
        }
        let callee = (self.callees)(name)?;
        let growth = around().last().map_or(0, |outermost| draft.growth[outermost]);
        let is_wanted = callee.is_forced || draft.is_optimized() && growth + callee.weight <= MOST_WEIGHT;
        (is_wanted && callee.fits(&draft.function, &call)).then(|| Site {
            call,
            origin,
            name: name.clone(),
            callee,
        })
    }

    /// Ends `block` with a jump into a copy of the callee, which goes on to `rest`.
    fn expand(&mut self, site: Site, block: Block, rest: Block, handler: Option<(Block, LandingId)>) {
        let (Site { call, origin, callee, .. }, body) = (&site, &site.callee.body);
        let (cell_shift, origin_shift) = self.adopt(&site);
        self.pass_arguments(&site, cell_shift);
        let mark = callee.allocates_stack().then(|| self.draft.new_cell(self.draft.word, Role::Temporary));
        if mark.is_some() {
            self.primitive(*origin, Primitive::SaveStack, mark, &[]);
        }
        let entry = self.draft.function.blocks.next_idx();
        self.draft.fill(block, &mut self.statements, Exit::Jump(entry), *origin);

        let blocks: Vec<Block> = body.function.blocks.indices().collect();
        Copier::new(body, self.draft, &mut self.symbols, cell_shift, origin_shift).copy_blocks(&blocks);
        for mut copy in (0..blocks.len()).map(|position| entry + position) {
            let (mut data, weights) =
                (self.draft.function.blocks[copy], self.draft.notes[copy].weights.take());
            for position in data.statements.range() {
                match (self.draft.statement(position), handler) {
                    (Statement { effect: Effect::Call(call), origin }, Some((unwind, landing))) => {
                        let normal = self.draft.new_block();
                        let exit = Exit::Invoke { call, normal, unwind, landing };
                        self.draft.fill(copy, &mut self.statements, exit, origin);
                        copy = normal;
                    }
                    (statement, _) => self.statements.push(statement),
                }
            }
            if let Exit::Return(values) = data.exit {
                self.leave(data.exit_origin, call.results, values, mark);
                data.exit = Exit::Jump(rest);
            }
            self.draft.fill(copy, &mut self.statements, data.exit, data.exit_origin);
            self.draft.notes[copy].weights = weights;
        }
    }

    /// Makes room for the callee's cells and origins, and tells how far their numbers move.
    fn adopt(&mut self, site: &Site) -> (usize, usize) {
        let (draft, body) = (&mut *self.draft, &site.callee.body);
        let (cells, origins) = (draft.function.cells.count(), draft.origins);
        for (cell, &role) in body.roles.iter_enumerated() {
            draft.new_cell(body.function.cells.ty(cell), role);
        }
        draft.origins += body.origins;
        draft.kept_calls.extend(body.kept_calls.iter().map(|&call| call + origins));
        draft.answers.extend(body.answers.iter().map(|&(cell, answer)| (cell + cells, answer)));
        let inquiry =
            |it: &Inquiry| Inquiry { subject: it.subject + cells, answer: it.answer + cells, ..*it };
        draft.inquiries.extend(body.inquiries.iter().map(inquiry));
        draft.history.promoted.extend(body.history.promoted.iter().map(|promoted| Promoted {
            address: promoted.address + cells,
            bytes: promoted.bytes,
            pieces: promoted.pieces.iter().map(|&(offset, cell)| (offset, cell + cells)).collect(),
        }));

        let outermost = draft.history.copies_around(site.origin).last().unwrap_or(draft.growth.len());
        draft.growth.push(0);
        draft.growth[outermost] += if site.callee.is_forced { 0 } else { site.callee.weight };
        draft.history.inlined.push(Inlined {
            callee: site.name.clone(),
            call: site.origin,
            origins: Origin::new(origins)..Origin::new(draft.origins),
            first_cell: Cell::new(cells),
        });
        (cells, origins)
    }

    fn pass_arguments(&mut self, site: &Site, cell_shift: usize) {
        let (callee, origin) = (&site.callee.body.function, site.origin);
        let params = callee.params[callee.signature.params].iter().zip(&callee.param_cells);
        for ((param, &cell), position) in params.zip(site.call.arguments.range()) {
            let mut value = self.draft.function.expr_lists.items()[position];
            if let Passing::Copied { bytes, align } = param.passing {
                let slot = SlotData { bytes: bytes.max(1).into(), align, role: SlotRole::Object };
                let (slot, word) = (self.draft.function.slots.push(slot), self.draft.word);
                let (copy, count) =
                    (self.draft.expr(word, ExprKind::Slot(slot)), self.draft.constant(word, bytes.into()));
                let op = Primitive::CopyMemory {
                    to: align,
                    from: align,
                    may_overlap: false,
                    volatile: false,
                    inline: false,
                };
                self.primitive(origin, op, None, &[copy, value, count]);
                value = copy;
            }
            self.draft.roles[cell + cell_shift] = Role::Address;
            self.statements.push(Statement { origin, effect: Effect::Assign(cell + cell_shift, value) });
        }
    }

    fn leave(&mut self, origin: Origin, results: List<Cell>, values: List<Expr>, mark: Option<Cell>) {
        let function = &self.draft.function;
        let pairs = function.cell_lists[results].iter().zip(&function.expr_lists[values]);
        self.statements
            .extend(pairs.map(|(&cell, &value)| Statement { origin, effect: Effect::Assign(cell, value) }));
        if let Some(mark) = mark.map(|mark| self.draft.read(mark)) {
            self.primitive(origin, Primitive::RestoreStack, None, &[mark]);
        }
    }

    fn primitive(&mut self, origin: Origin, op: Primitive, result: Option<Cell>, arguments: &[Expr]) {
        let function = &mut self.draft.function;
        let (results, arguments) =
            (function.cell_lists.list(result), function.expr_lists.list(arguments.to_vec()));
        self.statements.push(Statement { origin, effect: Effect::Primitive { op, results, arguments } });
    }
}
