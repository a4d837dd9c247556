//! A function under construction. It takes RTL's own forms, so a test gets exactly what it writes.

use num_bigint::BigUint;
use rtl::unit::{Bindings, Name, Reference};
use rtl::{
    Access, BinaryOp, Block, BlockData, Call, Cell, Condition, Conversion, Effect, Exit, Expr, ExprData,
    ExprKind, Function, NoWrap, Origin, Param, Primitive, Signature, Statement, SymbolFacts, Tail, Type,
};

pub struct Draft {
    pub function: Function,
    pub bindings: Bindings,
    pub word: Type,
    block: Block,
    effects: Vec<Effect>,
}

impl Draft {
    pub fn new(word: Type, params: &[Param], results: &[Param]) -> Draft {
        let mut function = Function::default();
        function.signature.params = function.params.list(params.iter().copied());
        function.signature.results = function.params.list(results.iter().copied());
        function.param_cells = params.iter().map(|param| function.cells.new_cell(param.ty)).collect();
        let mut draft =
            Draft { function, bindings: Bindings::default(), word, block: Block::ENTRY, effects: vec![] };
        draft.new_block();
        draft
    }

    pub fn new_block(&mut self) -> Block {
        let exit_origin = Origin::HEADER;
        self.function.blocks.push(BlockData {
            statements: Default::default(),
            exit: Exit::Unreachable,
            exit_origin,
        })
    }

    pub fn enter(&mut self, block: Block) {
        self.block = block;
    }

    pub fn exit(&mut self, exit: Exit) {
        let origins = (self.function.statements.len() + 1..).map(Origin::from_usize);
        let statements =
            origins.zip(self.effects.drain(..)).map(|(origin, effect)| Statement { origin, effect });
        let block = &mut self.function.blocks[self.block];
        (block.statements, block.exit) = (self.function.statements.list(statements), exit);
    }

    pub fn emit(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    pub fn store(&mut self, address: Expr, value: Expr, access: Access) {
        self.emit(Effect::Store { address, value, access });
    }

    pub fn primitive(&mut self, op: Primitive, arguments: &[Expr], result: Option<Cell>) {
        let results = self.function.cell_lists.list(result);
        let arguments = self.function.expr_lists.list(arguments.iter().copied());
        self.emit(Effect::Primitive { op, results, arguments });
    }

    pub fn call(
        &mut self,
        callee: Expr,
        params: &[Param],
        arguments: &[Expr],
        results: &[Param],
        tail: Tail,
    ) -> Vec<Expr> {
        let function = &mut self.function;
        let cells: Vec<Cell> = results.iter().map(|result| function.cells.new_cell(result.ty)).collect();
        let [params, results] = [params, results].map(|list| function.params.list(list.iter().copied()));
        let call = function.calls.push(Call {
            callee,
            signature: Signature { params, results, fixed: None },
            arguments: function.expr_lists.list(arguments.iter().copied()),
            results: function.cell_lists.list(cells.iter().copied()),
            tail,
            returns_twice: false,
        });
        self.emit(Effect::Call(call));
        cells.into_iter().map(|cell| self.read(cell)).collect()
    }

    pub fn assigned(&mut self, value: Expr) -> Cell {
        let cell = self.function.cells.new_cell(self.ty(value));
        self.emit(Effect::Assign(cell, value));
        cell
    }

    /// A leaf with the same value, which may be used many times.
    pub fn shared(&mut self, value: Expr) -> Expr {
        let cell = self.assigned(value);
        self.read(cell)
    }

    pub fn ty(&self, expr: Expr) -> Type {
        self.function.exprs[expr].ty
    }

    pub fn expr(&mut self, ty: Type, kind: ExprKind) -> Expr {
        self.function.exprs.push(ExprData { ty, kind })
    }

    pub fn read(&mut self, cell: Cell) -> Expr {
        self.expr(self.function.cells.ty(cell), ExprKind::Cell(cell))
    }

    pub fn symbol(&mut self, name: &Name, facts: SymbolFacts) -> Expr {
        let reference = Reference::Symbol(name.clone());
        let symbol = self.bindings.symbols.position(|other| *other == reference).unwrap_or_else(|| {
            self.bindings.symbols.push(reference);
            self.function.symbols.push(facts)
        });
        self.expr(self.word, ExprKind::Symbol(symbol))
    }

    /// A vector has the bits in every lane.
    pub fn constant(&mut self, ty: Type, bits: &BigUint) -> Expr {
        let mut limbs = bits.to_u64_digits();
        limbs.resize(ty.bits().div_ceil(64) as usize, 0);
        let kind = match ty.bits() {
            65.. => ExprKind::Wide(self.function.limbs.list(limbs)),
            _ if ty.is_float() => ExprKind::Float(limbs[0]),
            bits => ExprKind::Int((limbs[0] as i64) << (64 - bits) >> (64 - bits)),
        };
        let scalar = self.expr(ty.element(), kind);
        if ty.is_vector() { self.vector(&vec![scalar; ty.lanes() as usize]) } else { scalar }
    }

    pub fn int(&mut self, ty: Type, value: u64) -> Expr {
        self.constant(ty, &value.into())
    }

    pub fn vector(&mut self, lanes: &[Expr]) -> Expr {
        let list = self.function.expr_lists.list(lanes.iter().copied());
        self.expr(self.ty(lanes[0]).vector(lanes.len() as u32), ExprKind::Vector(list))
    }

    pub fn binary(&mut self, op: BinaryOp, left: Expr, right: Expr) -> Expr {
        self.expr(self.ty(left), ExprKind::Binary(op, NoWrap::NONE, left, right))
    }

    pub fn with_int(&mut self, op: BinaryOp, left: Expr, right: u64) -> Expr {
        let right = self.int(self.ty(left), right);
        self.binary(op, left, right)
    }

    pub fn convert(&mut self, conversion: Conversion, value: Expr, to: Type) -> Expr {
        self.expr(to, ExprKind::Convert(conversion, value))
    }

    pub fn compare(&mut self, condition: Condition, left: Expr, right: Expr) -> Expr {
        self.expr(self.ty(left).with_element(Type::BOOL), ExprKind::Compare(condition, left, right))
    }

    pub fn select(&mut self, condition: Expr, if_true: Expr, if_false: Expr) -> Expr {
        self.expr(self.ty(if_true), ExprKind::Select(condition, if_true, if_false))
    }
}
