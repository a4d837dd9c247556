//! Parsing expressions.

use elf::RelocationKind;
use smallvec::SmallVec;

use super::sections::Place;
use super::symbols::SymbolId;
use super::{Assembler, Cursor, Result, UNIQUE, fail};

const NESTING_LIMIT: u32 = 100;

#[derive(Clone)]
pub(super) struct Expression {
    /// Operators follow their operands.
    pub terms: SmallVec<[Term; 2]>,
    pub at: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Term {
    Number(i64),
    Symbol(SymbolId),
    Place(Place),
    /// An operand of inline assembly.
    Operand(elf::Target),
    /// `%hi` and its like.
    Part(RelocationKind),
    Add,
    Subtract,
    /// An operator for numbers only. It gives `None` for a division by zero.
    Arithmetic(fn(i64, i64) -> Option<i64>),
}

/// With GNU as's precedences, which are not C's. Its comparisons give -1 for true.
/// No spelling comes after one that it starts with.
const OPERATORS: [(&str, u8, Term); 18] = [
    ("||", 1, Term::Arithmetic(|a, b| Some((a != 0 || b != 0).into()))),
    ("&&", 2, Term::Arithmetic(|a, b| Some((a != 0 && b != 0).into()))),
    ("<<", 6, Term::Arithmetic(|a, b| Some(if (0..64).contains(&b) { a << b } else { 0 }))),
    (">>", 6, Term::Arithmetic(|a, b| Some(if (0..64).contains(&b) { (a as u64 >> b) as i64 } else { 0 }))),
    ("==", 3, Term::Arithmetic(|a, b| Some(-i64::from(a == b)))),
    ("<>", 3, Term::Arithmetic(|a, b| Some(-i64::from(a != b)))),
    ("<=", 3, Term::Arithmetic(|a, b| Some(-i64::from(a <= b)))),
    (">=", 3, Term::Arithmetic(|a, b| Some(-i64::from(a >= b)))),
    ("<", 3, Term::Arithmetic(|a, b| Some(-i64::from(a < b)))),
    (">", 3, Term::Arithmetic(|a, b| Some(-i64::from(a > b)))),
    ("+", 4, Term::Add),
    ("-", 4, Term::Subtract),
    ("|", 5, Term::Arithmetic(|a, b| Some(a | b))),
    ("&", 5, Term::Arithmetic(|a, b| Some(a & b))),
    ("^", 5, Term::Arithmetic(|a, b| Some(a ^ b))),
    ("*", 6, Term::Arithmetic(|a, b| Some(a.wrapping_mul(b)))),
    ("/", 6, Term::Arithmetic(|a, b| (b != 0).then(|| a.wrapping_div(b)))),
    ("%", 6, Term::Arithmetic(|a, b| (b != 0).then(|| a.wrapping_rem(b)))),
];

/// What may follow a `#`: the masks of `membar`, the functions of `prefetch` and V9's address spaces.
#[rustfmt::skip]
const NAMED_NUMBERS: &[(&str, i64)] = &[
    ("LoadLoad", 1), ("StoreLoad", 2), ("LoadStore", 4), ("StoreStore", 8),
    ("Lookaside", 16), ("MemIssue", 32), ("Sync", 64),

    ("n_reads", 0), ("one_read", 1), ("n_writes", 2), ("one_write", 3), ("page", 4), ("invalidate", 16),
    ("unified", 17), ("n_reads_strong", 20), ("one_read_strong", 21), ("n_writes_strong", 22),
    ("one_write_strong", 23),

    ("ASI_N", 0x04), ("ASI_NUCLEUS", 0x04), ("ASI_N_L", 0x0c), ("ASI_NUCLEUS_LITTLE", 0x0c),
    ("ASI_AIUP", 0x10), ("ASI_AS_IF_USER_PRIMARY", 0x10), ("ASI_AIUS", 0x11), ("ASI_AS_IF_USER_SECONDARY", 0x11),
    ("ASI_AIUP_L", 0x18), ("ASI_AS_IF_USER_PRIMARY_LITTLE", 0x18),
    ("ASI_AIUS_L", 0x19), ("ASI_AS_IF_USER_SECONDARY_LITTLE", 0x19),
    ("ASI_P", 0x80), ("ASI_PRIMARY", 0x80), ("ASI_S", 0x81), ("ASI_SECONDARY", 0x81),
    ("ASI_PNF", 0x82), ("ASI_PRIMARY_NOFAULT", 0x82), ("ASI_SNF", 0x83), ("ASI_SECONDARY_NOFAULT", 0x83),
    ("ASI_P_L", 0x88), ("ASI_PRIMARY_LITTLE", 0x88), ("ASI_S_L", 0x89), ("ASI_SECONDARY_LITTLE", 0x89),
    ("ASI_PNF_L", 0x8a), ("ASI_PRIMARY_NOFAULT_LITTLE", 0x8a),
    ("ASI_SNF_L", 0x8b), ("ASI_SECONDARY_NOFAULT_LITTLE", 0x8b),
    ("ASI_BLK_P", 0xf0), ("ASI_BLK_S", 0xf1), ("ASI_BLK_PL", 0xf8), ("ASI_BLK_SL", 0xf9),
    ("ASI_BLK_AIUP", 0x70), ("ASI_BLK_AIUS", 0x71), ("ASI_BLK_COMMIT_P", 0xe0), ("ASI_BLK_COMMIT_S", 0xe1),
    ("ASI_BLK_INIT_QUAD_LDD_P", 0xe2), ("ASI_REAL", 0x14), ("ASI_REAL_IO", 0x15),
    ("ASI_FL8_P", 0xd0), ("ASI_FL8_S", 0xd1), ("ASI_FL16_P", 0xd2), ("ASI_FL16_S", 0xd3),
    ("ASI_PST8_P", 0xc0), ("ASI_PST16_P", 0xc2), ("ASI_PST32_P", 0xc4),
    ("ASI_TWINX_AIUP", 0x22), ("ASI_TWINX_AIUS", 0x23), ("ASI_TWINX_REAL", 0x26), ("ASI_TWINX_N", 0x27),
    ("ASI_TWINX_AIUP_L", 0x2a), ("ASI_TWINX_AIUS_L", 0x2b), ("ASI_TWINX_REAL_L", 0x2e), ("ASI_TWINX_NL", 0x2f),
    ("ASI_TWINX_P", 0xe2), ("ASI_TWINX_S", 0xe3), ("ASI_TWINX_PL", 0xea), ("ASI_TWINX_SL", 0xeb),
];

/// The relocation that an operator such as `hi` stands for in absolute code.
pub(super) fn relocation_operator(name: &str) -> Option<RelocationKind> {
    match name {
        "uhi" => Some(RelocationKind::Hh22),
        "l34" => Some(RelocationKind::L44),
        "ulo" => Some(RelocationKind::Hm10),
        _ => RelocationKind::ALL.iter().copied().find(|kind| kind.operator() == Some(name)),
    }
}

impl Assembler<'_> {
    /// It ends before a `+` that adds a register.
    pub(super) fn expression(&mut self, text: &mut Cursor) -> Result<Expression> {
        let mut expression = Expression { terms: SmallVec::new(), at: text.offset() };
        self.operation(text, &mut expression, 0, 0)?;
        Ok(expression)
    }

    /// An expression whose value is known by now.
    pub(super) fn number(&mut self, text: &mut Cursor) -> Result<i64> {
        let expression = self.expression(text)?;
        self.known_number(&expression)
    }

    pub(super) fn number_in(&mut self, text: &mut Cursor, least: i64, most: i64) -> Result<i64> {
        let at = text.offset();
        match self.number(text)? {
            number if (least..=most).contains(&number) => Ok(number),
            number => fail(at, format!("{number} is not between {least} and {most}")),
        }
    }

    /// Takes the operators whose precedence is above the floor.
    fn operation(&mut self, text: &mut Cursor, out: &mut Expression, floor: u8, depth: u32) -> Result<()> {
        self.operand(text, out, depth)?;
        while let Some(&(spelling, precedence, term)) =
            OPERATORS.iter().find(|(spelling, ..)| text.rest().starts_with(spelling))
        {
            let mut after = *text;
            after.eat(spelling);
            if precedence <= floor || { after }.register().is_some() {
                break;
            }
            *text = after;
            self.operation(text, out, precedence, depth + 1)?;
            out.terms.push(term);
        }
        Ok(())
    }

    fn operand(&mut self, text: &mut Cursor, out: &mut Expression, depth: u32) -> Result<()> {
        let start = *text;
        if depth > NESTING_LIMIT {
            return fail(start.offset(), format!("an expression may nest only {NESTING_LIMIT} deep"));
        }
        if text.eat("(") {
            self.operation(text, out, 0, depth + 1)?;
            return text.expect(")");
        }
        if text.eat("+") {
            return self.operand(text, out, depth + 1);
        }
        let term = if text.eat("-") || text.eat("~") {
            out.terms.push(Term::Number(if start.rest().starts_with('-') { 0 } else { -1 }));
            self.operand(text, out, depth + 1)?;
            Term::Subtract
        } else if let Some(name) = text.word_after("%") {
            match relocation_operator(name) {
                Some(kind) if text.rest().starts_with('(') => {
                    self.operand(text, out, depth + 1)?;
                    Term::Part(kind)
                }
                _ => return fail(start.offset(), format!("`%{name}` cannot be used here")),
            }
        } else {
            self.leaf(text)?
        };
        out.terms.push(term);
        Ok(())
    }

    fn leaf(&mut self, text: &mut Cursor) -> Result<Term> {
        let mut start = *text;
        let unknown = |what: &str, word: &str| fail(start.offset(), format!("`{word}` is not {what}"));
        if let Some(name) = text.word_after("#") {
            let known = NAMED_NUMBERS.iter().find(|(other, _)| *other == name);
            return known
                .map_or_else(|| unknown("a known constant", name), |&(_, number)| Ok(Term::Number(number)));
        }
        if self.is_inline && text.eat("{") {
            let Some(target) = inline_operand(text.word()) else { return start.expected("an expression") };
            return text.expect("}").map(|()| Term::Operand(target));
        }
        match text.rest().bytes().next() {
            Some(b'\'') => Ok(Term::Number(text.character()?.into())),
            Some(b'"') => Ok(Term::Symbol(self.symbols.named(text.name()?))),
            Some(b'0'..=b'9') => {
                let word = text.word();
                let label = |direction| word.strip_suffix(direction)?.parse().ok();
                match (label('b'), label('f'), integer(word)) {
                    (.., Some(_)) if word.contains(UNIQUE) => {
                        fail(start.offset(), "`%=` can be part of a name, but not of a number")
                    }
                    (.., Some(number)) => Ok(Term::Number(number)),
                    (Some(label), ..) => match self.symbols.previous(label) {
                        Some(place) => Ok(Term::Place(place)),
                        None => fail(start.offset(), format!("no label `{label}` comes before this")),
                    },
                    (_, Some(label), _) => Ok(Term::Symbol(self.symbols.next(label))),
                    _ => unknown("a number of at most 64 bits", word),
                }
            }
            _ => match text.word() {
                "" => start.expected("an expression"),
                "." => Ok(Term::Place(self.streams.here())),
                _ => Ok(Term::Symbol(self.symbols.named(start.name()?))),
            },
        }
    }
}

pub(super) fn inline_operand(word: &str) -> Option<elf::Target> {
    match word.strip_prefix("sym") {
        Some(number) => Some(elf::Target::Symbol(rtl::Symbol::new(number.parse::<u32>().ok()? as usize))),
        None => Some(elf::Target::Label(word.strip_prefix("label")?.parse().ok()?)),
    }
}

/// C's suffixes are allowed, since constants often come from macros that C shares.
fn integer(word: &str) -> Option<i64> {
    let word = word.trim_end_matches(['u', 'U', 'l', 'L']);
    let (radix, digits) = match word.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &word[2..]),
        [b'0', b'b' | b'B', ..] => (2, &word[2..]),
        [b'0', ..] => (8, word),
        _ => (10, word),
    };
    u64::from_str_radix(digits, radix).ok().map(|number| number as i64)
}
