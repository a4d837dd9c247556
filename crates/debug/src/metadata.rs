//! A module's debug metadata. A node is read only when it is asked for, straight from the text, so that a
//! rebuild pays for what it describes and holds nothing in between.
//!
//! Reading never fails: what is missing, malformed or of the wrong kind reads as absent. Nodes may form cycles.

mod fields;
mod views;

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;
use syntax::llvm::{SyntaxKind as K, tokens};
use syntax::{Item, ItemKind};

pub use self::fields::Fields;
pub use self::views::{LocalVariable, Place, SourceFile, Subprogram};
use crate::Node;

/// No chain of scopes or inlined calls is followed further than this, which also ends cycles.
pub const MAX_DEPTH: usize = 1000;

const PAGE_NODES: usize = 32;

#[derive(Default)]
pub struct Metadata<'a> {
    /// The numbered nodes, after an empty one.
    bodies: Vec<&'a str>,
    /// Positions in `bodies`. Numbers come in runs, which may lie far apart.
    pages: Vec<[u32; PAGE_NODES]>,
    /// Positions in `pages`.
    directory: FxHashMap<usize, usize>,
    named: FxHashMap<&'a str, &'a str>,
}

/// A node's text, such as `!{!1}` or `distinct !DIFile()`. Two are equal if they are the same place in a text.
#[derive(Clone, Copy, Debug)]
pub struct NodeRef<'a>(&'a str);

impl<'a> Metadata<'a> {
    /// Takes a file of LLVM IR and its outline.
    pub fn new(text: &'a str, outline: &[Item]) -> Metadata<'a> {
        let mut metadata = Metadata { bodies: Vec::with_capacity(outline.len() + 1), ..Metadata::default() };
        metadata.bodies.push("");
        let is_node = |item: &&Item| matches!(item.kind, ItemKind::Metadata | ItemKind::DebugInfo);
        // Backwards, so that the first of two definitions stays.
        for item in outline.iter().rev().filter(is_node) {
            let (name, body) = text[item.range].split_at(item.name.len().into());
            let Ok(number) = name[1..].parse::<usize>() else {
                metadata.named.insert(&name[1..], body);
                continue;
            };
            let page = *metadata.directory.entry(number / PAGE_NODES).or_insert_with(|| {
                metadata.pages.push([0; PAGE_NODES]);
                metadata.pages.len() - 1
            });
            metadata.pages[page][number % PAGE_NODES] = metadata.bodies.len() as u32;
            metadata.bodies.push(body);
        }
        metadata
    }

    /// What a function's text mentions.
    pub fn node(&self, node: &'a Node) -> Option<NodeRef<'a>> {
        match node {
            Node::InPlace(text) => Some(NodeRef(text)),
            Node::Numbered(number) => self.numbered(*number as usize),
            Node::Composed(_) => None,
        }
    }

    /// Such as `llvm.dbg.cu`.
    pub fn named(&self, name: &str) -> Option<NodeRef<'a>> {
        self.named.get(name).copied().map(NodeRef)
    }

    pub fn fields(&self, node: NodeRef<'a>) -> Fields<'_, 'a> {
        Fields::new(self, node)
    }

    /// The integer that `llvm.module.flags` has under a name.
    pub(crate) fn module_flag(&self, name: &str) -> Option<u64> {
        self.fields(self.named("llvm.module.flags")?).members().find_map(|flag| {
            let flag = self.fields(flag);
            let [_, key, value] = flag.operands().collect::<Vec<_>>()[..] else { return None };
            let is_it = key.trim_start_matches('!').trim_matches('"') == name;
            is_it.then(|| fields::integer(value)?.try_into().ok())?
        })
    }

    /// The `!dbg` attachments at the end of a global variable's item, or of a function's header.
    pub fn attachments(&self, item: &str) -> Vec<NodeRef<'a>> {
        let tail = item.rsplit(['"', ')', ']', '}']).next().unwrap_or_default();
        let names: Vec<_> = tokens(tail).filter(|token| token.kind == K::MetadataName).collect();
        let attached = names.windows(2).filter(|pair| pair[0].text(tail) == "!dbg");
        attached.filter_map(|pair| self.numbered(pair[1].text(tail)[1..].parse().ok()?)).collect()
    }

    /// What the value of a field or a member of a tuple refers to.
    fn reference(&self, value: &'a str) -> Option<NodeRef<'a>> {
        match value.strip_prefix('!').and_then(|digits| digits.parse().ok()) {
            Some(number) => self.numbered(number),
            None => (value.starts_with('!') && value.ends_with([')', '}'])).then_some(NodeRef(value)),
        }
    }

    fn numbered(&self, number: usize) -> Option<NodeRef<'a>> {
        let page = &self.pages[*self.directory.get(&(number / PAGE_NODES))?];
        Some(NodeRef(self.bodies[page[number % PAGE_NODES] as usize])).filter(|node| !node.0.is_empty())
    }
}

impl PartialEq for NodeRef<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0.as_ptr(), other.0.as_ptr())
    }
}

impl Eq for NodeRef<'_> {}

impl Hash for NodeRef<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.as_ptr().hash(state);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = r#"
@g = global [2 x i8] c"a\00", align 1, !dbg !4, !type !1, !dbg !900
!llvm.module.flags = !{!0}
!0 = !{i32 7, !"Dwarf Version", i32 5}
!1 = !DIFile(filename: "a\22, b.c", directory: "/src")
!2 = distinct !DISubprogram(name: "f", file: !1, line: 3, ; a comment, with a comma
    flags: DIFlagPrototyped | DIFlagArtificial, retainedNodes: !{!4, null, !DILabel(name: "x)")})
!3 = !DILexicalBlockFile(scope: !2, file: !1)
!4 = !DILocalVariable(name: "n", arg: 2, scope: !3, file: !1, line: 4)
!5 = !DILexicalBlock(scope: !5)
!900 = !DILocation(line: 7, column: 9, scope: !3, inlinedAt: !DILocation(line: 8, scope: !5))
!6 = !DILocation(line: , scope: !77
"#;

    #[test]
    fn reads_nodes_as_they_are_asked_for() {
        let metadata = Metadata::new(TEXT, &syntax::llvm::outline(TEXT));
        let node = |number| metadata.numbered(number).unwrap();
        assert_eq!(metadata.module_flag("Dwarf Version"), Some(5));
        assert_eq!(metadata.attachments(TEXT.lines().nth(1).unwrap()), [node(4), node(900)]);

        let function = metadata.fields(node(2));
        assert_eq!((function.kind, function.number("line")), ("DISubprogram", Some(3)));
        assert!(function.has("flags", "DIFlagArtificial") && !function.has("flags", "DIFlagProto"));
        let kinds: Vec<_> = function.list("retainedNodes").map(|each| metadata.fields(each).kind).collect();
        assert_eq!(kinds, ["DILocalVariable", "DILabel"]);

        let place = metadata.place(node(900)).unwrap();
        assert_eq!((place.line, place.column), (7, 9));
        let file = metadata.file_of(place.scope).unwrap();
        assert_eq!(file.path(), std::path::Path::new("/src/a\", b.c"));
        assert_eq!(metadata.subprogram_of(place.scope), Some(node(2)));
        assert_eq!(metadata.variable(node(4)).unwrap().scope, node(3));

        let caller = metadata.place(place.inlined_at.unwrap()).unwrap();
        assert_eq!(metadata.subprogram_of(caller.scope), None);
        assert!(metadata.place(node(6)).is_none() && metadata.place(node(1)).is_none());
    }
}
