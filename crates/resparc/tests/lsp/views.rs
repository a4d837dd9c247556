//! Lenses, and the views that they and the code actions open.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::SAMPLE;
use crate::client::{Client, about, position, range};

#[test]
fn a_lens_counts_from_the_last_save() {
    let mut client = Client::with(SAMPLE);
    let title = |client: &mut Client| client.lenses()[0]["title"].as_str().unwrap().to_owned();
    assert!(title(&mut client).starts_with("3 instructions, leaf"));
    client.change(range(9, 99, 9, 99), "234567");
    assert!(title(&mut client).ends_with("(since saving: +2 instructions)"));
    client.notify("textDocument/didSave", about(json!({})));
    assert!(title(&mut client).starts_with("5 instructions") && !title(&mut client).contains("since"));
}

#[test]
fn a_client_with_its_own_view_gets_every_stage_with_links() {
    let mut client = Client::start(json!({ "experimental": { "resparcView": true } })).open("llvm", SAMPLE);
    assert!(client.capabilities["executeCommandProvider"].is_null());
    let mut params = client.lenses()[0]["arguments"][0].take();
    for stage in client.capabilities["experimental"]["resparcView"]["stages"].as_array().unwrap().clone() {
        params["stage"] = stage.clone();
        let view = client.ask("resparc/view", params.clone());
        let lines: Vec<&str> = view["text"].as_str().unwrap().lines().collect();
        let links =
            view["links"].as_array().unwrap().iter().filter(|link| link["range"]["start"] == position(9, 2));
        let mut linked = links.map(|link| lines[link["line"].as_u64().unwrap() as usize]);
        assert!(linked.any(|line| line.contains("add") || line.contains(" + ")), "{stage}: {view:#}");
    }
    client.wait_for("resparc/viewsChanged");
    client.change(range(10, 11, 10, 12), "x");
    client.wait_for("resparc/viewsChanged");
    let view = client.ask("resparc/view", params);
    assert!(view["text"] == "" && view["error"].as_str().unwrap().starts_with("line 11: "), "{view}");
    assert_eq!(client.about("resparc/view", json!({ "function": "next" })), json!(null));
}

#[test]
fn an_action_is_a_bare_command_unless_the_client_takes_more() {
    let text = "define void @f() {\n  call void @missing()\n  ret void\n}";
    let actions = |capabilities| {
        let params = json!({ "range": range(1, 14, 1, 14), "context": { "diagnostics": [] } });
        Client::start(capabilities).open("llvm", text).about("textDocument/codeAction", params)
    };
    assert_eq!(actions(json!({}))[0]["command"], "resparc.showView");
    let literals = actions(json!({ "textDocument": { "codeAction": { "codeActionLiteralSupport": {} } } }));
    assert_eq!([&literals[0]["kind"], &literals[1]["kind"]], ["quickfix", "source.resparc.view"]);
}

#[test]
fn other_clients_get_a_file_that_stays_fresh() {
    let mut client =
        Client::start(json!({ "window": { "showDocument": { "support": true } } })).open("llvm", SAMPLE);
    let context = json!({ "diagnostics": [], "only": ["source"] });
    let actions =
        client.about("textDocument/codeAction", json!({ "range": range(9, 4, 9, 4), "context": context }));
    assert_eq!(actions.as_array().unwrap().len(), 8);
    client.ask("workspace/executeCommand", actions[0].clone());
    let shown = client.wait_for("window/showDocument");
    let path = Path::new(shown["uri"].as_str().unwrap().strip_prefix("file://").unwrap());
    let text = fs::read_to_string(path).unwrap();
    let selected = text.lines().nth(shown["selection"]["start"]["line"].as_u64().unwrap() as usize).unwrap();
    assert!(selected.contains("add %g1, 1, %o0") && selected.ends_with("! line 10"), "{text}");

    client.change(range(9, 99, 9, 99), "7");
    client.diagnostics();
    assert!(fs::read_to_string(path).unwrap().contains("add %g1, 17, %o0"));
    client.ask("shutdown", json!(null));
    assert!(!path.exists());
}
