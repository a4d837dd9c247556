//! A build's errors, and advice on the functions that have none.

use db::{Database, Entry};
use syntax::{ItemKind, TextRange};

use crate::digest::digest;
use crate::{Advice, functions, text_range};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub range: TextRange,
    pub severity: Severity,
    pub message: String,
    pub related: Option<(TextRange, &'static str)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    /// The file may be sound, but it cannot be compiled here.
    Notice,
    Advice(Advice),
}

/// Why nothing in the file can be compiled. It stands in for all other diagnostics.
pub fn target_notice(db: &Database) -> Option<Diagnostic> {
    let notice = match db.target() {
        Ok(target) if target.is_64_bit() => return None,
        Ok(_) => {
            let triple = db.entries().iter().find(|entry| entry.outline.kind == ItemKind::Triple);
            let range = triple.map(Entry::head).unwrap_or_default();
            Diagnostic {
                range,
                severity: Severity::Error,
                message: "32-bit SPARC is not supported".into(),
                related: None,
            }
        }
        Err(faults) => faults.into_iter().map(error).next()?,
    };
    Some(Diagnostic { severity: Severity::Notice, ..notice })
}

/// Compiles the entries, of a file that has no [`target_notice`].
pub fn diagnostics(db: &Database, entries: &[Entry]) -> Vec<Diagnostic> {
    let mut found: Vec<_> = db.faults(entries).into_iter().map(error).collect();
    for function in functions(entries) {
        let start = function.outline.range.start();
        match db.guard(function, digest) {
            Ok(digest) => {
                found.extend(digest.iter().flat_map(|digest| &digest.remarks).map(|remark| Diagnostic {
                    range: remark.range + start,
                    severity: Severity::Advice(remark.kind),
                    message: remark.message.clone(),
                    related: remark.related.map(|(range, label)| (range + start, label)),
                }))
            }
            Err(bug) => found.extend(Some(error(bug)).filter(|bug| !found.contains(bug))),
        }
    }
    found
}

/// The errors that belong to no one entry, such as aliases in a cycle. Other errors hide them.
pub fn unit_diagnostics(db: &Database) -> Vec<Diagnostic> {
    db.unit_faults().into_iter().map(error).collect()
}

fn error(fault: db::Diagnostic) -> Diagnostic {
    Diagnostic {
        range: fault.range.as_ref().map(text_range).unwrap_or_default(),
        severity: Severity::Error,
        message: fault.message,
        related: fault.related.map(|(span, label)| (text_range(&span), label)),
    }
}
