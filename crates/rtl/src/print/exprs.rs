//! Expressions. Each node becomes a short list of parts, so a deep tree needs no deep stack.

use super::plan::shown_operands;
use super::{Printer, align, chosen, commas, spaced};
use crate::{
    Access, Align, BinaryOp, Condition, FloatCondition, IntCondition, NoWrap, Op, Region, Type, UnaryOp,
    Value, ValueData,
};

/// Whether an expression's place says what type it has.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Context {
    Typed,
    Untyped,
}
use Context::{Typed, Untyped};

/// From the loosest to the tightest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Choice,
    Comparison,
    Bitwise,
    Sum,
    Product,
    Prefix,
    Atom,
}

enum Part {
    Text(String),
    /// It takes parentheses if it binds less tightly than this.
    Operand(Value, Context, Binding),
}

fn text(text: impl Into<String>) -> Part {
    Part::Text(text.into())
}

fn whole(value: Value, context: Context) -> Part {
    Part::Operand(value, context, Binding::Choice)
}

impl Printer<'_> {
    pub(super) fn expr(&self, root: Value, context: Context) -> String {
        self.joined(vec![whole(root, context)])
    }

    /// What a value that has a name is assigned.
    pub(super) fn definition(&self, value: Value) -> String {
        self.joined(self.parts(value, Typed).1)
    }

    fn joined(&self, mut pending: Vec<Part>) -> String {
        let mut out = String::new();
        pending.reverse();
        while let Some(part) = pending.pop() {
            match part {
                Part::Text(text) => out.push_str(&text),
                Part::Operand(value, ..) if !self.plan.is_inline[value] => {
                    out.push_str(&self.names.values[value])
                }
                Part::Operand(value, context, least) => {
                    let (binding, parts) = self.parts(value, context);
                    if binding < least {
                        out.push('(');
                        pending.push(text(")"));
                    }
                    pending.extend(parts.into_iter().rev());
                }
            }
        }
        out
    }

    pub(super) fn memory(&self, ty: Type, address: Value, access: Access) -> String {
        let (open, close) = memory_brackets(ty, access);
        format!("{open}{}{close}", self.expr(address, Typed))
    }

    fn parts(&self, value: Value, context: Context) -> (Binding, Vec<Part>) {
        let (function, ValueData { op, ty, .. }) = (self.function, self.function[value]);
        let atom = |word: String| (Binding::Atom, vec![Part::Text(word)]);
        let suffixed = |of, after: String| {
            (Binding::Atom, vec![Part::Operand(of, Untyped, Binding::Atom), Part::Text(after)])
        };
        match (op, shown_operands(function, value)) {
            (Op::Int(value), _) => atom(integer(value, ty, context)),
            (Op::Float(bits), _) => atom(float(bits, ty, context)),
            (Op::Wide(limbs), _) => atom(wide(&function.limbs[limbs], ty, context)),
            (Op::Undefined, _) if context == Typed => atom("undefined".into()),
            (Op::Undefined, _) => atom(format!("undefined.{ty}")),
            (Op::Read(cell), _) => atom(self.names.cells[cell].clone()),
            (Op::String(bytes), _) => atom(super::quoted(&function.strings[bytes])),
            (Op::Slot(slot), _) => atom(self.names.slots[slot].clone()),
            (Op::Symbol(symbol, 0), _) => (Binding::Prefix, vec![text(&self.names.symbols[symbol])]),
            (Op::Symbol(symbol, offset), _) => {
                (Binding::Sum, vec![text(&self.names.symbols[symbol]), text(format!(" + {offset}"))])
            }
            (Op::Label(block), _) => (Binding::Prefix, vec![text("&&"), text(&self.names.blocks[block])]),
            (Op::Load(access, _), &[address]) => {
                let (open, close) = memory_brackets(ty, access);
                (Binding::Atom, vec![text(open), whole(address, Typed), text(close)])
            }
            (Op::Unary(op), &[operand]) => self.unary(op, ty, operand, context),
            (_, &[left, right]) if let Some((op, no_wrap)) = op.as_binary() => match binary_sign(op) {
                Some((sign, binding)) => {
                    let means_nothing = op.is_float() || matches!(op, BinaryOp::And | BinaryOp::Xor);
                    let promise = if means_nothing { "" } else { promise(no_wrap) };
                    self.infix(&format!("{sign}{promise}"), binding, left, right, context)
                }
                None => applied(op.name(), self.pair(left, right, context, [Binding::Choice; 2])),
            },
            (Op::Convert(conversion), &[operand]) => {
                applied(&format!("{}.{ty}", conversion.name()), [whole(operand, Untyped)])
            }
            (Op::Slice(ranges), &[operand]) => {
                let ranges = function.bit_ranges[ranges].iter().map(|(high, low)| format!("{high}:{low}"));
                suffixed(operand, format!("[{}]", commas(ranges)))
            }
            (Op::Compare(condition), &[left, right]) => match comparison_sign(condition) {
                Some(sign) => self.infix(sign, Binding::Comparison, left, right, Untyped),
                None => applied(condition.name(), self.pair(left, right, Untyped, [Binding::Choice; 2])),
            },
            (Op::SetFlags, &[left, right]) => {
                applied("compare", self.pair(left, right, Untyped, [Binding::Choice; 2]))
            }
            (Op::ReadFlags(condition), &[flags]) => applied(condition.name(), [whole(flags, Untyped)]),
            (Op::Select, &[condition, if_true, if_false]) => {
                let [if_true, if_false] = self.pair(if_true, if_false, context, [Binding::Comparison; 2]);
                let condition = Part::Operand(condition, Untyped, Binding::Comparison);
                (Binding::Choice, vec![condition, text(" ? "), if_true, text(" : "), if_false])
            }
            (Op::Vector, lanes) => applied(&ty.to_string(), lanes.iter().map(|&lane| whole(lane, Typed))),
            (Op::Lane(lane), &[vector]) => suffixed(vector, format!("[{lane}]")),
            (Op::WithLane(lane), &[vector, value]) => {
                applied("with_lane", [whole(vector, context), text(lane.to_string()), whole(value, Typed)])
            }
            (Op::After | Op::Expect | Op::Inquire(_), &[given]) => {
                (Binding::Choice, vec![whole(given, context)])
            }
            _ => unreachable!("{op:?} is no expression"),
        }
    }

    fn unary(&self, op: UnaryOp, ty: Type, operand: Value, context: Context) -> (Binding, Vec<Part>) {
        let sign = match op {
            // A minus sign would become part of the literal.
            UnaryOp::Neg | UnaryOp::FNeg if !self.is_literal(operand) => "-",
            UnaryOp::Not if ty.bits() == 1 => "!",
            UnaryOp::Not => "~",
            _ => return applied(op.name(), [whole(operand, context)]),
        };
        (Binding::Prefix, vec![text(sign), Part::Operand(operand, context, Binding::Atom)])
    }

    /// Few people know how bitwise operators bind, so their operands take parentheses regardless.
    fn infix(
        &self,
        sign: &str,
        binding: Binding,
        left: Value,
        right: Value,
        context: Context,
    ) -> (Binding, Vec<Part>) {
        let least = match binding {
            Binding::Comparison => [Binding::Sum; 2],
            Binding::Sum => [Binding::Sum, Binding::Product],
            Binding::Product => [Binding::Product, Binding::Prefix],
            _ => [Binding::Prefix; 2],
        };
        let [left, right] = self.pair(left, right, context, least);
        (binding, vec![left, text(format!(" {sign} ")), right])
    }

    /// Two operands of one type, of which at most one has to show it.
    fn pair(&self, left: Value, right: Value, context: Context, least: [Binding; 2]) -> [Part; 2] {
        let contexts = if self.is_literal(left) { [Typed, context] } else { [context, Typed] };
        [Part::Operand(left, contexts[0], least[0]), Part::Operand(right, contexts[1], least[1])]
    }

    fn is_literal(&self, value: Value) -> bool {
        use Op::*;
        matches!(self.function[value].op, Int(_) | Float(_) | Wide(_) | Undefined)
    }
}

fn applied(name: &str, operands: impl IntoIterator<Item = Part>) -> (Binding, Vec<Part>) {
    let mut parts = vec![text(format!("{name}("))];
    for (position, operand) in operands.into_iter().enumerate() {
        parts.extend((position > 0).then(|| text(", ")));
        parts.push(operand);
    }
    parts.push(text(")"));
    (Binding::Atom, parts)
}

fn binary_sign(op: BinaryOp) -> Option<(&'static str, Binding)> {
    use BinaryOp::*;
    Some(match op {
        Add | FAdd => ("+", Binding::Sum),
        Sub | FSub => ("-", Binding::Sum),
        Mul | FMul => ("*", Binding::Product),
        DivS | FDiv => ("/", Binding::Product),
        DivU => ("/u", Binding::Product),
        RemS => ("%", Binding::Product),
        RemU => ("%u", Binding::Product),
        And => ("&", Binding::Bitwise),
        Or => ("|", Binding::Bitwise),
        Xor => ("^", Binding::Bitwise),
        Shl => ("<<", Binding::Bitwise),
        ShrS => (">>", Binding::Bitwise),
        ShrU => (">>u", Binding::Bitwise),
        _ => return None,
    })
}

/// For floats, the signs mean what they do in C.
fn comparison_sign(condition: Condition) -> Option<&'static str> {
    use {Condition::*, FloatCondition as F, IntCondition as I};
    Some(match condition {
        Int(I::Eq) | Float(F::Eq) => "==",
        Int(I::Ne) | Float(F::Ne) => "!=",
        Int(I::LtS) | Float(F::Lt) => "<",
        Int(I::LeS) | Float(F::Le) => "<=",
        Int(I::GtS) | Float(F::Gt) => ">",
        Int(I::GeS) | Float(F::Ge) => ">=",
        Int(I::LtU) => "<u",
        Int(I::LeU) => "<=u",
        Int(I::GtU) => ">u",
        Int(I::GeU) => ">=u",
        Float(_) => return None,
    })
}

fn promise(no_wrap: NoWrap) -> &'static str {
    match (no_wrap.signed, no_wrap.unsigned) {
        (false, false) => "",
        (true, false) => "nsw",
        (false, true) => "nuw",
        (true, true) => "nw",
    }
}

fn memory_brackets(ty: Type, access: Access) -> (String, String) {
    (format!("mem.{ty}["), format!("{}]", spaced("; ", &commas(access_options(ty, access)))))
}

/// Unless it says otherwise, an access is aligned to its size, rounded up to a power of two.
pub(super) fn access_options(ty: Type, access: Access) -> Vec<String> {
    let natural = Align::of(ty.bytes().next_power_of_two().into());
    (access.align != natural)
        .then(|| align(access.align))
        .into_iter()
        .chain(chosen([(access.volatile, "volatile")]))
        .chain(access.atomic.map(|ordering| ordering.name().into()))
        .chain((access.region != Region::ANY).then(|| format!("region {}", access.region.0)))
        .collect()
}

fn literal(digits: String, ty: Type, context: Context) -> String {
    if context == Typed { digits } else { format!("{digits}_{ty}") }
}

pub(super) fn integer(value: i64, ty: Type, context: Context) -> String {
    let digits = match value.unsigned_abs() {
        _ if ty == Type::BOOL => return (value != 0).to_string(),
        magnitude if magnitude < 1 << 31 => value.to_string(),
        magnitude => format!("{}{magnitude:#x}", if value < 0 { "-" } else { "" }),
    };
    literal(digits, ty, context)
}

/// In decimal where that reads back exactly, and otherwise as its bits.
fn float(bits: u64, ty: Type, context: Context) -> String {
    let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
    match ty {
        Type::F32 if single.is_finite() => literal(format!("{single:?}"), ty, context),
        Type::F64 if double.is_finite() => literal(format!("{double:?}"), ty, context),
        _ => wide(&[bits], ty, context),
    }
}

fn wide(limbs: &[u64], ty: Type, context: Context) -> String {
    let top = limbs.iter().rposition(|&limb| limb != 0).unwrap_or(0);
    let lower: String = limbs[..top].iter().rev().map(|limb| format!("{limb:016x}")).collect();
    let digits = format!("{:#x}{lower}", limbs[top]);
    if ty.is_float() { format!("bits.{ty}({digits}_i{})", ty.bits()) } else { literal(digits, ty, context) }
}
