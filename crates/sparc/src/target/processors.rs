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

/// Takes the value of `-mcpu`.
pub(super) fn features(name: &str) -> Result<Features, String> {
    let leon = V8 | Features::LEON;
    let ultrasparc = V9 | Features::VIS;
    let niagara = ultrasparc | Features::VIS2 | Features::UA2005;
    Ok(match name {
        // SPARClite and SPARClet can multiply, but not divide.
        "v7" | "cypress" | "sparclite" | "f934" | "sparclet" | "tsc701" => V7,
        "f930" | "sparclite86x" => V7 | Features::SOFT_FLOAT,
        "v8" | "supersparc" | "hypersparc" => V8,
        "leon" | "leon2" => leon | Features::NO_FSMULD,
        "at697f" => leon | Features::NO_FSMULD | Features::FIX_AT697F,
        "leon3" => leon | Features::LEON_MAC,
        "leon3v7" => leon - Features::MUL_DIV,
        "ut699" => leon | FIX_UT699 | Features::NO_FMULS,
        "leon4" => leon | Features::LEON_MAC | Features::LEON_CASA,
        "gr712rc" => leon | Features::LEON_CASA,
        "leon5" => leon | Features::LEON_CASA | Features::LEON_PWR,
        "gr740" => leon | Features::LEON_MAC | Features::LEON_CASA | Features::LEON_PWR,
        "myriad2" | "myriad2.1" | "myriad2.2" | "myriad2.3" | "ma2080" | "ma2085" | "ma2100" | "ma2150"
        | "ma2155" | "ma2450" | "ma2455" | "ma2480" | "ma2485" | "ma2x5x" | "ma2x8x" => {
            leon | Features::LEON_CASA
        }
        "v9" => V9,
        "ultrasparc" => ultrasparc,
        "ultrasparc3" => ultrasparc | Features::VIS2,
        "niagara" => niagara,
        "niagara2" | "niagara3" => niagara | Features::POPC,
        "niagara4" => niagara | Features::POPC | Features::VIS3 | Features::UA2007,
        "at697e" => {
            return Err(format!("the processor `{name}` needs errata workarounds that are not supported"));
        }
        _ => return Err(format!("unknown processor `{name}`")),
    })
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
        "niagara4" => Tuning::Niagara4,
        _ => features(name).map(|_| Tuning::Generic)?,
    })
}
