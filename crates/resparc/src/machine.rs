//! The options that choose a machine, and the facts about it.

use db::{Optimization, RelocationModel, Target};
use sparc::isa::Reg;

use crate::{Cell, Type};

/// How to compile. What is not set comes from a unit's text, or else is `-O2` absolute code for
/// `sparc64-unknown-linux-gnu`.
///
/// ```
/// # use resparc::{Compiler, Options};
/// assert!(Compiler::new(Options::new().cpu("niagara4").position_independent(true)).is_ok());
/// assert!(Compiler::new(Options::new().cpu("pentium")).is_err());
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Options(pub(crate) db::Options);

impl Options {
    /// Sets nothing.
    pub fn new() -> Options {
        Options::default()
    }

    /// The target, such as `sparc64-unknown-freebsd`.
    pub fn triple(self, triple: &str) -> Options {
        Options(db::Options { triple: Some(triple.into()), ..self.0 })
    }

    /// The processor, as for `--mcpu`.
    pub fn cpu(self, cpu: &str) -> Options {
        Options(db::Options { cpu: Some(cpu.into()), ..self.0 })
    }

    /// Features to add or remove, as for `--mattr`: `+popc,-vis,+reserve-g2`.
    pub fn features(self, features: &str) -> Options {
        Options(db::Options { features: features.into(), ..self.0 })
    }

    /// As for `-O`. A level above 3 means 3.
    pub fn optimization_level(self, level: u8) -> Options {
        use Optimization::*;
        Options(db::Options { optimization: Some([O0, O1, O2, O3][usize::from(level.min(3))]), ..self.0 })
    }

    /// As for `-Og`, in place of a level: LLVM IR that no optimiser has seen gets the essential optimisations.
    pub fn optimize_for_debugging(self) -> Options {
        Options(db::Options { optimization: Some(Optimization::Og), ..self.0 })
    }

    /// Whether code may be loaded at any address, as in a shared library or a position-independent executable.
    pub fn position_independent(self, is_on: bool) -> Options {
        let model = if is_on { RelocationModel::Pic } else { RelocationModel::Static };
        Options(db::Options { relocation_model: Some(model), ..self.0 })
    }

    /// Whether each function gets a section of its own.
    pub fn function_sections(self, function_sections: bool) -> Options {
        Options(db::Options { function_sections, ..self.0 })
    }

    /// Whether each variable gets a section of its own.
    pub fn data_sections(self, data_sections: bool) -> Options {
        Options(db::Options { data_sections, ..self.0 })
    }

    /// Whether units of RTL text get DWARF, as for `-g`. A debugger takes a unit's name for the path of its text.
    /// LLVM IR gets DWARF whenever it has debug metadata.
    pub fn debug_info(self, is_on: bool) -> Options {
        Options(db::Options { debug_path: is_on.then(Default::default), ..self.0 })
    }

    /// Whether the compiler checks its own RTL and register allocation, which takes time.
    pub fn verify(self, verify: bool) -> Options {
        Options(db::Options { verify, ..self.0 })
    }
}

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
