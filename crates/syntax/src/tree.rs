//! What the two languages' trees share.

use std::fmt::Write;

use rowan::{Language, SyntaxNode, TextRange};

/// Declares a rowan language, and its nodes and tokens, for an enum whose `ALL` lists its variants in order.
macro_rules! tree_types {
    ($language:ident, $kind:ty) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $language {}

        pub type SyntaxNode = rowan::SyntaxNode<$language>;
        pub type SyntaxToken = rowan::SyntaxToken<$language>;

        impl rowan::Language for $language {
            type Kind = $kind;

            fn kind_from_raw(raw: rowan::SyntaxKind) -> $kind {
                <$kind>::ALL[usize::from(raw.0)]
            }

            fn kind_to_raw(kind: $kind) -> rowan::SyntaxKind {
                rowan::SyntaxKind(kind as u16)
            }
        }
    };
}
pub(crate) use tree_types;

/// A line for each node, with its range in the item and its own tokens.
pub fn describe<L: Language>(root: &SyntaxNode<L>) -> String {
    describe_nodes(root).into_iter().map(|(line, _)| line + "\n").collect()
}

/// The lines of [`describe`], each with its node's range.
pub fn describe_nodes<L: Language>(root: &SyntaxNode<L>) -> Vec<(String, TextRange)> {
    let line = |node: SyntaxNode<L>| {
        let depth = 2 * node.ancestors().skip(1).count();
        let mut line = format!("{:depth$}{:?} {:?}", "", node.kind(), node.text_range());
        let tokens = node.children_with_tokens().filter_map(|child| child.into_token());
        for token in tokens.filter(|token| !token.text().trim().is_empty()) {
            _ = write!(line, " {:?}`{}`", token.kind(), token.text().trim_end());
        }
        (line, node.text_range())
    };
    root.descendants().map(line).collect()
}
