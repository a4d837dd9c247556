//! Conditions, repetition and macros.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Assembler, Cursor, Result, UNIQUE, fail, lower_case, source};

const NESTING_LIMIT: u32 = 64;
/// How many bytes of text all blocks and macros together may stand for.
const EXPANSION_LIMIT: usize = 1 << 22;

#[derive(Default)]
pub(super) struct Expansions {
    macros: FxHashMap<String, Rc<Macro>>,
    invocations: u32,
    depth: u32,
    bytes: usize,
}

impl Expansions {
    pub fn macro_names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.macros.keys().cloned().collect();
        names.sort_unstable();
        names
    }
}

struct Macro {
    parameters: Vec<Parameter>,
    body: String,
}

struct Parameter {
    name: String,
    /// `None` if an argument is required.
    default: Option<String>,
    takes_the_rest: bool,
}

impl Assembler<'_> {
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
            }
            "irp" => {
                let name = line.word();
                line.eat(",");
                let body = text_of(take_block(directive, at, following)?);
                for value in line.operands() {
                    self.expand(&body, &[(name, value.rest())], at)?;
                }
            }
            "macro" => {
                let name = line.name()?.to_string().to_ascii_lowercase();
                let body = text_of(take_block(directive, at, following)?);
                let definition = Rc::new(Macro { parameters: parameters(line)?, body });
                if self.expansions.macros.insert(name, definition).is_some() {
                    return fail(at, "a macro of this name is already defined");
                }
            }
            "purgem" => _ = self.expansions.macros.remove(&*lower_case(line.word())),
            "endr" | "endm" | "endif" | "else" | "elseif" => {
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
            "ifdef" | "ifndef" => {
                let symbol = self.symbol(line)?;
                let is_defined = self.symbols.get(symbol).is_defined();
                self.symbols.tested.extend((!is_defined).then_some((symbol, at)));
                is_defined == (directive == "ifdef")
            }
            _ => return fail(at, format!("the directive `.{directive}` is not supported")),
        })
    }

    pub(super) fn invoke_macro(&mut self, name: &str, at: usize, line: &mut Cursor) -> Result<bool> {
        let Some(definition) = self.expansions.macros.get(name).cloned() else { return Ok(false) };
        let parameters = &definition.parameters;
        let mut given = vec![""; parameters.len()];
        let mut rest = line.rest();
        for (position, argument) in line.operands().into_iter().enumerate() {
            let mut value = argument;
            let keyword = value.word();
            match parameters.iter().position(|each| each.name == keyword).filter(|_| value.eat("=")) {
                Some(index) => given[index] = value.rest(),
                None if position >= parameters.len() => return fail(argument.offset(), "too many arguments"),
                None if parameters[position].takes_the_rest => {
                    given[position] = rest;
                    break;
                }
                None => given[position] = argument.rest(),
            }
            rest = rest[argument.rest().len()..].trim_ascii_start();
            rest = rest.strip_prefix(',').unwrap_or(rest).trim_ascii_start();
        }

        // Labels are made from this count, and each statement of inline assembly counts from zero.
        let count = format!("{}{}", if self.is_inline { UNIQUE } else { "" }, self.expansions.invocations);
        self.expansions.invocations += 1;
        let mut bindings = vec![("@", count.as_str())];
        for (parameter, text) in parameters.iter().zip(given) {
            let unquoted = text
                .strip_prefix('"')
                .and_then(|text| text.strip_suffix('"'))
                .filter(|text| !text.contains('"'));
            let Some(text) =
                (!text.is_empty()).then(|| unquoted.unwrap_or(text)).or(parameter.default.as_deref())
            else {
                return fail(at, format!("`{name}` needs an argument for `{}`", parameter.name));
            };
            bindings.push((&parameter.name, text));
        }
        self.expand(&definition.body, &bindings, at).map(|()| true)
    }

    /// Runs the body with each `\name` replaced. `\()` only separates a name from what follows.
    fn expand(&mut self, body: &str, bindings: &[(&str, &str)], at: usize) -> Result<()> {
        let mut pieces = body.split('\\');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let name = if piece.starts_with('@') { "@" } else { Cursor::new(piece).word() };
            match bindings.iter().find(|(known, _)| *known == name && piece.starts_with(name)) {
                Some((_, value)) => text.extend([value, &piece[name.len()..]]),
                None => text.extend(piece.strip_prefix("()").map_or(["\\", piece], |rest| ["", rest])),
            }
            self.check_expansion(text.len(), at)?;
        }
        let (clean, _) = source::without_comments(&text).or_else(|error| fail(at, error.message))?;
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

    fn check_expansion(&self, more: usize, at: usize) -> Result<()> {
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
        "rept" | "irp" => Some("endr"),
        "macro" => Some("endm"),
        _ => directive.starts_with("if").then_some("endif"),
    }
}

/// Takes the statements up to the block's end, and the end too.
fn take_block<'s, 't>(opener: &str, at: usize, following: &mut &'s [Cursor<'t>]) -> Result<&'s [Cursor<'t>]> {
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

fn text_of(statements: &[Cursor]) -> String {
    statements.iter().flat_map(|statement| [statement.rest(), "\n"]).collect()
}

/// Reads `name`, `name=default`, `name:req` and `name:vararg`, with or without commas between them.
fn parameters(line: &mut Cursor) -> Result<Vec<Parameter>> {
    let mut parameters = Vec::new();
    while !line.is_empty() {
        line.eat(",");
        let name = line.name()?.to_string();
        let (is_required, takes_the_rest) = (line.eat(":req"), line.eat(":vararg"));
        let default =
            if line.eat("=") { line.take_while(|character| character != ',' && character > ' ') } else { "" };
        parameters.push(Parameter { name, default: (!is_required).then(|| default.into()), takes_the_rest });
    }
    Ok(parameters)
}
