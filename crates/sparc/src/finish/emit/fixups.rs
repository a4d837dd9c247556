//! The references to blocks that emitting leaves open, and how they are closed.

use base::{Block, IndexVec, index_vec};
use elf::assembly::Reading;
use elf::{CallSite, Code, Exceptions, FrameGrowth, Handler};
use rtl::{LandingId, Origin, Problem};

use super::output::Output;
use crate::Target;
use crate::isa::{Bits, Inst, Op, Reg, decode};
use crate::routine::{FragmentId, Routine};

/// A call and its delay slot.
pub const CALL_BYTES: u32 = 8;

pub struct Fixups {
    pub offsets: IndexVec<Block, u32>,
    pub branches: Vec<Branch>,
    /// The first word of each [`LoadLabel`](crate::routine::Action::LoadLabel).
    pub label_loads: Vec<(u32, Block)>,
    pub fragments: Vec<Copied>,
    pub calls: Vec<CallFixup>,
}

pub struct CallFixup {
    pub offset: u32,
    pub unwinds_to: Option<(Block, LandingId)>,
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

impl Fixups {
    pub fn new(routine: &Routine) -> Fixups {
        Fixups {
            offsets: index_vec![0; routine.blocks.len()],
            branches: Vec::with_capacity(routine.blocks.len()),
            label_loads: Vec::new(),
            fragments: Vec::new(),
            calls: Vec::with_capacity(routine.calls.len()),
        }
    }

    /// Whether every branch reaches.
    pub fn patch_branches(&self, out: &mut Output) -> bool {
        for branch in &self.branches {
            let distance = self.distance(branch);
            if !branch.bits.fits(distance) {
                return false;
            }
            out.patch(branch.offset, branch.bits, distance as i32);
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

    fn patch_label_loads(&self, words: &mut [u32]) {
        for &(offset, block) in &self.label_loads {
            // For a negative distance, the `xor` inverts all but the low ten bits.
            let distance = self.offsets[block].wrapping_sub(offset + 4) as i32;
            let sign = distance >> 31;
            words[offset as usize / 4] |= Bits::IMM22.place((distance ^ sign) >> 10);
            words[offset as usize / 4 + 2] |= Bits::SIMM13.place(distance & 0x3ff | sign & !0x3ff);
        }
    }

    /// Adds the tables that depend on where blocks are, and all that fragments bring besides their words.
    pub fn complete(self, mut code: Code, mut routine: Routine) -> Result<Code, Problem> {
        self.check_fragment_count(&routine)?;
        self.patch_label_loads(&mut code.words);
        code.exceptions = self.exceptions(&code.words, &mut routine);
        code.has_unwind_table = routine.flags.unwind_table || code.exceptions.is_some();
        code.windowed = code.frame_rows.iter().any(|row| row.frame.is_inside());
        code.frame_bytes = if code.windowed { routine.frame_bytes.into() } else { 0 };

        let offsets = self.offsets;
        let table = |&list| routine.block_lists[list].iter().map(|&block| offsets[block]).collect();
        code.jump_tables = routine.jump_tables.iter().map(table).collect();
        let labelled = routine.blocks.iter().zip(&offsets);
        code.block_offsets = labelled.filter_map(|(data, &offset)| Some((data.label?, offset))).collect();

        let assembly = routine.fragments.iter().flat_map(|fragment| &fragment.code.words);
        let mut assembly = assembly.filter_map(|&word| decode(word, routine.features));
        code.frame_growth = assembly.any(unsettles_stack).then_some(FrameGrowth::ByAssembly);
        let is_aligned_beyond_words = code.align_log2 > 2;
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
            && (!self.label_loads.is_empty() || !code.calls.is_empty() || is_aligned_beyond_words)
        {
            let message = "this statement is left to GNU as, but its size must be known for the function's label \
                           addresses, stack maps or errata; compiling with `-c` shows what cannot be assembled";
            return Err(Problem::new(code.origin_at(text.bytes.start), message));
        }
        Ok(code)
    }

    fn exceptions(&self, words: &[u32], routine: &mut Routine) -> Option<Box<Exceptions>> {
        let handler = |(pad, landing): (Block, LandingId)| Handler {
            landing_pad: self.offsets[pad],
            actions: landing.raw(),
        };
        let calls = self.calls.iter().map(|&CallFixup { offset, unwinds_to }| CallSite {
            offset,
            end: resumption(words, offset, &routine.target),
            handler: unwinds_to.map(handler),
        });
        Some(Box::new(Exceptions {
            personality: routine.personality?,
            calls: calls.collect(),
            actions: std::mem::take(&mut routine.landings).raw,
            catch_types: std::mem::take(&mut routine.catch_types),
        }))
    }

    pub fn has_call_ending_at(&self, end: u32) -> bool {
        self.calls.last().is_some_and(|call| call.offset + CALL_BYTES == end)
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

/// Where an unwinder takes a call to return. In 32-bit code LLVM's steps over any `unimp`, whoever put it there.
fn resumption(words: &[u32], call: u32, target: &Target) -> u32 {
    let end = call + CALL_BYTES;
    let next = words.get(end as usize / 4).and_then(|&word| decode(word, target.features()));
    if !target.is_64_bit() && next.is_some_and(|inst| inst.op == Op::Unimp) { end + 4 } else { end }
}

fn unsettles_stack(inst: Inst) -> bool {
    let jumps_away = inst.op == Op::Jmpl && inst.rd == Reg::G0 && ![Reg::O7, Reg::I7].contains(&inst.rs1);
    jumps_away || matches!(inst.op, Op::Save | Op::Restore) || inst.writes().contains(Reg::SP)
}
