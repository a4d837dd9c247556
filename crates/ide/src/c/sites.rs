//! From a place in clang's IR to the C that it came from.
//!
//! The IR need have no debug information: a twin that has it stands in. The two number their values differently and
//! may differ by a few instructions, so an instruction is matched by its shape, and by how many of that shape precede it.

use std::cell::{OnceCell, RefCell};
use std::path::{Component, Path, PathBuf};

use debug::metadata::{MAX_DEPTH, Metadata, NodeRef};
use rustc_hash::FxHashMap;
use syntax::llvm::{SyntaxKind as K, key, parse, parse_shallow, tokens, unescape};
use syntax::{Item, ItemKind, TextRange, TextSize};

use super::Preprocessed;

/// How far to go from an item that has no place of its own, such as a type, to one that uses it.
const MOST_USERS: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub file: PathBuf,
    /// Counts from 1.
    pub line: u32,
    /// Counts bytes from 1, and is 0 if only the line is known.
    pub column: u32,
    /// What the line defines.
    pub name: Option<String>,
}

#[derive(Clone, Copy)]
pub struct Ir<'a> {
    pub text: &'a str,
    pub outline: &'a [Item],
}

/// The range of each instruction, and the `DILocation` of its twin.
type Locations<'a> = Vec<(TextRange, Option<NodeRef<'a>>)>;

pub struct Sites<'a> {
    plain: Ir<'a>,
    twin: Ir<'a>,
    metadata: Metadata<'a>,
    twins: FxHashMap<&'a str, &'a Item>,
    /// By the start of a plain function.
    instructions: RefCell<FxHashMap<TextSize, Locations<'a>>>,
    preprocess: &'a dyn Fn() -> Preprocessed,
    preprocessed: OnceCell<Preprocessed>,
    /// One for each line of module-level assembly.
    assembly: OnceCell<FxHashMap<TextSize, Site>>,
}

impl<'a> Sites<'a> {
    /// `preprocess` is called only for what debug information does not cover.
    pub fn new(plain: Ir<'a>, twin: Ir<'a>, preprocess: &'a dyn Fn() -> Preprocessed) -> Sites<'a> {
        let symbols = twin.outline.iter().filter(|item| is_symbol(item));
        Sites {
            plain,
            twin,
            metadata: Metadata::new(twin.text, twin.outline),
            twins: symbols.map(|item| (&twin.text[item.name], item)).collect(),
            instructions: RefCell::default(),
            preprocess,
            preprocessed: OnceCell::new(),
            assembly: OnceCell::new(),
        }
    }

    pub fn preprocessed(&self) -> &Preprocessed {
        self.preprocessed.get_or_init(self.preprocess)
    }

    /// The site of an offset in the plain IR, and then those of the calls that it was inlined at.
    pub fn of(&self, mut offset: usize) -> Vec<Site> {
        for _ in 0..MOST_USERS {
            let (outline, at) = (self.plain.outline, TextSize::new(offset as u32));
            let Some(item) = outline[..outline.partition_point(|item| item.range.start() <= at)].last()
            else {
                break;
            };
            let chain = self.of_instruction(item, at);
            if !chain.is_empty() {
                return chain;
            } else if let Some(site) = self.of_item(item) {
                return vec![site];
            }
            let Some(user) = self.first_use(item) else { break };
            offset = user;
        }
        Vec::new()
    }

    fn of_instruction(&self, item: &Item, offset: TextSize) -> Vec<Site> {
        let mut functions = self.instructions.borrow_mut();
        let all = functions.entry(item.range.start()).or_insert_with(|| self.match_instructions(item));
        let found = all.get(all.partition_point(|(range, _)| range.end() <= offset));
        let location = found.filter(|(range, _)| range.contains(offset)).and_then(|&(_, location)| location);

        let innermost = location.and_then(|location| self.metadata.place(location));
        let places = std::iter::successors(innermost, |place| self.metadata.place(place.inlined_at?));
        let sites = places.take(MAX_DEPTH).filter_map(|place| match place.line {
            // Instructions that were merged keep only the scope that they share.
            0 => self.of_node(place.scope),
            line => Some(Site {
                line,
                column: place.column,
                ..Site::new(&self.metadata.file_of(place.scope)?.path())
            }),
        });
        sites.collect()
    }

    fn match_instructions(&self, item: &Item) -> Locations<'a> {
        let Some(twin) = self.twin_of(item) else { return Vec::new() };
        let mut locations: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (range, shape) in shapes(self.twin.text, twin).into_iter().rev() {
            locations.entry(shape).or_default().push(self.metadata.attachments(&self.twin.text[range]).pop());
        }
        let plain = shapes(self.plain.text, item).into_iter();
        plain.map(|(range, shape)| (range, locations.get_mut(&shape).and_then(Vec::pop).flatten())).collect()
    }

    fn of_item(&self, item: &Item) -> Option<Site> {
        if item.kind == ItemKind::Assembly {
            return self.assembly.get_or_init(|| self.match_assembly()).get(&item.range.start()).cloned();
        }
        let described = self.twin_of(item).and_then(|twin| {
            let head = parse_shallow(&self.twin.text[twin.range]);
            let node = self.metadata.attachments(head.text().trim_end_matches("{}")).pop()?;
            self.of_node(self.metadata.fields(node).node("var").unwrap_or(node))
        });
        described.or_else(|| {
            let symbol = is_symbol(item).then(|| key(&self.plain.text[item.name]))?;
            let name = db::plain_name(&lower::symbol_name(&symbol).to_string());
            self.preprocessed().first_mention(name.rsplit("::").next()?)
        })
    }

    /// For a function, a variable or a block.
    fn of_node(&self, node: NodeRef<'a>) -> Option<Site> {
        let fields = self.metadata.fields(node);
        Some(Site {
            line: fields.number("line").filter(|&line| line != 0)?,
            column: fields.number("column").unwrap_or(0),
            name: fields.string("name").map(|name| String::from_utf8_lossy(&name).into()),
            ..Site::new(&self.metadata.file_of(node)?.path())
        })
    }

    fn match_assembly(&self) -> FxHashMap<TextSize, Site> {
        let items = self.plain.outline.iter().filter(|item| item.kind == ItemKind::Assembly);
        let line = |item: &Item| {
            let text = &self.plain.text[item.range];
            let string = tokens(text).find(|token| token.kind == K::Quoted);
            string.map(|string| unescape(string.text(text)).into_owned()).unwrap_or_default()
        };
        let sites = self.preprocessed().assembly_sites(&items.clone().map(line).collect::<Vec<_>>());
        items.map(|item| item.range.start()).zip(sites).collect()
    }

    fn twin_of(&self, item: &Item) -> Option<&'a Item> {
        self.twins.get(&self.plain.text[item.name]).copied()
    }

    fn first_use(&self, item: &Item) -> Option<usize> {
        let (text, name) = (self.plain.text, &self.plain.text[item.name]);
        let goes_on = |next: char| next.is_ascii_alphanumeric() || "._$-".contains(next);
        let mut mentions = (!name.is_empty()).then(|| text.match_indices(name))?.map(|(at, _)| at);
        mentions.find(|&at| {
            !item.range.contains(TextSize::new(at as u32)) && !text[at + name.len()..].starts_with(goes_on)
        })
    }
}

impl Site {
    /// clang spells one file with and without `./`.
    pub(super) fn new(file: &Path) -> Site {
        let file = file.components().filter(|&part| part != Component::CurDir).collect();
        Site { file, line: 0, column: 0, name: None }
    }
}

fn is_symbol(item: &Item) -> bool {
    matches!(item.kind, ItemKind::Function | ItemKind::Declaration | ItemKind::Variable)
}

/// Each instruction's range, and its tokens up to the metadata, without those that are only numbered.
fn shapes<'a>(text: &'a str, item: &Item) -> Vec<(TextRange, Vec<&'a str>)> {
    let (own, start) = (&text[item.range], item.range.start());
    let function = parse(own);
    let shapes = function.blocks().flat_map(|block| block.instructions()).map(|instruction| {
        let tokens = instruction.tokens().iter().take_while(|token| token.kind != K::MetadataName);
        let kept = tokens.filter(|token| !matches!(token.kind, K::LocalName | K::GroupName | K::Comma));
        (instruction.range() + start, kept.map(|token| token.text(own)).collect())
    });
    shapes.collect()
}
