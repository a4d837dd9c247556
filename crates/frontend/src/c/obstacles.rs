//! What keeps a file from being sliced, in words that follow "it uses".
//!
//! Slices rest on the preprocessor's output showing all that the parser sees, and on a function's IR following from its
//! tokens. These are the exceptions.

use memchr::{memmem, memrchr};
use rustc_hash::FxHashSet;

use super::slice::COUNTER_PROBE;
use super::tokens::{Tokens, is_word, word_id};
use super::unit::Unit;
use crate::Job;
use crate::files::Files;
use crate::ir::Module;
use crate::scan::Scan;

/// They put a position in the source into the IR.
const POSITIONAL: [&str; 4] = ["__builtin_LINE", "__builtin_COLUMN", "__builtin_annotation", "annotate"];

/// At `-O0` clang copies bodies for these.
const INLINING: [&str; 2] = ["always_inline", "flatten"];

/// clang expands no macro in these.
const LITERAL_PRAGMAS: [&[u8]; 4] = [b"diagnostic", b"visibility", b"system_header", b"STDC"];

pub fn in_source(job: &Job, files: &Files, scan: &Scan) -> Option<String> {
    let text = &scan.text;
    let inlining = INLINING.into_iter().filter(|_| job.has_passes());
    if let Some(word) = POSITIONAL.into_iter().chain(inlining).find(|word| has_word(text, word)) {
        return Some(format!("`{word}`{}", if INLINING.contains(&word) { " at `-O0`" } else { "" }));
    }
    if memmem::rfind(text, format!("{COUNTER_PROBE} 0\n").as_bytes()).is_none() {
        return Some("`__COUNTER__`".into());
    }
    // The lines of the preprocessor's output are compared without the space around them.
    let is_long = |at: usize| {
        let mut line = Tokens::new(text, memrchr(b'\n', &text[..at]).unwrap_or(0));
        line.find(|&(start, _)| start > at).is_some_and(|(_, token)| token.contains(&b'\n'))
    };
    if memmem::find_iter(text, b"R\"").any(is_long) {
        return Some("a raw string of several lines".into());
    }
    let hidden = files.sources.iter().find_map(|source| source.outline.hidden_input.clone());
    hidden.or_else(|| macro_in_pragma(job, files, text).map(|name| format!("the macro `{name}` in a pragma")))
}

/// A built-in function, or else an attribute in any of its spellings.
fn has_word(text: &[u8], word: &str) -> bool {
    memmem::find_iter(text, word).any(|at| {
        let (before, after) = (&text[..at], &text[at + word.len()..]);
        let before = before.strip_suffix(b"__").unwrap_or(before).trim_ascii_end();
        let after = after.strip_prefix(b"__").unwrap_or(after).trim_ascii_start();
        let is_attribute = matches!(before.last(), Some(b'(' | b',' | b':'))
            && matches!(after.first(), Some(b'(' | b')' | b',' | b']'));
        is_attribute || word.starts_with("__builtin")
    })
}

/// The parser expands it, and the preprocessor's output does not show to what.
fn macro_in_pragma(job: &Job, files: &Files, text: &[u8]) -> Option<String> {
    let options = job.options.iter().flat_map(|option| Tokens::new(option.as_encoded_bytes(), 0));
    let from_options = options.map(|(_, word)| word_id(word.strip_prefix(b"D").unwrap_or(word)));
    let from_files = files.sources.iter().flat_map(|source| source.outline.macros.iter().copied());
    let macros = std::cell::LazyCell::new(|| from_files.chain(from_options).collect::<FxHashSet<_>>());
    memmem::find_iter(text, b"\n#pragma ").find_map(|at| {
        let (_, pragma) = Tokens::new(text, at).next()?;
        let words = Tokens::new(pragma, "#pragma".len()).map(|(_, word)| word).filter(|word| is_word(word));
        let mut words = words.skip_while(|word| matches!(*word, b"GCC" | b"clang"));
        words.next().filter(|name| !LITERAL_PRAGMAS.contains(name))?;
        words.find(|word| macros.contains(&word_id(word))).map(|word| String::from_utf8_lossy(word).into())
    })
}

/// What keeps the module's parts from being matched with the source's.
pub fn in_module(module: &Module, unit: &Unit) -> Option<String> {
    let names: FxHashSet<_> =
        unit.bodies.iter().map(|body| &body.name).chain(&unit.other_functions).collect();
    let renamed = module.functions().find(|name| !names.contains(name));
    let renamed = renamed.map(|name| format!("`{name}` as the symbol of a function that has another name"));
    renamed.or_else(|| {
        module.is_ambiguous().then(|| "objects or types that only their order tells apart".into())
    })
}
