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
        let present =
            self.entries().iter().zip(parts).filter_map(|(entry, part)| Some((entry, part.as_deref()?)));
        let target = unit_target(present.clone(), target);
        let mut targets = present.clone().filter_map(|(_, part)| function_target(part));
        let mut options = options::object_options(self, &target);
        options.v9 |= targets.any(|target| target.has(Features::V9));
        let written = Bug::catch(|| {
            let assembly = ModuleAssembly::new(present.clone()).assemble(&target)?;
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

/// clang names the processor only in attributes, which are the same for most functions.
pub(crate) fn unit_target<'a>(
    mut parts: impl Iterator<Item = (&'a Entry, &'a Part)>,
    default: Target,
) -> Target {
    parts.find_map(|(_, part)| function_target(part)).unwrap_or(default)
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

    pub fn assemble(&self, target: &Target) -> Result<Option<elf::Code>, Vec<Diagnostic>> {
        let code = (!self.text.is_empty()).then(|| sparc::assembler::module(&self.text, target)).transpose();
        code.map_err(|error| vec![Diagnostic::new(self.entry_at(error.offset), error.message)])
    }

    pub fn entry_at(&self, offset: usize) -> Option<&'a Entry> {
        let after = self.starts.partition_point(|&(start, _)| start <= offset);
        self.starts[..after].last().map(|&(_, entry)| entry)
    }
}
