//! The intrinsics for memory, the stack, registers and traps.

use rtl::{Access, Align, Asm, AsmOperand, BinaryOp, Conversion, Op, Primitive, Topic, Type, Value};

use super::Operand::{Any, Constant, Exactly};
use super::{Expansion, INT, INTS, POINTER, gives};
use crate::emit::Emitter;
use crate::emit::call::Site;
use crate::module::MetadataOperand;
use crate::types::{Ty, Wanted};
use crate::{Result, error, limits};

impl Emitter<'_> {
    pub(super) fn machine_intrinsic(&mut self, stem: &str, site: &Site) -> Expansion {
        let (word, word_access) = (self.rtl.word, self.rtl.word_access());
        match stem {
            "memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline" => {
                self.copy_or_fill(stem, site)?
            }
            "load.relative" => {
                let [table, offset] = self.operands(site, [POINTER, INT])?;
                let offset = self.rtl.resize(Conversion::SignExtend, offset, word.bits());
                let entry = self.rtl.binary(BinaryOp::Add, table, offset);
                let distance = self.rtl.load(Type::I32, entry, Access::aligned(Align::of(4)));
                let distance = self.rtl.resize(Conversion::SignExtend, distance, word.bits());
                return gives([self.rtl.binary(BinaryOp::Add, table, distance)]);
            }
            "ptrmask" => {
                let [pointer, _] = self.operands(site, [Any(Wanted::Pointers), INTS])?;
                let mask_type = Exactly(Ty::Number(self.rtl.ty(pointer)));
                let [pointer, mask] = self.operands(site, [Any(Wanted::Pointers), mask_type])?;
                return gives([self.rtl.binary(BinaryOp::And, pointer, mask)]);
            }
            "prefetch" => {
                let [address, write, _, is_data] =
                    self.operands(site, [POINTER, Constant, Constant, Constant])?;
                if self.number(is_data) != 0 {
                    let write = self.number(write) != 0;
                    self.rtl.primitive(Primitive::Prefetch { write }, &[address]);
                }
            }
            "clear_cache" => {
                let range = self.operands(site, [POINTER, POINTER])?;
                self.rtl.call_routine("__clear_cache", &range, None);
            }
            "va_start" => {
                let [list] = self.operands(site, [POINTER])?;
                if self.rtl.function.signature.fixed.is_none() {
                    return Err(error(site.callee_range, "this function has no variadic arguments"));
                }
                let first = self.rtl.primitive_value(Primitive::VariadicArguments, word, &[]);
                self.rtl.store(list, first, word_access);
            }
            "va_copy" => {
                let [to, from] = self.operands(site, [POINTER, POINTER])?;
                let next = self.rtl.load(word, from, word_access);
                self.rtl.store(to, next, word_access);
            }
            "va_end" => drop(self.operands(site, [POINTER])?),
            "stacksave" => return self.machine_word(Primitive::SaveStack),
            "stackrestore" => {
                let mark = self.operands(site, [POINTER])?;
                self.rtl.primitive(Primitive::RestoreStack, &mark);
            }
            "frameaddress" => {
                return self.callers_up(site).and_then(|up| self.machine_word(Primitive::FrameAddress(up)));
            }
            "returnaddress" => {
                return self.callers_up(site).and_then(|up| self.machine_word(Primitive::ReturnAddress(up)));
            }
            "eh.dwarf.cfa" => return self.machine_word(Primitive::FrameAddress(0)),
            // An empty allocation lies where this frame's objects end.
            "stackaddress" => {
                let none = self.rtl.constant(word, 0);
                let end = self.rtl.primitive_value(Primitive::AllocateStack(Align::BYTE), word, &[none]);
                return gives([end]);
            }
            "thread.pointer" => return self.machine_word(Primitive::ThreadPointer),
            "eh.typeid.for" => {
                let [descriptor] = self.operands(site, [POINTER])?;
                let position = self.catch_type(descriptor, site.arguments[0].range)?;
                return gives([self.inquire(
                    Topic::Selector,
                    descriptor,
                    Type::I32,
                    i64::from(position) + 1,
                )]);
            }
            // The callers' registers reach the stack when the windows are flushed, as looking up a caller does.
            "eh.unwind.init" => drop(self.rtl.primitive_value(Primitive::FrameAddress(1), word, &[])),
            "trap" | "debugtrap" if let Some(routine) = &site.trap_routine => {
                self.rtl.call_routine(routine, &[], None);
            }
            "ubsantrap" if let Some(routine) = &site.trap_routine => {
                let [check] = self.operands(site, [Constant])?;
                let check = self.rtl.resize(Conversion::ZeroExtend, check, 32);
                self.rtl.call_routine(routine, &[check], None);
            }
            "trap" | "ubsantrap" => self.rtl.primitive(Primitive::Trap, &[]),
            "debugtrap" => self.rtl.primitive(Primitive::Breakpoint, &[]),
            "readcyclecounter" => {
                return gives([self.rtl.primitive_value(Primitive::CycleCounter, Type::I64, &[])]);
            }
            // LLVM defines it as zero wherever a target does not provide it.
            "readsteadycounter" => return gives([self.rtl.constant(Type::I64, 0)]),
            "read_register" | "read_volatile_register" => {
                let ty = self.result_shape(site, Wanted::Int)?;
                let asm = self.touch_register(site, &[], |constraint| AsmOperand::Output {
                    constraint,
                    ty,
                    early: false,
                })?;
                return gives([self.rtl.results(asm, [ty])[0]]);
            }
            "write_register" => {
                let [value] = site.values[..] else { return Err(self.wrong_result(site)) };
                self.touch_register(site, &[value], |constraint| AsmOperand::Input { constraint })?;
            }
            _ => return Ok(None),
        }
        gives([])
    }

    fn copy_or_fill(&mut self, stem: &str, site: &Site) -> Result {
        let (fills, inline) = (stem.starts_with("memset"), stem.ends_with(".inline"));
        let source = if fills { Exactly(Ty::Number(Type::I8)) } else { POINTER };
        let [to, source, bytes, volatile] = self.operands(site, [POINTER, source, INT, Constant])?;
        let (known, volatile) = (self.rtl.as_unsigned(bytes), self.number(volatile) != 0);
        let bytes = match known {
            Some(bytes) => self.rtl.constant(self.rtl.word, bytes as i64),
            None => self.rtl.unsigned_word(bytes),
        };
        if inline && known.is_none() {
            let access = Access { volatile, ..Access::aligned(Align::BYTE) };
            match fills {
                true => self.rtl.store_bytes(to, bytes, access, |_, _| source),
                false => self.rtl.copy_bytes(to, source, bytes, access),
            }
            return Ok(());
        }
        let align = |position: usize| site.arguments[position].attributes.align.unwrap_or(Align::BYTE);
        let may_overlap = stem == "memmove";
        let primitive = match fills {
            true => Primitive::FillMemory { to: align(0), volatile, inline },
            false => Primitive::CopyMemory { to: align(0), from: align(1), may_overlap, volatile, inline },
        };
        self.rtl.primitive(primitive, &[to, source, bytes]);
        Ok(())
    }

    fn machine_word(&mut self, primitive: Primitive) -> Expansion {
        gives([self.rtl.primitive_value(primitive, self.rtl.word, &[])])
    }

    fn callers_up(&mut self, site: &Site) -> Result<u32> {
        let [depth] = self.operands(site, [Constant])?;
        u32::try_from(self.number(depth)).ok().filter(|&depth| depth <= limits::CALLERS_UP).ok_or_else(|| {
            error(site.arguments[0].range, format!("this can look at most {} callers up", limits::CALLERS_UP))
        })
    }

    /// Empty assembly, whose one operand is the register that the call's metadata names.
    fn touch_register(
        &mut self,
        site: &Site,
        inputs: &[Value],
        operand: impl FnOnce(Box<str>) -> AsmOperand,
    ) -> Result<Value> {
        let Some([MetadataOperand::Text(name)]) =
            site.metadata.first().and_then(|node| node.tuple(self.module))
        else {
            return Err(error(
                site.callee_range,
                "this intrinsic takes a register's name, as in `metadata !{!\"g7\"}`",
            ));
        };
        let constraint = format!("{}{}}}", rtl::GLOBAL_REGISTER, String::from_utf8_lossy(name));
        let asm = Asm {
            is_pure: false,
            template: "".into(),
            operands: vec![operand(constraint.into())],
            clobbers: Vec::new(),
            context: None,
        };
        let asm = self.rtl.function.asms.push(asm);
        Ok(self.rtl.effect(Op::Asm(asm), inputs))
    }
}
