//! What each instruction does to memory.

use rtl::{Effects, Function, Op, Primitive, Value};

use super::address::{Address, Base, resolved};
use super::alias::{Aliases, Location, Root, Usage, argument_usage};
use crate::symbols::Symbols;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Load,
    Store,
    /// A volatile load, which reads only its own place.
    Peek,
    /// A volatile store.
    Poke,
    /// The location is its destination.
    Copy,
    Fill,
    Call,
    /// The start or the end of an object's life.
    Lifetime,
    /// It may read and write all that is not private to the function.
    Barrier,
}

/// An instruction that touches memory.
#[derive(Clone, Copy)]
pub(crate) struct Touch {
    pub value: Value,
    pub kind: Kind,
    /// Means nothing for a call or a barrier.
    pub location: Location,
}

/// Answers questions about one function's memory.
#[derive(Clone, Copy)]
pub(crate) struct Memory<'a> {
    pub function: &'a Function,
    pub symbols: &'a Symbols<'a>,
    pub aliases: &'a Aliases,
}

impl Memory<'_> {
    #[inline]
    pub fn touch(self, value: Value) -> Option<Touch> {
        use Primitive::*;
        let function = self.function;
        let nowhere = |base, root| Location {
            address: Address { base, offset: 0 },
            root,
            bytes: Location::ANY_BYTES,
            tag: rtl::AliasTag::ANY,
            region: rtl::Region::ANY,
        };
        let (kind, location) = match function[value].op {
            op @ (Op::Load(access, tag) | Op::Store(access, tag)) if access.atomic.is_none() => {
                let (kind, accessed) = match (op, access.volatile) {
                    (Op::Load(..), false) => (Kind::Load, value),
                    (Op::Load(..), true) => (Kind::Peek, value),
                    (_, false) => (Kind::Store, function.operand(value, 1)),
                    (_, true) => (Kind::Poke, function.operand(value, 1)),
                };
                let location = self.aliases.location(
                    function,
                    function.operand(value, 0),
                    function[accessed].ty.bytes(),
                );
                (kind, Location { tag, region: access.region, ..location })
            }
            Op::Primitive(CopyMemory { volatile: false, .. }) => (Kind::Copy, self.block_at(value, 0)),
            Op::Primitive(FillMemory { volatile: false, .. }) => (Kind::Fill, self.block_at(value, 0)),
            Op::Lifetime { slot, .. } => (Kind::Lifetime, nowhere(Base::Slot(slot), Root::Slot(slot))),
            Op::Call(_) | Op::Invoke(..) => (Kind::Call, nowhere(Base::Zero, Root::Unknown)),
            Op::Primitive(Prefetch { .. } | SaveStack | VariadicArguments | ThreadPointer) => return None,
            Op::Asm(_) if function.is_pure(value) => return None,
            Op::Load(..) | Op::Store(..) | Op::Primitive(_) | Op::Asm(_) | Op::AsmGoto(_) => {
                (Kind::Barrier, nowhere(Base::Zero, Root::Unknown))
            }
            Op::Binary(operator, _) if operator.traps_on_overflow() => {
                (Kind::Barrier, nowhere(Base::Zero, Root::Unknown))
            }
            _ => return None,
        };
        Some(Touch { value, kind, location })
    }

    /// What one of the addresses of a copy or a fill covers.
    pub fn block_at(self, value: Value, position: usize) -> Location {
        let count = self.function.as_int(resolved(self.function, self.function.operand(value, 2)));
        let bytes = count.and_then(|count| u32::try_from(count).ok()).filter(|&bytes| bytes < 1 << 30);
        let address = self.function.operand(value, position);
        self.aliases.location(self.function, address, bytes.unwrap_or(Location::ANY_BYTES))
    }

    #[inline]
    pub fn may_overlap(self, first: &Location, second: &Location) -> bool {
        self.aliases.may_overlap(self.function, self.symbols, first, second)
    }

    #[inline]
    pub fn may_write(self, touch: &Touch, location: &Location) -> bool {
        let may_write = match touch.kind {
            Kind::Load | Kind::Peek => false,
            Kind::Store | Kind::Poke | Kind::Copy | Kind::Fill => self.may_overlap(&touch.location, location),
            Kind::Lifetime => self.aliases.may_share(self.symbols, touch.location.root, location.root),
            Kind::Call => self.may_call_reach(touch.value, location.root, Usage::WRITTEN),
            Kind::Barrier => !self.aliases.is_private(location.root),
        };
        may_write && !matches!(location.root, Root::Symbol(symbol) if self.symbols.object(symbol).is_constant)
    }

    /// Whoever takes over when a call unwinds or ends the program counts as reading too.
    #[inline]
    pub fn may_read(self, touch: &Touch, location: &Location) -> bool {
        match touch.kind {
            Kind::Load | Kind::Peek => self.may_overlap(&touch.location, location),
            Kind::Copy => self.may_overlap(&self.block_at(touch.value, 1), location),
            Kind::Store | Kind::Poke | Kind::Fill | Kind::Lifetime => false,
            Kind::Call => {
                let is_private_slot =
                    matches!(location.root, Root::Slot(_)) && self.aliases.is_private(location.root);
                self.may_call_reach(touch.value, location.root, Usage::READ)
                    || !is_private_slot && !always_returns(self.function, touch.value)
            }
            Kind::Barrier => {
                !matches!(location.root, Root::Slot(_)) || !self.aliases.is_private(location.root)
            }
        }
    }

    fn may_call_reach(self, value: Value, root: Root, usage: Usage) -> bool {
        let call = &self.function.calls[self.function[value].op.call().expect("it is a call")];
        let (through_arguments, otherwise) = match usage {
            Usage::READ => (Effects::READS_ARGUMENTS, Effects::READS_OTHER),
            _ => (Effects::WRITES_ARGUMENTS, Effects::WRITES_OTHER),
        };
        if call.effects.contains(otherwise) && !self.aliases.is_private(root) {
            return true;
        }
        let may_lead_there = |(position, &argument): (usize, &Value)| {
            let data = self.function[argument];
            data.ty.is_int()
                && data.ty.bits() >= 32
                && !matches!(data.op, Op::Int(0..4096))
                && argument_usage(self.function, call, position).contains(usage)
                && self.aliases.may_share(self.symbols, self.aliases.root(self.function, argument), root)
        };
        call.effects.intersects(through_arguments | otherwise)
            && self.function.operands(value)[1..].iter().enumerate().any(may_lead_there)
    }

    /// Whether a load there cannot trap, wherever it is put.
    pub fn is_dereferenceable(self, location: &Location) -> bool {
        let size = match location.address.base {
            Base::Slot(slot) => self.function.slots[slot].bytes,
            Base::Symbol(symbol) if !self.function.symbols[symbol].weak => {
                self.symbols.object(symbol).bytes.unwrap_or(0)
            }
            _ => 0,
        };
        let end = u64::try_from(location.address.offset).map(|start| start + u64::from(location.bytes));
        end.is_ok_and(|end| end <= size)
    }

    /// The same for an existing load, whose alignment may hold only where it stands.
    pub fn is_speculable(self, load: &Touch) -> bool {
        let (Op::Load(access, _), address) = (self.function[load.value].op, load.location.address) else {
            return false;
        };
        let align = match address.base {
            Base::Slot(slot) => self.function.slots[slot].align,
            Base::Symbol(symbol) => self.function.symbols[symbol].align,
            _ => return false,
        };
        align.at_offset(address.offset as u64) >= access.align && self.is_dereferenceable(&load.location)
    }
}

/// Whether the next instruction is sure to run if this one does.
#[inline]
pub(crate) fn always_returns(function: &Function, value: Value) -> bool {
    use Primitive::{CopyMemory, FillMemory};
    match function[value].op {
        Op::Call(call) | Op::Invoke(call, _) => {
            let effects = function.calls[call].effects;
            effects & (Effects::RETURNS | Effects::UNWINDS | Effects::DIVERGES) == Effects::RETURNS
        }
        Op::Load(access, _) | Op::Store(access, _) => !access.volatile,
        Op::Primitive(primitive) => matches!(primitive, CopyMemory { .. } | FillMemory { .. }),
        Op::Asm(_) | Op::AsmGoto(_) => function.is_pure(value),
        Op::Binary(operator, _) => !operator.traps_on_overflow(),
        _ => true,
    }
}

/// A call that only works out its results.
#[inline]
pub(crate) fn is_pure_call(function: &Function, value: Value) -> bool {
    let Op::Call(call) = function[value].op else { return false };
    let call = &function.calls[call];
    call.effects - Effects::READS_ARGUMENTS - Effects::READS_OTHER == Effects::RETURNS
        && !call.returns_twice
        && call.tail != rtl::Tail::Required
}
