//! Opening the register window.

use super::body::{Body, Node, Window};
use crate::isa::{Inst, Op, Reg, Simm13};
use crate::routine::{Action, Exit, Source, Step};

pub fn place(body: &mut Body) {
    if body.routine.flags.naked {
        return;
    }
    let steps = prologue(body.routine.frame_bytes);
    body.entry =
        body.blocks.push(Node::new(steps, Exit::Jump(body.entry), Source::HEADER, 1.0, Window::Opens));
}

/// A large frame is taken in two parts, so that its size can be built in the new window's `%o7`.
fn prologue(frame_bytes: u32) -> Vec<Step> {
    let step = |inst| Step { action: Action::Inst(inst), source: Source::HEADER };
    let save = |bytes: u32| step(Inst::binary(Op::Save, Reg::SP, Simm13::of(-(bytes as i32)), Reg::SP));
    if frame_bytes <= 4096 {
        return vec![save(frame_bytes)];
    }
    let first = 1024 + frame_bytes % 1024;
    let rest = step(Inst::sethi(frame_bytes - first, Reg::O7));
    vec![save(first), rest, step(Inst::binary(Op::Sub, Reg::SP, Reg::O7, Reg::SP))]
}
