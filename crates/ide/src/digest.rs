//! The little that is kept of each function's report.

use db::{Db, Item};
use report::{Cost, Report, Summary};
use syntax::TextRange;

use crate::advice::{self, Remark};
use crate::labels::{self, Hint};

/// Ranges count from the function's start.
pub(crate) struct Digest {
    pub summary: Summary,
    pub hints: Vec<Hint>,
    pub remarks: Vec<Remark>,
    /// Each with its first statement, in the order of the text.
    pub loops: Vec<(TextRange, Cost)>,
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
        loops: loops(report),
    })
}

fn loops(report: &Report) -> Vec<(TextRange, Cost)> {
    let start = |code| Some(crate::text_range(&report.statements[report.first_statement(code)?].span));
    let costs = report.loops.iter().zip(report.costs());
    let mut loops: Vec<_> = costs.filter_map(|(code, cost)| Some((start(code)?, cost))).collect();
    loops.sort_by_key(|(range, _)| range.start());
    loops
}
