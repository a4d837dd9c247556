//! The long-lived compiler.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use db::{BuiltFault, BuiltUnit, Database, Language, MAX_FILE_BYTES, Novelty, Retention, Stage};
use rtl::Origin;
use rtl::unit::Name;
use syntax::{TextRange, TextSize};

use crate::function::Provenance;
use crate::item::lower_directives;
use crate::{Allocation, Diagnostic, Directive, Error, Function, Item, Machine, Options, Result};

/// Holds named units, and keeps what it has compiled for as long as it is still valid.
///
/// A unit is either text or built items. Edits are cheap: work happens when a result is asked for, in parallel.
/// The result after any edits equals that of a new compiler, byte for byte.
///
/// ```
/// # use resparc::{Compiler, Options};
/// let mut compiler = Compiler::new(Options::new())?;
/// let text = "define i64 @one() { ret i64 1 }\ndefine i64 @two() { ret i64 3 }\n";
/// compiler.set_text("numbers.ll", text)?;
/// assert_eq!(compiler.recompiled("numbers.ll")?, ["one", "two"]);
///
/// let at = text.find('3').unwrap();
/// compiler.edit("numbers.ll", at..at + 1, "2")?;
/// let object = compiler.object("numbers.ll")?;
/// assert_eq!(compiler.recompiled("numbers.ll")?, ["two"]);
/// # Ok::<(), resparc::Error>(())
/// ```
pub struct Compiler {
    options: Options,
    machine: Machine,
    units: HashMap<String, Unit>,
    threads: rayon::ThreadPool,
}

struct Unit {
    contents: Contents,
    novelty: Novelty,
}

enum Contents {
    Text(Database),
    Built(BuiltUnit, Provenances),
}

type Provenances = HashMap<Name, Arc<Provenance>>;

impl Compiler {
    /// Has no units yet. Fails if the options name no machine that is supported.
    pub fn new(options: Options) -> Result<Compiler> {
        let target =
            Database::new(options.inner.clone(), Retention::ForEdits).target().map_err(Error::in_text)?;
        let threads = db::thread_pool(options.jobs);
        let threads = threads.map_err(|error| Error::new(format!("cannot start threads: {error}")))?;
        Ok(Compiler { options, machine: Machine(target), units: HashMap::new(), threads })
    }

    /// The machine that the options choose, for which functions are built.
    pub fn machine(&self) -> Machine {
        self.machine
    }

    /// Makes a unit of text, or replaces all of its text. It is RTL if the unit's name ends in `.rtl`, and
    /// otherwise LLVM IR. No file is read, and faults in the text show only in the unit's results.
    pub fn set_text(&mut self, unit: &str, text: impl Into<String>) -> Result<()> {
        let text = text.into();
        if text.len() as u64 > MAX_FILE_BYTES {
            return Err(too_large(unit));
        }
        let language = if unit.ends_with(".rtl") { Language::Rtl } else { Language::Llvm };
        let new = |options: db::Options| {
            let debug_path = options.debug_path.as_ref().map(|_| unit.into());
            Contents::Text(Database::new(
                db::Options { language, debug_path, ..options },
                Retention::ForEdits,
            ))
        };
        let Contents::Text(database) = self.contents_or(unit, new) else { return Err(not_text(unit)) };
        database.set_text(text);
        Ok(())
    }

    /// Replaces some bytes of a unit's text.
    pub fn edit(&mut self, unit: &str, span: Range<usize>, replacement: &str) -> Result<()> {
        let text = self.text(unit)?;
        if text.get(span.clone()).is_none() {
            return Err(Error::new(format!(
                "{span:?} is outside the text of `{unit}`, or splits a character"
            )));
        }
        if (text.len() - span.len() + replacement.len()) as u64 > MAX_FILE_BYTES {
            return Err(too_large(unit));
        }
        if let Some(Contents::Text(database)) = self.units.get_mut(unit).map(|unit| &mut unit.contents) {
            let size = |offset| TextSize::new(offset as u32);
            database.edit(TextRange::new(size(span.start), size(span.end)), replacement);
        }
        Ok(())
    }

    /// A unit's text, as edited.
    pub fn text(&self, unit: &str) -> Result<&str> {
        match &self.units.get(unit).ok_or_else(|| unknown(unit))?.contents {
            Contents::Text(database) => Ok(database.text()),
            Contents::Built(..) => Err(not_text(unit)),
        }
    }

    /// Adds a [`Function`], [`Data`](crate::Data) or an [`Alias`](crate::Alias) to a built unit, which is made if it is new.
    /// It replaces what had the same symbol name. The unit's items go into its object in the order of their names.
    pub fn define(&mut self, unit: &str, item: impl Into<Item>) -> Result<()> {
        let machine = self.machine;
        let (name, lowered) = match item.into() {
            Item::Function(function) => return self.define_function(unit, function),
            Item::Data(data) => (data.symbol.name().to_owned(), data.lower(machine)),
            Item::Alias(alias) => (alias.symbol.name().to_owned(), alias.lower()),
        };
        let (symbol, global, uses) = lowered.map_err(|error| error.within(&name, None))?;
        let (built, provenances) = self.built(unit)?;
        provenances.remove(&symbol.header.name);
        built.set_global(symbol, global, uses);
        Ok(())
    }

    /// Removes an item from a built unit, and says whether it was there.
    pub fn undefine(&mut self, unit: &str, symbol: &str) -> bool {
        let Some(Unit { contents: Contents::Built(built, provenances), .. }) = self.units.get_mut(unit)
        else {
            return false;
        };
        provenances.remove(&Name::new(symbol));
        built.remove(&Name::new(symbol))
    }

    /// Removes a unit and frees its memory, and says whether it was there.
    pub fn remove(&mut self, unit: &str) -> bool {
        self.units.remove(unit).is_some()
    }

    /// A unit as a relocatable ELF file, or else all of its faults.
    pub fn object(&mut self, unit: &str) -> Result<Vec<u8>> {
        self.with(unit, |unit| match &mut unit.contents {
            Contents::Text(database) => database.object().map_err(Error::in_text),
            Contents::Built(built, provenances) => {
                built.object().map_err(|faults| placed(faults, provenances))
            }
        })
    }

    /// A unit as text for GNU as, or else all of its faults.
    pub fn assembly(&mut self, unit: &str) -> Result<String> {
        self.with(unit, |unit| match &mut unit.contents {
            Contents::Text(database) => database.assembly().map_err(Error::in_text),
            Contents::Built(built, provenances) => {
                built.assembly().map_err(|faults| placed(faults, provenances))
            }
        })
    }

    /// All that keeps a unit from becoming an object.
    pub fn diagnostics(&mut self, unit: &str) -> Vec<Diagnostic> {
        self.object(unit).map_or_else(|error| error.diagnostics().to_vec(), |_| Vec::new())
    }

    /// What a unit's text asks to be warned of, such as a frame that is larger than its `warn-stack-size`.
    pub fn warnings(&mut self, unit: &str) -> Vec<Diagnostic> {
        let found = self.with(unit, |unit| {
            let Contents::Text(database) = &mut unit.contents else { return Ok(Vec::new()) };
            _ = database.object();
            Ok(database.take_warnings())
        });
        found.into_iter().flatten().map(Diagnostic::in_text).collect()
    }

    /// Where a function's values are. Faults in other functions do not matter.
    pub fn allocation(&mut self, unit: &str, function: &str) -> Result<Allocation> {
        self.with(unit, |unit| match &mut unit.contents {
            Contents::Text(database) => {
                let report = database.report(function).map_err(Error::in_text)?;
                Ok(Allocation::new(&report, |value| Some(value.span.clone())))
            }
            Contents::Built(built, provenances) => {
                let name = Name::new(function);
                let report = built.report(&name).map_err(|fault| placed(vec![fault], provenances))?;
                Ok(Allocation::of_built(report, &provenances[&name]))
            }
        })
    }

    /// Brings a unit up to date, and names the functions whose code was made since the last time that this was
    /// asked, in the unit's order. One that has a fault has no code.
    pub fn recompiled(&mut self, unit: &str) -> Result<Vec<String>> {
        self.with(unit, |unit| {
            let names = match &mut unit.contents {
                Contents::Text(database) => database.recompiled(&mut unit.novelty),
                Contents::Built(built, _) => built.recompiled(&mut unit.novelty),
            };
            Ok(names.iter().map(Name::to_string).collect())
        })
    }

    /// Replaces all that a built unit holds beside its named items. The unit is made if it is new.
    pub fn set_directives(
        &mut self,
        unit: &str,
        directives: impl IntoIterator<Item = Directive>,
    ) -> Result<()> {
        let (globals, uses) = lower_directives(directives.into_iter())?;
        self.built(unit).map(|(built, _)| built.set_directives(globals, uses))
    }

    /// A unit as a file of RTL that compiles to the same program, as the optimiser leaves it if that runs.
    pub fn rtl(&mut self, unit: &str) -> Result<String> {
        self.with(unit, |unit| match &mut unit.contents {
            Contents::Text(database) => database.show(Stage::Rtl, None).map_err(Error::in_text),
            Contents::Built(built, provenances) => built.rtl().map_err(|faults| placed(faults, provenances)),
        })
    }

    fn define_function(&mut self, unit: &str, function: Function) -> Result<()> {
        let name = function.built.symbol.header.name.clone();
        if function.machine != self.machine {
            return Err(Error::new("this was built for another machine").within(&name.to_string(), None));
        }
        let (built, provenances) = self.built(unit)?;
        provenances.insert(name, function.provenance);
        built.set_function(function.built, function.uses);
        Ok(())
    }

    fn with<T: Send>(&mut self, unit: &str, work: impl FnOnce(&mut Unit) -> Result<T> + Send) -> Result<T> {
        let unit = self.units.get_mut(unit).ok_or_else(|| unknown(unit))?;
        self.threads.install(|| work(unit))
    }

    fn built(&mut self, unit: &str) -> Result<(&mut BuiltUnit, &mut Provenances)> {
        match self.contents_or(unit, |options| Contents::Built(BuiltUnit::new(unit, options), HashMap::new()))
        {
            Contents::Built(built, provenances) => Ok((built, provenances)),
            Contents::Text(_) => Err(Error::new(format!("`{unit}` is text, so it takes no built items"))),
        }
    }

    fn contents_or(&mut self, unit: &str, new: impl FnOnce(db::Options) -> Contents) -> &mut Contents {
        let new = || Unit { contents: new(self.options.inner.clone()), novelty: Novelty::default() };
        &mut self.units.entry(unit.to_owned()).or_insert_with(new).contents
    }
}

impl fmt::Debug for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiler").field("options", &self.options).finish_non_exhaustive()
    }
}

fn placed(faults: Vec<BuiltFault>, provenances: &Provenances) -> Error {
    Error::of(faults.into_iter().map(|fault| {
        let provenances = fault.symbol.as_ref().and_then(|name| provenances.get(name));
        let span = |origin: Origin| provenances?.statements.get(origin)?.span.clone();
        Diagnostic {
            message: fault.message,
            symbol: fault.symbol.as_ref().map(Name::to_string),
            span: span(fault.origin),
            related: fault.note.and_then(|(origin, label)| Some((span(origin)?, label))),
            is_internal: fault.is_internal,
        }
    }))
}

fn unknown(unit: &str) -> Error {
    Error::new(format!("there is no unit named `{unit}`"))
}

fn too_large(unit: &str) -> Error {
    Error::new(format!("`{unit}` is larger than the limit of 4 GiB"))
}

fn not_text(unit: &str) -> Error {
    Error::new(format!("`{unit}` is a built unit, so it has no text"))
}
