//! Describes a source that has no metadata: a client's language, or a file of RTL.
//!
//! What a front end would have written becomes [composed nodes](Composed), which hold all that they refer to. So a
//! function's [`Marks`] depend on no other function, and [`crate::synthetic`] numbers them once the unit is whole.

use std::sync::Arc;

use rtl::unit::{Header, Linkage};
use rtl::{Cell, Class, Function, Origin, Type, named_enum};

use crate::synthetic::UNIT;
use crate::{Composed, Expression, Location, Marks, Node, Operand, Record, RecordKind, Step};

/// A node is hashed and dropped by recursion.
pub const MOST_SCOPE_DEPTH: usize = 256;

named_enum! {
    /// How a debugger shows a value's bits.
    pub enum Encoding {
        Signed = "signed",
        Unsigned = "unsigned",
        Boolean = "boolean",
        Character = "character",
        Address = "address",
        Float = "float",
    }
}

pub struct Routine<'a> {
    /// In the source.
    pub name: &'a [u8],
    pub header: &'a Header,
    pub function: &'a Function,
    pub line: u32,
}

pub struct Variable<'a> {
    pub name: &'a [u8],
    pub cell: Cell,
    pub line: u32,
    /// For a parameter, its position.
    pub parameter: Option<usize>,
    /// Its type, if the cell has only its address.
    pub stored: Option<Type>,
    /// The name of its type, in place of RTL's.
    pub shown_as: Option<(Box<str>, Encoding)>,
}

/// A function or a block of one, with the file that its lines are in.
#[derive(Clone)]
pub struct Scope {
    node: Node,
    file: Node,
    /// How many blocks it lies in, with itself.
    pub depth: usize,
}

impl Scope {
    /// Without a directory, a relative path counts from the unit's.
    pub fn function(
        Routine { name, header, function, line }: &Routine,
        file: &[u8],
        directory: &[u8],
    ) -> Scope {
        let result = match function.params[function.signature.results] {
            [only] => plain_type(only.ty),
            _ => "null".into(),
        };
        // The symbol only keeps apart two functions with one name.
        let head = format!(
            "DISubprogram(name: {}, symbol: {}, line: {line}, unit: !{UNIT}, isLocal: {}, \
             type: !DISubroutineType(types: !{{{result}}})",
            quoted(name),
            quoted(header.name.bytes()),
            matches!(header.linkage, Linkage::Private | Linkage::Internal),
        );
        let file = file_node(file, directory);
        Scope { node: composed(head, [("file", &file)]), file, depth: 0 }
    }

    /// For a function: those that say nothing of its statements and variables yet.
    pub fn marks(&self) -> Marks {
        Marks { subprogram: Some(self.node.clone()), ..Marks::default() }
    }

    /// One inside this. No other block of the function may have its number.
    pub fn block(&self, number: usize) -> Scope {
        let node = composed(
            format!("DILexicalBlock(number: {number}"),
            [("scope", &self.node), ("file", &self.file)],
        );
        Scope { node, file: self.file.clone(), depth: self.depth + 1 }
    }

    /// The same scope, for lines of another file.
    pub fn in_file(&self, path: &[u8]) -> Scope {
        let file = file_node(path, b"");
        let node =
            composed("DILexicalBlockFile(discriminator: 0".into(), [("scope", &self.node), ("file", &file)]);
        Scope { node, file, depth: self.depth }
    }

    /// Both count from one. Column zero is the whole line.
    pub fn location(&self, line: u32, column: u32) -> Location {
        let node = composed(format!("DILocation(line: {line}, column: {column}"), [("scope", &self.node)]);
        Location { node, inlining: None }
    }

    /// One that follows its cell throughout the scope.
    pub fn variable(
        &self,
        variable: &Variable,
        function: &Function,
        word: Type,
    ) -> Result<Record, &'static str> {
        let Variable { name, cell, line, parameter, stored, shown_as } = variable;
        let ty = stored.unwrap_or(function.cells.ty(*cell));
        if !ty.is_int() && !ty.is_float() {
            return Err("a debugger cannot show condition codes");
        } else if stored.is_some() && function.cells.ty(*cell) != word {
            return Err("a stored variable's cell holds its address, so it must be a word");
        }
        let ty = shown_as
            .as_ref()
            .map_or_else(|| plain_type(ty), |(name, encoding)| named_type(name, ty, *encoding));
        let ty = composed(ty[1..ty.len() - 1].into(), []);
        let argument = parameter.filter(|_| self.depth == 0).map_or(0, |position| position + 1);
        let head = format!(
            "DILocalVariable(name: {}, arg: {argument}, line: {line}, cell: {}",
            quoted(name),
            cell.index()
        );
        Ok(Record {
            before: Origin::HEADER,
            kind: RecordKind::Throughout,
            variable: composed(head, [("scope", &self.node), ("file", &self.file), ("type", &ty)]),
            location: self.location(*line, 0),
            // A step, even one that does nothing, says that the cell holds an address.
            expression: Expression {
                steps: Vec::from_iter(stored.map(|_| Step::Offset(0))),
                ..Expression::default()
            },
            operands: vec![Operand::Cell(*cell)],
            guards: Vec::new(),
        })
    }
}

pub(crate) fn file_node(name: &[u8], directory: &[u8]) -> Node {
    composed(format!("DIFile(filename: {}, directory: {}", quoted(name), quoted(directory)), [])
}

fn composed<const N: usize>(head: String, references: [(&str, &Node); N]) -> Node {
    let references = references.into_iter().map(|(field, node)| (field.into(), node.clone())).collect();
    Node::Composed(Arc::new(Composed { head: head.into(), references }))
}

/// Integers have no sign, and show as signed.
fn plain_type(ty: Type) -> String {
    if ty.is_vector() && ty.bits().is_multiple_of(8) {
        return format!(
            "!DICompositeType(tag: DW_TAG_array_type, baseType: {}, size: {}, flags: DIFlagVector, \
             elements: !{{!DISubrange(count: {})}})",
            plain_type(ty.element()),
            ty.total_bits(),
            ty.lanes()
        );
    }
    let encoding = match ty.class() {
        Class::Float => Encoding::Float,
        _ if ty == Type::BOOL => Encoding::Boolean,
        _ => Encoding::Signed,
    };
    named_type(&ty.to_string(), ty, encoding)
}

fn named_type(name: &str, ty: Type, encoding: Encoding) -> String {
    let (name, bits) = (quoted(name.as_bytes()), ty.total_bits());
    let encoding = match encoding {
        Encoding::Character if bits == 8 => "unsigned_char",
        Encoding::Character => "UTF",
        _ => encoding.name(),
    };
    format!("!DIBasicType(name: {name}, size: {bits}, encoding: DW_ATE_{encoding})")
}

fn quoted(bytes: &[u8]) -> String {
    let escaped = bytes.iter().map(|&byte| match byte {
        b' '..=b'~' if !matches!(byte, b'"' | b'\\') => char::from(byte).into(),
        _ => format!("\\{byte:02X}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
