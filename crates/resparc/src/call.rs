//! Calls that need more than a callee and arguments, and the handlers of their exceptions.

use crate::operand::Owner;
use crate::{Argument, Block, Cell, Operand, Signature, Symbol};

/// For [`Builder::call_with`](crate::Builder::call_with) and [`Builder::tail_call`](crate::Builder::tail_call).
#[derive(Clone, Debug)]
#[must_use]
pub struct Call<'a> {
    pub(crate) callee: Callee<'a>,
    pub(crate) arguments: Vec<Argument>,
    pub(crate) tail: rtl::Tail,
    pub(crate) returns_twice: bool,
    pub(crate) is_pure: bool,
    pub(crate) handler: Option<(Block, Landing)>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Callee<'a> {
    Direct(&'a Symbol),
    Indirect(Operand, &'a Signature),
}

impl<'a> Call<'a> {
    /// Of a function.
    pub fn new(callee: &'a Symbol, arguments: impl IntoIterator<Item = impl Into<Argument>>) -> Call<'a> {
        let returns_twice = rtl::RETURN_TWICE.contains(&callee.name());
        Call { returns_twice, ..Call::of(Callee::Direct(callee), arguments) }
    }

    /// Of the function at an address.
    pub fn indirect(
        address: impl Into<Operand>,
        signature: &'a Signature,
        arguments: impl IntoIterator<Item = impl Into<Argument>>,
    ) -> Call<'a> {
        Call::of(Callee::Indirect(address.into(), signature), arguments)
    }

    /// Promises that the callee does not use this frame, so the call may become a jump if a return follows.
    pub fn tail(self) -> Call<'a> {
        Call { tail: rtl::Tail::Allowed, ..self }
    }

    /// The callee may return again, as `setjmp` does. That and its kin are known by name.
    pub fn returns_twice(self) -> Call<'a> {
        Call { returns_twice: true, ..self }
    }

    /// Promises what [`Operators::set_pure`](crate::Operators::set_pure) does.
    pub fn pure(self) -> Call<'a> {
        Call { is_pure: true, ..self }
    }

    /// If the callee throws what the landing catches, the landing's cells are assigned and control goes to the handler.
    pub fn unwind(self, handler: Block, landing: Landing) -> Call<'a> {
        Call { handler: Some((handler, landing)), ..self }
    }

    fn of(callee: Callee<'a>, arguments: impl IntoIterator<Item = impl Into<Argument>>) -> Call<'a> {
        let arguments = arguments.into_iter().map(Into::into).collect();
        Call {
            callee,
            arguments,
            tail: rtl::Tail::Never,
            returns_twice: false,
            is_pure: false,
            handler: None,
        }
    }
}

/// What some calls catch, from [`Builder::new_landing`](crate::Builder::new_landing).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Landing {
    pub(crate) inner: rtl::LandingId,
    pub(crate) exception: Cell,
    pub(crate) selector: Cell,
    pub(crate) owner: Owner,
}

impl Landing {
    /// The word that gets the exception's address.
    pub fn exception(self) -> Cell {
        self.exception
    }

    /// The `i32` that gets the [selector](crate::Builder::selector) of the type that was caught. It is negative for a
    /// filter, and zero for a cleanup.
    pub fn selector(self) -> Cell {
        self.selector
    }
}

/// One thing that a [`Landing`] stops for. A symbol is a type's descriptor, which only the personality routine reads.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Clause<'a> {
    /// An exception of this type.
    Catch(&'a Symbol),
    /// Any exception.
    CatchAll,
    /// One that has none of these types.
    Filter(&'a [Symbol]),
    /// Any that is on its way to an outer handler. The code must send it on, as with `_Unwind_Resume`.
    Cleanup,
}
