//! An item's text.

use std::ops::Deref;
use std::sync::Arc;

use syntax::TextRange;

/// Part of a string that others may share.
#[derive(Clone, Default)]
pub struct Excerpt {
    whole: Arc<String>,
    range: TextRange,
}

impl Excerpt {
    pub(crate) fn shared(whole: &Arc<String>, range: TextRange) -> Excerpt {
        Excerpt { whole: whole.clone(), range }
    }
}

impl From<&str> for Excerpt {
    fn from(text: &str) -> Excerpt {
        Excerpt { whole: Arc::new(text.to_owned()), range: TextRange::up_to(syntax::TextSize::of(text)) }
    }
}

impl Deref for Excerpt {
    type Target = str;

    fn deref(&self) -> &str {
        &self.whole[self.range]
    }
}
