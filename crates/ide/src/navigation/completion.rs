//! What may be typed at the cursor. The line so far decides, since the statement is seldom whole yet.
//!
//! The locals come from the tree of the enclosing function, and the globals from the outline.

mod intrinsics;
mod llvm;
mod rtl;

use syntax::{ItemKind, Language, Namespace, TextRange, TextSize};

pub(super) use self::intrinsics::intrinsics;
use super::resolve::{Form, Occurrence, Scope};
use super::{File, Kind, Role, match_rank};

const MOST_COMPLETIONS: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Completions {
    /// What each label replaces. It ends at the cursor.
    pub range: TextRange,
    /// The best first.
    pub items: Vec<Completion>,
    /// Some were left out, so typing more may bring others.
    pub is_incomplete: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completion {
    pub label: String,
    pub kind: Kind,
    pub detail: String,
}

pub fn completions(file: File<'_>, at: TextSize) -> Completions {
    let mut candidates = Candidates { file, typed: TextRange::empty(at), ranked: Vec::new() };
    let line = &file.text[TextRange::new(file.line_start(at), at)];
    match file.language {
        Language::Llvm => llvm::complete(&mut candidates, line),
        Language::Rtl => rtl::complete(&mut candidates, line),
    }
    candidates.ranked.sort_by_key(|&(rank, _)| rank);
    let is_incomplete = candidates.ranked.len() > MOST_COMPLETIONS;
    let items = candidates.ranked.into_iter().take(MOST_COMPLETIONS).map(|(_, item)| item).collect();
    Completions { range: candidates.typed, items, is_incomplete }
}

/// Among equal matches, the one that was offered first comes first.
struct Candidates<'a> {
    file: File<'a>,
    typed: TextRange,
    ranked: Vec<(u8, Completion)>,
}

impl Candidates<'_> {
    /// Says what part of the line's end is being completed.
    fn replace(&mut self, typed: &str) {
        self.typed = TextRange::new(self.typed.end() - TextSize::of(typed), self.typed.end());
    }

    fn add(&mut self, label: &str, kind: Kind, detail: impl FnOnce() -> String) {
        let [typed, name] =
            [&self.file.text[self.typed], label].map(|text| text.trim_start_matches(['%', '@', '"']));
        if let Some(rank) = match_rank(typed, name) {
            self.ranked.push((rank, Completion { label: label.into(), kind, detail: detail() }));
        }
    }

    fn words(&mut self, kind: Kind, words: impl IntoIterator<Item = impl AsRef<str>>) {
        words.into_iter().for_each(|word| self.add(word.as_ref(), kind, String::new));
    }

    fn items(&mut self, namespace: Namespace, accepts: impl Fn(Kind) -> bool) {
        let file = self.file;
        for (_, item) in file.items_of(namespace) {
            if let Some(kind) = file.item_kind(item).filter(|&kind| accepts(kind))
                && !item.name.contains_inclusive(self.typed.end())
            {
                self.add(&file.text[item.name], kind, || file.detail(item.name));
            }
        }
    }

    /// The definitions above the cursor from the nearest up, and then those below.
    fn locals(&mut self, item: usize, accepts: impl Fn(&Occurrence<'_>) -> bool) {
        let (file, cursor) = (self.file, self.typed.end());
        let mut locals = file.occurrences(item);
        locals.retain(|local| {
            let is_typed = !local.range.is_empty() && local.range.contains_inclusive(cursor);
            let is_local = matches!(local.name.scope, Scope::Local(..));
            local.role == Role::Definition && is_local && !is_typed && accepts(local)
        });
        let above = locals.partition_point(|local| local.range.start() < cursor);
        locals[..above].reverse();
        for local in locals {
            let label = match (file.language, local.form) {
                (_, Form::Implied) => format!("%{}", String::from_utf8_lossy(&local.name.key.into_bytes())),
                (Language::Llvm, Form::Bare) => format!("%{}", &file.text[local.range]),
                _ => file.text[local.range].into(),
            };
            let detail = || if local.kind == Kind::Value { file.detail(local.range) } else { String::new() };
            self.add(&label, local.kind, detail);
        }
    }

    /// The function or operator that the cursor is in, whose end may not be written yet.
    fn enclosing(&self) -> Option<usize> {
        let position = self.file.items.partition_point(|item| item.range.start() < self.typed.start());
        let item = self.file.items[..position].last()?;
        let is_open = item.kind == ItemKind::Function && !self.file.text[item.range].ends_with('}');
        let is_inside = is_open || self.file.line_start(self.typed.start()) < item.range.end();
        (is_inside && matches!(item.kind, ItemKind::Function | ItemKind::Operator)).then(|| position - 1)
    }
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;
    use crate::navigation::fixture::Fixture;

    /// Puts each line at the cursor, and shows the first few completions after it.
    fn check(language: Language, text: &str, lines: &[&str], expected: Expect) {
        let show = |line: &&str| {
            let fixture = Fixture::new(language, &text.replace('‸', &format!("{line}‸")));
            let Completions { range, items, .. } = completions(fixture.file(), fixture.cursor);
            let labels: Vec<_> = items.iter().take(6).map(|item| item.label.as_str()).collect();
            let (kept, replaced) = line.split_at(line.len() - usize::from(range.len()));
            format!("{kept}[{replaced}] → {}", labels.join(" ")).trim_end().to_owned() + "\n"
        };
        expected.assert_eq(&lines.iter().map(show).collect::<String>());
    }

    #[test]
    fn llvm() {
        let text = r#"
%pair = type { i8, i8 }
@"odd name" = global i8 0
define i32 @f(i32 %count, ptr) {
entry:
  %sum = add i32 %count, 1
  ‸
done:
  ret i32 %sum
}
attributes #0 = { cold }
!0 = !{}"#;
        let lines = [
            "%x = add i32 %",
            "%x = add i32 %s",
            "%x = add i32 1, ",
            "br label %",
            "%x = phi i32 [ 0, %",
            "%x = alloca %",
            "%x = load ",
            "%x = icmp s",
            "%x = fp",
            "sto",
            "call void @",
            "call void @\"odd n",
            "call void @llvm.memc",
            "call void @f() #",
            "ret void, !dbg !",
            "ret void ; %",
            "call void asm \"mov %",
        ];
        check(
            Language::Llvm,
            text,
            &lines,
            expect![[r#"
                %x = add i32 [%] → %sum %0 %count
                %x = add i32 [%s] → %sum
                %x = add i32 1, [] → %sum %0 %count %pair i32 i64
                br label [%] → %entry %done
                %x = phi i32 [ 0, [%] → %entry %done
                %x = alloca [%] → %pair
                %x = load [] → i32 i64 i8 i16 i1 i128
                %x = icmp [s] → slt sle sgt sge
                %x = [fp] → fptrunc fpext fptoui fptosi uitofp sitofp
                [sto] → store sitofp shufflevector
                call void [@] → @"odd name" @f @llvm.memcpy.p0.p0.i32 @llvm.memcpy.p0.p0.i64 @llvm.memmove.p0.p0.i32 @llvm.memmove.p0.p0.i64
                call void [@"odd n] → @"odd name"
                call void [@llvm.memc] → @llvm.memcpy.p0.p0.i32 @llvm.memcpy.p0.p0.i64
                call void @f() [#] → #0
                ret void, !dbg [!] → !0
                ret void ; %[] →
                call void asm ["mov %] →
            "#]],
        );
        check(
            Language::Llvm,
            "define void @f() { ret void }\n‸",
            &["de", "@x = glob"],
            expect![[r#"
            [de] → define declare module
            @x = [glob] → global
        "#]],
        );
    }

    #[test]
    fn rtl() {
        let text = "
region heap
data table = i64(0)
operator twice(x: i64) -> i64 = x + x
fn f(count: i64) {
    total: i64 := 0
    ‸
  done:
}";
        let lines = [
            "",
            "total := t",
            "total := count % c",
            "total := sext.",
            "total := mem.i",
            "total := &",
            "total := count & ",
            "total := &&",
            "total := &&f::",
            "total := %l",
            "total := mem.i64[0; ",
            "total := mem.i64[0; region ",
            "total := count > 0 ? 1 : c",
            "x: ",
            "call ",
            "if count == 0 goto ",
            "goto done @no_",
            "cell x: word @pin(%g",
            "call f(\"a t",
            "// t",
        ];
        check(
            Language::Rtl,
            text,
            &lines,
            expect![[r#"
                [] → total count if while break continue
                total := [t] → total true twice trunc trailing_zeros thread_pointer
                total := count % [c] → count call count_ones cos copy_sign compare
                total := [sext.] → sext.i64 sext.word sext.i32 sext.i16 sext.i8 sext.i1
                total := [mem.i] → mem.i64 mem.i32 mem.i16 mem.i8 mem.i1 mem.i128
                total := &[] → table f
                total := count & [] → total count call goto else unwind
                total := &&[] → done
                total := &&f::[] → done
                total := [%l] → %l0 %l1 %l2 %l3 %l4 %l5
                total := mem.i64[0; [] → align volatile region relaxed acquire release
                total := mem.i64[0; region [] → heap
                total := count > 0 ? 1 : [c] → count call count_ones cos copy_sign compare
                x: [] → i64 word i32 i16 i8 i1
                call [] → f
                if count == 0 goto [] → done
                goto done [@no_] → @no_branch_chaining @no_optimization @no_jump_tables @no_unwind_table
                cell x: word @pin([%g] → %g0 %g1 %g2 %g3 %g4 %g5
                call f("a t[] →
                // t[] →
            "#]],
        );
        check(
            Language::Rtl,
            "fn f() {}\n‸",
            &["ex", "fn g() -> ", "fn g"],
            expect![[r#"
            [ex] → export extern
            fn g() -> [] → i64 word i32 i16 i8 i1
            fn [g] →
        "#]],
        );
    }

    #[test]
    fn a_long_list_is_cut_and_says_so() {
        let globals: String = (0..300).map(|number| format!("@g{number} = global i8 0\n")).collect();
        let list = |typed| {
            let fixture = Fixture::llvm(&format!("{globals}@p = global ptr {typed}‸"));
            completions(fixture.file(), fixture.cursor)
        };
        assert!(list("@g").is_incomplete);
        let narrowed = list("@g299");
        assert!(!narrowed.is_incomplete);
        assert_eq!(
            narrowed.items,
            [Completion {
                label: "@g299".into(),
                kind: Kind::Global(Namespace::Symbol),
                detail: "global i8 0".into()
            }]
        );
    }
}
