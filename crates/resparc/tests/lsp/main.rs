//! The language server, as a client meets it.

mod assembly;
mod c_files;
mod c_flags;
mod client;
mod edits;
mod navigation;
mod promises;
mod protocol;
#[path = "../support/mod.rs"]
mod support;
mod tuning;
mod views;

const SAMPLE: &str = r#"target triple = "sparc64-unknown-linux-gnu"

%pair = type { i64, i64 }
@"zähler😀" = global i64 0

declare i64 @next(i64)

define i64 @sum(i64 %a, i64 %b) #0 {
  %"größe😀" = add i64 %a, %b
  %more = add i64 %"größe😀", 1
  ret i64 %more
}

define double @rest(ptr %p, double %x) {
entry:
  %field = getelementptr %pair, ptr %p, i64 0, i32 1
  %old = load i64, ptr %field
  %new = call i64 @next(i64 %old)
  store i64 %new, ptr @"zähler😀"
  %rest = frem double %x, 3.0
  ret double %rest
}

attributes #0 = { nounwind }
!0 = !DIExpression()
"#;
