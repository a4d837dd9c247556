//! Data, and the addresses that the linker puts in it.

use db::{BuiltSymbol, Use};
use rtl::unit::{self, Global, Linkage, Piece, Reference, SymbolKind};

use crate::{Error, Machine, Result, Symbol, Type, symbol};

/// The definition of a variable or a constant: pieces that follow each other with no padding. SPARC is big-endian.
///
/// ```
/// # use resparc::{Data, Symbol};
/// let name = Symbol::data("name");
/// let text = Data::new(&name).bytes("resparc\0").read_only();
/// let entry = Data::new(&Symbol::data("entry")).address(&name, 2).bytes(5_u32.to_be_bytes()).zeros(4);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Data {
    pub(crate) symbol: Symbol,
    parts: Vec<Part>,
    read_only: bool,
    mergeable: bool,
    element_bytes: Option<u32>,
}

#[derive(Clone, Debug)]
enum Part {
    Plain(Piece),
    /// A word, unless it has a type.
    Address(Option<Type>, Address),
}

impl Data {
    /// Writable, and as yet empty.
    pub fn new(symbol: &Symbol) -> Data {
        Data {
            symbol: symbol.clone(),
            parts: Vec::new(),
            read_only: false,
            mergeable: false,
            element_bytes: None,
        }
    }

    /// Appends bytes.
    pub fn bytes(self, bytes: impl AsRef<[u8]>) -> Data {
        self.with(Part::Plain(Piece::Bytes(bytes.as_ref().into())))
    }

    /// Appends zeros. Writable data that has nothing else takes no room in the object.
    pub fn zeros(self, count: u64) -> Data {
        self.with(Part::Plain(Piece::Zeros(count)))
    }

    /// Appends a word with a symbol's address plus an offset.
    pub fn address(self, symbol: &Symbol, offset: i64) -> Data {
        self.with(Part::Address(None, Address::of(symbol).plus(offset)))
    }

    /// Makes it a constant.
    pub fn read_only(self) -> Data {
        Data { read_only: true, ..self }
    }

    /// Appends an address, or a distance, as an integer of 8, 16, 32 or 64 bits.
    pub fn field(self, ty: Type, address: Address) -> Data {
        self.with(Part::Address(Some(ty), address))
    }

    /// Makes it a constant whose address has no meaning, so that the linker may merge it with an equal one. A string has
    /// the size of its characters.
    pub fn mergeable(self, element_bytes: Option<u32>) -> Data {
        Data {
            read_only: true,
            mergeable: true,
            element_bytes: element_bytes.filter(|&bytes| bytes > 0),
            ..self
        }
    }

    fn with(mut self, part: Part) -> Data {
        self.parts.push(part);
        self
    }

    /// Also gives the symbols that it uses.
    pub(crate) fn lower(self, machine: Machine) -> Result<(BuiltSymbol, Global, Vec<Use>)> {
        let (symbol, mut uses) = (self.symbol.lower()?, Vec::new());
        if symbol.header.kind == SymbolKind::Function {
            return Err(Error::new("a function's symbol cannot name data"));
        }
        let pieces = self.parts.into_iter().map(|part| match part {
            Part::Plain(piece) => Ok(piece),
            Part::Address(ty, address) => address.lower(ty.unwrap_or(machine.word()), &mut uses),
        });
        let mut pieces = pieces.collect::<Result<Vec<_>>>()?;
        let (bytes, most) = (
            pieces.iter().map(Piece::bytes).fold(0, u64::saturating_add),
            lower::limits::object_bytes(machine.0.platform),
        );
        if bytes > most {
            return Err(Error::new(format!("an object may have at most {most} bytes")));
        }
        if symbol.header.linkage == Linkage::Common {
            if self.read_only || !pieces.iter().all(Piece::is_zero) {
                return Err(Error::new("common data must be writable and start as zero"));
            }
            pieces = vec![Piece::Zeros(bytes)];
        }
        let Data { read_only, mergeable, element_bytes, .. } = self;
        let data = unit::Data { read_only, mergeable, element_bytes, pieces, sections: None };
        Ok((symbol.clone(), Global::Data(symbol.header, data), uses))
    }
}

/// An address that the linker works out, or the distance between two, for [`Data::field`].
///
/// ```
/// # use resparc::{Address, Data, Symbol, Type};
/// let (table, name) = (Symbol::data("table"), Symbol::data("name"));
/// let relative = Data::new(&table).field(Type::I32, Address::of(&name).minus(Address::of(&table)));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Address {
    added: Vec<Term>,
    subtracted: Vec<Term>,
    offset: i64,
}

#[derive(Clone, Debug)]
struct Term {
    symbol: Symbol,
    label: Option<String>,
}

impl Address {
    /// That of a function or of data.
    pub fn of(symbol: &Symbol) -> Address {
        Address {
            added: vec![Term { symbol: symbol.clone(), label: None }],
            subtracted: Vec::new(),
            offset: 0,
        }
    }

    /// That of a block which a function of the unit has [named](crate::Builder::name_label).
    pub fn label(function: &Symbol, name: &str) -> Address {
        Address {
            added: vec![Term { symbol: function.clone(), label: Some(name.into()) }],
            ..Address::of(function)
        }
    }

    /// So many bytes further on.
    pub fn plus(self, offset: i64) -> Address {
        Address { offset: self.offset.wrapping_add(offset), ..self }
    }

    /// The distance from another, which is not itself a distance.
    pub fn minus(mut self, other: Address) -> Address {
        self.added.extend(other.subtracted);
        self.subtracted.extend(other.added);
        self.plus(other.offset.wrapping_neg())
    }

    fn lower(self, ty: Type, uses: &mut Vec<Use>) -> Result<Piece> {
        let ([target], [] | [_]) = (&self.added[..], &self.subtracted[..]) else {
            return Err(Error::new("only one address may be subtracted from another"));
        };
        if ![Type::I8, Type::I16, Type::I32, Type::I64].contains(&ty) {
            return Err(Error::new(format!("`{ty}` cannot hold an address")));
        }
        let (target, minus) =
            (target.lower(uses)?, self.subtracted.first().map(|it| it.lower(uses)).transpose()?);
        Ok(Piece::Address { bytes: ty.0.bytes() as u8, target, minus, addend: self.offset })
    }
}

impl Term {
    fn lower(&self, uses: &mut Vec<Use>) -> Result<Reference> {
        let used = self.symbol.lower()?;
        let name = used.header.name.clone();
        if let Some(label) = &self.label {
            uses.push(Use::Code(name.clone()));
            return Ok(Reference::Label { function: name, label: symbol::name(label)? });
        } else if used.header.kind == SymbolKind::ThreadLocal {
            return Err(Error::new(format!("`{name}` is thread-local, so its address is no constant")));
        }
        uses.push(Use::Symbol(used));
        Ok(Reference::Symbol(name))
    }
}
