//! A whole file as a [`Module`], with no database behind it.

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;

use resparc_lower::{
    AttributeGroup, ComdatInfo, EndlessTypes, Metadata, Module, NamedType, SymbolInfo, TypeDefinition,
};
use rtl::{AliasPath, Os, Platform};
use syntax::llvm::{outline, parse};
use syntax::{Item, ItemKind, Language};

type Table<T> = HashMap<Vec<u8>, T>;

pub struct File {
    pub items: Vec<Item>,
    pub wants_hints: bool,
    /// How often a type's definition has been read or asked for, and how often metadata has.
    pub definitions_read: Cell<usize>,
    pub metadata_read: Cell<usize>,
    platform: Platform,
    types: Table<(TypeDefinition, OnceCell<NamedType>)>,
    endless_types: EndlessTypes,
    groups: Table<AttributeGroup>,
    symbols: Table<SymbolInfo>,
    comdats: Table<ComdatInfo>,
    metadata: Table<(Metadata, OnceCell<Option<AliasPath>>)>,
}

impl File {
    pub fn new(text: &str) -> File {
        fn table<T>(text: &str, items: &[Item], kinds: &[ItemKind], new: fn(&str) -> T) -> Table<T> {
            let items = items.iter().filter(|item| kinds.contains(&item.kind));
            items.map(|item| (Language::Llvm.key(item, text).into_owned(), new(&text[item.range]))).collect()
        }
        let items = outline(text);
        let triples = table(text, &items, &[ItemKind::Triple], resparc_lower::triple);
        let stated = triples.values().flatten().find_map(|triple| resparc_lower::platform(triple).ok());
        let symbol_kinds = [ItemKind::Function, ItemKind::Declaration, ItemKind::Variable];
        let types = table(text, &items, &[ItemKind::Type], |it| (TypeDefinition::new(it), OnceCell::new()));
        File {
            platform: stated.unwrap_or(Platform { word_bits: 64, os: Os::Linux }),
            endless_types: EndlessTypes::new(types.iter().map(|(key, (it, _))| (&key[..], it)).collect()),
            types,
            wants_hints: false,
            definitions_read: Cell::new(0),
            metadata_read: Cell::new(0),
            groups: table(text, &items, &[ItemKind::AttributeGroup], AttributeGroup::new),
            symbols: table(text, &items, &symbol_kinds, SymbolInfo::new),
            comdats: table(text, &items, &[ItemKind::Comdat], ComdatInfo::new),
            metadata: table(text, &items, &[ItemKind::Metadata], |it| (Metadata::new(it), OnceCell::new())),
            items,
        }
    }

    /// The verified RTL of each function in the file's text.
    pub fn functions(&self, text: &str) -> Vec<rtl::Function> {
        let lower = |item: &Item| {
            let lowered = resparc_lower::function(&parse(&text[item.range]), self);
            assert_eq!(lowered.diagnostics, []);
            let function = lowered.definition.unwrap().function;
            rtl::verify(&function, self.platform).unwrap();
            function
        };
        self.items.iter().filter(|item| item.kind == ItemKind::Function).map(lower).collect()
    }
}

impl Module for File {
    fn platform(&self) -> Platform {
        self.platform
    }

    fn wide_integer_align(&self) -> rtl::Align {
        rtl::Align::of(16)
    }

    fn is_shared_library(&self) -> bool {
        false
    }

    fn wants_hints(&self) -> bool {
        self.wants_hints
    }

    fn type_definition(&self, name: &[u8]) -> Option<&TypeDefinition> {
        self.definitions_read.update(|count| count + 1);
        Some(&self.types.get(name)?.0)
    }

    fn named_type(&self, name: &[u8]) -> Option<&NamedType> {
        let (definition, layout) = self.types.get(name)?;
        let lay_out = || {
            self.definitions_read.update(|count| count + 1);
            resparc_lower::named_type(definition, self)
        };
        Some(self.endless_types.get(name).unwrap_or_else(|| layout.get_or_init(lay_out)))
    }

    fn attribute_group(&self, name: &[u8]) -> Option<&AttributeGroup> {
        self.groups.get(name)
    }

    fn symbol(&self, name: &[u8]) -> Option<&SymbolInfo> {
        self.symbols.get(name)
    }

    fn comdat(&self, name: &[u8]) -> Option<&ComdatInfo> {
        self.comdats.get(name)
    }

    fn metadata(&self, name: &[u8]) -> Option<&Metadata> {
        self.metadata_read.update(|count| count + 1);
        Some(&self.metadata.get(name)?.0)
    }

    fn alias_path(&self, tag: &[u8]) -> Option<&AliasPath> {
        let path = || resparc_lower::alias_path(tag, self, |ty| resparc_lower::alias_type(ty, self));
        self.metadata.get(tag)?.1.get_or_init(path).as_ref()
    }
}
