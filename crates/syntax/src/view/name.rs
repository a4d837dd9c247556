//! A name as a definition or a use, with what its place in the tree says about it.

pub use crate::llvm::Name as Key;
use crate::{Language, Namespace, TextRange, rtl};

#[derive(Clone, Debug)]
pub struct Name<'a> {
    pub key: Key<'a>,
    /// With any sigil and quotes, but without a label's colon. Empty where a number is only implied.
    pub range: TextRange,
    pub form: Form,
    pub role: Role,
    pub meaning: Meaning,
    /// What it means if that is defined and `meaning` is not.
    pub fallback: Option<Meaning>,
    /// It follows a syntax error, so it is a name only if it resolves.
    pub is_guess: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Sigil(char),
    Bare,
    /// An LLVM value or block that takes the next number, or a `comdat` that takes its symbol's name.
    Implied,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Definition,
    Write,
    Read,
    /// In a comment that lists a block's predecessors.
    Remark,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Meaning {
    pub scope: Scope,
    pub kind: Kind,
}

/// Where a name is to be looked up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    File(Namespace),
    Local(Space),
    /// Among the locals of the item whose name is written at `owner`, as for a named argument or a label's address.
    Qualified {
        namespace: Namespace,
        owner: TextRange,
        space: Space,
    },
}

/// A namespace within a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// In LLVM IR, labels too.
    Value,
    Label,
    Landing,
    ControlDependence,
}

/// What a word stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// What means the same throughout the file. A symbol is one until it is known to be a function.
    Global(Namespace),
    Function,
    Parameter,
    /// An instruction's result, a cell or a slot.
    Value,
    Register,
    Label,
    /// An opcode, an intrinsic or an operator of the language.
    BuiltIn,
    Keyword,
}

/// What the token of a name stands for, however it is quoted or escaped.
pub fn key(language: Language, token: &str) -> Key<'_> {
    match language {
        Language::Llvm => Key::new(token),
        Language::Rtl => Key::Text(rtl::key(token)),
    }
}

impl<'a> Name<'a> {
    pub(super) fn new(key: Key<'a>, range: TextRange, form: Form, role: Role, meaning: Meaning) -> Name<'a> {
        Name { key, range, form, role, meaning, fallback: None, is_guess: false }
    }
}

impl Meaning {
    pub(super) const FUNCTION: Meaning =
        Meaning { scope: Scope::File(Namespace::Symbol), kind: Kind::Function };

    pub(super) const fn global(namespace: Namespace) -> Meaning {
        Meaning { scope: Scope::File(namespace), kind: Kind::Global(namespace) }
    }

    pub(super) const fn local(space: Space, kind: Kind) -> Meaning {
        Meaning { scope: Scope::Local(space), kind }
    }
}
