//! The names of functions and data, whether they are defined in the unit or outside it.

use db::BuiltSymbol;
use rtl::unit::{Comdat, Header, Name, SymbolKind};
use rtl::{Align, SymbolFacts};

use crate::mirror::mirror;
use crate::{Error, Machine, Result, Signature};

mirror! {
    /// Which units can name a symbol.
    Linkage => rtl::unit::Linkage {
        /// Only its own.
        Internal,
        /// All.
        Global,
        /// All. A global definition replaces it, and if there is no definition its address is zero.
        Weak,
        /// Only its own, and it is left out of the symbol table.
        Private,
        /// All. For data that is all zeros, of which the linker keeps one definition.
        Common,
    }
}

mirror! {
    /// How code finds a thread-local variable, from the most general way to the cheapest.
    TlsModel => rtl::TlsModel {
        /// It may be anywhere.
        GeneralDynamic,
        /// It is in the same shared library as the code.
        LocalDynamic,
        /// It is in something that is loaded when the program starts.
        InitialExec,
        /// It and the code are in the executable.
        LocalExec,
    }
}

mirror! {
    /// What a symbol is to other shared libraries and to the executable.
    Visibility => rtl::unit::Visibility {
        /// They can see it and replace it.
        Default,
        /// They cannot see it.
        Hidden,
        /// They can see it, but not replace it.
        Protected,
    }
}

/// A function or a variable, as the linker knows it. One that a unit uses and does not define is external.
///
/// It starts global and visible. A function starts aligned to 4 bytes, and data to 8.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Symbol {
    name: String,
    kind: SymbolKind,
    signature: Signature,
    linkage: Linkage,
    visibility: Visibility,
    section: Option<String>,
    align: u64,
    /// With whether the linker keeps only one.
    group: Option<(String, bool)>,
    is_local: bool,
    tls_model: TlsModel,
}

impl Symbol {
    /// A function.
    pub fn function(name: &str, signature: Signature) -> Symbol {
        Symbol { kind: SymbolKind::Function, signature, align: 4, ..Symbol::data(name) }
    }

    /// A variable or a constant.
    pub fn data(name: &str) -> Symbol {
        Symbol {
            name: name.into(),
            kind: SymbolKind::Object,
            signature: Signature::new(),
            linkage: Linkage::Global,
            visibility: Visibility::Default,
            section: None,
            align: 8,
            group: None,
            is_local: false,
            tls_model: TlsModel::GeneralDynamic,
        }
    }

    /// A variable of which each thread has a copy.
    pub fn thread_local(name: &str) -> Symbol {
        Symbol { kind: SymbolKind::ThreadLocal, ..Symbol::data(name) }
    }

    /// Sets which units can name it.
    pub fn linkage(self, linkage: Linkage) -> Symbol {
        Symbol { linkage, ..self }
    }

    /// Sets what it is to other shared libraries.
    pub fn visibility(self, visibility: Visibility) -> Symbol {
        Symbol { visibility, ..self }
    }

    /// Puts its definition in a section of this name.
    pub fn section(self, name: &str) -> Symbol {
        Symbol { section: Some(name.into()), ..self }
    }

    /// Aligns its definition to a power of two of bytes.
    pub fn align(self, bytes: u64) -> Symbol {
        Symbol { align: bytes, ..self }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Puts its definition in a section group, of which the linker keeps only one with this name.
    pub fn comdat(self, name: &str) -> Symbol {
        Symbol { group: Some((name.into(), true)), ..self }
    }

    /// Puts its definition in a section group, which the linker keeps or drops as a whole.
    pub fn group(self, name: &str) -> Symbol {
        Symbol { group: Some((name.into(), false)), ..self }
    }

    /// Promises that it resolves within the linked image, so position-independent code reaches it directly.
    pub fn local(self) -> Symbol {
        Symbol { is_local: true, ..self }
    }

    /// For a thread-local variable, promises that no more general model is needed.
    pub fn tls_model(self, model: TlsModel) -> Symbol {
        Symbol { tls_model: model, ..self }
    }

    pub(crate) fn signature(&self) -> Result<&Signature> {
        let is_function = self.kind == SymbolKind::Function;
        is_function
            .then_some(&self.signature)
            .ok_or_else(|| Error::new(format!("`{}` is not a function", self.name)))
    }

    pub(crate) fn lower(&self) -> Result<BuiltSymbol> {
        if self.linkage == Linkage::Common && self.kind == SymbolKind::Function {
            return Err(Error::new("only data can be common"));
        }
        let group = |(signature, deduplicate): &(String, bool)| {
            Ok(Comdat { signature: name(signature)?, deduplicate: *deduplicate })
        };
        let header = Header {
            name: name(&self.name)?,
            kind: self.kind,
            linkage: self.linkage.inner(),
            visibility: self.visibility.inner(),
            section: self.section.as_deref().map(name).transpose()?,
            comdat: self.group.as_ref().map(group).transpose()?,
            associated: None,
            is_excluded: false,
            align: alignment(self.align)?,
        };
        let tls = (self.kind == SymbolKind::ThreadLocal).then_some(self.tls_model.inner());
        Ok(BuiltSymbol {
            header,
            stated: SymbolFacts { local: self.is_local, tls, ..SymbolFacts::default() },
        })
    }

    pub(crate) fn facts(&self, machine: Machine) -> SymbolFacts {
        let weak = self.linkage == Linkage::Weak;
        let local = self.is_local
            || matches!(self.linkage, Linkage::Internal | Linkage::Private)
            || self.visibility != Visibility::Default && !weak;
        let model = match (machine.0.is_pic(), local) {
            (true, _) => TlsModel::GeneralDynamic,
            (false, false) => TlsModel::InitialExec,
            (false, true) => TlsModel::LocalExec,
        };
        SymbolFacts {
            local,
            weak,
            tls: (self.kind == SymbolKind::ThreadLocal).then_some(model.inner().max(self.tls_model.inner())),
            align: Align::BYTE,
        }
    }
}

pub(crate) fn name(text: &str) -> Result<Name> {
    if text.is_empty() || text.contains('\0') {
        return Err(Error::new(format!("{text:?} cannot be a name: it is empty or holds a zero byte")));
    }
    Ok(Name::new(text))
}

pub(crate) fn alignment(bytes: u64) -> Result<Align> {
    if !bytes.is_power_of_two() || bytes > lower::limits::ALIGNMENT {
        return Err(Error::new(format!("an alignment is a power of two up to 2^32, not {bytes}")));
    }
    Ok(Align::of(bytes))
}
