//! How to compile.

use db::RelocationModel;

use crate::mirror::mirror;

/// How to compile. What is not set comes from a unit's text, or else is `-O2` absolute code for
/// `sparc64-linux-gnu`.
///
/// ```
/// # use resparc::{Compiler, Options};
/// assert!(Compiler::new(Options::new().cpu("niagara4").position_independent(true)).is_ok());
/// assert!(Compiler::new(Options::new().cpu("pentium")).is_err());
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Options {
    pub(crate) inner: db::Options,
    pub(crate) jobs: usize,
}

impl Options {
    /// Sets nothing.
    pub fn new() -> Options {
        Options::default()
    }

    /// The target, such as `sparc64-unknown-freebsd`.
    pub fn triple(self, triple: &str) -> Options {
        Options { inner: db::Options { triple: Some(triple.into()), ..self.inner }, ..self }
    }

    /// The processor, as for `--mcpu`.
    pub fn cpu(self, cpu: &str) -> Options {
        Options { inner: db::Options { cpu: Some(cpu.into()), ..self.inner }, ..self }
    }

    /// Features to add or remove, as for `--mattr`: `+popc,-vis,+reserve-g2`.
    pub fn features(self, features: &str) -> Options {
        Options { inner: db::Options { features: features.into(), ..self.inner }, ..self }
    }

    /// As for `-O`.
    pub fn optimization(self, level: Optimization) -> Options {
        Options { inner: db::Options { optimization: Some(level.inner()), ..self.inner }, ..self }
    }

    /// Whether the optimiser runs before the back end, as for `--optimize`. It does not at [`Optimization::O0`].
    pub fn optimize(self, is_on: bool) -> Options {
        Options { inner: db::Options { optimize: is_on, ..self.inner }, ..self }
    }

    /// Whether the size of the code matters more than its speed, as for `-Os`.
    pub fn optimize_for_size(self, is_on: bool) -> Options {
        Options { inner: db::Options { for_size: is_on, ..self.inner }, ..self }
    }

    /// As for `--code-model`.
    pub fn code_model(self, model: CodeModel) -> Options {
        Options { inner: db::Options { code_model: Some(model.inner()), ..self.inner }, ..self }
    }

    /// As for `--frame-pointer`.
    pub fn frame_pointer(self, which: FramePointer) -> Options {
        Options { inner: db::Options { frame_pointer: Some(which.inner()), ..self.inner }, ..self }
    }

    /// Whether code may be loaded at any address, as in a shared library or a position-independent executable.
    pub fn position_independent(self, is_on: bool) -> Options {
        let model = if is_on { RelocationModel::Pic } else { RelocationModel::Static };
        Options { inner: db::Options { relocation_model: Some(model), ..self.inner }, ..self }
    }

    /// Whether each function gets a section of its own.
    pub fn function_sections(self, is_on: bool) -> Options {
        Options { inner: db::Options { function_sections: is_on, ..self.inner }, ..self }
    }

    /// Whether each variable gets a section of its own.
    pub fn data_sections(self, is_on: bool) -> Options {
        Options { inner: db::Options { data_sections: is_on, ..self.inner }, ..self }
    }

    /// Whether units of RTL text get DWARF, as for `-g`. A debugger takes a unit's name for the path of its text.
    /// LLVM IR gets DWARF whenever it has debug metadata.
    pub fn debug_info(self, is_on: bool) -> Options {
        Options { inner: db::Options { debug_path: is_on.then(Default::default), ..self.inner }, ..self }
    }

    /// Whether the compiler checks its own RTL and register allocation, which takes time.
    pub fn verify(self, is_on: bool) -> Options {
        Options { inner: db::Options { verify: is_on, ..self.inner }, ..self }
    }

    /// The most threads to use, as for `--jobs`. Zero, which is the default, means one for each core.
    pub fn jobs(self, jobs: usize) -> Options {
        Options { jobs, ..self }
    }
}

mirror! {
    /// How hard the compiler tries.
    Optimization => db::Optimization {
        /// No combining, hoisting, chaining or slot filling.
        O0,
        /// As `O2`, but the optimiser copies less code.
        O1,
        /// Every optimisation that a back end does.
        O2,
        /// As `O2`, but the optimiser copies more code.
        O3,
        /// For debugging. LLVM IR that no optimiser has seen gets the essential optimisations.
        Og,
    }
}

mirror! {
    /// How wide an absolute address may be in 64-bit code.
    CodeModel => db::CodeModel {
        /// 32 bits.
        Small,
        /// 44 bits.
        Medium,
        /// 64 bits.
        Large,
    }
}

mirror! {
    /// Which functions must keep a frame pointer, and so take a register window.
    FramePointer => db::FramePointer {
        /// None need.
        None,
        /// Those that make calls.
        NonLeaf,
        /// Every one.
        All,
    }
}
