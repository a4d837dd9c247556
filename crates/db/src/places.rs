//! The queries that follow variables through a function's code. Only a build with debug information asks them.

use std::sync::Arc;

use ::rtl::Problem;
use ::rtl::unit::Reference;
use debug::{Marks, Places, Tracks};
use lower::SourceMap;
use syntax::Language;

use crate::cache;
use crate::input::{Db, Item};
use crate::lowered::{Faults, Lowered, RtlId, passed};
use crate::queries::optimizer::body_digest;
use crate::queries::{code, color, dag, lowered, result_of, select};
use crate::stage::Stage;

/// `None` for a function of LLVM IR that has no debug information. Asked straight after `compile`, it finds the
/// stages still there.
#[salsa::tracked(no_eq, returns(clone))]
pub(crate) fn tracks(db: &dyn Db, item: Item) -> Result<Option<Arc<Tracks>>, Faults> {
    let tracks = cache::tracks(db, item, body_digest, || {
        let lowered = lowered(db, item)?;
        let Some(marks) = marks(&lowered.source_map) else { return Ok((lowered, None)) };
        let tracks = track(db, &lowered, marks).map_err(|problem| lowered.locate(&problem, item.text(db)))?;
        Ok((lowered, Some(tracks)))
    });
    tracks.map(|tracks| tracks.map(Arc::new))
}

/// Survives every edit that leaves the RTL equal, such as one that shifts lines.
#[salsa::tracked(no_eq)]
fn places<'db>(db: &'db dyn Db, id: RtlId<'db>) -> Result<Arc<Places>, Problem> {
    cache::places(db, id, || {
        let (dag, selected) = (result_of(dag, db, id)?, result_of(select, db, id)?);
        let (function, allocation) = (id.function(db), result_of(color, db, id)?);
        if *id.verify(db)
            && let Err(message) =
                sparc::check_traced_code(&function, &selected, &allocation, passed(code(db, id))?)
        {
            Stage::Code.fail(message);
        }
        Stage::Code.run(|| sparc::places(&function, &dag, &selected, &allocation))
    })
}

/// A function of RTL that names no other source is described in terms of its text, once the whole file is done.
fn marks(source_map: &SourceMap) -> Option<Marks> {
    source_map.marks.clone().or_else(|| (source_map.language == Language::Rtl).then(Marks::default))
}

pub(crate) fn track<'db>(db: &'db dyn Db, lowered: &Lowered<'db>, marks: Marks) -> Result<Tracks, Problem> {
    let name = |reference: &Reference| match reference {
        Reference::Symbol(name) => Some(name.clone()),
        Reference::Label { .. } => None,
    };
    let symbols = lowered.bindings.symbols.iter().map(name).collect();
    Ok(Tracks { marks, symbols, places: passed(places(db, lowered.id))?.clone() })
}
