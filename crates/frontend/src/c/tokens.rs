//! The tokens of preprocessed C, as far as brackets and names need them. Most operators come one character at a time.

use memchr::memchr;

use crate::outline::literal_end;

/// With spaces between them.
const KEYWORDS: &str = "alignas alignof asm auto bool break case char const constexpr continue default do double else \
    enum extern float for goto if inline int long register restrict return short signed sizeof static static_assert \
    struct switch thread_local typedef typeof typeof_unqual union unsigned void volatile while _Alignas _Alignof _Atomic \
    _BitInt _Bool _Complex _Float16 _Generic _Noreturn _Static_assert _Thread_local __alignof __alignof__ __asm __asm__ \
    __attribute __attribute__ __auto_type __complex__ __const __const__ __declspec __extension__ __imag__ __inline \
    __inline__ __int128 __label__ __real__ __restrict __restrict__ __signed __signed__ __thread __typeof __typeof__ \
    __typeof_unqual __typeof_unqual__ __volatile __volatile__";

#[derive(Clone)]
pub struct Tokens<'a> {
    text: &'a [u8],
    pub at: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a [u8], at: usize) -> Tokens<'a> {
        Tokens { text, at }
    }
}

/// Each with its offset. A pragma is one token, and a line marker is none.
impl<'a> Iterator for Tokens<'a> {
    type Item = (usize, &'a [u8]);

    fn next(&mut self) -> Option<(usize, &'a [u8])> {
        loop {
            let (start, rest) = (self.at, &self.text[self.at..]);
            let length = match *rest {
                [] => return None,
                [b' ' | b'\n' | b'\t' | b'\r', ..] => {
                    self.at += 1;
                    continue;
                }
                [b'#', ..] => memchr(b'\n', rest).unwrap_or(rest.len()),
                [b'"' | b'\'', ..] => literal_end(self.text, start) - start,
                [b'.', b'.', b'.', ..] => 3,
                [b'<', b'%', ..] | [b'%' | b'-', b'>', ..] | [b'-', b'-', ..] => 2,
                _ => rest.iter().position(|&byte| !is_in_word(byte)).unwrap_or(rest.len()).max(1),
            };
            self.at += length;
            match &rest[..length] {
                [b'#', b' ', ..] => {}
                b"<%" => return Some((start, b"{")),
                b"%>" => return Some((start, b"}")),
                token => return Some((start, token)),
            }
        }
    }
}

pub fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// An identifier or a keyword.
pub fn is_word(token: &[u8]) -> bool {
    token.first().is_some_and(|&first| is_in_word(first) && !first.is_ascii_digit())
}

pub fn is_identifier(token: &[u8]) -> bool {
    static ALL: std::sync::LazyLock<rustc_hash::FxHashSet<&[u8]>> =
        std::sync::LazyLock::new(|| KEYWORDS.split_whitespace().map(str::as_bytes).collect());
    is_word(token) && !ALL.contains(token)
}

/// A short digest. All ways to take a type from an expression count as `typeof`.
pub fn word_id(word: &[u8]) -> u32 {
    let is_typeof = word.starts_with(b"__typeof") || word == b"typeof_unqual" || word == b"__auto_type";
    xxhash_rust::xxh3::xxh3_64(if is_typeof { b"typeof" } else { word }) as u32
}
