//! Follows the line markers of preprocessed text, and digests its lines apart from where they are.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use memchr::memchr;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use crate::clang;
use crate::ir::{LineMap, Shifts};
use crate::scan::Marker;

/// A line that has tokens, as `#line` may have set it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Line {
    /// A position in [`FileNames::names`].
    pub file: u32,
    pub number: u32,
}

#[derive(Default)]
pub struct FileNames {
    pub names: Vec<Vec<u8>>,
    positions: FxHashMap<Vec<u8>, u32>,
}

#[derive(Clone, Copy, Default)]
pub struct Cursor {
    at: usize,
    line: Line,
    /// Of the file's name, and of whether it is a system header.
    file_digest: u64,
}

/// Some of the text, which need not be in one piece.
#[derive(Default)]
pub struct Stretch {
    pub lines: Vec<Line>,
    hasher: Xxh3Default,
    file_digest: u64,
}

impl Stretch {
    pub fn digest(&self) -> u128 {
        self.hasher.digest128()
    }
}

impl Cursor {
    /// Adds the text up to `end` to a stretch.
    pub fn advance(&mut self, text: &[u8], end: usize, files: &mut FileNames, stretch: &mut Stretch) {
        while self.at < end {
            let newline = memchr(b'\n', &text[self.at..end]);
            let piece = &text[self.at..newline.map_or(end, |length| self.at + length)];
            self.at += piece.len() + usize::from(newline.is_some());
            if self.follow_marker(piece, files).is_some() {
                continue;
            }
            let piece = piece.trim_ascii();
            if !piece.is_empty() {
                if std::mem::replace(&mut stretch.file_digest, self.file_digest) != self.file_digest {
                    stretch.hasher.update(&self.file_digest.to_le_bytes());
                }
                stretch.hasher.update(piece);
                stretch.hasher.update(b"\n");
                stretch.lines.push(self.line);
            }
            self.line.number = self.line.number.wrapping_add(u32::from(newline.is_some()));
        }
    }

    /// It goes on from a later offset on the same line.
    pub fn skip_to(&mut self, offset: usize) {
        self.at = offset;
    }

    fn follow_marker(&mut self, line: &[u8], files: &mut FileNames) -> Option<()> {
        let marker @ Marker { number, quoted, flags } = Marker::new(line)?;
        if !files.positions.contains_key(quoted) {
            files.positions.insert(quoted.to_vec(), files.names.len() as u32);
            files.names.push(marker.name());
        }
        self.line = Line { file: files.positions[quoted], number };
        self.file_digest = xxh3_64(quoted) ^ u64::from(flags.contains(&b'3'));
        Some(())
    }
}

/// Takes old lines with their new numbers. `None` if one went two ways, which `#line` can cause.
pub fn line_map(names: &[Vec<u8>], moves: impl Iterator<Item = (Line, u32)>) -> Option<LineMap> {
    let mut by_file = vec![Vec::new(); names.len()];
    moves.for_each(|(old, new)| {
        by_file[old.file as usize].push((old.number, new.wrapping_sub(old.number) as i32))
    });
    // One file may go by several names.
    let mut by_path: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (name, moves) in names.iter().zip(by_file).filter(|(name, _)| !name.is_empty()) {
        by_path.entry(clang::absolute(Path::new(OsStr::from_bytes(name)))).or_default().extend(moves);
    }
    let shifts = |mut moves: Vec<(u32, i32)>| {
        moves.sort();
        moves.windows(2).all(|pair| pair[0].0 != pair[1].0 || pair[0] == pair[1]).then_some(())?;
        let mut last = 0;
        moves.retain(|&(_, shift)| std::mem::replace(&mut last, shift) != shift);
        Some(Shifts(moves))
    };
    by_path.into_iter().map(|(path, moves)| Some((path, shifts(moves)?))).collect::<Option<_>>().map(LineMap)
}
