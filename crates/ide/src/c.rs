//! C and C++ files, seen through the IR that clang made of them.
//!
//! For each version of the file, an [`Analyser`] first reads the functions whose hints are wanted, and then the rest.
//! Each step gives an [`Analysis`]. The user types on meanwhile: [`Shown`] answers from the last one, at the places
//! where its text now is.

mod advice;
mod analyser;
mod anchors;
mod drift;
mod faults;
mod files;
mod findings;
#[cfg(test)]
mod fixture;
mod functions;
mod hints;
mod homes;
mod hover;
mod known;
mod loops;
mod page;
mod preprocessed;
mod reading;
mod sections;
mod sites;
mod story;
mod text;
mod visible;

use std::sync::Arc;

use report::{distinct, plain_name};
use syntax::TextRange;

pub use self::analyser::{Analyser, Version};
pub use self::drift::Drift;
pub use self::files::advice_by_file;
use self::functions::Function;
pub use self::functions::Lens;
use self::hints::Variable;
use self::loops::Loop;
pub use self::page::page;
pub use self::preprocessed::Preprocessed;
pub use self::sections::{Sections, shifted};
pub use self::sites::{Ir, Site, Sites};
pub use self::text::Text;
use crate::{Diagnostic, Lines};

/// What became of one version of a file, as far as it has been read. Its ranges are of that version.
pub struct Analysis {
    text: Arc<Text>,
    /// Outside these, a variable may lack some of its copies.
    covered: Vec<TextRange>,
    /// In the order of their heads.
    functions: Vec<Function>,
    /// In the order of their starts, each one's own copy first.
    loops: Vec<Loop>,
    /// In the order of their names.
    variables: Vec<Variable>,
    diagnostics: Option<Vec<Diagnostic>>,
}

/// An analysis, and the file as it is now. Offsets and ranges are of the latter.
#[derive(Clone, Copy)]
pub struct Shown<'a> {
    pub analysis: &'a Analysis,
    pub drift: &'a Drift,
    pub text: &'a str,
    pub lines: &'a Lines,
}

impl Analysis {
    /// Until then, it serves only for the hints that it covers.
    pub fn is_complete(&self) -> bool {
        self.diagnostics.is_some()
    }
}

impl Shown<'_> {
    /// `None` if the analysis has the hints in a range. Otherwise the range that [`Analyser::cover`] needs for that.
    pub fn uncovered(&self, range: TextRange) -> Option<TextRange> {
        let old = TextRange::new(self.drift.origin(range.start()), self.drift.origin(range.end()));
        self.analysis.covered.iter().all(|covered| !covered.contains_range(old)).then_some(old)
    }

    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let moved = self.analysis.diagnostics.iter().flatten().filter_map(|each| {
            let related = each.related.and_then(|(range, label)| Some((self.drift.moved(range)?, label)));
            Some(Diagnostic { range: self.drift.moved(each.range)?, related, ..each.clone() })
        });
        moved.collect()
    }

    /// Counts from 1.
    fn line(&self, range: TextRange) -> u32 {
        self.lines.number(self.drift.start(range.start()))
    }
}

/// Names the first `most` items, and counts the rest.
fn listed(items: &[impl AsRef<str>], most: usize, separator: &str) -> String {
    let named = items.iter().take(most).map(AsRef::as_ref).collect::<Vec<_>>().join(separator);
    if items.len() > most { format!("{named} and {} more", items.len() - most) } else { named }
}
