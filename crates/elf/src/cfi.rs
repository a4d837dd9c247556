//! Call-frame instructions, and the ones that lead from each state of a frame to the next.

use serde::{Deserialize, Serialize};

const FRAME_POINTER: u8 = 30;
const RETURN_ADDRESS_IN_WINDOW: u8 = 31;
pub(crate) const STACK_POINTER: u8 = 14;
pub(crate) const RETURN_ADDRESS: u8 = 15;

/// From `offset` on, the unwinder finds the caller as `frame` says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FrameRow {
    pub offset: u32,
    pub frame: Frame,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Frame {
    /// In the caller's window, with the call's address in the integer register of this number.
    Leaf { return_register: u8 },
    /// After `save`.
    Window,
}

impl Frame {
    /// As on entry: `%sp` is the caller's, and `%o7` holds the call's address.
    pub const ENTRY: Frame = Frame::Leaf { return_register: RETURN_ADDRESS };
}

/// Each is the `.cfi_` directive of a like name. Registers have their DWARF numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Cfi {
    DefineCfa {
        register: u8,
        offset: i32,
    },
    CfaRegister(u8),
    CfaOffset(i32),
    /// The offset is a multiple of the word size.
    Offset {
        register: u8,
        offset: i32,
    },
    Register {
        register: u8,
        holder: u8,
    },
    Restore(u8),
    Undefined(u8),
    SameValue(u8),
    RememberState,
    RestoreState,
    WindowSave,
}

pub(crate) fn instructions(rows: &[FrameRow]) -> Vec<(u32, Cfi)> {
    let mut steps = Vec::with_capacity(4);
    let last_leaf_row = rows.iter().rposition(|row| row.frame != Frame::Window);
    let mut in_window = false;
    let mut leaf_return_register = RETURN_ADDRESS;
    for (index, row) in rows.iter().enumerate() {
        let mut step = |cfi| steps.push((row.offset, cfi));
        match row.frame {
            Frame::Window if in_window => {}
            Frame::Window => {
                // No instruction undoes a window save, so the way back out is to restore the whole state.
                if last_leaf_row > Some(index) {
                    step(Cfi::RememberState);
                }
                step(Cfi::WindowSave);
                step(Cfi::Register { register: RETURN_ADDRESS, holder: RETURN_ADDRESS_IN_WINDOW });
                step(Cfi::CfaRegister(FRAME_POINTER));
            }
            Frame::Leaf { return_register } => {
                if in_window {
                    step(Cfi::RestoreState);
                }
                if return_register != leaf_return_register {
                    step(match return_register {
                        RETURN_ADDRESS => Cfi::Restore(RETURN_ADDRESS),
                        holder => Cfi::Register { register: RETURN_ADDRESS, holder },
                    });
                }
                leaf_return_register = return_register;
            }
        }
        in_window = row.frame == Frame::Window;
    }
    steps
}
