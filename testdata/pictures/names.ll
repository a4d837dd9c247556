; Names and comments that look like HTML, or like Graphviz's escapes.
declare i64 @"<u>callee\0A"(i64)

define i64 @"</template><u>\22f\5C"(i64 %"<img src=x>&amp;\5CN{a|b}") {
  ; </script></p><img src=x> <!-- &lt; "
  %"größe" = call i64 @"<u>callee\0A"(i64 1)
  %sum = add i64 %"größe", %"<img src=x>&amp;\5CN{a|b}"
  ret i64 %sum
}
