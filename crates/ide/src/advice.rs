//! Remarks on code that is right, but slower than it looks.

use report::{Allocation, Callee, Report, StatementId, Transfer, TransferKind};
use syntax::TextRange;

use crate::text_range;

/// The most that a 13-bit immediate can subtract.
const REACHABLE_FRAME_BYTES: u64 = 4096;

/// Nobody is surprised that copying or clearing memory calls these.
const EXPECTED: [&str; 3] = ["memcpy", "memmove", "memset"];

pub(crate) const HIGHEST_PRESSURE: &str = "pressure is highest here";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Advice {
    SpillInLoop,
    LargeFrame,
    LibraryCall,
}

pub(crate) struct Remark {
    pub kind: Advice,
    pub statement: StatementId,
    pub range: TextRange,
    pub message: String,
    pub related: Option<(TextRange, &'static str)>,
    /// As in a [`Burden`](crate::Burden).
    pub weight: Option<u64>,
}

impl Advice {
    pub fn code(self) -> &'static str {
        match self {
            Advice::SpillInLoop => "spill-in-loop",
            Advice::LargeFrame => "large-frame",
            Advice::LibraryCall => "library-call",
        }
    }
}

/// How often a store or a reload is taken to run.
pub(crate) fn weight(allocation: &Allocation, transfer: &Transfer) -> u64 {
    8_u64.pow(allocation.block_of(transfer.before).loop_depth.min(8))
}

pub(crate) fn remarks(report: &Report) -> Vec<Remark> {
    large_frame(report).into_iter().chain(spills_in_loops(report)).chain(library_calls(report)).collect()
}

pub(crate) fn large_frame(report: &Report) -> Option<Remark> {
    let bytes = report.allocation.summary.frame_bytes;
    (bytes > REACHABLE_FRAME_BYTES).then(|| Remark {
        kind: Advice::LargeFrame,
        statement: 0,
        range: text_range(&report.statements[0].span),
        message: format!("the frame has {bytes} bytes, which is too many for 13-bit offsets"),
        related: None,
        weight: Some(bytes),
    })
}

fn spills_in_loops(report: &Report) -> Vec<Remark> {
    let allocation = &report.allocation;
    let statement = |operation: usize| text_range(&report.statements[allocation.operations[operation]].span);
    let transfers: Vec<_> = allocation.spills_in_loops().collect();
    let remarks = transfers.chunk_by(|(one, _), (other, _)| one == other).map(|transfers| {
        let (life, first) = (&allocation.lives[transfers[0].0], transfers[0].1);
        let has = |kind| transfers.iter().any(|(_, transfer)| transfer.kind == kind);
        let fate = match (has(TransferKind::Store), has(TransferKind::Reload)) {
            (true, true) => "stored and reloaded",
            (true, false) => "stored",
            (false, _) => "reloaded",
        };
        let value =
            life.values.iter().map(|&value| &report.values[value]).find(|value| !value.name.is_empty());
        let subject = value.map_or("a temporary".into(), |value| format!("`{}`", value.name));
        Remark {
            kind: Advice::SpillInLoop,
            statement: allocation.operations[first.before],
            range: value.map_or(statement(first.before), |value| text_range(&value.span)),
            message: format!("{subject} is spilled, and {fate} in a loop"),
            related: life.spill.as_ref().map(|spill| (statement(spill.pressure.operation), HIGHEST_PRESSURE)),
            weight: Some(transfers.iter().map(|(_, transfer)| weight(allocation, transfer)).sum()),
        }
    });
    remarks.collect()
}

pub(crate) fn library_calls(report: &Report) -> Vec<Remark> {
    let calls = report.allocation.calls.iter().filter_map(|call| match &call.callee {
        Callee::Library(name) if !EXPECTED.contains(&name.as_str()) => {
            Some((report.allocation.operations[call.operation], name))
        }
        _ => None,
    });
    // Each lane of a vector makes the same call.
    let mut calls: Vec<_> = calls.collect();
    calls.sort_unstable();
    calls.dedup();
    let remarks = calls.into_iter().map(|(statement, name)| Remark {
        kind: Advice::LibraryCall,
        statement,
        range: text_range(&report.statements[statement].span),
        message: format!("this becomes a call to `{name}`"),
        related: None,
        weight: None,
    });
    remarks.collect()
}
