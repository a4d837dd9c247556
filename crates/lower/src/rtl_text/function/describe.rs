//! The annotations that tell debuggers of the source from which a client made a function. They leave the RTL alone.

use debug::Marks;
use debug::source::{Encoding, MOST_SCOPE_DEPTH, Routine, Scope, Variable};
use rtl::unit::Header;
use rtl::{Cell, Origin};
use rustc_hash::FxHashMap;
use syntax::TextSize;
use syntax::rtl::{Node, SyntaxKind as K, SyntaxNode, SyntaxToken};

use super::{Local, Lowering};
use crate::rtl_text::annotation::Written;
use crate::rtl_text::{linker_name, literal, text};
use crate::{Result, error};

const ON_CELLS: [&str; 3] = ["debug_variable", "debug_type", "debug_stored"];

pub(super) fn source(function: &SyntaxNode) -> Option<Written> {
    Written::on(function).find(|written| written.name() == "debug_source")
}

pub(super) fn is_for_debuggers(written: &Written) -> bool {
    matches!(written.name(), "debug_source" | "debug_line") || ON_CELLS.contains(&written.name())
}

/// Whether [`Lowering::describe`] reads this annotation of a statement, a block or a cell.
pub(super) fn takes(written: &Written) -> bool {
    if written.is_on_cell() { ON_CELLS.contains(&written.name()) } else { written.name() == "debug_line" }
}

/// It holds from a statement's start until the next.
struct Position {
    start: TextSize,
    scope: Scope,
    line: u32,
    column: u32,
}

/// A scope's name is a path, as in `outer.inner`.
struct Scopes {
    function: Scope,
    named: FxHashMap<String, Scope>,
}

impl Scopes {
    fn find(&mut self, path: Option<&SyntaxToken>) -> Result<Scope> {
        let mut scope = self.function.clone();
        let Some(token) = path else { return Ok(scope) };
        let path = token.text();
        let ends: Vec<usize> = path.match_indices('.').map(|(end, _)| end).chain([path.len()]).collect();
        if ends.len() > MOST_SCOPE_DEPTH {
            return Err(error(
                token.text_range(),
                format!("scopes may nest at most {MOST_SCOPE_DEPTH} deep"),
            ));
        }
        for end in ends {
            let number = self.named.len();
            scope = self.named.entry(path[..end].into()).or_insert_with(|| scope.block(number)).clone();
        }
        Ok(scope)
    }
}

/// Single tokens, of which each kind comes in its turn and may be left out.
struct Arguments<'a> {
    written: &'a Written,
    rest: std::iter::Peekable<std::vec::IntoIter<&'a SyntaxToken>>,
}

impl<'a> Arguments<'a> {
    fn of(written: &'a Written) -> Result<Arguments<'a>> {
        let tokens = Vec::from_iter(written.list(&[K::Number, K::Quoted, K::Word])?);
        Ok(Arguments { written, rest: tokens.into_iter().peekable() })
    }

    fn optional(&mut self, kind: K) -> Option<&'a SyntaxToken> {
        self.rest.next_if(|token| token.kind() == kind)
    }

    fn required(&mut self, kind: K) -> Result<&'a SyntaxToken> {
        self.optional(kind).ok_or_else(|| self.written.malformed())
    }

    fn finish(mut self) -> Result {
        self.rest.next().map_or(Ok(()), |_| Err(self.written.malformed()))
    }
}

fn number(token: &SyntaxToken) -> Result<u32> {
    Ok(literal::count(token, u32::MAX.into())? as u32)
}

impl Lowering<'_> {
    /// `None` without a `@debug_source`.
    pub(super) fn describe(&self, header: &Header, item: &SyntaxNode) -> Result<Option<Marks>> {
        let Some(written) = source(item) else { return Ok(None) };
        let mut arguments = Arguments::of(&written)?;
        let (file, line) =
            (linker_name(arguments.required(K::Quoted)?)?, number(arguments.required(K::Number)?)?);
        let name = arguments.optional(K::Quoted).map_or(Ok(header.name.clone()), linker_name)?;
        arguments.finish()?;
        let routine = Routine { name: name.bytes(), header, function: self.rtl.function(), line };
        let function = Scope::function(&routine, file.bytes(), b"");
        let mut marks = function.marks();
        let mut scopes = Scopes { function: function.clone(), named: FxHashMap::default() };

        let mut positions = vec![Position { start: TextSize::default(), scope: function, line, column: 0 }];
        for statement in item.part(K::Block).descendants() {
            for written in Written::on(&statement).filter(|written| written.name() == "debug_line") {
                positions.push(position(&written, statement.text_range().start(), &mut scopes)?);
            }
        }
        let at = |offset| &positions[positions.partition_point(|position| position.start <= offset) - 1];
        let locations = self.map.origins.iter_enumerated().map(|(origin, range)| {
            let Position { scope, line, column, .. } = at(range.start());
            (origin != Origin::HEADER).then(|| scope.location(*line, *column))
        });
        marks.locations = locations.collect();

        for binding in item.descendants().filter(|node| matches!(node.kind(), K::Binding | K::Param)) {
            let name = binding.optional(K::Name).map(|name| name.token());
            if let Some(&(Local::Cell(cell), _)) = name.and_then(|name| self.values.get(name.text())) {
                let line = at(binding.text_range().start()).line;
                marks.records.extend(self.variable(&binding, cell, line, &mut scopes)?);
            }
        }
        Ok(Some(marks))
    }

    fn variable(
        &self,
        binding: &SyntaxNode,
        cell: Cell,
        line: u32,
        scopes: &mut Scopes,
    ) -> Result<Option<debug::Record>> {
        let find = |name| Written::on(binding).find(|written| written.name() == name);
        let Some(written) = find("debug_variable") else {
            let stray = find("debug_type").or_else(|| find("debug_stored"));
            return stray
                .map_or(Ok(None), |written| Err(written.fault("this needs a `@debug_variable` beside it")));
        };
        let mut arguments = Arguments::of(&written)?;
        let name = text(arguments.required(K::Quoted)?)?;
        let scope = scopes.find(arguments.optional(K::Word))?;
        arguments.finish()?;
        let stored = find("debug_stored").map(|written| {
            let ty = written.only(&[K::Word])?;
            literal::ty(ty.text(), ty.text_range(), self.platform)
        });
        let variable = Variable {
            name: name.as_bytes(),
            cell,
            line,
            parameter: self.rtl.params().iter().position(|&param| param == cell),
            stored: stored.transpose()?,
            shown_as: find("debug_type").as_ref().map(named_type).transpose()?,
        };
        let record = scope.variable(&variable, self.rtl.function(), self.rtl.word());
        record.map(Some).map_err(|message| written.fault(message))
    }
}

fn position(written: &Written, start: TextSize, scopes: &mut Scopes) -> Result<Position> {
    let mut arguments = Arguments::of(written)?;
    let line = number(arguments.required(K::Number)?)?;
    let column = arguments.optional(K::Number).map_or(Ok(0), number)?;
    let file = arguments.optional(K::Quoted).map(linker_name).transpose()?;
    let scope = scopes.find(arguments.optional(K::Word))?;
    arguments.finish()?;
    Ok(Position { start, scope: file.map(|file| scope.in_file(file.bytes())).unwrap_or(scope), line, column })
}

fn named_type(written: &Written) -> Result<(Box<str>, Encoding)> {
    let mut arguments = Arguments::of(written)?;
    let (name, word) = (text(arguments.required(K::Quoted)?)?, arguments.required(K::Word)?);
    arguments.finish()?;
    let names: Vec<&str> = Encoding::ALL.iter().map(|encoding| encoding.name()).collect();
    let position = names.iter().position(|name| *name == word.text());
    let wanted = || error(word.text_range(), format!("expected one of `{}`", names.join("`, `")));
    Ok((name, Encoding::ALL[position.ok_or_else(wanted)?]))
}
