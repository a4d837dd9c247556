//! Stages and reports for people. Only what is shown is computed, and no query of a build depends on any of it.

mod optimizer;
mod pictures;
pub(crate) mod rtl_text;
mod stack;
mod stages;

use ::pictures::page;
use ::report::Report;
use ::report::stack::Usage;

pub use self::optimizer::{CallVerdict, PassText};
pub use self::stages::Line;
use crate::build::for_each;
use crate::build::locate::of_entry;
use crate::database::Database;
use crate::diagnostic::Diagnostic;
use crate::input::Entry;
use crate::report;
use crate::stage::Stage;

impl Database {
    /// The named function, or each, after every run of every pass of the optimiser.
    pub fn passes(&self, function: Option<&str>) -> Result<Vec<PassText>, Vec<Diagnostic>> {
        optimizer::passes(self, function)
    }

    /// What the inliner decided about the calls in the named function, or in each.
    pub fn verdicts(&self, function: Option<&str>) -> Result<Vec<CallVerdict>, Vec<Diagnostic>> {
        optimizer::verdicts(self, function)
    }

    /// The function, and if it came so far the pass, at which [`crate::Options::pass_limit`] stopped the optimiser.
    pub fn last_step(&self) -> Option<(String, Option<String>)> {
        optimizer::last_step(self)
    }

    /// One stage of the named function, or of all. Without a name, `parse` and `rtl` show the other items too.
    /// Only the faults of what is shown count, and only up to that stage.
    pub fn show(&mut self, stage: Stage, function: Option<&str>) -> Result<String, Vec<Diagnostic>> {
        stages::show(self, stage, function)
    }

    /// One stage of a function, on the caller's thread.
    pub fn lines(&self, function: &Entry, stage: Stage) -> Result<Vec<Line>, Vec<Diagnostic>> {
        if stage != Stage::Parse {
            self.target()?;
        }
        of_entry(self, function, || stage.run(|| stages::lines(self, function.item, stage)))
    }

    /// What became of a function's values and statements. Faults in other functions do not matter.
    pub fn report(&self, function: &str) -> Result<Report, Vec<Diagnostic>> {
        self.target()?;
        let entry = self.functions(Some(function))?[0];
        let mut report = of_entry(self, &entry, || report::report(self, entry.item).clone())?;
        report::place(&mut report, &entry);
        Ok(report)
    }

    /// The report of the named function, or of each.
    pub fn reports(&mut self, function: Option<&str>) -> Result<Vec<Report>, Vec<Diagnostic>> {
        self.target()?;
        let entries = self.functions(function)?;
        let mut reports = for_each(self, &entries, |db, item| report::report(db, item).clone())?;
        reports.iter_mut().zip(&entries).for_each(|(report, entry)| report::place(report, entry));
        Ok(reports)
    }

    /// A graph in Graphviz's language for the named function, or for each. [`Stage::Parse`] is drawn as
    /// [`Stage::Rtl`].
    pub fn graphs(&mut self, stage: Stage, function: Option<&str>) -> Result<String, Vec<Diagnostic>> {
        pictures::graphs(self, stage, function)
    }

    /// What a page shows of the named function, or of each.
    pub fn page(&mut self, function: Option<&str>) -> Result<Vec<page::Function>, Vec<Diagnostic>> {
        pictures::page(self, function)
    }

    /// Its functions are in the order of the text.
    pub fn stack_usage(&mut self) -> Result<Usage, Vec<Diagnostic>> {
        stack::stack_usage(self)
    }

    /// To be joined with other files'.
    pub fn stack_unit(&mut self) -> Result<::report::stack::Unit, Vec<Diagnostic>> {
        stack::stack_unit(self)
    }

    /// What `-fstack-usage` writes. Functions without debug information are placed in this file, by this name.
    pub fn stack_usage_file(&mut self, name: &str) -> Result<String, Vec<Diagnostic>> {
        stack::stack_usage_file(self, name)
    }
}
