//! Joins the frames of several files, as a linker joins their code.

use std::collections::HashMap;

use super::{Call, Cause, Frame, FunctionId};

/// One file's functions. A call of a weak one is still external.
#[derive(Default)]
pub struct Unit {
    pub frames: Vec<Frame>,
    pub exports: Vec<Export>,
}

pub struct Export {
    pub name: String,
    pub function: FunctionId,
    pub is_weak: bool,
}

/// A strong definition hides the weak ones. Of several that are alike, the linker may take any, so a call goes to all.
pub fn link(units: Vec<Unit>) -> Vec<Frame> {
    let (mut frames, mut definitions) = (Vec::new(), HashMap::<_, [Vec<FunctionId>; 2]>::new());
    for mut unit in units {
        let first = frames.len();
        for Export { name, function, is_weak } in unit.exports {
            definitions.entry(name).or_default()[usize::from(is_weak)].push(first + function);
        }
        let calls = unit.frames.iter_mut().flat_map(|frame| &mut frame.calls);
        calls.filter_map(|call| call.callee.as_mut().ok()).for_each(|callee| *callee += first);
        frames.append(&mut unit.frames);
    }
    let resolve = |call: Call| match &call.callee {
        Err(Cause::External(name)) if let Some([strong, weak]) = definitions.get(name) => {
            let callees = if strong.is_empty() { weak } else { strong };
            callees.iter().map(|&callee| Call { callee: Ok(callee), ..call }).collect()
        }
        _ => vec![call],
    };
    for frame in &mut frames {
        frame.calls = frame.calls.drain(..).flat_map(resolve).collect();
    }
    frames
}
