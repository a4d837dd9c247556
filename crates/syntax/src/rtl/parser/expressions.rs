//! Expressions. Each rule gives the height of its tree, since a long chain is deep without any recursion here.

use super::{BRACKETS, PARENS, Parsed, Parser};
use crate::rtl::RESERVED;
use crate::rtl::SyntaxKind::*;
use crate::rtl::lexer::Token;

const COMPARISON: u8 = 3;

/// As in Rust.
fn precedence(sign: &str) -> Option<u8> {
    Some(match sign.trim_end_matches(char::is_alphabetic) {
        "||" => 1,
        "&&" => 2,
        "==" | "!=" | "<" | "<=" | ">" | ">=" => COMPARISON,
        "|" => 4,
        "^" => 5,
        "&" => 6,
        "<<" | ">>" => 7,
        "+" | "-" => 8,
        "*" | "/" | "%" => 9,
        _ => return None,
    })
}

impl Parser<'_> {
    pub(super) fn expressions(&mut self) -> Parsed {
        self.commas(|parser| parser.expression().map(drop))
    }

    pub(super) fn expression(&mut self) -> Parsed<u32> {
        self.nested(|parser| {
            let start = parser.checkpoint();
            let condition = parser.infix(0)?;
            if !parser.continues_with(Question) {
                return Ok(condition);
            }
            parser.node_from(start, Choice, |parser| {
                parser.bump();
                parser.join_lines();
                let if_true = parser.expression()?;
                parser.expect(Colon)?;
                parser.join_lines();
                Ok(1 + parser.expression()?.max(if_true).max(condition))
            })
        })
    }

    /// Takes the operators that bind more tightly than `floor`.
    fn infix(&mut self, floor: u8) -> Parsed<u32> {
        let start = self.checkpoint();
        let (mut height, mut last) = (self.prefix()?, 0);
        while self.continues_with(Sign)
            && let Some(level) = precedence(self.word()).filter(|&level| level > floor)
        {
            if level == COMPARISON && last == COMPARISON {
                return Err(self.fault("comparisons do not chain; put each in parentheses"));
            }
            self.within_limit(height)?;
            let right = self.node_from(start, Infix, |parser| {
                parser.bump();
                parser.join_lines();
                parser.nested(|parser| parser.infix(level))
            })?;
            (height, last) = (1 + height.max(right), level);
        }
        Ok(height)
    }

    fn prefix(&mut self) -> Parsed<u32> {
        self.require(self.continues(), "an expression")?;
        let is_literal = self.word() == "-" && self.ahead(1).kind == Number;
        if matches!(self.word(), "-" | "!" | "~") && !is_literal {
            return self.node(Prefix, |parser| {
                parser.bump();
                Ok(1 + parser.nested(Self::prefix)?)
            });
        }
        let start = self.checkpoint();
        let mut height = self.atom()?;
        while self.continues_with(OpenBracket) {
            self.within_limit(height)?;
            self.node_from(start, Index, |parser| {
                parser.bracketed(BRACKETS, |parser| {
                    parser.commas(|parser| parser.node(BitRange, Self::bit_range))
                })
            })?;
            height += 1;
        }
        Ok(height)
    }

    fn bit_range(&mut self) -> Parsed {
        self.require(self.at(Number), "the number of a bit or lane (memory is read by `mem.i64[address]`)")?;
        self.bump();
        if self.eat(Colon) { self.expect(Number) } else { Ok(()) }
    }

    fn atom(&mut self) -> Parsed<u32> {
        let is_applied = || matches!(self.ahead(1), Token { kind: OpenParen, starts_line: false, .. });
        match (self.token.kind, self.word()) {
            (Number | Character | Quoted, _) => self.leaf(Literal),
            (Sign, "-") => self.node(Literal, |parser| (0..2).for_each(|_| parser.bump())),
            (Sign, "&" | "&&") => self.node(Address, Self::address)?,
            (OpenParen, _) => return self.paren(),
            (Register, _) => self.leaf(ValueRef),
            (Word, word)
                if matches!(word, "true" | "false" | "undefined") || word.starts_with("undefined.") =>
            {
                self.node(Literal, |parser| parser.bump_as(Keyword));
            }
            (Word, "call") => return Err(self.fault("a call is a whole statement, as in `x := call f(y)`")),
            (Word, word) if RESERVED.contains(&word) => return Err(self.expected("an expression")),
            (Word, _) if self.at_memory() => return self.memory(),
            (Word, _) if is_applied() => {
                return self.node(Apply, |parser| {
                    parser.leaf(OperatorRef);
                    Ok(1 + parser.arguments()?)
                });
            }
            (Word, _) => self.leaf(ValueRef),
            _ => return Err(self.expected("an expression")),
        }
        Ok(0)
    }

    fn address(&mut self) -> Parsed {
        let is_label = self.word() == "&&";
        self.bump();
        if !is_label {
            return self.symbol_name(SymbolRef);
        } else if self.ahead(1).kind == DoubleColon {
            self.symbol_name(SymbolRef)?;
            self.bump();
        }
        self.symbol_name(LabelRef)
    }

    pub(super) fn paren(&mut self) -> Parsed<u32> {
        Ok(1 + self.node(Paren, |parser| parser.bracketed(PARENS, Self::expression))?)
    }

    pub(super) fn at_memory(&self) -> bool {
        self.word().starts_with("mem.") || self.word() == "mem" && self.ahead(1).kind == OpenBracket
    }

    pub(super) fn memory(&mut self) -> Parsed<u32> {
        if self.word() == "mem" {
            return Err(self.fault("memory needs a type, as in `mem.i64[address]`"));
        }
        self.node(Memory, |parser| {
            parser.bump_as(Keyword);
            parser.bracketed(BRACKETS, |parser| {
                let height = parser.expression()?;
                parser.opt_settings().and(Ok(1 + height))
            })
        })
    }

    pub(super) fn arguments(&mut self) -> Parsed<u32> {
        let mut height = 0;
        let mut argument = |parser: &mut Self| {
            if parser.at(Word) && parser.ahead(1).kind == Colon {
                parser.leaf(ParamRef);
                parser.bump();
            } else if parser.eat(Ellipsis) {
                return Ok(());
            }
            height = height.max(parser.expression()?);
            parser.nested(Self::passing)
        };
        self.node(Arguments, |parser| {
            parser.bracketed(PARENS, |parser| {
                parser.list(|parser| parser.node(Argument, &mut argument))?;
                parser.opt_settings()
            })
        })?;
        Ok(height)
    }

    pub(super) fn opt_settings(&mut self) -> Parsed {
        if !self.eat(Semicolon) {
            return Ok(());
        }
        self.commas(|parser| {
            parser.require(parser.at(Word), "an option")?;
            parser.node(Setting, |parser| {
                while matches!(parser.token.kind, Word | Number | Quoted) {
                    parser.bump();
                }
            });
            Ok(())
        })
    }
}
