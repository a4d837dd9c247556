//! Finds the names in a declaration at file scope, without knowing which identifiers are types.

use super::tokens::{is_identifier, is_word};

/// What follows one of these in parentheses declares nothing.
const WITH_OPERAND: [&[u8]; 14] = [
    b"__attribute__",
    b"__attribute",
    b"__declspec",
    b"asm",
    b"__asm",
    b"__asm__",
    b"typeof",
    b"__typeof",
    b"__typeof__",
    b"typeof_unqual",
    b"_Alignas",
    b"alignas",
    b"_Atomic",
    b"_BitInt",
];

type Token<'a> = &'a [u8];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Declarator<'a> {
    pub name: Token<'a>,
    /// The names in the first list of parameters after its own.
    pub parameters: Option<Vec<Token<'a>>>,
    /// Declarations follow that list.
    pub is_old_style: bool,
}

/// Takes a declaration without its `;`, or the head of a function's definition.
pub fn declarators<'a>(tokens: &[Token<'a>]) -> Vec<Declarator<'a>> {
    pieces(&bare(tokens)).filter_map(|piece| declarator(piece, true)).collect()
}

/// Without attributes, tags and what is in braces.
fn bare<'a>(mut rest: &[Token<'a>]) -> Vec<Token<'a>> {
    let mut kept: Vec<Token> = Vec::new();
    while let [token, after @ ..] = rest {
        rest = match (*token, after.first().copied()) {
            (word, Some(b"(")) if WITH_OPERAND.contains(&word) => &after[group_length(after)..],
            (b"{", _) | (b"[", Some(b"[")) => &rest[group_length(rest)..],
            (tag, _)
                if is_word(tag) && matches!(kept.last().copied(), Some(b"struct" | b"union" | b"enum")) =>
            {
                kept.push(b"int");
                after
            }
            _ => {
                kept.push(token);
                after
            }
        };
        if *token == b"{" {
            kept.push(b"int");
        }
    }
    kept
}

/// Of the group that the first token opens.
fn group_length(tokens: &[Token]) -> usize {
    let mut depth = 0;
    let is_last = |token: &Token| {
        depth += nesting(token);
        depth == 0
    };
    tokens.iter().position(is_last).map_or(tokens.len(), |last| last + 1)
}

pub fn nesting(token: &[u8]) -> i32 {
    match token {
        b"(" | b"[" | b"{" => 1,
        b")" | b"]" | b"}" => -1,
        _ => 0,
    }
}

/// Between the commas that are in no brackets.
fn pieces<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    let mut depth = 0;
    tokens.split(move |token| {
        depth += nesting(token);
        depth == 0 && *token == b","
    })
}

/// The name is the last identifier before the first array bound, list of parameters or initialiser.
fn declarator<'a>(tokens: &[Token<'a>], wants_parameters: bool) -> Option<Declarator<'a>> {
    let mut name = None;
    for (index, &token) in tokens.iter().enumerate() {
        let is_grouping = match tokens[index + 1..] {
            [b"*" | b"(", ..] => true,
            [inner, b")", b"(" | b"[", ..] => is_identifier(inner),
            _ => name.is_none(),
        };
        match token {
            b"(" if !is_grouping && wants_parameters => {
                let end = index + group_length(&tokens[index..]);
                let list = pieces(tokens.get(index + 1..end - 1)?);
                let parameters = list.filter_map(|piece| Some(declarator(piece, false)?.name)).collect();
                let is_old_style = tokens.get(end).is_some_and(|next| is_word(next));
                return Some(Declarator { name: name?, parameters: Some(parameters), is_old_style });
            }
            b"(" if !is_grouping => break,
            b"[" | b"=" => break,
            _ if is_identifier(token) => name = Some(token),
            _ => {}
        }
    }
    Some(Declarator { name: name?, ..Declarator::default() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::c::tokens::Tokens;

    fn names(text: &str) -> String {
        let tokens: Vec<_> = Tokens::new(text.as_bytes(), 0).map(|(_, token)| token).collect();
        let spell = |it: Declarator| {
            let parameters = it.parameters.map(|all| [b"(", &all.join(&b' ')[..], b")"].concat());
            [it.name, &parameters.unwrap_or_default(), if it.is_old_style { b"!" } else { b"" }].concat()
        };
        String::from_utf8(declarators(&tokens).into_iter().map(spell).collect::<Vec<_>>().join(&b' '))
            .unwrap()
    }

    #[test]
    fn finds_names_among_types_attributes_and_initialisers() {
        for (declaration, expected) in [
            ("static const T *a[N] = { b, c }, d = f(1, 2), e(void)", "a d e()"),
            ("struct s { int a; }", ""),
            ("static struct __attribute__((packed)) { int a; } b", "b"),
            (
                "__attribute__((cold)) typeof(x) f(struct s *a, T b[n], int (*c)(int d), ...) asm(\"g\")",
                "f(a b c)",
            ),
            ("T (f)(U a)", "f(a)"),
            ("void (*signal(int a, void (*b)(int)))(int c)", "signal(a b)"),
            ("[[nodiscard]] enum e f(a, b) int a", "f(a b)!"),
        ] {
            assert_eq!(names(declaration), expected);
        }
    }
}
