//! Why a call was inlined, or why not.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Weights are in instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Verdict {
    Forced,
    Cheap {
        growth: u32,
        limit: u32,
    },
    /// The callee goes once all its calls have.
    Shrinks {
        calls: u32,
    },
    /// The arguments rule out a call that may be an assertion on them.
    Asserts,

    Costly {
        growth: u32,
        limit: u32,
    },
    TooLarge,
    LargeFrame,
    TooDeep,
    Undefined,
    /// The callee does not come before the caller.
    Unordered,
    Recursive,
    Forbidden,
    Interposable,
    Annotated,
    TakesLabel,
    NeedsFrame,
    Mismatched,
    Incompatible,
}

impl Verdict {
    pub fn is_inlined(self) -> bool {
        matches!(self, Verdict::Forced | Verdict::Cheap { .. } | Verdict::Shrinks { .. } | Verdict::Asserts)
    }
}

/// A clause that may follow "because".
impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match *self {
            Verdict::Cheap { growth: 0, .. } => "its body is no larger than the call",
            Verdict::Cheap { growth, limit } | Verdict::Costly { growth, limit } => {
                let plural = if growth == 1 { "" } else { "s" };
                return write!(
                    f,
                    "it adds about {growth} instruction{plural}, and the limit here is {limit}"
                );
            }
            Verdict::Shrinks { calls: ..=1 } => "this is its only call",
            Verdict::Shrinks { calls } => {
                return write!(f, "the code is smaller with all its {calls} calls inlined");
            }
            Verdict::Asserts => "its constant arguments rule out a call, which a link may count on",
            Verdict::Forced => "it is `always_inline`",
            Verdict::TooLarge => "it is too large",
            Verdict::LargeFrame => "its locals would add too much to the frame",
            Verdict::TooDeep => "too much has been inlined here already",
            Verdict::Undefined => "its body is not in this file",
            Verdict::Unordered => {
                "it is in a cycle of calls with this function, or heads a very long chain of them"
            }
            Verdict::Recursive => "it is recursive",
            Verdict::Forbidden => "`noinline` or `optnone` forbids it",
            Verdict::Interposable => "the linker or the loader may replace it",
            Verdict::Annotated => "it is naked, or has annotations",
            Verdict::TakesLabel => "it takes the address of a label",
            Verdict::NeedsFrame => "it needs a frame of its own, as for `alloca` or `setjmp`",
            Verdict::Mismatched => "the call does not suit its parameters",
            Verdict::Incompatible => "its attributes do not suit this function's",
        })
    }
}
