use expect_test::expect;

use super::Module;

const FIRST: &str = r#"source_filename = "a.c"
%struct.anon = type { i32 }
%struct.anon.0 = type { i8 }
@.str = private unnamed_addr constant [2 x i8] c"a\00", align 1
@f.n = internal global i32 0, align 4
@f.n.1 = internal global %struct.anon.0 zeroinitializer, align 4
@.str.2 = private unnamed_addr constant [4 x i8] c";@%\00", align 1

; Function Attrs: nounwind
define void @f() #0 {
  call void @g(ptr @.str, ptr @f.n.1) #1
  br label %1

1:                                                ; preds = %0
  call void asm "@g", ""(), !srcloc !0
  ret void
}

define internal void @g(ptr %0, ptr %1) #0 {
  store ptr @.str.2, ptr %0, !tbaa !1
  ret void
}

declare void @unused()

attributes #0 = { nounwind }
attributes #1 = { cold }
!0 = !{i64 99}
!1 = !{!2, !2, i64 0}
!2 = !{!"any pointer"}
"#;

#[test]
fn names_follow_content_and_each_symbol_follows_what_it_uses() {
    expect![[r#"
        source_filename = "a.c"
        %struct.anon.d338f6b564be52ea = type { i32 }
        %struct.anon.e810be9ced9a758f = type { i8 }
        @.const.59accdc6cb6cf924 = private unnamed_addr constant [4 x i8] c";@%\00", align 1
        @.const.a0da0dde86402cd7 = private unnamed_addr constant [2 x i8] c"a\00", align 1
        @f.n.1 = internal global %struct.anon.e810be9ced9a758f zeroinitializer, align 4
        @f.n = internal global i32 0, align 4
        define internal void @g(ptr %0, ptr %1) #983 {
          store ptr @.const.59accdc6cb6cf924, ptr %0, !tbaa !56652
          ret void
        }
        define void @f() #983 {
          call void @g(ptr @.const.a0da0dde86402cd7, ptr @f.n.1) #5733
          br label %1

        1:
          call void asm "@g", ""()
          ret void
        }
        attributes #983 = { nounwind }
        attributes #5733 = { cold }
        !56652 = !{!81876, !81876, i64 0}
        !81876 = !{!"any pointer"}
    "#]]
    .assert_eq(&Module::new(FIRST, false).unwrap().print());
}

#[test]
fn what_clang_emitted_earlier_changes_no_function() {
    let swap = |text: String, (a, b): (&str, &str)| text.replace(a, "\0").replace(b, a).replace('\0', b);
    let pairs = [
        ("@.str.2", "@.str.7"),
        ("@f.n.1", "@f.n.5"),
        ("anon.0", "anon.3"),
        ("nounwind }", "cold }"),
        ("#0 {", "#1 {"),
        (") #1\n", ") #0\n"),
    ];
    let renumbered = pairs.into_iter().fold(FIRST.to_owned(), swap);
    assert_eq!(Module::new(&renumbered, false).unwrap().print(), Module::new(FIRST, false).unwrap().print());
}

#[test]
fn other_text_is_left_alone() {
    for text in
        ["define void @f() {", "hello\n", "!1 = !{}\n", "@a = global ptr @absent\n", "%t = type { %t }\n"]
    {
        assert!(Module::new(text, false).is_none(), "{text}");
    }
}
