//! The text that clang compiled, as tokens. Debug metadata gives a declaration a line but no column, so its name
//! must be found there.

use std::path::{Path, PathBuf};

use syntax::{TextRange, TextSize, common_prefix, common_suffix};

use super::{Sections, Site};
use crate::{Encoding, Lines, Position, text_range};

const STATEMENTS: [&str; 5] = ["for", "if", "while", "switch", "catch"];

/// After these, a name is a member or a tag.
const NOT_BEFORE_A_VARIABLE: [&str; 7] = [".", "->", "::", "struct", "union", "enum", "class"];

/// Of a raw string, with its quote and its bracket. No token depends on more text past its end.
const LONGEST_DELIMITER: usize = 18;

pub struct Text {
    pub path: PathBuf,
    pub text: String,
    sections: Sections,
    lines: Lines,
    tokens: Vec<TextRange>,
}

impl Text {
    pub fn new(path: PathBuf, text: String) -> Text {
        Text {
            path,
            sections: Sections::new(&text),
            lines: Lines::new(&text, Encoding::Utf8),
            tokens: tokens(&text),
            text,
        }
    }

    /// Another version, of which it reads only the part from the first difference to the last.
    pub fn edited(&self, path: PathBuf, text: String) -> Text {
        let head = text.floor_char_boundary(common_prefix(&self.text, &text));
        let tail = common_suffix(&self.text[head..], &text[head..]);
        let end = text.ceil_char_boundary(text.len() - tail);
        let (deleted, inserted) =
            (text_range(&(head..self.text.len() + end - text.len())), text_range(&(head..end)));
        let moved = |token: TextRange| token - deleted.len() + inserted.len();

        let mut tokens = Vec::with_capacity(self.tokens.len() + 64);
        let kept = self.tokens.partition_point(|token| usize::from(token.end()) + LONGEST_DELIMITER < head);
        tokens.extend(&self.tokens[..kept]);
        let mut later = &self.tokens[self.tokens.partition_point(|token| token.start() < deleted.end())..];
        for token in tokens_from(&text, tokens.last().map_or(0, |last: &TextRange| last.end().into())) {
            later = &later[later.iter().take_while(|&&old| moved(old).start() < token.start()).count()..];
            if later.first().is_some_and(|&old| moved(old) == token) {
                tokens.extend(later.iter().map(|&old| moved(old)));
                break;
            }
            tokens.push(token);
        }
        let mut lines = self.lines.clone();
        lines.edit(&text, deleted, inserted.len());
        Text { path, sections: Sections::new(&text), text, lines, tokens }
    }

    /// What turns the lines of one of clang's files into this one's, if it is this one or a part of it.
    pub fn shift(&self, file: &Path) -> Option<i64> {
        self.sections.shift(&self.path, file)
    }

    /// Counts from 1.
    pub fn line_number(&self, offset: TextSize) -> u32 {
        self.lines.number(offset)
    }

    /// Takes clang's line and column, which count from 1.
    pub fn offset(&self, line: u32, column: u32) -> TextSize {
        let position = Position { line: line.saturating_sub(1), column: column.saturating_sub(1) };
        self.lines.offset(&self.text, position)
    }

    /// The token at a site in this file. `None` if the file has none there.
    pub fn range(&self, site: &Site) -> Option<TextRange> {
        let token = match &site.name {
            Some(name) if site.column == 0 => self.head(name, site.line),
            _ => self.token(self.offset(site.line, site.column)),
        };
        token.filter(|token| self.lines.number(token.start()) == site.line)
    }

    /// The line that holds an offset, without its end.
    pub fn line(&self, offset: TextSize) -> TextRange {
        let line = self.lines.range(&self.text, self.lines.number(offset) - 1);
        TextRange::at(line.start(), TextSize::of(self.text[line].trim_end_matches(['\r', '\n'])))
    }

    /// The token that holds an offset, or else the next.
    pub fn token(&self, offset: TextSize) -> Option<TextRange> {
        self.tokens.get(self.index(offset)).copied()
    }

    /// Whether a name at this token could be a variable's.
    pub fn may_be_variable(&self, token: TextRange) -> bool {
        !NOT_BEFORE_A_VARIABLE.contains(&self.word(self.index(token.start()).wrapping_sub(1)))
    }

    /// The name of a variable whose scope starts at `scope`. `None` if it is only in a macro's definition.
    pub fn declaration(&self, name: &str, line: u32, scope: TextSize) -> Option<TextRange> {
        let (on_line, scope) = (self.tokens_on(line), self.index(scope));
        let is_macro = on_line.contains(&scope) && is_name(self.word(scope)) && self.word(scope + 1) == "(";
        let end = if is_macro && !STATEMENTS.contains(&self.word(scope)) {
            self.closer(scope + 2)
        } else {
            // All the arguments of a macro count as being on its first line.
            let open = on_line.clone().filter(|&index| self.word(index) == "(");
            open.map(|open| self.closer(open + 1)).find(|&end| end >= on_line.end).unwrap_or(on_line.end)
        };
        let is_type = |next: &str| {
            matches!(next, "*" | "&" | "<" | "::") || is_name(next) && next != "asm" && !is_shouted(next)
        };
        let mut names = (on_line.start.max(scope)..end).filter(|&index| self.word(index) == name);
        let found =
            names.find(|&index| self.may_be_variable(self.tokens[index]) && !is_type(self.word(index + 1)));
        found.map(|index| self.tokens[index])
    }

    /// Where the scope of the variable that is declared at `name` ends.
    pub fn scope_end(&self, name: TextRange) -> TextSize {
        let mut end = self.closer(self.index(name.start()));
        // In the head of a function or a statement, it lasts through the body.
        if self.word(end) != "}" {
            while !matches!(self.word(end), "{" | ";" | "") {
                end = if self.word(end) == "(" { self.closer(end + 1) } else { end + 1 };
            }
            end = if self.word(end) == "{" { self.closer(end + 1) } else { end };
        }
        self.tokens.get(end).map_or(TextSize::of(&self.text), |token| token.end())
    }

    /// A function's name; or the bracket of a lambda, or else the macro that defines it.
    pub fn head(&self, name: &str, line: u32) -> Option<TextRange> {
        let name = name.trim_start_matches('~');
        let (name, on_line) = (&name[..name_length(name)], self.tokens_on(line));
        let find = |is_it: &dyn Fn(usize) -> bool| on_line.clone().find(|&index| is_it(index));
        let starts_value =
            |index: usize| matches!(self.word(index.wrapping_sub(1)), "=" | "(" | "," | "return");
        let found = find(&|index| self.word(index) == name && self.word(index + 1) == "(")
            .or_else(|| find(&|index| self.word(index) == name))
            .or_else(|| find(&|index| name == "operator" && self.word(index) == "[" && starts_value(index)));
        found.or(on_line.clone().next()).map(|index| self.tokens[index])
    }

    /// From the line of a function's head to the end of the body that opens at `body_line`.
    pub fn function(&self, head: TextRange, body_line: u32) -> TextRange {
        let (own, on_line) = (self.index(head.start()), self.tokens_on(body_line));
        let open = (on_line.start.max(own)..on_line.end).find(|&index| {
            // A constructor's initialisers may have braces too.
            self.word(index) == "{" && !matches!(self.word(self.closer(index + 1) + 1), "," | "{")
        });
        let last = open.map_or(on_line.end.max(own + 1) - 1, |open| self.closer(open + 1));
        let start = if &self.text[head] == "[" {
            head.start()
        } else {
            self.offset(self.lines.number(head.start()), 1)
        };
        TextRange::new(start, self.tokens.get(last).map_or(TextSize::of(&self.text), |token| token.end()))
    }

    fn index(&self, offset: TextSize) -> usize {
        self.tokens.partition_point(|token| token.end() <= offset)
    }

    fn tokens_on(&self, line: u32) -> std::ops::Range<usize> {
        let line = self.lines.range(&self.text, line.saturating_sub(1));
        self.index(line.start())..self.index(line.end())
    }

    /// Empty past either end.
    fn word(&self, index: usize) -> &str {
        self.tokens.get(index).map_or("", |&token| &self.text[token])
    }

    /// The first closing bracket from `start` on that no bracket from there on opens.
    fn closer(&self, start: usize) -> usize {
        let mut depth = 0;
        let closes = |&index: &usize| {
            match self.text.as_bytes()[usize::from(self.tokens[index].start())] {
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth -= 1,
                _ => {}
            }
            depth < 0
        };
        (start..self.tokens.len()).find(closes).unwrap_or(self.tokens.len())
    }
}

/// Of the name or number that the text starts with.
pub fn name_length(text: &str) -> usize {
    let ends = |each: char| each.is_ascii() && !each.is_ascii_alphanumeric() && each != '_' && each != '$';
    text.find(|each: char| ends(each) || each.is_whitespace()).unwrap_or(text.len())
}

fn is_name(word: &str) -> bool {
    name_length(word) > 0
}

/// As attributes are, and the macros that stand for them.
fn is_shouted(name: &str) -> bool {
    name.starts_with("__") || name.len() > 2 && !name.contains(char::is_lowercase)
}

pub(super) fn tokens(text: &str) -> Vec<TextRange> {
    tokens_from(text, 0).collect()
}

/// Takes the text's start, or the end of a token.
fn tokens_from(text: &str, start: usize) -> impl Iterator<Item = TextRange> {
    let mut rest = if start == 0 { text.trim_start_matches('\u{feff}') } else { &text[start..] };
    std::iter::from_fn(move || {
        loop {
            let next = Some(rest.trim_start()).filter(|next| !next.is_empty())?;
            let (start, length) = (text.len() - next.len(), token_length(next));
            rest = &next[length..];
            if !next.starts_with("//") && !next.starts_with("/*") {
                return Some(text_range(&(start..start + length)));
            }
        }
    })
}

/// A comment counts as a token.
fn token_length(text: &str) -> usize {
    let through =
        |from: usize, end: &str| text[from..].find(end).map_or(text.len(), |at| from + at + end.len());
    match (text.as_bytes(), name_length(text)) {
        ([b'/', b'*', ..], _) => through(2, "*/"),
        ([b'/', b'/', ..], _) => within_line(text, b'\n'),
        (&[quote @ (b'"' | b'\''), ..], _) => within_line(text, quote),
        ([b'.', b'.', b'.', ..], _) => 3,
        ([b'-', b'>', ..] | [b':', b':', ..], _) => 2,
        (_, 0) => 1,
        ([b'0'..=b'9', ..], _) => text
            .find(|each: char| !each.is_ascii_alphanumeric() && !"'.".contains(each))
            .unwrap_or(text.len()),
        (_, length) if matches!(&text[..length], "R" | "LR" | "uR" | "UR" | "u8R") => {
            let delimiter =
                text[length..text.floor_char_boundary(length + LONGEST_DELIMITER)].strip_prefix('"');
            let delimiter = delimiter.and_then(|raw| raw.split_once('('));
            delimiter.map_or(length, |(delimiter, _)| through(length, &format!("){delimiter}\"")))
        }
        (_, length) => length,
    }
}

/// Up to `last` or the end of the line, unless a backslash escapes it.
fn within_line(text: &str, last: u8) -> usize {
    let (bytes, mut at) = (text.as_bytes(), 1);
    loop {
        match bytes[at.min(bytes.len())..] {
            [] => return bytes.len(),
            [b'\\', b'\r', b'\n', ..] => at += 3,
            [b'\\', ..] => at += 2,
            [byte, ..] if byte == last => return at + 1,
            [b'\n' | b'\r', ..] => return at,
            _ => at += 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_literals_hide_names() {
        let text = "\u{feff}a/*b*/'c'\"d\\\"e\"// f\\\r\n g\r\nit's\nR\"x(h)\")x\" 1'0.5f p->größe ...";
        let words: Vec<&str> = tokens(text).into_iter().map(|token| &text[token]).collect();
        let literals = ["a", "'c'", "\"d\\\"e\"", "it", "'s", "R\"x(h)\")x\"", "1'0.5f"];
        assert_eq!(words, [&literals[..], &["p", "->", "größe", "..."]].concat());
    }

    #[test]
    fn an_edited_text_equals_a_fresh_one() {
        let (mut random, mut text) = (fastrand::Rng::with_seed(0), Text::new(PathBuf::new(), String::new()));
        let pieces = "/*|*/|//|\\|\"|'|R\"x|(|)x\"|\n|\n|\r|é|è|😀|\u{feff}|1|.|-|>| |a long name".split('|');
        let pieces: Vec<_> = pieces.collect();
        for _ in 0..20_000 {
            let mut new = text.text.clone();
            let start = new.floor_char_boundary(random.usize(..=new.len()));
            let end = new.floor_char_boundary(start + random.usize(..=new.len() / 30));
            let inserted: String =
                (0..random.usize(..4)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            new.replace_range(start..end, &inserted);
            let fresh = Text::new(PathBuf::new(), new.clone());
            text = text.edited(PathBuf::new(), new);
            let last_line = |text: &Text| text.line(TextSize::of(&text.text));
            assert_eq!(
                (&text.tokens, last_line(&text)),
                (&fresh.tokens, last_line(&fresh)),
                "{:?}",
                text.text
            );
        }
    }

    #[test]
    fn any_text_has_tokens() {
        let mut random = fastrand::Rng::with_seed(0);
        for _ in 0..2000 {
            let pieces =
                ["/", "*", "\\", "\"", "'", "R", "(", ")", "\n", "\r", "é", "😀", "\u{a0}", "1", "."];
            let text: String = (0..random.usize(..12)).flat_map(|_| random.choice(pieces)).collect();
            assert!(tokens(&text).iter().all(|&token| !text[token].is_empty()), "{text:?}");
        }
    }
}
