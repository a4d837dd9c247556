//! One stage of one function, with its lines linked to the source.

use db::{Database, Entry, Stage};
use syntax::TextRange;

use crate::Lines;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct View {
    /// Each without its end, and with the range of the file that it came from.
    pub lines: Vec<(String, Option<TextRange>)>,
}

/// Fails with the first error that keeps the function from the stage.
pub fn view(db: &Database, lines: &Lines, function: &Entry, stage: Stage) -> Result<View, String> {
    let shown = db.lines(function, stage).map_err(|mut faults| match faults.swap_remove(0) {
        db::Diagnostic { range: Some(span), message, .. } => {
            format!("line {}: {message}", lines.number(crate::text_range(&span).start()))
        }
        fault => fault.message,
    })?;
    let start = function.outline.range.start();
    // A string or a piece of inline assembly may bring line ends of its own.
    let split = shown.iter().flat_map(|line| {
        line.text.split(['\n', '\r']).map(|text| (text.to_owned(), line.source.map(|range| range + start)))
    });
    Ok(View { lines: split.collect() })
}

impl View {
    pub fn text(&self) -> String {
        self.lines.iter().flat_map(|(text, _)| [text, "\n"]).collect()
    }

    /// The text, with a comment wherever it turns to another line of the source.
    pub fn annotated(&self, lines: &Lines) -> String {
        let mut previous = None;
        let annotate = |(text, source): &(String, Option<TextRange>)| match source
            .map(|range| lines.number(range.start()))
        {
            Some(number) if previous.replace(number) != Some(number) => {
                format!("{:47} ! line {number}\n", expand_tabs(text))
            }
            _ => expand_tabs(text) + "\n",
        };
        self.lines.iter().map(annotate).collect()
    }

    /// The first line that came from a range of the source.
    pub fn line_for(&self, range: TextRange) -> Option<usize> {
        self.lines.iter().position(|(_, source)| source.is_some_and(|source| range.contains(source.start())))
    }
}

fn expand_tabs(text: &str) -> String {
    let mut columns = text.split('\t');
    let last = columns.next_back().unwrap_or_default();
    columns.map(|column| format!("{column:0$}", (column.len() + 1).next_multiple_of(8))).collect::<String>()
        + last
}
