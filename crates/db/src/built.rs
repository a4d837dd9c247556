//! A unit whose functions a client builds, with no text. They join the pipeline at [`crate::lowered::RtlId`], and their
//! parts go through the same driver as those of a file.

mod function;
mod optimizer;
mod write;

use std::collections::BTreeMap;
use std::sync::Arc;

use ::report::{LifeId, Report};
use rtl::unit::{Global, Header, Linkage, Name, SymbolKind};
use rtl::{Cell, Origin, Problem, SymbolFacts};
use salsa::Setter;

pub use self::function::BuiltFunction;
use self::function::{Source, compile, in_own_terms, lowered};
use self::optimizer::Roster;
use crate::build::Novelty;
use crate::build::schedule::in_parallel;
use crate::database::{Database, Retention};
use crate::input::Settings;
use crate::lowered::{Part, passed};
use crate::module::is_optimized;
use crate::options::Options;
use crate::report::{Copies, decisions, join_with};
use crate::stage::Bug;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuiltSymbol {
    pub header: Header,
    /// The facts that the header does not imply.
    pub stated: SymbolFacts,
}

/// What an item takes a symbol that it names to be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Use {
    Symbol(BuiltSymbol),
    /// A function of the unit, one of whose labels it names.
    Code(Name),
}

pub struct BuiltFault {
    /// `None` for the unit as a whole.
    pub symbol: Option<Name>,
    pub origin: Origin,
    pub message: String,
    pub note: Option<(Origin, &'static str)>,
    pub is_internal: bool,
}

/// Its statements are the function's origins. Its spans mean nothing.
pub struct BuiltReport {
    pub report: Report,
    /// The cell of each of the report's values.
    pub cells: Vec<Cell>,
    /// Each life that holds a value of one of the function's own cells, with where the cell gets that value.
    pub holders: Vec<(Cell, LifeId, Origin)>,
}

pub struct BuiltUnit {
    db: Database,
    /// What a debugger calls it.
    name: String,
    members: Members,
    /// What has no name, such as the list of constructors.
    directives: Vec<Global>,
    directive_uses: Vec<Use>,
    /// Salsa never frees an input, so those of removed functions wait here for new ones.
    vacant: Vec<Source>,
    /// If the optimiser is to run.
    roster: Option<Roster>,
}

/// Sorted, so that the order of definitions does not matter.
type Members = BTreeMap<Name, Member>;

struct Member {
    definition: Definition,
    uses: Vec<Use>,
}

enum Definition {
    Function(Source),
    /// Data or an alias, with its stated facts.
    Global(Box<Part>, SymbolFacts),
}

/// About what a statement would take as text, for the order of work.
const BYTES_PER_ORIGIN: usize = 40;

impl BuiltUnit {
    /// The options must give a target.
    pub fn new(name: &str, options: Options) -> BuiltUnit {
        let is_asked_for = options.optimize;
        let db = Database::new(options, Retention::ForEdits);
        let roster = (is_asked_for && is_optimized(&db)).then(|| Roster::new(&db, BTreeMap::new()));
        let (members, directives, directive_uses, vacant) = Default::default();
        BuiltUnit { db, name: name.into(), members, directives, directive_uses, vacant, roster }
    }

    pub fn set_function(&mut self, built: Arc<BuiltFunction>, uses: Vec<Use>) {
        let name = built.symbol.header.name.clone();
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

    /// Takes the data or the alias that defines the symbol.
    pub fn set_global(&mut self, symbol: BuiltSymbol, global: Global, uses: Vec<Use>) {
        self.remove(&symbol.header.name);
        let definition = Definition::Global(Part::Global(global).into(), symbol.stated);
        self.members.insert(symbol.header.name, Member { definition, uses });
    }

    pub fn set_directives(&mut self, directives: Vec<Global>, uses: Vec<Use>) {
        (self.directives, self.directive_uses) = (directives, uses);
    }

    pub fn remove(&mut self, name: &Name) -> bool {
        let Some(member) = self.members.remove(name) else { return false };
        if let Some(source) = member.source() {
            self.vacant.push(source);
            self.roster.inspect(|roster| roster.enter(&mut self.db, name, None));
        }
        true
    }

    pub fn object(&mut self) -> Result<Vec<u8>, Vec<BuiltFault>> {
        self.share_macros().write(elf::object)
    }

    pub fn assembly(&mut self) -> Result<String, Vec<BuiltFault>> {
        self.share_macros().write(sparc::listing::unit)
    }

    pub fn rtl(&mut self) -> Result<String, Vec<BuiltFault>> {
        self.share_macros().print()
    }

    pub fn recompiled(&mut self, novelty: &mut Novelty) -> Vec<Name> {
        let functions = self.share_macros().each_function(|db, source| compile(db, source));
        novelty.sift(functions.iter().flatten().map(|part| &**part))
    }

    pub fn report(&mut self, name: &Name) -> Result<BuiltReport, BuiltFault> {
        let missing = || BuiltFault::new(None, format!("no function named `{name}` is defined"));
        let source = self.share_macros().members.get(name).and_then(Member::source).ok_or_else(missing)?;
        caught(&self.db, source, |db| {
            let (lowered, names) = lowered(db, source, |_| None)?;
            let decisions = passed(decisions(db, lowered.id))?;
            let own = decisions
                .assignments
                .iter()
                .filter(|it| it.cell.index() < source.built(db).function.cells.count());
            let holders = own.flat_map(|assignment| {
                let origin = lowered.history.outermost(assignment.origin);
                assignment
                    .parts
                    .iter()
                    .filter_map(move |(_, fate)| Some((assignment.cell, fate.life()?, origin)))
            });
            Ok(BuiltReport {
                report: join_with(db, &lowered, decisions, &names, Copies::AsCalls)?,
                cells: lowered.source_map.values.iter().map(|value| value.cells.start).collect(),
                holders: holders.collect(),
            })
        })
    }

    /// Brings up to date the macros that one piece of assembly defines for others.
    fn share_macros(&mut self) -> &BuiltUnit {
        let functions =
            self.members.values().filter_map(Member::source).map(|it| &it.built(&self.db).function);
        let templates =
            functions.flat_map(|function| &function.asms).map(|asm| asm.template.replace("$$", "$"));
        let context =
            sparc::assembler::shared::context(templates.chain([self.module_assembly()]).collect(), |_| None);
        if context != *self.db.assembly_context() {
            Settings::get(&self.db).set_assembly(&mut self.db).to(context);
        }
        self
    }

    fn module_assembly(&self) -> String {
        let lines = self
            .directives
            .iter()
            .filter_map(|it| if let Global::Assembly(lines) = it { Some(lines) } else { None });
        lines.flat_map(|lines| [lines, "\n"]).collect()
    }

    fn each_function<T: Send>(
        &self,
        work: impl Fn(&Database, Source) -> Result<T, Problem> + Sync,
    ) -> Vec<Result<T, BuiltFault>> {
        let sources: Vec<Source> = self.members.values().filter_map(Member::source).collect();
        let bytes = |source: &Source| source.built(&self.db).origins * BYTES_PER_ORIGIN;
        in_parallel(&self.db, &sources, bytes, |db, &source| caught(db, source, |db| work(db, source)))
    }

    /// One for each symbol that is used and not defined, and the uses that contradict what is known.
    fn declarations(&self) -> (Vec<BuiltSymbol>, Vec<BuiltFault>) {
        let (mut externals, mut faults) = (BTreeMap::new(), Vec::new());
        let users = self.members.iter().map(|(name, member)| (Some(name), &member.uses));
        for (user, uses) in users.chain([(None, &self.directive_uses)]) {
            let message = uses.iter().find_map(|used| self.check(used, &mut externals).err());
            faults.extend(message.map(|message| BuiltFault::new(user.cloned(), message)));
        }
        let declaration = |symbol: &BuiltSymbol| {
            let linkage =
                if symbol.header.linkage == Linkage::Weak { Linkage::Weak } else { Linkage::Global };
            let is_code = matches!(symbol.header.kind, SymbolKind::Function | SymbolKind::IndirectFunction);
            let kind = if is_code { SymbolKind::Function } else { symbol.header.kind };
            BuiltSymbol {
                header: Header { linkage, kind, section: None, comdat: None, ..symbol.header.clone() },
                ..*symbol
            }
        };
        (externals.into_values().map(declaration).collect(), faults)
    }

    fn check<'a>(
        &self,
        used: &'a Use,
        externals: &mut BTreeMap<&'a Name, &'a BuiltSymbol>,
    ) -> Result<(), String> {
        let (symbol, Header { name, kind, linkage, .. }) = match used {
            Use::Code(name) if self.members.get(name).and_then(Member::source).is_some() => return Ok(()),
            Use::Code(name) => {
                return Err(format!("`{name}` is no function of this unit, so its labels are unknown"));
            }
            Use::Symbol(symbol) => (symbol, &symbol.header),
        };
        let known = match self.members.get(name) {
            Some(member) => member.kind(),
            None if matches!(linkage, Linkage::Internal | Linkage::Private) => {
                return Err(elf::ErrorKind::Undefined(name.clone()).to_string());
            }
            None => externals.entry(name).or_insert(symbol).header.kind,
        };
        let agrees = (known == SymbolKind::ThreadLocal) == (*kind == SymbolKind::ThreadLocal);
        if agrees { Ok(()) } else { Err(format!("`{name}` is thread-local in one place and not in another")) }
    }
}

impl Member {
    fn source(&self) -> Option<Source> {
        if let Definition::Function(source) = self.definition { Some(source) } else { None }
    }

    fn global(&self) -> Option<&Part> {
        if let Definition::Global(part, _) = &self.definition { Some(part) } else { None }
    }

    fn kind(&self) -> SymbolKind {
        match self.global() {
            Some(Part::Global(Global::Data(header, _) | Global::Alias { header, .. })) => header.kind,
            _ => SymbolKind::Function,
        }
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
    let symbol = || Some(built.symbol.header.name.clone());
    let outcome = Bug::catch(|| work(db).map_err(|problem| in_own_terms(db, source, problem)));
    outcome.map_err(|bug| BuiltFault::internal(symbol(), bug))?.map_err(|problem| {
        let name = |cell| built.names.get(&cell).map_or("unnamed".into(), |name| name.to_string());
        BuiltFault {
            origin: problem.origin,
            note: problem.note,
            ..BuiltFault::new(symbol(), problem.worded(name))
        }
    })
}
