//! A hover as Markdown, in which whatever a user wrote stays text.

use ide::Paragraph;

pub fn paragraph(paragraph: Paragraph) -> String {
    match paragraph {
        Paragraph::Heading(text) => fenced("text", &text),
        Paragraph::Text(text) => escaped(&text),
        Paragraph::List(items) => {
            items.iter().map(|item| format!("- {}", escaped(item))).collect::<Vec<_>>().join("\n")
        }
        Paragraph::Assembly(lines) => fenced("asm", &lines.join("\n")),
    }
}

/// The fence is longer than any run of backticks in the text.
fn fenced(language: &str, text: &str) -> String {
    let fence = "`".repeat(most_backticks(text).max(2) + 1);
    format!("{fence}{language}\n{text}\n{fence}")
}

/// Puts each word that Markdown might read as markup in a code span. Editors in terminals would show backslashes.
fn escaped(text: &str) -> String {
    let word = |word: &str| {
        let core = word.trim_end_matches(['.', ',', ':']);
        if core.chars().all(|each| each.is_alphanumeric() || each == '\'') {
            return word.to_owned();
        }
        let longest = most_backticks(core);
        let (ticks, gap) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
        format!("{ticks}{gap}{core}{gap}{ticks}{}", &word[core.len()..])
    };
    text.split_whitespace().map(word).collect::<Vec<_>>().join(" ")
}

/// In one run.
fn most_backticks(text: &str) -> usize {
    text.split(|each| each != '`').map(str::len).max().unwrap_or_default()
}
