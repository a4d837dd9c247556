//! Expressions.

use db::Use;
use rtl::builder::{self as inner};
use rtl::unit::Reference;
use rtl::{Access, SlotData, SlotRole};

use super::Builder;
use crate::operand::OperandKind;
use crate::{
    BinaryOp, Block, Condition, Conversion, Memory, NoWrap, Operand, Result, Symbol, Type, UnaryOp, Value,
    symbol,
};

/// # Values
impl Builder {
    /// An operand as a value of this type, which is how a number gets one. An integer must fit as a signed or an
    /// unsigned number, a float is rounded, and a vector has the number in every lane.
    pub fn value(&mut self, ty: Type, operand: impl Into<Operand>) -> Result<Value> {
        let value = self.operand(operand, Some(ty.0))?;
        match self.wrap(value) {
            value if value.ty == ty => Ok(value),
            value => Err(self
                .error(inner::Error::from(inner::ErrorKind::Mismatch { expected: ty.0, found: value.ty.0 }))),
        }
    }

    /// An integer or a float from its bits, the lowest 64 first. Missing ones are zero, and extra ones are dropped.
    pub fn bits(&mut self, ty: Type, words: &[u64]) -> Result<Value> {
        self.make(|inner| inner.bits(ty.0, words))
    }

    /// Any value of the type, and not always the same one.
    pub fn undefined(&mut self, ty: Type) -> Value {
        let value = self.inner.undefined(ty.0);
        self.wrap(value)
    }

    /// The address of a function or of data; for a thread-local variable, of this thread's copy.
    pub fn address(&mut self, symbol: &Symbol) -> Result<Value> {
        let number = self.use_symbol(symbol)?;
        self.make(|inner| Ok(inner.symbol_address(number)))
    }

    /// The address of a block, for [`Builder::computed_jump`].
    pub fn label(&mut self, block: Block) -> Result<Value> {
        let block = self.block(block)?;
        self.make(|inner| Ok(inner.label_address(block)))
    }

    /// The address of these bytes, read-only and followed by a zero.
    pub fn string(&mut self, bytes: impl AsRef<[u8]>) -> Value {
        let value = self.inner.string(bytes.as_ref());
        self.wrap(value)
    }

    /// The address of a new object in the function's frame.
    pub fn stack_slot(&mut self, bytes: u64, align: u64) -> Result<Value> {
        self.slot(bytes, align, SlotRole::Object)
    }

    /// What memory holds.
    pub fn load(&mut self, memory: Memory) -> Result<Value> {
        let (address, access) = self.memory(memory)?;
        self.make(|inner| inner.load(memory.ty.0, address, access))
    }

    /// An operator on one operand.
    pub fn unary(&mut self, op: UnaryOp, operand: impl Into<Operand>) -> Result<Value> {
        let value = self.operand(operand, None)?;
        self.make(|inner| inner.unary(op.inner(), value))
    }

    /// An operator on two operands of one type.
    pub fn binary(
        &mut self,
        op: BinaryOp,
        left: impl Into<Operand>,
        right: impl Into<Operand>,
    ) -> Result<Value> {
        let values = self.alike(vec![left.into(), right.into()])?;
        self.make(|inner| inner.binary(op.inner(), rtl::NoWrap::NONE, values[0], values[1]))
    }

    /// An operand as another type.
    pub fn convert(
        &mut self,
        conversion: Conversion,
        operand: impl Into<Operand>,
        to: Type,
    ) -> Result<Value> {
        let value = self.operand(operand, None)?;
        self.make(|inner| inner.convert(conversion.inner(), value, to.0))
    }

    /// Joins ranges of an integer's bits, each given as its highest and its lowest. The first is most significant.
    pub fn slice(
        &mut self,
        operand: impl Into<Operand>,
        ranges: impl IntoIterator<Item = (u32, u32)>,
    ) -> Result<Value> {
        let value = self.operand(operand, None)?;
        self.make(|inner| inner.slice(value, &Vec::from_iter(ranges)))
    }

    /// A condition, or a vector of them.
    pub fn compare(
        &mut self,
        condition: Condition,
        left: impl Into<Operand>,
        right: impl Into<Operand>,
    ) -> Result<Value> {
        let values = self.alike(vec![left.into(), right.into()])?;
        self.make(|inner| inner.compare(condition.inner(), values[0], values[1]))
    }

    /// The outcome of comparing two integers or two floats, as [condition codes](Type::flags).
    pub fn set_flags(&mut self, left: impl Into<Operand>, right: impl Into<Operand>) -> Result<Value> {
        let values = self.alike(vec![left.into(), right.into()])?;
        self.make(|inner| inner.set_flags(values[0], values[1]))
    }

    /// Whether the comparison behind these condition codes meets a condition.
    pub fn read_flags(&mut self, condition: Condition, flags: impl Into<Operand>) -> Result<Value> {
        let flags = self.operand(flags, None)?;
        self.make(|inner| inner.read_flags(condition.inner(), flags))
    }

    /// One of two operands. Both are evaluated. A vector of conditions chooses lane by lane.
    pub fn select(
        &mut self,
        condition: impl Into<Operand>,
        if_true: impl Into<Operand>,
        if_false: impl Into<Operand>,
    ) -> Result<Value> {
        let condition = self.operand(condition, Some(rtl::Type::BOOL))?;
        let values = self.alike(vec![if_true.into(), if_false.into()])?;
        self.make(|inner| inner.select(condition, values[0], values[1]))
    }

    /// A vector from its lanes.
    pub fn vector(&mut self, lanes: impl IntoIterator<Item = impl Into<Operand>>) -> Result<Value> {
        let lanes = self.alike(lanes.into_iter().map(Into::into).collect())?;
        let vector = self.make(|inner| inner.vector(&lanes))?;
        Type(vector.ty.0.element())
            .vector(vector.ty.lanes())
            .map_err(|error| self.error(error))
            .and(Ok(vector))
    }

    /// One lane of a vector.
    pub fn lane(&mut self, vector: impl Into<Operand>, lane: u32) -> Result<Value> {
        let vector = self.operand(vector, None)?;
        self.make(|inner| inner.lane(vector, lane))
    }

    /// A vector with one lane replaced.
    pub fn with_lane(
        &mut self,
        vector: impl Into<Operand>,
        lane: u32,
        operand: impl Into<Operand>,
    ) -> Result<Value> {
        let vector = self.operand(vector, None)?;
        let value = self.operand(operand, Some(self.inner.ty(vector).element()))?;
        self.make(|inner| inner.with_lane(vector, lane, value))
    }

    /// As [`Builder::binary`], with a promise about an addition, a subtraction, a multiplication, a left shift, an `Or`, or a
    /// division that rounds to zero.
    pub fn binary_no_wrap(
        &mut self,
        op: BinaryOp,
        promise: NoWrap,
        left: impl Into<Operand>,
        right: impl Into<Operand>,
    ) -> Result<Value> {
        use BinaryOp::*;
        if !matches!((op, promise), (Add | Sub | Mul | Shl, _) | (Or | DivS | DivU, NoWrap::Both)) {
            return Err(self.error(format!("`{}` takes no such promise", op.inner().name())));
        }
        let values = self.alike(vec![left.into(), right.into()])?;
        self.make(|inner| inner.binary(op.inner(), promise.inner(), values[0], values[1]))
    }

    /// The address of a block that a function of the unit has [named](Builder::name_label).
    pub fn named_label(&mut self, function: &Symbol, name: &str) -> Result<Value> {
        let [owner, label] =
            [function.name(), name].map(|name| symbol::name(name).map_err(|error| self.error(error)));
        let (owner, label) = (owner?, label?);
        self.uses.push(Use::Code(owner.clone()));
        let number =
            self.inner.symbol(Reference::Label { function: owner, label }, function.facts(self.machine));
        self.make(|inner| Ok(inner.symbol_address(number)))
    }

    /// The address of a new word that lies above every object in the frame, for a stack protector's canary.
    pub fn guard_slot(&mut self) -> Result<Value> {
        let bytes = self.machine.cell_bytes().into();
        self.slot(bytes, bytes, SlotRole::Guard)
    }

    fn slot(&mut self, bytes: u64, align: u64, role: SlotRole) -> Result<Value> {
        let align = symbol::alignment(align).map_err(|error| self.error(error))?;
        let most = lower::limits::object_bytes(self.machine.0.platform);
        if bytes > most {
            return Err(self.error(format!("an object may have at most {most} bytes")));
        }
        let slot = self.inner.new_slot(SlotData { bytes, align, role });
        self.make(|inner| Ok(inner.slot_address(slot)))
    }

    pub(super) fn use_symbol(&mut self, symbol: &Symbol) -> Result<rtl::Symbol> {
        let lowered = symbol.lower().map_err(|error| self.error(error))?;
        let number =
            self.inner.symbol(Reference::Symbol(lowered.header.name.clone()), symbol.facts(self.machine));
        let used = Use::Symbol(lowered);
        if self.uses.last() != Some(&used) {
            self.uses.push(used);
        }
        Ok(number)
    }

    /// A number becomes a word.
    pub(super) fn word(&mut self, operand: Operand) -> Result<inner::Formula> {
        self.operand(operand, Some(self.inner.word()))
    }

    /// Only a number takes the type that is `wanted`: the inner builder checks the rest.
    pub(super) fn operand(
        &mut self,
        operand: impl Into<Operand>,
        wanted: Option<rtl::Type>,
    ) -> Result<inner::Formula> {
        match (operand.into().0, wanted) {
            (OperandKind::Value(value), _) => self.own(Some(value.owner), "value").and(Ok(value.inner)),
            (OperandKind::Cell(cell), _) => self.cell(cell).map(|cell| self.inner.read(cell)),
            (OperandKind::Bool(value), _) => Ok(self.inner.bool(value)),
            (OperandKind::Int(value), Some(ty)) => self.step(|inner| inner.int(ty, value)),
            (OperandKind::Float(value), Some(ty)) => self.step(|inner| inner.float(ty, value)),
            (_, None) => Err(self.error("nothing here gives this number a type; use `Builder::value`")),
        }
    }

    pub(super) fn memory(&mut self, memory: Memory) -> Result<(inner::Formula, Access)> {
        let access = Access {
            align: symbol::alignment(memory.align).map_err(|error| self.error(error))?,
            volatile: memory.volatile,
            atomic: memory.atomic.map(|ordering| ordering.inner()),
            region: memory.region.map_or(Ok(rtl::Region::ANY), |cell| self.region(cell))?,
        };
        if access.atomic.is_some()
            && !(memory.ty.lanes() == 1 && matches!(memory.ty.bits(), 8 | 16 | 32 | 64))
        {
            return Err(self.error(format!(
                "an atomic access needs a scalar of 8, 16, 32 or 64 bits, not `{}`",
                memory.ty
            )));
        }
        if access.atomic.is_some() && memory.align < memory.ty.0.bytes().into() {
            return Err(self.error("an atomic access must be aligned to its size"));
        }
        Ok((self.operand(memory.address, Some(self.inner.word()))?, access))
    }

    pub(super) fn wrap(&self, value: inner::Formula) -> Value {
        Value { inner: value, ty: Type(self.inner.ty(value)), owner: self.owner }
    }

    fn make(
        &mut self,
        make: impl FnOnce(&mut inner::Builder) -> inner::Result<inner::Formula>,
    ) -> Result<Value> {
        self.step(make).map(|value| self.wrap(value))
    }

    /// Operands that must have one type, which the first that is no number gives to the numbers.
    fn alike(&mut self, operands: Vec<Operand>) -> Result<Vec<inner::Formula>> {
        let model = operands.iter().find(|operand| !operand.is_number());
        let ty = model.map(|&model| self.operand(model, None)).transpose()?.map(|model| self.inner.ty(model));
        operands.into_iter().map(|operand| self.operand(operand, ty)).collect()
    }
}
