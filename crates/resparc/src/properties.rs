//! Property lists: what a client knows of a cell, a block, a statement or a function.

use std::any::Any;
use std::sync::Arc;

use crate::{Block, Cell, Statement, Subject};

/// A property list. The compiler never looks at the data in it, so changing that compiles nothing.
///
/// ```
/// # use resparc::{Builder, Compiler, Options, Signature, Symbol, Type};
/// struct Shape(&'static str);
///
/// # let compiler = Compiler::new(Options::new())?;
/// let mut b = Builder::new(compiler.machine(), &Symbol::function("f", Signature::new()))?;
/// let (list, copy) = (b.new_cell(Type::I64), b.new_cell(Type::I64));
/// b.attach(list, Shape("list"))?;
/// b.assign(list, 0)?;
/// b.assign(copy, list)?;
/// assert_eq!(b.finish()?.properties(copy).get::<Shape>().unwrap().0, "list");
/// # Ok::<(), resparc::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Properties {
    pub(crate) name: Option<Box<str>>,
    pub(crate) mark: Option<Box<str>>,
    pub(crate) data: Vec<Arc<dyn Any + Send + Sync>>,
}

impl Properties {
    pub(crate) const NONE: &Properties = &Properties { name: None, mark: None, data: Vec::new() };

    /// A cell's [name](crate::Builder::name_cell).
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// A cell's [mark](crate::Annotation::MarkReg).
    pub fn mark(&self) -> Option<&str> {
        self.mark.as_deref()
    }

    /// The data of this type that was [attached](crate::Builder::attach) last.
    pub fn get<T: Any>(&self) -> Option<&T> {
        self.data.iter().rev().find_map(|data| data.downcast_ref())
    }
}

/// What has a property list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Key {
    Function,
    Block(Block),
    Cell(Cell),
    Statement(Statement),
}

impl Key {
    /// Only a builder knows its last statement.
    pub fn of(subject: Subject) -> Option<Key> {
        Some(match subject {
            Subject::Function => Key::Function,
            Subject::Block(block) => Key::Block(block),
            Subject::Cell(cell) => Key::Cell(cell),
            Subject::Statement(statement) => Key::Statement(statement),
            Subject::Last => return None,
        })
    }
}
