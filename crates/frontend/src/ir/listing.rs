//! Cuts the text that clang printed into its items. Each is one line, or a function.

use std::borrow::Cow;

use memchr::{memchr, memmem};
use rustc_hash::FxHashMap;

use super::{Kind, Linkage, STUB_MARK, text};

#[derive(Default)]
pub struct Listing<'a> {
    pub header: String,
    /// Each name with what follows its `=`.
    pub types: Vec<(&'a str, &'a str)>,
    pub symbols: Vec<Item<'a>>,
    /// In `symbols`.
    pub positions: FxHashMap<&'a str, usize>,
    pub groups: Vec<&'a str>,
    pub nodes: Vec<Cow<'a, str>>,
    pub named_nodes: Vec<(&'a str, &'a str)>,
    pub describes_cxx: bool,
}

pub struct Item<'a> {
    pub name: &'a str,
    pub text: Cow<'a, str>,
    pub kind: Kind,
    pub linkage: Linkage,
    /// A constant whose address means nothing, such as a string.
    pub is_pooled: bool,
    pub is_stub: bool,
}

impl<'a> Listing<'a> {
    pub fn new(ir: &'a str) -> Option<Listing<'a>> {
        let stub = format!("asm sideeffect \"{STUB_MARK}\"");
        let (function_end, stub) = (memmem::Finder::new("\n}\n"), memmem::Finder::new(&stub));
        let (mut listing, mut rest) = (Listing::default(), ir);
        while !rest.is_empty() {
            let end = match rest.starts_with("define ") {
                true => function_end.find(rest.as_bytes())? + "\n}".len(),
                false => memchr(b'\n', rest.as_bytes())?,
            };
            listing.add(&rest[..end], &stub)?;
            rest = &rest[end + 1..];
        }
        listing.positions = listing.symbols.iter().map(|item| item.name).zip(0..).collect();
        let mut units = listing.nodes.iter().filter(|node| node.starts_with("distinct !DICompileUnit("));
        listing.describes_cxx = units.any(|unit| unit.contains("_C_plus_plus"));
        Some(listing)
    }

    fn add(&mut self, item: &'a str, stub: &memmem::Finder) -> Option<()> {
        let definition = |text: &'a str| {
            let name = text::name(text);
            Some((name, text[name.len()..].strip_prefix(" = ")?))
        };
        match item.as_bytes() {
            [] | [b';', ..] => {}
            [b'!', b'0'..=b'9', ..] => {
                let (number, node) = definition(&item[1..])?;
                (number.parse() == Ok(self.nodes.len())).then(|| self.nodes.push(without_checksum(node)))?;
            }
            [b'!', ..] => self.named_nodes.push(definition(&item[1..])?),
            [b'%', b'0'..=b'9', ..] => return None,
            [b'%', ..] => self.types.push(definition(&item[1..])?),
            [b'@', ..] => {
                let (name, rest) = definition(&item[1..])?;
                self.symbols.push(variable(name, rest, item));
            }
            _ if let Some(group) = item.strip_prefix("attributes #") => {
                let (number, group) = definition(group)?;
                (number.parse() == Ok(self.groups.len())).then(|| self.groups.push(group))?;
            }
            _ if let Some((word @ ("define" | "declare"), rest)) = item.split_once(' ') => {
                let name = text::name(rest.split_once('@')?.1);
                let (kind, text) = match rest.strip_prefix("!dbg ") {
                    // Only call sites would be described by it, and they are not.
                    Some(rest) => (Kind::Declaration, format!("declare {}", rest.split_once(' ')?.1).into()),
                    None => (if word == "define" { Kind::Function } else { Kind::Declaration }, item.into()),
                };
                let is_stub = stub.find(item.as_bytes()).is_some();
                self.symbols.push(Item {
                    name,
                    text,
                    kind,
                    linkage: linkage(rest),
                    is_pooled: false,
                    is_stub,
                });
            }
            _ if ["source_filename ", "target ", "module asm ", "$"]
                .iter()
                .any(|it| item.starts_with(it)) =>
            {
                self.header.extend([item, "\n"]);
            }
            _ => return None,
        }
        Some(())
    }
}

fn variable<'a>(name: &'a str, definition: &str, item: &'a str) -> Item<'a> {
    let is_pooled =
        definition.starts_with("private unnamed_addr constant ") && !definition.contains(", comdat");
    let is_declared = definition.starts_with("external ") || definition.starts_with("extern_weak ");
    // A string has a node with no name, for the line of its first use.
    let described = item.rsplit_once(", !dbg !").filter(|(_, node)| is_pooled && node.parse::<u32>().is_ok());
    Item {
        name,
        text: described.map_or(item, |(text, _)| text).into(),
        kind: if is_declared { Kind::Declaration } else { Kind::Variable },
        linkage: linkage(definition),
        is_pooled,
        is_stub: false,
    }
}

fn linkage(definition: &str) -> Linkage {
    match definition.split(' ').next() {
        Some("internal") => Linkage::Internal,
        Some("private" | "available_externally") => Linkage::Private,
        _ => Linkage::External,
    }
}

/// It would be the slice's, and would make an edit to a comment change the object.
fn without_checksum(node: &str) -> Cow<'_, str> {
    let file = node.starts_with("!DIFile(").then(|| node.rsplit_once("\", checksumkind: ")).flatten();
    file.map_or(node.into(), |(file, _)| format!("{file}\")").into())
}
