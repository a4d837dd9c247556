// A moving collector, after Cheney. It finds its roots through the stack maps of trees.rtl:
//
//     resparc run trees.rtl collector.c
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// An odd word is a number. Any other is null or points to a pair.
typedef struct pair {
    uintptr_t left, right;
} pair;

enum { PAIRS = 600, BIAS = 2047, MOVED = 2, SP = 14 };

static pair spaces[2][PAIRS];
static int current;
pair *heap_next = spaces[0], *heap_end = spaces[0] + PAIRS;

static long collections, in_windows, in_slots;

typedef struct {
    uint32_t base;
    int32_t offset;
    uint32_t info;
} root;

typedef struct {
    int32_t call;
    uint32_t bytes, root_count, name;
    root roots[];
} map;

extern const char __start_resparc_gc_maps[], __stop_resparc_gc_maps[];

static const map *map_of(uintptr_t call) {
    for (const char *at = __start_resparc_gc_maps; at < __stop_resparc_gc_maps; at += ((map *)at)->bytes)
        if ((uintptr_t)at + ((map *)at)->call == call) return (map *)at;
    return NULL;
}

static void forward(uintptr_t *place) {
    pair *old = (pair *)*place;
    if (!old || *place & 1) return;
    if (old->left != MOVED) {
        *heap_next = *old;
        *old = (pair){MOVED, (uintptr_t)heap_next++};
    }
    *place = old->right;
}

void collect(void) {
    pair *from = spaces[current], *scan = heap_next = spaces[current ^= 1];
    heap_end = heap_next + PAIRS;

    // The callers' windows go to the stack, and come back from there when they are returned to.
    __asm__ volatile("flushw" ::: "memory");
    uintptr_t call = (uintptr_t)__builtin_return_address(0);
    uintptr_t sp = (uintptr_t)__builtin_frame_address(0) - BIAS;
    for (const map *entry; (entry = map_of(call));) {
        const uintptr_t *window = (uintptr_t *)(sp + BIAS), fp = window[14];
        for (const root *each = entry->roots; each < entry->roots + entry->root_count; each++) {
            if (strcmp((char *)entry + each->info, "pair")) abort();
            forward((uintptr_t *)((each->base == SP ? sp : fp) + each->offset));
            ++*(each->base == SP && each->offset < BIAS + 128 ? &in_windows : &in_slots);
        }
        call = window[15], sp = fp;
    }
    for (; scan < heap_next; scan++) forward(&scan->left), forward(&scan->right);

    if (heap_next == heap_end) abort();
    // A pointer that was missed now leads to nonsense.
    memset(from, 0x70, sizeof spaces[0]);
    collections++;
}

void report(long sum) {
    printf("sum %ld\n", sum);
    printf("%s collections\n", collections > 100 ? "over 100" : "few");
    printf("roots in windows: %s, in slots: %s\n", in_windows ? "yes" : "no", in_slots ? "yes" : "no");
}
