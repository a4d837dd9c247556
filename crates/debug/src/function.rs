//! What one function's text says for debuggers. No other item is read to make it.

use std::ops::Range;
use std::sync::Arc;

use base::{IndexVec, id};
use rtl::unit::Name;
use rtl::{Cell, Origin};
use serde::{Deserialize, Serialize};

/// A node of the module's metadata.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Node {
    /// `!N`
    Numbered(u32),
    /// Its whole text, such as `!DILocation(line: 1, scope: !4)`.
    InPlace(Arc<str>),
    Composed(Arc<Composed>),
}

/// A node that no text has yet.
#[derive(Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Composed {
    /// Its kind and its plain fields, such as `DILocation(line: 1`.
    pub(crate) head: Box<str>,
    /// The other fields.
    pub(crate) references: Vec<(Box<str>, Node)>,
}

id! {
    /// A call that was inlined after lowering, which the metadata knows nothing of.
    #[derive(Serialize, Deserialize)]
    pub struct Inlining = "inlining{}"
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    /// A `DILocation`.
    pub node: Node,
    /// Continues the node's own `inlinedAt` chain, at its outer end.
    pub inlining: Option<Inlining>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Marks {
    pub subprogram: Option<Node>,
    /// The `!dbg` of each instruction. [`Origin::HEADER`] has none.
    #[serde(with = "base::as_vec")]
    pub locations: IndexVec<Origin, Option<Location>>,
    /// The last locations are those of further copies of these instructions, which lie in no block.
    pub repeats: Vec<Origin>,
    /// Where each inlined call was.
    #[serde(with = "base::as_vec")]
    pub inlinings: IndexVec<Inlining, Location>,
    /// Sorted by [`Record::before`], and then in the order of the text.
    pub records: Vec<Record>,
    /// The text's own control flow, which records follow whatever becomes of the RTL's. Sorted by origin.
    /// Control enters at each block that has no predecessor.
    pub blocks: Vec<SourceBlock>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SourceBlock {
    pub origins: Range<Origin>,
    /// Positions in [`Marks::blocks`].
    pub successors: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Record {
    pub before: Origin,
    pub kind: RecordKind,
    /// A `DILocalVariable`, or a `DILabel`.
    pub variable: Node,
    /// Its chain of inlined calls tells one instance of the variable from another.
    pub location: Location,
    pub expression: Expression,
    /// Empty if the variable's value is unknown.
    pub operands: Vec<Operand>,
    /// The record holds only where all of these are zero. Elsewhere the memory that it describes is stale.
    pub guards: Vec<Cell>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum RecordKind {
    /// The expression gives the variable's value from here on.
    Value,
    /// The expression gives the variable's value throughout the function, following its cells as they change.
    Throughout,
    /// The expression gives the variable's address throughout the function.
    Declare,
    Label,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operand {
    Cell(Cell),
    /// An integer or a float, in big-endian order.
    Constant(Box<[u8]>),
    /// A symbol's address, plus so many bytes.
    Address(Name, i64),
}

/// A `DIExpression`. Without a [`Step::Operand`], the only operand starts on the stack.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Expression {
    pub steps: Vec<Step>,
    /// `DW_OP_stack_value`. Without it, steps compute an address.
    pub is_computed: bool,
    /// The bits of the variable that it describes, counted from the lowest address, unless that is all of them.
    pub fragment: Option<Range<u32>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Step {
    Operand(u32),
    Constant(i64),
    Offset(i64),
    /// Reads so many bytes, or else a word.
    Load(Option<u8>),
    /// Makes the value so many bits wide, and extends it to a word.
    Extend {
        bits: u32,
        is_signed: bool,
    },
    Arithmetic(Arithmetic),
}

/// At the width of its operands. Division and remainder are signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    Not,
    Negate,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    Equal,
    Unequal,
}
