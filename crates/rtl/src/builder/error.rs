//! What a builder refuses, and why.

use std::fmt;

use base::Block;

use crate::Type;

pub type Result<T = ()> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    /// The position of the value at fault among those that the call was given.
    pub operand: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// An operand has another type than its place demands.
    Mismatch {
        expected: Type,
        found: Type,
    },
    /// A list of `what`, a singular noun, has the wrong length.
    Count {
        what: &'static str,
        expected: usize,
        found: usize,
    },
    /// With the parameter's name.
    NotConstant(Box<str>),
    UnknownParameter(Box<str>),
    UnboundOperator(Box<str>),
    /// Control reaches a block that [`super::Builder::start`] never began.
    BlockNotStarted(Block),
    MissingReturn,
    Other(String),
}

impl Error {
    pub fn new(message: impl Into<String>) -> Error {
        ErrorKind::Other(message.into()).into()
    }

    pub fn at(self, operand: usize) -> Error {
        Error { operand: Some(operand), ..self }
    }
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Error {
        Error { kind, operand: None }
    }
}

impl std::error::Error for Error {}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            ErrorKind::Mismatch { expected, found } => write!(f, "expected `{expected}`, found `{found}`"),
            ErrorKind::Count { what, expected, found } => {
                write!(
                    f,
                    "expected {expected} {what}{}, found {found}",
                    if *expected == 1 { "" } else { "s" }
                )
            }
            ErrorKind::NotConstant(name) => write!(f, "`{name}` is an immediate, so it must be a constant"),
            ErrorKind::UnknownParameter(name) => write!(f, "there is no parameter `{name}`"),
            ErrorKind::UnboundOperator(name) => {
                write!(f, "the operator `{name}` is not bound to an expansion, an instruction or a routine")
            }
            ErrorKind::BlockNotStarted(_) => f.write_str("control reaches a block that was never started"),
            ErrorKind::MissingReturn => {
                f.write_str("control reaches the end of the function without a `return`")
            }
            ErrorKind::Other(message) => f.write_str(message),
        }
    }
}

macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::builder::Error::new(format!($($message)+)));
        }
    };
}
pub(super) use require;

pub(super) fn same_type(found: Type, expected: Type, operand: usize) -> Result {
    if found == expected {
        Ok(())
    } else {
        Err(Error::from(ErrorKind::Mismatch { expected, found }).at(operand))
    }
}

pub(super) fn same_count(what: &'static str, found: usize, expected: usize) -> Result {
    if found == expected { Ok(()) } else { Err(ErrorKind::Count { what, expected, found }.into()) }
}

pub(super) fn storable(ty: Type) -> Result {
    require!(ty.is_int() || ty.is_float(), "`{ty}` is a condition code, which only a cell can hold");
    Ok(())
}
