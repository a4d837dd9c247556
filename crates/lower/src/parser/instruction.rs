//! The grammar of instructions, apart from calls, terminators and atomics.

use rtl::{Access, Align, IntCondition, Ordering, Type};
use syntax::llvm::SyntaxKind as K;

use super::{BlockNames, Parser};
use crate::ir::{Allocation, Call, Hint, Incoming, Instruction, Operand, float_predicate};
use crate::types::{Field, Ty, Wanted};
use crate::{Result, error, limits};

/// An instruction, with the type of its result.
pub(super) type Typed<'c, 'a> = Result<(Ty, Instruction<'c, 'a>)>;

impl<'a, N: BlockNames<'a>> Parser<'a, N> {
    /// From the opcode to any attachments. A call is written into `call`. `returns` is the function's result.
    #[inline]
    pub(crate) fn instruction<'c>(&mut self, call: &'c mut Call<'a>, returns: Ty) -> Typed<'c, 'a> {
        let opcode = self.cursor.peek();
        if !opcode.is_opcode() && !opcode.is_tail_marker() {
            return Err(self.cursor.expected("an instruction"));
        }
        let range = self.cursor.range();
        self.cursor.advance();
        match opcode {
            K::Load => self.load(),
            K::Store => self.store(),
            K::Alloca => self.alloca(),
            K::VaArg => self.next_argument(),
            K::Call | K::Tail | K::MustTail | K::NoTail => self.call(opcode, call),
            K::Select => self.select(),
            K::Freeze => self.typed_value().map(|(ty, value)| (ty, Instruction::Freeze(value))),
            K::ExtractValue => self.extract_value(),
            K::InsertValue => self.insert_value(),
            K::Fence => self.fence(),
            K::CmpXchg => self.compare_exchange(),
            K::AtomicRmw => self.read_modify_write(),
            K::Phi => Err(error(range, "a phi must come before every other instruction of its block")),
            K::LandingPad => Err(error(range, "only phis may come before a `landingpad` in its block")),
            K::CatchSwitch | K::CatchRet | K::CleanupRet | K::CatchPad | K::CleanupPad => {
                let message = format!("{} is for Windows; SPARC uses `landingpad`", opcode.description());
                Err(error(range, message))
            }
            _ if opcode.is_terminator() => self.terminator(opcode, call, returns),
            _ => self.computation(opcode),
        }
    }

    /// An instruction that may have flags, and whose result takes one cell.
    #[inline]
    fn computation<'c>(&mut self, opcode: K) -> Typed<'c, 'a> {
        let promises = self.promises();
        let (ty, operation) = match opcode {
            K::ICmp => return self.integer_comparison(),
            K::FCmp => return self.float_comparison(),
            K::FNeg => return self.typed(Wanted::Floats).map(|(ty, value)| (ty, Instruction::Negate(value))),
            K::FRem => {
                return self
                    .operand_pair(Wanted::Floats)
                    .map(|(ty, pair)| (ty, Instruction::Remainder(pair)));
            }
            K::ExtractElement => return self.extract_element(),
            K::InsertElement => return self.insert_element(),
            K::ShuffleVector => return self.shuffle(),
            K::GetElementPtr => self.element_address(promises)?,
            _ if opcode.is_cast() => self.cast(opcode, promises)?,
            _ => self.binary(opcode, promises)?,
        };
        Ok((ty, Instruction::Operation(operation)))
    }

    /// The metadata that ends an instruction. Only what the opcode has a use for is looked up.
    #[inline]
    pub(crate) fn attachments(&mut self, opcode: K) -> Result<Option<Hint<'a>>> {
        if self.cursor.peek() == K::End { Ok(None) } else { self.attachment_list(opcode) }
    }

    fn attachment_list(&mut self, opcode: K) -> Result<Option<Hint<'a>>> {
        let mut hint = None;
        while self.cursor.eat(K::Comma) {
            let name = self.cursor;
            self.cursor.expect(K::MetadataName)?;
            if opcode.is_terminator() && name.text() == "!prof" {
                hint = self.branch_weights().map(Hint::BranchWeights);
            } else if let (Some(paths), K::Load | K::Store) = (&mut self.alias_paths, opcode)
                && name.text() == "!tbaa"
            {
                hint = paths.of_tag(self.cursor).map(Hint::Alias);
            }
            self.skip_metadata()?;
        }
        if self.cursor.peek() == K::End {
            Ok(hint)
        } else {
            Err(self.cursor.expected("the next instruction"))
        }
    }

    /// From `phi` to its first entry.
    pub(crate) fn phi_type(&mut self) -> Result<Ty> {
        self.cursor.advance();
        self.promises();
        self.value_type()
    }

    /// A phi's next entry, if it has another.
    #[inline]
    pub(crate) fn incoming(&mut self, ty: Ty, is_first: bool) -> Result<Option<Incoming<'a>>> {
        let has_more = if is_first { self.cursor.peek() == K::OpenBracket } else { self.eat_operand_comma() };
        if !has_more {
            return match self.cursor.peek() {
                K::End | K::Comma => Ok(None),
                _ => Err(self.cursor.expected("a list such as `[ 0, %entry ], [ %next, %loop ]`")),
            };
        }
        self.cursor.expect(K::OpenBracket)?;
        let mark = self.cursor.mark();
        let (value, value_range) = (self.value(ty)?, self.cursor.range_since(mark));
        self.cursor.expect(K::Comma)?;
        let name = self.cursor;
        self.cursor.expect(K::LocalName)?;
        let from = self.names.block(&name)?;
        self.cursor.expect(K::CloseBracket)?;
        Ok(Some(Incoming { value, value_range, from, from_range: name.range() }))
    }

    fn integer_comparison<'c>(&mut self) -> Typed<'c, 'a> {
        let condition = match self.cursor.text() {
            "eq" => IntCondition::Eq,
            "ne" => IntCondition::Ne,
            "slt" => IntCondition::LtS,
            "sle" => IntCondition::LeS,
            "sgt" => IntCondition::GtS,
            "sge" => IntCondition::GeS,
            "ult" => IntCondition::LtU,
            "ule" => IntCondition::LeU,
            "ugt" => IntCondition::GtU,
            "uge" => IntCondition::GeU,
            _ => return Err(self.cursor.expected("a comparison such as `eq`, `slt` or `ult`")),
        };
        self.cursor.advance();
        let (_, operands) = self.operand_pair(Wanted::IntsOrPointers)?;
        Ok((outcome_type(&operands[0]), Instruction::CompareInts(condition, operands)))
    }

    fn float_comparison<'c>(&mut self) -> Typed<'c, 'a> {
        let Some(outcomes) = float_predicate(self.cursor.text()) else {
            return Err(self.cursor.expected("a comparison such as `oeq`, `olt` or `une`"));
        };
        self.cursor.advance();
        let (_, operands) = self.operand_pair(Wanted::Floats)?;
        Ok((outcome_type(&operands[0]), Instruction::CompareFloats(outcomes, operands)))
    }

    fn select<'c>(&mut self) -> Typed<'c, 'a> {
        self.promises();
        let mark = self.cursor.mark();
        let (chooser, condition) = self.typed(Wanted::OneCell)?;
        let condition_range = self.cursor.range_since(mark);
        self.cursor.expect(K::Comma)?;
        let (ty, if_true) = self.typed_value()?;
        if chooser != Ty::BOOL && (ty.cell_type().is_none() || chooser != outcome_type(&if_true)) {
            let (chooser, ty) = (self.types.show(chooser), self.types.show(ty));
            return Err(error(
                condition_range,
                format!("`{chooser}` cannot choose between values of `{ty}`"),
            ));
        }
        self.cursor.expect(K::Comma)?;
        self.expect_type(ty)?;
        Ok((ty, Instruction::Select([condition, if_true, self.value(ty)?])))
    }

    /// The operand of `extractvalue` or `insertvalue`, which leave most of its members alone.
    fn typed_aggregate(&mut self) -> Result<(Ty, Operand<'a>)> {
        let ty = self.value_type()?;
        Ok((ty, if ty.cell_type().is_some() { self.value(ty)? } else { self.aggregate(ty)? }))
    }

    fn extract_value<'c>(&mut self) -> Typed<'c, 'a> {
        let (ty, aggregate) = self.typed_aggregate()?;
        let field = self.field_path(ty)?;
        Ok((field.ty, Instruction::ExtractValue(aggregate, field)))
    }

    fn insert_value<'c>(&mut self) -> Typed<'c, 'a> {
        let (ty, aggregate) = self.typed_aggregate()?;
        self.cursor.expect(K::Comma)?;
        let mark = self.cursor.mark();
        let (inserted_type, inserted) = self.typed_value()?;
        let field = self.field_path(ty)?;
        if field.ty != inserted_type {
            return Err(self.wrong_type(mark, &format!("`{}`", self.types.show(field.ty)), inserted_type));
        }
        Ok((ty, Instruction::InsertValue([aggregate, inserted], field)))
    }

    /// One or more indices, each after a comma.
    fn field_path(&mut self, aggregate: Ty) -> Result<Field> {
        let mut reached = Field { ty: aggregate, offset: 0, first_member: 0 };
        self.cursor.expect(K::Comma)?;
        loop {
            let (range, index) = (self.cursor.range(), self.cursor.unsigned()?);
            let Some(field) = self.types.field(reached.ty, index) else {
                return Err(error(range, format!("`{}` has no such field", self.types.show(reached.ty))));
            };
            reached = Field { first_member: reached.first_member + field.first_member, ..field };
            if !self.eat_operand_comma() {
                return Ok(reached);
            }
        }
    }

    fn extract_element<'c>(&mut self) -> Typed<'c, 'a> {
        let (ty, vector) = self.typed(Wanted::Vector)?;
        self.cursor.expect(K::Comma)?;
        let (_, index) = self.typed(Wanted::Int)?;
        Ok((ty.reshaped(vector.shape().element()), Instruction::ExtractElement([vector, index])))
    }

    fn insert_element<'c>(&mut self) -> Typed<'c, 'a> {
        let (ty, vector) = self.typed(Wanted::Vector)?;
        let element = vector.shape().element();
        self.cursor.expect(K::Comma)?;
        let lane = self.typed_as(ty.reshaped(element), element)?;
        self.cursor.expect(K::Comma)?;
        let (_, index) = self.typed(Wanted::Int)?;
        Ok((ty, Instruction::InsertElement([vector, lane, index])))
    }

    fn shuffle<'c>(&mut self) -> Typed<'c, 'a> {
        let (ty, first) = self.typed(Wanted::Vector)?;
        let shape = first.shape();
        self.cursor.expect(K::Comma)?;
        let sources = [first, self.typed_as(ty, shape)?];
        self.cursor.expect(K::Comma)?;

        let mark = self.cursor.mark();
        let (mask_type, mask_shape) = self.cell_type(Wanted::Vector)?;
        if mask_type != Ty::Number(Type::I32.vector(mask_shape.lanes())) {
            return Err(self.wrong_type(mark, "a vector of `i32`", mask_type));
        }
        let result = shape.vector(mask_shape.lanes());
        if result.total_bits() > limits::VECTOR_BITS {
            let message = format!("a vector may have at most {} bits", limits::VECTOR_BITS);
            return Err(self.cursor.error_since(mark, message));
        }
        let (mask, count) = (self.scalar_constant(mask_type, mask_shape)?, 2 * shape.lanes());
        let choices = (0..result.lanes()).map(|position| match *mask.lane(position).unwrap_or(&mask) {
            Operand::Undefined(_) => Ok(None),
            Operand::Number(_, index) if (0..count.into()).contains(&index) => Ok(Some(index as u32)),
            _ => {
                Err(self.cursor.error_since(mark, format!("a mask holds `poison` and numbers below {count}")))
            }
        });
        Ok((ty.reshaped(result), Instruction::Shuffle(sources, choices.collect::<Result<_>>()?)))
    }

    #[inline]
    fn load<'c>(&mut self) -> Typed<'c, 'a> {
        let (is_atomic, volatile) = (self.cursor.eat(K::Atomic), self.cursor.eat(K::Volatile));
        let ty = self.value_type()?;
        self.cursor.expect(K::Comma)?;
        let address = self.address()?;
        Ok((
            ty,
            Instruction::Load(address, self.access(ty, volatile, is_atomic.then_some(Ordering::Release))?),
        ))
    }

    #[inline]
    fn store<'c>(&mut self) -> Typed<'c, 'a> {
        let (is_atomic, volatile) = (self.cursor.eat(K::Atomic), self.cursor.eat(K::Volatile));
        let (ty, value) = self.typed_value()?;
        self.cursor.expect(K::Comma)?;
        let address = self.address()?;
        let access = self.access(ty, volatile, is_atomic.then_some(Ordering::Acquire))?;
        Ok((Ty::Void, Instruction::Store { ty, value, address, access }))
    }

    /// What follows the address. An atomic access names the one-way ordering that it cannot have.
    #[inline]
    fn access(&mut self, ty: Ty, volatile: bool, atomic_without: Option<Ordering>) -> Result<Access> {
        let mut access = Access { volatile, ..Access::default() };
        if let Some(excluded) = atomic_without {
            self.atomic_shape(ty)?;
            self.sync_scope()?;
            access.atomic = Some(self.ordering(&[excluded, Ordering::AcquireRelease])?);
        }
        access.align = self.stated_alignment()?.unwrap_or_else(|| self.types.layout(ty).align);
        Ok(access)
    }

    #[inline]
    pub(super) fn stated_alignment(&mut self) -> Result<Option<Align>> {
        self.cursor.eat_pair(K::Comma, K::Align).then(|| self.alignment()).transpose()
    }

    /// From after `alloca` to its count, which is left unread.
    pub(crate) fn allocation(&mut self) -> Result<Allocation> {
        let (_, element) = self.sized_type()?;
        Ok(Allocation {
            element,
            has_count: self.cursor.peek_ahead(1) == K::IntType && self.cursor.eat(K::Comma),
        })
    }

    fn alloca<'c>(&mut self) -> Typed<'c, 'a> {
        let mark = self.cursor.mark();
        let Allocation { element, has_count } = self.allocation()?;
        let count = if has_count { self.typed(Wanted::Int)?.1 } else { Operand::Number(self.types.word, 1) };
        let align = self.stated_alignment()?.unwrap_or(element.align);
        if self.cursor.eat_pair(K::Comma, K::AddrSpace) {
            self.cursor.skip()?;
        }
        let range = self.cursor.range_since(mark);
        Ok((self.pointer(), Instruction::Alloca { element_bytes: element.bytes, count, align, range }))
    }

    /// `va_arg`
    fn next_argument<'c>(&mut self) -> Typed<'c, 'a> {
        let list = self.address()?;
        self.cursor.expect(K::Comma)?;
        Ok((self.cell_type(Wanted::OneCell)?.0, Instruction::NextArgument(list)))
    }
}

/// `i1`, in as many lanes as an operand has.
#[inline]
fn outcome_type(operand: &Operand) -> Ty {
    Ty::Number(operand.shape().with_element(Type::BOOL))
}
