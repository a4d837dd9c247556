//! What a built unit holds.

use db::{BuiltSymbol, Use};
use rtl::Align;
use rtl::unit::{self, Global, Linkage, SymbolKind};

use crate::{Data, Error, Function, Result, Symbol, symbol};

/// What [`Compiler::define`](crate::Compiler::define) takes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Item {
    /// A function.
    Function(Function),
    /// A variable or a constant.
    Data(Data),
    /// Another name for one of those.
    Alias(Alias),
}

impl From<Function> for Item {
    fn from(function: Function) -> Item {
        Item::Function(function)
    }
}

impl From<Data> for Item {
    fn from(data: Data) -> Item {
        Item::Data(data)
    }
}

impl From<Alias> for Item {
    fn from(alias: Alias) -> Item {
        Item::Alias(alias)
    }
}

/// The definition of a symbol by another of the same unit.
#[derive(Clone, Debug)]
#[must_use]
pub struct Alias {
    pub(crate) symbol: Symbol,
    target: Box<Symbol>,
    offset: i64,
    is_indirect: bool,
}

impl Alias {
    /// The symbol stands for the target's address plus an offset.
    pub fn new(symbol: &Symbol, target: &Symbol, offset: i64) -> Alias {
        Alias { symbol: symbol.clone(), target: target.clone().into(), offset, is_indirect: false }
    }

    /// The symbol stands for the function whose address the resolver returns, when the program is loaded.
    pub fn indirect(symbol: &Symbol, resolver: &Symbol) -> Alias {
        Alias { is_indirect: true, ..Alias::new(symbol, resolver, 0) }
    }

    pub(crate) fn lower(self) -> Result<(BuiltSymbol, Global, Vec<Use>)> {
        let (mut symbol, target) = (self.symbol.lower()?, self.target.lower()?);
        if symbol.header.linkage == Linkage::Common {
            return Err(Error::new("an alias cannot be common"));
        } else if self.is_indirect {
            self.symbol.signature().and(self.target.signature())?;
            symbol.header.kind = SymbolKind::IndirectFunction;
        }
        symbol.header.align = Align::BYTE;
        let (header, offset) = (symbol.header.clone(), self.offset);
        Ok((
            symbol,
            Global::Alias { header, target: target.header.name.clone(), offset },
            vec![Use::Symbol(target)],
        ))
    }
}

/// What a unit holds that defines no symbol, for [`Compiler::set_directives`](crate::Compiler::set_directives).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Directive {
    /// A function that runs before `main`.
    Constructor(Initializer),
    /// One that runs at exit.
    Destructor(Initializer),
    /// The linker keeps this symbol even if nothing uses it.
    Retain(Symbol),
    /// Lines of assembly, outside any function.
    Assembly(String),
    /// The name of the source file, for the symbol table.
    Source(String),
}

/// A constructor or a destructor.
#[derive(Clone, Debug)]
#[must_use]
pub struct Initializer {
    function: Symbol,
    priority: u16,
    associated: Option<String>,
}

impl Initializer {
    /// With the default priority, which is the highest number.
    pub fn new(function: &Symbol) -> Initializer {
        Initializer { function: function.clone(), priority: u16::MAX, associated: None }
    }

    /// A constructor with a lower number runs earlier, and a destructor later.
    pub fn priority(self, priority: u16) -> Initializer {
        Initializer { priority, ..self }
    }

    /// The linker drops it along with this symbol's section group.
    pub fn associated(self, symbol: &Symbol) -> Initializer {
        Initializer { associated: Some(symbol.name().into()), ..self }
    }

    fn lower(self, uses: &mut Vec<Use>) -> Result<unit::Initializer> {
        let associated = self.associated.as_deref().map(symbol::name).transpose()?;
        self.function.signature()?;
        Ok(unit::Initializer { priority: self.priority, function: used(&self.function, uses)?, associated })
    }
}

fn used(symbol: &Symbol, uses: &mut Vec<Use>) -> Result<unit::Name> {
    uses.push(Use::Symbol(symbol.lower()?));
    symbol::name(symbol.name())
}

/// Gathers those of one kind into one list.
pub(crate) fn lower_directives(
    directives: impl Iterator<Item = Directive>,
) -> Result<(Vec<Global>, Vec<Use>)> {
    let (mut constructors, mut destructors, mut retained) = (Vec::new(), Vec::new(), Vec::new());
    let (mut globals, mut source, mut uses) = (Vec::new(), None, Vec::new());
    for directive in directives {
        match directive {
            Directive::Constructor(entry) => constructors.push(entry.lower(&mut uses)?),
            Directive::Destructor(entry) => destructors.push(entry.lower(&mut uses)?),
            Directive::Retain(symbol) => retained.push(used(&symbol, &mut uses)?),
            Directive::Assembly(lines) => globals.push(Global::Assembly(lines.into())),
            Directive::Source(_) if source.is_some() => return Err(Error::new("a unit has one source file")),
            Directive::Source(name) => source = Some(Global::SourceFile(symbol::name(&name)?)),
        }
    }
    globals.extend(source);
    globals.extend((!constructors.is_empty()).then_some(Global::Constructors(constructors)));
    globals.extend((!destructors.is_empty()).then_some(Global::Destructors(destructors)));
    globals.extend((!retained.is_empty()).then_some(Global::Retained(retained)));
    Ok((globals, uses))
}
