//! Compiles every item, on every thread of the current rayon pool, and puts the parts together.

use std::cmp::Reverse;
use std::sync::Arc;

use rayon::prelude::*;
use rtl::unit::Global;
use sparc::isa::Features;

use crate::diagnostic::Places;
use crate::dwarf::{self, Traces};
use crate::input::{Entry, Item};
use crate::queries::{Faults, Part, compile};
use crate::stage::Bug;
use crate::{Database, Diagnostic, Target, options, transient};

/// Small items are handed to a thread in runs of about this much text.
const TASK_BYTES: usize = 16 << 10;

type Parts = Vec<Option<Arc<Part>>>;

impl Database {
    /// A relocatable ELF file, or else every diagnostic, in the order of the text.
    pub fn object(&mut self) -> Result<Vec<u8>, Vec<Diagnostic>> {
        self.build(elf::object)
    }

    /// Text for GNU as, or else every diagnostic, in the order of the text.
    pub fn assembly(&mut self) -> Result<String, Vec<Diagnostic>> {
        self.build(sparc::listing::unit)
    }

    pub fn target(&self) -> Result<Target, Vec<Diagnostic>> {
        options::target(self).clone().map_err(|error| {
            vec![Diagnostic::new(error.item.map(|item| Places::new(self).of(item)), error.message)]
        })
    }

    fn build<T>(
        &mut self,
        write: fn(&elf::Unit) -> Result<T, Vec<elf::Error>>,
    ) -> Result<T, Vec<Diagnostic>> {
        let target = self.target()?;
        if !self.wants_dwarf() {
            let parts = self.parts()?;
            return self.link(target, &parts, None, write);
        }
        let (parts, traces) = self.parts_with(dwarf::traces)?;
        self.link(target, &parts, Some(&traces), write)
    }

    /// What each entry adds to the object.
    pub(crate) fn parts(&mut self) -> Result<Parts, Vec<Diagnostic>> {
        Ok(self.parts_with(|_, _| Ok(()))?.0)
    }

    /// Asks more of each item at once, while its stages are still in memory.
    fn parts_with<T: Default + Send>(
        &mut self,
        more: impl Fn(&Database, Item) -> Result<T, Faults> + Sync,
    ) -> Result<(Parts, Vec<T>), Vec<Diagnostic>> {
        let entries = self.file.entries.clone();
        let results = self.in_parallel(&entries, |db, item| {
            match Bug::catch(|| Ok((compile(db, item)?, more(db, item)?))) {
                Ok(Ok((part, more))) => (Ok(Ok(part)), more),
                failure => (failure.map(|faults| faults.map(|(part, _)| part)), T::default()),
            }
        });
        let (mut outcomes, more): (Vec<_>, _) = results.into_iter().unzip();
        self.discard_unused(&mut outcomes);
        Ok((self.gather(&entries, outcomes)?, more))
    }

    /// Takes a part for each entry, and its traces if there is to be debug information.
    pub(crate) fn link<T>(
        &self,
        target: Target,
        parts: &[Option<Arc<Part>>],
        traces: Option<&[Traces]>,
        write: fn(&elf::Unit) -> Result<T, Vec<elf::Error>>,
    ) -> Result<T, Vec<Diagnostic>> {
        // clang names the processor only in attributes, which are the same for most functions.
        let mut targets = parts.iter().flatten().filter_map(|part| match **part {
            Part::Function { target, .. } => Some(target),
            Part::Global(_) => None,
        });
        let target = targets.clone().next().unwrap_or(target);
        let mut options = options::object_options(self, &target);
        options.v9 |= targets.any(|target| target.has(Features::V9));
        let written = Bug::catch(|| {
            let assembly = assemble(self.entries(), parts, &target)?;
            let unit = unit(parts, assembly.as_ref(), options);
            let dwarf = traces.map_or(Ok(None), |traces| self.dwarf(&unit, parts, traces))?;
            write(&elf::Unit { dwarf: dwarf.as_ref(), ..unit }).map_err(|errors| {
                let places = Places::new(self);
                errors.iter().map(|error| places.layout_error(error)).collect()
            })
        });
        written.map_err(|bug| vec![Diagnostic::internal(self, None, bug)])?
    }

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
        let (mut values, mut diagnostics, mut places) = (Vec::with_capacity(entries.len()), Vec::new(), None);
        for (entry, result) in entries.iter().zip(results) {
            if let Some(first) = entry.redefines {
                diagnostics.push(places.get_or_insert_with(|| Places::new(self)).redefinition(entry, first));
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

fn unit<'a>(
    parts: &'a [Option<Arc<Part>>],
    assembly: Option<&'a elf::Code>,
    options: elf::Options,
) -> elf::Unit<'a> {
    let mut unit = elf::Unit { options, functions: Vec::new(), globals: Vec::new(), assembly, dwarf: None };
    for part in parts.iter().flatten() {
        match &**part {
            Part::Function { header, bindings, code, .. } => {
                unit.functions.push(elf::Function { header, bindings, code })
            }
            Part::Global(global) => unit.globals.push(global),
        }
    }
    unit
}

/// The items of module-level assembly are the lines of one text.
fn assemble(
    entries: &[Entry],
    parts: &[Option<Arc<Part>>],
    target: &Target,
) -> Result<Option<elf::Code>, Vec<Diagnostic>> {
    let (mut text, mut starts) = (String::new(), Vec::new());
    for (entry, part) in entries.iter().zip(parts) {
        if let Some(Part::Global(Global::Assembly(lines))) = part.as_deref() {
            starts.push((text.len(), entry));
            text.extend([lines, "\n"]);
        }
    }
    (!text.is_empty()).then(|| sparc::assembler::module(&text, target)).transpose().map_err(|error| {
        let entry = starts.iter().rfind(|(start, _)| *start <= error.offset).map(|(_, entry)| *entry);
        vec![Diagnostic::new(entry, error.message)]
    })
}
