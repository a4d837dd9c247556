// Output through the first APBUART.
#include "board.h"

struct uart { unsigned data, status, control; };

#define UART ((volatile struct uart *)0x80000100)

enum { STATUS_HAS_ROOM = 1 << 2, CONTROL_TRANSMITS = 1 << 1 };

void open_console(void) { UART->control = CONTROL_TRANSMITS; }

void print(const char *text) {
    for (; *text; text++) {
        while (!(UART->status & STATUS_HAS_ROOM)) {}
        UART->data = *text;
    }
}

void print_number(unsigned number, unsigned base) {
    char digits[33], *first = digits + 32;
    *first = 0;
    do *--first = "0123456789abcdef"[number % base];
    while (number /= base);
    print(first);
}
