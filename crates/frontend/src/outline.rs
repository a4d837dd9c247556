//! Finds what look like function bodies in a source file, before it is preprocessed.
//!
//! Macros and conditionals can make that wrong, so these are only *candidates*: the preprocessor later shows which of
//! them are bodies. What must be right is the reading of comments, literals and directives.
//!
//! A *layout* is a digest of where tokens stand, which columns in debug information and some warnings depend on. It
//! leaves out comments and directives. It leaves out empty lines too, except inside parentheses, where a macro's
//! arguments may be: the preprocessor's output does not tell their lines.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memmem, memrchr};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::c::tokens::{is_in_word, word_id};

const IS_SPECIAL: [bool; 256] = crate::byte_set(b"\n/\"'{}()#%?");
const IS_SPECIAL_IN_DIRECTIVE: [bool; 256] = crate::byte_set(b"\n/\"'");

/// A copy of the file has another time, and `_Pragma` can change macros from inside a body.
const HIDDEN_INPUTS: [(&str, &str); 2] =
    [("__TIMESTAMP__", "`__TIMESTAMP__`"), ("\"push_macro", "`push_macro` in `_Pragma`")];

/// In a layout, a line's end inside a comment.
const HIDDEN_NEWLINE: u8 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct Outline {
    pub candidates: Vec<Candidate>,
    /// Of what is outside them.
    pub layout: u64,
    /// The end of each `#include` that comes before any token, or of the conditional that holds it.
    pub include_ends: Vec<u32>,
    /// The ids of those that it defines.
    pub macros: Vec<u32>,
    /// What it uses whose effect the preprocessor's output does not show.
    pub hidden_input: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Candidate {
    /// Between its braces.
    pub range: Range<u32>,
    /// Those inside it. Its conditionals are whole, and it includes nothing.
    pub directives: Vec<Range<u32>>,
    pub layout: u64,
}

struct Scanner<'a> {
    text: &'a [u8],
    at: usize,
    outline: Outline,
    finds_bodies: bool,
    layout: Vec<u8>,
    depth: Depth,
    /// The depth at each open `#if`, and whether that is `#if 0`.
    conditionals: Vec<(Depth, bool)>,
    open: Option<Open>,
    /// Whether the leading conditional has an `#include`.
    has_pending_include: bool,
    has_line_directive: bool,
}

#[derive(Clone, Copy, Default)]
struct Depth {
    braces: usize,
    parentheses: usize,
}

/// A candidate whose end is still to come.
struct Open {
    start: usize,
    in_layout: usize,
    braces: usize,
    conditionals: usize,
    directives: Vec<Range<u32>>,
    is_spoilt: bool,
}

impl Outline {
    pub fn new(text: &[u8]) -> Outline {
        Outline::scan(text, true)
    }

    pub fn without_bodies(text: &[u8]) -> Outline {
        Outline::scan(text, false)
    }

    fn scan(text: &[u8], finds_bodies: bool) -> Outline {
        let hidden = HIDDEN_INPUTS.iter().find(|(word, _)| memmem::find(text, word.as_bytes()).is_some());
        let hidden_input = hidden.map(|&(_, what)| what.to_owned());
        // To clang a lone carriage return ends a line.
        if memchr_iter(b'\r', text).any(|at| text.get(at + 1) != Some(&b'\n')) {
            return Outline { layout: xxh3_64(text), hidden_input, ..Outline::default() };
        }
        let mut scanner = Scanner {
            text,
            at: if text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 },
            outline: Outline { hidden_input, ..Outline::default() },
            finds_bodies,
            layout: Vec::new(),
            depth: Depth::default(),
            conditionals: Vec::new(),
            open: None,
            has_pending_include: false,
            has_line_directive: false,
        };
        while scanner.at < text.len() {
            scanner.step();
        }
        Outline { layout: xxh3_64(&scanner.layout), ..scanner.outline }
    }
}

impl Scanner<'_> {
    fn step(&mut self) {
        let (text, plain) = (self.text, self.at);
        let start = next(text, plain, &IS_SPECIAL);
        self.layout.extend_from_slice(&text[plain..start]);
        self.at = start + 1;
        match text[start..] {
            [] => {}
            [b'\n', ..] => self.end_line(),
            [b'/', b'/', ..] => self.at = line_end(text, start),
            [b'/', b'*', ..] => {
                self.at = comment_end(text, start);
                let comment = &text[start..self.at];
                self.layout.extend(memchr_iter(b'\n', comment).map(|_| HIDDEN_NEWLINE));
                self.pad(comment.len() - memrchr(b'\n', comment).map_or(0, |end| end + 1));
            }
            [b'"' | b'\'', ..] => {
                self.at = literal_end(text, start);
                self.layout.extend_from_slice(&text[start..self.at]);
            }
            [b'#', ..] if self.is_line_empty() => self.directive(start),
            [b'{', ..] => self.open_brace(),
            [b'}', ..] => self.close_brace(start),
            [byte, ..] => {
                // Other spellings of `#`.
                let is_directive = text[start..].starts_with(b"%:") || text[start..].starts_with(b"??=");
                self.open.iter_mut().for_each(|open| open.is_spoilt |= is_directive);
                self.depth.parentheses += usize::from(byte == b'(');
                self.depth.parentheses = self.depth.parentheses.saturating_sub(usize::from(byte == b')'));
                self.layout.push(byte);
            }
        }
    }

    fn pad(&mut self, columns: usize) {
        self.layout.resize(self.layout.len() + columns, b' ');
    }

    fn end_line(&mut self) {
        let counts_lines = self.depth.parentheses > 0;
        let is_kept = |&byte: &u8| !is_blank(byte) || counts_lines && byte == HIDDEN_NEWLINE;
        self.layout.truncate(self.layout.iter().rposition(is_kept).map_or(0, |last| last + 1));
        if counts_lines || self.layout.last().is_some_and(|&last| last != b'\n') {
            self.layout.push(b'\n');
        }
    }

    fn is_line_empty(&self) -> bool {
        self.layout.iter().rfind(|&&byte| !is_blank(byte)).is_none_or(|&last| last == b'\n')
    }

    fn open_brace(&mut self) {
        // A semicolon ends the parameters of an old-style definition.
        let follows_head =
            || matches!(self.layout.iter().rfind(|&&it| !is_blank(it) && it != b'\n'), Some(b')' | b';'));
        let is_candidate =
            self.finds_bodies && self.open.is_none() && self.depth.parentheses == 0 && follows_head();
        self.layout.push(b'{');
        if is_candidate {
            self.open = Some(Open {
                start: self.at,
                in_layout: self.layout.len(),
                braces: self.depth.braces,
                conditionals: self.conditionals.len(),
                directives: Vec::new(),
                is_spoilt: false,
            });
        }
        self.depth.braces += 1;
    }

    fn close_brace(&mut self, end: usize) {
        self.depth.braces = self.depth.braces.saturating_sub(1);
        self.layout.push(b'}');
        let Some(open) = self.open.take_if(|open| open.braces == self.depth.braces) else { return };
        // Parentheses that conditionals left open must not hide the next function.
        self.depth.parentheses = 0;
        let last_line = memrchr(b'\n', &self.text[open.start..end]);
        // What stands in for a body has another width, so nothing may follow it on its first line.
        let is_last = || {
            matches!(self.text[self.at..].iter().find(|&&it| !is_blank(it)), None | Some(b'\n' | b'/' | b';'))
        };
        if open.is_spoilt || open.conditionals != self.conditionals.len() || last_line.is_none() && !is_last()
        {
            return;
        }
        let (range, layout) = (open.start as u32..end as u32, xxh3_64(&self.layout[open.in_layout..]));
        self.outline.candidates.push(Candidate { range, directives: open.directives, layout });
        self.layout.truncate(open.in_layout);
        self.layout.push(b'}');
        self.pad(last_line.map_or(0, |newline| end - open.start - newline));
    }

    fn directive(&mut self, start: usize) {
        self.at = directive_end(self.text, start);
        let directive = &self.text[start..self.at];
        self.layout.extend(memchr_iter(b'\n', directive).map(|_| HIDDEN_NEWLINE));
        let mut words = directive[1..].split(|&byte| !is_in_word(byte)).filter(|word| !word.is_empty());
        let (name, level) = (words.next().unwrap_or_default(), self.conditionals.len());
        let is_include = matches!(name, b"include" | b"include_next" | b"import" | b"embed");
        match name {
            b"if" | b"ifdef" | b"ifndef" => self.conditionals.push((self.depth, words.next() == Some(b"0"))),
            b"else" | b"elif" | b"elifdef" | b"elifndef"
                if let Some((depth, is_off)) = self.conditionals.last_mut() =>
            {
                (self.depth, *is_off) = (*depth, false);
            }
            b"define" if self.finds_bodies => self.outline.macros.extend(words.next().map(word_id)),
            b"endif" if let Some((depth, true)) = self.conditionals.pop() => self.depth = depth,
            _ => {}
        }
        self.open.take_if(|open| self.depth.braces <= open.braces);
        if let Some(open) = &mut self.open {
            let is_branch = name.starts_with(b"el") || name == b"endif";
            open.is_spoilt |= is_include || is_branch && level <= open.conditionals;
            open.directives.push(start as u32..self.at as u32);
        }
        self.has_pending_include |= is_include;
        // A precompiled header would not pass it on.
        self.has_line_directive |= name == b"line" || name.first().is_some_and(u8::is_ascii_digit);
        let is_leading = self.conditionals.is_empty()
            && !self.has_line_directive
            && self.layout.iter().all(|&byte| is_blank(byte));
        if is_leading && std::mem::take(&mut self.has_pending_include) && self.at < self.text.len() {
            self.outline.include_ends.push(self.at as u32 + 1);
        }
    }
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | 0x0b | 0x0c | HIDDEN_NEWLINE)
}

fn next(text: &[u8], from: usize, set: &[bool; 256]) -> usize {
    text[from..].iter().position(|&byte| set[usize::from(byte)]).map_or(text.len(), |found| from + found)
}

/// Whether a backslash joins the next line to the one that ends here.
fn is_spliced(text: &[u8], newline: usize) -> bool {
    text[..newline].iter().rfind(|&&byte| !is_blank(byte)) == Some(&b'\\')
}

fn line_end(text: &[u8], from: usize) -> usize {
    let mut ends = memchr_iter(b'\n', &text[from..]).map(|found| from + found);
    ends.find(|&end| !is_spliced(text, end)).unwrap_or(text.len())
}

fn comment_end(text: &[u8], start: usize) -> usize {
    let mut slashes =
        memchr_iter(b'/', text.get(start + 3..).unwrap_or_default()).map(|found| start + 3 + found);
    slashes.find(|&slash| text[slash - 1] == b'*').map_or(text.len(), |slash| slash + 1)
}

fn directive_end(text: &[u8], mut at: usize) -> usize {
    loop {
        at = next(text, at, &IS_SPECIAL_IN_DIRECTIVE);
        at = match text[at..] {
            [b'\n', ..] if is_spliced(text, at) => at + 1,
            [] | [b'\n', ..] => return at,
            [b'/', b'/', ..] => line_end(text, at),
            [b'/', b'*', ..] => comment_end(text, at),
            [b'/', ..] => at + 1,
            _ => literal_end(text, at),
        };
    }
}

/// Takes the offset of a quote. A literal that is not closed ends with its line, and a digit separator is none.
pub fn literal_end(text: &[u8], start: usize) -> usize {
    let is_in_prefix = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'\'');
    let prefix = &text[start - text[..start].iter().rev().take_while(is_in_prefix).take(80).count()..start];
    let quote = text[start];
    if quote == b'\'' && prefix.first().is_some_and(u8::is_ascii_digit) {
        return start + 1;
    }
    if quote == b'"'
        && matches!(prefix, b"R" | b"LR" | b"uR" | b"UR" | b"u8R")
        && let Some(open) = memchr(b'(', &text[start..text.len().min(start + 18)])
    {
        let close = [b")", &text[start + 1..start + open], b"\""].concat();
        return memmem::find(&text[start..], &close).map_or(text.len(), |found| start + found + close.len());
    }
    let mut at = start + 1;
    loop {
        match text[at.min(text.len())..] {
            [b'\\', b'\r', b'\n', ..] => at += 3,
            [b'\\', ..] => at += 2,
            [] | [b'\n', ..] => return at.min(text.len()),
            [byte, ..] if byte == quote => return at + 1,
            _ => at += 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bodies(text: &str) -> Vec<&str> {
        let candidates = Outline::new(text.as_bytes()).candidates;
        candidates.iter().map(|it| text[it.range.start as usize..it.range.end as usize].trim()).collect()
    }

    fn layouts(text: &str) -> Vec<u64> {
        let outline = Outline::new(text.as_bytes());
        outline.candidates.iter().map(|candidate| candidate.layout).chain([outline.layout]).collect()
    }

    #[test]
    fn braces_in_comments_literals_and_directives_do_not_count() {
        let body = "/* } */ // }\\\n}\n'}'; \"\\\"}\"; 1'0; R\"x(\"})x\";\n#define A } /*\n*/ }\nx;";
        assert_eq!(bodies(&format!("\u{feff}#if A {{\nint f(void) {{ {body} }}\n#endif\n")), [body]);
        assert_eq!(
            bodies("int f(a) int a; { a; }\r\nstruct s { int a; };\nint g() { b; } /**/\n"),
            ["a;", "b;"]
        );
    }

    #[test]
    fn a_candidate_holds_whole_conditionals_and_no_include() {
        let branches = "#if A\nif (a) {\n#else\nif (b) {\n#endif\n}";
        assert_eq!(bodies(&format!("extern \"C\" {{\nf() {{\n{branches}\n}}\n}}")), [branches]);
        assert_eq!(bodies("#if A\nf(a) {\n#else\nf(b) {\n#endif\nif (a) { x; }\n}\ng() {\ny;\n}"), ["y;"]);
        assert_eq!(
            bodies("f() {\n#include \"x\"\n}\ng() { x; } int y;\n#if 0\n{ (\n#endif\nh() { z; }"),
            ["z;"]
        );
    }

    #[test]
    fn a_layout_has_the_columns_of_tokens_and_the_lines_in_parentheses() {
        let plain = layouts("int a;\nf() {\n  g(1,\n    2);\n}\n");
        assert_eq!(
            layouts("// a\n#define B\nint a; /* \n */\n\nf() {\n\n/**/\n  g(1, // b\n/**/2);\n}\n"),
            plain
        );
        for moved in ["int a;\nf() {\n   g(1,\n    2);\n}\n", "int a;\nf() {\n  g(1,\n\n    2);\n}\n"] {
            assert!(layouts(moved)[0] != plain[0] && layouts(moved)[1] == plain[1]);
        }
    }

    #[test]
    fn the_leading_includes_end_outside_any_conditional() {
        let leading = "// a\n#define A\n#include <a>\n#if B\n#include <b>\n#endif\n";
        let end = |rest: &str| {
            Outline::without_bodies(format!("{leading}{rest}").as_bytes()).include_ends[1] as usize
        };
        assert_eq!(
            [end("#define C\nint x;\n#include <c>\n"), end("#if D\n#include <d>\nint y;\n#endif\n")],
            [leading.len(); 2]
        );
    }
}
