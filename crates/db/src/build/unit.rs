//! Puts the items' parts together as one unit.

use std::sync::Arc;

use rtl::unit::Global;
use sparc::isa::Features;

use super::dwarf::{ItemTracks, dwarf};
use super::locate::Locator;
use crate::Target;
use crate::database::Database;
use crate::diagnostic::Diagnostic;
use crate::input::Entry;
use crate::lowered::Part;
use crate::module::{known_target, object_options};
use crate::stage::Bug;

/// Spells a unit out, as an object or as assembly.
pub(crate) type Writer<T> = fn(&elf::Unit) -> Result<T, Vec<elf::Error>>;

/// Takes a part for each entry, and its tracks if there is to be debug information.
pub(super) fn write<T>(
    db: &Database,
    parts: &[Option<Arc<Part>>],
    tracks: Option<&[ItemTracks]>,
    write: Writer<T>,
) -> Result<T, Vec<Diagnostic>> {
    let present = || parts.iter().flatten().map(|part| &**part);
    let written = Bug::catch(|| {
        let placed =
            db.entries().iter().zip(parts).filter_map(|(entry, part)| Some((entry, part.as_deref()?)));
        let assembly = ModuleAssembly::new(placed).assemble(db, &unit_target(db, present()))?;
        let unit = elf::Unit { assembly: assembly.as_ref(), ..unit(db, present()) };
        let dwarf = tracks.map_or(Ok(None), |tracks| dwarf(db, &unit, parts, tracks))?;
        write(&elf::Unit { dwarf: dwarf.as_ref(), ..unit }).map_err(|errors| {
            let locator = Locator::new(db);
            errors.iter().map(|error| locator.layout_error(error)).collect()
        })
    });
    written.map_err(|bug| vec![Diagnostic::internal(db.text(), None, bug)])?
}

pub(crate) fn unit<'a>(db: &Database, parts: impl Iterator<Item = &'a Part> + Clone) -> elf::Unit<'a> {
    let options = object_options(db, &unit_target(db, parts.clone()));
    let mut unit =
        elf::Unit { options, functions: Vec::new(), globals: Vec::new(), assembly: None, dwarf: None };
    for part in parts {
        match part {
            Part::Function { header, bindings, code, target, .. } => {
                unit.options.v9 |= target.has(Features::V9);
                unit.functions.push(elf::Function { header, bindings, code });
            }
            Part::Global(global) => unit.globals.push(global),
        }
    }
    unit
}

/// clang names the processor only in attributes, which are the same for most functions.
pub(crate) fn unit_target<'a>(db: &Database, mut parts: impl Iterator<Item = &'a Part>) -> Target {
    parts.find_map(function_target).unwrap_or_else(|| known_target(db))
}

fn function_target(part: &Part) -> Option<Target> {
    match *part {
        Part::Function { target, .. } => Some(target),
        Part::Global(_) => None,
    }
}

/// The items of module-level assembly are the lines of one text.
pub(crate) struct ModuleAssembly<'a> {
    pub text: String,
    starts: Vec<(usize, &'a Entry)>,
}

impl<'a> ModuleAssembly<'a> {
    pub fn new(parts: impl Iterator<Item = (&'a Entry, &'a Part)>) -> ModuleAssembly<'a> {
        let (mut text, mut starts) = (String::new(), Vec::new());
        for (entry, part) in parts {
            if let Part::Global(Global::Assembly(lines)) = part {
                starts.push((text.len(), entry));
                text.extend([lines, "\n"]);
            }
        }
        ModuleAssembly { text, starts }
    }

    pub fn assemble(&self, db: &Database, target: &Target) -> Result<Option<elf::Code>, Vec<Diagnostic>> {
        let code = (!self.text.is_empty())
            .then(|| sparc::assembler::module_with(&self.text, target, db.assembly_context()))
            .transpose();
        code.map_err(|error| vec![Diagnostic::new(self.entry_at(error.offset), error.message)])
    }

    pub fn entry_at(&self, offset: usize) -> Option<&'a Entry> {
        let after = self.starts.partition_point(|&(start, _)| start <= offset);
        self.starts[..after].last().map(|&(_, entry)| entry)
    }
}
