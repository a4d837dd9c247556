//! What the optimiser did to a function, pass by pass and call by call.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use optimize::Verdict;

use super::rtl_text;
use crate::build::for_each;
use crate::database::Database;
use crate::diagnostic::Diagnostic;
use crate::input::{Entry, Item};
use crate::lowered::{Faults, Lowered};
use crate::module::is_optimized;
use crate::options::STEPS_PER_FUNCTION;
use crate::queries::{lowered, optimizer};

/// A function as one run of a pass left it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PassText {
    pub function: String,
    pub pass: &'static str,
    /// As RTL.
    pub text: String,
}

/// Whether a direct call was inlined, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallVerdict {
    pub caller: String,
    pub callee: String,
    /// The call's, in the file.
    pub range: Range<usize>,
    /// The call, as a [`Trace`](crate::Trace) numbers statements.
    pub statement: usize,
    pub verdict: Verdict,
}

/// Each run of each pass, in order.
pub(super) fn passes(db: &Database, function: Option<&str>) -> Result<Vec<PassText>, Vec<Diagnostic>> {
    Ok(for_each(db, &optimized_functions(db, function)?, passes_of)?.concat())
}

pub(super) fn passes_of(db: &Database, item: Item) -> Result<Vec<PassText>, Faults> {
    let (id, texts) = (lowered(db, item)?.id, RefCell::new(Vec::new()));
    optimizer::replay(db, item, &|pass, contents| {
        let lowered = Lowered { id, contents: Arc::new(contents) };
        let text = rtl_text::function(db, item, &lowered).into_iter().map(|(line, _)| line + "\n").collect();
        texts.borrow_mut().push(PassText { function: lowered.header.name.to_string(), pass, text });
    })?;
    Ok(texts.into_inner())
}

pub(super) fn verdicts(db: &Database, function: Option<&str>) -> Result<Vec<CallVerdict>, Vec<Diagnostic>> {
    let entries = optimized_functions(db, function)?;
    let found = for_each(db, &entries, |db, item| {
        let lowered = lowered(db, item)?;
        let decisions = lowered.history.decisions.iter();
        let placed = decisions.map(|it| {
            (
                lowered.source_map.origins[it.call],
                lowered.history.original(it.call),
                it.callee.to_string(),
                it.verdict,
            )
        });
        Ok((lowered.header.name.to_string(), placed.collect::<Vec<_>>()))
    })?;
    let verdicts = entries.iter().zip(found).flat_map(|(entry, (caller, calls))| {
        calls.into_iter().map(move |(range, call, callee, verdict)| CallVerdict {
            caller: caller.clone(),
            callee,
            range: (range + entry.outline.range.start()).into(),
            statement: call.index(),
            verdict,
        })
    });
    Ok(verdicts.collect())
}

/// The function in which the limit on passes falls, and the last pass that it lets run there. There is no such pass
/// if that function needs fewer, and no such function past the last.
pub(super) fn last_step(db: &Database) -> Option<(String, Option<String>)> {
    let limit = db.options().pass_limit.filter(|_| db.target().is_ok() && is_optimized(db))?;
    let name = crate::optimized::function_names(db).get((limit / STEPS_PER_FUNCTION) as usize)?;
    let name = String::from_utf8_lossy(name).into_owned();
    let steps = for_each(db, &db.functions(Some(&name)).ok()?, |db, item| {
        Ok(lowered(db, item)?.history.last_step.clone())
    });
    Some((name, steps.ok().and_then(|steps| steps.into_iter().next()?).map(String::from)))
}

fn optimized_functions(db: &Database, function: Option<&str>) -> Result<Vec<Entry>, Vec<Diagnostic>> {
    db.target()?;
    if !is_optimized(db) {
        return Err(vec![Diagnostic::placeless(
            "the optimiser does not run on this file with these options",
        )]);
    }
    db.functions_among(db.entries(), function)
}
