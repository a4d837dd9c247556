//! What one function's body has to do with the rest of its file.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::declaration::nesting;
use super::positions::Line;
use super::tokens::{Tokens, is_identifier, is_word, word_id};

/// Names that clang declares itself.
const BUILT_IN: [&[u8]; 5] = [b"__builtin_", b"__atomic_", b"__sync_", b"__c11_atomic_", b"__scoped_atomic_"];

/// They put a static variable on a list that the whole file shares.
const RETAINING: [&[u8]; 4] = [b"used", b"__used__", b"retain", b"__retain__"];

/// Their effect ends with the next statement or with the block.
const LOCAL_PRAGMAS: [&str; 8] =
    ["clang loop", "unroll", "nounroll", "GCC unroll", "GCC nounroll", "GCC ivdep", "STDC ", "clang fp"];

#[derive(Clone, Serialize, Deserialize)]
pub struct Body {
    pub name: String,
    pub parameters: Vec<String>,
    /// The positions of its source file, and of the candidate there.
    pub file: usize,
    pub candidate: usize,
    pub tokens: u128,
    pub layout: u64,
    /// In the preprocessed text.
    pub bytes: usize,
    /// The first and the last in each file that it is in, with its head.
    pub spans: Vec<(Line, u32)>,
    /// All of its own, if there is debug information.
    pub lines: Vec<Line>,
    pub facts: Facts,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Facts {
    /// The sorted ids of its words, but for those of members.
    pub mentions: Vec<u32>,
    /// It declares something that the file shares, or has a pragma that outlasts it. So it is in every slice.
    pub is_pinned: bool,
}

impl Body {
    pub fn mentions(&self, word: u32) -> bool {
        self.facts.mentions.binary_search(&word).is_ok()
    }

    pub fn holds(&self, file: u32, line: u32) -> bool {
        self.spans.iter().any(|&(first, last)| first.file == file && (first.number..=last).contains(&line))
    }
}

pub fn spans<'a>(lines: impl Iterator<Item = &'a Line>) -> Vec<(Line, u32)> {
    let mut spans: Vec<(Line, u32)> = Vec::new();
    for &line in lines {
        match spans.last_mut() {
            Some((first, last)) if first.file == line.file && *last <= line.number => *last = line.number,
            _ => spans.push((line, line.number)),
        }
    }
    spans
}

impl Facts {
    /// Takes what is between the braces. `None` if its brackets do not match.
    pub fn new(text: &[u8], is_declared: impl Fn(&[u8]) -> bool) -> Option<Facts> {
        let (mut mentions, mut is_pinned, mut depth, mut pushes) = (FxHashSet::default(), false, 0, 0);
        let (mut last, mut is_new): (&[u8], _) = (b"", false);
        // The depth around the attribute that the tokens are in.
        let mut attribute = None;
        for (_, token) in Tokens::new(text, 0) {
            depth += nesting(token);
            (depth >= 0).then_some(())?;
            attribute = if token.starts_with(b"__attribute") {
                Some(depth)
            } else {
                attribute.filter(|&it| depth > it)
            };
            if std::mem::take(&mut is_new) && token == b"(" && attribute.is_none() && is_identifier(last) {
                // Otherwise this is a call that declares its function, or a prototype.
                is_pinned |= !is_declared(last) && !BUILT_IN.iter().any(|start| last.starts_with(start));
            }
            if is_word(token) && last != b"." && last != b"->" {
                is_new = mentions.insert(word_id(token));
                is_pinned |= token == b"extern" || attribute.is_some() && RETAINING.contains(&token);
            } else if let Some(pragma) = token.strip_prefix(b"#") {
                is_pinned |= !is_local(&String::from_utf8_lossy(pragma), &mut pushes);
            }
            last = token;
        }
        let mut mentions: Vec<_> = mentions.into_iter().collect();
        mentions.sort_unstable();
        (depth == 0).then_some(Facts { mentions, is_pinned: is_pinned || pushes != 0 })
    }
}

/// `pushes` counts the states of the warnings that are saved.
fn is_local(directive: &str, pushes: &mut u32) -> bool {
    let pragma = directive.strip_prefix("pragma ").unwrap_or(directive);
    match pragma.strip_prefix("GCC diagnostic ").or(pragma.strip_prefix("clang diagnostic ")) {
        Some("push") => *pushes += 1,
        Some(_) if *pushes == 0 => return false,
        Some("pop") => *pushes -= 1,
        Some(_) => {}
        None => return LOCAL_PRAGMAS.iter().any(|start| pragma.starts_with(start)),
    }
    true
}
