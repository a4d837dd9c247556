//! Blocks and their statements. A statement ends with its line.

use super::{BRACKETS, PARENS, Parsed, Parser};
use crate::rtl::RESERVED;
use crate::rtl::SyntaxKind::{self, *};

type Rule<'a> = fn(&mut Parser<'a>) -> Parsed;

impl<'a> Parser<'a> {
    pub(super) fn block(&mut self) -> Parsed {
        let opening = self.token.range;
        self.require(self.continues_with(OpenBrace), "`{`")?;
        self.nested(|parser| {
            parser.node(Block, |parser| {
                parser.bump();
                parser.line(Self::annotations);
                while !parser.at(CloseBrace) && !parser.at(End) {
                    parser.join_lines();
                    parser.line(|parser| parser.statement().and_then(|()| parser.end_of_line()));
                }
                parser.join_lines();
                parser.expect(CloseBrace).map_err(|fault| fault.with_related(opening, "opened here").into())
            })
        })
    }

    /// After a fault, passes over the rest of the line and of any braces that it opens.
    fn line(&mut self, rule: impl FnOnce(&mut Self) -> Parsed) {
        let Err(fault) = rule(self) else { return };
        if self.errors.last().is_none_or(|last| last.range != fault.range) {
            self.errors.push(*fault);
        }
        let mut depth = 0_u32;
        self.skip(|token| {
            let passes = depth > 0 || !token.starts_line && token.kind != CloseBrace;
            depth = (depth + u32::from(token.kind == OpenBrace))
                .saturating_sub((token.kind == CloseBrace).into());
            passes
        });
    }

    fn end_of_line(&self) -> Parsed {
        match self.token.kind {
            _ if self.token.starts_line || self.at(CloseBrace) => Ok(()),
            Semicolon => Err(self.fault("a statement ends with its line, and takes no `;`")),
            _ => Err(self.expected("the end of the line")),
        }
    }

    fn statement(&mut self) -> Parsed {
        let (next, after_next) = (self.ahead(1), self.ahead(2));
        let is_place = matches!(next.kind, Colon | Becomes | Comma | Equals) && !next.starts_line;
        let ends_label = after_next.starts_line || matches!(after_next.kind, AnnotationName | CloseBrace);
        // An operator may be called `break`.
        let is_alone = next.starts_line || next.kind != OpenParen;
        let (kind, rule): (SyntaxKind, Rule) = match self.word() {
            _ if self.at(Word) && is_place && next.kind == Colon && ends_label => (Label, Self::label),
            _ if self.at(AnnotationName) => (Nothing, |_| Ok(())),
            _ if is_place => (Transfer, Self::transfer),
            "if" => return self.nested(|parser| parser.node(If, Self::conditional)),
            "while" => (While, Self::repetition),
            "goto" => (Goto, Self::goto),
            "switch" => (Switch, Self::switch),
            "return" => (Return, Self::returned),
            "break" if is_alone => (Break, |_| Ok(())),
            "continue" if is_alone => (Continue, |_| Ok(())),
            "unreachable" => (Unreachable, |_| Ok(())),
            "nothing" => (Nothing, |_| Ok(())),
            "asm" => (Asm, Self::asm),
            "cell" => (CellDeclaration, |parser| parser.commas(Self::binding)),
            "slot" => (SlotDeclaration, Self::slot),
            "guard" => (SlotDeclaration, |parser| parser.expect_keyword("slot").and_then(|()| parser.slot())),
            "label" => (LabelExport, Self::label_export),
            "personality" => (Personality, |parser| parser.expression().map(drop)),
            "catch_types" => (CatchTypes, Self::expressions),
            "landing" => (Landing, Self::landing),
            "else" => return Err(self.fault("`else` follows the `}` or the label of an `if`, on its line")),
            _ => (Transfer, Self::transfer),
        };
        self.node(kind, |parser| {
            if parser.at(Word) && !matches!(kind, Label | Transfer) {
                parser.bump_as(Keyword);
            }
            rule(parser)?;
            parser.annotations()
        })
    }

    fn label(&mut self) -> Parsed {
        self.unreserved(Name)?;
        self.expect(Colon)
    }

    fn label_ref(&mut self) -> Parsed {
        self.local_name(LabelRef, "a label")
    }

    fn transfer(&mut self) -> Parsed {
        let is_effect = self.word() == "call" || self.at(Word) && self.ahead(1).kind == OpenParen;
        if !is_effect {
            self.require(self.at(Word) || self.at(Register), "a statement")?;
            self.node(Places, |parser| parser.commas(Self::place))?;
            if self.continues_with(Equals) {
                return Err(self.fault("assignment is written `:=`"));
            }
            self.expect(Becomes)?;
            self.join_lines();
        }
        if self.word() == "call" { self.node(Call, Self::call) } else { self.expressions() }
    }

    fn place(&mut self) -> Parsed {
        match self.token.kind {
            _ if self.at_memory() => self.memory().map(drop),
            Word | Register if self.ahead(1).kind == Colon => self.binding(),
            Word | Register => self.unreserved(ValueRef),
            _ => Err(self.expected("a cell or memory")),
        }
    }

    fn binding(&mut self) -> Parsed {
        self.node(Binding, |parser| {
            if parser.continues_with(Register) {
                parser.leaf(Name)
            } else {
                parser.local_name(Name, "a cell")?
            }
            parser.expect(Colon)?;
            if RESERVED.contains(&parser.word()) {
                return Err(parser.fault("expected a type; a label has a line to itself"));
            }
            parser.ty()?;
            parser.annotations()
        })
    }

    fn call(&mut self) -> Parsed {
        self.bump_as(Keyword);
        if self.continues_with(OpenParen) { self.paren().map(drop) } else { self.symbol_name(SymbolRef) }?;
        self.arguments()?;
        self.opt_results()?;
        if self.eat_keyword("goto") {
            self.label_ref()?;
            self.require(self.word() == "unwind" && self.continues(), "`unwind`")?;
        }
        if self.word() != "unwind" || !self.continues() {
            return Ok(());
        }
        self.node(Unwind, |parser| {
            parser.bump_as(Keyword);
            parser.label_ref()?;
            parser.expect_keyword("by")?;
            parser.local_name(LandingRef, "a landing")
        })
    }

    fn conditional(&mut self) -> Parsed {
        self.bump_as(Keyword);
        self.condition()?;
        if self.eat_keyword("goto") {
            self.label_ref()?;
            if self.eat_keyword("else") {
                self.expect_keyword("goto")?;
                self.label_ref()?;
            }
            return self.annotations();
        }
        self.annotations()?;
        self.require(self.continues_with(OpenBrace), "`goto` or `{`")?;
        self.block()?;
        if self.word() != "else" {
            return Ok(());
        }
        self.bump_as(Keyword);
        if self.word() == "if" {
            self.nested(|parser| parser.node(If, Self::conditional))
        } else {
            self.block()
        }
    }

    fn repetition(&mut self) -> Parsed {
        self.condition()?;
        self.annotations()?;
        self.block()
    }

    fn condition(&mut self) -> Parsed {
        self.expression()?;
        if self.continues_with(Equals) { Err(self.fault("equality is written `==`")) } else { Ok(()) }
    }

    fn goto(&mut self) -> Parsed {
        if !self.continues_with(OpenParen) {
            return self.label_ref();
        }
        self.paren()?;
        self.expect_keyword("in")?;
        if self.continues_with(Word) { self.commas(Self::label_ref) } else { Ok(()) }
    }

    fn switch(&mut self) -> Parsed {
        self.expression()?;
        let opening = self.token.range;
        self.expect(OpenBrace)?;
        while !self.at(CloseBrace) && !self.at(End) {
            self.join_lines();
            self.line(|parser| parser.node(Case, Self::case).and_then(|()| parser.end_of_line()));
        }
        self.join_lines();
        self.expect(CloseBrace).map_err(|fault| fault.with_related(opening, "opened here").into())
    }

    fn case(&mut self) -> Parsed {
        if !self.eat_keyword("else") {
            self.expressions()?;
        }
        self.expect_keyword("goto")?;
        self.label_ref()
    }

    fn returned(&mut self) -> Parsed {
        let has_values =
            self.continues() && !matches!(self.token.kind, AnnotationName | CloseBrace | Semicolon);
        if has_values { self.expressions() } else { Ok(()) }
    }

    fn asm(&mut self) -> Parsed {
        self.node(Arguments, |parser| {
            parser.bracketed(PARENS, |parser| {
                parser.expect(Quoted)?;
                if parser.eat(Comma) {
                    parser.list(|parser| parser.node(AsmOperand, Self::asm_operand))?;
                }
                parser.opt_settings()
            })
        })?;
        if self.eat_keyword("goto") { self.label_ref() } else { Ok(()) }
    }

    fn asm_operand(&mut self) -> Parsed {
        let word = self.word();
        let is_known =
            ["in", "tied", "out", "early_out", "mem", "goto"].iter().any(|word| self.eat_keyword(word));
        self.require(is_known, "`in`, `out`, `early_out`, `tied`, `mem` or `goto`")?;
        match word {
            "goto" => return self.label_ref(),
            "mem" => return self.bracketed(BRACKETS, Self::expression).map(drop),
            _ => {
                self.bracketed(PARENS, |parser| parser.expect(if word == "tied" { Number } else { Quoted }))?
            }
        }
        if word.ends_with("out") { self.place() } else { self.expression().map(drop) }
    }

    fn slot(&mut self) -> Parsed {
        self.local_name(Name, "a slot")?;
        self.bracketed(BRACKETS, Self::expression)?;
        if self.word() == "align" && self.continues() {
            self.node(Setting, |parser| {
                parser.bump();
                parser.expect(Number)
            })?;
        }
        Ok(())
    }

    fn label_export(&mut self) -> Parsed {
        self.label_ref()?;
        self.expect_keyword("as")?;
        self.symbol_name(Name)
    }

    fn landing(&mut self) -> Parsed {
        self.local_name(Name, "a name")?;
        self.node(Places, |parser| parser.bracketed(PARENS, |parser| parser.commas(Self::place)))?;
        if self.continues_with(Word) { self.expressions() } else { Ok(()) }
    }
}
