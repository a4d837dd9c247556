//! Any text has an outline, and each item a tree that holds all of it.

#![no_main]

use resparc_fuzz::check_range;
use syntax::rtl::{outline, parse};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for item in outline(text) {
        assert!(item.range.contains_range(item.name));
        item.key(text);
        let text = &text[item.range];
        let parse = parse(text);
        assert_eq!(parse.syntax().text(), text);
        parse.errors().iter().for_each(|error| check_range(text, error.range));
    }
});
