//! `--format html` in headless Chromium. A script is added to the page that acts as a reader would.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::report::reports;
use crate::support::succeed;
use crate::{input, show};

/// What the script passes to `tell`.
fn visit(file: &str, fragment: &str, script: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let (page, reader) = (show(&input(file), "--format html"), include_str!("reader.js"));
    let path = folder.path().join("page.html");
    fs::write(&path, format!("{page}<script>{reader}{{{script}}}</script>")).unwrap();
    let document = succeed(
        Command::new("chromium")
            // Containers run tests as root, which Chromium's sandbox refuses.
            .args(["--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--dump-dom"])
            .args(["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"])
            .args(["--window-size=1600,900", "--virtual-time-budget=5000"])
            .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
            .arg(format!("file://{}#{fragment}", path.display())),
    );
    let (_, told) = document.rsplit_once("<xmp>").expect("the script told nothing");
    serde_json::from_str(told.split_once("</xmp>").unwrap().0).unwrap()
}

#[test]
fn a_click_follows_a_value_from_source_to_register() {
    let told = visit(
        "fates.ll",
        "",
        r#"
        reader.click("source", "%scale");
        const forwards = reader.lit(), card = reader.card();
        reader.click("code", "[%fp+2039]");
        const backwards = reader.lit();
        reader.click("chart", "%item");
        const bar = reader.lit();
        reader.click("source", "%place");
        reader.tell({ forwards, backwards, card, bar, folded: reader.card() });
        "#,
    );
    let expected = json!({
        "source": ["%scale"], "rtl": ["scale"], "dag": ["t3"], "color": ["v2"],
        "code": ["%f4", "[%fp+2039]", "%f2"], "chart": ["%scale"], "flow": [],
    });
    assert_eq!((&told["forwards"], &told["backwards"]), (&expected, &expected));
    assert!(told["card"].as_str().unwrap().contains("survives the call to weigh"), "{}", told["card"]);
    assert_eq!((&told["bar"]["source"], &told["bar"]["code"]), (&json!(["%item"]), &json!(["%o0"])));
    assert!(told["folded"].as_str().unwrap().contains("folded into an address"), "{}", told["folded"]);
}

#[test]
fn the_reader_chooses_functions_stages_and_lines() {
    let told = visit(
        "fates.ll",
        "2/s1",
        r#"
        const linked = reader.lit().code;
        document.querySelector("input[value=select]").click();
        document.querySelector("input[value=dag]").click();
        addEventListener("hashchange", () => {
            const overview = reader.card();
            reader.click("source", "fmul");
            reader.tell({ linked, overview, lit: reader.lit() });
        });
        const menu = document.querySelector("select");
        menu.value = "total";
        menu.dispatchEvent(new Event("change"));
        "#,
    );
    assert_eq!(told["linked"], json!(["%o1", "%i1"]));
    let overview = told["overview"].as_str().unwrap();
    assert!(overview.contains("%scale is reloaded in a loop") && overview.contains("fmod"), "{overview}");
    assert!(
        told["lit"]["dag"].is_null() && told["lit"]["select"][0].as_str().unwrap().starts_with("fmuld v")
    );
    assert!(
        told["lit"]["code"]
            .as_array()
            .unwrap()
            .iter()
            .any(|line| line.as_str().unwrap().starts_with("fmuld"))
    );
}

#[test]
fn a_cell_is_followed_through_all_its_assignments() {
    let told = visit(
        "cells.rtl",
        "",
        r#"reader.click("source", "sum"); reader.tell([reader.lit(), reader.card()]);"#,
    );
    assert_eq!((&told[0]["source"], &told[0]["rtl"]), (&json!(["sum"]), &json!(["sum"])));
    assert_eq!(told[1].as_str().unwrap().matches("sum at line").count(), 2, "{}", told[1]);
}

#[test]
fn names_and_comments_stay_text() {
    let told = visit(
        "names.ll",
        "",
        r#"
        reader.click("source", '%"größe"');
        reader.tell({
            source: reader.pane("source").innerText,
            menu: document.querySelector("select").textContent,
            foreign: document.querySelectorAll("img, u").length,
            lit: reader.lit().source,
        });
        "#,
    );
    let text = fs::read_to_string(input("names.ll")).unwrap();
    for line in text.lines().skip_while(|line| !line.starts_with("define")) {
        assert!(told["source"].as_str().unwrap().contains(line), "{line} is not in {}", told["source"]);
    }
    assert_eq!((&told["foreign"], &told["lit"]), (&json!(0), &json!(["%\"größe\""])));
    assert_eq!(told["menu"], r#"</template><u>"f\"#);
    assert_eq!(reports(&input("names.ll"), "")[0]["function"], told["menu"]);
}

#[test]
fn a_page_of_c_has_its_names_lines_loops_and_passes() {
    let told = visit(
        "../editor/kernels.c",
        "2/",
        r#"
        const overview = reader.card(), source = reader.pane("source").innerText;
        reader.click("source", "sum");
        const lit = reader.lit(), card = reader.card();
        document.querySelector("input[value=passes]").click();
        reader.click("source", "sum += weight");
        reader.tell({
            overview, source, lit, card, line: reader.lit().code,
            passes: [...reader.pane("passes").querySelectorAll("summary")].map((each) => each.textContent),
            back: reader.pane("flow").querySelectorAll("path.back").length,
        });
        "#,
    );
    let text = |name: &str| told[name].to_string();
    assert!(text("source").contains("double x = v[i] * scale;") && text("line").contains("weight"), "{told}");
    assert!(text("overview").contains("The loop at line 54, each turn: "), "{told}");
    assert!(text("overview").contains("sum is reloaded in a loop, at line 56"), "{told}");
    assert!(text("card").contains("live across the call to weight on line 56"), "{told}");
    assert!(
        told["lit"]["source"] == json!(["sum"]) && told["lit"]["code"].to_string().contains("[%fp+"),
        "{told}"
    );
    assert!(told["passes"].as_array().unwrap().len() > 2 && told["back"] == 1, "{told}");
}
