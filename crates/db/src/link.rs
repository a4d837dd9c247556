//! Puts the items' parts together as one unit.

use std::sync::Arc;

use rtl::unit::Global;
use sparc::isa::Features;

use crate::diagnostic::Locator;
use crate::dwarf::ItemTracks;
use crate::input::Entry;
use crate::queries::Part;
use crate::stage::Bug;
use crate::{Database, Diagnostic, Target, options};

/// Spells a unit out, as an object or as assembly.
pub(crate) type Writer<T> = fn(&elf::Unit) -> Result<T, Vec<elf::Error>>;

impl Database {
    /// Takes a part for each entry, and its tracks if there is to be debug information.
    pub(crate) fn link<T>(
        &self,
        target: Target,
        parts: &[Option<Arc<Part>>],
        tracks: Option<&[ItemTracks]>,
        write: Writer<T>,
    ) -> Result<T, Vec<Diagnostic>> {
        // clang names the processor only in attributes, which are the same for most functions.
        let mut targets = parts.iter().flatten().filter_map(|part| match **part {
            Part::Function { target, .. } => Some(target),
            Part::Global(_) => None,
        });
        let target = targets.clone().next().unwrap_or(target);
        let mut options = options::object_options(self, &target);
        options.v9 |= targets.any(|target| target.has(Features::V9));
        let written = Bug::catch(|| {
            let assembly = assemble(self.entries(), parts, &target)?;
            let unit = unit(parts, assembly.as_ref(), options);
            let dwarf = tracks.map_or(Ok(None), |tracks| self.dwarf(&unit, parts, tracks))?;
            write(&elf::Unit { dwarf: dwarf.as_ref(), ..unit }).map_err(|errors| {
                let locator = Locator::new(self);
                errors.iter().map(|error| locator.layout_error(error)).collect()
            })
        });
        written.map_err(|bug| vec![Diagnostic::internal(self, None, bug)])?
    }
}

fn unit<'a>(
    parts: &'a [Option<Arc<Part>>],
    assembly: Option<&'a elf::Code>,
    options: elf::Options,
) -> elf::Unit<'a> {
    let mut unit = elf::Unit { options, functions: Vec::new(), globals: Vec::new(), assembly, dwarf: None };
    for part in parts.iter().flatten() {
        match &**part {
            Part::Function { header, bindings, code, .. } => {
                unit.functions.push(elf::Function { header, bindings, code })
            }
            Part::Global(global) => unit.globals.push(global),
        }
    }
    unit
}

/// The items of module-level assembly are the lines of one text.
fn assemble(
    entries: &[Entry],
    parts: &[Option<Arc<Part>>],
    target: &Target,
) -> Result<Option<elf::Code>, Vec<Diagnostic>> {
    let (mut text, mut starts) = (String::new(), Vec::new());
    for (entry, part) in entries.iter().zip(parts) {
        if let Some(Part::Global(Global::Assembly(lines))) = part.as_deref() {
            starts.push((text.len(), entry));
            text.extend([lines, "\n"]);
        }
    }
    (!text.is_empty()).then(|| sparc::assembler::module(&text, target)).transpose().map_err(|error| {
        let entry = starts.iter().rfind(|(start, _)| *start <= error.offset).map(|(_, entry)| *entry);
        vec![Diagnostic::new(entry, error.message)]
    })
}
