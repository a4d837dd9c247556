//! Random programs, interpreted before and after each of the optimiser's passes.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use rtl::interpret::{Interpreter, Stop, Value};
use rtl::unit::Name;
use rtl::{Align, Platform, Type};
use syntax::ItemKind;

use super::front_end::{self, ARRAY_BYTES, CONTENTS};
use crate::lowered::Contents;
use crate::queries::{self, optimizer, unit};
use crate::{Database, Entry, Optimization, Options, Retention};

/// Each with whether the functions ask for small code.
const LEVELS: [(Optimization, bool); 4] = [
    (Optimization::O2, false),
    (Optimization::O3, false),
    (Optimization::O2, true),
    (Optimization::Og, false),
];

struct Input {
    memory: Vec<u8>,
    x: u64,
}

fn database(text: &str, options: Options) -> Database {
    let mut db = Database::new(options, Retention::ForEdits);
    db.set_text(text.to_owned());
    db
}

fn entries(db: &Database) -> Vec<Entry> {
    db.entries().iter().copied().filter(|entry| entry.outline.kind == ItemKind::Function).collect()
}

fn functions(db: &Database, seed: u64) -> Vec<Arc<Contents>> {
    let lowered = |entry: &Entry| match db.guard(entry, queries::lowered) {
        Ok(Ok(lowered)) => lowered.contents,
        Ok(Err(faults)) => panic!("seed {seed}: {:?} in\n{}", faults.0, entry.item.text(db) as &str),
        Err(bug) => panic!("seed {seed}: {bug:?} in\n{}", db.text()),
    };
    entries(db).iter().map(lowered).collect()
}

/// What the last function returns, and leaves in the memory that others can see.
fn outcome(platform: Platform, functions: &[Arc<Contents>], input: &Input) -> Result<Vec<Value>, Stop> {
    let mut interpreter = Interpreter::new(platform);
    let mut define = |name, bytes: &[u8]| interpreter.define_data(Name::new(name), bytes, Align::of(16));
    _ = ["table", "fixed", "hidden"].map(|name| define(name, CONTENTS));
    let mut pieces = input.memory.chunks(ARRAY_BYTES as usize);
    let places = ["shared", "global", "array", "other"].map(|name| define(name, pieces.next().unwrap()));
    let mut main = 0;
    for Contents { header, function, bindings, .. } in functions.iter().map(|each| &**each) {
        main = interpreter.define_function(header.name.clone(), function, bindings);
    }
    let arguments = [(platform.word_bits, places[0]), (32, 2), (64, input.x)];
    let arguments = arguments.map(|(bits, value)| Value::from_bits(Type::int(bits), value.into()));
    let mut values = interpreter.run(main, arguments.into())?;
    let whole = Type::int(8 * ARRAY_BYTES as u32);
    values.extend(places.map(|at| interpreter.memory.load(at, whole, Default::default()).unwrap()));
    Ok(values)
}

/// Gives the passes that changed something, if it looked at each.
fn check(seed: u64, looks_at_each_pass: bool) -> BTreeSet<&'static str> {
    let mut random = fastrand::Rng::with_seed(seed);
    let (level, is_for_size) = LEVELS[seed as usize % LEVELS.len()];
    let text = front_end::program(&mut random, is_for_size);
    let triple = if seed % 8 < 4 { "sparc64-linux-gnu" } else { "sparc-linux-gnu" };
    let options = Options { triple: Some(triple.into()), ..Options::default() };
    let plain = functions(&database(&text, options.clone()), seed);
    let db = &database(&text, Options { optimization: Some(level), optimize: true, verify: true, ..options });
    let (optimized, platform) = (functions(db, seed), db.target().unwrap().platform);

    let cases = [(); 3].map(|()| {
        let memory = (0..4 * ARRAY_BYTES).map(|_| random.u8(..) >> random.u8(..8)).collect();
        let input = Input { memory, x: random.u64(..) >> random.u8(..64) };
        let expected = outcome(platform, &plain, &input);
        let is_defined = expected == Err(Stop::Exhausted)
            || expected.as_ref().is_ok_and(|values| values.iter().all(|it| it.bits().is_some()));
        assert!(is_defined, "seed {seed} has no one outcome: {expected:?} in\n{text}");
        (input, expected)
    });
    if cases.iter().any(|(_, expected)| expected.is_err()) {
        return BTreeSet::new();
    }
    let failure = cases.iter().find(|(input, expected)| outcome(platform, &optimized, input) != *expected);
    if failure.is_none() && !looks_at_each_pass {
        return BTreeSet::new();
    }

    // Callees go first, since a caller may count on what has become of them.
    let ((input, expected), entries) = (failure.unwrap_or(&cases[0]), entries(db));
    let mut order: Vec<usize> = (0..plain.len()).collect();
    order.sort_by_key(|&position| unit::program(db).height(&plain[position].header.name));
    let (current, active) = (RefCell::new(plain), RefCell::new(BTreeSet::new()));
    for position in order {
        let observe = |pass, contents: Contents| {
            let mut current = current.borrow_mut();
            let before = std::mem::replace(&mut current[position], Arc::new(contents));
            if before.function != current[position].function {
                let (name, found) = (&before.header.name, outcome(platform, &current, input));
                assert!(
                    found == *expected,
                    "seed {seed}: `{pass}` breaks `{name}`: {:?} in\n{text}",
                    found.err()
                );
                active.borrow_mut().insert(pass);
            }
        };
        assert!(optimizer::replay(db, entries[position].item, &observe).is_ok());
    }
    assert!(failure.is_none(), "seed {seed} fails, but no pass does:\n{text}");
    active.into_inner()
}

/// `DIFFERENTIAL_SEEDS=16..2000` makes a long run. That looks at each pass only where the last result is wrong.
#[test]
fn random_programs_mean_the_same_after_each_pass() {
    if let Ok(seeds) = std::env::var("DIFFERENTIAL_SEEDS") {
        let (first, end) = seeds.split_once("..").expect("DIFFERENTIAL_SEEDS is a range, such as 0..100");
        return (first.parse().unwrap()..end.parse().unwrap()).for_each(|seed| _ = check(seed, false));
    }
    let active: BTreeSet<&str> = (0..16).flat_map(|seed| check(seed, true)).collect();
    let idle: Vec<&str> = crate::pass_names().into_iter().filter(|pass| !active.contains(pass)).collect();
    // The programs have no canary and ask for no size, and so few cannot reach everything.
    assert!(idle.len() <= 9, "these did nothing: {idle:?}");
}
