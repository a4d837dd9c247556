//! How much of a build was reused, and why the rest was not.

use std::fmt;
use std::iter::Sum;
use std::ops::AddAssign;

use db::{Account, Recomputed, Stage};
use serde_json::{Value, json};

#[derive(Debug, Default)]
pub struct Summary {
    functions: usize,
    /// By file.
    recomputed: Vec<(String, Vec<Recomputed>)>,
}

impl Summary {
    pub fn new(file: &str, account: Account) -> Summary {
        Summary { functions: account.functions, recomputed: vec![(file.to_owned(), account.recomputed)] }
    }

    /// Leaves the summary of a build that reuses everything.
    pub fn take(&mut self) -> Summary {
        Summary { functions: self.functions, recomputed: std::mem::take(&mut self.recomputed) }
    }

    /// A line for each function of which any stage ran.
    pub fn explanation(&self) -> String {
        let line = |(file, Recomputed { function, reason, through }): (&str, &Recomputed)| {
            let from = reason.stage().name();
            let work = match through {
                Stage::Code => format!("compiled from {from}, as {reason}"),
                _ => format!("lowered from {from}, as {reason}; there was already code for its RTL"),
            };
            let line = format!("{file}: `{function}` {work}");
            line.replace(char::is_control, "\u{fffd}") + "\n"
        };
        self.recomputed().map(line).collect()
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
