//! What the back end says of a file that clang accepts, which no other server can know.

use db::{Database, Treatment, WarningOptions};
use syntax::TextRange;

use super::{Ir, Preprocessed, Site, Sites, Text, shifted};
use crate::{Diagnostic, Severity};

/// It puts the whole object together.
pub fn of_file(db: &Database, text: &Text, options: &WarningOptions) -> Vec<Diagnostic> {
    if let Some(notice) = crate::target_notice(db) {
        return vec![Diagnostic { range: TextRange::default(), ..notice }];
    }
    let found = db.diagnostics();
    if found.is_empty() {
        return Vec::new();
    }
    let ir = Ir { text: db.text(), outline: db.outline() };
    let preprocess = || Preprocessed::new(&text.path, text.text.clone());
    let sites = Sites::new(ir, ir, &preprocess);
    let place = |fault: db::Diagnostic| {
        let ranges = fault.range.iter().chain(fault.related.as_ref().map(|(range, _)| range));
        let chain: Vec<_> = ranges.flat_map(|range| sites.of(range.start)).collect();
        let own = |site: &Site| {
            text.range(&Site { line: shifted(site.line, text.shift(&site.file)?), ..site.clone() })
        };
        let range = chain.iter().find_map(own);
        let shown = Diagnostic {
            range: range.unwrap_or_default(),
            related: None,
            ..crate::diagnostics::converted(fault)
        };
        let Severity::Warning(warning) = shown.severity else { return Some(shown) };
        let pragma = chain.first().and_then(|site| sites.preprocessed().pragma(warning, site));
        match options.treatment(warning, pragma) {
            Treatment::Ignore => None,
            Treatment::Warn => Some(shown),
            Treatment::Fail => Some(Diagnostic { severity: Severity::Error, ..shown }),
        }
    };
    found.into_iter().filter_map(place).collect()
}
