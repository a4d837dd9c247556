//! The names of functions and data, whether they are defined in the unit or outside it.

use rtl::builder::{Parameter, ParameterKind, Prototype};
use rtl::unit::{Header, Name, SymbolKind};
use rtl::{Align, Extension, Param, SymbolFacts, TlsModel};

use crate::mirror::mirror;
use crate::{Error, Machine, Result, Type};

/// What a function or a [client operator](crate::Operators) takes and gives. Calls follow the C convention.
///
/// An integer narrower than a word is sent sign-extended, or zero-extended if it is a condition or
/// [`unsigned`](Signature::unsigned). Nothing is assumed about how one arrives.
///
/// ```
/// # use resparc::{Signature, Type};
/// let printf = Signature::new().param("format", Type::I64).variadic().result(Type::I32);
/// let htons = Signature::new().param("host", Type::I16).unsigned().result(Type::I16).unsigned();
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Signature {
    prototype: Prototype,
    ends_with_result: bool,
}

impl Signature {
    /// Takes nothing and gives nothing.
    pub fn new() -> Signature {
        Signature::default()
    }

    /// Adds a parameter that arrives in a cell.
    pub fn param(self, name: &str, ty: Type) -> Signature {
        self.with(name, ParameterKind::Argument, ty)
    }

    /// Adds a parameter whose argument must be a constant.
    pub fn immediate(self, name: &str, ty: Type) -> Signature {
        self.with(name, ParameterKind::Immediate, ty)
    }

    /// Adds a parameter that an operator gets as a constant if it is one, and otherwise in a cell.
    pub fn operand(self, name: &str, ty: Type) -> Signature {
        self.with(name, ParameterKind::Operand, ty)
    }

    /// Adds a result. There may be several.
    pub fn result(mut self, ty: Type) -> Signature {
        self.prototype.results.push(sent(ty.0));
        Signature { ends_with_result: true, ..self }
    }

    /// Makes the parameter or result that was added last an unsigned one.
    pub fn unsigned(mut self) -> Signature {
        let Prototype { params, results, .. } = &mut self.prototype;
        let last = if self.ends_with_result {
            results.last_mut()
        } else {
            params.last_mut().map(|last| &mut last.param)
        };
        if let Some(Param { extension: Some(extension), .. }) = last {
            *extension = Extension::Zero;
        }
        self
    }

    /// Lets a call give further arguments, as with C's `...`.
    pub fn variadic(mut self) -> Signature {
        self.prototype.variadic = true;
        self
    }

    fn with(mut self, name: &str, kind: ParameterKind, ty: Type) -> Signature {
        self.prototype.params.push(Parameter { name: name.into(), kind, param: sent(ty.0) });
        Signature { ends_with_result: false, ..self }
    }

    pub(crate) fn for_caller(&self) -> Prototype {
        let mut prototype = self.prototype.clone();
        prototype.results.iter_mut().for_each(|result| result.extension = None);
        prototype
    }

    pub(crate) fn for_callee(&self) -> Prototype {
        let mut prototype = self.prototype.clone();
        prototype.params.iter_mut().for_each(|parameter| parameter.param.extension = None);
        prototype
    }
}

pub(crate) fn sent(ty: rtl::Type) -> Param {
    let extension = if ty == rtl::Type::BOOL { Extension::Zero } else { Extension::Sign };
    let is_narrow = ty.is_int() && !ty.is_vector() && ty.bits() < 64;
    Param { extension: is_narrow.then_some(extension), ..Param::plain(ty) }
}

mirror! {
    /// Which units can name a symbol.
    Linkage => rtl::unit::Linkage {
        /// Only its own.
        Internal,
        /// All.
        Global,
        /// All. A global definition replaces it, and if there is no definition its address is zero.
        Weak,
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

    pub(crate) fn signature(&self) -> Result<&Signature> {
        let is_function = self.kind == SymbolKind::Function;
        is_function
            .then_some(&self.signature)
            .ok_or_else(|| Error::new(format!("`{}` is not a function", self.name)))
    }

    pub(crate) fn header(&self) -> Result<Header> {
        Ok(Header {
            name: name(&self.name)?,
            kind: self.kind,
            linkage: self.linkage.inner(),
            visibility: self.visibility.inner(),
            section: self.section.as_deref().map(name).transpose()?,
            comdat: None,
            associated: None,
            is_excluded: false,
            align: alignment(self.align)?,
        })
    }

    pub(crate) fn facts(&self, machine: Machine) -> SymbolFacts {
        let weak = self.linkage == Linkage::Weak;
        let local = self.linkage == Linkage::Internal || self.visibility != Visibility::Default && !weak;
        let model = match (machine.0.is_pic(), local) {
            (true, _) => TlsModel::GeneralDynamic,
            (false, false) => TlsModel::InitialExec,
            (false, true) => TlsModel::LocalExec,
        };
        SymbolFacts {
            local,
            weak,
            tls: (self.kind == SymbolKind::ThreadLocal).then_some(model),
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
