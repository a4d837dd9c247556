//! Conditions, repetition and included text.

use super::macros::{arguments, unquoted};
use super::{Assembler, Cursor, Result, fail, lower_case, source};

const NESTING_LIMIT: u32 = 64;
/// How many bytes of text all blocks and macros together may stand for.
const EXPANSION_LIMIT: usize = 1 << 22;

#[derive(Default)]
pub(super) struct Expansions {
    depth: u32,
    bytes: usize,
    /// After `.exitm`, until the macro or the repetition has ended.
    pub is_exiting: bool,
    has_ended: bool,
}

impl Expansions {
    pub fn is_leaving(&self) -> bool {
        self.is_exiting || self.has_ended
    }
}

impl<'a> Assembler<'a> {
    pub(super) fn block_directive(
        &mut self,
        directive: &str,
        at: usize,
        line: &mut Cursor,
        following: &mut &[Cursor],
    ) -> Result<bool> {
        match directive {
            "rept" => {
                let count = self.number_in(line, 0, i64::MAX)?;
                let body = take_block(directive, at, following)?;
                let count = usize::try_from(count).unwrap_or(usize::MAX);
                self.check_expansion(expansion_size(body).saturating_mul(count), at)?;
                (0..count).try_for_each(|_| self.nested(body, at))?;
                self.expansions.is_exiting = false;
            }
            "irp" => {
                let name = line.word();
                line.eat(",");
                let body = text_of(take_block(directive, at, following)?);
                let values = arguments(line);
                for value in values.iter().map(Cursor::rest).chain(values.is_empty().then_some("")) {
                    self.expand(&body, &[(name, unquoted(value))], at)?;
                }
                self.expansions.is_exiting = false;
            }
            "irpc" => {
                let name = line.word();
                line.eat(",");
                let body = text_of(take_block(directive, at, following)?);
                for value in line.take_rest().trim_matches('"').split_inclusive(|_| true) {
                    self.expand(&body, &[(name, value)], at)?;
                }
                self.expansions.is_exiting = false;
            }
            "exitm" if self.expansions.depth > 0 => self.expansions.is_exiting = true,
            "end" if !self.is_inline => {
                self.expansions.has_ended = true;
                self.diverge();
            }
            "include" => {
                let text = String::from_utf8_lossy(self.file(line)?);
                self.run_made_up(&text, at)?;
            }
            "endr" | "endm" | "endif" | "else" | "elseif" | "exitm" => {
                return fail(at, format!("`.{directive}` is outside any block that it could belong to"));
            }
            _ if closer(directive) == Some("endif") => {
                let body = take_block(directive, at, following)?;
                self.conditional(directive, at, line, body)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn conditional(
        &mut self,
        directive: &str,
        at: usize,
        line: &mut Cursor,
        mut body: &[Cursor],
    ) -> Result<()> {
        let mut holds = self.condition(directive, at, line)?;
        loop {
            let length = find_outside_blocks(body, "endif", &["else", "elseif"]).unwrap_or(body.len());
            if holds {
                return self.nested(&body[..length], at);
            }
            let Some((&(mut next), rest)) = body[length..].split_first() else { return Ok(()) };
            holds = lower_case(next.word()) == ".else" || self.number(&mut next)? != 0;
            next.end()?;
            body = rest;
        }
    }

    fn condition(&mut self, directive: &str, at: usize, line: &mut Cursor) -> Result<bool> {
        Ok(match directive {
            "if" | "ifne" => self.number(line)? != 0,
            "ifeq" => self.number(line)? == 0,
            "iflt" => self.number(line)? < 0,
            "ifle" => self.number(line)? <= 0,
            "ifgt" => self.number(line)? > 0,
            "ifge" => self.number(line)? >= 0,
            "ifb" | "ifnb" => line.take_rest().is_empty() == (directive == "ifb"),
            "ifc" | "ifnc" => match line.operands()[..] {
                [one, other] => (one.rest() == other.rest()) == (directive == "ifc"),
                _ => return fail(at, "expected two texts to compare"),
            },
            "ifeqs" | "ifnes" => {
                let one = line.string()?;
                line.expect(",")?;
                (one == line.string()?) == (directive == "ifeqs")
            }
            "ifdef" | "ifndef" | "ifnotdef" => {
                let symbol = self.symbol(line)?;
                let is_defined = self.symbols.get(symbol).is_defined();
                self.symbols.tested.extend((!is_defined).then_some((symbol, at)));
                is_defined == (directive == "ifdef")
            }
            _ => return fail(at, format!("the directive `.{directive}` is not supported")),
        })
    }

    /// The contents of the file whose name comes next.
    pub(super) fn file(&self, line: &mut Cursor) -> Result<&'a [u8]> {
        let (at, name) = (line.offset(), line.string()?);
        match self.context.files.iter().find(|(other, _)| *other == name) {
            Some((_, contents)) => Ok(contents),
            None => fail(at, format!("the file `{}` cannot be read", String::from_utf8_lossy(&name))),
        }
    }

    pub(super) fn run_made_up(&mut self, text: &str, at: usize) -> Result<()> {
        let (clean, _) = source::without_comments(text).or_else(|error| fail(at, error.message))?;
        self.nested(&source::statements(Cursor::made_up(&clean, at)), at)
    }

    fn nested(&mut self, body: &[Cursor], at: usize) -> Result<()> {
        if self.expansions.depth == NESTING_LIMIT {
            return fail(at, format!("blocks and macros may nest only {NESTING_LIMIT} deep"));
        }
        self.expansions.bytes += expansion_size(body);
        self.check_expansion(0, at)?;
        self.expansions.depth += 1;
        self.run(body)?;
        self.expansions.depth -= 1;
        Ok(())
    }

    pub(super) fn check_expansion(&self, more: usize, at: usize) -> Result<()> {
        if self.expansions.bytes.saturating_add(more) > EXPANSION_LIMIT {
            return fail(
                at,
                format!("blocks and macros may expand to only {} MiB of text", EXPANSION_LIMIT >> 20),
            );
        }
        Ok(())
    }
}

/// An empty body counts too, since running it takes time.
fn expansion_size(body: &[Cursor]) -> usize {
    1 + body.iter().map(|statement| statement.rest().len()).sum::<usize>()
}

/// The directive that ends the block that this one starts.
fn closer(directive: &str) -> Option<&'static str> {
    match directive {
        "rept" | "irp" | "irpc" => Some("endr"),
        "macro" => Some("endm"),
        _ => directive.starts_with("if").then_some("endif"),
    }
}

/// Takes the statements up to the block's end, and the end too.
pub(super) fn take_block<'s, 't>(
    opener: &str,
    at: usize,
    following: &mut &'s [Cursor<'t>],
) -> Result<&'s [Cursor<'t>]> {
    let end = closer(opener).expect("a directive that starts a block");
    let Some(length) = find_outside_blocks(following, end, &[end]) else {
        return fail(at, format!("`.{opener}` has no `.{end}`"));
    };
    let body = &following[..length];
    *following = &following[length + 1..];
    Ok(body)
}

/// The first of the wanted directives that is not inside a further block of the kind that `end` closes.
fn find_outside_blocks(statements: &[Cursor], end: &str, wanted: &[&str]) -> Option<usize> {
    let mut depth = 0;
    statements.iter().position(|&(mut statement)| {
        let directive = statement.word_after(".").filter(|_| !statement.eat(":")).unwrap_or_default();
        let directive = &*lower_case(directive);
        let is_found = depth == 0 && wanted.contains(&directive);
        depth += i32::from(closer(directive) == Some(end)) - i32::from(directive == end);
        is_found
    })
}

pub(super) fn text_of(statements: &[Cursor]) -> String {
    statements.iter().flat_map(|statement| [statement.rest(), "\n"]).collect()
}
