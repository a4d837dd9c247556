//! What a build recomputed, and why.

use std::fmt;

use crate::stage::Stage;

#[derive(Debug, Default)]
pub struct Account {
    /// Without those that the optimiser left out.
    pub functions: usize,
    /// In the order of the text.
    pub recomputed: Vec<Recomputed>,
    /// The first thing that went wrong with the cache. It did the build no harm.
    pub fault: Option<CacheError>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recomputed {
    pub function: String,
    pub reason: Reason,
    /// The last stage that ran: [`Stage::Rtl`] if there was already code for the RTL.
    pub through: Stage,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    FirstBuild,
    Compiler,
    New,
    Text,
    Options,
    /// Another item changed. Only a cache knows which.
    Uses(Option<String>),
    /// The body of this function changed, or it started or stopped being inlined.
    Inlines(String),
    /// What the optimiser knows of its calls changed: how many there are, or the constants that they all pass.
    Callers,
    Evicted,
}

impl Reason {
    /// The first stage whose input changed or whose result was lost.
    pub fn stage(&self) -> Stage {
        match self {
            Reason::Options | Reason::Uses(_) | Reason::Inlines(_) | Reason::Callers => Stage::Rtl,
            Reason::FirstBuild | Reason::Compiler | Reason::New | Reason::Text | Reason::Evicted => {
                Stage::Parse
            }
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Reason::FirstBuild => "first-build",
            Reason::Compiler => "compiler",
            Reason::New => "new",
            Reason::Text => "text",
            Reason::Options => "options",
            Reason::Uses(_) => "uses",
            Reason::Inlines(_) => "inlines",
            Reason::Callers => "callers",
            Reason::Evicted => "evicted",
        }
    }

    /// The other item that changed.
    pub fn item(&self) -> Option<&str> {
        match self {
            Reason::Uses(Some(item)) | Reason::Inlines(item) => Some(item),
            _ => None,
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Reason::FirstBuild => "no earlier build of the file is known",
            Reason::Compiler => "the compiler changed",
            Reason::Callers => "the calls of it changed",
            Reason::New => "it is new",
            Reason::Text => "its text changed",
            Reason::Options => "the target or the options changed",
            Reason::Uses(Some(item)) => return write!(f, "it uses `{item}`, which changed"),
            Reason::Inlines(item) => return write!(f, "it inlines or inlined `{item}`, which changed"),
            Reason::Uses(None) => "something that it uses changed",
            Reason::Evicted => "its code is not in the cache",
        })
    }
}

#[derive(Debug)]
pub enum CacheError {
    /// The file is not what was written.
    Damaged(String),
    /// The system refuses: the disk is full, say, or the folder read-only.
    Unavailable(String),
}

impl From<std::io::Error> for CacheError {
    fn from(error: std::io::Error) -> CacheError {
        CacheError::Unavailable(error.to_string())
    }
}

impl fmt::Display for CacheError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (CacheError::Damaged(cause) | CacheError::Unavailable(cause)) = self;
        f.write_str(cause)
    }
}

impl std::error::Error for CacheError {}
