//! The queries that follow variables through a function's code. Only a build with debug information asks them.

use std::sync::Arc;

use ::rtl::unit::Reference;
use ::rtl::{Origin, Problem};
use debug::{Expression, Location, Marks, Node, Operand, Places, Record, RecordKind, Tracks};
use lower::SourceMap;
use syntax::Language;

use crate::cache;
use crate::input::{Db, Item};
use crate::lowered::{Faults, RtlId, passed};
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
        let places =
            passed(places(db, lowered.id)).map_err(|problem| lowered.locate(&problem, item.text(db)))?;
        let name = |reference: &Reference| match reference {
            Reference::Symbol(name) => Some(name.clone()),
            Reference::Label { .. } => None,
        };
        let symbols = lowered.bindings.symbols.iter().map(name).collect();
        Ok((lowered, Some(Tracks { marks, symbols, places: places.clone() })))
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

/// In an `.rtl` file each named cell is a variable, whose node is its position in [`SourceMap::values`].
fn marks(source_map: &SourceMap) -> Option<Marks> {
    if source_map.language == Language::Llvm {
        return source_map.marks.clone();
    }
    let records = source_map.values.iter().zip(0..).map(|(value, position)| Record {
        before: Origin::HEADER,
        kind: RecordKind::Throughout,
        variable: Node::Numbered(position),
        location: Location { node: Node::Numbered(position), inlining: None },
        expression: Expression::default(),
        operands: vec![Operand::Cell(value.cells.start)],
        guards: Vec::new(),
    });
    Some(Marks { records: records.collect(), ..Marks::default() })
}
