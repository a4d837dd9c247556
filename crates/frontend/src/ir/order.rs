//! Decides which symbols a module has, and their order.
//!
//! clang lists a symbol where it is first defined or used. For a definition that nothing uses, that is its place in
//! the source, and so is the same in any slice. Those are the *anchors*. Each comes after what it uses, as in most C.
//! Variables in named sections are anchors too, since programs make tables that way.

use rustc_hash::{FxHashMap, FxHashSet};

use super::import::Imported;
use super::{Doubts, Id, Kind, Linkage, Module, Symbol, text};

/// `None` if a slice and the module disagree on the roots.
pub fn settle(module: &mut Module, imported: &Imported) -> Option<Doubts> {
    let symbols = &module.symbols;
    let positions: FxHashMap<Id, usize> = symbols.iter().map(|symbol| symbol.id).zip(0..).collect();
    let listed: FxHashSet<Id> = imported.symbols.iter().copied().collect();
    let by_name = |is_wanted: &dyn Fn(&Symbol) -> bool| {
        let mut wanted: Vec<_> = symbols.iter().filter(|symbol| is_wanted(symbol)).collect();
        wanted.sort_unstable_by_key(|symbol| &symbol.name);
        wanted.into_iter().map(|symbol| symbol.id).collect::<Vec<_>>()
    };
    let roots = by_name(&Symbol::is_root);
    let seeds = by_name(&|it| it.linkage == Linkage::Internal && (it.is_orphan || listed.contains(&it.id)));
    roots.iter().all(|root| listed.contains(root)).then_some(())?;

    let live = Walk::new(symbols, &positions).from(roots.iter().chain(&seeds))?.order;
    let live: Vec<_> = live.into_iter().map(|position| &symbols[position]).collect();
    let anchors = anchors(&live, imported);
    module.is_ambiguous |= has_late_section_member(&live);
    let (old, new): (FxHashSet<_>, FxHashSet<_>) =
        (module.anchors.iter().collect(), anchors.iter().collect());
    module
        .anchors
        .iter()
        .filter(|id| new.contains(id))
        .eq(anchors.iter().filter(|id| old.contains(id)))
        .then_some(())?;

    let mut walk = Walk::new(symbols, &positions);
    let tables = anchors.iter().map(|id| positions[id]).filter(|&position| symbols[position].has_section);
    let tables: Vec<_> = tables.collect();
    walk = walk.from(anchors.iter().chain(&roots))?;
    let rooted = walk.order.len();
    walk = walk.from(seeds.iter())?;

    let mut doubts = Doubts::default();
    let name = |symbol: &Symbol| text::plain(&symbol.name);
    let lost = symbols
        .iter()
        .zip(&walk.is_seen)
        .filter(|(it, is_live)| !**is_live && it.linkage == Linkage::Internal);
    doubts.lost.extend(lost.map(|(symbol, _)| name(symbol)));
    doubts.lost.extend(anchors.iter().filter(|id| !old.contains(id)).map(|id| name(&symbols[positions[id]])));
    let orphans = walk.order[rooted..].iter().map(|&position| &symbols[position]);
    doubts.orphans.extend(orphans.filter(|it| it.is_orphan && !listed.contains(&it.id)).map(name));

    let Walk { order, .. } = walk;
    let mut old: Vec<_> = std::mem::take(&mut module.symbols).into_iter().map(Some).collect();
    let places = tables.iter().map(|&position| (position, false));
    for (position, is_orphan) in
        places.chain(order.iter().enumerate().map(|(rank, &at)| (at, rank >= rooted)))
    {
        module.symbols.extend(old[position].take().map(|symbol| Symbol { is_orphan, ..symbol }));
    }
    module.anchors = anchors;
    module.metadata.settle(&module.symbols, imported, &mut doubts);
    Some(doubts)
}

fn anchors(live: &[&Symbol], imported: &Imported) -> Vec<Id> {
    let used: FxHashSet<_> = live.iter().flat_map(|symbol| &symbol.uses).collect();
    let anchors = live.iter().filter(|it| it.has_section || it.is_root() && !used.contains(&it.id));
    let anchors: FxHashSet<_> = anchors.map(|symbol| symbol.id).collect();
    imported.symbols.iter().copied().filter(|id| anchors.contains(id)).collect()
}

/// Whether a variable in a section has its place from the order in which clang emits functions, which a slice changes.
fn has_late_section_member(live: &[&Symbol]) -> bool {
    let lists = live.iter().filter(|it| it.kind == Kind::Variable && it.name.starts_with("llvm."));
    let retained: FxHashSet<_> = lists.flat_map(|list| &list.uses).collect();
    live.iter()
        .any(|it| it.has_section && !it.is_root() && (it.name.contains('.') || !retained.contains(&it.id)))
}

/// Depth first, in post-order.
struct Walk<'a> {
    symbols: &'a [Symbol],
    positions: &'a FxHashMap<Id, usize>,
    is_seen: Vec<bool>,
    order: Vec<usize>,
}

impl<'a> Walk<'a> {
    fn new(symbols: &'a [Symbol], positions: &'a FxHashMap<Id, usize>) -> Walk<'a> {
        Walk { symbols, positions, is_seen: vec![false; symbols.len()], order: Vec::new() }
    }

    /// `None` if it meets a symbol that the module lacks.
    fn from<'b>(mut self, mut starts: impl Iterator<Item = &'b Id>) -> Option<Walk<'a>> {
        let mut path: Vec<(usize, std::slice::Iter<Id>)> = Vec::new();
        loop {
            let next =
                path.last_mut().map_or_else(|| starts.next().copied(), |(_, uses)| uses.next().copied());
            if let Some(id) = next {
                let position = *self.positions.get(&id)?;
                if !std::mem::replace(&mut self.is_seen[position], true) {
                    path.push((position, self.symbols[position].uses.iter()));
                }
            } else if let Some((position, _)) = path.pop() {
                self.order.push(position);
            } else {
                return Some(self);
            }
        }
    }
}
