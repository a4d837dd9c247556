//! A unit whose functions a client builds, with no text. They join the pipeline at [`RtlId`], and their parts go
//! through the same driver as those of a file.

mod optimizer;

use std::collections::BTreeMap;
use std::sync::Arc;

use ::report::Report;
use lower::{SourceMap, ValueSource};
use optimize::Body;
use rtl::unit::{Bindings, Data, Global, Header, Linkage, Name, SymbolKind};
use rtl::{Cell, Origin, Problem};
use salsa::Setter;
use syntax::{TextRange, TextSize};

use self::optimizer::Roster;
use crate::build::Novelty;
use crate::build::schedule::in_parallel;
use crate::build::unit::{Writer, unit};
use crate::database::{Database, Retention};
use crate::input::Db;
use crate::lowered::{Contents, Lowered, Part, RtlId, passed};
use crate::module::{is_for_size, is_optimized, known_target};
use crate::optimized;
use crate::options::Options;
use crate::queries::code;
use crate::stage::{Bug, Stage};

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
    /// If the optimiser is to run.
    roster: Option<Roster>,
}

struct Member {
    definition: Definition,
    /// What it takes the symbols that it names to be.
    uses: Vec<Header>,
}

enum Definition {
    Function(Source),
    Data(Box<Part>),
}

#[salsa::input]
struct Source {
    #[returns(deref)]
    built: Arc<BuiltFunction>,
    #[returns(copy)]
    roster: Option<Roster>,
}

#[derive(Clone, salsa::SalsaValue)]
struct Refusal(Problem);

#[derive(salsa::SalsaValue)]
struct Renamed<'db> {
    id: RtlId<'db>,
    function: Arc<rtl::Function>,
    /// As the optimiser left it, if that ran.
    body: Option<Body>,
}

fn in_ssa_form(db: &dyn Db, source: Source) -> Result<rtl::Function, Refusal> {
    let (mut function, word) = (source.built(db).function.clone(), known_target(db).platform.word());
    function.attributes.optimize_for_size |= is_for_size(db);
    Stage::Rtl.run(|| rtl::ssa::from_cells(function, word)).map_err(Refusal)
}

/// Survives every edit but one to this function, or with the optimiser to what it learnt of a callee.
#[salsa::tracked(no_eq)]
fn renamed<'db>(db: &'db dyn Db, source: Source) -> Result<Renamed<'db>, Refusal> {
    let body = source.roster(db).and_then(|_| optimizer::finished(db, source));
    let function = body.as_ref().map_or_else(|| in_ssa_form(db, source), |body| Ok(body.function.clone()))?;
    let id = RtlId::of(db, &function);
    Ok(Renamed { id, function: id.share(db, Arc::new(function)), body })
}

impl Renamed<'_> {
    fn bindings(&self, built: &BuiltFunction) -> Bindings {
        self.body.as_ref().map_or(&built.bindings, |body| &body.bindings).clone()
    }

    /// The client knows only its own statements, so one in an inlined copy counts as the call.
    fn place(&self, problem: Problem) -> Problem {
        let own = |origin| self.body.as_ref().map_or(origin, |body| body.history.outermost(origin));
        Problem {
            origin: own(problem.origin),
            note: problem.note.map(|(origin, label)| (own(origin), label)),
            ..problem
        }
    }
}

#[salsa::tracked(no_eq, returns(clone))]
fn compile(db: &dyn Db, source: Source) -> Result<Arc<Part>, Problem> {
    let (built, renamed) =
        (source.built(db), passed(renamed(db, source)).map_err(|Refusal(problem)| problem)?);
    let code = passed(code(db, renamed.id)).map_err(|problem| renamed.place(problem))?.clone();
    let attributes = &renamed.function.attributes;
    Ok(Arc::new(Part::function(db, built.header.clone(), renamed.bindings(built), attributes, code, false)))
}

/// About what a statement would take as text, for the order of work.
const BYTES_PER_ORIGIN: usize = 40;

impl BuiltUnit {
    /// The options must give a target.
    pub fn new(options: Options) -> BuiltUnit {
        let is_asked_for = options.optimize;
        let db = Database::new(options, Retention::ForEdits);
        let roster = (is_asked_for && is_optimized(&db)).then(|| Roster::new(&db, BTreeMap::new()));
        BuiltUnit { db, members: BTreeMap::new(), vacant: Vec::new(), roster }
    }

    pub fn set_function(&mut self, built: Arc<BuiltFunction>, uses: Vec<Header>) {
        let name = built.header.name.clone();
        let source = self.members.get(&name).and_then(Member::source).unwrap_or_else(|| {
            let source =
                self.vacant.pop().unwrap_or_else(|| Source::new(&self.db, built.clone(), self.roster));
            self.roster.inspect(|roster| roster.enter(&mut self.db, &name, Some(source)));
            source
        });
        if *source.built(&self.db) != *built {
            source.set_built(&mut self.db).to(built);
        }
        self.members.insert(name, Member { definition: Definition::Function(source), uses });
    }

    pub fn set_data(&mut self, header: Header, data: Data, uses: Vec<Header>) {
        self.remove(&header.name);
        self.members.insert(
            header.name.clone(),
            Member { definition: Definition::Data(Part::Global(Global::Data(header, data)).into()), uses },
        );
    }

    pub fn remove(&mut self, name: &Name) -> bool {
        let Some(member) = self.members.remove(name) else { return false };
        if let Some(source) = member.source() {
            self.vacant.push(source);
            self.roster.inspect(|roster| roster.enter(&mut self.db, name, None));
        }
        true
    }

    pub fn object(&self) -> Result<Vec<u8>, Vec<BuiltFault>> {
        self.build(elf::object)
    }

    pub fn assembly(&self) -> Result<String, Vec<BuiltFault>> {
        self.build(sparc::listing::unit)
    }

    pub fn recompiled(&self, novelty: &mut Novelty) -> Vec<Name> {
        novelty.sift(self.functions().iter().flatten().map(|part| &**part))
    }

    /// Its statements are the function's origins. Its spans mean nothing.
    pub fn report(&self, name: &Name) -> Result<Report, BuiltFault> {
        let missing = || BuiltFault::new(None, format!("no function named `{name}` is defined"));
        let source = self.members.get(name).and_then(Member::source).ok_or_else(missing)?;
        caught(&self.db, source, |db| {
            let (built, (source_map, names)) = (source.built(db), source_map(source.built(db)));
            let renamed = passed(renamed(db, source)).map_err(|Refusal(problem)| problem)?;
            let body = renamed.body.as_ref();
            let contents = Contents {
                function: renamed.function.clone(),
                header: built.header.clone(),
                bindings: renamed.bindings(built),
                source_map: body
                    .map(|body| optimized::source_map(&source_map, body, |_| None))
                    .unwrap_or(source_map),
                history: body.map(|body| body.history.clone()).unwrap_or_default(),
                reads: Vec::new(),
            };
            let lowered = Lowered { id: renamed.id, contents: Arc::new(contents) };
            crate::report::join(db, &lowered, &names).map_err(|problem| renamed.place(problem))
        })
    }

    fn build<T>(&self, write: Writer<T>) -> Result<T, Vec<BuiltFault>> {
        let (declarations, mut faults) = self.declarations();
        let functions = self.functions().into_iter();
        let functions: Vec<_> =
            functions.filter_map(|part| part.map_err(|fault| faults.push(fault)).ok()).collect();
        if !faults.is_empty() {
            faults.sort_by(|left, right| left.symbol.cmp(&right.symbol));
            return Err(faults);
        }
        let globals = self.members.values().filter_map(Member::data).chain(&declarations);
        let unit = unit(&self.db, functions.iter().map(|part| &**part).chain(globals));
        let written = Bug::catch(|| write(&unit)).map_err(|bug| vec![BuiltFault::internal(None, bug)])?;
        written.map_err(|errors| {
            errors.into_iter().map(|error| BuiltFault::new(error.symbol, error.kind.to_string())).collect()
        })
    }

    fn functions(&self) -> Vec<Result<Arc<Part>, BuiltFault>> {
        let sources: Vec<Source> = self.members.values().filter_map(Member::source).collect();
        let bytes = |source: &Source| source.built(&self.db).origins * BYTES_PER_ORIGIN;
        in_parallel(&self.db, &sources, bytes, |db, &source| caught(db, source, |db| compile(db, source)))
    }

    /// One for each symbol that is used and not defined, and the uses that contradict what is known.
    fn declarations(&self) -> (Vec<Part>, Vec<BuiltFault>) {
        let (mut externals, mut faults) = (BTreeMap::new(), Vec::new());
        for (user, member) in &self.members {
            let mut messages = member.uses.iter().filter_map(|used| {
                let name = &used.name;
                let known = match self.members.get(name).map(|member| &member.definition) {
                    Some(Definition::Function(_)) => SymbolKind::Function,
                    Some(Definition::Data(part)) if let Part::Global(Global::Data(header, _)) = &**part => {
                        header.kind
                    }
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
        (externals.into_values().cloned().map(Global::Declaration).map(Part::Global).collect(), faults)
    }
}

impl Member {
    fn source(&self) -> Option<Source> {
        if let Definition::Function(source) = self.definition { Some(source) } else { None }
    }

    fn data(&self) -> Option<&Part> {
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
