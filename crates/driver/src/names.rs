//! The names of choices that both the command line and the editor's settings offer.

use db::{Optimization, RelocationModel};

pub const LEVELS: [(&str, Optimization); 5] = [
    ("0", Optimization::O0),
    ("1", Optimization::O1),
    ("2", Optimization::O2),
    ("3", Optimization::O3),
    ("g", Optimization::Og),
];

pub const RELOCATION_MODELS: [(&str, RelocationModel); 3] = [
    ("static", RelocationModel::Static),
    ("pic", RelocationModel::Pic),
    ("dynamic-no-pic", RelocationModel::Static),
];
