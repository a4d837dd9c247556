//! Between byte offsets and an editor's lines and columns. An edit updates the index without reading the rest of
//! the text.

use syntax::{TextRange, TextSize};

/// What a column counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16,
}

/// Both count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// A line ends in `\n`, `\r\n` or `\r`. Methods take the text that the index was made for.
#[derive(Clone, Debug)]
pub struct Lines {
    starts: Vec<u32>,
    /// Columns count UTF-16 units, and the text has at some time had more than ASCII.
    columns_differ: bool,
    encoding: Encoding,
}

impl Lines {
    pub fn new(text: &str, encoding: Encoding) -> Lines {
        let mut lines = Lines { starts: vec![0], columns_differ: false, encoding };
        lines.edit(text, TextRange::default(), TextSize::of(text));
        lines
    }

    /// The range `deleted` gave way to `inserted` bytes, which made `text`.
    pub fn edit(&mut self, text: &str, deleted: TextRange, inserted: TextSize) {
        let added = TextRange::at(deleted.start(), inserted);
        self.columns_differ |= self.encoding == Encoding::Utf16 && !text[added].is_ascii();

        // Whether a line starts at an offset depends on the bytes on both sides of it.
        let first = self.starts.partition_point(|&start| start < deleted.start().into()).max(1);
        let kept = self.starts.partition_point(|&start| start <= deleted.end().into());
        let growth = u32::from(inserted).wrapping_sub(deleted.len().into());
        self.starts[kept..].iter_mut().for_each(|start| *start = start.wrapping_add(growth));

        let (bytes, from) = (text.as_bytes(), usize::from(added.start()).saturating_sub(1));
        let ends = memchr::memchr2_iter(b'\n', b'\r', &bytes[from..added.end().into()]).map(|at| from + at);
        let starts: Vec<u32> =
            ends.filter(|&at| !bytes[at..].starts_with(b"\r\n")).map(|at| at as u32 + 1).collect();
        self.starts.splice(first..kept, starts);
    }

    /// Of the line that holds an offset, counted from 1 as people do.
    pub fn number(&self, offset: TextSize) -> u32 {
        self.starts.partition_point(|&start| start <= offset.into()) as u32
    }

    /// With its end. Empty past the last line.
    pub fn range(&self, text: &str, line: u32) -> TextRange {
        let start = |line: usize| self.starts.get(line).map_or(TextSize::of(text), |&start| start.into());
        TextRange::new(start(line as usize), start(line as usize + 1))
    }

    pub fn position(&self, text: &str, offset: TextSize) -> Position {
        let line = self.number(offset) - 1;
        let (start, end) = (self.starts[line as usize] as usize, usize::from(offset));
        let column = match self.columns_differ {
            true => text[start..text.floor_char_boundary(end)].encode_utf16().count(),
            false => end - start,
        };
        Position { line, column: column as u32 }
    }

    /// A column past the line's end means its end, and one inside a character means that character's start.
    pub fn offset(&self, text: &str, Position { line, column }: Position) -> TextSize {
        let range = self.range(text, line);
        let content = text[range].trim_end_matches(['\n', '\r']);
        let bytes = if self.columns_differ {
            let mut units = 0;
            let passes = |(_, each): &(usize, char)| {
                units += each.len_utf16();
                units > column as usize
            };
            content.char_indices().find(passes).map_or(content.len(), |(bytes, _)| bytes)
        } else {
            content.floor_char_boundary(column as usize)
        };
        range.start() + TextSize::new(bytes as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_keep_the_index_fresh() {
        let (mut random, mut text) = (fastrand::Rng::with_seed(0), String::new());
        let mut lines = Lines::new(&text, Encoding::Utf16);
        for _ in 0..3000 {
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            let end = text.floor_char_boundary(start + random.usize(..9));
            let inserted: String =
                (0..random.usize(..3)).flat_map(|_| random.choice(['\r', '\n', 'a', 'é', '😀'])).collect();
            text.replace_range(start..end, &inserted);
            lines.edit(&text, crate::text_range(&(start..end)), TextSize::of(&inserted));

            let starts = (0..=text.len()).filter(|&at| match text.as_bytes().split_at(at) {
                ([] | [.., b'\n'], _) => true,
                (before, after) => before.ends_with(b"\r") && !after.starts_with(b"\n"),
            });
            assert_eq!(lines.starts, starts.map(|at| at as u32).collect::<Vec<_>>(), "{text:?}");
        }
    }

    #[test]
    fn columns_are_clamped() {
        let text = "a😀b\r\nc";
        let offset = |encoding, line, column| {
            u32::from(Lines::new(text, encoding).offset(text, Position { line, column }))
        };
        assert_eq!([1, 2, 3, 4, 9].map(|column| offset(Encoding::Utf16, 0, column)), [1, 1, 5, 6, 6]);
        assert_eq!([1, 2, 5, 9].map(|column| offset(Encoding::Utf8, 0, column)), [1, 1, 5, 6]);
        assert_eq!(offset(Encoding::Utf8, u32::MAX, 0), 9);
    }
}
