//! Dispatches on an instruction's opcode, and lowers those that only compute.

use base::Block;
use rtl::{FloatCondition, IntCondition, Type, UnaryOp, Value};
use syntax::llvm::SyntaxKind as K;

use crate::builder::Members;
use crate::read::{Reader, Wanted};
use crate::types::{Field, Ty};
use crate::{Result, error};

impl Reader<'_> {
    pub(super) fn instruction(&mut self) -> Result {
        let opcode = self.cursor.peek();
        if !opcode.is_opcode() && !opcode.is_tail_marker() {
            return Err(self.cursor.expected("an instruction"));
        }
        let range = self.cursor.range();
        self.cursor.advance();
        match opcode {
            K::Load => self.load()?,
            K::Store => self.store()?,
            K::Alloca => self.alloca()?,
            K::VaArg => self.next_argument()?,
            K::Call | K::Tail | K::MustTail | K::NoTail => self.call(opcode)?,
            K::Select => self.select()?,
            K::Freeze => self.freeze()?,
            K::ExtractValue => self.extract_value()?,
            K::InsertValue => self.insert_value()?,
            K::Fence => self.fence()?,
            K::CmpXchg => self.compare_exchange()?,
            K::AtomicRmw => self.read_modify_write()?,
            K::Phi => {
                return Err(error(range, "a phi must come before every other instruction of its block"));
            }
            K::LandingPad => {
                return Err(error(range, "only phis may come before a `landingpad` in its block"));
            }
            K::CatchSwitch | K::CatchRet | K::CleanupRet | K::CatchPad | K::CleanupPad => {
                let message = format!("{} is for Windows; SPARC uses `landingpad`", opcode.description());
                return Err(error(range, message));
            }
            _ if opcode.is_terminator() => return self.terminator(opcode),
            _ => {
                let (ty, value) = self.operation(opcode)?;
                self.assign(ty, [value]);
            }
        }
        self.attachments()
    }

    /// An instruction whose result takes one cell.
    #[inline]
    fn operation(&mut self, opcode: K) -> Result<(Ty, Value)> {
        let promises = self.promises();
        match opcode {
            K::GetElementPtr => self.element_address(promises),
            K::ICmp => self.integer_comparison(),
            K::FCmp => self.float_comparison(),
            K::FNeg => {
                self.typed(Wanted::Floats).map(|(ty, value)| (ty, self.rtl.unary(UnaryOp::FNeg, value)))
            }
            K::FRem => {
                let (ty, left, right) = self.operand_pair(Wanted::Floats)?;
                Ok((ty, self.rtl.math("fmod", [left, right])))
            }
            K::ExtractElement => self.extract_element(),
            K::InsertElement => self.insert_element(),
            K::ShuffleVector => self.shuffle(),
            _ if opcode.is_cast() => self.cast(opcode, promises),
            _ => self.binary(opcode, promises),
        }
    }

    /// Passes the metadata that ends an instruction.
    #[inline]
    pub(super) fn attachments(&mut self) -> Result {
        while self.cursor.eat(K::Comma) {
            self.cursor.expect(K::MetadataName)?;
            self.skip_metadata()?;
        }
        if self.cursor.peek() == K::End { Ok(()) } else { Err(self.cursor.expected("the next instruction")) }
    }

    /// Gives the instruction's result its members.
    #[inline]
    pub(super) fn assign(&mut self, ty: Ty, members: impl IntoIterator<Item = Value>) {
        let Some(id) = self.body.defining.filter(|_| ty != Ty::Void) else { return };
        let first = self.define(id, ty);
        for (position, member) in members.into_iter().enumerate() {
            self.rtl.name(first + position, member);
        }
    }

    /// Makes the instruction's result of new parameters of a block.
    pub(super) fn receive(&mut self, block: Block, ty: Ty) {
        let params = self.rtl.add_params(block, self.types.members(ty).iter().map(|member| member.cell_type));
        self.assign(ty, Members::from_slice(&self.rtl.definitions[params]));
    }

    fn integer_comparison(&mut self) -> Result<(Ty, Value)> {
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
        let (_, left, right) = self.operand_pair(Wanted::IntsOrPointers)?;
        let outcome = self.rtl.compare(condition, left, right);
        Ok((Ty::Number(self.rtl.ty(outcome)), outcome))
    }

    fn float_comparison(&mut self) -> Result<(Ty, Value)> {
        let Some(outcomes) = float_predicate(self.cursor.text()) else {
            return Err(self.cursor.expected("a comparison such as `oeq`, `olt` or `une`"));
        };
        self.cursor.advance();
        let (_, left, right) = self.operand_pair(Wanted::Floats)?;
        let outcome = self.compare_by_outcomes(outcomes, left, right);
        Ok((Ty::Number(self.rtl.ty(outcome)), outcome))
    }

    /// Takes a [`float_predicate`]. RTL has no condition for the empty set or the full one.
    pub(super) fn compare_by_outcomes(&mut self, outcomes: usize, left: Value, right: Value) -> Value {
        let shape = self.rtl.ty(left).with_element(Type::BOOL);
        match FloatCondition::ALL.get(outcomes.wrapping_sub(1)) {
            Some(&condition) => self.rtl.compare_floats(condition, left, right),
            None => self.rtl.constant(shape, (outcomes != 0).into()),
        }
    }

    fn select(&mut self) -> Result {
        self.promises();
        let mark = self.cursor.mark();
        let (chooser, condition) = self.typed(Wanted::OneCell)?;
        let condition_range = self.cursor.range_since(mark);
        self.cursor.expect(K::Comma)?;
        let (ty, mut members) = self.typed_value()?;
        if chooser != Ty::BOOL
            && Some(chooser) != ty.cell_type().map(|it| Ty::Number(it.with_element(Type::BOOL)))
        {
            let (chooser, ty) = (self.types.show(chooser), self.types.show(ty));
            return Err(error(
                condition_range,
                format!("`{chooser}` cannot choose between values of `{ty}`"),
            ));
        }
        self.cursor.expect(K::Comma)?;
        self.expect_type(ty)?;
        let mut alternatives = Members::new();
        self.value(ty, &mut alternatives)?;
        for (member, alternative) in members.iter_mut().zip(alternatives) {
            *member = self.rtl.select(condition, *member, alternative);
        }
        self.assign(ty, members);
        Ok(())
    }

    fn freeze(&mut self) -> Result {
        let (ty, mut members) = self.typed_value()?;
        members.iter_mut().for_each(|member| *member = self.rtl.unary(UnaryOp::Freeze, *member));
        self.assign(ty, members);
        Ok(())
    }

    fn extract_value(&mut self) -> Result {
        let (ty, members) = self.typed_value()?;
        let Field { ty, first_member, .. } = self.field_path(ty)?;
        let count = self.types.member_count(ty);
        self.assign(ty, members.into_iter().skip(first_member as usize).take(count));
        Ok(())
    }

    fn insert_value(&mut self) -> Result {
        let (ty, mut members) = self.typed_value()?;
        self.cursor.expect(K::Comma)?;
        let mark = self.cursor.mark();
        let (inserted_type, inserted) = self.typed_value()?;
        let field = self.field_path(ty)?;
        if field.ty != inserted_type {
            return Err(self.wrong_type(mark, &format!("`{}`", self.types.show(field.ty)), inserted_type));
        }
        members[field.first_member as usize..][..inserted.len()].copy_from_slice(&inserted);
        self.assign(ty, members);
        Ok(())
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
}

/// The set of outcomes that a comparison such as `olt` accepts.
pub(super) fn float_predicate(name: &str) -> Option<usize> {
    const PREDICATES: [&str; 16] = [
        "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule",
        "une", "true",
    ];
    PREDICATES.iter().position(|&predicate| predicate == name)
}
