//! Names for what clang numbers in the order of first use.

use std::borrow::Cow;
use std::fmt::Write;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::listing::{Item, Listing};
use super::text::{self, Mention};
use super::{Kind, Linkage, MAX_DEPTH};

pub struct Names<'a> {
    /// By position in the listing.
    pub symbols: Vec<Cow<'a, str>>,
    /// For a static variable, or a compound literal in one, the position of its function.
    pub owners: Vec<Option<usize>>,
    /// The digest of each type's stem and layout.
    pub types: FxHashMap<&'a str, u64>,
    /// A compound literal has no single owner.
    pub is_ambiguous: bool,
}

impl<'a> Names<'a> {
    pub fn new(listing: &Listing<'a>) -> Option<Names<'a>> {
        let mut names = Names {
            symbols: listing.symbols.iter().map(|item| item.name.into()).collect(),
            owners: vec![None; listing.symbols.len()],
            types: FxHashMap::default(),
            is_ambiguous: false,
        };
        let layouts = listing.types.iter().copied().collect();
        listing.types.iter().try_for_each(|&(name, _)| names.type_digest(&layouts, name, 0).map(drop))?;
        names.name_statics(listing);
        names.name_literals(listing);
        (0..listing.symbols.len()).try_for_each(|position| names.name_constant(listing, position, 0))?;
        Some(names)
    }

    fn type_digest(
        &mut self,
        layouts: &FxHashMap<&str, &'a str>,
        name: &'a str,
        depth: usize,
    ) -> Option<u64> {
        if let Some(&digest) = self.types.get(name) {
            return Some(digest);
        }
        let mut content = text::stem(name);
        text::rewrite(layouts.get(name).filter(|_| depth < MAX_DEPTH)?, &mut content, |mention, out| {
            let Mention::Type(member) = mention else { return None };
            write!(out, "{}", self.type_digest(layouts, member, depth + 1)?).ok()
        })?;
        Some(*self.types.entry(name).or_insert(xxh3_64(content.as_bytes())))
    }

    /// Those of one name in one function come in the order of the source.
    fn name_statics(&mut self, listing: &Listing) {
        let functions = listing.symbols.iter().zip(0..).filter(|(item, _)| item.kind == Kind::Function);
        let functions: FxHashMap<_, _> =
            functions.map(|(item, at)| (item.name.trim_matches('"'), at)).collect();
        let mut counts = FxHashMap::default();
        for (position, item) in listing.symbols.iter().enumerate() {
            let stem = text::stem(item.name);
            let function = stem.trim_matches('"').rsplit_once('.').and_then(|(name, _)| functions.get(name));
            if (item.kind, item.linkage) == (Kind::Variable, Linkage::Internal) && function.is_some() {
                self.owners[position] = function.copied();
                let count = *counts.entry(stem.clone()).and_modify(|count| *count += 1).or_insert(0);
                self.symbols[position] =
                    if count == 0 { stem } else { text::with_suffix(&stem, count) }.into();
            }
        }
    }

    /// Each is named after the variable in whose initialiser it stands.
    fn name_literals(&mut self, listing: &Listing) {
        let is_literal = |item: &Item| {
            let is_made_up = item.name.starts_with(|first: char| first == '.' || first.is_ascii_digit());
            is_made_up && item.linkage != Linkage::External && !item.is_pooled && item.kind == Kind::Variable
        };
        if !listing.symbols.iter().any(is_literal) {
            return;
        }
        let literals = |user: usize| {
            text::mentions(&listing.symbols[user].text).filter_map(move |(_, mention)| {
                let Mention::Symbol(name) = mention else { return None };
                let position = *listing.positions.get(name)?;
                (position != user && is_literal(&listing.symbols[position])).then_some(position)
            })
        };
        let mut users: Vec<_> =
            (0..listing.symbols.len()).filter(|&at| !is_literal(&listing.symbols[at])).collect();
        while let Some(user) = users.pop() {
            let item = &listing.symbols[user];
            for (count, literal) in literals(user).enumerate() {
                if item.kind != Kind::Variable
                    || item.is_pooled
                    || matches!(self.symbols[literal], Cow::Owned(_))
                {
                    self.is_ambiguous = true;
                } else {
                    self.symbols[literal] =
                        text::with_suffix(&self.symbols[user], format!("literal{count}")).into();
                    self.owners[literal] = self.owners[user];
                    users.push(literal);
                }
            }
        }
        let mut all = listing.symbols.iter().zip(&self.symbols);
        self.is_ambiguous |= all.any(|(item, name)| is_literal(item) && item.name == name);
    }

    fn name_constant(&mut self, listing: &Listing, position: usize, depth: usize) -> Option<()> {
        let item = &listing.symbols[position];
        if !item.is_pooled || matches!(self.symbols[position], Cow::Owned(_)) {
            return Some(());
        }
        let mut content = String::new();
        text::rewrite(&item.text[1 + item.name.len()..], &mut content, |mention, out| match mention {
            Mention::Symbol(name) if depth < MAX_DEPTH => {
                let used = *listing.positions.get(name)?;
                self.name_constant(listing, used, depth + 1)?;
                out.write_str(&self.symbols[used]).ok()
            }
            Mention::Type(name) => write!(out, "{}", self.types.get(name).unwrap_or(&0)).ok(),
            Mention::Group(number) => out.write_str(listing.groups.get(number as usize)?).ok(),
            _ => None,
        })?;
        self.symbols[position] = format!(".const.{:016x}", xxh3_64(content.as_bytes())).into();
        Some(())
    }
}

/// Whether a name is one that [`Names`] gives to a compound literal.
pub fn is_literal(name: &str) -> bool {
    name.trim_end_matches(|last: char| last == '"' || last.is_ascii_digit()).ends_with(".literal")
}

/// The first number that `is_free` allows, among those that follow from a digest. They are below `limit` while there
/// is room.
pub fn free_number(digest: u64, mut limit: u32, is_free: impl Fn(u32) -> bool) -> u32 {
    let mut state = digest;
    loop {
        for _ in 0..4 {
            let number = (state % u64::from(limit)) as u32;
            if is_free(number) {
                return number;
            }
            state = xxh3_64(&state.to_le_bytes());
        }
        limit = limit.saturating_add(limit / 2);
    }
}
