; Names that are missing, or defined twice.
@twice = global i32 1

define void @twice() {
  ret void
}

define i32 @locals(i32 %x) {
  %x = add i32 1, 2
  call void @nowhere()
  br label %absent
}
