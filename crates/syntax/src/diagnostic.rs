//! An error at a place in one item.

use crate::TextRange;

/// Ranges count from the start of the item, so a diagnostic stays equal when its item moves.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub range: TextRange,
    pub message: String,
    /// Another place that explains it, such as an earlier definition.
    pub related: Option<(TextRange, &'static str)>,
}

impl Diagnostic {
    #[cold]
    pub fn new(range: TextRange, message: impl Into<String>) -> Diagnostic {
        Diagnostic { range, message: message.into(), related: None }
    }

    pub fn with_related(self, range: TextRange, label: &'static str) -> Diagnostic {
        Diagnostic { related: Some((range, label)), ..self }
    }
}
