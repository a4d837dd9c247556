//! What went wrong, and where.

use std::fmt;
use std::ops::Range;

/// The result of anything here that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// One or more [`Diagnostic`]s. It displays one to a line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Vec<Diagnostic>);

/// One fault, or one warning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub(crate) message: String,
    pub(crate) symbol: Option<String>,
    pub(crate) span: Option<Range<usize>>,
    pub(crate) related: Option<(Range<usize>, &'static str)>,
    pub(crate) is_internal: bool,
}

impl Error {
    /// An error of your own, such as one from an operator's expansion.
    pub fn new(message: impl Into<String>) -> Error {
        let message = message.into();
        Error(vec![Diagnostic { message, symbol: None, span: None, related: None, is_internal: false }])
    }

    /// Never empty, and in the order of the unit.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0
    }

    pub(crate) fn of(diagnostics: impl IntoIterator<Item = Diagnostic>) -> Error {
        Error(diagnostics.into_iter().collect())
    }

    pub(crate) fn in_text(diagnostics: Vec<db::Diagnostic>) -> Error {
        Error::of(diagnostics.into_iter().map(Diagnostic::in_text))
    }

    /// Fills in the place, where none is known yet.
    pub(crate) fn within(mut self, symbol: &str, span: Option<&Range<usize>>) -> Error {
        for diagnostic in self.0.iter_mut().filter(|diagnostic| diagnostic.symbol.is_none()) {
            (diagnostic.symbol, diagnostic.span) = (Some(symbol.to_owned()), span.cloned());
        }
        self
    }
}

impl Diagnostic {
    pub(crate) fn in_text(found: db::Diagnostic) -> Diagnostic {
        let is_internal = found.is_internal();
        Diagnostic {
            message: found.message,
            symbol: None,
            span: found.range,
            related: found.related,
            is_internal,
        }
    }

    /// For people. The wording may change between versions.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The built function or data at fault.
    pub fn symbol(&self) -> Option<&str> {
        self.symbol.as_deref()
    }

    /// Bytes of the unit's text, or in a built function what [`Builder::locate`](crate::Builder::locate) was given.
    pub fn span(&self) -> Option<Range<usize>> {
        self.span.clone()
    }

    /// Other spans that explain the fault, and what each has to do with it.
    pub fn related(&self) -> impl Iterator<Item = (Range<usize>, &str)> {
        self.related.iter().map(|(span, label)| (span.clone(), *label))
    }

    /// Whether the fault is in resparc, and not in its input.
    pub fn is_internal(&self) -> bool {
        self.is_internal
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(symbol) = &self.symbol {
            write!(f, "in `{symbol}`: ")?;
        }
        f.write_str(&self.message)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Error {}
