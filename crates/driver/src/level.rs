//! What `-O` means to clang and to the back end.

use db::{Optimization, Options};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    O0,
    Og,
    O1,
    O2,
    O3,
    Os,
    Oz,
    Ofast,
}

/// The names that the command line and the editor's settings share.
pub const LEVELS: [(&str, Level); 7] = [
    ("0", Level::O0),
    ("1", Level::O1),
    ("2", Level::O2),
    ("3", Level::O3),
    ("g", Level::Og),
    ("s", Level::Os),
    ("z", Level::Oz),
];

const WITHOUT_PASSES: [&str; 4] = [
    "-Xclang=-disable-llvm-passes",
    // A line's key instruction is mostly its store to a variable, which does not survive.
    "-gno-key-instructions",
    // Loops then have no metadata, whose numbers a new loop would shift in every later function.
    "-fno-finite-loops",
    "-funroll-loops",
];

impl Level {
    pub fn apply(self, options: &mut Options) {
        options.for_size = matches!(self, Level::Os | Level::Oz);
        options.optimization = Some(match self {
            Level::O0 => Optimization::O0,
            Level::Og => Optimization::Og,
            Level::O1 => Optimization::O1,
            Level::O2 | Level::Os | Level::Oz => Optimization::O2,
            Level::O3 | Level::Ofast => Optimization::O3,
        });
    }

    /// What clang is told. The user's own options must follow these.
    pub fn clang_options(self, clang_optimizes: bool) -> Vec<&'static str> {
        let own: &[&str] = match self {
            // With no sanitizer, it only adds the lifetime markers that let disjoint scopes share stack.
            Level::O0 => return vec!["-O0", "-Xclang=-fsanitize-address-use-after-scope"],
            // At `-O0` clang would forbid inlining, and leave out the bodies of `extern inline` functions.
            // Like GCC at this level, it assumes nothing from types about aliasing.
            Level::Og => &["-O1", "-Xclang=-relaxed-aliasing"],
            Level::O1 => &["-O1"],
            Level::O2 => &["-O2"],
            Level::O3 => &["-O3"],
            Level::Os => &["-Os"],
            Level::Oz => &["-Oz"],
            Level::Ofast => &["-Ofast", "-Wno-deprecated-ofast"],
        };
        [own, if clang_optimizes { &[] } else { &WITHOUT_PASSES }].concat()
    }
}
