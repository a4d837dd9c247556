target triple = "sparc64-unknown-linux-gnu"

; One register counts up to zero and serves both arrays. The column takes another.
define void @row_times_column(ptr %out, ptr %row, ptr %column, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %row.at = getelementptr i64, ptr %row, i64 %i
  %a = load i64, ptr %row.at
  %down = mul i64 %i, %n
  %column.at = getelementptr i64, ptr %column, i64 %down
  %b = load i64, ptr %column.at
  %product = mul i64 %a, %b
  %out.at = getelementptr i64, ptr %out, i64 %i
  store i64 %product, ptr %out.at
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %end, label %loop
end:
  ret void
}

; The limit may be far beyond the last element, so it must not be scaled.
define i64 @until_zero(ptr %array, i64 %limit) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %more ]
  %at = getelementptr i64, ptr %array, i64 %i
  %element = load i64, ptr %at
  %found = icmp eq i64 %element, 0
  br i1 %found, label %end, label %more
more:
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %limit
  br i1 %done, label %end, label %loop
end:
  ret i64 %element
}
