# The start of a program on an SPU, and the calls beneath its C library. The codes of `stop` are libspe2's.
    .globl _start, __sedge_halt, __sedge_write, __sedge_more_memory

# Sedge gives a stack with `argc`, `argv` and the environment above its first frame. With none, make an empty one.
    .balign 8
_start:
    brnz $sp, .Lrun
    ila $sp, __stack - 48
    ila $2, _end
    rotqmbyi $2, $2, -4
    sf $sp, $2, $sp                 # Word 1 is now the space that is left.
    il $2, 0
    stqd $2, 0($sp)
    stqd $2, 32($sp)
.Lrun:
    lqd $3, 32($sp)
    ai $4, $sp, 36
    shli $5, $3, 2
    a $5, $4, $5
    ai $5, $5, 4
    brsl $lr, __sedge_main
    stopd $0, $0, $0

# The status is part of the instruction, so that must be written first.
    .balign 8
__sedge_halt:
    andi $3, $3, 0xff
    iohl $3, 0x2000
    stqr $3, .Lexit
    sync
    br .Lexit

    .balign 8
__sedge_write:
    stqr $3, .Larguments
    stqr $4, .Larguments + 16
    stqr $5, .Larguments + 32
    stop 0x2101
    .long .Larguments + (27 << 24)
    lqr $3, .Larguments
    bi $lr

# Takes the far end of the stack, by lowering the space left in $sp and in the back chain of every frame.
    .balign 8
__sedge_more_memory:
    rotqbyi $4, $sp, 4              # The space left, of which the stack keeps a page.
    il $5, 4096
    sf $5, $5, $4
    clgt $6, $3, $5
    clgt $7, $5, $4
    or $6, $6, $7
    brnz $6, .Lfail
    ila $6, 0x10203
    shufb $6, $3, $3, $6
    rotqmbyi $6, $6, -4             # The size in each word but the first.
    sf $3, $4, $sp
    sf $sp, $6, $sp
    lr $4, $sp
.Lnext_frame:
    lqd $5, 0($4)
    biz $5, $lr
    sf $5, $6, $5
    stqd $5, 0($4)
    lr $4, $5
    br .Lnext_frame
.Lfail:
    il $3, 0
    bi $lr

    .section .bss
    .balign 16
.Lexit:
    .zero 16
.Larguments:
    .zero 48
