//! A unit whose functions a client builds, with no text. They join the pipeline at [`Body`].

use std::collections::BTreeMap;
use std::sync::Arc;

use ::report::Report;
use elf::Code;
use lower::{SourceMap, ValueSource};
use rayon::prelude::*;
use rtl::unit::{Bindings, Data, Global, Header, Linkage, Name, SymbolKind};
use rtl::{Cell, Origin, Problem};
use salsa::Setter;
use syntax::{TextRange, TextSize};

use crate::hashed::Hashed;
use crate::input::Settings;
use crate::link::Writer;
use crate::options::known_target;
use crate::queries::{Body, Lowered, code, passed};
use crate::stage::Bug;
use crate::{Database, Db, Novelty, Options, Retention, Stage, options};

#[derive(Debug, PartialEq, Eq)]
pub struct BuiltFunction {
    /// In cell form.
    pub function: rtl::Function,
    pub header: Header,
    pub bindings: Bindings,
    pub names: BTreeMap<Cell, Box<str>>,
    /// One more than its highest origin.
    pub origins: usize,
}

pub struct BuiltFault {
    /// `None` for the unit as a whole.
    pub symbol: Option<Name>,
    pub origin: Origin,
    pub message: String,
    pub note: Option<(Origin, &'static str)>,
    pub is_internal: bool,
}

pub struct BuiltUnit {
    db: Database,
    /// Sorted, so that the order of definitions does not matter.
    members: BTreeMap<Name, Member>,
    /// Salsa never frees an input, so those of removed functions wait here for new ones.
    vacant: Vec<Source>,
}

struct Member {
    definition: Definition,
    /// What it takes the symbols that it names to be.
    uses: Vec<Header>,
}

enum Definition {
    Function(Source),
    Data(Global),
}

#[salsa::input]
struct Source {
    #[returns(deref)]
    built: Arc<BuiltFunction>,
}

#[derive(Clone, PartialEq, Eq, salsa::SalsaValue)]
struct Refusal(Problem);

fn body(db: &dyn Db, source: Source) -> Result<Body<'_>, Problem> {
    renamed(db, source).map_err(|Refusal(problem)| problem)
}

/// Survives every edit but one to this function.
#[salsa::tracked(returns(clone))]
fn renamed<'db>(db: &'db dyn Db, source: Source) -> Result<Body<'db>, Refusal> {
    let (function, target) = (source.built(db).function.clone(), known_target(db));
    let function =
        Stage::Rtl.run(|| rtl::ssa::from_cells(function, target.platform.word())).map_err(Refusal)?;
    let verify = Settings::get(db).options(db).verify;
    if verify && let Err(problem) = rtl::verify(&function, target.platform) {
        Stage::Rtl.fail(problem.message);
    }
    Ok(Body::new(db, Hashed::new(function), target, verify))
}

impl BuiltUnit {
    /// The options must give a target.
    pub fn new(options: Options) -> BuiltUnit {
        BuiltUnit {
            db: Database::new(options, Retention::ForEdits),
            members: BTreeMap::new(),
            vacant: Vec::new(),
        }
    }

    pub fn set_function(&mut self, built: Arc<BuiltFunction>, uses: Vec<Header>) {
        let name = built.header.name.clone();
        // That leaves its own input on top.
        self.remove(&name);
        let source = self.vacant.pop().unwrap_or_else(|| Source::new(&self.db, built.clone()));
        if *source.built(&self.db) != *built {
            source.set_built(&mut self.db).to(built);
        }
        self.members.insert(name, Member { definition: Definition::Function(source), uses });
    }

    pub fn set_data(&mut self, header: Header, data: Data, uses: Vec<Header>) {
        self.remove(&header.name);
        self.members.insert(
            header.name.clone(),
            Member { definition: Definition::Data(Global::Data(header, data)), uses },
        );
    }

    pub fn remove(&mut self, name: &Name) -> bool {
        let Some(member) = self.members.remove(name) else { return false };
        self.vacant.extend(member.source());
        true
    }

    pub fn object(&self) -> Result<Vec<u8>, Vec<BuiltFault>> {
        self.build(elf::object)
    }

    pub fn assembly(&self) -> Result<String, Vec<BuiltFault>> {
        self.build(sparc::listing::unit)
    }

    pub fn recompiled(&self, novelty: &mut Novelty) -> Vec<Name> {
        let codes = self.codes().into_iter();
        novelty.sift(
            codes.filter_map(|(source, code)| Some((source.built(&self.db).header.name.clone(), code.ok()?))),
        )
    }

    /// Its statements are the function's origins. Its spans mean nothing.
    pub fn report(&self, name: &Name) -> Result<Report, BuiltFault> {
        let missing = || BuiltFault::new(None, format!("no function named `{name}` is defined"));
        let source = self.members.get(name).and_then(Member::source).ok_or_else(missing)?;
        caught(&self.db, source, |db| {
            let BuiltFunction { header, bindings, .. } = source.built(db);
            let (source_map, names) = source_map(source.built(db));
            let lowered = Lowered {
                reads: Vec::new(),
                body: body(db, source)?,
                header: header.clone(),
                bindings: bindings.clone(),
                source_map,
                history: Default::default(),
            };
            crate::report::join(db, &lowered, &names)
        })
    }

    fn build<T>(&self, write: Writer<T>) -> Result<T, Vec<BuiltFault>> {
        let (declarations, mut faults) = self.declarations();
        let mut codes = Vec::new();
        for (source, code) in self.codes() {
            match code {
                Ok(code) => codes.push((source.built(&self.db), code)),
                Err(fault) => faults.push(fault),
            }
        }
        if !faults.is_empty() {
            faults.sort_by(|left, right| left.symbol.cmp(&right.symbol));
            return Err(faults);
        }
        let functions = codes.iter().map(|(built, code)| elf::Function {
            header: &built.header,
            bindings: &built.bindings,
            code,
        });
        let unit = elf::Unit {
            options: options::object_options(&self.db, &known_target(&self.db)),
            functions: functions.collect(),
            globals: self.members.values().filter_map(Member::data).chain(&declarations).collect(),
            assembly: None,
            dwarf: None,
        };
        let written = Bug::catch(|| write(&unit)).map_err(|bug| vec![BuiltFault::internal(None, bug)])?;
        written.map_err(|errors| {
            errors.into_iter().map(|error| BuiltFault::new(error.symbol, error.kind.to_string())).collect()
        })
    }

    fn codes(&self) -> Vec<(Source, Result<Arc<Code>, BuiltFault>)> {
        let sources: Vec<Source> = self.members.values().filter_map(Member::source).collect();
        let compile = |db: &mut Database, source| {
            (source, caught(db, source, |db| passed(code(db, body(db, source)?)).cloned()))
        };
        sources.into_par_iter().map_with(self.db.clone(), compile).collect()
    }

    /// One for each symbol that is used and not defined, and the uses that contradict what is known.
    fn declarations(&self) -> (Vec<Global>, Vec<BuiltFault>) {
        let (mut externals, mut faults) = (BTreeMap::new(), Vec::new());
        for (user, member) in &self.members {
            let mut messages = member.uses.iter().filter_map(|used| {
                let name = &used.name;
                let known = match self.members.get(name).map(|member| &member.definition) {
                    Some(Definition::Function(_)) => SymbolKind::Function,
                    Some(Definition::Data(Global::Data(header, _))) => header.kind,
                    _ if used.linkage == Linkage::Internal => {
                        return Some(elf::ErrorKind::Undefined(name.clone()).to_string());
                    }
                    _ => externals.entry(name).or_insert(used).kind,
                };
                let agrees = (known == SymbolKind::ThreadLocal) == (used.kind == SymbolKind::ThreadLocal);
                (!agrees).then(|| format!("`{name}` is thread-local in one place and not in another"))
            });
            faults.extend(messages.next().map(|message| BuiltFault::new(Some(user.clone()), message)));
        }
        (externals.into_values().cloned().map(Global::Declaration).collect(), faults)
    }
}

impl Member {
    fn source(&self) -> Option<Source> {
        if let Definition::Function(source) = self.definition { Some(source) } else { None }
    }

    fn data(&self) -> Option<&Global> {
        if let Definition::Data(data) = &self.definition { Some(data) } else { None }
    }
}

impl BuiltFault {
    fn new(symbol: Option<Name>, message: String) -> BuiltFault {
        BuiltFault { symbol, origin: Origin::HEADER, message, note: None, is_internal: false }
    }

    fn internal(symbol: Option<Name>, bug: Bug) -> BuiltFault {
        BuiltFault { is_internal: true, ..BuiltFault::new(symbol, format!("internal error {bug}")) }
    }
}

fn caught<T>(
    db: &Database,
    source: Source,
    work: impl Fn(&Database) -> Result<T, Problem>,
) -> Result<T, BuiltFault> {
    let built = source.built(db);
    let symbol = || Some(built.header.name.clone());
    Bug::catch(|| work(db)).map_err(|bug| BuiltFault::internal(symbol(), bug))?.map_err(|problem| {
        let name = |cell| built.names.get(&cell).map_or("unnamed".into(), |name| name.to_string());
        BuiltFault {
            origin: problem.origin,
            note: problem.note,
            ..BuiltFault::new(symbol(), problem.worded(name))
        }
    })
}

/// A value for each parameter and each assignment to a named cell, and the text of their names.
fn source_map(built: &BuiltFunction) -> (SourceMap, String) {
    let BuiltFunction { function, names, origins, .. } = built;
    let (mut assigned, mut read) = (Vec::new(), rtl::CellSet::new());
    for step in function.blocks.indices().flat_map(|block| function.steps(block)) {
        assigned.extend(step.assigns.iter().map(|&cell| (step.origin, cell)));
        read.extend(step.reads);
    }
    assigned.sort_by_key(|&(origin, _)| origin);

    let (mut map, mut text) = (SourceMap::default(), String::new());
    map.cell_form = Some(Box::new(function.clone()));
    map.origins.resize(*origins, TextRange::default());
    for (origin, cell) in assigned {
        let Some(name) = names.get(&cell) else { continue };
        map.values.push(ValueSource {
            name: TextRange::at(TextSize::of(&text), TextSize::of(&**name)),
            origin,
            cells: cell..cell + 1,
            is_read: read.contains(&cell),
        });
        text.push_str(name);
    }
    (map, text)
}
