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
    Leaf {
        return_register: u8,
    },
    /// After `save`.
    Window,
    Flat(FlatFrame),
}

/// A function without a window, which keeps registers where a window's would be flushed: in its caller's save area.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FlatFrame {
    /// A bit for each of `%l0` to `%i7` that is there.
    pub saved: u16,
    pub word_bytes: u8,
    /// The area lies so many bytes above this register.
    pub base: u8,
    pub offset: i32,
    pub return_register: u8,
}

impl Frame {
    /// As on entry: `%sp` is the caller's, and `%o7` holds the call's address.
    pub const ENTRY: Frame = Frame::Leaf { return_register: RETURN_ADDRESS };

    /// Whether the arguments and the return address are in `%i` registers.
    #[inline]
    pub fn is_inside(self) -> bool {
        matches!(
            self,
            Frame::Window | Frame::Flat(FlatFrame { return_register: RETURN_ADDRESS_IN_WINDOW, .. })
        )
    }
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
    if let Some(first) =
        rows.iter().find_map(|row| if let Frame::Flat(flat) = row.frame { Some(flat) } else { None })
    {
        return flat_instructions(rows, first.word_bytes);
    }
    let mut steps = Vec::with_capacity(4);
    let last_leaf_row = rows.iter().rposition(|row| row.frame != Frame::Window);
    let mut in_window = false;
    let mut leaf_return_register = RETURN_ADDRESS;
    for (index, row) in rows.iter().enumerate() {
        let mut step = |cfi| steps.push((row.offset, cfi));
        match row.frame {
            Frame::Flat(_) => unreachable!("a function is flat throughout, or not at all"),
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

fn flat_instructions(rows: &[FrameRow], word_bytes: u8) -> Vec<(u32, Cfi)> {
    const FIRST_SAVED: u8 = 16;
    let offset = if word_bytes == 8 { 2047 } else { 0 };
    let entry =
        FlatFrame { saved: 0, word_bytes, base: STACK_POINTER, offset, return_register: RETURN_ADDRESS };
    let (mut steps, mut old) = (Vec::new(), entry);
    for row in rows {
        let mut step = |cfi| steps.push((row.offset, cfi));
        let new = match row.frame {
            Frame::Flat(flat) => flat,
            Frame::Leaf { return_register } => FlatFrame { return_register, ..entry },
            Frame::Window => unreachable!("a function is flat throughout, or not at all"),
        };
        if (new.base, new.offset) != (old.base, old.offset) {
            step(Cfi::DefineCfa { register: new.base, offset: new.offset });
        }
        for index in (0..16).filter(|index| (new.saved ^ old.saved) >> index & 1 != 0) {
            let (register, offset) = (FIRST_SAVED + index, (index * word_bytes).into());
            step(if new.saved >> index & 1 != 0 {
                Cfi::Offset { register, offset }
            } else {
                Cfi::Restore(register)
            });
        }
        match new.return_register {
            same if same == old.return_register => {}
            RETURN_ADDRESS => step(Cfi::Restore(RETURN_ADDRESS)),
            holder => step(Cfi::Register { register: RETURN_ADDRESS, holder }),
        }
        old = new;
    }
    steps
}
