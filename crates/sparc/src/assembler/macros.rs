//! Macros, in the usual mode and under `.altmacro`.

use std::borrow::Cow;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::blocks::{take_block, text_of};
use super::cursor::is_in_word;
use super::source::token_length;
use super::{Assembler, Cursor, Result, UNIQUE, fail, lower_case};

#[derive(Default)]
pub(super) struct Macros {
    defined: FxHashMap<String, Rc<Macro>>,
    invocations: u32,
    is_alternate: bool,
}

impl Macros {
    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.defined.keys().cloned().collect();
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
    pub(super) fn macro_directive(
        &mut self,
        directive: &str,
        at: usize,
        line: &mut Cursor,
        following: &mut &[Cursor],
    ) -> Result<bool> {
        match directive {
            "macro" => {
                let name = line.name()?.to_string().to_ascii_lowercase();
                let body = text_of(take_block(directive, at, following)?);
                let definition = Rc::new(Macro { parameters: parameters(line)?, body });
                if self.macros.defined.insert(name, definition).is_some() {
                    return fail(at, "a macro of this name is already defined");
                }
            }
            "purgem" => _ = self.macros.defined.remove(&*lower_case(line.word())),
            "altmacro" | "noaltmacro" => {
                self.macros.is_alternate = directive == "altmacro";
                // To GNU as, the mode would outlast the text.
                self.diverge();
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn invoke_macro(&mut self, name: &str, at: usize, line: &mut Cursor) -> Result<bool> {
        if !self.macros.defined.contains_key(name)
            && let Some((_, definition)) = self.context.macros.iter().find(|(other, _)| other == name)
        {
            // The text that assembly output keeps must define it too.
            self.text.written.push_str(definition);
            self.run_made_up(definition, at)?;
        }
        let Some(definition) = self.macros.defined.get(name).cloned() else { return Ok(false) };
        let parameters = &definition.parameters;
        let (mut given, whole) = (vec![Cow::Borrowed(""); parameters.len()], line.rest());
        for (position, argument) in self.macro_arguments(line).into_iter().enumerate() {
            let mut value = argument;
            let keyword = value.word();
            match parameters.iter().position(|each| each.name == keyword).filter(|_| value.eat("=")) {
                Some(index) => given[index] = self.argument(value)?,
                None if position >= parameters.len() => return fail(argument.offset(), "too many arguments"),
                None if parameters[position].takes_the_rest => {
                    given[position] = whole[argument.rest().as_ptr().addr() - whole.as_ptr().addr()..].into();
                    break;
                }
                None => given[position] = self.argument(argument)?,
            }
        }

        // Labels are made from this count, and each statement of inline assembly counts from zero.
        let count = format!("{}{}", if self.is_inline { UNIQUE } else { "" }, self.macros.invocations);
        self.macros.invocations += 1;
        let (locals, body) =
            if self.macros.is_alternate { locals(&definition.body) } else { (Vec::new(), &*definition.body) };
        let labels: Vec<_> = locals.iter().map(|local| format!(".LL{count}_{local}")).collect();
        let mut bindings = vec![("@", count.as_str())];
        bindings.extend(locals.into_iter().zip(labels.iter().map(String::as_str)));
        for (parameter, text) in parameters.iter().zip(&given) {
            let text = Some(&**text).filter(|text| !text.is_empty()).map(unquoted);
            let Some(text) = text.or(parameter.default.as_deref()) else {
                return fail(at, format!("`{name}` needs an argument for `{}`", parameter.name));
            };
            bindings.push((&parameter.name, text));
        }
        self.expand(body, &bindings, at)?;
        self.expansions.is_exiting = false;
        Ok(true)
    }

    fn macro_arguments<'t>(&self, line: &mut Cursor<'t>) -> Vec<Cursor<'t>> {
        split_arguments(line, self.macros.is_alternate)
    }

    /// In the alternate mode, `%` asks for an expression's value, and angle brackets quote.
    fn argument<'t>(&mut self, mut argument: Cursor<'t>) -> Result<Cow<'t, str>> {
        let text = argument.rest();
        if !self.macros.is_alternate {
            return Ok(text.into());
        }
        if let Some(quoted) = text.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')) {
            return Ok(quoted.into());
        }
        if !argument.eat("%") {
            return Ok(text.into());
        }
        let number = self.number(&mut argument)?;
        argument.end().map(|()| number.to_string().into())
    }

    /// Runs the body with each `\name` replaced. `\()` only separates a name from what follows. In the alternate mode a
    /// name needs no backslash outside a string, and `&` separates.
    pub(super) fn expand(&mut self, mut body: &str, bindings: &[(&str, &str)], at: usize) -> Result<()> {
        let value = |name: &str| bindings.iter().find(|(known, _)| *known == name).map(|&(_, value)| value);
        let word = |text: &str| text.find(|character| !is_in_word(character)).unwrap_or(text.len());
        let (mut text, mut is_in_string, is_alternate) = (String::new(), false, self.macros.is_alternate);
        while let Some(first) = body.chars().next() {
            let is_marked = first == '\\' || is_alternate && first == '&';
            let name = &body[usize::from(is_marked)..];
            let name = if is_marked && name.starts_with('@') { "@" } else { &name[..word(name)] };
            let found = value(name).filter(|_| is_marked || is_alternate && !is_in_string);
            let (piece, length) = match found {
                Some(value) => {
                    let end = usize::from(is_marked) + name.len();
                    (value, end + usize::from(is_alternate && body[end..].starts_with('&')))
                }
                None if body.starts_with("\\()") => ("", 3),
                None if body.starts_with("\\\"") => (&body[..2], 2),
                None => {
                    is_in_string ^= first == '"';
                    let length = word(body).max(first.len_utf8());
                    (&body[..length], length)
                }
            };
            text.push_str(piece);
            body = &body[length..];
            self.check_expansion(text.len(), at)?;
        }
        self.run_made_up(&text, at)
    }
}

pub(super) fn unquoted(text: &str) -> &str {
    let inside = text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
    inside.filter(|inside| !inside.contains('"')).unwrap_or(text)
}

pub(super) fn arguments<'t>(line: &mut Cursor<'t>) -> Vec<Cursor<'t>> {
    split_arguments(line, false)
}

/// At commas, and at the spaces between two things that no operator joins.
fn split_arguments<'t>(line: &mut Cursor<'t>, has_angles: bool) -> Vec<Cursor<'t>> {
    let mut arguments = Vec::new();
    let mut has_more = !line.is_empty();
    while has_more {
        let (text, mut length, mut depth) = (line.rest(), 0, 0);
        if has_angles && text.starts_with('<') {
            length = text.find('>').map_or(0, |end| end + 1);
        }
        while let Some(next) = text[length..].chars().next().filter(|&next| next != ',') {
            let is_edge = |character: char| is_in_word(character) || character == '"';
            if next.is_ascii_whitespace() && depth == 0 {
                let after = text[length..].trim_ascii_start();
                let after = after.strip_prefix(['%', '#']).unwrap_or(after);
                if text[..length].ends_with(is_edge) && after.starts_with(is_edge) {
                    break;
                }
            }
            depth += i32::from(matches!(next, '(' | '[')) - i32::from(matches!(next, ')' | ']'));
            length += token_length(&text[length..]);
        }
        arguments.push(line.split(length));
        has_more = line.eat(",") || !line.is_empty();
    }
    arguments
}

/// The names on a body's leading `LOCAL` lines, and the rest of it.
fn locals(mut body: &str) -> (Vec<&str>, &str) {
    let mut names = Vec::new();
    while let Some((line, rest)) = body.split_once('\n')
        && let mut line = Cursor::new(line)
        && line.word().eq_ignore_ascii_case("local")
    {
        names.extend(arguments(&mut line).iter().map(Cursor::rest));
        body = rest;
    }
    (names, body)
}

/// Reads `name`, `name=default`, `name:req` and `name:vararg`, with or without commas between them.
fn parameters(line: &mut Cursor) -> Result<Vec<Parameter>> {
    let mut parameters = Vec::new();
    while !line.is_empty() {
        line.eat(",");
        let name = line.name()?.to_string();
        let (is_required, takes_the_rest) = (line.eat(":req"), line.eat(":vararg"));
        let default = match line.eat("=") {
            true if line.rest().starts_with('"') => unquoted(line.split(token_length(line.rest())).rest()),
            true => line.take_while(|character| character != ',' && character > ' '),
            false => "",
        };
        parameters.push(Parameter { name, default: (!is_required).then(|| default.into()), takes_the_rest });
    }
    Ok(parameters)
}
