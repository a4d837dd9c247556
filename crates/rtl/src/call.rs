//! Signatures, calls and exception handlers. An aggregate travels as its scalar and vector members.

use base::{List, id};
use serde::{Deserialize, Serialize};

use crate::{Align, CallHints, SafepointId, Type};

/// C compilers know these by name too.
pub const RETURN_TWICE: [&str; 6] = ["setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "vfork", "getcontext"];

id! {
    #[derive(Serialize, Deserialize)]
    pub struct CallId = "call{}"
}

id! {
    #[derive(Serialize, Deserialize)]
    pub struct LandingId = "landing{}"
}

/// Lists in [`crate::Function::params`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Signature {
    /// At a call, one for each argument, variadic ones too.
    pub params: List<Param>,
    pub results: List<Param>,
    /// For a variadic function, how many parameters come before the `...`.
    pub fixed: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Param {
    pub ty: Type,
    /// How the sender widens a narrow integer to a word.
    pub extension: Option<Extension>,
    pub passing: Passing,
}

impl Param {
    pub fn plain(ty: Type) -> Param {
        Param { ty, extension: None, passing: Passing::Plain }
    }

    /// Whether it is an integer that has a register to itself and does not fill it.
    pub fn is_narrow(self, word: Type) -> bool {
        self.passing == Passing::Plain
            && self.ty.is_int()
            && !self.ty.is_vector()
            && self.ty.bits() < word.bits()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Extension {
    Sign,
    Zero,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Passing {
    Plain,
    /// A member of a structure passed in registers, so two 32-bit ones may share a slot (LLVM's `inreg`).
    Packed,
    /// The address of the memory that receives the result (`sret`).
    ResultAddress {
        bytes: u32,
    },
    /// The address of an object of which the caller passes a copy (`byval`).
    Copied {
        bytes: u32,
        align: Align,
    },
    /// A nested function's static chain (`nest`).
    StaticChain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Call {
    pub signature: Signature,
    pub tail: Tail,
    /// As `setjmp` does.
    pub returns_twice: bool,
    /// Its results depend only on its arguments, and it may be made at any time.
    pub is_pure: bool,
    /// In SSA form. In cell form, an annotation says so.
    pub safepoint: Option<SafepointId>,
    pub effects: Effects,
    pub hints: CallHints,
}

impl Call {
    /// An ordinary call, of which nothing is known.
    pub fn new(signature: Signature) -> Call {
        Call {
            signature,
            tail: Tail::Never,
            returns_twice: false,
            is_pure: false,
            safepoint: None,
            effects: Effects::all(),
            hints: CallHints::default(),
        }
    }
}

bitflags::bitflags! {
    /// What a call may do. A flag that is absent is a promise.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct Effects: u8 {
        /// Memory that is reached through the call's pointer arguments.
        const READS_ARGUMENTS = 1;
        const WRITES_ARGUMENTS = 1 << 1;
        /// All other memory, and any state outside the program.
        const READS_OTHER = 1 << 2;
        const WRITES_OTHER = 1 << 3;
        const UNWINDS = 1 << 4;
        const RETURNS = 1 << 5;
        /// It may run for ever, or end the program.
        const DIVERGES = 1 << 6;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Tail {
    Never,
    /// The callee does not use the caller's frame, so the call may become a jump if a return follows.
    Allowed,
    Required,
}

/// What an [`crate::Op::Invoke`] catches. Calls may share one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Landing {
    pub clauses: Vec<Clause>,
    pub cleanup: bool,
}

impl Landing {
    /// Every index that the clauses hold.
    pub(crate) fn catch_types(&self) -> impl Iterator<Item = u32> {
        self.clauses
            .iter()
            .flat_map(|clause| match clause {
                Clause::Catch(index) => std::slice::from_ref(index),
                Clause::Filter(indices) => indices,
            })
            .copied()
    }
}

/// Holds indices into [`crate::Function::catch_types`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Clause {
    Catch(u32),
    Filter(Vec<u32>),
}
