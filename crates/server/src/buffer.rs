//! What all open texts have, whatever their language.

use db::Stage;
use ide::Lines;
use syntax::{TextRange, TextSize};

/// A function is found as its name and its range.
pub trait Buffer {
    fn text(&self) -> &str;
    fn lines(&self) -> &Lines;
    fn function_named(&self, name: &str) -> Option<(String, TextRange)>;
    fn function_at(&self, offset: TextSize) -> Option<(String, TextRange)>;
    fn view(&self, function: &str, stage: Stage) -> Result<ide::View, String>;
}

/// An edit would take the text past [`db::MAX_FILE_BYTES`].
pub struct TooLarge;
