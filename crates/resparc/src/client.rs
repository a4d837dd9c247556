//! Operators that the client adds.

use std::fmt;
use std::sync::Arc;

use rtl::SymbolFacts;
use rtl::builder::{Binding, Operator};

use crate::{Builder, Error, Result, Signature, Value, symbol};

pub(crate) type Expansion =
    Arc<dyn Fn(&mut Builder, &Operators, &[Value]) -> Result<Vec<Value>> + Send + Sync>;

/// New operators, declared by name, for [`Builder::apply`]. Applying one that is not bound is an error.
///
/// ```
/// # use resparc::*;
/// # let compiler = Compiler::new(Options::new().features("+popc"))?;
/// let unary = Signature::new().operand("x", Type::I64).result(Type::I64);
/// let mut operators = Operators::new();
/// operators.declare("ones", &unary)?;
/// operators.bind_instruction("ones", "popc")?;
/// operators.declare("parity", &unary)?;
/// operators.bind_expansion("parity", |b, operators, arguments| {
///     let ones = b.apply(operators, "ones", [arguments[0]])?;
///     Ok(vec![b.binary(BinaryOp::And, ones[0], 1)?])
/// })?;
///
/// let mut b = Builder::new(compiler.machine(), &Symbol::function("is_odd", unary))?;
/// let results = b.apply(&operators, "parity", [b.params()[0]])?;
/// b.ret(results)?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Operators(rtl::builder::Operators<Expansion>);

impl Operators {
    /// None at all.
    pub fn new() -> Operators {
        Operators::default()
    }

    /// Adds an operator with a name that no other has.
    pub fn declare(&mut self, name: &str, signature: &Signature) -> Result<()> {
        self.0.declare(name, signature.for_caller()?).map(drop).map_err(|error| Error::new(error.to_string()))
    }

    /// Binds an operator to RTL. `expand` builds it wherever it is applied, from the arguments in the order of the
    /// parameters, and returns the results. Expansions may nest 64 deep.
    pub fn bind_expansion(
        &mut self,
        name: &str,
        expand: impl Fn(&mut Builder, &Operators, &[Value]) -> Result<Vec<Value>> + Send + Sync + 'static,
    ) -> Result<()> {
        self.bind(name, Binding::Expansion(Arc::new(expand)))
    }

    /// Binds an operator to an instruction. A mnemonic, such as `popc`, gets the arguments and then the results as
    /// its operands. A template, such as `sub $1, $0, $2`, numbers them in that order.
    pub fn bind_instruction(&mut self, name: &str, instruction: &str) -> Result<()> {
        self.bind(name, Binding::Instruction(instruction.into()))
    }

    /// Binds an operator to a call of the function with this name.
    pub fn bind_routine(&mut self, name: &str, routine: &str) -> Result<()> {
        self.bind(name, Binding::Routine(symbol::name(routine)?, SymbolFacts::default()))
    }

    /// In the order of their declaration.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.list().iter().map(|operator| &*operator.name)
    }

    /// Forgets them all. What has been built with them stays as it is.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Promises that an operator's instruction or routine only works out its results from its arguments, touches no memory and
    /// never traps. Unused applications are then removed, equal ones shared, and invariant ones hoisted out of loops. An expansion is
    /// as pure as its parts.
    pub fn set_pure(&mut self, name: &str) -> Result<()> {
        self.0.get_mut(name).ok_or_else(|| undeclared(name))?.is_pure = true;
        Ok(())
    }

    pub(crate) fn get(&self, name: &str) -> Result<&Operator<Expansion>> {
        self.0.get(name).ok_or_else(|| undeclared(name))
    }

    fn bind(&mut self, name: &str, binding: Binding<Expansion>) -> Result<()> {
        self.0.get_mut(name).ok_or_else(|| undeclared(name))?.binding = Some(binding);
        Ok(())
    }
}

fn undeclared(name: &str) -> Error {
    Error::new(format!("no operator named `{name}` is declared"))
}

impl fmt::Debug for Operators {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.names()).finish()
    }
}
