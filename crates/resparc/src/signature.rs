//! What functions take and give, and how each value travels.

use rtl::builder::{Parameter, ParameterKind, Prototype};
use rtl::{Extension, Param};

use crate::{Error, Result, Type, symbol};

/// What a function or a [client operator](crate::Operators) takes and gives. Calls follow the C convention.
///
/// An integer narrower than a word is sent sign-extended, or zero-extended if it is a condition or
/// [`unsigned`](Signature::unsigned). Nothing is assumed about how one arrives.
///
/// ```
/// # use resparc::{Signature, Type};
/// let printf = Signature::new().param("format", Type::I64).variadic().result(Type::I32);
/// let htons = Signature::new().param("host", Type::I16).unsigned().result(Type::I16).unsigned();
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Signature {
    caller: Prototype,
    callee: Prototype,
    ends_with_result: bool,
    /// The first, which is reported where the signature is used.
    fault: Option<Error>,
}

/// How a parameter, a variadic argument or a result travels, where its type does not tell.
///
/// ```
/// # use resparc::{Passing, Signature, Type};
/// // struct pair swap(struct pair from), for a structure of 40 bytes
/// let swap = Signature::new()
///     .param("result", Type::I64).passed(Passing::ResultAddress { bytes: 40 })
///     .param("from", Type::I64).passed(Passing::Copied { bytes: 40, align: 8 });
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Passing {
    /// The sender sign-extends this integer to a word, and the receiver relies on that.
    SignExtended,
    /// The sender zero-extends it, and the receiver relies on that.
    ZeroExtended,
    /// The sender leaves the upper bits as they are.
    NotExtended,
    /// A member of a structure in registers, so two of 32 bits may share one.
    Packed,
    /// The address of a structure that is passed by value.
    Copied {
        /// Its size.
        bytes: u32,
        /// A power of two.
        align: u64,
    },
    /// The address of the structure that receives the result.
    ResultAddress {
        /// Its size.
        bytes: u32,
    },
    /// A nested function's static chain, which has a register of its own.
    StaticChain,
}

impl Passing {
    /// Changes how one value is sent, and how it is received.
    pub(crate) fn apply(self, sent: &mut Param, received: &mut Param) -> Result<()> {
        let size = |bytes: u32| match i32::try_from(bytes) {
            Ok(_) => Ok(bytes),
            Err(_) => {
                Err(Error::new(format!("a structure that is passed may have at most {} bytes", i32::MAX)))
            }
        };
        match self {
            Passing::SignExtended => received.extension = Some(Extension::Sign),
            Passing::ZeroExtended => received.extension = Some(Extension::Zero),
            Passing::NotExtended => received.extension = None,
            Passing::Packed => received.passing = rtl::Passing::Packed,
            Passing::Copied { bytes, align } => {
                received.passing =
                    rtl::Passing::Copied { bytes: size(bytes)?, align: symbol::alignment(align)? }
            }
            Passing::ResultAddress { bytes } => {
                received.passing = rtl::Passing::ResultAddress { bytes: size(bytes)? }
            }
            Passing::StaticChain => received.passing = rtl::Passing::StaticChain,
        }
        *sent = *received;
        Ok(())
    }
}

impl Signature {
    /// Takes nothing and gives nothing.
    pub fn new() -> Signature {
        Signature::default()
    }

    /// Adds a parameter that arrives in a cell.
    pub fn param(self, name: &str, ty: Type) -> Signature {
        self.with(name, ParameterKind::Argument, ty)
    }

    /// Adds a parameter whose argument must be a constant.
    pub fn immediate(self, name: &str, ty: Type) -> Signature {
        self.with(name, ParameterKind::Immediate, ty)
    }

    /// Adds a parameter that an operator gets as a constant if it is one, and otherwise in a cell.
    pub fn operand(self, name: &str, ty: Type) -> Signature {
        self.with(name, ParameterKind::Operand, ty)
    }

    /// Adds a result. There may be several.
    pub fn result(mut self, ty: Type) -> Signature {
        self.callee.results.push(sent(ty.0));
        self.caller.results.push(Param::plain(ty.0));
        Signature { ends_with_result: true, ..self }
    }

    /// Makes the parameter or result that was added last an unsigned one.
    pub fn unsigned(mut self) -> Signature {
        let extensions = self.last().into_iter().flatten().filter_map(|param| param.extension.as_mut());
        extensions.for_each(|extension| *extension = Extension::Zero);
        self
    }

    /// Lets a call give further arguments, as with C's `...`.
    pub fn variadic(mut self) -> Signature {
        (self.caller.variadic, self.callee.variadic) = (true, true);
        self
    }

    /// Says how the parameter or result that was added last travels.
    pub fn passed(mut self, passing: Passing) -> Signature {
        let last = self.last().ok_or_else(|| Error::new("`passed` must follow a parameter or a result"));
        let fault = last.and_then(|[sent, received]| passing.apply(sent, received)).err();
        Signature { fault: self.fault.or(fault), ..self }
    }

    fn with(mut self, name: &str, kind: ParameterKind, ty: Type) -> Signature {
        self.caller.params.push(Parameter { name: name.into(), kind, param: sent(ty.0) });
        self.callee.params.push(Parameter { name: name.into(), kind, param: Param::plain(ty.0) });
        Signature { ends_with_result: false, ..self }
    }

    /// As it is sent, and as it is received.
    fn last(&mut self) -> Option<[&mut Param; 2]> {
        Some(match self.ends_with_result {
            true => [self.callee.results.last_mut()?, self.caller.results.last_mut()?],
            false => [&mut self.caller.params.last_mut()?.param, &mut self.callee.params.last_mut()?.param],
        })
    }

    pub(crate) fn for_caller(&self) -> Result<Prototype> {
        self.fault.clone().map_or_else(|| Ok(self.caller.clone()), Err)
    }

    pub(crate) fn for_callee(&self) -> Result<Prototype> {
        self.for_caller().and(Ok(self.callee.clone()))
    }

    /// The results go on to the caller's caller as the callee sends them.
    pub(crate) fn for_tail_caller(&self) -> Result<Prototype> {
        Ok(Prototype { results: self.callee.results.clone(), ..self.for_caller()? })
    }
}

/// A signature knows no machine, so it also extends what may turn out to be a whole word.
pub(crate) fn fitted(mut prototype: Prototype, word: rtl::Type) -> Prototype {
    let params =
        prototype.params.iter_mut().map(|parameter| &mut parameter.param).chain(&mut prototype.results);
    params.filter(|param| param.ty == word).for_each(|param| param.extension = None);
    prototype
}

pub(crate) fn sent(ty: rtl::Type) -> Param {
    let extension = if ty == rtl::Type::BOOL { Extension::Zero } else { Extension::Sign };
    let is_narrow = ty.is_int() && !ty.is_vector() && ty.bits() < 64;
    Param { extension: is_narrow.then_some(extension), ..Param::plain(ty) }
}
