//! What a function's final words do to the stack. Reading the words finds inline assembly's calls too.

use elf::{Code, FrameGrowth, Target};
use report::stack::{Call, Cause, Frame, FunctionId};
use rtl::unit::{Bindings, Name, Reference};
use rustc_hash::FxHashMap;

use crate::isa::{Bits, Features, Op, Reg, decode};

pub fn frame(
    function: elf::Function<'_>,
    features: Features,
    find: impl Fn(&Name) -> Option<FunctionId>,
) -> Frame {
    let elf::Function { header, bindings, code } = function;
    let relocations: FxHashMap<_, _> = code.relocations.iter().map(|each| (each.offset, each)).collect();
    let named = |name: &Name| find(name).ok_or_else(|| Cause::External(name.to_string()));
    let call = |(offset, &word): (u32, &u32)| {
        let inst = decode(word, features)?;
        let is_tail = code.tail_calls.binary_search(&offset).is_ok();
        let callee = match (inst.op, relocations.get(&offset)) {
            (Op::Jmpl, _) if is_tail || inst.rd != Reg::G0 => Err(Cause::IndirectCall),
            _ if inst.displacement().is_none() => return None,
            (_, Some(relocation)) if relocation.kind.calls_tls_helper() => {
                named(&Name::new(elf::RelocationKind::TLS_HELPER))
            }
            (_, Some(relocation)) => match symbol(code, bindings, relocation.target) {
                Some(name) if relocation.addend == 0 => named(name),
                None if inst.op != Op::Call => return None,
                _ => Err(Cause::Assembly),
            },
            // A call of the word after its slot only reads the program counter.
            (Op::Call, None) if inst.get(Bits::DISP30) != 2 => Err(Cause::Assembly),
            _ => return None,
        };
        Some(Call { callee, is_tail })
    };
    Frame {
        function: header.name.to_string(),
        bytes: code.frame_bytes,
        windows: (code.windowed && !features.has(Features::FLAT)).into(),
        most_active: None,
        growth: code.frame_growth.map(|growth| match growth {
            FrameGrowth::Dynamic => Cause::DynamicFrame,
            FrameGrowth::ByAssembly => Cause::Assembly,
        }),
        calls: (0..).step_by(4).zip(&code.words).filter_map(call).collect(),
    }
}

fn symbol<'a>(code: &'a Code, bindings: &'a Bindings, target: Target) -> Option<&'a Name> {
    match target {
        Target::Named(name) => Some(&code.names[name]),
        Target::Symbol(symbol) => match &bindings.symbols[symbol] {
            Reference::Symbol(name) => Some(name),
            Reference::Label { .. } => None,
        },
        _ => None,
    }
}
