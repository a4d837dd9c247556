//! What a front end tells an optimiser. No finished function depends on any of it.

use serde::{Deserialize, Serialize};

use crate::Effects;

/// What a program may ask the compiler about a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Topic {
    /// How many bytes lie between an address and the end of its object. A dynamic answer may be worked out as the
    /// program runs. If "otherwise" is zero a lower bound will do, and else an upper one.
    ObjectSize {
        is_dynamic: bool,
    },
    IsConstant,
    /// The selector of a type descriptor, which depends on the function that the handler ends up in.
    Selector,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CallHints {
    pub flags: CallFlags,
    /// The positions of the one or two arguments whose product is the size of the object that it returns.
    pub size_arguments: Option<(u8, Option<u8>)>,
    /// A bit for each of the first arguments, if the callee keeps no copy of that address.
    pub uncaptured: u16,
    /// The same, if it does not write through it either.
    pub unwritten: u16,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct CallFlags: u16 {
        const NO_INLINE = 1;
        const ALWAYS_INLINE = 1 << 1;
        /// The callee is not the C library's function, whatever its name.
        const NO_BUILTIN = 1 << 2;
        const NO_TAIL = 1 << 3;
        /// It goes on unwinding, and takes the exception's selector as a further argument.
        const RESUMES = 1 << 4;
        /// The result is null, or the address of an object that nothing else points to.
        const FRESH_RESULT = 1 << 5;
        const NON_NULL_RESULT = 1 << 6;
        /// The callee is the C library's function of that name.
        const BUILTIN = 1 << 7;
        /// What is known of the callee has been applied.
        const EXAMINED = 1 << 8;
    }
}

/// What the header of a function or a variable allows an optimiser.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Traits {
    pub finality: Finality,
    /// No other unit can name it.
    pub is_internal: bool,
    /// The object may do without it, if nothing there refers to it.
    pub is_discardable: bool,
    /// Another unit defines it, and the body is there only to be inlined.
    pub is_only_for_inlining: bool,
    pub inlining: Inlining,
    pub is_cold: bool,
    /// What its callers are told.
    pub effects: Effects,
    /// It must not gain calls of the C library.
    pub no_builtins: bool,
    /// None of its callees is the C library's function, whatever its name.
    pub no_library: bool,
    pub no_tail_calls: bool,
    pub no_unrolling: bool,
    /// An object may lie at address zero.
    pub is_null_valid: bool,
    /// It has a stack protector even with no object in its frame.
    pub is_always_guarded: bool,
}

impl Traits {
    /// For an exported definition that has no attributes.
    pub const PLAIN: Traits = Traits {
        finality: Finality::Exact,
        is_internal: false,
        is_discardable: false,
        is_only_for_inlining: false,
        inlining: Inlining::Allowed,
        is_cold: false,
        effects: Effects::all(),
        no_builtins: false,
        no_library: false,
        no_tail_calls: false,
        no_unrolling: false,
        is_null_valid: false,
        is_always_guarded: false,
    };
}

/// How sure it is that this definition is the one that the program runs with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Finality {
    Exact,
    /// The linker may pick another that was compiled from the same source.
    Equivalent,
    /// The linker or the loader may put any other in its place.
    Interposable,
}

/// Whether a function's body may replace a call of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Inlining {
    Never,
    Allowed,
    /// The source says `inline`.
    Hinted,
    Always,
}
