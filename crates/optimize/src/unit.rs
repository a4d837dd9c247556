//! What one function may ask about the others, and about the data.

use rtl::SymbolFacts;
use rtl::unit::{Name, Piece, Reference};

use crate::{Body, Summary};

/// A function's result depends on just the answers that it gets.
pub trait Unit {
    /// `None` unless the function is defined here, and [comes before](crate::Program::precedes) the one that asks.
    fn summary(&self, name: &Name) -> Option<&Summary>;

    /// Of a function whose summary offers it for inlining.
    fn body(&self, name: &Name) -> Option<&Body>;

    fn object(&self, name: &Name) -> Object;

    /// Of an object that is constant.
    fn contents(&self, name: &Name) -> Option<&Contents>;
}

/// Knows of nothing.
pub(crate) struct Alone;

impl Unit for Alone {
    fn summary(&self, _: &Name) -> Option<&Summary> {
        None
    }

    fn body(&self, _: &Name) -> Option<&Body> {
        None
    }

    fn object(&self, _: &Name) -> Object {
        Object::UNKNOWN
    }

    fn contents(&self, _: &Name) -> Option<&Contents> {
        None
    }
}

/// What a symbol names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Object {
    /// Of a variable that nothing can replace.
    pub bytes: Option<u64>,
    pub is_defined: bool,
    pub is_internal: bool,
    /// Another symbol may name the same memory.
    pub is_alias: bool,
    /// No other object has its address.
    pub is_unique: bool,
    /// It keeps its first contents.
    pub is_constant: bool,
    pub is_read: bool,
    /// It may be reached through some pointer.
    pub escapes: bool,
}

impl Object {
    pub const UNKNOWN: Object = Object {
        bytes: None,
        is_defined: false,
        is_internal: false,
        is_alias: true,
        is_unique: false,
        is_constant: false,
        is_read: true,
        escapes: true,
    };
}

/// An initialiser, ready to be searched.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Contents {
    /// Each with its offset and, for an address, the facts of its symbol.
    pieces: Vec<(u64, Piece, Option<SymbolFacts>)>,
}

impl Contents {
    pub fn new(pieces: &[Piece], facts: impl Fn(&Name) -> Option<SymbolFacts>) -> Contents {
        let mut end = 0;
        let place = |piece: &Piece| {
            let facts = match piece {
                Piece::Address { target: Reference::Symbol(name), minus: None, .. } => facts(name),
                _ => None,
            };
            end += piece.bytes();
            (end - piece.bytes(), piece.clone(), facts)
        };
        Contents { pieces: pieces.iter().map(place).collect() }
    }

    fn piece_at(&self, offset: u64) -> Option<&(u64, Piece, Option<SymbolFacts>)> {
        let piece = self.pieces[..self.pieces.partition_point(|piece| piece.0 <= offset)].last()?;
        (offset - piece.0 < piece.1.bytes()).then_some(piece)
    }

    /// It ends at the object's end, or at an address.
    pub(crate) fn bytes_from(&self, offset: u64) -> impl Iterator<Item = u8> {
        (offset..u64::MAX).map_while(|offset| match self.piece_at(offset)? {
            (start, Piece::Bytes(bytes), _) => Some(bytes[(offset - start) as usize]),
            (_, Piece::Zeros(_), _) => Some(0),
            (_, Piece::Address { .. }, _) => None,
        })
    }

    /// The symbol and the addend in a field of so many bytes.
    pub(crate) fn address_at(&self, offset: u64, size: u32) -> Option<(&Reference, SymbolFacts, i64)> {
        let (start, Piece::Address { bytes, target, addend, .. }, Some(facts)) = self.piece_at(offset)?
        else {
            return None;
        };
        (*start == offset && u32::from(*bytes) == size && facts.tls.is_none())
            .then_some((target, *facts, *addend))
    }
}
