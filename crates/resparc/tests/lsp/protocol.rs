//! The life cycle, positions, settings and diagnostics.

use std::io::{BufRead, Write};

use lsp_server::ErrorCode;
use serde_json::{Value, json};

use crate::SAMPLE;
use crate::client::{Client, about, position, range};

const PUBLISH: &str = "textDocument/publishDiagnostics";

fn messages(diagnostics: &[Value]) -> Vec<&str> {
    diagnostics.iter().map(|each| each["message"].as_str().unwrap()).collect()
}

/// Too long for its hints to be answered at once, and quick to compile.
fn long_file() -> String {
    let function = |n| format!("define i64 @f{n}(i64 %a) {{\n  ret i64 %a\n}}\n; {}\n", "-".repeat(10_000));
    (0..100).map(function).collect()
}

#[test]
fn the_life_cycle_is_kept() {
    let mut client = Client::spawn();
    assert_eq!(client.request("shutdown", json!(null)), Err(ErrorCode::ServerNotInitialized as i32));
    client.ask("initialize", json!({ "capabilities": {} }));
    let mut client = client.open("llvm", &long_file());
    assert_eq!(client.request("no/such", json!({})), Err(ErrorCode::MethodNotFound as i32));
    assert_eq!(client.request("textDocument/hover", json!({})), Err(ErrorCode::InvalidParams as i32));
    assert_eq!(client.request("shutdown", json!(null)), Ok(json!(null)));
    assert_eq!(
        client.request("textDocument/codeLens", about(json!({}))),
        Err(ErrorCode::InvalidRequest as i32)
    );
    assert_eq!(client.exit(), Some(0));
    assert_eq!(Client::with(SAMPLE).exit(), Some(1));
}

#[test]
fn a_message_that_is_not_json_fails_alone() {
    let mut client = Client::start(json!({}));
    client.input.write_all(b"Content-Length: 1\r\n\r\n{").unwrap();
    let mut reply = Vec::new();
    for _ in 0..2 {
        client.output.read_until(b'}', &mut reply).unwrap();
    }
    assert!(String::from_utf8(reply).unwrap().contains("-32700"));
    assert!(!client.open("llvm", SAMPLE).hints().is_empty());
}

#[test]
fn shutting_down_fails_the_requests_that_wait() {
    let mut client = Client::with(&long_file());
    let waiting = client.send("textDocument/inlayHint", about(json!({ "range": range(0, 0, 400, 0) })));
    let shutdown = client.send("shutdown", json!(null));
    assert_eq!(client.answer(waiting), Err(ErrorCode::RequestFailed as i32));
    assert_eq!(client.answer(shutdown), Ok(json!(null)));
}

#[test]
fn the_latest_language_id_decides_and_else_the_extension() {
    let mut client = Client::start(json!({}));
    client.uri = "file:///no%20such/a.rtl".into();
    let mut client = client.open("c", "").open("llvm", SAMPLE);
    assert_eq!(client.hints().len(), 10);
    assert_eq!(client.open("plaintext", "export fn f(a: i64) -> i64 { return a }").hints().len(), 1);
}

#[test]
fn related_places_and_markdown_go_only_to_a_client_that_wants_them() {
    let answers = |capabilities: Value| {
        let text = "define i64 @f(i64 %a) { ret i64 %a }\ndefine void @f() { ret void }";
        let mut client = Client::start(json!({ "textDocument": capabilities })).open("llvm", text);
        let mut hover = client.about("textDocument/hover", json!({ "position": position(0, 19) }));
        (client.diagnostics()[0]["relatedInformation"].is_array(), hover["contents"]["kind"].take())
    };
    let modest = json!({ "hover": { "contentFormat": ["plaintext", "markdown"] } });
    assert_eq!(answers(modest), (false, json!("plaintext")));
    let eager = json!({
        "hover": { "contentFormat": ["markdown", "plaintext"] },
        "publishDiagnostics": { "relatedInformation": true },
    });
    assert_eq!(answers(eager), (true, json!("markdown")));
}

#[test]
fn columns_count_the_agreed_units() {
    for (offered, chosen, end) in
        [(json!(["utf-16", "utf-8"]), "utf-8", 16), (json!(["utf-32"]), "utf-16", 12)]
    {
        let mut client =
            Client::start(json!({ "general": { "positionEncodings": offered } })).open("llvm", SAMPLE);
        assert_eq!(client.capabilities["positionEncoding"], chosen);
        assert!(client.hints().contains(&(8, end, "%g1".into())));
        client.change(range(8, end + 3, 8, end + 6), "sub");
        let hover = client.about("textDocument/hover", json!({ "position": position(8, end + 3) }));
        assert_eq!(hover["contents"]["value"], "sub %o0, %o1, %g1");
    }
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    let clean = Client::with(SAMPLE).hints();
    assert_eq!(clean.len(), 10);
    let windows = format!("\u{feff}{}", SAMPLE.trim_end().replace('\n', "\r\n"));
    for text in [windows, SAMPLE.replace('\n', "\r")] {
        let mut client = Client::with(&text);
        assert_eq!(client.hints(), clean);
        assert_eq!(messages(&client.diagnostics()), ["this becomes a call to `fmod`"]);
    }
}

#[test]
fn diagnostics_are_pushed_unless_the_client_pulls() {
    let mut client = Client::with(SAMPLE);
    assert_eq!(client.wait_for(PUBLISH)["diagnostics"][0]["code"], "library-call");
    client.change(range(10, 11, 10, 12), "x");
    // The first findings may be published early, and then again when the sweep ends.
    let published =
        std::iter::repeat_with(|| client.wait_for(PUBLISH)).find(|it| it["version"] != 0).unwrap();
    assert_eq!(published["diagnostics"][0]["range"], range(10, 10, 10, 15));
    assert_eq!(published["diagnostics"], json!(client.diagnostics()));
    assert!(client.hints().iter().all(|hint| hint.0 > 11) && client.hints().len() == 6);
    client.notify("textDocument/didClose", about(json!({})));
    assert_eq!(client.wait_for(PUBLISH)["diagnostics"], json!([]));

    let mut client = Client::start(json!({ "textDocument": { "diagnostic": {} } })).open("llvm", SAMPLE);
    assert!(client.capabilities["diagnosticProvider"].is_object());
    assert_eq!(client.diagnostics().len(), 1);
    assert!(client.inbox.iter().all(|(method, _)| method != PUBLISH));
}

#[test]
fn ir_for_another_target_gets_one_notice_and_navigation() {
    for triple in ["x86_64-pc", "sparcel-unknown"] {
        let mut client = Client::with(&SAMPLE.replace("sparc64-unknown", triple));
        let found = client.diagnostics();
        assert_eq!(
            (found.len(), &found[0]["severity"], &found[0]["range"]["start"]),
            (1, &json!(2), &position(0, 0))
        );
        assert_eq!((client.hints(), client.lenses()), (vec![], vec![]));
        let definition = client.about("textDocument/definition", json!({ "position": position(10, 12) }));
        assert_eq!(definition["range"], range(9, 2, 9, 7));
    }
}

#[test]
fn settings_change_the_code_and_hide_hints() {
    let text = "define i64 @f(i64 %a) {\n%d = add i64 %a, 1\n%n = call i64 @llvm.ctpop.i64(i64 %a)\nret i64 %n\n}\n\
                declare i64 @llvm.ctpop.i64(i64)";
    let workspace = json!({ "configuration": true, "inlayHint": { "refreshSupport": true } });
    let mut client = Client::start(json!({ "workspace": workspace })).open("llvm", text);
    client.wait_for("workspace/configuration");
    let has_popc = |client: &mut Client| {
        client.about("resparc/view", json!({ "function": "f" })).to_string().contains("popc")
    };
    let has_dead = |client: &mut Client| client.hints().iter().any(|hint| hint.2 == "dead");
    assert!(!has_popc(&mut client) && has_dead(&mut client));

    client.settings =
        json!({ "cpu": "niagara4", "target": "", "optimization": 2, "inlayHints": { "dead": false } });
    client.notify("workspace/didChangeConfiguration", json!({ "settings": null }));
    client.wait_for("workspace/inlayHint/refresh");
    assert!(has_popc(&mut client) && !has_dead(&mut client));

    let mut client = Client::with(SAMPLE);
    let mut configure = |section: Value| {
        client.notify("workspace/didChangeConfiguration", json!({ "settings": { "resparc": section } }));
        client.diagnostics()
    };
    assert!(messages(&configure(json!({ "cpu": "pentium" })))[0].contains("`pentium`"));
    assert!(configure(json!({ "advice": { "libraryCall": false } })).is_empty());
    assert!(configure(json!({ "optimization": 7 })).is_empty());
    let complaint = "the setting `resparc.optimization` is `7`, but must be one of: 0, 1, 2, 3, g, s, z";
    assert_eq!(client.wait_for("window/showMessage")["message"], complaint);
}

#[test]
fn a_request_for_a_whole_file_waits_aside() {
    let mut client = Client::with(&long_file());
    let everything = about(json!({ "range": range(0, 0, 400, 0) }));
    let id = client.send("textDocument/inlayHint", everything.clone());
    client.notify("$/cancelRequest", json!({ "id": id }));
    assert_eq!(client.answer(id), Err(ErrorCode::RequestCanceled as i32));

    client.change(range(1, 0, 1, 0), " ");
    let id = client.send("textDocument/inlayHint", everything);
    let visible = client.send("textDocument/inlayHint", about(json!({ "range": range(200, 0, 203, 0) })));
    client.change(range(1, 0, 1, 0), " ");
    assert_eq!(client.answer(visible).unwrap()[0]["label"], "%o0");
    assert_eq!(client.answer(id), Err(ErrorCode::ContentModified as i32));
    assert_eq!(client.hints().len(), 100);
}

#[test]
fn names_stay_text_in_markdown() {
    let text = "declare i64 @\"[a](b)\"()\ndefine i64 @f() {\n%\"```*x*\" = call i64 @\"[a](b)\"()\nret i64 %\"```*x*\"\n}";
    let capabilities = json!({ "textDocument": { "hover": { "contentFormat": ["markdown"] } } });
    let hover = Client::start(capabilities)
        .open("llvm", text)
        .about("textDocument/hover", json!({ "position": position(3, 10) }));
    expect_test::expect![[r#"
        ````text
        %"```*x*" (i64): %o0 → %i0
        ````

        It arrives in `%o0` from the call to `[a](b)`. It is copied to `%i0` for the return, as the call to `[a](b)` fixes it elsewhere.

        - `%o0` at line 3
        - `%i0` at line 4"#]].assert_eq(hover["contents"]["value"].as_str().unwrap());
}
