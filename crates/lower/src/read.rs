//! Reads types, operands and operators from tokens, checks them, and builds their RTL.

mod constant;
mod header;
mod locals;
pub(crate) mod number;
mod operator;
mod ty;

use std::borrow::Cow;

use rtl::unit::Reference;
use rtl::{Align, Cell, Symbol, Type, Value};
use rustc_hash::FxHashMap;
use syntax::TextRange;
use syntax::llvm::{Cursor, SyntaxKind as K, key};

pub(crate) use self::constant::Part;
pub(crate) use self::header::{FunctionHeader, ParamAttributes};
pub(crate) use self::locals::{Binding, Local, LocalId, Locals, State, Use};
pub(crate) use self::operator::cast_fault;
use crate::attributes::Flags;
use crate::builder::{Builder, Members};
use crate::function::Body;
use crate::symbol::symbol_name;
use crate::types::{Ty, Types};
use crate::{Diagnostic, Module, Result, SymbolInfo, limits};

pub(crate) struct Reader<'a> {
    pub(crate) module: &'a dyn Module,
    pub(crate) cursor: Cursor<'a>,
    pub(crate) types: Types<'a>,
    pub(crate) rtl: Builder,
    pub(crate) locals: Locals<'a>,
    pub(crate) body: Body,
    /// `None` while the type's own definition is being read.
    named_types: FxHashMap<Cow<'a, [u8]>, Option<Ty>>,
    /// Not in a type's own item, or a chain of types would be read again from each link.
    pub(crate) follows_type_names: bool,
    globals: FxHashMap<&'a str, UsedGlobal<'a>>,
    nesting: u32,
    /// How many members of aggregates have been read as operands.
    members_read: usize,
    /// How many operators and operands constants have had.
    constant_parts: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct UsedGlobal<'a> {
    pub(crate) symbol: Symbol,
    pub(crate) info: &'a SymbolInfo,
    pub(crate) flags: Flags,
}

/// The types that an operand may have.
#[derive(Clone, Copy)]
pub(crate) enum Wanted {
    Int,
    Ints,
    Floats,
    Pointer,
    Pointers,
    IntsOrPointers,
    Vector,
    OneCell,
}

impl Wanted {
    #[inline]
    pub(crate) fn accepts(self, ty: Ty) -> bool {
        match (self, ty) {
            (Wanted::Int, Ty::Number(ty)) => ty.is_int() && !ty.is_vector(),
            (Wanted::Ints | Wanted::IntsOrPointers, Ty::Number(ty)) => ty.is_int(),
            (Wanted::Floats, Ty::Number(ty)) => ty.is_float(),
            (Wanted::Pointer, Ty::Pointer(ty)) => !ty.is_vector(),
            (Wanted::Pointers | Wanted::IntsOrPointers, Ty::Pointer(_)) => true,
            (Wanted::Vector, Ty::Number(ty) | Ty::Pointer(ty)) => ty.is_vector(),
            (Wanted::OneCell, Ty::Number(_) | Ty::Pointer(_)) => true,
            _ => false,
        }
    }

    pub(crate) fn description(self) -> &'static str {
        match self {
            Wanted::Int => "an integer type",
            Wanted::Ints => "an integer type or a vector of one",
            Wanted::Floats => "a floating-point type or a vector of one",
            Wanted::Pointer => "`ptr`",
            Wanted::Pointers => "`ptr` or a vector of it",
            Wanted::IntsOrPointers => "an integer type, `ptr` or a vector of either",
            Wanted::Vector => "a vector type",
            Wanted::OneCell => "a number, pointer or vector type",
        }
    }
}

impl<'a> Reader<'a> {
    pub(crate) fn new(module: &'a dyn Module, cursor: Cursor<'a>) -> Reader<'a> {
        let word = module.platform().word();
        let (types, rtl) = (Types::new(word, module.wide_integer_align()), Builder::new(word));
        let (locals, body, named_types, globals) = Default::default();
        Reader {
            module,
            cursor,
            types,
            rtl,
            locals,
            body,
            named_types,
            follows_type_names: true,
            globals,
            nesting: 0,
            members_read: 0,
            constant_parts: 0,
        }
    }

    #[inline]
    pub(crate) fn pointer(&self) -> Ty {
        Ty::Pointer(self.rtl.word)
    }

    /// A type, and then a value of it.
    #[inline]
    pub(crate) fn typed(&mut self, wanted: Wanted) -> Result<(Ty, Value)> {
        let (ty, shape) = self.cell_type(wanted)?;
        Ok((ty, self.scalar(ty, shape)?))
    }

    #[inline]
    pub(crate) fn address(&mut self) -> Result<Value> {
        Ok(self.typed(Wanted::Pointer)?.1)
    }

    /// A known type, and then a value of it.
    pub(crate) fn typed_as(&mut self, ty: Ty, shape: Type) -> Result<Value> {
        self.expect_type(ty)?;
        self.scalar(ty, shape)
    }

    /// A value that takes one cell, of type `shape`.
    #[inline]
    pub(crate) fn scalar(&mut self, ty: Ty, shape: Type) -> Result<Value> {
        if self.cursor.peek() != K::LocalName || self.nesting > 0 {
            return self.scalar_constant(ty, shape);
        }
        Ok(match self.local(ty)? {
            Some(cell) => self.rtl.read(cell),
            None => self.rtl.undefined(shape),
        })
    }

    /// Appends the members of any value.
    #[inline]
    pub(crate) fn value(&mut self, ty: Ty, members: &mut Members) -> Result {
        match ty.cell_type() {
            Some(shape) => members.push(self.scalar(ty, shape)?),
            None if self.cursor.peek() != K::LocalName => self.flattened_constant(ty, members)?,
            None => match self.local(ty)? {
                Some(first) => {
                    self.members_read += self.types.member_count(ty);
                    members.extend(self.cells(first, ty).map(|cell| self.rtl.read(cell)));
                }
                None => self.fill(ty, true, members),
            },
        }
        self.require_room(|| self.cursor.range())
    }

    /// A few tokens can stand for thousands of operands, so one list of values may be too much for a function.
    #[inline]
    pub(crate) fn require_room(&self, place: impl FnOnce() -> TextRange) -> Result {
        limits::require_room(&self.rtl.function, self.members_read, place)
    }

    pub(crate) fn typed_value(&mut self) -> Result<(Ty, Members)> {
        let (ty, mut members) = (self.value_type()?, Members::new());
        self.value(ty, &mut members)?;
        Ok((ty, members))
    }

    /// Consecutive new cells for the members of a type; gives the first.
    #[inline]
    fn new_cells(&mut self, ty: Ty, varies: bool) -> Cell {
        if let Some(shape) = ty.cell_type() {
            return self.rtl.new_cell(shape, varies);
        }
        let first = Cell::new(self.rtl.cells.count());
        for member in self.types.members(ty) {
            self.rtl.new_cell(member.cell_type, varies);
        }
        first
    }

    pub(crate) fn cells(&self, first: Cell, ty: Ty) -> impl Iterator<Item = Cell> + use<> {
        (0..self.types.member_count(ty)).map(move |member| first + member)
    }

    /// A global name, as a symbol of this item.
    pub(crate) fn global(&mut self) -> Result<UsedGlobal<'a>> {
        let range = self.cursor.range();
        let token = self.cursor.expect_text(K::GlobalName)?;
        if let Some(&known) = self.globals.get(token) {
            return Ok(known);
        }
        let name = key(token);
        let Some(info) = self.module.symbol(&name) else {
            return Err(crate::error(
                range,
                format!("`{token}` is neither defined nor declared in this file"),
            ));
        };
        let facts = info.facts(self.module);
        let symbol = self.rtl.symbol(Reference::Symbol(symbol_name(&name)), facts);
        // An expansion may have called it already, knowing nothing about it.
        self.rtl.function.symbols[symbol] = facts;
        let global = UsedGlobal { symbol, info, flags: info.flags(self.module) };
        self.globals.insert(token, global);
        Ok(global)
    }

    /// A string that must be UTF-8.
    pub(crate) fn text(&mut self) -> Result<Box<str>> {
        let range = self.cursor.range();
        let text = String::from_utf8(self.cursor.string()?.into_owned());
        text.map(Into::into).map_err(|_| crate::error(range, "this string must be UTF-8 text"))
    }

    /// The number after `align`.
    pub(crate) fn alignment(&mut self) -> Result<Align> {
        let mark = self.cursor.mark();
        let bytes = self.cursor.unsigned()?;
        if !bytes.is_power_of_two() || bytes > limits::ALIGNMENT {
            let message = format!("an alignment must be a power of two, at most {}", limits::ALIGNMENT);
            return Err(self.cursor.error_since(mark, message));
        }
        Ok(Align::of(bytes))
    }

    /// Passes the metadata after an attachment's name.
    #[inline]
    pub(crate) fn skip_metadata(&mut self) -> Result {
        match self.cursor.peek() {
            K::MetadataName => self.cursor.skip_with_arguments(),
            _ if self.cursor.eat(K::Bang) => self.cursor.skip(),
            _ => Err(self.cursor.expected("metadata such as `!0`")),
        }
    }

    /// Reads something that may contain more of its own kind.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == limits::NESTING {
            return Err(self.too_deep());
        }
        self.nesting += 1;
        let result = read(self);
        self.nesting -= 1;
        result
    }

    fn too_deep(&self) -> Box<Diagnostic> {
        self.cursor.error(format!("this is nested more than {} levels deep", limits::NESTING))
    }
}
