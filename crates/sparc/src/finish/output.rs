//! Words, and the tables that describe each of them.

use elf::{Frame, FrameRow, GlobalRegisters, Relocation};
use rtl::Origin;

use crate::isa::{Bits, Features, Inst, Kind, Op, Reg, RegSet, decode};
use crate::routine::Source;

/// How many instructions a V8 may take to finish `wr %y`.
const Y_DELAY: u32 = 3;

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
    /// Bit `n` is set if an instruction names register `n`.
    named: u32,
    features: Features,
    /// Whether registers keep their names outside a window.
    is_naked: bool,
    /// Before V9, the offsets from which `%y` and the float condition codes may be read.
    y_ready: u32,
    fcc_ready: u32,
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
            named: 0,
            features,
            is_naked,
            y_ready: 0,
            fcc_ready: 0,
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

    /// Outside the window, the instruction's `%i` registers become `%o` registers.
    pub fn inst(&mut self, inst: &Inst) {
        let renamed = self.must_rename().then(|| inst.map(Reg::in_callers_window));
        let inst = renamed.as_ref().unwrap_or(inst);
        if self.features.has(Features::PRE_V9) {
            self.wait_for_operands(inst);
        }
        if let Some(symbolic) = inst.symbolic {
            let (kind, target, addend) = (symbolic.kind, symbolic.target, symbolic.addend.into());
            self.relocations.push(Relocation { offset: self.offset(), kind, target, addend });
        }
        for register in [inst.rd, inst.rs1, inst.rs2] {
            self.named |= 1u32.checked_shl(register.number().into()).unwrap_or(0);
        }
        self.word(inst.encode());
        match inst.op {
            Op::Save if !self.is_naked => self.frame = Frame::Window,
            Op::Return => self.frame = Frame::ENTRY,
            _ => {}
        }
    }

    /// Copies assembled words. Outside the window, each must be an instruction.
    pub fn copy(&mut self, words: &[u32]) {
        for &word in words {
            let inst = self.must_rename().then(|| decode(word, self.features)).flatten();
            self.word(inst.map_or(word, |inst| inst.map(Reg::in_callers_window).encode()));
        }
        // Its last word may be a float compare, or a write of `%y`.
        (self.y_ready, self.fcc_ready) = (self.offset() + 4 * Y_DELAY, self.offset() + 4);
    }

    pub fn pad_to(&mut self, offset: u32) {
        while self.offset() < offset {
            self.word(Inst::nop().encode());
        }
    }

    /// Fills a field that was left zero.
    pub fn patch(&mut self, offset: u32, bits: Bits, value: i32) {
        self.words[offset as usize / 4] |= bits.place(value);
    }

    fn must_rename(&self) -> bool {
        !self.is_in_window() && !self.is_naked
    }

    fn wait_for_operands(&mut self, inst: &Inst) {
        if inst.reads().intersects(RegSet::Y) {
            self.pad_to(self.y_ready);
        }
        if inst.op.kind() == Kind::Transfer && inst.reads().intersects(RegSet::FCC) {
            self.pad_to(self.fcc_ready);
        }
        if inst.op == Op::WrY {
            self.y_ready = self.offset() + 4 + 4 * Y_DELAY;
        } else if inst.writes().intersects(RegSet::FCC) {
            self.fcc_ready = self.offset() + 8;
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
