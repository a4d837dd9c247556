//! The grammar of types.

use rtl::Type;
use syntax::llvm::{SyntaxKind as K, key};

use super::{Names, NoLocals, Parser};
use crate::types::{FieldTypes, Layout, Ty, Types, Wanted, contains_itself};
use crate::{Diagnostic, Module, NamedType, Result, TypeDefinition, error, limits};

const IN_DEFINITION: &str = "in the definition of ";

/// What becomes of a type's name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TypeNames<'a> {
    /// The module gives its layout.
    Resolved,
    /// It need only be defined, in the item of the type `own`. So one fault is not reported again in each type around it.
    Unread { own: &'a str },
}

/// Lays out a named type that is none of the file's [`EndlessTypes`](crate::EndlessTypes).
pub fn named_type(definition: &TypeDefinition, module: &dyn Module) -> NamedType {
    let types = Types::new(module);
    // Asking first keeps the parser's frames, which may be many for each type, out of the recursion.
    definition.members().for_each(|name| _ = types.named(name));
    let mut parser = Parser::new(module, &types, definition.cursor(), NoLocals);
    let name = parser.cursor.text();
    NamedType(parser.type_definition().map(|ty| types.export(name, ty)).map_err(|fault| fault.message))
}

impl<'a, N: Names<'a>> Parser<'a, N> {
    /// Any type but a function's.
    #[inline(always)]
    pub(crate) fn ty(&mut self) -> Result<Ty> {
        let ty = match self.cursor.peek() {
            K::PtrType => self.simple_type(self.pointer()),
            K::IntType if let Some(bits @ 1..=limits::INTEGER_BITS) = self.cursor.small_number() => {
                self.simple_type(Ty::Number(Type::int(bits)))
            }
            _ => self.rarer_type()?,
        };
        if matches!(self.cursor.peek(), K::Star | K::AddrSpace | K::OpenParen) && self.eat_pointer_suffixes()
        {
            return Ok(self.pointer());
        }
        Ok(ty)
    }

    /// The type of a value in one cell, and that cell's type.
    #[inline(always)]
    pub(crate) fn cell_type(&mut self, wanted: Wanted) -> Result<(Ty, Type)> {
        let mark = self.cursor.mark();
        let ty = self.ty()?;
        match ty.cell_type() {
            Some(shape) if wanted.accepts(ty) => Ok((ty, shape)),
            _ => Err(self.wrong_type(mark, wanted.description(), ty)),
        }
    }

    pub(crate) fn expect_type(&mut self, expected: Ty) -> Result {
        let mark = self.cursor.mark();
        match self.ty()? {
            ty if ty == expected => Ok(()),
            ty => Err(self.wrong_type(mark, &format!("`{}`", self.types.show(expected)), ty)),
        }
    }

    /// The type of something in memory.
    #[inline]
    pub(crate) fn sized_type(&mut self) -> Result<(Ty, Layout)> {
        let mark = self.cursor.mark();
        let ty = self.ty()?;
        Ok((ty, self.require_size(mark, ty)?))
    }

    #[inline]
    pub(crate) fn require_size(&self, mark: usize, ty: Ty) -> Result<Layout> {
        match self.types.layout(ty) {
            Layout { is_unsized: true, .. } => Err(self.wrong_type(mark, "a type that has a size", ty)),
            Layout { bytes: u64::MAX, .. } => {
                Err(self.cursor.error_since(mark, "this type is larger than memory"))
            }
            layout => Ok(layout),
        }
    }

    /// The type of something in cells.
    #[inline]
    pub(crate) fn value_type(&mut self) -> Result<Ty> {
        self.value_type_or(None)
    }

    #[inline]
    pub(crate) fn value_type_or(&mut self, exception: Option<Ty>) -> Result<Ty> {
        let mark = self.cursor.mark();
        let ty = self.ty()?;
        let is_fine = ty.cell_type().is_some() || Some(ty) == exception;
        if is_fine || self.require_size(mark, ty)?.members <= limits::AGGREGATE_MEMBERS {
            return Ok(ty);
        }
        let limit = limits::AGGREGATE_MEMBERS;
        let message = format!("a value may have at most {limit} members; keep a larger aggregate in memory");
        Err(self.cursor.error_since(mark, message))
    }

    #[cold]
    pub(crate) fn wrong_type(&self, mark: usize, wanted: &str, found: Ty) -> Box<Diagnostic> {
        self.cursor.error_since(mark, format!("expected {wanted}, found `{}`", self.types.show(found)))
    }

    #[inline]
    fn simple_type(&mut self, ty: Ty) -> Ty {
        self.cursor.advance();
        ty
    }

    fn integer_type(&mut self) -> Result<Ty> {
        match self.cursor.text()[1..].parse() {
            Ok(bits @ 1..=limits::INTEGER_BITS) => Ok(self.simple_type(Ty::Number(Type::int(bits)))),
            _ => {
                Err(self.cursor.error(format!("an integer may have from 1 to {} bits", limits::INTEGER_BITS)))
            }
        }
    }

    fn rarer_type(&mut self) -> Result<Ty> {
        let simple = match self.cursor.peek() {
            K::IntType => return self.integer_type(),
            K::VoidType => Ty::Void,
            K::HalfType => Ty::Number(Type::F16),
            K::FloatType => Ty::Number(Type::F32),
            K::DoubleType => Ty::Number(Type::F64),
            K::Fp128Type => Ty::Number(Type::F128),
            K::LabelType => Ty::Label,
            K::MetadataType => Ty::Metadata,
            // What a pointer points to need not be known, and may be the type that is being defined.
            K::LocalName if self.cursor.peek_ahead(1) == K::Star => Ty::Void,
            K::LocalName => return self.named_type(),
            K::OpenBracket | K::OpenBrace | K::OpenAngle => return self.bracketed_type(None),
            K::ForeignType | K::TokenType | K::Target => {
                return Err(self.cursor.error(format!("the type `{}` is not supported", self.cursor.text())));
            }
            _ => return Err(self.cursor.expected("a type")),
        };
        Ok(self.simple_type(simple))
    }

    /// Address spaces, which SPARC does not tell apart, and the older spellings `i8*` and `void (i32)*`.
    #[cold]
    fn eat_pointer_suffixes(&mut self) -> bool {
        let mut is_pointer = false;
        loop {
            let mut ahead = self.cursor;
            let is_suffix = match ahead.peek() {
                K::AddrSpace => ahead.skip_with_arguments().is_ok(),
                K::OpenParen => ahead.skip().is_ok() && ahead.eat(K::Star),
                _ => ahead.eat(K::Star),
            };
            if !is_suffix {
                return is_pointer;
            }
            (self.cursor, is_pointer) = (ahead, true);
        }
    }

    fn bracketed_type(&mut self, name: Option<&'a str>) -> Result<Ty> {
        let ty = self.nested(|reader| match (reader.cursor.peek(), reader.cursor.peek_ahead(1)) {
            (K::OpenBracket, _) => reader.array_type(),
            (K::OpenBrace, _) | (_, K::OpenBrace) => reader.struct_type(name),
            _ => reader.vector_type(),
        })?;
        if self.types.layout(ty).nesting > limits::NESTING { Err(self.too_deep()) } else { Ok(ty) }
    }

    fn element_type(&mut self) -> Result<Ty> {
        let mark = self.cursor.mark();
        match self.ty()? {
            ty @ (Ty::Void | Ty::Label | Ty::Metadata) => Err(self.wrong_type(mark, "an element's type", ty)),
            ty => Ok(ty),
        }
    }

    fn array_type(&mut self) -> Result<Ty> {
        self.cursor.advance();
        let count = self.cursor.unsigned()?;
        self.cursor.expect(K::X)?;
        let element = self.element_type()?;
        self.cursor.expect(K::CloseBracket)?;
        Ok(self.types.array(element, count))
    }

    fn struct_type(&mut self, name: Option<&'a str>) -> Result<Ty> {
        let packed = self.cursor.eat(K::OpenAngle);
        self.cursor.advance();
        let mut fields = FieldTypes::new();
        while self.cursor.list_continues(K::CloseBrace, fields.is_empty())? {
            fields.push(self.element_type()?);
        }
        if packed {
            self.cursor.expect(K::CloseAngle)?;
        }
        Ok(self.types.structure(fields, packed, name))
    }

    fn vector_type(&mut self) -> Result<Ty> {
        let start = self.cursor.mark();
        self.cursor.advance();
        if self.cursor.peek() == K::Vscale {
            return Err(self.cursor.error("scalable vectors are not supported"));
        }
        let lanes = self.cursor.unsigned()?;
        self.cursor.expect(K::X)?;
        let mark = self.cursor.mark();
        let is_unread = self.type_names != TypeNames::Resolved && self.cursor.peek() == K::LocalName;
        let element = self.ty()?;
        if is_unread {
            return self.cursor.expect(K::CloseAngle).map(|()| element);
        }
        let Some(lane) = element.cell_type().filter(|lane| !lane.is_vector()) else {
            return Err(self.wrong_type(mark, "a number or pointer type", element));
        };
        self.cursor.expect(K::CloseAngle)?;
        let (most_lanes, most_bits) = (limits::VECTOR_LANES, limits::VECTOR_BITS);
        if lanes == 0 || lanes > u64::from(most_lanes.min(most_bits / lane.bits())) {
            let message =
                format!("a vector may have from 1 to {most_lanes} lanes, and at most {most_bits} bits");
            return Err(self.cursor.error_since(start, message));
        }
        Ok(element.reshaped(lane.vector(lanes as u32)))
    }

    fn named_type(&mut self) -> Result<Ty> {
        let range = self.cursor.range();
        let token = self.cursor.take();
        let name = key(token);
        let undefined = || error(range, format!("expected a type, but no type `{token}` is defined"));
        let faulty = |message: &str| match message.starts_with(IN_DEFINITION) {
            true => error(range, message),
            false => error(range, format!("{IN_DEFINITION}`{token}`: {message}")),
        };
        match self.type_names {
            TypeNames::Resolved => self.types.named(name).ok_or_else(undefined)?.map_err(faulty),
            TypeNames::Unread { own } if key(own) == name => Err(error(range, contains_itself(token))),
            TypeNames::Unread { .. } => {
                self.module.type_definition(&name).map(|_| self.types.opaque(token)).ok_or_else(undefined)
            }
        }
    }

    /// `%name = type ...`
    pub(crate) fn type_definition(&mut self) -> Result<Ty> {
        let token = self.cursor.take();
        self.cursor.expect_all(&[K::Equals, K::Type])?;
        match self.cursor.peek() {
            K::OpenBrace | K::OpenAngle => self.bracketed_type(Some(token)),
            _ if self.cursor.eat(K::Opaque) => Ok(self.types.opaque(token)),
            _ => self.nested(Self::element_type),
        }
    }
}
