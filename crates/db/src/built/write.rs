//! Spells a built unit out: as an object or assembly, with its DWARF, or as RTL.

use std::path::Path;
use std::sync::Arc;

use debug::Tracks;
use debug::metadata::Metadata;
use debug::synthetic::Synthesis;
use rtl::print::{Declared, Names};
use rtl::unit::{Global, Name, Reference, SymbolKind};

use super::function::{Source, compile, lowered};
use super::{BuiltFault, BuiltUnit, Definition, Member, Members};
use crate::build::dwarf::split;
use crate::build::unit::{Writer, unit, unit_target};
use crate::lowered::Part;
use crate::module::known_target;
use crate::places::track;
use crate::present::rtl_text;
use crate::stage::Bug;
use crate::{Database, Language};

type Written<T> = Result<T, Vec<BuiltFault>>;

impl BuiltUnit {
    pub(super) fn write<T>(&self, write: Writer<T>) -> Written<T> {
        let (declarations, faults) = self.declarations();
        let members = &self.members;
        let results =
            self.each_function(|db, source| Ok((compile(db, source)?, tracks(db, members, source)?)));
        let (functions, tracks): (Vec<_>, Vec<_>) = all(results, faults)?.into_iter().unzip();
        let declarations =
            declarations.iter().map(|symbol| Part::Global(Global::Declaration(symbol.header.clone())));
        let others: Vec<Part> =
            self.directives.iter().cloned().map(Part::Global).chain(declarations).collect();
        let parts = functions
            .iter()
            .map(|part| &**part)
            .chain(self.members.values().filter_map(Member::global))
            .chain(&others);
        let written = Bug::catch(|| {
            let assembly = self.assemble(&unit_target(&self.db, parts.clone()))?;
            let unit = elf::Unit { assembly: assembly.as_ref(), ..unit(&self.db, parts.clone()) };
            let dwarf = self.dwarf(&unit, &functions, tracks.clone())?;
            write(&elf::Unit { dwarf: dwarf.as_ref(), ..unit }).map_err(|errors| {
                errors
                    .into_iter()
                    .map(|error| BuiltFault::new(error.symbol, error.kind.to_string()))
                    .collect()
            })
        });
        written.map_err(|bug| vec![BuiltFault::internal(None, bug)])?
    }

    fn assemble(&self, target: &crate::Target) -> Written<Option<elf::Code>> {
        let text = self.module_assembly();
        let code = (!text.is_empty())
            .then(|| sparc::assembler::module_with(&text, target, self.db.assembly_context()));
        code.transpose().map_err(|error| {
            vec![BuiltFault::new(None, format!("in the unit's assembly: {}", error.message))]
        })
    }

    fn dwarf(
        &self,
        unit: &elf::Unit,
        functions: &[Arc<Part>],
        mut tracks: Vec<Option<Tracks>>,
    ) -> Written<Option<elf::Dwarf>> {
        if tracks.iter().all(Option::is_none) {
            return Ok(None);
        }
        let [name, directory] = split(Path::new(&self.name));
        let mut synthesis = Synthesis::new(name, directory);
        tracks.iter_mut().flatten().for_each(|tracks| synthesis.add(&mut tracks.marks));
        let text = synthesis.into_text();
        let functions = functions.iter().zip(&tracks).filter_map(|(part, tracks)| {
            let Part::Function { code, target, .. } = &**part else { return None };
            Some(debug::dwarf::Function {
                tracks: tracks.as_ref(),
                transfers: sparc::transfers(code, target),
            })
        });
        let metadata = Metadata::new(&text, &Language::Llvm.outline(&text));
        debug::dwarf::write(&metadata, unit, &functions.collect::<Vec<_>>(), &[]).map_err(|error| {
            vec![BuiltFault::new(None, format!("cannot write the debug information: {error}"))]
        })
    }

    /// The functions are as the optimiser leaves them, if that runs.
    pub(super) fn print(&self) -> Written<String> {
        let (declarations, faults) = self.declarations();
        let members = &self.members;
        let functions = all(self.each_function(|db, source| print_function(db, members, source)), faults)?;
        let declarations = declarations
            .iter()
            .map(|it| rtl::print::global(&Global::Declaration(it.header.clone()), it.stated));
        let globals = self.members.values().filter_map(|member| match &member.definition {
            Definition::Global(part, stated) if let Part::Global(global) = &**part => {
                Some(rtl::print::global(global, *stated))
            }
            _ => None,
        });
        let directives = self.directives.iter().map(|global| rtl::print::global(global, Default::default()));
        let head: String = rtl_text::target(&self.db)
            .into_iter()
            .chain(declarations)
            .chain(globals)
            .chain(directives)
            .collect();
        Ok(Vec::from_iter([head].into_iter().filter(|head| !head.is_empty()).chain(functions)).join("\n"))
    }
}

/// The results, unless there are faults among them or beside them.
fn all<T>(results: Vec<Result<T, BuiltFault>>, mut faults: Vec<BuiltFault>) -> Written<Vec<T>> {
    let passed =
        results.into_iter().filter_map(|result| result.map_err(|fault| faults.push(fault)).ok()).collect();
    faults.sort_by(|left, right| left.symbol.cmp(&right.symbol));
    if faults.is_empty() { Ok(passed) } else { Err(faults) }
}

fn tracks(db: &Database, members: &Members, source: Source) -> Result<Option<Tracks>, rtl::Problem> {
    if source.built(db).marks.is_none() {
        return Ok(None);
    }
    let (lowered, _) = lowered(db, source, |name| members.get(name)?.source()?.built(db).marks.as_ref())?;
    lowered.source_map.marks.clone().map(|marks| track(db, &lowered, marks)).transpose()
}

fn print_function(db: &Database, members: &Members, source: Source) -> Result<String, rtl::Problem> {
    let (built, (lowered, text)) = (source.built(db), lowered(db, source, |_| None)?);
    let forms = lowered.bindings.symbols.iter().map(|reference| match reference {
        Reference::Symbol(name) => declared(db, members, name),
        Reference::Label { .. } => Declared::Other,
    });
    let names = Names {
        stated: built.symbol.stated,
        declared: forms.collect(),
        word: Some(known_target(db).platform.word()),
        ..rtl_text::own_names(&lowered, &text)
    };
    Ok(rtl::print::function(rtl_text::as_written(&lowered), &names))
}

fn declared(db: &Database, members: &Members, name: &Name) -> Declared {
    let member = members.get(name);
    match member.and_then(Member::source).map(|source| &source.built(db).function) {
        Some(function) => Declared::function(function, function.signature),
        None if member
            .is_some_and(|it| matches!(it.kind(), SymbolKind::Object | SymbolKind::ThreadLocal)) =>
        {
            Declared::Other
        }
        None => Declared::Open,
    }
}
