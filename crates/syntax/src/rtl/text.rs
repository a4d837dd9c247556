//! What names and strings stand for, without their quotes and escapes.

use std::borrow::Cow;
use std::ops::Range;

/// The bytes by which an item is looked up, from a word or string that names it.
pub fn key(token: &str) -> Cow<'_, [u8]> {
    let bytes = token.starts_with('"').then(|| unescape(token).ok()).flatten();
    bytes.map_or(token.as_bytes().into(), Cow::Owned)
}

/// How a symbol's name is written, in quotes if it needs them.
pub fn spell(name: &str) -> String {
    if super::is_word(name) {
        return name.into();
    }
    let escaped = name.chars().map(|c| match c {
        '"' | '\\' => format!("\\{c}"),
        '\0'..='\x1f' => format!("\\x{:02x}", c as u8),
        _ => c.into(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

/// The bytes of a string or character token, or else where it has an escape that does not exist.
pub fn unescape(token: &str) -> Result<Vec<u8>, Range<usize>> {
    decoded(token).map(|(at, byte)| byte.ok_or_else(|| at..token.ceil_char_boundary(at + 2))).collect()
}

/// Where in a string token the byte at `offset` of its value is written.
pub fn escaped_offset(token: &str, offset: usize) -> usize {
    token.floor_char_boundary(decoded(token).nth(offset).map_or(token.len() - 1, |(at, _)| at))
}

/// Each byte, after where its spelling starts.
fn decoded(token: &str) -> impl Iterator<Item = (usize, Option<u8>)> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let mut at = 1;
    std::iter::from_fn(move || {
        let (byte, width) = match *token.as_bytes().get(at..token.len() - 1)? {
            [] => return None,
            [b'\\', b'x', high, low, ..] => {
                (digit(high).zip(digit(low)).map(|(high, low)| (high << 4 | low) as u8), 4)
            }
            [b'\\', b'0', ..] => (Some(0), 2),
            [b'\\', b'n', ..] => (Some(b'\n'), 2),
            [b'\\', b'r', ..] => (Some(b'\r'), 2),
            [b'\\', b't', ..] => (Some(b'\t'), 2),
            [b'\\', byte @ (b'\\' | b'"' | b'\''), ..] => (Some(byte), 2),
            [b'\\', ..] => (None, 2),
            [byte, ..] => (Some(byte), 1),
        };
        at += width;
        Some((at - width, byte))
    })
}
