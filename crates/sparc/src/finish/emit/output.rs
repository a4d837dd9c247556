//! Appends words to a function's [`Code`], and keeps up the tables that describe each of them.

use base::Block;
use elf::{Code, Frame, FrameRow, Relocation, Runs};
use rtl::Origin;

use crate::finish::errata::{ATOMIC_ALIGN, Sequel, Threats, is_atomic};
use crate::isa::{Bits, Features, Inst, Kind, Op, Reg, Symbolic, decode};
use crate::routine::{Routine, Source, Step};

/// Differs from that of every step.
const NO_SOURCE: Source = Source { origin: Origin::from_raw_unchecked(u32::MAX), position: u32::MAX };

pub struct Output {
    pub code: Code,
    origins: Vec<(u32, Origin)>,
    positions: Vec<(u32, u32)>,
    /// The state in which the next word runs.
    frame: Frame,
    /// What the next word comes from.
    pub source: Source,
    last_source: Source,
    /// Those that are open before the next word.
    pub threats: Threats,
    /// Whether the target has any, as all before V9 do.
    pub has_threats: bool,
    /// What the instructions need of a processor, leaving out those that were copied.
    needs: Features,
    /// By number, the operations that `needs` accounts for.
    is_used: [bool; Op::ALL.len()],
    /// By number, the registers that an instruction names.
    is_named: [bool; 1 << u8::BITS],
    features: Features,
    /// Whether registers keep their names outside a window.
    is_naked: bool,
}

impl Output {
    pub fn new(routine: &Routine, order: &[Block]) -> Output {
        let words = order.iter().map(|&block| routine.blocks[block].steps.len() + 2).sum();
        let mut code = routine.code.clone();
        code.words.reserve(words);
        code.relocations.reserve(words / 8);
        Output {
            code,
            origins: Vec::with_capacity(words),
            positions: Vec::with_capacity(words),
            frame: Frame::ENTRY,
            source: Source::HEADER,
            last_source: NO_SOURCE,
            threats: Threats::default(),
            needs: Features::NONE,
            is_used: [false; _],
            is_named: [false; _],
            features: routine.features,
            is_naked: routine.flags.naked,
            has_threats: Threats::exist(routine.features),
        }
    }

    pub fn finish(mut self) -> Code {
        self.drop_unused_row();
        (1..8)
            .filter(|&number| self.is_named[usize::from(number)])
            .for_each(|number| self.code.global_registers.insert(number));
        self.code.extension = self.needs.extension();
        Code { origins: Runs::new(&self.origins), positions: Runs::new(&self.positions), ..self.code }
    }

    #[inline]
    pub fn offset(&self) -> u32 {
        self.code.words.len() as u32 * 4
    }

    #[inline]
    pub fn frame(&self) -> Frame {
        self.frame
    }

    #[inline]
    pub fn is_in_window(&self) -> bool {
        self.frame.is_inside()
    }

    #[inline]
    pub fn set_frame(&mut self, frame: Frame) {
        if std::mem::replace(&mut self.frame, frame) != frame {
            self.drop_unused_row();
            if self.code.frame_rows.last().map_or(Frame::ENTRY, |row| row.frame) != frame {
                self.code.frame_rows.push(FrameRow { offset: self.offset(), frame });
            }
        }
    }

    fn drop_unused_row(&mut self) {
        let end = self.offset();
        self.code.frame_rows.pop_if(|row| row.offset == end);
    }

    /// Adds the `nop`s after which the instructions can follow with nothing between them.
    #[inline]
    pub fn prepare(&mut self, insts: &[Inst], sequel: Sequel) {
        if self.has_threats {
            self.prepare_aligned(insts, sequel, 1);
        }
    }

    /// It must have been prepared for. Outside the window, its `%i` registers become `%o` registers.
    pub fn inst(&mut self, inst: &Inst) {
        self.inst_inline(inst);
    }

    /// Instructions that need no padding, up to the first that is in the slot of a call. Returns the other steps.
    pub fn straight_line<'a>(&mut self, mut steps: &'a [Step]) -> &'a [Step] {
        while let [step, rest @ ..] = steps
            && let Some(inst) = step.inst()
            && !(step.is_barrier && rest.first().is_some_and(Step::is_call))
        {
            self.source = step.source;
            self.inst_inline(inst);
            steps = rest;
        }
        steps
    }

    #[inline(always)]
    fn inst_inline(&mut self, inst: &Inst) {
        self.issue(inst);
        if let Some(symbolic) = inst.symbolic {
            let (kind, target, addend) = (symbolic.kind, symbolic.target, symbolic.addend.into());
            self.code.relocations.push(Relocation { offset: self.offset(), kind, target, addend });
        }
        self.is_named[usize::from(inst.rd.number())] = true;
        self.is_named[usize::from(inst.rs1.number())] = true;
        self.is_named[usize::from(inst.rs2.number())] = true;
        if !self.is_used[inst.op as usize] {
            self.note_first_use(inst.op);
        }
        self.word(if self.must_rename() { inst.map(Reg::in_callers_window).encode() } else { inst.encode() });
        match inst.op {
            Op::Save if !self.is_naked => self.set_frame(Frame::Window),
            Op::Return => self.set_frame(Frame::ENTRY),
            _ => {}
        }
    }

    #[cold]
    fn note_first_use(&mut self, op: Op) {
        self.is_used[op as usize] = true;
        self.needs = self.needs | op.description().needs;
        self.code.capabilities |= op.capabilities();
    }

    /// Copies assembled words, and returns their offset. Outside the window, each must be an instruction.
    pub fn copy(&mut self, code: &Code) -> u32 {
        let align = 1 << code.align_log2;
        // A naked function may be a trap table, whose statements must follow each other as they are.
        if self.is_naked {
            self.threats = Threats::default();
        }
        let assembly = self.has_threats.then(|| Assembly::read(code, self.features));
        match &assembly {
            Some(assembly) if !self.is_naked => {
                if !assembly.is_straight {
                    self.prepare(&[], Sequel::Unknown);
                }
                self.prepare_aligned(&assembly.insts, Sequel::InSight, align);
            }
            _ => self.prepare_aligned(&[], Sequel::InSight, align),
        }

        let offset = self.offset();
        for &word in &code.words {
            let inst = self.must_rename().then(|| decode(word, self.features)).flatten();
            self.word(inst.map_or(word, |inst| inst.map(Reg::in_callers_window).encode()));
        }
        // What the assembly does within itself is its author's business.
        match assembly {
            Some(Assembly { insts, is_straight: true }) => {
                insts.iter().for_each(|inst| _ = self.threats.issue(inst, self.features));
            }
            Some(Assembly { insts, .. }) => self.threats.issue_in_any_order(&insts, self.features),
            None => {}
        }
        offset
    }

    /// An annulled delay slot passes through the pipeline like a `nop`.
    pub fn annul(&mut self) {
        self.issue(&Inst::nop());
    }

    /// Control comes from another function.
    #[inline]
    pub fn arrive(&mut self) {
        if self.has_threats {
            self.threats.pool(&Threats::from_outside(self.features));
        }
    }

    /// Fills a field that was left zero.
    pub fn patch(&mut self, offset: u32, bits: Bits, value: i32) {
        self.code.words[offset as usize / 4] |= bits.place(value);
    }

    #[inline]
    pub fn must_rename(&self) -> bool {
        matches!(self.frame, Frame::Leaf { .. }) && !self.is_naked
    }

    /// The first word gets the alignment. If that asks for none, the first atomic instruction may need one.
    fn prepare_aligned(&mut self, insts: &[Inst], sequel: Sequel, align: u32) {
        let aligns_atomic = align <= 4 && self.has_threats && self.features.has(Features::FIX_TN0011);
        let atomic = insts.iter().position(is_atomic).filter(|_| aligns_atomic);
        let (align, lead) = atomic.map_or((align, 0), |index| (ATOMIC_ALIGN, 4 * index as u32));
        self.code.align_log2 = self.code.align_log2.max(align.ilog2() as u8);
        while !(self.offset() + lead).is_multiple_of(align) || !self.threats.admit(0, insts, sequel) {
            self.inst(&Inst::nop());
        }
    }

    #[inline]
    fn issue(&mut self, inst: &Inst) {
        if self.has_threats {
            let is_safe = self.threats.issue(inst, self.features);
            debug_assert!(is_safe, "{inst} completes a faulty sequence");
        }
    }

    #[inline(always)]
    fn word(&mut self, word: u32) {
        let (offset, Source { origin, position }) = (self.offset(), self.source);
        if self.last_source.origin != origin {
            self.origins.push((offset, origin));
        }
        if self.last_source.position != position {
            self.positions.push((offset, position));
        }
        self.last_source = self.source;
        self.code.words.push(word);
    }
}

/// A fragment, as far as threats go.
struct Assembly {
    /// A word that is no instruction counts as a `nop`.
    insts: Vec<Inst>,
    /// Whether they surely run once each, in order.
    is_straight: bool,
}

impl Assembly {
    fn read(code: &Code, features: Features) -> Assembly {
        // Words that are written as numbers may be instructions that the assembler would refuse.
        let family = if features.has(Features::V9) { Features::ANY_V9 } else { Features::ANY_V8 };
        let mut assembly = Assembly { insts: Vec::new(), is_straight: true };
        for inst in code.words.iter().map(|&word| decode(word, family)) {
            assembly.is_straight &= inst.is_some_and(|inst| inst.op.kind() != Kind::Transfer);
            assembly.insts.push(inst.unwrap_or(Inst::nop()));
        }
        // By these marks the linker may turn an instruction into another.
        for relocation in &code.relocations {
            let symbolic = Symbolic::new(relocation.kind, relocation.target);
            let inst = assembly.insts.get_mut(relocation.offset as usize / 4);
            if let Some(inst) = inst.filter(|_| symbolic.is_marker()) {
                *inst = inst.marked(symbolic);
            }
        }
        assembly
    }
}
