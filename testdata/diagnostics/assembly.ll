; An error in inline assembly points into the template.
define i64 @f(i64 %x) {
  %y = call i64 asm "add $1, 1, $0\0A\09frobnicate $0", "=r,r"(i64 %x)
  ret i64 %y
}
