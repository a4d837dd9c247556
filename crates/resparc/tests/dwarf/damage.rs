//! Metadata that no front end would write.

use std::fmt::Write;
use std::fs;

use resparc::{Compiler, Options};

use crate::Folder;
use crate::support::testdata;

/// Each seed points references at random nodes, which makes cycles, and replaces or drops other words.
#[test]
fn damaged_metadata_is_left_out() {
    const WORDS: [&str; 8] =
        ["", "-1", "18446744073709551615", "null", "\"\"", "\"a\\00b\"", "!{}", "!DIOdd(scope: !9)"];
    let seeds = std::env::var("DAMAGE_SEEDS").map_or(60, |count| count.parse().unwrap());
    let mut compiler = Compiler::new(Options::new()).unwrap();
    for name in ["classes.cpp", "types.c", "steps.c"] {
        let ir = Folder::new().clang(&testdata("debug").join(name), "-O2 -g");
        let nodes = ir.lines().filter(|line| line.starts_with('!')).count();
        for seed in 0..seeds {
            let mut random = fastrand::Rng::with_seed(seed);
            let rarity = random.u32(3..40);
            let mut damage = |field: &str| match field.split_once(": ") {
                Some((name, value))
                    if !field.contains(['(', ')'])
                        && field.matches('"').count().is_multiple_of(2)
                        && random.u32(..rarity) == 0 =>
                {
                    match value.starts_with('!') && random.u8(..4) != 0 {
                        true => format!("{name}: !{}", random.usize(..nodes)),
                        false => format!("{name}: {}", random.choice(WORDS).unwrap()),
                    }
                }
                _ => field.to_owned(),
            };
            let damaged = ir.lines().map(|line| match line.starts_with('!') {
                true => line.split(", ").map(&mut damage).collect::<Vec<_>>().join(", ") + "\n",
                false => format!("{line}\n"),
            });
            compiler.set_text(name, damaged.collect::<String>()).unwrap();
            compiler.assembly(name).unwrap_or_else(|error| panic!("{name}, seed {seed}: {error}"));
        }
    }
}

#[test]
fn deep_scopes_and_types_need_no_deep_stack() {
    const DEPTH: usize = 30_000;
    let [block, ty, space] = [1, 2, 3].map(|chain| chain * 2 * DEPTH);
    let mut text = format!(
        "define void @f(ptr %p) !dbg !1 {{
           call void %p(), !dbg !DILocation(line: 2, scope: !{shallow})
           ret void, !dbg !DILocation(line: 3, scope: !{block})
         }}
         !llvm.dbg.cu = !{{!0}}
         !0 = distinct !DICompileUnit(file: !2, emissionKind: FullDebug, retainedTypes: !{{!{ty}}})
         !1 = distinct !DISubprogram(name: \"f\", file: !2, line: 1, unit: !0, retainedNodes: !{{!3}})
         !2 = !DIFile(filename: \"deep.c\", directory: \"/\")
         !3 = !DILocalVariable(name: \"inner\", scope: !{shallow})
         !{outermost} = !DILexicalBlock(scope: !1)\n",
        shallow = block + DEPTH - 900,
        outermost = block + DEPTH,
    );
    for level in 0..DEPTH {
        let [block, ty, space] = [block, ty, space].map(|first| first + level);
        _ = writeln!(text, "!{block} = !DILexicalBlock(scope: !{})", block + 1);
        _ = writeln!(
            text,
            "!{ty} = !DIDerivedType(tag: DW_TAG_typedef, name: \"t\", scope: !{space}, baseType: !{})",
            ty + 1
        );
        _ = writeln!(text, "!{space} = !DINamespace(name: \"n\", scope: !{})", space + 1);
    }
    let (folder, mut compiler) = (Folder::new(), Compiler::new(Options::new()).unwrap());
    compiler.set_text("deep.ll", text).unwrap();
    fs::write(folder.path("deep.o"), compiler.object("deep.ll").unwrap()).unwrap();
    assert!(folder.run("llvm-dwarfdump-22", "--name=inner deep.o").contains("DW_TAG_variable"));
}
