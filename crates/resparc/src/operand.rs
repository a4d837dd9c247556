//! What a builder hands out, and what its methods accept.

use std::sync::atomic::{self, AtomicU64};

use crate::{Cell, Error, Ordering, Passing, Result, Type};

/// Tells builders apart, so that one refuses what belongs to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Owner(u64);

impl Owner {
    pub(crate) fn new() -> Owner {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Owner(NEXT.fetch_add(1, atomic::Ordering::Relaxed))
    }

    /// `what` is the noun for the handle that has the other owner.
    pub(crate) fn check(self, other: Option<Owner>, what: &str) -> Result<()> {
        if other == Some(self) {
            Ok(())
        } else {
            Err(Error::new(format!("this {what} belongs to another function")))
        }
    }
}

/// A typed expression. It is a formula and not a result: each statement that uses it evaluates it anew, with what
/// cells and memory hold then. [`Builder::hold`](crate::Builder::hold) keeps a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    pub(crate) inner: rtl::builder::Formula,
    pub(crate) ty: Type,
    pub(crate) owner: Owner,
}

impl Value {
    /// Its type.
    pub fn ty(self) -> Type {
        self.ty
    }
}

/// A place to jump to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block {
    pub(crate) inner: rtl::Block,
    pub(crate) owner: Owner,
}

/// A statement, a call or an exit, from [`Builder::last`](crate::Builder::last).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Statement {
    pub(crate) origin: rtl::Origin,
    pub(crate) owner: Owner,
}

/// A [`Value`], a [`Cell`] to read, or a Rust number or `bool`. A number takes the type that its place demands,
/// and is refused where none is demanded.
#[derive(Clone, Copy, Debug)]
pub struct Operand(pub(crate) OperandKind);

#[derive(Clone, Copy, Debug)]
pub(crate) enum OperandKind {
    Value(Value),
    Cell(Cell),
    Bool(bool),
    Int(i128),
    Float(f64),
}

impl Operand {
    /// An empty list, for a call without arguments or a return without values.
    pub const NONE: [Operand; 0] = [];

    pub(crate) fn is_number(self) -> bool {
        matches!(self.0, OperandKind::Int(_) | OperandKind::Float(_))
    }
}

macro_rules! operands {
    ($($from:ty => $kind:ident),*) => {$(
        impl From<$from> for Operand {
            fn from(value: $from) -> Operand {
                Operand(OperandKind::$kind(value.into()))
            }
        }
    )*};
}
operands!(Value => Value, Cell => Cell, bool => Bool, f64 => Float);
operands!(i32 => Int, u32 => Int, i64 => Int, u64 => Int, i128 => Int);

/// An [`Operand`] for a call or a client operator. One without a name goes to the first parameter that has no
/// argument yet.
#[derive(Clone, Debug)]
pub struct Argument {
    pub(crate) name: Option<Box<str>>,
    pub(crate) operand: Operand,
    pub(crate) passing: Vec<Passing>,
}

impl Argument {
    /// For the parameter with this name.
    pub fn named(name: &str, operand: impl Into<Operand>) -> Argument {
        Argument { name: Some(name.into()), ..operand.into().into() }
    }

    /// For one after a variadic function's parameters, says how it travels.
    #[must_use]
    pub fn passed(mut self, passing: Passing) -> Argument {
        self.passing.push(passing);
        self
    }
}

impl<T: Into<Operand>> From<T> for Argument {
    fn from(operand: T) -> Argument {
        Argument { name: None, operand: operand.into(), passing: Vec::new() }
    }
}

/// A value of some type in memory, and how it is accessed.
///
/// Unless it says otherwise, it is aligned to its size, up to 16 bytes, and may alias any other.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Memory {
    pub(crate) ty: Type,
    pub(crate) address: Operand,
    pub(crate) region: Option<Cell>,
    pub(crate) align: u64,
    pub(crate) volatile: bool,
    pub(crate) atomic: Option<Ordering>,
}

impl Memory {
    /// The value at this address.
    pub fn new(ty: Type, address: impl Into<Operand>) -> Memory {
        let align = rtl::Align::of(ty.0.bytes().into()).bytes().min(16);
        Memory { ty, address: address.into(), region: None, align, volatile: false, atomic: None }
    }

    /// Promises that it overlaps nothing in another region. See [`Builder::new_region`](crate::Builder::new_region).
    pub fn region(self, region: Cell) -> Memory {
        Memory { region: Some(region), ..self }
    }

    /// Promises that the address is a multiple of this power of two, and no more than that.
    pub fn align(self, bytes: u64) -> Memory {
        Memory { align: bytes, ..self }
    }

    /// Each access happens, in order.
    pub fn volatile(self) -> Memory {
        Memory { volatile: true, ..self }
    }

    /// Other threads see each access whole.
    pub fn atomic(self, ordering: Ordering) -> Memory {
        Memory { atomic: Some(ordering), ..self }
    }
}

/// How many bytes to copy or fill: a word, or [`Length::inline`].
#[derive(Clone, Copy, Debug)]
pub struct Length {
    pub(crate) bytes: Operand,
    pub(crate) is_inline: bool,
}

impl Length {
    /// No routine is called, however many there are.
    pub fn inline(bytes: u64) -> Length {
        Length { bytes: bytes.into(), is_inline: true }
    }
}

impl<T: Into<Operand>> From<T> for Length {
    fn from(bytes: T) -> Length {
        Length { bytes: bytes.into(), is_inline: false }
    }
}

/// What an assignment writes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Place {
    /// A cell.
    Cell(Cell),
    /// Memory.
    Memory(Memory),
}

impl From<Cell> for Place {
    fn from(cell: Cell) -> Place {
        Place::Cell(cell)
    }
}

impl From<Memory> for Place {
    fn from(memory: Memory) -> Place {
        Place::Memory(memory)
    }
}
