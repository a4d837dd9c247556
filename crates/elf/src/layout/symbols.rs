//! Symbols: finding them by name, defining them, and following aliases.

use rtl::Align;
use rtl::unit::{Global, Header, Linkage, Name, Reference, Visibility};

use super::{Builder, Definition, ItemId, Layout, SectionId, Symbol, SymbolId};
use crate::{Error, ErrorKind};

impl Symbol {
    fn new(name: Option<Name>, definition: Definition) -> Symbol {
        let visibility = Visibility::Default;
        Symbol {
            name,
            definition,
            stated_linkage: None,
            visibility,
            kind: None,
            bytes: None,
            is_named_by_text: false,
            is_defined_by_text: false,
            used: false,
            is_in_fixup: false,
            is_ambiguous: false,
        }
    }

    /// Where nothing states it, an assembler's rule applies: what is defined here is local.
    pub fn linkage(&self) -> Linkage {
        self.stated_linkage.unwrap_or_else(|| match (&self.name, self.definition) {
            (None, _) => Linkage::Private,
            (Some(name), _) if name.bytes().starts_with(b".L") => Linkage::Private,
            (_, Definition::Undefined) => Linkage::Global,
            _ => Linkage::Internal,
        })
    }

    pub fn is_local(&self) -> bool {
        matches!(self.linkage(), Linkage::Private | Linkage::Internal)
    }
}

impl Layout<'_> {
    /// A declaration that nothing uses leaves no trace, and nor does a mere renaming.
    pub fn is_in_symbol_table(&self, id: SymbolId) -> bool {
        let symbol = &self.symbols[id];
        let root = self.root_of(id).0;
        symbol.linkage() != Linkage::Private
            && match self.symbols[root].definition {
                Definition::Undefined => root == id && symbol.used,
                Definition::Common(_) => root == id,
                _ => true,
            }
    }

    /// The item that a symbol lies in or is counted from, and its offset there.
    pub fn item_of(&self, symbol: SymbolId) -> Option<(ItemId, u64)> {
        let (root, addend) = self.root_of(symbol);
        let Definition::At { item, offset } = self.symbols[root].definition else { return None };
        Some((item, offset.wrapping_add_signed(addend)))
    }

    pub(crate) fn address_of(&self, symbol: SymbolId) -> Option<(SectionId, u64)> {
        let (item, offset) = self.item_of(symbol)?;
        Some((self.items[item].section, self.items[item].offset.wrapping_add(offset)))
    }

    /// The end of a chain of aliases, and the sum of their addends.
    pub fn root_of(&self, symbol: SymbolId) -> (SymbolId, i64) {
        match self.symbols[symbol].definition {
            Definition::Alias { target, addend } => (target, addend),
            _ => (symbol, 0),
        }
    }
}

impl<'a> Builder<'a> {
    /// Notes what other definitions may need to know before this one is placed.
    pub(super) fn declare(&mut self, global: &'a Global) {
        match global {
            Global::Data(header, _) | Global::Alias { header, .. } => self.declare_definition(header),
            Global::Declaration(header) => self.declare_external(header),
            Global::Retained(names) => self.retained.extend(names),
            Global::SourceFile(name) => self.layout.source_file = Some(name),
            Global::Constructors(_) | Global::Destructors(_) | Global::Assembly(_) => {}
        }
    }

    pub(super) fn declare_definition(&mut self, header: &Header) {
        let symbol = self.symbol(&header.name);
        let symbol = &mut self.layout.symbols[symbol];
        symbol.stated_linkage = Some(header.linkage);
        symbol.visibility = header.visibility;
        symbol.kind = Some(header.kind);
    }

    /// Assembly may yet define the symbol, and it is then local unless the assembly says otherwise.
    fn declare_external(&mut self, header: &Header) {
        let symbol = self.symbol(&header.name);
        let symbol = &mut self.layout.symbols[symbol];
        if symbol.stated_linkage.is_none() {
            symbol.stated_linkage = Some(header.linkage).filter(|&linkage| linkage != Linkage::Global);
            symbol.visibility = header.visibility;
        }
    }

    pub(super) fn symbol(&mut self, name: &Name) -> SymbolId {
        if let Some(&symbol) = self.symbols.get(name) {
            return symbol;
        }
        let symbol = self.layout.symbols.push(Symbol::new(Some(name.clone()), Definition::Undefined));
        self.symbols.insert(name.clone(), symbol);
        symbol
    }

    pub(super) fn label(&mut self, item: ItemId, offset: u64) -> SymbolId {
        self.layout.symbols.push(Symbol::new(None, Definition::At { item, offset }))
    }

    pub(super) fn reference(&mut self, reference: &'a Reference) -> SymbolId {
        match reference {
            Reference::Symbol(name) => self.symbol(name),
            Reference::Label { function, label } => self.block_label(function, label),
        }
    }

    /// It stands for the function's start until the function gives it a block.
    pub(super) fn block_label(&mut self, function: &'a Name, label: &'a Name) -> SymbolId {
        let start = Definition::Alias { target: self.symbol(function), addend: 0 };
        let symbols = &mut self.layout.symbols;
        *self.labels.entry((function, label)).or_insert_with(|| symbols.push(Symbol::new(None, start)))
    }

    pub(super) fn define(&mut self, name: &Name, definition: Definition) -> &mut Symbol {
        let symbol = self.symbol(name);
        if self.layout.symbols[symbol].definition == Definition::Undefined {
            self.layout.symbols[symbol].definition = definition;
        } else {
            self.fail(ErrorKind::DefinedTwice(name.clone()));
        }
        &mut self.layout.symbols[symbol]
    }

    /// Names the whole of an item.
    pub(super) fn define_item(&mut self, name: &Name, item: ItemId) -> &mut Symbol {
        let bytes = self.layout.items[item].bytes;
        let symbol = self.define(name, Definition::At { item, offset: 0 });
        symbol.bytes = Some(bytes);
        symbol
    }

    pub(super) fn define_common(&mut self, name: &Name, bytes: u64, align: Align) -> &mut Symbol {
        let limit = self.address_limit();
        if bytes.max(align.bytes()) >= limit {
            self.fail(ErrorKind::TooLarge { limit });
        }
        let symbol = self.define(name, Definition::Common(align));
        symbol.bytes = Some(bytes);
        symbol
    }

    pub(super) fn alias(&mut self, header: &'a Header, target: &Name, addend: i64) {
        self.owner = Some(&header.name);
        let target = self.symbol(target);
        self.define(&header.name, Definition::Alias { target, addend });
    }

    /// Points every alias at the end of its chain, visiting each link once.
    pub(super) fn follow_aliases(&mut self) {
        let mut visited = vec![false; self.layout.symbols.len()];
        let mut chain = Vec::new();
        for first in self.layout.symbols.indices() {
            let mut next = first;
            while let Definition::Alias { target, .. } = self.layout.symbols[next].definition
                && !std::mem::replace(&mut visited[next.index()], true)
            {
                chain.push(next);
                next = target;
            }
            if chain.contains(&next) {
                self.reject_alias(next, next, ErrorKind::AliasCycle);
            }
            while let Some(alias) = chain.pop() {
                self.shorten_alias(alias);
            }
        }
    }

    fn shorten_alias(&mut self, alias: SymbolId) {
        let Definition::Alias { target, addend } = self.layout.symbols[alias].definition else { return };
        let (root, further) = self.layout.root_of(target);
        let Symbol { kind, bytes, .. } = self.layout.symbols[target];
        let is_defined =
            matches!(self.layout.symbols[root].definition, Definition::At { .. } | Definition::Absolute(_));

        let symbol = &mut self.layout.symbols[alias];
        symbol.definition = Definition::Alias { target: root, addend: addend.wrapping_add(further) };
        if symbol.name.is_some() {
            symbol.kind = symbol.kind.or(kind);
            symbol.bytes = symbol.bytes.or(bytes.and_then(|bytes| bytes.checked_sub(addend as u64)));
        }
        // Assembly may use `.set` to rename a symbol that is defined elsewhere.
        let is_renaming = symbol.name.is_some() && symbol.stated_linkage.is_none();
        if !is_defined && !is_renaming {
            self.reject_alias(alias, root, ErrorKind::Undefined);
        }
    }

    fn reject_alias(&mut self, alias: SymbolId, culprit: SymbolId, error: fn(Name) -> ErrorKind) {
        let symbols = &mut self.layout.symbols;
        if let Some(culprit) = symbols[culprit].name.clone() {
            let symbol = symbols[alias].name.clone().or_else(|| Some(culprit.clone()));
            self.layout.errors.push(Error { symbol, kind: error(culprit) });
        }
        symbols[alias].definition = Definition::Absolute(0);
    }

    /// A defined symbol gains its versioned name, and an undefined one goes by that name alone. Three `@`s
    /// replace the name in both cases, and mean the default version where there is a definition.
    pub(super) fn apply_versions(&mut self) {
        for (original, versioned) in std::mem::take(&mut self.layout.versions) {
            let is_defined = self.layout.symbols[original].definition != Definition::Undefined;
            let text = versioned.to_string();
            let name = Some(Name::new(text.replace("@@@", if is_defined { "@@" } else { "@" })));
            if is_defined && !text.contains("@@@") {
                let (target, addend) = self.layout.root_of(original);
                let definition = Definition::Alias { target, addend };
                self.layout.symbols.push(Symbol { name, definition, ..self.layout.symbols[original] });
            } else {
                self.layout.symbols[original].name = name;
            }
        }
    }
}
