//! The nodes that tie code to its source, as plain data.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::{MAX_DEPTH, Metadata, NodeRef};

/// A `DILocation`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place<'a> {
    /// Counts from one. Zero is code that belongs to no line.
    pub line: u32,
    /// Counts bytes from one. Zero is the whole line.
    pub column: u32,
    pub scope: NodeRef<'a>,
    /// The `DILocation` of the call.
    pub inlined_at: Option<NodeRef<'a>>,
    /// If it is part of something that a person would step to, such as an assignment: the number of that, and
    /// its rank there. The lowest rank that survives stands for the whole.
    pub atom: Option<(u64, u8)>,
}

/// A `DILocalVariable`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LocalVariable<'a> {
    pub name: Option<Cow<'a, [u8]>>,
    pub line: u32,
    pub scope: NodeRef<'a>,
    /// The compiler made it up, as it does `this`.
    pub is_artificial: bool,
}

/// A `DISubprogram`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subprogram<'a> {
    pub name: Option<Cow<'a, [u8]>>,
    pub file: Option<NodeRef<'a>>,
    pub line: u32,
    /// Where its body opens.
    pub scope_line: u32,
    pub unit: Option<NodeRef<'a>>,
    /// Its variables and labels, if it is optimised, and its imports.
    pub retained: Vec<NodeRef<'a>>,
}

/// A `DIFile`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceFile<'a> {
    pub name: Cow<'a, [u8]>,
    pub directory: Cow<'a, [u8]>,
    pub md5: Option<[u8; 16]>,
}

impl SourceFile<'_> {
    pub fn path(&self) -> PathBuf {
        Path::new(&*String::from_utf8_lossy(&self.directory)).join(&*String::from_utf8_lossy(&self.name))
    }
}

impl<'a> Metadata<'a> {
    pub fn place(&self, node: NodeRef<'a>) -> Option<Place<'a>> {
        let fields = self.fields(node);
        (fields.kind == "DILocation").then_some(())?;
        Some(Place {
            line: fields.number("line").unwrap_or(0),
            column: fields.number("column").unwrap_or(0),
            scope: fields.node("scope")?,
            inlined_at: fields.node("inlinedAt"),
            atom: fields.number("atomGroup").zip(fields.number("atomRank")),
        })
    }

    pub fn variable(&self, node: NodeRef<'a>) -> Option<LocalVariable<'a>> {
        let fields = self.fields(node);
        (fields.kind == "DILocalVariable").then_some(())?;
        Some(LocalVariable {
            name: fields.string("name"),
            line: fields.number("line").unwrap_or(0),
            scope: fields.node("scope")?,
            is_artificial: fields.has("flags", "DIFlagArtificial"),
        })
    }

    /// The size of a variable's type, past typedefs and qualifiers.
    pub(crate) fn variable_bytes(&self, variable: NodeRef<'a>) -> Option<u32> {
        let types = std::iter::successors(self.fields(variable).child("type"), |ty| ty.child("baseType"));
        let bits: u64 = types.take(MAX_DEPTH).find_map(|ty| ty.number("size"))?;
        bits.div_ceil(8).try_into().ok()
    }

    pub fn subprogram(&self, node: NodeRef<'a>) -> Option<Subprogram<'a>> {
        let fields = self.fields(node);
        let line = fields.number("line").unwrap_or(0);
        (fields.kind == "DISubprogram").then(|| Subprogram {
            name: fields.string("name"),
            file: fields.node("file"),
            line,
            scope_line: fields.number("scopeLine").filter(|&line| line != 0).unwrap_or(line),
            unit: fields.node("unit"),
            retained: fields.list("retainedNodes").collect(),
        })
    }

    pub fn file(&self, node: NodeRef<'a>) -> Option<SourceFile<'a>> {
        let fields = self.fields(node);
        let checksum = fields.string("checksum").filter(|_| fields.text("checksumkind") == Some("CSK_MD5"));
        let md5 = checksum.and_then(|digits| u128::from_str_radix(str::from_utf8(&digits).ok()?, 16).ok());
        Some(SourceFile {
            name: fields.string("filename")?,
            directory: fields.string("directory").unwrap_or_default(),
            md5: md5.map(u128::to_be_bytes),
        })
    }

    /// The file of the lines in a scope.
    pub fn file_of(&self, scope: NodeRef<'a>) -> Option<SourceFile<'a>> {
        self.file(self.fields(scope).node("file")?)
    }

    /// The function that a local scope is, or is in.
    pub fn subprogram_of(&self, scope: NodeRef<'a>) -> Option<NodeRef<'a>> {
        let scopes = std::iter::successors(Some(scope), |&scope| self.fields(scope).node("scope"));
        scopes.take(MAX_DEPTH).find(|&scope| self.fields(scope).kind == "DISubprogram")
    }
}
