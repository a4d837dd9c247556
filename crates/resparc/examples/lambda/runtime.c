// The runtime: a copying collector after Cheney, exceptions through the system's unwinder, and printing.
// runtime.rs gives the layout of values.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

#ifdef __arch64__
#define FLUSH_WINDOWS "flushw"
enum { BIAS = 2047 };
#else
#define FLUSH_WINDOWS "ta 3"
enum { BIAS = 0 };
#endif

// The heap is small, so that short programs collect too.
enum { WORDS = 8192, STACK_POINTER = 14, SAVED_FP = 14, SAVED_CALL = 15 };

typedef uintptr_t value;

static value spaces[2][WORDS];
static value *from_space = spaces[1], *to_space = spaces[0];
static long collections;
value *heap_next = spaces[0], *heap_end = spaces[0] + WORDS;
value lambda_thrown;

// A stack map, as the compiler's manual describes it.
typedef struct {
    int32_t call;
    uint32_t bytes, root_count, name;
    struct {
        uint32_t base;
        int32_t offset;
        uint32_t mark;
    } roots[];
} map;

extern const char __start_resparc_gc_maps[], __stop_resparc_gc_maps[];
value lambda_main(void);

static const map *map_of(uintptr_t call) {
    for (const char *at = __start_resparc_gc_maps; at < __stop_resparc_gc_maps; at += ((map *)at)->bytes)
        if ((uintptr_t)at + ((map *)at)->call == call) return (map *)at;
    return NULL;
}

// An object that has moved has its new address, plus one, in place of its size.
static void forward(value *place) {
    value *old = (value *)*place;
    if (*place & 1 || *place - (value)from_space >= sizeof spaces[0]) return;
    if (!(old[0] & 1)) {
        value *new = memcpy(heap_next, old, old[0]);
        heap_next += old[0] / sizeof(value);
        old[0] = (value)new + 1;
    }
    *place = old[0] - 1;
}

// Gives the address of so many free bytes.
value *lambda_collect(value bytes) {
    value *scan = heap_next = from_space;
    from_space = to_space, to_space = scan, heap_end = scan + WORDS;

    // The callers' windows go to the stack, and come back from there when they are returned to.
    __asm__ volatile(FLUSH_WINDOWS ::: "memory");
    uintptr_t call = (uintptr_t)__builtin_return_address(0), sp = (uintptr_t)__builtin_frame_address(0) - BIAS;
    for (const map *entry; (entry = map_of(call));) {
        const uintptr_t *window = (uintptr_t *)(sp + BIAS), fp = window[SAVED_FP];
        for (uint32_t i = 0; i < entry->root_count; i++)
            forward((value *)((entry->roots[i].base == STACK_POINTER ? sp : fp) + entry->roots[i].offset));
        call = window[SAVED_CALL], sp = fp;
    }
    // A size is never an address in the heap, so the scan need not know where objects start.
    for (; scan < heap_next; scan++) forward(scan);

    // A root that was missed now leads to nonsense, and not to an old copy that happens to work.
    memset(from_space, 0x70, sizeof spaces[0]);
    collections++;
    if (bytes > (value)heap_end - (value)heap_next) fputs("out of memory\n", stderr), exit(2);
    return heap_next;
}

value lambda_print(value item) {
    if (item & 1)
        printf("%ld\n", (long)item >> 1);
    else
        puts(item ? "object" : "nil");
    return item;
}

// Nothing allocates between here and the handler, so the value needs no root.
value lambda_throw(value item) {
    static struct _Unwind_Exception exception = {.exception_class = 0x4c414d4244410000};
    lambda_thrown = item;
    _Unwind_RaiseException(&exception);
    fputs("uncaught: ", stdout), lambda_print(item);
    exit(1);
}

int main(void) {
    lambda_main();
    fprintf(stderr, "%ld collections\n", collections);
}
