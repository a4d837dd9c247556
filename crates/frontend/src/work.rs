//! How much of the front end ran, and why.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Work {
    /// Only the preprocessor ran, since the tokens had not changed.
    Nothing,
    /// clang read the declarations, and so many of the file's function bodies.
    Slice {
        bodies: usize,
        of: usize,
    },
    /// clang read what follows the leading includes, and took those from a precompiled header.
    AfterIncludes {
        is_new: bool,
    },
    Whole(Reason),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    NoCache,
    /// Or one with other options, or by another build of resparc.
    FirstBuild,
    Small,
    /// It is standard input, or preprocessed already.
    Input,
    Option(String),
    /// The file has something that ties each function to the rest.
    Uses(String),
    Clang,
    Includes,
    NoIncludes,
    Declarations,
    /// This function changed, and can change what follows it.
    Body(String),
    Most,
    /// A run on part of it failed. A whole run that fails too has the last word.
    Failure,
    Warnings,
    /// The edit may have changed more of the IR than its own functions.
    Reach,
}

/// Why an attempt at less than the whole run ended.
pub enum Halt {
    Whole(Reason),
    /// clang cannot be run, or was stopped.
    Fault(anyhow::Error),
}

impl Halt {
    pub fn reason(self) -> anyhow::Result<Reason> {
        match self {
            Halt::Whole(reason) => Ok(reason),
            Halt::Fault(fault) => Err(fault),
        }
    }
}

impl From<Reason> for Halt {
    fn from(reason: Reason) -> Halt {
        Halt::Whole(reason)
    }
}

impl From<anyhow::Error> for Halt {
    fn from(fault: anyhow::Error) -> Halt {
        Halt::Fault(fault)
    }
}

impl Work {
    /// For programs.
    pub fn name(&self) -> &'static str {
        match self {
            Work::Nothing => "nothing",
            Work::Slice { .. } => "slice",
            Work::AfterIncludes { .. } => "after-includes",
            Work::Whole(_) => "whole",
        }
    }
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Work::Nothing => write!(f, "clang only preprocessed it, as its tokens had not changed"),
            Work::Slice { bodies, of } => {
                write!(f, "clang read {bodies} of its {of} function bodies, as the others had not changed")
            }
            Work::AfterIncludes { is_new: true } => {
                write!(f, "clang precompiled its leading includes and read the rest, as it was built before")
            }
            Work::AfterIncludes { is_new: false } => {
                write!(f, "clang read what follows its leading includes, as those had not changed")
            }
            Work::Whole(reason) => write!(f, "clang read the whole file, as {reason}"),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Reason::NoCache => "the cache is off",
            Reason::FirstBuild => "no earlier build with these options is known",
            Reason::Small => "it is too small to gain from less",
            Reason::Input => "it is standard input, or preprocessed already",
            Reason::Option(option) => return write!(f, "it is compiled with `{option}`"),
            Reason::Uses(what) => return write!(f, "it uses {what}"),
            Reason::Clang => "clang or its settings changed",
            Reason::Includes => "the files that it includes changed",
            Reason::NoIncludes => "it starts with no includes that can be precompiled",
            Reason::Declarations => "something outside its function bodies changed",
            Reason::Body(name) => {
                return write!(f, "`{name}` changed, and has a declaration or pragma that outlasts it");
            }
            Reason::Most => "most of it changed or has warnings",
            Reason::Failure => "a run on part of it failed",
            Reason::Warnings => "warnings outside the edit may have changed",
            Reason::Reach => "the edit may have changed what else the file defines or describes",
        })
    }
}
