//! Looks for wrong values: steps through every instruction, and checks all that gdb shows there.

use std::collections::{BTreeMap, HashMap};
use std::fs;

use crate::generator::{PRELUDE, Program, State};
use crate::support::{RESPARC, testdata};
use crate::{Folder, gdb};

/// `opaque` is a leaf, so its caller's window is the current one. The program ends by calling `done`.
const STEPS: &str = "\
set print frame-arguments none
set trust-readonly-sections on
break main
continue
while $pc != done
    stepi
    echo <stop>\\n
    output $pc
    echo \\n
    frame apply 2 -s info args
    frame apply 2 -s info locals
end
echo <done>
";

#[derive(Debug, Default)]
struct Stop {
    function: String,
    line: usize,
    /// Without those that are optimised out.
    shown: State,
    hidden: usize,
}

impl Stop {
    fn fits(&self, state: &State) -> bool {
        let is_same = |shown: &String, other: &String| {
            shown == other
                || shown.contains(['.', 'e']) && shown.parse::<f64>().is_ok_and(|it| other.parse() == Ok(it))
        };
        self.shown.iter().all(|(name, shown)| state.get(name).is_none_or(|other| is_same(shown, other)))
    }
}

fn stops(name: &str, text: &str, flags: &str) -> Vec<Stop> {
    let folder = Folder::new();
    fs::write(folder.path(name), text).unwrap();
    folder.run(RESPARC, &format!("build -g {flags} {name} -o program"));
    folder.verify("program");
    let ran = gdb::debug(&folder.path("program"), STEPS);
    assert!(ran.stdout.ends_with("<done>"), "{}", ran.stderr);
    ran.stdout.split("<stop>\n").skip(1).filter_map(stop).collect()
}

/// The innermost frame, unless that is `opaque`.
fn stop(printed: &str) -> Option<Stop> {
    let (address, frames) = printed.split_once('\n')?;
    let level = if address.contains("<opaque") { "1 " } else { "0 " };
    let mut stop = Stop::default();
    for frame in format!("\n{frames}").split("\n#").filter(|frame| frame.starts_with(level)) {
        let (head, rest) = frame.split_once('\n')?;
        stop.function = head.split_once(" (")?.0.rsplit(' ').next()?.into();
        stop.line = head.rsplit_once(':')?.1.parse().ok()?;
        let variables = rest.lines().filter(|line| line.starts_with(char::is_alphabetic));
        for (name, value) in variables.filter_map(|line| line.split_once(" = ")) {
            match value {
                "<optimized out>" => stop.hidden += 1,
                // Addresses differ from build to build.
                _ if value.starts_with("0x") => {}
                _ => stop.shown.extend(members(name, value)),
            }
        }
    }
    Some(stop)
}

/// Part of a structure may be optimised out.
fn members(name: &str, value: &str) -> State {
    let members = value.trim_matches(['{', '}']).split(", ").enumerate();
    let shown = members.filter(|(_, member)| !member.ends_with("<optimized out>"));
    shown.map(|(index, member)| (format!("{name}.{index}").replace(".0", ""), member.into())).collect()
}

/// How many of the variables in scope were shown, in percent.
fn coverage(stops: &[Stop]) -> usize {
    let shown: usize = stops.iter().map(|stop| stop.shown.len()).sum();
    100 * shown / (shown + stops.iter().map(|stop| stop.hidden).sum::<usize>())
}

/// `DWARF_SEEDS=a..b` tries others.
#[test]
fn random_functions_show_only_states_that_they_were_in() {
    let seeds = std::env::var("DWARF_SEEDS").unwrap_or("0..2".into());
    let (first, end) = seeds.split_once("..").unwrap();
    for seed in first.parse::<u64>().unwrap()..end.parse().unwrap() {
        let program = Program::new(seed);
        let stops = stops("random.rtl", &program.text, "");
        let is_wrong = |stop: &&Stop| {
            let mut states = program.states_like(stop.line).peekable();
            states.peek().is_some() && !states.any(|state| stop.fits(state))
        };
        if let Some(stop) = stops.iter().find(is_wrong) {
            let states: Vec<_> = program.states_like(stop.line).collect();
            panic!("{}\nseed {seed}: {stop:?} is none of\n{states:?}", program.text);
        }
        assert!(stops.len() > 500 && coverage(&stops) > 55, "seed {seed}: {}%", coverage(&stops));
    }
}

/// The `save` has the line of the `if`, though the words on both sides of it come from after an assignment.
#[test]
fn a_late_save_shows_the_state_of_its_own_line() {
    let text = "\
export fn late(flag: i64, kept: i64) -> i64 {
    if flag & 1 != 0 {
        kept := 5
        return flag + 7
    }
    kept := 5
    flag := call opaque(flag)
    return flag + kept
}
export fn main() -> i32 {
    call late(2, 9)
    call done()
    return 0
}
";
    let stops = stops("late.rtl", &format!("{text}{PRELUDE}"), "");
    let kept = |line| stops.iter().filter(move |stop| stop.line == line).map(|stop| stop.shown.get("kept"));
    assert_eq!(kept(2).count(), 3, "the test, the branch and the `save`: {stops:?}");
    assert!(kept(2).flatten().all(|value| value == "9"), "{stops:?}");
    assert!(kept(7).flatten().any(|value| value == "5"), "{stops:?}");
}

/// Checks each stop at each level against those of plain code on the same line, and then hands the stops to `more`.
fn compare_with_plain_code(name: &str, text: &str, levels: &[&str], more: impl Fn(&str, &[Stop])) {
    let mut states = HashMap::<_, Vec<_>>::new();
    for stop in stops(name, text, "-O0") {
        states.entry((stop.function, stop.line)).or_default().push(stop.shown);
    }
    for level in levels {
        let mut stops = stops(name, text, level);
        // Until the line after its declaration, a variable holds whatever was in its place.
        for stop in &mut stops {
            let earlier: Vec<_> = text.lines().take(stop.line - 1).collect();
            let earlier = earlier.rsplit(|line| line.is_empty()).next().unwrap().join(" ");
            let words: Vec<_> = earlier.split(|it: char| !it.is_alphanumeric()).collect();
            stop.shown.retain(|name, _| words.contains(&name.split('.').next().unwrap()));
        }
        let is_wrong = |stop: &&Stop| {
            let states = states.get(&(stop.function.clone(), stop.line));
            states.is_some_and(|states| !states.iter().any(|state| stop.fits(state)))
        };
        let wrong: BTreeMap<_, _> = stops.iter().filter(is_wrong).map(|stop| (stop.line, stop)).collect();
        assert!(wrong.is_empty(), "at {level}: {wrong:#?}");
        more(level, &stops);
    }
}

#[test]
fn optimised_c_shows_only_states_that_plain_code_has_on_the_same_line() {
    let text = fs::read_to_string(testdata("debug/states.c")).unwrap();
    compare_with_plain_code(
        "states.c",
        &text,
        &["-O1", "-O2", "-Og", "-O2 --clang-optimizer"],
        |level, stops| {
            let names = "tiny negative r twin quad bigger parts.1 chosen eighth aligned lap next step tripled weight target";
            for name in names.split(' ') {
                assert!(
                    stops.iter().any(|stop| stop.shown.contains_key(name)),
                    "at {level}, `{name}` is never shown"
                );
            }
        },
    );
}

#[test]
fn a_variable_in_memory_is_hidden_only_where_that_is_stale() {
    let text = fs::read_to_string(testdata("debug/stale.c")).unwrap();
    compare_with_plain_code("stale.c", &text, &["-O2"], |_, stops| {
        for (line, number) in text.lines().zip(1..) {
            let Some((name, value)) = line.split_once("// shows: ").and_then(|(_, it)| it.split_once(' '))
            else {
                continue;
            };
            let stop = stops.iter().rfind(|stop| stop.line == number);
            assert_eq!(
                stop.and_then(|stop| stop.shown.get(name)).map(String::as_str),
                Some(value),
                "{line}: {stop:?}"
            );
        }
    });
}

/// The callee was optimised first, so its dead store was gone before it was known whose variable that is.
#[test]
fn an_inlined_callee_s_dead_store_hides_the_caller_s_variable() {
    let (folder, text) = (Folder::new(), fs::read_to_string(testdata("debug/stale.c")).unwrap());
    fs::write(folder.path("stale.c"), &text).unwrap();
    folder.run(RESPARC, "build -g -O2 stale.c -o program");
    let line = 1 + text.lines().position(|line| line.contains("prefetch((void *)64)")).unwrap();
    let script = format!("break {line}\n{}", "continue\nup\ninfo locals\n".repeat(2));
    let ran = gdb::debug(&folder.path("program"), &script);
    let shown = ran.stdout.lines().filter(|line| line.starts_with("kept") || line.starts_with("promoted"));
    let expected = ["kept = <optimized out>", "promoted = 1", "kept = 3", "promoted = <optimized out>"];
    assert_eq!(shown.collect::<Vec<_>>(), expected, "{}{}", ran.stdout, ran.stderr);
}
