//! The little that is kept of each function's report.

use db::{Db, Item};
use report::Summary;

use crate::advice::{self, Remark};
use crate::labels::{self, Hint};

/// Ranges count from the function's start.
pub(crate) struct Digest {
    pub summary: Summary,
    pub hints: Vec<Hint>,
    pub remarks: Vec<Remark>,
}

/// Survives whatever the report does, and every change of the editor's own settings. Only a few reports stay in
/// memory, but every digest does, so scrolling compiles nothing. `None` if the function has an error.
#[salsa::tracked(no_eq, returns(as_ref))]
pub(crate) fn digest(db: &dyn Db, item: Item) -> Option<Digest> {
    let report = db::function_report(db, item)?;
    Some(Digest {
        summary: report.allocation.summary,
        hints: labels::all(report),
        remarks: advice::remarks(report),
    })
}
