//! Metadata by its content.
//!
//! A function *owns* its subprogram, scopes, variables, locations and loops. They are kept with its text, and numbered
//! in pages that follow from its name, so that text never changes with another function. All other nodes are *shared*,
//! and a slice's are matched with the module's by their digests.

mod digests;
mod unit;

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use self::digests::{Digests, Graph};
use super::Kind;
use super::listing::{Item, Listing};
use super::names::free_number;
use super::text::{self, Mention};

/// The compile unit. Its lists have the next numbers.
const UNIT: u32 = 0;

/// Nodes that an instruction refers to have short numbers from here, by their digests.
const FIRST_TAG: u32 = 4;
const TAG_NUMBERS: u32 = 100_000;

/// The other shared nodes count up from here.
const FIRST_SHARED: u32 = 1_000_000;

const PAGE_NODES: u32 = 64;
const FIRST_PAGE: u32 = 2_000_000;
const PAGE_NUMBERS: u32 = 12_000_000;

const UNNUMBERED: u32 = u32::MAX;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Metadata {
    /// The shared ones.
    pub nodes: BTreeMap<u32, String>,
    pub named: BTreeMap<String, String>,
    /// The digest of each page's function and rank.
    pages: BTreeMap<u32, u64>,
    /// The compile unit, without its lists.
    pub unit: Option<String>,
    /// What each of [`unit::LISTS`] has.
    lists: [Vec<u32>; 3],
    /// The types and constants that only the lists lead to.
    orphans: Vec<u32>,
}

/// Gives a listing's nodes their numbers in a module.
pub struct Numbering<'a> {
    metadata: &'a mut Metadata,
    listing: &'a Listing<'a>,
    /// By the listing's numbers.
    numbers: Vec<u32>,
    digests: Digests,
    by_digest: FxHashMap<u64, u32>,
    /// Shared nodes whose text is still to be copied.
    pending: Vec<u32>,
    last_shared: u32,
}

fn is_owned(number: u32) -> bool {
    number >= FIRST_PAGE * PAGE_NODES && number != UNNUMBERED
}

impl Metadata {
    /// Of the shared nodes.
    fn digests(&self) -> Option<FxHashMap<u32, u64>> {
        let mut known = Digests::default();
        self.nodes.keys().map(|&number| Some((number, known.of(self, number)?))).collect()
    }
}

impl Graph for Metadata {
    fn text(&self, node: u32) -> Option<&str> {
        if node == UNIT { self.unit.as_deref() } else { self.nodes.get(&node).map(String::as_str) }
    }

    fn fixed_digest(&self, node: u32) -> Option<u64> {
        let page = self.pages.get(&(node / PAGE_NODES)).filter(|_| is_owned(node))?;
        Some(page.wrapping_add(u64::from(node % PAGE_NODES)))
    }
}

impl Graph for Numbering<'_> {
    fn text(&self, node: u32) -> Option<&str> {
        self.listing.nodes.get(node as usize).map(|text| &**text)
    }

    fn fixed_digest(&self, node: u32) -> Option<u64> {
        let is_unique = self.listing.describes_cxx && !text::kind(self.text(node)?).is_empty();
        self.metadata.fixed_digest(*self.numbers.get(node as usize)?).or(is_unique.then_some(node.into()))
    }
}

impl<'a> Numbering<'a> {
    pub fn new(
        metadata: &'a mut Metadata,
        listing: &'a Listing,
        free_pages: &FxHashSet<u32>,
    ) -> Option<Self> {
        let by_digest = metadata.digests()?.into_iter().map(|(number, digest)| (digest, number)).collect();
        metadata.drop_local_orphans(|page| free_pages.contains(&page));
        metadata.pages.retain(|page, _| !free_pages.contains(page));
        let last_shared = metadata.nodes.keys().next_back().map_or(0, |&last| last).max(FIRST_SHARED);
        let numbers = vec![UNNUMBERED; listing.nodes.len()];
        let (digests, pending) = Default::default();
        Some(Numbering { metadata, listing, numbers, digests, by_digest, pending, last_shared })
    }

    /// Numbers the nodes that an item owns, and gives them with their pages. It must come before any shared node.
    pub fn claim(&mut self, item: &Item) -> Option<(Vec<u32>, Vec<u32>)> {
        let (mut own, mut pages) = (Vec::new(), Vec::new());
        if item.kind != Kind::Function {
            return Some((own, pages));
        }
        let (listing, mut done) = (self.listing, 0);
        let mut user: &str = &item.text;
        loop {
            let retained =
                (text::kind(user) == "DISubprogram").then(|| text::node_field(user, "retainedNodes"));
            for node in text::nodes(user) {
                if *self.numbers.get(node as usize)? != UNNUMBERED {
                    continue;
                }
                let text = &listing.nodes[node as usize];
                if is_local(text) || retained == Some(Some(node)) && text != "!{}" {
                    let rank = own.len() as u32 % PAGE_NODES;
                    pages.extend((rank == 0).then(|| self.new_page(item.name, own.len())));
                    self.numbers[node as usize] = pages.last()? * PAGE_NODES + rank;
                    own.push(node);
                }
            }
            let Some(&next) = own.get(done) else { return Some((own, pages)) };
            (user, done) = (&listing.nodes[next as usize], done + 1);
        }
    }

    fn new_page(&mut self, function: &str, rank: usize) -> u32 {
        let digest = xxh3_64_with_seed(function.as_bytes(), rank as u64);
        let is_free =
            |page| page < 4 * PAGE_NUMBERS && !self.metadata.pages.contains_key(&(FIRST_PAGE + page));
        let page = FIRST_PAGE + free_number(digest, PAGE_NUMBERS, is_free);
        self.metadata.pages.insert(page, digest);
        page
    }

    /// The number of a node that an item's text refers to. A shared one is noted.
    pub fn attached(&mut self, node: u32, shared: &mut Vec<u32>) -> Option<u32> {
        self.noted(node, true, shared)
    }

    /// The definitions of the nodes that a function owns.
    pub fn own_text(&mut self, own: &[u32], shared: &mut Vec<u32>) -> Option<String> {
        let (listing, mut out) = (self.listing, String::new());
        for &node in own {
            out.push('!');
            text::push_number(&mut out, self.numbers[node as usize]);
            out.push_str(" = ");
            self.copy(&listing.nodes[node as usize], false, &mut out, shared)?;
            out.push('\n');
        }
        Some(out)
    }

    fn copy(&mut self, node: &str, is_tag: bool, out: &mut String, shared: &mut Vec<u32>) -> Option<()> {
        text::rewrite(node, out, |mention, out| {
            let Mention::Node(node) = mention else { return None };
            self.noted(node, is_tag, shared).map(|number| text::push_number(out, number))
        })
    }

    fn noted(&mut self, node: u32, is_tag: bool, shared: &mut Vec<u32>) -> Option<u32> {
        let number = match *self.numbers.get(node as usize)? {
            UNNUMBERED => self.share(node, is_tag)?,
            number => number,
        };
        shared.extend((!is_owned(number)).then_some(number));
        Some(number)
    }

    fn share(&mut self, node: u32, is_tag: bool) -> Option<u32> {
        let mut digests = std::mem::take(&mut self.digests);
        let digest = digests.of(self, node)?;
        self.digests = digests;
        let (kind, nodes) = (text::kind(&self.listing.nodes[node as usize]), &mut self.metadata.nodes);
        let is_unit = kind == "DICompileUnit" && !self.listing.describes_cxx;
        let number = *self.by_digest.entry(digest).or_insert_with(|| {
            let number = if is_unit {
                return UNIT;
            } else if is_tag && kind.is_empty() {
                FIRST_TAG
                    + free_number(digest, TAG_NUMBERS, |number| !nodes.contains_key(&(FIRST_TAG + number)))
            } else {
                self.last_shared =
                    (self.last_shared + 1..).find(|number| !nodes.contains_key(number)).unwrap_or(0);
                self.last_shared
            };
            nodes.insert(number, String::new());
            number
        });
        self.numbers[node as usize] = number;
        self.pending.push(node);
        (!is_owned(number)).then_some(number)
    }

    /// Copies the shared nodes. Gives the digests of the module's, the numbers of the listing's, and whether two
    /// distinct nodes were alike.
    pub fn finish(mut self) -> Option<(FxHashMap<u32, u64>, FxHashSet<u32>, bool)> {
        let (listing, mut copied, mut used) = (self.listing, FxHashSet::default(), Vec::new());
        for &(name, list) in &listing.named_nodes {
            let mut out = String::new();
            self.copy(list, true, &mut out, &mut used)?;
            self.metadata.named.insert(name.to_owned(), out);
        }
        while let Some(node) = self.pending.pop() {
            let (number, text, mut out) =
                (self.numbers[node as usize], &listing.nodes[node as usize], String::new());
            if number == UNIT {
                let (bare, lists) = unit::without_lists(text);
                self.copy(&bare, false, &mut out, &mut used)?;
                self.metadata.unit.get_or_insert(out);
                for member in lists.into_iter().flat_map(|list| text::nodes(&listing.nodes[list as usize])) {
                    let variable = text::node_field(self.text(member)?, "var").and_then(|it| self.text(it));
                    // One with no name is a string.
                    if variable.is_none_or(|variable| text::field(variable, "name").is_some()) {
                        self.noted(member, false, &mut used)?;
                    }
                }
                continue;
            }
            self.copy(text, number < FIRST_SHARED, &mut out, &mut used)?;
            // A digest has only the names of a structure's members, which is enough outside a function.
            let old = self.metadata.nodes.get_mut(&number)?;
            (old.is_empty() || *old == out || text::nodes(&out).any(is_owned)).then(|| *old = out)?;
            copied.insert(number);
        }
        let digests = self.by_digest.into_iter().map(|(digest, number)| (number, digest)).collect();
        Some((digests, copied, self.digests.is_ambiguous))
    }
}

/// Whether such a node belongs to the function that leads to it.
fn is_local(node: &str) -> bool {
    match text::kind(node) {
        "DILocation" | "DILexicalBlock" | "DILexicalBlockFile" | "DILocalVariable" | "DILabel" => true,
        "" | "DISubprogram" | "DIAssignID" => node.starts_with("distinct "),
        _ => false,
    }
}
