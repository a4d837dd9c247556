//! Errors and warnings at their places in the whole file.

use std::ops::Range;

use crate::input::Entry;
use crate::stage::Bug;
use crate::warning::Warning;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub message: String,
    /// In bytes. `None` if the fault is in the options or in the file as a whole.
    pub range: Option<Range<usize>>,
    /// Another place that explains it, such as an earlier definition.
    pub related: Option<(Range<usize>, &'static str)>,
    pub severity: Severity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    Warning(Warning),
    Error,
    /// The fault is the compiler's and not the input's.
    Internal,
}

impl Diagnostic {
    pub fn is_internal(&self) -> bool {
        self.severity == Severity::Internal
    }

    pub fn is_warning(&self) -> bool {
        matches!(self.severity, Severity::Warning(_))
    }

    pub fn placeless(message: impl Into<String>) -> Diagnostic {
        Diagnostic { message: message.into(), range: None, related: None, severity: Severity::Error }
    }

    pub(crate) fn new(entry: Option<&Entry>, message: impl Into<String>) -> Diagnostic {
        Diagnostic { range: entry.map(|entry| entry.head().into()), ..Diagnostic::placeless(message) }
    }

    pub(crate) fn within(entry: &Entry, fault: syntax::Diagnostic) -> Diagnostic {
        let start = entry.outline.range.start();
        Diagnostic {
            message: fault.message,
            range: Some((fault.range + start).into()),
            related: fault.related.map(|(range, label)| ((range + start).into(), label)),
            severity: Severity::Error,
        }
    }

    pub(crate) fn internal(text: &str, entry: Option<&Entry>, bug: Bug) -> Diagnostic {
        let name = entry.map(|entry| &text[entry.outline.name]).filter(|name| !name.is_empty());
        let subject = name.map_or("the unit".to_owned(), |name| format!("`{name}`"));
        Diagnostic {
            severity: Severity::Internal,
            ..Diagnostic::new(entry, format!("internal error in {subject} {bug}"))
        }
    }
}
