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

use crate::clang::{self, EMIT_IR, NO_RULE, Output, Plan, Run};
use crate::files::Files;
use crate::memory::{Blob, Memory, digest};
use crate::{Job, messages};

/// The header defines it, which shows that clang read the text that it was given.
const PROOF: &str = "resparc_includes_end_";

/// The file is padded to a power of two, and at least this.
const LEAST_BYTES: usize = 64 << 10;

const INCLUDED_FROM: &str = "In file included from ";

#[derive(Serialize, Deserialize)]
pub struct Header {
    /// Where its directives end in the main file.
    end: usize,
    /// How many of the translation's files it holds, and a digest of their texts.
    files: usize,
    texts: u128,
    messages: Vec<u8>,
    pub blob: Blob,
}

fn texts(files: &Files, end: usize, count: usize) -> u128 {
    let headers: Vec<_> = files.sources.iter().take(count).skip(1).map(|it| (it.path(), it.digest)).collect();
    digest(&(files.texts[0].get(..end), padded_length(files), headers))
}

fn padded_length(files: &Files) -> usize {
    (files.texts[0].len() + 2 * PROOF.len()).max(LEAST_BYTES).next_power_of_two()
}

/// The padding is a line of its own, unless the last line has no end.
fn padded(mut text: Vec<u8>, files: &Files) -> Vec<u8> {
    let last = if text.ends_with(b"\n") { b'\n' } else { b' ' };
    text.resize(padded_length(files) - 1, b' ');
    text.push(last);
    text
}

impl Header {
    /// `None` if clang fails.
    pub fn new(job: &Job, files: &Files, end: usize, key: Key) -> Result<Option<Header>> {
        let mut plan = Plan::new(job, &[&["-S", "-o", "-"][..], &NO_RULE].concat());
        // What the files hold is compared here, and not when they were written.
        plan.add_inner(&["-emit-pch".as_ref(), "-fno-pch-timestamp".as_ref()]);
        plan.list_headers()?;
        plan.main_text =
            Some(padded([&files.texts[0][..end], format!("#define {PROOF}\n").as_bytes()].concat(), files));
        let Output { status, text, messages, headers, .. } = plan.start()?.finish()?;
        let is_sound =
            status.is_ok() && files.are_unchanged() && memmem::find(&text, PROOF.as_bytes()).is_some();
        let (count, blob) =
            (files.leading(job, &headers).filter(|_| is_sound), Blob::new(key, Arc::new(text)));
        Ok(count.map(|count| Header { end, files: count, texts: texts(files, end, count), messages, blob }))
    }

    /// Starts clang on the rest of the file. `None` if the header is of other texts, or has left the cache.
    pub fn start(&mut self, job: &Job, files: &Files, memory: &Memory) -> Result<Option<Run>> {
        let is_current = texts(files, self.end, self.files) == self.texts;
        let Some(bytes) = is_current.then(|| self.blob.load(memory)).flatten() else { return Ok(None) };
        let mut plan = Plan::new(job, &[&EMIT_IR[..], &NO_RULE].concat());
        let header = plan.file("includes.pch", &bytes)?;
        let skip = OsString::from(format!("-preamble-bytes={},1", self.end));
        plan.add_inner(&["-include-pch".as_ref(), header.as_ref(), &skip]);
        plan.main_text = Some(padded(files.texts[0].clone(), files));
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
        let paths = files.sources[..self.files].iter().map(|source| source.path());
        let names =
            paths.map(|path| (clang::absolute(path).to_string_lossy().into_owned(), path.to_string_lossy()));
        let names: Vec<_> = names.filter(|(absolute, name)| absolute != name).collect();
        // `__builtin_FILE` in a template puts one in the IR.
        if names.iter().any(|(it, _)| memmem::find(&output.text, format!("c\"{it}\\00").as_bytes()).is_some())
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
