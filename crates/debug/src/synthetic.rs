//! Metadata for a language that has none: what a front end would have written for a file of RTL.

use std::fmt::{Display, Write};
use std::path::Path;

use base::IndexVec;
use rtl::{Class, Origin, Type};
use rustc_hash::FxHashMap;

use crate::{Location, Marks, Node};

const FILE: u32 = 0;
const UNIT: u32 = 1;

pub struct Synthesis {
    text: String,
    count: u32,
    types: FxHashMap<Type, u32>,
}

pub struct Routine<'a> {
    pub name: &'a [u8],
    pub is_local: bool,
    pub result: Option<Type>,
    /// Lines and columns, counted from one.
    pub origins: IndexVec<Origin, (u32, u32)>,
}

pub struct NamedCell<'a> {
    pub name: &'a [u8],
    pub ty: Type,
    pub line: u32,
    /// For a parameter, its position.
    pub parameter: Option<usize>,
}

impl Synthesis {
    pub fn new(path: &Path) -> Synthesis {
        let mut synthesis = Synthesis { text: String::new(), count: 0, types: FxHashMap::default() };
        let [name, directory] = [path.file_name(), path.parent().map(Path::as_os_str)]
            .map(|part| quoted(part.unwrap_or_default().as_encoded_bytes()));
        synthesis.add(format_args!("!DIFile(filename: {name}, directory: {directory})"));
        // A debugger takes the syntax of expressions from the language, and C's is the nearest.
        synthesis.add(format_args!(
            "!DICompileUnit(language: DW_LANG_C99, file: !{FILE}, producer: \"resparc\", emissionKind: FullDebug)"
        ));
        let flag = synthesis.add("!{i32 7, !\"Dwarf Version\", i32 5}");
        _ = writeln!(synthesis.text, "!llvm.dbg.cu = !{{!{UNIT}}}\n!llvm.module.flags = !{{!{flag}}}");
        synthesis
    }

    /// Completes marks that have only records, whose variables are numbered as `cells` are.
    pub fn function(&mut self, routine: &Routine, cells: &[NamedCell], marks: &mut Marks) {
        let (name, line) = (quoted(routine.name), routine.origins[Origin::HEADER].0);
        let result = routine.result.map_or("null".into(), |ty| format!("!{}", self.ty(ty)));
        let function = self.add(format_args!(
            "!DISubprogram(name: {name}, file: !{FILE}, line: {line}, unit: !{UNIT}, isLocal: {}, \
             type: !DISubroutineType(types: !{{{result}}}))",
            routine.is_local
        ));
        let locate = |&(line, column): &(u32, u32)| {
            let node =
                self.add(format_args!("!DILocation(line: {line}, column: {column}, scope: !{function})"));
            Some(Location { node: Node::Numbered(node), inlining: None })
        };
        marks.subprogram = Some(Node::Numbered(function));
        marks.locations = routine.origins.iter().map(locate).collect();
        let Some(header) = marks.locations[Origin::HEADER].take() else { return };

        marks.records.retain_mut(|record| {
            let Node::Numbered(position) = record.variable else { return false };
            let cell = &cells[position as usize];
            let (name, ty, line) = (quoted(cell.name), self.ty(cell.ty), cell.line);
            let argument = cell.parameter.map_or(0, |position| position + 1);
            record.location = header.clone();
            record.variable = Node::Numbered(self.add(format_args!(
                "!DILocalVariable(name: {name}, arg: {argument}, scope: !{function}, file: !{FILE}, line: {line}, \
                 type: !{ty})"
            )));
            !cell.name.is_empty() && matches!(cell.ty.class(), Class::Int | Class::Float)
        });
    }

    pub fn into_text(self) -> String {
        self.text
    }

    /// Integers have no sign, and show as signed.
    fn ty(&mut self, ty: Type) -> u32 {
        if let Some(&node) = self.types.get(&ty) {
            return node;
        }
        let (bits, lanes) = (ty.total_bits(), ty.lanes());
        let node = if ty.is_vector() && ty.bits().is_multiple_of(8) {
            let element = self.ty(ty.element());
            self.add(format_args!(
                "!DICompositeType(tag: DW_TAG_array_type, baseType: !{element}, size: {bits}, flags: DIFlagVector, \
                 elements: !{{!DISubrange(count: {lanes})}})"
            ))
        } else {
            let encoding = match ty.class() {
                Class::Float => "float",
                _ if ty == Type::BOOL => "boolean",
                _ => "signed",
            };
            self.add(format_args!("!DIBasicType(name: \"{ty}\", size: {bits}, encoding: DW_ATE_{encoding})"))
        };
        self.types.insert(ty, node);
        node
    }

    fn add(&mut self, node: impl Display) -> u32 {
        _ = writeln!(self.text, "!{} = {node}", self.count);
        self.count += 1;
        self.count - 1
    }
}

fn quoted(bytes: &[u8]) -> String {
    let escaped = bytes.iter().map(|&byte| match byte {
        b' '..=b'~' if !matches!(byte, b'"' | b'\\') => char::from(byte).into(),
        _ => format!("\\{byte:02X}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
