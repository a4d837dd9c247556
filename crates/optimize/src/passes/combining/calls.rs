//! Rules for calls: equal pure ones, and the C library's.

use base::Block;
use rtl::IntCondition::{LtS, LtU};
use rtl::{
    Access, AliasTag, Align, BinaryOp, Call, CallFlags, Conversion, Effects, Op, Param, Primitive, Signature,
    Type, Value,
};
use rustc_hash::FxHashMap;

use super::{Combiner, Values};
use crate::analysis::address::Address;
use crate::analysis::memory::{Kind, is_pure_call};
use crate::fold::{Elementary, real};
use crate::passes::library::{self, Routine};

/// How many accesses may lie between two equal calls that read memory.
const FARTHEST: usize = 32;

/// A longer constant string is not read.
const LONGEST_STRING: usize = 1 << 12;

#[derive(Default)]
pub(super) struct Numbers {
    /// By operands: the call, its block and its first result.
    pure: FxHashMap<Values, (Value, Block, Value)>,
    /// The last call that was taken out, and what it would have given.
    replaced: Option<(Value, Value)>,
}

impl Numbers {
    pub fn result(&self, call: Value, position: u32) -> Option<Value> {
        self.replaced.filter(|&(replaced, _)| replaced == call && position == 0).map(|(_, result)| result)
    }
}

impl Combiner<'_, '_> {
    /// Gives `Some` if the call is not needed any more.
    pub(super) fn call(&mut self, value: Value) -> Option<()> {
        let call = self.calls_of(value);
        let &[result] = &self.params[call.signature.results] else { return None };
        let routine = call
            .hints
            .flags
            .contains(CallFlags::BUILTIN)
            .then(|| library::find(self.symbols.callee(self, value)?.1));
        let arguments = Values::from_slice(&self.operands(value)[1..]);
        let simpler =
            routine.flatten().and_then(|entry| self.library_call(entry.routine, result.ty, &arguments));
        self.calls.replaced = Some((value, simpler.or_else(|| self.earlier_call(value, result.ty))?));
        Some(())
    }

    fn calls_of(&self, value: Value) -> Call {
        self.draft.calls[self[value].op.call().expect("it is a call")]
    }

    fn earlier_call(&mut self, value: Value, ty: Type) -> Option<Value> {
        let next = *self.definitions[self.rest].get(1)?;
        if !is_pure_call(self, value) || self[next].op != Op::Result(0) || self.operand(next, 0) != value {
            return None;
        }
        let operands = Values::from_slice(self.operands(value));
        if let Some(&(call, block, result)) = self.calls.pure.get(&operands) {
            let mut since =
                self.loads.latest().iter().rev().take(FARTHEST).skip_while(|touch| match touch.kind {
                    Kind::Load => true,
                    Kind::Call => touch.value != call && is_pure_call(self, touch.value),
                    _ => false,
                });
            let is_valid = self.calls_of(value).effects == Effects::RETURNS
                && self.flow.dominators.dominates(block, self.block)
                || since.next().is_some_and(|touch| touch.value == call);
            if is_valid && self.ty(result) == ty {
                return Some(result);
            }
        }
        self.calls.pure.insert(operands, (value, self.block, next));
        None
    }

    /// Without its zero.
    fn string_at(&self, address: Value) -> Option<Vec<u8>> {
        let (contents, offset) = self.contents_at(Address::of(self, address))?;
        let mut bytes = Vec::new();
        for byte in contents.bytes_from(offset).take(LONGEST_STRING) {
            if byte == 0 {
                return Some(bytes);
            }
            bytes.push(byte);
        }
        None
    }

    fn bytes_at(&self, address: Value, count: Value) -> Option<Vec<u8>> {
        let (contents, offset) = self.contents_at(Address::of(self, address))?;
        let count = usize::try_from(self.as_int(count)?).ok().filter(|&count| count <= LONGEST_STRING)?;
        Some(contents.bytes_from(offset).take(count).collect::<Vec<_>>()).filter(|bytes| bytes.len() == count)
    }

    /// The arguments have the routine's types.
    fn library_call(&mut self, routine: Routine, ty: Type, arguments: &[Value]) -> Option<Value> {
        use Routine::*;
        match (routine, arguments) {
            (Copy { may_overlap, gives_end }, &[to, from, count]) => {
                self.copy_bytes(to, from, count, may_overlap);
                Some(if gives_end { self.make(Op::Offset { in_bounds: true }, ty, [to, count]) } else { to })
            }
            (Fill, &[to, byte, count]) => {
                let byte = self.convert(Conversion::Truncate, byte, Type::I8);
                let op = Primitive::FillMemory { to: Align::BYTE, volatile: false, inline: false };
                self.make_effect(Op::Primitive(op), Type::NOTHING, &[to, byte, count]);
                Some(to)
            }
            (Length, &[text]) => self.string_at(text).map(|text| self.draft.int(ty, text.len() as i64)),
            (CopyString { gives_end }, &[to, from]) => {
                let length = self.string_at(from)?.len() as i64;
                let count = self.like(to, length + 1);
                self.copy_bytes(to, from, count, false);
                Some(self.offset(to, if gives_end { length } else { 0 }))
            }
            (CompareStrings | CompareBytes, &[left, right, ref count @ ..]) => {
                self.compare_bytes(routine, ty, [left, right], count.first().copied())
            }
            (FindInString { is_backwards }, &[text, byte]) => {
                let (mut bytes, wanted) = (self.string_at(text)?, self.as_int(byte)? as u8);
                bytes.push(0);
                let mut places = bytes.iter().enumerate().filter(|it| *it.1 == wanted).map(|it| it.0);
                let place = if is_backwards { places.next_back() } else { places.next() };
                Some(self.found(text, place))
            }
            (FindInBytes, &[text, byte, count]) => {
                let wanted = self.as_int(byte)? as u8;
                let place = self.bytes_at(text, count)?.iter().position(|&byte| byte == wanted);
                Some(self.found(text, place))
            }
            (Absolute, &[value]) => {
                let (is_negative, negated) = (self.compare_with(LtS, value, 0), self.negate(value));
                Some(self.select(is_negative, negated, value))
            }
            (IsDigit, &[character]) => {
                let digit = self.by(BinaryOp::Add, character, -i64::from(b'0'));
                let is_digit = self.compare_with(LtU, digit, 10);
                Some(self.convert(Conversion::ZeroExtend, is_digit, ty))
            }
            (Math(Elementary::Pow), &[base, exponent]) if real(self, exponent) == Some(1.0) => Some(base),
            (Math(Elementary::Pow), &[base, exponent]) if real(self, exponent) == Some(2.0) => {
                Some(self.binary(BinaryOp::FMul, base, base))
            }
            (Math(function), _) => function.evaluate(self.draft, ty, arguments),
            (Round { single }, &[value]) if self.may_call_library => {
                let narrow = self.as_single(value)?;
                let rounded = self.call_routine(single, Type::F32, &[narrow]);
                Some(self.convert(Conversion::FloatExtend, rounded, ty))
            }
            (Checked { plain }, &[ref arguments @ .., size]) => self.checked(plain, ty, arguments, size),
            _ => None,
        }
    }

    fn found(&mut self, text: Value, place: Option<usize>) -> Value {
        match place {
            Some(place) => self.offset(text, place as i64),
            None => self.like(text, 0),
        }
    }

    fn copy_bytes(&mut self, to: Value, from: Value, count: Value, may_overlap: bool) {
        let op = Primitive::CopyMemory {
            to: Align::BYTE,
            from: Align::BYTE,
            may_overlap,
            volatile: false,
            inline: false,
        };
        self.make_effect(Op::Primitive(op), Type::NOTHING, &[to, from, count]);
    }

    fn compare_bytes(
        &mut self,
        routine: Routine,
        ty: Type,
        sides: [Value; 2],
        count: Option<Value>,
    ) -> Option<Value> {
        let most = count.map_or(Some(-1), |count| self.as_int(count));
        if sides[0] == sides[1] || most == Some(0) {
            return Some(self.draft.int(ty, 0));
        }
        let most = most? as usize;
        let texts = sides.map(|side| match count {
            Some(count) if routine == Routine::CompareBytes => self.bytes_at(side, count),
            _ => self.string_at(side).map(|text| text.into_iter().take(most).collect()),
        });
        if let [Some(left), Some(right)] = &texts {
            return Some(self.draft.int(ty, left.cmp(right) as i64));
        }
        (most == 1 || texts.iter().flatten().any(Vec::is_empty)).then(|| {
            let [left, right] = sides.map(|side| {
                let byte = self.make_effect(Op::Load(Access::default(), AliasTag::ANY), Type::I8, &[side]);
                self.convert(Conversion::ZeroExtend, byte, ty)
            });
            self.binary(BinaryOp::Sub, left, right)
        })
    }

    /// A fortified routine is the plain one if the size is unknown or enough.
    fn checked(&mut self, plain: &'static str, ty: Type, arguments: &[Value], size: Value) -> Option<Value> {
        let routine = library::named(plain.as_bytes())?.routine;
        let needed = match (routine, arguments) {
            (Routine::CopyString { .. }, &[_, from]) => {
                self.string_at(from).map(|text| self.like(size, text.len() as i64 + 1))
            }
            (Routine::Append, _) => None,
            _ => arguments.last().copied(),
        };
        let fits = |needed| self.facts.decide(self, rtl::Condition::Int(LtU), size, needed) == Some(false);
        if self.as_int(size) != Some(-1) && !needed.is_some_and(fits) {
            return None;
        }
        self.library_call(routine, ty, arguments).or_else(|| Some(self.call_routine(plain, ty, arguments)))
    }

    fn call_routine(&mut self, name: &str, ty: Type, arguments: &[Value]) -> Value {
        let param = |&argument: &Value| Param::plain(self.ty(argument));
        let params: smallvec::SmallVec<[Param; 4]> = arguments.iter().map(param).collect();
        let (params, results) = (self.draft.params.list(params), self.draft.params.list([Param::plain(ty)]));
        let mut call = Call::new(Signature { params, results, fixed: None });
        library::named(name.as_bytes()).expect("the table has it").describe(&mut call);
        let (call, callee) = (self.draft.calls.push(call), self.symbols.routine(self.draft, name));
        let call = self.emit(Op::Call(call), Type::NOTHING, &[&[callee], arguments].concat());
        self.note_touch(call);
        self.emit(Op::Result(0), ty, &[call])
    }
}
