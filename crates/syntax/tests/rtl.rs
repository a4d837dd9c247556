//! The outline and the parser of `.rtl` files.

use expect_test::expect;
use resparc_syntax::rtl::{SyntaxKind, outline, parse};

const SAMPLE: &str = include_str!("../../../testdata/run/rtl_language.rtl");

fn items(text: &str) -> String {
    let line = |item: resparc_syntax::Item| {
        format!("{:?} `{}`: {:?}\n", item.kind, &text[item.name], &text[item.range])
    };
    outline(text).into_iter().map(line).collect()
}

#[test]
fn a_header_may_take_several_lines() {
    let text = "// Before.\nfn f(a: i8,\n b: i8)\n  -> i8\n  @naked\n{\n}\n@gc_info\noperator o() -> i8 =\n 1 +\n 2\nweak alias fn g = &f\n";
    expect![[r#"
        Function `f`: "fn f(a: i8,\n b: i8)\n  -> i8\n  @naked\n{\n}"
        Annotation `@gc_info`: "@gc_info"
        Operator `o`: "operator o() -> i8 =\n 1 +\n 2"
        Variable `g`: "weak alias fn g = &f"
    "#]]
    .assert_eq(&items(text));
}

#[test]
fn damage_does_not_swallow_the_next_item() {
    let text = "fn open() {\n if (\ndata d = \"text\nexport f\nextern fn e()\n}\nfn last() { data := 1 }";
    expect![[r#"
        Function `open`: "fn open() {\n if ("
        Variable `d`: "data d = \"text"
        Unknown ``: "export f"
        Declaration `e`: "extern fn e()"
        Unknown ``: "}"
        Function `last`: "fn last() { data := 1 }"
    "#]]
    .assert_eq(&items(text));
}

#[test]
fn a_faulty_statement_leaves_the_others_whole() {
    let parse = parse("fn f() {\n x := (1 +\n y: i8 := 2\n if x = 1 {\n }\n goto\n done:\n return x\n}");
    let body = parse.syntax().children().find(|node| node.kind() == SyntaxKind::Block).unwrap();
    let statements = body.children().map(|node| format!("{:?} {:?}\n", node.kind(), node.to_string()));
    let errors = parse.errors().iter().map(|error| format!("{:?}: {}\n", error.range, error.message));
    expect![[r#"
        Transfer "x := (1 +\n y"
        Error ": i8 := 2"
        If "if x"
        Error "= 1 {\n }"
        Goto "goto"
        Error ""
        Label "done:"
        Return "return x"
        22..23: expected `)`, found `:`
        38..39: equality is written `==`
        52..52: expected a label, found the end of the line
    "#]]
    .assert_eq(&statements.chain(errors).collect::<String>());
}

#[test]
fn any_text_is_kept_whole_in_its_tree() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..400 {
        let mut piece = || {
            let start = random.usize(..SAMPLE.len());
            &SAMPLE[start..SAMPLE.len().min(start + random.usize(..200))]
        };
        let text = ["fn f() {\n", piece(), "é\r\n", piece(), piece()].concat();
        for item in outline(&text).iter().map(|item| &text[item.range]).chain([&text[..], &text[3..]]) {
            let parse = parse(item);
            assert_eq!(parse.syntax().to_string(), item);
            assert!(
                parse.errors().iter().all(|error| item.get(std::ops::Range::from(error.range)).is_some())
            );
        }
    }
}
