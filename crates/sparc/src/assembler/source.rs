//! Cutting text into statements.

use super::{Cursor, Result, fail};

/// A copy of the same length, with comments blanked and a line for each statement. Also says whether GNU as
/// knows all that was blanked, as it does not a `//` comment or a byte-order mark.
pub(super) fn without_comments(text: &str) -> Result<(String, bool)> {
    let mut is_portable = true;
    let mut clean = String::with_capacity(text.len());
    let mut rest = text;
    let mut at_start = true;
    while let Some(first) = rest.chars().next() {
        let comment = match first {
            '/' if rest.starts_with("/*") => match rest[2..].find("*/") {
                Some(end) => end + 4,
                None => return fail(clean.len(), "this comment is never closed"),
            },
            '!' | '#' | '/' if first == '!' || first == '#' && at_start || rest.starts_with("//") => {
                rest.find('\n').unwrap_or(rest.len())
            }
            '\u{feff}' => first.len_utf8(),
            _ => 0,
        };
        if comment > 0 {
            is_portable &= first.is_ascii() && !rest.starts_with("//");
            clean.extend(std::iter::repeat_n(' ', comment));
            rest = &rest[comment..];
            continue;
        }
        let (token, after) = rest.split_at(token_length(rest));
        clean.push_str(if first == ';' { "\n" } else { token });
        at_start = matches!(first, ';' | '\n' | ':') || at_start && first.is_ascii_whitespace();
        rest = after;
    }
    Ok((clean, is_portable))
}

/// Of the string, the character constant or else the character that the text starts with.
pub(super) fn token_length(text: &str) -> usize {
    let mut characters = text.chars();
    let first = characters.next();
    if let Some(quote @ ('"' | '\'')) = first {
        let mut next = || if characters.as_str().starts_with('\n') { None } else { characters.next() };
        while let Some(character) = next() {
            if character == '\\' {
                next();
            }
            if character == '"' || quote == '\'' {
                break;
            }
        }
        // A character constant's closing quote is optional.
        if quote == '\'' && characters.as_str().starts_with('\'') {
            characters.next();
        }
    }
    text.len() - characters.as_str().len()
}

/// Each label is a statement of its own, and none is empty.
pub(super) fn statements(mut text: Cursor) -> Vec<Cursor> {
    let mut statements = Vec::new();
    while !text.is_empty() {
        let mut line = text.split(text.rest().find('\n').unwrap_or(text.rest().len()));
        loop {
            let mut after = line;
            let is_named = !after.word().is_empty() || after.string().is_ok();
            if !(is_named && after.eat(":")) {
                break;
            }
            statements.push(line.split(line.rest().len() - after.rest().len()));
        }
        statements.extend((!line.is_empty()).then_some(line));
    }
    statements
}
