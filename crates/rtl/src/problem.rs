//! Why a function cannot be compiled, in terms that hold no text positions.

use crate::Origin;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Problem {
    pub origin: Origin,
    pub message: String,
    /// For inline assembly, the byte of the template at fault.
    pub template_offset: Option<u32>,
}

impl Problem {
    pub fn new(origin: Origin, message: impl Into<String>) -> Problem {
        Problem { origin, message: message.into(), template_offset: None }
    }
}
