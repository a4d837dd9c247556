//! What the user knows of a program's stack, and its code does not show.

use std::collections::{HashMap, HashSet};

use super::{Call, Cause, Frame, FunctionId};

const FORMS: &str = "`calls FUNCTION TARGET...`, `depth FUNCTION COUNT`, `frame FUNCTION BYTES` or `cost FUNCTION BYTES WINDOWS`";

struct Program<'a> {
    frames: &'a mut Vec<Frame>,
    /// Static functions may share a name.
    names: HashMap<String, Vec<FunctionId>>,
    /// The targets of each function's indirect calls.
    targets: HashMap<FunctionId, Vec<FunctionId>>,
}

/// Applies a file of assumptions. A fault comes with its line's number.
pub fn assume(frames: &mut Vec<Frame>, text: &str) -> Result<(), (usize, String)> {
    let mut names = HashMap::<_, Vec<_>>::new();
    frames
        .iter()
        .enumerate()
        .for_each(|(id, frame)| names.entry(frame.function.clone()).or_default().push(id));
    let mut program = Program { frames, names, targets: HashMap::new() };
    let lines =
        text.trim_start_matches('\u{feff}').lines().map(|line| line.split('#').next().unwrap_or_default());
    let mut lines: Vec<(usize, Vec<_>)> =
        (1..).zip(lines.map(|line| line.split_whitespace().collect())).collect();
    // A cost defines a function, which any line may name.
    lines.sort_by_key(|(_, words)| words.first() != Some(&"cost"));
    lines.iter().try_for_each(|(line, words)| program.apply(words).map_err(|message| (*line, message)))?;

    let Program { frames, names, targets } = program;
    let costed: HashSet<_> =
        lines.iter().filter_map(|(_, words)| words.strip_prefix(&["cost"])?.first().copied()).collect();
    let resolve = |caller: FunctionId, call: &Call| {
        let callees = match &call.callee {
            Err(Cause::IndirectCall) => targets.get(&caller),
            Err(Cause::External(name)) => names.get(name).filter(|_| costed.contains(&**name)),
            _ => None,
        };
        callees.map_or(vec![call.clone()], |ids| {
            ids.iter().map(|&id| Call { callee: Ok(id), ..*call }).collect()
        })
    };
    let calls = frames
        .iter()
        .enumerate()
        .map(|(id, frame)| frame.calls.iter().flat_map(|call| resolve(id, call)).collect());
    let calls: Vec<Vec<Call>> = calls.collect();
    frames.iter_mut().zip(calls).for_each(|(frame, calls)| frame.calls = calls);
    Ok(())
}

impl Program<'_> {
    fn apply(&mut self, words: &[&str]) -> Result<(), String> {
        let number =
            |word: &str| word.parse::<u32>().map(u64::from).map_err(|_| format!("`{word}` is not a count"));
        match *words {
            [] => {}
            ["calls", function, ref targets @ ..] => {
                let targets =
                    targets.iter().map(|name| self.named(name)).collect::<Result<Vec<_>, _>>()?.concat();
                self.named(function)?
                    .into_iter()
                    .for_each(|id| self.targets.entry(id).or_default().extend(&targets));
            }
            ["depth", function, count] => {
                let count = Some(number(count)?).filter(|&count| count > 0).ok_or("a depth is at least 1")?;
                self.named(function)?.into_iter().for_each(|id| self.frames[id].most_active = Some(count));
            }
            ["frame", function, bytes] => {
                for id in self.named(function)? {
                    let frame = &mut self.frames[id];
                    (frame.bytes, frame.growth) = (frame.bytes + number(bytes)?, None);
                }
            }
            ["cost", function, bytes, windows] => {
                let frame = Frame {
                    function: function.into(),
                    bytes: number(bytes)?,
                    windows: number(windows)?,
                    ..Frame::default()
                };
                let ids = self.names.entry(function.into()).or_insert_with(|| {
                    self.frames.push(Frame::default());
                    vec![self.frames.len() - 1]
                });
                ids.iter().for_each(|&id| self.frames[id] = frame.clone());
            }
            _ => return Err(format!("expected {FORMS}")),
        }
        Ok(())
    }

    fn named(&self, name: &str) -> Result<Vec<FunctionId>, String> {
        self.names.get(name).cloned().ok_or_else(|| {
            format!("no function is named `{name}`; if it was inlined, name its callers, and if it is outside, give its `cost`")
        })
    }
}
