//! On a value, where it lives and why. On a statement, the instructions that it became.

use db::{Database, Entry};
use report::{Fate, LifeId, LiveRange, Report, StatementId, Value, plain_name};
use syntax::{TextRange, TextSize};

use crate::{Lines, function_at, navigation, text_range};

/// How many assignments, parts or places a hover lists.
const MOST_LISTED: usize = 8;

pub(crate) const CONSTANT: &str = "It is known before the function runs, and is made where it is used.";
pub(crate) const FRAME_ADDRESS: &str = "It is a place in the frame, and is made where it is used.";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hover {
    pub range: TextRange,
    pub paragraphs: Vec<Paragraph>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Paragraph {
    Heading(String),
    Text(String),
    List(Vec<String>),
    Assembly(Vec<String>),
}

pub fn hover(db: &Database, lines: &Lines, offset: TextSize) -> Option<Hover> {
    let code = code_hover(db, lines, offset);
    let Some((range, signature)) = navigation::signature(navigation::File::of(db), offset) else {
        return code;
    };
    let name = Some(plain_name(&signature.name)).filter(|name| *name != signature.name);
    let headings = name.into_iter().chain([signature.label]).map(Paragraph::Heading);
    Some(Hover { range, paragraphs: headings.chain(code.into_iter().flat_map(|it| it.paragraphs)).collect() })
}

fn code_hover(db: &Database, lines: &Lines, offset: TextSize) -> Option<Hover> {
    let function = function_at(db, offset)?;
    let report = db.guard(function, db::function_report).ok()??;
    let subject = Subject { db, report, function, lines };
    let mentions = navigation::highlights(navigation::File::of(db), offset);
    let mentions: Vec<TextRange> = mentions.into_iter().map(|mention| mention.range).collect();
    subject.value_hover(&mentions, offset).or_else(|| subject.statement_hover(offset))
}

struct Subject<'a> {
    db: &'a Database,
    report: &'a Report,
    function: &'a Entry,
    lines: &'a Lines,
}

impl Subject<'_> {
    /// `mentions` are the places, in order, of the name under the cursor.
    fn value_hover(&self, mentions: &[TextRange], offset: TextSize) -> Option<Hover> {
        let range = *mentions.iter().find(|mention| mention.contains(offset))?;
        let is_mentioned = |value: &&Value| {
            mentions.binary_search_by_key(&self.place(&value.span).start(), |mention| mention.start()).is_ok()
        };
        // A cell of RTL has a value for each assignment, and a use may see any of them.
        let values: Vec<&Value> = self.report.values.iter().filter(is_mentioned).collect();
        let first = text_range(&values.first()?.span);
        let types = self.db.guard(self.function, db::value_types).unwrap_or_default();
        let ty = types
            .iter()
            .find(|(name, _)| *name == first)
            .map(|(_, ty)| format!(" ({ty})"))
            .unwrap_or_default();
        let mut paragraphs = Vec::new();
        if let Some(value) = values.iter().find(|value| self.place(&value.span) == range) {
            self.describe(value, &ty, &mut paragraphs);
            paragraphs.extend(self.code(value.statement).filter(|_| value.statement != 0));
        } else {
            for value in values.iter().take(MOST_LISTED) {
                let which = (values.len() > 1).then(|| format!(" from line {}", self.line(value.statement)));
                self.describe(value, &(ty.clone() + &which.unwrap_or_default()), &mut paragraphs);
            }
            paragraphs.extend(rest(values.len(), "assignments").map(Paragraph::Text));
        }
        Some(Hover { range, paragraphs })
    }

    fn statement_hover(&self, offset: TextSize) -> Option<Hover> {
        let ranges = self.report.statements.iter().map(|statement| self.place(&statement.span));
        let range = ranges.clone().filter(|range| range.contains(offset)).min_by_key(|range| range.len())?;
        let mut paragraphs = Vec::new();
        if range == self.place(&self.report.statements[0].span) {
            paragraphs.push(Paragraph::Heading(self.report.allocation.summary.to_string()));
        }
        // One statement of the text may be several of RTL.
        let statements = ranges.enumerate().filter(|&(_, other)| other == range);
        paragraphs.extend(statements.filter_map(|(statement, _)| self.code(statement)));
        if paragraphs.is_empty() {
            paragraphs.push(Paragraph::Text("It has no instructions of its own.".into()));
        }
        Some(Hover { range, paragraphs })
    }

    fn code(&self, statement: StatementId) -> Option<Paragraph> {
        let instructions = &self.report.statements[statement].instructions;
        let texts =
            instructions.iter().map(|&instruction| self.report.instructions[instruction].text.clone());
        (!instructions.is_empty()).then(|| Paragraph::Assembly(texts.collect()))
    }

    fn describe(&self, value: &Value, which: &str, out: &mut Vec<Paragraph>) {
        out.push(Paragraph::Heading(format!("{}{which}: {}", value.name, self.report.hint(value))));
        let explainer = Explainer { report: self.report, line: &|statement| Some(self.line(statement)) };
        let are_alike = value.parts.windows(2).all(|pair| pair[0] == pair[1]);
        let parts = if are_alike { &value.parts[..value.parts.len().min(1)] } else { &value.parts };
        for (position, fate) in parts.iter().enumerate().take(MOST_LISTED) {
            let part = (!are_alike).then(|| format!("Part {position}: "));
            out.push(Paragraph::Text(part.unwrap_or_default() + &self.reason(&explainer, fate)));
            if let Fate::Allocated(life) = *fate {
                out.extend(explainer.places(life));
            }
        }
        out.extend(rest(parts.len(), "parts").map(Paragraph::Text));
    }

    fn reason(&self, explainer: &Explainer, fate: &Fate) -> String {
        match fate {
            Fate::Allocated(life) => explainer.reason(*life),
            Fate::Pinned(register) => format!("An annotation keeps it in {register}."),
            Fate::Constant => CONSTANT.into(),
            Fate::FrameAddress(_) => FRAME_ADDRESS.into(),
            Fate::FoldedIntoAddress(by) => {
                format!("The access at line {} adds it up itself.", self.line(*by))
            }
            Fate::Folded(by) => format!("The code of line {} does its work too.", self.line(*by)),
            Fate::Forwarded => "The tail call returns it straight to the caller.".into(),
            Fate::Eliminated => "What reads it was simplified, and does without it.".into(),
            Fate::Dead => "Nothing reads it.".into(),
        }
    }

    fn place(&self, span: &report::Span) -> TextRange {
        text_range(span) + self.function.outline.range.start()
    }

    fn line(&self, statement: StatementId) -> u32 {
        self.lines.number(self.place(&self.report.statements[statement].span).start())
    }
}

/// Puts lives into words.
struct Explainer<'a> {
    pub report: &'a Report,
    pub line: &'a dyn Fn(StatementId) -> Option<u32>,
}

impl Explainer<'_> {
    pub fn reason(&self, life: LifeId) -> String {
        let spill = self.report.allocation.lives[life].spill.as_ref();
        let line = spill.and_then(|spill| self.operation_line(spill.pressure.operation));
        let pressure = line.map(|line| format!("Pressure is highest at line {line}."));
        self.report.explain(life).into_iter().chain(pressure).collect::<Vec<_>>().join(" ")
    }

    /// Each location, with the first and last lines whose code finds the life there.
    pub fn places(&self, life: LifeId) -> Option<Paragraph> {
        let life = &self.report.allocation.lives[life];
        let locations = life.locations();
        let places = locations.iter().take(MOST_LISTED).map(|&location| {
            let ranges = life.ranges.iter().filter(|range| range.location == *location);
            let operations = ranges.flat_map(LiveRange::operations);
            let lines = operations.filter_map(|operation| self.operation_line(operation));
            match lines.fold((u32::MAX, 0), |(first, last), line| (first.min(line), last.max(line))) {
                (_, 0) => location.to_string(),
                (first, last) if first == last => format!("{location} at line {first}"),
                (first, last) => format!("{location} within lines {first} to {last}"),
            }
        });
        let places = places.chain(rest(locations.len(), "places"));
        (!locations.is_empty()).then(|| Paragraph::List(places.collect()))
    }

    fn operation_line(&self, operation: usize) -> Option<u32> {
        (self.line)(self.report.allocation.operations[operation])
    }
}

fn rest(count: usize, plural: &str) -> Option<String> {
    (count > MOST_LISTED).then(|| format!("These are {MOST_LISTED} of {count} {plural}."))
}

#[cfg(test)]
mod tests {
    use db::Language;
    use expect_test::{Expect, expect};

    use super::*;
    use crate::Encoding;
    use crate::fixture::{SPILLING, database, hover_text};

    /// Hovers where `context` starts.
    fn check(language: Language, text: &str, context: &str, expected: Expect) {
        let offset = TextSize::new(text.find(context).unwrap() as u32);
        let hover = hover(&database(language, text), &Lines::new(text, Encoding::Utf8), offset).unwrap();
        expected.assert_eq(&hover_text(text, &hover));
    }

    #[test]
    fn a_use_of_a_spilled_value() {
        check(
            Language::Llvm,
            SPILLING,
            "%scale\n",
            expect![[r#"
                on `%scale`
                %scale (double): %f2+%f3 → spill [%fp+2039] → %f32
                It arrives in %f2+%f3, by the calling convention. It is spilled: no register of its kind survives the call to weigh. That takes 1 store and 1 reload. Pressure is highest at line 7.
                  %f2+%f3 at line 2
                  [%fp+2039] within lines 4 to 11
                  %f32 at line 8
            "#]],
        );
    }

    #[test]
    fn a_definition_shows_its_code_too() {
        check(
            Language::Llvm,
            SPILLING,
            "%after =",
            expect![[r#"
                on `%after`
                %after (i64): %i1
                It shares %i1 with %i, which saves a copy.
                  %i1 within lines 9 to 11
                  add %i1, 1, %i1
            "#]],
        );
        check(
            Language::Llvm,
            SPILLING,
            "%again =",
            expect![[r#"
                on `%again`
                %again (i1): folded
                The code of line 11 does its work too.
            "#]],
        );
    }

    #[test]
    fn instructions_and_the_head() {
        check(
            Language::Llvm,
            SPILLING,
            "fmul",
            expect![[r#"
            on `%scaled = fmul double %weight, %scale`
              ldd [%fp+2039], %f32
              fmuld %f0, %f32, %f0
        "#]],
        );
        check(
            Language::Llvm,
            SPILLING,
            "@total",
            expect![[r#"
                on `@total`
                define double @total(i64 %count, double %scale)
                12 instructions, windowed, 192 frame bytes, 1 spill, integer pressure 2/25, float pressure 4/64
                  save %sp, -192, %sp
            "#]],
        );
    }

    #[test]
    fn a_callee_has_its_signature_and_its_plain_name() {
        let text = "declare { i64, i1 } @_ZN3Box4growEl(ptr noundef,\r\n\ti64) #0\n\
                    define void @f() {\n %pair = call { i64, i1 } @_ZN3Box4growEl(ptr null, i64 1)\n ret void\n}";
        check(
            Language::Llvm,
            text,
            "@_ZN3Box4growEl(ptr null",
            expect![[r#"
            on `@_ZN3Box4growEl`
            Box::grow
            declare { i64, i1 } @_ZN3Box4growEl(ptr noundef, i64)
              mov 0, %o0
              call _ZN3Box4growEl
              mov 1, %o1
        "#]],
        );
        check(
            Language::Llvm,
            text,
            "%pair",
            expect![[r#"
            on `%pair`
            %pair ({ i64, i1 }): dead
            Nothing reads it.
              mov 0, %o0
              call _ZN3Box4growEl
              mov 1, %o1
        "#]],
        );
    }

    #[test]
    fn a_use_of_a_cell_shows_each_assignment() {
        let text = "export fn f(a: i64) -> i64 {\n  if a < 0 {\n    a := -a\n  }\n  return a + 1\n}";
        check(
            Language::Rtl,
            text,
            "a + 1",
            expect![[r#"
                on `a`
                a (i64) from line 1: %o0
                It arrives in %o0, by the calling convention.
                  %o0 within lines 1 to 3
                a (i64) from line 3: %o0
                It shares %o0 with another value of a, which saves a copy.
                  %o0 at line 3
            "#]],
        );
    }
}
