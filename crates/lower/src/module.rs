//! What lowering may ask about the rest of the file.

use rtl::Platform;

/// Each name is an item's [key](syntax::llvm::Item::key). Each answer is made by its type's `new` from the text
/// of that one item, and stays equal under edits that users of the item cannot see.
pub trait Module {
    fn platform(&self) -> Platform;

    /// Whether the code is position-independent and not meant for an executable, which decides how it reaches
    /// thread-local storage.
    fn is_shared_library(&self) -> bool;

    fn named_type(&self, name: &[u8]) -> Option<&TypeDefinition>;

    fn attribute_group(&self, name: &[u8]) -> Option<&AttributeGroup>;

    /// A function, declaration or variable.
    fn symbol(&self, name: &[u8]) -> Option<&SymbolInfo>;

    fn comdat(&self, name: &[u8]) -> Option<&ComdatInfo>;

    /// A tuple. Debug information is never asked for.
    fn metadata(&self, name: &[u8]) -> Option<&Metadata>;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TypeDefinition(syntax::llvm::Parse);

impl TypeDefinition {
    pub fn new(item: &str) -> TypeDefinition {
        TypeDefinition(syntax::llvm::parse_shallow(item))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AttributeGroup(syntax::llvm::Parse);

impl AttributeGroup {
    pub fn new(item: &str) -> AttributeGroup {
        AttributeGroup(syntax::llvm::parse_shallow(item))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SymbolInfo(syntax::llvm::Parse);

impl SymbolInfo {
    pub fn new(item: &str) -> SymbolInfo {
        SymbolInfo(syntax::llvm::parse_shallow(item))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ComdatInfo(syntax::llvm::Parse);

impl ComdatInfo {
    pub fn new(item: &str) -> ComdatInfo {
        ComdatInfo(syntax::llvm::parse_shallow(item))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Metadata(syntax::llvm::Parse);

impl Metadata {
    pub fn new(item: &str) -> Metadata {
        Metadata(syntax::llvm::parse_shallow(item))
    }
}
