; Position-independent addresses: a symbol that may be replaced, a local one, thread-local storage and a
; jump table.
; flags: -relocation-model=pic -mattr=-plain-got
@outside = external global i64
@inside = internal global i64 0
@mine = thread_local global i64 0

define ptr @choose(i64 %which) nounwind {
entry:
  switch i64 %which, label %none [ i64 0, label %first
                                   i64 1, label %second
                                   i64 2, label %third
                                   i64 3, label %fourth
                                   i64 4, label %fifth
                                   i64 5, label %sixth ]
first:
  ret ptr @outside
second:
  ret ptr @inside
third:
  ret ptr @mine
fourth:
  ret ptr @choose
fifth:
  ret ptr inttoptr (i64 1 to ptr)
sixth:
  ret ptr inttoptr (i64 2 to ptr)
none:
  ret ptr null
}
