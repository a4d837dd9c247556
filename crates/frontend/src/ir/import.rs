//! Copies a listing's items into a module, under their canonical names.

use std::sync::Arc;

use memchr::{memchr_iter, memmem};
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::lines::Lines;
use super::listing::Listing;
use super::metadata::Numbering;
use super::names::{self, Names};
use super::text::{self, Mention};
use super::{Id, Kind, LineMap, Module, Symbol, Text, id};

const GROUP_NUMBERS: u32 = 10_000;

/// What a listing had.
pub struct Imported {
    /// Stubs too: first the functions and then the rest, each in clang's order.
    pub symbols: Vec<Id>,
    /// The digests of all the module's shared nodes, by number.
    pub digests: FxHashMap<u32, u64>,
    /// Those that the listing had.
    pub nodes: FxHashSet<u32>,
}

/// Takes out the retired functions, and those that the slice defines again, before it puts the slice in.
pub fn replace(
    module: &mut Module,
    slice: &Listing,
    mut retired: FxHashSet<Id>,
    lines: &LineMap,
) -> Option<Imported> {
    let functions = slice.symbols.iter().filter(|item| item.kind == Kind::Function && !item.is_stub);
    retired.extend(functions.map(|item| id(item.name)));
    let old = module.symbols.iter().filter(|symbol| retired.contains(&symbol.id));
    let owners: FxHashSet<_> = old.map(|symbol| symbol.name.trim_matches('"').to_owned()).collect();
    let is_retired = |symbol: &Symbol| {
        let name = symbol.name.trim_matches('"');
        let is_owned = name.match_indices('.').any(|(dot, _)| owners.contains(&name[..dot]));
        retired.contains(&symbol.id) || symbol.kind == Kind::Variable && is_owned
    };
    let known = module.symbols.iter().map(|symbol| symbol.id).collect::<FxHashSet<_>>();
    let pages =
        module.symbols.extract_if(.., |symbol| is_retired(symbol)).flat_map(|symbol| symbol.pages).collect();
    module.move_lines(lines)?;
    let imported = import(module, slice, pages)?;
    // Another variable may share it, through a constant that the slice does not have.
    let is_new_literal = |symbol: &Symbol| names::is_literal(&symbol.name) && !known.contains(&symbol.id);
    (!module.symbols.iter().any(is_new_literal)).then_some(imported)
}

/// `None` if the module has a symbol already, and it differs. `free_pages` are those of functions that have left.
pub fn import(module: &mut Module, listing: &Listing, free_pages: FxHashSet<u32>) -> Option<Imported> {
    let names = Names::new(listing)?;
    let mut importer = Importer {
        types: import_types(module, listing, &names)?,
        groups: import_groups(module, listing),
        numbering: Numbering::new(&mut module.metadata, listing, &free_pages)?,
        ids: names.symbols.iter().map(|name| id(name)).collect(),
        last_users: vec![usize::MAX; listing.symbols.len()],
        listing,
        names: &names,
    };
    let wanted = || listing.symbols.iter().enumerate().filter(|(_, item)| !item.is_stub);
    let own_nodes: Vec<_> =
        wanted().map(|(_, item)| importer.numbering.claim(item)).collect::<Option<_>>()?;
    let mut statics: FxHashMap<usize, Vec<Id>> = FxHashMap::default();
    for (owner, &id) in names.owners.iter().zip(&importer.ids) {
        owner.inspect(|&owner| statics.entry(owner).or_default().push(id));
    }

    let mut positions: FxHashMap<_, _> = module.symbols.iter().map(|symbol| symbol.id).zip(0..).collect();
    for ((position, _), (own_nodes, pages)) in wanted().zip(own_nodes) {
        let mut symbol = importer.symbol(position, &own_nodes, pages)?;
        symbol.uses.extend(statics.remove(&position).into_iter().flatten());
        let place = *positions.entry(symbol.id).or_insert(module.symbols.len());
        match module.symbols.get(place) {
            Some(old) => (old.text == symbol.text).then_some(())?,
            None => module.symbols.push(symbol),
        }
    }

    let Importer { numbering, ids, .. } = importer;
    let (digests, nodes, is_ambiguous) = numbering.finish()?;
    module.is_ambiguous |= is_ambiguous || names.is_ambiguous;
    let mut symbols: Vec<_> = ids.into_iter().zip(&listing.symbols).collect();
    symbols.sort_by_key(|(_, item)| item.kind != Kind::Function);
    Some(Imported { symbols: symbols.into_iter().map(|(id, _)| id).collect(), digests, nodes })
}

/// Gives the name of each in the module. Messages show them, so the first of a tag keeps it.
fn import_types<'a>(
    module: &mut Module,
    listing: &Listing<'a>,
    names: &Names,
) -> Option<FxHashMap<&'a str, String>> {
    let mut known: FxHashMap<_, _> =
        module.types.iter().map(|(name, (digest, _))| (*digest, name.clone())).collect();
    let mut renamed = FxHashMap::default();
    for &(name, _) in &listing.types {
        let (digest, stem) = (names.types[name], text::stem(name));
        let new = known.entry(digest).or_insert_with(|| {
            let is_taken = stem.ends_with(".anon") || module.types.contains_key(&stem);
            let new = if is_taken { text::with_suffix(&stem, format_args!("{digest:x}")) } else { stem };
            module.types.insert(new.clone(), (digest, String::new()));
            new
        });
        renamed.insert(name, new.clone());
    }
    for &(name, layout) in &listing.types {
        let (_, out) = module.types.get_mut(&renamed[name])?;
        out.clear();
        text::rewrite(layout, out, |mention, out| {
            let Mention::Type(member) = mention else { return None };
            renamed.get(member).map(|name| out.push_str(name))
        })?;
    }
    Some(renamed)
}

fn import_groups(module: &mut Module, listing: &Listing) -> Vec<u32> {
    let number = |&group: &&str| {
        let is_free = |number| module.groups.get(&number).is_none_or(|known| known == group);
        let number = names::free_number(xxh3_64(group.as_bytes()), GROUP_NUMBERS, is_free);
        module.groups.insert(number, group.to_owned());
        number
    };
    listing.groups.iter().map(number).collect()
}

struct Importer<'a> {
    listing: &'a Listing<'a>,
    names: &'a Names<'a>,
    ids: Vec<Id>,
    types: FxHashMap<&'a str, String>,
    groups: Vec<u32>,
    numbering: Numbering<'a>,
    /// For each symbol, the position of the last that mentioned it.
    last_users: Vec<usize>,
}

impl Importer<'_> {
    fn symbol(&mut self, position: usize, own_nodes: &[u32], pages: Vec<u32>) -> Option<Symbol> {
        let item = &self.listing.symbols[position];
        let (mut code, mut uses, mut nodes) =
            (String::with_capacity(item.text.len()), Vec::new(), Vec::new());
        self.last_users[position] = position;
        text::rewrite(&item.text, &mut code, |mention, out| {
            match mention {
                Mention::Symbol(name) => {
                    let used = *self.listing.positions.get(name)?;
                    if std::mem::replace(&mut self.last_users[used], position) != position {
                        uses.push(self.ids[used]);
                    }
                    out.push_str(&self.names.symbols[used]);
                }
                Mention::Type(name) => out.push_str(self.types.get(name).map_or(name, String::as_str)),
                Mention::Group(number) => text::push_number(out, *self.groups.get(number as usize)?),
                Mention::Node(node) => text::push_number(out, self.numbering.attached(node, &mut nodes)?),
                Mention::Noise => {}
            }
            Some(())
        })?;
        let metadata = self.numbering.own_text(own_nodes, &mut nodes)?;
        nodes.sort_unstable();
        nodes.dedup();
        Some(Symbol {
            id: self.ids[position],
            name: self.names.symbols[position].to_string(),
            kind: item.kind,
            linkage: item.linkage,
            has_section: item.kind == Kind::Variable && code.contains(", section \""),
            size: memchr_iter(b'\n', code.as_bytes()).count()
                - memmem::find_iter(code.as_bytes(), b"\n    #dbg_").count(),
            is_orphan: false,
            uses,
            nodes,
            pages,
            lines: Lines::of(&metadata),
            digest: digest(&code, &metadata),
            text: Arc::new(Text { code, metadata }),
        })
    }
}

pub fn digest(code: &str, metadata: &str) -> u64 {
    xxh3_64_with_seed(code.as_bytes(), xxh3_64(metadata.as_bytes()))
}
