//! The precompiled leading includes of C++.

use crate::Project;

const MADE: &str = "clang precompiled its leading includes";
const USED: &str = "clang read what follows its leading includes";
const CHANGED: &str = "the files that it includes changed";

const MAIN: &str = "\
// A comment.
#define HALF(x) ((x) / 2)
#include <shapes.h>
#include \"local.h\"

static Counter own;
int area(int n) { return HALF(square(n)) + own.next() + shared.next() + EXTRA; }
const char *name() { return where(); }
";

const SHAPES: &str = "\
#pragma once
namespace shapes { template <class T> T square(T n) { return n * n; } }
using shapes::square;
#if __has_include(<extra.h>)
#define EXTRA 1
#else
#define EXTRA 0
#endif
";

const LOCAL: &str = "\
struct Counter { Counter() : count(1) {} virtual int next() { return count++; } int count; };
static Counter shared;
inline const char *where() { return __FILE__; }
template <class T> int broken(T n) { return n / 0; }
";

fn built(options: &str) -> Project {
    let mut project = Project::new("");
    let options = options.replace("$FOLDER", &project.folder.root().to_string_lossy());
    project.words = format!("{options} -Inear -Ifar src/main.cpp");
    for (name, text) in
        [("src/main.cpp", MAIN), ("far/shapes.h", SHAPES), ("src/local.h", LOCAL), ("near/none.h", "")]
    {
        project.folder.write(name, text);
    }
    project.rebuild("no earlier build");
    project
}

/// Edits the main file again and again.
fn edit(project: &Project, work: &str) -> String {
    project.edit("src/main.cpp", "return HALF", "n += 2; return HALF", work)
}

#[test]
fn the_second_build_precompiles_and_later_ones_reuse() {
    for options in ["-O0 -w -MMD", "-O2 -gline-tables-only -w -MD -I$FOLDER/far"] {
        let project = built(options);
        edit(&project, MADE);
        edit(&project, USED);
        project.edit("src/main.cpp", "const char *name", "// Last.\nconst char *name", USED);
        project.edit("src/main.cpp", "// Last.", "// The last.", "clang only preprocessed it");
        project.edit("src/main.cpp", "own.next()", "own.next(", "expected");
        project.edit("src/main.cpp", "own.next(", "-own.next()", USED);
    }
}

#[test]
fn it_is_never_stale() {
    let mut project = built("-O2 -w");
    edit(&project, MADE);
    let changes: [&dyn Fn(&Project); 4] = [
        &|project| project.replace("src/local.h", "count(1)", "count(2)"),
        &|project| project.replace("src/main.cpp", "/ 2", "/ 4"),
        &|project| _ = project.folder.write("near/extra.h", ""),
        &|project| _ = project.folder.write("near/shapes.h", SHAPES.replace("n * n", "n + n")),
    ];
    for change in changes {
        change(&project);
        project.rebuild(CHANGED);
        edit(&project, MADE);
    }
    project.environment.push(("CCC_OVERRIDE_OPTIONS", "#+-fwrapv".into()));
    project.rebuild(CHANGED);
    project.words += " -fno-rtti";
    project.rebuild("no earlier build");
}

#[test]
fn warnings_in_and_about_headers_are_those_of_a_whole_run() {
    let project = built("-O2 -Wall");
    project.replace("far/shapes.h", "#pragma once", "#pragma once\n#warning early");
    assert!(
        project
            .edit("src/main.cpp", "int area", "static int idle;\nint area", MADE)
            .ends_with("warnings generated.\n")
    );
    let messages = project.edit("src/main.cpp", "square(n))", "broken(n)) + ({ int unused; 1; })", USED);
    assert!(messages.contains("In file included from src/main.cpp:4:\nsrc/local.h:4:"), "{messages}");
}

#[test]
fn a_private_field_that_loses_its_use_is_warned_of() {
    let project = built("-O2 -Wall -Wno-division-by-zero");
    project.replace("src/local.h", "struct", "class Box { int size = 1; public: int get(); };\nstruct");
    project.edit("src/main.cpp", "int area", "int Box::get() { return size; }\nint area", MADE);
    assert!(project.edit("src/main.cpp", "return size", "return 0", USED).contains("private field 'size'"));
}

#[test]
fn the_folder_may_be_reached_through_a_link() {
    let mut project = built("-O2 -w");
    std::os::unix::fs::symlink(".", project.folder.path("link")).unwrap();
    project.environment.push(("PWD", project.folder.path("link").display().to_string()));
    project.rebuild("no earlier build");
    project.rebuild(MADE);
    project.edit("src/main.cpp", "int area", "int other", USED);
}

#[test]
fn what_a_precompiled_header_would_lose_stays_out_of_it() {
    edit(&built("-O2 -g -w"), "compiled with `-g`");
    for options in ["-O0 -g1 -w", "-O2 -w -ffile-prefix-map=$FOLDER=/src"] {
        edit(&built(options), "no includes that can be");
    }
    let project = built("-O2 -w");
    project.edit("src/local.h", "struct", "#pragma GCC visibility push(hidden)\nstruct", MADE);
    let project = built("-O2 -w");
    project.replace(
        "src/local.h",
        "inline",
        "template <int> const char *file() { return __builtin_FILE(); }\ninline",
    );
    project.edit("src/main.cpp", "where()", "file<1>()", "");
}
