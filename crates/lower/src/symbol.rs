//! What the keywords around a global name say about the symbol.

use rtl::unit::{Header, Linkage, Name, SymbolKind, Visibility};
use rtl::{Align, Extension, SymbolFacts, TlsModel};
use syntax::llvm::{Cursor, SyntaxKind as K, key, parse_shallow};

use crate::attributes::Flags;
use crate::{AttributeGroup, Module, Result};

/// What the users of a symbol may know. It does not depend on a body or an initialiser.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SymbolInfo {
    pub(crate) name: Name,
    pub(crate) is_function: bool,
    /// With the thread-local model as written.
    facts: SymbolFacts,
    flags: Flags,
    /// Their keys.
    attribute_groups: Vec<Box<[u8]>>,
    pub(crate) params: Vec<DeclaredParam>,
}

/// The attributes that a direct call takes from its callee when it leaves them out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct DeclaredParam {
    pub(crate) extension: Option<Extension>,
    pub(crate) packed: bool,
}

impl SymbolInfo {
    pub fn new(item: &str) -> SymbolInfo {
        let parse = parse_shallow(item);
        let token = parse.tokens().iter().find(|token| token.kind == K::GlobalName);
        let mut info = SymbolInfo {
            name: symbol_name(&token.map(|token| key(token.text(parse.text()))).unwrap_or_default()),
            is_function: false,
            facts: SymbolFacts::default(),
            flags: Flags::empty(),
            attribute_groups: Vec::new(),
            params: Vec::new(),
        };
        // Whatever comes before a fault still counts, so that the symbol's users see no change.
        let _ = info.read(&mut parse.header());
        info
    }

    fn read(&mut self, cursor: &mut Cursor) -> Result {
        self.is_function = cursor.eat(K::Define) || cursor.eat(K::Declare);
        cursor.eat_pair(K::GlobalName, K::Equals);
        self.facts = Prefix::read(cursor)?.facts();
        if self.is_function {
            while !cursor.eat_pair(K::GlobalName, K::OpenParen) {
                cursor.skip()?;
            }
            self.read_params(cursor)?;
        }
        let mut attributes = AttributeGroup::default();
        while cursor.peek() != K::End {
            if cursor.eat(K::Align) {
                self.facts.align = Align::of(cursor.unsigned()?.max(1));
            } else if cursor.peek() == K::GroupName {
                self.attribute_groups.push(key(cursor.take()).into());
            } else if !(self.is_function && attributes.read_one(cursor)?) {
                cursor.skip()?;
            }
            self.flags = attributes.flags;
        }
        Ok(())
    }

    fn read_params(&mut self, cursor: &mut Cursor) -> Result {
        while cursor.list_continues(K::CloseParen, self.params.is_empty())? {
            let mut param = DeclaredParam::default();
            while !matches!(cursor.peek(), K::Comma | K::CloseParen) {
                match cursor.peek() {
                    K::SignExt => param.extension = Some(Extension::Sign),
                    K::ZeroExt => param.extension = Some(Extension::Zero),
                    K::InReg => param.packed = true,
                    _ => {}
                }
                cursor.skip()?;
            }
            self.params.push(param);
        }
        Ok(())
    }

    pub(crate) fn facts(&self, module: &dyn Module) -> SymbolFacts {
        self.facts.tls.map_or(self.facts, |_| with_cheapest_tls(self.facts, module.is_shared_library()))
    }

    pub fn written_facts(&self) -> SymbolFacts {
        self.facts
    }

    pub(crate) fn flags(&self, module: &dyn Module) -> Flags {
        let groups = self.attribute_groups.iter().filter_map(|name| module.attribute_group(name));
        groups.fold(self.flags, |flags, group| flags | group.flags)
    }
}

pub(crate) fn with_cheapest_tls(facts: SymbolFacts, is_shared_library: bool) -> SymbolFacts {
    let cheapest = match (is_shared_library, facts.local) {
        (true, false) => TlsModel::GeneralDynamic,
        (true, true) => TlsModel::LocalDynamic,
        (false, false) => TlsModel::InitialExec,
        (false, true) => TlsModel::LocalExec,
    };
    SymbolFacts { tls: facts.tls.map(|written| written.max(cheapest)), ..facts }
}

/// The keywords between `define`, `declare` or `=` and the type.
#[derive(Clone, Copy)]
pub(crate) struct Prefix {
    /// The keyword, if there is one.
    pub(crate) linkage: Option<K>,
    visibility: Visibility,
    dso_local: bool,
    tls: Option<TlsModel>,
    pub(crate) unnamed_address: bool,
}

impl Prefix {
    pub(crate) fn read(cursor: &mut Cursor) -> Result<Prefix> {
        let visibility = Visibility::Default;
        let mut prefix =
            Prefix { linkage: None, visibility, dso_local: false, tls: None, unnamed_address: false };
        loop {
            match cursor.peek() {
                linkage if (K::Private..=K::External).contains(&linkage) => prefix.linkage = Some(linkage),
                K::Hidden => prefix.visibility = Visibility::Hidden,
                K::Protected => prefix.visibility = Visibility::Protected,
                K::DsoLocal => prefix.dso_local = true,
                K::UnnamedAddr => prefix.unnamed_address = true,
                K::ThreadLocal => prefix.tls = Some(tls_model(*cursor)?),
                K::DefaultVisibility | K::DsoPreemptable | K::LocalUnnamedAddr | K::ExternallyInitialized => {
                }
                // A declaration's metadata comes first.
                K::AddrSpace | K::Attribute | K::MetadataName => {}
                _ => return Ok(prefix),
            }
            cursor.skip_with_arguments()?;
        }
    }

    fn facts(self) -> SymbolFacts {
        let weak = self.linkage == Some(K::ExternWeak);
        let is_internal = matches!(self.linkage, Some(K::Private | K::Internal));
        let local = self.dso_local || is_internal || self.visibility != Visibility::Default && !weak;
        SymbolFacts { local, weak, tls: self.tls, align: Align::BYTE }
    }

    /// For the symbol that the token names, as yet with no section or alignment.
    pub(crate) fn header(self, token: &str, kind: SymbolKind) -> Header {
        let linkage = match self.linkage {
            Some(K::Private) => Linkage::Private,
            Some(K::Internal) => Linkage::Internal,
            Some(K::Common) => Linkage::Common,
            Some(K::LinkOnce | K::LinkOnceOdr | K::Weak | K::WeakOdr | K::ExternWeak) => Linkage::Weak,
            _ => Linkage::Global,
        };
        Header {
            name: symbol_name(&key(token)),
            kind: if self.tls.is_some() { SymbolKind::ThreadLocal } else { kind },
            linkage,
            visibility: self.visibility,
            section: None,
            comdat: None,
            associated: None,
            is_excluded: false,
            align: Align::BYTE,
        }
    }
}

fn tls_model(mut cursor: Cursor) -> Result<TlsModel> {
    if !cursor.eat_pair(K::ThreadLocal, K::OpenParen) {
        return Ok(TlsModel::GeneralDynamic);
    }
    match cursor.text() {
        "localdynamic" => Ok(TlsModel::LocalDynamic),
        "initialexec" => Ok(TlsModel::InitialExec),
        "localexec" => Ok(TlsModel::LocalExec),
        _ => Err(cursor.expected("`localdynamic`, `initialexec` or `localexec`")),
    }
}

/// A first byte of 1 asks for the rest verbatim, which is how ELF takes every name.
pub fn symbol_name(key: &[u8]) -> Name {
    Name::new(key.strip_prefix(b"\x01").unwrap_or(key))
}

/// From a token that names a global.
pub(crate) fn is_intrinsic(token: &str) -> bool {
    token[1..].trim_start_matches('"').starts_with(INTRINSIC_PREFIX)
}

/// No function with a body has a name that starts so.
pub const INTRINSIC_PREFIX: &str = "llvm.";
