//! Retells a page in C: each line becomes a statement, each variable a value, and clang's IR one more column.

use db::{Database, Diagnostic};
use pictures::page::{Column, Function, Note, Source, Subject};
use report::{Fate, Report, Statement, StatementId, Value};
use syntax::{TextRange, TextSize};

use super::files::{Read, read_each};
use super::homes::{self, Home};
use super::reading::Reading;
use super::story::Story;
use super::{Text, distinct, hints};
use crate::Paragraph;
use crate::labels::shortened;

/// What a page shows of the named function, or of each. The IR must have debug information.
pub fn page(
    db: &mut Database,
    function: Option<&str>,
    main: Text,
    read: Read,
) -> Result<Vec<Function>, Vec<Diagnostic>> {
    let entries = db.functions(function)?;
    let mut functions = db.page(function)?;
    let (_, tellings) = read_each(db, &entries, (main, read), Telling::new);
    for (function, telling) in functions.iter_mut().zip(tellings) {
        match telling.and_then(|(_, telling)| telling) {
            Some(telling) => telling.apply(function),
            // The compiler made it, and its IR is all the source that it has.
            None => function
                .columns
                .insert(0, Column { name: "ir", lines: Vec::new(), words: Default::default() }),
        }
    }
    Ok(functions)
}

struct Telling {
    source: Source,
    /// For each of the IR's statements, its line.
    lines: Vec<Option<StatementId>>,
    values: Vec<Value>,
}

impl Telling {
    fn new(reading: &Reading, text: &Text) -> Option<Telling> {
        let own = reading.extent()?.range;
        let range = TextRange::new(text.line(own.start()).start(), own.end());
        let first_line = text.line_number(range.start());
        // An inlined callee counts as the line of its call.
        let line = |statement| {
            let place =
                reading.all_places(statement).into_iter().rfind(|&place| range.contains_range(place))?;
            Some(text.line_number(place.start()))
        };
        let (names, mut notes, mut values) = (homes::names(reading), Vec::new(), Vec::new());
        let mut instances = reading.instances();
        instances.sort_by_key(|instance| !instance.calls.is_empty());
        for instance in &instances {
            let (name, pieces) = (reading.name(instance), homes::pieces(reading, instance));
            let lives = pieces.values().flatten().filter_map(|(home, _)| match home {
                Home::Life(life) => Some(*life),
                _ => None,
            });
            let parts: Vec<_> = distinct(lives).into_iter().map(Fate::Allocated).collect();
            let is_here = instance.calls.is_empty() && range.contains_range(instance.name);
            if !is_here && parts.is_empty() {
                continue;
            }
            let place = if is_here { Some(instance.name) } else { reading.innermost(&instance.calls) };
            let statement = place
                .filter(|&it| range.contains_range(it))
                .map(|it| text.line_number(it.start()) - first_line);
            let span =
                if is_here { instance.name - range.start() } else { TextRange::empty(TextSize::default()) };
            values.push(Value {
                name: name.into(),
                span: span.into(),
                statement: statement.unwrap_or(0) as usize,
                parts,
            });
            let story =
                Story { reading, names: &names, name, is_inlined: !instance.calls.is_empty(), line: &line }
                    .tell(&pieces)
                    .into_iter();
            let story = story.flat_map(|paragraph| match paragraph {
                Paragraph::Heading(text) | Paragraph::Text(text) => vec![text],
                Paragraph::List(items) | Paragraph::Assembly(items) => items,
            });
            notes.push(Note { hint: shortened(hints::label(reading, &pieces).1), story: story.collect() });
        }
        let lines = (0..reading.places.len()).map(|statement| Some((line(statement)? - first_line) as usize));
        let source = Source { text: text.text[range].into(), first_line, notes: Some(notes) };
        Some(Telling { source, lines: lines.collect(), values })
    }

    fn apply(self, function: &mut Function) {
        let Function { report, source, columns, .. } = function;
        columns.insert(0, ir_column(report, &source.text));
        let line = |statement: StatementId| self.lines.get(statement).copied().flatten();
        for column in columns {
            column.lines.iter_mut().for_each(|(_, statement)| *statement = statement.and_then(line));
            column.words.retain(|_, subject| {
                let Subject::Value(value) = *subject else { return true };
                let life = report.values[value].parts.iter().find_map(Fate::life);
                life.map(|life| *subject = Subject::Life(life)).is_some()
            });
        }
        // What has no line goes with the code before it.
        let mut last = 0;
        for statement in &mut report.allocation.operations {
            last = line(*statement).unwrap_or(last);
            *statement = last;
        }
        for instruction in &mut report.instructions {
            let of_operation = instruction.operation.map(|operation| report.allocation.operations[operation]);
            instruction.statement = line(instruction.statement).or(of_operation).unwrap_or(0);
        }
        let mut end = 0;
        let statements = self.source.text.split_inclusive(['\n']).map(|line| {
            end += line.len();
            Statement { span: end - line.len()..end, instructions: Vec::new() }
        });
        report.statements = statements.collect();
        report.allocation.lives.iter_mut().for_each(|life| life.values.clear());
        for (id, value) in self.values.iter().enumerate() {
            value
                .parts
                .iter()
                .filter_map(Fate::life)
                .for_each(|life| report.allocation.lives[life].values.push(id));
        }
        (report.values, report.span, *source) = (self.values, 0..end, self.source);
    }
}

/// Without the debug information, which would be half of it.
fn ir_column(report: &Report, text: &str) -> Column {
    let mut starts: Vec<_> =
        report.statements.iter().map(|statement| statement.span.start).zip(0..).collect();
    starts.sort_unstable();
    let mut end = 0;
    let lines = text.split_inclusive('\n').filter_map(|line| {
        let first = starts.partition_point(|&(start, _)| start < end);
        end += line.len();
        let statement = starts.get(first).filter(|&&(start, _)| start < end).map(|&(_, statement)| statement);
        let code = line.split(", !dbg ").next().unwrap_or_default().trim_end();
        (!code.trim_start().starts_with("#dbg_")).then(|| (code.to_owned(), statement))
    });
    let words = report.values.iter().enumerate().map(|(id, value)| (value.name.clone(), Subject::Value(id)));
    Column { name: "ir", lines: lines.collect(), words: words.collect() }
}
