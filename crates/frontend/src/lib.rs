//! Runs clang on as little of a C or C++ file as an edit allows.
//!
//! A [`Session`] remembers the last translation of one file, in memory and in the cache. For C it then hands clang only
//! the function bodies that changed (`c`), and splices their IR into the rest (`ir`). For C++ it keeps the leading
//! includes as a precompiled header (`cxx`).
//!
//! Each time, clang's preprocessor first reads the whole file (`scan`). So it is clang that finds the headers, expands
//! the macros and writes the rule for make. The IR must compile to a whole run's object, and the messages must be a
//! whole run's. Where that cannot be shown, clang reads the whole file.

mod c;
mod clang;
mod cxx;
mod files;
mod ir;
mod job;
mod memory;
mod messages;
mod outline;
mod scan;
mod work;

use std::path::PathBuf;
use std::thread::{self, JoinHandle};

use anyhow::Result;
use db::{CacheError, Store};

pub use self::clang::Stopped;
pub use self::job::{Input, Job};
use self::memory::Memory;
pub use self::outline::{Candidate, Outline};
pub use self::work::{Reason, Work};

/// The translations of one file. Dropping it waits until the last is remembered.
#[derive(Default)]
pub struct Session {
    /// `None` if nothing is to be remembered, and while `remembering` has it.
    memory: Option<Memory>,
    /// It runs beside the back end.
    remembering: Option<JoinHandle<Memory>>,
}

pub struct Translation {
    /// The text, or else why clang failed.
    pub ir: Result<Vec<u8>>,
    /// What clang wrote to standard error.
    pub messages: Vec<u8>,
    /// The files that it included, even if it failed, if the job asks for them.
    pub headers: Vec<PathBuf>,
    pub work: Work,
}

/// What is left to do once the IR is on its way.
type Afterwards = Box<dyn FnOnce(&mut Memory) + Send>;

impl Session {
    /// One that remembers, in the store too if there is one.
    pub fn new(store: Option<Box<dyn Store>>) -> Session {
        Session { memory: Some(Memory::new(store)), remembering: None }
    }

    /// Fails if clang cannot be run, or with [`Stopped`].
    pub fn translate(&mut self, job: Job) -> Result<Translation> {
        self.wait();
        let Some(memory) = &mut self.memory else { return Ok(clang::whole(&job, Reason::NoCache)?.0) };
        let (translation, afterwards) = match job.obstacle() {
            Some(reason) => (clang::whole(&job, reason)?.0, None),
            None if job.language == "c" => c::translate(job, memory)?,
            None => cxx::translate(job, memory)?,
        };
        if let Some(afterwards) = afterwards
            && let Some(mut memory) = self.memory.take()
        {
            self.remembering = Some(thread::spawn(move || {
                afterwards(&mut memory);
                memory.save();
                memory
            }));
        }
        Ok(translation)
    }

    /// Waits until the last translation is remembered, and tells the first fault that the store met.
    pub fn settle(&mut self) -> Result<(), CacheError> {
        self.wait();
        self.memory.as_mut().map_or(Ok(()), Memory::settle)
    }

    fn wait(&mut self) {
        if let Some(thread) = self.remembering.take() {
            self.memory = Some(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        _ = self.remembering.take().map(JoinHandle::join);
    }
}

const fn byte_set(bytes: &[u8]) -> [bool; 256] {
    let (mut set, mut index) = ([false; 256], 0);
    while index < bytes.len() {
        set[bytes[index] as usize] = true;
        index += 1;
    }
    set
}
