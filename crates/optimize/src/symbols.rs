//! The symbols and alias tags of one function, each of which it has once.

use std::cell::OnceCell;

use base::IndexVec;
use rtl::unit::{Name, Reference};
use rtl::{AliasPath, AliasTag, Draft, Function, Op, Symbol, SymbolFacts, Value};
use rustc_hash::FxHashMap;

use crate::{Object, Unit};

pub(crate) struct Symbols<'a> {
    pub unit: &'a dyn Unit,
    pub references: IndexVec<Symbol, Reference>,
    objects: IndexVec<Symbol, OnceCell<Object>>,
    /// These two are filled when they are first needed.
    numbers: FxHashMap<Reference, Symbol>,
    tags: FxHashMap<AliasPath, AliasTag>,
}

impl<'a> Symbols<'a> {
    pub fn new(unit: &'a dyn Unit, references: IndexVec<Symbol, Reference>) -> Symbols<'a> {
        let objects = references.iter().map(|_| OnceCell::new()).collect();
        Symbols { unit, references, objects, numbers: FxHashMap::default(), tags: FxHashMap::default() }
    }

    /// A label has none.
    pub fn name(&self, symbol: Symbol) -> Option<&Name> {
        if let Reference::Symbol(name) = &self.references[symbol] { Some(name) } else { None }
    }

    /// The function that a call names.
    pub fn callee(&self, function: &Function, call: Value) -> Option<(Symbol, &Name)> {
        let callee = crate::analysis::address::resolved(function, function.operand(call, 0));
        let Op::Symbol(symbol, 0) = function[callee].op else { return None };
        Some((symbol, self.name(symbol)?))
    }

    #[inline]
    pub fn object(&self, symbol: Symbol) -> Object {
        *self.objects[symbol]
            .get_or_init(|| self.name(symbol).map_or(Object::UNKNOWN, |name| self.unit.object(name)))
    }

    pub fn intern(&mut self, function: &mut Function, reference: &Reference, facts: SymbolFacts) -> Symbol {
        if self.numbers.is_empty() {
            self.numbers.extend(self.references.iter_enumerated().map(|(symbol, it)| (it.clone(), symbol)));
        }
        self.numbers.get(reference).copied().unwrap_or_else(|| {
            self.references.push(reference.clone());
            self.objects.push(OnceCell::new());
            let symbol = function.symbols.push(facts);
            self.numbers.insert(reference.clone(), symbol);
            symbol
        })
    }

    /// The address of a function of the C library.
    pub fn routine(&mut self, draft: &mut Draft, name: &str) -> Value {
        let symbol = self.intern(draft, &Reference::Symbol(Name::new(name)), SymbolFacts::default());
        draft.constant(Op::Symbol(symbol, 0), draft.word)
    }

    pub fn tag(&mut self, function: &mut Function, path: &AliasPath) -> AliasTag {
        if self.tags.is_empty() {
            self.tags.extend(function.alias_paths.iter().cloned().zip((1..).map(AliasTag::new)));
        }
        *self.tags.entry(path.clone()).or_insert_with(|| {
            function.alias_paths.push(path.clone());
            AliasTag::new(function.alias_paths.len())
        })
    }
}
