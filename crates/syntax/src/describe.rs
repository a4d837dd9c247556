//! A tree as text.

use std::fmt::Write;

use rowan::{Language, SyntaxNode, TextRange};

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
