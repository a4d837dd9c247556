// Variables in memory whose stores the optimiser removes or moves. Where memory is up to date, they must stay visible.
// `*out = 0` is a place to stop that has no constant for the back end to hoist. A function's last one goes into a
// delay slot, where no debugger stops.

#define APART __attribute__((noinline))

struct pair { int low, high; };
struct halves { _Alignas(4) short upper; short lower; };

static volatile long sink;

APART void look(const void *at) { sink = *(const char *)at; }
APART void done(void) { sink = 0; }

APART void dead(volatile long *out) {
    int count = 1;
    look(&count);
    *out = 0; // shows: count 1
    count = 2;
    *out = 0;
    count = 3;
    look(&count);
    *out = 0; // shows: count 3
    count = 4;
    *out = 0;
}

APART void member(volatile long *out, int seed) {
    struct pair both = {seed, 7};
    look(&both);
    both.low = 2;
    *out = 0; // shows: both.1 high = 7
    both.low = 3;
    look(&both);
    *out = 0; // shows: both low = 3
    *out = 0;
}

APART void branch(volatile long *out, int flag) {
    int other = 8;
    int chosen = 1;
    look(&other);
    look(&chosen);
    if (flag)
        chosen = 2;
    *out = 0; // shows: other 8
    chosen = 3;
    look(&chosen);
    *out = 0; // shows: chosen 3
    *out = 0;
}

APART void sunk(volatile long *out, int turns) {
    int last = -1;
    look(&last);
    for (int turn = 0; turn < turns; turn++) {
        last = turn;
        *out = 0;
    }
    look(&last);
    *out = 0; // shows: last 2
    *out = 0;
}

APART void scoped(volatile long *out, int turns) {
    for (int turn = 0; turn < turns; turn++) {
        int fresh = 5;
        look(&fresh);
        *out = 0; // shows: fresh 5
        fresh = 6;
        *out = 0;
    }
}

APART void merged(volatile long *out) {
    struct halves word = {5, 6};
    look(&word);
    word.upper = 0;
    word.lower = 1;
    look(&word);
    *out = 0; // shows: word upper = 0
    *out = 0;
}

APART void filled(volatile long *out, int count) {
    int row[4] = {1, 2, 3, 4};
    look(row);
    for (int at = 0; at < count; at++)
        row[at] = 0;
    look(row);
    *out = 0; // shows: row.2 0
    *out = 0;
}

APART void indexed(volatile long *out, int at) {
    int other = 8;
    int cells[2] = {1, 2};
    look(&other);
    look(cells);
    cells[at] = 9;
    *out = 0; // shows: other 8
    *out = 0;
}

APART void aliased(volatile long *out) {
    int pointee = 1;
    int *volatile escaped = &pointee;
    int *pointer = escaped;
    *pointer = 2;
    __builtin_prefetch(pointer);
    *pointer = 3;
    *out = 0;
    look(pointer);
    *out = 0; // shows: pointee 3
    *out = 0;
}

static inline void set_twice(int *to) {
    *to = 2;
    __builtin_prefetch((void *)64);
    *to = 3;
}

APART void inlined(volatile long *out) {
    int kept = 1;
    int promoted = 1;
    look(&kept);
    set_twice(&kept);
    set_twice(&promoted);
    look(&kept);
    *out = 0; // shows: kept 3
    *out = promoted; // shows: promoted 3
    *out = 0;
}

int main(void) {
    dead(&sink);
    member(&sink, 1);
    branch(&sink, 0);
    branch(&sink, 1);
    sunk(&sink, 3);
    scoped(&sink, 2);
    merged(&sink);
    filled(&sink, 3);
    indexed(&sink, 1);
    aliased(&sink);
    inlined(&sink);
    done();
    return 0;
}
