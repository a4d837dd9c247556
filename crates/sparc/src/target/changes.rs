//! Feature lists, such as `+vis,-popc,+reserve-g2`.

use super::processors::{FIX_DIVISION, FIX_LEON3FT, FIX_UT699};
use crate::isa::{Features, Reg, RegSet};

/// The sum of some feature lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Changes {
    pub added: Features,
    pub removed: Features,
    pub reserved: RegSet,
}

impl Changes {
    pub fn parse(list: &str) -> Result<Changes, String> {
        let mut entries = list.split(',').map(str::trim).filter(|entry| !entry.is_empty());
        entries.try_fold(Changes::default(), |sum, entry| Ok(sum.then(Changes::parse_one(entry)?)))
    }

    fn parse_one(entry: &str) -> Result<Changes, String> {
        let (is_on, name) = (!entry.starts_with('-'), entry.strip_prefix(['+', '-']).unwrap_or(entry));
        let unknown = || format!("unknown target feature `{name}`");
        if let Some(register) = name.strip_prefix("reserve-") {
            let register =
                Reg::parse(register).filter(|register| !register.is_float()).ok_or_else(unknown)?;
            let reserved = if is_on { RegSet::of(register) } else { RegSet::EMPTY };
            return Ok(Changes { reserved, ..Changes::default() });
        }
        let (feature, is_added) = match name {
            "detectroundchange" if is_on => {
                return Err(format!("the errata workaround `{name}` is not supported"));
            }
            "detectroundchange" => (Features::NONE, false),
            // These name the lack of a feature.
            "app-regs" => (Features::NO_APP_REGISTERS, !is_on),
            "user-mode" => (Features::SUPERVISOR, !is_on),
            "soft-mul-div" => (Features::MUL_DIV, !is_on),
            "fsmuld" => (Features::NO_FSMULD, !is_on),
            _ => (feature(name).ok_or_else(unknown)?, is_on),
        };
        let (added, removed) = if is_added { (feature, Features::NONE) } else { (Features::NONE, feature) };
        Ok(Changes { added, removed, reserved: RegSet::EMPTY })
    }

    pub fn then(self, later: Changes) -> Changes {
        Changes {
            added: (self.added - later.removed) | later.added,
            removed: (self.removed - later.added) | later.removed,
            reserved: self.reserved | later.reserved,
        }
    }
}

fn feature(name: &str) -> Option<Features> {
    Some(match name {
        "v9" => Features::V9,
        "vis" => Features::VIS,
        "vis2" => Features::VIS2,
        "vis3" => Features::VIS3,
        "ua2005" => Features::UA2005,
        "ua2007" => Features::UA2007,
        "osa2011" => Features::OSA2011,
        "osa2015" => Features::OSA2015,
        "osa2017" => Features::OSA2017,
        "flat" => Features::FLAT,
        "plain-got" => Features::PLAIN_GOT,
        "long-double-64" => Features::LONG_DOUBLE_64,
        "long-double-128" => Features::LONG_DOUBLE_128,
        "popc" => Features::POPC,
        "soft-float" => Features::SOFT_FLOAT,
        "no-fmuls" => Features::NO_FMULS,
        "no-fsmuld" => Features::NO_FSMULD,
        "slow-rdpc" => Features::SLOW_RDPC,
        "leon" => Features::LEON,
        "hasleoncasa" => Features::LEON_CASA,
        "hasumacsmac" => Features::LEON_MAC,
        "leonpwrpsr" => Features::LEON_PWR,
        "leoncyclecounter" => Features::LEON_CYCLE_COUNTER,
        "fix-tn0009" => Features::FIX_TN0009,
        "fix-tn0010" => Features::FIX_TN0010,
        "fix-tn0011" => Features::FIX_TN0011,
        "fix-tn0012" => Features::FIX_TN0012,
        "fix-tn0013" => Features::FIX_TN0013,
        "fix-at697f" => Features::FIX_AT697F,
        "fix-gr712rc" => FIX_LEON3FT | Features::FIX_TN0011 | Features::FIX_TN0012,
        "fix-ut699" => FIX_UT699,
        "fix-ut700" => FIX_LEON3FT | Features::FIX_TN0010,
        "insertnopload" => Features::FIX_ALL_LOADS,
        "fixallfdivsqrt" => FIX_DIVISION,
        // These permit or tune, so code that ignores them is still right.
        "64bit" | "v8plus" | "deprecated-v8" | "hard-quad-float" | "soft-quad-float" | "no-predictor"
        | "crypto" => Features::NONE,
        _ => return None,
    })
}
