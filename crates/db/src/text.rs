//! A file's text, and an item's.

use std::ops::Deref;
use std::sync::Arc;

use syntax::{TextRange, TextSize};

/// Cheap to clone.
#[derive(Clone, Default)]
pub struct Text(Arc<String>);

impl Text {
    /// Copies the text first if another holds it.
    pub(crate) fn replace(&mut self, range: TextRange, inserted: &str) {
        Arc::make_mut(&mut self.0).replace_range(std::ops::Range::<usize>::from(range), inserted)
    }
}

impl From<String> for Text {
    fn from(text: String) -> Text {
        Text(Arc::new(text))
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// Part of a text that others may share.
#[derive(Clone, Default)]
pub struct Excerpt {
    whole: Text,
    range: TextRange,
}

impl Excerpt {
    pub(crate) fn shared(whole: &Text, range: TextRange) -> Excerpt {
        Excerpt { whole: whole.clone(), range }
    }
}

impl From<&str> for Excerpt {
    fn from(text: &str) -> Excerpt {
        Excerpt { whole: text.to_owned().into(), range: TextRange::up_to(TextSize::of(text)) }
    }
}

impl Deref for Excerpt {
    type Target = str;

    fn deref(&self) -> &str {
        &self.whole[self.range]
    }
}
