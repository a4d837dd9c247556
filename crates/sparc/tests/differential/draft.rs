//! A function under construction: the builder, for steps that cannot be wrong.

use std::collections::HashSet;

use num_bigint::BigUint;
use rtl::builder::{Argument, Builder, CallSite, Formula, Parameter, ParameterKind, Place, Prototype};
use rtl::unit::{Bindings, Name, Reference};
use rtl::{
    Access, Annotation, BinaryOp, Block, Cell, Condition, Conversion, Function, NoWrap, Param, Platform,
    Primitive, Subject, SymbolFacts, Tail, Type, UnaryOp,
};

use crate::program::PLATFORM;

pub struct Draft {
    pub builder: Builder,
    pub word: Type,
    nonzero_constants: HashSet<Formula>,
}

pub struct Finished {
    /// In cell form.
    pub function: Function,
    pub bindings: Bindings,
}

impl Draft {
    pub fn new(word: Type, params: &[Param], results: &[Param]) -> Draft {
        let builder =
            Builder::new(Platform { word_bits: word.bits() as _, ..PLATFORM }, &prototype(params, results));
        Draft { builder: builder.unwrap(), word, nonzero_constants: HashSet::new() }
    }

    pub fn finish(self) -> Finished {
        let (mut function, bindings) = self.builder.finish().unwrap();
        let chance = function.values.len() % 6;
        (function.attributes.optimize_for_size, function.attributes.minimize_size) =
            (chance < 2, chance == 0);
        Finished { function, bindings }
    }

    /// The builder, with a fresh origin.
    pub fn statement(&mut self) -> &mut Builder {
        self.builder.set_origin(self.builder.origin() + 1);
        &mut self.builder
    }

    pub fn new_block(&mut self) -> Block {
        self.builder.new_block()
    }

    /// The block before falls into it, unless that has ended.
    pub fn enter(&mut self, block: Block) {
        self.statement().start(block).unwrap();
    }

    pub fn make_cold(&mut self, block: Block) {
        self.builder.annotate(Subject::Block(block), Annotation::ExecutionFreq(Annotation::COLD)).unwrap();
    }

    pub fn jump(&mut self, target: Block) {
        self.statement().jump(target);
    }

    pub fn branch(&mut self, condition: Formula, taken: Block, otherwise: Block) {
        self.statement().branch(condition, taken, otherwise).unwrap();
    }

    pub fn assign(&mut self, cell: Cell, value: Formula) {
        self.statement().assign(Place::Cell(cell), value).unwrap();
    }

    pub fn store(&mut self, address: Formula, value: Formula, access: Access) {
        self.statement().assign(Place::Memory(address, access), value).unwrap();
    }

    pub fn primitive(&mut self, op: Primitive, arguments: &[Formula], result: Option<Cell>) {
        self.statement().primitive(op, result, arguments).unwrap();
    }

    pub fn call(
        &mut self,
        callee: Formula,
        params: &[Param],
        arguments: &[Formula],
        results: &[Param],
        tail: Tail,
    ) -> Vec<Formula> {
        let cells: Vec<Cell> = results.iter().map(|result| self.builder.new_cell(result.ty)).collect();
        let (prototype, arguments) = (prototype(params, results), arguments.iter().map(|&it| it.into()));
        let arguments: Vec<Argument> = arguments.collect();
        self.statement()
            .call(CallSite { tail, ..CallSite::new(callee, &prototype, &arguments, &cells) })
            .unwrap();
        cells.into_iter().map(|cell| self.read(cell)).collect()
    }

    pub fn assigned(&mut self, value: Formula) -> Cell {
        self.statement().hold(value)
    }

    /// A leaf with the value that it has now.
    pub fn shared(&mut self, value: Formula) -> Formula {
        let cell = self.assigned(value);
        self.read(cell)
    }

    pub fn ty(&self, value: Formula) -> Type {
        self.builder.ty(value)
    }

    pub fn read(&mut self, cell: Cell) -> Formula {
        self.builder.read(cell)
    }

    pub fn first_param(&mut self) -> Formula {
        self.read(self.builder.params()[0])
    }

    pub fn symbol(&mut self, name: &Name, facts: SymbolFacts) -> Formula {
        let symbol = self.builder.symbol(Reference::Symbol(name.clone()), facts);
        self.builder.symbol_address(symbol)
    }

    /// A vector has the bits in every lane.
    pub fn constant(&mut self, ty: Type, bits: &BigUint) -> Formula {
        let constant = self.builder.bits(ty, &bits.to_u64_digits()).unwrap();
        if bits.trailing_zeros().is_some_and(|zeros| zeros < ty.bits().into()) {
            self.nonzero_constants.insert(constant);
        }
        constant
    }

    pub fn is_nonzero_constant(&self, value: Formula) -> bool {
        self.nonzero_constants.contains(&value)
    }

    pub fn int(&mut self, ty: Type, value: u64) -> Formula {
        self.constant(ty, &value.into())
    }

    pub fn vector(&mut self, lanes: &[Formula]) -> Formula {
        self.builder.vector(lanes).unwrap()
    }

    pub fn load(&mut self, ty: Type, address: Formula, access: Access) -> Formula {
        self.builder.load(ty, address, access).unwrap()
    }

    pub fn unary(&mut self, op: UnaryOp, value: Formula) -> Formula {
        self.builder.unary(op, value).unwrap()
    }

    pub fn binary(&mut self, op: BinaryOp, left: Formula, right: Formula) -> Formula {
        self.builder.binary(op, NoWrap::NONE, left, right).unwrap()
    }

    pub fn with_int(&mut self, op: BinaryOp, left: Formula, right: u64) -> Formula {
        let right = self.int(self.ty(left), right);
        self.binary(op, left, right)
    }

    pub fn convert(&mut self, conversion: Conversion, value: Formula, to: Type) -> Formula {
        self.builder.convert(conversion, value, to).unwrap()
    }

    pub fn compare(&mut self, condition: Condition, left: Formula, right: Formula) -> Formula {
        self.builder.compare(condition, left, right).unwrap()
    }

    pub fn select(&mut self, condition: Formula, if_true: Formula, if_false: Formula) -> Formula {
        self.builder.select(condition, if_true, if_false).unwrap()
    }
}

fn prototype(params: &[Param], results: &[Param]) -> Prototype {
    let params =
        params.iter().map(|&param| Parameter { name: "".into(), kind: ParameterKind::Argument, param });
    Prototype { params: params.collect(), results: results.to_vec(), variadic: false }
}
