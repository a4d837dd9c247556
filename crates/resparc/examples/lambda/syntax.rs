//! The language's grammar and its tree.
//!
//! ```text
//! function   = "fn" name "(" names ")" "=" sequence
//! sequence   = expression [";" sequence]
//! expression = "let" name "=" sequence "in" sequence
//!            | "if" sum ("<" | "==") sum "then" sequence "else" expression
//!            | "try" sequence "catch" name "=>" expression
//!            | "throw" expression
//!            | "fn" name "=>" expression
//!            | sum
//! sum        = product {("+" | "-") product}
//! product    = call {("*" | "/") call}
//! call       = atom {"(" expressions ")"}
//! atom       = number | "nil" | name | "(" sequence ")"
//! ```
//!
//! A comment runs from `#` to the end of its line.

use resparc::{Error, Result};

const KEYWORDS: [&str; 10] = ["fn", "let", "in", "if", "then", "else", "try", "catch", "throw", "nil"];

#[derive(Clone, Copy)]
pub struct Token<'a> {
    /// Empty at the end.
    pub text: &'a str,
    pub line: u32,
    pub column: u32,
}

impl Token<'_> {
    pub fn error(self, message: impl std::fmt::Display) -> Error {
        Error::new(format!("{}:{}: {message}", self.line, self.column))
    }
}

pub struct Definition<'a> {
    pub name: Token<'a>,
    pub params: Vec<&'a str>,
    pub body: Expression<'a>,
}

pub struct Expression<'a> {
    /// Its operator, its keyword, or all of it.
    pub token: Token<'a>,
    pub kind: Kind<'a>,
    pub parts: Vec<Expression<'a>>,
}

/// Each comment lists the parts.
#[derive(Clone, Copy)]
pub enum Kind<'a> {
    Number(i32),
    Nil,
    Name,
    /// The operands.
    Arithmetic,
    /// The callee and the arguments.
    Call,
    /// The first and the second.
    Sequence,
    /// The value and the body.
    Let(&'a str),
    /// What the operator compares, and the two arms.
    If(&'a str),
    /// The body and the handler.
    Try(&'a str),
    /// The value.
    Throw,
    /// The body.
    Closure(&'a str),
}

impl Expression<'_> {
    pub fn mentions(&self, name: &str) -> bool {
        matches!(self.kind, Kind::Name) && self.token.text == name
            || self.parts.iter().any(|it| it.mentions(name))
    }
}

pub fn parse(source: &str) -> Result<Vec<Definition<'_>>> {
    let (mut parser, mut definitions) = (Parser { tokens: tokens(source) }, Vec::new());
    while !parser.peek().text.is_empty() {
        definitions.push(parser.definition()?);
    }
    Ok(definitions)
}

/// From the last to the first.
fn tokens(source: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut end) = (Vec::new(), Token { text: "", line: 1, column: 1 });
    for (whole, line) in source.trim_start_matches('\u{feff}').lines().zip(1..) {
        let code = whole.split('#').next().unwrap_or_default();
        let mut rest = code.trim_start();
        while let Some(first) = rest.chars().next() {
            let word = rest.find(|next: char| !next.is_alphanumeric() && next != '_').unwrap_or(rest.len());
            let length =
                if rest.starts_with("==") || rest.starts_with("=>") { 2 } else { word.max(first.len_utf8()) };
            tokens.push(Token { text: &rest[..length], line, column: (code.len() - rest.len()) as u32 + 1 });
            rest = rest[length..].trim_start();
        }
        end.line = line;
    }
    tokens.into_iter().chain([end]).rev().collect()
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
}

impl<'a> Parser<'a> {
    fn definition(&mut self) -> Result<Definition<'a>> {
        self.expect("fn")?;
        let name = self.name()?;
        self.expect("(")?;
        let params = self.list(|parser| Ok(parser.name()?.text))?;
        Ok(Definition { name, params, body: self.after("=", Self::sequence)? })
    }

    fn sequence(&mut self) -> Result<Expression<'a>> {
        let first = self.expression()?;
        let Some(token) = self.eat(&[";"]) else { return Ok(first) };
        Ok(Expression { token, kind: Kind::Sequence, parts: vec![first, self.sequence()?] })
    }

    fn expression(&mut self) -> Result<Expression<'a>> {
        let Some(token) = self.eat(&["let", "if", "try", "throw", "fn"]) else { return self.sum() };
        let (kind, parts) = match token.text {
            "let" => {
                let kind = Kind::Let(self.name()?.text);
                (kind, vec![self.after("=", Self::sequence)?, self.after("in", Self::sequence)?])
            }
            "if" => {
                let (left, test) =
                    (self.sum()?, self.eat(&["<", "=="]).ok_or_else(|| self.expected("`<` or `==`"))?);
                let (right, taken) = (self.sum()?, self.after("then", Self::sequence)?);
                (Kind::If(test.text), vec![left, right, taken, self.after("else", Self::expression)?])
            }
            "try" => {
                let (body, name) = (self.sequence()?, self.after("catch", Self::name)?);
                (Kind::Try(name.text), vec![body, self.after("=>", Self::expression)?])
            }
            "throw" => (Kind::Throw, vec![self.expression()?]),
            _ => (Kind::Closure(self.name()?.text), vec![self.after("=>", Self::expression)?]),
        };
        Ok(Expression { token, kind, parts })
    }

    fn sum(&mut self) -> Result<Expression<'a>> {
        self.chain(&["+", "-"], |parser| parser.chain(&["*", "/"], Self::call))
    }

    fn chain(
        &mut self,
        signs: &[&str],
        operand: fn(&mut Self) -> Result<Expression<'a>>,
    ) -> Result<Expression<'a>> {
        let mut left = operand(self)?;
        while let Some(token) = self.eat(signs) {
            left = Expression { token, kind: Kind::Arithmetic, parts: vec![left, operand(self)?] };
        }
        Ok(left)
    }

    fn call(&mut self) -> Result<Expression<'a>> {
        let mut callee = self.atom()?;
        while let Some(token) = self.eat(&["("]) {
            let parts = [callee].into_iter().chain(self.list(Self::expression)?).collect();
            callee = Expression { token, kind: Kind::Call, parts };
        }
        Ok(callee)
    }

    fn atom(&mut self) -> Result<Expression<'a>> {
        let token = self.peek();
        let kind = match token.text {
            "(" => {
                let inner = self.after("(", Self::sequence)?;
                return self.expect(")").and(Ok(inner));
            }
            "nil" => Kind::Nil,
            // With its tag, a number must fit in a word of 32 bits.
            digits if digits.starts_with(|first: char| first.is_ascii_digit()) => {
                let number = digits.parse().ok().filter(|&number| number < 1 << 30);
                Kind::Number(number.ok_or_else(|| self.expected("a number below 2^30"))?)
            }
            _ => return Ok(Expression { token: self.name()?, kind: Kind::Name, parts: Vec::new() }),
        };
        self.tokens.pop();
        Ok(Expression { token, kind, parts: Vec::new() })
    }

    /// Items between commas, and the closing parenthesis.
    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while self.eat(&[")"]).is_none() {
            items.push(if items.is_empty() { item(self)? } else { self.after(",", &item)? });
        }
        Ok(items)
    }

    fn name(&mut self) -> Result<Token<'a>> {
        let text = self.peek().text;
        let is_name = text.starts_with(|first: char| first.is_alphabetic() || first == '_')
            && !KEYWORDS.contains(&text);
        self.tokens.pop_if(|_| is_name).ok_or_else(|| self.expected("a name"))
    }

    fn after<T>(&mut self, text: &str, rule: impl Fn(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(text)?;
        rule(self)
    }

    fn peek(&self) -> Token<'a> {
        *self.tokens.last().expect("the end is never taken")
    }

    fn eat(&mut self, choices: &[&str]) -> Option<Token<'a>> {
        self.tokens.pop_if(|token| choices.contains(&token.text))
    }

    fn expect(&mut self, text: &str) -> Result<Token<'a>> {
        self.eat(&[text]).ok_or_else(|| self.expected(&format!("`{text}`")))
    }

    fn expected(&self, what: &str) -> Error {
        self.peek().error(format!("expected {what}, found `{}`", self.peek().text))
    }
}
