//! The hardware capabilities that GNU as records for each instruction.

use elf::Capabilities;

use super::{Features, Op};

impl Op {
    #[inline]
    pub fn capabilities(self) -> Capabilities {
        use Op::*;
        match self {
            Umul | Smul | Umulcc | Smulcc => Capabilities::MUL32,
            Udiv | Sdiv | Udivcc | Sdivcc => Capabilities::DIV32,
            Fsmuld => Capabilities::FSMULD,
            Popc => Capabilities::POPC,
            Fnadds | Fnaddd | Fnmuls | Fnmuld | Fhadds | Fhaddd | Fhsubs | Fhsubd | Fnhadds | Fnhaddd
            | Fnsmuld | Flcmps | Flcmpd => Capabilities::HPC,
            Fpadd64 | Fpsub64 => Capabilities::VIS3 | Capabilities::VIS3B,
            _ => match self.description().needs {
                Features::VIS => Capabilities::VIS,
                Features::VIS2 => Capabilities::VIS2,
                Features::VIS3 => Capabilities::VIS3,
                Features::UA2007 => Capabilities::FMAF,
                _ => Capabilities::NONE,
            },
        }
    }

    /// A later name for an instruction, or any name for a numbered state register, asks for the processors
    /// that brought it in.
    pub(crate) fn capabilities_as_written(self, mnemonic: &str, state_register: &str) -> Capabilities {
        self.capabilities()
            | match state_register {
                _ if mnemonic.starts_with("fpcmpu") => Capabilities::VIS3B,
                "%stick" | "%sys_tick" | "%stick_cmpr" | "%sys_tick_cmpr" => Capabilities::VIS2,
                "%mcdper" | "%pmcdper" | "%hmcdper" | "%hmcddfr" | "%hva_mask_nz" => Capabilities::bit(35),
                "%mwait" => Capabilities::bit(36),
                "%entropy" => Capabilities::bit(49),
                "%cfr" => Capabilities::CBCOND,
                "%pause" => Capabilities::PAUSE,
                name if name.is_empty()
                    || name.starts_with("%asr")
                    || matches!(self, Op::Rdpr | Op::Wrpr) =>
                {
                    Capabilities::NONE
                }
                _ => Capabilities::VIS,
            }
    }
}
