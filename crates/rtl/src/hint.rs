//! What a front end tells an optimiser.

/// What a program may ask the compiler about a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    /// How many bytes lie between an address and the end of its object.
    ObjectSize,
    IsConstant,
}

/// Whether a function's body may replace a call of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Inlining {
    Never,
    IfTiny,
    /// The body is there only to be inlined.
    IfSmall,
    Always,
}
