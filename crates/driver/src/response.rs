//! Response files, in GCC's syntax.

use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// A file that names itself would otherwise never end.
const MAX_DEPTH: usize = 32;

pub type Read<'a> = &'a mut dyn FnMut(&Path) -> io::Result<Vec<u8>>;

/// Replaces each `@FILE` with the arguments in that file.
pub fn expand(arguments: Vec<OsString>, read: Read) -> Result<Vec<OsString>> {
    let mut expanded = Vec::new();
    expand_into(&mut expanded, arguments, read, 0)?;
    Ok(expanded)
}

fn expand_into(
    expanded: &mut Vec<OsString>,
    arguments: Vec<OsString>,
    read: Read,
    depth: usize,
) -> Result<()> {
    for argument in arguments {
        let [b'@', name @ ..] = argument.as_encoded_bytes() else {
            expanded.push(argument);
            continue;
        };
        let path = PathBuf::from(OsString::from_vec(name.to_owned()));
        let name = path.display();
        ensure!(depth < MAX_DEPTH, "response files nest more than {MAX_DEPTH} deep, at `{name}`");
        let text = read(&path).with_context(|| format!("cannot read the response file `{name}`"))?;
        ensure!(!text.contains(&0), "the response file `{name}` has a zero byte; save it as UTF-8");
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
        expand_into(expanded, split(text), read, depth + 1)?;
    }
    Ok(())
}

/// Unlike in a shell, a backslash escapes the next byte even within single quotes, and `#` is a letter.
pub fn split(text: &[u8]) -> Vec<OsString> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        if quote.is_none() && byte.is_ascii_whitespace() {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match byte {
            b'\\' => word.extend(bytes.next()),
            _ if quote == Some(byte) => quote = None,
            b'\'' | b'"' if quote.is_none() => quote = Some(byte),
            _ => word.push(byte),
        }
    }
    words.into_iter().chain(word).map(OsString::from_vec).collect()
}

/// The text of a response file that holds these arguments.
pub fn join(arguments: &[OsString]) -> Vec<u8> {
    let mut text = Vec::new();
    for argument in arguments {
        text.push(b'"');
        for &byte in argument.as_encoded_bytes() {
            text.extend(matches!(byte, b'"' | b'\\').then_some(b'\\'));
            text.push(byte);
        }
        text.extend(b"\"\n");
    }
    text
}
