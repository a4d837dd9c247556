//! From tokens to the types, constants and instructions of [`crate::ir`], by recursive descent.
//!
//! It checks all that one instruction or item can tell by itself, and stops at the first fault. As in LLVM's own
//! parser, a local name is resolved where it stands, through [`Names`], so faults come in the order of the text.
//! It knows nothing of a function's RTL, and a global or a type's definition needs nothing more than it.

mod alias;
mod atomic;
mod call;
mod constant;
mod header;
mod instruction;
pub(crate) mod number;
mod operator;
mod terminator;
mod ty;

use std::collections::hash_map::Entry;

use base::Block;
use rtl::{Align, Type};
use rustc_hash::FxHashMap;
use syntax::llvm::{Cursor, SyntaxKind as K, key};

pub use self::alias::{alias_path, alias_type};
pub(crate) use self::constant::Part;
pub(crate) use self::ty::TypeNames;
pub use self::ty::named_type;
use crate::attributes::Flags;
use crate::ir::{LocalId, Operand};
use crate::types::{Ty, Types, Wanted};
use crate::{AttributeGroup, Diagnostic, Module, Result, SymbolInfo, limits};

pub(crate) struct Parser<'a, N = NoLocals> {
    pub(crate) module: &'a dyn Module,
    pub(crate) types: &'a Types<'a>,
    pub(crate) cursor: Cursor<'a>,
    pub(crate) names: N,
    pub(crate) type_names: TypeNames<'a>,
    /// How many members of aggregates have been read as operands.
    pub(crate) members_read: usize,
    /// What the module has answered, by token.
    globals: FxHashMap<&'a str, (&'a SymbolInfo, Option<Flags>)>,
    groups: FxHashMap<&'a str, Option<&'a AttributeGroup>>,
    /// Present only if an optimiser wants them.
    alias_paths: Option<alias::AliasPaths<'a>>,
    in_variadic_function: bool,
    nesting: u32,
    /// How many operators and operands constants have had.
    constant_parts: usize,
}

/// Resolves the local name that a cursor stands at.
pub(crate) trait Names<'a> {
    /// A use of a value. It has none if a fault in it is reported elsewhere.
    fn value(&mut self, name: &Cursor<'a>, ty: Ty) -> Result<Option<LocalId>>;

    /// The block in a `blockaddress`, if it is this function's and some `indirectbr` lists it.
    fn computed_target(&self, function: &[u8], name: &Cursor<'a>) -> Result<Option<Block>>;
}

/// What instructions need besides.
pub(crate) trait BlockNames<'a>: Names<'a> {
    fn block(&self, name: &Cursor<'a>) -> Result<Block>;

    /// A block that the current one leads to.
    fn successor(&mut self, name: &Cursor<'a>, kind: EdgeKind) -> Result<Block>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum EdgeKind {
    Plain,
    /// The two of an `invoke`.
    Normal,
    Unwind,
}

/// For an item that is not a function's definition.
pub(crate) struct NoLocals;

impl<'a> Names<'a> for NoLocals {
    fn value(&mut self, name: &Cursor<'a>, _: Ty) -> Result<Option<LocalId>> {
        Err(name.expected("a constant"))
    }

    fn computed_target(&self, _: &[u8], _: &Cursor<'a>) -> Result<Option<Block>> {
        Ok(None)
    }
}

impl<'a, N: Names<'a>> Parser<'a, N> {
    pub(crate) fn new(module: &'a dyn Module, types: &'a Types<'a>, cursor: Cursor<'a>, names: N) -> Self {
        Parser {
            module,
            types,
            cursor,
            names,
            type_names: TypeNames::Resolved,
            members_read: 0,
            globals: FxHashMap::default(),
            groups: FxHashMap::default(),
            alias_paths: module.wants_hints().then(|| alias::AliasPaths::new(module)),
            in_variadic_function: false,
            nesting: 0,
            constant_parts: 0,
        }
    }

    #[inline]
    pub(crate) fn pointer(&self) -> Ty {
        Ty::Pointer(self.types.word)
    }

    /// A type, and then a value of it.
    #[inline(always)]
    fn typed(&mut self, wanted: Wanted) -> Result<(Ty, Operand<'a>)> {
        let (ty, shape) = self.cell_type(wanted)?;
        Ok((ty, self.scalar(ty, shape)?))
    }

    #[inline]
    fn address(&mut self) -> Result<Operand<'a>> {
        Ok(self.typed(Wanted::Pointer)?.1)
    }

    /// A known type, and then a value of it.
    fn typed_as(&mut self, ty: Ty, shape: Type) -> Result<Operand<'a>> {
        self.expect_type(ty)?;
        self.scalar(ty, shape)
    }

    /// A value that takes one cell, of type `shape`.
    #[inline(always)]
    fn scalar(&mut self, ty: Ty, shape: Type) -> Result<Operand<'a>> {
        if self.cursor.peek() != K::LocalName || self.nesting > 0 {
            return self.scalar_constant(ty, shape);
        }
        let local = self.names.value(&self.cursor, ty)?;
        self.cursor.advance();
        Ok(local.map_or(Operand::Undefined(shape), |id| Operand::Local(id, ty)))
    }

    /// A value of any type.
    #[inline]
    fn value(&mut self, ty: Ty) -> Result<Operand<'a>> {
        if let Some(shape) = ty.cell_type() {
            return self.scalar(ty, shape);
        }
        let aggregate = self.aggregate(ty)?;
        if let Operand::Local(..) = aggregate {
            self.count_members(ty)?;
        }
        Ok(aggregate)
    }

    /// Unlike [`Parser::value`], it does not count the members of a local.
    fn aggregate(&mut self, ty: Ty) -> Result<Operand<'a>> {
        let constant = if self.cursor.peek() == K::LocalName {
            let local = self.names.value(&self.cursor, ty)?;
            self.cursor.advance();
            match local {
                Some(id) => return Ok(Operand::Local(id, ty)),
                None => self.undefined_aggregate(ty),
            }
        } else {
            self.flattened_constant(ty)?
        };
        self.count_members(ty).map(|()| constant)
    }

    /// A few tokens can stand for thousands of operands, so one list of values may be too much for a function.
    fn count_members(&mut self, ty: Ty) -> Result {
        self.members_read += self.types.member_count(ty);
        limits::require_nodes(self.members_read, || self.cursor.range())
    }

    #[inline]
    fn typed_value(&mut self) -> Result<(Ty, Operand<'a>)> {
        let ty = self.value_type()?;
        Ok((ty, self.value(ty)?))
    }

    /// A global name. Its attributes are looked up only for a callee.
    fn global(&mut self, is_callee: bool) -> Result<(&'a SymbolInfo, Flags)> {
        let (range, module) = (self.cursor.range(), self.module);
        let token = self.cursor.expect_text(K::GlobalName)?;
        let (info, flags) = match self.globals.entry(token) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let message = || format!("`{token}` is neither defined nor declared in this file");
                place
                    .insert((module.symbol(&key(token)).ok_or_else(|| crate::error(range, message()))?, None))
            }
        };
        Ok((info, if is_callee { *flags.get_or_insert_with(|| info.flags(module)) } else { Flags::empty() }))
    }

    /// A string that must be UTF-8.
    pub(crate) fn text(&mut self) -> Result<Box<str>> {
        let range = self.cursor.range();
        let text = String::from_utf8(self.cursor.string()?.into_owned());
        text.map(Into::into).map_err(|_| crate::error(range, "this string must be UTF-8 text"))
    }

    /// The number after `align`.
    #[inline]
    fn alignment(&mut self) -> Result<Align> {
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
    fn skip_metadata(&mut self) -> Result {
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
        self.cursor.error(limits::too_deep())
    }
}
