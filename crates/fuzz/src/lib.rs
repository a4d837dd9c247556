//! What the fuzz targets share. A panic anywhere is a finding, even one that the compiler would catch.

mod mutate;

use std::ops::Range;
use std::sync::Once;

use db::{Database, Diagnostic, Language, Optimization, Options, RelocationModel, Retention};

pub use self::mutate::mutate;

/// A triple, a processor and features.
const MACHINES: [(&str, &str, &str); 8] = [
    ("sparc64-linux-gnu", "v9", ""),
    ("sparc64-linux-gnu", "niagara4", ""),
    ("sparc64-linux-gnu", "v9", "+soft-float"),
    ("sparc-linux-gnu", "v9", ""),
    ("sparc-linux-gnu", "v8", ""),
    ("sparc-none-elf", "v7", ""),
    ("sparc-none-elf", "ut699", ""),
    ("sparc-none-elf", "gr712rc", "+soft-float"),
];

/// An input's last byte chooses the options, and the rest is the text.
pub fn text_and_options(input: &[u8]) -> Option<(&str, Options)> {
    let (&choice, text) = input.split_last()?;
    let text = str::from_utf8(text).ok()?;
    let (triple, cpu, features) = MACHINES[usize::from(choice & 7)];
    let levels = [Optimization::O2, Optimization::O3, Optimization::O0, Optimization::Og];
    let options = Options {
        language: if text.contains("define ") { Language::Llvm } else { Language::Rtl },
        triple: Some(triple.into()),
        cpu: Some(cpu.into()),
        features: features.into(),
        optimization: Some(levels[usize::from(choice >> 3 & 3)]),
        relocation_model: Some(if choice & 32 == 0 { RelocationModel::Static } else { RelocationModel::Pic }),
        debug_path: (choice & 64 != 0).then(|| "/input.rtl".into()),
        optimize: choice & 128 != 0,
        verify: true,
        ..Options::default()
    };
    Some((text, options))
}

pub fn database(text: &str, options: Options) -> Database {
    // Coverage must not depend on how threads interleave.
    static ONE_THREAD: Once = Once::new();
    ONE_THREAD.call_once(|| {
        rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap()
    });
    let mut db = Database::new(options, Retention::ForEdits);
    db.set_text(text.to_owned());
    db
}

/// Any text ends in an object and assembly, or else in diagnostics that blame the text and point into it. Tells
/// whether it compiled.
pub fn check_build(text: &str, options: Options) -> bool {
    let mut db = database(text, options.clone());
    let Err(faults) = db.object().and_then(|_| db.assembly()) else { return true };
    for Diagnostic { message, range, related, severity } in faults {
        assert!(severity != db::Severity::Internal, "{message}, with {options:?}");
        range.into_iter().chain(related.map(|(range, _)| range)).for_each(|range| check_range(text, range));
    }
    false
}

/// Any text has an outline, and each item a tree that holds all of it.
pub fn check_parser(language: Language, text: &str) {
    for item in language.outline(text) {
        assert!(item.range.contains_range(item.name));
        language.key(&item, text);
        let text = &text[item.range];
        let (held, errors) = match language {
            Language::Llvm => {
                let parse = syntax::llvm::parse(text);
                (parse.syntax().to_string(), parse.errors().to_vec())
            }
            Language::Rtl => {
                let parse = syntax::rtl::parse(text);
                (parse.syntax().to_string(), parse.errors().to_vec())
            }
        };
        assert_eq!(held, text);
        errors.iter().for_each(|error| check_range(text, error.range));
    }
}

#[track_caller]
pub fn check_range(text: &str, range: impl Into<Range<usize>>) {
    let range = range.into();
    assert!(text.get(range.clone()).is_some(), "{range:?} is no part of the text");
}
