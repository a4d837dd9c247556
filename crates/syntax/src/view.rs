//! Typed views of an item's rowan tree, the same for both languages. The editor reads source through these.
//!
//! An [`Item`] is parsed on demand, and nothing keeps it. A function has [`Block`]s of [`Instruction`]s, and any item
//! has [`Name`]s, each a definition or a use. A view reads one item only: it says in which scope a name must be looked
//! up, and leaves name resolution to its caller. All ranges are in the whole file.
//!
//! The two grammars differ in depth. An `.rtl` tree has a node for each name, which says what it is. An LLVM
//! instruction is a flat run of tokens, so there a name is classified by its sigil and its neighbours.

mod llvm;
mod name;
mod rtl;

pub use self::name::{Form, Key, Kind, Meaning, Name, Role, Scope, Space, key};
use crate::{Language, TextRange};

#[derive(Clone, Debug)]
pub struct Item<'a> {
    /// The whole file.
    text: &'a str,
    outline: crate::Item,
    root: Node,
}

/// The syntax under a view, for what only one language has. Its ranges count from the item's start.
#[derive(Clone, Debug)]
pub enum Node {
    Llvm(crate::llvm::SyntaxNode),
    Rtl(crate::rtl::SyntaxNode),
}

/// In LLVM IR, a basic block. In `.rtl`, a label and the statements up to the next one within the same braces.
#[derive(Clone, Debug)]
pub struct Block {
    /// Without its colon.
    pub label: Option<TextRange>,
    pub range: TextRange,
    /// Without debug records.
    pub instructions: Vec<Instruction>,
}

/// In `.rtl`, a statement.
#[derive(Clone, Debug)]
pub struct Instruction {
    pub range: TextRange,
    node: Node,
}

impl<'a> Item<'a> {
    /// `text` is the whole file.
    pub fn parse(language: Language, text: &'a str, outline: crate::Item) -> Item<'a> {
        let root = match language {
            Language::Llvm => Node::Llvm(crate::llvm::parse(&text[outline.range]).syntax()),
            Language::Rtl => Node::Rtl(crate::rtl::parse(&text[outline.range]).syntax()),
        };
        Item { text, outline, root }
    }

    /// Promises only the labelled blocks and the braces, for requests that ask those of every function in a file.
    pub fn parse_skeleton(language: Language, text: &'a str, outline: crate::Item) -> Item<'a> {
        match language {
            Language::Llvm => {
                Item { text, outline, root: Node::Llvm(crate::llvm::skeleton(&text[outline.range])) }
            }
            Language::Rtl => Item::parse(language, text, outline),
        }
    }

    pub fn root(&self) -> &Node {
        &self.root
    }

    pub fn range(&self) -> TextRange {
        self.outline.range
    }

    /// Where a range of the tree is in the file.
    pub fn in_file(&self, range: TextRange) -> TextRange {
        range + self.outline.range.start()
    }

    /// In the order of the text.
    pub fn names(&self) -> Vec<Name<'a>> {
        match &self.root {
            Node::Llvm(root) => llvm::names(self, root),
            Node::Rtl(root) => rtl::names(self, root),
        }
    }

    /// A function's, in order. Other items have none.
    pub fn blocks(&self) -> Vec<Block> {
        match &self.root {
            Node::Llvm(root) => llvm::blocks(self, root),
            Node::Rtl(root) => rtl::blocks(self, root),
        }
    }

    /// The braces within a function's body, which only `.rtl` has.
    pub fn nested_braces(&self) -> Vec<TextRange> {
        let Node::Rtl(root) = &self.root else { return Vec::new() };
        rtl::nested_braces(root).map(|node| self.in_file(node.text_range())).collect()
    }

    /// The words that belong to the language only where they stand, which only `.rtl` has. Every operator is among
    /// them, since only name resolution can tell a client's from one that is built in.
    pub fn contextual_keywords(&self) -> Vec<(TextRange, Kind)> {
        let Node::Rtl(root) = &self.root else { return Vec::new() };
        rtl::contextual_keywords(root).map(|(range, kind)| (self.in_file(range), kind)).collect()
    }

    /// A name that one token spells out.
    fn name(&self, range: TextRange, role: Role, meaning: Meaning) -> Name<'a> {
        let token = &self.text[range];
        let (language, form) = match self.root {
            Node::Llvm(_) => (Language::Llvm, Form::Sigil(token.as_bytes()[0].into())),
            Node::Rtl(_) => (Language::Rtl, Form::Bare),
        };
        Name::new(key(language, token), range, form, role, meaning)
    }
}

impl Instruction {
    /// Of an LLVM instruction that is not broken.
    pub fn opcode(&self) -> Option<crate::llvm::SyntaxKind> {
        let Node::Llvm(node) = &self.node else { return None };
        Some(llvm::opcode(&llvm::own_tokens(node, 0.into()))).filter(|kind| kind.is_opcode())
    }
}
