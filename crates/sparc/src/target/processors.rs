//! The processors, by name.

use crate::isa::Features;
use crate::timing::Tuning;

const V7: Features = Features::all_of(&[Features::V7, Features::NO_FSMULD]);
pub(super) const V8: Features = Features::all_of(&[Features::V7, Features::V8, Features::MUL_DIV]);
pub(super) const V9: Features = Features::all_of(&[V8, Features::V9]);

/// What the three chips with a fault-tolerant LEON3 have in common.
pub(super) const FIX_LEON3FT: Features = Features::all_of(&[Features::FIX_TN0009, Features::FIX_TN0013]);
pub(super) const FIX_DIVISION: Features =
    Features::all_of(&[Features::NO_SINGLE_DIVIDE, Features::FIX_DIVIDE_RESULTS]);
pub(super) const FIX_UT699: Features = Features::all_of(&[
    FIX_LEON3FT,
    FIX_DIVISION,
    Features::FIX_INTEGER_LOADS,
    Features::FIX_SINGLE_STORES,
    Features::NO_FSMULD,
    Features::NO_ATOMICS,
]);

/// Those that naming a chip turns on.
pub(super) const IMPLIED_WORKAROUNDS: Features =
    Features::all_of(&[FIX_UT699, Features::NO_FMULS, Features::FIX_AT697F]);

const LEON: Features = Features::all_of(&[V8, Features::LEON]);
const ULTRASPARC: Features = Features::all_of(&[V9, Features::VIS]);
const NIAGARA: Features = Features::all_of(&[ULTRASPARC, Features::VIS2, Features::UA2005]);
const NIAGARA4: Features =
    Features::all_of(&[NIAGARA, Features::POPC, Features::VIS3, Features::UA2007, Features::OSA2011]);

const MYRIADS: &[&str] = &[
    "myriad2",
    "myriad2.1",
    "myriad2.2",
    "myriad2.3",
    "ma2080",
    "ma2085",
    "ma2100",
    "ma2150",
    "ma2155",
    "ma2450",
    "ma2455",
    "ma2480",
    "ma2485",
    "ma2x5x",
    "ma2x8x",
];

/// The first name in a row stands for the others in messages.
const PROCESSORS: &[(&[&str], &[Features])] = &[
    // SPARClite and SPARClet can multiply, but not divide.
    (&["v7", "cypress", "sparclite", "f934", "sparclet", "tsc701"], &[V7]),
    (&["f930", "sparclite86x"], &[V7, Features::SOFT_FLOAT]),
    (&["v8", "supersparc", "hypersparc"], &[V8]),
    (&["leon2", "leon"], &[LEON, Features::NO_FSMULD]),
    (&["leon3"], &[LEON, Features::LEON_MAC]),
    (&["leon3v7"], &[Features::V7, Features::V8, Features::LEON]),
    (&["leon4"], &[LEON, Features::LEON_MAC, Features::LEON_CASA]),
    (&["leon5"], &[LEON, Features::LEON_CASA, Features::LEON_PWR]),
    (&["at697f"], &[LEON, Features::NO_FSMULD, Features::FIX_AT697F]),
    (&["ut699"], &[LEON, FIX_UT699, Features::NO_FMULS]),
    (&["gr712rc"], &[LEON, Features::LEON_CASA]),
    (
        &["gr740"],
        &[LEON, Features::LEON_MAC, Features::LEON_CASA, Features::LEON_PWR, Features::LEON_CYCLE_COUNTER],
    ),
    (MYRIADS, &[LEON, Features::LEON_CASA]),
    (&["v9"], &[V9]),
    (&["ultrasparc"], &[ULTRASPARC]),
    (&["ultrasparc3"], &[ULTRASPARC, Features::VIS2]),
    (&["niagara"], &[NIAGARA]),
    (&["niagara2"], &[NIAGARA, Features::POPC]),
    (&["niagara3"], &[NIAGARA, Features::POPC]),
    (&["niagara4"], &[NIAGARA4]),
    (&["niagara7"], &[NIAGARA4, Features::OSA2015]),
    (&["m8"], &[NIAGARA4, Features::OSA2015, Features::OSA2017]),
];

/// Takes the value of `-mcpu`.
pub(super) fn features(name: &str) -> Result<Features, String> {
    match PROCESSORS.iter().find(|(names, _)| names.contains(&name)) {
        Some((_, features)) => Ok(Features::all_of(features)),
        None if name == "at697e" => {
            Err(format!("the processor `{name}` needs errata workarounds that are not supported"))
        }
        None => {
            let known: Vec<_> = PROCESSORS.iter().map(|(names, _)| names[0]).collect();
            Err(format!("unknown processor `{name}`: the choices include {}", known.join(", ")))
        }
    }
}

/// Takes the value of `-mtune`.
pub(super) fn tuning(name: &str) -> Result<Tuning, String> {
    Ok(match name {
        "" | "generic" => Tuning::Generic,
        "ultrasparc" => Tuning::UltraSparc,
        "ultrasparc3" => Tuning::UltraSparc3,
        "niagara" => Tuning::Niagara,
        "niagara2" => Tuning::Niagara2,
        "niagara3" => Tuning::Niagara3,
        "niagara4" | "niagara7" | "m8" => Tuning::Niagara4,
        _ => features(name).map(|_| Tuning::Generic)?,
    })
}
