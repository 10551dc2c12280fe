; XCore's ABI aligns a 64-bit atomic only to a word.
; targets: xcore
target triple = "xcore"

@cells = global [3 x i32] [i32 7, i32 -1, i32 0], align 8

define i64 @count() {
  %p = getelementptr i32, ptr @cells, i32 1
  %old = atomicrmw add ptr %p, i64 1 seq_cst, align 4
  %new = load atomic i64, ptr %p seq_cst, align 4
  ret i64 %new
}
; run: @count() == 4294967296
