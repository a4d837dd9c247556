; A half-typed instruction, an unclosed function and a stray word each cost one error.
define i32 @first(i32 %x) {
  %y = add i32 %x,
  ret i32 %x
}

define i32 @second(i32 %x) {
  ret i32 %x

define i32 @third(i32 %x) {
  %y = ad i32 %x, 1
  ret i32 %x
}

defin
