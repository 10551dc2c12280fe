; Byte loads merge into one; a byte load that still has a user loses its order against a later store.
; Same kind of fault as llvm/llvm-project#80911; this program is original.
; main: 0 = right, otherwise 1 + row*1 + the index of the failing function.

@cell = global [2 x i8] zeroinitializer, align 2

define i32 @take_and_clear(ptr %p) noinline {
  %q = getelementptr i8, ptr %p, i32 1
  %lo = load i8, ptr %p, align 2
  %hi = load i8, ptr %q
  store i16 0, ptr %p, align 2
  %lo16 = zext i8 %lo to i16
  %hi16 = zext i8 %hi to i16
  %up = shl i16 %hi16, 8
  %pair = or i16 %up, %lo16
  %pair32 = zext i16 %pair to i32
  %again = zext i8 %hi to i32
  %tag = shl i32 %again, 20
  %r = add i32 %pair32, %tag
  ret i32 %r
}

define i32 @run(i8 %a, i8 %b) noinline {
  store volatile i8 %a, ptr @cell
  store volatile i8 %b, ptr getelementptr (i8, ptr @cell, i32 1)
  %r = call i32 @take_and_clear(ptr @cell)
  ret i32 %r
}

; Each row holds the operands, then the wanted result of each function.
%row = type { i8, i8, i32 }
@rows = global [3 x %row] [
  %row { i8 17, i8 34, i32 35660305 },
  %row { i8 -13, i8 -127, i32 135299571 },
  %row { i8 1, i8 -1, i32 267452161 }
]

define i32 @main() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i1, %next ]
  %p0 = getelementptr %row, ptr @rows, i32 %i, i32 0
  %v0 = load volatile i8, ptr %p0
  %p1 = getelementptr %row, ptr @rows, i32 %i, i32 1
  %v1 = load volatile i8, ptr %p1
  %p2 = getelementptr %row, ptr @rows, i32 %i, i32 2
  %v2 = load volatile i32, ptr %p2
  %r0 = call i32 @run(i8 %v0, i8 %v1)
  %ne0 = icmp ne i32 %r0, %v2
  %e0 = select i1 %ne0, i32 1, i32 0
  %ok = icmp eq i32 %e0, 0
  br i1 %ok, label %next, label %wrong
next:
  %i1 = add i32 %i, 1
  %more = icmp ult i32 %i1, 3
  br i1 %more, label %loop, label %right
right:
  ret i32 0
wrong:
  %base = mul i32 %i, 1
  %code = add i32 %base, %e0
  ret i32 %code
}
; run: @main() == 0
