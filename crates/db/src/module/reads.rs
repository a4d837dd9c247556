//! What lowering asked the module, in a form that another process can ask again.

use lower::Module as _;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use syntax::Namespace;
use xxhash_rust::xxh3::xxh3_128;

use super::{Module, alias_path, attribute_group, metadata, named_type, symbol};
use crate::hashed::{Hashed, digest};
use crate::input::{Db, Item};

/// Digests an item's optimised body. The pipeline makes that, and so must supply this.
pub(crate) type BodyDigest = fn(&dyn Db, Item) -> Option<u128>;

/// One for each way to ask about a name. Asking for the nearest name is left out: only a fault leads to it, and
/// functions with faults are not stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Question {
    Type,
    TypeDefinition,
    AttributeGroup,
    Symbol,
    Comdat,
    Metadata,
    AliasPath,
    /// What the optimiser made of a function.
    Body,
    /// All of an item, whose debug information an inlined copy has.
    Text,
    TextSymbol,
    Operator,
    Labels,
    Region,
    Annotation,
}

impl Question {
    pub fn namespace(self) -> Namespace {
        match self {
            Question::Type | Question::TypeDefinition => Namespace::Type,
            Question::AttributeGroup => Namespace::AttributeGroup,
            Question::Symbol | Question::Body | Question::Text | Question::TextSymbol | Question::Labels => {
                Namespace::Symbol
            }
            Question::Comdat => Namespace::Comdat,
            Question::Metadata | Question::AliasPath => Namespace::Metadata,
            Question::Operator => Namespace::Operator,
            Question::Region => Namespace::Region,
            Question::Annotation => Namespace::Annotation,
        }
    }
}

#[derive(Clone, salsa::SalsaValue)]
pub(crate) struct Read {
    pub question: Question,
    pub name: Box<[u8]>,
}

#[derive(Default)]
pub(super) struct Reads {
    in_order: Vec<Read>,
    answered: FxHashSet<(Question, Item)>,
}

impl Reads {
    pub fn note(&mut self, question: Question, name: &[u8], item: Option<Item>) {
        if item.is_none_or(|item| self.answered.insert((question, item))) {
            self.in_order.push(Read { question, name: name.into() });
        }
    }
}

impl Module<'_> {
    pub fn noting_reads(self) -> Self {
        Module { reads: Some(Default::default()), ..self }
    }

    pub fn into_reads(self) -> Vec<Read> {
        self.reads.map(|reads| reads.into_inner().in_order).unwrap_or_default()
    }

    /// A digest of just what lowering would be told.
    pub fn answer(&self, question: Question, name: &[u8], bodies: BodyDigest) -> u64 {
        let text: &dyn lower::rtl_text::Module = self;
        let answer = match question {
            Question::Type => self.fact(question, name, named_type).map_or(0, Hashed::digest),
            Question::TypeDefinition => digest(&self.type_definition(name)),
            Question::AttributeGroup => self.fact(question, name, attribute_group).map_or(0, Hashed::digest),
            Question::Symbol => self.fact(question, name, symbol).map_or(0, Hashed::digest),
            Question::Comdat => digest(&self.comdat(name)),
            Question::Metadata => self.fact(question, name, metadata).map_or(0, Hashed::digest),
            Question::AliasPath => self.fact(question, name, alias_path).map_or(0, Hashed::digest),
            Question::Body => self.find(question, name).and_then(|item| bodies(self.db, item)).unwrap_or(0),
            Question::Text => {
                self.find(question, name).map_or(0, |item| xxh3_128(item.text(self.db).as_bytes()))
            }
            Question::TextSymbol => digest(&text.symbol(name)),
            Question::Operator => digest(&text.operator(name)),
            Question::Labels => digest(&text.labels(name)),
            Question::Region => digest(&text.has_region(name)),
            Question::Annotation => digest(&text.has_annotation(&String::from_utf8_lossy(name))),
        };
        answer as u64
    }
}
