//! A run of clang's preprocessor on the whole file, which also tells just which compiler this is.

use std::path::PathBuf;

use anyhow::Result;
use memchr::memmem;
use xxhash_rust::xxh3::xxh3_128;

use crate::Job;
use crate::clang::{NO_RULE, Output, Plan, Run};
use crate::files::Time;

/// What `-v` prints ends with this.
const END_OF_SETTINGS: &[u8] = b"\nEnd of search list.\n";

pub struct Scan {
    pub text: Vec<u8>,
    pub messages: Vec<u8>,
    pub headers: Vec<PathBuf>,
    /// A digest of clang's program, version, settings and search path, with all that the environment adds.
    pub identity: u128,
}

/// Unless it `writes_rule`, it leaves the rule for make to another run.
pub fn plan(job: &Job, writes_rule: bool) -> Result<Plan<'_>> {
    let mut plan = Plan::new(job, &["-E", "-v", "-o", "-"]);
    plan.add(NO_RULE.into_iter().filter(|_| !writes_rule));
    plan.list_headers()?;
    Ok(plan)
}

/// Also tells when it started. `None` if the preprocessor failed.
pub fn finish(run: Run) -> Result<Option<(Scan, Time)>> {
    let Output { status, text, mut messages, headers, folder, started } = run.finish()?;
    let Some(end) = memmem::find(&messages, END_OF_SETTINGS).filter(|_| status.is_ok()) else {
        return Ok(None);
    };
    let settings: Vec<_> = messages.drain(..end + END_OF_SETTINGS.len()).collect();
    let identity =
        identity(&String::from_utf8_lossy(&settings), &folder.unwrap_or_default().to_string_lossy());
    Ok(identity.map(|identity| (Scan { text, messages, headers, identity }, started)))
}

/// Leaves out what differs from run to run.
fn identity(settings: &str, scratch: &str) -> Option<u128> {
    let mut content = String::new();
    for line in settings.lines() {
        let Some(words) = line.contains("\" -cc1 ").then(|| shlex::split(line)).flatten() else {
            content.extend([line, "\n"]);
            continue;
        };
        let program = std::fs::metadata(words.first()?).ok()?;
        content += &format!("{} {:?}\n", program.len(), program.modified().ok());
        let is_lasting = |pair: &&[String]| {
            pair[0] != "-dependency-file" && pair[1] != "-remap-file" && !pair[1].contains(scratch)
        };
        content.extend(words.windows(2).filter(is_lasting).flat_map(|pair| [&pair[1], "\n"]));
    }
    Some(xxh3_128(content.as_bytes()))
}
