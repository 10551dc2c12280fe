; targets: x86_64

define void @first() {
  ret void
}

define void @aligned() align 4096 {
  ret void
}

@pointer = global ptr @aligned

define i32 @low_bits() {
  %address = load volatile ptr, ptr @pointer
  %bits = ptrtoint ptr %address to i32
  %low = and i32 %bits, 4095
  ret i32 %low
}
; run: @low_bits() == 0
