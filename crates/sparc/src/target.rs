//! The machine that code is made for, and the options that shape it. Names are llc's.

mod changes;
mod processors;
#[cfg(test)]
mod tests;

use rtl::{Attributes, Platform, Type};

use self::changes::Changes;
use self::processors::{IMPLIED_WORKAROUNDS, V8, V9};
use crate::isa::{Features, Op, Reg, RegSet};
use crate::timing::{Timing, Tuning};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub platform: Platform,
    pub relocation_model: RelocationModel,
    pub code_model: CodeModel,
    pub optimization: Optimization,
    pub frame_pointer: FramePointer,
    /// The output is assembly text, so inline assembly that cannot be assembled here may be left to GNU as.
    pub defers_assembly: bool,
    /// What the processor has.
    cpu: Features,
    /// As the processor implies, unless a function names another to tune for.
    tuning: Tuning,
    /// What feature lists said about it.
    changes: Changes,
    /// The register that points to the top of the frame.
    pub(crate) frame_base: Reg,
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

impl Target {
    /// With llc's defaults: absolute code at `-O2` for a plain V9 or V8.
    pub fn new(platform: Platform) -> Target {
        let is_64_bit = platform.word_bits == 64;
        Target {
            platform,
            frame_base: Reg::FP,
            relocation_model: RelocationModel::Static,
            code_model: if is_64_bit { CodeModel::Medium } else { CodeModel::Small },
            optimization: Optimization::O2,
            frame_pointer: FramePointer::None,
            defers_assembly: false,
            cpu: if is_64_bit { V9 } else { V8 },
            tuning: Tuning::Generic,
            changes: Changes::default(),
        }
    }

    /// Takes the value of `-mcpu`.
    pub fn with_cpu(self, name: &str) -> Result<Target, String> {
        let cpu = match name {
            "" | "generic" => Target::new(self.platform).cpu,
            _ => processors::features(name)?,
        };
        if self.is_64_bit() && !cpu.has(Features::V9) {
            return Err(format!("the processor `{name}` cannot run 64-bit code"));
        }
        Ok(Target { cpu, tuning: processors::tuning(name)?, ..self })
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
        let tuning = attributes.tune_cpu.as_deref().map_or(Ok(target.tuning), processors::tuning)?;
        let workarounds = self.cpu & IMPLIED_WORKAROUNDS;
        let cpu = if self.cpu.has(Features::SEQUENCE_FIXES) { target.cpu | workarounds } else { target.cpu };
        let target = Target { cpu, tuning, changes: own.then(self.changes), ..target };
        if target.changes.added.has(Features::V9_EXTENSIONS) && !target.has(Features::V9) {
            return Err(
                "VIS and the other UltraSPARC features need a V9 processor, such as `-mcpu=ultrasparc`"
                    .into(),
            );
        }
        Ok(target)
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
            (features - Features::V8_EXTENSIONS) | Features::V9
        } else {
            (features - Features::V9_EXTENSIONS) | Features::PRE_V9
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
            // It traps while the float unit is off.
            Op::Umulxhi => Features::SOFT_FLOAT,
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
        let application = RegSet::run(Reg::g(2), if self.is_64_bit() { 2 } else { 3 });
        let application =
            if self.changes.added.has(Features::NO_APP_REGISTERS) { application } else { RegSet::EMPTY };
        system | application | self.changes.reserved
    }
}
