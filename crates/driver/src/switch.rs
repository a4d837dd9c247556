//! GCC's `-m` options, as far as they choose the machine.

use db::Target;
use rtl::{Os, Platform};
use sparc::isa::Features;

/// What stands for a feature of the same name. Each may also start with `no-`.
const FEATURES: [&str; 6] = ["fsmuld", "popc", "v8plus", "vis", "vis2", "vis3"];

const WORKAROUNDS: [&str; 4] = ["fix-at697f", "fix-gr712rc", "fix-ut699", "fix-ut700"];

#[derive(Clone)]
pub enum Switch {
    Architecture(&'static str),
    Cpu(String),
    /// As for `--mattr`.
    Features(String),
}

impl Switch {
    /// Takes what follows `-m`.
    pub fn parse(name: &str) -> Result<Switch, String> {
        let (sign, feature) = name.strip_prefix("no-").map_or(('+', name), |feature| ('-', feature));
        Ok(match name {
            "32" => Switch::Architecture("sparc"),
            "64" => Switch::Architecture("sparc64"),
            "soft-float" | "no-fpu" => Switch::Features("+soft-float".into()),
            "hard-float" | "fpu" => Switch::Features("-soft-float".into()),
            "hard-quad-float" => Switch::Features("+hard-quad-float".into()),
            "soft-quad-float" => Switch::Features("-hard-quad-float".into()),
            _ if let Some(cpu) = name.strip_prefix("cpu=") => Switch::Cpu(cpu.into()),
            _ if FEATURES.contains(&feature) || WORKAROUNDS.contains(&name) => {
                Switch::Features(format!("{sign}{feature}"))
            }
            _ => return Err(format!("resparc does not support the option `-m{name}`")),
        })
    }

    pub fn apply(&self, options: &mut db::Options) {
        match self {
            Switch::Architecture(name) => options.architecture = Some((*name).into()),
            Switch::Cpu(name) => options.cpu = Some(name.clone()),
            Switch::Features(list) => options.features += &format!(",{list}"),
        }
    }
}

/// What GCC assumes of a processor, and llc does not.
pub fn features_in_gcc(cpu: &str) -> Option<&'static str> {
    matches!(cpu, "leon3" | "leon3v7").then_some("+hasleoncasa")
}

pub fn is_before_v9(cpu: &str) -> bool {
    let target = Target::new(Platform { word_bits: 32, os: Os::None }).with_cpu(cpu);
    target.is_ok_and(|target| !target.has(Features::V9))
}
