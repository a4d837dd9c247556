//! Calls, and client operators.

use rtl::Param;
use rtl::builder::{self as inner, CallSite, Prototype};

use super::Builder;
use crate::call::Callee;
use crate::operand::OperandKind;
use crate::signature::{fitted, sent};
use crate::{Argument, Call, Cell, Error, Operand, Operators, Result, Signature, Symbol, Value};

const MAX_OPEN_EXPANSIONS: u32 = 64;

/// # Calls
impl Builder {
    /// Calls a function, and gives a fresh cell for each result. After a variadic function's parameters, a Rust
    /// integer is passed as a word and a Rust float as an `f64`; other operands are not promoted.
    pub fn call(
        &mut self,
        callee: &Symbol,
        arguments: impl IntoIterator<Item = impl Into<Argument>>,
    ) -> Result<Vec<Cell>> {
        self.call_with(Call::new(callee, arguments))
    }

    /// Calls the function at an address.
    pub fn call_indirect(
        &mut self,
        address: impl Into<Operand>,
        signature: &Signature,
        arguments: impl IntoIterator<Item = impl Into<Argument>>,
    ) -> Result<Vec<Cell>> {
        self.call_with(Call::indirect(address, signature, arguments))
    }

    /// Applies a client operator here and now, as a call would, and gives its results.
    pub fn apply(
        &mut self,
        operators: &Operators,
        name: &str,
        arguments: impl IntoIterator<Item = impl Into<Argument>>,
    ) -> Result<Vec<Value>> {
        let operator = operators.get(name).map_err(|error| self.error(error))?;
        if self.open_expansions == MAX_OPEN_EXPANSIONS {
            return Err(
                self.error(format!("expansions nest more than {MAX_OPEN_EXPANSIONS} deep at `{name}`"))
            );
        }
        let arguments: Vec<Argument> = arguments.into_iter().map(Into::into).collect();
        let (arguments, _) = self.arguments(&operator.prototype, &arguments)?;
        self.next_statement();
        self.note_last();
        let open = self.open_expansions;
        self.open_expansions += 1;
        let results = operator.apply(&mut Host(self), &arguments, |Host(builder), expand, leaves| {
            let leaves: Vec<Value> = leaves.iter().map(|&leaf| builder.wrap(leaf)).collect();
            let results = expand(builder, operators, &leaves).map_err(Failure)?;
            builder.next_statement();
            results.into_iter().map(|result| builder.operand(result, None).map_err(Failure)).collect()
        });
        self.open_expansions = open;
        let results =
            results.map_err(|Failure(error)| error.within(self.symbol.name(), self.span.as_ref()))?;
        Ok(results.into_iter().map(|result| self.wrap(result)).collect())
    }

    /// Makes a call that has options. One with a [handler](Call::unwind) ends the block, and if it returns control goes
    /// on in a new one.
    pub fn call_with(&mut self, call: Call<'_>) -> Result<Vec<Cell>> {
        let (address, signature) = match call.callee {
            Callee::Indirect(address, signature) => (address, signature),
            Callee::Direct(symbol) => {
                let signature = symbol.signature().map_err(|error| self.error(error))?;
                (self.address(symbol)?.into(), signature)
            }
        };
        let prototype = if call.tail == rtl::Tail::Required {
            signature.for_tail_caller()
        } else {
            signature.for_caller()
        };
        let (callee, prototype) =
            (self.word(address)?, &fitted(prototype.map_err(|error| self.error(error))?, self.inner.word()));
        let (arguments, variadic) = self.arguments(prototype, &call.arguments)?;
        let results: Vec<_> = prototype.results.iter().map(|result| self.inner.new_cell(result.ty)).collect();
        let Call { tail, returns_twice, is_pure, .. } = call;
        let site = CallSite::new(callee, prototype, &arguments, &results);
        let site = CallSite { variadic: &variadic, tail, returns_twice, is_pure, ..site };
        match call.handler {
            None => self.statement(|inner| inner.call(site))?,
            Some((handler, landing)) => {
                self.own(Some(landing.owner), "landing")?;
                let (handler, next) = (self.block(handler)?, self.new_block());
                self.exit(|inner| inner.invoke(site, next.inner, handler, landing.inner))?;
                self.start(next)?;
            }
        }
        Ok(results.into_iter().map(|cell| self.adopt(cell)).collect())
    }

    /// Returns what a call gives, and frees this frame first, at every level of optimisation. A call that cannot be made so
    /// is a fault of the function.
    pub fn tail_call(&mut self, call: Call<'_>) -> Result<()> {
        let results = self.call_with(Call { tail: rtl::Tail::Required, ..call })?;
        let call = self.last;
        self.ret(results)?;
        self.last = call;
        Ok(())
    }

    /// In the order of the parameters, and how those after the `...` are passed.
    fn arguments(
        &mut self,
        prototype: &Prototype,
        arguments: &[Argument],
    ) -> Result<(Vec<inner::Argument<'static>>, Vec<Param>)> {
        let positions = prototype.positions(arguments.iter().map(|argument| argument.name.as_deref()));
        let mut placed: Vec<_> =
            positions.map_err(|error| self.error(error))?.into_iter().zip(arguments).collect();
        placed.sort_by_key(|&(position, _)| position);
        let (mut values, mut variadic) = (Vec::new(), Vec::new());
        for (position, Argument { operand, passing, .. }) in placed {
            let is_float = matches!(operand.0, OperandKind::Float(_));
            let promoted = if is_float { rtl::Type::F64 } else { self.inner.word() };
            let parameter = prototype.params.get(position);
            let value =
                self.operand(*operand, Some(parameter.map_or(promoted, |parameter| parameter.param.ty)))?;
            values.push(value.into());
            if parameter.is_none() {
                let (ty, mut received) = (self.inner.ty(value), Param::plain(self.inner.ty(value)));
                let param = variadic.push_mut(sent(ty));
                passing
                    .iter()
                    .try_for_each(|it| it.apply(param, &mut received))
                    .map_err(|error| self.error(error))?;
            } else if !passing.is_empty() {
                return Err(self.error("the signature says how this argument is passed"));
            }
        }
        Ok((values, variadic))
    }
}

/// This and [`Failure`] keep the compiler's own types out of the public ones' traits.
struct Host<'a>(&'a mut Builder);

impl AsMut<inner::Builder> for Host<'_> {
    fn as_mut(&mut self) -> &mut inner::Builder {
        &mut self.0.inner
    }
}

struct Failure(Error);

impl From<inner::Error> for Failure {
    fn from(error: inner::Error) -> Failure {
        Failure(Error::new(error.to_string()))
    }
}
