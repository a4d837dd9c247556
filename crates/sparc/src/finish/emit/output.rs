//! Words, and the tables that describe each of them.

use elf::{Capabilities, Frame, FrameRow, GlobalRegisters, Relocation};
use rtl::Origin;

use crate::finish::errata::{ATOMIC_ALIGN, Sequel, Threats, is_atomic};
use crate::isa::{Bits, Features, Inst, Kind, Op, Reg, Symbolic, decode};
use crate::routine::Source;

pub struct Output {
    pub words: Vec<u32>,
    pub relocations: Vec<Relocation>,
    pub frame_rows: Vec<FrameRow>,
    pub origins: Vec<(u32, Origin)>,
    pub positions: Vec<(u32, u32)>,
    /// The state in which the next word runs.
    pub frame: Frame,
    /// What the next word comes from.
    pub source: Source,
    /// Those that are open before the next word.
    pub threats: Threats,
    /// Whether the target has any, as all before V9 do.
    pub has_threats: bool,
    /// The least alignment of the first word, in bytes.
    pub align: u32,
    /// What the instructions need of a processor, leaving out those that were copied.
    pub needs: Features,
    pub capabilities: Capabilities,
    /// Bit `n` is set if an instruction names register `n`.
    named: u32,
    features: Features,
    /// Whether registers keep their names outside a window.
    is_naked: bool,
}

impl Output {
    pub fn new(capacity: usize, features: Features, is_naked: bool) -> Output {
        Output {
            words: Vec::with_capacity(capacity),
            relocations: Vec::with_capacity(capacity / 8),
            frame_rows: Vec::new(),
            origins: Vec::with_capacity(capacity),
            positions: Vec::with_capacity(capacity),
            frame: Frame::ENTRY,
            source: Source::HEADER,
            threats: Threats::default(),
            align: 1,
            needs: Features::NONE,
            capabilities: Capabilities::NONE,
            named: 0,
            features,
            is_naked,
            has_threats: Threats::exist(features),
        }
    }

    pub fn offset(&self) -> u32 {
        self.words.len() as u32 * 4
    }

    pub fn is_in_window(&self) -> bool {
        self.frame == Frame::Window
    }

    pub fn global_registers(&self) -> GlobalRegisters {
        GlobalRegisters(self.named as u8 & !1)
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
        self.issue(inst);
        let renamed = self.must_rename().then(|| inst.map(Reg::in_callers_window));
        let inst = renamed.as_ref().unwrap_or(inst);
        if let Some(symbolic) = inst.symbolic {
            let (kind, target, addend) = (symbolic.kind, symbolic.target, symbolic.addend.into());
            self.relocations.push(Relocation { offset: self.offset(), kind, target, addend });
        }
        for register in [inst.rd, inst.rs1, inst.rs2] {
            self.named |= 1u32.checked_shl(register.number().into()).unwrap_or(0);
        }
        self.needs = self.needs | inst.op.description().needs;
        self.capabilities |= inst.op.capabilities();
        self.word(inst.encode());
        match inst.op {
            Op::Save if !self.is_naked => self.frame = Frame::Window,
            Op::Return => self.frame = Frame::ENTRY,
            _ => {}
        }
    }

    /// Copies assembled words, and returns their offset. Outside the window, each must be an instruction.
    pub fn copy(&mut self, code: &elf::Code) -> u32 {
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
    pub fn arrive(&mut self) {
        if self.has_threats {
            self.threats.pool(&Threats::from_outside(self.features));
        }
    }

    /// Fills a field that was left zero.
    pub fn patch(&mut self, offset: u32, bits: Bits, value: i32) {
        self.words[offset as usize / 4] |= bits.place(value);
    }

    pub fn must_rename(&self) -> bool {
        !self.is_in_window() && !self.is_naked
    }

    /// The first word gets the alignment. If that asks for none, the first atomic instruction may need one.
    fn prepare_aligned(&mut self, insts: &[Inst], sequel: Sequel, align: u32) {
        let aligns_atomic = align <= 4 && self.has_threats && self.features.has(Features::FIX_TN0011);
        let atomic = insts.iter().position(is_atomic).filter(|_| aligns_atomic);
        let (align, lead) = atomic.map_or((align, 0), |index| (ATOMIC_ALIGN, 4 * index as u32));
        self.align = self.align.max(align);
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

    #[inline]
    fn word(&mut self, word: u32) {
        let (offset, Source { origin, position }) = (self.offset(), self.source);
        if self.frame_rows.last().map_or(&Frame::ENTRY, |row| &row.frame) != &self.frame {
            self.frame_rows.push(FrameRow { offset, frame: self.frame });
        }
        if self.origins.last().is_none_or(|&(_, last)| last != origin) {
            self.origins.push((offset, origin));
        }
        if self.positions.last().is_none_or(|&(_, last)| last != position) {
            self.positions.push((offset, position));
        }
        self.words.push(word);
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
    fn read(code: &elf::Code, features: Features) -> Assembly {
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
