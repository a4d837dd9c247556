//! The queries that follow variables through a function's code. Only a build with debug information asks them.

use std::sync::Arc;

use ::rtl::unit::Reference;
use ::rtl::{Origin, Problem};
use debug::{Expression, Location, Marks, Node, Operand, Places, Record, RecordKind, Tracks};
use lower::SourceMap;
use syntax::Language;

use crate::input::Item;
use crate::queries::{Body, Faults, code, color, dag, passed, result_of, rtl, select};
use crate::{Db, Stage, cache};

/// `None` for a function of LLVM IR that has no debug information. Asked straight after `compile`, it finds the
/// stages still there.
#[salsa::tracked(no_eq, returns(clone))]
pub(crate) fn tracks(db: &dyn Db, item: Item) -> Result<Option<Arc<Tracks>>, Faults> {
    let tracks = cache::tracks(db, item, || {
        let lowered = passed(rtl(db, item))?;
        let Some(marks) = marks(&lowered.source_map) else { return Ok((lowered, None)) };
        let places =
            passed(places(db, lowered.body)).map_err(|problem| lowered.locate(&problem, item.text(db)))?;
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
fn places<'db>(db: &'db dyn Db, body: Body<'db>) -> Result<Arc<Places>, Problem> {
    cache::places(db, body, || {
        let (dag, selected) = (result_of(dag, db, body)?, result_of(select, db, body)?);
        let allocation = result_of(color, db, body)?;
        if *body.verify(db)
            && let Err(message) =
                sparc::check_traced_code(body.function(db), &selected, &allocation, passed(code(db, body))?)
        {
            Stage::Code.fail(message);
        }
        Stage::Code.run(|| sparc::places(body.function(db), &dag, &selected, &allocation, body.target(db)))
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
    });
    Some(Marks { records: records.collect(), ..Marks::default() })
}
