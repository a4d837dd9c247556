//! From the tree to functions. No types are checked: `first(1)` is a crash.
//!
//! Each expression gets a marked cell, and each call that may allocate is a safepoint. The back end works out which cells
//! live across it, tells the collector where they are, and reads them back afterwards, also in a handler.

use std::collections::HashMap;

use resparc::BinaryOp::{Add, DivS, Mul, Or, Shl, ShrS, Sub};
use resparc::{
    Annotation, Block, Builder, Call, Cell, Clause, Condition, Encoding, Function, Landing, Linkage, Machine,
    Memory, Operand, Result, Signature, Subject, Symbol, Variable,
};

use super::runtime::{self, VALUE};
use super::syntax::{Definition, Expression, Kind, Token};

/// More would go on the stack, where a tail call might have no room for them.
const MOST_PARAMS: usize = 6;

struct Program<'a> {
    machine: Machine,
    /// Where a debugger finds the source.
    path: &'a str,
    arities: HashMap<&'a str, usize>,
}

pub fn generate(definitions: &[Definition], path: &str, machine: Machine) -> Result<Vec<Function>> {
    let mut program = Program { machine, path, arities: HashMap::new() };
    for Definition { name, params, .. } in definitions {
        if params.len() > MOST_PARAMS {
            return Err(name.error(format!("a function has at most {MOST_PARAMS} parameters")));
        } else if program.arities.insert(name.text, params.len()).is_some() {
            return Err(name.error(format!("`{}` is defined twice", name.text)));
        }
    }
    let mut functions = vec![runtime::define_allocate(machine)?];
    for Definition { name, params, body } in definitions {
        let mut generator =
            Generator::new(&program, &program.symbol(name.text, params.len()), name.text, *name)?;
        for (name, cell) in params.iter().zip(generator.b.params().to_vec()) {
            generator.bind(name, cell)?;
        }
        functions.extend(generator.finish(body)?);
    }
    Ok(functions)
}

impl Program<'_> {
    fn symbol(&self, name: &str, params: usize) -> Symbol {
        let linkage = if name == "main" { Linkage::Global } else { Linkage::Internal };
        Symbol::function(&format!("lambda_{name}"), runtime::signature(self.machine, params)).linkage(linkage)
    }
}

/// Where an expression's value goes.
#[derive(Clone, Copy)]
enum Destination {
    Cell(Cell),
    Return,
}

/// Builds one function.
struct Generator<'a> {
    program: &'a Program<'a>,
    b: Builder,
    name: String,
    /// The innermost is last.
    variables: Vec<(&'a str, Cell)>,
    /// That of the innermost `try`.
    handler: Option<(Block, Landing)>,
    /// Its closures' code.
    inner: Vec<Function>,
}

impl<'a> Generator<'a> {
    fn new(program: &'a Program<'a>, symbol: &Symbol, name: &str, start: Token) -> Result<Generator<'a>> {
        let mut b = Builder::new(program.machine, symbol)?;
        b.describe(name, program.path, start.line)?;
        b.annotate(Subject::Function, Annotation::GcInfo)?;
        b.params().to_vec().into_iter().try_for_each(|param| b.annotate(param, VALUE))?;
        Ok(Generator {
            program,
            b,
            name: name.into(),
            variables: Vec::new(),
            handler: None,
            inner: Vec::new(),
        })
    }

    fn finish(mut self, body: &Expression<'a>) -> Result<Vec<Function>> {
        self.expression(body, Destination::Return)?;
        self.inner.push(self.b.finish()?);
        Ok(self.inner)
    }

    fn expression(&mut self, expression: &Expression<'a>, to: Destination) -> Result<()> {
        let Expression { token, kind, parts } = expression;
        self.place(*token)?;
        match *kind {
            Kind::Number(number) => self.deliver(2 * number + 1, to),
            Kind::Nil => self.deliver(0, to),
            Kind::Name => {
                let cell = self.variable(token.text);
                self.deliver(
                    cell.ok_or_else(|| token.error(format!("there is no variable `{}`", token.text)))?,
                    to,
                )
            }
            Kind::Arithmetic => self.arithmetic(*token, parts, to),
            Kind::Call => self.call(*token, &parts[0], &parts[1..], to),
            Kind::Sequence => self.value(&parts[0]).and_then(|_| self.expression(&parts[1], to)),
            Kind::Let(name) => self.value(&parts[0]).and_then(|cell| self.within(name, cell, &parts[1], to)),
            Kind::If(test) => self.conditional(*token, test, parts, to),
            Kind::Try(name) => self.attempt(name, &parts[0], &parts[1], to),
            Kind::Throw => self.values(*token, parts).and_then(|value| self.throw(value[0].into())),
            Kind::Closure(param) => self.closure(*token, param, &parts[0], to),
        }
    }

    fn value(&mut self, expression: &Expression<'a>) -> Result<Cell> {
        let cell = self.new_value()?;
        self.expression(expression, Destination::Cell(cell)).and(Ok(cell))
    }

    /// Afterwards the position is that of their user again.
    fn values(&mut self, user: Token, expressions: &[Expression<'a>]) -> Result<Vec<Cell>> {
        let cells = expressions.iter().map(|expression| self.value(expression)).collect::<Result<_>>()?;
        self.place(user).and(Ok(cells))
    }

    fn arithmetic(&mut self, sign: Token, parts: &[Expression<'a>], to: Destination) -> Result<()> {
        let operands = self.values(sign, parts)?;
        let (left, right) = (self.b.binary(ShrS, operands[0], 1)?, self.b.binary(ShrS, operands[1], 1)?);
        let op = match sign.text {
            "+" => Add,
            "-" => Sub,
            "*" => Mul,
            _ => DivS,
        };
        if op == DivS {
            let (is_safe, safe) = (self.b.compare(Condition::Ne, right, 0)?, self.b.new_block());
            self.b.jump_if(is_safe, safe)?;
            self.throw(0.into())?;
            self.b.start(safe)?;
        }
        let result = self.b.binary(op, left, right)?;
        let doubled = self.b.binary(Shl, result, 1)?;
        let tagged = self.b.binary(Or, doubled, 1)?;
        self.deliver(tagged, to)
    }

    fn conditional(
        &mut self,
        token: Token,
        test: &str,
        parts: &[Expression<'a>],
        to: Destination,
    ) -> Result<()> {
        let (sides, [taken, otherwise, join]) =
            (self.values(token, &parts[..2])?, [(); 3].map(|()| self.b.new_block()));
        let holds =
            self.b.compare(if test == "<" { Condition::LtS } else { Condition::Eq }, sides[0], sides[1])?;
        self.b.branch(holds, taken, otherwise)?;
        self.b.start(taken)?;
        self.expression(&parts[2], to)?;
        self.b.jump(join)?;
        self.b.start(otherwise)?;
        self.expression(&parts[3], to)?;
        self.b.start(join)
    }

    /// The body is never in tail position, since its handler needs this frame.
    fn attempt(
        &mut self,
        name: &'a str,
        body: &Expression<'a>,
        handler: &Expression<'a>,
        to: Destination,
    ) -> Result<()> {
        self.b.set_personality(&Symbol::function("__gxx_personality_v0", Signature::new()))?;
        let (landing, [caught, join]) =
            (self.b.new_landing([Clause::CatchAll])?, [(); 2].map(|()| self.b.new_block()));
        let outer = self.handler.replace((caught, landing));
        let value = self.value(body)?;
        self.handler = outer;
        self.deliver(value, to)?;
        self.b.jump(join)?;

        self.b.start(caught)?;
        self.place(handler.token)?;
        let thrown = runtime::variable(&mut self.b, self.program.machine, "lambda_thrown")?;
        let thrown = self.load(thrown)?;
        self.within(name, thrown, handler, to)?;
        self.b.start(join)
    }

    fn throw(&mut self, value: Operand) -> Result<()> {
        self.safepoint(Call::new(&runtime::routine(self.program.machine, "lambda_throw"), [value]))?;
        self.b.unreachable();
        Ok(())
    }

    fn call(
        &mut self,
        token: Token,
        callee: &Expression<'a>,
        arguments: &[Expression<'a>],
        to: Destination,
    ) -> Result<()> {
        let (machine, count) = (self.program.machine, arguments.len());
        let name = Some(callee.token.text)
            .filter(|name| matches!(callee.kind, Kind::Name) && self.variable(name).is_none());
        let Some(name) = name else {
            if count != 1 {
                return Err(token.error("a closure takes one argument"));
            }
            let (closure, argument) = (self.value(callee)?, self.values(token, arguments)?[0]);
            let code = self.field(closure, 0).and_then(|field| self.b.load(field))?;
            return self
                .transfer(Call::indirect(code, &runtime::signature(machine, 2), [closure, argument]), to);
        };
        let arguments = self.values(token, arguments)?;
        let result = match (name, &arguments[..]) {
            _ if self.program.arities.get(name) == Some(&count) => {
                return self.transfer(Call::new(&self.program.symbol(name, count), arguments), to);
            }
            ("print", _) if count == 1 => {
                self.b.call(&runtime::routine(machine, "lambda_print"), arguments)?[0]
            }
            ("pair", &[first, second]) => self.object(&[first.into(), second.into()])?,
            ("first" | "second", &[pair]) => {
                self.field(pair, (name == "second").into()).and_then(|it| self.load(it))?
            }
            _ => return Err(callee.token.error(format!("no function `{name}` takes {count} arguments"))),
        };
        self.deliver(result, to)
    }

    fn transfer(&mut self, call: Call, to: Destination) -> Result<()> {
        match to {
            Destination::Return => self.b.tail_call(call),
            Destination::Cell(_) => self.safepoint(call).and_then(|result| self.deliver(result, to)),
        }
    }

    /// A call that may both collect and throw.
    fn safepoint(&mut self, mut call: Call) -> Result<Cell> {
        if let Some((handler, landing)) = self.handler {
            call = call.unwind(handler, landing);
        }
        let result = self.b.call_with(call)?[0];
        self.b.annotate(Subject::Last, Annotation::GcSafepoint(&self.name))?;
        self.b.annotate(result, VALUE).and(Ok(result))
    }

    /// Its code is named after the function that it is in, so an edit elsewhere does not rename it.
    fn closure(
        &mut self,
        token: Token,
        param: &'a str,
        body: &Expression<'a>,
        to: Destination,
    ) -> Result<()> {
        let is_captured = |&&(name, cell): &&(&str, Cell)| {
            name != param && body.mentions(name) && self.variable(name) == Some(cell)
        };
        let captured: Vec<_> = self.variables.iter().filter(is_captured).copied().collect();
        let name = format!("{}.{}", self.name, self.inner.len());
        let symbol = self.program.symbol(&name, 2);
        let mut code = Generator::new(self.program, &symbol, &name, token)?;
        let (closure, argument) = (code.b.params()[0], code.b.params()[1]);
        code.bind(param, argument)?;
        for (position, &(name, _)) in captured.iter().enumerate() {
            let cell = code.field(closure, position + 1).and_then(|field| code.load(field))?;
            code.bind(name, cell)?;
        }
        self.inner.extend(code.finish(body)?);

        let address = self.b.address(&symbol)?.into();
        let object =
            self.object(&Vec::from_iter([address].into_iter().chain(captured.iter().map(|it| it.1.into()))))?;
        self.deliver(object, to)
    }

    /// The fields are read after the allocation, which may move them.
    fn object(&mut self, fields: &[Operand]) -> Result<Cell> {
        let bytes = (fields.len() as u32 + 1) * self.program.machine.cell_bytes();
        let object = self.safepoint(Call::new(&runtime::allocate(self.program.machine), [bytes]))?;
        for (position, &value) in fields.iter().enumerate() {
            self.field(object, position).and_then(|field| self.b.assign(field, value))?;
        }
        Ok(object)
    }

    fn field(&mut self, object: Cell, position: usize) -> Result<Memory> {
        let address =
            self.b.binary(Add, object, (position as u32 + 1) * self.program.machine.cell_bytes())?;
        Ok(Memory::new(self.program.machine.word(), address))
    }

    fn load(&mut self, memory: Memory) -> Result<Cell> {
        let (cell, value) = (self.new_value()?, self.b.load(memory)?);
        self.b.assign(cell, value).and(Ok(cell))
    }

    fn new_value(&mut self) -> Result<Cell> {
        let cell = self.b.new_cell(self.program.machine.word());
        self.b.annotate(cell, VALUE).and(Ok(cell))
    }

    fn deliver(&mut self, value: impl Into<Operand>, to: Destination) -> Result<()> {
        match to {
            Destination::Cell(cell) => self.b.assign(cell, value),
            Destination::Return => self.b.ret([value]),
        }
    }

    /// Builds an expression in a scope that has one more variable.
    fn within(&mut self, name: &'a str, cell: Cell, body: &Expression<'a>, to: Destination) -> Result<()> {
        let (outer, inner) = (self.b.scope()?, self.b.new_scope()?);
        self.b.set_scope(inner)?;
        self.bind(name, cell)?;
        self.expression(body, to)?;
        self.variables.pop();
        self.b.set_scope(outer)
    }

    fn bind(&mut self, name: &'a str, cell: Cell) -> Result<()> {
        self.variables.push((name, cell));
        self.b.name_cell(cell, name)?;
        self.b.describe_variable(cell, Variable::new(name).shown_as("value", Encoding::Signed))
    }

    fn variable(&self, name: &str) -> Option<Cell> {
        self.variables.iter().rev().find(|(other, _)| *other == name).map(|&(_, cell)| cell)
    }

    fn place(&mut self, token: Token) -> Result<()> {
        self.b.set_position(token.line, token.column)
    }
}
