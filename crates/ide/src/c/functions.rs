//! The file's functions: their lenses, and their views.

use db::{Database, Stage};
use debug::metadata::Metadata;
use report::Summary;
use syntax::{TextRange, TextSize};

use super::anchors::{Extent, Unit};
use super::loops::Loop;
use super::reading::Reading;
use super::{Analysis, Shown, distinct, listed, plain_name};
use crate::View;
use crate::lens::{self, Before};

/// How many instances of a template get a lens, and how many callers a lens names.
const MOST_NAMED: usize = 4;

/// A definition in the file, and one function of the IR that has its code.
#[derive(Clone)]
pub struct Function {
    pub head: TextRange,
    pub range: TextRange,
    pub symbol: String,
    is_inlined: bool,
    /// `None` if the back end refused it.
    pub summary: Option<Summary>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lens {
    pub range: TextRange,
    /// The function that its view shows.
    pub symbol: String,
    pub title: String,
}

impl Function {
    pub fn new(Extent { head, range }: Extent, symbol: String) -> Function {
        Function { head, range, symbol, is_inlined: false, summary: None }
    }
}

pub fn within(reading: &Reading) -> Vec<Function> {
    let function = |extent| Function::new(extent, reading.symbol.to_string());
    let summary = Some(reading.summary());
    let own = reading.extent().map(|extent| Function { summary, ..function(extent) });
    let inlined = reading.bodies.iter().filter(|body| !body.calls.is_empty()).map(|body| body.definition);
    let inlined = distinct(inlined).into_iter().filter_map(|id| reading.anchors.definitions[id].extent);
    own.into_iter().chain(inlined.map(|extent| Function { is_inlined: true, ..function(extent) })).collect()
}

impl Shown<'_> {
    /// `saved` is the analysis of the file as it was last saved, which an edit may have left incomplete.
    pub fn lenses(&self, saved: Option<&Analysis>) -> Vec<Lens> {
        let before = saved.map(|saved| {
            let own = saved.functions.iter().filter(|function| !function.is_inlined);
            own.map(|function| (&function.symbol, function.summary)).collect::<rustc_hash::FxHashMap<_, _>>()
        });
        let unseen =
            || if saved.is_some_and(Analysis::is_complete) { Before::Absent } else { Before::Unknown };
        let mut lenses = Vec::new();
        for copies in self.analysis.functions.chunk_by(|one, other| one.head == other.head) {
            let Some(range) = self.drift.moved(copies[0].head) else { continue };
            let mut add = |function: &Function, title| {
                lenses.push(Lens { range, symbol: function.symbol.clone(), title });
            };
            let own: Vec<_> = copies.iter().filter(|function| !function.is_inlined).collect();
            if own.is_empty() {
                let hosts = distinct(copies.iter().map(|function| plain_name(&function.symbol)));
                add(&copies[0], format!("inlined into {}", listed(&hosts, MOST_NAMED, ", ")));
            }
            for function in own.iter().take(MOST_NAMED) {
                let before = before.as_ref().and_then(|before| before.get(&function.symbol));
                let before = before.map_or_else(unseen, |&summary| summary.into());
                let which = (own.len() > 1).then(|| plain_name(&function.symbol) + ": ");
                add(function, which.unwrap_or_default() + &lens::title(function.summary, before));
            }
            if let Some(next) = own.get(MOST_NAMED) {
                add(next, format!("and {} more", own.len() - MOST_NAMED));
            }
        }
        lenses.extend(self.loop_lenses(saved));
        lenses.sort_by_key(|lens| lens.range.start());
        lenses
    }

    /// Of a loop's copies, its function's own speaks for it, or failing that the first.
    fn loop_lenses(&self, saved: Option<&Analysis>) -> Vec<Lens> {
        let before =
            saved.iter().flat_map(|saved| &saved.loops).map(|each| ((&each.symbol, each.rank), &each.cost));
        let before: rustc_hash::FxHashMap<_, _> = before.collect();
        let lens = |copies: &[Loop]| {
            let Loop { start, symbol, is_inlined, rank, cost } = &copies[0];
            let has_others =
                copies.iter().any(|other| other.symbol != *symbol && other.is_inlined == *is_inlined);
            let host = (*is_inlined || has_others).then(|| format!("in {}, ", plain_name(symbol)));
            let title =
                host.unwrap_or_default() + &lens::loop_title(cost, before.get(&(symbol, *rank)).copied());
            Some(Lens { range: self.drift.moved(*start)?, symbol: symbol.clone(), title })
        };
        self.analysis.loops.chunk_by(|one, other| one.start == other.start).filter_map(lens).collect()
    }

    /// The symbol that has the code of the innermost definition at an offset, and that definition's range. Of a
    /// template's instances, or of the callers that a function vanished into, it takes `preferred`.
    pub fn function_at(&self, offset: TextSize, preferred: &str) -> Option<(&str, TextRange)> {
        let offset = self.drift.origin(offset);
        let around = self.analysis.functions.iter().filter(|each| each.range.contains_inclusive(offset));
        let found =
            around.min_by_key(|each| (each.range.len(), each.is_inlined, each.symbol != preferred))?;
        Some((&found.symbol, self.drift.moved(found.range)?))
    }

    pub fn function_named(&self, symbol: &str) -> Option<(&str, TextRange)> {
        let named = self.analysis.functions.iter().filter(|function| function.symbol == symbol);
        let found = named.min_by_key(|function| function.is_inlined)?;
        Some((&found.symbol, self.drift.moved(found.range)?))
    }

    /// The analysis must be complete, and `db` as it left it.
    pub fn view(&self, db: &Database, symbol: &str, stage: Stage) -> Result<View, String> {
        let function = db.function_named(symbol).ok_or("the function is no longer defined")?;
        let shown = db.lines(function, stage).map_err(|mut faults| faults.swap_remove(0).message)?;
        let metadata = Metadata::new(db.text(), db.outline());
        let reading = Reading::new(db, Unit { text: &self.analysis.text, metadata: &metadata }, function);
        let places = |line: &db::Line| {
            let places = reading.iter().zip(line.statement).flat_map(|(reading, it)| reading.all_places(it));
            places.filter_map(|place| self.drift.moved(place)).collect()
        };
        Ok(View::new(&shown, reading.as_ref().filter(|_| stage == Stage::Code).map(Reading::report), places))
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use crate::c::fixture::{File, check_marks};

    #[test]
    fn each_definition_has_a_lens() {
        let fixture = expect![[r#"
            #define GETTER(name) long get_##name(long *p) { return *p; }
            GETTER(first)
            ^^^^^^ 2 instructions, leaf, 0 spills, integer pressure 1/25
            long get(long);
            static long cube(long side) { return side * side * side; }
                        ^^^^ inlined into one, other
            long one(long a) { return cube(a); }
                 ^^^ 3 instructions, leaf, 0 spills, integer pressure 2/25
            long
            other(long a) { return [=] { return get(cube(a)); }(); }
            ^^^^^ 5 instructions, leaf, 0 spills, integer pressure 2/25
                                   ^ inlined into other
            template <class T> T twice(T x) { return x + x; }
                                 ^^^^^ twice<int>: 2 instructions, leaf, 0 spills, integer pressure 1/25
                                 ^^^^^ twice<float>: 2 instructions, leaf, 0 spills, float pressure 1/64
            template int twice(int);
            template float twice(float);
            struct Box { long size; ~Box(); };
            Box::~Box() { size = get(size); }
                  ^^^ 9 instructions, windowed, 176 frame bytes, 0 spills, integer pressure 3/25
        "#]];
        check_marks("-xc++", fixture, |file| {
            file.shown().lenses(None).into_iter().map(|lens| (lens.range, lens.title)).collect()
        });
    }

    #[test]
    fn a_lens_counts_from_the_saved_file() {
        let saved = File::new("-xc", "long f(long a) { return a; }");
        let file = File::new("-xc", "long f(long a) { return a * a + 1; }\nvoid g(void) {}");
        let titles = file.shown().lenses(Some(&saved.analysis)).into_iter().map(|lens| lens.title + "\n");
        expect![[r#"
            3 instructions, leaf, 0 spills, integer pressure 1/25 (since saving: +1 instruction)
            2 instructions, leaf, 0 spills (new since saving)
        "#]]
        .assert_eq(&titles.collect::<String>());
    }

    #[test]
    fn the_assembly_marks_loops_spills_and_waits() {
        let text = "double weigh(double);\ndouble sum(double *p, long n) {\n  double all = 0;\n  \
                    do all += weigh(*p++); while (--n);\n  return all;\n}";
        let file = File::new("-xc", text);
        expect![[r#"
            sum:
                    save %sp, -192, %sp
                    fzero %f32
                    ba .L0_1
                     std %f32, [%fp+2039]                   ! spill
            .L0_0:
                    add %i0, 8, %i0
                    std %f0, [%fp+2039]                     ! waits 4, spill
            .L0_1:
                    call weigh                              ! loop of 8
                     ldd [%i0], %f0
                    ldd [%fp+2039], %f32                    ! reload
                    add %i1, -1, %i1
                    brnz,pt %i1, .L0_0
                     faddd %f32, %f0, %f0
                    ret
                     restore
        "#]]
        .assert_eq(
            &file
                .shown()
                .view(file.analyser.db(), "sum", Stage::Code)
                .unwrap()
                .text()
                .replace('\t', "        "),
        );
    }

    #[test]
    fn a_view_links_to_the_lines_as_they_now_are() {
        let text = "static long cube(long x) {\n  return x * x * x;\n}\nlong f(long a) {\n  return cube(a) ^ 5;\n}\n";
        let mut file = File::new("-xc", text);
        file.replace("long f", "\n\nlong f");
        let shown = file.shown();
        let (symbol, range) = shown.function_at(file.offset("x * x"), "").unwrap();
        assert_eq!((symbol, &file.text[range]), ("f", &text[..text.find("\nlong f").unwrap()]));
        assert_eq!(shown.function_at(TextSize::of(&file.text), ""), None);
        expect![[r#"
            f:
                    mulx %o0, %o0, %g1                      ! line 2
                    mulx %g1, %o0, %g1
                    retl                                    ! line 7
                     xor %g1, 5, %o0
        "#]]
        .assert_eq(&shown.view(file.analyser.db(), symbol, Stage::Code).unwrap().annotated(&file.lines));
    }
}
