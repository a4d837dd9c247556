//! Sees through `#line`.
//!
//! After such a directive, clang's lines are not the buffer's, and two stretches may even share them. So clang gets the
//! text with a file name of its own in each directive. The numbers stay, since `__LINE__` can change the code.

use std::borrow::Cow;
use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use memchr::{memchr_iter, memrchr};

/// A section's position follows it.
const NAME: &str = "/resparc-section-";

/// What follows each line directive.
#[derive(Default)]
pub struct Sections(Vec<Section>);

struct Section {
    /// Of the directive's file name and flags, if it has any.
    name: Range<usize>,
    /// What must be added to clang's lines to give the buffer's.
    shift: i64,
}

impl Sections {
    pub fn new(text: &str) -> Sections {
        let (mut sections, mut line, mut counted) = (Vec::new(), 1, 0);
        for hash in memchr_iter(b'#', text.as_bytes()) {
            let Some((number, name)) = directive(text, hash) else { continue };
            line += memchr_iter(b'\n', &text.as_bytes()[counted..hash]).count() as i64;
            counted = hash;
            sections.push(Section { name, shift: line + 1 - i64::from(number) });
        }
        Sections(sections)
    }

    /// The text that clang is to get.
    pub fn named<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.0.is_empty() {
            return text.into();
        }
        let (mut named, mut done) = (String::with_capacity(text.len()), 0);
        for (position, Section { name, .. }) in self.0.iter().enumerate() {
            named.extend([&text[done..name.start], &format!(" \"{NAME}{position}\"")]);
            done = name.end;
        }
        (named + &text[done..]).into()
    }

    /// What must be added to the lines of one of clang's files, if that is the buffer at `own` or a part of it.
    pub fn shift(&self, own: &Path, file: &Path) -> Option<i64> {
        match file.to_str().and_then(|file| file.strip_prefix(NAME)) {
            Some(position) => Some(self.0.get(position.parse::<usize>().ok()?)?.shift),
            None => (file == own || normal(file) == own).then_some(0),
        }
    }
}

/// A header may be reached through `..`.
pub fn normal(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut path, part| {
        if part == Component::ParentDir {
            _ = path.pop()
        } else {
            path.push(part)
        }
        path
    })
}

/// Zero, which is no line, stays.
pub fn shifted(line: u32, shift: i64) -> u32 {
    if line == 0 { 0 } else { u32::try_from(i64::from(line) + shift).unwrap_or(0) }
}

/// The number of the directive that starts at a `#`, and where its name and flags are.
fn directive(text: &str, hash: usize) -> Option<(u32, Range<usize>)> {
    let blanks = |text| str::trim_start_matches(text, [' ', '\t']);
    let digits = |text| str::trim_start_matches(text, |each: char| each.is_ascii_digit());
    let rest = blanks(&text[hash + 1..]);
    let rest = blanks(rest.strip_prefix("line").unwrap_or(rest));
    let number = rest[..rest.len() - digits(rest).len()].parse().ok()?;
    let line = &text[memrchr(b'\n', &text.as_bytes()[..hash]).map_or(0, |end| end + 1)..hash];
    blanks(line.trim_start_matches('\u{feff}')).is_empty().then_some(())?;

    let (start, mut rest) = (text.len() - digits(rest).len(), digits(rest));
    if let Some(quoted) = blanks(rest).strip_prefix('"') {
        let mut is_escaped = false;
        let is_end = |each| !std::mem::replace(&mut is_escaped, each == '\\') && each == '"' || each == '\n';
        rest = quoted[quoted.find(is_end)?..].strip_prefix('"')?;
        rest = rest.trim_start_matches([' ', '\t', '1', '2', '3', '4']);
    }
    let is_whole = rest.is_empty() || blanks(rest).starts_with(['\r', '\n', '/']);
    is_whole.then_some((number, start..text.len() - rest.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_directive_gets_a_name_and_keeps_its_number() {
        let text = "a\n#line 7\r\n # 20 \"x\\\".c\" 2 3\nb #line 1\n#line N\n#line 1 \"y\" // c\n#1st\n";
        let sections = Sections::new(text);
        let named = "a\n#line 7 \"@0\"\r\n # 20 \"@1\"\nb #line 1\n#line N\n#line 1 \"@2\"// c\n#1st\n";
        assert_eq!(sections.named(text), named.replace('@', NAME));
        let shift = |file: &str| sections.shift("/a.c".as_ref(), file.replace('@', NAME).as_ref());
        assert_eq!(
            ["/b/../a.c", "@0", "@1", "@2", "@3", "/b.c"].map(shift),
            [Some(0), Some(-4), Some(-16), Some(6), None, None]
        );
    }
}
