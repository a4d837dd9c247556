//! What the hints say is what `resparc build` writes.

use std::collections::HashMap;
use std::process::Command;

use crate::client::Client;

/// Each value has a constant of its own where it is made, and an offset of its own where it is used. So the
/// assembly shows its registers with no help from the compiler's own maps.
fn program(random: &mut fastrand::Rng, values: usize, has_calls: bool) -> String {
    let mut text = String::from("declare void @pause()\ndefine void @f(ptr %p) {\n");
    let mut order: Vec<usize> = (0..values).collect();
    for n in &order {
        text += &format!("%l{n} = load volatile i64, ptr %p\n%v{n} = xor i64 %l{n}, {}\n", 1000 + n);
    }
    random.shuffle(&mut order);
    for n in &order {
        if has_calls && random.usize(..4) == 0 {
            text += "call void @pause()\n";
        }
        text += &format!(
            "%p{n} = getelementptr i8, ptr %p, i64 {}\nstore volatile i64 %v{n}, ptr %p{n}\n",
            3000 + 8 * n
        );
    }
    text + "ret void\n}\n"
}

fn emitted(text: &str) -> Vec<Vec<String>> {
    let file = tempfile::Builder::new().suffix(".ll").tempfile().unwrap();
    std::fs::write(&file, text).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_resparc"))
        .args(["build", "-S", "-o", "-"])
        .arg(file.path())
        .output();
    let assembly = String::from_utf8(output.unwrap().stdout).unwrap();
    let mut has_returned = false;
    let words = |line: &str| {
        // The delay slot of `return` runs in the caller's window.
        let line = if has_returned { line.replace("%o", "%i") } else { line.to_owned() };
        has_returned |= line.contains("return");
        line.replace(',', " ").split_whitespace().map(String::from).collect()
    };
    assembly.lines().map(words).collect()
}

#[test]
fn hints_name_the_registers_and_slots_of_the_assembly() {
    let mut spills = 0;
    for seed in 0..12 {
        let values = 3 + 4 * seed;
        let text = program(&mut fastrand::Rng::with_seed(seed as u64), values, seed % 2 == 1);
        let (lines, assembly) = (text.lines().collect::<Vec<_>>(), emitted(&text));
        let hints = Client::with(&text).hints();
        let name = |line: usize, column: usize| lines[line][..column].rsplit(' ').next().unwrap();
        let places: HashMap<&str, Vec<&str>> = hints
            .iter()
            .map(|(line, column, label)| (name(*line, *column), label.split(" → ").collect()))
            .collect();
        let find = |opcode: &str, operand: usize, ending: &str| {
            let found = assembly.iter().find(|words| {
                words.len() > operand && words[0] == opcode && words[operand].ends_with(ending)
            });
            found.unwrap_or_else(|| panic!("seed {seed}: no `{opcode}` has `{ending}`"))
        };

        for n in 0..values {
            let (loaded, value) = (&places[&*format!("%l{n}")], &places[&*format!("%v{n}")]);
            let (made, used) =
                (find("xor", 2, &(1000 + n).to_string()), find("stx", 2, &format!("+{}]", 3000 + 8 * n)));
            assert!(loaded.contains(&&*made[1]), "seed {seed}: {made:?} against {loaded:?}");
            assert_eq!(made[3], value[0], "seed {seed}: {made:?}");
            assert!(value.contains(&&*used[1]), "seed {seed}: {used:?} against {value:?}");
            assert!(places["%p"].contains(&&used[2][1..4]), "seed {seed}: {used:?}");
            assert_eq!(places[&*format!("%p{n}")], ["folded into an address"]);

            for own in [loaded, value] {
                for slot in own.iter().filter_map(|place| place.strip_prefix("spill ")) {
                    let moves = |opcode: &str, memory: usize, register: usize| {
                        let mut all = assembly.iter().filter(|words| words.len() == 3 && words[0] == opcode);
                        all.any(|words| words[memory] == slot && own.contains(&&*words[register]))
                    };
                    assert!(moves("stx", 2, 1) && moves("ldx", 1, 2), "seed {seed}: {own:?}");
                    spills += 1;
                }
            }
        }
    }
    assert!(spills > 20, "only {spills} spills");
}
