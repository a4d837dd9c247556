// From reset to `main` on a LEON3 with eight register windows: the trap table, and the handlers that move
// windows to and from the stack. resparc's own assembler reads all of it.
#include "board.h"

volatile unsigned overflows, underflows;

__asm__(
    ".macro vector handler\n"
    "    ba \\handler; nop; nop; nop\n"
    ".endm\n"

    // A write to a state register may take three instructions to arrive.
    ".macro settle\n"
    "    nop; nop; nop\n"
    ".endm\n"

    // Handlers leave the condition codes alone, so they need not save %psr.
    ".macro count variable\n"
    "    sethi %hi(\\variable), %l3\n"
    "    ld [%l3 + %lo(\\variable)], %l4\n"
    "    inc %l4\n"
    "    st %l4, [%l3 + %lo(\\variable)]\n"
    ".endm\n"

    "WINDOWS = 8\n"
    // The bits of %psr. The mode is supervisor, with the float unit on and interrupts masked.
    "MODE = 0x1f80\n"
    "TRAPS_ON = 0x20\n"

    ".section .traps, \"ax\"\n"
    ".align 4096\n"
    ".global trap_table\n"
    "trap_table:\n"
    "    vector reset\n"
    "    .rept 4; vector unexpected; .endr\n"
    "    vector window_overflow\n"
    "    vector window_underflow\n"
    "    .rept 124; vector unexpected; .endr\n"
    "    vector flush_windows\n"
    "    .rept 124; vector unexpected; .endr\n"

    "reset:\n"
    "    set MODE, %g1\n"
    "    wr %g1, %psr\n"
    "    settle\n"
    // The window is number 0 now, so a `restore` would reach number 1.
    "    wr %g0, 1 << 1, %wim\n"
    "    set trap_table, %g2\n"
    "    wr %g2, %tbr\n"
    "    set stack_top - 96, %sp\n"
    "    clr %fp\n"
    "    wr %g1, TRAPS_ON, %psr\n"
    "    settle\n"
    "    call boot; nop\n"

    // A trap while traps are off stops the processor, and ends QEMU.
    "halt:\n"
    "    set MODE, %g1\n"
    "    wr %g1, %psr\n"
    "    settle\n"
    "    ta 0\n"

    "unexpected:\n"
    "    wr %g0, %wim\n"
    "    rd %tbr, %o0\n"
    "    set stack_top - 96, %sp\n"
    "    call report_trap; mov %l1, %o1\n"
    "    ba,a halt\n"

    // A `save` reached the invalid window, which is the handler's own now. The oldest window lies beyond it,
    // goes to its frame, and becomes the invalid one.
    "window_overflow:\n"
    "    count overflows\n"
    "    mov %g1, %l7\n"
    "    rd %wim, %l3\n"
    "    sll %l3, WINDOWS - 1, %l4\n"
    "    srl %l3, 1, %l3\n"
    "    or %l3, %l4, %g1\n"
    "    save\n"
    "    wr %g1, %wim\n"
    "    .irp n, 0, 2, 4, 6\n"
    "    std %l\\n, [%sp + 4 * \\n]\n"
    "    std %i\\n, [%sp + 32 + 4 * \\n]\n"
    "    .endr\n"
    "    restore\n"
    "    mov %l7, %g1\n"
    "    jmp %l1; rett %l2\n"

    // A `restore` reached the invalid window, two above the handler's. It is filled from its frame.
    "window_underflow:\n"
    "    count underflows\n"
    "    rd %wim, %l3\n"
    "    srl %l3, WINDOWS - 1, %l4\n"
    "    sll %l3, 1, %l3\n"
    "    wr %l3, %l4, %wim\n"
    "    settle\n"
    "    restore; restore\n"
    "    .irp n, 0, 2, 4, 6\n"
    "    ldd [%sp + 4 * \\n], %l\\n\n"
    "    ldd [%sp + 32 + 4 * \\n], %i\\n\n"
    "    .endr\n"
    "    save; save\n"
    "    jmp %l1; rett %l2\n"

    // `ta 3`, which `longjmp` uses. The program goes on in a routine that takes every window, and so spills the others.
    "flush_windows:\n"
    "    set flush_and_return, %l3\n"
    "    mov %l2, %g1\n"
    "    jmp %l3; rett %l3 + 4\n"
    "flush_and_return:\n"
    "    .rept WINDOWS - 1; save %sp, -96, %sp; .endr\n"
    "    .rept WINDOWS - 1; restore; .endr\n"
    "    jmp %g1; nop\n"
    ".text\n");

typedef void hook(void);

int main(void);

void boot(void) {
    extern unsigned zeroed_start[], zeroed_end[];
    for (volatile unsigned *word = zeroed_start; word != zeroed_end; word++) *word = 0;
    open_console();

    // Constructors run from the end of their list, and destructors from the start of theirs.
    extern hook *constructors_start[], *constructors_end[], *destructors_start[], *destructors_end[];
    for (hook **next = constructors_end; next != constructors_start;) (*--next)();
    main();
    for (hook **next = destructors_start; next != destructors_end;) (*next++)();
}

void report_trap(unsigned vector, unsigned address) {
    print("trap "), print_number(vector >> 4 & 0xff, 10);
    print(" at 0x"), print_number(address, 16), print("\n");
}
