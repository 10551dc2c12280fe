// `__sedge_system_call` takes five arguments, and then the number.
    .globl _start, __sedge_system_call
    .balign 16
_start:
    { r0 = r29; r29 = and(r29,#-8); call __sedge_start }
__sedge_system_call:
    { r6 = r5; r5 = #0 }
    { trap0(#1) }
    { jumpr r31 }
