//! Struct-path type-based alias analysis: from a `!tbaa` tag to its [`AliasPath`].
//!
//! A tag is `!{base type, access type, offset}`. A type is its name, and then each member's type and offset. A
//! scalar has its parent as its one member, and a root has none. Metadata in any other form says nothing.
//!
//! Functions share most of their tags, so the module keeps each tag's path and each type's digest.

use std::hash::{DefaultHasher, Hash, Hasher};

use rtl::AliasPath;
use rustc_hash::FxHashMap;
use syntax::llvm::{Cursor, SyntaxKind as K, key};

use crate::module::MetadataOperand::{self, Int, Node, Text};
use crate::{Module, limits};

/// What the module has answered for one function.
pub(super) struct AliasPaths<'a> {
    module: &'a dyn Module,
    /// By token.
    tags: FxHashMap<&'a str, Option<&'a AliasPath>>,
}

impl<'a> AliasPaths<'a> {
    pub(super) fn new(module: &'a dyn Module) -> AliasPaths<'a> {
        AliasPaths { module, tags: FxHashMap::default() }
    }

    pub(super) fn of_tag(&mut self, tag: Cursor<'a>) -> Option<&'a AliasPath> {
        let token = (tag.peek() == K::MetadataName).then(|| tag.text())?;
        *self.tags.entry(token).or_insert_with(|| self.module.alias_path(&key(token)))
    }
}

/// `digest` gives what [`alias_type`] makes of a key.
pub fn alias_path(
    tag: &[u8],
    module: &dyn Module,
    digest: impl Fn(&[u8]) -> Option<u64>,
) -> Option<AliasPath> {
    let [Node(base), Node(accessed), Int(offset), ..] = operands(tag, module)? else { return None };
    let (mut ty, mut offset) = (&**base, u64::try_from(*offset).ok()?);
    let (mut steps, mut reaches_access) = (Vec::new(), false);
    loop {
        steps.push((digest(ty)?, offset));
        reaches_access |= ty == &**accessed && offset == 0;
        let Some((member, start)) =
            members(operands(ty, module)?).flatten().filter(|it| it.1 <= offset).last()
        else {
            return reaches_access.then(|| AliasPath(steps.into()));
        };
        (ty, offset) = (member, offset - start);
    }
}

/// A digest of a type's structure, and not its number, which changes with unrelated edits.
pub fn alias_type(ty: &[u8], module: &dyn Module) -> Option<u64> {
    digest(ty, 0, module, &mut FxHashMap::default())
}

/// A type is `known` to have none while its members are being read, so one that contains itself never gets one.
fn digest<'a>(
    ty: &'a [u8],
    depth: u32,
    module: &'a dyn Module,
    known: &mut FxHashMap<&'a [u8], Option<u64>>,
) -> Option<u64> {
    if let Some(&digest) = known.get(ty) {
        return digest;
    }
    known.insert(ty, None);
    let operands = operands(ty, module).filter(|_| depth < limits::NESTING)?;
    let Text(name) = operands.first()? else { return None };
    let mut hasher = DefaultHasher::new();
    name.hash(&mut hasher);
    for member in members(operands) {
        let (member, offset) = member?;
        (digest(member, depth + 1, module, known)?, offset).hash(&mut hasher);
    }
    known.insert(ty, Some(hasher.finish()));
    Some(hasher.finish())
}

fn operands<'a>(node: &[u8], module: &'a dyn Module) -> Option<&'a [MetadataOperand]> {
    Some(&module.metadata(node)?.operands)
}

/// Each member's type and offset, or `None` for one that is malformed.
fn members(ty: &[MetadataOperand]) -> impl Iterator<Item = Option<(&[u8], u64)>> {
    ty.get(1..).unwrap_or_default().chunks(2).map(|member| match member {
        [Node(parent)] => Some((&**parent, 0)),
        [Node(ty), Int(offset)] => Some((&**ty, u64::try_from(*offset).ok()?)),
        _ => None,
    })
}
