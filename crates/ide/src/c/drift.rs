//! Where the parts of an earlier text are after some edits.

use syntax::{TextRange, TextSize};

/// The stretches that differ, in order. No two touch.
#[derive(Clone, Debug, Default)]
pub struct Drift(Vec<Change>);

#[derive(Clone, Copy, Debug, Default)]
struct Change {
    old: TextRange,
    new: TextRange,
}

impl Drift {
    /// Notes that `inserted` is about to replace a range of `text`. Editors often replace more than they change.
    pub fn edit(&mut self, text: &str, deleted: TextRange, inserted: &str) {
        let common = |pairs: &mut dyn Iterator<Item = (char, char)>| {
            pairs.take_while(|(old, new)| old == new).map(|(old, _)| old.len_utf8()).sum::<usize>()
        };
        let head = common(&mut text[deleted].chars().zip(inserted.chars()));
        let (old, new) = (&text[deleted][head..], &inserted[head..]);
        let tail = common(&mut old.chars().rev().zip(new.chars().rev()));
        if old != new {
            let deleted = TextRange::at(deleted.start() + size(head), size(old.len() - tail));
            self.replace(deleted, size(new.len() - tail));
        }
    }

    fn replace(&mut self, deleted: TextRange, inserted: TextSize) {
        let first = self.0.partition_point(|change| change.new.end() < deleted.start());
        let kept = self.0.partition_point(|change| change.new.start() <= deleted.end());
        let whole = self.0[first..kept].iter().fold(deleted, |whole, change| whole.cover(change.new));
        let old = |offset: TextSize, count: usize| {
            let before = self.0[..count].last().copied().unwrap_or_default();
            offset - before.new.end() + before.old.end()
        };
        let merged = Change {
            old: TextRange::new(old(whole.start(), first), old(whole.end(), kept)),
            new: TextRange::at(whole.start(), whole.len() - deleted.len() + inserted),
        };
        self.0[kept..].iter_mut().for_each(|change| change.new = change.new - deleted.len() + inserted);
        self.0.splice(first..kept, [merged]);
    }

    /// What is left of an old range. `None` if it was deleted, or replaced together with its surroundings.
    pub(super) fn moved(&self, range: TextRange) -> Option<TextRange> {
        let start = self.start(range.start());
        let before = self.0[..self.0.partition_point(|change| change.old.start() < range.end())].last();
        let end = match before.copied().unwrap_or_default() {
            change if range.end() < change.old.end() => change.new.start(),
            change => range.end() - change.old.end() + change.new.end(),
        };
        (start < end || range.is_empty()).then(|| TextRange::new(start, end.max(start)))
    }

    /// Where the text that started at an old offset starts.
    pub(super) fn start(&self, offset: TextSize) -> TextSize {
        let before = self.0[..self.0.partition_point(|change| change.old.start() <= offset)].last();
        match before.copied().unwrap_or_default() {
            change if offset >= change.old.end() => offset - change.old.end() + change.new.end(),
            change if offset == change.old.start() => change.new.start(),
            change => change.new.end(),
        }
    }

    /// The old offset of a new one. New text counts as the start of what it replaced.
    pub(super) fn origin(&self, offset: TextSize) -> TextSize {
        let before = self.0[..self.0.partition_point(|change| change.new.start() <= offset)].last();
        match before.copied().unwrap_or_default() {
            change if offset < change.new.end() => change.old.start(),
            change => offset - change.new.end() + change.old.end(),
        }
    }
}

fn size(bytes: usize) -> TextSize {
    TextSize::new(bytes as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each old character is unique, so the new text itself says where it went.
    #[test]
    fn characters_that_remain_are_followed_both_ways() {
        let old: String = ('α'..='ω').chain('A'..='Z').collect();
        for seed in 0..300 {
            let (mut random, mut text, mut drift) =
                (fastrand::Rng::with_seed(seed), old.clone(), Drift::default());
            for _ in 0..random.usize(..12) {
                let start = text.floor_char_boundary(random.usize(..=text.len()));
                let end = text.floor_char_boundary(start + random.usize(..6));
                let inserted = "-".repeat(random.usize(..4));
                drift.edit(&text, crate::text_range(&(start..end)), &inserted);
                text.replace_range(start..end, &inserted);
            }
            for (at, character) in old.char_indices() {
                let range = |start| TextRange::at(size(start), TextSize::of(character));
                match text.find(character) {
                    Some(now) => {
                        assert_eq!(drift.moved(range(at)), Some(range(now)), "{character} in {text}");
                        assert_eq!(drift.origin(size(now)), size(at), "{character} in {text}");
                    }
                    None => {
                        assert!(drift.moved(range(at)).is_none_or(|now| text[now].bytes().all(|b| b == b'-')))
                    }
                }
            }
        }
    }
}
