//! Labels, equations and the directives about symbols.

use base::{IndexVec, id};
use elf::NameId;
use elf::assembly::SymbolDirective;
use rtl::unit::{Name, SymbolKind, Visibility};
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::expression::{Expression, Term};
use super::sections::Place;
use super::{Assembler, Cursor, Result, UNIQUE, fail};

id! {
    pub struct SymbolId = "symbol{}"
}

#[derive(Default)]
pub(super) struct Symbols {
    pub all: IndexVec<SymbolId, Symbol>,
    /// A name that is set again gets a new symbol, so earlier expressions keep the earlier value.
    by_name: FxHashMap<Name, SymbolId>,
    /// For each numbered label, its latest definition.
    previous: FxHashMap<u64, Place>,
    /// For each numbered label, the definition that is still to come.
    next: FxHashMap<u64, SymbolId>,
    /// The arguments of each `.size`.
    pub sizes: Vec<(SymbolId, Expression)>,
    /// Those that `.ifdef` or `.ifndef` found undefined, and where.
    pub tested: Vec<(SymbolId, usize)>,
}

pub(super) struct Symbol {
    pub name: Name,
    pub meaning: Meaning,
    /// Nothing outside this text can name it.
    pub is_private: bool,
    /// The linker or the loader may give it another address, so each use needs a relocation.
    pub is_replaceable: bool,
    is_declared_local: bool,
    exported_as: Option<NameId>,
}

pub(super) enum Meaning {
    Unknown,
    Label(Place),
    Equal(Expression),
    Common,
}

impl Symbol {
    fn new(name: Name, is_private: bool) -> Symbol {
        let meaning = Meaning::Unknown;
        Symbol {
            name,
            meaning,
            is_private,
            is_replaceable: false,
            is_declared_local: false,
            exported_as: None,
        }
    }

    pub fn is_defined(&self) -> bool {
        !matches!(self.meaning, Meaning::Unknown)
    }
}

impl Symbols {
    pub fn get(&self, id: SymbolId) -> &Symbol {
        &self.all[id]
    }

    pub fn named(&mut self, name: Name) -> SymbolId {
        *self.by_name.entry(name).or_insert_with_key(|name| {
            let is_private = name.bytes().windows(UNIQUE.len()).any(|part| part == UNIQUE.as_bytes());
            self.all.push(Symbol::new(name.clone(), is_private))
        })
    }

    /// What `1b` means.
    pub fn previous(&self, label: u64) -> Option<Place> {
        self.previous.get(&label).copied()
    }

    /// What `1f` means.
    pub fn next(&mut self, label: u64) -> SymbolId {
        *self
            .next
            .entry(label)
            .or_insert_with(|| self.all.push(Symbol::new(Name::new(format!("{label}f")), true)))
    }

    fn define_numbered(&mut self, label: u64, place: Place) {
        self.previous.insert(label, place);
        if let Some(awaited) = self.next.remove(&label) {
            self.all[awaited].meaning = Meaning::Label(place);
        }
    }

    fn define(&mut self, id: SymbolId, meaning: Meaning, at: usize) -> Result<()> {
        let symbol = &mut self.all[id];
        if symbol.is_defined() {
            return fail(at, format!("`{}` is defined more than once", symbol.name));
        }
        symbol.meaning = meaning;
        Ok(())
    }

    /// Retires a symbol that an equation has defined, and returns the one that takes over its name.
    fn renewed(&mut self, id: SymbolId) -> SymbolId {
        let old = &mut self.all[id];
        if !matches!(old.meaning, Meaning::Equal(_)) {
            return id;
        }
        let new = Symbol { name: old.name.clone(), meaning: Meaning::Unknown, ..*old };
        (old.is_private, old.is_replaceable) = (true, false);
        self.by_name.insert(new.name.clone(), self.all.next_idx());
        self.all.push(new)
    }
}

impl Assembler<'_> {
    /// Takes the statement if it is `label:` or `name = value`.
    pub(super) fn definition(&mut self, line: &mut Cursor) -> Result<bool> {
        let (at, here) = (line.offset(), self.streams.here());
        let mut after = *line;
        let word = after.word();
        if word.is_empty() && after.string().is_err() {
            return Ok(false);
        }
        if after.eat(":") {
            match word.parse() {
                Ok(label) => self.symbols.define_numbered(label, here),
                Err(_) => {
                    let symbol = self.symbol(line)?;
                    self.symbols.define(symbol, Meaning::Label(here), at)?;
                }
            }
        } else if !after.eat("=") {
            return Ok(false);
        } else if word == "." {
            self.advance_to(&mut after)?;
        } else {
            let symbol = self.symbol(line)?;
            self.equate(symbol, &mut after, true)?;
        }
        *line = after;
        Ok(true)
    }

    pub(super) fn symbol_directive(&mut self, directive: &str, line: &mut Cursor) -> Result<bool> {
        let attribute = match directive {
            "global" | "globl" => SymbolDirective::Global,
            "weak" => SymbolDirective::Weak,
            "local" => SymbolDirective::Local,
            "hidden" | "internal" => SymbolDirective::Visibility(Visibility::Hidden),
            "protected" => SymbolDirective::Visibility(Visibility::Protected),
            "set" | "equ" | "equiv" | "type" | "size" | "symver" | "comm" | "common" | "lcomm"
            | "reserve" => {
                return self.directive_with_arguments(directive, line).map(|()| true);
            }
            _ => return Ok(false),
        };
        loop {
            let at = line.offset();
            let symbol = self.symbol(line)?;
            self.declare(symbol, attribute, at)?;
            if !line.eat(",") {
                return Ok(true);
            }
        }
    }

    fn directive_with_arguments(&mut self, directive: &str, line: &mut Cursor) -> Result<()> {
        let at = line.offset();
        let symbol = self.symbol(line)?;
        if !line.eat(",") && directive != "type" {
            return line.expected("`,`");
        }
        match directive {
            "set" | "equ" | "equiv" => self.equate(symbol, line, directive != "equiv"),
            "type" => symbol_kind(line)?
                .map_or(Ok(()), |kind| self.declare(symbol, SymbolDirective::Kind(kind), at)),
            "size" => self.expression(line).map(|size| self.symbols.sizes.push((symbol, size))),
            "symver" => {
                let versioned = self.code.names.push(line.loose_name()?);
                self.declare(symbol, SymbolDirective::Version(versioned), at)
            }
            _ => self.reserve(symbol, matches!(directive, "lcomm" | "reserve"), at, line),
        }
    }

    pub(super) fn symbol(&mut self, line: &mut Cursor) -> Result<SymbolId> {
        Ok(self.symbols.named(line.name()?))
    }

    fn equate(&mut self, symbol: SymbolId, line: &mut Cursor, may_repeat: bool) -> Result<()> {
        let mut expression = self.expression(line)?;
        if let Some(number) = self.number_so_far(&expression) {
            expression.terms = smallvec![Term::Number(number)];
        }
        let symbol = if may_repeat { self.symbols.renewed(symbol) } else { symbol };
        let at = expression.at;
        self.symbols.define(symbol, Meaning::Equal(expression), at)
    }

    /// Reads `size [, "segment"] [, alignment]`.
    fn reserve(&mut self, symbol: SymbolId, is_local: bool, at: usize, line: &mut Cursor) -> Result<()> {
        let bytes = self.number_in(line, 0, i64::MAX)? as u64;
        let mut align_log2 = bytes.clamp(1, 8).ilog2() as u8;
        while line.eat(",") {
            if line.string().is_err() {
                align_log2 = self.alignment(line)?;
            }
        }
        if !is_local && !self.symbols.get(symbol).is_declared_local {
            self.symbols.define(symbol, Meaning::Common, at)?;
            return self.declare(symbol, SymbolDirective::Common { bytes, align_log2 }, at);
        }
        // GNU as uses a subsection for this.
        self.diverge();
        let place = self.streams.reserve(bytes, align_log2, at)?;
        self.symbols.define(symbol, Meaning::Label(place), at)?;
        self.declare(symbol, SymbolDirective::Kind(SymbolKind::Object), at)?;
        self.declare(symbol, SymbolDirective::Size(bytes), at)
    }

    pub(super) fn declare(&mut self, id: SymbolId, directive: SymbolDirective, at: usize) -> Result<()> {
        use SymbolDirective::{Common, Global, Kind, Local, Version, Weak};
        let symbol = &mut self.symbols.all[id];
        let is_public = matches!(directive, Global | Weak | Common { .. } | Version(_));
        symbol.is_replaceable |= is_public || directive == Kind(SymbolKind::IndirectFunction);
        symbol.is_declared_local |= directive == Local;
        if !symbol.is_private {
            let name = self.export(id);
            self.directives.symbols.push((name, directive));
        } else if symbol.is_replaceable {
            return fail(at, "a name that is unique to its statement cannot be known to the linker");
        }
        Ok(())
    }

    pub(super) fn export(&mut self, id: SymbolId) -> NameId {
        let symbol = &mut self.symbols.all[id];
        *symbol.exported_as.get_or_insert_with(|| self.code.names.push(symbol.name.clone()))
    }
}

fn symbol_kind(line: &mut Cursor) -> Result<Option<SymbolKind>> {
    let start = *line;
    Ok(Some(match line.take_rest().trim_matches(['@', '#', '%', '"']) {
        "function" | "STT_FUNC" => SymbolKind::Function,
        "object" | "STT_OBJECT" => SymbolKind::Object,
        "tls_object" | "STT_TLS" => SymbolKind::ThreadLocal,
        "gnu_indirect_function" | "STT_GNU_IFUNC" => SymbolKind::IndirectFunction,
        "notype" | "STT_NOTYPE" => return Ok(None),
        _ => {
            return start.expected("`function`, `object`, `tls_object`, `gnu_indirect_function` or `notype`");
        }
    }))
}
