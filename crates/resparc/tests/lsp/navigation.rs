//! Each navigation request once, with columns that count UTF-16 units.

use lsp_server::ErrorCode;
use serde_json::{Value, json};

use crate::SAMPLE;
use crate::client::{Client, URI, about, position, range};

fn each(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|element| element[field].clone()).collect()
}

#[test]
fn names_are_followed_in_ir_for_another_target_and_after_an_edit() {
    let mut client = Client::with(&SAMPLE.replace("sparc64", "x86_64"));
    client.change(range(0, 0, 0, 0), "\n");
    let at = json!({ "position": position(10, 20), "context": { "includeDeclaration": false } });
    let (defined, used) = (range(9, 2, 9, 12), range(10, 18, 10, 28));
    assert_eq!(client.about("textDocument/definition", at.clone()), json!({ "uri": URI, "range": defined }));
    assert_eq!(each(&client.about("textDocument/references", at.clone()), "range"), json!([used]));
    let highlights = client.about("textDocument/documentHighlight", at);
    assert_eq!(highlights, json!([{ "range": defined, "kind": 3 }, { "range": used, "kind": 2 }]));
}

#[test]
fn a_rename_is_prepared_made_or_refused() {
    let mut client = Client::with(SAMPLE);
    let prepared = client.about("textDocument/prepareRename", json!({ "position": position(9, 2) }));
    assert_eq!(prepared, json!({ "range": range(9, 2, 9, 7), "placeholder": "more" }));

    let mut rename = |name: &str| {
        client.request("textDocument/rename", about(json!({ "position": position(9, 2), "newName": name })))
    };
    let edits = [range(9, 2, 9, 7), range(10, 10, 10, 15)]
        .map(|range| json!({ "range": range, "newText": "%\"a b\"" }));
    assert_eq!(rename("a b"), Ok(json!({ "changes": { URI: edits } })));
    assert_eq!(rename("größe😀"), Err(ErrorCode::RequestFailed as i32));
}

#[test]
fn symbols_nest_if_the_client_allows() {
    let capabilities =
        json!({ "textDocument": { "documentSymbol": { "hierarchicalDocumentSymbolSupport": true } } });
    let nested =
        Client::start(capabilities).open("llvm", SAMPLE).about("textDocument/documentSymbol", json!({}));
    assert_eq!(each(&nested, "name"), json!(["pair", "\"zähler😀\"", "next", "sum", "rest"]));
    assert_eq!(each(&nested[4]["children"], "selectionRange"), json!([range(14, 0, 14, 5)]));

    let mut client = Client::with(SAMPLE);
    let flat = client.about("textDocument/documentSymbol", json!({}));
    assert_eq!(flat[3]["location"], json!({ "uri": URI, "range": range(7, 0, 11, 1) }));
    assert_eq!(client.ask("workspace/symbol", json!({ "query": "SU" })), json!([flat[3]]));
}

#[test]
fn folds_leave_the_closing_brace_in_view() {
    let folds = Client::with(SAMPLE).about("textDocument/foldingRange", json!({}));
    assert_eq!(
        (each(&folds, "startLine"), each(&folds, "endLine")),
        (json!([7, 13, 14]), json!([10, 20, 20]))
    );
}

#[test]
fn a_completion_replaces_what_was_typed() {
    let mut client = Client::start(json!({})).open("resparc-rtl", "fn f() {\r\n    goto done @no_br");
    let list = client.about("textDocument/completion", json!({ "position": position(1, 20) }));
    let edit = json!({ "range": range(1, 14, 1, 20), "newText": "@no_branch_chaining" });
    assert_eq!(each(&list["items"], "textEdit"), json!([edit]));
}

#[test]
fn semantic_tokens_follow_the_legend() {
    let mut client =
        Client::start(json!({})).open("resparc-rtl", "fn f(größe: i64) {\n  top:\n    größe := %g7\n}");
    let legend = client.capabilities["semanticTokensProvider"]["legend"].clone();
    let decode = |tokens: Value| -> Vec<String> {
        let numbers: Vec<usize> = serde_json::from_value(tokens["data"].clone()).unwrap();
        let name = |list: &str, index: usize| legend[list][index].as_str().unwrap();
        let describe = |token: &[usize]| {
            let modifiers =
                (0..3).filter(|bit| token[4] >> bit & 1 == 1).map(|bit| name("tokenModifiers", bit));
            let words: Vec<_> = [name("tokenTypes", token[3])].into_iter().chain(modifiers).collect();
            format!("{:?} {}", &token[..3], words.join("."))
        };
        numbers.chunks(5).map(describe).collect()
    };
    let all = [
        "[0, 0, 2] keyword",
        "[0, 3, 1] function.declaration",
        "[0, 2, 5] parameter.declaration",
        "[0, 7, 3] type",
        "[1, 2, 3] label.declaration",
        "[1, 4, 5] parameter",
        "[0, 9, 3] variable.defaultLibrary",
    ];
    assert_eq!(decode(client.about("textDocument/semanticTokens/full", json!({}))), all);
    let part = client.about("textDocument/semanticTokens/range", json!({ "range": range(1, 0, 2, 0) }));
    assert_eq!(decode(part), all[4..5]);
}

#[test]
fn a_quick_fix_removes_its_diagnostic() {
    let capabilities = json!({ "textDocument": { "codeAction": { "codeActionLiteralSupport": {} } } });
    let mut client = Client::start(capabilities)
        .open("llvm", "define void @f() {\n  call void @g(i32 1)\n  ret void\n}\n");
    let diagnostics = client.diagnostics();
    let context = json!({ "diagnostics": diagnostics, "only": ["quickfix"] });
    let actions = client
        .about("textDocument/codeAction", json!({ "range": diagnostics[0]["range"], "context": context }));
    assert_eq!(each(&actions, "title"), json!(["Add `declare void @g(i32)`"]));
    assert_eq!(actions[0]["diagnostics"], json!(diagnostics));

    let edit = &actions[0]["edit"]["changes"][URI][0];
    client.change(edit["range"].clone(), edit["newText"].as_str().unwrap());
    assert_eq!(client.diagnostics(), [] as [Value; 0]);
}

#[test]
fn a_symbol_leads_into_another_open_file_and_a_call_has_help() {
    let mut client =
        Client::start(json!({})).open("resparc-rtl", "export fn area(side: i64) -> i64 { return side }");
    let callee = std::mem::replace(&mut client.uri, "untitled:caller".into());
    let text = "declare i64 @area(i64)\ndefine void @f() {\ncall i64 @area(i64 1)\nret void }";
    let mut client = client.open("llvm", text);
    let place =
        json!({ "position": position(2, 11), "newName": "size", "context": { "includeDeclaration": true } });
    let definition = client.about("textDocument/definition", place.clone());
    assert_eq!(definition, json!({ "uri": callee, "range": range(0, 10, 0, 14) }));
    assert_eq!(client.about("textDocument/references", place.clone()).as_array().unwrap().len(), 3);
    assert_eq!(client.about("textDocument/rename", place)["changes"][&callee][0]["newText"], "size");
    let help = client.about("textDocument/signatureHelp", json!({ "position": position(2, 15) }));
    assert_eq!(
        help["signatures"],
        json!([{ "label": "declare i64 @area(i64)", "parameters": [{ "label": [18, 21] }] }])
    );
}
