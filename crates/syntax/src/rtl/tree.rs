//! The lossless tree of an item, and short ways to a node's parts.

use super::SyntaxKind;
use crate::tree::tree_types;

tree_types!(Rtl, SyntaxKind);

/// Each method looks only at a node's own children. Those that promise a part are for trees without errors.
pub trait Node {
    fn all(&self, kind: SyntaxKind) -> impl Iterator<Item = SyntaxNode> + use<Self>;

    fn expressions(&self) -> impl Iterator<Item = SyntaxNode> + use<Self>;

    /// Without spaces and comments.
    fn tokens(&self) -> impl Iterator<Item = SyntaxToken> + use<Self>;

    fn optional(&self, kind: SyntaxKind) -> Option<SyntaxNode> {
        self.all(kind).next()
    }

    fn part(&self, kind: SyntaxKind) -> SyntaxNode {
        self.optional(kind).expect("the grammar requires this part")
    }

    /// The first expression.
    fn operand(&self) -> SyntaxNode {
        self.expressions().next().expect("the grammar requires an expression")
    }

    /// The first token.
    fn token(&self) -> SyntaxToken {
        self.tokens().next().expect("the grammar requires a token")
    }

    fn optional_token(&self, kind: SyntaxKind) -> Option<SyntaxToken> {
        self.tokens().find(|token| token.kind() == kind)
    }

    fn keyword(&self, word: &str) -> Option<SyntaxToken> {
        self.tokens().find(|token| token.kind() == SyntaxKind::Keyword && token.text() == word)
    }
}

impl Node for SyntaxNode {
    fn all(&self, kind: SyntaxKind) -> impl Iterator<Item = SyntaxNode> + use<> {
        self.children().filter(move |child| child.kind() == kind)
    }

    fn expressions(&self) -> impl Iterator<Item = SyntaxNode> + use<> {
        self.children().filter(|child| child.kind().is_expression())
    }

    fn tokens(&self) -> impl Iterator<Item = SyntaxToken> + use<> {
        let tokens = self.children_with_tokens().filter_map(|child| child.into_token());
        tokens.filter(|token| !token.kind().is_trivia())
    }
}
