//! What one function or variable does with the unit's symbols.

use base::{Block, IndexVec};
use rtl::unit::{Name, Reference};
use rtl::{Draft, Function, Inlining, Op, Passing, SymbolFacts, Type, Value};
use serde::{Deserialize, Serialize};

use crate::Body;
use crate::analysis::alias::{Aliases, Root, Usage};
use crate::analysis::{cost, graph};
use crate::symbols::Symbols;

/// A function that weighs more than this before it is optimised is seldom inlined at several calls.
const SMALL_WEIGHT: u32 = 150;

/// Most edits to a body leave it equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Survey {
    /// In the order of their names.
    pub(crate) mentions: Vec<Mention>,
    pub(crate) appeal: Appeal,
}

/// How likely callers are to want the body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Appeal {
    #[default]
    Never,
    IfCalledOnce,
    Small,
    Always,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Mention {
    pub name: Name,
    pub calls: u8,
    /// What all those calls pass.
    pub arguments: Vec<Argument>,
    pub is_read: bool,
    pub is_written: bool,
    pub escapes: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Argument {
    Constant(Constant),
    /// The caller's own, passed on.
    Param(u32, Type),
    Varying,
}

/// One that means the same in every function.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Constant {
    pub ty: Type,
    /// The number of a symbol in it means nothing.
    op: Op,
    symbol: Option<(Name, SymbolFacts)>,
}

impl Constant {
    pub fn of(body: &Body, value: Value) -> Option<Constant> {
        let (op, ty) = (body.function[value].op, body.function[value].ty);
        match op {
            Op::Int(_) | Op::Float(_) => Some(Constant { ty, op, symbol: None }),
            Op::Symbol(symbol, offset) if let Reference::Symbol(name) = &body.bindings.symbols[symbol] => {
                let facts = Some(body.function.symbols[symbol]).filter(|facts| facts.tls.is_none())?;
                Some(Constant {
                    ty,
                    op: Op::Symbol(rtl::Symbol::new(0), offset),
                    symbol: Some((name.clone(), facts)),
                })
            }
            _ => None,
        }
    }

    pub fn value(&self, draft: &mut Draft, symbols: &mut Symbols) -> Value {
        let op = match (self.op, &self.symbol) {
            (Op::Symbol(_, offset), Some((name, facts))) => {
                Op::Symbol(symbols.intern(draft, &Reference::Symbol(name.clone()), *facts), offset)
            }
            (op, _) => op,
        };
        draft.constant(op, self.ty)
    }
}

impl Survey {
    /// For data, or for anything else that may do what it likes with the symbols that it names.
    pub fn of_names(names: impl IntoIterator<Item = Name>) -> Survey {
        Survey::new(names.into_iter().map(|name| Mention::escaping(&name)).collect(), Appeal::Never)
    }

    pub fn of_function(body: &Body) -> Survey {
        let (function, references) = (&body.function, &body.bindings.symbols);
        if body.is_fixed() {
            return Survey::of_names(references.iter().map(|reference| reference.owner().clone()));
        }
        let mut mentions: IndexVec<rtl::Symbol, _> =
            references.iter().map(|it| Mention::escaping(it.owner())).collect();
        let (aliases, mut is_used) = (Aliases::new(function), base::index_vec![false; references.len()]);
        function
            .personality
            .iter()
            .chain(function.catch_types.iter().flatten())
            .for_each(|&it| is_used[it] = true);
        for &block in function.flow().dominators.preorder() {
            for value in graph::code(function, block).chain([function.blocks[block].exit]) {
                if function[value].op.call().is_some()
                    && let Op::Symbol(symbol, offset) = function[function.operand(value, 0)].op
                {
                    mentions[symbol].add_call(arguments(body, value));
                    is_used[symbol] |= offset != 0;
                }
            }
        }
        for (symbol, mention) in mentions.iter_mut_enumerated() {
            if !is_used[symbol] && matches!(references[symbol], Reference::Symbol(_)) {
                let usage = aliases.usage(Root::Symbol(symbol));
                (mention.is_read, mention.is_written) =
                    (usage.contains(Usage::READ), usage.contains(Usage::WRITTEN));
                mention.escapes = usage.contains(Usage::LEAKED);
            }
        }
        let appeal = match body.traits.inlining {
            Inlining::Never => Appeal::Never,
            Inlining::Always => Appeal::Always,
            _ if cost::of_function(function) <= SMALL_WEIGHT => Appeal::Small,
            _ => Appeal::IfCalledOnce,
        };
        Survey::new(mentions.raw, appeal)
    }

    /// Each symbol that it mentions.
    pub fn names(&self) -> impl Iterator<Item = &Name> {
        self.mentions.iter().map(|mention| &mention.name)
    }

    fn new(mut mentions: Vec<Mention>, appeal: Appeal) -> Survey {
        mentions.sort_unstable_by(|first, second| first.name.cmp(&second.name));
        Survey { mentions, appeal }
    }
}

impl Mention {
    fn escaping(name: &Name) -> Mention {
        Mention {
            name: name.clone(),
            calls: 0,
            arguments: Vec::new(),
            is_read: true,
            is_written: true,
            escapes: true,
        }
    }

    fn add_call(&mut self, arguments: Vec<Argument>) {
        if self.calls == 0 {
            self.arguments = arguments;
        } else {
            self.arguments.truncate(arguments.len());
            let pairs = self.arguments.iter_mut().zip(arguments);
            pairs.filter(|(old, new)| **old != *new).for_each(|(old, _)| *old = Argument::Varying);
        }
        self.calls = self.calls.saturating_add(1);
    }
}

fn arguments(body: &Body, call: Value) -> Vec<Argument> {
    let function = &body.function;
    let own = |value| {
        let position = function.block_params(Block::ENTRY).iter().position(|&param| param == value)?;
        is_passed_as_it_is(function, position).then(|| Argument::Param(position as u32, function[value].ty))
    };
    let argument = |&value: &Value| match function[value].op {
        Op::Param => own(value),
        _ => Constant::of(body, value).map(Argument::Constant),
    };
    function.call_operands(call).0.iter().map(|value| argument(value).unwrap_or(Argument::Varying)).collect()
}

/// Whether one of the function's parameters has the value that its caller gave.
pub(crate) fn is_passed_as_it_is(function: &Function, position: usize) -> bool {
    matches!(function.params[function.signature.params][position].passing, Passing::Plain | Passing::Packed)
}
