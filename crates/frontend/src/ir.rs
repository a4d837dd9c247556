//! The IR of a C or C++ file in a canonical form, whose functions can be replaced one at a time.
//!
//! clang orders and numbers what it emits by first use, so each function's text depends on all those before it. Here
//! nothing does:
//!
//! | clang's | Becomes |
//! |---|---|
//! | The order of symbols | A post-order walk from the definitions that nothing refers to (`order`) |
//! | `@.str.N` and other pooled constants, `%struct.anon.N`, `#N`, alias tags | A digest of the content (`names`) |
//! | `@f.x.N`, `@.compoundliteral.N` | A number within the function or variable that owns it |
//! | Locations, scopes and local variables | Numbers in pages that follow from the function's name (`metadata`) |
//! | The compile unit's lists | What the symbols reach, in an order of their contents |
//!
//! Only C is spliced, so the shared debug metadata of C++ stays as it is.
//!
//! A module that was [spliced](Module::splice) from slices and one that was read whole give the same object. Only the
//! numbers of their metadata and attribute groups and the names of their types may differ.

mod import;
mod lines;
mod listing;
mod metadata;
mod names;
mod order;
mod print;
#[cfg(test)]
mod tests;
mod text;

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use self::lines::Lines;
pub use self::lines::{LineMap, Shifts};
use self::listing::Listing;
use self::metadata::Metadata;

/// The inline assembly that marks a function of a slice as a stand-in.
pub const STUB_MARK: &str = "resparc stub";

/// Longer chains of types or constants leave the IR as clang wrote it.
const MAX_DEPTH: usize = 400;

/// The digest of a symbol's name.
pub type Id = u64;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Module {
    /// The file's name, the target, comdats and module-level assembly.
    header: String,
    /// By name, each with the digest of its layout.
    types: BTreeMap<String, (u64, String)>,
    groups: BTreeMap<u32, String>,
    symbols: Vec<Symbol>,
    /// The symbols whose place is clang's choice, in order.
    anchors: Vec<Id>,
    metadata: Metadata,
    /// It has something that a slice could not tell from its twin.
    is_ambiguous: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Symbol {
    id: Id,
    /// As the IR spells it.
    name: String,
    kind: Kind,
    linkage: Linkage,
    has_section: bool,
    /// clang emitted it, though no root leads to it, as after `(void)f;`.
    is_orphan: bool,
    /// In the order of their first mention. A function also uses all its static variables.
    uses: Vec<Id>,
    /// The shared metadata that its text refers to.
    nodes: Vec<u32>,
    /// Those of its own metadata.
    pages: Vec<u32>,
    lines: Lines,
    pub digest: u64,
    /// Most of a module's bytes, which are stored apart.
    #[serde(skip)]
    pub text: Arc<Text>,
}

#[derive(Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Text {
    code: String,
    /// The nodes that are a function's own.
    metadata: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Kind {
    Function,
    /// Or an alias.
    Variable,
    Declaration,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Linkage {
    External,
    Internal,
    /// Or `available_externally`: without a user it has no effect.
    Private,
}

/// What only the source can confirm of a splice. clang emits some things that the IR does not show a user of, such as
/// the type in a cast.
#[derive(Default)]
pub struct Doubts {
    /// They left the module, or lost their last user. No body that is still compiled may mention one.
    pub lost: Vec<String>,
    /// They stay without a user. No body that was replaced or has left may have mentioned one.
    pub orphans: Vec<String>,
}

pub enum Splice {
    Done(Box<Module>, Doubts),
    /// The slice has stubs for these functions, which the module lacks.
    Needs(Vec<String>),
}

/// The functions that a slice was made for.
pub struct Edit<'a> {
    pub changed: &'a [&'a str],
    /// The slice refers to them only so that clang emits them.
    pub forced: &'a [&'a str],
    pub lines: &'a LineMap,
}

pub fn id(name: &str) -> Id {
    xxh3_64(name.as_bytes())
}

impl Module {
    /// `None` for IR that is not as clang prints it.
    pub fn new(ir: &str) -> Option<Module> {
        let listing = Listing::new(ir)?;
        let mut module = Module { header: listing.header.clone(), ..Module::default() };
        let imported = import::import(&mut module, &listing, FxHashSet::default())?;
        order::settle(&mut module, &imported)?;
        Some(module)
    }

    /// `None` where the slice disagrees with the module in more than the edit.
    pub fn splice(&self, slice: &str, edit: &Edit) -> Option<Splice> {
        let listing = Listing::new(slice).filter(|listing| listing.header == self.header)?;
        let defined: FxHashSet<_> = self.functions().collect();
        let stubs = listing.symbols.iter().filter(|item| item.is_stub).map(|item| text::plain(item.name));
        let stubs = stubs.map(|name| text::owner(&name).to_owned());
        let missing: Vec<_> =
            stubs.filter(|name| !defined.contains(name) && name != crate::c::TRAILER).collect();
        if !missing.is_empty() {
            return Some(Splice::Needs(missing));
        }

        let mut module = self.clone();
        let changed: FxHashSet<_> = edit.changed.iter().copied().collect();
        let is_changed = |symbol: &Symbol| symbol.function().is_some_and(|name| changed.contains(&*name));
        let retired =
            module.symbols.iter().filter(|symbol| is_changed(symbol)).map(|symbol| symbol.id).collect();
        let imported = import::replace(&mut module, &listing, retired, edit.lines)?;
        let doubts = order::settle(&mut module, &imported)?;
        let forced: FxHashSet<_> = edit.forced.iter().copied().collect();
        let is_spurious = |symbol: &Symbol| symbol.is_orphan && forced.contains(&*text::plain(&symbol.name));
        (!module.is_ambiguous && !module.symbols.iter().any(is_spurious))
            .then(|| Splice::Done(Box::new(module), doubts))
    }

    /// The same functions on other lines.
    pub fn moved(&self, lines: &LineMap) -> Option<Module> {
        let mut module = self.clone();
        if lines.moves_any() {
            module.move_lines(lines)?;
            module.metadata.reorder(&module.symbols)?;
        }
        Some(module)
    }

    pub fn is_ambiguous(&self) -> bool {
        self.is_ambiguous
    }

    pub fn has_debug_information(&self) -> bool {
        self.metadata.unit.is_some()
    }

    /// The C names of those that it defines.
    pub fn functions(&self) -> impl Iterator<Item = String> {
        self.symbols.iter().filter_map(Symbol::function)
    }

    /// The C names of what is in use whatever becomes of some functions.
    pub fn used_without(&self, functions: &[&str]) -> FxHashSet<String> {
        let functions: FxHashSet<_> = functions.iter().copied().collect();
        let stays = |symbol: &&Symbol| !functions.contains(text::owner(&text::plain(&symbol.name)));
        let users = self.symbols.iter().filter(stays);
        let used: FxHashSet<_> = users.flat_map(|user| &user.uses).collect();
        let symbols = self.symbols.iter().filter(|symbol| used.contains(&symbol.id));
        symbols.map(|symbol| text::plain(&symbol.name)).collect()
    }

    /// Of its functions' instructions.
    pub fn code_bytes(&self) -> usize {
        let functions = self.symbols.iter().filter(|symbol| symbol.kind == Kind::Function);
        functions.map(|function| function.text.code.len()).sum()
    }

    pub fn symbols(&self) -> &[Symbol] {
        &self.symbols
    }

    pub fn symbols_mut(&mut self) -> &mut [Symbol] {
        &mut self.symbols
    }
}

impl Symbol {
    pub fn id(&self) -> Id {
        self.id
    }

    /// clang gives the inline version of a library function a suffix.
    fn function(&self) -> Option<String> {
        (self.kind == Kind::Function).then(|| text::owner(&text::plain(&self.name)).to_owned())
    }

    /// Other units can name it.
    fn is_root(&self) -> bool {
        self.linkage == Linkage::External && self.kind != Kind::Declaration
    }
}

impl Text {
    pub fn bytes(&self) -> usize {
        self.code.len() + self.metadata.len()
    }
}
