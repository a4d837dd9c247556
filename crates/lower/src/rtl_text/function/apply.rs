//! Operators that are written `name(operands)`: the built-in ones and the client's.

use rtl::builder::{self, Argument, Formula, Operator, ParameterKind, Prototype};
use rtl::{BinaryOp, Condition, Conversion, FloatCondition, IntCondition, NoWrap, Type, UnaryOp};
use rustc_hash::FxHashSet;
use syntax::Namespace;
use syntax::rtl::{Node, SyntaxKind as K, SyntaxNode};

use super::{At, Lowering, statement};
use crate::rtl_text::annotation::unannotated;
use crate::rtl_text::arguments::{Settings, positional};
use crate::rtl_text::{Module, fault, head, literal, nearest, unknown_message};
use crate::{Diagnostic, Result, limits};

#[derive(Clone, Copy)]
enum BuiltIn {
    Unary(UnaryOp),
    Binary(BinaryOp),
    Convert(Conversion),
    /// Of two values, or of condition codes.
    Condition(Condition),
    Compare,
    WithLane,
}

fn built_ins() -> impl Iterator<Item = (&'static str, BuiltIn)> {
    let conditions = IntCondition::ALL.iter().map(|&each| Condition::Int(each));
    let conditions = conditions.chain(FloatCondition::ALL.iter().map(|&each| Condition::Float(each)));
    (Conversion::ALL.iter().map(|&op| (op.name(), BuiltIn::Convert(op))))
        .chain(UnaryOp::ALL.iter().map(|&op| (op.name(), BuiltIn::Unary(op))))
        .chain(BinaryOp::ALL.iter().map(|&op| (op.name(), BuiltIn::Binary(op))))
        .chain(conditions.map(|condition| (condition.name(), BuiltIn::Condition(condition))))
        .chain([("compare", BuiltIn::Compare), ("with_lane", BuiltIn::WithLane)])
}

/// Only a conversion has a dot in its name.
fn built_in(word: &str) -> Option<BuiltIn> {
    let name = word.split_once('.').map_or(word, |(name, _)| name);
    let (_, op) = built_ins().find(|&(other, _)| other == name)?;
    (name == word || matches!(op, BuiltIn::Convert(_))).then_some(op)
}

/// Whether a word before `(` means something without any client operator.
pub fn is_built_in(word: &str) -> bool {
    let is_type = word == "word" || literal::opt_sized_type(word).is_some();
    is_type || built_in(word).is_some() || statement::is_primitive(word)
}

/// The names of operators and effects, each with whether a dot and a type follow it.
pub fn built_in_operators() -> impl Iterator<Item = (String, bool)> {
    let operators = built_ins().map(|(name, op)| (name.to_owned(), matches!(op, BuiltIn::Convert(_))));
    operators.chain(statement::primitive_names().into_iter().map(|name| (name, false)))
}

/// For an `Apply` whose type is that of some operands, those operands.
pub(super) fn operands_of_its_type(node: &SyntaxNode) -> Option<Vec<SyntaxNode>> {
    let count = match built_in(node.part(K::OperatorRef).token().text())? {
        BuiltIn::Unary(_) | BuiltIn::WithLane => 1,
        BuiltIn::Binary(_) => 2,
        _ => return None,
    };
    Some(node.part(K::Arguments).all(K::Argument).flat_map(|each| each.expressions()).take(count).collect())
}

pub(super) struct Expansion {
    operator: Box<str>,
    arguments: Vec<(Box<str>, Formula)>,
}

impl Expansion {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.arguments.iter().map(|(name, _)| &**name)
    }

    pub fn argument(&self, name: &str) -> Option<Formula> {
        self.arguments.iter().find(|(other, _)| **other == *name).map(|&(_, value)| value)
    }
}

/// Why an operator cannot be applied.
enum Refusal {
    Use(builder::Error),
    /// At a place in the operator's own item.
    Expansion(Box<Diagnostic>),
}

impl From<builder::Error> for Refusal {
    fn from(error: builder::Error) -> Refusal {
        Refusal::Use(error)
    }
}

/// Finds the faults in an operator's item, by applying it once.
pub(in crate::rtl_text) fn check_operator(item: &SyntaxNode, module: &dyn Module) -> Result {
    let (operator, name) = (head::operator(item, module)?, item.part(K::Name));
    let word = &*operator.name;
    if is_built_in(word) {
        return Err(fault(&name, format!("`{word}` is a built-in operator")));
    }
    let mut lowering = Lowering::new(module, item, &Prototype::default())?;
    let (mut arguments, mut names) = (Vec::<Argument>::new(), FxHashSet::default());
    for (parameter, node) in operator.prototype.params.iter().zip(item.part(K::Params).all(K::Param)) {
        unannotated(&node)?;
        if !names.insert(&parameter.name) {
            return Err(fault(&node, format!("`{}` is defined more than once", parameter.name)));
        }
        let value = match parameter.kind {
            ParameterKind::Immediate => lowering.rtl.bits(parameter.param.ty, &[1]).at(&node, &[])?,
            _ => lowering.rtl.undefined(parameter.param.ty),
        };
        arguments.push(value.into());
    }
    match operator.binding.as_ref().map(|_| lowering.expand(&operator, &arguments)) {
        Some(Err(Refusal::Use(error))) => Err(fault(&name, error.to_string())),
        Some(Err(Refusal::Expansion(fault))) => Err(fault),
        _ => Ok(()),
    }
}

impl Lowering<'_> {
    pub(super) fn apply(&mut self, node: &SyntaxNode, wanted: Option<Type>) -> Result<Formula> {
        let (name, arguments) = (node.part(K::OperatorRef).token(), node.part(K::Arguments));
        let Some(op) = built_in(name.text()) else { return self.apply_other(node) };
        Settings::of(&arguments).finish()?;
        let nodes = positional(&arguments)?;
        let built = match (op, &nodes[..]) {
            (BuiltIn::Unary(op), [only]) => {
                let value = self.expression(only, wanted)?;
                self.rtl.unary(op, value)
            }
            (BuiltIn::Binary(op), [_, _]) => {
                let (left, right) = self.pair(&name, &nodes, wanted)?;
                self.rtl.binary(op, NoWrap::NONE, left, right)
            }
            (BuiltIn::Convert(conversion), [only]) => {
                if !name.text().contains('.') {
                    let example = wanted.unwrap_or(Type::I64);
                    return Err(fault(node, format!("a type must follow, as in `{name}.{example}`")));
                }
                let to = literal::dotted_type(&name, self.platform)?;
                let same_bits = (conversion == Conversion::Bits && to.is_float() && !to.is_vector())
                    .then(|| Type::int(to.bits()));
                let value = self.expression(only, same_bits)?;
                self.rtl.convert(conversion, value, to)
            }
            (BuiltIn::Condition(condition), [flags]) => {
                let flags = self.expression(flags, None)?;
                self.rtl.read_flags(condition, flags)
            }
            (BuiltIn::Condition(condition), [_, _]) => {
                let (left, right) = self.pair(&name, &nodes, None)?;
                self.rtl.compare(condition, left, right)
            }
            (BuiltIn::Compare, [_, _]) => {
                let (left, right) = self.pair(&name, &nodes, None)?;
                self.rtl.set_flags(left, right)
            }
            (BuiltIn::WithLane, [vector, lane, value]) => {
                let (vector, lane) =
                    (self.expression(vector, wanted)?, literal::counted(lane, u32::MAX.into())?);
                let value = self.typed(value, self.rtl.ty(vector).element())?;
                self.rtl.with_lane(vector, lane as u32, value)
            }
            _ => {
                let takes = match op {
                    BuiltIn::Unary(_) | BuiltIn::Convert(_) => "one operand",
                    BuiltIn::WithLane => "a vector, a lane's number and a value",
                    _ => "two operands",
                };
                return Err(fault(&arguments, format!("`{name}` takes {takes}")));
            }
        };
        built.at(node, &[])
    }

    fn apply_other(&mut self, node: &SyntaxNode) -> Result<Formula> {
        let (name, arguments) = (node.part(K::OperatorRef).token(), node.part(K::Arguments));
        if literal::opt_type(name.text(), self.platform).is_none() {
            return match self.client(node)?[..] {
                [only] => Ok(only),
                ref results => Err(fault(
                    node,
                    format!("`{name}` gives {} values, but one is needed here", results.len()),
                )),
            };
        }
        let (ty, nodes) =
            (literal::ty(name.text(), name.text_range(), self.platform)?, positional(&arguments)?);
        Settings::of(&arguments).finish()?;
        if !ty.is_vector() {
            return Err(fault(
                node,
                format!("a conversion says how it is done, as in `sext.{ty}(...)` or `trunc.{ty}(...)`"),
            ));
        } else if nodes.len() != ty.lanes() as usize {
            return Err(fault(&arguments, format!("`{ty}` has {} lanes", ty.lanes())));
        }
        let lanes = nodes.iter().map(|lane| self.typed(lane, ty.element())).collect::<Result<Vec<_>>>()?;
        self.rtl.vector(&lanes).at(node, &nodes)
    }

    pub(super) fn is_client(&self, node: &SyntaxNode) -> bool {
        let name = node.optional(K::OperatorRef).map(|name| name.token());
        name.is_some_and(|name| {
            built_in(name.text()).is_none() && literal::opt_type(name.text(), self.platform).is_none()
        })
    }

    /// Applies a client operator now, before the rest of its statement.
    pub(super) fn client(&mut self, node: &SyntaxNode) -> Result<Vec<Formula>> {
        let (name, list) = (node.part(K::OperatorRef), node.part(K::Arguments));
        let info = self
            .module
            .operator(name.token().text().as_bytes())
            .ok_or_else(|| self.unknown_operator(&name))?;
        let broken =
            |cause: Box<Diagnostic>| fault(&name, format!("`{name}` cannot be applied: {}", cause.message));
        let operator = info.read(self.module).map_err(broken)?;
        Settings::of(&list).finish()?;
        let (nodes, statement) = (list.all(K::Argument).collect::<Vec<_>>(), self.rtl.origin());
        if self.expansions.is_empty() {
            self.expansion_count = 0;
            self.originate(node.text_range());
        }
        let names = super::call::names(&nodes);
        let arguments = self.arguments(&operator.prototype, &nodes, &names)?;
        let results = self.expand(&operator, &arguments);
        self.rtl.set_origin(statement);
        match results {
            Ok(results) => Ok(results),
            Err(Refusal::Use(error)) => Err(error).at(node, &nodes),
            Err(Refusal::Expansion(cause)) if self.expansions.is_empty() => Err(broken(cause)),
            Err(Refusal::Expansion(cause)) => Err(fault(&name, cause.message)),
        }
    }

    fn expand(
        &mut self,
        operator: &Operator<SyntaxNode>,
        arguments: &[Argument],
    ) -> std::result::Result<Vec<Formula>, Refusal> {
        let Operator { name, prototype, .. } = operator;
        self.expansion_count += 1;
        let refusal = if self.expansions.iter().any(|outer| outer.operator == *name) {
            format!("`{name}` expands to itself")
        } else if self.expansions.len() >= limits::EXPANSION_DEPTH {
            format!("expansions may nest at most {} deep", limits::EXPANSION_DEPTH)
        } else if self.expansion_count > limits::EXPANSIONS {
            format!("an operator may expand to at most {} others", limits::EXPANSIONS)
        } else {
            return operator.apply(self, arguments, |lowering, value, leaves| {
                let names = prototype.params.iter().map(|parameter| parameter.name.clone());
                let arguments = names.zip(leaves.iter().copied()).collect();
                lowering.expansions.push(Expansion { operator: name.clone(), arguments });
                let results = lowering.expansion(prototype, value);
                lowering.expansions.pop();
                results.map_err(Refusal::Expansion)
            });
        };
        Err(builder::Error::new(refusal).into())
    }

    fn expansion(&mut self, prototype: &Prototype, value: &SyntaxNode) -> Result<Vec<Formula>> {
        let nodes = positional(value)?;
        if nodes.len() != prototype.results.len() {
            return Err(fault(
                value,
                format!("expected a value for each of {} results", prototype.results.len()),
            ));
        }
        nodes.iter().zip(&prototype.results).map(|(node, result)| self.typed(node, result.ty)).collect()
    }

    fn unknown_operator(&self, node: &SyntaxNode) -> Box<Diagnostic> {
        let token = node.token();
        let (word, dotted) = token.text().split_at(token.text().find('.').unwrap_or(token.text().len()));
        if statement::is_primitive(token.text()) {
            return fault(node, format!("`{token}` has an effect, so it is a whole statement"));
        } else if self.module.symbol(token.text().as_bytes()).is_some() {
            return fault(
                node,
                format!("`{token}` is not an operator; a function is called by `call {token}(...)`"),
            );
        }
        let (client, primitives) =
            (self.module.nearest(Namespace::Operator, token.text()), statement::primitive_names());
        let known =
            built_ins().map(|(name, _)| -> &str { name }).chain(primitives.iter().map(String::as_str));
        let suggestion =
            nearest(word, known).map(|name| format!("{name}{dotted}")).filter(|name| name != token.text());
        fault(node, unknown_message("operator", token.text(), client.or(suggestion).as_deref()))
    }
}
