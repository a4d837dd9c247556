//! LLVM's instructions and constants, as the parser hands them on: typed, with their names resolved.
//!
//! Each instruction lives only until it is emitted, so there is no tree of a function. What remains of the text is
//! a range wherever a later step may still find a fault.

use std::borrow::Cow;

use base::{Block, id};
use num_bigint::BigInt;
use rtl::unit::{Header, Reference};
use rtl::{
    Access, AliasPath, Align, AtomicOp, BinaryOp, CallHints, Conversion, Extension, IntCondition, NoWrap,
    Ordering, Passing, Tail, Type,
};
use smallvec::SmallVec;
use syntax::TextRange;

use crate::attributes::Flags;
use crate::module::MetadataOperand;
use crate::types::{Field, Layout, Ty, Types};
use crate::{AttributeGroup, Diagnostic, Metadata, Module, SymbolInfo, error};

id! {
    /// The parameters come first, and then the results of instructions.
    pub(crate) struct LocalId = "local{}"
}

/// Each value has one form, however it was spelled, so operands can be compared.
#[derive(Clone, PartialEq)]
pub(crate) enum Operand<'a> {
    Local(LocalId, Ty),
    /// The bits of a scalar integer, float or pointer, sign-extended.
    Number(Type, i64),
    /// A scalar or a vector.
    Undefined(Type),
    Global(Type, &'a SymbolInfo),
    /// An aggregate's type is [`Type::NOTHING`].
    Compound(Type, Box<Compound<'a>>),
}

/// The constants that take more than a word to describe.
#[derive(Clone, PartialEq)]
pub(crate) enum Compound<'a> {
    /// Bits that [`Operand::Number`] has no room for.
    Wide(BigInt),
    /// `blockaddress`, with the block if this function's `indirectbr` lists it.
    Label(Reference, Option<Block>),
    /// A vector whose lanes are all the same.
    Splat(Operand<'a>),
    Vector(Vec<Operand<'a>>),
    /// Flattened to scalars and vectors.
    Aggregate(Vec<Operand<'a>>),
    Expression(Operation<'a>),
}

impl<'a> Operand<'a> {
    pub(crate) fn compound(shape: Type, constant: Compound<'a>) -> Operand<'a> {
        Operand::Compound(shape, Box::new(constant))
    }

    pub(crate) fn zero(shape: Type) -> Operand<'a> {
        let lane = Operand::Number(shape.element(), 0);
        if shape.is_vector() { Operand::compound(shape, Compound::Splat(lane)) } else { lane }
    }

    /// The type of a scalar or a vector.
    #[inline]
    pub(crate) fn shape(&self) -> Type {
        match *self {
            Operand::Local(_, ty) => ty.cell_type().unwrap_or(Type::NOTHING),
            Operand::Number(shape, _)
            | Operand::Undefined(shape)
            | Operand::Global(shape, _)
            | Operand::Compound(shape, _) => shape,
        }
    }

    /// A lane of a vector constant that lists its lanes.
    pub(crate) fn lane(&self, position: u32) -> Option<&Operand<'a>> {
        let Operand::Compound(_, constant) = self else { return None };
        match &**constant {
            Compound::Splat(lane) => Some(lane),
            Compound::Vector(lanes) => lanes.get(position as usize),
            _ => None,
        }
    }
}

/// The operators that are both instructions and constant expressions.
#[derive(Clone, PartialEq)]
pub(crate) enum Operation<'a> {
    Binary(BinaryOp, NoWrap, [Operand<'a>; 2]),
    Convert(Conversion, Operand<'a>, Type),
    /// `getelementptr`: the base, plus each index times its stride, plus the offset.
    ElementAddress {
        base: Operand<'a>,
        indices: SmallVec<[(Operand<'a>, u64); 1]>,
        offset: u64,
        in_bounds: bool,
    },
}

/// Any but a phi or a landing pad. The type of its result goes beside it.
pub(crate) enum Instruction<'c, 'a> {
    Operation(Operation<'a>),
    CompareInts(IntCondition, [Operand<'a>; 2]),
    /// With the outcomes that [`float_predicate`] gives.
    CompareFloats(usize, [Operand<'a>; 2]),
    Negate(Operand<'a>),
    Remainder([Operand<'a>; 2]),
    Select([Operand<'a>; 3]),
    Freeze(Operand<'a>),
    ExtractValue(Operand<'a>, Field),
    /// The aggregate, and the field's new value.
    InsertValue([Operand<'a>; 2], Field),
    /// The vector and the index.
    ExtractElement([Operand<'a>; 2]),
    /// The vector, the lane and the index.
    InsertElement([Operand<'a>; 3]),
    Shuffle([Operand<'a>; 2], Vec<Option<u32>>),
    Load(Operand<'a>, Access),
    Store {
        ty: Ty,
        value: Operand<'a>,
        address: Operand<'a>,
        access: Access,
    },
    Alloca {
        element_bytes: u64,
        count: Operand<'a>,
        align: Align,
        range: TextRange,
    },
    NextArgument(Operand<'a>),
    /// With no ordering, it is for this thread alone.
    Fence(Option<Ordering>),
    /// The address, the expected value and the new one.
    CompareExchange([Operand<'a>; 3], Access),
    /// The address and the operand.
    ReadModifyWrite(Update, [Operand<'a>; 2], Access),
    Call(&'c mut Call<'a>),

    Return(Option<Operand<'a>>),
    Jump(Block),
    Branch(Operand<'a>, [Block; 2]),
    Switch {
        value: Operand<'a>,
        default: Block,
        cases: Vec<(Operand<'a>, Block)>,
    },
    ComputedJump(Operand<'a>, Vec<Block>),
    Invoke {
        call: &'c mut Call<'a>,
        normal: Block,
        pad: Block,
    },
    /// `callbr`, with the block that it falls through to first.
    AsmGoto(&'c mut Call<'a>, Vec<Block>),
    Resume(Operand<'a>),
    Unreachable,
}

/// What `atomicrmw` does.
#[derive(Clone, Copy)]
pub(crate) enum Update {
    Primitive(AtomicOp),
    Computed(ComputedUpdate),
}

/// The updates that RTL has no primitive for.
#[derive(Clone, Copy)]
pub(crate) enum ComputedUpdate {
    Float(BinaryOp),
    FloatExtreme { is_greatest: bool, propagates_nan: bool },
    SubtractSaturating,
    SubtractIfFits,
    IncrementWrapping,
    DecrementWrapping,
}

/// What an instruction's metadata says that matters to the code.
pub(crate) enum Hint<'a> {
    BranchWeights(Box<[u32]>),
    Alias(&'a AliasPath),
}

/// One entry of a phi.
pub(crate) struct Incoming<'a> {
    pub(crate) value: Operand<'a>,
    pub(crate) value_range: TextRange,
    pub(crate) from: Block,
    pub(crate) from_range: TextRange,
}

pub(crate) struct LandingPad<'a> {
    pub(crate) cleanup: bool,
    pub(crate) clauses: Vec<LandingClause<'a>>,
}

pub(crate) struct LandingClause<'a> {
    pub(crate) is_filter: bool,
    pub(crate) descriptors: Operand<'a>,
    pub(crate) range: TextRange,
}

/// What `call`, `invoke` and `callbr` share. It is large, so one is filled again for each call of a function.
#[derive(Clone)]
pub(crate) struct Call<'a> {
    pub(crate) callee: Callee<'a>,
    pub(crate) callee_range: TextRange,
    pub(crate) tail: Tail,
    pub(crate) result: Ty,
    pub(crate) result_attributes: ParamAttributes,
    pub(crate) arguments: Vec<Argument>,
    /// One for each argument that is not metadata.
    pub(crate) operands: Vec<Operand<'a>>,
    pub(crate) metadata: Vec<MetadataArgument>,
    /// For a variadic function, how many arguments come before the `...`.
    pub(crate) fixed: Option<usize>,
    /// Its own and its callee's.
    pub(crate) flags: Flags,
    /// What the call itself says.
    pub(crate) hints: CallHints,
    pub(crate) no_signed_zeros: bool,
    /// What to call in place of trapping.
    pub(crate) trap_routine: Option<Box<str>>,
}

impl Default for Call<'_> {
    fn default() -> Self {
        Call {
            callee: Callee::Address(Operand::Undefined(Type::NOTHING)),
            callee_range: TextRange::default(),
            tail: Tail::Never,
            result: Ty::Void,
            result_attributes: ParamAttributes::PLAIN,
            arguments: Vec::new(),
            operands: Vec::new(),
            metadata: Vec::new(),
            fixed: None,
            flags: Flags::empty(),
            hints: CallHints::default(),
            no_signed_zeros: false,
            trap_routine: None,
        }
    }
}

#[derive(Clone)]
pub(crate) enum Callee<'a> {
    Address(Operand<'a>),
    /// With its whole name.
    Intrinsic(Cow<'a, str>),
    Asm(Box<InlineAsm>),
}

#[derive(Clone)]
pub(crate) struct InlineAsm {
    pub(crate) template: Box<str>,
    pub(crate) template_range: TextRange,
    pub(crate) constraints: Box<str>,
    pub(crate) constraints_range: TextRange,
}

#[derive(Clone, Copy)]
pub(crate) struct Argument {
    pub(crate) ty: Ty,
    pub(crate) attributes: ParamAttributes,
    pub(crate) range: TextRange,
    /// How many members the arguments before it have.
    pub(crate) first_value: usize,
}

impl Argument {
    #[cold]
    pub(crate) fn is_not(&self, wanted: &str, types: &Types) -> Box<Diagnostic> {
        error(self.range, format!("expected {wanted}, found `{}`", types.show(self.ty)))
    }
}

pub(crate) fn count_mismatch(wanted: usize, given: usize) -> String {
    format!("{wanted} parameter{}, but the call passes {given}", if wanted == 1 { "" } else { "s" })
}

#[derive(Clone)]
pub(crate) enum MetadataArgument {
    Operand(MetadataOperand),
    Tuple(Metadata),
}

impl MetadataArgument {
    /// The operands of the tuple that it is or names.
    pub(crate) fn tuple<'m>(&'m self, module: &'m dyn Module) -> Option<&'m [MetadataOperand]> {
        match self {
            MetadataArgument::Tuple(tuple) => Some(&tuple.operands),
            MetadataArgument::Operand(MetadataOperand::Node(name)) => Some(&module.metadata(name)?.operands),
            MetadataArgument::Operand(_) => None,
        }
    }

    /// A string such as `!"round.dynamic"`. Anything else gives an empty one.
    pub(crate) fn text(&self) -> &str {
        let MetadataArgument::Operand(MetadataOperand::Text(text)) = self else { return "" };
        str::from_utf8(text).unwrap_or_default()
    }
}

pub(crate) struct FunctionHeader<'a> {
    pub(crate) symbol: Header,
    pub(crate) name: (&'a str, TextRange),
    /// What [`crate::Module`] knows it by.
    pub(crate) key: Cow<'a, [u8]>,
    pub(crate) result: Ty,
    pub(crate) result_attributes: ParamAttributes,
    pub(crate) params: Vec<HeaderParam<'a>>,
    pub(crate) is_variadic: bool,
    pub(crate) is_only_for_inlining: bool,
    pub(crate) attributes: AttributeGroup,
    pub(crate) personality: Option<(Operand<'a>, TextRange)>,
}

pub(crate) struct HeaderParam<'a> {
    pub(crate) ty: Ty,
    pub(crate) attributes: ParamAttributes,
    pub(crate) name: Option<&'a str>,
    pub(crate) range: TextRange,
}

#[derive(Clone, Copy)]
pub(crate) struct ParamAttributes {
    pub(crate) extension: Option<Extension>,
    pub(crate) passing: Passing,
    pub(crate) align: Option<Align>,
    pub(crate) no_undef: bool,
    pub(crate) no_alias: bool,
    pub(crate) non_null: bool,
    /// What an operand of inline assembly points to.
    pub(crate) element: Option<Ty>,
    /// The type in `byval` or `sret`.
    pub(crate) pointee: Option<Ty>,
}

impl ParamAttributes {
    pub(crate) const PLAIN: ParamAttributes = ParamAttributes {
        extension: None,
        passing: Passing::Plain,
        align: None,
        no_undef: false,
        no_alias: false,
        non_null: false,
        element: None,
        pointee: None,
    };
}

/// What an `alloca` allocates, as far as the stack protector cares.
pub(crate) struct Allocation {
    pub(crate) element: Layout,
    pub(crate) has_count: bool,
}

/// The set of outcomes that a comparison such as `olt` accepts.
pub(crate) fn float_predicate(name: &str) -> Option<usize> {
    const PREDICATES: [&str; 16] = [
        "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule",
        "une", "true",
    ];
    PREDICATES.iter().position(|&predicate| predicate == name)
}

/// Why a conversion cannot go from one type to the other.
pub(crate) fn cast_fault(
    conversion: Conversion,
    any_width: bool,
    from: Type,
    to: Type,
) -> Option<&'static str> {
    use Conversion::*;
    match conversion {
        Bits => (from.total_bits() != to.total_bits()).then_some("their sizes differ"),
        _ if from.with_element(to) != to => Some("their lanes differ"),
        _ if any_width => None,
        Truncate | FloatRound => (to.bits() >= from.bits()).then_some("the result must be narrower"),
        SignExtend | ZeroExtend | ExtendNonNegative | FloatExtend => {
            (to.bits() <= from.bits()).then_some("the result must be wider")
        }
        FloatToSigned | FloatToUnsigned | SignedToFloat | UnsignedToFloat => None,
    }
}
