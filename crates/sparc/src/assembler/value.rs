//! What an expression comes to: a number, or something that a relocation can express.

use elf::RelocationKind;
use smallvec::SmallVec;

use super::expression::{Expression, Term};
use super::sections::{Place, StreamId};
use super::symbols::{Meaning, SymbolId};
use super::{Assembler, Result, fail};

/// How many symbols that stand for expressions one expression may lead through.
const EQUATION_LIMIT: u32 = 200;

/// `part(plus - minus + addend)`.
#[derive(Clone, Copy, Default)]
pub(super) struct Value {
    pub part: Option<RelocationKind>,
    pub plus: Option<Address>,
    pub minus: Option<Address>,
    pub addend: i64,
}

#[derive(Clone, Copy)]
pub(super) struct Address {
    pub base: Base,
    /// Where it is, if this text defines it.
    pub location: Option<(StreamId, i64)>,
}

/// What a relocation would name.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Base {
    Place(Place),
    Symbol(SymbolId),
    Operand(elf::Target),
}

impl Value {
    pub fn number(self) -> Option<i64> {
        (self.part.is_none() && self.plus.is_none() && self.minus.is_none()).then_some(self.addend)
    }

    fn of_number(addend: i64) -> Value {
        Value { addend, ..Value::default() }
    }

    fn of_address(base: Base, location: Option<(StreamId, i64)>) -> Value {
        Value { plus: Some(Address { base, location }), ..Value::default() }
    }

    fn negated(self) -> Value {
        Value { plus: self.minus, minus: self.plus, addend: self.addend.wrapping_neg(), ..self }
    }

    /// Addresses cancel where the distance between them is known.
    fn sum(self, other: Value) -> Option<Value> {
        let (mut added, mut subtracted) = ([self.plus, other.plus], [self.minus, other.minus]);
        let mut addend = self.addend.wrapping_add(other.addend);
        for plus in &mut added {
            for minus in &mut subtracted {
                if let Some(distance) = plus.zip(*minus).and_then(|(to, from)| to.distance_from(from)) {
                    (*plus, *minus, addend) = (None, None, addend.wrapping_add(distance));
                }
            }
        }
        let only = |[one, other]: [Option<Address>; 2]| one.and(other).is_none().then_some(one.or(other));
        let sum = Value { part: None, plus: only(added)?, minus: only(subtracted)?, addend };
        self.part.or(other.part).is_none().then_some(sum)
    }
}

impl Address {
    /// Its offset, if it lies in the stream.
    pub fn offset_in(self, stream: StreamId) -> Option<i64> {
        self.location.filter(|&(own, _)| own == stream).map(|(_, offset)| offset)
    }

    fn distance_from(self, other: Address) -> Option<i64> {
        if self.base == other.base {
            return Some(0);
        }
        let (stream, from) = other.location?;
        Some(self.offset_in(stream)?.wrapping_sub(from))
    }
}

impl Assembler<'_> {
    /// By what has been defined so far.
    pub(super) fn value(&self, expression: &Expression) -> Result<Value> {
        self.evaluate(expression, &mut 0)
    }

    pub(super) fn number_so_far(&self, expression: &Expression) -> Option<i64> {
        self.value(expression).ok()?.number()
    }

    pub(super) fn known_number(&self, expression: &Expression) -> Result<i64> {
        let number = self.value(expression)?.number();
        number.map_or_else(|| fail(expression.at, "expected a number that is known by this point"), Ok)
    }

    fn evaluate(&self, expression: &Expression, equations: &mut u32) -> Result<Value> {
        let mut stack = SmallVec::<[Value; 2]>::new();
        for &term in &expression.terms {
            let mut pop = || stack.pop().expect("an operator follows its operands");
            let value = match term {
                Term::Number(number) => Some(Value::of_number(number)),
                Term::Place(place) => Some(Value::of_address(Base::Place(place), Some(place.location()))),
                Term::Operand(target) => Some(Value::of_address(Base::Operand(target), None)),
                Term::Symbol(symbol) => Some(self.symbol_value(symbol, expression.at, equations)?),
                Term::Part(kind) => {
                    let whole = pop();
                    match whole.number().and_then(|number| kind.part_of(number)) {
                        Some(number) => Some(Value::of_number(number)),
                        None => whole.part.is_none().then_some(Value { part: Some(kind), ..whole }),
                    }
                }
                Term::Add => pop().sum(pop()),
                Term::Subtract => pop().negated().sum(pop()),
                Term::Arithmetic(operator) => match (pop().number(), pop().number()) {
                    (Some(right), Some(left)) => match operator(left, right) {
                        Some(number) => Some(Value::of_number(number)),
                        None => return fail(expression.at, "division by zero"),
                    },
                    _ => None,
                },
            };
            let Some(value) = value else {
                return fail(expression.at, "no relocation can do this arithmetic on an address");
            };
            stack.push(value);
        }
        Ok(stack[0])
    }

    fn symbol_value(&self, id: SymbolId, at: usize, equations: &mut u32) -> Result<Value> {
        let symbol = self.symbols.get(id);
        match &symbol.meaning {
            Meaning::Unknown | Meaning::Common => Ok(Value::of_address(Base::Symbol(id), None)),
            Meaning::Label(place) => {
                let base = if symbol.is_private { Base::Place(*place) } else { Base::Symbol(id) };
                Ok(Value::of_address(base, Some(place.location())))
            }
            Meaning::Equal(expression) => {
                *equations += 1;
                if *equations > EQUATION_LIMIT {
                    let name = &symbol.name;
                    let message = format!(
                        "`{name}` is defined through itself, or through over {EQUATION_LIMIT} symbols"
                    );
                    return fail(at, message);
                }
                let value = self.evaluate(expression, equations)?;
                // An alias is a symbol in its own right, which need not follow its target's replacement.
                Ok(match value {
                    Value { part: None, plus: Some(plus), minus: None, addend }
                        if symbol.is_replaceable || !symbol.is_private && plus.location.is_some() =>
                    {
                        let location =
                            plus.location.map(|(stream, offset)| (stream, offset.wrapping_add(addend)));
                        Value::of_address(Base::Symbol(id), location)
                    }
                    _ => value,
                })
            }
        }
    }
}
