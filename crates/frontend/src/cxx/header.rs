//! Makes and uses the precompiled header.
//!
//! Both runs take the file under its own name, so that its includes are found and named as always: the first sees only
//! the leading directives, and the second skips them. clang insists that the file's size stays the same, so both see it
//! padded.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use db::Key;
use memchr::memmem;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use crate::clang::{EMIT_IR, NO_RULE, Output, Plan, Run};
use crate::files::Files;
use crate::memory::{Blob, Memory, digest};
use crate::scan::{self, Scan};
use crate::{Job, messages};

const END_MARK: &str = "__resparc_includes_end";

/// The file is padded to a power of two, and at least this.
const LEAST_BYTES: usize = 64 << 10;

/// A precompiled header keeps what these do, or they do nothing past their own statement.
const KEPT_PRAGMAS: &str = "diagnostic system_header visibility pack unroll nounroll loop ivdep omp warning message \
    region endregion once";

const INCLUDED_FROM: &str = "In file included from ";

/// The directives at the start of the main file, up to the last `#include` among them.
pub struct Includes<'a> {
    text: &'a [u8],
    end: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Header {
    /// How many of the translation's files it holds, and a digest of their texts.
    files: usize,
    texts: u128,
    messages: Vec<u8>,
    pub blob: Blob,
}

impl<'a> Includes<'a> {
    pub fn of(files: &'a Files) -> Includes<'a> {
        Includes { text: &files.texts[0], end: files.sources[0].outline.includes_end as usize }
    }

    /// The preprocessor shows the macros too, and a mark after the includes.
    pub fn start_scan(&self, job: &Job) -> Result<Run> {
        let mut plan = scan::plan(job, true)?;
        plan.add(["-dD"]);
        if self.end > 0 {
            let (leading, rest) = self.text.split_at(self.end);
            let line = memchr::memchr_iter(b'\n', leading).count() + 1;
            plan.replace(
                &job.path,
                &[leading, format!("{END_MARK}\n#line {line}\n").as_bytes(), rest].concat(),
            )?;
        }
        plan.start()
    }

    /// Of clang's identity, the files that it found and all that they gave. `None` if they cannot be precompiled.
    pub fn digest(&self, job: &Job, scan: &Scan) -> Option<u128> {
        let text = &scan.text[..memmem::find(&scan.text, END_MARK.as_bytes())?];
        let mut visibilities = 0;
        for start in memmem::find_iter(text, b"\n#pragma ") {
            let line = text[start + 1..].split(|&byte| byte == b'\n').next()?;
            let words = line.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
            let mut words = words.filter(|word| !matches!(*word, b"" | b"pragma" | b"GCC" | b"clang"));
            let name = words
                .next()
                .filter(|name| KEPT_PRAGMAS.split_whitespace().any(|it| it.as_bytes() == *name))?;
            if name == b"visibility" {
                visibilities += if words.next() == Some(b"push") { 1 } else { -1 };
            }
        }
        // Neither the stack of visibilities nor that of macros is kept, and nor is which macros were used.
        let is_kept = visibilities == 0
            && memmem::find(&self.text[self.end..], b"pop_macro").is_none()
            && !job.options.iter().any(|option| option.to_string_lossy().ends_with("unused-macros"));
        (is_kept && job.path.is_file()).then(|| digest(&(scan.identity, xxh3_128(text))))
    }

    /// `None` if clang fails.
    pub fn precompile(&self, job: &Job, files: &Files, key: Key) -> Result<Option<Header>> {
        let mut plan = Plan::new(job, &[&["-S", "-o", "-"][..], &NO_RULE].concat());
        // What the files hold is compared here, and not when they were written.
        plan.add_inner(&["-emit-pch".as_ref(), "-fno-pch-timestamp".as_ref()]);
        plan.list_headers()?;
        plan.main_text = Some(self.padded(&self.text[..self.end]));
        let Output { status, text, messages, headers, .. } = plan.start()?.finish()?;
        let count = files.leading(job, &headers).filter(|_| status.is_ok() && files.are_unchanged());
        let blob = Blob::new(key, Arc::new(text));
        Ok(count.map(|count| Header { files: count, texts: self.texts(files, count), messages, blob }))
    }

    fn texts(&self, files: &Files, count: usize) -> u128 {
        let headers: Vec<_> =
            files.sources.iter().take(count).skip(1).map(|it| (it.path(), it.digest)).collect();
        digest(&(&self.text[..self.end], self.padded_length(), headers))
    }

    fn padded_length(&self) -> usize {
        (self.text.len() + 1).max(LEAST_BYTES).next_power_of_two()
    }

    /// The padding is a line of its own, unless the last line has no end.
    fn padded(&self, text: &[u8]) -> Vec<u8> {
        let mut padded = text.to_vec();
        padded.resize(self.padded_length() - 1, b' ');
        padded.push(if text.ends_with(b"\n") { b'\n' } else { b' ' });
        padded
    }
}

impl Header {
    /// Starts clang on the rest of the file. `None` if the header is of other texts, or has left the cache.
    pub fn start(&mut self, job: &Job, files: &Files, memory: &Memory) -> Result<Option<Run>> {
        let includes = Includes::of(files);
        let is_current = includes.texts(files, self.files) == self.texts;
        let Some(bytes) = is_current.then(|| self.blob.load(memory)).flatten() else { return Ok(None) };
        let mut plan = Plan::new(job, &[&EMIT_IR[..], &NO_RULE].concat());
        let header = plan.file("includes.pch", &bytes)?;
        let skip = OsString::from(format!("-preamble-bytes={},1", includes.end));
        plan.add_inner(&["-include-pch".as_ref(), header.as_ref(), &skip]);
        plan.main_text = Some(includes.padded(includes.text));
        plan.start().map(Some)
    }

    /// Whether the first of a run's messages points into the main file.
    pub fn is_about_the_file(&self, job: &Job, messages: &[u8]) -> bool {
        messages::parse(messages).first().is_some_and(|first| Path::new(&first.file) == job.path)
    }

    /// The messages of a whole run, from the header's and those of a run that used it. `None` if that run's messages or
    /// IR may differ from a whole one's.
    ///
    /// clang gives the header's files absolute names, and counts the header itself as included from line 1.
    pub fn messages_with(&self, job: &Job, files: &Files, output: &Output) -> Option<Vec<u8>> {
        let mut names = Vec::new();
        for path in files.sources[..self.files].iter().map(|source| source.path()) {
            let absolute =
                std::path::absolute(path).ok().filter(|absolute| absolute.as_os_str() != path.as_os_str());
            names.extend(absolute.map(|it| (it.to_string_lossy().into_owned(), path.to_string_lossy())));
        }
        let folder = std::env::current_dir().ok()?;
        let may_name_files =
            !names.is_empty() && memmem::find(&output.text, folder.as_os_str().as_encoded_bytes()).is_some();
        if may_name_files
            && !job.is_buffer()
            && names.iter().any(|(it, _)| memmem::find(&output.text, it.as_bytes()).is_some())
        {
            return None;
        }

        let (mut text, mut count) = without_count(str::from_utf8(&self.messages).ok()?);
        let (own, own_count) = without_count(str::from_utf8(&output.messages).ok()?);
        // clang does not repeat where the last message's file was included from. The padding shows on a last line.
        let is_open_ended = !files.texts[0].ends_with(b"\n") && !own.is_empty() && !job.is_buffer();
        (!is_open_ended && (text.is_empty() || !own.starts_with(INCLUDED_FROM))).then_some(())?;
        let (mut is_in_stack, first_line) = (false, format!("{INCLUDED_FROM}{}:1:\n", job.path.display()));
        for line in own.split_inclusive('\n') {
            if std::mem::replace(&mut is_in_stack, line.starts_with(INCLUDED_FROM)) || line != first_line {
                let is_excerpt = line.starts_with(' ');
                let name =
                    names.iter().find(|(absolute, _)| !is_excerpt && line.contains(&format!("{absolute}:")));
                text += &name.map_or(line.into(), |(absolute, name)| line.replace(absolute, name));
            }
        }
        count += own_count;
        text.extend(
            (count > 0).then(|| format!("{count} warning{} generated.\n", if count == 1 { "" } else { "s" })),
        );
        Some(text.into())
    }
}

/// Takes off a last line such as `2 warnings generated.`
fn without_count(messages: &str) -> (String, usize) {
    let counted = messages.strip_suffix(" generated.\n").and_then(|rest| {
        let (rest, _) = rest.rsplit_once(" warning").filter(|(_, plural)| plural.len() <= 1)?;
        let before = rest.trim_end_matches(|last: char| last.is_ascii_digit());
        Some((before.into(), rest[before.len()..].parse().ok()?))
    });
    counted.unwrap_or((messages.into(), 0))
}
