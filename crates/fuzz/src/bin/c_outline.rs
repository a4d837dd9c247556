//! The scan that finds function bodies in C. Slices are cut by its ranges, and kept for as long as its digests stay.

#![no_main]

use frontend::Outline;

const COMMENT: &[u8] = b"/* { */\n";

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let (outline, mut end) = (Outline::new(text), 0);
    for candidate in &outline.candidates {
        let body = candidate.range.start as usize..candidate.range.end as usize;
        assert!(end < body.start && body.start <= body.end, "bodies overlap");
        assert_eq!([text[body.start - 1], text[body.end]], *b"{}");
        let mut last = candidate.range.start;
        for directive in &candidate.directives {
            assert!(
                last <= directive.start
                    && directive.start < directive.end
                    && directive.end <= candidate.range.end
            );
            last = directive.end;
        }
        end = body.end;
    }
    let includes = Outline::without_bodies(text).include_ends;
    assert!(includes.is_sorted() && includes.iter().all(|&end| end as usize <= text.len()));

    // A comment moves the bodies, and changes none. A byte-order mark counts only at the start.
    if !text.starts_with("\u{feff}".as_bytes()) {
        let bodies = |outline: Outline, shift: usize| {
            let candidates = outline.candidates.into_iter();
            Vec::from_iter(candidates.map(|it| (it.range.start as usize + shift, it.range.len(), it.layout)))
        };
        assert_eq!(bodies(outline, COMMENT.len()), bodies(Outline::new(&[COMMENT, text].concat()), 0));
    }
});
