//! Finds the names and numbers by which one item of IR refers to another.

use std::ops::Range;

use memchr::memchr;

#[derive(Clone, Copy)]
pub enum Mention<'a> {
    Symbol(&'a str),
    /// Or a local value that has a name.
    Type(&'a str),
    Group(u32),
    Node(u32),
    /// A comment, or the offset in the source that clang gives to inline assembly.
    Noise,
}

const SOURCE_OFFSET: &str = "!srcloc !";

const IS_SIGIL: [bool; 256] = crate::byte_set(b"@%#!\";");

/// Each range holds the sigil too.
pub fn mentions(text: &str) -> impl Iterator<Item = (Range<usize>, Mention<'_>)> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        loop {
            let start = at + bytes.get(at..)?.iter().position(|&byte| IS_SIGIL[usize::from(byte)])?;
            at = start + 1;
            let mention = match (bytes[start], bytes.get(at)?) {
                (b'%', b'0'..=b'9') => continue,
                (b'!', b'0'..=b'9') => Mention::Node(number(bytes, &mut at)),
                (b'#', b'0'..=b'9') => Mention::Group(number(bytes, &mut at)),
                (sigil @ (b'@' | b'%'), _) => {
                    let name = name(&text[at..]);
                    at += name.len();
                    if sigil == b'@' { Mention::Symbol(name) } else { Mention::Type(name) }
                }
                (b'"', _) => {
                    at += memchr(b'"', &bytes[at..])? + 1;
                    continue;
                }
                (b';', _) => {
                    at += memchr(b'\n', &bytes[at..]).unwrap_or(bytes.len() - at);
                    return Some((text[..start].trim_end_matches(' ').len()..at, Mention::Noise));
                }
                (_, b's') if text[start..].starts_with(SOURCE_OFFSET) && text[..start].ends_with(", ") => {
                    at = start + SOURCE_OFFSET.len();
                    number(bytes, &mut at);
                    return Some((start - ", ".len()..at, Mention::Noise));
                }
                _ => continue,
            };
            return Some((start..at, mention));
        }
    })
}

pub fn nodes(text: &str) -> impl Iterator<Item = u32> {
    mentions(text)
        .filter_map(|(_, mention)| if let Mention::Node(node) = mention { Some(node) } else { None })
}

/// Copies a text without its noise. `respell` writes what follows each sigil.
pub fn rewrite<'a>(
    text: &'a str,
    out: &mut String,
    mut respell: impl FnMut(Mention<'a>, &mut String) -> Option<()>,
) -> Option<()> {
    let mut done = 0;
    for (range, mention) in mentions(text) {
        if let Mention::Noise = mention {
            out.push_str(&text[done..range.start]);
        } else {
            out.push_str(&text[done..=range.start]);
            respell(mention, out)?;
        }
        done = range.end;
    }
    out.push_str(&text[done..]);
    Some(())
}

/// The name at the start of a text, with its quotes.
pub fn name(text: &str) -> &str {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.$-".contains(byte);
    match text.as_bytes() {
        [b'"', rest @ ..] => &text[..memchr(b'"', rest).map_or(text.len(), |end| end + 2)],
        bytes => &text[..bytes.iter().position(|byte| !is_plain(byte)).unwrap_or(bytes.len())],
    }
}

/// A name as the source spells it.
pub fn plain(name: &str) -> String {
    if name.starts_with('"') {
        String::from_utf8_lossy(&syntax::llvm::unescape(name)).into()
    } else {
        name.into()
    }
}

/// What comes before the first dot, which in C is where clang's own part of a name starts.
pub fn owner(name: &str) -> &str {
    name.split('.').next().unwrap_or(name)
}

pub fn with_suffix(name: &str, suffix: impl std::fmt::Display) -> String {
    match name.strip_suffix('"') {
        Some(open) => format!("{open}.{suffix}\""),
        None => format!("{name}.{suffix}"),
    }
}

/// Without the number that LLVM adds to a name that is taken.
pub fn stem(name: &str) -> String {
    let (open, quote) = name.strip_suffix('"').map_or((name, ""), |open| (open, "\""));
    match open.rsplit_once('.') {
        Some((stem, number)) if number.parse::<u32>().is_ok() => format!("{stem}{quote}"),
        _ => name.into(),
    }
}

/// What follows `name: ` in a node of debug metadata, to the end of the node.
pub fn field<'a>(node: &'a str, name: &str) -> Option<&'a str> {
    node.match_indices(name).find_map(|(at, _)| {
        node[at + name.len()..].strip_prefix(": ").filter(|_| node[..at].ends_with(['(', ' ']))
    })
}

pub fn node_field(node: &str, name: &str) -> Option<u32> {
    let digits = field(node, name)?.strip_prefix('!')?.as_bytes();
    digits.first()?.is_ascii_digit().then(|| number(digits, &mut 0))
}

pub fn string_field(node: &str, key: &str) -> Option<String> {
    Some(plain(name(field(node, key)?)))
}

/// Such as `DILocation`. Empty for a tuple.
pub fn kind(node: &str) -> &str {
    let body = node.strip_prefix("distinct ").unwrap_or(node);
    name(body.get(1..).unwrap_or_default())
}

pub fn number(bytes: &[u8], at: &mut usize) -> u32 {
    let mut number = 0_u32;
    while let Some(digit @ b'0'..=b'9') = bytes.get(*at) {
        number = number.wrapping_mul(10).wrapping_add(u32::from(digit - b'0'));
        *at += 1;
    }
    number
}

/// `write!` would be most of the time that a module takes.
pub fn push_number(out: &mut String, mut number: u32) {
    let (mut digits, mut start) = ([0; 10], 10);
    loop {
        start -= 1;
        digits[start] = b'0' + (number % 10) as u8;
        number /= 10;
        if number == 0 {
            return out.extend(digits[start..].iter().map(|&digit| char::from(digit & 0x7f)));
        }
    }
}
