//! Diagnostics, for people and for programs.

mod in_c;
mod report;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use annotate_snippets::{Group, Level, Renderer};
use db::Diagnostic;

pub use self::in_c::{FrontEnd, as_text};
pub use self::report::Report;

/// What the process exits with, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Success = 0,
    Refused = 1,
    InternalError = 70,
}

impl Status {
    pub fn of(error: &anyhow::Error) -> Status {
        let is_internal = error.downcast_ref().is_some_and(Report::has_internal_error);
        if is_internal { Status::InternalError } else { Status::Refused }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> ExitCode {
        (status as u8).into()
    }
}

pub fn failure(error: &anyhow::Error) {
    let text = match error.downcast_ref::<Report>() {
        Some(report) => report.to_string(),
        None => render(Group::with_title(Level::ERROR.primary_title(format!("{error:#}")))),
    };
    _ = writeln!(anstream::stderr(), "{text}");
}

/// A line for each diagnostic.
pub fn json(file: &Path, error: &anyhow::Error) -> String {
    error.downcast_ref().map(Report::json).unwrap_or_else(|| {
        let whole_file = Diagnostic::placeless(format!("{error:#}"));
        Report::new(file.display().to_string(), "", vec![whole_file], &Default::default()).json()
    })
}

pub fn warning(message: &str) {
    _ = writeln!(anstream::stderr(), "{}", render(Group::with_title(Level::WARNING.primary_title(message))));
}

/// Goes on after a failure, so that every file gets its diagnostics. The last one is the caller's to report.
pub fn all<T>(results: impl Iterator<Item = anyhow::Result<T>>) -> anyhow::Result<Vec<T>> {
    let (mut values, mut failure) = (Vec::new(), None);
    for result in results {
        match result {
            Ok(value) => values.push(value),
            Err(error) => _ = failure.replace(error).map(|earlier| self::failure(&earlier)),
        }
    }
    failure.map_or(Ok(values), Err)
}

fn render(group: Group) -> String {
    Renderer::styled().render(&[group])
}
