//! Asks a query of many items, on every thread of the current rayon pool.

use std::cmp::Reverse;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use crate::diagnostic::Locator;
use crate::input::{Entry, Item};
use crate::queries::Faults;
use crate::stage::Bug;
use crate::{Database, Diagnostic, transient};

/// What a thread that runs queries needs. It is only address space: pages are touched as nested types and constants
/// need them.
pub const STACK_BYTES: usize = 32 << 20;

/// Small items are handed to a thread in runs of about this much text.
const TASK_BYTES: usize = 16 << 10;

/// Zero means one for each core.
pub fn thread_pool(threads: usize) -> Result<ThreadPool, ThreadPoolBuildError> {
    ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build()
}

impl Database {
    /// The result for each entry, if none has a fault.
    pub(crate) fn for_each<T: Send>(
        &mut self,
        entries: &[Entry],
        query: impl Fn(&Database, Item) -> Result<T, Faults> + Sync,
    ) -> Result<Vec<T>, Vec<Diagnostic>> {
        let results = self.in_parallel(entries, |db, item| Bug::catch(|| query(db, item)));
        self.gather(entries, results)
    }

    pub(crate) fn gather<T>(
        &self,
        entries: &[Entry],
        results: impl IntoIterator<Item = Result<Result<T, Faults>, Bug>>,
    ) -> Result<Vec<T>, Vec<Diagnostic>> {
        let (mut values, mut diagnostics, mut locator) =
            (Vec::with_capacity(entries.len()), Vec::new(), None);
        for (entry, result) in entries.iter().zip(results) {
            if let Some(first) = entry.redefines {
                diagnostics
                    .push(locator.get_or_insert_with(|| Locator::new(self)).redefinition(entry, first));
            }
            match result {
                Ok(Ok(value)) => values.push(value),
                Ok(Err(Faults(faults))) => {
                    diagnostics.extend(faults.into_iter().map(|each| Diagnostic::within(entry, each)))
                }
                Err(bug) => diagnostics.push(Diagnostic::internal(self, Some(entry), bug)),
            }
        }
        if diagnostics.is_empty() { Ok(values) } else { Err(diagnostics) }
    }

    /// The largest items start first, so that no thread is left alone with one at the end.
    pub(crate) fn in_parallel<T: Send>(
        &mut self,
        entries: &[Entry],
        work: impl Fn(&Database, Item) -> T + Sync,
    ) -> Vec<T> {
        let mut jobs: Vec<_> = entries.iter().map(|entry| (entry, None)).collect();
        let mut queue: Vec<_> = jobs.iter_mut().collect();
        let bytes = |job: &&mut (&Entry, Option<T>)| usize::from(job.0.outline.range.len());
        queue.sort_by_key(|job| Reverse(bytes(job)));

        let mut rest = &mut queue[..];
        let tasks = std::iter::from_fn(|| (!rest.is_empty()).then(|| take(&mut rest, TASK_BYTES, bytes)));
        tasks.par_bridge().for_each_with(self.clone(), |db, task| {
            for (entry, result) in task {
                *result = Some(transient::scope(|| work(db, entry.item)));
            }
        });
        jobs.into_iter().filter_map(|(_, result)| result).collect()
    }
}

/// Splits off the fewest jobs that fill the budget, or all of them.
fn take<'a, T>(jobs: &mut &'a mut [T], budget: usize, bytes: impl Fn(&T) -> usize) -> &'a mut [T] {
    let mut total = 0;
    let last = jobs.iter().position(|job| {
        total += bytes(job);
        total >= budget
    });
    let count = last.map_or(jobs.len(), |last| last + 1);
    let (taken, rest) = std::mem::take(jobs).split_at_mut(count);
    *jobs = rest;
    taken
}
