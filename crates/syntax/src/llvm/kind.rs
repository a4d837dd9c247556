//! The kinds of tokens and nodes, and the table that finds a word's kind.

macro_rules! syntax_kinds {
    (
        described { $($(#[$doc:meta])* $described:ident = $description:literal,)* }
        keywords { $($keyword:ident = $spelling:literal,)* }
        classes { $($(#[$class_doc:meta])* $class:ident = [$($member:literal)*],)* }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum SyntaxKind {
            $($(#[$doc])* $described,)*
            $($keyword,)*
            $($(#[$class_doc])* $class,)*
        }

        const WORDS: &[(&str, SyntaxKind)] =
            &[$(($spelling, SyntaxKind::$keyword),)* $($(($member, SyntaxKind::$class),)*)*];

        impl SyntaxKind {
            pub(super) const ALL: &[SyntaxKind] =
                &[$(SyntaxKind::$described,)* $(SyntaxKind::$keyword,)* $(SyntaxKind::$class,)*];

            /// What a message calls it.
            pub fn description(self) -> &'static str {
                match self {
                    $(SyntaxKind::$described => $description,)*
                    $(SyntaxKind::$keyword => concat!("`", $spelling, "`"),)*
                    $(SyntaxKind::$class)|* => "a keyword",
                }
            }
        }
    };
}

syntax_kinds! {
    described {
        ItemNode = "an item",
        HeaderNode = "a function's header",
        BodyNode = "a function's body",
        BlockNode = "a block",
        InstructionNode = "an instruction",
        /// A debug record, or a call of one of the `llvm.dbg` intrinsics.
        DebugNode = "a debug record",

        /// Stands past the last token.
        End = "nothing more",
        Whitespace = "white space",
        Comment = "a comment",
        UnclosedComment = "a comment with no closing `*/`",
        UnclosedString = "a string with no closing quote",
        /// In a skeleton, the text between labels.
        Unparsed = "text",
        /// A character that starts no token.
        Stray = "a stray character",
        /// A word that is no keyword.
        Word = "a word",
        LocalName = "a name such as `%x`",
        GlobalName = "a name such as `@x`",
        ComdatName = "a name such as `$x`",
        MetadataName = "a name such as `!0`",
        GroupName = "a name such as `#0`",
        SummaryName = "a name such as `^0`",
        /// Such as `#dbg_value`.
        RecordName = "a debug record",
        /// A block's label or a metadata field's name, with its colon.
        Label = "a label",
        Integer = "an integer",
        Float = "a floating-point number",
        Quoted = "a string",
        IntType = "an integer type",
        Equals = "`=`",
        Comma = "`,`",
        Star = "`*`",
        Bang = "`!`",
        Bar = "`|`",
        Colon = "`:`",
        Ellipsis = "`...`",
        OpenParen = "`(`",
        CloseParen = "`)`",
        OpenBracket = "`[`",
        CloseBracket = "`]`",
        OpenBrace = "`{`",
        CloseBrace = "`}`",
        OpenAngle = "`<`",
        CloseAngle = "`>`",
    }
    keywords {
        // Opcodes, the terminators first. The predicates below rely on this order.
        Ret = "ret", Br = "br", Switch = "switch", IndirectBr = "indirectbr", Invoke = "invoke",
        CallBr = "callbr", Resume = "resume", Unreachable = "unreachable", CatchSwitch = "catchswitch",
        CatchRet = "catchret", CleanupRet = "cleanupret", FNeg = "fneg", Add = "add", FAdd = "fadd",
        Sub = "sub", FSub = "fsub", Mul = "mul", FMul = "fmul", UDiv = "udiv", SDiv = "sdiv", FDiv = "fdiv",
        URem = "urem", SRem = "srem", FRem = "frem", Shl = "shl", LShr = "lshr", AShr = "ashr", And = "and",
        Or = "or", Xor = "xor", Trunc = "trunc", ZExt = "zext", SExt = "sext", FpTrunc = "fptrunc",
        FpExt = "fpext", FpToUi = "fptoui", FpToSi = "fptosi", UiToFp = "uitofp", SiToFp = "sitofp",
        PtrToInt = "ptrtoint", PtrToAddr = "ptrtoaddr", IntToPtr = "inttoptr", Bitcast = "bitcast",
        AddrSpaceCast = "addrspacecast", ExtractElement = "extractelement", InsertElement = "insertelement",
        ShuffleVector = "shufflevector", ExtractValue = "extractvalue", InsertValue = "insertvalue",
        Alloca = "alloca", Load = "load", Store = "store", Fence = "fence", CmpXchg = "cmpxchg",
        AtomicRmw = "atomicrmw", GetElementPtr = "getelementptr", ICmp = "icmp", FCmp = "fcmp", Phi = "phi",
        Select = "select", Freeze = "freeze", Call = "call", VaArg = "va_arg", LandingPad = "landingpad",
        CatchPad = "catchpad", CleanupPad = "cleanuppad",
        // Items.
        Define = "define", Declare = "declare", Attributes = "attributes", Target = "target",
        Triple = "triple", DataLayout = "datalayout", SourceFilename = "source_filename", Module = "module",
        Asm = "asm", Type = "type", Opaque = "opaque", Comdat = "comdat", Global = "global",
        Constant = "constant", Alias = "alias", IFunc = "ifunc", Distinct = "distinct",
        UseListOrder = "uselistorder", UseListOrderBb = "uselistorder_bb",
        // Symbols.
        Private = "private", Internal = "internal", AvailableExternally = "available_externally",
        LinkOnce = "linkonce", LinkOnceOdr = "linkonce_odr", Weak = "weak", WeakOdr = "weak_odr",
        Common = "common", Appending = "appending", ExternWeak = "extern_weak", External = "external",
        DefaultVisibility = "default", Hidden = "hidden", Protected = "protected", DsoLocal = "dso_local",
        DsoPreemptable = "dso_preemptable", ThreadLocal = "thread_local", UnnamedAddr = "unnamed_addr",
        LocalUnnamedAddr = "local_unnamed_addr", ExternallyInitialized = "externally_initialized",
        Section = "section", Partition = "partition", CodeModel = "code_model", Personality = "personality",
        Prefix = "prefix", Prologue = "prologue", Gc = "gc", Cc = "cc",
        // Types.
        VoidType = "void", HalfType = "half", FloatType = "float", DoubleType = "double", Fp128Type = "fp128",
        PtrType = "ptr", LabelType = "label", MetadataType = "metadata", TokenType = "token",
        AddrSpace = "addrspace", X = "x", Vscale = "vscale",
        // Constants.
        True = "true", False = "false", Null = "null", NoneValue = "none", Undef = "undef", Poison = "poison",
        ZeroInitializer = "zeroinitializer", C = "c", Splat = "splat", BlockAddress = "blockaddress",
        DsoLocalEquivalent = "dso_local_equivalent", NoCfi = "no_cfi",
        // Within instructions.
        Tail = "tail", MustTail = "musttail", NoTail = "notail", To = "to", Unwind = "unwind",
        Cleanup = "cleanup", Catch = "catch", Filter = "filter", Align = "align", Volatile = "volatile",
        Atomic = "atomic", SyncScope = "syncscope", Nuw = "nuw", Nsw = "nsw", Disjoint = "disjoint",
        Exact = "exact", NonNeg = "nneg", InBounds = "inbounds", InRange = "inrange",
        // Attributes that change the code.
        SignExt = "signext", ZeroExt = "zeroext", InReg = "inreg", ByVal = "byval", Sret = "sret",
        Nest = "nest", ElementType = "elementtype", InAlloca = "inalloca", Preallocated = "preallocated",
        Cold = "cold", Naked = "naked", NoUnwind = "nounwind", UwTable = "uwtable", OptNone = "optnone",
        OptSize = "optsize", MinSize = "minsize", ReturnsTwice = "returns_twice", Ssp = "ssp",
        SspStrong = "sspstrong", SspReq = "sspreq", AlwaysInline = "alwaysinline", NoInline = "noinline",
    }
    classes {
        /// A promise about an operation that the back end has no use for.
        Flag = [
            "nusw" "samesign" "nnan" "ninf" "nsz" "arcp" "contract" "afn" "reassoc" "fast"
        ],
        /// An attribute that does not change the code.
        Attribute = [
            "alignstack" "allocalign" "allockind" "allocptr" "allocsize" "argmemonly" "builtin"
            "byref" "captures" "convergent" "coro_elide_safe" "coro_only_destroy_when_complete"
            "dead_on_return" "dead_on_unwind" "denormal_fpenv" "dereferenceable" "dereferenceable_or_null"
            "disable_sanitizer_instrumentation" "dllexport" "dllimport" "fn_ret_thunk_extern" "hot"
            "hybrid_patchable" "immarg" "inaccessiblemem_or_argmemonly" "inaccessiblememonly" "initializes"
            "inlinehint" "jumptable" "memory" "mustprogress" "no_sanitize_address" "no_sanitize_hwaddress"
            "noalias" "nobuiltin" "nocallback" "nocapture" "nocf_check" "nocreateundeforpoison"
            "nodivergencesource" "noduplicate" "noext" "nofpclass" "nofree" "noimplicitfloat"
            "nomerge" "nonlazybind" "nonnull" "nooutline" "noprofile" "norecurse" "noredzone" "noreturn"
            "nosanitize_bounds" "nosanitize_coverage" "nosync" "noundef" "null_pointer_is_valid" "optdebug"
            "optforfuzzing" "presplitcoroutine" "range" "readnone" "readonly" "returned" "sanitize_address"
            "sanitize_address_dyninit" "sanitize_alloc_token" "sanitize_hwaddress" "sanitize_memory"
            "sanitize_memtag" "sanitize_numerical_stability" "sanitize_realtime" "sanitize_realtime_blocking"
            "sanitize_thread" "sanitize_type" "skipprofile" "speculatable" "speculative_load_hardening"
            "strictfp" "swiftself" "vscale_range" "willreturn" "writable" "writeonly"
        ],
        /// A calling convention. All of these are the C convention on SPARC.
        Convention = [
            "ccc" "fastcc" "coldcc" "tailcc" "swiftcc" "preserve_mostcc" "preserve_allcc" "preserve_nonecc"
            "cxx_fast_tlscc"
        ],
        /// A type that only other machines have.
        ForeignType = [
            "bfloat" "x86_fp80" "ppc_fp128" "x86_amx" "x86_mmx"
        ],
        /// One of a set of words that a single place in the grammar chooses from.
        Choice = [
            "eq" "ne" "ugt" "uge" "ult" "ule" "sgt" "sge" "slt" "sle" "oeq" "ogt" "oge" "olt" "ole" "one"
            "ord" "ueq" "une" "uno" "unordered" "monotonic" "acquire" "release" "acq_rel" "seq_cst" "xchg"
            "nand" "max" "min" "umax" "umin" "fmax" "fmin" "fmaximum" "fminimum" "uinc_wrap" "udec_wrap"
            "usub_cond" "usub_sat" "localdynamic" "initialexec" "localexec" "any" "exactmatch" "largest"
            "nodeduplicate" "samesize" "sideeffect" "inteldialect"
        ],
    }
}

impl SyntaxKind {
    pub fn keywords() -> impl Iterator<Item = (&'static str, SyntaxKind)> {
        WORDS.iter().copied()
    }

    /// Whether it is a type all by itself.
    #[inline]
    pub fn is_type(self) -> bool {
        use SyntaxKind::*;
        (VoidType..=TokenType).contains(&self) || matches!(self, IntType | ForeignType)
    }

    #[inline]
    pub const fn is_opcode(self) -> bool {
        SyntaxKind::Ret as u8 <= self as u8 && self as u8 <= SyntaxKind::CleanupPad as u8
    }

    #[inline]
    pub fn is_terminator(self) -> bool {
        (SyntaxKind::Ret..=SyntaxKind::CleanupRet).contains(&self)
    }

    /// Whether it is an opcode with two operands and a result of one type.
    pub fn is_binary(self) -> bool {
        (SyntaxKind::Add..=SyntaxKind::Xor).contains(&self)
    }

    #[inline]
    pub fn is_cast(self) -> bool {
        (SyntaxKind::Trunc..=SyntaxKind::AddrSpaceCast).contains(&self)
    }

    /// Whether it may stand between an opcode and its operands.
    #[inline]
    pub fn is_flag(self) -> bool {
        use SyntaxKind::*;
        matches!(self, Flag | Nuw | Nsw | Disjoint | Exact | NonNeg | InBounds)
    }

    #[inline]
    pub fn is_tail_marker(self) -> bool {
        matches!(self, SyntaxKind::Tail | SyntaxKind::MustTail | SyntaxKind::NoTail)
    }

    pub fn opens_group(self) -> bool {
        use SyntaxKind::*;
        matches!(self, OpenParen | OpenBracket | OpenBrace | OpenAngle)
    }

    pub fn closes_group(self) -> bool {
        use SyntaxKind::*;
        matches!(self, CloseParen | CloseBracket | CloseBrace | CloseAngle)
    }

    /// The kind of a word that is not empty.
    #[inline]
    pub(super) fn of_word(word: &[u8]) -> SyntaxKind {
        let mut slot = first_slot(word);
        while let Some(&(spelling, kind)) = WORDS.get(usize::from(WORD_SLOTS[slot])) {
            if spelling.as_bytes() == word {
                return kind;
            }
            slot = (slot + 1) % SLOT_COUNT;
        }
        SyntaxKind::Word
    }

    /// The keyword in the first `length` bytes, which are fewer than all. It compares them as one number.
    #[inline(always)]
    pub(super) fn of_short_word(window: &[u8; 16], length: usize) -> Option<SyntaxKind> {
        let word = u128::from_le_bytes(*window) & LOW_BYTES[length];
        let mut slot = first_slot(&window[..length]);
        loop {
            let &(packed, kind) = PACKED_WORDS.get(usize::from(WORD_SLOTS[slot]))?;
            if packed == word {
                return Some(kind);
            }
            slot = (slot + 1) % SLOT_COUNT;
        }
    }
}

const SLOT_COUNT: usize = 4096;

/// A hash table of positions in `WORDS`, with linear probing. Half of all tokens are words, and a `match` on
/// this many strings is a long chain of comparisons.
static WORD_SLOTS: [u16; SLOT_COUNT] = {
    let mut slots = [u16::MAX; SLOT_COUNT];
    let mut position = 0;
    while position < WORDS.len() {
        let mut slot = first_slot(WORDS[position].0.as_bytes());
        while slots[slot] != u16::MAX {
            slot = (slot + 1) % SLOT_COUNT;
        }
        slots[slot] = position as u16;
        position += 1;
    }
    slots
};

/// The first 16 bytes of each of `WORDS`, padded with zeros.
static PACKED_WORDS: [(u128, SyntaxKind); WORDS.len()] = {
    let mut packed = [(0, SyntaxKind::Word); WORDS.len()];
    let mut position = 0;
    while position < WORDS.len() {
        let (word, mut byte) = (WORDS[position].0.as_bytes(), 0);
        while byte < word.len() && byte < 16 {
            packed[position].0 |= (word[byte] as u128) << (8 * byte);
            byte += 1;
        }
        packed[position].1 = WORDS[position].1;
        position += 1;
    }
    packed
};

static LOW_BYTES: [u128; 16] = {
    let (mut masks, mut length) = ([0; 16], 0);
    while length < masks.len() {
        masks[length] = (1 << (8 * length)) - 1;
        length += 1;
    }
    masks
};

#[inline(always)]
const fn first_slot(word: &[u8]) -> usize {
    let sample = [word[0], word[word.len() / 2], word[word.len() - 1], word.len() as u8];
    (u32::from_le_bytes(sample).wrapping_mul(0x9e37_79b1) >> (32 - SLOT_COUNT.ilog2())) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_word_has_its_own_kind() {
        for &(spelling, kind) in WORDS {
            assert_eq!(SyntaxKind::of_word(spelling.as_bytes()), kind, "{spelling}");
            let padded = format!("{spelling:16}");
            let lexed: Vec<_> = crate::llvm::tokens(&padded).map(|token| token.kind).collect();
            assert_eq!(lexed, [kind], "{spelling}");
        }
        assert_eq!(SyntaxKind::of_word(b"adds"), SyntaxKind::Word);
    }
}
