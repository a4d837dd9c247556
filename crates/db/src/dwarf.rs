//! Debug information goes in last, as symbols do. No query reads the module's metadata, so an edit to that compiles
//! no function, and every build describes the file as it is now.

use std::path::Path;
use std::sync::Arc;

use ::rtl::unit::{Global, Linkage};
use debug::metadata::Metadata;
use debug::synthetic::{NamedCell, Routine, Synthesis};
use debug::{Marks, Variable};
use line_index::LineIndex;
use rayon::prelude::*;
use syntax::{ItemKind, Namespace, TextRange};

use crate::input::{Entry, Item, Settings, Space};
use crate::queries::{Faults, Part, passed, rtl};
use crate::{Database, Diagnostic, Language};

/// What a function's own text adds to its code.
pub(crate) type Traces = Option<Marks>;

pub(crate) fn traces(db: &Database, item: Item) -> Result<Traces, Faults> {
    if item.kind(db) != ItemKind::Function {
        return Ok(None);
    }
    Ok(passed(rtl(db, item))?.source_map.marks.clone())
}

impl Database {
    pub(crate) fn wants_dwarf(&self) -> bool {
        match self.language() {
            Language::Llvm => {
                self.file.directory.first(Space::Named(Namespace::Metadata), b"llvm.dbg.cu").is_some()
            }
            Language::Rtl => Settings::get(self).options(self).debug_path.is_some(),
        }
    }

    /// Takes a part and traces for each entry.
    pub(crate) fn dwarf(
        &self,
        unit: &elf::Unit,
        parts: &[Option<Arc<Part>>],
        traces: &[Traces],
    ) -> Result<Option<elf::Dwarf>, Vec<Diagnostic>> {
        let (mut functions, mut globals) = (Vec::new(), Vec::new());
        for ((entry, part), traces) in self.entries().iter().zip(parts).zip(traces) {
            match part.as_deref() {
                Some(Part::Function { code, target, .. }) => functions.push((entry, traces, code, target)),
                Some(Part::Global(Global::Data(header, _))) => {
                    globals.push((&header.name, &self.text()[entry.outline.range]))
                }
                _ => {}
            }
        }
        let transfers: Vec<_> =
            functions.par_iter().map(|(_, _, code, target)| sparc::transfers(code, target)).collect();
        let write = |metadata: &Metadata, described: &[(&Marks, Vec<Variable>)], globals| {
            let described = described.iter().zip(&transfers);
            let functions: Vec<_> = described
                .map(|((marks, variables), transfers)| debug::dwarf::Function { marks, variables, transfers })
                .collect();
            debug::dwarf::write(metadata, unit, &functions, globals).map_err(|error| {
                vec![Diagnostic::new(None, format!("cannot write the debug information: {error}"))]
            })
        };

        if let Some(path) = &Settings::get(self).options(self).debug_path
            && self.language() == Language::Rtl
        {
            let (text, described) =
                self.synthesize(path, functions.iter().map(|&(entry, traces, ..)| (entry, traces)));
            let described: Vec<_> =
                described.iter().map(|(marks, variables)| (marks, variables.clone())).collect();
            return write(&Metadata::new(&text, &Language::Llvm.outline(&text)), &described, &[]);
        }
        let (metadata, unmarked) = (Metadata::new(self.text(), self.outline()), Marks::default());
        let described = functions.par_iter().map(|(_, traces, ..)| match traces {
            Some(marks) => (marks, Vec::new()),
            None => (&unmarked, Vec::new()),
        });
        write(&metadata, &described.collect::<Vec<_>>(), &globals)
    }

    /// The metadata that a file of RTL lacks, and each function in its terms.
    fn synthesize<'a>(
        &self,
        path: &Path,
        functions: impl Iterator<Item = (&'a Entry, &'a Traces)>,
    ) -> (String, Vec<(Marks, Vec<Variable>)>) {
        let (mut synthesis, lines) = (Synthesis::new(path), LineIndex::new(self.text()));
        let describe = |(entry, _traces): (&Entry, &Traces)| {
            let Ok(lowered) = rtl(self, entry.item) else { return Default::default() };
            let (function, map) = (lowered.body.function(self), &lowered.source_map);
            let position = |range: &TextRange| {
                let position = lines.line_col(entry.outline.range.start() + range.start());
                (position.line + 1, position.col + 1)
            };
            let results = &function.params[function.signature.results];
            let routine = Routine {
                name: lowered.header.name.bytes(),
                is_local: matches!(lowered.header.linkage, Linkage::Private | Linkage::Internal),
                result: results.first().filter(|_| results.len() == 1).map(|result| result.ty),
                origins: map.origins.iter().map(position).collect(),
            };
            let cells = map.values.iter().map(|value| NamedCell {
                name: entry.item.text(self)[value.name].as_bytes(),
                ty: function.cells.ty(value.cells.start),
                line: position(&value.name).0,
                parameter: function.param_cells.iter().position(|&cell| cell == value.cells.start),
            });
            let (marks, _nodes) = synthesis.function(&routine, &cells.collect::<Vec<_>>());
            (marks, Vec::new())
        };
        let described = functions.map(describe).collect();
        (synthesis.into_text(), described)
    }
}
