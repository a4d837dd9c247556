//! A one-pass front end. Every value is a 64-bit integer, and `print` is built in.
//!
//! ```text
//! function   = "fn" name "(" names ")" "=" sequence
//! sequence   = expression {";" expression}
//! expression = "if" sum "<" sum "then" expression "else" expression | sum
//! sum        = product {("+" | "-") product}
//! product    = atom {"*" atom}
//! atom       = number | name | name "(" expressions ")" | "(" sequence ")"
//! ```

use resparc::{
    BinaryOp, Builder, Cell, Condition, Error, Function, Machine, Operand, Result, Signature, Symbol, Type,
    Value,
};

pub fn translate(source: &str, machine: Machine) -> Result<Vec<Function>> {
    let mut parser = Parser { source, offset: 0, params: Vec::new() };
    let mut functions = Vec::new();
    while !parser.peek().is_empty() {
        functions.push(parser.function(machine)?);
    }
    Ok(functions)
}

fn symbol(name: &str, params: &[&str]) -> Symbol {
    let signature = params.iter().fold(Signature::new(), |signature, name| signature.param(name, Type::I64));
    Symbol::function(name, signature.result(Type::I64))
}

struct Parser<'a> {
    source: &'a str,
    offset: usize,
    params: Vec<(&'a str, Cell)>,
}

impl<'a> Parser<'a> {
    fn function(&mut self, machine: Machine) -> Result<Function> {
        self.expect("fn")?;
        let name = self.take();
        self.expect("(")?;
        let params = self.list(|parser| Ok(parser.take()))?;
        self.expect("=")?;
        let mut b = Builder::new(machine, &symbol(name, &params))?;
        self.params = params.into_iter().zip(b.params().iter().copied()).collect();
        let result = self.sequence(&mut b)?;
        b.ret([result])?;
        b.finish()
    }

    fn sequence(&mut self, b: &mut Builder) -> Result<Value> {
        let value = self.expression(b)?;
        if self.eat(";") { self.sequence(b) } else { Ok(value) }
    }

    fn expression(&mut self, b: &mut Builder) -> Result<Value> {
        if !self.eat("if") {
            return self.sum(b);
        }
        let left = self.sum(b)?;
        self.expect("<")?;
        let right = self.sum(b)?;
        let condition = b.compare(Condition::LtS, left, right)?;
        let (result, sides, join) = (b.new_cell(Type::I64), [b.new_block(), b.new_block()], b.new_block());
        b.branch(condition, sides[0], sides[1])?;
        for (keyword, side) in ["then", "else"].into_iter().zip(sides) {
            self.expect(keyword)?;
            b.start(side)?;
            let value = self.expression(b)?;
            b.assign(result, value)?;
            b.jump(join)?;
        }
        b.start(join)?;
        b.value(Type::I64, result)
    }

    fn sum(&mut self, b: &mut Builder) -> Result<Value> {
        let mut left = self.product(b)?;
        while matches!(self.peek(), "+" | "-") {
            let op = if self.take() == "+" { BinaryOp::Add } else { BinaryOp::Sub };
            let right = self.product(b)?;
            left = b.binary(op, left, right)?;
        }
        Ok(left)
    }

    fn product(&mut self, b: &mut Builder) -> Result<Value> {
        let mut left = self.atom(b)?;
        while self.eat("*") {
            let right = self.atom(b)?;
            left = b.binary(BinaryOp::Mul, left, right)?;
        }
        Ok(left)
    }

    fn atom(&mut self, b: &mut Builder) -> Result<Value> {
        let token = self.take();
        b.locate(self.offset - token.len()..self.offset);
        let operand: Operand = if token == "(" {
            let value = self.sequence(b)?;
            self.expect(")")?;
            value.into()
        } else if let Ok(number) = token.parse::<i64>() {
            number.into()
        } else if self.eat("(") {
            let arguments = self.list(|parser| parser.expression(b))?;
            call(b, token, arguments)?.into()
        } else {
            let param = self.params.iter().find(|(name, _)| *name == token);
            param.ok_or_else(|| Error::new(format!("expected a value, found `{token}`")))?.1.into()
        };
        b.value(Type::I64, operand)
    }

    /// Items between commas, and the closing parenthesis.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(")") {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A word, a number or one other character; empty at the end.
    fn peek(&mut self) -> &'a str {
        let rest = self.source[self.offset..].trim_start();
        self.offset = self.source.len() - rest.len();
        let word = rest.find(|next: char| !next.is_alphanumeric()).unwrap_or(rest.len());
        &rest[..word.max(rest.chars().next().map_or(0, char::len_utf8))]
    }

    fn take(&mut self) -> &'a str {
        let token = self.peek();
        self.offset += token.len();
        token
    }

    fn eat(&mut self, token: &str) -> bool {
        self.peek() == token && self.take() == token
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        match self.take() {
            found if found == token => Ok(()),
            found => Err(Error::new(format!("expected `{token}`, found `{found}`"))),
        }
    }
}

fn call(b: &mut Builder, name: &str, arguments: Vec<Value>) -> Result<Cell> {
    if let ("print", &[value]) = (name, &arguments[..]) {
        let printf = Symbol::function("printf", Signature::new().param("format", Type::I64).variadic());
        let format = b.string("%ld\n");
        b.call(&printf, [format, value])?;
        return b.hold(value);
    }
    Ok(b.call(&symbol(name, &vec![""; arguments.len()]), arguments)?[0])
}
