//! Keeps the leading includes of a C++ file as a precompiled header.
//!
//! A C++ body instantiates templates, so no slice of the file stands alone. But most of clang's time goes to the
//! headers. They are precompiled when the file is built a second time, and after they change, once they have stayed the
//! same for a build.

mod header;
mod includes;

use std::path::PathBuf;
use std::sync::Arc;
use std::thread;

use anyhow::Result;
use db::Key;
use memchr::memmem;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use self::header::Header;
use self::includes::Includes;
use crate::clang::{self, Run};
use crate::files::{Files, Source};
use crate::memory::{Blob, Memory, digest};
use crate::scan::{self, Scan};
use crate::work::Halt;
use crate::{Afterwards, Job, Reason, Translation, Work};

#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    /// The digest of the leading includes, as the preprocessor last gave them.
    includes: Option<u128>,
    /// Why they are not precompiled, if they cannot be.
    refusal: Option<Refusal>,
    debugging: Debugging,
    header: Option<Header>,
    last: Option<Last>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
enum Debugging {
    #[default]
    None,
    Lines,
    /// clang leaves a precompiled header's `using` declarations out of this.
    Full,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Refusal {
    Includes,
    /// A run with the header gave what could not be shown to be a whole run's.
    Result,
}

/// The last translation.
#[derive(Serialize, Deserialize)]
struct Last {
    sources: Vec<Source>,
    /// Of clang's identity and all the preprocessor's output, with its lines.
    tokens: u128,
    messages: Vec<u8>,
    ir: Blob,
}

pub fn translate(job: Job, memory: &mut Memory) -> Result<(Translation, Option<Afterwards>)> {
    let key = memory.key(&job);
    let kept = memory.cxx.take().filter(|(own, _)| *own == key).map(|(_, record)| record);
    let (translation, record) = match kept.or_else(|| memory.get(key)) {
        None => {
            let translation = clang::whole(&job, Reason::FirstBuild)?.0;
            let debugging = debugging(&job, &translation);
            (translation, Record { debugging, ..Record::default() })
        }
        Some(mut record) => match again(&job, &mut record, memory, key) {
            Ok(translation) => (translation, record),
            Err(error) => {
                memory.cxx = Some((key, record));
                return Err(error);
            }
        },
    };
    let keep = move |memory: &mut Memory| {
        let mut record = record;
        let blobs =
            [record.header.as_mut().map(|it| &mut it.blob), record.last.as_mut().map(|it| &mut it.ir)];
        blobs.into_iter().flatten().for_each(|blob| blob.save(memory));
        memory.put(key, &record);
        memory.cxx = Some((key, record));
    };
    Ok((translation, Some(Box::new(keep))))
}

fn debugging(job: &Job, translation: &Translation) -> Debugging {
    match &translation.ir {
        Err(_) if job.may_describe() => Debugging::Full,
        Ok(ir) if memmem::rfind(ir, b" emissionKind: FullDebug").is_some() => Debugging::Full,
        Ok(ir) if memmem::rfind(ir, b"\n!llvm.dbg.cu = ").is_some() => Debugging::Lines,
        _ => Debugging::None,
    }
}

fn again(job: &Job, record: &mut Record, memory: &Memory, key: Key) -> Result<Translation> {
    let known = record.last.as_ref().map_or(&[][..], |last| &last.sources);
    let read = thread::scope(|scope| {
        scope.spawn(|| record.header.as_mut().map(|header| header.blob.load(memory)));
        Files::read_again(job, known)
    });
    let Some(mut files) = read else {
        record.last = None;
        return Ok(clang::whole(job, Reason::Includes)?.0);
    };
    let is_same = |part: fn(&Source) -> u128| files.sources.iter().map(part).eq(known.iter().map(part));
    let (has_same_texts, has_same_layouts) =
        (is_same(|it| it.digest), is_same(|it| it.outline.layout.into()));
    // The preprocessor seldom has news, so the two run side by side.
    let mut guess = match &mut record.header {
        Some(header) if !has_same_layouts && record.refusal.is_none() => header.start(job, &files, memory)?,
        _ => None,
    };
    let Some((scan, started)) = scan::finish(includes::start_scan(job, &files)?)? else {
        return Ok(clang::whole(job, Reason::Failure)?.0);
    };
    let has_same_files = files.are_those(job, &scan.headers);
    if !has_same_files {
        let now = Files::read(job, scan.headers.iter().map(PathBuf::as_path), known);
        let Some(now) = now.filter(|now| now.are_older_than(started)) else {
            return Ok(clang::whole(job, Reason::Includes)?.0);
        };
        (files, guess) = (now, None);
    }

    let tokens = digest(&(scan.identity, xxh3_128(&scan.text)));
    let is_current = |last: &&mut Last| {
        let is_quiet = last.messages.is_empty() && scan.messages.is_empty();
        let is_dated = files.sources.iter().any(|source| source.outline.hidden_input.is_some());
        last.tokens == tokens
            && has_same_files
            && !is_dated
            && (has_same_texts || has_same_layouts && is_quiet)
    };
    if let Some(last) = record.last.as_mut().filter(is_current)
        && let Some(ir) = last.ir.load(memory).filter(|_| files.are_unchanged())
    {
        last.sources = files.sources;
        let messages = last.messages.clone();
        return Ok(Translation { ir: Ok(ir.to_vec()), messages, headers: scan.headers, work: Work::Nothing });
    }

    let translation = match with_header(job, record, &files, &scan, guess, (memory, key)) {
        Ok(translation) if files.are_unchanged() => translation,
        Ok(_) => clang::whole(job, Reason::Includes)?.0,
        Err(halt) => clang::whole(job, halt.reason()?)?.0,
    };
    if let Ok(ir) = &translation.ir {
        record.debugging = debugging(job, &translation);
        let is_as_scanned = scan.has_all(&translation.headers) && files.are_unchanged();
        let ir = Blob::new(digest(&(key, "IR")), Arc::new(ir.clone()));
        let last = Last { sources: files.sources, tokens, messages: translation.messages.clone(), ir };
        record.last = is_as_scanned.then_some(last);
    }
    Ok(translation)
}

fn with_header(
    job: &Job,
    record: &mut Record,
    files: &Files,
    scan: &Scan,
    guess: Option<Run>,
    (memory, key): (&Memory, Key),
) -> Result<Translation, Halt> {
    // The editor has no use for `using` declarations.
    if record.debugging == Debugging::Full && !job.is_buffer() {
        return Err(Reason::Option("-g".into()).into());
    }
    let includes =
        Includes::longest(job, files, scan, record.debugging != Debugging::None).ok_or(Reason::NoIncludes)?;
    if record.includes.replace(includes.digest).is_some_and(|before| before != includes.digest) {
        (record.header, record.refusal) = (None, None);
        return Err(Reason::Includes.into());
    }
    match record.refusal {
        Some(Refusal::Includes) => return Err(Reason::NoIncludes.into()),
        Some(Refusal::Result) => return Err(Reason::Warnings.into()),
        None => {}
    }

    let mut run = guess;
    if let (None, Some(header)) = (&run, &mut record.header) {
        run = header.start(job, files, memory)?;
    }
    let is_new = run.is_none();
    if is_new {
        record.header = Header::new(job, files, includes.end, digest(&(key, "header")))?;
        run = record.header.as_mut().map_or(Ok(None), |header| header.start(job, files, memory))?;
    }
    let Some((header, run)) = record.header.as_ref().zip(run) else {
        record.refusal = files.are_unchanged().then_some(Refusal::Includes);
        return Err(Reason::NoIncludes.into());
    };
    let output = run.finish()?;
    if output.status.is_err() && !(job.is_buffer() && header.is_about_the_file(job, &output.messages)) {
        return Err(Reason::Failure.into());
    }
    let Some(messages) = header.messages_with(job, files, &output) else {
        record.refusal = Some(Refusal::Result);
        return Err(Reason::Warnings.into());
    };
    let ir = output.status.map(|()| job.canonical(output.text));
    Ok(Translation { ir, messages, headers: scan.headers.clone(), work: Work::AfterIncludes { is_new } })
}
