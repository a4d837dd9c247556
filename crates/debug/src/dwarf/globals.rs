//! What a compile unit lists itself: global variables, types and imports.

use std::ops::Range;

use gimli::constants::*;
use gimli::write::{AttributeValue, Expression};
use rtl::unit::Name;
use rustc_hash::FxHashMap;

use super::expressions::Symbols;
use super::unit::Unit;
use super::{address, constants};
use crate::metadata::{Fields, Metadata, NodeRef};

/// For each `DIGlobalVariable`, the parts that have symbols.
pub type Addresses<'a> = FxHashMap<NodeRef<'a>, Vec<Part<'a>>>;

pub fn addresses<'a>(
    metadata: &Metadata<'a>,
    symbols: &Symbols,
    variables: &[(&Name, &str)],
) -> Addresses<'a> {
    let mut addresses = Addresses::default();
    for (name, item) in variables {
        for node in metadata.attachments(item).into_iter().map(|node| metadata.fields(node)) {
            if let Some((variable, part)) = node.node("var").zip(Part::new(&node, symbols.find(name))) {
                addresses.entry(variable).or_default().push(part);
            }
        }
    }
    addresses
}

/// All of a variable, or one of the parts that the optimiser split it into.
#[derive(Clone)]
pub struct Part<'a> {
    symbol: Option<(usize, bool)>,
    /// The words of its `DIExpression`, without the fragment.
    steps: Vec<&'a str>,
    bits: Option<Range<u64>>,
}

impl<'m, 'a> Unit<'m, 'a> {
    pub fn globals(&mut self, unit: &Fields<'m, 'a>, addresses: &Addresses<'a>) {
        if self.is_minimal {
            return;
        }
        let (mut variables, mut parts) = (Vec::new(), FxHashMap::default());
        for node in unit.list("globals").map(|node| self.metadata.fields(node)) {
            let Some(variable) = node.node("var") else { continue };
            let first = || {
                variables.push(variable);
                addresses.get(&variable).cloned().unwrap_or_default()
            };
            parts.entry(variable).or_insert_with(first).extend(Part::new(&node, None));
        }
        for variable in variables {
            // One with no name is a string literal.
            let fields = self.metadata.fields(variable);
            let is_named = fields.kind == "DIGlobalVariable" && fields.text("name").is_some();
            let Some(entry) = is_named.then(|| self.described(variable)).flatten() else { continue };
            let parts = parts.remove(&variable).unwrap_or_default();
            match parts.first().and_then(Part::constant) {
                Some(value) => self.set(entry, DW_AT_const_value, value),
                None => self.set(entry, DW_AT_location, location(parts).map(AttributeValue::Exprloc)),
            }
        }

        for node in unit.list("enums").chain(unit.list("retainedTypes")).chain(unit.list("imports")) {
            self.described(node);
        }
    }
}

impl<'a> Part<'a> {
    fn new(node: &Fields<'_, 'a>, symbol: Option<(usize, bool)>) -> Option<Part<'a>> {
        let mut steps: Vec<_> = node.child("expr")?.operands().collect();
        let mut bits = None;
        if let [.., "DW_OP_LLVM_fragment", start, length] = steps[..] {
            let start: u64 = start.parse().ok()?;
            bits = Some(start..start.checked_add(length.parse().ok()?)?);
            steps.truncate(steps.len() - 3);
        }
        let is_constant = matches!(steps[..], ["DW_OP_constu" | "DW_OP_consts", _, "DW_OP_stack_value"]);
        (is_constant || symbol.is_some()).then_some(Part {
            symbol: symbol.filter(|_| !is_constant),
            steps,
            bits,
        })
    }

    fn constant(&self) -> Option<AttributeValue> {
        match (self.symbol, &self.bits, &self.steps[..]) {
            (None, None, ["DW_OP_constu", value, _]) => value.parse().ok().map(AttributeValue::Udata),
            (None, None, [_, value, _]) => Some(AttributeValue::Sdata(value.parse::<u64>().ok()? as i64)),
            _ => None,
        }
    }

    fn write(&self, out: &mut Expression) -> Option<()> {
        if let Some((symbol, is_thread_local)) = self.symbol {
            out.op_addr(address(symbol, 0));
            if is_thread_local {
                out.op(DW_OP_form_tls_address);
            }
        }
        let mut words = self.steps.iter();
        while let Some(&word) = words.next() {
            let mut operand = || words.next()?.parse::<u64>().ok();
            match word {
                "DW_OP_constu" => out.op_constu(operand()?),
                "DW_OP_consts" => out.op_consts(operand()? as i64),
                "DW_OP_plus_uconst" => out.op_plus_uconst(operand()?),
                "DW_OP_deref" => out.op_deref(),
                "DW_OP_deref_size" => out.op_deref_size(operand()?.try_into().ok()?),
                "DW_OP_stack_value" => out.op(DW_OP_stack_value),
                _ => out.op(constants::arithmetic(word)?),
            }
        }
        Some(())
    }
}

fn location(mut parts: Vec<Part>) -> Option<Expression> {
    parts.sort_by_key(|part| part.bits.as_ref().map(|bits| bits.start));
    let (mut out, mut end) = (Expression::new(), 0);
    let piece = |out: &mut Expression, bits: u64| match bits % 8 {
        0 => out.op_piece(bits / 8),
        _ => out.op_bit_piece(bits, 0),
    };
    for part in &parts {
        let Some(bits) = &part.bits else { return part.write(&mut out).map(|()| out) };
        if bits.start > end {
            piece(&mut out, bits.start - end);
        }
        if bits.start >= end {
            part.write(&mut out)?;
            piece(&mut out, bits.end - bits.start);
            end = bits.end;
        }
    }
    (end > 0).then_some(out)
}
