// Addresses in data, weak symbols, aliases, sections, constructors and destructors.
#include "opaque.h"

static int numbers[3000] = {1, 2, [2999] = 3};
static const char *const words[] = {"one", "anyone", &"someone"[4]};
int *pointers[] = {numbers + 1, numbers + 2999};
struct __attribute__((packed)) { char tag; int *pointer; } packed = {'p', numbers};
int (*const printer)(const char *) = puts;
_Alignas(4096) char page[10];

extern int absent __attribute__((weak));
extern void absent_function(void) __attribute__((weak));
int answer(void) { return 42; }
int other_name(void) __attribute__((alias("answer")));
__attribute__((visibility("hidden"))) long hidden_counter;

__attribute__((section("entries"), used)) static const int first_entry = 10, second_entry = 20;
extern const int __start_entries[], __stop_entries[];

__attribute__((constructor(200))) static void second(void) { puts("second"); }
__attribute__((constructor(101))) static void first(void) { puts("first"), hidden_counter++; }
__attribute__((destructor)) static void last(void) { puts("last"); }

int main(void) {
    OPAQUE(&printer)[0](OPAQUE(&words[0])[2]);
    printf("%d %d %d %d\n", *pointers[0], *pointers[1], *packed.pointer, ((volatile int *)numbers)[2999]);
    printf("%d %d %ld\n", &absent == 0, absent_function == 0, (long)OPAQUE(&page[0]) % 4096);
    printf("%d %ld\n", OPAQUE(&other_name)(), hidden_counter);
    printf("%d %d\n", (int)(__stop_entries - __start_entries), __start_entries[0] + OPAQUE(&__start_entries[0])[1]);
}

// output: first
// output: second
// output: one
// output: 2 3 1 3
// output: 1 1 0
// output: 42 1
// output: 2 30
// output: last
