; The quotient and the load are needed only when %use is true.
define i32 @scale(i1 %use, i32 %a, i32 %b, ptr %factor) {
entry:
  %quotient = sdiv i32 %a, %b
  %loaded = load i32, ptr %factor
  br i1 %use, label %scaled, label %plain
scaled:
  %product = mul i32 %quotient, %loaded
  ret i32 %product
plain:
  ret i32 %a
}

; Exits with 42.
define i32 @main() {
  %factor = alloca i32
  store i32 5, ptr %factor
  %x = call i32 @scale(i1 true, i32 21, i32 3, ptr %factor)
  %y = call i32 @scale(i1 false, i32 7, i32 1, ptr %factor)
  %sum = add i32 %x, %y
  ret i32 %sum
}
