//! One node, cut into its fields. Their values stay text until they are asked for.

use std::borrow::Cow;

use smallvec::SmallVec;
use syntax::TextRange;
use syntax::llvm::{SyntaxKind as K, tokens, unescape};

use super::{Metadata, NodeRef};

pub struct Fields<'m, 'a> {
    metadata: &'m Metadata<'a>,
    /// Such as `DILocation`. Empty for a tuple.
    pub kind: &'a str,
    /// Names and values. The operands of a tuple or an expression have empty names.
    fields: SmallVec<[(&'a str, &'a str); 14]>,
}

impl<'m, 'a> Fields<'m, 'a> {
    pub(super) fn new(metadata: &'m Metadata<'a>, NodeRef(text): NodeRef<'a>) -> Fields<'m, 'a> {
        let mut node = Fields { metadata, kind: "", fields: SmallVec::new() };
        let (mut depth, mut name, mut value) = (0_u32, "", None::<TextRange>);
        for token in tokens(text) {
            let depth_before = depth;
            match token.kind {
                K::OpenParen | K::OpenBrace | K::OpenBracket => depth += 1,
                K::CloseParen | K::CloseBrace | K::CloseBracket => depth = depth.saturating_sub(1),
                _ => {}
            }
            match (token.kind, depth_before, depth) {
                (K::MetadataName, 0, _) => node.kind = &token.text(text)[1..],
                (_, 0, _) => {}
                (_, _, 0) | (K::Comma, 1, _) => {
                    node.fields.extend(value.take().map(|value| (name, &text[value])));
                    name = "";
                    if depth == 0 {
                        break;
                    }
                }
                (K::Label, 1, _) => name = token.text(text).trim_end_matches(':'),
                _ => value = Some(value.map_or(token.range(), |value| value.cover(token.range()))),
            }
        }
        node
    }

    /// A field's value as it is written, such as `DW_TAG_member`.
    pub fn text(&self, name: &str) -> Option<&'a str> {
        self.fields.iter().find(|field| field.0 == name).map(|field| field.1)
    }

    pub fn number<T: TryFrom<i128>>(&self, name: &str) -> Option<T> {
        integer(self.text(name)?)?.try_into().ok()
    }

    /// Never empty, and cut short at a NUL, which no debugger can be told.
    pub fn string(&self, name: &str) -> Option<Cow<'a, [u8]>> {
        let quoted = self.text(name).map(|text| text.trim_start_matches('!'));
        let mut bytes = unescape(quoted.filter(|text| text.starts_with('"'))?);
        if let Some(end) = bytes.iter().position(|&byte| byte == 0) {
            bytes.to_mut().truncate(end);
        }
        (!bytes.is_empty()).then_some(bytes)
    }

    pub fn is_true(&self, name: &str) -> bool {
        self.text(name) == Some("true")
    }

    /// The flags in a field such as `DIFlagPublic | DIFlagArtificial`.
    pub fn flags(&self, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.text(name).into_iter().flat_map(|flags| flags.split('|')).map(str::trim)
    }

    pub fn has(&self, name: &str, flag: &str) -> bool {
        self.flags(name).any(|each| each == flag)
    }

    pub fn node(&self, name: &str) -> Option<NodeRef<'a>> {
        self.metadata.reference(self.text(name)?)
    }

    pub fn child(&self, name: &str) -> Option<Fields<'m, 'a>> {
        self.node(name).map(|node| self.metadata.fields(node))
    }

    /// The nodes in the tuple that a field refers to.
    pub fn list(&self, name: &str) -> impl Iterator<Item = NodeRef<'a>> + use<'m, 'a> {
        self.child(name).into_iter().flat_map(Fields::members)
    }

    /// The nodes in this tuple.
    pub fn members(self) -> impl Iterator<Item = NodeRef<'a>> + use<'m, 'a> {
        self.slots().flatten()
    }

    /// The same, with `None` for each `null`.
    pub fn slots(self) -> impl Iterator<Item = Option<NodeRef<'a>>> + use<'m, 'a> {
        let operands = self.fields.into_iter().filter(|field| field.0.is_empty());
        operands.map(|(_, value)| self.metadata.reference(value))
    }

    pub fn operands(&self) -> impl Iterator<Item = &'a str> {
        self.fields.iter().map(|field| field.1)
    }
}

/// Such as `-3`, `i64 12` or `i1 true`. One that needs all of 128 bits wraps.
pub(super) fn integer(value: &str) -> Option<i128> {
    let digits = match value.strip_prefix('i').and_then(|typed| typed.split_once(' ')) {
        Some((_, digits)) => digits.trim_start(),
        None => value,
    };
    match digits {
        "true" => Some(1),
        "false" => Some(0),
        _ => (digits.parse::<u64>().ok().map(i128::from))
            .or_else(|| digits.parse().ok())
            .or_else(|| digits.parse::<u128>().ok().map(|bits| bits as i128)),
    }
}
