//! What a built unit holds: functions and data.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use rtl::unit::{self, Header, Piece, Reference, SymbolKind};

use crate::{Error, Machine, Result, Symbol};

/// A finished function, from [`Builder::finish`](crate::Builder::finish). A clone is cheap.
#[derive(Clone)]
pub struct Function {
    pub(crate) built: Arc<db::BuiltFunction>,
    pub(crate) machine: Machine,
    pub(crate) uses: Vec<Header>,
    pub(crate) spans: Spans,
}

/// The client's span for each origin.
pub(crate) type Spans = Arc<[Option<Range<usize>>]>;

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Function").field("symbol", &self.built.header.name).finish_non_exhaustive()
    }
}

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
}

#[derive(Clone, Debug)]
enum Part {
    Plain(Piece),
    Address(Symbol, i64),
}

impl Data {
    /// Writable, and as yet empty.
    pub fn new(symbol: &Symbol) -> Data {
        Data { symbol: symbol.clone(), parts: Vec::new(), read_only: false }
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
        self.with(Part::Address(symbol.clone(), offset))
    }

    /// Makes it a constant.
    pub fn read_only(self) -> Data {
        Data { read_only: true, ..self }
    }

    fn with(mut self, part: Part) -> Data {
        self.parts.push(part);
        self
    }

    /// Also gives the symbols that it uses.
    pub(crate) fn lower(self, machine: Machine) -> Result<(Header, unit::Data, Vec<Header>)> {
        let (header, mut uses) = (self.symbol.header()?, Vec::new());
        if header.kind == SymbolKind::Function {
            return Err(Error::new("a function's symbol cannot name data"));
        }
        let pieces = self.parts.into_iter().map(|part| match part {
            Part::Plain(piece) => Ok(piece),
            Part::Address(symbol, addend) => {
                let used = uses.push_mut(symbol.header()?);
                if used.kind == SymbolKind::ThreadLocal {
                    return Err(Error::new(format!(
                        "`{}` is thread-local, so its address is no constant",
                        used.name
                    )));
                }
                let target = Reference::Symbol(used.name.clone());
                Ok(Piece::Address { bytes: machine.cell_bytes() as u8, target, minus: None, addend })
            }
        });
        let pieces = pieces.collect::<Result<Vec<_>>>()?;
        let most = lower::limits::object_bytes(machine.0.platform);
        if pieces.iter().map(Piece::bytes).fold(0, u64::saturating_add) > most {
            return Err(Error::new(format!("an object may have at most {most} bytes")));
        }
        Ok((header, unit::Data { read_only: self.read_only, pieces, ..unit::Data::default() }, uses))
    }
}

/// What [`Compiler::define`](crate::Compiler::define) takes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Item {
    /// A function.
    Function(Function),
    /// A variable or a constant.
    Data(Data),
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
