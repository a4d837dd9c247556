//! The machine that code is made for, and the options that shape it. Names are llc's.

use rtl::{Attributes, Platform, Type};

use crate::isa::{Features, Op, Reg, RegSet};
use crate::timing::Timing;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub platform: Platform,
    pub relocation_model: RelocationModel,
    pub code_model: CodeModel,
    pub optimization: Optimization,
    pub frame_pointer: FramePointer,
    /// What the processor has.
    cpu: Features,
    /// As the processor implies, unless a function names another to tune for.
    pub tuning: Tuning,
    /// What feature lists said about it.
    changes: Changes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RelocationModel {
    Static,
    Pic,
}

/// How many bits an absolute address has on V9.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CodeModel {
    /// 32.
    Small,
    /// 44.
    Medium,
    /// 64.
    Large,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Optimization {
    O0,
    /// For RTL that no optimiser has seen, and that a debugger will.
    Og,
    O1,
    O2,
    O3,
}

/// Which functions must have a window and a frame from their first instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FramePointer {
    None,
    NonLeaf,
    All,
}

/// Whose timings the code should suit. It never decides which instructions may be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tuning {
    Generic,
    UltraSparc,
    UltraSparc3,
    Niagara,
    Niagara2,
    Niagara3,
    Niagara4,
}

impl Tuning {
    /// Takes the value of `-mtune`.
    fn named(name: &str) -> Result<Tuning, String> {
        Ok(match name {
            "" | "generic" => Tuning::Generic,
            "ultrasparc" => Tuning::UltraSparc,
            "ultrasparc3" => Tuning::UltraSparc3,
            "niagara" => Tuning::Niagara,
            "niagara2" => Tuning::Niagara2,
            "niagara3" => Tuning::Niagara3,
            "niagara4" => Tuning::Niagara4,
            _ => cpu_features(name).map(|_| Tuning::Generic)?,
        })
    }
}

impl Target {
    /// With llc's defaults: absolute code at `-O2` for a plain V9 or V8.
    pub fn new(platform: Platform) -> Target {
        let is_64_bit = platform.word_bits == 64;
        Target {
            platform,
            relocation_model: RelocationModel::Static,
            code_model: if is_64_bit { CodeModel::Medium } else { CodeModel::Small },
            optimization: Optimization::O2,
            frame_pointer: FramePointer::None,
            cpu: if is_64_bit { V9 } else { V8 },
            tuning: Tuning::Generic,
            changes: Changes::default(),
        }
    }

    /// Takes the value of `-mcpu`.
    pub fn with_cpu(self, name: &str) -> Result<Target, String> {
        let cpu = match name {
            "" | "generic" => Target::new(self.platform).cpu,
            _ => cpu_features(name)?,
        };
        if self.is_64_bit() && !cpu.has(Features::V9) {
            return Err(format!("the processor `{name}` cannot run 64-bit code"));
        }
        Ok(Target { cpu, tuning: Tuning::named(name)?, ..self })
    }

    /// Takes the value of `-mattr`, such as `+vis,-popc,+reserve-g2`.
    pub fn with_features(self, list: &str) -> Result<Target, String> {
        Ok(Target { changes: self.changes.then(Changes::parse(list)?), ..self })
    }

    /// As in llc, a function's own processor overrides the command line's, but its features do not. A chip's
    /// workarounds stay in any case.
    pub fn for_function(self, attributes: &Attributes) -> Result<Target, String> {
        let target = attributes.cpu.as_deref().map_or(Ok(self), |name| self.with_cpu(name))?;
        let own = Changes::parse(attributes.features.as_deref().unwrap_or_default())?;
        let tuning = attributes.tune_cpu.as_deref().map_or(Ok(target.tuning), Tuning::named)?;
        let workarounds = self.cpu - (self.cpu - IMPLIED_WORKAROUNDS);
        let cpu = if self.cpu.has(Features::SEQUENCE_FIXES) { target.cpu | workarounds } else { target.cpu };
        Ok(Target { cpu, tuning, changes: own.then(self.changes), ..target })
    }

    pub fn is_64_bit(&self) -> bool {
        self.platform.word_bits == 64
    }

    pub fn word(&self) -> Type {
        self.platform.word()
    }

    pub fn word_bytes(&self) -> u32 {
        self.platform.word_bits / 8
    }

    /// How far `%sp` and `%fp` lie below the addresses that they stand for.
    pub fn stack_bias(&self) -> i32 {
        if self.is_64_bit() { 2047 } else { 0 }
    }

    pub fn is_pic(&self) -> bool {
        self.relocation_model == RelocationModel::Pic
    }

    pub fn features(&self) -> Features {
        let features = (self.cpu | self.changes.added) - self.changes.removed;
        if self.is_64_bit() || features.has(Features::V9) {
            features | Features::V9
        } else {
            features | Features::PRE_V9
        }
    }

    pub fn has(&self, feature: Features) -> bool {
        self.features().has(feature)
    }

    /// Whether the processor knows the instruction.
    pub fn supports(&self, op: Op) -> bool {
        self.has(op.description().needs)
    }

    /// Whether generated code may hold it. Assembly may also hold what is only ruled out here.
    pub fn may_emit(&self, op: Op) -> bool {
        let ruled_out_by = match op {
            Op::Fmuls => Features::NO_FMULS,
            Op::Fsmuld => Features::NO_FSMULD,
            Op::Fdivs | Op::Fsqrts => Features::NO_SINGLE_DIVIDE,
            Op::Swap | Op::Ldstub | Op::Casa => Features::NO_ATOMICS,
            _ => Features::NONE,
        };
        self.supports(op) && !self.has(ruled_out_by)
    }

    pub(crate) fn timing(&self) -> &'static Timing {
        Timing::of(self.tuning, self.has(Features::V9))
    }

    /// Whether `call` stands in for `rd %pc`, which V8 lacks and some V9s are slow at.
    pub(crate) fn reads_pc_by_call(&self) -> bool {
        let is_slow = self.timing().has_slow_rdpc && !self.changes.removed.has(Features::SLOW_RDPC);
        is_slow || self.has(Features::SLOW_RDPC) || !self.has(Features::V9)
    }

    pub(crate) fn reserving(self, registers: RegSet) -> Target {
        Target { changes: Changes { reserved: self.changes.reserved | registers, ..self.changes }, ..self }
    }

    /// The registers that belong to the system or the user, and that generated code never writes:
    /// `%g6`, `%g7`, `%g5` in 32-bit code, and those of `+reserve-…`.
    pub fn reserved(&self) -> RegSet {
        let system = if self.is_64_bit() { RegSet::run(Reg::g(6), 2) } else { RegSet::run(Reg::g(5), 3) };
        system | self.changes.reserved
    }
}

const V7: Features = Features::all_of(&[Features::V7, Features::NO_FSMULD]);
const V8: Features = Features::all_of(&[Features::V7, Features::V8, Features::MUL_DIV]);
const V9: Features = Features::all_of(&[V8, Features::V9]);

/// What the three chips with a fault-tolerant LEON3 have in common.
const FIX_LEON3FT: Features = Features::all_of(&[Features::FIX_TN0009, Features::FIX_TN0013]);
const FIX_DIVISION: Features = Features::all_of(&[Features::NO_SINGLE_DIVIDE, Features::FIX_DIVIDE_RESULTS]);
const FIX_UT699: Features = Features::all_of(&[
    FIX_LEON3FT,
    FIX_DIVISION,
    Features::FIX_INTEGER_LOADS,
    Features::FIX_SINGLE_STORES,
    Features::NO_FSMULD,
    Features::NO_ATOMICS,
]);

const IMPLIED_WORKAROUNDS: Features =
    Features::all_of(&[FIX_UT699, Features::NO_FMULS, Features::FIX_AT697F]);

fn cpu_features(name: &str) -> Result<Features, String> {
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

/// The sum of some feature lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Changes {
    added: Features,
    removed: Features,
    reserved: RegSet,
}

impl Changes {
    fn parse(list: &str) -> Result<Changes, String> {
        let mut entries = list.split(',').map(str::trim).filter(|entry| !entry.is_empty());
        entries.try_fold(Changes::default(), |sum, entry| Ok(sum.then(Changes::parse_one(entry)?)))
    }

    fn parse_one(entry: &str) -> Result<Changes, String> {
        let (mut is_on, name) = (!entry.starts_with('-'), entry.strip_prefix(['+', '-']).unwrap_or(entry));
        let unknown = || format!("unknown target feature `{name}`");
        if let Some(register) = name.strip_prefix("reserve-") {
            let register =
                Reg::parse(register).filter(|register| !register.is_float()).ok_or_else(unknown)?;
            let reserved = if is_on { RegSet::of(register) } else { RegSet::EMPTY };
            return Ok(Changes { reserved, ..Changes::default() });
        }
        let mut opposite = |feature| {
            is_on = !is_on;
            feature
        };
        let feature = match name {
            "v9" => Features::V9,
            "v8plus" => Features::V8_PLUS,
            "vis" => Features::VIS,
            "vis2" => Features::VIS2,
            "vis3" => Features::VIS3,
            "ua2005" => Features::UA2005,
            "ua2007" => Features::UA2007,
            "popc" => Features::POPC,
            "hard-quad-float" => Features::HARD_QUAD,
            "soft-float" => Features::SOFT_FLOAT,
            "no-fmuls" => Features::NO_FMULS,
            "no-fsmuld" => Features::NO_FSMULD,
            "slow-rdpc" => Features::SLOW_RDPC,
            "leon" => Features::LEON,
            "hasleoncasa" => Features::LEON_CASA,
            "hasumacsmac" => Features::LEON_MAC,
            "leonpwrpsr" => Features::LEON_PWR,
            "soft-mul-div" => opposite(Features::MUL_DIV),
            "soft-quad-float" => opposite(Features::HARD_QUAD),
            "fsmuld" => opposite(Features::NO_FSMULD),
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
            "64bit" | "deprecated-v8" | "no-predictor" | "leoncyclecounter" | "osa2011" | "crypto" => {
                Features::NONE
            }
            "detectroundchange" if is_on => {
                return Err(format!("the errata workaround `{name}` is not supported"));
            }
            "detectroundchange" => Features::NONE,
            _ => return Err(unknown()),
        };
        let (added, removed) = if is_on { (feature, Features::NONE) } else { (Features::NONE, feature) };
        Ok(Changes { added, removed, reserved: RegSet::EMPTY })
    }

    fn then(self, later: Changes) -> Changes {
        Changes {
            added: (self.added - later.removed) | later.added,
            removed: (self.removed - later.added) | later.removed,
            reserved: self.reserved | later.reserved,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target(word_bits: u32) -> Target {
        Target::new(Platform { word_bits, os: rtl::Os::Linux })
    }

    #[test]
    fn the_command_line_has_the_last_word_on_features_but_not_on_the_processor() {
        let command_line = target(64).with_cpu("v9").unwrap().with_features("-vis3,+reserve-g2").unwrap();
        let own = Attributes {
            cpu: Some("niagara4".into()),
            features: Some("+vis3,-popc".into()),
            ..<_>::default()
        };
        let target = command_line.for_function(&own).unwrap();
        assert!(target.supports(Op::Fmaddd) && !target.supports(Op::Lzcnt) && !target.has(Features::POPC));
        assert_eq!(format!("{:?}", target.reserved()), "{%g2, %g6, %g7}");
    }

    #[test]
    fn tuning_follows_the_processor_unless_it_is_named_and_adds_no_instructions() {
        let plain = target(64).with_cpu("ultrasparc3").unwrap();
        let tuned =
            |name: &str| plain.for_function(&Attributes { tune_cpu: Some(name.into()), ..<_>::default() });
        assert_eq!(plain.tuning, Tuning::UltraSparc3);
        assert_eq!(tuned("niagara4"), Ok(Target { tuning: Tuning::Niagara4, ..plain }));
        assert_eq!(tuned("pentium").unwrap_err(), "unknown processor `pentium`");
    }

    #[test]
    fn older_processors_lack_instructions() {
        let on = |cpu| target(32).with_cpu(cpu).unwrap();
        assert!(!on("v7").supports(Op::Umul) && on("v8").supports(Op::Umul));
        assert!(!on("v8").supports(Op::Casa) && on("leon4").supports(Op::Casa));
        assert!(on("v8").supports(Op::RdPsr) && !on("v9").supports(Op::RdPsr));
    }

    #[test]
    fn a_chips_workarounds_are_the_notes_that_clang_names_for_it() {
        let with = |list| target(32).with_cpu("leon3").unwrap().with_features(list).unwrap();
        assert_eq!(with("+fix-gr712rc"), with("+fix-tn0009,+fix-tn0011,+fix-tn0012,+fix-tn0013"));
        assert_eq!(with("+fix-ut700"), with("+fix-tn0009,+fix-tn0010,+fix-tn0013"));
    }

    #[test]
    fn a_chips_workarounds_outlast_a_functions_own_processor() {
        let own = Attributes { cpu: Some("leon3".into()), ..<_>::default() };
        let on = |cpu| target(32).with_cpu(cpu).unwrap().for_function(&own).unwrap();
        assert!(!on("ut699").may_emit(Op::Fdivs) && on("at697f").has(Features::FIX_AT697F));
        assert!(on("v7").may_emit(Op::Fsmuld));
    }

    #[test]
    fn the_ut699_has_instructions_that_are_not_emitted() {
        let by_flag = target(32).with_cpu("leon3").unwrap().with_features("+fix-ut699").unwrap();
        for target in [target(32).with_cpu("ut699").unwrap(), by_flag] {
            for op in [Op::Fdivs, Op::Fsqrts, Op::Fsmuld, Op::Swap, Op::Ldstub] {
                assert!(target.supports(op) && !target.may_emit(op), "{op:?}");
            }
            assert!(target.may_emit(Op::Fdivd) && !target.may_emit(Op::Casa));
        }
    }

    #[test]
    fn what_cannot_be_honoured_is_refused_by_name() {
        assert_eq!(target(64).with_cpu("leon3").unwrap_err(), "the processor `leon3` cannot run 64-bit code");
        assert_eq!(target(64).with_features("+avx").unwrap_err(), "unknown target feature `avx`");
        assert!(target(32).with_features("+detectroundchange").unwrap_err().contains("`detectroundchange`"));
        assert!(target(32).with_cpu("at697e").unwrap_err().contains("`at697e` needs errata workarounds"));
    }
}
