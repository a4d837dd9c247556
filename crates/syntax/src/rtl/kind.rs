//! The kinds of tokens and nodes, and the words that the grammar knows.

/// No cell, slot or label may have these names. Every other word is a keyword only in its place.
pub const RESERVED: [&str; 15] = [
    "as",
    "asm",
    "by",
    "call",
    "else",
    "false",
    "goto",
    "if",
    "in",
    "return",
    "switch",
    "true",
    "undefined",
    "unwind",
    "while",
];

/// What may come before the keyword of an item.
pub const MODIFIERS: [&str; 11] = [
    "export",
    "extern",
    "weak",
    "common",
    "private",
    "hidden",
    "protected",
    "const",
    "thread_local",
    "alias",
    "indirect",
];

macro_rules! syntax_kinds {
    (
        tokens { $($(#[$token_doc:meta])* $token:ident = $description:literal,)* }
        nodes { $($(#[$node_doc:meta])* $node:ident,)* }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum SyntaxKind {
            $($(#[$token_doc])* $token,)*
            $($(#[$node_doc])* $node,)*
        }

        impl SyntaxKind {
            pub(super) const ALL: &[SyntaxKind] = &[$(SyntaxKind::$token,)* $(SyntaxKind::$node,)*];

            /// What a message calls a token.
            pub(super) fn description(self) -> &'static str {
                match self {
                    $(SyntaxKind::$token => $description,)*
                    $(SyntaxKind::$node => stringify!($node),)*
                }
            }
        }
    };
}

syntax_kinds! {
    tokens {
        Whitespace = "a space",
        Comment = "a comment",
        /// Letters, digits, `_`, `.` and `$`, as in `mem.i64` or `.str.1`.
        Word = "a name",
        /// A word that the parser took for a part of the grammar.
        Keyword = "a keyword",
        Number = "a number",
        Character = "a character",
        Quoted = "a string",
        UnclosedString = "a string that is not closed on its line",
        Register = "a register, such as `%l3`",
        AnnotationName = "an annotation",
        /// An operator's sign, with any letters that belong to it, as in `<=u`.
        Sign = "an operator",
        Becomes = "`:=`",
        Equals = "`=`",
        Colon = "`:`",
        DoubleColon = "`::`",
        Semicolon = "`;`",
        Comma = "`,`",
        Question = "`?`",
        Arrow = "`->`",
        Ellipsis = "`...`",
        OpenParen = "`(`",
        CloseParen = "`)`",
        OpenBracket = "`[`",
        CloseBracket = "`]`",
        OpenBrace = "`{`",
        CloseBrace = "`}`",
        Stray = "a character that has no meaning here",
        End = "the end of the item",
    }
    nodes {
        /// Keywords, and then whichever it has of `Name Params Results Annotation* Block Value`.
        Item,
        /// What the parser passed over.
        Error,
        /// A name where it is defined.
        Name,
        /// A cell, slot or register.
        ValueRef,
        LabelRef,
        SymbolRef,
        LandingRef,
        ParamRef,
        /// A built-in or client operator.
        OperatorRef,
        Type,
        /// `Param*`
        Params,
        /// `...`, or `Name? Type (Annotation | Passing)*` with perhaps `immediate` or `operand`.
        Param,
        /// `Param*`, with no names.
        Results,
        /// A keyword such as `sext`, and perhaps `Arguments`.
        Passing,
        /// Its name, and perhaps `Tokens`.
        Annotation,
        /// Anything in balanced parentheses.
        Tokens,
        /// What follows `=`: `Argument*`, or `call SymbolRef`, or `instruction "..."`.
        Value,
        /// `(Argument | AsmOperand)* Setting*`
        Arguments,
        /// `...`, or `ParamRef?`, an expression and then `Passing*` or `Annotation*`.
        Argument,
        /// The tokens of one option after a semicolon, such as `align 4`.
        Setting,
        /// A keyword and perhaps a constraint, and then an expression, `Binding` or `LabelRef`.
        AsmOperand,
        /// `Name Type Annotation*`
        Binding,
        /// `Annotation*`, and then statements.
        Block,

        /// `Name Annotation*`
        Label,
        /// `Binding*`
        CellDeclaration,
        /// `Name Literal Setting?`
        SlotDeclaration,
        /// `LabelRef Name`
        LabelExport,
        /// `Address`
        Personality,
        /// `(Address | ValueRef)*`
        CatchTypes,
        /// `Name Places (Apply | ValueRef)*`
        Landing,
        /// `Places?`, then `Call` or expressions, then `Annotation*`, as every statement below may have.
        Transfer,
        /// `(Binding | ValueRef | Memory)*`
        Places,
        /// `(SymbolRef | Paren) Arguments Results? LabelRef? Unwind?`
        Call,
        /// `LabelRef LandingRef`
        Unwind,
        /// `Arguments LabelRef?`
        Asm,
        /// `LabelRef`, or `Paren LabelRef*`.
        Goto,
        /// A condition, and then `LabelRef LabelRef?` or `Block (Block | If)?`.
        If,
        /// A condition and `Block`.
        While,
        /// A value and `Case*`.
        Switch,
        /// `Literal* LabelRef`
        Case,
        Return,
        Break,
        Continue,
        Unreachable,
        /// `nothing`, or annotations on a line of their own.
        Nothing,

        /// A number with its minus sign, a character, a string, `true`, `false` or `undefined`.
        Literal,
        Paren,
        /// `&SymbolRef`, `&&LabelRef` or `&&SymbolRef::LabelRef`.
        Address,
        Prefix,
        Infix,
        /// `condition ? value : value`
        Choice,
        /// `OperatorRef Arguments`
        Apply,
        /// `mem.T`, an address and `Setting*`.
        Memory,
        /// An operand and `BitRange*`.
        Index,
        /// One number, or two around a colon.
        BitRange,
    }
}

impl SyntaxKind {
    pub fn is_trivia(self) -> bool {
        matches!(self, SyntaxKind::Whitespace | SyntaxKind::Comment)
    }

    /// Of a statement that does nothing where it stands.
    pub fn is_declaration(self) -> bool {
        (SyntaxKind::CellDeclaration..=SyntaxKind::Landing).contains(&self)
    }

    pub fn is_expression(self) -> bool {
        self == SyntaxKind::ValueRef || (SyntaxKind::Literal..=SyntaxKind::Index).contains(&self)
    }
}
