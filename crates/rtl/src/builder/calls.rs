//! Prototypes, and calls that match arguments to them.

use base::Block;

use super::error::{require, same_count, same_type, storable};
use super::{Builder, Error, ErrorKind, Formula, Result};
use crate::{
    Call, CallId, Cell, Effects, Landing, LandingId, Op, Param, Passing, Signature, Subject, Symbol, Tail,
    Type, Value,
};

/// What a function or a client operator takes and gives.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Prototype {
    pub params: Vec<Parameter>,
    pub results: Vec<Param>,
    pub variadic: bool,
}

impl Prototype {
    /// For arguments with these names, the parameter that each goes to. Variadic ones count on past the last.
    pub fn positions<'a>(&self, names: impl ExactSizeIterator<Item = Option<&'a str>>) -> Result<Vec<usize>> {
        if !self.variadic || names.len() < self.params.len() {
            same_count("argument", names.len(), self.params.len())?;
        }
        let (mut is_given, mut first_free) = (vec![false; names.len()], 0);
        let indices = names.enumerate().map(|(position, name)| {
            while is_given[first_free] {
                first_free += 1;
            }
            let index = name.map_or(Ok(first_free), |name| {
                let index = self.params.iter().position(|parameter| *parameter.name == *name);
                index.ok_or_else(|| Error::from(ErrorKind::UnknownParameter(name.into())).at(position))
            })?;
            if std::mem::replace(&mut is_given[index], true) {
                return Err(Error::new(format!("`{}` is given twice", self.params[index].name)).at(position));
            }
            Ok(index)
        });
        indices.collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Parameter {
    pub name: Box<str>,
    pub kind: ParameterKind,
    pub param: Param,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ParameterKind {
    /// Arrives in a cell.
    Argument,
    /// Must be a constant.
    Immediate,
    /// A constant stays one, and anything else arrives in a cell.
    Operand,
}

/// One with no name goes to the first parameter that has none yet.
#[derive(Clone, Copy, Debug)]
pub struct Argument<'a> {
    pub name: Option<&'a str>,
    pub value: Formula,
}

impl From<Formula> for Argument<'_> {
    fn from(value: Formula) -> Self {
        Argument { name: None, value }
    }
}

/// An error counts the arguments, then the results, then the callee.
#[derive(Clone, Copy, Debug)]
pub struct CallSite<'a> {
    pub callee: Formula,
    pub prototype: &'a Prototype,
    pub arguments: &'a [Argument<'a>],
    /// How the arguments after the `...` are passed. Those past the end of this list are plain.
    pub variadic: &'a [Param],
    /// None at all, to drop them.
    pub results: &'a [Cell],
    pub tail: Tail,
    pub returns_twice: bool,
    pub is_pure: bool,
}

impl<'a> CallSite<'a> {
    pub fn new(
        callee: Formula,
        prototype: &'a Prototype,
        arguments: &'a [Argument],
        results: &'a [Cell],
    ) -> Self {
        CallSite {
            callee,
            prototype,
            arguments,
            variadic: &[],
            results,
            tail: Tail::Never,
            returns_twice: false,
            is_pure: false,
        }
    }
}

impl Builder {
    pub fn call(&mut self, site: CallSite<'_>) -> Result {
        let (call, operands) = self.new_call(site)?;
        let source = self.draft.effect(Op::Call(call), &operands);
        self.receive(source, site.results);
        self.last_call = Some(Subject::Statement(self.origin()));
        Ok(())
    }

    /// A call that may unwind. Returns the block that it ends.
    pub fn invoke(
        &mut self,
        site: CallSite<'_>,
        normal: Block,
        unwind: Block,
        landing: LandingId,
    ) -> Result<Block> {
        require!(!site.is_pure, "a pure call does not unwind");
        require!(
            site.tail != Tail::Required,
            "a required tail call leaves no frame, so it can have no handler"
        );
        let (call, operands) = self.new_call(site)?;
        let block = self.end(Op::Invoke(call, landing), &operands, [normal, unwind]);
        self.receivers
            .extend([(block, 0, site.results.to_vec()), (block, 1, self.landings[landing].to_vec())]);
        self.last_call = Some(Subject::Exit(block));
        Ok(block)
    }

    pub fn set_personality(&mut self, personality: Symbol) {
        self.draft.personality = Some(personality);
    }

    /// Appends a type descriptor, or `None` to catch everything, and returns the index for clauses.
    pub fn add_catch_type(&mut self, descriptor: Option<Symbol>) -> u32 {
        self.draft.catch_types.push(descriptor);
        self.draft.catch_types.len() as u32 - 1
    }

    pub fn new_landing(&mut self, landing: Landing, exception: Cell, selector: Cell) -> Result<LandingId> {
        require!(self.draft.personality.is_some(), "a function that catches needs a personality routine");
        same_type(self.cell_type(exception), self.word(), 0)?;
        same_type(self.cell_type(selector), Type::I32, 1)?;
        for index in landing.catch_types() {
            require!((index as usize) < self.draft.catch_types.len(), "there is no catch type {index}");
        }
        self.landings.push([exception, selector]);
        Ok(self.draft.landings.push(landing))
    }

    /// Also evaluates its operands.
    fn new_call(&mut self, site: CallSite<'_>) -> Result<(CallId, Vec<Value>)> {
        let CallSite { callee, prototype, arguments, results, tail, returns_twice, is_pure, .. } = site;
        require!(
            !is_pure || tail != Tail::Required && !returns_twice,
            "a pure call returns here, and only once"
        );
        let values = self.arrange(prototype, arguments)?;
        let fixed = prototype.params.len();
        let mut variadic = Vec::new();
        for (position, &value) in values.iter().enumerate().skip(fixed) {
            let param = site.variadic.get(position - fixed).copied().unwrap_or(Param::plain(self.ty(value)));
            self.expect(value, param.ty, position)?;
            variadic.push(param);
        }
        if !results.is_empty() {
            same_count("result", results.len(), prototype.results.len())?;
        }
        for (index, (&cell, result)) in results.iter().zip(&prototype.results).enumerate() {
            let position = arguments.len() + index;
            same_type(result.ty, self.cell_type(cell), position)?;
            if results[..index].contains(&cell) {
                return Err(Error::new("a cell is assigned twice at once").at(position));
            }
        }
        self.expect(callee, self.word(), arguments.len() + results.len())?;

        let signature = self.signature(prototype, &variadic)?;
        let is_in_memory =
            |it: &Param| matches!(it.passing, Passing::Copied { .. } | Passing::ResultAddress { .. });
        require!(
            !(is_pure && self.draft.params[signature.params].iter().any(is_in_memory)),
            "a pure call cannot take or give a structure in memory"
        );
        let effects = if is_pure { Effects::RETURNS } else { Effects::all() };
        let call =
            self.draft.calls.push(Call { tail, returns_twice, is_pure, effects, ..Call::new(signature) });
        Ok((call, self.evaluate(&[&[callee], &values[..]].concat())))
    }

    /// Checks arguments, and puts them in the order of the parameters.
    pub(super) fn arrange(&self, prototype: &Prototype, arguments: &[Argument<'_>]) -> Result<Vec<Formula>> {
        let indices = prototype.positions(arguments.iter().map(|argument| argument.name))?;
        let mut values: Vec<Formula> = arguments.iter().map(|argument| argument.value).collect();
        for (position, (index, &Argument { value, .. })) in indices.into_iter().zip(arguments).enumerate() {
            values[index] = value;
            if let Some(Parameter { name, kind, param }) = prototype.params.get(index) {
                self.expect(value, param.ty, position)?;
                if *kind == ParameterKind::Immediate && !self.is_constant(value) {
                    return Err(Error::from(ErrorKind::NotConstant(name.clone())).at(position));
                }
            }
        }
        Ok(values)
    }

    pub(super) fn signature(&mut self, prototype: &Prototype, variadic: &[Param]) -> Result<Signature> {
        let params = prototype.params.iter().map(|parameter| &parameter.param).chain(variadic);
        for (position, param) in params.clone().chain(&prototype.results).enumerate() {
            self.check_param(*param).map_err(|error| error.at(position))?;
        }
        Ok(Signature {
            params: self.draft.params.list(params.copied()),
            results: self.draft.params.list(prototype.results.iter().copied()),
            fixed: prototype.variadic.then_some(prototype.params.len() as u32),
        })
    }

    fn check_param(&self, Param { ty, extension, passing }: Param) -> Result {
        storable(ty)?;
        require!(extension.is_none() || ty.is_int(), "`{ty}` cannot be sign- or zero-extended");
        let is_address =
            matches!(passing, Passing::ResultAddress { .. } | Passing::Copied { .. } | Passing::StaticChain);
        if is_address { same_type(ty, self.word(), 0) } else { Ok(()) }
    }
}
