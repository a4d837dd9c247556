//! On a variable, where it lives and why. On an operator or a call, the instructions that it became.

use db::Database;
use debug::metadata::Metadata;
use syntax::{TextRange, TextSize};

use super::anchors::Unit;
use super::hints::{self, Variable};
use super::reading::{Instance, Reading};
use super::story::Story;
use super::{Shown, distinct, homes, plain_name};
use crate::{Hover, Paragraph};

/// How many copies of a variable a hover explains.
const MOST_EXPLAINED: usize = 4;

const MOST_INSTRUCTIONS: usize = 40;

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
            None => code_hover(db, &read(self.function_at(offset, "")?.0)?, token),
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
        let (mut paragraphs, mut told, mut copies) = (Vec::new(), Vec::new(), 0);
        // The lines of callers would only stretch its ranges, and an inlined callee counts as the line of its call.
        let functions = self.analysis.functions.iter().map(|function| function.range);
        let own =
            functions.filter(|range| range.contains_range(variable.name)).min_by_key(|range| range.len());
        let is_own = |place: &TextRange| own.is_none_or(|own| own.contains_range(*place));
        for reading in variable.hosts.iter().take(MOST_EXPLAINED).filter_map(|host| read(host)) {
            let names = homes::names(&reading);
            let line = |statement| Some(self.line(reading.all_places(statement).into_iter().find(is_own)?));
            for instance in reading.instances().iter().filter(|instance| instance.name == variable.name) {
                copies += 1;
                if copies > MOST_EXPLAINED {
                    continue;
                }
                let (name, pieces) = (reading.name(instance), homes::pieces(&reading, instance));
                let which = self.which(&reading, instance, variable.hosts.len() > 1);
                paragraphs.push(Paragraph::Heading(format!(
                    "{name}{which}: {}",
                    hints::label(&reading, &pieces).1
                )));
                let story = Story {
                    reading: &reading,
                    names: &names,
                    name,
                    is_inlined: !instance.calls.is_empty(),
                    line: &line,
                }
                .tell(&pieces);
                if story != told {
                    paragraphs.extend_from_slice(&story);
                    told = story;
                }
            }
        }
        if copies > MOST_EXPLAINED || variable.hosts.len() > MOST_EXPLAINED {
            paragraphs.push(Paragraph::Text("It has more copies than these.".into()));
        }
        paragraphs
    }

    /// What tells one copy of a variable from the others.
    fn which(&self, reading: &Reading, instance: &Instance, has_others: bool) -> String {
        let host = plain_name(&reading.symbol);
        match reading.innermost(&instance.calls) {
            Some(call) => format!(", inlined into {host} at line {}", self.line(call)),
            None if has_others || !instance.calls.is_empty() => format!(", in {host}"),
            None => String::new(),
        }
    }
}

/// Most tokens have no code of their own, and get no hover. A call has all that was inlined there.
fn code_hover(db: &Database, reading: &Reading, token: TextRange) -> Vec<Paragraph> {
    let summary =
        (reading.places[0] == Some(token)).then(|| Paragraph::Heading(reading.summary().to_string()));
    let verdicts = db.verdicts(Some(&reading.symbol)).unwrap_or_default();
    let verdicts = verdicts.iter().filter(|call| reading.places[call.statement] == Some(token)).map(|call| {
        let outcome = if call.verdict.is_inlined() { "inlined" } else { "not inlined" };
        format!("{} is {outcome}: {}.", plain_name(&call.callee), call.verdict.to_string().replace('`', ""))
    });
    let own =
        reading.report().instructions.iter().filter(|it| reading.all_places(it.statement).contains(&token));
    let mut code: Vec<String> = own.map(|instruction| instruction.text.clone()).collect();
    if let Some(more @ 2..) = code.len().checked_sub(MOST_INSTRUCTIONS) {
        code.splice(MOST_INSTRUCTIONS.., [format!("! and {more} more")]);
    }
    let code = (!code.is_empty()).then_some(Paragraph::Assembly(code));
    summary.into_iter().chain(distinct(verdicts).into_iter().map(Paragraph::Text)).chain(code).collect()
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
                It arrives in %f4+%f5. It is spilled: it is live across the call to scales::weigh on line 7, and no float register survives a call. That takes 1 store and 1 reload, 1 of them in a loop.
                  %f4+%f5 at line 4
                  [%fp+2039] within lines 6 to 7
                  %f32 at line 7
                on `i`
                i: %i2
                It needs a register that survives the call to scales::weigh on line 7.
                  %i2 within lines 6 to 7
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
                It arrives in %i1. It needs a register that survives the call to scales::weigh on line 7.
                  %i1 within lines 4 to 9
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
                  %i1 at line 2
                side, inlined into total at line 7: %i2
                  %i2 at line 2
            "#]],
        );
    }

    /// Each shape once read badly in stb_image or Duktape.
    #[test]
    fn a_copy_leaves_out_what_its_caller_does_and_a_structure_has_one_place() {
        let text =
            "long get(long *), other(long *); struct info { int bits, order; }; void load(struct info *);
static long skip(long *source) { return get(source) + 1; }
long host(long *all) {
  long first = other(all);
  struct info found = { 8, 0 };
  load(&found);
  return first + skip(all) + other(all) + found.bits + found.order;
}";
        check(
            &File::new("-xc", text),
            &["source)", "first =", "found =", "all) {"],
            expect![[r#"
            on `source`
            source, inlined into host at line 7: %i0 → %o0
            It needs a register that survives the call to get on line 2. It is copied to %o0 for the call to get on line 2.
              %i0 at line 2
              %o0 at line 2
            on `first`
            first: %o0 → %i1
            It comes in %o0 from the call to other on line 4. It needs a register that survives the call to load on line 6 and 1 other call.
              %o0 within lines 4 to 5
              %i1 within lines 6 to 7
            on `found`
            found: in [%fp+2039]
            It is kept in memory, because its address is needed or nothing was optimised.
            on `all`
            all: %i0 → %o0
            It arrives in %i0. It needs a register that survives the call to other on line 4 and 2 other calls. It is copied to %o0 for the call to other on line 4 and 2 more times.
              %i0 within lines 3 to 7
              %o0 within lines 4 to 7
        "#]],
        );
    }

    #[test]
    fn real_kernels_read_as_plain_sentences() {
        let file = File::new("-xc", include_str!("../../../../testdata/editor/kernels.c"));
        check(
            &file,
            &["acc[MR]", "a = A[", "a = state[0]", "sum = 0", "x = v[i]", "blocks) {", "p) {"],
            expect![[r#"
                on `acc`
                acc: in [%fp+1807]
                It is kept in memory, because its address is needed or nothing was optimised.
                on `a`
                a: %f32
                  %f32 within lines 41 to 43
                on `a`
                a: %o3 → %i5 → %i4
                It is copied 2 times, where paths join or its register is needed.
                  %o3 within lines 21 to 29
                  %i5 within lines 23 to 29
                  %i4 within lines 23 to 29
                on `sum`
                sum: %f0+%f1 → spill [%fp+2031] → %f34
                It is spilled: it is live across the call to weight on line 56, and no float register survives a call. That takes 1 store and 1 reload, all in loops.
                  %f0+%f1 within lines 54 to 58
                  [%fp+2031] within lines 54 to 56
                  %f34 at line 56
                on `x`
                x: %f0+%f1 → spill [%fp+2023] → %f32
                It is spilled: it is live across the call to weight on line 56, and no float register survives a call. That takes 1 store and 1 reload, all in loops.
                  %f0+%f1 within lines 55 to 56
                  [%fp+2023] at line 56
                  %f32 at line 56
                on `blocks`
                blocks: %o2 → %i2 → %g1
                It arrives in %o2.
                  %o2 within lines 14 to 15
                  %i2 at line 15
                  %g1 within lines 15 to 31
                on `p`
                p, inlined into sha256_blocks at line 18: %i1
                  %i1 at line 11
            "#]],
        );
    }

    #[test]
    fn a_line_of_inlined_calls_has_their_code_and_their_reasons() {
        let text = "struct Vec { double x, y;
  Vec &operator+=(const Vec &o) { x += o.x; y += o.y; return *this; } };
Vec far(long);
double total(const Vec *all, long n) {
  Vec acc{0, 0};
  for (long i = 0; i < n; i++)
    acc += all[i];
  return acc.x * acc.y * far(n).x;
}";
        let file = File::new("-xc++", text);
        check(
            &file,
            &["+= all", "acc{", "far(n)"],
            expect![[r#"
            on `+`
            Vec::operator+= is inlined: this is its only call.
              sllx %i1, 4, %g2
              add %i0, %g2, %g2
              add %g2, 8, %g3
              ldd [%g2+%g1], %f36
              faddd %f32, %f36, %f32
              ldd [%g3+%g1], %f36
              faddd %f34, %f36, %f34
            on `acc`
            acc: %f32, %f34
              %f32 within lines 6 to 8
              %f34 within lines 6 to 8
            on `far`
            far is not inlined: its body is not in this file.
              std %f32, [%fp+2039]
              call _Z3farl
              mov %i1, %o0
        "#]],
        );
        let view = file.shown().view(file.analyser.db(), "_Z5totalPK3Vecl", db::Stage::Code).unwrap();
        let hottest = &view.lines[view.line_for(file.lines.range(text, 6)).unwrap()];
        assert_eq!((hottest.loop_depth, file.lines.number(hottest.sources[0].start())), (1, 2));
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
                25 instructions, windowed, 192 frame bytes, 3 spills, integer pressure 4/25, float pressure 6/64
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
                It arrives in %i0. It needs a register that survives the call to scales::weigh on line 9.
                  %i0 within lines 6 to 10
                nothing at `broken`
            "#]],
        );
    }
}
