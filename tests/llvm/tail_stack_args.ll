; A guaranteed tail call drops or overwrites outgoing stack arguments that share slots with incoming ones.
; Same kind of fault as llvm/llvm-project#199691; this program is original.
; main: 0 = right, otherwise 1 + row*1 + the index of the failing function.
; targets: x86_64 aarch64 hexagon xcore spu interpreter

define i32 @digest(i32 %a0, i32 %a1, i32 %a2, i32 %a3, i32 %a4, i32 %a5, i32 %a6, i32 %a7, i32 %a8, i32 %a9, i32 %a10, i32 %a11) noinline {
  %m1 = mul i32 %a0, 31
  %h1 = add i32 %m1, %a1
  %m2 = mul i32 %h1, 31
  %h2 = add i32 %m2, %a2
  %m3 = mul i32 %h2, 31
  %h3 = add i32 %m3, %a3
  %m4 = mul i32 %h3, 31
  %h4 = add i32 %m4, %a4
  %m5 = mul i32 %h4, 31
  %h5 = add i32 %m5, %a5
  %m6 = mul i32 %h5, 31
  %h6 = add i32 %m6, %a6
  %m7 = mul i32 %h6, 31
  %h7 = add i32 %m7, %a7
  %m8 = mul i32 %h7, 31
  %h8 = add i32 %m8, %a8
  %m9 = mul i32 %h8, 31
  %h9 = add i32 %m9, %a9
  %m10 = mul i32 %h9, 31
  %h10 = add i32 %m10, %a10
  %m11 = mul i32 %h10, 31
  %h11 = add i32 %m11, %a11
  ret i32 %h11
}

define i32 @shuffle(i32 %a0, i32 %a1, i32 %a2, i32 %a3, i32 %a4, i32 %a5, i32 %a6, i32 %a7, i32 %a8, i32 %a9, i32 %a10, i32 %a11) noinline {
  %new = add i32 %a9, 5
  %r = musttail call i32 @digest(i32 %a1, i32 %a2, i32 %a3, i32 %a4, i32 %a5, i32 %a6, i32 %a7, i32 %a8, i32 %new, i32 %a11, i32 %a10, i32 %a0)
  ret i32 %r
}

define i32 @run(i32 %x) noinline {
  %a0 = add i32 %x, 0
  %a1 = add i32 %x, 1
  %a2 = add i32 %x, 4
  %a3 = add i32 %x, 9
  %a4 = add i32 %x, 16
  %a5 = add i32 %x, 25
  %a6 = add i32 %x, 36
  %a7 = add i32 %x, 49
  %a8 = add i32 %x, 64
  %a9 = add i32 %x, 81
  %a10 = add i32 %x, 100
  %a11 = add i32 %x, 121
  %r = call i32 @shuffle(i32 %a0, i32 %a1, i32 %a2, i32 %a3, i32 %a4, i32 %a5, i32 %a6, i32 %a7, i32 %a8, i32 %a9, i32 %a10, i32 %a11)
  ret i32 %r
}

; Each row holds the operands, then the wanted result of each function.
%row = type { i32, i32 }
@rows = global [2 x %row] [
  %row { i32 3, i32 1842834595 },
  %row { i32 -70001, i32 439530915 }
]

define i32 @main() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i1, %next ]
  %p0 = getelementptr %row, ptr @rows, i32 %i, i32 0
  %v0 = load volatile i32, ptr %p0
  %p1 = getelementptr %row, ptr @rows, i32 %i, i32 1
  %v1 = load volatile i32, ptr %p1
  %r0 = call i32 @run(i32 %v0)
  %ne0 = icmp ne i32 %r0, %v1
  %e0 = select i1 %ne0, i32 1, i32 0
  %ok = icmp eq i32 %e0, 0
  br i1 %ok, label %next, label %wrong
next:
  %i1 = add i32 %i, 1
  %more = icmp ult i32 %i1, 2
  br i1 %more, label %loop, label %right
right:
  ret i32 0
wrong:
  %base = mul i32 %i, 1
  %code = add i32 %base, %e0
  ret i32 %code
}
; run: @main() == 0
