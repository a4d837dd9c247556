//! The metadata of a unit that has none of its own, as LLVM's text: one node for all the [`Composed`] ones that are equal.

use std::fmt::Write;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::source::file_node;
use crate::{Composed, Marks, Node};

/// The number of the compile unit.
pub(crate) const UNIT: u32 = 0;
const VERSION: u32 = 1;

pub struct Synthesis {
    text: String,
    numbers: FxHashMap<Arc<Composed>, u32>,
}

impl Synthesis {
    /// Takes the unit's file.
    pub fn new(name: &[u8], directory: &[u8]) -> Synthesis {
        let mut synthesis = Synthesis { text: String::new(), numbers: FxHashMap::default() };
        let file = synthesis.number(&file_node(name, directory));
        // A debugger takes the syntax of expressions from the language, and C's is the nearest.
        _ = writeln!(
            synthesis.text,
            "!{UNIT} = !DICompileUnit(language: DW_LANG_C99, file: !{file}, producer: \"resparc\", emissionKind: FullDebug)\n\
             !{VERSION} = !{{i32 7, !\"Dwarf Version\", i32 5}}\n\
             !llvm.dbg.cu = !{{!{UNIT}}}\n\
             !llvm.module.flags = !{{!{VERSION}}}"
        );
        synthesis
    }

    /// Makes a function's marks refer to the text.
    pub fn add(&mut self, marks: &mut Marks) {
        let locations =
            marks.locations.iter_mut().flatten().chain(&mut marks.inlinings).map(|it| &mut it.node);
        let records =
            marks.records.iter_mut().flat_map(|record| [&mut record.variable, &mut record.location.node]);
        for node in marks.subprogram.iter_mut().chain(locations).chain(records) {
            *node = Node::Numbered(self.number(node));
        }
    }

    pub fn into_text(self) -> String {
        self.text
    }

    fn number(&mut self, node: &Node) -> u32 {
        let Node::Composed(node) = node else { unreachable!("a unit has metadata of its own or none") };
        if let Some(&number) = self.numbers.get(node) {
            return number;
        }
        let references =
            node.references.iter().map(|(field, other)| format!(", {field}: !{}", self.number(other)));
        let (references, number) = (String::from_iter(references), VERSION + 1 + self.numbers.len() as u32);
        _ = writeln!(self.text, "!{number} = !{}{references})", node.head);
        self.numbers.insert(node.clone(), number);
        number
    }
}
