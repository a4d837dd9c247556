//! A whole file as a [`Module`], with no database behind it.

use std::collections::HashMap;

use resparc_lower::{AttributeGroup, ComdatInfo, Metadata, Module, SymbolInfo, TypeDefinition};
use rtl::{Os, Platform};
use syntax::llvm::outline;
use syntax::{Item, ItemKind, Language};

type Table<T> = HashMap<Vec<u8>, T>;

pub struct File {
    pub items: Vec<Item>,
    platform: Platform,
    types: Table<TypeDefinition>,
    groups: Table<AttributeGroup>,
    symbols: Table<SymbolInfo>,
    comdats: Table<ComdatInfo>,
    metadata: Table<Metadata>,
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
        File {
            platform: stated.unwrap_or(Platform { word_bits: 64, os: Os::Linux }),
            types: table(text, &items, &[ItemKind::Type], TypeDefinition::new),
            groups: table(text, &items, &[ItemKind::AttributeGroup], AttributeGroup::new),
            symbols: table(text, &items, &symbol_kinds, SymbolInfo::new),
            comdats: table(text, &items, &[ItemKind::Comdat], ComdatInfo::new),
            metadata: table(text, &items, &[ItemKind::Metadata], Metadata::new),
            items,
        }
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
        false
    }

    fn named_type(&self, name: &[u8]) -> Option<&TypeDefinition> {
        self.types.get(name)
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
        self.metadata.get(name)
    }
}
