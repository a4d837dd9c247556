//! The grammar of constants. A scalar or vector becomes a value; an aggregate is
//! handed over in parts, so that an initialiser of any size needs no tree.

use rtl::unit::{self, Reference};
use rtl::{Op, SymbolFacts, Type, Value};
use syntax::llvm::{Name, SyntaxKind as K, key};

use super::{Reader, Wanted, number};
use crate::builder::Members;
use crate::symbol::symbol_name;
use crate::types::{Shape, Ty};
use crate::{Diagnostic, Result, error, limits};

pub(crate) enum Part<'p> {
    Scalar(Value),
    /// A whole aggregate or vector that is zero or undefined.
    Filled {
        ty: Ty,
        undefined: bool,
    },
    Bytes(&'p [u8]),
}

/// Takes each part with its offset, in order, and may refuse it with a message.
type Sink<'s, 'a> = dyn FnMut(&mut Reader<'a>, u64, Part) -> std::result::Result<(), &'static str> + 's;

impl<'a> Reader<'a> {
    /// A constant of any type that has a size.
    pub(crate) fn constant(&mut self, ty: Ty, offset: u64, sink: &mut Sink<'_, 'a>) -> Result {
        let mark = self.cursor.mark();
        let accepted = match (ty.cell_type(), self.cursor.peek()) {
            (shape, filler @ (K::ZeroInitializer | K::Undef | K::Poison))
                if shape.is_none_or(Type::is_vector) =>
            {
                self.cursor.advance();
                sink(self, offset, Part::Filled { ty, undefined: filler != K::ZeroInitializer })
            }
            (Some(shape), _) => {
                let scalar = self.scalar_constant(ty, shape)?;
                sink(self, offset, Part::Scalar(scalar))
            }
            (None, K::C) => {
                self.cursor.advance();
                let bytes = self.cursor.string()?;
                let found = self.types.array(Ty::Number(Type::I8), bytes.len() as u64);
                self.require_same_type(mark, ty, found)?;
                sink(self, offset, Part::Bytes(&bytes))
            }
            (None, _) => return self.nested(|reader| reader.aggregate_constant(ty, offset, sink)),
        };
        accepted.map_err(|message| self.cursor.error_since(mark, message))
    }

    pub(super) fn flattened_constant(&mut self, ty: Ty, members: &mut Members) -> Result {
        self.constant(ty, 0, &mut |reader, _, part| {
            match part {
                Part::Scalar(scalar) => members.push(scalar),
                Part::Filled { ty, undefined } => reader.fill(ty, undefined, members),
                Part::Bytes(bytes) => {
                    members.extend(bytes.iter().map(|&byte| reader.rtl.constant(Type::I8, byte.into())));
                }
            }
            Ok(())
        })
    }

    /// Appends the members of a value that is zero or undefined.
    pub(crate) fn fill(&mut self, ty: Ty, undefined: bool, members: &mut Members) {
        members.extend(self.types.members(ty).iter().map(|member| match undefined {
            true => self.rtl.undefined(member.cell_type),
            false => self.rtl.constant(member.cell_type, 0),
        }));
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

    pub(crate) fn scalar_constant(&mut self, ty: Ty, shape: Type) -> Result<Value> {
        let is_pointer = ty == self.pointer();
        self.constant_parts += 1;
        let constant = match self.cursor.peek() {
            K::Integer if Wanted::Int.accepts(ty) => self.integer(shape)?,
            K::Float if shape.is_float() && !shape.is_vector() => {
                let bits =
                    number::float(self.cursor.text(), shape).map_err(|fault| self.cursor.error(fault))?;
                self.rtl.wide_constant(shape, &bits.into())
            }
            K::True if ty == Ty::BOOL => self.rtl.constant(shape, 1),
            K::False if ty == Ty::BOOL => self.rtl.constant(shape, 0),
            K::Null if is_pointer => self.rtl.constant(shape, 0),
            K::ZeroInitializer => self.rtl.constant(shape, 0),
            K::Undef | K::Poison => self.rtl.undefined(shape),
            K::GlobalName | K::DsoLocalEquivalent | K::NoCfi if is_pointer => {
                let _ = self.cursor.eat(K::DsoLocalEquivalent) || self.cursor.eat(K::NoCfi);
                let symbol = self.global()?.symbol;
                return Ok(self.rtl.symbol_address(symbol));
            }
            K::BlockAddress if is_pointer => return self.block_address(),
            K::OpenAngle if shape.is_vector() => {
                return self.nested(|reader| reader.vector_constant(ty, shape));
            }
            K::Splat if shape.is_vector() => return self.nested(|reader| reader.splat_constant(ty, shape)),
            opcode if opcode.is_opcode() => return self.nested(|reader| reader.constant_expression(ty)),
            _ => return Err(self.not_a_constant(ty)),
        };
        self.cursor.advance();
        Ok(constant)
    }

    /// As in LLVM, a number that is too large for its type wraps.
    #[inline]
    fn integer(&mut self, ty: Type) -> Result<Value> {
        if let Ok(small) = self.cursor.text().parse() {
            return Ok(self.rtl.constant(ty, small));
        }
        let large = number::integer(self.cursor.text()).map_err(|fault| self.cursor.error(fault))?;
        Ok(self.rtl.wide_constant(ty, &large))
    }

    fn vector_constant(&mut self, ty: Ty, shape: Type) -> Result<Value> {
        self.cursor.advance();
        let mut lanes = Members::new();
        while self.cursor.list_continues(K::CloseAngle, lanes.is_empty())? {
            lanes.push(self.typed_as(ty.reshaped(shape.element()), shape.element())?);
        }
        if lanes.len() != shape.lanes() as usize {
            return Err(self.wrong_count(ty, shape.lanes().into()));
        }
        Ok(self.rtl.vector(shape, lanes))
    }

    fn splat_constant(&mut self, ty: Ty, shape: Type) -> Result<Value> {
        self.cursor.expect_all(&[K::Splat, K::OpenParen])?;
        let lane = self.typed_as(ty.reshaped(shape.element()), shape.element())?;
        self.cursor.expect(K::CloseParen)?;
        Ok(self.rtl.splat(shape, lane))
    }

    fn block_address(&mut self) -> Result<Value> {
        self.cursor.expect_all(&[K::BlockAddress, K::OpenParen])?;
        let range = self.cursor.range();
        let function = key(self.cursor.expect_text(K::GlobalName)?);
        if !self.module.symbol(&function).is_some_and(|it| it.is_function) {
            return Err(error(range, "expected a function of this file"));
        }
        self.cursor.expect(K::Comma)?;
        let token = self.cursor.text();
        let block = match self.locals.function == function {
            true => Some(self.block_name()?),
            false => self.cursor.expect(K::LocalName).map(|()| None)?,
        };
        self.cursor.expect(K::CloseParen)?;
        let op = match block {
            Some(block) if self.locals.computed_targets.contains(&block) => Op::Label(block),
            _ => {
                let label = unit::Name::new(Name::new(token).into_bytes());
                let reference = Reference::Label { function: symbol_name(&function), label };
                Op::Symbol(
                    self.rtl.symbol(reference, SymbolFacts { local: true, ..SymbolFacts::default() }),
                    0,
                )
            }
        };
        let word = self.rtl.word;
        Ok(rtl::Draft::constant(&mut self.rtl, op, word))
    }

    fn constant_expression(&mut self, ty: Ty) -> Result<Value> {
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
        let (found, value) = match opcode {
            K::GetElementPtr => self.element_address(promises)?,
            _ if opcode.is_cast() => self.cast(opcode, promises)?,
            _ => self.binary(opcode, promises)?,
        };
        self.cursor.expect(K::CloseParen)?;
        self.require_same_type(mark, ty, found)?;
        self.limit_nodes(mark, first_node).map(|()| value)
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
