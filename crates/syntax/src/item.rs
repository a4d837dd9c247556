//! The top-level items of a file, in either language.

use crate::TextRange;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Item {
    pub kind: ItemKind,
    pub range: TextRange,
    /// The token that names it. For an item with no name, an empty range at its start.
    pub name: TextRange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ItemKind {
    /// A function that gives code.
    Function,
    /// An `extern`, a `declare`, or a `define available_externally`, whose body is only for inlining.
    Declaration,
    /// A global variable, alias or indirect function.
    Variable,
    Type,
    Comdat,
    AttributeGroup,
    /// A tuple, such as `!0 = !{...}`.
    Metadata,
    /// A specialised node, such as `!0 = !DILocation(...)`.
    DebugInfo,
    Triple,
    DataLayout,
    SourceFile,
    Assembly,
    /// A client operator.
    Operator,
    /// The name of a part of memory.
    Region,
    /// An annotation on the whole file.
    Annotation,
    /// Means nothing to a back end: a use-list order or a link-time summary.
    Ignored,
    /// Text that starts no item.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Namespace {
    Symbol,
    Type,
    Comdat,
    AttributeGroup,
    Metadata,
    Operator,
    Region,
    Annotation,
}

impl ItemKind {
    pub fn namespace(self) -> Option<Namespace> {
        match self {
            ItemKind::Function | ItemKind::Declaration | ItemKind::Variable => Some(Namespace::Symbol),
            ItemKind::Type => Some(Namespace::Type),
            ItemKind::Comdat => Some(Namespace::Comdat),
            ItemKind::AttributeGroup => Some(Namespace::AttributeGroup),
            ItemKind::Metadata | ItemKind::DebugInfo => Some(Namespace::Metadata),
            ItemKind::Operator => Some(Namespace::Operator),
            ItemKind::Region => Some(Namespace::Region),
            ItemKind::Annotation => Some(Namespace::Annotation),
            _ => None,
        }
    }
}
