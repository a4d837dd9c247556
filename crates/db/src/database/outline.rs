//! Outlines a large file on every thread, since that is much of a rebuild's time.

use memchr::memmem;
use rayon::prelude::*;
use syntax::{Item, Language};

/// Each thread scans about this much at a time.
const PART_BYTES: usize = 256 << 10;

/// Guesses where some functions start, and scans from each guess to the next. A wrong guess, such as one inside a
/// comment, shows when the scan before it does not end there.
pub(crate) fn in_parallel(language: Language, text: &str) -> Vec<Item> {
    let next_guess = |&start: &usize| {
        let from = start + PART_BYTES;
        Some(from + memmem::find(text.as_bytes().get(from..)?, b"\ndefine ")? + 1)
    };
    let guesses: Vec<_> = std::iter::successors(Some(0), next_guess).chain([text.len()]).collect();
    let parts: Option<Vec<_>> =
        guesses.par_windows(2).map(|part| language.outline_part(text, part[0]..part[1])).collect();
    parts.map_or_else(|| language.outline(text), |parts| parts.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn right_and_wrong_guesses_give_the_plain_outline() {
        let (function, padding) = ("define void @f() {\n  ret void\n}\n", "x".repeat(PART_BYTES));
        for (open, close, count) in [(";", "", 5), ("/*", "*/", 3)] {
            let text = format!("{function}{open}é{padding}\n{function}{close}\n").repeat(2) + function;
            let items = in_parallel(Language::Llvm, &text);
            assert_eq!((items.len(), items), (count, Language::Llvm.outline(&text)));
        }
    }
}
