//! How a function's code refers to addresses before the unit is laid out.

use base::id;
use rtl::Symbol;
use serde::{Deserialize, Serialize};

use crate::RelocationKind;

id! {
    /// An entry of [`Code::names`](crate::Code::names).
    #[derive(Serialize, Deserialize)]
    pub struct NameId = "name{}"
}

id! {
    /// An entry of a function's constant pool.
    #[derive(Serialize, Deserialize)]
    pub struct ConstantId = "const{}"
}

id! {
    #[derive(Serialize, Deserialize)]
    pub struct JumpTable = "table{}"
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Relocation {
    pub offset: u32,
    pub kind: RelocationKind,
    pub target: Target,
    pub addend: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Target {
    /// Named by [`rtl::unit::Bindings`].
    Symbol(Symbol),
    Named(NameId),
    Constant(ConstantId),
    JumpTable(JumpTable),
    /// An offset in this function.
    Code(u32),
    /// An offset in one of [`Directives::fragments`](crate::assembly::Directives::fragments).
    Fragment {
        fragment: u16,
        offset: u32,
    },
    /// A label operand of `asm goto`, until [`Code::place`](crate::Code::place) makes it an offset.
    Label(u32),
}
