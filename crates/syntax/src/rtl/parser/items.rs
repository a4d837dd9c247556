//! Items, signatures and annotations.

use super::{BRACES, PARENS, Parsed, Parser};
use crate::rtl::MODIFIERS;
use crate::rtl::SyntaxKind::*;

const PASSING: [&str; 7] = ["sext", "zext", "noext", "packed", "static_chain", "result_address", "copied"];

impl Parser<'_> {
    pub(super) fn item(&mut self) -> Parsed {
        self.join_lines();
        if self.at(AnnotationName) {
            self.annotation()
        } else if self.eat_keyword("target") || self.eat_keyword("source") {
            self.expect(Quoted)?;
            self.annotations()
        } else if self.eat_keyword("asm") {
            self.bracketed(PARENS, |parser| parser.expect(Quoted))
        } else if ["constructors", "destructors", "retain"].iter().any(|word| self.eat_keyword(word)) {
            self.node(Value, Self::elements)
        } else {
            self.named_item()
        }
    }

    fn named_item(&mut self) -> Parsed {
        while MODIFIERS.iter().any(|word| self.eat_keyword(word)) {}
        let keyword = self.word();
        let is_known = ["fn", "data", "operator", "region"].iter().any(|word| self.eat_keyword(word));
        self.require(is_known, "an item, such as `fn`, `data`, `extern fn` or `operator`")?;
        self.symbol_name(Name)?;
        if matches!(keyword, "fn" | "operator") && self.at(OpenParen) {
            self.node(Params, |parser| parser.bracketed(PARENS, |parser| parser.list(Self::param)))?;
            self.join_lines();
            self.opt_results()?;
        }
        while self.at(AnnotationName) {
            self.annotation()?;
        }
        self.join_lines();
        match self.token.kind {
            _ if !self.reads_body => Ok(()),
            OpenBrace if keyword == "fn" => self.block(),
            Equals => {
                self.bump();
                self.join_lines();
                self.node(
                    Value,
                    |parser| if keyword == "operator" { parser.meaning() } else { parser.elements() },
                )
            }
            _ if keyword == "fn" => self.require(self.at(End), "`{`"),
            _ => self.require(self.at(End), "`=`"),
        }
    }

    /// What a client operator is bound to.
    fn meaning(&mut self) -> Parsed {
        if self.eat_keyword("call") {
            self.symbol_name(SymbolRef)
        } else if self.ahead(1).kind == Quoted && self.eat_keyword("instruction") {
            self.expect(Quoted)
        } else {
            self.commas(Self::element)
        }
    }

    fn elements(&mut self) -> Parsed {
        if self.at(OpenBrace) {
            self.bracketed(BRACES, |parser| parser.list(Self::element))
        } else {
            self.element()
        }
    }

    fn element(&mut self) -> Parsed {
        self.node(Argument, |parser| parser.expression().and_then(|_| parser.annotations()))
    }

    fn param(&mut self) -> Parsed {
        self.node(Param, |parser| {
            if parser.eat(Ellipsis) {
                return Ok(());
            } else if parser.ahead(1).kind == Colon {
                parser.local_name(Name, "a parameter")?;
                parser.bump();
            }
            _ = parser.eat_keyword("immediate") || parser.eat_keyword("operand");
            parser.ty()?;
            parser.annotations()?;
            parser.passing()?;
            parser.annotations()
        })
    }

    pub(super) fn opt_results(&mut self) -> Parsed {
        if !self.continues_with(Arrow) {
            return Ok(());
        }
        self.node(Results, |parser| {
            parser.bump();
            parser.commas(|parser| parser.node(Param, |parser| parser.ty().and_then(|()| parser.passing())))
        })
    }

    pub(super) fn ty(&mut self) -> Parsed {
        self.require(self.continues_with(Word), "a type")?;
        self.leaf(Type);
        Ok(())
    }

    pub(super) fn passing(&mut self) -> Parsed {
        while self.continues() && PASSING.contains(&self.word()) {
            self.node(Passing, |parser| {
                parser.bump_as(Keyword);
                if parser.continues_with(OpenParen) { parser.arguments().map(drop) } else { Ok(()) }
            })?;
        }
        Ok(())
    }

    pub(super) fn annotations(&mut self) -> Parsed {
        while self.continues_with(AnnotationName) {
            self.annotation()?;
        }
        Ok(())
    }

    /// A client's own annotation may hold anything, so the arguments of all stay tokens.
    fn annotation(&mut self) -> Parsed {
        self.node(Annotation, |parser| {
            parser.bump();
            if !parser.continues_with(OpenParen) {
                return Ok(());
            }
            parser.node(Tokens, |parser| {
                let mut depth = 0;
                loop {
                    depth += i64::from(parser.at(OpenParen)) - i64::from(parser.at(CloseParen));
                    parser.bump();
                    if depth == 0 {
                        return Ok(());
                    }
                    parser.require(!parser.token.starts_line && !parser.at(UnclosedString), "`)`")?;
                }
            })
        })
    }
}
