//! The intrinsics for memory, the stack, registers and traps.

use rtl::{Access, Align, Asm, AsmOperand, BinaryOp, Conversion, Effect, Expr, Primitive, Type};
use syntax::llvm::{SyntaxKind as K, key};

use super::Operand::{Any, Constant, Exactly};
use super::{Expansion, INT, INTS, POINTER, gives};
use crate::function::call::Site;
use crate::module::MetadataOperand;
use crate::read::{Reader, Wanted};
use crate::types::Ty;
use crate::{Metadata, Result, error, limits};

impl Reader<'_> {
    pub(super) fn machine_intrinsic(&mut self, stem: &str, site: &Site) -> Expansion {
        let (word, word_access) = (self.rtl.word, self.rtl.word_access());
        let align = |position: usize| site.arguments[position].attributes.align.unwrap_or(Align::BYTE);
        match stem {
            "memcpy" | "memcpy.inline" | "memmove" => {
                let [to, from, bytes, volatile] = self.operands(site, [POINTER, POINTER, INT, Constant])?;
                let (bytes, inline) = self.byte_count(stem, bytes);
                let (may_overlap, volatile) = (stem == "memmove", self.number(volatile) != 0);
                let copy =
                    Primitive::CopyMemory { to: align(0), from: align(1), may_overlap, volatile, inline };
                self.rtl.primitive(copy, None, &[to, from, bytes]);
            }
            "memset" | "memset.inline" => {
                let [to, byte, bytes, volatile] =
                    self.operands(site, [POINTER, Exactly(Ty::Number(Type::I8)), INT, Constant])?;
                let (bytes, inline) = self.byte_count(stem, bytes);
                let fill =
                    Primitive::FillMemory { to: align(0), volatile: self.number(volatile) != 0, inline };
                self.rtl.primitive(fill, None, &[to, byte, bytes]);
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
                    self.rtl.primitive(
                        Primitive::Prefetch { write: self.number(write) != 0 },
                        None,
                        &[address],
                    );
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
                self.rtl.primitive(Primitive::RestoreStack, None, &mark);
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
                return gives([self.rtl.primitive_value(
                    Primitive::AllocateStack(Align::BYTE),
                    word,
                    &[none],
                )]);
            }
            "thread.pointer" => return self.machine_word(Primitive::ThreadPointer),
            "eh.typeid.for" => {
                let [descriptor] = self.operands(site, [POINTER])?;
                let position = self.catch_type(descriptor, site.arguments[0].range)?;
                return gives([self.rtl.constant(Type::I32, i64::from(position) + 1)]);
            }
            // The callers' registers reach the stack when the windows are flushed, as looking up a caller does.
            "eh.unwind.init" => drop(self.rtl.primitive_value(Primitive::FrameAddress(1), word, &[])),
            "trap" | "ubsantrap" => self.rtl.primitive(Primitive::Trap, None, &[]),
            "debugtrap" => self.rtl.primitive(Primitive::Breakpoint, None, &[]),
            // LLVM defines these as zero wherever a target does not provide them.
            "readcyclecounter" | "readsteadycounter" => return gives([self.rtl.constant(Type::I64, 0)]),
            "read_register" | "read_volatile_register" => {
                let cell = self.rtl.new_cell(self.result_shape(site, Wanted::Int)?);
                self.touch_register(site, |constraint| AsmOperand::Output {
                    constraint,
                    cell,
                    early: false,
                })?;
                return gives([self.rtl.read(cell)]);
            }
            "write_register" => {
                let [value] = site.values[..] else { return Err(self.wrong_result(site)) };
                self.touch_register(site, |constraint| AsmOperand::Input { constraint, value })?;
            }
            _ => return Ok(None),
        }
        gives([])
    }

    /// As a word, and whether no routine may be called.
    fn byte_count(&mut self, stem: &str, bytes: Expr) -> (Expr, bool) {
        match self.rtl.as_unsigned(bytes) {
            Some(bytes) => (self.rtl.constant(self.rtl.word, bytes as i64), stem.ends_with(".inline")),
            None => (self.rtl.unsigned_word(bytes), false),
        }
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
    fn touch_register(&mut self, site: &Site, operand: impl FnOnce(Box<str>) -> AsmOperand) -> Result {
        let mut node = site.metadata.first().copied().unwrap_or_default();
        let tuple = match node.peek() {
            K::MetadataName => self.module.metadata(&key(node.text())).cloned(),
            _ => Metadata::read_tuple(&mut node).ok(),
        };
        let Some([MetadataOperand::Text(name)]) = tuple.as_ref().map(|tuple| &*tuple.operands) else {
            return Err(error(
                site.callee_range,
                "this intrinsic takes a register's name, as in `metadata !{!\"g7\"}`",
            ));
        };
        let constraint = format!("{}{}}}", rtl::GLOBAL_REGISTER, String::from_utf8_lossy(name));
        let asm =
            Asm { template: "".into(), operands: vec![operand(constraint.into())], clobbers: Vec::new() };
        let asm = self.rtl.function.asms.push(asm);
        self.rtl.emit(Effect::Asm(asm));
        Ok(())
    }
}
