//! Asks a query of many items, on every thread of the current rayon pool.

use std::cmp::Reverse;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use crate::database::Database;
use crate::input::Entry;
use crate::transient;

/// What a thread that runs queries needs. It is only address space: pages are touched as nested types and constants
/// need them.
pub const STACK_BYTES: usize = 32 << 20;

/// Small items are handed to a thread in runs of about this much text.
const TASK_BYTES: usize = 16 << 10;

/// Jobs that differ by less keep their order, so that the many small ones go through memory from end to end.
const SIZE_STEP: usize = 1 << 10;

/// Zero means one for each core.
pub fn thread_pool(threads: usize) -> Result<ThreadPool, ThreadPoolBuildError> {
    ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build()
}

/// Where a query on many entries runs.
#[derive(Clone, Copy)]
pub(super) enum Runner {
    EveryThread,
    ThisThread,
}

impl Runner {
    pub fn run<T: Send>(
        self,
        db: &Database,
        entries: &[Entry],
        work: impl Fn(&Database, &Entry) -> T + Sync,
    ) -> Vec<T> {
        match self {
            Runner::EveryThread => db.in_parallel(entries, work),
            Runner::ThisThread => {
                let entries = entries.iter().inspect(|_| db.interrupt.unwind_if_raised());
                entries.map(|entry| work(db, entry)).collect()
            }
        }
    }
}

/// Gives a result for each job, in order, and frees a job's transient results when it ends. `bytes` is the length of
/// its text. The largest start first, so that no thread is left alone with one at the end.
pub(crate) fn in_parallel<J: Sync, T: Send>(
    db: &Database,
    jobs: &[J],
    bytes: impl Fn(&J) -> usize,
    work: impl Fn(&Database, &J) -> T + Sync,
) -> Vec<T> {
    let mut results: Vec<_> = jobs.iter().map(|_| None).collect();
    let mut queue: Vec<_> =
        jobs.iter().zip(&mut results).map(|(job, result)| (bytes(job), job, result)).collect();
    queue.sort_by_key(|&(bytes, ..)| Reverse(bytes / SIZE_STEP));

    let mut rest = &mut queue[..];
    let tasks = std::iter::from_fn(|| (!rest.is_empty()).then(|| take(&mut rest, TASK_BYTES, |job| job.0)));
    tasks.par_bridge().for_each_with(db.clone(), |db, task| {
        for (_, job, result) in task {
            db.interrupt.unwind_if_raised();
            **result = Some(transient::scope(|| work(db, job)));
        }
    });
    results.into_iter().flatten().collect()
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
