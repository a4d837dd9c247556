//! The client's source, for debuggers.

use debug::source::{self, MOST_SCOPE_DEPTH, Routine};
use debug::{Location, Marks};

use super::Builder;
use crate::mirror::mirror;
use crate::operand::Owner;
use crate::{Cell, Result, Type, symbol};

/// A function's body or a block of its source, in which [variables](Builder::describe_variable) are visible.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scope {
    number: usize,
    owner: Owner,
}

mirror! {
    /// How a debugger shows a variable's bits.
    Encoding => source::Encoding {
        /// As a number with a sign.
        Signed,
        /// As one without.
        Unsigned,
        /// As true or false.
        Boolean,
        /// As a byte, or a code unit of Unicode.
        Character,
        /// As an address.
        Address,
        /// As an IEEE float.
        Float,
    }
}

/// What the source calls a cell, for [`Builder::describe_variable`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Variable<'a> {
    name: &'a str,
    shown_as: Option<(&'a str, Encoding)>,
    stored: Option<Type>,
}

impl<'a> Variable<'a> {
    /// It has the cell's value and type. An integer shows as signed.
    pub fn new(name: &'a str) -> Variable<'a> {
        Variable { name, shown_as: None, stored: None }
    }

    /// Gives its type a name and an encoding.
    pub fn shown_as(self, name: &'a str, encoding: Encoding) -> Variable<'a> {
        Variable { shown_as: Some((name, encoding)), ..self }
    }

    /// It has this type and is in memory, at the address that the cell holds.
    pub fn stored(self, ty: Type) -> Variable<'a> {
        Variable { stored: Some(ty), ..self }
    }
}

/// What has been said so far, and where the next statement is.
pub(super) struct Description {
    /// It has locations as far as the position last changed.
    marks: Marks,
    scopes: Vec<source::Scope>,
    scope: usize,
    /// Unless it is the function's.
    file: Option<String>,
    line: u32,
    column: u32,
}

impl Description {
    fn scope(&self) -> source::Scope {
        let scope = &self.scopes[self.scope];
        self.file.as_ref().map_or_else(|| scope.clone(), |file| scope.in_file(file.as_bytes()))
    }

    /// Gives the current position to the statements that have none.
    fn catch_up(&mut self, statements: usize) {
        if self.marks.locations.len() < statements {
            let location: Location = self.scope().location(self.line, self.column);
            self.marks.locations.resize(statements, Some(location));
        }
    }

    pub fn finish(mut self, statements: usize) -> Marks {
        self.catch_up(statements);
        self.marks
    }
}

/// # Debug information
///
/// A function that is described gets DWARF, so that a debugger steps through your language. That never changes the code,
/// so a function whose lines only move is not compiled again. Lines and columns count from one.
impl Builder {
    /// Says what the source calls the function, and where it is defined. The other methods here need this first.
    pub fn describe(&mut self, name: &str, file: &str, line: u32) -> Result<()> {
        if self.description.is_some() {
            return Err(self.error("this function is already described"));
        }
        let checked = symbol::name(name).and(symbol::name(file)).and(self.symbol.lower());
        let header = &checked.map_err(|error| self.error(error))?.header;
        let routine = Routine { name: name.as_bytes(), header, function: self.inner.function(), line };
        let scope = source::Scope::function(&routine, file.as_bytes(), b"");
        let mut marks = scope.marks();
        marks.locations.push(None);
        self.description =
            Some(Description { marks, scopes: vec![scope], scope: 0, file: None, line, column: 0 });
        Ok(())
    }

    /// Places the statements that follow. Column zero is the whole line.
    pub fn set_position(&mut self, line: u32, column: u32) -> Result<()> {
        self.description().map(|it| (it.line, it.column) = (line, column))
    }

    /// The positions that follow are in another file, or with `None` in the function's again.
    pub fn set_file(&mut self, file: Option<&str>) -> Result<()> {
        file.map(symbol::name).transpose().map_err(|error| self.error(error))?;
        self.description().map(|it| it.file = file.map(String::from))
    }

    /// The scope of the statements and variables that follow. It starts as the function's body.
    pub fn scope(&mut self) -> Result<Scope> {
        Ok(Scope { number: self.description()?.scope, owner: self.owner })
    }

    /// A new scope inside the current one, which stays current. They may nest 256 deep.
    pub fn new_scope(&mut self) -> Result<Scope> {
        let Description { scopes, scope, .. } = self.description()?;
        let number = scopes.len();
        if scopes[*scope].depth == MOST_SCOPE_DEPTH {
            return Err(self.error(format!("scopes may nest at most {MOST_SCOPE_DEPTH} deep")));
        }
        scopes.push(scopes[*scope].block(number));
        Ok(Scope { number, owner: self.owner })
    }

    /// Makes a scope the current one.
    pub fn set_scope(&mut self, scope: Scope) -> Result<()> {
        self.own(Some(scope.owner), "scope")?;
        self.description().map(|it| it.scope = scope.number)
    }

    /// Declares a variable of the current scope, at the current line. One of [`Builder::params`] is a parameter.
    pub fn describe_variable(
        &mut self,
        cell: Cell,
        Variable { name, shown_as, stored }: Variable<'_>,
    ) -> Result<()> {
        let (inner, description) = (self.cell(cell)?, self.description()?);
        let (scope, line) = (description.scope(), description.line);
        let variable = source::Variable {
            name: name.as_bytes(),
            cell: inner,
            line,
            parameter: self.params.iter().position(|&param| param == cell),
            stored: stored.map(|ty| ty.0),
            shown_as: shown_as.map(|(name, encoding)| (name.into(), encoding.inner())),
        };
        let record = scope
            .variable(&variable, self.inner.function(), self.inner.word())
            .map_err(|it| self.error(it))?;
        self.description().map(|it| it.marks.records.push(record))
    }

    /// Its position may now change.
    fn description(&mut self) -> Result<&mut Description> {
        if self.description.is_none() {
            return Err(self.error("the function must first be described, by `Builder::describe`"));
        }
        let description = self.description.as_mut().expect("it is described");
        description.catch_up(self.statements.len());
        Ok(description)
    }
}
