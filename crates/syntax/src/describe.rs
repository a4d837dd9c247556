//! A tree as text.

use std::fmt::Write;

use rowan::{Language, SyntaxNode};

/// A line for each node, with its range in the item and its own tokens.
pub fn describe<L: Language>(root: &SyntaxNode<L>) -> String {
    let mut out = String::new();
    add_node(&mut out, root, 0);
    out
}

fn add_node<L: Language>(out: &mut String, node: &SyntaxNode<L>, depth: usize) {
    _ = write!(out, "{:depth$}{:?} {:?}", "", node.kind(), node.text_range());
    let tokens = node.children_with_tokens().filter_map(|child| child.into_token());
    for token in tokens.filter(|token| !token.text().trim().is_empty()) {
        _ = write!(out, " {:?}`{}`", token.kind(), token.text().trim_end());
    }
    out.push('\n');
    node.children().for_each(|child| add_node(out, &child, depth + 2));
}
