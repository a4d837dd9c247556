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
