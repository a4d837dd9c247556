//! Struct-path type-based alias analysis: from a `!tbaa` tag to its [`AliasPath`].
//!
//! A tag is `!{base type, access type, offset}`. A type is its name, and then each member's type and offset. A
//! scalar has its parent as its one member, and a root has none. Metadata in any other form says nothing.

use std::hash::{DefaultHasher, Hash, Hasher};

use rtl::AliasPath;
use rustc_hash::FxHashMap;
use syntax::llvm::{Cursor, SyntaxKind as K, key};

use crate::module::MetadataOperand::{self, Int, Node, Text};
use crate::{Module, limits};

pub(super) struct AliasPaths<'a> {
    module: &'a dyn Module,
    /// By token.
    tags: FxHashMap<&'a str, Option<AliasPath>>,
    /// By key. A type has none while its members are being read, so one that contains itself never gets one.
    digests: FxHashMap<&'a [u8], Option<u64>>,
}

impl<'a> AliasPaths<'a> {
    pub(super) fn new(module: &'a dyn Module) -> AliasPaths<'a> {
        AliasPaths { module, tags: FxHashMap::default(), digests: FxHashMap::default() }
    }

    pub(super) fn of_tag(&mut self, tag: Cursor<'a>) -> Option<AliasPath> {
        let token = (tag.peek() == K::MetadataName).then(|| tag.text())?;
        if let Some(known) = self.tags.get(token) {
            return known.clone();
        }
        let path = self.path(&key(token));
        self.tags.entry(token).or_insert(path).clone()
    }

    fn path(&mut self, tag: &[u8]) -> Option<AliasPath> {
        let [Node(base), Node(accessed), Int(offset), ..] = self.operands(tag)? else { return None };
        let (mut ty, mut offset) = (&**base, u64::try_from(*offset).ok()?);
        let (mut steps, mut reaches_access) = (Vec::new(), false);
        loop {
            steps.push((self.digest(ty, 0)?, offset));
            reaches_access |= ty == &**accessed && offset == 0;
            let Some((member, start)) =
                members(self.operands(ty)?).flatten().filter(|it| it.1 <= offset).last()
            else {
                return reaches_access.then(|| AliasPath(steps.into()));
            };
            (ty, offset) = (member, offset - start);
        }
    }

    /// Of a type's structure, and not its number, which changes with unrelated edits.
    fn digest(&mut self, ty: &'a [u8], depth: u32) -> Option<u64> {
        if let Some(&known) = self.digests.get(ty) {
            return known;
        }
        self.digests.insert(ty, None);
        let operands = self.operands(ty).filter(|_| depth < limits::NESTING)?;
        let Text(name) = operands.first()? else { return None };
        let mut hasher = DefaultHasher::new();
        name.hash(&mut hasher);
        for member in members(operands) {
            let (member, offset) = member?;
            (self.digest(member, depth + 1)?, offset).hash(&mut hasher);
        }
        self.digests.insert(ty, Some(hasher.finish()));
        Some(hasher.finish())
    }

    fn operands(&self, node: &[u8]) -> Option<&'a [MetadataOperand]> {
        Some(&self.module.metadata(node)?.operands)
    }
}

/// Each member's type and offset, or `None` for one that is malformed.
fn members(ty: &[MetadataOperand]) -> impl Iterator<Item = Option<(&[u8], u64)>> {
    ty.get(1..).unwrap_or_default().chunks(2).map(|member| match member {
        [Node(parent)] => Some((&**parent, 0)),
        [Node(ty), Int(offset)] => Some((&**ty, u64::try_from(*offset).ok()?)),
        _ => None,
    })
}
