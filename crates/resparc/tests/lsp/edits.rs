//! History does not matter, to the answers or to the memory.

use serde_json::{Value, json};

use crate::SAMPLE;
use crate::client::{Client, position, range};

/// In UTF-16, worked out from the text alone.
fn place(text: &str, offset: usize) -> Value {
    let before = text[..offset].replace("\r\n", "\n");
    let last = before.rsplit(['\n', '\r']).next().unwrap();
    position(before.matches(['\n', '\r']).count(), last.encode_utf16().count())
}

fn boundary(text: &str, offset: usize) -> usize {
    let offset = text.floor_char_boundary(offset);
    offset - usize::from(text[..offset].ends_with('\r') && text[offset..].starts_with('\n'))
}

fn answers(client: &mut Client, cursor: &Value) -> Value {
    client.notify("textDocument/didSave", crate::client::about(json!({})));
    json!({
        "hints": client.hints(),
        "lenses": client.lenses(),
        "hover": client.about("textDocument/hover", json!({ "position": cursor })),
        "view": client.about("resparc/view", json!({ "position": cursor })),
        "symbols": client.about("textDocument/documentSymbol", json!({})),
        "diagnostics": client.diagnostics(),
    })
}

fn check_random_edits(language: &str, original: &str) {
    let mut sound_states = 0;
    for seed in 0..4 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut text = if seed % 2 == 0 { original.to_owned() } else { original.replace('\n', "\r\n") };
        let (source, mut undo) = (text.clone(), Vec::new());
        let mut client = Client::start(json!({})).open(language, &text);
        for step in 1..=60 {
            let mut span = |text: &str| {
                let start = boundary(text, random.usize(..=text.len()));
                let longest = random.choice([0, 3, 3, 20, 200]).unwrap();
                start..boundary(text, start + random.usize(..=longest))
            };
            let fresh = (span(&text), source[span(&source)].to_owned());
            let is_undo = !undo.is_empty() && random.usize(..5) < 3;
            let (deleted, inserted) = if is_undo { undo.pop().unwrap() } else { fresh };
            if !is_undo {
                undo.push((deleted.start..deleted.start + inserted.len(), text[deleted.clone()].to_owned()));
            }
            let cursor = place(&text, deleted.start);
            client.change(json!({ "start": cursor, "end": place(&text, deleted.end) }), &inserted);
            text.replace_range(deleted, &inserted);
            client.hints();
            if step % 6 == 0 {
                let expected = answers(&mut Client::start(json!({})).open(language, &text), &cursor);
                assert_eq!(answers(&mut client, &cursor), expected, "seed {seed}, step {step}:\n{text}");
                sound_states += usize::from(
                    expected["diagnostics"].as_array().unwrap().iter().all(|each| each["severity"] != 1),
                );
            }
        }
    }
    assert!((1..40).contains(&sound_states), "both sound and broken states must occur");
}

#[test]
fn random_edits_of_ir_equal_a_fresh_server() {
    check_random_edits("llvm", SAMPLE);
}

#[test]
fn random_edits_of_rtl_equal_a_fresh_server() {
    check_random_edits("resparc-rtl", include_str!("../../../../testdata/examples/checksum.rtl"));
}

#[test]
#[cfg(target_os = "linux")]
fn memory_is_level_over_ten_thousand_edits() {
    let mut client = Client::with("define i64 @f00000(i64 %a) {\n%b = add i64 %a, 100000\nret i64 %b\n}\n");
    let mut kilobytes_after = |edits: std::ops::Range<usize>| {
        for edit in edits {
            match edit % 4 {
                0 => client.change(range(0, 13, 0, 18), &format!("{edit:05}")),
                1 => client.change(range(1, 18, 1, 23), &format!("x{edit:04}")),
                _ => client.change(range(1, 18, 1, 23), &format!("{edit:05}")),
            }
            assert_eq!(client.hints().len(), if edit % 4 == 1 { 0 } else { 2 });
        }
        let status = std::fs::read_to_string(format!("/proc/{}/status", client.server.id())).unwrap();
        status.split("RssAnon:").nth(1).unwrap().split_whitespace().next().unwrap().parse::<u64>().unwrap()
    };
    let (early, late) = (kilobytes_after(0..1000), kilobytes_after(1000..10_000));
    // The allocator takes 2 MiB at a time. Keeping each version's RTL would take several times the margin.
    assert!(late < early + 5000, "it grew from {early} to {late} kB");
}
