//! What lowering may ask about the rest of the file.

use std::borrow::Cow;

use rtl::{AliasPath, Align, Platform};
use syntax::llvm::{Cursor, Parse, SyntaxKind as K, key, parse};

use crate::{AttributeGroup, NamedType, Result, SymbolInfo};

/// Each name is an item's [key](syntax::Language::key). Each answer is made by its type's `new` from the text
/// of that one item. Making one never fails: [`crate::global`] reports what is wrong with the item.
pub trait Module {
    fn platform(&self) -> Platform;

    /// What [`crate::wide_integer_align`] finds in the data layout.
    fn wide_integer_align(&self) -> Align;

    /// Whether the code is position-independent and not meant for an executable, which decides how it reaches
    /// thread-local storage.
    fn is_shared_library(&self) -> bool;

    /// Whether an optimiser takes the RTL, and so wants alias tags, the effects of calls and the like.
    fn wants_hints(&self) -> bool;

    fn type_definition(&self, name: &[u8]) -> Option<&TypeDefinition>;

    /// What the file's [`EndlessTypes`](crate::EndlessTypes) have for it, or else what [`crate::named_type`] makes.
    fn named_type(&self, name: &[u8]) -> Option<&NamedType>;

    fn attribute_group(&self, name: &[u8]) -> Option<&AttributeGroup>;

    /// A function, declaration or variable.
    fn symbol(&self, name: &[u8]) -> Option<&SymbolInfo>;

    fn comdat(&self, name: &[u8]) -> Option<&ComdatInfo>;

    /// A tuple. Debug information is never needed.
    fn metadata(&self, name: &[u8]) -> Option<&Metadata>;

    /// What [`crate::alias_path`] makes of a `!tbaa` tag.
    fn alias_path(&self, tag: &[u8]) -> Option<&AliasPath>;
}

/// A named type's tokens. Its layout depends on other items too, and is a [`NamedType`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TypeDefinition(Parse);

impl TypeDefinition {
    pub fn new(item: &str) -> TypeDefinition {
        TypeDefinition(parse(item))
    }

    pub(crate) fn cursor(&self) -> Cursor<'_> {
        self.0.header()
    }

    /// The keys of the named types that it contains, and does not only point to.
    pub(crate) fn members(&self) -> impl Iterator<Item = Cow<'_, [u8]>> {
        let mut cursor = self.cursor();
        cursor.eat(K::LocalName);
        std::iter::from_fn(move || {
            loop {
                match cursor.peek() {
                    K::End => return None,
                    K::LocalName if cursor.peek_ahead(1) != K::Star => return Some(key(cursor.take())),
                    K::OpenParen => cursor.skip().ok()?,
                    _ => cursor.advance(),
                }
            }
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ComdatInfo {
    pub(crate) deduplicate: bool,
}

impl ComdatInfo {
    pub fn new(item: &str) -> ComdatInfo {
        ComdatInfo::read(&mut parse(item).header()).unwrap_or(ComdatInfo { deduplicate: true })
    }

    pub(crate) fn read(cursor: &mut Cursor) -> Result<ComdatInfo> {
        cursor.expect_all(&[K::ComdatName, K::Equals, K::Comdat])?;
        let deduplicate = match cursor.text() {
            "any" => true,
            "nodeduplicate" => false,
            _ => return Err(cursor.expected("`any` or `nodeduplicate`, the kinds that ELF has")),
        };
        cursor.advance();
        Ok(ComdatInfo { deduplicate })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Metadata {
    pub(crate) operands: Vec<MetadataOperand>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum MetadataOperand {
    Text(Box<[u8]>),
    Int(i64),
    /// The key of another node.
    Node(Box<[u8]>),
    /// The key of a function or variable.
    Symbol(Box<[u8]>),
    Null,
    Other,
}

impl Metadata {
    pub fn new(item: &str) -> Metadata {
        Metadata::read_item(&mut parse(item).header()).unwrap_or_default()
    }

    pub(crate) fn read_item(cursor: &mut Cursor) -> Result<Metadata> {
        cursor.expect_all(&[K::MetadataName, K::Equals])?;
        cursor.eat(K::Distinct);
        Metadata::read_tuple(cursor)
    }

    pub(crate) fn read_tuple(cursor: &mut Cursor) -> Result<Metadata> {
        cursor.expect_all(&[K::Bang, K::OpenBrace])?;
        let mut operands = Vec::new();
        while cursor.list_continues(K::CloseBrace, operands.is_empty())? {
            operands.push(MetadataOperand::peek(*cursor));
            cursor.skip_list_element()?;
        }
        Ok(Metadata { operands })
    }
}

impl MetadataOperand {
    pub(crate) fn peek(mut cursor: Cursor) -> MetadataOperand {
        let operand = match (cursor.peek(), cursor.peek_ahead(1)) {
            (K::MetadataName, next) if next != K::OpenParen => Some(Self::Node(key(cursor.text()).into())),
            (K::Bang, K::Quoted) => {
                cursor.advance();
                cursor.string().ok().map(|text| Self::Text(text.into()))
            }
            (K::IntType, K::Integer) => {
                cursor.advance();
                cursor.text().parse().ok().map(Self::Int)
            }
            (K::PtrType, K::GlobalName) => {
                cursor.advance();
                Some(Self::Symbol(key(cursor.text()).into()))
            }
            (K::Null, _) | (K::PtrType, K::Null) => Some(Self::Null),
            _ => None,
        };
        operand.unwrap_or(MetadataOperand::Other)
    }
}
