//! On a variable, where it lives and why. On an operator or a call, the instructions that it became.

use db::Database;
use debug::metadata::Metadata;
use report::{Callee, Report, StatementId, Value};
use syntax::{TextRange, TextSize};

use super::anchors::Unit;
use super::hints::{self, Variable};
use super::homes::{self, Home, Moment, Pieces};
use super::reading::{Instance, Reading};
use super::{Shown, distinct, plain_name};
use crate::hover::{CONSTANT, Explainer, FRAME_ADDRESS};
use crate::{Hover, Paragraph};

/// How many copies of a variable, and how many of each copy's values, a hover explains.
const MOST_EXPLAINED: usize = 4;

impl Shown<'_> {
    /// The analysis must be complete, and `db` as it left it.
    pub fn hover(&self, db: &Database, offset: TextSize) -> Option<Hover> {
        let text = &self.analysis.text;
        let token = text.token(self.drift.origin(offset))?;
        let range = self
            .drift
            .moved(token)
            .filter(|&now| now.contains(offset) && self.text[now] == text.text[token])?;
        let metadata = Metadata::new(db.text(), db.outline());
        let read =
            |symbol: &str| Reading::new(db, Unit { text, metadata: &metadata }, db.function_named(symbol)?);
        let paragraphs = match self.variable_at(token) {
            Some(variable) => self.variable_hover(variable, read),
            None => code_hover(&read(self.function_at(offset, "")?.0)?, token),
        };
        (!paragraphs.is_empty()).then_some(Hover { range, paragraphs })
    }

    /// The innermost that is declared at the token, or in scope there under its name.
    fn variable_at(&self, token: TextRange) -> Option<&Variable> {
        let (text, variables) = (&self.analysis.text, &self.analysis.variables);
        let earlier = &variables[..variables.partition_point(|each| each.name.start() <= token.start())];
        let mut namesakes = earlier.iter().rev().filter(|each| text.text[each.name] == text.text[token]);
        namesakes
            .find(|each| token.end() <= text.scope_end(each.name))
            .filter(|_| text.may_be_variable(token))
    }

    fn variable_hover<'a>(
        &self,
        variable: &Variable,
        read: impl Fn(&str) -> Option<Reading<'a>>,
    ) -> Vec<Paragraph> {
        let (mut paragraphs, mut copies) = (Vec::new(), 0);
        for reading in variable.hosts.iter().take(MOST_EXPLAINED).filter_map(|host| read(host)) {
            let instances = reading.instances();
            for instance in instances.iter().filter(|instance| instance.name == variable.name) {
                copies += 1;
                if copies <= MOST_EXPLAINED {
                    let report = self.renamed(&reading, &instances, instance);
                    self.describe(&reading, &report, instance, variable.hosts.len() > 1, &mut paragraphs);
                }
            }
        }
        if copies > MOST_EXPLAINED || variable.hosts.len() > MOST_EXPLAINED {
            paragraphs.push(Paragraph::Text("It has more copies than these.".into()));
        }
        paragraphs
    }

    fn describe(
        &self,
        reading: &Reading,
        report: &Report,
        instance: &Instance,
        has_others: bool,
        out: &mut Vec<Paragraph>,
    ) {
        let (host, pieces) = (plain_name(&reading.symbol), homes::pieces(reading, instance));
        let which = match reading.innermost(&instance.calls) {
            Some(call) => format!(", inlined into {host} at line {}", self.line(call)),
            None if has_others || !instance.calls.is_empty() => format!(", in {host}"),
            None => String::new(),
        };
        out.push(Paragraph::Heading(format!(
            "{}{which}: {}",
            reading.name(instance),
            hints::label(reading, &pieces).1
        )));

        let homes = worth_explaining(&pieces);
        // The lines of inlined callees and of callers would only stretch its ranges.
        let functions = self.analysis.functions.iter().map(|function| function.range);
        let own =
            functions.filter(|range| range.contains_range(instance.name)).min_by_key(|range| range.len());
        let is_own = |place: &TextRange| own.is_none_or(|own| own.contains_range(*place));
        let line = |statement: StatementId| Some(self.line(reading.places[statement].filter(is_own)?));
        let explainer = Explainer { report, line: &line };
        for (home, moment) in homes.iter().take(MOST_EXPLAINED) {
            let when = (homes.len() > 1).then(|| format!("{}: ", capitalised(self.moment(reading, *moment))));
            out.push(Paragraph::Text(when.unwrap_or_default() + &reason(&explainer, home)));
            if let Home::Life(life) = home {
                out.extend(explainer.places(*life));
            }
        }
        if homes.len() > MOST_EXPLAINED {
            out.push(Paragraph::Text(format!("These are {MOST_EXPLAINED} of its {} values.", homes.len())));
        }
    }

    fn moment(&self, reading: &Reading, moment: Moment) -> String {
        match moment.map(|statement| (statement, reading.places[statement])) {
            None => "where paths join".into(),
            Some((0, _)) => "on entry".into(),
            Some((_, Some(place))) => format!("from line {}", self.line(place)),
            Some((_, None)) => "from code that has no line".into(),
        }
    }

    /// The report with the source's names, as it reads in an explanation of `subject`.
    fn renamed(&self, reading: &Reading, instances: &[Instance], subject: &Instance) -> Report {
        let mut report = Report { values: Vec::new(), ..reading.report().clone() };
        report.allocation.lives.iter_mut().for_each(|life| life.values.clear());
        for instance in instances {
            for (home, moment) in distinct(homes::pieces(reading, instance).into_values().flatten()) {
                let Home::Life(life) = home else { continue };
                let name = match instance.name == subject.name {
                    true => format!("its value {}", self.moment(reading, moment)),
                    false => reading.name(instance).into(),
                };
                report.allocation.lives[life].values.push(report.values.len());
                report.values.push(Value {
                    name,
                    span: instance.name.into(),
                    statement: moment.unwrap_or(0),
                    parts: Vec::new(),
                });
            }
        }
        for call in &mut report.allocation.calls {
            if let Callee::Function(name) = &mut call.callee {
                *name = plain_name(name);
            }
        }
        report
    }
}

/// Each home once. A constant or a lost value is told of only if the variable has nothing better.
fn worth_explaining(pieces: &Pieces) -> Vec<&(Home, Moment)> {
    let mut homes: Vec<_> = pieces.values().flatten().collect();
    let mut seen = rustc_hash::FxHashSet::default();
    homes.retain(|(home, _)| seen.insert(home));
    if homes.iter().any(|(home, _)| !matches!(home, Home::Constant | Home::Lost)) {
        homes.retain(|(home, _)| !matches!(home, Home::Constant | Home::Lost));
    } else if homes.len() != 1 {
        homes = vec![&(Home::Lost, None)];
    }
    homes
}

fn reason(explainer: &Explainer, home: &Home) -> String {
    match home {
        Home::Life(life) => explainer.reason(*life),
        Home::Memory(_) => {
            "It is kept in memory, because its address is needed or nothing was optimised.".into()
        }
        Home::Derived(life) => {
            format!("No code makes it, but it follows from {}.", explainer.report.life_name(*life))
        }
        Home::Address(_) => FRAME_ADDRESS.into(),
        Home::Folded => "The instructions that use it do its work too.".into(),
        Home::Constant => CONSTANT.into(),
        Home::Lost => "Nothing reads it, or what reads it was simplified and does without it.".into(),
    }
}

/// Most tokens have no code of their own, and get no hover.
fn code_hover(reading: &Reading, token: TextRange) -> Vec<Paragraph> {
    let report = reading.report();
    let summary = (reading.places[0] == Some(token)).then(|| report.allocation.summary.to_string());
    let own = report.instructions.iter().filter(|each| reading.places[each.statement] == Some(token));
    let code: Vec<String> = own.map(|instruction| instruction.text.clone()).collect();
    let code = (!code.is_empty()).then_some(Paragraph::Assembly(code));
    summary.map(Paragraph::Heading).into_iter().chain(code).collect()
}

fn capitalised(mut words: String) -> String {
    words[..1].make_ascii_uppercase();
    words
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use crate::c::fixture::File;
    use crate::fixture::hover_text;

    const TEXT: &str = "namespace scales { double weigh(long); }
static long cube(long side) { return side * side * side; }
struct Box { long count; };
double total(Box *box, long count, double scale) {
  double acc = 0;
  for (long i = 0; i < count; i++)
    acc += scales::weigh(cube(i)) * scale;
  { long count = 7; box->count = count; }
  return acc + cube(count);
}";

    /// Hovers where each context starts.
    fn check(file: &File, contexts: &[&str], expected: Expect) {
        let hovers = contexts.iter().map(|context| {
            match file.shown().hover(file.analyser.db(), file.offset(context)) {
                Some(hover) => hover_text(&file.text, &hover),
                None => format!("nothing at `{context}`\n"),
            }
        });
        expected.assert_eq(&hovers.collect::<String>());
    }

    #[test]
    fn explanations_use_the_names_and_lines_of_the_source() {
        check(
            &File::new("-xc++", TEXT),
            &["scale;", "i++"],
            expect![[r#"
                on `scale`
                scale: %f4+%f5 → spill [%fp+2039] → %f32
                It arrives in %f4+%f5, by the calling convention. Crosses 1 call: scales::weigh. Spilled: no register of its kind survives the call to scales::weigh. 1 store and 1 reload. Pressure is highest at line 7.
                  %f4+%f5 at line 4
                  [%fp+2039] within lines 6 to 7
                  %f32 at line 7
                on `i`
                i: %i2
                Where paths join: It shares %i2 with v4, which saves a copy. Crosses 1 call: scales::weigh.
                  %i2 within lines 6 to 7
                From line 6: It shares %i2 with its value where paths join, which saves a copy.
                  %i2 at line 6
            "#]],
        );
    }

    #[test]
    fn a_name_means_the_variable_in_scope() {
        check(
            &File::new("-xc++", TEXT),
            &["count; }\n  return", "count = count", "count);"],
            expect![[r#"
                on `count`
                count: constant
                It is known before the function runs, and is made where it is used.
                nothing at `count = count`
                on `count`
                count: %i1
                It arrives in %i1, by the calling convention. Crosses 1 call: scales::weigh.
                  %i1 within lines 4 to 8
            "#]],
        );
    }

    #[test]
    fn each_inlined_copy_is_explained() {
        check(
            &File::new("-xc++", TEXT),
            &["side)"],
            expect![[r#"
                on `side`
                side, inlined into total at line 9: %i1
                It arrives in %i1, by the calling convention. Crosses 1 call: scales::weigh.
                  %i1 at line 2
                side, inlined into total at line 7: %i2
                It shares %i2 with v4, which saves a copy. Crosses 1 call: scales::weigh.
                  %i2 at line 2
            "#]],
        );
    }

    #[test]
    fn code_and_the_head() {
        check(
            &File::new("-xc++", TEXT),
            &["+= scales", "total", "double acc"],
            expect![[r#"
                on `+`
                  ldd [%fp+2039], %f32
                  fmuld %f0, %f32, %f32
                  ldd [%fp+2031], %f34
                  faddd %f32, %f34, %f32
                on `total`
                25 instructions, windowed, 192 frame bytes, 4 spills, integer pressure 4/25, float pressure 6/64
                  save %sp, -192, %sp
                nothing at `double acc`
            "#]],
        );
    }

    #[test]
    fn lines_follow_edits_and_new_text_has_no_hover() {
        let mut file = File::new("-xc++", TEXT);
        file.replace("struct", "broken\n\nstruct");
        check(
            &file,
            &["box,", "broken"],
            expect![[r#"
                on `box`
                box: %i0
                It arrives in %i0, by the calling convention. Crosses 1 call: scales::weigh.
                  %i0 within lines 6 to 10
                nothing at `broken`
            "#]],
        );
    }
}
