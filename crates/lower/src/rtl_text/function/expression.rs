//! Expressions. A type flows down from where a value goes, and across from one operand to the other, but only
//! to say what a literal is: nothing is ever converted.

use rtl::builder::Formula;
use rtl::{
    Access, Align, BinaryOp, Condition, FloatCondition, IntCondition, NoWrap, Ordering, Region, SymbolFacts,
    Type, UnaryOp,
};
use syntax::Namespace;
use syntax::rtl::{Node, SyntaxKind as K, SyntaxNode, SyntaxToken};

use super::{At, Local, Lowering, apply};
use crate::rtl_text::arguments::Settings;
use crate::rtl_text::{bytes, data, fault, literal, unknown_message};
use crate::{Diagnostic, Result, error};

impl Lowering<'_> {
    /// A value that must have this type.
    pub(super) fn typed(&mut self, node: &SyntaxNode, ty: Type) -> Result<Formula> {
        let value = self.expression(node, Some(ty))?;
        match self.rtl.ty(value) {
            found if found == ty => Ok(value),
            found => Err(self.with_declaration(mismatch(node, ty, found), node)),
        }
    }

    pub(super) fn expression(&mut self, node: &SyntaxNode, wanted: Option<Type>) -> Result<Formula> {
        match node.kind() {
            K::Literal => self.literal(node, wanted),
            K::ValueRef => self.named_value(&node.token()),
            K::Paren => self.expression(&node.operand(), wanted),
            K::Address => self.address(node),
            K::Prefix => self.prefix(node, wanted),
            K::Infix => self.infix(node, wanted),
            K::Choice => self.choice(node, wanted),
            K::Memory => {
                let (ty, address, access) = self.memory(node)?;
                self.rtl.load(ty, address, access).at(node, &[])
            }
            K::Index => self.index(node),
            _ => self.apply(node, wanted),
        }
    }

    fn literal(&mut self, node: &SyntaxNode, wanted: Option<Type>) -> Result<Formula> {
        let token = node.token();
        if token.kind() == K::Quoted {
            Ok(self.rtl.string(&bytes(&token)?))
        } else if token.text() == "undefined" {
            Ok(self.rtl.undefined(wanted.unwrap_or(self.rtl.word())))
        } else if token.text().starts_with("undefined.") {
            Ok(self.rtl.undefined(literal::dotted_type(&token, self.platform)?))
        } else {
            let (ty, bits) = literal::constant(node, wanted, self.platform)?;
            self.rtl.bits(ty, &bits.to_u64_digits().1).at(node, &[])
        }
    }

    fn named_value(&mut self, name: &SyntaxToken) -> Result<Formula> {
        if let Some(argument) = self.expansions.last().and_then(|expansion| expansion.argument(name.text())) {
            return Ok(argument);
        }
        Ok(match self.local(name)? {
            Local::Cell(cell) => {
                self.reads.push((cell, self.rtl.origin(), name.text_range()));
                self.rtl.read(cell)
            }
            Local::Slot(slot) => self.rtl.slot_address(slot),
            Local::Broken => return Err(self.already_reported()),
        })
    }

    fn address(&mut self, node: &SyntaxNode) -> Result<Formula> {
        let symbol = match (node.optional(K::SymbolRef), node.optional(K::LabelRef)) {
            (Some(name), None) => self.symbol_named(&name).map_err(|unknown| {
                match self.values.get(name.token().text()).filter(|_| self.expansions.is_empty()) {
                    Some((Local::Slot(_), _)) => {
                        fault(node, format!("a slot's name is its address: write `{name}`"))
                    }
                    Some(_) => fault(node, "a cell has no address; a `slot` has"),
                    None => unknown,
                }
            })?,
            (Some(_), Some(_)) => {
                let facts = SymbolFacts { local: true, ..SymbolFacts::default() };
                self.rtl.symbol(data::reference(node, self.module)?, facts)
            }
            (None, _) if !self.expansions.is_empty() => return Err(fault(node, "an operator has no labels")),
            (None, _) => return Ok(self.rtl.label_address(self.label(&node.part(K::LabelRef))?)),
        };
        Ok(self.rtl.symbol_address(symbol))
    }

    fn prefix(&mut self, node: &SyntaxNode, wanted: Option<Type>) -> Result<Formula> {
        let value = self.expression(&node.operand(), wanted)?;
        let ty = self.rtl.ty(value);
        let op = match node.token().text() {
            "-" if ty.is_float() => UnaryOp::FNeg,
            "-" => UnaryOp::Neg,
            "!" if ty.bits() != 1 => {
                return Err(fault(
                    node,
                    format!("`!` is for conditions; for an `{ty}`, write `== 0` or `~`"),
                ));
            }
            _ => UnaryOp::Not,
        };
        self.rtl.unary(op, value).at(node, &[])
    }

    fn infix(&mut self, node: &SyntaxNode, wanted: Option<Type>) -> Result<Formula> {
        let token = node.token();
        let (sign, no_wrap) = without_promise(token.text());
        if matches!(sign, "&&" | "||") {
            let message = format!(
                "`{sign}` is a branch, so it is only for `if` and `while`; `{}` gives a value",
                &sign[1..]
            );
            return Err(error(token.text_range(), message));
        }
        let comparison = comparison(sign);
        let operands: Vec<_> = node.expressions().collect();
        let (left, right) = self.pair(&token, &operands, wanted.filter(|_| comparison.is_none()))?;
        let ty = self.rtl.ty(left);
        let inapplicable = || error(token.text_range(), format!("`{token}` does not apply to `{ty}`"));
        let built = if let Some((int, float)) = comparison {
            let condition =
                if ty.is_float() { float.map(Condition::Float) } else { Some(Condition::Int(int)) };
            self.rtl.compare(condition.ok_or_else(inapplicable)?, left, right)
        } else {
            let (int, float) = arithmetic(sign);
            let op = if ty.is_float() { float.filter(|_| no_wrap == NoWrap::NONE) } else { Some(int) };
            self.rtl.binary(op.ok_or_else(inapplicable)?, no_wrap, left, right)
        };
        built.map_err(|_| inapplicable())
    }

    /// Two operands of one type.
    pub(super) fn pair(
        &mut self,
        of: &SyntaxToken,
        nodes: &[SyntaxNode],
        wanted: Option<Type>,
    ) -> Result<(Formula, Formula)> {
        let leader = usize::from(adapts(&nodes[0]) && (!adapts(&nodes[1]) || is_float_literal(&nodes[1])));
        let first = self.expression(&nodes[leader], wanted)?;
        let second = self.expression(&nodes[1 - leader], Some(self.rtl.ty(first)))?;
        let (left, right) = if leader == 0 { (first, second) } else { (second, first) };
        let types = [self.rtl.ty(left), self.rtl.ty(right)];
        if types[0] == types[1] {
            return Ok((left, right));
        }
        let odd = usize::from(wanted.map_or(types[1].bits() <= types[0].bits(), |ty| ty != types[1]));
        let what = if types[0].class() == types[1].class() { "widths" } else { "types" };
        let advice = advice(types[1 - odd], types[odd]);
        let message = format!(
            "the operands of `{of}` have different {what}, `{}` and `{}`{advice}",
            types[0], types[1]
        );
        Err(self.with_declaration(fault(&nodes[odd], message), &nodes[odd]))
    }

    fn choice(&mut self, node: &SyntaxNode, wanted: Option<Type>) -> Result<Formula> {
        let operands: Vec<_> = node.expressions().collect();
        let condition = self.expression(&operands[0], None)?;
        let (if_true, if_false) = self.pair(&node.token(), &operands[1..], wanted)?;
        self.rtl.select(condition, if_true, if_false).at(node, &operands)
    }

    fn index(&mut self, node: &SyntaxNode) -> Result<Formula> {
        let value = self.expression(&node.operand(), None)?;
        let mut ranges = Vec::new();
        for range in node.all(K::BitRange) {
            let bound = |token: Option<SyntaxToken>| {
                literal::count(&token.expect("a range has a number"), u32::MAX.into())
            };
            ranges.push((bound(range.tokens().next())? as u32, bound(range.tokens().last())? as u32));
        }
        match ranges[..] {
            [(lane, same)] if lane == same && self.rtl.ty(value).is_vector() => self.rtl.lane(value, lane),
            _ => self.rtl.slice(value, &ranges),
        }
        .at(node, &[])
    }

    pub(super) fn memory(&mut self, node: &SyntaxNode) -> Result<(Type, Formula, Access)> {
        let ty = literal::dotted_type(&node.token(), self.platform)?;
        let address = self.typed(&node.operand(), self.rtl.word())?;
        let mut settings = Settings::of(node);
        let access = self.access(ty, &mut settings)?;
        settings.finish().and(Ok((ty, address, access)))
    }

    pub(super) fn access(&mut self, ty: Type, settings: &mut Settings) -> Result<Access> {
        let align = settings.align("align", Align::of(ty.bytes().next_power_of_two().into()))?;
        let mut access = Access { volatile: settings.flag("volatile")?, ..Access::aligned(align) };
        access.atomic = settings.one_of(Ordering::ALL.iter().map(|&ordering| (ordering.name(), ordering)))?;
        access.region = settings.value("region")?.map_or(Ok(Region::ANY), |name| self.region(&name))?;
        Ok(access)
    }

    /// A slip in a name would promise that memory does not alias, so names are declared. Numbers are not.
    fn region(&mut self, token: &SyntaxToken) -> Result<Region> {
        let is_number = token.kind() == K::Number;
        // All spellings of a number are one region.
        let name = &*if is_number { literal::count(token, u64::MAX)?.to_string() } else { token.to_string() };
        if !is_number && !self.module.has_region(name.as_bytes()) {
            let suggestion = self.module.nearest(Namespace::Region, name);
            let advice =
                suggestion.is_none().then(|| format!("; declare it at the top level with `region {name}`"));
            let message =
                unknown_message("region", name, suggestion.as_deref()) + &advice.unwrap_or_default();
            return Err(error(token.text_range(), message));
        }
        let index = self.regions.iter().position(|other| **other == *name).unwrap_or(self.regions.len());
        let number = u8::try_from(index + 1);
        let number =
            number.map_err(|_| error(token.text_range(), "a function may use at most 255 regions"))?;
        self.regions.extend((index == self.regions.len()).then(|| name.into()));
        Ok(Region(number))
    }

    /// Points at where a cell got its type, if the node is one.
    pub(super) fn with_declaration(&self, fault: Box<Diagnostic>, node: &SyntaxNode) -> Box<Diagnostic> {
        let is_cell = node.kind() == K::ValueRef
            && node.token().kind() == K::Word
            && self.expansions.is_empty()
            && fault.related.is_none();
        match is_cell.then(|| self.values.get(node.token().text())).flatten() {
            Some(&(_, declared)) if declared != node.text_range() => {
                fault.with_related(declared, "declared here").into()
            }
            _ => fault,
        }
    }
}

pub(super) fn mismatch(node: &SyntaxNode, expected: Type, found: Type) -> Box<Diagnostic> {
    fault(node, format!("expected `{expected}`, found `{found}`{}", advice(expected, found)))
}

/// How to make one type of another.
fn advice(to: Type, from: Type) -> String {
    let widens = from.bits() < to.bits();
    let operators: &[&str] = match (from.is_int(), from.is_float(), to.is_int(), to.is_float()) {
        _ if from.with_element(to) != to => return String::new(),
        (true, _, true, _) if to == Type::BOOL => return "; compare it, as with `!= 0`".into(),
        (true, _, true, _) if widens => &["sext", "zext"],
        (true, _, true, _) => &["trunc"],
        (_, true, _, true) if widens => &["fext"],
        (_, true, _, true) => &["fround"],
        (true, _, _, true) => &["s_to_float", "u_to_float"],
        (_, true, true, _) => &["float_to_s", "float_to_u"],
        _ => return String::new(),
    };
    let calls: Vec<_> = operators.iter().map(|name| format!("`{name}.{to}(...)`")).collect();
    format!("; convert it with {}", calls.join(" or "))
}

/// Whether an expression is made of literals with no types of their own.
fn adapts(node: &SyntaxNode) -> bool {
    match node.kind() {
        K::Literal => node.last_token().is_some_and(|token| match token.kind() {
            K::Number => literal::split_suffix(token.text()).1.is_none(),
            kind => kind == K::Character || token.text() == "undefined",
        }),
        K::Infix if comparison(node.token().text()).is_some() => false,
        K::Paren | K::Prefix | K::Infix => node.expressions().all(|operand| adapts(&operand)),
        K::Choice => node.expressions().skip(1).all(|operand| adapts(&operand)),
        K::Apply => apply::operands_of_its_type(node).is_some_and(|operands| operands.iter().all(adapts)),
        _ => false,
    }
}

fn is_float_literal(node: &SyntaxNode) -> bool {
    node.optional_token(K::Number).is_some_and(|number| literal::is_float(number.text()))
}

fn without_promise(sign: &str) -> (&str, NoWrap) {
    let promises = [("nsw", true, false), ("nuw", false, true), ("nw", true, true)];
    let stripped = |&(letters, signed, unsigned)| {
        Some((sign.strip_suffix::<&str>(letters)?, NoWrap { signed, unsigned }))
    };
    promises.iter().find_map(stripped).unwrap_or((sign, NoWrap::NONE))
}

/// For integers and for floats.
fn comparison(sign: &str) -> Option<(IntCondition, Option<FloatCondition>)> {
    use {FloatCondition as F, IntCondition as I};
    Some(match sign {
        "==" => (I::Eq, Some(F::Eq)),
        "!=" => (I::Ne, Some(F::Ne)),
        "<" => (I::LtS, Some(F::Lt)),
        "<=" => (I::LeS, Some(F::Le)),
        ">" => (I::GtS, Some(F::Gt)),
        ">=" => (I::GeS, Some(F::Ge)),
        "<u" => (I::LtU, None),
        "<=u" => (I::LeU, None),
        ">u" => (I::GtU, None),
        ">=u" => (I::GeU, None),
        _ => return None,
    })
}

fn arithmetic(sign: &str) -> (BinaryOp, Option<BinaryOp>) {
    use BinaryOp::*;
    match sign {
        "+" => (Add, Some(FAdd)),
        "-" => (Sub, Some(FSub)),
        "*" => (Mul, Some(FMul)),
        "/" => (DivS, Some(FDiv)),
        "/u" => (DivU, None),
        "%" => (RemS, None),
        "%u" => (RemU, None),
        "&" => (And, None),
        "|" => (Or, None),
        "^" => (Xor, None),
        "<<" => (Shl, None),
        ">>" => (ShrS, None),
        ">>u" => (ShrU, None),
        _ => unreachable!("the parser takes no other sign"),
    }
}
