//! What names and strings stand for, without their sigils, quotes and escapes.

use std::borrow::Cow;

/// `%7` is a number, and `%"7"` is not.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Name<'a> {
    Number(u32),
    Text(Cow<'a, [u8]>),
}

impl<'a> Name<'a> {
    /// From a token that starts with a sigil.
    #[inline]
    pub fn new(token: &'a str) -> Name<'a> {
        Name::bare(&token[1..])
    }

    /// From a token that ends with a colon.
    pub fn of_label(token: &'a str) -> Name<'a> {
        Name::bare(&token[..token.len() - 1])
    }

    #[inline]
    fn bare(name: &'a str) -> Name<'a> {
        match name.parse() {
            Ok(number) => Name::Number(number),
            Err(_) => Name::Text(unescape(name)),
        }
    }

    pub fn into_bytes(self) -> Cow<'a, [u8]> {
        match self {
            Name::Number(number) => number.to_string().into_bytes().into(),
            Name::Text(text) => text,
        }
    }
}

/// The bytes by which an item is looked up, from a token that names it. A numbered global gets the name that
/// it will have in the object file.
pub fn key(token: &str) -> Cow<'_, [u8]> {
    match token.as_bytes() {
        [b'@', digits @ ..] if digits.iter().all(u8::is_ascii_digit) => {
            [b"__unnamed_", digits].concat().into()
        }
        _ => unescape(&token[1..]),
    }
}

/// How a name that is not a number is written after its sigil, in quotes if it needs them.
pub fn spell(name: &str) -> String {
    let is_plain = |c: char| c.is_ascii() && super::skip::is_name_byte(c as u8);
    if name.chars().all(is_plain) && name.starts_with(|c: char| !c.is_ascii_digit()) {
        return name.into();
    }
    let escaped = name.chars().map(|c| match c {
        '"' | '\\' | '\0'..='\x1f' => format!("\\{:02X}", c as u8),
        _ => c.into(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

/// The bytes of a string token or a bare name.
#[inline]
pub fn unescape(token: &str) -> Cow<'_, [u8]> {
    let [b'"', inner @ .., b'"'] = token.as_bytes() else { return token.as_bytes().into() };
    if !inner.contains(&b'\\') {
        return inner.into();
    }
    let mut bytes = Vec::with_capacity(inner.len());
    bytes.extend(decoded(inner).map(|(byte, _)| byte));
    bytes.into()
}

/// Where in a string token the byte at `offset` of its value is written.
pub fn escaped_offset(token: &str, offset: usize) -> usize {
    let [b'"', inner @ .., b'"'] = token.as_bytes() else { return 0 };
    token.floor_char_boundary(1 + decoded(inner).take(offset).map(|(_, width)| width).sum::<usize>())
}

/// Each byte, with the length of its spelling.
fn decoded(mut rest: &[u8]) -> impl Iterator<Item = (u8, usize)> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    std::iter::from_fn(move || {
        let (byte, width) = match *rest {
            [] => return None,
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] => {
                digit(high).zip(digit(low)).map_or((b'\\', 1), |(high, low)| ((high << 4 | low) as u8, 3))
            }
            [byte, ..] => (byte, 1),
        };
        rest = &rest[width..];
        Some((byte, width))
    })
}
