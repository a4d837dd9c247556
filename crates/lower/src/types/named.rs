//! A named type's layout, in a form that outlives the table in which it was worked out.

use std::borrow::Cow;

use base::{IndexVec, Pool};
use rustc_hash::FxHashMap;
use syntax::llvm::key;

use super::{Aggregate, AggregateId, Field, Layout, Shape, Ty, Types};

/// What the users of a named type may know, or else what is wrong with it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NamedType(pub(crate) Result<Closure, String>);

/// A type, and those that it is made of as far as the next names. Its [`Ty`]s index its own nodes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Closure {
    root: Ty,
    nodes: IndexVec<AggregateId, Node>,
    pub(super) fields: Pool<Field>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Node {
    Literal(Shape),
    Definition { name: Box<str>, shape: Shape, layout: Layout },
    Reference(Box<str>),
}

impl<'a> Types<'a> {
    /// `None` if the file defines no such type.
    pub(crate) fn named(&self, name: Cow<'a, [u8]>) -> Option<Result<Ty, &'a str>> {
        if let Some(&ty) = self.table.borrow().named.get(&name) {
            return Some(Ok(ty));
        }
        Some(self.module.named_type(&name)?.0.as_ref().map_err(String::as_str).map(|closure| {
            let ty = self.import(closure, closure.root);
            *self.table.borrow_mut().named.entry(name).or_insert(ty)
        }))
    }

    pub(super) fn import(&self, source: &'a Closure, ty: Ty) -> Ty {
        let Ty::Aggregate(id) = ty else { return ty };
        match source.nodes[id] {
            Node::Definition { ref name, shape, layout } => {
                let aggregate = Aggregate { shape, layout, name: Some(name), source: Some(source) };
                Ty::Aggregate(self.table.borrow_mut().aggregates.push(aggregate))
            }
            // It is part of a sound type, and so sound too.
            Node::Reference(ref name) => {
                self.named(key(name)).and_then(Result::ok).unwrap_or_else(|| self.opaque(name))
            }
            Node::Literal(Shape::Array { element, count }) => self.array(self.import(source, element), count),
            Node::Literal(Shape::Struct { fields, packed }) => {
                // Through aliases a type can double with each line, so each node is taken in once.
                let place = (std::ptr::from_ref(source), id);
                if let Some(&ty) = self.table.borrow().imported.get(&place) {
                    return ty;
                }
                let fields = source.fields[fields].iter().map(|field| self.import(source, field.ty));
                let ty = self.structure(fields.collect(), packed, None);
                *self.table.borrow_mut().imported.entry(place).or_insert(ty)
            }
            Node::Literal(Shape::Opaque) => Ty::Void,
        }
    }

    /// `ty` is what the definition of `name` came to.
    pub(crate) fn export(&self, name: &str, ty: Ty) -> Closure {
        let mut closure = Closure::default();
        closure.root = self.export_node(name, ty, &mut closure, &mut FxHashMap::default());
        closure
    }

    fn export_node(&self, own: &str, ty: Ty, closure: &mut Closure, done: &mut FxHashMap<Ty, Ty>) -> Ty {
        let Ty::Aggregate(id) = ty else { return ty };
        if let Some(&exported) = done.get(&ty) {
            return exported;
        }
        let Aggregate { mut shape, layout, name, .. } = self.aggregate(id);
        let reference = name.filter(|&name| name != own);
        match &mut shape {
            _ if reference.is_some() => {}
            Shape::Array { element, .. } => *element = self.export_node(own, *element, closure, done),
            Shape::Struct { fields, .. } => {
                let all = (0..).map_while(|index| self.field(ty, index));
                let all =
                    all.map(|field| Field { ty: self.export_node(own, field.ty, closure, done), ..field });
                let all: Vec<Field> = all.collect();
                *fields = closure.fields.list(all);
            }
            Shape::Opaque => {}
        }
        let node = match (reference, name) {
            (Some(name), _) => Node::Reference(name.into()),
            (None, Some(name)) => Node::Definition { name: name.into(), shape, layout },
            (None, None) => Node::Literal(shape),
        };
        *done.entry(ty).or_insert(Ty::Aggregate(closure.nodes.push(node)))
    }
}
