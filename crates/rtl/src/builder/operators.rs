//! Client operators: new ones, declared by name and bound to a meaning. None is left in a finished function.

use super::error::{require, same_count};
use super::{
    Argument, AsmArgument, Builder, CallSite, Error, ErrorKind, Formula, ParameterKind, Prototype, Result,
};
use crate::unit::{Name, Reference};
use crate::{Cell, SymbolFacts};

/// `E` is the client's form of an expansion, such as a syntax tree or a closure.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Operator<E> {
    pub name: Box<str>,
    pub prototype: Prototype,
    pub binding: Option<Binding<E>>,
    /// An instruction or a routine then only works out its results. An expansion is as pure as its parts.
    pub is_pure: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Binding<E> {
    Expansion(E),
    /// A mnemonic, such as `popc`, which gets the arguments and then the results as its operands; or a
    /// template that numbers them in that order, such as `popc $0, $1`.
    Instruction(Box<str>),
    Routine(Name, SymbolFacts),
}

/// In the order of their declaration.
#[derive(Clone, Debug)]
pub struct Operators<E>(Vec<Operator<E>>);

impl<E> Default for Operators<E> {
    fn default() -> Self {
        Operators(Vec::new())
    }
}

impl<E> Operators<E> {
    /// Adds an operator that is not bound yet.
    pub fn declare(&mut self, name: &str, prototype: Prototype) -> Result<&mut Operator<E>> {
        require!(self.get(name).is_none(), "the operator `{name}` is already declared");
        Ok(self.0.push_mut(Operator { name: name.into(), prototype, binding: None, is_pure: false }))
    }

    pub fn get(&self, name: &str) -> Option<&Operator<E>> {
        self.0.iter().find(|operator| *operator.name == *name)
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut Operator<E>> {
        self.0.iter_mut().find(|operator| *operator.name == *name)
    }

    pub fn list(&self) -> &[Operator<E>] {
        &self.0
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

impl AsMut<Builder> for Builder {
    fn as_mut(&mut self) -> &mut Builder {
        self
    }
}

impl<E> Operator<E> {
    /// Evaluates the arguments here, and gives the results. `host` is whatever holds the builder. `expand` gets
    /// it back with the arguments as leaves, in the order of the parameters, and must stop endless recursion.
    pub fn apply<H: AsMut<Builder>, F: From<Error>>(
        &self,
        host: &mut H,
        arguments: &[Argument<'_>],
        expand: impl FnOnce(&mut H, &E, &[Formula]) -> std::result::Result<Vec<Formula>, F>,
    ) -> std::result::Result<Vec<Formula>, F> {
        let (builder, prototype) = (host.as_mut(), &self.prototype);
        if prototype.variadic {
            return Err(Error::new("an operator takes a fixed number of arguments").into());
        }
        let values = builder.arrange(prototype, arguments)?;
        let results = match &self.binding {
            None => return Err(Error::from(ErrorKind::UnboundOperator(self.name.clone())).into()),
            Some(Binding::Instruction(text)) => builder.instruction(text, self, &values)?,
            Some(Binding::Routine(name, facts)) => builder.routine(name, *facts, self, &values)?,
            Some(Binding::Expansion(expansion)) => {
                let leaves = builder.evaluated(prototype, &values);
                let results = expand(host, expansion, &leaves)?;
                host.as_mut()
                    .expansion_results(prototype, &results)
                    .map_err(|error| Error::new(format!("in the expansion of `{}`: {error}", self.name)))?
            }
        };
        Ok(results.into_iter().map(|cell| host.as_mut().read(cell)).collect())
    }
}

impl Builder {
    fn evaluated(&mut self, prototype: &Prototype, values: &[Formula]) -> Vec<Formula> {
        let leaves = values.iter().zip(&prototype.params).map(|(&value, parameter)| {
            if parameter.kind != ParameterKind::Argument && self.is_constant(value) {
                return value;
            }
            let cell = self.hold(value);
            self.read(cell)
        });
        leaves.collect()
    }

    fn expansion_results(&mut self, prototype: &Prototype, values: &[Formula]) -> Result<Vec<Cell>> {
        same_count("result", values.len(), prototype.results.len())?;
        values
            .iter()
            .zip(&prototype.results)
            .try_for_each(|(&value, result)| self.expect(value, result.ty, 0))?;
        Ok(values.iter().map(|&value| self.hold(value)).collect())
    }

    fn instruction<E>(
        &mut self,
        text: &str,
        operator: &Operator<E>,
        values: &[Formula],
    ) -> Result<Vec<Cell>> {
        let Operator { prototype, is_pure, .. } = operator;
        let results = self.result_cells(prototype);
        let bank = |ty: crate::Type| if ty.is_float() { "e" } else { "r" };
        let inputs = values.iter().zip(&prototype.params).map(|(&value, parameter)| {
            let constraint = match (parameter.kind, bank(parameter.param.ty)) {
                (ParameterKind::Immediate, "r") => "n",
                (ParameterKind::Operand, "r") => "rI",
                (_, bank) => bank,
            };
            AsmArgument::Input { constraint: constraint.into(), value }
        });
        // A later instruction may still need an input.
        let early = text.contains(['\n', ';']);
        let outputs = results.iter().map(|&cell| AsmArgument::Output {
            constraint: bank(self.cell_type(cell)).into(),
            cell,
            early,
        });
        let operands: Vec<AsmArgument> = inputs.chain(outputs).collect();
        let template = if text.contains(char::is_whitespace) {
            text.to_owned()
        } else {
            let numbers: Vec<String> = (0..operands.len()).map(|number| format!("${number}")).collect();
            format!("{text} {}", numbers.join(", "))
        };
        self.asm(&template, &operands, &[], *is_pure).and(Ok(results))
    }

    fn routine<E>(
        &mut self,
        name: &Name,
        facts: SymbolFacts,
        Operator { prototype, is_pure, .. }: &Operator<E>,
        values: &[Formula],
    ) -> Result<Vec<Cell>> {
        let symbol = self.symbol(Reference::Symbol(name.clone()), facts);
        let (callee, results) = (self.symbol_address(symbol), self.result_cells(prototype));
        let arguments: Vec<Argument<'_>> = values.iter().map(|&value| value.into()).collect();
        let site = CallSite::new(callee, prototype, &arguments, &results);
        self.call(CallSite { is_pure: *is_pure, ..site }).and(Ok(results))
    }

    fn result_cells(&mut self, prototype: &Prototype) -> Vec<Cell> {
        prototype.results.iter().map(|result| self.new_cell(result.ty)).collect()
    }
}
