//! How much of a build was reused, and why the rest was not.

use std::fmt;
use std::iter::Sum;
use std::ops::AddAssign;

use db::{Account, Recomputed, Stage};
use frontend::Work;
use serde_json::{Value, json};

#[derive(Debug, Default)]
pub struct Summary {
    functions: usize,
    /// By file.
    recomputed: Vec<(String, Vec<Recomputed>)>,
    /// The files that went through clang's optimiser unasked.
    pub with_coroutines: Vec<String>,
    /// How much clang did of each file of C or C++.
    pub front_end: Vec<(String, Work)>,
}

impl Summary {
    pub fn new(file: &str, account: Account) -> Summary {
        let recomputed = vec![(file.to_owned(), account.recomputed)];
        Summary { functions: account.functions, recomputed, ..Summary::default() }
    }

    /// Leaves the summary of a build that reuses everything.
    pub fn take(&mut self) -> Summary {
        std::mem::replace(self, Summary { functions: self.functions, ..Summary::default() })
    }

    pub fn is_empty(&self) -> bool {
        self.recomputed.is_empty()
    }

    /// A line for each function of which any stage ran.
    pub fn explanation(&self) -> String {
        let line = |(file, Recomputed { function, reason, through }): (&str, &Recomputed)| {
            let from = reason.stage().name();
            let work = match through {
                Stage::Code => format!("compiled from {from}, as {reason}"),
                _ => format!("lowered from {from}, as {reason}; there was already code for its RTL"),
            };
            format!("{file}: `{function}` {work}")
        };
        let note = |file| {
            format!("{file}: clang's optimiser ran in place of resparc's, as the file uses coroutines")
        };
        let front_end = self.front_end.iter().map(|(file, work)| format!("{file}: {work}"));
        let lines = front_end.chain(self.with_coroutines.iter().map(note)).chain(self.recomputed().map(line));
        lines.map(|line| line.replace(char::is_control, "\u{fffd}") + "\n").collect()
    }

    /// On one line, without its end.
    pub fn json(&self, explain: bool) -> String {
        let compiled = self.compiled();
        let mut summary =
            json!({ "functions": self.functions, "compiled": compiled, "reused": self.functions - compiled });
        let object = |(file, Recomputed { function, reason, through }): (&str, &Recomputed)| -> Value {
            json!({
                "file": file,
                "function": function,
                "from": reason.stage().name(),
                "through": through.name(),
                "reason": reason.name(),
                "item": reason.item(),
                "message": reason.to_string(),
            })
        };
        if explain && !self.with_coroutines.is_empty() {
            summary["with_coroutines"] = json!(self.with_coroutines);
        }
        if explain && !self.front_end.is_empty() {
            let object = |(file, work): &(String, Work)| json!({ "file": file, "ran": work.name(), "message": work.to_string() });
            summary["front_end"] = self.front_end.iter().map(object).collect();
        }
        if explain {
            summary["recomputed"] = self.recomputed().map(object).collect();
        }
        summary.to_string()
    }

    fn recomputed(&self) -> impl Iterator<Item = (&str, &Recomputed)> {
        self.recomputed.iter().flat_map(|(file, functions)| functions.iter().map(move |each| (&**file, each)))
    }

    fn compiled(&self) -> usize {
        self.recomputed().filter(|(_, function)| function.through == Stage::Code).count()
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [all, compiled, reused] = [self.functions, self.compiled(), self.functions - self.compiled()]
            .map(|count| grouped(count as u64));
        let plural = if self.functions == 1 { "" } else { "s" };
        write!(f, "{all} function{plural}: {compiled} compiled, {reused} reused")
    }
}

impl AddAssign for Summary {
    fn add_assign(&mut self, other: Summary) {
        self.functions += other.functions;
        self.recomputed.extend(other.recomputed);
        self.with_coroutines.extend(other.with_coroutines);
        self.front_end.extend(other.front_end);
    }
}

impl Sum for Summary {
    fn sum<I: Iterator<Item = Summary>>(summaries: I) -> Summary {
        let mut total = Summary::default();
        summaries.for_each(|summary| total += summary);
        total
    }
}

/// With commas between the thousands.
pub fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}
