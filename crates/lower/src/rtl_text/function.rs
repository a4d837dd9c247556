//! Lowers a function's definition: first its declarations, wherever they stand, and then its statements.

mod annotate;
mod apply;
mod call;
mod declare;
mod describe;
mod expression;
mod finish;
mod flow;
mod statement;

use base::Block;
use rtl::builder::{self, Builder, Prototype};
use rtl::unit::Name;
use rtl::{Cell, LandingId, Origin, Platform, Slot};
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::rtl::{Node, Parse, SyntaxKind as K, SyntaxNode};
use syntax::{Language, TextRange};

pub(super) use self::apply::check_operator;
pub use self::apply::{built_in_operators, is_built_in};
use super::head::{self, Head, Side};
use super::{Module, fault, linker_name};
use crate::{Definition, Diagnostic, LabelSource, LoweredFunction, Result, SourceMap};

/// People stop reading, and each suggestion takes a search.
const MAX_DIAGNOSTICS: usize = 100;

/// Lowers an item of kind `Function`.
pub fn function(parse: &Parse, module: &dyn Module) -> LoweredFunction {
    let failed =
        |diagnostics| LoweredFunction { definition: None, source_map: SourceMap::default(), diagnostics };
    if !parse.errors().is_empty() {
        return failed(parse.errors().to_vec());
    }
    match definition(&parse.syntax(), module) {
        Ok((definition, source_map)) => {
            LoweredFunction { definition: Some(definition), source_map, diagnostics: Vec::new() }
        }
        Err(mut diagnostics) => {
            diagnostics.sort_by_key(|diagnostic| diagnostic.range.start());
            let mut seen = FxHashSet::default();
            diagnostics.retain(|diagnostic| seen.insert(diagnostic.clone()));
            failed(diagnostics)
        }
    }
}

/// The names by which other items may take the addresses of a function's blocks, sorted.
pub fn computed_labels(parse: &Parse) -> Vec<Name> {
    let names = parse.syntax().descendants().flat_map(|node| match node.kind() {
        K::Goto if node.optional(K::Paren).is_some() => node.all(K::LabelRef).collect(),
        K::LabelExport => node.all(K::Name).collect(),
        _ => Vec::new(),
    });
    let mut names: Vec<_> = names.filter_map(|name| linker_name(&name.token()).ok()).collect();
    names.sort_unstable();
    names
}

fn definition(
    item: &SyntaxNode,
    module: &dyn Module,
) -> std::result::Result<(Definition, SourceMap), Vec<Diagnostic>> {
    let begin = || -> Result<_> {
        let (head, prototype) = (Head::read(item)?, head::prototype(item, Side::Callee, module.platform())?);
        let body = item.optional(K::Block);
        let body =
            body.ok_or_else(|| fault(&item.part(K::Name), "this needs a body in braces, or else `extern`"))?;
        Ok((head, Lowering::new(module, item, &prototype)?, body))
    };
    let (head, mut lowering, body) = begin().map_err(|fault| vec![*fault])?;
    lowering.attempt(|lowering| lowering.annotate_function(&head.others));
    lowering.declare(item, &body);
    lowering.block(&body);
    lowering.finish(head.header, item, &body)
}

struct Lowering<'a> {
    module: &'a dyn Module,
    platform: Platform,
    rtl: Builder,
    map: SourceMap,
    diagnostics: Vec<Diagnostic>,

    values: Scope<Local>,
    labels: Scope<Block>,
    landings: Scope<LandingId>,
    controls: FxHashMap<Box<str>, annotate::ControlCell>,
    regions: Vec<Box<str>>,
    catch_types: FxHashMap<Option<rtl::Symbol>, u32>,
    /// The blocks that have started, in the order of the text, each with its label.
    order: Vec<(Block, LabelSource)>,
    /// Those that have a name for other items.
    exported: FxHashSet<Block>,
    /// The open block, if it must stay empty.
    kept_empty: Option<Block>,
    /// Those that are open, from the outside in.
    loops: Vec<flow::Loop>,
    /// Whether it has a `@debug_source`.
    is_described: bool,
    /// What `@unwind_table` or `@no_unwind_table` says.
    unwind_table: Option<bool>,
    reads: Vec<(Cell, Origin, TextRange)>,

    /// The client operators that are being expanded, each with its arguments.
    expansions: Vec<apply::Expansion>,
    expansion_count: u32,
}

/// Each name, with where it is declared.
type Scope<T> = FxHashMap<Box<str>, (T, TextRange)>;

#[derive(Clone, Copy)]
enum Local {
    Cell(Cell),
    Slot(Slot),
    /// Its declaration has an error, so its uses report none.
    Broken,
}

impl AsMut<Builder> for Lowering<'_> {
    fn as_mut(&mut self) -> &mut Builder {
        &mut self.rtl
    }
}

impl<'a> Lowering<'a> {
    fn new(module: &'a dyn Module, item: &SyntaxNode, prototype: &Prototype) -> Result<Lowering<'a>> {
        let (name, platform) = (item.part(K::Name), module.platform());
        let mut map = SourceMap { language: Language::Rtl, ..SourceMap::default() };
        map.origins.push(name.text_range());
        Ok(Lowering {
            module,
            platform,
            rtl: Builder::new(platform, prototype).at(&name, &[])?,
            map,
            diagnostics: Vec::new(),
            values: Scope::default(),
            labels: Scope::default(),
            landings: Scope::default(),
            controls: FxHashMap::default(),
            regions: Vec::new(),
            catch_types: FxHashMap::default(),
            order: vec![(Block::ENTRY, LabelSource { name: TextRange::empty(name.text_range().start()) })],
            exported: FxHashSet::default(),
            kept_empty: None,
            loops: Vec::new(),
            is_described: describe::source(item).is_some(),
            unwind_table: None,
            reads: Vec::new(),
            expansions: Vec::new(),
            expansion_count: 0,
        })
    }

    /// Records a fault, and goes on.
    fn attempt(&mut self, step: impl FnOnce(&mut Self) -> Result) {
        if self.diagnostics.len() < MAX_DIAGNOSTICS
            && let Err(fault) = step(self)
        {
            self.diagnostics.push(*fault);
        }
    }

    /// What is emitted from here on comes from this text.
    fn originate(&mut self, range: TextRange) -> Origin {
        let origin = self.map.origins.push(range);
        self.rtl.set_origin(origin);
        origin
    }
}

/// Places the builder's errors.
trait At<T> {
    /// At the operand that the error names, or else at the whole.
    fn at(self, whole: &SyntaxNode, operands: &[SyntaxNode]) -> Result<T>;
}

impl<T> At<T> for builder::Result<T> {
    fn at(self, whole: &SyntaxNode, operands: &[SyntaxNode]) -> Result<T> {
        self.map_err(|error| {
            let node = error.operand.and_then(|position| operands.get(position)).unwrap_or(whole);
            match error.kind {
                builder::ErrorKind::Mismatch { expected, found } => {
                    expression::mismatch(node, expected, found)
                }
                _ => fault(node, error.to_string()),
            }
        })
    }
}
