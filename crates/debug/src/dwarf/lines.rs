//! One function's rows of the line table, which also decide the code of each scope.
//!
//! Every word has the place of the instruction that it came from, but a debugger stops only at rows that are
//! *statements*. The words are cut into runs of one line, and a run is a statement if it holds the deed itself, and
//! not just a constant that was hoisted or a load that was started early.

use base::{IndexVec, index_vec};
use elf::Code;
use rtl::Origin;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Function;
use super::scopes::{Finder, ScopeId, Spot};
use crate::metadata::{NodeRef, Subprogram};

pub struct Lines<'a> {
    pub rows: Vec<Row<'a>>,
    /// Where a debugger should stop for each instruction.
    pub starts: IndexVec<Origin, Option<u32>>,
}

pub struct Row<'a> {
    pub offset: u32,
    pub spot: Spot<'a>,
    pub is_statement: bool,
    pub ends_prologue: bool,
}

#[derive(Clone, Copy, Default)]
struct Word {
    origin: usize,
    /// It is the last step of its instruction, or a transfer.
    completes: bool,
    is_transfer: bool,
    is_call: bool,
    is_slot: bool,
    /// Control can come to it from elsewhere.
    is_target: bool,
}

#[derive(Clone, Copy)]
struct Source<'a> {
    spot: Spot<'a>,
    scope: Option<ScopeId>,
    instance: ScopeId,
    atom: Option<(u64, u8)>,
}

impl<'a> Source<'a> {
    fn line(&self) -> (ScopeId, Option<NodeRef<'a>>, u32) {
        (self.instance, self.spot.file, self.spot.line)
    }
}

pub fn table<'a>(
    finder: &mut Finder<'_, 'a>,
    subprogram: &Subprogram<'a>,
    code: &Code,
    function: &Function<'a>,
) -> Lines<'a> {
    let mut words = words(code, function);
    let locations = &function.marks.locations.raw;
    let first_located = locations.iter().position(Option::is_some).unwrap_or(0);
    let body = prologue_end(&words, first_located);
    // A debugger looks a caller up just before its return address, which is in the delay slot.
    for index in 1..words.len() {
        if words[index].is_slot {
            words[index] = Word { origin: words[index - 1].origin, is_slot: true, ..Word::default() };
        }
    }

    let source = |word: &Word| {
        let location = locations.get(word.origin)?.as_ref()?;
        let place = finder.place(location)?;
        let scope = finder.scope((place.scope, (place.inlined_at, location.inlining)));
        let instance = scope.map_or(ScopeId::FUNCTION, |scope| finder.scopes[scope].instance);
        Some(Source { spot: finder.spot(place), scope, instance, atom: place.atom })
    };
    let own: Vec<_> = words.iter().map(source).collect();
    let has_line = |index: usize| own[index].is_some_and(|source| source.spot.line != 0);
    let last = (body..words.len())
        .find(|&index| words[index].is_transfer || words[index].is_target || has_line(index));
    let body = last.unwrap_or(body);
    let opening = Spot { file: subprogram.file, line: subprogram.scope_line, column: 0 };
    let sources = fill_gaps(&words, &own, opening, body);

    let (mut scope, mut offset) = (ScopeId::FUNCTION, 0);
    for span in sources.chunk_by(|one, next| one.scope == next.scope) {
        let start = offset;
        (scope, offset) = (span[0].scope.unwrap_or(scope), start + 4 * span.len() as u32);
        finder.cover(scope, start..offset);
    }

    let mut lines = Lines { rows: Vec::new(), starts: index_vec![None; locations.len()] };
    lines.rows.push(Row { offset: 0, spot: opening, is_statement: true, ends_prologue: false });
    let mut run = 0;
    for (index, statement) in statements(&words, &own, &sources, body).into_iter().enumerate() {
        let (offset, spot) = (4 * index as u32, sources[index].spot);
        let is_statement = statement == Some(true);
        if is_statement || lines.rows.last().is_some_and(|row| row.spot != spot) {
            lines.rows.push(Row { offset, spot, is_statement, ends_prologue: index == body });
        }
        run = if statement.is_some() { offset } else { run };
        if let Some(start) = lines.starts.raw.get_mut(words[index].origin).filter(|_| words[index].completes)
        {
            start.get_or_insert(run);
        }
    }
    lines
}

fn words(code: &Code, function: &Function) -> Vec<Word> {
    let count = code.words.len();
    let (origins, positions) = (each_word(&code.origins, count), each_word(&code.positions, count));
    let origins: Vec<_> =
        origins.map(|origin| origin.unwrap_or(Origin::HEADER).index()).zip(positions).collect();
    let mut last = vec![None; origins.iter().map(|&(origin, _)| origin + 1).max().unwrap_or(0)];
    origins.iter().for_each(|&(origin, position)| last[origin] = last[origin].max(position));
    let word = |&(origin, position)| Word { origin, completes: last[origin] == position, ..Word::default() };
    let mut words: Vec<_> = origins.iter().map(word).collect();

    let mut mark = |offset: u32, change: &dyn Fn(&mut Word)| words.get_mut(offset as usize / 4).map(change);
    for transfer in function.transfers {
        mark(transfer.offset, &|word| {
            (word.is_transfer, word.completes, word.is_call) = (true, true, transfer.is_call)
        });
        mark(transfer.offset + 4, &|word| word.is_slot = transfer.has_delay_slot);
    }
    let calls = code.exceptions.iter().flat_map(|exceptions| &exceptions.calls);
    let targets = (function.transfers.iter().filter_map(|transfer| transfer.target))
        .chain(code.jump_tables.iter().flatten().copied())
        .chain(code.block_offsets.iter().map(|&(_, offset)| offset))
        .chain(calls.filter_map(|call| Some(call.handler?.landing_pad)));
    targets.for_each(|offset| _ = mark(offset, &|word| word.is_target = true));
    words
}

/// Spreads a table in which each value holds until the next.
fn each_word<T: Copy>(table: &[(u32, T)], count: usize) -> impl Iterator<Item = Option<T>> {
    let (mut rest, mut value) = (table.iter().peekable(), None);
    (0..count as u32).map(move |index| {
        while let Some(&(_, next)) = rest.next_if(|&&(offset, _)| offset <= 4 * index) {
            value = Some(next);
        }
        value
    })
}

/// The first word after those that set the frame up and store the parameters, which have no place. It is never
/// past a branch of the function's own, so that every call reaches it.
fn prologue_end(words: &[Word], first_located: usize) -> usize {
    let is_setup = |word: &Word| word.origin < first_located;
    let straight = words.iter().take_while(|word| {
        is_setup(word) && !word.is_transfer || is_header(word) || !word.is_transfer && !word.is_target
    });
    let after = words[..straight.count()].iter().rposition(is_setup).map_or(0, |last| last + 1);
    if after < words.len() { after } else { 0 }
}

fn is_header(word: &Word) -> bool {
    word.origin == Origin::HEADER.index()
}

/// A word with no place continues the one before. Where control joins, it leads into the one after, or has no line.
fn fill_gaps<'a>(
    words: &[Word],
    own: &[Option<Source<'a>>],
    opening: Spot<'a>,
    body: usize,
) -> Vec<Source<'a>> {
    let mut last = Source { spot: opening, scope: None, instance: ScopeId::FUNCTION, atom: None };
    let fill = |index: usize| {
        if let Some(source) = own[index].filter(|source| index != body || source.spot.line != 0) {
            last = source;
        } else if index > body && words[index].is_target {
            let block = (index + 1..words.len())
                .take_while(|&next| !words[next].is_target && !words[next - 1].is_transfer);
            let lineless = Source { spot: Spot { line: 0, column: 0, ..last.spot }, ..last };
            last = block.into_iter().find_map(|next| own[next]).unwrap_or(lineless);
        }
        last
    };
    (0..words.len()).map(fill).collect()
}

/// For each word that starts a run, whether that is a statement.
fn statements(words: &[Word], own: &[Option<Source>], sources: &[Source], body: usize) -> Vec<Option<bool>> {
    let mut best_ranks = FxHashMap::default();
    for (source, (group, rank)) in own.iter().flatten().filter_map(|source| Some((source, source.atom?))) {
        let best = best_ranks.entry((source.instance, group)).or_insert(rank);
        *best = rank.min(*best);
    }
    let is_deed = |word: Word, source: Source| {
        let is_key = source.atom.is_some_and(|(group, rank)| best_ranks[&(source.instance, group)] == rank);
        word.completes && (is_key || word.is_call || best_ranks.is_empty())
    };

    let (mut runs, mut start) = (vec![None; words.len()], body);
    runs[body] = Some(true);
    for index in body + 1..words.len() {
        if words[index].is_target || sources[index].line() != sources[start].line() {
            (start, runs[index]) = (index, Some(false));
        }
        if own[index].is_some_and(|source| source.spot.line != 0 && is_deed(words[index], source)) {
            runs[start] = Some(true);
        }
    }

    // Every line that has code can have a breakpoint.
    let starts = || (body..words.len()).filter(|&index| sources[index].spot.line != 0);
    let stops = starts().filter(|&index| runs[index] == Some(true));
    let mut stops: FxHashSet<_> = stops.map(|index| sources[index].line()).collect();
    for index in starts() {
        if runs[index] == Some(false) && stops.insert(sources[index].line()) {
            runs[index] = Some(true);
        }
    }
    runs
}
