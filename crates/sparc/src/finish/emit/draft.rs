//! Code whose references to blocks are still open, and how they are closed.

use base::{Block, IndexVec, index_vec};
use elf::assembly::Reading;
use elf::{CallSite, Code, Exceptions, Frame, FrameGrowth, Handler};
use rtl::{LandingId, Origin, Problem};

use super::output::Output;
use crate::Target;
use crate::finish::body::Body;
use crate::isa::{Bits, Inst, Op, Reg, decode};
use crate::routine::{FragmentId, Routine};

/// A call and its delay slot.
const CALL_BYTES: u32 = 8;

pub struct Draft {
    pub out: Output,
    pub offsets: IndexVec<Block, u32>,
    pub branches: Vec<Branch>,
    /// The first word of each [`LoadLabel`](crate::routine::Action::LoadLabel).
    pub label_loads: Vec<(u32, Block)>,
    pub fragments: Vec<Copied>,
    pub calls: Vec<(u32, Option<(Block, LandingId)>)>,
    pub call_sources: Vec<(u32, rtl::CallId)>,
    pub tail_calls: Vec<u32>,
}

pub struct Branch {
    pub offset: u32,
    pub bits: Bits,
    pub to: Block,
    /// The block that it ends, if it has a longer form.
    pub relaxable: Option<Block>,
}

/// Where a fragment's words went.
pub struct Copied {
    pub offset: u32,
    pub fragment: FragmentId,
    /// It runs outside the window, where its `%i` registers became `%o` registers.
    pub is_renamed: bool,
}

impl Draft {
    pub fn new(body: &Body, order: &[Block]) -> Draft {
        let capacity = order.iter().map(|&block| body.blocks[block].steps.len() + 2).sum();
        Draft {
            out: Output::new(capacity, body.features, body.routine.flags.naked),
            offsets: index_vec![0; body.blocks.len()],
            branches: Vec::with_capacity(order.len()),
            label_loads: Vec::new(),
            fragments: Vec::new(),
            calls: Vec::with_capacity(body.routine.calls.len()),
            call_sources: Vec::new(),
            tail_calls: Vec::new(),
        }
    }

    /// Whether every branch reaches.
    pub fn patch_branches(&mut self) -> bool {
        for branch in &self.branches {
            let distance = self.distance(branch);
            if !branch.bits.fits(distance) {
                return false;
            }
            self.out.patch(branch.offset, branch.bits, distance as i32);
        }
        true
    }

    /// The blocks whose branches should take their longer form. Lengthening one can push another out of reach, so
    /// all that use over half of theirs are taken, which keeps the rounds few.
    pub fn strained_branches(&self) -> Vec<Block> {
        let strained = self.branches.iter().filter(|branch| !branch.bits.fits(self.distance(branch) * 2));
        strained.filter_map(|branch| branch.relaxable).collect()
    }

    /// In words.
    fn distance(&self, branch: &Branch) -> i64 {
        (i64::from(self.offsets[branch.to]) - i64::from(branch.offset)) / 4
    }

    fn patch_label_loads(&mut self) {
        for &(offset, block) in &self.label_loads {
            // For a negative distance, the `xor` inverts all but the low ten bits.
            let distance = self.offsets[block].wrapping_sub(offset + 4) as i32;
            let sign = distance >> 31;
            self.out.patch(offset, Bits::IMM22, (distance ^ sign) >> 10);
            self.out.patch(offset + 8, Bits::SIMM13, distance & 0x3ff | sign & !0x3ff);
        }
    }

    pub fn into_code(mut self, body: Body) -> Result<Code, Problem> {
        self.check_fragment_count(&body.routine)?;
        self.patch_label_loads();
        let mut routine = body.routine;
        let exceptions = self.exceptions(&mut routine, body.target);
        let Draft { out, offsets, .. } = self;
        let mut global_registers = out.global_registers();
        global_registers |= routine.code.global_registers;
        let windowed = out.frame_rows.iter().any(|row| row.frame == Frame::Window);
        let table = |&list| routine.block_lists[list].iter().map(|&block| offsets[block]).collect();
        let assembly = routine.fragments.iter().flat_map(|fragment| &fragment.code.words);
        let mut assembly = assembly.filter_map(|&word| decode(word, body.target.features()));
        let labelled = body.blocks.iter().zip(&offsets);
        let mut code = Code {
            words: out.words,
            align_log2: routine.code.align_log2.max(out.align.ilog2() as u8),
            relocations: out.relocations,
            jump_tables: routine.jump_tables.iter().map(table).collect(),
            block_offsets: labelled.filter_map(|(node, &offset)| Some((node.label?, offset))).collect(),
            frame_rows: out.frame_rows,
            has_unwind_table: routine.flags.unwind_table || exceptions.is_some(),
            exceptions,
            calls: self.call_sources,
            origins: out.origins,
            positions: out.positions,
            frame_bytes: if windowed { routine.frame_bytes.into() } else { 0 },
            frame_growth: assembly.any(unsettles_stack).then_some(FrameGrowth::ByAssembly),
            tail_calls: self.tail_calls,
            windowed,
            global_registers,
            extension: out.needs.extension(),
            capabilities: out.capabilities,
            ..routine.code
        };
        for Copied { offset, fragment, is_renamed } in self.fragments {
            let first_text = code.texts.len();
            code.place(&routine.fragments[fragment].code, offset, |block| offsets[Block::from_raw(block)]);
            // Only its operands name such registers, or it would have a window.
            for text in code.texts[first_text..].iter_mut().filter(|_| is_renamed) {
                for number in 0..8 {
                    text.written = text.written.replace(&format!("%i{number}"), &format!("%o{number}"));
                }
            }
        }
        // These hold distances as numbers, which GNU as would not work out again.
        if let Some(text) = code.texts.iter().find(|text| text.reading == Reading::Unread)
            && (!self.label_loads.is_empty() || !code.calls.is_empty() || out.align > 4)
        {
            let message = "this statement is left to GNU as, but its size must be known for the function's label \
                           addresses, stack maps or errata; compiling with `-c` shows what cannot be assembled";
            return Err(Problem::new(code.origin_at(text.bytes.start), message));
        }
        Ok(code)
    }

    fn exceptions(&self, routine: &mut Routine, target: &Target) -> Option<Box<Exceptions>> {
        let handler = |(pad, landing): (Block, LandingId)| Handler {
            landing_pad: self.offsets[pad],
            actions: landing.raw(),
        };
        let calls = self.calls.iter().map(|&(offset, unwind)| CallSite {
            offset,
            end: self.resumption(offset, target),
            handler: unwind.map(handler),
        });
        Some(Box::new(Exceptions {
            personality: routine.personality?,
            calls: calls.collect(),
            actions: std::mem::take(&mut routine.landings).raw,
            catch_types: std::mem::take(&mut routine.catch_types),
        }))
    }

    /// Where an unwinder takes a call to return. In 32-bit code LLVM's steps over any `unimp`, whoever put it there.
    fn resumption(&self, call: u32, target: &Target) -> u32 {
        let end = call + CALL_BYTES;
        let next = self.out.words.get(end as usize / 4).and_then(|&word| decode(word, target.features()));
        if !target.is_64_bit() && next.is_some_and(|inst| inst.op == Op::Unimp) { end + 4 } else { end }
    }

    pub fn ends_with_call(&self) -> bool {
        self.calls.last().is_some_and(|&(offset, _)| offset + CALL_BYTES == self.out.offset())
    }

    fn check_fragment_count(&self, routine: &Routine) -> Result<(), Problem> {
        let counts =
            self.fragments.iter().map(|copied| routine.fragments[copied.fragment].code.fragment_count());
        let most = Code::MAX_FRAGMENTS;
        if counts.sum::<usize>() > most {
            let message =
                format!("inline assembly may add to other sections at most {most} times in one function");
            return Err(Problem::new(Origin::HEADER, message));
        }
        Ok(())
    }
}

fn unsettles_stack(inst: Inst) -> bool {
    let jumps_away = inst.op == Op::Jmpl && inst.rd == Reg::G0 && ![Reg::O7, Reg::I7].contains(&inst.rs1);
    jumps_away || matches!(inst.op, Op::Save | Op::Restore) || inst.writes().contains(Reg::SP)
}
