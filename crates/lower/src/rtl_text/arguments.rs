//! What stands in brackets: plain values, and the options after a semicolon, as in `mem.i32[p; align 1, volatile]`.

use rtl::Align;
use syntax::rtl::{Node, SyntaxKind as K, SyntaxNode, SyntaxToken};

use super::{fault, literal, nearest, unknown_message};
use crate::Result;

/// The expressions of a list that allows nothing else.
pub(super) fn positional(arguments: &SyntaxNode) -> Result<Vec<SyntaxNode>> {
    let plain = |argument: SyntaxNode| match argument.first_child() {
        Some(only) if argument.children().count() == 1 => Ok(only),
        _ => Err(fault(&argument, "expected just a value here")),
    };
    arguments.all(K::Argument).map(plain).collect()
}

/// Each is taken by asking for it, and [`Settings::finish`] refuses what is left.
pub(super) struct Settings {
    left: Vec<SyntaxNode>,
    asked: Vec<&'static str>,
}

impl Settings {
    pub fn of(node: &SyntaxNode) -> Settings {
        Settings { left: node.all(K::Setting).collect(), asked: Vec::new() }
    }

    /// The option that starts with these words, and the tokens after them.
    pub fn take(&mut self, words: &'static str) -> Option<(SyntaxNode, Vec<SyntaxToken>)> {
        self.asked.push(words);
        let starts = |setting: &SyntaxNode| {
            let mut tokens = setting.tokens();
            words.split(' ').all(|word| tokens.next().is_some_and(|token| token.text() == word))
        };
        let setting = self.left.remove(self.left.iter().position(starts)?);
        let rest = setting.tokens().skip(words.split(' ').count()).collect();
        Some((setting, rest))
    }

    pub fn flag(&mut self, word: &'static str) -> Result<bool> {
        Ok(self.take_flag(word)?.is_some())
    }

    fn take_flag(&mut self, word: &'static str) -> Result<Option<SyntaxNode>> {
        match self.take(word) {
            Some((setting, rest)) if !rest.is_empty() => {
                Err(fault(&setting, format!("`{word}` takes no value")))
            }
            found => Ok(found.map(|(setting, _)| setting)),
        }
    }

    /// The meaning of whichever of these flags is given. They exclude each other.
    pub fn one_of<T>(&mut self, flags: impl IntoIterator<Item = (&'static str, T)>) -> Result<Option<T>> {
        let mut chosen = None;
        for (word, meaning) in flags {
            let Some(setting) = self.take_flag(word)? else { continue };
            if let Some((other, _)) = chosen.replace((word, meaning)) {
                return Err(fault(&setting, format!("`{word}` conflicts with `{other}`")));
            }
        }
        Ok(chosen.map(|(_, meaning)| meaning))
    }

    pub fn value(&mut self, words: &'static str) -> Result<Option<SyntaxToken>> {
        match self.take(words) {
            Some((setting, rest)) if rest.len() != 1 => {
                Err(fault(&setting, format!("`{words}` takes one value")))
            }
            found => Ok(found.and_then(|(_, mut rest)| rest.pop())),
        }
    }

    pub fn align(&mut self, words: &'static str, default: Align) -> Result<Align> {
        self.value(words)?.map_or(Ok(default), |token| literal::alignment(&token))
    }

    pub fn finish(self) -> Result {
        let Some(setting) = self.left.first() else { return Ok(()) };
        let (token, known) = (setting.token(), self.asked.iter().copied());
        let message = match nearest(token.text(), known) {
            Some(same) if same == token.text() => format!("`{same}` is given twice"),
            None if self.asked.is_empty() => "this takes no options".to_owned(),
            None => format!("the options here are `{}`", self.asked.join("`, `")),
            other => unknown_message("option", token.text(), other),
        };
        Err(fault(setting, message))
    }
}
