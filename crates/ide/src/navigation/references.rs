//! Where a name is defined, and where it is used.

use syntax::{TextRange, TextSize};

use super::search::Target;
use super::{File, Role};

/// Editors ask for highlights at every move of the cursor, so items further away than this are not searched.
const HIGHLIGHT_REACH: TextSize = TextSize::new(32 << 10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    pub range: TextRange,
    pub role: Role,
}

/// Empty for a value or a block whose number is only implied.
pub fn definition(file: File<'_>, at: TextSize) -> Option<TextRange> {
    let target = Target::at(file, at)?;
    target.definition_of(&target.occurrence.name)
}

/// With the definition, in the order of the file.
pub fn references(file: File<'_>, at: TextSize) -> Vec<Reference> {
    let mut references = find(file, at, file.whole());
    references.retain(|reference| reference.role != Role::Remark);
    references
}

pub fn highlights(file: File<'_>, at: TextSize) -> Vec<Reference> {
    let start = at.checked_sub(HIGHLIGHT_REACH).unwrap_or_default();
    let mut highlights = find(file, at, TextRange::new(start, at.checked_add(HIGHLIGHT_REACH).unwrap_or(at)));
    highlights.retain(|highlight| !highlight.range.is_empty());
    highlights
}

fn find(file: File<'_>, at: TextSize, within: TextRange) -> Vec<Reference> {
    let Some(target) = Target::at(file, at) else { return Vec::new() };
    let name = target.occurrence.name.clone();
    let found = target.search(within).into_iter().filter(|each| each.name == name);
    found.map(|each| Reference { range: each.range, role: each.role }).collect()
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;
    use crate::navigation::fixture::Fixture;

    fn check(fixture: Fixture, expected: Expect) {
        let found = references(fixture.file(), fixture.cursor);
        assert!(!found.is_empty());
        let first = found.iter().find(|each| each.role == Role::Definition).map(|each| each.range);
        assert_eq!(definition(fixture.file(), fixture.cursor), first);
        expected
            .assert_eq(&fixture.underline(found.iter().map(|each| (each.range, format!("{:?}", each.role)))));
    }

    const TYPE_AND_VALUE: &str = "
%t = type { i32 }
define %t @f(%t %t, ptr byval(%t) %p) {
  %a = alloca [2 x %t]
  %b = call fastcc %t (%t, ...) @g(%t noundef %t)
  store %t %t, ptr %a
  %c = phi %t [ %t, %0 ]
}";

    #[test]
    fn a_type_and_a_value_may_share_a_name() {
        check(
            Fixture::llvm(&TYPE_AND_VALUE.replace("x %t", "x %‸t")),
            expect![[r#"
                %t = type { i32 }
                ^^ Definition
                define %t @f(%t %t, ptr byval(%t) %p) {
                       ^^    ^^               ^^ Read, Read, Read
                %a = alloca [2 x %t]
                                 ^^ Read
                %b = call fastcc %t (%t, ...) @g(%t noundef %t)
                                 ^^  ^^          ^^ Read, Read, Read
                store %t %t, ptr %a
                      ^^ Read
                %c = phi %t [ %t, %0 ]
                         ^^ Read
            "#]],
        );
        check(
            Fixture::llvm(&TYPE_AND_VALUE.replace("noundef %t", "noundef %t‸")),
            expect![[r#"
                define %t @f(%t %t, ptr byval(%t) %p) {
                                ^^ Definition
                %b = call fastcc %t (%t, ...) @g(%t noundef %t)
                                                            ^^ Read
                store %t %t, ptr %a
                         ^^ Read
                %c = phi %t [ %t, %0 ]
                              ^^ Read
            "#]],
        );
    }

    #[test]
    fn a_parameter_with_no_name_still_uses_its_type() {
        let fixture = Fixture::llvm("%‸t = type {}\ndeclare void @f(%t, %t)");
        assert_eq!(references(fixture.file(), fixture.cursor).len(), 3);
    }

    #[test]
    fn a_local_stays_in_its_function_even_when_that_is_broken() {
        let text = "
define i32 @f(i32 %x) { ret i32 %x }
define i32 @f(i32 %x) {
  %y = ad i32 %x, ; %x
  %z = add i32 %xx, %‸x
  ret %x
define i32 @g(i32 %x) { ret i32 %x }";
        check(
            Fixture::llvm(text),
            expect![[r#"
                define i32 @f(i32 %x) {
                                  ^^ Definition
                %y = ad i32 %x, ; %x
                            ^^ Read
                %z = add i32 %xx, %x
                                  ^^ Read
                ret %x
                    ^^ Read
            "#]],
        );
    }

    #[test]
    fn a_global_is_found_however_it_is_spelled() {
        let text = r#"
@table = global [2 x ptr] [ptr @"f", ptr @"\66"]
@text = constant [2 x i8] c"@f"
declare void @f()
define void @ff() {
  call void ‸@f()
}"#;
        check(
            Fixture::llvm(text),
            expect![[r#"
                @table = global [2 x ptr] [ptr @"f", ptr @"\66"]
                                               ^^^^      ^^^^^^ Read, Read
                declare void @f()
                             ^^ Definition
                call void @f()
                          ^^ Read
            "#]],
        );
    }

    #[test]
    fn a_block_is_found_from_other_items_and_when_its_number_is_implied() {
        let text = "
@table = global ptr blockaddress(@f, %‸next)
define void @f(i32) {
  br label %next
next:  ; preds = %1, %next
  %x = phi i32 [ %0, %1 ], [ 0, %next ]
}";
        check(
            Fixture::llvm(text),
            expect![[r#"
                @table = global ptr blockaddress(@f, %next)
                                                     ^^^^^ Read
                br label %next
                         ^^^^^ Read
                next:  ; preds = %1, %next
                ^^^^ Definition
                %x = phi i32 [ %0, %1 ], [ 0, %next ]
                                              ^^^^^ Read
            "#]],
        );
        check(
            Fixture::llvm(&text.replace('‸', "").replace("= %1", "= %‸1")),
            expect![[r#"
                  br label %next
                  | Definition
                  %x = phi i32 [ %0, %1 ], [ 0, %next ]
                                     ^^ Read
            "#]],
        );
    }

    #[test]
    fn metadata_groups_and_comdats() {
        let text = "
$f = comdat any
define void @f() #1 comdat !dbg !1 { ret void, !dbg !12 }
attributes #1 = { cold }
!1 = distinct !DISubprogram(scope: !1)";
        check(
            Fixture::llvm(&text.replace("scope: !", "scope: !‸")),
            expect![[r#"
            define void @f() #1 comdat !dbg !1 { ret void, !dbg !12 }
                                            ^^ Read
            !1 = distinct !DISubprogram(scope: !1)
            ^^                                 ^^ Definition, Read
        "#]],
        );
        check(
            Fixture::llvm(&text.replace("() #", "() #‸")),
            expect![[r#"
            define void @f() #1 comdat !dbg !1 { ret void, !dbg !12 }
                             ^^ Read
            attributes #1 = { cold }
                       ^^ Definition
        "#]],
        );
        check(
            Fixture::llvm(&text.replace("$f", "$‸f")),
            expect![[r#"
            $f = comdat any
            ^^ Definition
            define void @f() #1 comdat !dbg !1 { ret void, !dbg !12 }
                                ^^^^^^ Read
        "#]],
        );
    }

    const RTL: &str = "
region n
fn n(n: i64) -> i64 {
  n:
    n := mem.i64[&n; region n] + n
    n := ) + n
    if n != 0 goto n
}
fn g() {
    call n(n: &&n::n)
}";

    #[test]
    fn rtl_keeps_cells_labels_symbols_and_regions_apart() {
        check(
            Fixture::rtl(&RTL.replace("if n", "if ‸n")),
            expect![[r#"
                fn n(n: i64) -> i64 {
                     ^ Definition
                n := mem.i64[&n; region n] + n
                ^                            ^ Write, Read
                n := ) + n
                ^        ^ Write, Read
                if n != 0 goto n
                   ^ Read
                call n(n: &&n::n)
                       ^ Read
            "#]],
        );
        check(
            Fixture::rtl(&RTL.replace("goto n", "goto ‸n")),
            expect![[r#"
                n:
                ^ Definition
                if n != 0 goto n
                               ^ Read
                call n(n: &&n::n)
                               ^ Read
            "#]],
        );
        check(
            Fixture::rtl(&RTL.replace("call n", "call ‸n")),
            expect![[r#"
                fn n(n: i64) -> i64 {
                   ^ Definition
                n := mem.i64[&n; region n] + n
                              ^ Read
                call n(n: &&n::n)
                     ^      ^ Read, Read
            "#]],
        );
        check(
            Fixture::rtl(&RTL.replace("n]", "‸n]")),
            expect![[r#"
                region n
                       ^ Definition
                n := mem.i64[&n; region n] + n
                                        ^ Read
            "#]],
        );
    }

    #[test]
    fn highlights_stay_near_the_cursor() {
        let far = "@filler = global i8 0\n".repeat(2000);
        let fixture = Fixture::llvm(&format!("@‸a = global ptr @a\n{far}@b = global ptr @a"));
        assert_eq!(highlights(fixture.file(), fixture.cursor).len(), 2);
        assert_eq!(references(fixture.file(), fixture.cursor).len(), 3);
    }
}
