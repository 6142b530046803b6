/* The external thunk of -mfunction-return=thunk-extern. The call gives the return predictor an
   address that leads into the loop; the real return address is then uncovered on the stack. */

        .text
        .p2align 4
        .weak __x86_return_thunk
        .hidden __x86_return_thunk
        .type __x86_return_thunk, @function
__x86_return_thunk:
        .cfi_startproc
        call 2f
1:      pause
        lfence
        jmp 1b
2:      .cfi_adjust_cfa_offset 8
        lea 8(%rsp), %rsp
        .cfi_adjust_cfa_offset -8
        ret
        int3
        .cfi_endproc
        .size __x86_return_thunk, . - __x86_return_thunk

        .section .note.GNU-stack, "", @progbits
