//! Bytes as strings and numbers.

use std::fmt::{self, Display, Write};

use rtl::Align;

use super::line;

const STRING_LINE_BYTES: usize = 64;
const NUMBER_LINE_BYTES: usize = 16;

/// `align` is what is known of the first byte's address.
pub(super) fn bytes(out: &mut String, bytes: &[u8], align: Align) {
    let text = &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
    if text.is_empty() {
        zeros(out, bytes.len() as u64);
    } else if is_text(text) && (align == Align::BYTE || text.len() > 4) {
        let padding = bytes.len() - text.len();
        strings(out, text, padding > 0);
        zeros(out, padding.saturating_sub(1) as u64);
    } else {
        numbers(out, bytes, align);
    }
}

pub(super) fn zeros(out: &mut String, count: u64) {
    if count > 0 {
        line(out, format_args!(".skip {count}"));
    }
}

fn is_text(bytes: &[u8]) -> bool {
    str::from_utf8(bytes)
        .is_ok_and(|text| text.chars().all(|each| !each.is_control() || each.is_whitespace()))
}

fn strings(out: &mut String, text: &[u8], is_terminated: bool) {
    let mut lines = text.chunks(STRING_LINE_BYTES).peekable();
    while let Some(part) = lines.next() {
        let directive = if is_terminated && lines.peek().is_none() { "asciz" } else { "ascii" };
        line(out, format_args!(".{directive} {}", string(part)));
    }
}

/// In the widest units that the alignment allows.
pub(super) fn numbers(out: &mut String, mut bytes: &[u8], align: Align) {
    while !bytes.is_empty() {
        let width = (1 << bytes.len().ilog2()).min(align.bytes().min(8) as usize);
        let (row, rest) = bytes.split_at(bytes.len().min(NUMBER_LINE_BYTES) / width * width);
        let mut separator = " ";
        _ = write!(out, "\t{}", directive(width as u8, true));
        for unit in row.chunks(width) {
            let value = unit.iter().fold(0, |value, &byte| value << 8 | u64::from(byte));
            out.push_str(std::mem::replace(&mut separator, ", "));
            _ = if value < 256 { write!(out, "{value}") } else { write!(out, "{value:#x}") };
        }
        out.push('\n');
        bytes = rest;
    }
}

pub(super) fn directive(bytes: u8, is_aligned: bool) -> &'static str {
    match (bytes, is_aligned) {
        (1, _) => ".byte",
        (2, true) => ".half",
        (2, false) => ".uahalf",
        (4, true) => ".word",
        (4, false) => ".uaword",
        (_, true) => ".xword",
        (_, false) => ".uaxword",
    }
}

/// A string literal for any bytes.
pub(super) fn string(bytes: &[u8]) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        for &byte in bytes {
            match byte {
                b'"' | b'\\' | b'\n' | b'\t' => byte.escape_ascii().fmt(f)?,
                b' '..=b'~' => f.write_char(byte.into())?,
                _ => write!(f, "\\{byte:03o}")?,
            }
        }
        f.write_char('"')
    })
}
