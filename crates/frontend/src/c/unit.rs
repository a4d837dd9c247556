//! The outline of a preprocessed C file: its function bodies, and the *declarations*, which are all the rest.
//!
//! The preprocessor read the source with a mark at each end of each candidate. One whose marks come out once each, just
//! inside the braces of a function, is that function's body.

use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::body::{Body, Facts, spans};
use super::declaration::{Declarator, declarators, nesting};
use super::positions::{Cursor, FileNames, Line, Stretch};
use super::slice::MARK;
use super::tokens::{Tokens, is_word, word_id};
use crate::files::Source;
use crate::memory::digest;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Unit {
    /// The digests of the declarations.
    pub tokens: u128,
    pub layout: u128,
    /// Those of the declarations, if there is debug information.
    pub lines: Vec<Line>,
    pub file_names: Vec<Vec<u8>>,
    pub bodies: Vec<Body>,
    /// The functions whose bodies count among the declarations, since no candidate matched.
    pub other_functions: Vec<String>,
    /// The sorted ids of the words in those bodies, and in initialisers.
    pub mentions: Vec<u32>,
    /// What is declared `static`.
    pub statics: Vec<String>,
    /// The ids of what is declared again with attributes, each with how many bodies come before that. Its first use
    /// decides whether they count, and where it stands in its section.
    pub redeclared: Vec<(u32, usize)>,
}

struct Reader<'a> {
    text: &'a [u8],
    sources: &'a [Source],
    /// The offsets of each candidate's marks, by the marks' text.
    marks: FxHashMap<&'a [u8], Vec<usize>>,
    old: Option<&'a Unit>,
    has_lines: bool,
    unit: Unit,
    cursor: Cursor,
    files: FileNames,
    declarations: Stretch,
    /// The ids of the names that are declared so far, and of those that are types.
    declared: FxHashSet<u32>,
    types: FxHashSet<u32>,
}

impl Unit {
    /// What is known of an `old` body holds for an equal one in its place.
    pub fn new(text: &[u8], sources: &[Source], has_lines: bool, old: Option<&Unit>) -> Unit {
        let mut marks: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (at, mark) in memmem::find_iter(text, MARK).filter_map(|at| Tokens::new(text, at).next()) {
            marks.entry(mark).or_default().push(at);
        }
        let (unit, cursor, files, declarations, declared, types) = Default::default();
        let mut reader = Reader {
            text,
            sources,
            marks,
            old,
            has_lines,
            unit,
            cursor,
            files,
            declarations,
            declared,
            types,
        };
        reader.read();

        let Reader { marks, mut unit, files, declarations, .. } = reader;
        // The candidates that are left were seen, and are not bodies.
        let mut strays: Vec<_> = marks.keys().filter_map(|mark| candidate(mark, sources)).collect();
        strays.sort_unstable();
        let strays = strays.iter().map(|&(file, index)| sources[file].outline.candidates[index].layout);
        unit.layout =
            digest(&sources.iter().map(|source| source.outline.layout).chain(strays).collect::<Vec<_>>());
        unit.mentions.sort_unstable();
        unit.mentions.dedup();
        let tokens = declarations.digest();
        let lines = if has_lines { declarations.lines } else { Vec::new() };
        Unit { tokens, lines, file_names: files.names, ..unit }
    }

    /// The positions of the bodies that a message may be about.
    pub fn bodies_at(&self, file: &str, line: u32) -> impl Iterator<Item = usize> {
        let file = self.file_names.iter().position(|name| String::from_utf8_lossy(name) == file);
        let holds = move |body: &Body| file.is_some_and(|file| body.holds(file as u32, line));
        self.bodies.iter().enumerate().filter(move |(_, body)| holds(body)).map(|(position, _)| position)
    }
}

/// The positions of a mark's source and candidate.
fn candidate(mark: &[u8], sources: &[Source]) -> Option<(usize, usize)> {
    let (file, index) = str::from_utf8(mark).ok()?.strip_prefix(MARK)?.split_once('_')?;
    let (file, index): (usize, usize) = (file.parse().ok()?, index.parse().ok()?);
    sources.get(file)?.outline.candidates.get(index).map(|_| (file, index))
}

impl<'a> Reader<'a> {
    fn read(&mut self) {
        let (mut tokens, mut current, mut start, mut depth) =
            (Tokens::new(self.text, 0), Vec::<&[u8]>::new(), 0, 0);
        let mut is_initialiser = false;
        // The head of an old-style definition, and its offset.
        let mut old_style: Option<(Declarator, usize)> = None;
        while let Some((at, token)) = tokens.next() {
            if token.starts_with(b"#") || token.starts_with(MARK.as_bytes()) {
                continue;
            }
            start = if current.is_empty() { at } else { start };
            if depth == 0 && token == b"{" && !is_initialiser {
                let own =
                    matches!(current.last().copied(), Some(b")" | b"]")).then(|| declarators(&current).pop());
                let own = own.flatten().filter(|it| it.parameters.is_some()).map(|it| (it, start));
                if let Some((head, start)) = if current.is_empty() { old_style.take() } else { own } {
                    self.declare(std::slice::from_ref(&head), &current);
                    self.function(&head, start, &mut tokens);
                    current.clear();
                    continue;
                }
            }
            depth += nesting(token);
            self.unit.mentions.extend((is_initialiser && is_word(token)).then(|| word_id(token)));
            match token {
                b";" if depth == 0 => {
                    let all = declarators(&current);
                    // The rest of an old-style head declares its parameters.
                    if old_style.is_none() {
                        self.note_redeclarations(&all, &current);
                        self.declare(&all, &current);
                    }
                    let head = all.into_iter().next().filter(|first| first.is_old_style);
                    old_style = head.map(|head| (head, start)).or(old_style);
                    is_initialiser = false;
                    current.clear();
                }
                _ => {
                    is_initialiser = if depth == 0 && matches!(token, b"=" | b",") {
                        token == b"="
                    } else {
                        is_initialiser
                    };
                    // Tables are long, and declare nothing.
                    current.extend((!is_initialiser).then_some(token));
                }
            }
        }
        self.cursor.advance(self.text, self.text.len(), &mut self.files, &mut self.declarations);
    }

    fn declare(&mut self, all: &[Declarator], tokens: &[&[u8]]) {
        // In an array's bound, `static` means something else.
        let has = |word: &[u8]| tokens.iter().take_while(|&&token| token != b"[").any(|&token| token == word);
        let ids = || all.iter().map(|declarator| word_id(declarator.name));
        self.declared.extend(ids());
        if has(b"static") {
            self.unit.statics.extend(all.iter().map(|declarator| string(declarator.name)));
        } else if has(b"typedef") {
            self.types.extend(ids());
        }
    }

    fn note_redeclarations(&mut self, all: &[Declarator], tokens: &[&[u8]]) {
        let is_attribute = |pair: &[&[u8]]| {
            pair[0].starts_with(b"__a") || matches!(pair, [b"[", b"["] | [b"asm" | b"_Alignas", _])
        };
        if tokens.windows(2).any(is_attribute) {
            let again = all.iter().map(|it| word_id(it.name)).filter(|id| self.declared.contains(id));
            self.unit.redeclared.extend(again.map(|id| (id, self.unit.bodies.len())));
        }
    }

    /// Takes the tokens after the `{`, and leaves them after the `}`.
    fn function(&mut self, head: &Declarator, start: usize, tokens: &mut Tokens<'a>) {
        self.cursor.advance(self.text, start, &mut self.files, &mut self.declarations);
        let first_line = self.declarations.lines.len();
        self.cursor.advance(self.text, tokens.at, &mut self.files, &mut self.declarations);
        if self.body(head, first_line, tokens).is_some() {
            return;
        }
        self.unit.other_functions.push(string(head.name));
        let mut depth = 1;
        while depth > 0
            && let Some((_, token)) = tokens.next()
        {
            depth += nesting(token);
            self.unit.mentions.extend(is_word(token).then(|| word_id(token)));
        }
    }

    /// `first_line` is that of the head, among the declarations'.
    fn body(&mut self, head: &Declarator, first_line: usize, tokens: &mut Tokens<'a>) -> Option<()> {
        let (at, mark) = tokens.clone().next()?;
        let &[open, close] = &self.marks.get(mark)?[..] else { return None };
        let mut after = Tokens::new(self.text, close + mark.len());
        let (file, index) = candidate(mark, self.sources).filter(|_| open == at)?;
        after.next().filter(|&(_, token)| token == b"}")?;

        let (mut cursor, mut stretch) = (self.cursor, Stretch::default());
        for (end, next) in [(open, open + mark.len()), (close, close + mark.len()), (after.at, after.at)] {
            cursor.advance(self.text, end, &mut self.files, &mut stretch);
            cursor.skip_to(next);
        }
        let old = self.old.and_then(|old| old.bodies.get(self.unit.bodies.len()));
        let known = old.filter(|old| old.tokens == stretch.digest()).map(|old| old.facts.clone());
        // An unnamed parameter reads as one that has its type's name.
        let parameters: Vec<_> =
            head.parameters.iter().flatten().filter(|it| !self.types.contains(&word_id(it))).collect();
        let is_declared = |word: &[u8]| self.declared.contains(&word_id(word)) || parameters.contains(&&word);
        let facts = known.or_else(|| Facts::new(&self.text[open + mark.len()..close], is_declared))?;
        self.unit.bodies.push(Body {
            name: string(head.name),
            parameters: parameters.iter().map(|name| string(name)).collect(),
            file,
            candidate: index,
            tokens: stretch.digest(),
            layout: self.sources[file].outline.candidates[index].layout,
            bytes: close - open,
            spans: spans(self.declarations.lines[first_line..].iter().chain(&stretch.lines)),
            lines: if self.has_lines { stretch.lines } else { Vec::new() },
            facts,
        });
        self.marks.remove(mark);
        (self.cursor, *tokens) = (cursor, after);
        Some(())
    }
}

fn string(token: &[u8]) -> String {
    String::from_utf8_lossy(token).into()
}
