//! The names that clients rely on. More may come, and none may change.

use serde_json::{Value, json};

use crate::client::{Client, URI, range};

const MANUAL: &str = include_str!("../../../../docs/lsp.md");
const MANIFEST: &str = include_str!("../../../../editors/vscode/package.json");

const SETTINGS: [&str; 17] = [
    "advice.largeFrame",
    "advice.libraryCall",
    "advice.spillInLoop",
    "cFiles",
    "clangOptimizer",
    "cpu",
    "features",
    "inlayHints.dead",
    "inlayHints.folded",
    "inlayHints.register",
    "inlayHints.rematerialized",
    "inlayHints.spill",
    "inlayHints.split",
    "optimization",
    "optimize",
    "relocationModel",
    "target",
];

#[test]
fn the_server_the_manual_and_vs_code_have_the_same_settings() {
    let manifest: Value = serde_json::from_str(MANIFEST).unwrap();
    let offered = manifest["contributes"]["configuration"]["properties"].as_object().unwrap().keys();
    let mut offered: Vec<_> = offered.filter_map(|name| name.strip_prefix("resparc.")).collect();
    offered.retain(|&name| name != "server.path");
    offered.sort_unstable();
    assert_eq!(offered, SETTINGS);

    let mut client = Client::start(json!({}));
    for name in SETTINGS {
        assert!(MANUAL.contains(&format!("| `{name}` |")), "{name}");
        let faulty = name.rsplit('.').fold(json!([]), |value, key| json!({ key: value }));
        client.notify("workspace/didChangeConfiguration", json!({ "settings": { "resparc": faulty } }));
        client.ask("workspace/symbol", json!({ "query": "" }));
        let (_, complaint) = client.inbox.pop().expect(name);
        assert!(complaint["message"].as_str().unwrap().contains(&format!("`resparc.{name}`")), "{complaint}");
    }
}

#[test]
fn the_views_keep_their_names() {
    let mut client = Client::start(json!({ "experimental": { "resparcView": true } }))
        .open("llvm", "define void @\"é f\"() {\r\n\tret void\r\n}");
    let stages = ["parse", "rtl", "generic-dag", "dag", "select", "liveness", "color", "code"];
    assert_eq!(client.capabilities["experimental"], json!({ "resparcView": { "stages": stages } }));
    assert_eq!(client.wait_for("resparc/viewsChanged"), json!({ "textDocument": { "uri": URI } }));

    let command = client.lenses().remove(0);
    let params = json!({ "textDocument": { "uri": URI }, "function": "é f", "stage": "code" });
    assert_eq!((&command["command"], &command["arguments"]), (&json!("resparc.showView"), &json!([params])));

    let view = client.ask("resparc/view", params);
    let line = view["text"].as_str().unwrap().lines().position(|line| line.contains("retl")).unwrap();
    assert!(view["links"].as_array().unwrap().contains(&json!({ "line": line, "range": range(1, 1, 1, 9) })));
    assert_eq!(
        view,
        json!({ "function": "é f", "stage": "code", "range": range(0, 0, 2, 1), "text": view["text"], "links": view["links"] })
    );
}

#[test]
fn advice_keeps_its_codes() {
    let text = "declare double @weigh(ptr)
        define double @f(double %scale) {
          %buffer = alloca [8000 x i8]
          br label %loop
        loop:
          %weight = call double @weigh(ptr %buffer)
          %again = fcmp olt double %weight, %scale
          br i1 %again, label %loop, label %done
        done:
          %rest = frem double %weight, 3.0
          ret double %rest
        }";
    let codes: Vec<_> = Client::with(text).diagnostics().iter_mut().map(|each| each["code"].take()).collect();
    assert_eq!(codes, ["large-frame", "spill-in-loop", "library-call"]);
}
