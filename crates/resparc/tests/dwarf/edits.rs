//! Edits that only move lines.

use std::fs;

use resparc::{Compiler, Options};

use crate::Folder;
use crate::support::{RESPARC, outcome, testdata};

#[test]
fn shifting_lines_in_memory_compiles_no_function() {
    let folder = Folder::new();
    let source = fs::read_to_string(testdata("debug/steps.c")).unwrap();
    let ir = |source: &str| {
        fs::write(folder.path("steps.c"), source).unwrap();
        folder.clang(&folder.path("steps.c"), "-O2 -g")
    };
    let rtl = fs::read_to_string(testdata("debug/cells.rtl")).unwrap();
    let spread = |text: &str| text.replace('\n', "\n\n");
    let source = source.replace("__LINE__", "7");
    for (unit, before, after) in
        [("a.ll", ir(&source), ir(&spread(&source))), ("a.rtl", rtl.clone(), spread(&rtl))]
    {
        let [mut compiler, mut cold] =
            [(); 2].map(|()| Compiler::new(Options::new().debug_info(true)).unwrap());
        compiler.set_text(unit, before).unwrap();
        let first = compiler.object(unit).unwrap();
        assert!(!compiler.recompiled(unit).unwrap().is_empty());

        compiler.set_text(unit, &after).unwrap();
        cold.set_text(unit, after).unwrap();
        let second = compiler.object(unit).unwrap();
        assert_eq!(compiler.recompiled(unit).unwrap(), [""; 0]);
        assert!(second != first && second == cold.object(unit).unwrap());
    }
}

#[test]
fn shifting_lines_between_builds_compiles_no_function() {
    let folder = Folder::new();
    let build = |source: &str, words: &str, cache: &str| {
        fs::write(folder.path("a.cpp"), source).unwrap();
        let mut command = folder.command(RESPARC, &format!("build -c a.cpp -o a.o --format json {words}"));
        let built =
            outcome(command.env("RESPARC_CACHE_DIR", folder.path(cache)).env_remove("RESPARC_NO_CACHE"));
        let summary: serde_json::Value = serde_json::from_str(&(built.stdout + &built.stderr)).unwrap();
        (summary["compiled"].as_u64().unwrap(), fs::read(folder.path("a.o")).unwrap())
    };
    let source = fs::read_to_string(testdata("debug/classes.cpp")).unwrap();
    let (compiled, first) = build(&source, "-g --explain", "warm");
    assert!(compiled > 0);
    let shifted = source.replace(";\n", ";\n\n");
    let (compiled, second) = build(&shifted, "-g --explain", "warm");
    assert_eq!(compiled, 0);
    assert!(second != first && second == build(&shifted, "-g --explain", "cold").1);
}
