//! The grammar of constants. A scalar or vector becomes an operand; an aggregate is
//! handed over in parts, so that an initialiser of any size needs no tree.

use base::sign_extend;
use num_bigint::BigInt;
use rtl::Type;
use rtl::unit::{self, Reference};
use syntax::llvm::{Name, SyntaxKind as K, key};

use super::{Names, Parser, number};
use crate::bits::signed;
use crate::ir::{Compound, Operand, Operation};
use crate::symbol::symbol_name;
use crate::types::{Shape, Ty, Types, Wanted};
use crate::{Diagnostic, Result, error, limits};

pub(crate) enum Part<'p, 'a> {
    Scalar(Operand<'a>),
    /// A whole aggregate or vector that is zero or undefined.
    Filled {
        ty: Ty,
        undefined: bool,
    },
    Bytes(&'p [u8]),
}

/// Takes each part with its offset, in order, and may refuse it with a message.
type Sink<'s, 'a> = dyn FnMut(u64, Part<'_, 'a>) -> std::result::Result<(), &'static str> + 's;

impl<'a, N: Names<'a>> Parser<'a, N> {
    /// A constant of any type that has a size.
    pub(crate) fn constant(&mut self, ty: Ty, offset: u64, sink: &mut Sink<'_, 'a>) -> Result {
        let mark = self.cursor.mark();
        let accepted = match (ty.cell_type(), self.cursor.peek()) {
            (shape, filler @ (K::ZeroInitializer | K::Undef | K::Poison))
                if shape.is_none_or(Type::is_vector) =>
            {
                self.cursor.advance();
                sink(offset, Part::Filled { ty, undefined: filler != K::ZeroInitializer })
            }
            (Some(shape), _) => {
                let scalar = self.scalar_constant(ty, shape)?;
                sink(offset, Part::Scalar(scalar))
            }
            (None, K::C) => {
                self.cursor.advance();
                let bytes = self.cursor.string()?;
                let found = self.types.array(Ty::Number(Type::I8), bytes.len() as u64);
                self.require_same_type(mark, ty, found)?;
                sink(offset, Part::Bytes(&bytes))
            }
            (None, _) => return self.nested(|reader| reader.aggregate_constant(ty, offset, sink)),
        };
        accepted.map_err(|message| self.cursor.error_since(mark, message))
    }

    pub(super) fn flattened_constant(&mut self, ty: Ty) -> Result<Operand<'a>> {
        let (types, mut members) = (self.types, Vec::new());
        self.constant(ty, 0, &mut |_, part| {
            match part {
                Part::Scalar(scalar) => members.push(scalar),
                Part::Filled { ty, undefined } => members.extend(filled(types, ty, undefined)),
                Part::Bytes(bytes) => members.extend(bytes.iter().map(|&byte| small(Type::I8, byte.into()))),
            }
            Ok(())
        })?;
        Ok(Operand::compound(Type::NOTHING, Compound::Aggregate(members)))
    }

    pub(super) fn undefined_aggregate(&self, ty: Ty) -> Operand<'a> {
        Operand::compound(Type::NOTHING, Compound::Aggregate(filled(self.types, ty, true).collect()))
    }

    fn aggregate_constant(&mut self, ty: Ty, offset: u64, sink: &mut Sink<'_, 'a>) -> Result {
        let (open, close, count): (&[K], &[K], _) = match self.types.shape(ty) {
            Some(Shape::Array { count, .. }) => (&[K::OpenBracket], &[K::CloseBracket], count),
            Some(Shape::Struct { fields, packed: false }) => {
                (&[K::OpenBrace], &[K::CloseBrace], fields.len() as u64)
            }
            Some(Shape::Struct { fields, packed: true }) => {
                (&[K::OpenAngle, K::OpenBrace], &[K::CloseBrace, K::CloseAngle], fields.len() as u64)
            }
            _ => return Err(self.not_a_constant(ty)),
        };
        if self.cursor.peek() != open[0] {
            return Err(self.not_a_constant(ty));
        }
        self.cursor.expect_all(open)?;
        let mut index = 0;
        while self.cursor.list_continues(close[0], index == 0)? {
            let Some(field) = self.types.field(ty, index) else { return Err(self.wrong_count(ty, count)) };
            self.expect_type(field.ty)?;
            self.constant(field.ty, offset + field.offset, sink)?;
            index += 1;
        }
        if index < count { Err(self.wrong_count(ty, count)) } else { self.cursor.expect_all(&close[1..]) }
    }

    pub(crate) fn scalar_constant(&mut self, ty: Ty, shape: Type) -> Result<Operand<'a>> {
        let is_pointer = ty == self.pointer();
        self.constant_parts += 1;
        let constant = match self.cursor.peek() {
            K::Integer if Wanted::Int.accepts(ty) => self.integer(shape)?,
            K::Float if shape.is_float() && !shape.is_vector() => {
                let bits =
                    number::float(self.cursor.text(), shape).map_err(|fault| self.cursor.error(fault))?;
                wide(shape, &bits.into())
            }
            K::True if ty == Ty::BOOL => small(shape, 1),
            K::False if ty == Ty::BOOL => Operand::zero(shape),
            K::Null if is_pointer => Operand::zero(shape),
            K::ZeroInitializer => Operand::zero(shape),
            K::Undef | K::Poison => Operand::Undefined(shape),
            K::GlobalName | K::DsoLocalEquivalent | K::NoCfi if is_pointer => {
                let _ = self.cursor.eat(K::DsoLocalEquivalent) || self.cursor.eat(K::NoCfi);
                return Ok(Operand::Global(shape, self.global(false)?.0));
            }
            K::BlockAddress if is_pointer => return self.block_address(),
            K::OpenAngle if shape.is_vector() => {
                return self.nested(|reader| reader.vector_constant(ty, shape));
            }
            K::Splat if shape.is_vector() => return self.nested(|reader| reader.splat_constant(ty, shape)),
            opcode if opcode.is_opcode() => {
                return self.nested(|reader| reader.constant_expression(ty, shape));
            }
            _ => return Err(self.not_a_constant(ty)),
        };
        self.cursor.advance();
        Ok(constant)
    }

    /// As in LLVM, a number that is too large for its type wraps.
    #[inline]
    fn integer(&mut self, ty: Type) -> Result<Operand<'a>> {
        if let Some(bits) =
            self.cursor.small_number().map(i64::from).or_else(|| self.cursor.text().parse().ok())
        {
            return Ok(small(ty, bits));
        }
        let large = number::integer(self.cursor.text()).map_err(|fault| self.cursor.error(fault))?;
        Ok(wide(ty, &large))
    }

    fn vector_constant(&mut self, ty: Ty, shape: Type) -> Result<Operand<'a>> {
        self.cursor.advance();
        let mut lanes = Vec::new();
        while self.cursor.list_continues(K::CloseAngle, lanes.is_empty())? {
            lanes.push(self.typed_as(ty.reshaped(shape.element()), shape.element())?);
        }
        if lanes.len() != shape.lanes() as usize {
            return Err(self.wrong_count(ty, shape.lanes().into()));
        }
        let is_splat = lanes.iter().all(|lane| *lane == lanes[0]);
        let vector = if is_splat { Compound::Splat(lanes.swap_remove(0)) } else { Compound::Vector(lanes) };
        Ok(Operand::compound(shape, vector))
    }

    fn splat_constant(&mut self, ty: Ty, shape: Type) -> Result<Operand<'a>> {
        self.cursor.expect_all(&[K::Splat, K::OpenParen])?;
        let lane = self.typed_as(ty.reshaped(shape.element()), shape.element())?;
        self.cursor.expect(K::CloseParen)?;
        Ok(Operand::compound(shape, Compound::Splat(lane)))
    }

    fn block_address(&mut self) -> Result<Operand<'a>> {
        self.cursor.expect_all(&[K::BlockAddress, K::OpenParen])?;
        let range = self.cursor.range();
        let function = key(self.cursor.expect_text(K::GlobalName)?);
        if !self.module.symbol(&function).is_some_and(|it| it.is_function) {
            return Err(error(range, "expected a function of this file"));
        }
        self.cursor.expect(K::Comma)?;
        let name = self.cursor;
        let label = unit::Name::new(Name::new(self.cursor.expect_text(K::LocalName)?).into_bytes());
        let block = self.names.computed_target(&function, &name)?;
        self.cursor.expect(K::CloseParen)?;
        let reference = Reference::Label { function: symbol_name(&function), label };
        Ok(Operand::compound(self.types.word, Compound::Label(reference, block)))
    }

    fn constant_expression(&mut self, ty: Ty, shape: Type) -> Result<Operand<'a>> {
        let (mark, first_node) = (self.cursor.mark(), self.constant_parts);
        let opcode = self.cursor.peek();
        let is_arithmetic = matches!(opcode, K::Add | K::Sub | K::Mul | K::Shl | K::And | K::Or | K::Xor);
        if !is_arithmetic && !opcode.is_cast() && opcode != K::GetElementPtr {
            let message =
                format!("`{}` is not supported in a constant; make it an instruction", self.cursor.text());
            return Err(self.cursor.error(message));
        }
        self.cursor.advance();
        let promises = self.promises();
        if self.cursor.peek() == K::InRange {
            self.cursor.skip_with_arguments()?;
        }
        self.cursor.expect(K::OpenParen)?;
        let (found, operation) = match opcode {
            K::GetElementPtr => self.element_address(promises)?,
            _ if opcode.is_cast() => self.cast(opcode, promises)?,
            _ => self.binary(opcode, promises)?,
        };
        self.cursor.expect(K::CloseParen)?;
        self.require_same_type(mark, ty, found)?;
        self.limit_nodes(mark, first_node)?;
        Ok(match operation {
            Operation::Convert(_, value, to) if value.shape() == to => value,
            Operation::ElementAddress { base, indices, offset: 0, .. } if indices.is_empty() => base,
            operation => Operand::compound(shape, Compound::Expression(operation)),
        })
    }

    fn limit_nodes(&self, mark: usize, first_node: usize) -> Result {
        if self.constant_parts - first_node <= limits::CONSTANT_NODES {
            return Ok(());
        }
        let message = format!("a constant expression may have at most {} parts", limits::CONSTANT_NODES);
        Err(self.cursor.error_since(mark, message))
    }

    fn require_same_type(&self, mark: usize, expected: Ty, found: Ty) -> Result {
        if found == expected {
            return Ok(());
        }
        let (expected, found) = (self.types.show(expected), self.types.show(found));
        Err(self.cursor.error_since(mark, format!("this constant has type `{found}`, not `{expected}`")))
    }

    fn wrong_count(&self, ty: Ty, count: u64) -> Box<Diagnostic> {
        self.cursor
            .error(format!("a constant of type `{}` needs exactly {count} elements", self.types.show(ty)))
    }

    fn not_a_constant(&self, ty: Ty) -> Box<Diagnostic> {
        let noun = if self.cursor.peek() == K::LocalName { "a constant" } else { "a value" };
        self.cursor.expected(&format!("{noun} of type `{}`", self.types.show(ty)))
    }
}

#[inline]
fn small<'a>(ty: Type, bits: i64) -> Operand<'a> {
    Operand::Number(ty, sign_extend(bits, ty.bits().min(64)))
}

fn wide<'a>(ty: Type, bits: &BigInt) -> Operand<'a> {
    let bits = signed(bits, ty.bits());
    match i64::try_from(&bits) {
        Ok(bits) => Operand::Number(ty, bits),
        Err(_) => Operand::compound(ty, Compound::Wide(bits)),
    }
}

/// The members of a value that is zero or undefined.
fn filled<'a>(types: &Types, ty: Ty, undefined: bool) -> impl Iterator<Item = Operand<'a>> + use<'a> {
    let member = if undefined { Operand::Undefined } else { Operand::zero };
    types.members(ty).into_iter().map(move |each| member(each.cell_type))
}
