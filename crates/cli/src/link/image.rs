//! Whether a processor can run what a linker took or made.

use anyhow::{Result, bail};
use db::Target;
use object::elf::{EM_SPARC32PLUS, FileHeader32};
use object::read::elf::FileHeader;
use object::{BigEndian, Object, ObjectSection};
use sparc::isa::Features;

/// Takes an ELF file, and gives what it needs and the processor lacks.
pub fn lack(target: &Target, bytes: &[u8]) -> Option<&'static str> {
    let header = FileHeader32::<BigEndian>::parse(bytes).ok().filter(|_| !target.has(Features::V9))?;
    if header.e_machine(BigEndian) == EM_SPARC32PLUS {
        return Some("V8+ code, which needs a V9");
    }
    let file = object::read::elf::ElfFile32::<BigEndian>::parse(bytes).ok()?;
    let needs = elf::Capabilities::read(file.section_by_name(".gnu.attributes")?.data().ok()?);
    let multiplies = needs.overlaps(elf::Capabilities::MUL32 | elf::Capabilities::DIV32);
    (multiplies && !target.has(Features::MUL_DIV)).then_some("the multiplications or divisions of a V8")
}

pub fn check(system: &driver::system::System, program: &[u8]) -> Result<()> {
    let Some(lack) = lack(&system.target, program).filter(|_| system.is_embedded()) else { return Ok(()) };
    bail!(
        "a `{}` cannot run the linked program, as one of its objects or libraries holds {lack}; \
         `-Wl,-t,-t` lists them",
        system.cpu.as_deref().unwrap_or("v8")
    )
}
