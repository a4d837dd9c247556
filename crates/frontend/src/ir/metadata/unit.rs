//! The compile unit's lists of enumerations, types and variables.
//!
//! clang adds to them as it emits functions, and does not say which function added what. So they are made again from
//! what the symbols reach, and from the *orphans*: named things that nothing else reaches, such as a type that is only
//! cast to, or a constant whose uses were all folded.

use std::fmt::Write;

use rustc_hash::FxHashSet;

use super::{Metadata, PAGE_NODES, UNIT, is_owned};
use crate::ir::import::Imported;
use crate::ir::{Doubts, MAX_DEPTH, Symbol, text};

pub const LISTS: [&str; 3] = ["enums", "retainedTypes", "globals"];

/// A cast can name any type this way.
const ANY_TYPE: &str = "typeof";

/// A compile unit without its lists, and those.
pub fn without_lists(unit: &str) -> (String, Vec<u32>) {
    let (mut bare, mut lists) = (unit.to_owned(), Vec::new());
    for name in LISTS {
        if let Some(list) = text::node_field(unit, name) {
            bare = bare.replace(&format!(", {name}: !{list}"), "");
            lists.push(list);
        }
    }
    (bare, lists)
}

impl Metadata {
    /// Makes the lists, and drops the nodes that nothing reaches.
    pub(in crate::ir) fn settle(&mut self, symbols: &[Symbol], imported: &Imported, doubts: &mut Doubts) {
        let pages: FxHashSet<_> = symbols.iter().flat_map(|symbol| symbol.pages.iter().copied()).collect();
        self.drop_local_orphans(|page| !pages.contains(&page));
        self.pages.retain(|page, _| pages.contains(page));

        let mut live = FxHashSet::default();
        let tops = self.named.values().chain(&self.unit).flat_map(|text| text::nodes(text));
        self.reach(tops.chain(symbols.iter().flat_map(|symbol| symbol.nodes.iter().copied())), &mut live);
        let is_orphan = |&node: &u32| {
            !live.contains(&node)
                && !self.names(node).is_empty()
                && self.page_of_scope(node).is_none_or(|page| pages.contains(&page))
        };
        let seeds: Vec<_> = self.orphans.iter().chain(&imported.nodes).copied().filter(is_orphan).collect();
        let mut orphans = self.reach(seeds.into_iter(), &mut live);
        orphans.retain(|&node| !self.names(node).is_empty());
        orphans.sort_unstable_by_key(|node| imported.digests.get(node));

        let names =
            |&node: &u32| if self.page_of_scope(node).is_none() { self.names(node) } else { Vec::new() };
        doubts.orphans.extend(orphans.iter().filter(|node| !imported.nodes.contains(node)).flat_map(names));
        doubts.lost.extend(self.nodes.keys().filter(|node| !live.contains(node)).flat_map(names));
        self.nodes.retain(|node, _| live.contains(node));

        let is_variable = |node: &u32| self.kind(*node) == "DIGlobalVariableExpression";
        let mut enums: Vec<_> =
            self.nodes.keys().copied().filter(|&node| self.is_enumeration(node)).collect();
        enums.sort_unstable_by_key(|node| imported.digests.get(node));
        let types = orphans.iter().copied().filter(|node| !is_variable(node) && !self.is_enumeration(*node));
        let variables = symbols.iter().flat_map(|symbol| &symbol.nodes).chain(&orphans).copied();
        self.lists = [enums, types.collect(), variables.filter(is_variable).collect()];
        self.orphans = orphans;
    }

    /// The lists are in the order of digests, which change with lines.
    pub(in crate::ir) fn reorder(&mut self, symbols: &[Symbol]) -> Option<()> {
        let imported =
            Imported { symbols: Vec::new(), digests: self.digests()?, nodes: FxHashSet::default() };
        self.settle(symbols, &imported, &mut Doubts::default());
        Some(())
    }

    /// Those that a function declares leave with it.
    pub(super) fn drop_local_orphans(&mut self, has_left: impl Fn(u32) -> bool) {
        let mut orphans = std::mem::take(&mut self.orphans);
        orphans.retain(|&node| !self.page_of_scope(node).is_some_and(&has_left));
        self.orphans = orphans;
    }

    pub(in crate::ir) fn print_unit(&self, out: &mut String) {
        let Some(open) = self.unit.as_ref().and_then(|unit| unit.strip_suffix(')')) else { return };
        _ = write!(out, "!{UNIT} = {open}");
        LISTS.iter().zip(UNIT + 1..).for_each(|(name, number)| _ = write!(out, ", {name}: !{number}"));
        out.push_str(")\n");
        for (list, number) in self.lists.iter().zip(UNIT + 1..) {
            let members: Vec<_> = list.iter().map(|member| format!("!{member}")).collect();
            _ = writeln!(out, "!{number} = !{{{}}}", members.join(", "));
        }
    }

    /// Gives the nodes that were not live before.
    fn reach(&self, seeds: impl Iterator<Item = u32>, live: &mut FxHashSet<u32>) -> Vec<u32> {
        let (mut found, mut done): (Vec<_>, _) = (seeds.filter(|&node| live.insert(node)).collect(), 0);
        while let Some(&node) = found.get(done) {
            found.extend(text::nodes(self.node(node)).filter(|&used| live.insert(used)));
            done += 1;
        }
        found
    }

    /// Those by which a body can make clang list a node.
    fn names(&self, node: u32) -> Vec<String> {
        let (text, name) = (self.node(node), |node| text::string_field(self.node(node), "name"));
        let mut names = match text::kind(text) {
            "DIGlobalVariableExpression" => {
                return text::node_field(text, "var").and_then(name).into_iter().collect();
            }
            "DICompositeType" => Vec::from_iter(name(node)),
            "DIDerivedType" if text.contains("(tag: DW_TAG_typedef") => Vec::from_iter(name(node)),
            _ => return Vec::new(),
        };
        if let Some(list) = text::node_field(text, "elements").filter(|_| self.is_enumeration(node)) {
            names.extend(text::nodes(self.node(list)).filter_map(name));
        }
        names.extend((!names.is_empty()).then(|| ANY_TYPE.to_owned()));
        names
    }

    /// For what a function declares.
    fn page_of_scope(&self, node: u32) -> Option<u32> {
        let outer =
            |&node: &u32| ["var", "scope"].iter().find_map(|name| text::node_field(self.node(node), name));
        let mut scopes = std::iter::successors(Some(node), outer).take(MAX_DEPTH);
        scopes.find(|&scope| is_owned(scope)).map(|scope| scope / PAGE_NODES)
    }

    fn is_enumeration(&self, node: u32) -> bool {
        self.kind(node) == "DICompositeType" && self.node(node).contains("(tag: DW_TAG_enumeration_type")
    }

    fn kind(&self, node: u32) -> &str {
        text::kind(self.node(node))
    }

    /// Empty unless it is shared.
    pub(in crate::ir) fn node(&self, node: u32) -> &str {
        self.nodes.get(&node).map_or("", String::as_str)
    }
}
