//! Finds what an intrinsic's name means, and checks a call against it. The declaration is not needed.

mod constrained;
mod float;
mod integer;
mod machine;
mod shuffle;
mod vector;

use rtl::{Op, Topic, Type, Value};

use super::Emitter;
use super::call::Site;
use crate::builder::Members;
use crate::ir::count_mismatch;
use crate::types::{Ty, Wanted};
use crate::{INTRINSIC_PREFIX, Result, error};

/// What an intrinsic takes in one position.
#[derive(Clone, Copy)]
enum Operand {
    Any(Wanted),
    Exactly(Ty),
    /// The type of the first operand.
    Same,
    /// An integer that is known now.
    Constant,
}

const INT: Operand = Operand::Any(Wanted::Int);
const INTS: Operand = Operand::Any(Wanted::Ints);
const FLOATS: Operand = Operand::Any(Wanted::Floats);
const POINTER: Operand = Operand::Any(Wanted::Pointer);
const VECTOR: Operand = Operand::Any(Wanted::Vector);

/// The members of an intrinsic's result, or `None` if the name belongs to another family.
type Expansion = Result<Option<Members>>;

fn gives<const N: usize>(members: [Value; N]) -> Expansion {
    Ok(Some(members.into_iter().collect()))
}

impl Emitter<'_> {
    pub(super) fn intrinsic(&mut self, name: &str, site: &Site) -> Result {
        let stem = stem(name);
        let families = [
            Self::hint,
            Self::machine_intrinsic,
            Self::integer_intrinsic,
            Self::float_intrinsic,
            Self::vector_intrinsic,
            Self::shuffle_intrinsic,
            Self::constrained_intrinsic,
        ];
        let members = match families.iter().find_map(|family| family(self, stem, site).transpose()) {
            Some(members) => members?,
            None => self.unsupported(stem, site, format!("the intrinsic `llvm.{stem}` is not supported"))?,
        };
        let stated = self.types.members(site.result);
        if !stated.iter().map(|member| member.cell_type).eq(members.iter().map(|&member| self.rtl.ty(member)))
        {
            return Err(self.wrong_result(site));
        }
        self.assign(site.result, members);
        Ok(())
    }

    /// The optimiser may yet remove it. So it becomes a call of its name, which a build refuses if it is left.
    fn unsupported(&mut self, stem: &str, site: &Site, message: impl Into<String>) -> Result<Members> {
        let refusal = error(site.callee_range, message);
        if !self.wants_hints {
            return Err(refusal);
        }
        self.unsupported.push((self.rtl.origin, *refusal));
        self.rtl.call_routine(&format!("{INTRINSIC_PREFIX}{stem}"), &[], None);
        let mut members = Members::new();
        self.append_undefined(site.result, &mut members);
        Ok(members)
    }

    /// What only an optimiser has a use for.
    fn hint(&mut self, stem: &str, site: &Site) -> Expansion {
        match stem {
            "lifetime.start" | "lifetime.end" => {
                // Before LLVM 22 a size comes first.
                let address = match site.arguments.len() {
                    2 => self.operands(site, [INT, POINTER])?[1],
                    _ => self.operands(site, [POINTER])?[0],
                };
                match self.rtl.op(address) {
                    Op::Slot(slot) => {
                        _ = self.rtl.effect(Op::Lifetime { slot, starts: stem == "lifetime.start" }, &[])
                    }
                    op => self.has_vague_lifetime |= !op.is_constant(),
                }
                gives([])
            }
            "assume"
            | "experimental.noalias.scope.decl"
            | "invariant.start"
            | "invariant.end"
            | "var.annotation"
            | "codeview.annotation"
            | "donothing"
            | "sideeffect"
            | "fake.use"
            | "pseudoprobe"
            | "dbg.declare"
            | "dbg.value"
            | "dbg.assign"
            | "dbg.label" => {
                let mut members = Members::new();
                self.append_undefined(site.result, &mut members);
                Ok(Some(members))
            }
            "expect"
                if let [value, expected] = site.values[..]
                    && self.rtl.as_int(expected).is_some()
                    && self.rtl.ty(expected) == self.rtl.ty(value)
                    && self.rtl.ty(value).bits() <= 64
                    && self.wants_hints =>
            {
                gives([self.rtl.apply(Op::Expect, [value, expected])])
            }
            "expect"
            | "expect.with.probability"
            | "annotation"
            | "ptr.annotation"
            | "launder.invariant.group"
            | "strip.invariant.group"
            | "arithmetic.fence"
            | "ssa.copy"
            | "threadlocal.address" => {
                Ok(Some(site.values.iter().copied().take(self.types.member_count(site.result)).collect()))
            }
            "is.constant" => {
                let is_constant = site.values.iter().all(|&value| self.rtl.constant_bits(value).is_some());
                match site.values[..] {
                    [value] if !is_constant => gives([self.inquire(Topic::IsConstant, value, Type::BOOL, 0)]),
                    _ => gives([self.rtl.constant(Type::BOOL, is_constant.into())]),
                }
            }
            "objectsize" => {
                let [address, wants_least, _, is_dynamic] =
                    self.operands(site, [POINTER, Operand::Constant, INT, INT])?;
                let unknown = if self.number(wants_least) == 0 { -1 } else { 0 };
                let ty = self.result_shape(site, Wanted::Int)?;
                let topic = Topic::ObjectSize { is_dynamic: self.number(is_dynamic) != 0 };
                gives([self.inquire(topic, address, ty, unknown)])
            }
            "allow.runtime.check" | "allow.ubsan.check" | "public.type.test" => {
                gives([self.rtl.constant(Type::BOOL, 1)])
            }
            _ => Ok(None),
        }
    }

    /// Leaves a question to the optimiser, if there is one.
    fn inquire(&mut self, topic: Topic, subject: Value, ty: Type, otherwise: i64) -> Value {
        let otherwise = self.rtl.constant(ty, otherwise);
        let is_asked = self.wants_hints && ty.bits() <= 64;
        if is_asked { self.rtl.emit(Op::Inquire(topic), ty, &[subject, otherwise]) } else { otherwise }
    }

    /// Checks a call's arguments, and gives their values.
    fn operands<const N: usize>(&mut self, site: &Site, expected: [Operand; N]) -> Result<[Value; N]> {
        if site.arguments.len() != N {
            let message = format!("this intrinsic has {}", count_mismatch(N, site.arguments.len()));
            return Err(error(site.callee_range, message));
        }
        for (argument, operand) in site.arguments.iter().zip(expected) {
            let show = |ty| format!("`{}`", self.types.show(ty));
            let wanted = match operand {
                Operand::Any(wanted) if !wanted.accepts(argument.ty) => wanted.description().to_owned(),
                Operand::Exactly(ty) if argument.ty != ty => show(ty),
                Operand::Same if argument.ty != site.arguments[0].ty => show(site.arguments[0].ty),
                Operand::Constant if !Wanted::Int.accepts(argument.ty) => {
                    Wanted::Int.description().to_owned()
                }
                Operand::Constant if self.rtl.as_unsigned(site.values[argument.first_value]).is_none() => {
                    return Err(error(argument.range, "this argument must be a constant"));
                }
                _ => continue,
            };
            return Err(self.wrong_argument(argument, &wanted));
        }
        Ok(std::array::from_fn(|position| site.values[position]))
    }

    /// The value of an [`Operand::Constant`].
    fn number(&self, operand: Value) -> u64 {
        self.rtl.as_unsigned(operand).unwrap_or_default()
    }

    /// The result's type, where the call chooses it.
    fn result_shape(&self, site: &Site, wanted: Wanted) -> Result<Type> {
        site.result.cell_type().filter(|_| wanted.accepts(site.result)).ok_or_else(|| self.wrong_result(site))
    }

    /// The same, for a result with as many lanes as an operand.
    fn result_like(&self, site: &Site, wanted: Wanted, operand: Value) -> Result<Type> {
        Ok(self.rtl.ty(operand).with_element(self.result_shape(site, wanted)?))
    }

    fn wrong_result(&self, site: &Site) -> Box<crate::Diagnostic> {
        let result = self.types.show(site.result);
        error(site.callee_range, format!("this intrinsic cannot give `{result}` for these arguments"))
    }
}

/// A name without `llvm.`, and without the types that end it, such as `.p0.v4i32`.
fn stem(name: &str) -> &str {
    let mut stem = name.strip_prefix(INTRINSIC_PREFIX).unwrap_or(name);
    while let Some((rest, last)) = stem.rsplit_once('.')
        && matches!(
            last.as_bytes(),
            [b'p' | b'i' | b'f' | b'v' | b'a', b'0'..=b'9', ..] | [b's', b'l', b'_', ..]
        )
    {
        stem = rest;
    }
    stem
}
