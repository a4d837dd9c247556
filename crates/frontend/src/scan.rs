//! A run of clang's preprocessor on the whole file, which also tells just which compiler this is.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use anyhow::Result;
use memchr::{memchr, memmem, memrchr};
use rustc_hash::FxHashSet;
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

/// A line of the output that says where the next is from, such as `# 12 "a.h" 2 3`.
#[derive(Clone, Copy)]
pub struct Marker<'a> {
    pub number: u32,
    pub quoted: &'a [u8],
    /// 1 enters a file, and 3 is a system header.
    pub flags: &'a [u8],
}

/// Unless it `writes_rule`, it leaves the rule for make to another run.
pub fn plan(job: &Job, writes_rule: bool) -> Plan<'_> {
    let mut plan = Plan::new(job, &["-E", "-v", "-o", "-"]);
    plan.add(NO_RULE.into_iter().filter(|_| !writes_rule));
    plan
}

/// Also tells when it started. `None` if the preprocessor failed.
pub fn finish(run: Run) -> Result<Option<(Scan, Time)>> {
    let Output { status, text, mut messages, folder, started, .. } = run.finish()?;
    let Some(end) = memmem::find(&messages, END_OF_SETTINGS).filter(|_| status.is_ok()) else {
        return Ok(None);
    };
    let headers = headers(&text);
    let settings: Vec<_> = messages.drain(..end + END_OF_SETTINGS.len()).collect();
    let identity =
        identity(&String::from_utf8_lossy(&settings), &folder.unwrap_or("\0".into()).to_string_lossy());
    Ok(identity.map(|identity| (Scan { text, messages, headers, identity }, started)))
}

/// In the order of their inclusions.
fn headers(text: &[u8]) -> Vec<PathBuf> {
    let lines =
        memmem::find_iter(text, b"\n# ").filter_map(|at| text[at + 1..].split(|&byte| byte == b'\n').next());
    lines.filter_map(|line| Marker::new(line)?.header()).collect()
}

impl Scan {
    /// Whether it found the headers that another run did.
    pub fn has_all(&self, headers: &[PathBuf]) -> bool {
        let own: FxHashSet<_> = self.headers.iter().collect();
        headers.iter().all(|header| own.contains(header))
    }
}

impl Marker<'_> {
    pub fn new(line: &[u8]) -> Option<Marker<'_>> {
        let rest = line.strip_prefix(b"# ")?;
        let (open, close) = (memchr(b'"', rest)?, memrchr(b'"', rest)?);
        let number = str::from_utf8(&rest[..open]).ok()?.trim().parse().ok()?;
        Some(Marker { number, quoted: rest.get(open + 1..close)?, flags: &rest[close + 1..] })
    }

    /// The file that it enters, if it does.
    pub fn header(self) -> Option<PathBuf> {
        let is_file = !matches!(self.quoted, b"<built-in>" | b"<command line>");
        (self.flags.starts_with(b" 1") && is_file).then(|| OsString::from_vec(self.name()).into())
    }

    pub fn name(self) -> Vec<u8> {
        let (mut name, mut quoted) = (Vec::new(), self.quoted);
        loop {
            let (byte, length) = match *quoted {
                [] => return name,
                [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                    ((a & 7) << 6 | (b & 7) << 3 | c & 7, 4)
                }
                [b'\\', b'n', ..] => (b'\n', 2),
                [b'\\', b't', ..] => (b'\t', 2),
                [b'\\', byte, ..] => (byte, 2),
                [byte, ..] => (byte, 1),
            };
            name.push(byte);
            quoted = &quoted[length..];
        }
    }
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
