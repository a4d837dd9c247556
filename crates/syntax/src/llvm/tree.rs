//! The lossless tree of an item, which the editor reads through [`crate::view`].
//!
//! It is built on demand. Compiling needs no parents or comments, and reads the same tokens from their flat array.

use std::cell::RefCell;
use std::mem;
use std::ops::Range;

use memchr::memchr2_iter;
use rowan::{GreenNode, GreenNodeBuilder, GreenToken, Language, NodeCache, NodeOrToken};

use super::SyntaxKind::{self, *};
use super::lexer::Lexer;
use super::{Parse, Token, tokens};
use crate::TextRange;
use crate::tree::tree_types;

tree_types!(Llvm, SyntaxKind);

/// A cache never forgets a token, so it is replaced after this much text.
const CACHE_LIFETIME_BYTES: usize = 4 << 20;

thread_local! {
    /// Shares tokens among the trees that this thread builds, and counts the text that it has seen.
    static CACHE: RefCell<(NodeCache, usize)> = RefCell::default();
}

impl Parse {
    /// Its text is exactly the item's.
    pub fn syntax(&self) -> SyntaxNode {
        CACHE.with_borrow_mut(|(cache, bytes_seen)| {
            *bytes_seen += self.text.len();
            if *bytes_seen > CACHE_LIFETIME_BYTES {
                (*cache, *bytes_seen) = Default::default();
            }
            let green = GreenNodeBuilder::with_cache(cache);
            let mut tree = TreeBuilder { text: &self.text, lexer: Lexer::new(&self.text, 0), green };
            tree.item(self);
            SyntaxNode::new_root(tree.green.finish())
        })
    }
}

/// A function's tree with only the labels that start a line, each in a block that runs up to the next. It lexes one
/// token of each line, since editors ask for the folds and symbols of a whole file after every edit.
pub(crate) fn skeleton(text: &str) -> SyntaxNode {
    let token = |kind, range: Range<usize>| {
        NodeOrToken::Token(GreenToken::new(Llvm::kind_to_raw(kind), &text[range]))
    };
    let node = |kind, children: Vec<_>| GreenNode::new(Llvm::kind_to_raw(kind), children);
    let mut line_ends = memchr2_iter(b'\n', b'\r', text.as_bytes()).chain([text.len()]);
    let mut line_end = line_ends.next().unwrap_or_default();
    let labels = line_ends.filter_map(|end| {
        let start = mem::replace(&mut line_end, end);
        let first = tokens(&text[start..end]).next().filter(|first| first.kind == Label)?;
        Some(start + first.start as usize..start + first.end as usize)
    });

    let body_end = text.strip_suffix('}').unwrap_or(text).len();
    let (mut labels, mut children, mut written) = (labels.peekable(), Vec::new(), 0);
    while let Some(label) = labels.next() {
        let end = text[..labels.peek().map_or(body_end, |next| next.start)].trim_ascii_end().len();
        let block = node(BlockNode, vec![token(Label, label.clone()), token(Unparsed, label.end..end)]);
        children.extend([token(Unparsed, written..label.start), block.into()]);
        written = end;
    }
    children.push(token(Unparsed, written..text.len()));
    SyntaxNode::new_root(node(ItemNode, vec![node(BodyNode, children).into()]))
}

struct TreeBuilder<'a> {
    text: &'a str,
    /// Stands at the first byte that is not in the tree yet.
    lexer: Lexer<'a>,
    green: GreenNodeBuilder<'a>,
}

impl TreeBuilder<'_> {
    fn item(&mut self, parse: &Parse) {
        self.node(ItemNode, TextRange::up_to((self.text.len() as u32).into()), |tree| {
            let Some(body) = &parse.body else { return };
            let (header, rest) = parse.tokens[..body.end as usize].split_at(body.start as usize);
            let covering = |tokens: &[Token]| tokens[0].range().cover(tokens[tokens.len() - 1].range());
            tree.node(HeaderNode, covering(header), |_| {});
            tree.node(BodyNode, covering(rest), |tree| {
                for block in parse.blocks() {
                    tree.node(BlockNode, block.range(), |tree| {
                        for instruction in block.instructions_and_records() {
                            let kind = if instruction.is_debug() { DebugNode } else { InstructionNode };
                            tree.node(kind, instruction.range(), |_| {});
                        }
                    });
                }
            });
        });
    }

    fn node(&mut self, kind: SyntaxKind, range: TextRange, add_child_nodes: impl FnOnce(&mut Self)) {
        self.tokens_until(range.start().into());
        self.green.start_node(Llvm::kind_to_raw(kind));
        add_child_nodes(self);
        self.tokens_until(range.end().into());
        self.green.finish_node();
    }

    fn tokens_until(&mut self, end: usize) {
        while self.lexer.position < end {
            let gap = self.lexer.position;
            let token = self.lexer.next_token_or_comment();
            let start = token.start as usize;
            if gap < start {
                self.green.token(Llvm::kind_to_raw(Whitespace), &self.text[gap..start]);
            }
            if start < end {
                self.green.token(Llvm::kind_to_raw(token.kind), token.text(self.text));
            } else {
                self.lexer.position = start;
            }
        }
    }
}
