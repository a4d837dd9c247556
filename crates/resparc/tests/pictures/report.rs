//! What `--format json` says, and that the assembly bears it out.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use expect_test::expect_file;
use serde_json::{Value, json};

use crate::support::{directives, files, succeed};
use crate::{input, resparc, show};

#[test]
fn every_value_has_a_fate_and_a_reason() {
    describe("fates.ll");
}

#[test]
fn each_assignment_to_a_cell_is_a_value() {
    describe("cells.rtl");
}

fn describe(name: &str) {
    let (file, mut out) = (input(name), String::new());
    let text = fs::read_to_string(&file).unwrap();
    for report in reports(&file, "") {
        _ = writeln!(
            out,
            "{}: {}\n  calls: {}",
            string(&report["function"]),
            report["summary"],
            report["calls"]
        );
        for value in list(&report["values"]) {
            let [start, end] = ["start", "end"].map(|side| number(&value["span"][side]["offset"]));
            assert_eq!(&text[start..end], string(&value["name"]));
            _ = writeln!(out, "  {}: {}", string(&value["name"]), string(&value["hint"]));
            for part in list(&value["parts"]).iter().filter(|part| part["kind"] == "allocated") {
                let sentences = list(&report["lives"][number(&part["life"])]["explanation"]);
                sentences.iter().for_each(|sentence| _ = writeln!(out, "      {}", string(sentence)));
            }
        }
    }
    expect_file![file.with_extension("txt")].assert_eq(&out);
}

/// Scripts rely on these fields, so the file may gain some and must lose none.
#[test]
fn the_json_keeps_its_fields() {
    fn collect(value: &Value, path: String, paths: &mut Vec<String>) {
        match value {
            Value::Object(fields) => {
                fields.iter().for_each(|(name, field)| collect(field, format!("{path}.{name}"), paths));
            }
            Value::Array(items) => items.iter().for_each(|item| collect(item, format!("{path}[]"), paths)),
            Value::String(_) => paths.push(path + ": string\n"),
            Value::Number(_) => paths.push(path + ": number\n"),
            Value::Bool(_) => paths.push(path + ": boolean\n"),
            Value::Null => {}
        }
    }
    let mut paths = Vec::new();
    for file in ["fates.ll", "cells.rtl", "crowded.c"] {
        reports(&input(file), "").iter().for_each(|report| collect(report, String::new(), &mut paths));
    }
    paths.sort();
    paths.dedup();
    expect_file![input("json.txt")].assert_eq(&paths.concat());
}

#[test]
fn crlf_and_a_byte_order_mark_change_only_offsets() {
    let (file, folder) = (input("fates.ll"), tempfile::tempdir().unwrap());
    let saved = folder.path().join("fates.ll");
    fs::write(
        &saved,
        format!("\u{feff}{}", fs::read_to_string(&file).unwrap().trim_end().replace('\n', "\r\n")),
    )
    .unwrap();
    assert_eq!(show(&saved, "--format html"), show(&file, "--format html"));
}

#[test]
fn lines_and_byte_columns_count_from_one() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a b é.ll");
    fs::write(&file, "\u{feff}; é\r\ndefine i64 @\"é\"(\ti64 %\"😀\") { ret i64 %\"😀\" }").unwrap();
    let place = |offset, column| json!({ "offset": offset, "line": 2, "column": column });
    assert_eq!(
        reports(&file, "")[0]["values"][0]["span"],
        json!({ "start": place(31, 23), "end": place(38, 30) })
    );
}

#[test]
fn a_spill_names_who_has_the_registers() {
    let report = &reports(&input("crowded.c"), "--function crowded")[0];
    let lives = list(&report["lives"]);
    let spills = lives.iter().map(|life| &life["spill"]).filter(|spill| spill["across_call"] == true);
    let mut count = 0;
    for spill in spills {
        let (pressure, winners) = (&spill["pressure"], list(&spill["winners"]));
        assert!(number(&pressure["needed"]) > 14 && pressure["available"] == 14, "{spill}");
        assert_eq!(winners.len(), 14, "{spill}");
        for winner in winners {
            let places = places_near(&lives[number(winner)], number(&pressure["operation"]));
            assert!(places.iter().any(|place| place.starts_with("%l") || place.starts_with("%i")));
        }
        count += 1;
    }
    assert!(count > 0);
}

#[test]
fn the_assembly_bears_out_the_report() {
    let mut windows = Vec::new();
    for file in [
        files("pictures", &["c", "ll"]),
        files("examples", &["ll", "rtl"]),
        files("run", &["c", "cpp", "ll"]),
    ]
    .concat()
    {
        let text = fs::read_to_string(&file).unwrap();
        // Inline assembly and pins name registers of their own, and some programs need flags that only clang takes.
        if text.contains("asm")
            || text.contains("@pin")
            || directives(&text, "flags").next().is_some()
            || file.ends_with("names.ll")
        {
            continue;
        }
        let assembly = succeed(&mut resparc("build", &file, "-S -o -"));
        for report in reports(&file, "") {
            let context = format!("{} in {}", report["function"], file.display());
            has_the_same_instructions(&report, &assembly, &context);
            names_only_what_it_lists(&report, &context);
            windows.push(report["summary"]["window"].clone());
        }
    }
    assert!(
        ["leaf", "shrink-wrapped", "windowed"].iter().all(|kind| windows.iter().any(|each| each == kind))
    );
}

fn has_the_same_instructions(report: &Value, assembly: &str, context: &str) {
    // How a label or a private symbol is spelled depends on the rest of the unit.
    let words = |line: &str| -> Vec<String> {
        let is_label =
            |word: &str| word.strip_prefix(".L").is_some_and(|rest| rest.starts_with(char::is_numeric));
        let words = line.split([' ', '\t', ',', '(', ')']).filter(|word| !word.is_empty() && !is_label(word));
        words.map(|word| word.trim_start_matches(".L").into()).collect()
    };
    let label = format!("{}:", string(&report["function"]));
    let body =
        assembly.lines().skip_while(|&line| line != label).take_while(|line| !line.starts_with("\t.size"));
    let emitted: Vec<_> =
        body.filter(|line| line.starts_with('\t') && !line[1..].starts_with(['.', '!'])).map(words).collect();
    let reported: Vec<_> =
        list(&report["instructions"]).iter().map(|each| words(string(&each["text"]))).collect();
    assert_eq!(reported.len(), emitted.len(), "{context}");
    reported.iter().zip(&emitted).for_each(|(reported, emitted)| assert_eq!(reported, emitted, "{context}"));

    let summary = &report["summary"];
    let by_statement =
        list(&report["statements"]).iter().map(|statement| list(&statement["instructions"]).len());
    assert_eq!(
        (number(&summary["instructions"]), by_statement.sum()),
        (emitted.len(), emitted.len()),
        "{context}"
    );
    let save = emitted.iter().find(|words| words[0] == "save");
    assert_eq!(save.is_none(), summary["window"] == "leaf", "{context}");
    if let Some(save) = save.filter(|_| number(&summary["frame_bytes"]) <= 4096) {
        assert_eq!(save[2], format!("-{}", summary["frame_bytes"]), "{context}");
    }
}

/// Each register that an instruction names holds some life there, and each spill's slot is named.
fn names_only_what_it_lists(report: &Value, context: &str) {
    let instructions = list(&report["instructions"]);
    let mut places = vec![Vec::new(); list(&report["operations"]).len() + 1];
    for range in list(&report["lives"]).iter().flat_map(|life| list(&life["ranges"])) {
        let operations = number(&range["start"]) / 2..=number(&range["end"]) / 2;
        places[operations].iter_mut().for_each(|held| held.extend(string(&range["location"]).split('+')));
    }
    let transfers = || list(&report["lives"]).iter().flat_map(|life| list(&life["transfers"]));
    transfers()
        .for_each(|each| places[number(&each["operation"])].extend(string(&each["location"]).split('+')));
    let mut previous = "";
    for instruction in instructions {
        let text = string(&instruction["text"]);
        // Near a change of window, an instruction may name `%i` registers as the caller does.
        let is_outside = text.starts_with("restore") || previous.starts_with("return");
        let may_be_outside =
            is_outside || report["summary"]["window"] == "shrink-wrapped" && previous.starts_with('b');
        previous = text;
        let Some(operation) = instruction["operation"].as_u64().filter(|_| !text.contains("%o7")) else {
            continue;
        };
        let held = &places[operation as usize];
        for register in text.split([' ', ',', '[', ']', '+', '-']).filter(|word| is_allocatable(word)) {
            let is_held =
                held.contains(&register) || may_be_outside && held.contains(&&*register.replace("%o", "%i"));
            assert!(is_held, "{context}: `{text}` names {register}, and the report has {held:?}");
        }
    }
    for transfer in transfers() {
        let slot = string(&transfer["location"]);
        if transfer["kind"] == "store" && slot[4..slot.len() - 1].parse::<i32>().unwrap().abs() < 4096 {
            assert!(
                instructions.iter().any(|each| string(&each["text"]).ends_with(slot)),
                "{context}: {slot}"
            );
        }
    }
}

fn is_allocatable(word: &str) -> bool {
    matches!(word.as_bytes(), [b'%', b'g', b'1'..=b'5'] | [b'%', b'o' | b'i', b'0'..=b'5'])
        || matches!(word.as_bytes(), [b'%', b'l', b'0'..=b'7'] | [b'%', b'f', b'0'..=b'9', ..])
}

fn places_near(life: &Value, operation: usize) -> Vec<&str> {
    let covers =
        |range: &&Value| (number(&range["start"])..number(&range["end"])).contains(&(2 * operation + 1));
    list(&life["ranges"]).iter().filter(covers).map(|range| string(&range["location"])).collect()
}

pub fn reports(file: &Path, words: &str) -> Vec<Value> {
    let lines = show(file, &format!("--format json {words}"));
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn string(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn number(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
}
