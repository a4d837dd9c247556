//! The `.cfi_` directives.

use elf::Cfi;
use elf::assembly::Procedure;

use super::sections::{StreamId, Streams};
use super::{Assembler, Cursor, Result, fail};

pub(super) struct OpenProcedure {
    pub at: usize,
    stream: StreamId,
    procedure: Procedure,
    /// The distance from the frame's register to its address, for directives that count from that.
    cfa_offset: i32,
    remembered_offsets: Vec<i32>,
}

impl Assembler<'_> {
    pub(super) fn unwind_directive(&mut self, directive: &str, at: usize, line: &mut Cursor) -> Result<bool> {
        let Some(name) = directive.strip_prefix("cfi_") else { return Ok(false) };
        let here = self.streams.here();
        let is_in_function = self.is_inline && here.stream == Streams::FIRST;
        let cfi = match name {
            "startproc" | "endproc" | "signal_frame" => None,
            _ => match self.frame_instruction(name, at, line)? {
                None => return Ok(false),
                cfi => cfi,
            },
        };
        if !here.offset.is_multiple_of(4) {
            return fail(at, "the data before this directive leaves it misaligned");
        }
        match (&mut self.procedure, cfi) {
            (_, Some(cfi)) if is_in_function => self.directives.cfi.push((here.offset, cfi)),
            (_, None) if is_in_function => {
                return fail(at, "inline assembly cannot divide its function's unwind table");
            }
            (None, None) if name == "startproc" => {
                let procedure = Procedure { range: here.offset..here.offset, ..Procedure::default() };
                let (cfa_offset, remembered_offsets) = (self.target.stack_bias(), Vec::new());
                self.procedure = Some(OpenProcedure {
                    at,
                    stream: here.stream,
                    procedure,
                    cfa_offset,
                    remembered_offsets,
                });
            }
            (Some(open), _) if open.stream == here.stream => match (cfi, name) {
                (Some(cfi), _) => open.add(here.offset, cfi),
                (_, "signal_frame") => open.procedure.signal_frame = true,
                (_, "endproc") => {
                    open.procedure.range.end = here.offset;
                    self.streams
                        .fragment()
                        .procedures
                        .extend(self.procedure.take().map(|open| open.procedure));
                }
                _ => return fail(at, "the procedure before this one has no `.cfi_endproc`"),
            },
            _ => return fail(at, format!("`.{directive}` has no `.cfi_startproc` in this section")),
        }
        Ok(true)
    }

    fn frame_instruction(&mut self, name: &str, at: usize, line: &mut Cursor) -> Result<Option<Cfi>> {
        let cfa_offset =
            match self.procedure.as_ref().filter(|open| open.stream == self.streams.here().stream) {
                Some(open) => Ok(open.cfa_offset),
                None => {
                    fail(at, format!("`.cfi_{name}` needs a `.cfi_startproc` in the same piece of assembly"))
                }
            };
        let cfi = match name {
            "def_cfa" => {
                Cfi::DefineCfa { register: self.first_register(line)?, offset: self.frame_offset(line)? }
            }
            "def_cfa_register" => Cfi::CfaRegister(self.frame_register(line)?),
            "def_cfa_offset" => Cfi::CfaOffset(self.frame_offset(line)?),
            "adjust_cfa_offset" => Cfi::CfaOffset(cfa_offset?.wrapping_add(self.frame_offset(line)?)),
            "offset" => {
                Cfi::Offset { register: self.first_register(line)?, offset: self.frame_offset(line)? }
            }
            "rel_offset" => Cfi::Offset {
                register: self.first_register(line)?,
                offset: self.frame_offset(line)?.wrapping_sub(cfa_offset?),
            },
            "register" => {
                Cfi::Register { register: self.first_register(line)?, holder: self.frame_register(line)? }
            }
            "restore" => Cfi::Restore(self.frame_register(line)?),
            "undefined" => Cfi::Undefined(self.frame_register(line)?),
            "same_value" => Cfi::SameValue(self.frame_register(line)?),
            "remember_state" => Cfi::RememberState,
            "restore_state" => Cfi::RestoreState,
            "window_save" => Cfi::WindowSave,
            _ => return Ok(None),
        };
        // The table counts these in words.
        match cfi {
            Cfi::Offset { offset, .. }
            | Cfi::DefineCfa { offset: offset @ ..0, .. }
            | Cfi::CfaOffset(offset @ ..0)
                if offset % self.target.word_bytes() as i32 != 0 =>
            {
                fail(at, format!("the offset {offset} is not a whole number of words"))
            }
            _ => Ok(Some(cfi)),
        }
    }

    fn frame_register(&mut self, line: &mut Cursor) -> Result<u8> {
        match line.register() {
            Some(register) => Ok(register.number()),
            None => Ok(self.number_in(line, 0, u8::MAX.into())? as u8),
        }
    }

    fn first_register(&mut self, line: &mut Cursor) -> Result<u8> {
        let register = self.frame_register(line)?;
        line.expect(",").map(|()| register)
    }

    fn frame_offset(&mut self, line: &mut Cursor) -> Result<i32> {
        Ok(self.number_in(line, i32::MIN.into(), i32::MAX.into())? as i32)
    }
}

impl OpenProcedure {
    fn add(&mut self, offset: u32, cfi: Cfi) {
        match cfi {
            Cfi::DefineCfa { offset, .. } | Cfi::CfaOffset(offset) => self.cfa_offset = offset,
            Cfi::RememberState => self.remembered_offsets.push(self.cfa_offset),
            Cfi::RestoreState => self.cfa_offset = self.remembered_offsets.pop().unwrap_or(self.cfa_offset),
            _ => {}
        }
        self.procedure.cfi.push((offset, cfi));
    }
}
