//! Finds where names, comments, strings and bracketed groups end, without making tokens.
//!
//! A string or group that is never closed ends before the next line that can only start an item. So broken
//! text harms one item, and no search looks further than the start of the next.

use memchr::{memchr2, memmem};

static NAME_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < table.len() {
        table[byte] = matches!(byte as u8, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'$' | b'.' | b'_' | 0x80..);
        byte += 1;
    }
    table
};

#[inline]
pub(super) fn is_name_byte(byte: u8) -> bool {
    NAME_BYTES[usize::from(byte)]
}

#[inline]
pub(super) fn name_end(text: &[u8], mut position: usize) -> usize {
    while position < text.len() && is_name_byte(text[position]) {
        position += 1;
    }
    position
}

pub(super) fn line_end(text: &[u8], position: usize) -> usize {
    memchr2(b'\n', b'\r', &text[position..]).map_or(text.len(), |length| position + length)
}

pub(super) fn block_comment_end(text: &[u8], start: usize) -> Option<usize> {
    memmem::find(&text[start + 2..], b"*/").map(|length| start + length + 4)
}

/// The position past the closing quote, or else where the next item starts.
pub(super) fn string_end(text: &[u8], quote: usize) -> Result<usize, usize> {
    let mut position = quote + 1;
    while let Some(length) = memchr2(b'"', b'\n', &text[position..]) {
        position += length + 1;
        if text[position - 1] == b'"' {
            return Ok(position);
        } else if starts_item(&text[position..]) {
            return Err(position);
        }
    }
    Err(text.len())
}

/// The position past the bracket that closes the one at `start`, or else where the next item starts.
pub(super) fn group_end(text: &[u8], start: usize) -> usize {
    let open = text[start];
    let close = if open == b'(' { b')' } else { open + 2 };
    let (mut position, mut depth) = (start + 1, 1_usize);
    while let Some(stop) = next_stop(text, position, open, close) {
        position = stop + 1;
        match text[stop] {
            b';' => position = line_end(text, position),
            b'/' if text.get(position) == Some(&b'*') => {
                position = block_comment_end(text, stop).unwrap_or(text.len());
            }
            b'"' => match string_end(text, stop) {
                Ok(end) => position = end,
                Err(next_item) => return next_item,
            },
            b'\n' | b' ' | b'\t' if starts_item(&text[position..]) => return position,
            byte if byte == open => depth += 1,
            byte if byte == close && depth == 1 => return position,
            byte if byte == close => depth -= 1,
            _ => {}
        }
    }
    text.len()
}

/// The next byte that `group_end` must look at. Nearly all of a file passes through here, so the test has no
/// branches and runs on a fixed number of bytes, which compiles to vector instructions.
fn next_stop(text: &[u8], start: usize, open: u8, close: u8) -> Option<usize> {
    const STEP: usize = 16;
    const WINDOW: usize = STEP + 3;
    let stops = |window: &[u8; WINDOW]| {
        u128::from_le_bytes(std::array::from_fn(|index| {
            let (byte, next, third) = (window[index], window[index + 1], window[index + 3]);
            let delimiter =
                (byte == open) | (byte == close) | (byte == b'"') | (byte == b';') | (byte == b'/');
            // A digit starts a label, and never an item.
            let unindented_line = (byte == b'\n') & (next > b' ') & (next.wrapping_sub(b'0') > 9);
            let maybe_define = (byte <= b' ') & (next == b'd') & (third == b'f');
            u8::from(delimiter | unindented_line | maybe_define).wrapping_neg()
        }))
    };
    let mut position = start;
    while position < text.len() {
        let found = match text[position..].first_chunk() {
            Some(window) => stops(window),
            None => stops(&padded(&text[position..])),
        };
        if found != 0 {
            return Some(position + found.trailing_zeros() as usize / 8);
        }
        position += STEP;
    }
    None
}

#[cold]
fn padded<const LENGTH: usize>(tail: &[u8]) -> [u8; LENGTH] {
    std::array::from_fn(|index| tail.get(index).copied().unwrap_or(0))
}

/// Whether a line that starts this way can be nothing but an item.
fn starts_item(line: &[u8]) -> bool {
    match line.first() {
        Some(b'@' | b'$' | b'!') => after_equals(line).is_some(),
        Some(b'%') => after_equals(line).is_some_and(|rest| starts_with_word(rest, b"type")),
        Some(b'd') => starts_with_word(line, b"define") || starts_with_word(line, b"declare"),
        Some(b'a') => starts_with_word(line, b"attributes"),
        _ => false,
    }
}

fn starts_with_word(text: &[u8], word: &[u8]) -> bool {
    text.strip_prefix(word).is_some_and(|rest| rest.first().is_none_or(u8::is_ascii_whitespace))
}

/// What follows `name =` at the start of a line.
fn after_equals(line: &[u8]) -> Option<&[u8]> {
    let end = match line.get(1)? {
        b'"' => memchr2(b'"', b'\n', &line[2..])? + 3,
        _ => name_end(line, 1),
    };
    let rest = unindented(&line[end..]).strip_prefix(b"=")?;
    (end > 1 && line[end - 1] != b'\n').then(|| unindented(rest))
}

fn unindented(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()..]
}
