//! The texts that clang reads in place of the source files.
//!
//! They are cut from the source, and not from the preprocessor's output, so that every line, column, macro and message
//! is as in a whole run.

use std::io::Write;
use std::ops::Range;

use anyhow::Result;
use memchr::{memchr_iter, memmem, memrchr};

use super::TRAILER;
use super::body::Body;
use super::unit::Unit;
use crate::clang::{self, EMIT_IR, NO_RULE, Plan, Run};
use crate::files::Files;
use crate::ir::STUB_MARK;
use crate::outline::Candidate;
use crate::{Job, scan};

/// The start of an identifier that marks a candidate.
pub const MARK: &str = "__resparc_body_";

/// The last value of `__COUNTER__` follows it.
pub const COUNTER_PROBE: &str = "__resparc_counter";

/// What resparc adds must earn no warning, which an option could make an error.
const QUIET: &str = "\n#pragma clang diagnostic push\n#pragma clang diagnostic ignored \"-Weverything\"\n";
const LOUD: &str = "\n#pragma clang diagnostic pop";

/// The brace of a stub, where clang would warn that it never returns.
const QUIET_BRACE: &str = "_Pragma(\"clang diagnostic push\") \
    _Pragma(\"clang diagnostic ignored \\\"-Wmissing-noreturn\\\"\") { _Pragma(\"clang diagnostic pop\")";

/// Which bodies clang is to read.
#[derive(Clone, PartialEq, Eq)]
pub struct Slice {
    /// By position in the unit.
    pub is_kept: Vec<bool>,
    /// The functions that it must emit, though their users are left out.
    pub forced: Vec<String>,
    /// What it must not warn of as unused, for the same reason.
    pub used: Vec<String>,
}

/// Preprocesses the files with a mark at each end of each candidate.
pub fn start_scan(job: &Job, files: &Files, writes_rule: bool) -> Result<Run> {
    let mut plan = scan::plan(job, writes_rule);
    for (file, (source, text)) in files.sources.iter().zip(&files.texts).enumerate() {
        let candidates = &source.outline.candidates;
        if file > 0 && (candidates.is_empty() || !clang::can_replace(source.path())) {
            continue;
        }
        let mut marked = with_bodies(text, candidates.iter().enumerate(), |index, candidate, out| {
            let mark = format!(" {MARK}{file}_{index} ");
            [mark.as_bytes(), &text[range(&candidate.range)], mark.as_bytes()]
                .iter()
                .for_each(|it| out.extend(*it));
        });
        if file == 0 {
            append(&mut marked, &format!("{COUNTER_PROBE} __COUNTER__"));
        }
        plan.replace(source.path(), &marked)?;
    }
    plan.start()
}

impl Slice {
    pub fn start(&self, job: &Job, files: &Files, unit: &Unit) -> Result<Run> {
        let mut stubs: Vec<Vec<&Body>> = vec![Vec::new(); files.sources.len()];
        for (body, _) in unit.bodies.iter().zip(&self.is_kept).filter(|(_, is_kept)| !**is_kept) {
            stubs[body.file].push(body);
        }
        let warns_of_endless =
            job.options.iter().any(|it| it.to_string_lossy().ends_with("missing-noreturn"));
        let mut plan = Plan::new(job, &[&EMIT_IR[..], &NO_RULE].concat());
        for (file, mut stubs) in
            stubs.into_iter().enumerate().filter(|(file, it)| *file == 0 || !it.is_empty())
        {
            let (source, text) = (&files.sources[file], &files.texts[file]);
            stubs.sort_by_key(|body| body.candidate);
            let candidates = stubs.into_iter().map(|body| (body, &source.outline.candidates[body.candidate]));
            let mut sliced = with_bodies(text, candidates, |body, candidate, out| {
                if warns_of_endless {
                    out.splice(out.len() - "{".len().., QUIET_BRACE.bytes());
                }
                stub(body, candidate, text, out);
            });
            if file == 0 {
                append(&mut sliced, &self.trailer());
            }
            plan.replace(source.path(), &sliced)?;
        }
        plan.start()
    }

    /// At the end, so that it changes no order. Naming a thing in dead code counts as a use, and emits nothing.
    fn trailer(&self) -> String {
        let each = |names: &[String], before: &str, after: &str| -> String {
            names.iter().flat_map(|name| [before, name, after]).collect()
        };
        let [forced, used] = [each(&self.forced, "__resparc_used = ", ";"), each(&self.used, "(void)", ";")];
        let undefine = each(&self.forced, "#undef ", "\n") + &each(&self.used, "#undef ", "\n");
        let uses = format!("void *__resparc_used; __asm__(\"{STUB_MARK}\"); {forced} if (0) {{ {used} }}");
        format!("{undefine}void {TRAILER}(void) {{ {uses} }}")
    }
}

/// It stays a definition, so that its callers and its attributes are as before, and it earns no warning. Its
/// directives stay, and so does the place of what follows it.
fn stub(body: &Body, candidate: &Candidate, text: &[u8], out: &mut Vec<u8>) {
    body.parameters.iter().for_each(|name| _ = write!(out, "(void){name};"));
    _ = write!(out, "__asm__(\"{STUB_MARK}\");for(;;){{}}");
    let (mut done, end) = (candidate.range.start as usize, candidate.range.end as usize);
    // A pragma may need its statement. Only those about macros reach past a body that is not pinned.
    let has = |directive: &Range<usize>, word: &[u8]| memmem::find(&text[directive.clone()], word).is_some();
    let is_kept = |it: &Range<usize>| {
        !text[it.start + 1..].trim_ascii_start().starts_with(b"pragma")
            || has(it, b"_macro")
            || has(it, b"poison")
    };
    for kept in candidate.directives.iter().map(range).filter(is_kept).chain(std::iter::once(end..end)) {
        let blank = &text[done..kept.start];
        out.resize(out.len() + memchr_iter(b'\n', blank).count(), b'\n');
        out.resize(out.len() + memrchr(b'\n', blank).map_or(0, |last| blank.len() - last - 1), b' ');
        done = kept.end;
        out.extend(&text[kept]);
    }
}

/// Copies a text. `write` gives what stands between the braces of these candidates, which are in order.
fn with_bodies<'a, T>(
    text: &[u8],
    candidates: impl Iterator<Item = (T, &'a Candidate)>,
    mut write: impl FnMut(T, &Candidate, &mut Vec<u8>),
) -> Vec<u8> {
    let (mut out, mut done) = (Vec::with_capacity(text.len() + text.len() / 8), 0);
    for (key, candidate) in candidates {
        out.extend(&text[done..candidate.range.start as usize]);
        write(key, candidate, &mut out);
        done = candidate.range.end as usize;
    }
    out.extend(&text[done..]);
    out
}

/// The text still ends with a newline only if it did, since clang may warn of that.
fn append(text: &mut Vec<u8>, lines: &str) {
    let end = if text.ends_with(b"\n") { "\n" } else { "" };
    _ = write!(text, "\n{QUIET}{lines}{LOUD}{end}");
}

fn range(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}
