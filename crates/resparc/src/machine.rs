//! The facts about the machine that the options chose.

use db::Target;
use sparc::isa::Reg;

use crate::{Cell, Type};

/// What a front end must know of the target. It comes from [`Compiler::machine`](crate::Compiler::machine).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Machine(pub(crate) Target);

impl Machine {
    /// The type of an address, and of an integer register.
    pub fn word(self) -> Type {
        Type(self.0.word())
    }

    /// The size of an integer register.
    pub fn cell_bytes(self) -> u32 {
        self.0.word_bytes()
    }

    /// `%g0`, which always reads as zero.
    pub fn zero(self) -> Cell {
        Cell::of(Reg::G0)
    }

    /// What a cell always holds, if it cannot change.
    pub fn fixed_value(self, cell: Cell) -> Option<i64> {
        (cell == self.zero()).then_some(0)
    }

    /// `%sp`.
    pub fn stack_pointer(self) -> Cell {
        Cell::of(Reg::SP)
    }

    /// `%fp`.
    pub fn frame_pointer(self) -> Cell {
        Cell::of(Reg::FP)
    }

    /// How far `%sp` and `%fp` lie below the addresses that they stand for.
    pub fn stack_bias(self) -> i64 {
        self.0.stack_bias().into()
    }

    /// The integer register that [inline assembly](crate::Builder::asm) may overwrite without saying so.
    pub fn int_temporary(self) -> Cell {
        Cell::of(Reg::O7)
    }

    /// The float register, a single or a double, that [inline assembly](crate::Builder::asm) may overwrite without
    /// saying so.
    pub fn float_temporary(self) -> Cell {
        Cell::of(Reg::f(30))
    }
}
