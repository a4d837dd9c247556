//! Calls, and client operators.

use rtl::builder::{self as inner, CallSite, Prototype};

use super::Builder;
use crate::operand::OperandKind;
use crate::symbol::sent;
use crate::{Argument, Cell, Error, Operand, Operators, Result, Signature, Symbol, Value};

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
        let signature = callee.signature().map_err(|error| self.error(error))?;
        let address = self.address(callee)?;
        self.call_indirect(address, signature, arguments)
    }

    /// Calls the function at an address.
    pub fn call_indirect(
        &mut self,
        address: impl Into<Operand>,
        signature: &Signature,
        arguments: impl IntoIterator<Item = impl Into<Argument>>,
    ) -> Result<Vec<Cell>> {
        let (callee, prototype) = (self.operand(address, Some(self.inner.word()))?, signature.for_caller());
        let arguments: Vec<Argument> = arguments.into_iter().map(Into::into).collect();
        let arguments = self.arguments(&prototype, &arguments)?;
        let variadic: Vec<_> =
            arguments[prototype.params.len()..].iter().map(|each| sent(self.inner.ty(each.value))).collect();
        let results: Vec<_> = prototype.results.iter().map(|result| self.inner.new_cell(result.ty)).collect();
        let site =
            CallSite { variadic: &variadic, ..CallSite::new(callee, &prototype, &arguments, &results) };
        self.statement(|inner| inner.call(site))?;
        Ok(results.into_iter().map(|cell| self.adopt(cell)).collect())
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
        let arguments = self.arguments(&operator.prototype, &arguments)?;
        self.next_statement();
        self.last = Some(rtl::Subject::Statement(self.inner.origin()));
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

    /// In the order of the parameters.
    fn arguments(
        &mut self,
        prototype: &Prototype,
        arguments: &[Argument],
    ) -> Result<Vec<inner::Argument<'static>>> {
        let positions = prototype.positions(arguments.iter().map(|argument| argument.name.as_deref()));
        let mut placed: Vec<_> =
            positions.map_err(|error| self.error(error))?.into_iter().zip(arguments).collect();
        placed.sort_by_key(|&(position, _)| position);
        let values = placed.into_iter().map(|(position, argument)| {
            let is_float = matches!(argument.operand.0, OperandKind::Float(_));
            let promoted = if is_float { rtl::Type::F64 } else { self.inner.word() };
            let ty = prototype.params.get(position).map_or(promoted, |parameter| parameter.param.ty);
            self.operand(argument.operand, Some(ty)).map(inner::Argument::from)
        });
        values.collect()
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
