//! Digests of nodes that do not depend on any number.
//!
//! Every cycle among C's types goes through a structure's list of members. So a structure's digest has only the text
//! of its members, and not what they refer to.

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use crate::ir::MAX_DEPTH;
use crate::ir::text::{self, Mention};

pub trait Graph {
    fn text(&self, node: u32) -> Option<&str>;

    /// For a node that is known by its place and not its content, as a function's own are.
    fn fixed_digest(&self, node: u32) -> Option<u64>;
}

#[derive(Default)]
pub struct Digests {
    known: FxHashMap<u32, u64>,
    distinct: FxHashSet<u64>,
    /// Two distinct nodes were alike, and only their order told them apart.
    pub is_ambiguous: bool,
}

impl Digests {
    pub fn of(&mut self, graph: &impl Graph, node: u32) -> Option<u64> {
        self.within(graph, node, MAX_DEPTH)
    }

    fn within(&mut self, graph: &impl Graph, node: u32, depth: usize) -> Option<u64> {
        if let Some(digest) = graph.fixed_digest(node).or_else(|| self.known.get(&node).copied()) {
            return Some(digest);
        }
        let (text, mut content, mut done) = (graph.text(node)?, Vec::new(), 0);
        if text::kind(text) == "DICompileUnit" {
            return Some(0);
        }
        let is_distinct = text.starts_with("distinct ");
        for (range, mention) in text::mentions(text) {
            let (Mention::Node(used), before) = (mention, &text[done..range.start]) else { return None };
            content.extend(before.bytes());
            if is_distinct && (before.ends_with(" elements: ") || before.ends_with(" retainedNodes: ")) {
                for member in text::nodes(graph.text(used)?) {
                    content.extend(without_numbers(graph.text(member)?)?.bytes());
                }
            } else {
                content.extend(self.within(graph, used, depth.checked_sub(1)?)?.to_le_bytes());
            }
            done = range.end;
        }
        content.extend(text[done..].bytes());
        let mut digest = xxh3_64(&content);
        if is_distinct && !self.distinct.insert(digest) {
            (digest, self.is_ambiguous) = (xxh3_64(&(digest ^ self.known.len() as u64).to_le_bytes()), true);
        }
        self.known.insert(node, digest);
        Some(digest)
    }
}

fn without_numbers(node: &str) -> Option<String> {
    let mut out = String::new();
    text::rewrite(node, &mut out, |_, _| Some(())).map(|()| out)
}
