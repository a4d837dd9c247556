//! Reads where clang's messages point.

use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub struct Message {
    /// As `#line` may have set them. Empty and zero if it points nowhere.
    pub file: String,
    pub line: u32,
    pub is_note: bool,
    /// What follows the level.
    pub text: String,
}

const LEVELS: [&str; 5] = ["warning: ", "note: ", "remark: ", "error: ", "fatal error: "];

/// Each warning, error and note, without its excerpt.
pub fn parse(messages: &[u8]) -> Vec<Message> {
    let plain = anstream::adapter::strip_bytes(messages).into_vec();
    String::from_utf8_lossy(&plain).lines().filter_map(message).collect()
}

fn message(line: &str) -> Option<Message> {
    let is_gutter = |gutter: &str| gutter.trim().bytes().all(|byte| byte.is_ascii_digit());
    if line.split_once(" |").is_some_and(|(gutter, _)| is_gutter(gutter)) {
        return None;
    }
    let mut starts = std::iter::once(0).chain(line.match_indices(": ").map(|(at, _)| at + ": ".len()));
    let (start, level) =
        starts.find_map(|at| Some((at, LEVELS.into_iter().find(|it| line[at..].starts_with(it))?)))?;
    let number =
        |place| str::rsplit_once(place, ':').and_then(|(rest, it)| Some((rest, it.parse::<u32>().ok()?)));
    // The column may be left out.
    let place = number(line[..start].trim_end_matches(": ")).map(|last| number(last.0).unwrap_or(last));
    let (file, number) = place.unwrap_or_default();
    Some(Message {
        file: file.into(),
        line: number,
        is_note: level == "note: ",
        text: line[start + level.len()..].into(),
    })
}

impl Message {
    /// What it says that nothing uses.
    pub fn unused_name(&self) -> Option<&str> {
        let is_about_use = self.text.starts_with("unused ") || self.text.contains("' is not needed");
        self.text.split('\'').nth(1).filter(|_| is_about_use)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_place_and_the_text_of_each() {
        let text = "In file included from a.c:1:\n\x1b[1mb: c.h:2:12: \x1b[0mwarning: unused function 'f' [-W]\n    \
            2 | puts(\"x.c:1:1: error: no\");\n      | ^\nd.c:7: note: here\nwarning: unknown option\n1 warning generated.\n";
        let all = parse(text.as_bytes());
        let places: Vec<_> =
            all.iter().map(|it| (&*it.file, it.line, it.is_note, it.unused_name())).collect();
        assert_eq!(places, [("b: c.h", 2, false, Some("f")), ("d.c", 7, true, None), ("", 0, false, None)]);
    }
}
