//! One built function, from its cell form to its code.

use std::collections::BTreeMap;
use std::sync::Arc;

use debug::Marks;
use lower::{SourceMap, ValueSource};
use optimize::Body;
use rtl::unit::{Bindings, Name};
use rtl::{Cell, Problem};
use syntax::{TextRange, TextSize};

use super::BuiltSymbol;
use super::optimizer::{self, Roster};
use crate::input::Db;
use crate::lowered::{Contents, Lowered, Part, RtlId, passed};
use crate::module::known_target;
use crate::optimized;
use crate::queries::{adapt_to_unit, code, ready_for_back_end};
use crate::stage::Stage;

#[derive(Debug, PartialEq, Eq)]
pub struct BuiltFunction {
    /// In cell form.
    pub function: rtl::Function,
    pub symbol: BuiltSymbol,
    pub bindings: Bindings,
    pub names: BTreeMap<Cell, Box<str>>,
    /// One more than its highest origin.
    pub origins: usize,
    /// If the client has described its source.
    pub marks: Option<Marks>,
}

#[salsa::input]
pub(super) struct Source {
    #[returns(deref)]
    pub built: Arc<BuiltFunction>,
    #[returns(copy)]
    pub roster: Option<Roster>,
}

#[derive(Clone, salsa::SalsaValue)]
pub(super) struct Refusal(Problem);

#[derive(salsa::SalsaValue)]
struct Renamed<'db> {
    id: RtlId<'db>,
    function: Arc<rtl::Function>,
    /// As the optimiser left it, if that ran.
    body: Option<Body>,
}

pub(super) fn in_ssa_form(db: &dyn Db, source: Source) -> Result<rtl::Function, Refusal> {
    let (mut function, word) = (source.built(db).function.clone(), known_target(db).platform.word());
    adapt_to_unit(db, &mut function);
    Stage::Rtl.run(|| rtl::ssa::from_cells(function, word)).map_err(Refusal)
}

/// Survives every edit but one to this function, or with the optimiser to what it learnt of a callee.
#[salsa::tracked(no_eq)]
fn renamed<'db>(db: &'db dyn Db, source: Source) -> Result<Renamed<'db>, Refusal> {
    let body = source.roster(db).and_then(|_| optimizer::finished(db, source));
    let mut function =
        body.as_ref().map_or_else(|| in_ssa_form(db, source), |body| Ok(body.function.clone()))?;
    Stage::Rtl.run(|| ready_for_back_end(db, &mut function));
    let id = RtlId::of(db, &function);
    Ok(Renamed { id, function: id.share(db, Arc::new(function)), body })
}

impl Renamed<'_> {
    fn bindings(&self, built: &BuiltFunction) -> Bindings {
        self.body.as_ref().map_or(&built.bindings, |body| &body.bindings).clone()
    }
}

/// The client knows only its own statements, so one in an inlined copy counts as the call.
pub(super) fn in_own_terms(db: &dyn Db, source: Source, problem: Problem) -> Problem {
    let body = renamed(db, source).as_ref().ok().and_then(|renamed| renamed.body.as_ref());
    let own = |origin| body.map_or(origin, |body| body.history.outermost(origin));
    Problem {
        origin: own(problem.origin),
        note: problem.note.map(|(origin, label)| (own(origin), label)),
        ..problem
    }
}

#[salsa::tracked(no_eq, returns(clone))]
pub(super) fn compile(db: &dyn Db, source: Source) -> Result<Arc<Part>, Problem> {
    let (built, renamed) =
        (source.built(db), passed(renamed(db, source)).map_err(|Refusal(problem)| problem)?);
    let (header, code) = (built.symbol.header.clone(), passed(code(db, renamed.id))?.clone());
    Ok(Arc::new(Part::function(
        db,
        header,
        renamed.bindings(built),
        &renamed.function.attributes,
        code,
        false,
    )))
}

/// With the text that its source map's names are ranges of. `marks` gives those of the unit's other functions.
pub(super) fn lowered<'db, 'a>(
    db: &'db dyn Db,
    source: Source,
    marks: impl Fn(&Name) -> Option<&'a Marks>,
) -> Result<(Lowered<'db>, String), Problem> {
    let (built, renamed) =
        (source.built(db), passed(renamed(db, source)).map_err(|Refusal(problem)| problem)?);
    let ((source_map, names), body) = (source_map(built), renamed.body.as_ref());
    let contents = Contents {
        function: renamed.function.clone(),
        header: built.symbol.header.clone(),
        bindings: renamed.bindings(built),
        source_map: body.map(|body| optimized::source_map(&source_map, body, marks)).unwrap_or(source_map),
        history: body.map(|body| body.history.clone()).unwrap_or_default(),
        reads: Vec::new(),
    };
    Ok((Lowered { id: renamed.id, contents: Arc::new(contents) }, names))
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
    map.marks.clone_from(&built.marks);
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
