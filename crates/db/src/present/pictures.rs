//! Gathers what the pictures of a function need.

use ::pictures::dot;
use ::pictures::page::{self, Column, Subject};
use dag::{Dag, Node};
use lower::ValueSource;
use rtl::{Cell, Function, Problem};
use rustc_hash::FxHashMap;

use super::{PassText, optimizer, rtl_text, stages};
use crate::build::for_each;
use crate::database::Database;
use crate::diagnostic::Diagnostic;
use crate::input::{Db, Item};
use crate::lowered::Lowered;
use crate::module::is_optimized;
use crate::queries::{self, result_of};
use crate::report;
use crate::stage::Stage;

/// How much of its passes' text a function brings to a page.
const PASS_BYTES: usize = 256 << 10;

pub(super) fn graphs(db: &Database, stage: Stage, function: Option<&str>) -> Result<String, Vec<Diagnostic>> {
    Ok(draw(db, function, |db, item, lowered| graph(db, item, lowered, stage))?.concat())
}

pub(super) fn page(db: &Database, function: Option<&str>) -> Result<Vec<page::Function>, Vec<Diagnostic>> {
    let mut functions = draw(db, function, columns)?;
    let entries = db.functions(function)?;
    let (mut line, mut counted) = (1, 0);
    for (each, entry) in functions.iter_mut().zip(&entries) {
        let start = usize::from(entry.outline.range.start());
        line += db.text()[std::mem::replace(&mut counted, start)..start].matches('\n').count() as u32;
        each.source.first_line = line;
    }
    if is_optimized(db) {
        let passes = for_each(db, &entries, |db, item| Ok(changes(optimizer::passes_of(db, item)?)))?;
        functions.iter_mut().zip(passes).for_each(|(each, passes)| each.passes = passes);
    }
    Ok(functions)
}

/// The runs that changed the function. The latest keep their texts, as far as there is room.
fn changes(mut runs: Vec<PassText>) -> Vec<page::Pass> {
    runs.dedup_by(|later, earlier| later.text == earlier.text);
    let mut bytes = 0;
    let passes = runs.into_iter().rev().map(|PassText { pass, text, .. }| {
        bytes += text.len();
        page::Pass { name: pass, lines: text.lines().count(), text: (bytes <= PASS_BYTES).then_some(text) }
    });
    passes.collect::<Vec<_>>().into_iter().rev().collect()
}

fn draw<T: Send>(
    db: &Database,
    function: Option<&str>,
    picture: impl for<'db> Fn(&'db dyn Db, Item, &Lowered<'db>) -> Result<T, Problem> + Sync,
) -> Result<Vec<T>, Vec<Diagnostic>> {
    db.target()?;
    for_each(db, &db.functions(function)?, |db, item| {
        let (lowered, text) = (&queries::lowered(db, item)?, item.text(db));
        picture(db, item, lowered).map_err(|problem| lowered.locate(&problem, text))
    })
}

fn graph<'db>(db: &'db dyn Db, item: Item, lowered: &Lowered<'db>, stage: Stage) -> Result<String, Problem> {
    let (name, id, text) = (lowered.header.name.to_string(), lowered.id, item.text(db));
    let dag_graph = |dag: &Dag| {
        let sources = report::sources(&lowered.source_map, text);
        let values = node_values(lowered.function(), dag, &cell_values(&sources)).into_iter();
        dot::dag(&name, dag, &values.map(|(node, value)| (node, &text[sources[value].name])).collect())
    };
    let flow = |graph: &base::Graph, texts: Vec<String>| {
        let successors = |block| graph.successors(block).iter().map(|next| next.index()).collect();
        let blocks =
            graph.blocks().zip(texts).map(|(block, text)| dot::Block { text, successors: successors(block) });
        dot::control_flow(&name, &blocks.collect::<Vec<_>>())
    };
    Ok(match stage {
        Stage::Parse | Stage::Rtl => {
            let function = rtl_text::as_written(lowered);
            flow(
                &function.flow().graph,
                rtl::print::outline(function, &rtl_text::names(db, item, lowered)).blocks,
            )
        }
        Stage::GenericDag => dag_graph(&sparc::generic_dag(lowered.function(), id.target(db))?),
        Stage::Dag => dag_graph(&*result_of(queries::dag, db, id)?),
        Stage::Select | Stage::Liveness => {
            let lines = stages::operations(db, lowered, stage)?;
            let blocks = lines.chunk_by(|a, b| a.block == b.block);
            let texts = blocks.map(|lines| lines.iter().flat_map(|line| [&line.text, "\n"]).collect());
            flow(&result_of(queries::dag, db, id)?.graph(), texts.collect())
        }
        Stage::Color => {
            let neighbors = sparc::report::interference(report::finished(db, lowered.id)?.stages());
            dot::interference(&report::join(db, lowered, text)?, &neighbors)
        }
        Stage::Code => dot::control_flow(&name, &code_blocks(db, lowered)?),
    })
}

fn code_blocks<'db>(db: &'db dyn Db, lowered: &Lowered<'db>) -> Result<Vec<dot::Block>, Problem> {
    let finished = report::finished(db, lowered.id)?;
    let stages = finished.stages();
    let listing = report::listing(db, lowered, stages.code);
    // Each instruction, with the labels before it.
    let mut words = listing.split_inclusive(|line| line.offset.is_some()).peekable();
    let blocks = sparc::report::code_blocks(stages).into_iter().map(|block| {
        let is_inside = |lines: &&[sparc::listing::Line]| {
            lines
                .last()
                .and_then(|line| line.offset)
                .is_some_and(|offset| (offset as usize) < 4 * block.words.end)
        };
        let lines = std::iter::from_fn(|| words.next_if(is_inside)).flatten();
        let lines = lines.filter(|line| line.offset.is_some() || line.text.ends_with(':'));
        let text = lines.map(|line| line.text.replacen('\t', "  ", 1).replace('\t', " ") + "\n").collect();
        dot::Block { text, successors: block.successors }
    });
    Ok(blocks.collect())
}

fn columns<'db>(db: &'db dyn Db, item: Item, lowered: &Lowered<'db>) -> Result<page::Function, Problem> {
    let text = item.text(db);
    let (report, finished) = (report::join(db, lowered, text)?, report::finished(db, lowered.id)?);
    let stages = finished.stages();
    let (function, names) = (rtl_text::as_written(lowered), rtl_text::names(db, item, lowered));

    let spellings = rtl::print::outline(function, &names).cells;
    let values = cell_values(&report::sources(&lowered.source_map, text));
    let rtl = Column {
        name: Stage::Rtl.name(),
        lines: rtl::print::function(function, &names).lines().map(|line| (line.into(), None)).collect(),
        words: values
            .iter()
            .map(|(&cell, &value)| (spellings[cell].clone(), Subject::Value(value)))
            .collect(),
    };
    let function = lowered.function();
    let generic = dag_column(
        function,
        lowered,
        Stage::GenericDag,
        &sparc::generic_dag(function, lowered.id.target(db))?,
        &values,
    );
    let mut legal = dag_column(function, lowered, Stage::Dag, stages.dag, &values);
    legal.words.extend(stages.dag.nodes.indices().filter_map(|node| {
        Some((node.to_string(), Subject::Life(stages.selected.node_value(stages.dag, node)?.index())))
    }));

    let mut columns = vec![rtl, generic, legal];
    for stage in [Stage::Select, Stage::Liveness, Stage::Color] {
        let statement = |operation: regalloc::Inst| report.allocation.operations[operation.index()];
        let lines = stages::operations(db, lowered, stage)?.into_iter();
        let lives = 0..report.allocation.lives.len();
        columns.push(Column {
            name: stage.name(),
            lines: lines.map(|line| (line.text, line.operation.map(statement))).collect(),
            words: lives.map(|life| (regalloc::Value::new(life).to_string(), Subject::Life(life))).collect(),
        });
    }
    let code = report::listing(db, lowered, stages.code).into_iter();
    let mut positions = 0..;
    let code = code.map(|line| (line.text, line.offset.and_then(|_| positions.next()))).collect();
    let source = page::Source { text: text.to_string(), first_line: 1, notes: None };
    Ok(page::Function { report, source, columns, code, passes: Vec::new() })
}

fn dag_column(
    function: &Function,
    lowered: &Lowered,
    stage: Stage,
    dag: &Dag,
    values: &FxHashMap<Cell, usize>,
) -> Column {
    let origins: FxHashMap<_, _> = dag
        .nodes
        .iter_enumerated()
        .map(|(node, data)| (node.to_string(), lowered.history.outermost(data.origin).index()))
        .collect();
    let statement = |line: &str| origins.get(line.trim_start().split([':', ' ']).next()?).copied();
    let values = node_values(function, dag, values).into_iter();
    Column {
        name: stage.name(),
        lines: dag
            .lines(function)
            .into_iter()
            .map(|(line, _)| (statement(&line), line))
            .map(|(at, line)| (line, at))
            .collect(),
        words: values.map(|(node, value)| (node.to_string(), Subject::Value(value))).collect(),
    }
}

/// The first of the source's values that each cell holds.
fn cell_values(sources: &[ValueSource]) -> FxHashMap<Cell, usize> {
    let values = sources.iter().enumerate().rev();
    values.flat_map(|(value, source)| report::cells(&source.cells).map(move |cell| (cell, value))).collect()
}

/// The first that each node is.
fn node_values(function: &Function, dag: &Dag, values: &FxHashMap<Cell, usize>) -> FxHashMap<Node, usize> {
    let named = dag.cell_values(function).filter_map(|held| Some((held.node, *values.get(&held.cell)?)));
    named.collect::<Vec<_>>().into_iter().rev().collect()
}
